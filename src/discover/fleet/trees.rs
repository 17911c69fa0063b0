//! Searches whole trees: one that the cache knows is skipped, and of the others only the files that changed are run.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::{Admitted, Examiner, FileResult};
use super::{Filter, Fleet, FleetFile, Progress, WitnessResults};
use crate::discover::cache::{Basis, CacheKey, TreeContents, key};
use crate::discover::{Chosen, NotRun, Search, group};
use crate::repo::Tree;
use crate::syntax::Project;

/// What one tree came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Searched {
    /// The files that were parsed.
    pub files: usize,
    /// The files that [`Fleet::search_own_code`] left out.
    pub passed_over: Vec<String>,
    /// One for each witness.
    pub found: Vec<WitnessResults>,
    /// The paths that were not searched, each with the reason.
    pub unread: Vec<(String, String)>,
    /// Those of them that are files within the size limit, yet could not be read.
    pub unreadable: Vec<String>,
    pub reuse: Reuse,
}

/// How much work the cache saved.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reuse {
    pub trees_skipped: usize,
    /// The files that were parsed in this run.
    pub files_examined: usize,
}

/// The lasting part of a tree's results.
#[derive(Default, Serialize, Deserialize)]
struct CachedTree {
    searched: Searched,
    basis: Basis,
    /// The files that it leaves out, which must be looked at every time. Sorted.
    open: Vec<String>,
}

/// A tree whose files are about to be examined.
struct PendingTree<'a> {
    tree: &'a Tree,
    cached: Option<(TreeContents<'a>, CacheKey)>,
    /// What is known without examining `places`.
    searched: Searched,
    places: Vec<FleetFile<'a>>,
}

impl Fleet {
    /// For each tree, what it came to or why it could not be listed. `limit` caps the functions run.
    pub fn search(
        &self,
        search: &Search,
        limit: Option<usize>,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Searched>>> {
        self.search_where(&|_| true, search, limit, progress)
    }

    /// `is_wanted` takes a project's index.
    fn search_where(
        &self,
        is_wanted: &(dyn Fn(usize) -> bool + Sync),
        search: &Search,
        limit: Option<usize>,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Searched>>> {
        let mut examiner = Examiner::new(search);
        examiner.admitted = limit.map(|limit| self.best_functions(search, limit)).transpose()?;
        let begin = |(index, project): (usize, _)| {
            let tree = Project::tree(project).filter(|_| is_wanted(index))?;
            Some(self.begin(&examiner, index, project, tree))
        };
        let pending: Vec<Option<Result<PendingTree>>> = self.projects.par_iter().enumerate().map(begin).collect();
        let places: Vec<FleetFile> =
            pending.iter().flatten().flatten().flat_map(|pending| &pending.places).copied().collect();
        let mut result = self
            .each_group(&places, progress, |group| {
                let cached = pending[group[0].index].iter().flatten().flat_map(|pending| &pending.cached).next();
                examiner.examine(group, cached.map(|(contents, _)| contents))
            })?
            .into_iter();
        let mut finish = |pending: PendingTree| {
            let own = result.by_ref().take(pending.places.len()).collect();
            pending.finish(own)
        };
        let searched = pending.into_iter().flatten().map(|pending| pending.map(&mut finish)).collect();
        self.cache.as_ref().inspect(|cache| cache.save());
        Ok(searched)
    }

    /// Like [`Fleet::search`], without tests, scripts and generated files, which are often most of the work.
    pub fn search_own_code(&mut self, search: &Search, progress: &dyn Progress) -> Result<Vec<Result<Searched>>> {
        self.filters.iter_mut().for_each(Filter::keep_to_own_code);
        let mut results = self.search(search, None, progress)?;
        let indexes: Vec<usize> = self.trees().map(|(index, ..)| index).collect();
        for (index, result) in indexes.into_iter().zip(&mut results) {
            // A copy may only wrap a function in such a file, and that shows once the file is searched too.
            let helpers = result.as_ref().map(Searched::passed_over_helpers).unwrap_or_default();
            let Some(first) = result.as_ref().ok().filter(|_| !helpers.is_empty()).map(|it| it.reuse) else { continue };
            helpers.into_iter().for_each(|path| self.filters[index].add_helper(path));
            *result = self.search_where(&|other| other == index, search, None, progress)?.remove(0);
            if let Ok(Searched { reuse, files, .. }) = result {
                reuse.trees_skipped = reuse.trees_skipped.min(first.trees_skipped);
                reuse.files_examined = (reuse.files_examined + first.files_examined).min(*files);
            }
        }
        Ok(results)
    }

    fn begin<'a>(
        &'a self,
        examiner: &Examiner,
        index: usize,
        project: &'a Project,
        tree: &'a Tree,
    ) -> Result<PendingTree<'a>> {
        // Under a limit, what is run in one file depends on all the others.
        let cache = self.cache.as_deref().filter(|_| examiner.admitted.is_none());
        let cached = cache.map(|cache| TreeContents::of(cache, project, tree)).transpose()?.map(|contents| {
            let key = key(&(contents.id, &examiner.witnesses, self.filter(index).identity(), tree.file_limit));
            (contents, key)
        });
        let remembered = cached
            .as_ref()
            .and_then(|(contents, key)| contents.cache.find(key, |it: &CachedTree| contents.holds(&it.basis)));
        let Some(CachedTree { mut searched, open, .. }) = remembered else {
            let (places, unread) = self.places(index)?;
            let found = vec![WitnessResults::default(); examiner.witnesses.len()];
            let passed_over = self.passed_over(index)?.map(|file| file.path.clone()).collect();
            let searched = Searched { found, unread, passed_over, ..Searched::default() };
            return Ok(PendingTree { tree, cached, searched, places });
        };
        searched.reuse = Reuse { trees_skipped: 1, files_examined: 0 };
        let mut places = if open.is_empty() { Vec::new() } else { self.places(index)?.0 };
        places.retain(|place| open.binary_search(&place.file.path).is_ok());
        Ok(PendingTree { tree, cached, searched, places })
    }

    fn best_functions(&self, search: &Search, limit: usize) -> Result<Admitted> {
        let places: Vec<FleetFile> =
            self.trees().flat_map(|(index, ..)| self.places(index)).flat_map(|(places, _)| places).collect();
        let scored = Mutex::new(Vec::new());
        self.each_file(&places, &(), |place| {
            let note = |score: f32, offset| {
                scored.lock().unwrap().push((Reverse(score.to_bits()), (place.index, place.file.path.clone(), offset)));
                false
            };
            let module = place.read().and_then(|bytes| place.parse(&bytes)).ok();
            module
                .map(|module| search.examine_where(place.project, &module, Chosen::All, Some(&note)).map(drop))
                .transpose()
        })?;
        let mut scored = scored.into_inner()?;
        scored.sort_unstable();
        Ok(scored.into_iter().take(limit).map(|(_, function)| function).collect())
    }
}

impl PendingTree<'_> {
    fn finish(self, result: Vec<FileResult>) -> Searched {
        let PendingTree { tree, cached, mut searched, places } = self;
        let (lasting, open): (Vec<_>, Vec<_>) = places.iter().zip(&result).partition(|(_, result)| result.is_lasting());
        lasting.iter().for_each(|(place, result)| searched.add(place, result));
        if let Some((contents, key)) = cached {
            if searched.reuse.trees_skipped == 0 {
                let bases = lasting.iter().flat_map(|(_, result)| result.bases()).filter(|_| !contents.is_sealed);
                let open = open.iter().map(|(place, _)| place.file.path.clone()).collect();
                let remembered = CachedTree { searched, basis: Basis::union(bases), open };
                contents.cache.put(key, &remembered.basis, &remembered);
                searched = remembered.searched;
            }
            contents.remember_stamps();
        }
        open.iter().for_each(|(place, result)| searched.add(place, result));
        searched.unread.sort();
        for WitnessResults { probes, .. } in &mut searched.found {
            // Cached probes were placed in another commit, and perhaps another folder.
            *probes = probes
                .drain(..)
                .map(|probe| (probe.file.clone(), probe))
                .map(|(file, probe)| probe.placed(tree, &file))
                .collect();
            probes.sort_by_cached_key(|probe| (probe.file.clone(), probe.evidence.inline, probe.position()));
            group::relate(probes);
        }
        searched
    }
}

impl FileResult {
    fn is_lasting(&self) -> bool {
        match self {
            FileResult::Unreadable(_) => false,
            FileResult::Unparsed { is_lasting, .. } => *is_lasting,
            FileResult::Examined { records, .. } => {
                records.iter().all(|record| record.basis.is_some() && record.open.is_empty())
            }
        }
    }

    fn bases(&self) -> impl Iterator<Item = &Basis> {
        let examined =
            if let FileResult::Examined { records, basis, .. } = self { Some((records, basis)) } else { None };
        examined.into_iter().flat_map(|(records, basis)| records.iter().flat_map(|record| &record.basis).chain([basis]))
    }
}

impl Searched {
    /// The files that were passed over, though copies use code of theirs.
    fn passed_over_helpers(&self) -> Vec<String> {
        let copies = self.found.iter().flat_map(|found| &found.probes).filter(|probe| probe.judgement.is_copy());
        let used: BTreeSet<&String> = copies.flat_map(|copy| &copy.evidence.pieces).map(|piece| &piece.file).collect();
        self.passed_over.iter().filter(|path| used.contains(path)).cloned().collect()
    }

    fn add(&mut self, FleetFile { tree, file, .. }: &FleetFile, result: &FileResult) {
        match result {
            FileResult::Unreadable(reason) | FileResult::Unparsed { reason, .. } => {
                let is_unreadable = matches!(result, FileResult::Unreadable(_)) && file.size <= tree.file_limit;
                if is_unreadable {
                    self.unreadable.push(file.path.clone());
                }
                self.unread.push((file.path.clone(), reason.clone()));
            }
            FileResult::Examined { records, is_reused, .. } => {
                self.files += 1;
                self.reuse.files_examined += usize::from(!is_reused);
                for reason in records.first().map_or(&[][..], |record| &record.unread) {
                    self.unread.push((file.path.clone(), reason.clone()));
                }
                for (all, record) in self.found.iter_mut().zip(records.iter()) {
                    all.counts.add(&record.found.counts);
                    let in_file = |function: &NotRun| NotRun { file: file.path.clone(), ..function.clone() };
                    all.not_run.extend(record.found.not_run.iter().map(in_file));
                    all.probes.extend(record.found.probes.iter().map(|probe| probe.clone().placed(tree, &file.path)));
                }
            }
        }
    }
}

impl std::ops::AddAssign for Reuse {
    fn add_assign(&mut self, other: Reuse) {
        self.trees_skipped += other.trees_skipped;
        self.files_examined += other.files_examined;
    }
}

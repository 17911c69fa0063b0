//! Sends every file of every repository through the funnel, in parallel. One broken file costs only itself.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Examined, Probe, Problem, Search, Summary, group};
use crate::repo::{SourceFile, Tree};
use crate::syntax::{Module, Project};

/// Files from this size go first, so that none of them is left running alone at the end.
const LARGE: u64 = 256 << 10;

/// Hears of the bytes that there are to do, and of those done.
pub trait Progress: Sync {
    fn expect(&self, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
}

impl Progress for () {}

#[derive(Default)]
pub struct Fleet {
    pub projects: Vec<Project>,
    /// The repositories that could not be opened, and the paths in the others that could not be listed.
    pub problems: Vec<Problem>,
}

/// What one witness found.
#[derive(Serialize)]
pub struct Discovery {
    pub probes: Vec<Probe>,
    pub summary: Summary,
}

/// One file of one project.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub index: usize,
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub file: &'a SourceFile,
}

/// What came of a file, or why it could not be read or parsed.
pub(super) type Done<'a, T> = (Place<'a>, Result<T, String>);

impl Fleet {
    pub fn open(paths: &[PathBuf], file_limit: u64) -> Fleet {
        let mut fleet = Fleet::default();
        fleet.extend(paths, file_limit);
        fleet
    }

    /// A repository named twice is searched once.
    pub fn extend(&mut self, paths: &[PathBuf], file_limit: u64) {
        let open = |path: &PathBuf| {
            let mut tree = Tree::open(path)?;
            tree.file_limit = file_limit;
            tree.listing()?;
            Ok(tree)
        };
        let trees: Vec<Result<Tree>> = paths.par_iter().map(open).collect();
        let mut roots: FxHashSet<PathBuf> =
            self.projects.iter().filter_map(|project| Some(project.tree()?.root().to_owned())).collect();
        for (path, tree) in paths.iter().zip(trees) {
            match tree {
                Ok(tree) if roots.insert(tree.root().to_owned()) => self.add(tree),
                Ok(_) => {}
                Err(error) => {
                    self.problems.push(Problem { repo: path.clone(), file: None, reason: format!("{error:#}") })
                }
            }
        }
    }

    fn add(&mut self, tree: Tree) {
        let problem = |file: &str, reason: &str| Problem {
            repo: tree.root().into(),
            file: Some(file.into()),
            reason: reason.into(),
        };
        if let Ok(listing) = tree.listing() {
            self.problems.extend(listing.unread.iter().map(|(file, reason)| problem(file, reason)));
            self.problems
                .extend(listing.sources.is_empty().then(|| problem(".", "it has no JavaScript or TypeScript files")));
        }
        self.projects.push(Project::new(tree));
    }

    /// Does `work` on the bytes of every file, and returns the results in the order of projects and paths.
    pub(super) fn each_file<T: Send>(
        &self,
        progress: &dyn Progress,
        work: impl Fn(Place, &[u8]) -> Result<Result<T, String>> + Sync,
    ) -> Result<Vec<Done<'_, T>>> {
        let mut places = Vec::new();
        for (index, project) in self.projects.iter().enumerate() {
            let Some(tree) = project.tree() else { continue };
            places.extend(tree.listing()?.sources.iter().map(|file| Place { index, project, tree, file }));
        }
        progress.expect(places.iter().map(|place| place.file.size).sum());
        let left: Vec<AtomicUsize> = self.projects.iter().map(|_| AtomicUsize::new(0)).collect();
        places.iter().for_each(|place| _ = left[place.index].fetch_add(1, Ordering::Relaxed));
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&at| Reverse(Some(places[at].file.size).filter(|&size| size >= LARGE)));

        let one = |&at: &usize| {
            let place = places[at];
            let bytes = place.tree.read_listed(place.file).map_err(|error| error.to_string());
            let result = bytes.map_or_else(|reason| Ok(Err(reason)), |bytes| work(place, &bytes));
            if left[place.index].fetch_sub(1, Ordering::Relaxed) == 1 {
                place.project.forget();
            }
            progress.advance(place.file.size);
            result.map(|result| (at, result))
        };
        // Large files of one size are likely the same file, so one thread takes them in turn and parses once.
        let turns = order.chunk_by(|&a, &b| places[a].file.size == places[b].file.size && places[a].file.size >= LARGE);
        let mut results: Vec<_> =
            turns.par_bridge().flat_map_iter(|turn| turn.iter().map(one)).collect::<Result<_>>()?;
        results.sort_unstable_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(at, result)| (places[at], result)).collect())
    }
}

impl Place<'_> {
    pub fn parse(&self, bytes: &[u8]) -> Result<Arc<Module>, String> {
        // Only small files are likely to be imported, and so worth keeping.
        match self.file.size < LARGE {
            true => self.project.module_of(&self.file.path, bytes),
            false => Module::from_bytes(&self.file.path, bytes).map(Arc::new).map_err(|error| error.to_string()),
        }
    }

    pub fn problem(&self, reason: String) -> Problem {
        Problem { repo: self.tree.root().into(), file: Some(self.file.path.clone()), reason }
    }
}

/// One discovery for each of the search's witnesses. `limit` caps the functions run, best score first.
pub fn discover(
    search: &Search,
    fleet: &Fleet,
    limit: Option<usize>,
    progress: &dyn Progress,
) -> Result<Vec<Discovery>> {
    let best = limit.map(|limit| best_functions(search, fleet, limit)).transpose()?;
    let known: Mutex<FxHashMap<(blake3::Hash, String), Arc<Examined>>> = Mutex::default();
    let results = fleet.each_file(progress, |place, bytes| {
        let key = (blake3::hash(bytes), place.file.path.rsplit('.').next().unwrap_or_default().to_owned());
        if let Some(examined) = known.lock().unwrap().get(&key) {
            return Ok(Ok(examined.clone()));
        }
        let module = match place.parse(bytes) {
            Ok(module) => module,
            Err(reason) => return Ok(Err(reason)),
        };
        let admit =
            best.as_ref().map(|best| move |_, offset| best.contains(&(place.index, place.file.path.clone(), offset)));
        let examined = Arc::new(search.examine_where(
            place.project,
            &module,
            &|_| true,
            admit.as_ref().map(|admit| admit as _),
        )?);
        if examined.imports.is_empty() && !examined.searched_project && best.is_none() {
            known.lock().unwrap().insert(key, examined.clone());
        }
        Ok(Ok(examined))
    })?;
    Ok((0..search.quarries.len()).map(|quarry| gather(fleet, &results, quarry)).collect())
}

fn gather(fleet: &Fleet, results: &[Done<Arc<Examined>>], quarry: usize) -> Discovery {
    let mut summary = Summary { repos: fleet.projects.len(), problems: fleet.problems.clone(), ..Summary::default() };
    let mut probes = Vec::new();
    for files in results.chunk_by(|a, b| a.0.index == b.0.index) {
        let mut found = Vec::new();
        for (place, examined) in files {
            match examined {
                Ok(examined) => {
                    let findings = &examined.findings[quarry];
                    summary.files += 1;
                    summary.counts.add(&findings.counts);
                    found
                        .extend(findings.probes.iter().map(|probe| probe.clone().placed(place.tree, &place.file.path)));
                }
                Err(reason) => summary.problems.push(place.problem(reason.clone())),
            }
        }
        group::relate(&mut found);
        probes.append(&mut found);
    }
    probes.sort_by_cached_key(Probe::order);
    summary.problems.sort();
    Discovery { probes, summary }
}

/// The project, file and offset of the best-scoring functions that could be run.
fn best_functions(search: &Search, fleet: &Fleet, limit: usize) -> Result<FxHashSet<(usize, String, u32)>> {
    let scored = Mutex::new(Vec::new());
    fleet.each_file(&(), |place, bytes| {
        let note = |score: f32, offset| {
            scored.lock().unwrap().push((Reverse(score.to_bits()), (place.index, place.file.path.clone(), offset)));
            false
        };
        place.parse(bytes).map_or_else(
            |reason| Ok(Err(reason)),
            |module| search.examine_where(place.project, &module, &|_| true, Some(&note)).map(Ok),
        )
    })?;
    let mut scored = scored.into_inner()?;
    scored.sort_unstable();
    Ok(scored.into_iter().take(limit).map(|(_, function)| function).collect())
}

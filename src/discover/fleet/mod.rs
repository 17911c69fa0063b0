//! Sends every file of every repository through the funnel, in parallel. One broken file costs only itself.

mod files;
mod filter;
mod records;
mod survey;
mod trees;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use filter::Filter;
pub use records::WitnessResults;
pub use survey::{IndexedFile, Survey, SurveyedFile};
pub use trees::{Reuse, Searched};

use super::cache::{Cache, CacheKey, key};
use super::{NotRun, Probe, Problem, Search, SearchedRepo, Summary};
use crate::file_kind::extension;
use crate::repo::{self, SourceFile, Tree};
use crate::syntax::{Module, Project};

/// Files from this size go first, so that none of them is left running alone at the end.
const LARGE: u64 = 256 << 10;

/// Smaller files are examined in groups of at most this weight, so that their slices share batches.
const HEAVIEST_GROUP: u64 = 256 << 10;

/// A file weighs its size and this, since even an empty one takes time.
const WEIGHT_OF_A_FILE: u64 = 1 << 10;

/// One group may take far longer than another, so a small fleet is cut finer.
const FEWEST_GROUPS_FOR_A_THREAD: u64 = 16;

/// Hears of the bytes that there are to do, and of those done.
pub trait Progress: Sync {
    fn expect(&self, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
}

impl Progress for () {}

#[derive(Default)]
pub struct Fleet {
    pub projects: Vec<Project>,
    /// The repositories that could not be opened.
    pub problems: Vec<Problem>,
    pub cache: Option<Arc<Cache>>,
    /// By project.
    filters: Vec<Filter>,
}

/// What one witness found.
#[derive(Serialize)]
pub struct Discovery {
    pub probes: Vec<Probe>,
    pub summary: Summary,
}

/// A path that was not searched, and the reason.
pub type Unread = (String, String);

/// One file of one project.
#[derive(Clone, Copy)]
pub(super) struct FleetFile<'a> {
    pub index: usize,
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub file: &'a SourceFile,
}

impl Fleet {
    pub fn open(paths: &[PathBuf], file_limit: u64) -> Fleet {
        let mut fleet = Fleet::default();
        fleet.extend(paths, file_limit);
        fleet
    }

    /// A path is a repository, a folder or one file. What is named twice is searched once.
    pub fn extend(&mut self, paths: &[PathBuf], file_limit: u64) {
        let opened: Vec<_> = paths.par_iter().map(|path| open(path, file_limit)).collect();
        let mut indexes: FxHashMap<PathBuf, usize> =
            self.trees().map(|(index, _, tree)| (tree.root().to_owned(), index)).collect();
        for (path, result) in paths.iter().zip(opened) {
            let (tree, file) = match result {
                Ok(opened) => opened,
                Err(error) => {
                    self.problems.push(Problem { repo: path.clone(), file: None, reason: format!("{error:#}") });
                    continue;
                }
            };
            let index = *indexes.entry(tree.root().to_owned()).or_insert(self.projects.len());
            if index == self.projects.len() {
                self.add(tree, Filter::no_files());
            }
            self.filters[index].widen_to(file);
        }
    }

    /// Adds a tree of which only some files are searched. Imports may still lead to the others.
    pub fn add(&mut self, tree: Tree, filter: Filter) {
        self.filters.push(filter);
        self.projects.push(Project::new(tree));
    }

    pub(super) fn trees(&self) -> impl Iterator<Item = (usize, &Project, &Tree)> {
        self.projects.iter().enumerate().filter_map(|(index, project)| Some((index, project, project.tree()?)))
    }

    fn filter(&self, index: usize) -> &Filter {
        static EVERYTHING: LazyLock<Filter> = LazyLock::new(Filter::default);
        self.filters.get(index).unwrap_or(&EVERYTHING)
    }

    /// A project's files to search, and the paths in it that could not be listed.
    pub(super) fn places(&self, index: usize) -> Result<(Vec<FleetFile<'_>>, Vec<Unread>)> {
        let (project, filter) = (&self.projects[index], self.filter(index));
        let Some(tree) = project.tree() else { return Ok(Default::default()) };
        let listing = tree.listing()?;
        let files = listing.sources.iter().filter(|file| filter.admits(&file.path) && !filter.passes_over(file));
        let places: Vec<FleetFile> = files.map(|file| FleetFile { index, project, tree, file }).collect();
        let mut unread: Vec<_> = listing.unread.iter().filter(|(path, _)| !filter.excludes(path)).cloned().collect();
        let emptiness = match listing.sources.is_empty() {
            true => "it has no JavaScript or TypeScript files",
            false if self.passed_over(index)?.next().is_some() => {
                "only tests, scripts and generated files are left, which the catalogue skips; `discover` searches them"
            }
            false => "the include and exclude patterns leave no file to search",
        };
        match filter.files() {
            Some(named) => {
                let is_known = |file: &String| {
                    places.iter().any(|it| it.file.path == *file) || unread.iter().any(|it| it.0 == *file)
                };
                let unknown: Vec<String> = named.iter().filter(|file| !is_known(file)).cloned().collect();
                unread.extend(
                    unknown
                        .into_iter()
                        .map(|file| (file, "it is ignored by git, or is not a JavaScript or TypeScript file".into())),
                );
            }
            None if places.is_empty() => unread.push((".".into(), emptiness.into())),
            None => {}
        }
        Ok((places, unread))
    }

    /// The files that are left out only because they are not the project's own code.
    fn passed_over(&self, index: usize) -> Result<impl Iterator<Item = &SourceFile>> {
        let (listing, filter) = (self.projects[index].tree().map(Tree::listing).transpose()?, self.filter(index));
        let sources = listing.into_iter().flat_map(|listing| &listing.sources);
        Ok(sources.filter(|file| filter.passes_over(file) && filter.admits(&file.path)))
    }

    /// Does `work` on each file, and returns the results in the order of `places`.
    pub(super) fn each_file<T: Send>(
        &self,
        places: &[FleetFile],
        progress: &dyn Progress,
        work: impl Fn(FleetFile) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.each_group(places, progress, |group| group.iter().copied().map(&work).collect())
    }

    /// Like [`Fleet::each_file`], for work that takes some files of one project at a time and has a result for each.
    pub(super) fn each_group<T: Send>(
        &self,
        places: &[FleetFile],
        progress: &dyn Progress,
        work: impl Fn(&[FleetFile]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        progress.expect(places.iter().map(|place| place.file.size).sum());
        let left: Vec<AtomicUsize> = self.projects.iter().map(|_| AtomicUsize::new(0)).collect();
        places.iter().for_each(|place| _ = left[place.index].fetch_add(1, Ordering::Relaxed));
        let (mut large, small): (Vec<usize>, Vec<usize>) =
            (0..places.len()).partition(|&at| places[at].file.size >= LARGE);
        large.sort_by_key(|&at| Reverse(places[at].file.size));

        let one = |group: &[usize]| -> Result<Vec<(usize, T)>> {
            let files: Vec<FleetFile> = group.iter().map(|&at| places[at]).collect();
            let results = work(&files);
            if left[files[0].index].fetch_sub(files.len(), Ordering::Relaxed) == files.len() {
                files[0].project.forget();
            }
            progress.advance(files.iter().map(|place| place.file.size).sum());
            Ok(group.iter().copied().zip(results?).collect())
        };
        // Large files of one size are likely the same file, so one thread takes them in turn and parses once.
        let of_one_size = large.chunk_by(|&a, &b| places[a].file.size == places[b].file.size);
        let turns = (of_one_size.map(|turn| turn.chunks(1)))
            .chain(groups_of(&small, places).map(|group| group.chunks(group.len())));
        let groups: Vec<_> = turns.par_bridge().flat_map_iter(|turn| turn.map(one)).collect::<Result<_>>()?;
        let mut results: Vec<_> = groups.into_iter().flatten().collect();
        results.sort_unstable_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

/// Cuts a list of indexes into `places` into runs of about equal weight, each within one project.
fn groups_of<'a>(indexes: &'a [usize], places: &[FleetFile]) -> impl Iterator<Item = &'a [usize]> {
    let weight_of = |at: usize| places[at].file.size + WEIGHT_OF_A_FILE;
    let total: u64 = indexes.iter().copied().map(weight_of).sum();
    let heaviest = HEAVIEST_GROUP.min(total / FEWEST_GROUPS_FOR_A_THREAD / rayon::current_num_threads() as u64);
    let mut weight = 0;
    indexes.chunk_by(move |&last, &next| {
        weight += weight_of(last);
        let goes_on = places[last].index == places[next].index && weight + weight_of(next) <= heaviest;
        if !goes_on {
            weight = 0;
        }
        goes_on
    })
}

/// The tree that a path names, or the one around a file together with the file's path in it.
fn open(path: &Path, file_limit: u64) -> Result<(Tree, Option<String>)> {
    let (mut tree, file) = if path.is_file() {
        let file = repo::canonical(path)?;
        // The file's imports may lead anywhere in its project. With none, the current folder may be a whole home.
        let project = repo::root_of(&file)?;
        let is_project = [".git", "package.json"].iter().any(|mark| project.join(mark).exists());
        let tree = Tree::open(if is_project { &project } else { file.parent().unwrap_or(&project) })?;
        let relative = tree.relative(&file);
        (tree, relative)
    } else {
        (Tree::open(path)?, None)
    };
    tree.file_limit = file_limit;
    // The cache may know a commit without its listing, and many files may share one.
    if tree.tree_id().is_none() && file.is_none() {
        tree.listing()?;
    }
    Ok((tree, file))
}

impl FleetFile<'_> {
    pub fn read(&self) -> Result<Vec<u8>, String> {
        self.tree.read_listed(self.file).map_err(|error| error.to_string())
    }

    pub fn parse(&self, bytes: &[u8]) -> Result<Arc<Module>, String> {
        // Only small files are likely to be imported, and so worth keeping.
        match self.file.size < LARGE {
            true => self.project.module_of(&self.file.path, bytes),
            false => Module::from_bytes(&self.file.path, bytes).map(Arc::new).map_err(|error| error.to_string()),
        }
    }

    /// Names what parsing makes of it, given the id of its content.
    pub fn id(&self, content: CacheKey) -> CacheKey {
        key(&(content, self.extension(), self.tree.file_limit))
    }

    /// All of its path that parsing depends on.
    pub fn extension(&self) -> (String, bool) {
        (extension(&self.file.path), self.file.path.rsplit('.').nth(1) == Some("js"))
    }
}

/// The problems of one tree: those of its files, or why it could not be listed.
pub(super) fn problems_of(tree: &Tree, unread: Result<&[Unread], &anyhow::Error>) -> Vec<Problem> {
    let problem = |file, reason| Problem { repo: tree.root().into(), file, reason };
    match unread {
        Ok(unread) => unread.iter().map(|(file, reason)| problem(Some(file.clone()), reason.clone())).collect(),
        Err(error) => vec![problem(None, format!("{error:#}"))],
    }
}

/// One discovery for each of the search's witnesses. `limit` caps the functions run, best score first.
pub fn discover(
    search: &Search,
    fleet: &Fleet,
    limit: Option<usize>,
    progress: &dyn Progress,
) -> Result<Vec<Discovery>> {
    let mut summary = Summary { problems: fleet.problems.clone(), ..Summary::default() };
    let mut found = vec![(WitnessResults::default(), Vec::new()); search.queries.len()];
    for ((index, _, tree), searched) in fleet.trees().zip(fleet.search(search, limit, progress)?) {
        summary.problems.extend(problems_of(tree, searched.as_ref().map(|searched| &searched.unread[..])));
        let Ok(searched) = searched else { continue };
        if searched.files == 0 && !searched.unreadable.is_empty() {
            summary.unreadable.push(tree.root().into());
        }
        summary.repos += 1;
        summary.files += searched.files;
        for ((all, repos), mut own) in found.iter_mut().zip(searched.found) {
            all.counts.add(&own.counts);
            let named_files = fleet.filter(index).files().cloned();
            repos.push(SearchedRepo {
                repo: tree.root().into(),
                named_files,
                files: searched.files,
                counts: own.counts,
            });
            all.probes.append(&mut own.probes);
            all.not_run.extend(own.not_run.into_iter().map(|function| NotRun { repo: tree.root().into(), ..function }));
        }
    }
    summary.problems.sort();
    let discovery = |(WitnessResults { mut probes, counts, mut not_run }, searched)| {
        not_run.sort();
        probes.sort_by_cached_key(Probe::order);
        Discovery { probes, summary: Summary { counts, not_run, searched, ..summary.clone() } }
    };
    Ok(found.into_iter().map(discovery).collect())
}

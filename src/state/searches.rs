//! What all the searches of a run covered. A later search replaces what an earlier one said of the same files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::discover::{Probe, Problem, SearchedRepo, Skip, Summary};

/// The files that one search was asked to look at.
pub(super) struct Scope {
    /// Each repository, with the only files that were asked for.
    repos: FxHashMap<PathBuf, Option<BTreeSet<String>>>,
    unread: FxHashSet<PathBuf>,
    /// `--limit` or `--min-score` kept it from running some functions.
    is_capped: bool,
}

#[derive(Default)]
pub(super) struct Searches {
    /// Without its totals.
    lists: Option<Summary>,
    /// A repository has several if single files of it were searched.
    by_repo: BTreeMap<PathBuf, Vec<SearchedRepo>>,
    /// The searches of version 0.1, which have only totals, each with the repositories that it happens to name.
    old_totals: Vec<(FxHashSet<PathBuf>, Summary)>,
}

impl Scope {
    pub fn of(summary: &Summary, probes: &[Probe]) -> Scope {
        let mut repos: FxHashMap<_, _> =
            summary.searched.iter().map(|searched| (searched.repo.clone(), searched.named_files.clone())).collect();
        if summary.searched.is_empty() {
            // Version 0.1 did not store what it searched, so only the files with results are known.
            for probe in probes {
                repos.entry(probe.repo.clone()).or_default().get_or_insert_default().insert(probe.file.clone());
            }
        }
        // A problem with `.` only says that a repository has no files to search.
        let unread = summary.problems.iter().filter(|problem| problem.file.as_deref() != Some(".")).map(path_of);
        let is_capped =
            [Skip::BelowMinScore, Skip::OverLimit].iter().any(|cap| summary.counts.not_probed.contains_key(cap));
        Scope { repos, unread: unread.collect(), is_capped }
    }

    /// A search of a folder above `repo` does not count: `repo` may be a folder that git ignores there.
    pub fn includes(&self, repo: &Path, path: &Path) -> bool {
        let is_asked_for = |root: &Path| {
            let is_named = |files: &BTreeSet<String>| files.iter().any(|file| root.join(file) == path);
            self.repos.get(root).is_some_and(|only| only.as_ref().is_none_or(is_named))
        };
        path.ancestors().take_while(|root| root.starts_with(repo)).any(is_asked_for)
    }

    /// Whether it looked at all of a file that it includes.
    pub fn is_thorough_in(&self, path: &Path) -> bool {
        !self.is_capped && path.ancestors().all(|folder| !self.unread.contains(folder))
    }
}

impl Searches {
    pub fn add(&mut self, mut later: Summary, scope: &Scope) {
        let with_problems = later.problems.iter().map(|problem| &problem.repo);
        let named: FxHashSet<PathBuf> = scope.repos.keys().chain(with_problems).cloned().collect();
        let lists = self.lists.get_or_insert_default();
        let repeated: FxHashSet<PathBuf> = later.problems.iter().map(path_of).collect();
        lists.problems.retain(|problem| {
            let path = path_of(problem);
            !scope.includes(&problem.repo, &path) && !repeated.contains(&path)
        });
        lists.problems.append(&mut later.problems);
        lists.unreadable.retain(|repo| !scope.includes(repo, repo) && !later.unreadable.contains(repo));
        lists.unreadable.append(&mut later.unreadable);
        lists.not_run.retain(|function| !scope.includes(&function.repo, &function.repo.join(&function.file)));
        lists.not_run.append(&mut later.not_run);

        self.old_totals.retain(|(earlier, _)| !earlier.is_subset(&named));
        if later.searched.is_empty() {
            self.old_totals.push((named, later));
            return;
        }
        for searched in later.searched {
            let parts = self.by_repo.entry(searched.repo.clone()).or_default();
            parts.retain(|earlier| !holds(&searched, earlier));
            if !parts.iter().any(|earlier| holds(earlier, &searched)) {
                parts.push(searched);
            }
        }
    }

    /// `None` if there has been no search.
    pub fn total(self) -> Option<Summary> {
        let mut total = self.lists?;
        total.problems.sort();
        total.not_run.sort();
        total.repos = self.by_repo.len();
        total.searched = self.by_repo.into_values().flatten().collect();
        for searched in &total.searched {
            total.files += searched.files;
            total.counts.add(&searched.counts);
        }
        for (_, old) in &self.old_totals {
            (total.repos, total.files) = (total.repos + old.repos, total.files + old.files);
            total.counts.add(&old.counts);
        }
        Some(total)
    }
}

/// Whether one search of a repository took in every file of another.
fn holds(outer: &SearchedRepo, inner: &SearchedRepo) -> bool {
    let has_all = |files: &BTreeSet<String>| inner.named_files.as_ref().is_some_and(|inner| inner.is_subset(files));
    outer.named_files.as_ref().is_none_or(has_all)
}

fn path_of(problem: &Problem) -> PathBuf {
    problem.file.as_ref().map_or_else(|| problem.repo.clone(), |file| problem.repo.join(file))
}

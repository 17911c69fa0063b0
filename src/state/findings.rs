//! What a run knows now. Each function is followed from one command to the next, though it may be edited or moved.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::State;
use super::record::{FileHashes, files_of, hash_of, is_followed};
use super::searches::{Scope, Searches};
use crate::discover::{Probe, Summary};

#[derive(Default)]
pub struct RunFindings {
    /// The latest probe of each function, findings first.
    pub probes: Vec<Probe>,
    /// The copies with the bug whose files have changed, and that a later search did not find again.
    pub gone: Vec<Probe>,
    /// By the id of a probe. One that is not here has none.
    pub histories: FxHashMap<String, History>,
    /// The ids of the probes that only `--all` listed, which give no sign of being copies.
    pub unrelated: FxHashSet<String>,
    /// Of all the searches together.
    pub summary: Option<Summary>,
}

/// What happened to a function before and after its latest probe.
#[derive(Clone, Default)]
pub struct History {
    /// The ids of its other probes.
    pub earlier_ids: Vec<String>,
    /// It had the bug, and was then edited.
    pub had_bug: bool,
    /// Whether its files have changed since the probe, if that is known.
    pub has_changed: Option<bool>,
    /// Why it got no plan.
    pub unplanned: Option<String>,
}

struct Known {
    probe: Probe,
    history: History,
    /// Those of its record.
    hashes: Rc<FileHashes>,
    is_from_search: bool,
    /// It is from the record that is being added, and no earlier probe is known to be of the same function.
    is_new: bool,
    is_gone: bool,
}

type ByFile = FxHashMap<PathBuf, Vec<Known>>;

/// The hashes of files as they are now.
#[derive(Default)]
struct Disk(FxHashMap<PathBuf, Option<String>>);

/// The signs that an old and a new probe in one file are of one function, the surest first.
const SIGNS: [fn(&Known, &Known) -> bool; 5] = [
    |old, new| old.has_place_of(new) && old.has_code_of(new),
    |old, new| old.may_have_moved_to(new) && old.has_code_of(new),
    |old, new| old.has_place_of(new) && old.probe.function == new.probe.function,
    |old, new| old.may_have_moved_to(new) && old.probe.function == new.probe.function,
    |old, new| old.has_place_of(new) && !old.is_gone,
];

impl State {
    pub fn findings(&self) -> Result<RunFindings> {
        let (mut known, mut disk, mut searches) = (ByFile::default(), Disk::default(), Searches::default());
        let (mut unplanned, mut unrelated) = (FxHashMap::default(), FxHashSet::default());
        for record in self.records()? {
            unplanned.extend(record.unplanned);
            let scope = record.summary.as_ref().map(|summary| Scope::of(summary, &record.probes));
            let (hashes, is_from_search) = (Rc::new(record.file_hashes), scope.is_some());
            // Version 0.1 stored neither what it searched nor what resembled the source.
            let knows_likeness = record.summary.as_ref().is_some_and(|summary| !summary.searched.is_empty());
            let mut found = ByFile::default();
            for probe in record.probes.into_owned() {
                if knows_likeness && !probe.resembles && !probe.judgement.may_be_copy() {
                    unrelated.insert(probe.id.clone());
                } else {
                    unrelated.remove(&probe.id);
                }
                let (hashes, history) = (hashes.clone(), History::default());
                let new = Known { probe, history, hashes, is_from_search, is_new: true, is_gone: false };
                found.entry(new.probe.path()).or_default().push(new);
            }
            known = update(known, found, scope.as_ref(), &mut disk);
            if let Some((summary, scope)) = record.summary.zip(scope) {
                searches.add(summary.into_owned(), &scope);
            }
        }
        let mut findings = RunFindings { summary: searches.total(), unrelated, ..RunFindings::default() };
        for mut function in known.into_values().flatten() {
            if function.is_followed() {
                function.history.has_changed = disk.has_changed(&function);
                function.history.unplanned = unplanned.remove(&function.probe.id);
                findings.histories.insert(function.probe.id.clone(), function.history);
            }
            if function.is_gone { findings.gone.push(function.probe) } else { findings.probes.push(function.probe) }
        }
        findings.probes.sort_by_cached_key(Probe::order);
        findings.gone.sort_by_cached_key(Probe::order);
        Ok(findings)
    }
}

/// What is known once a command has `found` more. A search that is silent about a function ends its finding only if
/// the code has changed: `probe` and `--exhaustive` find copies that another search passes over.
fn update(known: ByFile, mut found: ByFile, scope: Option<&Scope>, disk: &mut Disk) -> ByFile {
    let mut lost = Vec::new();
    for (path, olds) in known {
        let news = found.entry(path.clone()).or_default();
        let has_results = !news.is_empty();
        for old in hand_over(olds, news) {
            let was_searched = scope.is_some_and(|scope| {
                (has_results || scope.includes(&old.probe.repo, &path)) && scope.is_thorough_in(&path)
            });
            if !was_searched || disk.has_changed(&old) == Some(false) {
                news.push(old);
            } else if old.probe.judgement.is_same_bug() && old.probe.wraps.is_none() {
                lost.push(old);
            }
        }
    }
    for old in lost {
        let is_it = |new: &&mut Known| new.is_new && new.probe.repo == old.probe.repo && old.has_code_of(new);
        let in_another_file = found.values_mut().flatten().find(is_it);
        match in_another_file {
            Some(new) => new.take_over(&old),
            None => found.entry(old.probe.path()).or_default().push(Known { is_gone: true, ..old }),
        }
    }
    found.values_mut().flatten().for_each(|function| function.is_new = false);
    found
}

/// Gives each new probe of a file the history of the old one that it replaces, and returns the other old ones.
fn hand_over(olds: Vec<Known>, news: &mut [Known]) -> Vec<Known> {
    if news.is_empty() {
        return olds;
    }
    let (mut followed, mut others): (Vec<Known>, Vec<Known>) = olds.into_iter().partition(Known::is_followed);
    // Functions of one name are paired in their order, the copies first.
    let order = |function: &Known| (!function.probe.judgement.is_copy(), function.probe.position());
    followed.sort_by_key(order);
    news.sort_by_key(order);
    for is_same in SIGNS {
        followed.retain(|old| {
            let new = news.iter_mut().find(|new| new.is_new && is_same(old, new));
            new.map(|new| new.take_over(old)).is_none()
        });
    }
    let taken: FxHashSet<_> = news.iter().map(|new| new.probe.position()).collect();
    others.retain(|old| !taken.contains(&old.probe.position()));
    followed.into_iter().chain(others).collect()
}

impl Known {
    fn is_followed(&self) -> bool {
        is_followed(&self.probe, self.is_from_search) || self.history.had_bug
    }

    fn has_place_of(&self, other: &Known) -> bool {
        self.probe.position() == other.probe.position()
    }

    fn has_code_of(&self, other: &Known) -> bool {
        let (own, other) = (&self.probe, &other.probe);
        let code = &own.evidence.slice_hash;
        own.function == other.function && code.is_some() && *code == other.evidence.slice_hash
    }

    /// In a file that has not changed, a namesake at another place is another function.
    fn may_have_moved_to(&self, new: &Known) -> bool {
        let path = self.probe.path();
        self.hashes.get(&path).zip(new.hashes.get(&path)).map_or(new.is_from_search, |(old, new)| old != new)
    }

    fn take_over(&mut self, old: &Known) {
        let ids = old.history.earlier_ids.iter().chain([&old.probe.id]);
        self.history.earlier_ids = ids.filter(|id| **id != self.probe.id).cloned().collect();
        let is_edited = old.probe.evidence.slice_hash != self.probe.evidence.slice_hash;
        self.history.had_bug = old.history.had_bug || old.probe.judgement.is_same_bug() && is_edited;
        self.is_new = false;
    }
}

impl Disk {
    /// `None` if its files were not hashed, or its repository is not on this machine.
    fn has_changed(&mut self, function: &Known) -> Option<bool> {
        let Known { probe, hashes, .. } = function;
        if !function.is_followed() || !hashes.contains_key(&probe.path()) || !probe.repo.is_dir() {
            return None;
        }
        Some(files_of(probe).any(|path| {
            let Some(then) = hashes.get(&path) else { return false };
            self.0.entry(path).or_insert_with_key(|path| hash_of(path)).as_ref() != Some(then)
        }))
    }
}

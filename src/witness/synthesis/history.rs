//! Runs cases on the other versions of the function in its project's history. Many copies were made before its earlier
//! fixes, and what its later versions do not keep was no lasting part of the fix.

use anyhow::Result;

use super::point::Standing;
use super::search::{Search, load};
use crate::engine::{Input, Observation, Outcome, Pair, Program, Runnable};
use crate::repo::{Git, Repository};
use crate::syntax::{Fetching, Project, Selector};
use crate::witness::capture::Side;

/// How many of the commits that touched the function's file are looked at on each side, and how many of them are run.
const MOST_COMMITS: usize = 40;
const MOST_RUN: usize = 3;

/// A version that agrees on fewer than one call in this many did another job.
const AGREES_ON_ONE_IN: usize = 4;
const CALLS_COMPARED: usize = 100;

impl Search<'_> {
    /// For each call, whether an earlier or a later version gives something else.
    pub(super) fn fails_at_another_time(&self, calls: &[&Observation]) -> Result<Vec<bool>> {
        let mut failed = vec![false; calls.len()];
        for code in self.earlier_codes().unwrap_or_default().iter().chain(self.later_codes()) {
            let outcomes = self.outcomes_in(code, calls.iter().copied())?;
            let differs: Vec<bool> =
                calls.iter().zip(outcomes).map(|(seen, other)| other.stop().is_none() && other != seen.after).collect();
            if does_the_same_job(differs.iter().copied()) {
                failed.iter_mut().zip(differs).for_each(|(failed, differs)| *failed |= differs);
            }
        }
        Ok(failed)
    }

    /// Leaves out the differences that a later version does not keep, where others that last can stand for them, and
    /// those that the latest version takes back, unless the commit's tests have them.
    pub(super) fn lasting(&self, differing: Vec<Observation>) -> Result<Vec<Observation>> {
        let usual: Vec<&Observation> = self.agreements().take(CALLS_COMPARED).collect();
        let (mut is_changed, mut is_undone) = (vec![false; differing.len()], vec![false; differing.len()]);
        let mut is_taken_back: Option<Vec<bool>> = None;
        for code in self.later_codes() {
            let outcomes = self.outcomes_in(code, usual.iter().copied())?;
            if !does_the_same_job(usual.iter().zip(outcomes).map(|(seen, later)| later != seen.after)) {
                continue;
            }
            for (index, later) in self.outcomes_in(code, differing.iter())?.into_iter().enumerate() {
                is_changed[index] |= later.stop().is_none() && later != differing[index].after;
                is_undone[index] |= later == differing[index].before;
            }
            is_taken_back.get_or_insert_with(|| is_undone.clone());
        }
        if !is_changed.contains(&true) {
            return Ok(differing);
        }
        let kept = differing.iter().zip(&is_changed).filter(|(_, is_changed)| !**is_changed);
        let mut kept: Vec<_> = kept.filter_map(|(seen, _)| Some((self.standing(seen)?, seen.change()))).collect();
        kept.sort();
        kept.dedup();
        let stays = |(index, seen): &(usize, Observation)| {
            let Some(standing) = self.standing(seen).filter(|_| is_changed[*index]) else { return true };
            if standing != Standing::Tested && is_taken_back.as_ref().is_some_and(|all| all[*index]) {
                return false;
            }
            let stands_for_it = |(other, change): &(Standing, (String, String))| {
                *other <= standing && (is_undone[*index] || *change == seen.change())
            };
            !kept.iter().any(stands_for_it)
        };
        Ok(differing.into_iter().enumerate().filter(stays).map(|(_, seen)| seen).collect())
    }

    fn outcomes_in<'a>(&self, code: &str, calls: impl Iterator<Item = &'a Observation>) -> Result<Vec<Outcome>> {
        let inputs: Vec<Input> = calls.map(|seen| seen.input.clone()).collect();
        Pair::new(&self.engine, [Runnable::Isolated(Program { code, mapping: None }); 2]).outcomes_of(0, &inputs)
    }

    /// `None` if there is no history at hand.
    fn earlier_codes(&self) -> Option<Vec<String>> {
        let commit = self.sides().0.project.tree()?.commit()?;
        let log = self.log(0, &[&format!("--max-count={MOST_COMMITS}"), commit])?;
        // The latest of them is the version before this fix.
        self.codes_at(0, &log.lines().skip(1).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>())
    }

    /// Those between the fix and HEAD.
    fn later_codes(&self) -> &[String] {
        let read = || {
            let commit = self.sides().1.project.tree()?.commit()?;
            let log = self.log(1, &["--ancestry-path", &format!("{commit}..HEAD")])?;
            let newest_first: Vec<&str> = log.lines().collect();
            self.codes_at(1, &newest_first[newest_first.len().saturating_sub(MOST_COMMITS)..])
        };
        self.later_codes.get_or_init(|| read().unwrap_or_default())
    }

    /// The commits that touched the function's file, the newest first. `side` is 0 for before and 1 for after.
    fn log(&self, side: usize, revisions: &[&str]) -> Option<String> {
        let Side { project, candidate } = <[Side; 2]>::from(self.sides())[side];
        let args = [&["rev-list"], revisions, &["--", &candidate.module.path]].concat();
        Git::new(project.tree().filter(|_| self.is_of_a_fix)?.root(), args).output().ok()
    }

    /// The slices of the function at the first of some commits and at a few more, unless they are as on this side.
    fn codes_at(&self, side: usize, commits: &[&str]) -> Option<Vec<String>> {
        let Side { project, candidate } = <[Side; 2]>::from(self.sides())[side];
        // A partial clone would fetch the files.
        let repository = Repository::open(project.tree()?.root()).ok().filter(|repository| !repository.is_partial())?;
        let code_at = |commit: &&str| {
            let project = Project::new(repository.tree_at(commit).ok()?).fetching(Fetching::Nothing);
            let other = project.locate(&candidate.module.path, &Selector::Name(candidate.name())).ok()?;
            let (slice, _) = load(&self.engine, Side { project: &project, candidate: &other }, "before").ok()?;
            Some(slice.code).filter(|code| *code != self.codes()[side])
        };
        let mut codes: Vec<String> =
            commits.iter().step_by(commits.len().div_ceil(MOST_RUN).max(1)).filter_map(code_at).collect();
        codes.dedup();
        Some(codes)
    }
}

fn does_the_same_job(differs: impl ExactSizeIterator<Item = bool>) -> bool {
    let calls = differs.len();
    differs.filter(|differs| !differs).count() * AGREES_ON_ONE_IN >= calls
}

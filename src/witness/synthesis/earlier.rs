//! Runs controls on the function as it was before its earlier fixes, since many copies were made then.

use anyhow::Result;

use super::search::{Search, load};
use crate::engine::{Input, Observation, Pair, Program, Runnable};
use crate::repo::{Git, Repository};
use crate::syntax::{Project, Selector};
use crate::witness::capture::Side;

/// How many of the commits that touched the function's file are looked at, and how many of them are run.
const MOST_COMMITS: usize = 40;
const MOST_RUN: usize = 3;

/// A version that agrees on fewer than one call in this many did another job.
const AGREES_ON_ONE_IN: usize = 4;

/// For each call, whether an earlier version gave something else.
pub fn once_failed(search: &Search, calls: &[&Observation]) -> Result<Vec<bool>> {
    let inputs: Vec<Input> = calls.iter().map(|seen| seen.input.clone()).collect();
    let mut failed = vec![false; calls.len()];
    for code in earlier_codes(search).unwrap_or_default() {
        let versions = [&code, &search.codes()[0]].map(|code| Runnable::Isolated(Program { code, mapping: None }));
        let differs: Vec<bool> =
            Pair::new(search.engine, versions).observe(&inputs)?.iter().map(Observation::differs).collect();
        if differs.iter().filter(|differs| !**differs).count() * AGREES_ON_ONE_IN >= calls.len() {
            failed.iter_mut().zip(differs).for_each(|(failed, differs)| *failed |= differs);
        }
    }
    Ok(failed)
}

/// The slices of a few earlier versions, the oldest first. `None` if there is no history at hand.
fn earlier_codes(search: &Search) -> Option<Vec<String>> {
    let Side { project, candidate } = search.sides().0;
    let (tree, file) = (project.tree()?, &candidate.module.path);
    // A partial clone would fetch the old files.
    let repository = Repository::open(tree.root()).ok().filter(|repository| !repository.is_partial())?;
    let most = format!("--max-count={MOST_COMMITS}");
    let log = Git::new(tree.root(), ["rev-list", &most, tree.commit()?, "--", file]).output().ok()?;
    // The latest of them is the version before this fix.
    let commits: Vec<&str> = log.lines().skip(1).collect();
    let code_at = |commit: &&str| {
        let project = Project::new(repository.tree_at(commit).ok()?);
        let older = project.locate(file, &Selector::Name(candidate.name())).ok()?;
        let (code, _) = load(search.engine, Side { project: &project, candidate: &older }, "before").ok()?;
        Some(code).filter(|code| *code != search.codes()[0])
    };
    let mut codes: Vec<String> =
        commits.iter().rev().step_by(commits.len().div_ceil(MOST_RUN).max(1)).filter_map(code_at).collect();
    codes.dedup();
    Some(codes)
}

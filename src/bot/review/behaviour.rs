//! Runs each changed function before and after on generated inputs, and lists all changed code that it cannot run.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Gap, Place, Review};
use crate::engine::Engine;
use crate::lineage::{self, Change, ChangedFunctions, EditedFile};
use crate::paths::is_test_path;
use crate::proof::{Contrast, Difference, difference};
use crate::syntax::outline::Timing;
use crate::syntax::{Candidate, Project, Target};
use crate::witness::Witness;

/// No further function is run after this.
const TIME_FOR_ALL: Duration = Duration::from_secs(120);

/// A rebuilt bundle has thousands of changed functions.
const MOST_GENERATED: usize = 20;

/// The functions that take a test's body.
const TEST_CALLS: [&str; 9] =
    ["test", "it", "describe", "before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll"];

/// A function that was seen to behave differently.
#[derive(Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub place: Place,
    /// At least one.
    pub examples: Vec<Contrast>,
    /// There is none if the two versions agree on nothing.
    #[serde(skip)]
    pub(super) witness: Option<Box<Witness>>,
}

/// Fills in what the review ran, saw and could not run. Only the files that `is_reviewed` lets through count.
pub fn compare(
    engine: &Engine,
    projects: [&Project; 2],
    is_reviewed: &dyn Fn(&str) -> bool,
    review: &mut Review,
) -> Result<()> {
    let [before, after] = projects;
    let paths = lineage::changed_paths(before, after)?;
    let ChangedFunctions { mut changed, mut added, .. } = lineage::in_files(before, after, &paths)?;
    let counts = |function: &Candidate| is_reviewed(&function.module.path) && !is_test_body(function);
    changed.retain(|change| counts(&change.after));
    changed.sort_by_key(Change::is_generated);
    let most = changed.iter().filter(|change| !change.is_generated()).count() + MOST_GENERATED;
    let (to_run, left) = changed.split_at(most.min(changed.len()));
    run(engine, projects, to_run, review)?;

    review.not_run.extend(left.iter().map(|change| Gap::at(&change.after, "its file is generated, and changed much")));
    // A new helper ran with its caller.
    let is_helper = |function: &Candidate| {
        let mut pieces = to_run.iter().flat_map(|change| &change.pieces[1]);
        pieces.any(|piece| piece.file == function.module.path && piece.range.contains(function.range()))
    };
    added.retain(|function| counts(function) && !is_helper(function));
    review.not_run.extend(added.iter().map(|function| Gap::at(function, "it is new, so there is nothing to compare")));
    for path in paths.iter().filter(|path| is_reviewed(path) && !is_test_path(path)) {
        let (old, Ok(new)) = (before.module(path).ok(), after.module(path)) else { continue };
        let pieces = [0, 1].map(|side| changed.iter().flat_map(|change| &change.pieces[side]).collect());
        if let Some(line) = (EditedFile { before: old.as_ref(), after: &new, pieces }).edit_outside_functions() {
            review.not_run.push(Gap::new(format!("{path}:{line}"), "this code is in no function that can be called"));
        }
    }
    Ok(())
}

fn run(engine: &Engine, projects: [&Project; 2], changes: &[Change], review: &mut Review) -> Result<()> {
    let started = Instant::now();
    let mut differing: Vec<&Change> = Vec::new();
    for is_edited in [true, false] {
        // A caller's difference would only repeat its helper's.
        let is_news = |change: &&Change| !differing.iter().any(|helper| change.relies_on(helper));
        let turn: Vec<&Change> =
            changes.iter().filter(|change| change.is_edited == is_edited).filter(is_news).collect();
        let run = |change: &&Change| {
            if started.elapsed() > TIME_FOR_ALL {
                return Ok(Difference::CannotTell("the review ran out of time".into()));
            }
            difference(engine, projects, change)
        };
        let results: Vec<Difference> = turn.par_iter().map(run).collect::<Result<_>>()?;
        for (change, seen) in turn.into_iter().zip(results) {
            match seen {
                Difference::CannotTell(reason) => review.not_run.push(Gap::at(&change.after, reason)),
                Difference::NotSeen => review.functions_run += 1,
                Difference::Seen(examples, witness) => {
                    review.functions_run += 1;
                    differing.push(change);
                    review.behaviour.push(Changed { place: Place::of(&change.after), examples, witness });
                }
            }
        }
    }
    Ok(())
}

/// Whether it is, or stands in, a function that a test file hands to its runner. Nothing else can call those.
fn is_test_body(candidate: &Candidate) -> bool {
    let (module, Target::Function(_)) = (&candidate.module, &candidate.target) else { return false };
    let outline = &module.outline;
    let is_handed_to_runner = |timing: Timing| {
        let Timing::Passed(callee) = timing else { return false };
        let name = outline.reference_at(callee).map(|callee| outline.name(outline.binding(callee.binding).name));
        name.is_some_and(|name| TEST_CALLS.contains(&name))
    };
    let mut around = outline.functions.iter().filter(|function| function.range.contains(candidate.range()));
    is_test_path(&module.path) && around.any(|function| is_handed_to_runner(function.timing))
}

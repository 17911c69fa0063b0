//! Runs each changed function before and after on generated inputs, and lists all changed code that it cannot run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Gap, Place, Review};
use crate::engine::Engine;
use crate::lineage::{self, Accounted, Change, ChangedFunctions, changed_pieces, stray_edit, utilities};
use crate::paths::is_test_path;
use crate::proof::{Contrast, Difference, broken_files, difference};
use crate::syntax::outline::Timing;
use crate::syntax::{Candidate, Module, Project, Target};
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
    let ChangedFunctions { mut changed, mut added, mut removed } = lineage::in_files(before, after, &paths)?;
    let counts = |function: &Candidate| is_reviewed(&function.module.path) && !is_test_body(function);
    changed.retain(|change| counts(&change.after));
    changed.sort_by_key(Change::is_generated);
    let most = changed.iter().filter(|change| !change.is_generated()).count() + MOST_GENERATED;
    let (to_run, left) = changed.split_at(most.min(changed.len()));
    run(engine, projects, to_run, review)?;

    review
        .not_run
        .extend(left.iter().map(|change| Gap::at(&change.after, "its file is generated, and too much of it changed")));
    // A new helper ran with its caller.
    let is_helper = |function: &Candidate| to_run.iter().any(|change| change.uses(function));
    added.retain(|function| counts(function) && !is_helper(function));
    review.not_run.extend(added.iter().map(|function| Gap::at(function, "it is new, so there is nothing to compare")));
    removed.retain(|function| counts(function) && function.module.dotted_name(&function.target).contains('.'));
    review.not_run.extend(removed.iter().map(|method| Gap::at(method, "it is gone, and other code may call it")));

    for path in paths.iter().filter(|path| is_reviewed(path) && !is_test_path(path)) {
        let (old, Ok(new)) = (before.module(path).ok(), after.module(path)) else { continue };
        let broken = broken_files(before, after, std::slice::from_ref(path)).failures;
        review.not_run.extend(broken.iter().map(|why| Gap::new(path, why)));
        let accounted_before = old.as_ref().map(|old| accounted(old, Some(&new), &changed, 0));
        let stray = stray_edit(accounted_before.as_ref(), &accounted(&new, old.as_deref(), &changed, 1));
        if let Some(line) = stray.filter(|_| broken.is_empty()) {
            review.not_run.push(Gap::new(format!("{path}:{line}"), "code outside any function changed here or below"));
        }
    }
    Ok(())
}

/// The functions of a file, and the constants that changed functions use. `side` is 0 before the change, and 1 after.
fn accounted<'a>(module: &'a Arc<Module>, other: Option<&Module>, changes: &[Change], side: usize) -> Accounted<'a> {
    let mut parts = changed_pieces(module, other, changes.iter().flat_map(|change| &change.pieces[side]));
    parts.extend(utilities(module).iter().map(Candidate::range));
    Accounted { module, parts, exports: Vec::new() }
}

fn run(engine: &Engine, projects: [&Project; 2], changes: &[Change], review: &mut Review) -> Result<()> {
    let started = Instant::now();
    let (mut differing, mut gaps): (Vec<&Change>, Vec<(&Change, String)>) = (Vec::new(), Vec::new());
    // A method is the better place to look than its class, and a helper than its caller.
    for (is_edited, is_class) in [(true, false), (true, true), (false, false), (false, true)] {
        let is_due = |change: &&Change| change.is_edited == is_edited && change.after.makes_instances() == is_class;
        // A caller's difference would only repeat its helper's.
        let is_news = |change: &&Change| !differing.iter().any(|helper| change.relies_on(helper));
        let turn: Vec<&Change> = changes.iter().filter(is_due).filter(is_news).collect();
        let run = |change: &&Change| {
            if started.elapsed() > TIME_FOR_ALL {
                return Ok(Difference::CannotTell("the review ran out of time".into()));
            }
            difference(engine, projects, change)
        };
        let results: Vec<Difference> = turn.par_iter().map(run).collect::<Result<_>>()?;
        for (change, seen) in turn.into_iter().zip(results) {
            match seen {
                // What was edited has been run or listed, so its untouched callers would only be noise.
                Difference::CannotTell(_)
                    if !is_edited && changes.iter().any(|other| other.is_edited && change.relies_on(other)) => {}
                Difference::CannotTell(reason) => gaps.push((change, reason)),
                Difference::NotSeen => review.functions_run += 1,
                Difference::Seen(examples, witness) => {
                    review.functions_run += 1;
                    differing.push(change);
                    review.behaviour.push(Changed { place: Place::of(&change.after), examples, witness });
                }
            }
        }
    }
    // A method that cannot run alone has run in its class.
    gaps.retain(|(change, _)| !differing.iter().any(|class| class.after.makes_instances() && class.relies_on(change)));
    review.not_run.extend(gaps.into_iter().map(|(change, reason)| Gap::at(&change.after, reason)));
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

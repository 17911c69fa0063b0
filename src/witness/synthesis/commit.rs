//! Finds which of a commit's changed functions behave differently.

use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;

use super::cause::NoWitness;
use super::search::{Search, pursue};
use super::speaks_of_function;
use crate::engine::Engine;
use crate::lineage::Change;
use crate::witness::capture::{FixCommits, Side};

/// So many functions of a stage are tried however small the budget is.
const ALWAYS_TRIED: usize = 4;

/// A stage tries one function for each such part of its budget.
const TIME_FOR_A_FUNCTION: Duration = Duration::from_millis(100);

/// In bytes of code. A function that takes this much along is a part of an application, and slow to search.
const HEAVY: usize = 64 << 10;

/// In bytes. A function of this length that has the edited one in it is a module's wrapper.
const LONGEST_FACTORY: usize = 8 << 10;

pub struct Explored<'a> {
    /// The functions that differ, without those that differ only by calling one of the others. Never empty.
    pub differing: Vec<(&'a Change, Search<'a>)>,
    /// Changed functions that could not be run, or that the search did not reach. Mere callers are not among them.
    pub untried: Vec<&'a Change>,
}

/// Fails, with the cause, if the function does not differ.
pub fn explore_one<'a>(
    engine: &'a Engine,
    sides: [Side<'a>; 2],
    fix: &FixCommits,
    seed: u64,
    budget: Duration,
) -> Result<Search<'a>> {
    let mut search = open(engine, sides, fix, seed)?.map_err(NoWitness::into_error)?;
    pursue(std::slice::from_mut(&mut search), budget)?;
    if search.shows_fix()? { Ok(search) } else { Err(search.why_no_witness()?.into_error()) }
}

/// The inner error has the cause for each changed function, if none differs.
pub fn explore<'a>(
    engine: &'a Engine,
    fix: &'a FixCommits,
    changes: &'a [Change],
    seed: u64,
    budget: Duration,
) -> Result<Result<Explored<'a>>> {
    let (changed, callers) = changed_and_callers(changes);
    let is_caller = |change: &Change| !changed.iter().any(|other| std::ptr::eq(*other, change));

    let (mut opened, mut searches, mut unopened) = (Vec::new(), Vec::new(), Vec::new());
    let (likely, unlikely): (Vec<&Change>, Vec<&Change>) =
        changed.iter().partition(|change| is_likely(change, &changed, &fix.subject));
    let mut stages = vec![&likely, &unlikely, &callers];
    stages.retain(|stage| !stage.is_empty());
    let mut untried: Vec<&Change> = Vec::new();
    // Each stage is tried only if those before it show nothing in their part of the time.
    for (index, stage) in stages.iter().enumerate() {
        if searches.iter().any(Search::has_lead) {
            untried.extend(stage.iter().filter(|change| !is_caller(change)));
            continue;
        }
        let share = budget / stages.len() as u32;
        let most_tried = (share.div_duration_f64(TIME_FOR_A_FUNCTION) as usize).max(ALWAYS_TRIED);
        let open_in_time = |(index, change): (usize, &&'a Change)| {
            if index >= most_tried {
                return Ok(Err(NoWitness::out_of_time(&change.after.name())));
            }
            open(engine, fix.sides(&change.before, &change.after), fix, seed)
        };
        let results = stage.par_iter().enumerate().map(open_in_time).collect::<Result<Vec<_>>>()?;
        for (&change, result) in stage.iter().zip(results) {
            match result {
                Ok(search) => {
                    opened.push(change);
                    searches.push(search);
                }
                Err(_) if is_caller(change) => {}
                Err(why) => unopened.push((change, why)),
            }
        }
        pursue(&mut searches, share * (index as u32 + 1))?;
    }

    let (unloaded, mut causes): (Vec<&Change>, Vec<NoWitness>) = unopened.into_iter().unzip();
    untried.extend(unloaded);
    let mut differing = Vec::new();
    for (change, search) in opened.into_iter().zip(searches) {
        if search.shows_fix()? {
            differing.push((change, search));
        } else if !is_caller(change) {
            let why = search.why_no_witness()?;
            if why.could_not_run() {
                untried.push(change);
            }
            causes.push(why);
        }
    }
    if differing.is_empty() {
        return Ok(Err(NoWitness::of_all(causes)));
    }
    // A method that gives only its object, or nothing but errors, says little until it is used with the others.
    let outer: Vec<&Change> = differing.iter().filter(|(_, it)| it.differs_only_in_use()).map(|(it, _)| *it).collect();
    differing.retain(|(change, search)| {
        search.has_plain_results() || search.differs_only_in_use() || !outer.iter().any(|it| it.relies_on(change))
    });
    // Copies of a method or a closure that shows the fix in one call need not be in a class or a factory.
    let direct = differing.iter().filter(|(_, search)| !search.differs_only_in_use());
    let direct: Vec<&Change> = direct.map(|(change, _)| *change).collect();
    differing.retain(|(change, search)| {
        !search.differs_only_in_use() || !direct.iter().any(|inner| change.relies_on(inner))
    });
    let all: Vec<&Change> = differing.iter().map(|(change, _)| *change).collect();
    differing.retain(|(change, _)| !change.is_explained_by(&all));
    Ok(Ok(Explored { differing, untried }))
}

/// Whether it is among the first to be searched. `changed` has all that are not mere callers.
fn is_likely(change: &Change, changed: &[&Change], subject: &str) -> bool {
    let is_named = |change: &Change| speaks_of_function(subject, &change.after.name());
    if is_named(change) {
        return true;
    }
    let is_around = |other: &&Change| change.relies_on(other) && other.is_within(change);
    let is_wrapper = change.after.range().indexes().len() > LONGEST_FACTORY
        && !change.after.makes_instances()
        && changed.iter().any(is_around);
    let mut named = changed.iter().filter(|other| is_named(other)).peekable();
    let is_apart = named.peek().is_some() && !named.any(|other| other.relies_on(change) || is_around(other));
    !is_wrapper && !is_apart && change.size() <= HEAVY
}

/// A function counts as changed if it was edited, or if it is the nearest to something else that was, such as a
/// constant. The rest only call those.
fn changed_and_callers(changes: &[Change]) -> (Vec<&Change>, Vec<&Change>) {
    let calls =
        |change: &Change, other: &Change| change.relies_on(other) && (other.is_edited || !other.relies_on(change));
    let (changed, callers): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|change| change.is_edited || !changes.iter().any(|other| calls(change, other)));
    // Functions that call one another in a ring have no nearest.
    if changed.is_empty() { (callers, changed) } else { (changed, callers) }
}

/// The outer error is the engine's, and the inner one is the function's.
fn open<'a>(
    engine: &'a Engine,
    sides: [Side<'a>; 2],
    fix: &FixCommits,
    seed: u64,
) -> Result<Result<Search<'a>, NoWitness>> {
    match Search::of_fix(engine, sides, fix.aim, &fix.clues, seed) {
        Ok(search) => Ok(Ok(search)),
        Err(error) => Ok(Err(NoWitness::of_load(&error.downcast()?, sides))),
    }
}

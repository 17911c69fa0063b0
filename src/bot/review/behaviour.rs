//! Runs each changed function before and after on generated inputs.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Gap, Place};
use crate::engine::Observation;
use crate::engine::{Engine, Program, Stop, value};
use crate::lineage::{self, Change};
use crate::syntax::{Candidate, Project, Reach, Target};
use crate::text::shorten;
use crate::witness::capture::Side;
use crate::witness::synthesis::{Search, pursue};
use crate::witness::{EngineKind, Witness};

const SEED: u64 = 1;
/// Rounds of inputs, each twice the last, for a function that shows no difference.
const ROUNDS: usize = 5;
const HANG: Duration = Duration::from_secs(2);
const MOST_EXAMPLES: usize = 3;
const LONGEST_VALUE: usize = 120;
/// No further round starts after the first of these, and no further function after the second.
const TIME_FOR_ONE: Duration = Duration::from_secs(5);
const TIME_FOR_ALL: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Comparison {
    /// How many functions changed, themselves or in a helper.
    pub functions: usize,
    pub changed: Vec<Changed>,
    pub not_run: Vec<Gap>,
}

/// A function that was seen to behave differently.
#[derive(Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub place: Place,
    /// At least one.
    pub examples: Vec<Example>,
    /// There is none if the two versions agree on nothing.
    #[serde(skip)]
    pub(super) witness: Option<Witness>,
}

#[derive(Serialize)]
pub struct Example {
    pub call: String,
    pub before: String,
    pub after: String,
}

enum Seen {
    Same,
    Different(Box<Changed>),
    NotRun(String),
}

/// Only functions in the files that `is_reviewed` lets through are run.
pub fn compare(
    engine: &Engine,
    before: &Project,
    after: &Project,
    is_reviewed: &dyn Fn(&str) -> bool,
) -> Result<Comparison> {
    let mut changes = lineage::between(before, after)?;
    changes.retain(|change| !change.is_generated() && is_reviewed(&change.after.module.path));
    let (mut comparison, started) = (Comparison::default(), Instant::now());
    let mut differing: Vec<&Change> = Vec::new();
    for is_edited in [true, false] {
        // A caller's difference would only repeat its helper's.
        let is_news = |change: &&Change| !differing.iter().any(|helper| change.relies_on(helper));
        let turn: Vec<&Change> =
            changes.iter().filter(|change| change.is_edited == is_edited).filter(is_news).collect();
        let run = |change: &&Change| match started.elapsed() < TIME_FOR_ALL {
            true => run(engine, before, after, change),
            false => Ok(Seen::NotRun("the review ran out of time".into())),
        };
        let results: Vec<Seen> = turn.par_iter().map(run).collect::<Result<_>>()?;
        comparison.functions += turn.len();
        for (change, seen) in turn.into_iter().zip(results) {
            match seen {
                Seen::Same => {}
                Seen::Different(changed) => {
                    differing.push(change);
                    comparison.changed.push(*changed);
                }
                Seen::NotRun(reason) => {
                    let Place { file, line, function } = Place::of(&change.after);
                    comparison.not_run.push(Gap::new(format!("{file}:{line} {function}"), reason));
                }
            }
        }
    }
    Ok(comparison)
}

fn run(engine: &Engine, before: &Project, after: &Project, change: &Change) -> Result<Seen> {
    let (old, new) = (parameters(&change.before), parameters(&change.after));
    if old.iter().enumerate().any(|(at, name)| !name.is_empty() && new.get(at) != Some(name) && new.contains(name)) {
        return Ok(Seen::NotRun("its parameters moved, so no call means the same before and after".into()));
    }
    let sides =
        [(before, &change.before), (after, &change.after)].map(|(project, candidate)| Side { project, candidate });
    let mut search = match Search::new(engine, sides[0], sides[1], SEED) {
        Ok(search) => search,
        Err(error) => return Ok(Seen::NotRun(error.to_string())),
    };
    let started = Instant::now();
    for round in 0..ROUNDS {
        if started.elapsed() < TIME_FOR_ONE && (round < 2 || search.has_run()) {
            search.advance()?;
        }
    }
    if search.differs() {
        pursue(std::slice::from_mut(&mut search), Duration::ZERO)?;
    }
    let mut differences = search.differences()?;
    let has_differed = !differences.is_empty();
    differences.extend(confirmed_stop(engine, &search)?);
    // What an input of the wrong type does is not news.
    differences.retain(|seen| search.is_well_typed(&seen.args));
    if differences.is_empty() {
        return Ok(search.obstacle().filter(|_| !has_differed).map_or(Seen::Same, Seen::NotRun));
    }
    let place = Place::of(&change.after);
    let example = |seen: &Observation| {
        let [before, after] = contrast(&seen.before, &seen.after);
        Example { call: call(&place.function, &seen.args), before, after }
    };
    let examples = differences.iter().take(MOST_EXAMPLES).map(example).collect();
    Ok(Seen::Different(Box::new(Changed { place, examples, witness: search.witness(EngineKind::V8).ok() })))
}

/// A call that used to end, and now hits a limit even with ample time.
fn confirmed_stop(engine: &Engine, search: &Search) -> Result<Option<Observation>> {
    let Some(seen) = search.newly_stopped() else { return Ok(None) };
    let Side { project, candidate } = search.sides().1;
    let Ok(slice) = candidate.slice(project, Reach::Full) else { return Ok(None) };
    let program = Program { code: &slice.code, mapping: None };
    let after = engine.run(program, std::slice::from_ref(&seen.args), HANG.min(engine.timeout()))?.outcomes.remove(0);
    let is_limit = matches!(after.stop(), Some(Stop::Timeout | Stop::Memory | Stop::Unsettled));
    Ok(is_limit.then(|| Observation { after, ..seen.clone() }))
}

/// Their names; empty for a pattern.
fn parameters(candidate: &Candidate) -> Vec<&str> {
    let (outline, Target::Function(id)) = (&candidate.module.outline, &candidate.target) else { return Vec::new() };
    let bindings =
        outline.params_of(outline.function(*id)).iter().map(|param| outline.bindings.get(param.binding as usize));
    bindings.map(|binding| binding.map_or("", |binding| outline.name(binding.name))).collect()
}

/// A call as it would be written, cut to a length that reads well.
pub(super) fn call(function: &str, args: &[serde_json::Value]) -> String {
    format!("{function}({})", shorten(&value::show_list(args), LONGEST_VALUE))
}

/// Two outcomes, cut so that the place where they part still shows.
pub(super) fn contrast(a: &impl ToString, b: &impl ToString) -> [String; 2] {
    let texts = [a.to_string(), b.to_string()];
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared > LONGEST_VALUE * 2 / 3 { shared - LONGEST_VALUE / 3 } else { 0 };
    let lead = if skipped > 0 { "…" } else { "" };
    texts.map(|text| shorten(&lead.chars().chain(text.chars().skip(skipped)).collect::<String>(), LONGEST_VALUE).into())
}

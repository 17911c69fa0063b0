//! How a changed function differs from what it was, where nothing says what it should do.

use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::comparison::{LONGEST_VALUE, hidden_result};
use super::finding::{has_result, is_unchanged};
use super::inputs::has_missing_value;
use super::outgoing::changed_call;
use super::pairs::Pairs;
use super::unseen::CodeFacts;
use super::{Example, circumstances};
use crate::engine::{Engine, Input, Stop, value};
use crate::lineage::Change;
use crate::syntax::{Candidate, Project, Target};
use crate::text::{contrast, gave, gives, shorten};
use crate::witness::capture::Side;
use crate::witness::generate::Tracer;
use crate::witness::synthesis::{LoadFailure, Search, pursue};
use crate::witness::{EngineKind, Witness};

const SEED: u64 = 1;

/// Rounds of inputs, each twice the last, for a function that shows no difference.
const ROUNDS: usize = 5;

/// A function that has not run to an end after this many rounds never will.
const ROUNDS_TO_START: usize = 2;

/// A function that has shown no difference by then is given up.
const TIME_FOR_ONE: Duration = Duration::from_secs(5);

const MOST_CONTRASTS: usize = 3;

pub enum Difference {
    /// All that changed was run, and gave the same.
    NotSeen,
    /// At least one call, and a witness of the change if the two versions agree on anything.
    Seen(Vec<Contrast>, Option<Box<Witness>>),
    /// With the reason.
    CannotTell(String),
}

/// A call that differs, in words.
#[derive(Serialize)]
pub struct Contrast {
    pub call: String,
    pub before: String,
    pub after: String,
    /// How it was run or what was looked at, unless that is the result of one call in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
}

impl Contrast {
    pub fn new(function: &str, input: &Input, before: &str, after: &str) -> Contrast {
        let [before, after] = contrast(before, after, LONGEST_VALUE);
        Contrast { call: call(function, input), before, after, when: None }
    }
}

impl std::fmt::Display for Contrast {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let when = self.when.as_ref().map(|when| format!("{when}, ")).unwrap_or_default();
        write!(f, "{when}{} {}, and {} before", self.call, gives(&self.after), gave(&self.before))
    }
}

pub fn difference(engine: &Engine, [before, after]: [&Project; 2], change: &Change) -> Result<Difference> {
    let (old, new) = (parameters(&change.before), parameters(&change.after));
    if old.iter().enumerate().any(|(at, name)| !name.is_empty() && new.get(at) != Some(name) && new.contains(name)) {
        return Ok(Difference::CannotTell(
            "its parameters were reordered, so the two versions cannot be given the same call".into(),
        ));
    }
    let [old, new] =
        [(before, &change.before), (after, &change.after)].map(|(project, candidate)| Side { project, candidate });
    let mut search = match Search::new(engine, old, new, SEED) {
        Ok(search) => search,
        Err(error) => return Ok(Difference::CannotTell(error.downcast::<LoadFailure>()?.to_string())),
    };
    let started = Instant::now();
    let mut rounds = 0;
    while rounds < ROUNDS && (rounds < ROUNDS_TO_START || search.has_run()) {
        if started.elapsed() > TIME_FOR_ONE && !search.differs() {
            return Ok(Difference::CannotTell("it is too slow to run on enough inputs".into()));
        }
        search.advance()?;
        rounds += 1;
    }
    if search.differs() {
        pursue(std::slice::from_mut(&mut search), Duration::ZERO)?;
    }

    let name = change.after.name();
    let rows = differing_rows(&search)?;
    if rows.is_empty() {
        return Ok(blind_spot(engine, &search, change)?.map_or(Difference::NotSeen, Difference::CannotTell));
    }
    let contrasts = rows.into_iter().take(MOST_CONTRASTS).map(|row| Contrast {
        when: row.when,
        ..Contrast::new(&name, &row.input, &row.before.to_string(), &row.after.to_string())
    });
    Ok(Difference::Seen(contrasts.collect(), search.witness(EngineKind::V8).ok().map(Box::new)))
}

fn differing_rows(search: &Search) -> Result<Vec<Example>> {
    let mut differing = search.differences()?;
    differing.extend(search.agreements().filter(|seen| !is_unchanged(&seen.before, &seen.after)).take(1).cloned());
    // What an input of the wrong type does is not news, unless a guard against a missing value has gone.
    differing.retain(|seen| {
        search.is_well_typed(&seen.input)
            || has_missing_value(&seen.input.args) && has_result(&seen.input.args, &seen.before)
    });
    if !differing.is_empty() {
        return Ok(differing.into_iter().map(|seen| Example::new(seen, None)).collect());
    }
    let [before, after] = search.codes();
    let mut rows = circumstances::examine(
        Pairs { copy: search.pair(), source: None, dialect: None },
        &agreeing(search),
        &[before, after],
        true,
    )?;
    rows.sort_by_cached_key(|row| search.oddness(&row.input));
    Ok(rows)
}

/// Why it proves little that no difference was found, if it does.
fn blind_spot(engine: &Engine, search: &Search, change: &Change) -> Result<Option<String>> {
    let name = &change.after.name();
    let (attempt, rows) = (search.attempt(), agreeing(search));
    if let Some(seen) = attempt.stopped {
        let stopped = if seen.after.stop().is_some() { &seen.after } else { &seen.before };
        if !attempt.returns_values || stopped.stop() == Some(Stop::Denied) {
            return Ok(Some(format!("{} cannot run in an isolate: {stopped}", call(name, &seen.input))));
        }
    }
    if attempt.has_unstable {
        return Ok(Some("the two versions differ only where the result depends on chance or the clock".into()));
    }
    if !attempt.returns_values {
        return Ok(Some("it returned no value for any generated input".into()));
    }
    if let Some(hidden) = hidden_result(&rows) {
        return Ok(Some(hidden));
    }
    let ([before, after], (old, new)) = (search.codes(), search.sides());
    let (was, is) =
        (CodeFacts::of(old.project, before, &change.pieces[0]), CodeFacts::of(new.project, after, &change.pieces[1]));
    if let Some(unseen) = was.unseen_change(&is, None, &rows.iter().collect::<Vec<_>>()) {
        return Ok(Some(unseen));
    }
    let have_stand_ins = rows.iter().any(|row| row.input.all_args().any(value::has_unknown));
    if let Some(callee) = changed_call(before, after, have_stand_ins) {
        return Ok(Some(format!(
            "it calls `{callee}` differently, and the effect of that does not show in its result"
        )));
    }
    let tracer = Tracer::thorough(after, None);
    let inputs: Vec<Input> = search.agreements().map(|seen| seen.input.clone()).collect();
    let reached: FxHashSet<u32> = tracer.paths(engine, &inputs, search.pair().budget)?.into_iter().flatten().collect();
    Ok(tracer.unreached(&reached, &[before]).map(|code| format!("no generated input {code}")))
}

fn agreeing(search: &Search) -> Vec<Example> {
    let well_typed = search.agreements().filter(|seen| search.is_well_typed(&seen.input));
    well_typed.map(|seen| Example::new(seen.clone(), None)).collect()
}

/// Their names; empty for a pattern.
fn parameters(candidate: &Candidate) -> Vec<&str> {
    let (outline, Target::Function(id)) = (&candidate.module.outline, &candidate.target) else { return Vec::new() };
    let bindings =
        outline.params_of(outline.function(*id)).iter().map(|param| outline.bindings.get(param.binding as usize));
    bindings.map(|binding| binding.map_or("", |binding| outline.name(binding.name))).collect()
}

/// A call as it would be written, cut to a length that reads well.
fn call(function: &str, input: &Input) -> String {
    shorten(&input.show(function), LONGEST_VALUE).into()
}

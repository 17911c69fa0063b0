//! Tries many slices cheaply on a few controls. It only discards: whatever looks related is run again for real.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Query, Skip, turns};
use crate::engine::{Engine, Outcome, Program, Run, Sharing, Stop, Trial};
use crate::syntax::{Slice, Unsliceable};
use crate::witness::dialect::may_be_alike;
use crate::witness::{Case, Judge, may_need_mapping};

/// Slices are run in batches of this many, which may span files.
pub const BATCH: usize = 256;

/// CPU time for one call at the first try. Whatever needs more is tried again alone.
const BUDGET: Duration = Duration::from_millis(3);

/// Host modules and locale data load on first use, and the call that needs them pays for it.
const FIRST_USE_BUDGET: Duration = Duration::from_millis(10);

/// Loading costs in proportion to the code.
const LOADING_PER_BYTE: Duration = Duration::from_nanos(200);

/// Results are forgotten when there are this many, which bounds memory on any fleet.
const MOST_REMEMBERED: usize = 2_000_000;

/// From the least promising.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Triaged {
    /// It was not run, since it cannot make the values that the controls ask for.
    NoWork,
    /// It was not run, since it does not fit in a slice.
    TooLarge,
    /// It needs something that it cannot have, which the text names.
    Unmet(String),
    /// It threw, or returned values unlike the controls'.
    Unrelated,
    /// It loops or recurses without end, or nearly so, on any machine.
    OutOfTurns,
    /// It needs code that was left out only to keep its slice small.
    CutShort(String),
    /// It ran out of time or memory, or crashed, even alone. Another run might not.
    HitLimit(String),
    Related,
}

impl Triaged {
    /// What running a function's slices would show, if that is plain without running them.
    pub fn unseen(slices: &[Slice], query: &Query) -> Option<Triaged> {
        slices.iter().try_fold(Triaged::NoWork, |best, slice| Some(best.max(Triaged::unseen_slice(slice, query)?)))
    }

    fn unseen_slice(slice: &Slice, query: &Query) -> Option<Triaged> {
        match &slice.dead_end {
            Some(end) if !(end.is_lack_of_world && query.has_world) => Some(Triaged::unmet(end.need.clone(), slice)),
            _ => (query.needs_work && !slice.does_work && slice.left_out.is_empty()).then_some(Triaged::NoWork),
        }
    }

    fn unmet(need: String, slice: &Slice) -> Triaged {
        if slice.left_out.contains(&need) { Triaged::CutShort(need) } else { Triaged::Unmet(need) }
    }

    /// The reason and its detail. `None` if it was run to an end.
    pub fn why_not_run(&self) -> Option<(Skip, Option<&str>)> {
        match self {
            Triaged::NoWork => Some((Skip::NoWork, None)),
            Triaged::TooLarge => Some((Skip::SliceTooLarge, None)),
            Triaged::Unmet(need) | Triaged::CutShort(need) => Some((Skip::UnmetNeeds, Some(need))),
            Triaged::OutOfTurns => Some((Skip::TriageLimit, Some("it loops or recurses too long"))),
            Triaged::HitLimit(limit) => Some((Skip::TriageLimit, Some(limit))),
            Triaged::Unrelated | Triaged::Related => None,
        }
    }
}

impl From<Unsliceable> for Triaged {
    fn from(why: Unsliceable) -> Triaged {
        match why {
            Unsliceable::TooLarge => Triaged::TooLarge,
            Unsliceable::Unmet(need) => Triaged::Unmet(need),
        }
    }
}

pub struct Triage<'a> {
    engine: &'a Engine,
    queries: &'a [Query<'a>],
    /// One for each query.
    pub judges: Vec<Judge<'a>>,
    /// The arguments of every query's triage cases, and where each query's start.
    inputs: Vec<String>,
    starts: Vec<u32>,
    known: Mutex<FxHashMap<(u128, usize), Triaged>>,
}

/// A function's slices, one for each instance, and the queries to try it for.
pub type TriageEntry<'a> = (&'a [Slice], &'a [usize]);

/// A slice that must be run, with the hash of its code and the queries that it is new to.
struct OpenSlice<'a> {
    slice: &'a Slice,
    hash: u128,
    queries: Vec<usize>,
}

impl<'a> Triage<'a> {
    pub fn new(engine: &'a Engine, queries: &'a [Query<'a>], judges: Vec<Judge<'a>>) -> Triage<'a> {
        let (mut inputs, mut starts) = (Vec::new(), Vec::new());
        for query in queries {
            starts.push(inputs.len() as u32);
            inputs.extend(query.triage_cases.iter().map(|case| case.input().to_json()));
        }
        Triage { engine, queries, judges, inputs, starts, known: Mutex::default() }
    }

    /// For each entry and each of its queries, the most promising result of its slices. With no slice, that is `Related`.
    pub fn run(&self, entries: &[TriageEntry]) -> Result<Vec<Vec<Triaged>>> {
        let hash_of = |slice: &Slice| xxhash_rust::xxh3::xxh3_128(slice.code.as_bytes());
        let mut results: FxHashMap<(u128, usize), Triaged> = FxHashMap::default();
        let (mut hashes, mut open) = (Vec::new(), Vec::new());
        for (slice, queries) in entries.iter().flat_map(|(slices, queries)| slices.iter().map(move |it| (it, queries)))
        {
            let (hash, known) = (hash_of(slice), self.known.lock().unwrap());
            let is_new = |&query: &usize| {
                let result = known.get(&(hash, query));
                results.insert((hash, query), result.cloned().unwrap_or(Triaged::Related)).is_none() && result.is_none()
            };
            let must_run = |&query: &usize| Triaged::unseen_slice(slice, &self.queries[query]).is_none();
            let queries: Vec<usize> = queries.iter().copied().filter(must_run).filter(is_new).collect();
            open.extend((!queries.is_empty()).then_some(OpenSlice { slice, hash, queries }));
            hashes.push(hash);
        }

        let mut found = Vec::new();
        for batch in open.chunks(BATCH) {
            for (OpenSlice { slice, hash, queries }, run) in batch.iter().zip(self.run_open(batch)?) {
                let mut outcomes = &run.outcomes[..];
                for &query in queries {
                    let own = outcomes.split_off(..self.queries[query].triage_cases.len()).unwrap_or_default();
                    found.push(((*hash, query), self.conclude(slice, query, own)?));
                }
            }
        }
        results.extend(found.iter().cloned());
        self.remember(found);

        let mut hashes = &hashes[..];
        let best_of = |(slices, queries): &TriageEntry| {
            let own = hashes.split_off(..slices.len()).unwrap_or_default();
            let best = |&query: &usize| {
                let result = |(slice, hash): (&Slice, &u128)| {
                    Triaged::unseen_slice(slice, &self.queries[query])
                        .unwrap_or_else(|| results[&(*hash, query)].clone())
                };
                slices.iter().zip(own).map(result).max().unwrap_or(Triaged::Related)
            };
            queries.iter().map(best).collect()
        };
        Ok(entries.iter().map(best_of).collect())
    }

    fn remember(&self, found: Vec<((u128, usize), Triaged)>) {
        let mut known = self.known.lock().unwrap();
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        known.extend(found);
    }

    fn conclude(&self, slice: &Slice, query: usize, outcomes: &[Outcome]) -> Result<Triaged> {
        let triaged = match self.assess(query, outcomes) {
            Triaged::HitLimit(_) => self.retry_alone(slice, query)?,
            other => other,
        };
        let Query { witness, study, triage_cases, .. } = &self.queries[query];
        let triaged = match triaged {
            // Erasing may have missed a type, and the full slice goes through the compiler.
            Triaged::Unmet(_) if slice.is_typescript && outcomes.iter().any(is_syntax_error) => Triaged::Related,
            Triaged::Unmet(need) => Triaged::unmet(need, slice),
            Triaged::Unrelated if !witness.exact && study.may_escape_triage(slice, outcomes.iter()) => Triaged::Related,
            Triaged::Unrelated if may_need_mapping(triage_cases, outcomes, &slice.code) => Triaged::Related,
            other => other,
        };
        let is_of_witness = |case: &Case| witness.cases.iter().any(|own| own.id == case.id);
        let fails_a_control = || triage_cases.iter().zip(outcomes).any(|call| is_wrong(call) && is_of_witness(call.0));
        let is_look_alike = triaged == Triaged::Related && fails_a_control() && self.judges[query].rules_out(slice)?;
        Ok(if is_look_alike { Triaged::Unrelated } else { triaged })
    }

    fn trial<'s>(&self, slice: &'s Slice, queries: &[usize]) -> Trial<'s> {
        let calls = |&query: &usize| (self.starts[query]..).take(self.queries[query].triage_cases.len());
        Trial {
            code: &slice.code,
            groups: queries.iter().map(|query| calls(query).collect()).collect(),
            budget: budget_of(slice),
        }
    }

    /// Runs together what can share an isolate, then the rest alone.
    fn run_open(&self, open: &[OpenSlice]) -> Result<Vec<Run>> {
        let (alone, together) = (0..open.len()).partition::<Vec<_>, _>(|&at| open[at].slice.changes_globals);
        let mut runs = vec![Run::default(); open.len()];
        for (sharing, due) in [(Sharing::Frozen, together), (Sharing::None, alone)] {
            let trials = due.iter().map(|&at| self.trial(open[at].slice, &open[at].queries)).collect();
            for (at, run) in due.into_iter().zip(self.engine.with_sharing(sharing).triage(&self.inputs, trials)?) {
                runs[at] = run;
            }
        }
        Ok(runs)
    }

    /// The first try's budget is so small that chance can exceed it, and so can a table that is built at load.
    fn retry_alone(&self, slice: &Slice, query: usize) -> Result<Triaged> {
        let (code, mapping) = turns::with_counted_loops(&slice.code);
        let calls: Vec<_> = self.queries[query].triage_cases.iter().map(|case| case.input()).collect();
        let (run, _) = Judge::run_briefly(self.engine, Program { code: &code, mapping: Some(&mapping) }, &calls)?;
        Ok(self.assess(query, &run.outcomes))
    }

    fn assess(&self, query: usize, outcomes: &[Outcome]) -> Triaged {
        let Query { triage_cases, needs_every_control, .. } = &self.queries[query];
        if *needs_every_control && triage_cases.iter().zip(outcomes).any(is_wrong) {
            return Triaged::Unrelated;
        }
        for (case, outcome) in triage_cases.iter().zip(outcomes) {
            if may_be_alike(case, outcome) || case.buggy.as_ref().is_some_and(|buggy| outcome.meets(buggy)) {
                return Triaged::Related;
            }
        }
        // A large amount makes a list so long that it hits a limit, but a small one has shown that it is a list.
        let mut calls = triage_cases.iter().zip(outcomes);
        if calls.any(|(case, outcome)| is_list_for_text(case, outcome)) {
            return Triaged::Unrelated;
        }
        let stopped_by = |is_it: fn(Stop) -> bool| outcomes.iter().find(|outcome| outcome.stop().is_some_and(is_it));
        if let Some(limit) = stopped_by(Stop::is_circumstantial) {
            return Triaged::HitLimit(limit.to_string());
        }
        if outcomes.iter().any(turns::is_exhausted) {
            return Triaged::OutOfTurns;
        }
        match stopped_by(|stop| stop != Stop::Output) {
            Some(unmet) if outcomes.iter().all(|outcome| outcome.value().is_none()) => {
                Triaged::Unmet(unmet.to_string())
            }
            _ => Triaged::Unrelated,
        }
    }
}

fn is_wrong((case, outcome): (&Case, &Outcome)) -> bool {
    case.is_control() && outcome.value().is_some() && !case.accepts(outcome)
}

fn is_syntax_error(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Stopped { kind: Stop::Load, detail } if detail.starts_with("SyntaxError"))
}

fn is_list_for_text(case: &Case, outcome: &Outcome) -> bool {
    case.is_control()
        && case.expected.as_ref().is_some_and(Value::is_string)
        && outcome.value().is_some_and(Value::is_array)
}

fn budget_of(slice: &Slice) -> Duration {
    LOADING_PER_BYTE * slice.code.len() as u32 + if slice.loads_lazily { FIRST_USE_BUDGET } else { BUDGET }
}

//! Tries many slices cheaply on a few controls. It only discards: whatever looks related is run again for real.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Query, turns};
use crate::engine::{Engine, Outcome, Program, Run, Sharing, Stop, Trial};
use crate::syntax::Slice;
use crate::witness::dialect::may_be_alike;
use crate::witness::{Case, Judge};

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
    /// It needs something that it cannot have, which the text names.
    Unmet(String),
    /// It threw, or returned values unlike the controls'.
    Unrelated,
    /// It loops or recurses without end, or nearly so, on any machine.
    OutOfTurns,
    /// It ran out of time or memory, or crashed, even alone. Another run might not.
    HitLimit(String),
    Related,
}

pub struct Triage<'a> {
    engine: &'a Engine,
    queries: &'a [Query<'a>],
    /// The arguments of every query's triage cases, and where each query's start.
    inputs: Vec<String>,
    starts: Vec<u32>,
    known: Mutex<FxHashMap<(u128, usize), Triaged>>,
}

/// A slice and the queries to try it for.
pub type TriageEntry<'a> = (&'a Slice, &'a [usize]);

impl<'a> Triage<'a> {
    pub fn new(engine: &'a Engine, queries: &'a [Query<'a>]) -> Triage<'a> {
        let (mut inputs, mut starts) = (Vec::new(), Vec::new());
        for query in queries {
            starts.push(inputs.len() as u32);
            inputs.extend(query.triage_cases.iter().map(|case| case.input().to_json()));
        }
        Triage { engine, queries, inputs, starts, known: Mutex::default() }
    }

    /// For each entry, a result for each of its queries.
    pub fn run(&self, entries: &[TriageEntry]) -> Result<Vec<Vec<Triaged>>> {
        let hashes: Vec<u128> =
            entries.iter().map(|(slice, _)| xxhash_rust::xxh3::xxh3_128(slice.code.as_bytes())).collect();
        let mut results: FxHashMap<(u128, usize), Option<Triaged>> = FxHashMap::default();
        // The slices that are new, each with the queries that it is new to.
        let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
        let known = self.known.lock().unwrap();
        for (index, ((_, queries), &hash)) in entries.iter().zip(&hashes).enumerate() {
            let is_new = |&query: &usize| {
                let result = known.get(&(hash, query)).cloned();
                let is_unknown = result.is_none();
                results.insert((hash, query), result).is_none() && is_unknown
            };
            let new: Vec<usize> = queries.iter().copied().filter(is_new).collect();
            if !new.is_empty() {
                open.push((index, new));
            }
        }
        drop(known);

        let mut found = Vec::new();
        for ((index, queries), run) in open.iter().zip(self.run_open(entries, &open)?) {
            let (slice, mut outcomes) = (entries[*index].0, &run.outcomes[..]);
            for &query in queries {
                let own = outcomes.split_off(..self.queries[query].triage_cases.len()).unwrap_or_default();
                let triaged = match self.assess(query, own) {
                    Triaged::HitLimit(_) => self.retry_alone(slice, query)?,
                    // Erasing may have missed a type, and the full slice goes through the compiler.
                    Triaged::Unmet(_) if slice.is_typescript && own.iter().any(is_syntax_error) => Triaged::Related,
                    other => other,
                };
                found.push(((hashes[*index], query), triaged));
            }
        }
        results.extend(found.iter().map(|(key, result)| (*key, Some(result.clone()))));
        let mut known = self.known.lock().unwrap();
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        known.extend(found);
        let result_of = |hash: u128, query: usize| results[&(hash, query)].clone().unwrap_or(Triaged::Related);
        Ok(entries
            .iter()
            .zip(hashes)
            .map(|((_, queries), hash)| queries.iter().map(|&query| result_of(hash, query)).collect())
            .collect())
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
    fn run_open(&self, entries: &[TriageEntry], open: &[(usize, Vec<usize>)]) -> Result<Vec<Run>> {
        let slice = |at: usize| entries[open[at].0].0;
        let (alone, together) = (0..open.len()).partition::<Vec<_>, _>(|&at| slice(at).changes_globals);
        let mut runs = vec![Run::default(); open.len()];
        for (sharing, due) in [(Sharing::Frozen, together), (Sharing::None, alone)] {
            let trials = due.iter().map(|&at| self.trial(slice(at), &open[at].1)).collect();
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
        for (case, outcome) in self.queries[query].triage_cases.iter().zip(outcomes) {
            if may_be_alike(case, outcome) || case.buggy.as_ref().is_some_and(|buggy| outcome.meets(buggy)) {
                return Triaged::Related;
            }
        }
        // A large amount makes a list so long that it hits a limit, but a small one has shown that it is a list.
        let mut calls = self.queries[query].triage_cases.iter().zip(outcomes);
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

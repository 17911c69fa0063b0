//! The search for one commit among thousands. Counts bound it, and it asks nothing of later commits, so that its result
//! can be kept.

use std::time::Duration;

use anyhow::Result;

use super::point::{CRASHES, Standing, mends_garbage};
use super::{Aim, LoadFailure, Search};
use crate::engine::{Engine, Observation, Outcome};
use crate::witness::capture::Side;
use crate::witness::generate::Fit;
use crate::witness::{EngineKind, Witness};

/// CPU time. Only code that hangs on many of its inputs gets here.
const LONGEST: Duration = Duration::from_secs(5);

/// How many of the most ordinary calls say whether a change is to an edge or to everyday results.
const PLAINEST: usize = 40;

/// A difference that is no side effect of the change.
pub struct Difference<'a> {
    pub seen: &'a Observation,
    /// The commit's own tests make the call.
    pub is_tested: bool,
    /// Its arguments are of the kinds that the function is written for.
    pub is_ordinary: bool,
    /// It is the kind of bug that the commit's message names.
    pub is_aimed_at: bool,
    /// The old result has "NaN", "undefined", half a character or "0:60", and the new one has not.
    pub was_garbage: bool,
    /// The old code met an error that the language raises, and that it never throws by itself.
    pub was_a_crash: bool,
}

impl<'a> Search<'a> {
    /// Runs rounds of inputs until it has tried as many as `enough` then asks for. `None` if a version will not load,
    /// or no call of it ends.
    pub fn by_count(
        engine: &'a Engine,
        sides: [Side<'a>; 2],
        aim: Option<Aim>,
        enough: impl Fn(&Search) -> usize,
    ) -> Result<Option<Search<'a>>> {
        let mut search = match Search::of_fix(engine, sides, aim, &[], 0) {
            Ok(search) => search,
            Err(error) => return error.downcast::<LoadFailure>().map(|_| None),
        };
        search.later_codes = Vec::new().into();
        loop {
            let tried = search.tried;
            search.advance()?;
            if search.tried == tried || search.tried >= enough(&search) || search.engine.spent() > LONGEST {
                return Ok(search.has_run().then_some(search));
            }
        }
    }

    /// All that have been seen, as they were seen.
    pub fn leads(&self) -> impl Iterator<Item = Difference<'_>> {
        let all = self.costs.differing.iter().chain(&self.differing);
        all.filter(|seen| self.standing(seen).is_some()).map(|seen| self.weigh(seen))
    }

    /// The plainest for each symptom, and none if they only show a new option or label. Finding them takes many runs.
    pub fn points(&self) -> Result<Vec<Observation>> {
        if self.shows_fix()? && self.novelty()?.is_none() { self.regressions() } else { Ok(Vec::new()) }
    }

    pub fn weigh<'s>(&self, seen: &'s Observation) -> Difference<'s> {
        let is_crash = |name: &str| CRASHES.contains(&name) && !self.codes()[0].contains(name);
        Difference {
            seen,
            was_garbage: mends_garbage(seen),
            was_a_crash: matches!(&seen.before, Outcome::Threw { name, .. } if is_crash(name)),
            is_tested: self.standing(seen) == Some(Standing::Tested),
            is_ordinary: self.generator.fit(&seen.input) == Fit::Ordinary,
            is_aimed_at: self.aim.is_some_and(|aim| aim.is_shown_by(seen)),
        }
    }

    /// The calls with arguments of the right kinds on which the fixed version gave a result.
    pub fn ordinary_calls(&self) -> impl Iterator<Item = &Observation> {
        let is_ordinary = |seen: &&Observation| self.generator.fit(&seen.input) == Fit::Ordinary;
        self.agreements().chain(&self.differing).filter(|seen| seen.after.value().is_some()).filter(is_ordinary)
    }

    /// The share of the most ordinary calls whose result changed.
    pub fn share_changed(&self) -> f32 {
        let changed = self.differing.iter().filter(|seen| seen.input.watch.is_empty());
        let mut calls: Vec<&Observation> = self.results().chain(changed).collect();
        calls.sort_by_cached_key(|seen| self.oddness(&seen.input));
        calls.truncate(PLAINEST);
        calls.iter().filter(|seen| seen.differs()).count() as f32 / calls.len().max(1) as f32
    }

    /// The witness that has only these of [`Search::points`] as its regressions.
    pub fn witness_of(mut self, regressions: Vec<Observation>) -> Result<Witness> {
        self.regressions = regressions.into();
        self.witness(EngineKind::V8)
    }
}

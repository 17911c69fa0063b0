//! The search for one commit among thousands. Counts bound it, and it asks nothing of later commits, so that its result
//! can be kept.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::point::Standing;
use super::{Aim, LoadFailure, Search};
use crate::engine::{Engine, Observation};
use crate::witness::capture::Side;
use crate::witness::generate::Fit;
use crate::witness::{EngineKind, Witness};

/// How many inputs are run while nothing differs, and in all.
const MOST_WITHOUT_A_LEAD: usize = 700;
const MOST_INPUTS: usize = 1500;

/// Only code that hangs on many of its inputs gets here.
const LONGEST: Duration = Duration::from_secs(20);

/// How many of the most ordinary calls say whether a change is to an edge or to everyday results.
const PLAINEST: usize = 40;

/// A difference that is no side effect of the change.
pub struct Difference {
    pub seen: Observation,
    /// The commit's own tests make the call.
    pub is_tested: bool,
    /// Its arguments are of the kinds that the function is written for.
    pub is_ordinary: bool,
    /// It is the kind of bug that the commit's message names.
    pub is_aimed_at: bool,
}

impl<'a> Search<'a> {
    /// A search that has run to its end. `None` if a version will not load, or no call of it ends.
    pub fn by_count(engine: &'a Engine, sides: [Side<'a>; 2], aim: Option<Aim>) -> Result<Option<Search<'a>>> {
        let mut search = match Search::of_fix(engine, sides, aim, 0) {
            Ok(search) => search,
            Err(error) => return error.downcast::<LoadFailure>().map(|_| None),
        };
        search.later_codes = Vec::new().into();
        let start = Instant::now();
        loop {
            let tried = search.tried;
            search.advance()?;
            let most = if search.has_lead() { MOST_INPUTS } else { MOST_WITHOUT_A_LEAD };
            if search.tried == tried || search.tried >= most || start.elapsed() > LONGEST {
                return Ok(search.has_run().then_some(search));
            }
        }
    }

    /// One for each symptom.
    pub fn points(&self) -> Result<Vec<Difference>> {
        if !self.has_lead() || !self.shows_fix()? {
            return Ok(Vec::new());
        }
        let weigh = |seen: Observation| Difference {
            is_tested: self.standing(&seen) == Some(Standing::Tested),
            is_ordinary: self.generator.fit(&seen.input) == Fit::Ordinary,
            is_aimed_at: self.aim.is_some_and(|aim| aim.is_shown_by(&seen)),
            seen,
        };
        Ok(self.regressions()?.into_iter().map(weigh).collect())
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

//! Writes cases from the two versions of a function.

mod aim;
mod cause;
mod clue;
mod commit;
mod controls;
mod costs;
mod counted;
mod coverage;
mod focus;
mod hazards;
mod history;
mod needless;
mod novelty;
mod point;
mod recording;
mod search;

use std::time::Duration;

use anyhow::Result;

pub use aim::{Aim, speaks_of_function};
pub use clue::Clue;
pub use commit::{Explored, explore, explore_one};
pub use counted::Difference;
pub use hazards::Hazards;
pub use search::{Attempt, LoadFailure, Search, pursue};

use super::capture::prove;
use super::{Case, EngineKind, Kind, Witness};
use crate::engine::{Input, Observation};
use crate::error::Code;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(5);

impl Search<'_> {
    /// Fails, with advice, if no difference or no control was found.
    pub fn witness(&self, kind: EngineKind) -> Result<Witness> {
        let (before, after) = self.sides();
        Ok(Witness { generated: true, ..prove(&self.engine, kind, before, after, self.cases()?)? })
    }

    /// Controls, then regressions.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let regressions = self.with_plain_worlds(self.regressions()?)?;
        let name = self.sides().1.candidate.name();
        let mut chosen = match regressions.first() {
            None => return Err(self.why_no_witness()?.into_error()),
            Some(first) if first.input.is_sequence() => self.quick_pair().controls_around(&first.input)?,
            Some(_) => Vec::new(),
        };
        // A function that does nothing must not pass.
        if chosen.iter().all(controls::shows_no_work) {
            chosen.extend(controls::choose(self, &regressions)?);
        }
        chosen.extend(regressions);
        chosen = self.without_needless_world(chosen)?;
        // A witness's cases run one after another, and the search ran each alone.
        while let Some(index) = self.first_disturbed(&chosen)? {
            chosen.remove(index);
        }
        let hint = "write the cases yourself and pass them with --cases FILE";
        if chosen.iter().all(Observation::differs) {
            let cause = format!(
                "the two versions of `{name}` differ on all {} inputs, and a witness needs a control: \
                 a call that the fix did not change",
                self.tried
            );
            return Err(Code::NoWitness.advise(cause, format!("use --function to name one of its callers, or {hint}")));
        }
        if !chosen.iter().any(Observation::differs) {
            return Err(Code::NoWitness.advise(format!("what `{name}` gives depends on the calls before it"), hint));
        }
        let mut counts = [0, 0];
        let case = |seen: Observation| {
            let (kind, label) =
                if seen.differs() { (Kind::Regression, "regression") } else { (Kind::Control, "control") };
            counts[kind as usize] += 1;
            // What the fix took away may be a detail, of which the expected value says nothing.
            let buggy = seen.differs().then(|| seen.before.clone());
            let case = Case::expecting(format!("{label}-{}", counts[kind as usize]), kind, seen.input, &seen.after)?;
            Some(Case { buggy, ..case })
        };
        Ok(chosen.into_iter().filter_map(case).collect())
    }

    fn first_disturbed(&self, chosen: &[Observation]) -> Result<Option<usize>> {
        let calls: Vec<Input> = chosen.iter().map(|seen| seen.input.clone()).collect();
        let in_order = self.pair().in_order().observe(&calls)?;
        Ok(chosen
            .iter()
            .zip(in_order)
            .position(|(alone, seen)| alone.before != seen.before || alone.after != seen.after))
    }
}

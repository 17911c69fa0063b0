//! Asks which of the code that a fix added has run. Regressions that leave a part of it out may miss the bug.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Search;
use super::point::Standing;
use crate::engine::{Input, Observation};
use crate::witness::generate::{Tracer, marks_of};

/// How many of the plainest differences are looked at for a branch, and how many may be added.
const CONSIDERED: usize = 200;
const MOST_ADDED: usize = 2;

impl Search<'_> {
    /// Whether the fix added code that no input ran.
    pub(super) fn has_unreached_fix(&self) -> Result<bool> {
        let [before, after] = self.codes();
        let tracer = Tracer::thorough(after, None);
        let reached = self.traced(&tracer, self.agreements().chain(&self.differing))?.into_iter().flatten().collect();
        Ok(tracer.has_unreached_code(&reached, &[before]))
    }

    /// Differences like the regressions that take a new branch which those do not. Without them, a copy that has half
    /// of the fix would look clean.
    pub(super) fn for_other_branches(&self, regressions: &[Observation]) -> Result<Vec<Observation>> {
        let ([before, after], generator) = (self.codes(), &self.generator);
        let is_like = |seen: &Observation, known: &Observation| {
            let (input, other) = (&seen.input, &known.input);
            input.steps.is_empty()
                && (&input.watch, &input.world.time_zone, input.args.len())
                    == (&other.watch, &other.world.time_zone, other.args.len())
                && seen.change() == known.change()
                && marks_of(input).is_subset(&marks_of(other))
        };
        let mut alike: Vec<&Observation> = self.differing.iter().collect();
        alike.sort_by_cached_key(|seen| generator.oddness(&seen.input));
        alike.truncate(CONSIDERED);
        alike.retain(|seen| self.standing(seen) == Some(Standing::Ordinary) && !seen.input.is_sequence());
        alike.retain(|seen| regressions.iter().any(|known| is_like(seen, known)));
        let tracer = Tracer::thorough(after, None);
        let mut open: FxHashSet<u32> = tracer.new_branches(&[before]);
        if alike.is_empty() || open.is_empty() {
            return Ok(Vec::new());
        }
        self.traced(&tracer, regressions.iter())?.iter().flatten().for_each(|branch| _ = open.remove(branch));
        let mut added = Vec::new();
        for (path, seen) in self.traced(&tracer, alike.iter().copied())?.iter().zip(alike) {
            if path.iter().filter(|branch| open.remove(branch)).count() > 0 && added.len() < MOST_ADDED {
                added.push(seen.clone());
            }
        }
        if added.is_empty() { Ok(added) } else { self.lasting(added) }
    }

    fn traced<'s>(&self, tracer: &Tracer, calls: impl Iterator<Item = &'s Observation>) -> Result<Vec<Vec<u32>>> {
        let (inputs, pair): (Vec<Input>, _) = (calls.map(|seen| seen.input.clone()).collect(), self.pair());
        tracer.paths(pair.engine, &inputs, pair.budget)
    }
}

//! The part of a search that looks for hangs and slowness.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::engine::{Input, Observation, Pair, Step, value};
use crate::witness::generate::{Generator, cost};

/// Ordinary inputs are changed to make them hang in so many rounds. Later ones bring none of a new build.
const ROUNDS_OF_CHANGES: usize = 4;

/// How many of a round's own hangs are tried again with more time.
const MOST_RETRIED: usize = 3;

/// Which differences in growth are looked for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Interest {
    #[default]
    EitherWay,
    /// Slowness that the later version lacks.
    Gain,
    /// The same, if the later version has no other. Any edit of a slow pattern makes it quick on some text.
    Cure,
    Nothing,
}

#[derive(Default)]
pub struct Costs {
    /// The calls that hang or are slow in one version alone.
    pub differing: Vec<Observation>,
    pub interest: Interest,
    rounds: usize,
    /// For before and after.
    has_measured_growth: [bool; 2],
    tried: FxHashSet<String>,
}

impl Costs {
    /// Follows up one round of inputs.
    pub fn advance(
        &mut self,
        pair: Pair,
        generator: &Generator,
        codes: &[String; 2],
        round: &[Observation],
    ) -> Result<()> {
        self.rounds += 1;
        if !self.differing.is_empty() {
            return Ok(());
        }
        let plainest = |is_wanted: fn(&Observation) -> bool| {
            let mut inputs: Vec<Input> =
                round.iter().filter(|seen| is_wanted(seen)).map(|seen| seen.input.clone()).collect();
            inputs.retain(|input| input.watch.is_empty() && generator.is_well_typed(input));
            // A task that never gets its turn shows in the calls of its spy.
            inputs.retain(|input| !input.steps.iter().flat_map(Step::args).any(|arg| value::holds_tag(arg, "spy")));
            inputs.sort_by_cached_key(|input| generator.oddness(input));
            inputs
        };
        let mut endless = Vec::new();
        if self.rounds <= ROUNDS_OF_CHANGES {
            let ordinary = plainest(|seen| seen.before.value().is_some() && seen.after.value().is_some());
            endless = cost::endless_inputs(&ordinary, &codes[0]);
            self.measure_growth(pair, generator, codes, &ordinary)?;
        }
        endless.extend(plainest(cost::hangs_on_one_side).into_iter().take(MOST_RETRIED));
        endless.retain(|input| self.tried.insert(input.to_json()));
        self.differing.extend(cost::endless_on_one_side(pair, &endless)?);
        Ok(())
    }

    fn measure_growth(
        &mut self,
        pair: Pair,
        generator: &Generator,
        codes: &[String; 2],
        ordinary: &[Input],
    ) -> Result<()> {
        let sides = match self.interest {
            Interest::EitherWay => 2,
            Interest::Gain | Interest::Cure => 1,
            Interest::Nothing => 0,
        };
        for (side, code, other) in [(0, &codes[0], &codes[1]), (1, &codes[1], &codes[0])].into_iter().take(sides) {
            // Most changes touch no pattern and no loop, and finding that out takes a parse of both versions.
            self.has_measured_growth[side] |=
                self.rounds == 1 && !cost::may_be_slower(code, other, &generator.growing_in_tests);
            if self.has_measured_growth[side] || !self.differing.is_empty() {
                continue;
            }
            // The slow pattern may be behind an option that few inputs have.
            let hosts = match cost::reaching_own_patterns(pair.engine, code, other, ordinary)? {
                Some(reaching) if !reaching.is_empty() => reaching,
                Some(_) if self.rounds < ROUNDS_OF_CHANGES => return Ok(()),
                _ => ordinary.to_vec(),
            };
            let growing = cost::growing_inputs(code, other, &generator.growing_in_tests, &hosts);
            for inputs in [growing, cost::overflowing_inputs(code, other, ordinary)] {
                if self.differing.is_empty() {
                    self.has_measured_growth[side] |= !inputs.is_empty();
                    self.differing = cost::slow_on_one_side(pair, side, &inputs)?;
                }
            }
            if self.interest == Interest::Cure && !self.differing.is_empty() {
                let of_new_patterns = cost::growing_inputs(other, code, &[], &hosts);
                if !cost::slow_inputs(pair, 1, &of_new_patterns, 1)?.is_empty() {
                    self.differing.clear();
                    self.interest = Interest::Nothing;
                }
            }
        }
        Ok(())
    }
}

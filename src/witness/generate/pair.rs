//! Runs two versions of a function on the same inputs.

use std::time::Duration;

use anyhow::Result;

use super::Generator;
use crate::engine::{Args, Engine, Outcome, Program, Run};

/// A utility takes microseconds, and each input that makes it hang costs all of this.
const CALL_BUDGET: Duration = Duration::from_millis(25);

/// Runs a call some 41 years from now, on another day and at another time; `MAPPING` makes the call.
const LATER: &str = "(globalThis.$later ??= globalThis.Date = new Proxy(Date, {
  construct: (real, args, target) => Reflect.construct(real, args.length ? args : [real.now() + 1305530021000], target),
  apply: (real) => String(new real(real.now() + 1305530021000)),
  get: (real, name) => name === 'now' ? () => real.now() + 1305530021000 : real[name],
}), MAPPING
)";

/// How often a function that reads the clock or throws dice must give the same again.
const VOLATILE_REPEATS: usize = 12;

type Runner = fn(&Engine, Program, &[Args], Duration) -> Result<Run>;

#[derive(Clone, Debug)]
pub struct Observation {
    pub args: Args,
    pub before: Outcome,
    pub after: Outcome,
}

impl Observation {
    pub fn was_stopped(&self) -> bool {
        self.before.stop().is_some() || self.after.stop().is_some()
    }

    /// Both versions ran to an end, and they disagree.
    pub fn differs(&self) -> bool {
        !self.was_stopped() && self.before != self.after
    }
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub engine: &'a Engine,
    before: Program<'a>,
    after: Program<'a>,
    /// CPU time for one call.
    pub budget: Duration,
}

impl<'a> Pair<'a> {
    pub fn new(engine: &'a Engine, before: Program<'a>, after: Program<'a>) -> Pair<'a> {
        Pair { engine, before, after, budget: CALL_BUDGET.min(engine.timeout()) }
    }

    /// No call sees what another left behind.
    pub fn observe(&self, inputs: &[Args]) -> Result<Vec<Observation>> {
        Ok(self.run(inputs, Engine::sample)?.0)
    }

    /// Makes the calls one after another, as a witness's cases are.
    pub fn in_order(&self, inputs: &[Args]) -> Result<Vec<Observation>> {
        Ok(self.run(inputs, Engine::run)?.0)
    }

    /// The stable, shrunk differences that the generator's next `count` inputs show: one for each symptom.
    pub fn differences(&self, generator: &mut Generator, count: usize) -> Result<Vec<Observation>> {
        let observations = self.observe(&generator.inputs(count))?;
        self.symptoms(generator, observations)
    }

    /// Those that come out the same again, also at another time.
    pub fn stable(&self, mut observations: Vec<Observation>) -> Result<Vec<Observation>> {
        let later =
            |program: Program| LATER.replace("MAPPING", program.mapping.unwrap_or("(fn, ...args) => fn(...args)"));
        let mappings = [later(self.before), later(self.after)];
        let later = Pair {
            before: Program { mapping: Some(&mappings[0]), ..self.before },
            after: Program { mapping: Some(&mappings[1]), ..self.after },
            ..*self
        };
        for pair in [self].into_iter().chain([&later; VOLATILE_REPEATS]) {
            let inputs: Vec<Args> = observations.iter().map(|observation| observation.args.clone()).collect();
            let (again, is_volatile) = pair.run(&inputs, Engine::sample)?;
            let mut again = again.into_iter();
            observations.retain(|first| {
                again.next().is_some_and(|again| again.before == first.before && again.after == first.after)
            });
            if !is_volatile {
                break;
            }
        }
        Ok(observations)
    }

    /// Also says whether either version read the clock or asked for a random number.
    fn run(&self, inputs: &[Args], how: Runner) -> Result<(Vec<Observation>, bool)> {
        let sample = |program| how(self.engine, program, inputs, self.budget);
        let (before, after) = rayon::join(|| sample(self.before), || sample(self.after));
        let (before, after) = (before?, after?);
        let outcomes = before.outcomes.into_iter().zip(after.outcomes);
        let observe = |(args, (before, after)): (&Args, _)| Observation { args: args.clone(), before, after };
        Ok((inputs.iter().zip(outcomes).map(observe).collect(), before.volatile || after.volatile))
    }
}

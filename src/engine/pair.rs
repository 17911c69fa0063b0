//! The one runner that compares two versions of a function. Capture, review and the proof all use it.

use std::time::Duration;

use anyhow::Result;

use super::{Engine, Input, Limits, Outcome, Program, Run, RunSettings, World, node};
use crate::syntax::{Candidate, Project};

/// A utility takes microseconds, and each input that makes it hang costs all of this.
const QUICK_BUDGET: Duration = Duration::from_millis(25);

/// For a call that seemed to hang, before anything is concluded from that.
const PATIENT_BUDGET: Duration = Duration::from_secs(1);

/// In how many more worlds a function that reads the clock or asks for random numbers must give the same.
const OTHER_WORLDS: u32 = 12;

/// One version of a function, and what runs it.
#[derive(Clone, Copy)]
pub enum Runnable<'a> {
    Isolated(Program<'a>),
    InNode { project: &'a Project, candidate: &'a Candidate, mapping: Option<&'a str> },
}

/// What both versions did with one input.
#[derive(Clone, Debug)]
pub struct Observation {
    pub input: Input,
    pub before: Outcome,
    pub after: Outcome,
    /// For before and after: whether it read the clock or asked for a random number, on any input of the run.
    pub is_volatile: [bool; 2],
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub engine: &'a Engine,
    versions: [Runnable<'a>; 2],
    pub time_zone: Option<&'a str>,
    /// See [`World::numbered`].
    world_number: u32,
    /// Node always makes its calls in order.
    is_each_alone: bool,
    /// CPU time for one call.
    pub budget: Duration,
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

impl<'a> Pair<'a> {
    /// It runs each input alone, in UTC, with a made-up clock and seeded chance, unless the input has its own.
    pub fn new(engine: &'a Engine, versions: [Runnable<'a>; 2]) -> Pair<'a> {
        let budget = QUICK_BUDGET.min(engine.timeout());
        Pair { engine, versions, time_zone: None, world_number: 0, is_each_alone: true, budget }
    }

    pub fn in_zone(self, time_zone: &'a str) -> Pair<'a> {
        Pair { time_zone: Some(time_zone), ..self }
    }

    pub fn at_time(self, world_number: u32) -> Pair<'a> {
        Pair { world_number, ..self }
    }

    /// Makes the calls one after another, as a witness's cases are.
    pub fn in_order(self) -> Pair<'a> {
        Pair { is_each_alone: false, ..self }
    }

    pub fn patiently(self) -> Pair<'a> {
        Pair { budget: PATIENT_BUDGET.min(self.engine.timeout()), ..self }
    }

    pub fn observe(&self, inputs: &[Input]) -> Result<Vec<Observation>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let [before, after] = self.versions;
        let (before, after) = rayon::join(|| self.run(before, inputs), || self.run(after, inputs));
        let (before, after) = (before?, after?);
        let is_volatile = [before.volatile, after.volatile];
        let outcomes = inputs.iter().cloned().zip(before.outcomes).zip(after.outcomes);
        Ok(outcomes.map(|((input, before), after)| Observation { input, before, after, is_volatile }).collect())
    }

    /// Runs one version alone: 0 is before and 1 is after.
    pub fn outcomes_of(&self, side: usize, inputs: &[Input]) -> Result<Vec<Outcome>> {
        Ok(self.run(self.versions[side], inputs)?.outcomes)
    }

    /// Those that come out the same again, whatever the clock says and chance gives.
    pub fn stable(&self, mut observations: Vec<Observation>) -> Result<Vec<Observation>> {
        for number in 1..=OTHER_WORLDS {
            let inputs: Vec<Input> = observations.iter().map(|seen| seen.input.clone()).collect();
            let repeated = self.at_time(number).observe(&inputs)?;
            let is_volatile = repeated.iter().any(|seen| seen.is_volatile.contains(&true));
            let mut repeated = repeated.into_iter();
            observations.retain(|first| {
                repeated.next().is_some_and(|again| again.before == first.before && again.after == first.after)
            });
            if !is_volatile {
                break;
            }
        }
        Ok(observations)
    }

    fn run(&self, version: Runnable, inputs: &[Input]) -> Result<Run> {
        let world = World { time_zone: self.time_zone.map(String::from), ..World::numbered(self.world_number) };
        match version {
            Runnable::Isolated(program) => {
                let settings = RunSettings { world, is_each_alone: self.is_each_alone, ..RunSettings::default() };
                self.engine.run_with(&settings, program, inputs, self.budget)
            }
            Runnable::InNode { project, candidate, mapping } => {
                let limits = Limits { repetitions: 1, ..self.engine.limits };
                Ok(node::run_in(&world, project, candidate, mapping, inputs, &limits)?.remove(0))
            }
        }
    }
}

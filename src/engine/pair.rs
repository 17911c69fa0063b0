//! The one runner that compares two versions of a function. Capture, review and the proof all use it.

use std::time::Duration;

use anyhow::Result;

use super::{Args, Engine, Limits, Outcome, Program, Run, World, node};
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

/// How the calls of one run relate to each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steps {
    /// The code is loaded anew for each call, so none sees what another left behind. Node cannot do this.
    Alone,
    InOrder,
}

/// Which of the things that a caller could notice becomes the outcome.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    /// What the call returned or threw.
    Result,
    /// The list of arguments, as the call left them.
    Arguments,
    /// Whether the same call, made twice, returns one object that the caller could change.
    SharedResult,
}

/// What both versions did with one input.
#[derive(Clone, Debug)]
pub struct Observation {
    pub args: Args,
    pub before: Outcome,
    pub after: Outcome,
    /// For before and after: whether it read the clock or asked for a random number, on any input of the run.
    pub is_volatile: [bool; 2],
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub engine: &'a Engine,
    versions: [Runnable<'a>; 2],
    world: World<'a>,
    steps: Steps,
    aspect: Aspect,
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
    /// It observes the result of each call alone, in UTC, with a made-up clock and seeded chance.
    pub fn new(engine: &'a Engine, versions: [Runnable<'a>; 2]) -> Pair<'a> {
        let budget = QUICK_BUDGET.min(engine.timeout());
        Pair { engine, versions, world: World::numbered(0), steps: Steps::Alone, aspect: Aspect::Result, budget }
    }

    pub fn in_zone(self, time_zone: &'a str) -> Pair<'a> {
        Pair { world: World { time_zone, ..self.world }, ..self }
    }

    /// In the world of this number; see [`World::numbered`].
    pub fn at_time(self, number: u32) -> Pair<'a> {
        Pair { world: World { time_zone: self.world.time_zone, ..World::numbered(number) }, ..self }
    }

    /// Makes the calls one after another, as a witness's cases are.
    pub fn in_order(self) -> Pair<'a> {
        Pair { steps: Steps::InOrder, ..self }
    }

    pub fn watching(self, aspect: Aspect) -> Pair<'a> {
        Pair { aspect, ..self }
    }

    pub fn patiently(self) -> Pair<'a> {
        Pair { budget: PATIENT_BUDGET.min(self.engine.timeout()), ..self }
    }

    pub fn observe(&self, inputs: &[Args]) -> Result<Vec<Observation>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let [before, after] = self.versions;
        let (before, after) = rayon::join(|| self.run(before, inputs), || self.run(after, inputs));
        let (before, after) = (before?, after?);
        let is_volatile = [before.volatile, after.volatile];
        let outcomes = inputs.iter().cloned().zip(before.outcomes).zip(after.outcomes);
        Ok(outcomes.map(|((args, before), after)| Observation { args, before, after, is_volatile }).collect())
    }

    /// Those that come out the same again, whatever the clock says and chance gives.
    pub fn stable(&self, mut observations: Vec<Observation>) -> Result<Vec<Observation>> {
        for number in 1..=OTHER_WORLDS {
            let inputs: Vec<Args> = observations.iter().map(|seen| seen.args.clone()).collect();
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

    fn run(&self, version: Runnable, inputs: &[Args]) -> Result<Run> {
        match version {
            Runnable::Isolated(Program { code, mapping }) => {
                let mapping = self.aspect.mapping(mapping);
                let program = Program { code, mapping: mapping.as_deref() };
                self.engine.run_in(self.world, self.steps, program, inputs, self.budget)
            }
            Runnable::InNode { project, candidate, mapping } => {
                let (mapping, limits) = (self.aspect.mapping(mapping), Limits { repetitions: 1, ..self.engine.limits });
                let runs = node::run_in(self.world, project, candidate, mapping.as_deref(), inputs, &limits);
                Ok(runs?.remove(0))
            }
        }
    }
}

impl Aspect {
    /// The mapping that shows this aspect, around the user's own.
    fn mapping(self, own: Option<&str>) -> Option<String> {
        let body = match self {
            Aspect::Result => return own.map(String::from),
            Aspect::Arguments => "try { await call() } catch {} return args",
            Aspect::SharedResult => {
                "const first = await call(); return !Object.isFrozen(first) && !args.includes(first) && first === await call()"
            }
        };
        Some(around_mapping(own, body))
    }
}

/// A mapping with this body, in which `call()` makes the call and `args` are its arguments.
pub fn around_mapping(own: Option<&str>, body: &str) -> String {
    let own = own.unwrap_or("(fn, ...args) => fn(...args)");
    format!("(own => async (fn, ...args) => {{ const call = () => own(fn, ...args); {body} }})({own}\n)")
}

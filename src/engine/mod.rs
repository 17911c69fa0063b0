//! Runs slices in V8 isolates, within limits. The only home of V8.

pub mod effect;
pub mod host;
mod input;
mod isolate;
pub mod node;
mod outcome;
mod pair;
mod pool;
mod protocol;
pub mod value;
mod watchdog;
mod worker;
mod world;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use effect::{Effect, Effects};
pub use input::{Input, Step, is_same_method};
pub use outcome::{Outcome, Stop};
pub use pair::{Observation, Pair, Runnable};
pub use protocol::WORKER_ARGUMENT;
pub use worker::serve;
pub use world::World;

use pool::Pool;
use protocol::{Batch, Call, Task, is_scene};

pub const TIME_ZONE: &str = "UTC";
pub const LOCALE: &str = "en-US";

/// The arguments of one call, in the tagged encoding.
pub type Args = Vec<Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// CPU time for loading and for each call.
    pub timeout_ms: u64,
    pub memory_mb: u64,
    /// The size of one result.
    pub output_kib: u32,
    /// How often a probe runs its cases, each time in a fresh isolate.
    pub repetitions: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { timeout_ms: 10_000, memory_mb: 256, output_kib: 64, repetitions: 2 }
    }
}

/// What to run: a slice's code and, if the user gave one, a mapping such as `(fn, a, b) => fn(b, a).text`.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub code: &'a str,
    pub mapping: Option<&'a str>,
}

/// How the inputs of a run are run. The default is that of a probe: in order, with the real clock and real chance, so
/// that a result which depends on them shows by varying.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSettings {
    /// For the inputs that are only a call. The others take just its time zone.
    pub world: World,
    /// The program is loaded anew for each input, so that none sees another's state and a limit costs only itself.
    #[serde(skip)]
    pub is_each_alone: bool,
    /// The program notes its branches in `$taken`, and the list of them is the outcome.
    pub is_traced: bool,
    /// A call that reaches for what it cannot have only throws. Its outcome is then no evidence of what Node would give.
    pub ignores_denials: bool,
}

impl RunSettings {
    /// For generated inputs: each alone, in a world that is the same on every machine.
    pub fn for_samples() -> RunSettings {
        RunSettings { world: World::numbered(0), is_each_alone: true, ..RunSettings::default() }
    }
}

/// One outcome for each call that was asked for.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub outcomes: Vec<Outcome>,
    /// The code read the clock or asked for a random number.
    pub volatile: bool,
}

/// A candidate for [`Engine::triage`].
pub struct Trial<'a> {
    pub code: &'a str,
    /// Indexes into the inputs. Each group starts from a newly loaded program, and a limit ends only its group.
    pub groups: Vec<Vec<u32>>,
    pub budget: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// One isolate for all, with its built-ins frozen.
    Frozen,
    None,
}

/// Safe to use from many threads: each gets a worker of its own.
pub struct Engine {
    pool: Arc<Pool>,
    sharing: Sharing,
    spent_micros: Arc<AtomicU64>,
    pub limits: Limits,
}

impl Engine {
    /// An engine whose workers are this very binary. None starts until it is needed.
    pub fn new(limits: Limits) -> Result<Engine> {
        Ok(Engine::with_binary(std::env::current_exe()?, limits))
    }

    /// For programs other than fixrelay itself, such as tests.
    pub fn with_binary(fixrelay: PathBuf, limits: Limits) -> Engine {
        Engine { pool: Arc::new(Pool::new(fixrelay)), sharing: Sharing::None, spent_micros: Arc::default(), limits }
    }

    /// The same workers, for runs that prove nothing. A shared isolate costs a fifth of what a fresh one does.
    pub fn with_sharing(&self, sharing: Sharing) -> Engine {
        Engine { pool: self.pool.clone(), sharing, spent_micros: self.spent_micros.clone(), limits: self.limits }
    }

    /// The same workers, with a count of its own for [`Engine::spent`].
    pub fn metered(&self) -> Engine {
        Engine { spent_micros: Arc::default(), ..self.with_sharing(self.sharing) }
    }

    /// The CPU time that the workers have used for it. Unlike time on the clock, it does not grow on a busy machine.
    pub fn spent(&self) -> Duration {
        Duration::from_micros(self.spent_micros.load(Ordering::Relaxed))
    }

    pub fn version() -> String {
        format!("V8 {}", deno_core::v8::VERSION_STRING)
    }

    /// Starts a worker now, so that it boots while the caller parses.
    pub fn warm(&self) -> Result<()> {
        self.pool.warm()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.limits.timeout_ms)
    }

    /// Loads the program and makes the calls in order. A call that hits a limit ends the run.
    pub fn run(&self, program: Program, inputs: &[Input], budget: Duration) -> Result<Run> {
        // Code that is called again is suspected of keeping state, which would disturb the other inputs.
        let is_each_alone = inputs.iter().flat_map(|input| &input.steps).any(|step| matches!(step, Step::Again { .. }));
        self.run_with(&RunSettings { is_each_alone, ..RunSettings::default() }, program, inputs, budget)
    }

    /// Why the code will not load in this world, if it will not.
    pub fn load_failure(&self, code: &str, world: World) -> Result<Option<String>> {
        let program = Program { code, mapping: Some("() => 0") };
        let input = Input { world, ..Input::default() };
        Ok(match self.run(program, &[input], self.timeout())?.outcomes.remove(0) {
            Outcome::Stopped { detail, .. } => Some(detail),
            _ => None,
        })
    }

    /// Runs many programs cheaply. The results may discard a candidate but prove nothing.
    pub fn triage(&self, inputs: &[String], trials: Vec<Trial>) -> Result<Vec<Run>> {
        self.triage_in(World::default(), inputs, trials)
    }

    /// Like [`Engine::triage`], in a world that may fix the clock and chance.
    pub fn triage_in(&self, world: World, inputs: &[String], trials: Vec<Trial>) -> Result<Vec<Run>> {
        let calls = |group: Vec<u32>| {
            let has_scene = group.iter().any(|&input| is_scene(&inputs[input as usize]));
            let call = move |(at, input)| Call { input, starts_group: at == 0 || has_scene, budget_micros: None };
            group.into_iter().enumerate().map(call)
        };
        let task = |Trial { code, groups, budget }| Task {
            code,
            mapping: None,
            calls: groups.into_iter().flat_map(calls).collect(),
            budget_micros: budget.as_micros() as u64,
        };
        let settings = serde_json::to_string(&RunSettings { world, ..RunSettings::default() })?;
        self.run_tasks(&settings, inputs, trials.into_iter().map(task).collect())
    }

    /// Runs the program in one isolate, which is fresh unless the engine shares them.
    pub fn run_with(
        &self,
        settings: &RunSettings,
        program: Program,
        inputs: &[Input],
        budget: Duration,
    ) -> Result<Run> {
        let call = |(index, input): (usize, &Input)| Call {
            input: index as u32,
            starts_group: settings.is_each_alone || index == 0 || !input.can_follow(&inputs[index - 1]),
            budget_micros: input.watch.first().and_then(|effect| effect.budget()).map(|own| own.as_micros() as u64),
        };
        let calls = inputs.iter().enumerate().map(call).collect();
        let task =
            Task { code: program.code, mapping: program.mapping, calls, budget_micros: budget.as_micros() as u64 };
        let (settings, texts) =
            (serde_json::to_string(settings)?, inputs.iter().map(Input::to_json).collect::<Vec<_>>());
        let mut run = self.run_tasks(&settings, &texts, vec![task])?.remove(0);
        inputs.iter().zip(&mut run.outcomes).for_each(|(input, outcome)| effect::limit_as_answer(input, outcome));
        Ok(run)
    }

    /// What trips on the frozen built-ins of a shared isolate is run again in a fresh one.
    fn run_tasks(&self, settings: &str, inputs: &[String], tasks: Vec<Task>) -> Result<Vec<Run>> {
        if self.sharing == Sharing::None {
            return self.pool.run(self.batch(false, settings, inputs, tasks), &self.spent_micros);
        }
        let mut runs = self.pool.run(self.batch(true, settings, inputs, tasks.clone()), &self.spent_micros)?;
        for (run, task) in runs.iter_mut().zip(tasks) {
            if run.outcomes.iter().any(Outcome::may_be_from_sharing) {
                *run = self.pool.run(self.batch(false, settings, inputs, vec![task]), &self.spent_micros)?.remove(0);
            }
        }
        Ok(runs)
    }

    fn batch<'a>(&self, shared: bool, settings: &'a str, inputs: &'a [String], tasks: Vec<Task<'a>>) -> Batch<'a> {
        Batch {
            shared,
            flush_each: false,
            settings,
            memory_bytes: self.limits.memory_mb << 20,
            output_limit: self.limits.output_kib.saturating_mul(1024),
            inputs: inputs.iter().map(String::as_str).collect(),
            tasks,
        }
    }
}

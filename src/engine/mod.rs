//! Runs slices in V8 isolates, within limits. The only home of V8.

pub mod host;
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
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use outcome::{Outcome, Stop};
pub use pair::{Aspect, Observation, Pair, Runnable, Steps, around_mapping};
pub use protocol::WORKER_ARGUMENT;
pub use worker::serve;
pub use world::World;

use pool::Pool;
use protocol::{Batch, Call, Task};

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
    pool: Pool,
    pub limits: Limits,
}

impl Engine {
    /// An engine whose workers are this very binary. None starts until it is needed.
    pub fn new(limits: Limits) -> Result<Engine> {
        Ok(Engine::with_binary(std::env::current_exe()?, limits))
    }

    /// For programs other than fixrelay itself, such as tests.
    pub fn with_binary(fixrelay: PathBuf, limits: Limits) -> Engine {
        Engine { pool: Pool::new(fixrelay), limits }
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

    /// Loads the program in a fresh isolate and makes the calls in order. A call that hits a limit ends the run.
    pub fn run(&self, program: Program, calls: &[Args], budget: Duration) -> Result<Run> {
        self.run_in(World::REAL, Steps::InOrder, program, calls, budget)
    }

    /// Why the code will not load, if it will not.
    pub fn load_failure(&self, code: &str) -> Result<Option<String>> {
        let program = Program { code, mapping: Some("() => 0") };
        Ok(match self.run(program, &[Args::new()], self.timeout())?.outcomes.remove(0) {
            Outcome::Stopped { detail, .. } => Some(detail),
            _ => None,
        })
    }

    /// For many generated inputs: one fresh isolate, the program loaded anew for each call so that no call sees
    /// another's state, and a call that hits a limit costs only itself.
    pub fn sample(&self, program: Program, calls: &[Args], budget: Duration) -> Result<Run> {
        self.run_in(World::numbered(0), Steps::Alone, program, calls, budget)
    }

    /// Runs many programs cheaply. The results may discard a candidate but prove nothing.
    pub fn triage(&self, inputs: &[String], trials: Vec<Trial>, sharing: Sharing) -> Result<Vec<Run>> {
        let calls =
            |group: Vec<u32>| group.into_iter().enumerate().map(|(at, input)| Call { input, starts_group: at == 0 });
        let task = |Trial { code, groups, budget }| Task {
            code,
            mapping: None,
            calls: groups.into_iter().flat_map(calls).collect(),
            budget_micros: budget.as_micros() as u64,
        };
        self.pool.run(self.batch(sharing == Sharing::Frozen, inputs, trials.into_iter().map(task).collect()))
    }

    fn run_in(&self, world: World, steps: Steps, program: Program, calls: &[Args], budget: Duration) -> Result<Run> {
        let inputs: Vec<String> = calls.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let calls = (0..calls.len() as u32)
            .map(|input| Call { input, starts_group: steps == Steps::Alone || input == 0 })
            .collect();
        let task =
            Task { code: program.code, mapping: program.mapping, calls, budget_micros: budget.as_micros() as u64 };
        Ok(self.pool.run(Batch { world, ..self.batch(false, &inputs, vec![task]) })?.remove(0))
    }

    fn batch<'a>(&self, shared: bool, inputs: &'a [String], tasks: Vec<Task<'a>>) -> Batch<'a> {
        Batch {
            shared,
            flush_each: !shared,
            world: World::REAL,
            memory_bytes: self.limits.memory_mb << 20,
            output_limit: self.limits.output_kib.saturating_mul(1024),
            inputs: inputs.iter().map(String::as_str).collect(),
            tasks,
        }
    }
}

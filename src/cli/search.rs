//! What the commands that run or rank functions share: limits, the witness to use, threads and a progress bar.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Common;
use crate::discover::cache::Cache;
use crate::discover::{Fleet, Progress};
use crate::engine::{Engine, Limits};
use crate::error::advise;
use crate::repo::DEFAULT_FILE_LIMIT;
use crate::state::State;
use crate::syntax::PARSER_STACK;
use crate::text::one_line;
use crate::witness::Witness;

const DEFAULT_CACHE_MB: u32 = 4096;

#[derive(clap::Args, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// CPU time for one call [default: 10000]
    #[arg(long, value_name = "MS")]
    pub timeout_ms: Option<NonZeroU64>,
    /// Memory for one isolate [default: 256]
    #[arg(long, value_name = "MB")]
    pub memory_mb: Option<NonZeroU32>,
    /// The size of one result [default: 64]
    #[arg(long, value_name = "KIB")]
    pub output_kib: Option<NonZeroU32>,
    /// How often the cases run, each time in a fresh isolate [default: 2]
    #[arg(long, value_name = "N")]
    pub repetitions: Option<NonZeroU32>,
    /// The size of one source file [default: 32]
    #[arg(long, value_name = "MIB")]
    pub file_mib: Option<NonZeroU32>,
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            timeout_ms: self.timeout_ms.map_or(default.timeout_ms, NonZeroU64::get),
            // V8 cannot start in less.
            memory_mb: self.memory_mb.map_or(default.memory_mb, |megabytes| megabytes.get().max(16).into()),
            output_kib: self.output_kib.map_or(default.output_kib, NonZeroU32::get),
            repetitions: self.repetitions.map_or(default.repetitions, NonZeroU32::get),
        }
    }

    /// An engine whose first worker is already starting.
    pub fn engine(&self) -> Result<Engine> {
        let engine = Engine::new(self.limits())?;
        engine.warm()?;
        Ok(engine)
    }

    pub fn file_limit(&self) -> u64 {
        self.file_mib.map_or(DEFAULT_FILE_LIMIT, |mebibytes| u64::from(mebibytes.get()) << 20)
    }
}

impl Common {
    /// The run and its witness: that of `--witness` if it is given.
    pub fn run_of(&self, witness_file: Option<&Path>) -> Result<(State, Witness)> {
        let Some(file) = witness_file else {
            let state = State::open(self.state.as_deref())?;
            return state.witness().map(|witness| (state, witness));
        };
        let witness = Witness::load(file)?;
        Ok((State::for_witness(self.state.as_deref(), &witness)?, witness))
    }

    /// Starts `--jobs` threads with stacks that the parser can use. Later calls change nothing.
    pub fn start_threads(&self) {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        let _ = threads.stack_size(PARSER_STACK).build_global();
    }

    /// `None` with `--no-cache`, and if the folder cannot be used: that costs time, never a run.
    pub fn open_cache(&self) -> Result<Option<Arc<Cache>>> {
        let named = self.cache.clone().filter(|folder| !folder.as_os_str().is_empty());
        let Some(folder) = named.or_else(|| Some(dirs::cache_dir()?.join("fixrelay"))).filter(|_| !self.no_cache)
        else {
            return Ok(None);
        };
        let megabytes = match std::env::var("FIXRELAY_CACHE_MB").ok().filter(|text| !text.is_empty()) {
            Some(text) => text.trim().parse::<NonZeroU32>().map(u32::from).map_err(|_| {
                advise(format!("FIXRELAY_CACHE_MB is `{text}`"), "set it to a number of megabytes, such as 4096")
            })?,
            None => DEFAULT_CACHE_MB,
        };
        let warn = |error: &anyhow::Error| {
            eprintln!("warning: {}", one_line(&format!("cannot use the cache {}: {error}", folder.display())));
        };
        Ok(Cache::open(&folder, u64::from(megabytes) << 20).inspect_err(warn).ok().map(Arc::new))
    }

    /// Fails only if no repository can be read.
    pub fn open_fleet(&self, paths: &[PathBuf], limits: &LimitOptions) -> Result<Fleet> {
        self.start_threads();
        let mut fleet = Fleet::open(paths, limits.file_limit());
        fleet.cache = self.open_cache()?;
        match (fleet.projects.is_empty(), fleet.problems.first()) {
            (true, Some(problem)) => Err(advise(&problem.reason, "name repositories or folders that exist")),
            (true, None) => Err(advise("no repository is named", "name one or more, such as `.` or `~/code/*`")),
            _ => Ok(fleet),
        }
    }
}

/// Shown on a terminal only, and cleared when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(doing: &'static str) -> Bar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}").expect("a valid template");
        Bar(ProgressBar::new(0).with_style(style).with_message(doing).with_finish(indicatif::ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn expect(&self, bytes: u64) {
        self.0.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}

/// The folder that paths are shown from.
pub fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

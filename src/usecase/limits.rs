//! The limits of the use cases that read or run functions.

use std::num::{NonZeroU32, NonZeroU64};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, Limits};
use crate::repo::DEFAULT_FILE_LIMIT;

/// V8 cannot start in less.
const LEAST_MEMORY_MB: u32 = 16;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LimitOptions {
    /// CPU time for one call [default: 10000]
    pub timeout_ms: Option<NonZeroU64>,
    /// Memory for one isolate [default: 256]
    pub memory_mb: Option<NonZeroU32>,
    /// The size of one result [default: 64]
    pub output_kib: Option<NonZeroU32>,
    /// How often the cases run, each time in a fresh isolate [default: 2]
    pub repetitions: Option<NonZeroU32>,
    /// The size of one source file [default: 32]
    pub file_mib: Option<NonZeroU32>,
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            timeout_ms: self.timeout_ms.map_or(default.timeout_ms, NonZeroU64::get),
            memory_mb: self
                .memory_mb
                .map_or(default.memory_mb, |megabytes| megabytes.get().max(LEAST_MEMORY_MB).into()),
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

//! The `[autofix]` table of fixrelay.toml.

use std::num::{NonZeroU32, NonZeroU64};

use anyhow::Result;
use serde::Deserialize;

use crate::checks::{self, Argv, Checks};
use crate::config::{self, Globs};
use crate::repo::Tree;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AutofixSettings {
    /// Commands that prepare a copy for the checks. Without them the checkout's installed packages are reused.
    pub setup: Vec<Command>,
    /// Commands that a fix must pass.
    pub checks: Vec<Command>,
    /// Seconds for each command.
    pub timeout: NonZeroU64,
    /// How many fixes the model may offer.
    pub attempts: NonZeroU32,
    /// How many characters of the project the model may be shown.
    pub budget: usize,
    /// Further paths that the model may not edit.
    pub protect: Globs,
}

/// An argv array, or a command as one would type it.
#[derive(Clone, Debug, Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Command {
    Line(String),
    Argv(Argv),
}

impl Default for AutofixSettings {
    fn default() -> AutofixSettings {
        AutofixSettings {
            setup: Vec::new(),
            checks: Vec::new(),
            timeout: NonZeroU64::new(600).expect("it is not zero"),
            attempts: NonZeroU32::new(3).expect("it is not zero"),
            budget: 120_000,
            protect: Globs::default(),
        }
    }
}

impl AutofixSettings {
    pub fn of(base: &Tree) -> Result<AutofixSettings> {
        config::table(base, "autofix")
    }

    pub fn commands(&self) -> Result<Checks> {
        let argvs = |commands: &[Command]| commands.iter().map(Command::argv).collect::<Result<_>>();
        let timeout_ms = self.timeout.get().saturating_mul(1000);
        Ok(Checks { setup: argvs(&self.setup)?, commands: argvs(&self.checks)?, timeout_ms })
    }
}

impl Command {
    fn argv(&self) -> Result<Argv> {
        match self {
            Command::Line(line) => checks::parse(line),
            Command::Argv(argv) => Ok(argv.clone()),
        }
    }
}

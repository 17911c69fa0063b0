//! Repairs failed shell commands: offline rules first, then a model.

mod consult;
mod guard;
pub mod history;
pub mod hook;
mod project;
mod rules;
mod run;
mod session;
pub mod shell;
mod spelling;
pub mod undo;

use std::path::PathBuf;

pub use rules::command_in_log;
pub use run::ShellRunner;
use serde::Serialize;
pub use session::{Operator, RepairOptions, RepairOutcome, RepairReport, RepairSession};

use crate::edit::{Hunk, Patch};

/// A command that failed, and what it printed.
#[derive(Clone, Debug)]
pub struct FailedCommand {
    /// Empty for a log that does not show it.
    pub command: String,
    pub folder: PathBuf,
    /// `None` if we did not run it.
    pub exit_code: Option<i32>,
    pub output: String,
}

impl FailedCommand {
    /// Keeps the end of the output, as plain text.
    pub fn new(command: &str, folder: PathBuf, exit_code: Option<i32>, output: &str) -> FailedCommand {
        let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(1 << 20))..];
        let output = console::strip_ansi_codes(tail).replace("\r\n", "\n").replace('\r', "\n").replace(['‘', '’'], "'");
        FailedCommand { command: command.to_owned(), folder, exit_code, output }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub source: RemedySource,
    pub explanation: String,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RemedySource {
    Rule,
    Model,
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Run this in place of the failed command.
    Instead(String),
    /// Run this, and then the failed command again.
    Before(String),
    Patch {
        hunks: Vec<Hunk>,
        patch: Patch,
    },
    /// Nothing that can be done for the user; the text says what they can do.
    Info(String),
}

impl Action {
    pub fn command(&self) -> Option<&str> {
        match self {
            Action::Instead(command) | Action::Before(command) => Some(command),
            _ => None,
        }
    }
}

/// Whether a word is in a list that is written with spaces between its words.
fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

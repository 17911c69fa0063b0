//! Repairs failed shell commands: offline rules first, then a model.

mod chain;
mod consult;
mod editor;
mod history;
pub mod hook;
mod project;
pub mod recall;
mod report;
mod rules;
mod run;
mod safety;
mod screen;
mod session;
pub mod shell;
mod spelling;
mod trace;
pub mod undo;

use std::path::{Path, PathBuf};

use chain::{Chain, StepKind};
pub use report::{RepairOutcome, RepairReport};
pub use rules::command_in_log;
pub use run::ShellRunner;
use serde::Serialize;
pub use session::{Operator, RepairOptions, RepairSession, RepairSubject};

use crate::edit::{Hunk, Patch};

/// The cause of a failure is near the end of its output.
const OUTPUT_BYTES_KEPT: usize = 1 << 20;

/// A command that failed, and what it printed.
#[derive(Clone, Debug)]
struct FailedCommand {
    /// The whole line. Empty for a log that does not show it.
    command: String,
    folder: PathBuf,
    /// The steps of the line that may be the one that failed, in order. There is at least one.
    suspects: Vec<usize>,
    output: String,
    exit_code: Option<i32>,
    /// We ran it ourselves, on this machine.
    was_run: bool,
}

impl FailedCommand {
    /// Keeps the end of the output, as plain text.
    fn new(command: &str, folder: &Path, suspects: Vec<usize>, output: &str) -> FailedCommand {
        let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES_KEPT))..];
        let output = console::strip_ansi_codes(tail).replace("\r\n", "\n").replace('\r', "\n").replace(['‘', '’'], "'");
        let (command, folder) = (command.to_owned(), folder.to_owned());
        FailedCommand { command, folder, suspects, output, exit_code: None, was_run: false }
    }

    /// The line without the steps that are known to have worked.
    fn remainder(&self) -> String {
        Chain::of(&self.command).resumed_at(self.suspects[0])
    }

    fn steps_left(&self) -> usize {
        Chain::of(&self.command).steps.len() - self.suspects[0]
    }

    /// Whether it is unknown which command of the line failed, and so which printed what.
    fn is_ambiguous(&self) -> bool {
        self.suspects.len() > 1 || Chain::of(&self.command).steps[self.suspects[0]].kind == StepKind::Compound
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub source: RemedySource,
    pub explanation: String,
    pub action: Action,
    /// The cause was checked on this machine, or is a known message of a tool that passes on nobody else's text. Any
    /// other output may come from a file, a hook, a server or a package, so `--yes` does not act on it.
    pub is_confirmed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RemedySource {
    Rule,
    Model,
    #[default]
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Run this in place of the failed command.
    Instead(String),
    /// Run this, and then the failed command again.
    Before(String),
    /// Like `Before`, for the user's editor, which needs the terminal and all the time that they take.
    Edit(String),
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
            Action::Instead(command) | Action::Before(command) | Action::Edit(command) => Some(command),
            _ => None,
        }
    }
}

/// Whether a word is in a list that is written with spaces between its words.
fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

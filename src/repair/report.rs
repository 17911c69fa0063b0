//! The result of a repair.

use serde::Serialize;

use super::{Action, Remedy, RemedySource};
use crate::edit::Hunk;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    /// The command did not fail.
    Succeeded,
    Proposed,
    Fixed,
    /// Applied, with no command to confirm it by.
    Applied,
    #[default]
    NotFixed,
}

/// The last remedy, and what came of it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepairReport {
    pub source: RemedySource,
    pub explanation: Option<String>,
    pub action: Option<&'static str>,
    pub command: Option<String>,
    pub patch: Option<Vec<Hunk>>,
    pub message: Option<String>,
    /// The failed command is run again after the remedy.
    pub rerun: bool,
    /// Why `--yes` is not enough for the remedy.
    pub risk: Option<&'static str>,
    pub outcome: RepairOutcome,
    /// Commands such as `cd` that the user's own shell should repeat.
    #[serde(skip)]
    pub shell_effects: Vec<String>,
    /// The line that worked.
    #[serde(skip)]
    pub fixed_line: Option<String>,
    /// Something has been run or changed since the failure that the hook remembers.
    #[serde(skip)]
    pub has_moved_on: bool,
}

impl RepairReport {
    pub(super) fn record(&mut self, remedy: &Remedy, risk: Option<&'static str>) {
        self.source = remedy.source;
        self.explanation = Some(remedy.explanation.clone());
        self.command = remedy.action.command().map(str::to_owned);
        self.risk = risk;
        (self.action, self.patch, self.rerun) = match &remedy.action {
            Action::Instead(_) => (Some("command"), None, false),
            Action::Before(_) | Action::Edit(_) => (Some("command"), None, true),
            Action::Patch { hunks, .. } => (Some("patch"), Some(hunks.clone()), true),
            Action::Info(_) => (Some("info"), None, false),
        };
    }
}

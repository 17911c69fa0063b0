//! What was done to a plan, and what came of it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Status;
use crate::process::Finished;
use crate::proof::CopyResult;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Adapter {
    /// Apply the original fix to the copy's own code, with no model
    #[default]
    Transplant,
    /// Send the brief, with the copy's code, to the configured model
    Model,
    /// Run a coding agent in the worktree
    Agent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adaptation {
    pub adapter: Adapter,
    /// The model's name, or the agent's command.
    pub by: Option<String>,
    /// The fixed source's body stands in place of a copy's own.
    pub grafted: bool,
    /// What was done, in sentences; a model's or an agent's own claims are not checked.
    pub description: Vec<String>,
    pub rounds: u32,
    /// Why earlier attempts were turned down.
    pub rejected: Vec<String>,
    /// The agent's output.
    pub log: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub time: String,
    /// The commit, kept under `refs/fixrelay/`, that holds the files that were judged. Its parent is the plan's commit.
    pub snapshot: String,
    pub patch_hash: String,
    pub changed_files: Vec<String>,
    /// Each frozen thing that was changed, as a sentence. If there is any, nothing was run.
    pub breaches: Vec<String>,
    /// Each reason why the edit is not a fix, as a sentence.
    pub failures: Vec<String>,
    /// Each reason why the evidence does not prove the edit, as a sentence with the inputs for a person to judge.
    #[serde(default)]
    pub doubts: Vec<String>,
    /// In the order of the plan's copies.
    pub copies: Vec<CopyResult>,
    /// The checks that ran. They run only once all else has passed, and stop at the first that fails.
    pub checks: Vec<Finished>,
}

impl Verification {
    /// As of when it was made.
    pub fn status(&self) -> Status {
        if !self.breaches.is_empty() {
            Status::Broken
        } else if !self.failures.is_empty() {
            Status::Failed
        } else if !self.doubts.is_empty() {
            Status::Unproved
        } else {
            Status::Verified
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.breaches.iter().chain(&self.failures).chain(&self.doubts)
    }
}

impl Adaptation {
    pub fn new(adapter: Adapter, by: Option<String>) -> Adaptation {
        Adaptation { adapter, by, grafted: false, description: Vec::new(), rounds: 0, rejected: Vec::new(), log: None }
    }

    /// "transplant", "graft", "model" or "agent".
    pub fn method(&self) -> &'static str {
        match self.adapter {
            Adapter::Transplant if self.grafted => "graft",
            Adapter::Transplant => "transplant",
            Adapter::Model => "model",
            Adapter::Agent => "agent",
        }
    }
}

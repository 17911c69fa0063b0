//! The payload of the event that started a workflow.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Account, Issue, IssueLabel, Pull, RepoName, records};
use crate::files;

/// Any event parses; one that is about neither an issue nor a pull request has neither.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub action: String,
    /// Who caused the event, who need not be the author.
    pub sender: Account,
    pub issue: Option<Issue>,
    pub pull_request: Option<Pull>,
    label: Option<IssueLabel>,
    changes: LabelChanges,
    repository: EventRepository,
}

/// How Gitea names the labels of an event.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct LabelChanges {
    added_labels: Vec<IssueLabel>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct EventRepository {
    full_name: Option<RepoName>,
}

impl Event {
    pub fn read(path: &Path) -> Result<Event> {
        records::from_json(files::read_json(path)?).with_context(|| format!("{} is not an event", path.display()))
    }

    pub fn repo_name(&self) -> Option<&RepoName> {
        self.repository.full_name.as_ref()
    }

    /// The pull request that the event is about, or that a comment was made on.
    pub fn pull_number(&self) -> Option<u64> {
        let commented = self.issue.as_ref().filter(|issue| issue.is_pull()).map(|issue| issue.number);
        self.pull_request.as_ref().map(|pull| pull.number).or(commented)
    }

    /// The labels that `sender` added in this event.
    pub fn added_labels(&self) -> impl Iterator<Item = &str> {
        let label = self.label.iter().filter(|_| self.action == "labeled");
        label.chain(&self.changes.added_labels).map(|label| label.name.as_str())
    }
}

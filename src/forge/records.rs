//! The parts of a forge's replies that we use, in shapes that fit both GitHub and Gitea.

use anyhow::Result;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::RepoName;

/// Reads a record. One server sends null where another omits a field or leaves it empty, so null counts as absent.
pub(super) fn from_json<T: DeserializeOwned>(mut json: Value) -> Result<T> {
    drop_nulls(&mut json);
    serde_path_to_error::deserialize(json).map_err(|error| anyhow::anyhow!("{error}"))
}

fn drop_nulls(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Account {
    /// Empty for a deleted account.
    pub login: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct IssueLabel {
    pub name: String,
}

impl IssueLabel {
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct RepositoryRecord {
    /// Its present name, which differs from the one asked for after a rename or a transfer.
    pub full_name: RepoName,
    #[serde(default)]
    pub default_branch: String,
    #[serde(default)]
    pub fork: bool,
    #[serde(default)]
    pub archived: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Issue {
    pub number: u64,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub user: Account,
    #[serde(default)]
    pub labels: Vec<IssueLabel>,
    #[serde(default)]
    state: String,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    /// Pull requests are served as issues too.
    pub fn is_pull(&self) -> bool {
        self.pull_request.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.state == "closed"
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.is_named(name))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub user: Account,
    #[serde(default)]
    pub html_url: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Pull {
    pub number: u64,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub html_url: String,
    /// Its `sha` is the commit that line numbers refer to; a workflow's checkout is a test merge instead.
    #[serde(default)]
    pub head: Branch,
    #[serde(default)]
    pub base: Branch,
    #[serde(default)]
    pub draft: bool,
    /// Absent from the entries of a list.
    pub changed_files: Option<usize>,
    #[serde(default)]
    state: String,
    merged_at: Option<String>,
}

/// One end of a pull request.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    /// `None` for a deleted fork.
    pub repo: Option<RepositoryRecord>,
    pub(super) label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

impl Pull {
    pub fn state(&self) -> PullState {
        match (self.state.as_str(), &self.merged_at) {
            (_, Some(_)) => PullState::Merged,
            ("closed", None) => PullState::Closed,
            _ => PullState::Open,
        }
    }

    /// A workflow for such a pull request gets no secrets, and a token that cannot comment.
    pub fn is_from_fork(&self) -> bool {
        let name = |branch: &Branch| branch.repo.as_ref().map(|repo| repo.full_name.clone());
        name(&self.head) != name(&self.base)
    }

    /// The ref in the base repository that holds the head commit, for forks too.
    pub fn head_ref(&self) -> String {
        format!("refs/pull/{}/head", self.number)
    }
}

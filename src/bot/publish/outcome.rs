//! Where each plan stands on the forge.

use std::path::PathBuf;

use serde::Serialize;

use crate::forge::{Pull, PullState, RepoName};
use crate::relay::{Plan, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PullOutcome {
    Created,
    Updated,
    Unchanged,
    WouldCreate,
    WouldUpdate,
    Open,
    Unpublished,
    Closed,
    Merged,
    /// A person has taken the branch over, so it and its pull request are left alone.
    Kept,
    Skipped,
    Failed,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    pub plan_id: String,
    pub plan_status: Status,
    /// The checkout.
    pub repo: PathBuf,
    pub function: String,
    pub outcome: PullOutcome,
    pub reason: Option<String>,
    pub hint: Option<String>,
    pub repository: Option<RepoName>,
    pub branch: String,
    pub base: Option<String>,
    pub number: Option<u64>,
    pub url: Option<String>,
    pub state: Option<PullState>,
    pub draft: bool,
    /// Only a dry run has the title and the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

impl Publication {
    pub(super) fn new(plan: &Plan, plan_status: Status, branch: String) -> Publication {
        Publication {
            plan_id: plan.id.clone(),
            plan_status,
            repo: plan.terms.repository.clone(),
            function: plan.probe().function.clone(),
            outcome: PullOutcome::Unpublished,
            reason: None,
            hint: None,
            repository: None,
            branch,
            base: None,
            number: None,
            url: None,
            state: None,
            draft: false,
            title: None,
            body: None,
        }
    }

    pub(super) fn link(&mut self, pull: &Pull) {
        (self.number, self.url) = (Some(pull.number), Some(pull.html_url.clone()));
        (self.state, self.draft) = (Some(pull.state()), pull.draft);
    }

    /// Notes the reason, and hands the outcome back.
    pub(super) fn because(&mut self, outcome: PullOutcome, reason: impl Into<String>) -> PullOutcome {
        self.reason = Some(reason.into());
        outcome
    }
}

impl PullOutcome {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().replace('_', " ")
    }
}

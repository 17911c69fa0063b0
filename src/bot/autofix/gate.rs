//! Whether an issue is one to act on.

use anyhow::Result;

use super::Task;
use crate::forge::{Event, Forge, Issue, PullState, RepoName};

/// Without `--label`, the one label that vouches for a stranger's issue. Sorting it under another does not.
const VOUCHING_LABEL: &str = "autofix";

pub struct Gate<'a> {
    pub forge: &'a Forge,
    pub repo: &'a RepoName,
    /// The event, if it is about this issue.
    pub event: Option<&'a Event>,
    /// Only issues that have it are acted on.
    pub label: Option<&'a str>,
}

pub fn task_of(issue: &Issue) -> Task {
    Task { number: Some(issue.number), title: issue.title.clone(), body: issue.body.clone() }
}

impl Gate<'_> {
    /// The reason for leaving the issue alone, if there is one.
    pub fn objection(&self, issue: &Issue) -> Result<Option<String>> {
        let label = self.label.unwrap_or(VOUCHING_LABEL);
        let added: Vec<&str> = self.event.into_iter().flat_map(Event::added_labels).collect();
        let is_just_labelled = added.iter().any(|added| added.to_lowercase() == label.to_lowercase());
        Ok(if issue.is_pull() {
            Some("it is a pull request".into())
        } else if issue.is_closed() {
            Some("it is closed".into())
        } else if self.label.is_some() && !issue.has_label(label) && !is_just_labelled {
            Some(format!("it does not have the label {label}"))
        } else if self.label.is_some() && !added.is_empty() && !is_just_labelled {
            Some("the event is about another label".into())
        } else if !self.is_vouched_for(issue, label, is_just_labelled)? {
            Some(format!("its author has no write access, and nobody with write access has just labelled it {label}"))
        } else {
            let pull = self.forge.find_pull(self.repo, &task_of(issue).branch())?;
            let ended = pull.filter(|pull| pull.state() != PullState::Open);
            ended.map(|pull| format!("its pull request {} is no longer open", pull.html_url))
        })
    }

    fn is_vouched_for(&self, issue: &Issue, label: &str, is_just_labelled: bool) -> Result<bool> {
        if self.forge.can_write(self.repo, &issue.user.login)? {
            return Ok(true);
        }
        let labeller = match self.event {
            // An earlier label does not vouch for a later event, such as the author's rewriting of the issue.
            Some(event) => is_just_labelled.then(|| event.sender.clone()),
            None if issue.has_label(label) => self.forge.labeller(self.repo, issue.number, label)?,
            None => None,
        };
        labeller.map_or(Ok(false), |user| self.forge.can_write(self.repo, &user.login))
    }
}

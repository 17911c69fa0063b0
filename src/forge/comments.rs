//! Issues, and the comments on issues and pull requests.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::failure::unless;
use super::identity::marked;
use super::{Account, Comment, Forge, Issue, IssueLabel, RepoName, Written, same_text};

impl Forge {
    pub fn issue(&self, repo: &RepoName, number: u64) -> Result<Issue> {
        self.client.get(&format!("repos/{repo}/issues/{number}"))
    }

    /// Who last put this label on an issue.
    pub fn labeller(&self, repo: &RepoName, number: u64, label: &str) -> Result<Option<Account>> {
        #[derive(Deserialize)]
        struct IssueEvent {
            event: Option<String>,
            actor: Option<Account>,
            label: Option<IssueLabel>,
            // Gitea's fields. Its `body` is "1" for a label that was added, and empty for one that was removed.
            body: Option<String>,
            user: Option<Account>,
        }
        let route = if self.is_gitea() { "timeline" } else { "events" };
        let history: Vec<IssueEvent> = self.client.list(&format!("repos/{repo}/issues/{number}/{route}"))?;
        let last = history.into_iter().rfind(|entry| {
            let is_addition = entry.event.as_deref() == Some("labeled") || entry.body.as_deref() == Some("1");
            is_addition && entry.label.as_ref().is_some_and(|added| added.is_named(label))
        });
        Ok(last.and_then(|entry| entry.actor.or(entry.user)))
    }

    /// Oldest first.
    pub fn comments(&self, repo: &RepoName, number: u64) -> Result<Vec<Comment>> {
        self.client.list(&format!("repos/{repo}/issues/{number}/comments"))
    }

    /// The comment that [`Forge::upsert_comment`] made under this key.
    pub fn find_comment(&self, repo: &RepoName, number: u64, key: &str) -> Result<Option<Comment>> {
        Ok(self.ours_among(&self.comments(repo, number)?, key)?.cloned())
    }

    /// Keeps one comment for each key, such as "review", on an issue or a pull request.
    pub fn upsert_comment(&self, repo: &RepoName, number: u64, key: &str, body: &str) -> Result<(Comment, Written)> {
        let body = self.sendable(&marked(key, body));
        let content = json!({ "body": body });
        let find = || self.find_comment(repo, number, key);
        if let Some(old) = find()? {
            if same_text(&old.body, &body) {
                return Ok((old, Written::Unchanged));
            }
            // Somebody may have deleted it since.
            let edited = self.client.patch(&format!("repos/{repo}/issues/comments/{}", old.id), &content);
            if let Some(comment) = unless(&[404], edited)? {
                return Ok((comment, Written::Updated));
            }
        }
        Ok((self.client.create(&format!("repos/{repo}/issues/{number}/comments"), &content, find)?, Written::Created))
    }
}

//! Finding, opening and updating pull requests.

use anyhow::Result;
use serde_json::{Value, json};

use super::failure::{ErrorStatus, unless};
use super::http::encode;
use super::{Forge, Pull, PullState, RepoName, Written, same_text};
use crate::error::advise;
use crate::text::{one_line, shorten};

/// Both servers take 255 characters, which leaves room for the draft prefix.
const TITLE_LIMIT: usize = 240;
/// Gitea has no other way to mark a draft.
const GITEA_DRAFT: &str = "WIP: ";
const NOTHING_TO_PROPOSE: &str = "the base branch has these commits already, so there is nothing to propose";

/// A pull request from a branch of the repository itself.
#[derive(Clone, Debug, Default)]
pub struct NewPull {
    pub head: String,
    pub base: String,
    pub title: String,
    /// A long body loses its end, so put "Closes #N" near the start.
    pub body: String,
    /// Heeded only on opening: whether it is ready later is for people to say.
    pub draft: bool,
}

impl Forge {
    pub fn pull(&self, repo: &RepoName, number: u64) -> Result<Pull> {
        self.client.get(&format!("repos/{repo}/pulls/{number}"))
    }

    /// The pull request from this branch of the repository, in any state: an open one, else the newest.
    pub fn find_pull(&self, repo: &RepoName, branch: &str) -> Result<Option<Pull>> {
        let head = encode(&format!("{}:{branch}", repo.owner()));
        let pulls: Vec<Pull> = self.client.list(&format!("repos/{repo}/pulls?state=all&head={head}"))?;
        // Gitea ignores `head`, and once a branch is deleted keeps its name only in the label.
        let is_from_branch = |pull: &Pull| pull.head.name == branch || pull.head.label == branch;
        let matching = pulls.into_iter().filter(|pull| is_from_branch(pull) && !pull.is_from_fork());
        Ok(matching.max_by_key(|pull| (pull.state() == PullState::Open, pull.number)))
    }

    /// Opens the branch's pull request, or updates the open one. A closed or merged one comes back unchanged.
    pub fn upsert_pull(&self, repo: &RepoName, new: &NewPull) -> Result<(Pull, Written)> {
        match self.find_pull(repo, &new.head)? {
            Some(old) if old.state() == PullState::Open => self.update_pull(repo, old, new),
            Some(old) => Ok((old, Written::Unchanged)),
            None => self.create_pull(repo, new),
        }
    }

    /// Opens a pull request even if an earlier one from the branch was closed. An open one is updated instead.
    pub fn create_pull(&self, repo: &RepoName, new: &NewPull) -> Result<(Pull, Written)> {
        if self.is_gitea() {
            self.refuse_empty_pull(repo, new)?;
        }
        let (title, body) = (self.title(&new.title, new.draft), self.sendable(&new.body));
        let content = json!({ "head": new.head, "base": new.base, "title": title, "body": body, "draft": new.draft });
        let find_open = || Ok(self.find_pull(repo, &new.head)?.filter(|pull| pull.state() == PullState::Open));
        let mut error = match self.client.create(&format!("repos/{repo}/pulls"), &content, find_open) {
            Ok(pull) => return Ok((pull, Written::Created)),
            Err(error) => error,
        };
        if let Some(refusal) = error.downcast_mut::<ErrorStatus>() {
            if refusal.says("pull request already exists")
                && let Some(old) = find_open()?
            {
                return self.update_pull(repo, old, new);
            }
            refusal.advice.hint = creation_hint(refusal, repo, new);
        }
        Err(error)
    }

    /// Whether an update would leave its title and body as they are.
    pub fn is_up_to_date(&self, old: &Pull, new: &NewPull) -> bool {
        old.title == self.title(&new.title, old.draft) && same_text(&old.body, &self.sendable(&new.body))
    }

    fn update_pull(&self, repo: &RepoName, old: Pull, new: &NewPull) -> Result<(Pull, Written)> {
        if self.is_up_to_date(&old, new) {
            return Ok((old, Written::Unchanged));
        }
        let content = json!({ "title": self.title(&new.title, old.draft), "body": self.sendable(&new.body) });
        Ok((self.client.patch(&format!("repos/{repo}/pulls/{}", old.number), &content)?, Written::Updated))
    }

    fn title(&self, title: &str, is_draft: bool) -> String {
        let title = one_line(&self.client.redact(title).split_whitespace().collect::<Vec<_>>().join(" "));
        let prefix = if is_draft && self.is_gitea() { GITEA_DRAFT } else { "" };
        format!("{prefix}{}", shorten(&title, TITLE_LIMIT))
    }

    /// GitHub refuses a pull request without commits, but Gitea would open it.
    fn refuse_empty_pull(&self, repo: &RepoName, new: &NewPull) -> Result<()> {
        let path = format!("repos/{repo}/compare/{}...{}", encode(&new.base), encode(&new.head));
        match unless(&[404], self.client.get::<Value>(&path))? {
            Some(comparison) if comparison["total_commits"] == 0 => {
                Err(advise(format!("there are no commits between {} and {}", new.base, new.head), NOTHING_TO_PROPOSE))
            }
            _ => Ok(()),
        }
    }
}

fn creation_hint(refusal: &ErrorStatus, repo: &RepoName, NewPull { head, base, .. }: &NewPull) -> String {
    match refusal.status {
        403 if refusal.says("not permitted to create") => {
            "a setting forbids this, whatever `permissions:` says: turn on \
             \"Allow GitHub Actions to create and approve pull requests\" under Settings > Actions > General of the \
             repository and its organisation, or put an app's or a personal token in AUTOFIX_GITHUB_TOKEN"
                .into()
        }
        403 => format!(
            "{}. Opening a pull request takes `pull-requests: write` and `contents: write` (on Gitea, write:repository)",
            refusal.advice.hint
        ),
        404 => format!(
            "either the token cannot see or write to {repo} (a workflow's GITHUB_TOKEN reaches only its own repository, \
             and a classic token needs the repo scope and single sign-on), or pull requests are turned off there, or \
             one of the branches {head} and {base} is missing"
        ),
        422 if refusal.says("no commits between") => NOTHING_TO_PROPOSE.into(),
        422 if refusal.says("draft") => {
            "this repository's GitHub plan does not allow drafts; ask for an ordinary pull request".into()
        }
        422 => format!("check that the branches {head} and {base} are both in {repo}"),
        _ => refusal.advice.hint.clone(),
    }
}

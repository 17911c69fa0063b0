//! The one client for GitHub, GitHub Enterprise and Gitea. It never merges, approves or reopens.
//!
//! [`ForgeSettings::connect`] gives a [`Forge`], whose calls are grouped by subject in the files beside this one.
//! Text that we did not write goes through [`markdown`] before it becomes part of a body.

mod changes;
mod comments;
mod event;
mod failure;
mod git;
mod http;
mod identity;
mod pulls;
mod records;
mod repositories;
mod reviews;
mod server;
mod settings;

use std::time::Duration;

pub use changes::{ChangedFile, FileStatus, PullChanges};
pub use event::Event;
pub use failure::{ends_all_work, status_of};
pub use pulls::NewPull;
pub use records::{Account, Branch, Comment, Issue, IssueLabel, Pull, PullState, RepositoryRecord};
pub use reviews::{LineComment, LineCommentFates};
pub use server::{ForgeKind, RepoName, Server};
pub use settings::ForgeSettings;

use crate::markdown;

/// A connection to one server. It can be shared between threads; its writes take turns.
pub struct Forge {
    client: http::Api,
    identity: identity::Identity,
}

/// What a call that creates or updates something did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Written {
    Created,
    Updated,
    Unchanged,
}

impl Forge {
    /// Sends nothing until it is asked to.
    pub fn new(server: Server, token: Option<String>) -> Forge {
        Forge { client: http::Api::new(server, token), identity: Default::default() }
    }

    /// Tells `report` of each wait for a rate limit or a retry, in words fit for a progress line.
    pub fn on_wait(mut self, report: impl Fn(&str) + Send + Sync + 'static) -> Forge {
        self.client.report = Box::new(report);
        self
    }

    /// Replaces sleeping, so that a test can see the waits without sitting through them.
    pub fn with_sleep(mut self, sleep: impl Fn(Duration) + Send + Sync + 'static) -> Forge {
        self.client.sleep = Box::new(sleep);
        self
    }

    pub fn server(&self) -> &Server {
        &self.client.server
    }

    /// For commands that will write, so that they fail before their work rather than after it.
    pub fn require_token(&self) -> anyhow::Result<()> {
        match self.client.token {
            Some(_) => Ok(()),
            None => Err(crate::error::advise(format!("there is no token for {}", self.server()), failure::SET_A_TOKEN)),
        }
    }

    fn is_gitea(&self) -> bool {
        self.server().kind() == ForgeKind::Gitea
    }

    /// A body as it will be sent: without our secrets, and short enough to be accepted.
    fn sendable(&self, body: &str) -> String {
        markdown::fit(&self.client.redact(body), markdown::BODY_LIMIT)
    }
}

/// Whether two bodies differ only as a server or its web editor may change them.
fn same_text(left: &str, right: &str) -> bool {
    left.trim().lines().eq(right.trim().lines())
}

//! The two versions that a review compares, and the commit whose rules it follows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::bot::branch::Remote;
use crate::error::advise;
use crate::forge::{Forge, Pull, RepoName};
use crate::process::git;
use crate::repo::{self, Tree};

pub struct Sides {
    pub checkout: PathBuf,
    /// The tip of the base branch.
    base: String,
    /// Where the change left the base branch.
    pub fork_point: String,
    /// `None` for the checkout as it is on disk.
    pub head: Option<String>,
    /// What its author says of the change.
    pub description: String,
}

impl Sides {
    /// The checkout against a revision, with what is not yet committed.
    pub fn local(checkout: &Path, base: &str) -> Result<Sides> {
        let base = repo::commit(&repo::open(checkout)?, base)?.id().to_string();
        let fork_point = fork_point(checkout, &base, "HEAD")?;
        Ok(Sides { checkout: checkout.into(), base, fork_point, head: None, description: String::new() })
    }

    /// Fetches both ends of a pull request. Nothing of it is checked out, and no ref moves.
    pub fn of_pull(checkout: &Path, forge: &Forge, repo: &RepoName, pull: &Pull) -> Result<Sides> {
        let refs = [format!("refs/heads/{}", pull.base.name), pull.head_ref()];
        let remote = Remote::new(forge, checkout, repo);
        let [base, head] = remote.fetch(refs.each_ref().map(String::as_str))?;
        let base = base.with_context(|| format!("{repo} has no {}", refs[0]))?;
        // The ref can be a push ahead of the record, or behind it.
        let is_here = repo::commit(&repo::open(checkout)?, &pull.head.sha).is_ok();
        let head =
            is_here.then(|| pull.head.sha.clone()).or(head).with_context(|| format!("{repo} has no {}", refs[1]))?;
        if repo::open(checkout)?.is_shallow() && fork_point(checkout, &base, &head).is_err() {
            remote.run(&["fetch", "--quiet", "--unshallow", "--no-tags", "--no-write-fetch-head"], &refs)?;
        }
        let (fork_point, description) =
            (fork_point(checkout, &base, &head)?, format!("{}\n\n{}", pull.title, pull.body));
        Ok(Sides { checkout: checkout.into(), base, fork_point, head: Some(head), description })
    }

    /// Where settings and witnesses are read.
    pub fn rules(&self) -> Result<Tree> {
        Tree::at(&self.checkout, &self.base)
    }

    pub(super) fn before(&self) -> Result<Tree> {
        Tree::at(&self.checkout, &self.fork_point)
    }

    pub(super) fn after(&self) -> Result<Tree> {
        self.head.as_ref().map_or_else(|| Tree::open(&self.checkout), |head| Tree::at(&self.checkout, head))
    }
}

fn fork_point(checkout: &Path, base: &str, head: &str) -> Result<String> {
    git(checkout, ["merge-base", base, head]).map_err(|_| {
        let hint = "in a shallow clone, run `git fetch --unshallow`; in a workflow, check out with `fetch-depth: 0`";
        advise(format!("{base:.12} and {head:.12} have no commit in common here"), hint)
    })
}

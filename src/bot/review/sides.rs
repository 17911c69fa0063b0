//! The two versions that a review compares, and the commit whose rules it follows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::error::advise;
use crate::forge::{Forge, Pull, RepoName};
use crate::repo::{FileDifference, Repository, Tree};

pub struct Sides {
    pub checkout: PathBuf,
    repository: Repository,
    /// The tip of the base branch.
    base: String,
    /// Where the change left the base branch.
    pub fork_point: String,
    /// The commit that has the change. For a checkout as it is on disk, it exists only while this does.
    changed: String,
    /// `None` for the checkout as it is on disk.
    pub head: Option<String>,
    /// What its author says of the change.
    pub description: String,
}

impl Sides {
    /// The checkout against a revision, with what is not yet committed.
    pub fn local(checkout: &Path, base: &str) -> Result<Sides> {
        let repository = Repository::open(checkout)?.with_spare_objects()?;
        let base = repository.commit(base)?;
        let fork_point = fork_point(&repository, &base, "HEAD")?;
        let changed = if repository.has_working_files() {
            repository.commit_of_checkout()?
        } else {
            repository.commit("HEAD")?
        };
        let (checkout, description) = (checkout.into(), String::new());
        Ok(Sides { checkout, repository, base, fork_point, changed, head: None, description })
    }

    /// Fetches both ends of a pull request. Nothing of it is checked out, and no ref moves.
    pub fn of_pull(checkout: &Path, forge: &Forge, repo: &RepoName, pull: &Pull) -> Result<Sides> {
        let (base_ref, head_ref) = (format!("refs/heads/{}", pull.base.name), pull.head_ref());
        let (repository, url) = (forge.open_checkout(checkout)?, forge.server().clone_url(repo));
        let [base, head] = repository.fetch(&url, [&base_ref, &head_ref])?;
        let base = base.with_context(|| format!("{repo} has no {base_ref}"))?;
        // The ref can be a push ahead of the record, or behind it.
        let head =
            repository.commit(&pull.head.sha).ok().or(head).with_context(|| format!("{repo} has no {head_ref}"))?;
        if repository.is_shallow() && repository.merge_base(&base, &head).is_none() {
            repository.unshallow(&url, &[&base_ref, &head_ref])?;
        }
        Ok(Sides {
            checkout: checkout.into(),
            fork_point: fork_point(&repository, &base, &head)?,
            repository,
            base,
            changed: head.clone(),
            head: Some(head),
            description: format!("{}\n\n{}", pull.title, pull.body),
        })
    }

    /// Where settings and witnesses are read. It is the base, so that a change cannot set its own.
    pub fn rules(&self) -> Result<Tree> {
        self.repository.tree_at(&self.base)
    }

    pub(super) fn before(&self) -> Result<Tree> {
        self.repository.tree_at(&self.fork_point)
    }

    pub(super) fn after(&self) -> Result<Tree> {
        self.repository.tree_at(&self.changed)
    }

    /// The submodules whose files on disk are not those that are compared.
    pub(super) fn edited_submodules(&self) -> Result<Vec<String>> {
        if self.head.is_some() { Ok(Vec::new()) } else { self.repository.edited_submodules() }
    }

    /// The files that differ. A partial clone has both versions of each afterwards.
    pub(super) fn differences(&self) -> Result<Vec<FileDifference>> {
        if self.repository.is_partial() {
            self.repository.fetch_versions(&self.repository.differences(&self.fork_point, &self.changed)?)?;
        }
        self.repository.differences_with_renames(&self.fork_point, &self.changed)
    }
}

fn fork_point(repository: &Repository, base: &str, head: &str) -> Result<String> {
    repository.merge_base(base, head).ok_or_else(|| {
        let hint = "in a shallow clone, run `git fetch --unshallow`; in a workflow, check out with `fetch-depth: 0`";
        advise(format!("{base:.12} and {head:.12} have no commit in common here"), hint)
    })
}

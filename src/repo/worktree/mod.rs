//! Detached worktrees. Making and using one touches no working file, index or branch of the original, and runs no hook.

mod packages;
mod snapshot;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

pub use packages::reuse_packages;
pub use snapshot::{Change, changes, commit_files, write_patch};

use crate::error::advise;
use crate::process::{Git, git};

pub struct Worktree {
    path: PathBuf,
    /// The commit that was checked out.
    base: String,
    /// Git's own folder for this worktree.
    git_folder: PathBuf,
}

/// A worktree in a temporary folder, removed when dropped.
pub struct Scratch {
    worktree: Worktree,
    repository: PathBuf,
    _folder: tempfile::TempDir,
}

impl Worktree {
    /// Checks out a revision of `repository`, which may be bare, at an absolute path that is free.
    pub fn create(repository: &Path, revision: &str, path: &Path) -> Result<Worktree> {
        // Git can trip over the half-written entry of another worktree.
        static REGISTERING: Mutex<()> = Mutex::new(());
        let base = super::commit(&super::open(repository)?, revision)?.id().to_string();
        let create = || {
            let add = ["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout"].map(OsStr::new);
            let registering = REGISTERING.lock().unwrap();
            git(repository, add.into_iter().chain([path.as_os_str(), base.as_ref()]))?;
            drop(registering);
            git(path, ["-c", "checkout.workers=0", "reset", "--quiet", "--hard", "--no-recurse-submodules"])?;
            let worktree = Worktree::open(path, &base)?;
            worktree.keep_base_index()?;
            Ok(worktree)
        };
        create().inspect_err(|_| _ = remove(repository, path))
    }

    /// A worktree that [`Worktree::create`] made at the commit `base`.
    pub fn open(path: &Path, base: &str) -> Result<Worktree> {
        if !path.join(".git").is_file() {
            return Err(advise(format!("the worktree {} is gone", path.display()), "prepare a new plan"));
        }
        let git_folder = super::open(path)?.path().to_owned();
        Ok(Worktree { path: super::canonical(path)?, base: base.into(), git_folder })
    }

    pub fn scratch(repository: &Path, revision: &str) -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix("fixrelay-").tempdir().context("cannot make a scratch folder")?;
        let worktree = Worktree::create(repository, revision, &folder.path().join("worktree"))?;
        Ok(Scratch { worktree, repository: repository.into(), _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn base(&self) -> &str {
        &self.base
    }
}

impl std::ops::Deref for Scratch {
    type Target = Worktree;

    fn deref(&self) -> &Worktree {
        &self.worktree
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.repository, &self.worktree.path).ok();
    }
}

/// Deletes a worktree, whole or half made, and git's record of it. The repository may be gone already.
pub fn remove(repository: &Path, path: &Path) -> Result<()> {
    if path.exists() {
        std::fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    if repository.is_dir() {
        // This fails only if git never heard of it. `prune` would also drop the user's own absent worktrees.
        let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
        Git::new(repository, remove.into_iter().chain([path.as_os_str()])).run()?;
    }
    Ok(())
}

/// Keeps a commit from git's garbage collection, as `refs/fixrelay/OWNER/COMMIT`.
pub fn keep(repository: &Path, owner: &str, commit: &str) -> Result<()> {
    git(repository, ["update-ref", &format!("refs/fixrelay/{owner}/{commit:.12}"), commit]).map(drop)
}

/// Deletes the refs that [`keep`] made for an owner.
pub fn release(repository: &Path, owner: &str) -> Result<()> {
    let refs = git(repository, ["for-each-ref", "--format=delete %(refname)", &format!("refs/fixrelay/{owner}/")])?;
    if !refs.is_empty() {
        Git::new(repository, ["update-ref", "--stdin"]).with(|job| job.stdin(format!("{refs}\n"))).output()?;
    }
    Ok(())
}

//! Detached worktrees. Making and using one touches no working file, index or branch of the original, and runs no hook.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use git2::{Delta, DiffDelta, DiffOptions};
use serde::{Deserialize, Serialize};

pub use super::packages::reuse_packages;

use super::Repository;
use super::git::Git;
use super::index::{ThrowawayIndex, copy_index};
use crate::error::advise;

pub struct Worktree {
    pub(super) repository: Repository,
    /// The commit that was checked out.
    pub(super) base: String,
}

/// A file that differs between two commits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedPath {
    pub path: String,
    pub is_new: bool,
}

impl Worktree {
    /// Checks out a commit of `original`, which may be bare, at an absolute path that is free.
    /// It is as sparse as the original, but has the `needed` files whatever that leaves out.
    pub fn create(original: &Repository, commit: &str, path: &Path, needed: &[&str]) -> Result<Worktree> {
        // Git can trip over the half-written entry of another worktree.
        static REGISTERING: Mutex<()> = Mutex::new(());
        let create = || {
            let add = original.git(&["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout"]);
            let registering = REGISTERING.lock().unwrap();
            add.with(|job| job.argument(path).argument(commit)).output()?;
            drop(registering);
            let worktree = Worktree::open(path, commit)?;
            let repository = &worktree.repository;
            repository
                .git(&["-c", "checkout.workers=0", "reset", "--quiet", "--hard", "--no-recurse-submodules"])
                .output()?;
            let mut left_out = needed.to_vec();
            left_out.retain(|file| !path.join(file).exists() && worktree.is_in(commit, file));
            if !left_out.is_empty() {
                restore(repository.git(&RESTORE), commit, &left_out)?;
            }
            copy_index(&repository.git_folder().join("index"), &worktree.base_index_path())?;
            Ok(worktree)
        };
        create().inspect_err(|_| _ = remove(original.top(), path))
    }

    /// A worktree that [`Worktree::create`] made at the commit `base`.
    pub fn open(path: &Path, base: &str) -> Result<Worktree> {
        if !path.join(".git").is_file() {
            return Err(advise(format!("the worktree {} is gone", path.display()), "prepare a new plan"));
        }
        Ok(Worktree { repository: Repository::open(path)?, base: base.into() })
    }

    pub fn path(&self) -> &Path {
        self.repository.top()
    }

    /// Commits the files as they are, on top of the base and on no branch. Equal files give the same commit, and
    /// unchanged files the base. Ignored files, installed packages and the paths in `left_out` do not count.
    pub fn snapshot(&self, left_out: &BTreeSet<String>) -> Result<String> {
        let index = self.base_index()?;
        let mut paths = index.changed_files()?;
        paths.retain(|path| !left_out.contains(path));
        if paths.is_empty() {
            return Ok(self.base.clone());
        }
        self.repository.snapshot_of(&index.tree_with_files(&paths)?, &self.base)
    }

    /// Makes these files what they are in a commit, with the checkout's line endings. One that it lacks is deleted.
    pub fn restore<'a>(&self, commit: &str, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        self.repository.commit(commit)?;
        let (present, absent): (Vec<&str>, Vec<&str>) = paths.into_iter().partition(|path| self.is_in(commit, path));
        for path in absent {
            if self.path().join(path).symlink_metadata().is_ok() {
                std::fs::remove_file(self.path().join(path)).with_context(|| format!("cannot remove {path}"))?;
            }
        }
        if !present.is_empty() {
            restore(self.base_index()?.git(&RESTORE), commit, &present)?;
        }
        Ok(())
    }

    fn is_in(&self, commit: &str, path: &str) -> bool {
        let library = self.repository.library();
        let tree = super::commit(&library, commit).and_then(|commit| Ok(commit.tree()?));
        tree.is_ok_and(|tree| tree.get_path(Path::new(path)).is_ok())
    }

    /// The index as it was at the checkout. A person or an agent may since have staged or committed.
    pub(super) fn base_index(&self) -> Result<ThrowawayIndex<'_>> {
        ThrowawayIndex::copy_of(&self.repository, &self.base_index_path())
    }

    fn base_index_path(&self) -> PathBuf {
        self.repository.git_folder().join("fixrelay-index")
    }
}

const RESTORE: [&str; 7] = [
    "--literal-pathspecs",
    "restore",
    "--staged",
    "--worktree",
    "--ignore-skip-worktree-bits",
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
];

fn restore(command: Git, commit: &str, paths: &[&str]) -> Result<()> {
    command.with(|job| job.argument(format!("--source={commit}")).stdin(paths.join("\0"))).output().map(drop)
}

/// The snapshot that a worktree of `base` would have, were these files written over the commit `from`.
pub fn commit_files(repository: &Path, base: &str, from: &str, files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
    let repository = Repository::open(repository)?;
    repository.snapshot_of(&repository.tree_with_bytes(from, files)?, base)
}

/// A renamed file is one change for each of its names.
pub fn changes(repository: &Path, from: &str, to: &str) -> Result<Vec<ChangedPath>> {
    let repository = Repository::open(repository)?;
    let library = repository.library();
    let (from, to) = (super::commit(&library, from)?.tree()?, super::commit(&library, to)?.tree()?);
    let diff = library.diff_tree_to_tree(Some(&from), Some(&to), Some(DiffOptions::new().include_typechange(true)))?;
    let change = |delta: DiffDelta| ChangedPath {
        path: String::from_utf8_lossy(delta.new_file().path_bytes().unwrap_or_default()).into_owned(),
        is_new: delta.status() == Delta::Added,
    };
    Ok(diff.deltas().map(change).collect())
}

/// Writes the difference as a patch that `git apply` takes, and returns it.
pub fn write_patch(repository: &Path, from: &str, to: &str, file: &Path) -> Result<Vec<u8>> {
    Repository::open(repository)?.write_patch(from, to, file)
}

/// Deletes a worktree, whole or half made, and git's record of it. The repository may be gone already.
pub fn remove(repository: &Path, path: &Path) -> Result<()> {
    if path.exists() {
        std::fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    if repository.is_dir() {
        // This fails only if git never heard of it. `prune` would also drop the user's own absent worktrees.
        Git::new(repository, ["worktree", "remove", "--force", "--force"]).with(|job| job.argument(path)).run()?;
    }
    Ok(())
}

/// Keeps a commit from git's garbage collection, as `refs/fixrelay/OWNER/COMMIT`.
pub fn keep(repository: &Path, owner: &str, commit: &str) -> Result<()> {
    let (repository, name) = (Repository::open(repository)?, format!("refs/fixrelay/{owner}/{commit:.12}"));
    let library = repository.library();
    library
        .reference(&name, super::commit(&library, commit)?.id(), true, "")
        .with_context(|| format!("cannot write {name}"))?;
    Ok(())
}

/// Deletes the refs that [`keep`] made for an owner.
pub fn release(repository: &Path, owner: &str) -> Result<()> {
    let list = ["for-each-ref", "--format=delete %(refname)", &format!("refs/fixrelay/{owner}/")];
    let deletions = Git::new(repository, list).output()?;
    if !deletions.is_empty() {
        Git::new(repository, ["update-ref", "--stdin"]).with(|job| job.stdin(deletions)).output()?;
    }
    Ok(())
}

//! The only home of git: repositories, read-only trees, worktrees, scratch copies and mirrors.
//!
//! libgit2 reads objects, since it needs no process. The `git` program does whatever involves working files or a
//! network, since only it knows filters, credentials, and sparse and split indexes.

mod checkout;
mod committed;
mod credentials;
mod git;
mod history;
mod index;
mod listing;
pub mod mirror;
mod packages;
mod remote;
mod repository;
mod scratch;
mod snapshot;
mod tree;
mod unsaved;
pub mod worktree;

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use git2::{ErrorCode, RepositoryOpenFlags};

pub use git::Git;
pub use history::{ChangedFile, Changes, LoggedCommit, Since};
pub use listing::{Listing, SourceFile};
pub use repository::{CommitParts, FileDifference, Repository, Tracked};
pub use scratch::{Scratch, commit_folder};
pub use tree::{DEFAULT_FILE_LIMIT, Entry, Tree};

use crate::error::{Code, advise, unreadable};

pub type ObjectId = git2::Oid;

/// Opens the repository that a path is or lies in with libgit2; `None` for a plain folder.
fn find(path: &Path) -> Result<Option<git2::Repository>> {
    static CONFIGURE: Once = Once::new();
    // Hashing every object again on each read would cost more than parsing it.
    // SAFETY: every use of libgit2 starts here, and waits until this is done.
    CONFIGURE.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
    match git2::Repository::open_ext(path, RepositoryOpenFlags::empty(), [] as [&Path; 0]) {
        Ok(repository) if is_bare_without_saying_so(&repository) => {
            Ok(Some(git2::Repository::open_bare(repository.path())?))
        }
        Ok(repository) => Ok(Some(repository)),
        Err(error) if error.code() == ErrorCode::NotFound && !path.join(".git").exists() => Ok(None),
        Err(error) => {
            let hint = match error.code() {
                ErrorCode::Owner => "if you trust it, add it with `git config --global --add safe.directory PATH`",
                _ => "check it with `git fsck`",
            };
            Err(advise(format!("cannot open the repository {}: {}", path.display(), error.message()), hint))
        }
    }
}

/// Git takes a folder of objects that has no `core.bare` for bare, where libgit2 takes its parent for a checkout.
fn is_bare_without_saying_so(repository: &git2::Repository) -> bool {
    let is_unsaid = || repository.config().is_ok_and(|config| config.get_bool("core.bare").is_err());
    !repository.path().ends_with(".git") && !repository.is_worktree() && is_unsaid()
}

fn commit<'a>(repository: &'a git2::Repository, revision: &str) -> Result<git2::Commit<'a>> {
    repository.revparse_single(revision).and_then(|object| object.peel_to_commit()).map_err(|error| {
        let hint = if repository.is_shallow() {
            "this is a shallow clone; `git fetch --deepen=1` brings the commit before"
        } else {
            "`git log --oneline` lists the commits"
        };
        let folder = repository.workdir().unwrap_or(repository.path());
        Code::NotFound
            .advise(format!("`{revision}` is not a commit in {}: {}", folder.display(), error.message()), hint)
    })
}

pub fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| unreadable(path, &error))
}

/// The root of the project that a file belongs to: its checkout, else its package, else the current or its own folder.
pub fn root_of(file: &Path) -> Result<PathBuf> {
    let folder = file.parent().context("a file has a folder")?;
    if let Some(repository) = Repository::find(folder)?.filter(|repository| !repository.is_bare()) {
        return Ok(repository.top().to_owned());
    }
    if let Some(package) = folder.ancestors().find(|folder| folder.join("package.json").is_file()) {
        return Ok(package.to_owned());
    }
    let current = std::env::current_dir()?;
    Ok(if folder.starts_with(&current) { current } else { folder.to_owned() })
}

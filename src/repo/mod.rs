//! Read-only trees: a commit, or a folder as it is on disk.

pub mod checkout;
mod committed;
mod listing;
pub mod mirror;
mod tree;
pub mod worktree;

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use git2::{ErrorCode, Repository, RepositoryOpenFlags};

pub use listing::{Listing, SourceFile};
pub use tree::{DEFAULT_FILE_LIMIT, Entry, Tree};

use crate::error::advise;

/// The repository that a path is or lies in; `None` for a plain folder.
pub fn find(path: &Path) -> Result<Option<Repository>> {
    static CONFIGURE: Once = Once::new();
    // Hashing every object again on each read would cost more than parsing it.
    // SAFETY: every use of libgit2 starts here, and waits until this is done.
    CONFIGURE.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
    match Repository::open_ext(path, RepositoryOpenFlags::empty(), [] as [&Path; 0]) {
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

pub fn open(path: &Path) -> Result<Repository> {
    let path = canonical(path)?;
    find(&path)?.ok_or_else(|| {
        advise(format!("{} is not in a git repository", path.display()), "run this in a checkout, or name one")
    })
}

/// The working folder, or the repository itself if it is bare.
pub fn top(repository: &Repository) -> Result<PathBuf> {
    canonical(repository.workdir().unwrap_or(repository.path()))
}

pub fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| advise(format!("cannot read {}: {error}", path.display()), "check the path"))
}

pub fn commit<'a>(repository: &'a Repository, revision: &str) -> Result<git2::Commit<'a>> {
    repository.revparse_single(revision).and_then(|object| object.peel_to_commit()).map_err(|error| {
        let hint = match repository.is_shallow() {
            true => "this is a shallow clone; `git fetch --deepen=1` brings the commit before",
            false => "`git log --oneline` lists the commits",
        };
        advise(
            format!(
                "`{revision}` is not a commit in {}: {}",
                repository.workdir().unwrap_or(repository.path()).display(),
                error.message()
            ),
            hint,
        )
    })
}

/// The root of the project that a file belongs to: its checkout, else its package, else the current or its own folder.
pub fn root_of(file: &Path) -> Result<PathBuf> {
    let folder = file.parent().context("a file has a folder")?;
    if let Some(repository) = find(folder)?.filter(|repository| !repository.is_bare()) {
        return top(&repository);
    }
    let current = std::env::current_dir()?;
    let package = folder.ancestors().find(|folder| folder.join("package.json").is_file());
    Ok(package.or(Some(current.as_path()).filter(|current| folder.starts_with(current))).unwrap_or(folder).to_owned())
}

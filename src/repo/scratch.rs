//! A throwaway copy of a project. Unlike a worktree, it shares no git configuration with the checkout, so it holds no
//! credential, and what runs in it cannot set one of the checkout's hooks or helpers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Repository;
use super::committed::Committed;
use super::git::Git;
use super::index::ThrowawayIndex;
use crate::files::write_atomic;
use crate::paths::normalized;
use crate::process::TemporaryFolder;

pub struct Scratch {
    pub root: PathBuf,
    folder: TemporaryFolder,
}

impl Scratch {
    pub fn empty() -> Result<Scratch> {
        let folder = TemporaryFolder::new()?;
        for name in ["copy", "home", "tmp"] {
            std::fs::create_dir(folder.path().join(name))?;
        }
        Ok(Scratch { root: folder.path().join("copy"), folder })
    }

    /// The chosen files of a checkout or plain folder as they are on disk, ignored files aside.
    pub fn of_folder(top: &Path, is_chosen: impl Fn(&Path) -> bool) -> Result<Scratch> {
        let scratch = Scratch::empty()?;
        for path in files_in(top)?.iter().filter(|path| is_chosen(path)) {
            scratch.copy(top, path).with_context(|| format!("cannot copy {}", top.join(path).display()))?;
        }
        Ok(scratch)
    }

    /// A repository whose HEAD is the commit.
    pub fn of_commit(checkout: &Path, commit: &str) -> Result<Scratch> {
        let (scratch, original) = (Scratch::empty()?, Repository::open(checkout)?);
        original.fetch_files_of(commit)?;
        scratch.make_repository(Some(&original))?;
        scratch.check_out(commit).context("cannot copy the project")?;
        original.copy_submodules(commit, &scratch.root)?;
        Ok(scratch)
    }

    /// A repository whose HEAD is the commit, or with `None` a commit of what is on disk.
    pub fn with_history(checkout: &Path, commit: Option<&str>) -> Result<Scratch> {
        if let Some(commit) = commit {
            return Scratch::of_commit(checkout, commit);
        }
        let scratch = Scratch::of_folder(checkout, |_| true)?;
        scratch.make_repository(Repository::find(checkout)?.as_ref())?;
        commit_all(&scratch.root, "Snapshot")?;
        Ok(scratch)
    }

    pub fn check_out(&self, commit: &str) -> Result<()> {
        let check_out = Git::new(&self.root, ["checkout", "--quiet", "--force", "--detach", commit]);
        check_out.with(|job| job.env("GIT_LFS_SKIP_SMUDGE", "1")).output().map(drop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder beside the copy, to stand in for the user's home.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// A folder beside the copy, for the temporary files of what runs in it.
    pub fn temporary(&self) -> PathBuf {
        self.folder.path().join("tmp")
    }

    fn copy(&self, top: &Path, path: &Path) -> std::io::Result<()> {
        let (from, to) = (top.join(path), self.root.join(path));
        // A tracked file may have been deleted.
        let Ok(found) = from.symlink_metadata() else { return Ok(()) };
        std::fs::create_dir_all(to.with_file_name(""))?;
        if found.is_file() {
            reflink_copy::reflink_or_copy(from, to)?;
        } else if found.is_symlink() {
            let folder = from.with_file_name("");
            let target = normalized(&folder.join(from.read_link()?));
            // A link that led out of the copy would let a run write to the original.
            if target.starts_with(top)
                && let Some(relative) = pathdiff::diff_paths(target, folder)
            {
                std::os::unix::fs::symlink(Path::new(".").join(relative), to)?;
            }
        }
        Ok(())
    }

    /// Shares the original's objects, and takes over where its history ends and what it ignores.
    fn make_repository(&self, original: Option<&Repository>) -> Result<()> {
        let is_sha256 = original.is_some_and(|it| it.library().object_format() == git2::ObjectFormat::Sha256);
        let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        Git::new(&self.root, ["init", "--quiet", "--template=", format]).output()?;
        let git_folder = self.root.join(".git");
        let mut excluded = b"node_modules\n".to_vec();
        if let Some(original) = original {
            original.lend_objects(&git_folder.join("objects"))?;
            excluded.extend(std::fs::read(original.common_folder().join("info/exclude")).unwrap_or_default());
            if let Ok(ends) = std::fs::read(original.common_folder().join("shallow")) {
                write_atomic(&git_folder.join("shallow"), &ends)?;
            }
        }
        write_atomic(&git_folder.join("info/exclude"), &excluded)
    }
}

impl Repository {
    /// Fills the submodules' folders in a copy of the commit, from those that are checked out here.
    pub fn copy_submodules(&self, commit: &str, copy: &Path) -> Result<()> {
        if !self.top().join(".gitmodules").exists() {
            return Ok(());
        }
        for (path, commit) in Committed::new(self.reopen()?, commit, true)?.submodules()? {
            let (submodule, folder) = (Repository::open(&self.top().join(path))?, copy.join(path));
            std::fs::create_dir_all(&folder)?;
            let index = ThrowawayIndex::of_commit(&submodule, &commit.to_string())?.in_folder(&folder);
            index.git(&["checkout-index", "--all", "--force"]).output()?;
        }
        Ok(())
    }
}

/// From the top. A tracked file counts even if a rule would ignore it.
fn files_in(top: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(top);
    walk.hidden(false).ignore(false).parents(false).require_git(false);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    let mut paths = BTreeSet::new();
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
        paths.insert(entry.path().strip_prefix(top)?.to_owned());
    }
    if let Some(repository) = Repository::find(top)? {
        paths.extend(repository.tracked_files()?.into_iter().map(|file| file.path.into()));
    }
    Ok(paths)
}

/// Commits all that is in a folder of our own, making the repository on first use.
pub fn commit_folder(folder: &Path, message: &str) -> Result<()> {
    Git::new(folder, ["init", "--quiet", "--template=", "--initial-branch=main"]).output()?;
    commit_all(folder, message)
}

fn commit_all(folder: &Path, message: &str) -> Result<()> {
    let commit = ["-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", message];
    Git::new(folder, ["-c", "core.safecrlf=false", "add", "--all", "--force"]).output()?;
    Git::new(folder, commit).in_our_name().output().map(drop)
}

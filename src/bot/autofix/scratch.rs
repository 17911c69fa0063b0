//! A throwaway repository with the project's files. Unlike a worktree, it shares no git configuration with the
//! checkout, so it holds no credential, and what runs in it cannot set one of the checkout's hooks or helpers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::{Git, git};
use crate::repo;

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Scratch {
    /// Its HEAD is the commit, or with `None` a commit of what is on disk, ignored files aside.
    pub fn new(checkout: &Path, commit: Option<&str>) -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix("fixrelay-autofix-").tempdir()?;
        let scratch = Scratch { root: repo::canonical(folder.path())?, _folder: folder };
        let original = repo::find(checkout)?;
        let head = original.as_ref().and_then(|original| original.refname_to_id("HEAD").ok()).map(|id| id.to_string());
        let format = if commit.or(head.as_deref()).is_some_and(|id| id.len() > 40) { "sha256" } else { "sha1" };
        git(&scratch.root, ["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
        scratch.borrow_from(original.as_ref().map(git2::Repository::commondir))?;
        let commit = match commit {
            Some(commit) => commit.to_owned(),
            None => scratch.snapshot(checkout, head.as_deref())?,
        };
        let checkout = Git::new(&scratch.root, ["checkout", "--quiet", "--force", "--detach", &commit]);
        checkout.with(|job| job.env("GIT_LFS_SKIP_SMUDGE", "1")).output().context("cannot copy the project")?;
        Ok(scratch)
    }

    /// Shares the original's objects, and takes over where its history ends and what it ignores.
    fn borrow_from(&self, original: Option<&Path>) -> Result<()> {
        let write = |name: &str, bytes: &[u8]| crate::files::write_atomic(&self.root.join(".git").join(name), bytes);
        let read = |name: &str| std::fs::read(original?.join(name)).ok();
        write("info/exclude", &[b"node_modules\n".as_slice(), &read("info/exclude").unwrap_or_default()].concat())?;
        if let Some(original) = original {
            write("objects/info/alternates", original.join("objects").as_os_str().as_encoded_bytes())?;
        }
        read("shallow").map_or(Ok(()), |ends| write("shallow", &ends))
    }

    fn snapshot(&self, folder: &Path, head: Option<&str>) -> Result<String> {
        // So that a tracked file is taken even if a rule would ignore it.
        git(&self.root, ["read-tree", head.unwrap_or("--empty")])?;
        let add = Git::new(folder, ["add", "--all"]);
        add.with(|job| job.env("GIT_DIR", self.root.join(".git")).env("GIT_WORK_TREE", folder)).output()?;
        let tree = git(&self.root, ["write-tree"])?;
        let identity = ["-c", "user.name=fixrelay", "-c", "user.email=fixrelay@localhost"];
        git(&self.root, [&identity[..], &["commit-tree", "--no-gpg-sign", "-m", "Snapshot", &tree]].concat())
    }
}

//! A worktree's files as a commit, and back. The worktree's own index and HEAD are neither trusted nor changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{FileMode, Oid, Repository, Signature};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::Worktree;
use crate::process::{Git, git};
use crate::repo;

/// A file that differs between two commits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: String,
    pub is_new: bool,
}

impl Worktree {
    /// Commits the files as they are, on top of the base and on no branch. Equal files give the same commit, and
    /// unchanged files the base. Ignored files, installed packages and the paths in `left_out` do not count.
    pub fn snapshot(&self, left_out: &BTreeSet<String>) -> Result<String> {
        let list = ["ls-files", "-z", "--modified", "--others", "--exclude-standard", "--exclude=node_modules"];
        let listed = self.git_with(&self.base_index(), &list, String::new())?;
        let paths = listed.split_terminator('\0').filter(|path| !left_out.contains(*path));
        let paths: String = paths.flat_map(|path| [path, "\0"]).collect();
        if paths.is_empty() {
            return Ok(self.base.clone());
        }
        let index = self.copy_of_index(&self.base_index())?;
        let update = ["-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.git_with(&index, &update, paths)?;
        let tree = self.git_with(&index, &["write-tree"], String::new())?;
        let repository = repo::open(&self.path)?;
        let tree = repository.revparse_single(tree.trim())?.id();
        commit_tree(&repository, &self.base, tree)
    }

    /// Makes these files what they are in a commit, with the checkout's line endings. One that it lacks is deleted.
    pub fn restore<'a>(&self, commit: &str, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let repository = repo::open(&self.path)?;
        let tree = repo::commit(&repository, commit)?.tree()?;
        let mut present = String::new();
        for path in paths {
            if tree.get_path(Path::new(path)).is_ok() {
                present.extend([path, "\0"]);
            } else if self.path.join(path).symlink_metadata().is_ok() {
                std::fs::remove_file(self.path.join(path)).with_context(|| format!("cannot remove {path}"))?;
            }
        }
        if !present.is_empty() {
            let source = format!("--source={commit}");
            let restore = ["--literal-pathspecs", "restore", &source, "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.git_with(&self.copy_of_index(&self.base_index())?, &restore, present)?;
        }
        Ok(())
    }

    pub(super) fn keep_base_index(&self) -> Result<()> {
        Ok(self.copy_of_index(&self.git_folder.join("index"))?.persist(self.base_index())?)
    }

    fn base_index(&self) -> PathBuf {
        self.git_folder.join("fixrelay-index")
    }

    fn copy_of_index(&self, index: &Path) -> Result<TempPath> {
        let copy = || -> std::io::Result<TempPath> {
            let (mut from, mut to) = (std::fs::File::open(index)?, tempfile::NamedTempFile::new_in(&self.git_folder)?);
            std::io::copy(&mut from, &mut to)?;
            // Git reads a file again if it is as new as the index. A newer index would hide a quick edit.
            to.as_file().set_modified(from.metadata()?.modified()?)?;
            Ok(to.into_temp_path())
        };
        copy().with_context(|| format!("cannot copy {}", index.display()))
    }

    fn git_with(&self, index: &Path, arguments: &[&str], input: String) -> Result<String> {
        Git::new(&self.path, arguments).with(|job| job.env("GIT_INDEX_FILE", index).stdin(input)).output()
    }
}

/// The snapshot that a worktree of `base` would have, were these files written over the commit `from`.
pub fn commit_files(repository: &Path, base: &str, from: &str, files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
    let repository = repo::open(repository)?;
    let tree = repo::commit(&repository, from)?.tree()?;
    let mut update = git2::build::TreeUpdateBuilder::new();
    for (path, bytes) in files {
        let is_program = tree.get_path(Path::new(path)).is_ok_and(|entry| entry.filemode() == 0o100755);
        let mode = if is_program { FileMode::BlobExecutable } else { FileMode::Blob };
        update.upsert(path, repository.blob(bytes)?, mode)?;
    }
    commit_tree(&repository, base, update.create_updated(&repository, &tree)?)
}

fn commit_tree(repository: &Repository, base: &str, tree: Oid) -> Result<String> {
    let parent = repo::commit(repository, base)?;
    if parent.tree_id() == tree {
        return Ok(base.into());
    }
    let author = Signature::new("fixrelay", "fixrelay@localhost", &parent.time())?;
    Ok(repository.commit(None, &author, &author, "Snapshot\n", &repository.find_tree(tree)?, &[&parent])?.to_string())
}

/// A renamed file is one change for each of its names.
pub fn changes(repository: &Path, from: &str, to: &str) -> Result<Vec<Change>> {
    if from == to {
        return Ok(Vec::new());
    }
    let listed = git(repository, ["diff-tree", "-r", "-z", "--name-status", "--no-renames", from, to])?;
    let fields: Vec<&str> = listed.split_terminator('\0').collect();
    Ok(fields.chunks_exact(2).map(|pair| Change { path: pair[1].into(), is_new: pair[0] == "A" }).collect())
}

/// Writes the difference as a patch that `git apply` takes, byte for byte, and returns it.
pub fn write_patch(repository: &Path, from: &str, to: &str, file: &Path) -> Result<Vec<u8>> {
    let draft = file.with_extension("draft");
    let diff = ["diff-tree", "-p", "--binary", from, to, "--output"].map(OsStr::new);
    git(repository, diff.into_iter().chain([draft.as_os_str()]))?;
    // Git does not notice when the last of its output finds the disk full, so the patch must prove itself.
    let patch = std::fs::read(&draft)?;
    if from != to {
        Git::new(repository, ["apply", "--numstat"]).with(|job| job.stdin(patch.clone())).output()?;
    }
    std::fs::rename(&draft, file).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(patch)
}

//! Makes commits that are on no branch, and patches between them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use git2::{FileMode, Signature};

use super::index::ThrowawayIndex;
use super::repository::{PROGRAM, SUBMODULE};
use super::{FileDifference, Repository};

impl Repository {
    /// The tree of a commit, with these files as they are in a folder.
    pub fn tree_with_files(&self, commit: &str, folder: &Path, paths: &[PathBuf]) -> Result<String> {
        // Git would put a folder with that one file in the submodule's place.
        for entry in self.git(&["ls-tree", "-r", "-z", commit]).output()?.split('\0') {
            if let Some((about, submodule)) = entry.split_once('\t')
                && about.starts_with(&format!("{SUBMODULE:o} "))
                && let Some(path) = paths.iter().find(|path| path.starts_with(submodule))
            {
                bail!("{} is in a submodule, so it cannot be edited through this repository", path.display());
            }
        }
        ThrowawayIndex::of_commit(self, commit)?.in_folder(folder).tree_with_files(paths)
    }

    /// The tree of a commit, with these differences made to it.
    pub fn tree_with_differences(&self, commit: &str, differences: &[FileDifference]) -> Result<String> {
        ThrowawayIndex::of_commit(self, commit)?.tree_with_differences(differences)
    }

    /// The checkout as a commit on top of HEAD, with what is uncommitted and what a sparse checkout leaves out.
    pub fn commit_of_checkout(&self) -> Result<String> {
        let index = ThrowawayIndex::copy_of(self, &self.git_folder().join("index"))?;
        let tree = index.tree_with_files(&index.changed_files()?)?;
        self.git(&["commit-tree", "--no-gpg-sign", "-m", "Snapshot", "-p", "HEAD", &tree]).in_our_name().line()
    }

    /// Made in the user's name if git has one, which in a workflow it has not.
    pub fn commit_as_user(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        let has_name = |role| self.git(&["-c", "user.useConfigOnly=true", "var", role]).output().is_ok();
        let commit = self.git(&["commit-tree", tree, "-p", parent]).with(|job| job.stdin(message));
        if has_name("GIT_AUTHOR_IDENT") && has_name("GIT_COMMITTER_IDENT") {
            commit.line()
        } else {
            commit.in_our_name().line()
        }
    }

    /// Equal trees give the same commit, and the base's own tree the base. Stored plans rely on these ids.
    pub(super) fn snapshot_of(&self, tree: &str, base: &str) -> Result<String> {
        let library = self.library();
        let (parent, tree) = (super::commit(&library, base)?, library.revparse_single(tree)?.peel_to_tree()?);
        if parent.tree_id() == tree.id() {
            return Ok(base.into());
        }
        let author = Signature::new("fixrelay", "fixrelay@localhost", &parent.time())?;
        Ok(library.commit(None, &author, &author, "Snapshot\n", &tree, &[&parent])?.to_string())
    }

    /// The tree of a commit with these bytes as its files. It starts no process, since a search tries many edits.
    pub(super) fn tree_with_bytes(&self, commit: &str, files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
        let library = self.library();
        let tree = super::commit(&library, commit)?.tree()?;
        let mut update = git2::build::TreeUpdateBuilder::new();
        for (path, bytes) in files {
            let is_program = tree.get_path(Path::new(path)).is_ok_and(|entry| entry.filemode() as u32 == PROGRAM);
            let mode = if is_program { FileMode::BlobExecutable } else { FileMode::Blob };
            update.upsert(path, library.blob(bytes)?, mode)?;
        }
        let updated = update.create_updated(&library, &tree);
        Ok(updated.context("cannot commit the edit; a submodule's files need a plan of their own")?.to_string())
    }

    /// Writes the difference as a patch that `git apply` takes, byte for byte, and returns it.
    pub(super) fn write_patch(&self, from: &str, to: &str, file: &Path) -> Result<Vec<u8>> {
        let draft = file.with_extension("draft");
        let write = |form: &str| -> Result<Vec<u8>> {
            self.git(&["diff-tree", "-p", form, from, to, "--output"]).with(|job| job.argument(&draft)).output()?;
            Ok(std::fs::read(&draft)?)
        };
        // One NUL anywhere in a file would make a patch that nobody can read, even of lines that have none.
        let mut patch = write("--text")?;
        if patch.contains(&0) || str::from_utf8(&patch).is_err() {
            patch = write("--binary")?;
        }
        // Git does not notice when the last of its output finds the disk full, so the patch must prove itself.
        if from != to {
            self.git(&["apply", "--numstat"]).with(|job| job.stdin(patch.clone())).output()?;
        }
        std::fs::rename(&draft, file).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(patch)
    }

    /// Whether the working files hold the change from one commit to the other.
    pub fn has_applied(&self, from: &str, to: &str) -> Result<bool> {
        if self.differences(from, to)?.is_empty() {
            return Ok(true);
        }
        let folder = tempfile::tempdir()?;
        let patch = self.write_patch(from, to, &folder.path().join("change.patch"))?;
        Ok(self.git(&["apply", "--reverse", "--check"]).with(|job| job.stdin(patch)).run()?.succeeded())
    }
}

//! Builds trees in a throwaway index, so that no index of the user's is trusted or changed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::git::Git;
use super::{FileDifference, Repository};

pub(super) struct ThrowawayIndex<'a> {
    repository: &'a Repository,
    /// The files that it describes.
    files: &'a Path,
    folder: tempfile::TempDir,
}

impl<'a> ThrowawayIndex<'a> {
    fn empty(repository: &'a Repository) -> Result<ThrowawayIndex<'a>> {
        Ok(ThrowawayIndex { repository, files: repository.top(), folder: tempfile::tempdir()? })
    }

    pub fn of_commit(repository: &'a Repository, commit: &str) -> Result<ThrowawayIndex<'a>> {
        let index = ThrowawayIndex::empty(repository)?;
        index.git(&["read-tree", commit]).output()?;
        Ok(index)
    }

    /// A copy knows which files are unchanged, and which a sparse checkout leaves out.
    pub fn copy_of(repository: &'a Repository, original: &Path) -> Result<ThrowawayIndex<'a>> {
        let index = ThrowawayIndex::empty(repository)?;
        copy_index(original, &index.path())?;
        Ok(index)
    }

    /// Describes the files in another folder than the repository's own.
    pub fn in_folder(self, files: &'a Path) -> ThrowawayIndex<'a> {
        ThrowawayIndex { files, ..self }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self, arguments: &[&str]) -> Git {
        let git = self.repository.git(arguments).with(|job| job.env("GIT_INDEX_FILE", self.path()));
        if self.files == self.repository.top() {
            return git;
        }
        let git_folder = self.repository.git_folder();
        git.with(|job| job.in_folder(self.files).env("GIT_DIR", git_folder).env("GIT_WORK_TREE", self.files))
    }

    /// The files that are edited, deleted or new. Ignored files and installed packages do not count.
    pub fn changed_files(&self) -> Result<Vec<String>> {
        let list = ["ls-files", "-z", "--modified", "--others", "--exclude-standard", "--exclude=node_modules"];
        Ok(self.git(&list).output()?.split_terminator('\0').map(String::from).collect())
    }

    /// The tree that has these files as they are on disk, through git's filters.
    pub fn tree_with_files(&self, paths: &[impl AsRef<Path>]) -> Result<String> {
        let paths = paths.iter().map(|path| format!("{}\0", path.as_ref().display())).collect();
        self.tree_after(&["--add", "--remove", "--replace", "-z", "--stdin"], paths)
    }

    /// The tree that has these files as they are after their differences.
    pub fn tree_with_differences(&self, differences: &[FileDifference]) -> Result<String> {
        let entry =
            |FileDifference { path, sides: [_, (mode, id)], .. }: &FileDifference| format!("{mode:o} {id}\t{path}\0");
        self.tree_after(&["-z", "--index-info"], differences.iter().map(entry).collect())
    }

    fn tree_after(&self, update: &[&str], input: String) -> Result<String> {
        let update = [&["-c", "core.safecrlf=false", "update-index"], update].concat();
        self.git(&update).with(|job| job.stdin(input)).output()?;
        // Else a partial clone would fetch every file that it lacks.
        self.git(&["write-tree", "--missing-ok"]).line()
    }
}

pub(super) fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let copy = || {
        let (mut from, mut to) = (std::fs::File::open(from)?, std::fs::File::create(to)?);
        std::io::copy(&mut from, &mut to)?;
        // Git reads a file again if it is as new as the index. A newer index would hide a quick edit.
        to.set_modified(from.metadata()?.modified()?)
    };
    copy().with_context(|| format!("cannot copy {}", from.display()))
}

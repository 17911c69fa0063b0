//! The files that a pull request changes, and which of their lines its diff shows.

use anyhow::Result;
use serde::Deserialize;

use super::failure::{TooLarge, unless};
use super::{Forge, Pull, RepoName};
use crate::diff::{self, DiffLine, LineKind};

#[derive(Clone, Debug, Default)]
pub struct PullChanges {
    pub files: Vec<ChangedFile>,
    /// How many more files changed than the server would list. GitHub stops at 3,000.
    pub unlisted: usize,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ChangedFile {
    #[serde(rename = "filename")]
    pub path: String,
    #[serde(rename = "previous_filename")]
    pub previous_path: Option<String>,
    #[serde(default)]
    pub status: FileStatus,
    #[serde(default)]
    pub additions: usize,
    #[serde(default)]
    pub deletions: usize,
    /// The hunks, from the first `@@`. `None` if no lines changed, or if [`ChangedFile::is_too_large`].
    pub patch: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    #[serde(alias = "deleted")]
    Removed,
    Renamed,
    Copied,
    #[default]
    #[serde(other)]
    Modified,
}

impl Forge {
    /// The changed files with their patches: from the list of files where it has them, else from the whole diff.
    pub fn changes(&self, repo: &RepoName, pull: &Pull) -> Result<PullChanges> {
        let files: Vec<ChangedFile> = self.client.list(&format!("repos/{repo}/pulls/{}/files", pull.number))?;
        let total = match pull.changed_files {
            Some(total) => total,
            None => self.pull(repo, pull.number)?.changed_files.unwrap_or_default(),
        };
        let mut changes = PullChanges { unlisted: total.saturating_sub(files.len()), files };
        // Not only where lines are counted: a server may count none in a file that it did not read to the end.
        if changes.files.iter().any(|file| file.patch.is_none())
            && let Some(diff) = self.diff(repo, pull.number)?
        {
            changes.fill_from(&diff);
        }
        Ok(changes)
    }

    /// The whole diff, or `None` if it is too large for the server or for us.
    pub fn diff(&self, repo: &RepoName, number: u64) -> Result<Option<String>> {
        let suffix = if self.is_gitea() { ".diff" } else { "" };
        let diff =
            self.client.get_bytes(&format!("repos/{repo}/pulls/{number}{suffix}"), "application/vnd.github.diff");
        match unless(&[406, 422], diff) {
            Err(error) if error.is::<TooLarge>() => Ok(None),
            diff => Ok(diff?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())),
        }
    }
}

impl PullChanges {
    /// Takes missing patches from the output of `git diff`.
    fn fill_from(&mut self, whole: &str) {
        let patches = diff::hunks_by_file(whole);
        for file in self.files.iter_mut().filter(|file| file.patch.is_none()) {
            file.patch = patches.get(&file.path).map(|patch| patch.to_string());
        }
    }

    /// Whether a line of the new file lies in a hunk, and so can take a comment.
    pub fn shows(&self, path: &str, number: u32) -> bool {
        let mut lines = self.files.iter().filter(|file| file.path == path).flat_map(ChangedFile::lines);
        lines.any(|line| line.kind != LineKind::Removed && line.number == Some(number))
    }
}

impl ChangedFile {
    /// Lines changed, but the server would not say which.
    pub fn is_too_large(&self) -> bool {
        self.patch.is_none() && self.additions + self.deletions > 0
    }

    fn lines(&self) -> Vec<DiffLine<'_>> {
        diff::lines(self.patch.as_deref().unwrap_or_default())
    }

    /// The numbers and text of the lines that the pull request adds.
    pub fn added_lines(&self) -> Vec<(u32, &str)> {
        let added = self.lines().into_iter().filter(|line| line.kind == LineKind::Added);
        added.filter_map(|line| Some((line.number?, line.text.trim_end_matches('\r')))).collect()
    }
}

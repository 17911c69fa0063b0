//! The files that a pull request changes, and which of their lines its diff shows.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::{Captures, Regex};
use serde::Deserialize;

use super::failure::{TooLarge, unless};
use super::{Forge, Pull, RepoName};

#[derive(Clone, Debug, Default)]
pub struct Changes {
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
    pub fn changes(&self, repo: &RepoName, pull: &Pull) -> Result<Changes> {
        let files: Vec<ChangedFile> = self.client.list(&format!("repos/{repo}/pulls/{}/files", pull.number))?;
        let total = match pull.changed_files {
            Some(total) => total,
            None => self.pull(repo, pull.number)?.changed_files.unwrap_or_default(),
        };
        let mut changes = Changes { unlisted: total.saturating_sub(files.len()), files };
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

impl Changes {
    /// Takes missing patches from the output of `git diff`, such as a local one from the merge base.
    pub fn fill_from(&mut self, diff: &str) {
        let patches: HashMap<String, &str> = diff.split("\ndiff --git ").filter_map(path_and_patch).collect();
        for file in self.files.iter_mut().filter(|file| file.patch.is_none()) {
            file.patch = patches.get(&file.path).map(|patch| patch.trim_end_matches('\n').to_owned());
        }
    }

    /// Whether a line of the new file lies in a hunk, and so can take a comment.
    pub fn shows(&self, path: &str, line: u32) -> bool {
        self.files.iter().any(|file| file.path == path && file.hunks().any(|hunk| hunk.contains(&line)))
    }
}

impl ChangedFile {
    /// Lines changed, but the server would not say which.
    pub fn is_too_large(&self) -> bool {
        self.patch.is_none() && self.additions + self.deletions > 0
    }

    /// The lines of the new file that each hunk covers, counted from 1.
    pub fn hunks(&self) -> impl Iterator<Item = Range<u32>> {
        self.patch.iter().flat_map(|patch| patch.lines()).filter_map(new_lines_of_hunk)
    }

    /// The numbers and text of the lines that the pull request adds.
    pub fn added_lines(&self) -> Vec<(u32, &str)> {
        let mut numbers = 0..0;
        let mut added = Vec::new();
        for line in self.patch.iter().flat_map(|patch| patch.lines()) {
            if let Some(hunk) = new_lines_of_hunk(line) {
                numbers = hunk;
            } else if !line.starts_with(['-', '\\']) {
                added.extend(numbers.next().zip(line.trim_end_matches('\r').strip_prefix('+')));
            }
        }
        added
    }
}

/// Reads `@@ -1,2 +3,4 @@`.
fn new_lines_of_hunk(header: &str) -> Option<Range<u32>> {
    let range = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let start: u32 = start.parse().ok()?;
    Some(start..start.checked_add(count.parse().ok()?)?)
}

fn path_and_patch(section: &str) -> Option<(String, &str)> {
    let (header, patch) = section.split_at(section.find("\n@@ ")? + 1);
    let side = |mark| header.lines().find_map(|line| line.strip_prefix(mark)).filter(|name| *name != "/dev/null");
    let path = unquote(side("+++ ").or_else(|| side("--- "))?.trim_end_matches('\t'));
    Some((path.split_once('/')?.1.to_owned(), patch))
}

/// git writes a name with unusual characters as a C string.
fn unquote(name: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([0-3][0-7]{2}|.)").expect("a valid pattern"));
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let bytes = ESCAPE.replace_all(quoted.as_bytes(), |escape: &Captures| match &escape[1] {
        digits @ [_, _, _] if digits[0].is_ascii() => [digits.iter().fold(0, |byte, digit| byte * 8 + (digit - b'0'))],
        other => [b"abtnvfr".iter().position(|letter| *letter == other[0]).map_or(other[0], |index| 7 + index as u8)],
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

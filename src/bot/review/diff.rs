//! The changed files and their patches, worked out here, since a forge withholds large ones.

use anyhow::Result;
use git2::{Delta, DiffFindOptions, DiffOptions, Patch};

use super::Gap;
use super::sides::Sides;
use crate::forge::{ChangedFile, Changes, FileStatus};
use crate::repo::{self, DEFAULT_FILE_LIMIT};
use crate::syntax::{Project, is_source_path};

/// A file without changed lines, or one that is binary or too large, has no patch.
pub fn between(sides: &Sides) -> Result<Changes> {
    let repository = repo::open(&sides.checkout)?;
    let tree = |commit: &str| anyhow::Ok(repo::commit(&repository, commit)?.tree()?);
    let (before, mut options) = (tree(&sides.fork_point)?, DiffOptions::new());
    // Attributes could pass code off as binary.
    options.force_text(true).context_lines(12).ignore_submodules(true);
    options.include_untracked(true).recurse_untracked_dirs(true).show_untracked_content(true);
    let mut diff = match &sides.head {
        Some(head) => repository.diff_tree_to_tree(Some(&before), Some(&tree(head)?), Some(&mut options))?,
        None => repository.diff_tree_to_workdir_with_index(Some(&before), Some(&mut options))?,
    };
    diff.find_similar(Some(DiffFindOptions::new().renames(true).for_untracked(true)))?;
    let (old, new, mut files) = (sides.before()?, sides.after()?, Vec::new());
    for (index, delta) in diff.deltas().enumerate() {
        let path_of =
            |file: git2::DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
        let (previous, path) = (path_of(delta.old_file()), path_of(delta.new_file()));
        let status = match delta.status() {
            Delta::Added | Delta::Untracked => FileStatus::Added,
            Delta::Deleted => FileStatus::Removed,
            Delta::Renamed => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let is_too_large = old.size(&previous).max(new.size(&path)).is_some_and(|size| size > DEFAULT_FILE_LIMIT);
        let previous_path = (previous != path).then_some(previous);
        let mut file = ChangedFile { path, previous_path, status, additions: 0, deletions: 0, patch: None };
        if is_too_large {
            file.additions = 1;
        } else if let Some(mut patch) = Patch::from_diff(&diff, index)? {
            let bytes = patch.to_buf()?;
            let text = String::from_utf8_lossy(&bytes);
            // One stray NUL must not hide code.
            let is_binary = text.contains('\0') && !is_source_path(&file.path);
            file.patch = text.find("\n@@ ").filter(|_| !is_binary).map(|start| text[start + 1..].to_owned());
        }
        files.push(file);
    }
    Ok(Changes { files, unlisted: 0 })
}

/// The changed files that are too large to compare, and the code that does not parse.
pub fn unreadable(sides: &Sides, diff: &Changes) -> Result<Vec<Gap>> {
    let after = Project::new(sides.after()?);
    let problem = |file: &ChangedFile| match file.patch {
        _ if file.is_too_large() => Some(format!("too large: over {} MiB", DEFAULT_FILE_LIMIT >> 20)),
        Some(_) if is_source_path(&file.path) => {
            after.module(&file.path).err().map(|error| error.root_cause().to_string())
        }
        _ => None,
    };
    let kept = diff.files.iter().filter(|file| file.status != FileStatus::Removed);
    Ok(kept.filter_map(|file| Some(Gap::new(&file.path, problem(file)?))).collect())
}

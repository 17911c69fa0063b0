//! The changed files and their patches, worked out here, since a forge withholds large ones.

use anyhow::{Context, Result};

use super::Gap;
use super::sides::Sides;
use crate::forge::{ChangedFile, FileStatus, PullChanges};
use crate::repo::{DEFAULT_FILE_LIMIT, Entry, Tree};
use crate::syntax::{Project, is_source_path};
use crate::{diff, files};

/// Enough unchanged lines around a change for a model to see the function that it is in.
const CONTEXT_LINES: usize = 12;

/// A file without changed lines, or one that is binary or too large, has no patch.
pub fn between(sides: &Sides) -> Result<PullChanges> {
    let (before, after, mut files) = (sides.before()?, sides.after()?, Vec::new());
    let mut names = Vec::new();
    for difference in sides.differences()? {
        if difference.has_submodule() {
            names.extend(changed_in_submodule(&before, &after, &difference.path)?);
        }
        let status = match difference.previous_path {
            Some(_) => FileStatus::Renamed,
            None if difference.is_new() => FileStatus::Added,
            None if difference.is_removed() => FileStatus::Removed,
            None => FileStatus::Modified,
        };
        names.push((difference.path, difference.previous_path, status));
    }
    for (path, previous_path, status) in names {
        let mut file = ChangedFile { path, previous_path, status, additions: 0, deletions: 0, patch: None };
        let old_path = file.previous_path.as_ref().unwrap_or(&file.path);
        if before.size(old_path).max(after.size(&file.path)).is_some_and(|size| size > DEFAULT_FILE_LIMIT) {
            file.additions = 1;
        } else {
            let (old, new) = (text_of(&before, old_path)?, text_of(&after, &file.path)?);
            // One stray NUL must not hide code.
            let is_binary = (old.contains('\0') || new.contains('\0')) && !is_source_path(&file.path);
            if old != new && !is_binary {
                file.patch = Some(diff::hunks(&old, &new, CONTEXT_LINES));
            }
        }
        files.push(file);
    }
    Ok(PullChanges { files, unlisted: 0 })
}

/// The new and edited files of a submodule, if it is checked out.
fn changed_in_submodule(
    before: &Tree,
    after: &Tree,
    folder: &str,
) -> Result<Vec<(String, Option<String>, FileStatus)>> {
    let prefix = format!("{folder}/");
    let mut changed = Vec::new();
    for path in after.committed_files()?.into_iter().filter(|path| path.starts_with(&prefix)) {
        match before.committed_object(path) {
            None => changed.push((path.into(), None, FileStatus::Added)),
            old if old != after.committed_object(path) => changed.push((path.into(), None, FileStatus::Modified)),
            _ => {}
        }
    }
    Ok(changed)
}

/// As git compares it: a link is the path that it holds, and what is no file is empty.
fn text_of(tree: &Tree, path: &str) -> Result<String> {
    let place = tree.root().join(path);
    Ok(match tree.committed_entry(path) {
        Some(Entry::File) => files::decode(&tree.read_absolute(&place)?).0.into_owned(),
        Some(Entry::Link) => tree.read_link(&place)?.to_string_lossy().into_owned(),
        _ => String::new(),
    })
}

/// The changed files that are too large to compare, and the changed code that is not read or does not parse.
pub fn unreadable(sides: &Sides, diff: &PullChanges) -> Result<Vec<Gap>> {
    let after = Project::new(sides.after()?);
    let unread = &after.tree().context("a commit has a tree")?.listing()?.unread;
    let problem = |file: &ChangedFile| match file.patch {
        _ if file.is_too_large() => Some(format!("too large: over {} MiB", DEFAULT_FILE_LIMIT >> 20)),
        Some(_) if after.is_source(&file.path) => match after.module(&file.path) {
            Ok(module) => module.unread().first().cloned(),
            Err(error) => Some(error.root_cause().to_string()),
        },
        _ => unread.iter().find(|(path, _)| *path == file.path).map(|(_, reason)| reason.clone()),
    };
    let kept = diff.files.iter().filter(|file| file.status != FileStatus::Removed);
    Ok(kept.filter_map(|file| Some(Gap::new(&file.path, problem(file)?))).collect())
}

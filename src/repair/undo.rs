//! Remembers the patches of each repair, for `fix --undo`.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::project;
use crate::edit::Patch;
use crate::error::advise;
use crate::files;

const REPAIRS_KEPT: usize = 20;

/// A project's repairs, oldest first, each with its patches in order. A patch carries the format's version.
type UndoJournal = Vec<Vec<Patch>>;

/// Applies a patch as the next of those that one repair has applied.
pub(super) fn apply(applied: &mut Vec<Patch>, patch: &Patch) -> Result<()> {
    let (path, mut journal) = open(&patch.root)?;
    let before = journal.clone();
    journal.pop_if(|last| last == applied);
    applied.push(patch.clone());
    journal.push(applied.clone());
    // Written first, so that no edit is ever without its way back.
    files::write_json(&path, &&journal[journal.len().saturating_sub(REPAIRS_KEPT)..])?;
    patch.apply().or_else(|error| files::write_json(&path, &before).and(Err(error)))
}

/// Takes back the latest repair in the folder's project, and returns the files restored.
pub fn undo(folder: &Path) -> Result<Vec<PathBuf>> {
    let (path, mut journal) = open(&project::root(folder).canonicalize()?)?;
    let mut patches = journal
        .pop()
        .ok_or_else(|| advise("there is no patch to undo here", "run it in the project that was patched"))?;
    let mut restored = Vec::new();
    while let Some(patch) = patches.pop() {
        patch.undo().with_context(|| format!("cannot undo the patch, whose old text is in {}", path.display()))?;
        restored.extend(patch.files.into_iter().map(|file| file.path));
        files::write_json(&path, &journal.iter().chain([&patches]).filter(|it| !it.is_empty()).collect::<Vec<_>>())?;
    }
    restored.sort();
    restored.dedup();
    Ok(restored)
}

fn open(root: &Path) -> Result<(PathBuf, UndoJournal)> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir).context("HOME is not set")?.join("fixrelay/undo");
    // It holds copies of the user's files.
    let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.with_context(|| format!("cannot make {}", folder.display()))?;
    let path = folder.join(format!("{}.json", &blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..16]));
    let journal = if path.exists() { files::read_json(&path)? } else { UndoJournal::new() };
    Ok((path, journal))
}

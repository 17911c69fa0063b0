//! Exact-match edits, applied all or nothing.
//!
//! [`plan`] only reads. The [`Patch`] that it returns can be shown, applied, stored and undone.

mod bytes;
mod hunk;
mod place;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

pub use bytes::splice;
pub use hunk::Hunk;

use crate::files::{self, INPUT_LIMIT, write_atomic};
use crate::{diff, stored};

/// Tells a model how to write hunks. Their schema is that of [`Hunk`].
pub const HUNK_INSTRUCTIONS: &str = "Each edit has `file` (relative to the project's root), `search` (text copied \
    exactly from the file, without line numbers, long enough to occur only once) and `replace`. Edits apply in order. \
    To create a file, leave `search` empty. Change as little as possible.";

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    version: u32,
    pub root: PathBuf,
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the root, with links resolved.
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<FileContent>,
    pub after: FileContent,
}

/// A file's exact bytes, stored as text if they are UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FileContent {
    Text(String),
    Bytes(Vec<u8>),
}

impl FileContent {
    fn of(bytes: Vec<u8>) -> FileContent {
        String::from_utf8(bytes).map_or_else(|error| FileContent::Bytes(error.into_bytes()), FileContent::Text)
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            FileContent::Text(text) => text.as_bytes(),
            FileContent::Bytes(bytes) => bytes,
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            FileContent::Text(text) => text.into(),
            FileContent::Bytes(bytes) => files::decode(bytes).0,
        }
    }
}

/// Works out what the hunks do to the files below `root`. An error is worded so that a model can act on it.
///
/// `guard` may refuse a path. It sees each one relative to the root, both as written and with links resolved.
pub fn plan(root: &Path, hunks: &[Hunk], guard: impl Fn(&Path) -> Result<()>) -> Result<Patch> {
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let mut files: Vec<FileChange> = Vec::new();
    for (index, hunk) in hunks.iter().enumerate() {
        let mut add = || -> Result<()> {
            let path = place::resolve(&root, Path::new(&hunk.file), &guard)?;
            if let Some(change) = files.iter_mut().find(|change| change.path == path) {
                change.after = FileContent::of(hunk.apply_to(Some(change.after.bytes()))?);
            } else {
                let before = read(&root.join(&path))?;
                let after = FileContent::of(hunk.apply_to(before.as_ref().map(FileContent::bytes))?);
                files.push(FileChange { path, before, after });
            }
            Ok(())
        };
        add().with_context(|| format!("edit {} of {}", index + 1, hunk.file))?;
    }
    files.retain(|change| change.before.as_ref() != Some(&change.after));
    if files.is_empty() {
        bail!("the edits change nothing");
    }
    Ok(Patch { version: VERSION, root, files })
}

/// The guard that refuses nothing more than [`plan`] itself does.
pub fn any_path(_: &Path) -> Result<()> {
    Ok(())
}

impl Patch {
    /// Writes every file or none. Refuses if one has changed since it was planned.
    pub fn apply(&self) -> Result<()> {
        self.switch(|change| (change.before.as_ref(), Some(&change.after)))
    }

    /// Puts every file back, or none. Refuses if one has changed since it was patched.
    pub fn undo(&self) -> Result<()> {
        self.switch(|change| (Some(&change.after), change.before.as_ref()))
    }

    /// A unified diff. For UTF-8 files, `git apply` takes it.
    pub fn diff(&self) -> String {
        let diffs = self.files.iter().map(|FileChange { path, before, after }| {
            diff::unified(path, before.as_ref().map(FileContent::text).as_deref(), &after.text())
        });
        diffs.collect()
    }

    fn switch(&self, from_and_to: impl Fn(&FileChange) -> (Option<&FileContent>, Option<&FileContent>)) -> Result<()> {
        stored::check_version(self.version, VERSION).context("cannot use the patch")?;
        for change in &self.files {
            let moved = place::resolve(&self.root, &change.path, &any_path)? != change.path;
            if moved || read(&self.root.join(&change.path))?.as_ref() != from_and_to(change).0 {
                bail!("{} has changed in the meantime, so no file was touched", change.path.display());
            }
        }
        for (done, change) in self.files.iter().enumerate() {
            if let Err(error) = self.write(change, from_and_to(change).1) {
                for change in &self.files[..done] {
                    self.write(change, from_and_to(change).0).with_context(|| format!("{error:#}; then"))?;
                }
                return Err(error);
            }
        }
        Ok(())
    }

    fn write(&self, change: &FileChange, content: Option<&FileContent>) -> Result<()> {
        let path = self.root.join(&change.path);
        if let Some(content) = content {
            return write_atomic(&path, content.bytes());
        }
        std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        // As git does, drop the folders that this leaves empty.
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            std::fs::remove_dir(folder).ok();
        }
        Ok(())
    }
}

/// `None` if the file does not exist.
fn read(path: &Path) -> Result<Option<FileContent>> {
    match std::fs::metadata(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => bail!("{} is not a file", path.display()),
        Ok(found) if found.len() > INPUT_LIMIT => bail!("{} is over {} MiB", path.display(), INPUT_LIMIT >> 20),
        _ => Ok(Some(FileContent::of(std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))),
    }
}

#[cfg(test)]
mod tests;

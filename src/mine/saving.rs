//! Puts witnesses into a folder that may hold other files. None of those is ever replaced.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Fix;
use crate::witness::{Version, Witness};

/// Where the fix's witness now is. One from an earlier run stays as it is, since it may have been edited.
pub fn save(fix: &Fix, folder: &Path) -> Result<PathBuf> {
    let (path, exists) = place_of(fix, folder);
    if !exists {
        let write = || -> Result<()> {
            // A kill leaves a hidden file, which no audit reads, and never half a witness.
            let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
            file.write_all(&text_of(fix)?)?;
            file.persist_noclobber(&path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}

pub enum Withdrawn {
    Removed(PathBuf),
    /// It is not as this run would have written it.
    Left(PathBuf),
}

/// For a fix that no longer holds, whose witness from an earlier run would accuse good code.
pub fn withdraw(fix: &Fix, folder: &Path) -> Result<Option<Withdrawn>> {
    let (path, true) = place_of(fix, folder) else { return Ok(None) };
    if std::fs::read(&path)? != text_of(fix)? {
        return Ok(Some(Withdrawn::Left(path)));
    }
    std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    Ok(Some(Withdrawn::Removed(path)))
}

/// The first name that is free or has this fix's witness, and whether it has.
fn place_of(fix: &Fix, folder: &Path) -> (PathBuf, bool) {
    let (mut path, mut number) = (folder.join(format!("{}.json", fix.name)), 1);
    while path.symlink_metadata().is_ok() {
        if path.is_file() && Witness::load(&path).is_ok_and(|witness| is_of(fix, &witness)) {
            return (path, true);
        }
        number += 1;
        path = folder.join(format!("{}-{number}.json", fix.name));
    }
    (path, false)
}

fn is_of(fix: &Fix, witness: &Witness) -> bool {
    let place = |version: &Version| (version.commit.clone(), version.file.clone(), version.line, version.column);
    witness.source.as_ref().is_some_and(|source| place(&source.after) == place(&fix.source().after))
}

fn text_of(fix: &Fix) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(&fix.witness)? + "\n").into())
}

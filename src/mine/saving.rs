//! Puts witnesses into a folder that may hold other files. None of those is ever replaced.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Fix;
use crate::error::advise;
use crate::witness::Witness;

pub struct WitnessFolder {
    path: PathBuf,
    saved: Vec<Saved>,
}

struct Saved {
    file: PathBuf,
    change: Change,
    /// This run has a fix that holds, and that it is the witness of.
    is_in_use: bool,
}

/// Tells one fix from another without its commit's id, which a rebase changes.
#[derive(PartialEq)]
struct Change {
    file: String,
    function: String,
    edited_lines: Vec<String>,
}

pub enum Withdrawn {
    Removed(PathBuf),
    /// It is not as this run would have written it.
    Left(PathBuf),
}

impl WitnessFolder {
    /// Makes it if need be.
    pub fn open(path: &Path) -> Result<WitnessFolder> {
        let refusal =
            |error| advise(format!("cannot make the folder {}: {error}", path.display()), "name another folder");
        let entries = std::fs::create_dir_all(path).and_then(|()| path.read_dir()).map_err(refusal)?;
        let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json") && file.is_file());
        files.sort();
        let saved =
            |file: PathBuf| Some(Saved { change: Change::of(&Witness::load(&file).ok()?)?, file, is_in_use: false });
        Ok(WitnessFolder { path: path.into(), saved: files.into_iter().filter_map(saved).collect() })
    }

    /// Where the fix's witness now is. One from an earlier run stays as it is, since it may have been edited.
    pub fn save(&mut self, fix: &Fix) -> Result<PathBuf> {
        if let Some(saved) = self.unused_witness_of(fix) {
            saved.is_in_use = true;
            return Ok(saved.file.clone());
        }
        let file = self.free_name(&fix.name);
        self.write(&file, &text_of(fix)?).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    }

    /// For a fix that no longer holds, whose witness from an earlier run would accuse good code. Those that hold must
    /// be saved first, since the same change may have been made twice.
    pub fn withdraw(&mut self, fix: &Fix) -> Result<Option<Withdrawn>> {
        let Some(file) = self.unused_witness_of(fix).map(|saved| saved.file.clone()) else { return Ok(None) };
        self.saved.retain(|saved| saved.file != file);
        if std::fs::read(&file).ok() != Some(text_of(fix)?) {
            return Ok(Some(Withdrawn::Left(file)));
        }
        std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        Ok(Some(Withdrawn::Removed(file)))
    }

    fn unused_witness_of(&mut self, fix: &Fix) -> Option<&mut Saved> {
        let change = Change::of(&fix.witness)?;
        self.saved.iter_mut().find(|saved| !saved.is_in_use && saved.change == change)
    }

    fn free_name(&self, stem: &str) -> PathBuf {
        let (mut file, mut number) = (self.path.join(format!("{stem}.json")), 1);
        while file.symlink_metadata().is_ok() {
            number += 1;
            file = self.path.join(format!("{stem}-{number}.json"));
        }
        file
    }

    /// A kill leaves a hidden file, which no audit reads, and never half a witness.
    fn write(&self, file: &Path, text: &[u8]) -> Result<()> {
        let mut hidden = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(&self.path)?;
        hidden.write_all(text)?;
        hidden.persist_noclobber(file)?;
        Ok(())
    }
}

impl Change {
    fn of(witness: &Witness) -> Option<Change> {
        let source = witness.source.as_ref()?;
        let edited_lines = source.diff.lines().filter(|line| line.starts_with(['+', '-'])).map(String::from).collect();
        Some(Change { file: source.after.file.clone(), function: source.after.function.clone(), edited_lines })
    }
}

fn text_of(fix: &Fix) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(&fix.witness)? + "\n").into())
}

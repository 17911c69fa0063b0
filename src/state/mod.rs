//! A run's folder: its witness, its probes, and whatever later commands add. Every write replaces one whole file.

mod findings;
mod record;
mod runs;
mod searches;
pub mod siblings;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use findings::{History, RunFindings};
pub use runs::{all_runs, runs_folder};

use crate::error::{Code, advise};
use crate::files;
use crate::witness::Witness;

/// Covers the layout of the folder and every file in it.
pub const FORMAT_VERSION: u32 = 1;

pub struct State {
    folder: PathBuf,
    marker: Marker,
}

/// `run.json`, which makes a folder a run.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marker {
    version: u32,
    created: String,
    witness_hash: String,
    /// The project that the run was started in. Early runs do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<PathBuf>,
}

impl State {
    /// The absolute path that a new run would have. It must be free, and outside the repositories.
    pub fn new_folder(named: Option<&Path>, repos: &[&Path]) -> Result<PathBuf> {
        let folder = match named {
            Some(named) => resolved(named)?,
            None => resolved(&runs_folder()?)?
                .join(humantime::format_rfc3339_micros(SystemTime::now()).to_string().replace(':', "")),
        };
        if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(advise(
                format!("the state folder {} already exists", folder.display()),
                "name a new one; evidence is never overwritten",
            ));
        }
        check_outside(&folder, repos)?;
        Ok(folder)
    }

    /// Makes the whole run or nothing. `folder` comes from [`State::new_folder`].
    pub fn create(folder: PathBuf, witness: &Witness) -> Result<State> {
        let json = serde_json::to_vec_pretty(witness)?;
        let created = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let witness_hash = blake3::hash(&json).to_hex().to_string();
        // JSON cannot hold a path that is not text.
        let project = runs::current_project().filter(|project| project.to_str().is_some());
        let marker = Marker { version: FORMAT_VERSION, created, witness_hash, project };
        let write = || -> Result<()> {
            let parent = folder.parent().context("it has no parent")?;
            std::fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().prefix(".fixrelay-").tempdir_in(parent)?;
            std::fs::write(draft.path().join("witness.json"), &json)?;
            files::write_json(&draft.path().join("run.json"), &marker)?;
            Ok(std::fs::rename(draft.path(), &folder)?)
        };
        write().with_context(|| format!("cannot make the state folder {}", folder.display()))?;
        Ok(State { folder, marker })
    }

    /// The named run, or else [`State::latest`].
    pub fn open(named: Option<&Path>) -> Result<State> {
        let folder = match named {
            Some(named) => resolved(named)?,
            None => return State::latest()?.ok_or_else(runs::no_latest_run),
        };
        if !is_run(&folder) {
            return Err(siblings::not_a_run(&folder));
        }
        let marker = crate::stored::read_json(&folder.join("run.json"), FORMAT_VERSION)?;
        Ok(State { folder, marker })
    }

    /// The run for a witness file: the named one, or this project's latest if it has this very witness, else a new one.
    pub fn for_witness(named: Option<&Path>, witness: &Witness) -> Result<State> {
        let hash = blake3::hash(&serde_json::to_vec_pretty(witness)?).to_hex();
        let existing = if named.is_some() { State::open(named).ok() } else { State::latest_of_this_project()? };
        match existing {
            Some(state) if state.marker.witness_hash == *hash => Ok(state),
            Some(state) if named.is_some() && state.witness().is_ok_and(|own| own.hash() == witness.hash()) => {
                Ok(state)
            }
            Some(state) if named.is_some() => Err(advise(
                format!("{} belongs to a run with a different witness", state.folder.display()),
                "name a new state folder",
            )),
            _ => State::create(State::new_folder(named, &[])?, witness),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn created(&self) -> &str {
        &self.marker.created
    }

    pub fn check_outside(&self, repos: &[&Path]) -> Result<()> {
        check_outside(&self.folder, repos)
    }

    pub fn witness(&self) -> Result<Witness> {
        let path = self.folder.join("witness.json");
        let text = files::read_text(&path)?;
        if *blake3::hash(text.as_bytes()).to_hex() != self.marker.witness_hash {
            let hint = "to change cases, edit a copy and pass it with --witness or --cases";
            return Err(Code::Tampered.advise(format!("{} was changed after it was captured", path.display()), hint));
        }
        Witness::parse(&text)
    }

    /// Waits until no other command holds the lock of this name. It is released when dropped, or when we die.
    pub fn lock(&self, name: &str) -> Result<File> {
        let file = self.lock_file(name)?;
        file.lock()?;
        Ok(file)
    }

    /// Like [`State::lock`], but `None` at once if another command holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.lock_file(name)?;
        Ok(file.try_lock().is_ok().then_some(file))
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        File::create(self.folder.join(format!("{name}.lock")))
            .with_context(|| format!("cannot lock {}", self.folder.display()))
    }
}

fn is_run(folder: &Path) -> bool {
    folder.join("run.json").exists()
}

fn check_outside(folder: &Path, repos: &[&Path]) -> Result<()> {
    match repos.iter().find(|repo| folder.starts_with(repo)) {
        Some(repo) => {
            let cause = format!("the state folder {} is inside {}", folder.display(), repo.display());
            Err(advise(cause, "pass a --state that is outside every repository involved"))
        }
        None => Ok(()),
    }
}

/// The path without links, though its end may not exist yet.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).context("no part of the path exists")?;
    Ok(existing.canonicalize()?.components().chain(path.strip_prefix(existing)?.components()).collect())
}

//! The runs that nobody named a folder for, and which of them is the latest for the project that the user is in.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::State;
use crate::error::{Code, advise};

/// Where runs go when no folder is named.
pub fn runs_folder() -> Result<PathBuf> {
    let base = dirs::state_dir()
        .or_else(dirs::data_local_dir)
        .ok_or_else(|| advise("there is no home folder to keep runs in", "pass --state DIR"))?;
    Ok(base.join("fixrelay/runs"))
}

/// The folders in [`runs_folder`], newest first.
pub fn all_runs() -> Result<Vec<PathBuf>> {
    let entries = runs_folder()?.read_dir().into_iter().flatten().flatten();
    // A run that is still being made has a name that starts with a dot.
    let whole = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut folders: Vec<PathBuf> = whole.map(|entry| entry.path()).collect();
    folders.sort_by(|a, b| b.cmp(a));
    Ok(folders)
}

/// The checkout around the current folder, else the package, else that folder itself.
pub(super) fn current_project() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let around = |name: &str| here.ancestors().find(|folder| folder.join(name).exists());
    Some(around(".git").or_else(|| around("package.json")).unwrap_or(&here).to_owned())
}

impl State {
    /// Those of [`all_runs`] that can be opened.
    pub fn all() -> Result<impl Iterator<Item = State>> {
        Ok(all_runs()?.into_iter().filter_map(|folder| State::open(Some(&folder)).ok()))
    }

    /// This project's latest run. Where it has none, another's will do only if no third project has runs too.
    pub fn latest() -> Result<Option<State>> {
        if let Some(own) = State::latest_of_this_project()? {
            return Ok(Some(own));
        }
        let mut runs = State::all()?;
        Ok(runs.next().filter(|latest| {
            let project = latest.project();
            runs.all(|other| other.project() == project)
        }))
    }

    /// A run belongs to the project that it was started in, to that of its fix, and to its own worktrees.
    pub(super) fn latest_of_this_project() -> Result<Option<State>> {
        let Some(here) = current_project() else { return Ok(None) };
        if let Some(run) = run_of_worktree(&here) {
            return State::open(Some(run)).map(Some);
        }
        let here = Some(here);
        Ok(State::all()?.find(|run| run.marker.project == here || run.project() == here))
    }

    /// The repository with the run's fix, else the project that it was started in.
    pub fn project(&self) -> Option<PathBuf> {
        let source = self.witness().ok().and_then(|witness| witness.source?.repo);
        source.or_else(|| self.marker.project.clone())
    }
}

/// A plan's worktree is `RUN/plans/ID/worktree`.
fn run_of_worktree(folder: &Path) -> Option<&Path> {
    folder.ancestors().nth(3).filter(|run| folder.starts_with(run.join("plans")) && super::is_run(run))
}

pub(super) fn no_latest_run() -> anyhow::Error {
    let runs: Vec<String> = all_runs().unwrap_or_default().iter().map(|run| run.display().to_string()).collect();
    if !runs.is_empty() {
        let hint = "start one with `fixrelay capture`, or pass --state DIR; `fixrelay clean --list` shows every run";
        return Code::NoRun.offer("this project has no run yet", hint, runs);
    }
    Code::NoRun
        .advise("there is no run yet", "start one with `fixrelay capture`, or pass --state DIR or --witness FILE")
}

//! Lists runs, and removes them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Workspace;
use crate::error::{Advice, advise};
use crate::relay::Plan;
use crate::relay::clean::remove_run;
use crate::report::witness_title;
use crate::state::{State, all_runs, runs_folder};

/// List or remove runs: the folders that hold a witness, its results and its worktrees
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A run's folder, or its name as --list shows it
    pub run: Option<PathBuf>,
    /// Further runs
    pub runs: Vec<PathBuf>,
    /// Remove the runs of every project, except those made with --state
    pub all: bool,
    /// The same, but only those that began longer ago than this, such as 30d
    pub older_than: Option<String>,
    /// Remove nothing, and list the runs; with none named, all except those made with --state
    pub list: bool,
    /// Remove a run even if edits, files or commits in its worktrees would be lost
    pub force: bool,
}

#[derive(Default, Serialize)]
pub struct Cleaned {
    /// The first run that was removed.
    pub removed: Option<PathBuf>,
    /// How many plans were removed in all.
    pub plans: usize,
    pub runs: Vec<RunEntry>,
}

#[derive(Default, Serialize)]
pub struct RunEntry {
    pub state: PathBuf,
    pub created: Option<String>,
    pub project: Option<PathBuf>,
    pub witness: Option<String>,
    pub plans: usize,
    pub bytes: u64,
    pub removed: bool,
    /// Why it could not be opened, or was not removed.
    pub problem: Option<Advice>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Cleaned> {
    let named = request.named_runs(workspace)?;
    let is_one_named = named.len() == 1;
    let folders = if named.is_empty() { request.default_runs()? } else { named };
    let mut cleaned = Cleaned::default();
    // One run that cannot be removed does not stop the others.
    for mut entry in folders.par_iter().map(|folder| entry(folder)).collect::<Vec<_>>() {
        if !request.list {
            match State::open(Some(&entry.state)).and_then(|state| remove_run(&state, request.force)) {
                Ok(plans) => {
                    entry.removed = true;
                    cleaned.plans += plans;
                    cleaned.removed.get_or_insert_with(|| entry.state.clone());
                }
                Err(error) if is_one_named => return Err(error),
                Err(error) => entry.problem = Some(Advice::of(&error)),
            }
        }
        cleaned.runs.push(entry);
    }
    Ok(cleaned)
}

impl Request {
    fn named_runs(&self, workspace: &Workspace) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for name in self.run.iter().chain(&self.runs) {
            let among_default =
                runs_folder().map(|runs| runs.join(name)).ok().filter(|run| !name.exists() && run.exists());
            folders.push(among_default.unwrap_or_else(|| name.clone()));
        }
        let ways = [!folders.is_empty(), workspace.state.is_some(), self.all || self.older_than.is_some()];
        match ways.iter().filter(|is_used| **is_used).count() {
            0 if !self.list => Err(advise(
                "no run is named",
                "`fixrelay clean --list` shows them; name some, or pass --all or --older-than",
            )),
            0 | 1 => Ok(folders.into_iter().chain(workspace.state.clone()).collect()),
            _ => Err(advise(
                "the runs to remove are chosen in more than one way",
                "give RUN, --state, or --all or --older-than",
            )),
        }
    }

    fn default_runs(&self) -> Result<Vec<PathBuf>> {
        let Some(text) = &self.older_than else { return all_runs() };
        let least_age = humantime::parse_duration(text).map_err(|_| {
            advise(format!("`{text}` is not a duration"), "give a number and a unit, such as 30d or 12h")
        })?;
        let age = |run: &State| humantime::parse_rfc3339(run.created()).ok()?.elapsed().ok();
        let old = State::all()?.filter(|run| age(run).is_some_and(|age| age > least_age));
        Ok(old.map(|run| run.folder().into()).collect())
    }
}

fn entry(folder: &Path) -> RunEntry {
    let state = match State::open(Some(folder)) {
        Ok(state) => state,
        Err(error) => {
            return RunEntry { state: folder.into(), problem: Some(Advice::of(&error)), ..RunEntry::default() };
        }
    };
    let files = WalkDir::new(state.folder()).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    RunEntry {
        state: state.folder().into(),
        created: Some(state.created().into()),
        project: state.project(),
        witness: state.witness().ok().as_ref().map(witness_title),
        plans: Plan::all(&state).map_or(0, |plans| plans.len()),
        bytes: files.map(|file| file.len()).sum(),
        ..RunEntry::default()
    }
}

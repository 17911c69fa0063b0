//! Removes a run.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::error::advise;
use crate::relay::clean::remove_run;
use crate::state::{State, runs_folder};

/// Remove a run's evidence, with its worktrees and refs
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The run's state folder, or its name among the default runs
    pub run: Option<PathBuf>,
    /// Remove it even if a worktree has edits that its original lacks
    pub force: bool,
}

#[derive(Serialize)]
pub struct Cleaned {
    pub removed: PathBuf,
    pub plans: usize,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Cleaned> {
    let folder = match (request.run.clone(), &workspace.state) {
        (Some(name), None) if !name.exists() && runs_folder()?.join(&name).exists() => runs_folder()?.join(name),
        (Some(folder), None) => folder,
        (None, Some(folder)) => folder.clone(),
        (Some(_), Some(_)) => return Err(advise("the run is named twice", "give RUN or --state, not both")),
        (None, None) => {
            let latest = State::latest()?.map(|latest| format!("; the latest is {}", latest.display()));
            return Err(advise("no run is named", format!("name its state folder{}", latest.unwrap_or_default())));
        }
    };
    let state = State::open(Some(&folder))?;
    Ok(Cleaned { removed: state.folder().into(), plans: remove_run(&state, request.force)? })
}

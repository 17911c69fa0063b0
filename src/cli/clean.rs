//! `fixrelay clean`.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Common, Exit};
use crate::error::advise;
use crate::relay::clean::remove_run;
use crate::state::{State, runs_folder};
use crate::text::{count, one_line};

/// Remove a run's evidence, with its worktrees and refs
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay clean ~/runs/csv")]
pub struct Request {
    /// The run's state folder, or its name among the default runs
    #[arg(value_name = "RUN")]
    pub run: Option<PathBuf>,
    /// Remove it even if a worktree has edits that its original lacks
    #[arg(long)]
    pub force: bool,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let folder = match (request.run, &common.state) {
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
    let plans = remove_run(&state, request.force)?;
    let folder = state.folder().to_string_lossy();
    common.print(&json!({ "removed": folder, "plans": plans }), |_| {
        format!("Removed {}, with {}.", one_line(&folder), count(plans, "plan"))
    })?;
    Ok(Exit::Done)
}

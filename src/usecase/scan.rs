//! Lists functions without running any.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::discover::Query;
use crate::discover::scan::{Scan, scan};
use crate::state::State;

/// List the functions that look most like the witness's buggy function, without running any
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// Repositories, worktrees, plain folders or single files
    pub repos: Vec<PathBuf>,
    /// Use a witness file instead of the run's witness
    pub witness: Option<PathBuf>,
    /// List only the best N [default: 30 as text, all as JSON]
    pub limit: Option<usize>,
    pub limits: LimitOptions,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Scan> {
    let witness = match &request.witness {
        Some(file) => Some(crate::audit::witnesses::load_one(file)?),
        None if workspace.state.is_none() && State::latest()?.is_none() => None,
        None => Some(workspace.open_run(None)?.1),
    };
    let fleet = workspace.open_fleet(&request.repos, &request.limits)?;
    scan(witness.as_ref().map(Query::new).as_ref(), &fleet, request.limit, &*workspace.user.progress("Scanning"))
}

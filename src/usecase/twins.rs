//! Groups the functions that do one job.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::engine::Engine;
use crate::twins::{self, Twins};

/// Group the functions that do one job however they are written, and show the inputs on which they disagree
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// Repositories, worktrees, plain folders or single files
    pub repos: Vec<PathBuf>,
    /// Show only the largest N groups [default: 10 as text, all as JSON and HTML]
    pub limit: Option<NonZeroUsize>,
    /// Only `memoryMb`, `outputKib` and `fileMib` apply
    pub limits: LimitOptions,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Twins> {
    let fleet = workspace.open_fleet(&request.repos, &request.limits)?;
    let (engine, limit) = (Engine::new(request.limits.limits())?, request.limit.map(usize::from));
    twins::find(&engine, &fleet, limit, &*workspace.user.progress("Running"))
}

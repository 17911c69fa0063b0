//! Makes a plan for probes of the run.

use std::num::NonZeroU64;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::plans::PlanResult;
use crate::checks::Checks;
use crate::discover::Probe;
use crate::engine::Engine;
use crate::error::Code;
use crate::relay::{Preparation, prepare};

/// Make a plan: a git worktree in which to fix a buggy copy, where tests and configuration may not change
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The id that `discover` or `probe` printed for a buggy copy, or the start of it
    pub probe_id: Option<String>,
    /// More such ids from the same repository, to fix in the same plan
    pub probe_ids: Vec<String>,
    /// A command that must pass before and after the edit; may be repeated
    pub checks: Vec<CommandLine>,
    /// If the run has a plan for these probes and checks already, answer with that one
    pub resume: bool,
    #[serde(flatten)]
    pub options: CheckOptions,
}

/// A program and its arguments.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CommandLine(pub Vec<String>);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CheckOptions {
    /// A command to run once in the new worktree, such as an install or a build; may be repeated
    pub setup: Vec<CommandLine>,
    /// A file or folder that the checks rely on, and that the fix may not change; may be repeated
    pub contract_files: Vec<String>,
    /// The time that one check may take [default: 60000]
    pub check_timeout_ms: Option<NonZeroU64>,
    /// Do not copy the repository's node_modules into the worktree
    pub no_packages: bool,
}

/// The error is a [`crate::relay::BaselineFailure`] if a check fails before any edit.
pub fn run(request: &Request, workspace: &Workspace) -> Result<PlanResult> {
    let (state, witness) = workspace.open_run(None)?;
    let mut probes: Vec<Probe> = Vec::new();
    for id in request.probe_id.iter().chain(&request.probe_ids) {
        let probe = state.probe(id)?;
        if probes.iter().all(|other| other.id != probe.id) {
            probes.push(probe);
        }
    }
    let first = probes
        .first()
        .ok_or_else(|| Code::InvalidRequest.advise("no probe is named", "`fixrelay report` lists the probes"))?;
    let engine = Engine::new(first.evidence.limits)?;
    let preparation = Preparation { resumes: request.resume, ..request.options.preparation(&request.checks) };
    let plan = prepare(&state, &witness, &engine, &probes, &preparation)?.plan;
    Ok(PlanResult::new(plan.status(), plan))
}

impl CheckOptions {
    pub(super) fn preparation(&self, checks: &[CommandLine]) -> Preparation {
        let argvs = |commands: &[CommandLine]| commands.iter().map(|command| command.0.clone()).collect();
        let mut checks = Checks { setup: argvs(&self.setup), ..Checks::new(argvs(checks)) };
        checks.timeout_ms = self.check_timeout_ms.map_or(checks.timeout_ms, NonZeroU64::get);
        let contract_files = self.contract_files.clone();
        Preparation { checks, contract_files, reuses_packages: !self.no_packages, resumes: true }
    }
}

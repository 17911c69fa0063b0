//! `fixrelay prepare`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::Result;
use console::style;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Common, Exit};
use crate::checks::{self, Checks};
use crate::discover::Probe;
use crate::engine::Engine;
use crate::error::advise;
use crate::relay::{BaselineFailure, Plan, Preparation, Status, Verification, prepare};
use crate::text::{count, one_line, printable};

/// Make a worktree in which a reproduced copy gets its fix, with the witness, tests and configuration frozen
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay prepare 3f9c2a --check 'npm test'")]
pub struct Request {
    /// A reproduced probe's id, or the start of it
    #[arg(value_name = "PROBE")]
    pub probe_id: Option<String>,
    /// Further probes in the same repository, to share the plan
    #[arg(value_name = "MORE")]
    pub probe_ids: Vec<String>,
    /// A command that must pass before and after the edit; may be repeated
    #[arg(long = "check", value_name = "CMD", value_parser = CommandLine::parse)]
    pub checks: Vec<CommandLine>,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: CheckOptions,
}

/// A program and its arguments.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CommandLine(pub Vec<String>);

#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CheckOptions {
    /// A command to run once in the new worktree, such as an install or a build; may be repeated
    #[arg(long, value_name = "CMD", value_parser = CommandLine::parse)]
    pub setup: Vec<CommandLine>,
    /// A further file or folder that the checks rely on, to freeze with the tests; may be repeated
    #[arg(long = "contract-file", value_name = "PATH")]
    pub contract_files: Vec<String>,
    /// The time that one check may take [default: 60000]
    #[arg(long, value_name = "MS")]
    pub check_timeout_ms: Option<NonZeroU64>,
    /// Do not copy the original's installed packages into the worktree
    #[arg(long)]
    pub no_packages: bool,
}

/// A plan as commands print it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanOutput {
    plan_id: String,
    probe_id: String,
    probe_ids: Vec<String>,
    worktree: PathBuf,
    verified: bool,
    pub status: Status,
    repo: PathBuf,
    commit: String,
    checks: Vec<Vec<String>>,
    /// Written by `adapt` and `finish`.
    patch: Option<PathBuf>,
    /// transplant, graft, model or agent.
    method: Option<&'static str>,
    /// Why it is not verified.
    problems: Vec<String>,
    verification: Option<Verification>,
    #[serde(skip)]
    pub plan: Plan,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let (state, witness) = common.run_of(None)?;
    let mut probes: Vec<Probe> = Vec::new();
    for id in request.probe_id.iter().chain(&request.probe_ids) {
        let probe = state.probe(id)?;
        probes.extend(probes.iter().all(|other| other.id != probe.id).then_some(probe));
    }
    let first = probes.first().ok_or_else(|| advise("no probe is named", "`fixrelay report` lists the probes"))?;
    let engine = Engine::new(first.evidence.limits)?;
    let plan = match prepare(&state, &witness, &engine, &probes, &request.options.preparation(&request.checks, false)) {
        Ok(verifier) => verifier.plan,
        Err(error) => return refuse(error.downcast()?, common),
    };
    common.print(&PlanOutput::new(Status::Prepared, plan), |PlanOutput { plan, .. }| {
        let (id, worktree) = (&plan.id, one_line(&plan.worktree_path().to_string_lossy()));
        let checks = match plan.terms.checks.commands.len() {
            0 => "It has no checks, so none of the project's tests will run.".into(),
            number => format!("{} passed before any edit.", count(number, "check")),
        };
        let next = format!("`fixrelay adapt {id}`; or edit the worktree, then `fixrelay finish {id}`");
        format!("Prepared plan {}. {checks}\nWorktree: {worktree}\nNext: {next}.", style(id).bold())
    })?;
    Ok(Exit::Done)
}

fn refuse(failure: BaselineFailure, common: &Common) -> Result<Exit> {
    eprintln!("{} {}", style("error:").for_stderr().red().bold(), printable(&failure.to_string()));
    let hint = "checks must pass in a fresh worktree, where ignored files are absent; --setup can install or build";
    eprintln!("{} {hint}", style("hint:").for_stderr().cyan());
    common.print(&json!({ "planId": null, "error": failure.to_string(), "check": failure.0 }), |_| String::new())?;
    Ok(Exit::Failed)
}

impl CommandLine {
    pub fn parse(text: &str) -> Result<CommandLine> {
        checks::parse(text).map(CommandLine)
    }
}

impl CheckOptions {
    pub fn preparation(&self, checks: &[CommandLine], resumes: bool) -> Preparation {
        let argvs = |commands: &[CommandLine]| commands.iter().map(|command| command.0.clone()).collect();
        let mut checks = Checks { setup: argvs(&self.setup), ..Checks::new(argvs(checks)) };
        checks.timeout_ms = self.check_timeout_ms.map_or(checks.timeout_ms, NonZeroU64::get);
        Preparation { checks, contract_files: self.contract_files.clone(), reuses_packages: !self.no_packages, resumes }
    }
}

impl PlanOutput {
    pub fn new(status: Status, plan: Plan) -> PlanOutput {
        let verification = plan.verification.as_ref();
        PlanOutput {
            plan_id: plan.id.clone(),
            probe_id: plan.probe().id.clone(),
            probe_ids: plan.probes().map(|probe| probe.id.clone()).collect(),
            worktree: plan.worktree_path(),
            verified: status == Status::Verified,
            status,
            repo: plan.terms.repository.clone(),
            commit: plan.terms.commit.clone(),
            checks: plan.terms.checks.commands.clone(),
            patch: verification.map(|_| plan.patch_path()),
            method: plan.adaptation.as_ref().map(|adaptation| adaptation.method()),
            problems: plan.problems(),
            verification: verification.cloned(),
            plan,
        }
    }

    pub fn exit(&self) -> Exit {
        match self.status {
            Status::Verified => Exit::Done,
            Status::Broken => Exit::Broken,
            _ => Exit::Failed,
        }
    }
}

//! `fixrelay discover`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::prepare::{CheckOptions, CommandLine};
use super::relay::{Output, needs_fix};
use super::search::{Bar, LimitOptions, here};
use super::{Common, Exit};
use crate::discover::{Discovery, Options, Probe, Quarry, Search, discover};
use crate::engine::Engine;
use crate::relay::prepare;
use crate::state::State;
use crate::witness::Witness;

/// Find the copies of the witness's bug by running the functions of many repositories
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay discover ~/code/*")]
pub struct Request {
    /// Repositories, worktrees or plain folders
    #[arg(value_name = "REPO", value_parser = Target::of_path)]
    pub targets: Vec<Target>,
    /// Use a witness file instead of the run's witness
    #[arg(long, value_name = "FILE")]
    pub witness: Option<PathBuf>,
    /// Run at most N functions, best score first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Run no function that scores lower, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    pub min_score: Option<f32>,
    /// Report every function that was run
    #[arg(long)]
    pub all: bool,
    /// Run everything that can be sliced, each in isolates of its own
    #[arg(long)]
    pub exhaustive: bool,
    /// Do not search the fix's own repository too
    #[arg(long)]
    pub no_source: bool,
    /// Prepare a plan with this check for each reproduced copy; may be repeated
    #[arg(long = "check", value_name = "CMD", value_parser = CommandLine::parse)]
    pub checks: Vec<CommandLine>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub repo: PathBuf,
    /// Commands as argv arrays. A target that has them gets plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<CommandLine>>,
}

impl Target {
    pub fn of_path(path: &str) -> Result<Target> {
        Ok(Target { repo: path.into(), checks: None })
    }
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let (state, witness) = common.run_of(request.witness.as_deref())?;
    let engine = request.limits.engine()?;
    let mut output = Output::new(&state, find(&request, common, &engine, &state, &witness)?);
    let mut results = Vec::new();
    for target in &request.targets {
        let common_checks = Some(&request.checks).filter(|checks| !checks.is_empty());
        let Some(checks) = target.checks.as_ref().or(common_checks) else { continue };
        let Ok(repo) = target.repo.canonicalize() else { continue };
        let preparation = CheckOptions::default().preparation(checks, true);
        let wanted = |probe: &&Probe| probe.repo == repo && needs_fix(probe) && !probe.generated;
        for probe in output.probes.iter().filter(wanted) {
            let prepared = prepare(&state, &witness, &engine, std::slice::from_ref(probe), &preparation);
            let plan = prepared.map(|verifier| (verifier.plan.status(), verifier.plan));
            results.push((vec![probe.clone()], plan));
        }
    }
    output.add(results);
    common.print(&output, |output| output.findings(&here()) + &*output.plan_list(&here()))?;
    Ok(output.exit_of_preparation())
}

/// Searches the targets and the source's repository, and records what is found in the run.
pub fn find(
    request: &Request,
    common: &Common,
    engine: &Engine,
    state: &State,
    witness: &Witness,
) -> Result<Discovery> {
    anyhow::ensure!(
        request.min_score.is_none_or(|score| (0.0..=1.0).contains(&score)),
        "`minScore` must be from 0 to 1"
    );
    let paths: Vec<PathBuf> = request.targets.iter().map(|target| target.repo.clone()).collect();
    let mut fleet = common.open_fleet(&paths, &request.limits)?;
    let source = witness.source.as_ref().and_then(|source| source.repo.clone());
    fleet.extend(source.filter(|repo| !request.no_source && repo.is_dir()).as_slice(), request.limits.file_limit());
    let roots: Vec<&Path> = fleet.projects.iter().filter_map(|project| Some(project.tree()?.root())).collect();
    state.check_outside(&roots)?;

    let quarries = [Quarry::new(witness)];
    let options = Options { exhaustive: request.exhaustive, all: request.all, min_score: request.min_score };
    let discovery =
        discover(&Search::new(engine, &quarries, options), &fleet, request.limit, &Bar::new("Searching"))?.remove(0);
    state.record(&discovery.probes, Some(&discovery.summary))?;
    Ok(discovery)
}

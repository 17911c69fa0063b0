//! Finds the copies of the run's bug, and prepares plans for the targets that have checks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::plans::{PlanResult, Plans};
use super::prepare::{CheckOptions, CommandLine};
use super::{LimitOptions, Workspace};
use crate::discover::{Discovery, Options, Probe, Query, Search, Summary, discover};
use crate::engine::Engine;
use crate::relay::prepare;
use crate::state::State;
use crate::witness::{Verdict, Witness};

/// Find the copies of the witness's bug by running the functions of many repositories
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// Repositories, worktrees, plain folders or single files
    pub targets: Vec<SearchTarget>,
    /// Use a witness file instead of the run's witness
    pub witness: Option<PathBuf>,
    /// Run only the N functions that look most like the buggy one
    pub limit: Option<usize>,
    /// Skip functions whose likeness to the buggy one, from 0 to 1, is lower than this
    pub min_score: Option<f32>,
    /// Report every function that was run
    pub all: bool,
    /// Name each function that was not run, with the reason
    pub not_run: bool,
    /// Run every function that can be run, even those that seem unrelated; this is much slower
    pub exhaustive: bool,
    /// Do not search the fix's own repository too
    pub no_source: bool,
    /// Prepare a plan with this check for each reproduced copy; may be repeated
    pub checks: Vec<CommandLine>,
    pub limits: LimitOptions,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchTarget {
    pub repo: PathBuf,
    /// Commands as argv arrays. A target that has them gets plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<CommandLine>>,
}

#[derive(Serialize)]
pub struct Discovered {
    pub probes: Vec<Probe>,
    #[serde(flatten)]
    pub plans: Plans,
    pub summary: Summary,
    /// The run's folder.
    pub state: PathBuf,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Discovered> {
    let (state, witness) = workspace.open_run(request.witness.as_deref())?;
    let engine = request.limits.engine()?;
    let mut findings = find(request, workspace, &engine, &state, &witness)?;
    for target in &request.targets {
        if target.checks.is_none() && request.checks.is_empty() {
            continue;
        }
        let Ok(repo) = target.repo.canonicalize() else { continue };
        let preparation = CheckOptions::default().preparation(target.checks.as_ref().unwrap_or(&request.checks));
        for probe in findings.probes.iter().filter(|probe| probe.repo == repo && needs_fix(probe) && !probe.generated) {
            let probes = std::slice::from_ref(probe);
            let prepared = prepare(&state, &witness, &engine, probes, &preparation);
            findings.plans.add(probes, prepared.map(|verifier| PlanResult::new(verifier.plan.status(), verifier.plan)));
        }
    }
    findings.record_unplanned(&state)?;
    Ok(findings)
}

impl Discovered {
    /// Keeps the reason why each copy got no plan, for the run's report.
    pub(super) fn record_unplanned(&self, state: &State) -> Result<()> {
        state.record_unplanned(self.plans.unplanned.iter().map(|it| (it.probe_id.as_str(), it.reason.as_str())))
    }
}

/// A wrapper is fixed by fixing what it wraps.
pub fn needs_fix(probe: &Probe) -> bool {
    probe.judgement.verdict == Verdict::Reproduced && probe.wraps.is_none()
}

/// Searches the targets and the source's repository, and records what is found in the run.
pub(super) fn find(
    request: &Request,
    workspace: &Workspace,
    engine: &Engine,
    state: &State,
    witness: &Witness,
) -> Result<Discovered> {
    anyhow::ensure!(
        request.min_score.is_none_or(|score| (0.0..=1.0).contains(&score)),
        "`minScore` must be from 0 to 1"
    );
    let paths: Vec<PathBuf> = request.targets.iter().map(|target| target.repo.clone()).collect();
    let mut fleet = workspace.open_fleet(&paths, &request.limits)?;
    let source = witness.source.as_ref().and_then(|source| source.repo.clone());
    if let Some(source) = source.filter(|repo| !request.no_source && repo.is_dir()) {
        fleet.extend(&[source], request.limits.file_limit());
    }
    let roots: Vec<&Path> = fleet.projects.iter().filter_map(|project| Some(project.tree()?.root())).collect();
    state.check_outside(&roots)?;

    let queries = [Query::new(witness)];
    let options = Options {
        exhaustive: request.exhaustive,
        all: request.all,
        min_score: request.min_score,
        names_not_run: request.not_run,
    };
    let progress = workspace.user.progress("Searching");
    let Discovery { probes, summary } =
        discover(&Search::new(engine, &queries, options), &fleet, request.limit, &*progress)?.remove(0);
    state.record(&probes, Some(&summary))?;
    Ok(Discovered { probes, plans: Plans::default(), summary, state: state.folder().into() })
}

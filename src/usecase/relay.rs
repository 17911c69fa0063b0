//! From a fix to a judged diff for each of its copies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adapt::AdaptOptions;
use super::discover::{self, Discovered, SearchTarget, needs_fix};
use super::plans::{PlanResult, Setback};
use super::prepare::{CheckOptions, CommandLine};
use super::{Requester, Update, Workspace, capture};
use crate::discover::Probe;
use crate::engine::Engine;
use crate::error::Code;
use crate::relay::adapt::{Means, adapt};
use crate::relay::clean::RELAY_LOCK;
use crate::relay::replace::{self, EarlierPlans};
use crate::relay::{Plan, Preparation, is_vendored, prepare};
use crate::state::State;
use crate::witness::Witness;
use crate::{checks, repo};

/// Find the copies of a bug that you fixed, and make a verified diff for each. Your files are not changed
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The repositories to search
    pub to: Vec<PathBuf>,
    /// Repositories with checks of their own
    pub targets: Vec<SearchTarget>,
    /// A command that must pass before and after each edit; alone, each project's `test` script. May be repeated
    pub checks: Vec<CommandLine>,
    /// With no checks given, run each project's `test` script without asking
    pub yes: bool,
    /// Use a witness file, a folder of them, catalogue:NAME or catalogue:all instead of capturing a commit
    pub witness: Option<PathBuf>,
    /// Fix the new findings in the results that `audit --out` wrote
    pub findings: Option<PathBuf>,
    /// Continue the latest run, or the one that --state names, instead of capturing a fix
    pub resume: bool,
    /// Give all the copies in a repository one plan, and so one diff
    pub per_repo: bool,
    /// Also fix copies in minified, bundled, compiled and vendored files
    pub generated: bool,
    /// Also fix copies whose wrong result differs from the original bug's
    pub any_symptom: bool,
    /// Report every function that was run
    pub all: bool,
    /// Do not search the fix's own repository too
    pub no_source: bool,
    #[serde(flatten)]
    pub check_options: CheckOptions,
    #[serde(flatten)]
    pub adapt: AdaptOptions,
    #[serde(flatten)]
    pub capture: capture::Request,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Relayed {
    #[serde(flatten)]
    pub findings: Discovered,
    pub earlier_plans: EarlierPlans,
}

/// One plan to make.
struct PlanOrder {
    probes: Vec<Probe>,
    preparation: Preparation,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Relayed> {
    let targets = request.all_targets();
    if targets.is_empty() {
        return Err(Code::InvalidRequest.advise("no repository is named", "name one or more, as in `--to ~/code/*`"));
    }
    let (means, limits) = (request.adapt.means()?, request.capture.limits.clone());
    let engine = limits.engine()?;
    let (state, witness) = request.start(workspace, &engine, &targets)?;
    means.check(&witness)?;
    let _turn = state.lock(RELAY_LOCK)?;

    let search =
        discover::Request { targets, all: request.all, no_source: request.no_source, limits, ..Default::default() };
    let findings = discover::find(&search, workspace, &engine, &state, &witness)?;
    workspace.user.tell(Update::Searched(&findings));
    carry(request, workspace, &engine, &means, (&state, &witness), &search.targets, findings)
}

/// Gives each copy that was found a plan, and adapts it. The caller holds the run's lock.
pub(super) fn carry(
    request: &Request,
    workspace: &Workspace,
    engine: &Engine,
    means: &Means,
    (state, witness): (&State, &Witness),
    targets: &[SearchTarget],
    mut findings: Discovered,
) -> Result<Relayed> {
    let started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    let orders = request.orders(targets, &mut findings, means, &*workspace.user)?;
    let is_asked_to_go_on = request.resume || workspace.state.is_some();
    let carry = |PlanOrder { probes, preparation }: &PlanOrder| {
        let has_checks = runs_commands(preparation, &Means::Transplant);
        if has_checks {
            workspace.user.tell(Update::Adapting(&probes[0]));
        }
        let mut verifier = prepare(state, witness, engine, probes, preparation)?;
        if !has_checks && runs_commands(preparation, means) && !verifier.plan.is_verified() {
            workspace.user.tell(Update::Adapting(&probes[0]));
        }
        let is_only_ours = verifier.plan.created >= started || replace::is_untouched(&verifier.plan);
        let adapted = if verifier.plan.is_verified() {
            Ok(())
        } else if !is_only_ours && !is_asked_to_go_on && verifier.plan.snapshot()? != verifier.plan.terms.commit {
            // A witness file leads back to its earlier run, where no adapter may write over a person's edits.
            verifier.verify().map(drop)
        } else {
            adapt(&mut verifier, means, request.adapt.rounds())
        };
        if is_only_ours {
            replace::mark(&verifier.plan)?;
        }
        adapted.with_context(|| format!("cannot adapt plan {}", verifier.plan.id))?;
        Ok(PlanResult::as_judged(verifier.plan))
    };
    // Checks may share a port or a database, and models and agents have rate limits.
    let must_take_turns = orders.iter().any(|order| runs_commands(&order.preparation, means));
    let attempts: Vec<Result<PlanResult>> =
        if must_take_turns { orders.iter().map(carry).collect() } else { orders.par_iter().map(carry).collect() };
    for (order, attempt) in orders.iter().zip(attempts) {
        findings.plans.add(&order.probes, attempt);
    }
    findings.record_unplanned(state)?;
    let mut earlier_plans = EarlierPlans::default();
    let replaced = Plan::all(state).and_then(|mut new| {
        // A plan on which the adapter gave an error is new too, though it is not among the findings.
        new.retain(|plan| {
            plan.created >= started || findings.plans.plans.iter().any(|result| result.plan_id == plan.id)
        });
        earlier_plans.replace_in(state, &new)?;
        // A run with a folder of its own stands apart from the others.
        if workspace.state.is_none() { earlier_plans.replace_in_older_runs(state, witness, &new) } else { Ok(()) }
    });
    if let Err(error) = replaced {
        workspace.note(&format!("warning: cannot replace the earlier plans: {error:#}"));
    }
    Ok(Relayed { findings, earlier_plans })
}

fn runs_commands(preparation: &Preparation, means: &Means) -> bool {
    let checks = &preparation.checks;
    !checks.commands.is_empty() || !checks.setup.is_empty() || !matches!(means, Means::Transplant)
}

impl Request {
    pub(super) fn all_targets(&self) -> Vec<SearchTarget> {
        let named = self.to.iter().map(|repo| SearchTarget { repo: repo.clone(), checks: None });
        named.chain(self.targets.iter().cloned()).collect()
    }

    /// Opens the run, or captures a new one.
    fn start(&self, workspace: &Workspace, engine: &Engine, targets: &[SearchTarget]) -> Result<(State, Witness)> {
        let is_captured = workspace.state.as_deref().is_some_and(|folder| self.is_run_of_this_fix(folder));
        if self.resume || self.witness.is_some() || is_captured {
            return workspace.open_run(self.witness.as_deref());
        }
        let roots: Vec<PathBuf> = targets.iter().filter_map(|target| target.repo.canonicalize().ok()).collect();
        let roots: Vec<&Path> = roots.iter().map(PathBuf::as_path).collect();
        let captured = capture::capture(&self.capture, workspace, engine, &roots)?;
        workspace.user.tell(Update::Captured(&captured));
        let state = State::open(Some(&captured.state))?;
        state.witness().map(|witness| (state, witness))
    }

    /// It is when the same command was run before, and perhaps killed.
    fn is_run_of_this_fix(&self, folder: &Path) -> bool {
        let witness = State::open(Some(folder)).and_then(|state| state.witness());
        witness.is_ok_and(|witness| self.capture.names_fix_of(&witness))
    }

    /// Copies that are left alone are noted in the findings.
    fn orders(
        &self,
        targets: &[SearchTarget],
        findings: &mut Discovered,
        means: &Means,
        user: &dyn Requester,
    ) -> Result<Vec<PlanOrder>> {
        let mut by_repo: BTreeMap<PathBuf, Vec<Probe>> = BTreeMap::new();
        for probe in findings.probes.iter().filter(|probe| needs_fix(probe)) {
            if probe.generated && !self.generated {
                findings.plans.leave(probe, "it is in a generated file; --generated fixes it anyway", Setback::None);
            } else if !self.generated && repo::Tree::open(&probe.repo).is_ok_and(|tree| is_vendored(&tree, &probe.file))
            {
                findings.plans.leave(probe, "it is in a vendored library; --generated fixes it anyway", Setback::None);
            } else if !probe.judgement.is_same_bug() && !self.any_symptom {
                findings.plans.leave(
                    probe,
                    "it fails in a different way than the source function did; --any-symptom fixes it anyway",
                    Setback::None,
                );
            } else {
                by_repo.entry(crate::relay::repository_of(probe)).or_default().push(probe.clone());
            }
        }
        let mut orders = Vec::new();
        for (repo, probes) in by_repo {
            let mut preparation =
                self.check_options.preparation(&self.checks_of(targets, &probes[0].repo, &repo, user)?);
            preparation.reuses_packages &= runs_commands(&preparation, means);
            for probes in probes.chunks(if self.per_repo { probes.len() } else { 1 }) {
                orders.push(PlanOrder { probes: probes.into(), preparation: preparation.clone() });
            }
        }
        Ok(orders)
    }

    /// The target's own, else those given for all, else its `test` script if the user consents.
    pub(super) fn checks_of(
        &self,
        targets: &[SearchTarget],
        searched: &Path,
        repo: &Path,
        user: &dyn Requester,
    ) -> Result<Vec<CommandLine>> {
        let mut own = targets.iter().filter(|target| target.repo.canonicalize().is_ok_and(|path| path == searched));
        if let Some(checks) = own.find_map(|target| target.checks.clone()) {
            return Ok(checks);
        }
        // An empty command asks for the `test` script.
        let (empty, mut given): (Vec<_>, Vec<_>) = self.checks.iter().cloned().partition(|check| check.0.is_empty());
        if let Some((argv, script)) = checks::test_script(repo) {
            let question = format!("Run `{}` ({script}) in a worktree of {}?", checks::show(&argv), repo.display());
            if !empty.is_empty() || given.is_empty() && (self.yes || user.confirm(&question)?) {
                given.push(CommandLine(argv));
            }
        }
        Ok(given)
    }
}

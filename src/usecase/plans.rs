//! Plans as the results of use cases.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::discover::Probe;
use crate::error::{Advice, Code, hint_of};
use crate::relay::{BaselineFailure, Plan, Status, Verification, advice_of};
use crate::report::apply_command;

/// A plan, and where it stands.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanResult {
    pub plan_id: String,
    pub probe_id: String,
    pub probe_ids: Vec<String>,
    pub worktree: PathBuf,
    pub verified: bool,
    pub status: Status,
    pub repo: PathBuf,
    pub commit: String,
    pub checks: Vec<Vec<String>>,
    /// Whether any of them ran on the edit. They run only once all else has passed.
    pub checks_ran: bool,
    /// Written by `adapt` and `finish`.
    pub patch: Option<PathBuf>,
    /// The text of that patch.
    pub diff: String,
    /// The command that applies it, if it is verified or unproved.
    pub apply: Option<String>,
    /// transplant, graft, model or agent.
    pub method: Option<&'static str>,
    /// Why it is not verified.
    pub problems: Vec<String>,
    pub verification: Option<Verification>,
    #[serde(skip)]
    pub plan: Plan,
}

/// What became of the reproduced copies that a search found.
#[derive(Default, Serialize)]
pub struct Plans {
    pub plans: Vec<PlanResult>,
    pub unplanned: Vec<Unplanned>,
}

/// A reproduced copy that got no plan.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unplanned {
    pub probe_id: String,
    pub reason: String,
    /// That of the error that stopped its plan; `None` for a copy that was left alone on purpose.
    pub code: Option<Code>,
    #[serde(skip)]
    pub probe: Probe,
    #[serde(skip)]
    pub setback: Setback,
}

#[derive(Clone, Copy)]
pub enum Setback {
    /// The copy was left alone on purpose.
    None,
    /// Its repository is not fit for a plan, as when a check fails before any edit.
    Refused,
    /// Something went wrong that nobody foresaw.
    Error,
}

impl PlanResult {
    pub(super) fn new(status: Status, plan: Plan) -> PlanResult {
        let verification = plan.verification.as_ref();
        PlanResult {
            plan_id: plan.id.clone(),
            probe_id: plan.probe().id.clone(),
            probe_ids: plan.probes().map(|probe| probe.id.clone()).collect(),
            worktree: plan.worktree_path(),
            verified: status == Status::Verified,
            status,
            repo: plan.terms.repository.clone(),
            commit: plan.terms.commit.clone(),
            checks: plan.terms.checks.commands.clone(),
            checks_ran: verification.is_some_and(|verification| !verification.checks.is_empty()),
            patch: verification.map(|_| plan.patch_path()),
            diff: plan.diff(),
            apply: apply_command(&plan, status),
            method: plan.adaptation.as_ref().map(|adaptation| adaptation.method()),
            problems: plan.problems(),
            verification: verification.cloned(),
            plan,
        }
    }

    /// For a plan that has just been verified, so that its worktree need not be read again.
    pub(super) fn as_judged(plan: Plan) -> PlanResult {
        PlanResult::new(plan.recorded_status(), plan)
    }
}

impl Plans {
    /// Notes what came of an attempt at one plan. One that went wrong costs only its own copies.
    pub(super) fn add(&mut self, probes: &[Probe], attempt: Result<PlanResult>) {
        let error = match attempt {
            Ok(plan) => return self.plans.push(plan),
            Err(error) => error,
        };
        let is_foreseen = error.is::<BaselineFailure>() || error.is::<Advice>();
        let hint = hint_of(&error).map(|hint| format!(" ({hint})")).unwrap_or_default();
        let (reason, code) = (format!("{error:#}{hint}"), Some(advice_of(&error).code));
        let setback = if is_foreseen { Setback::Refused } else { Setback::Error };
        self.unplanned.extend(probes.iter().map(|probe| Unplanned { code, ..Unplanned::of(probe, &reason, setback) }));
    }

    pub(super) fn leave(&mut self, probe: &Probe, reason: &str, setback: Setback) {
        self.unplanned.push(Unplanned::of(probe, reason, setback));
    }
}

impl Unplanned {
    fn of(probe: &Probe, reason: &str, setback: Setback) -> Unplanned {
        Unplanned { probe_id: probe.id.clone(), reason: reason.into(), code: None, probe: probe.clone(), setback }
    }
}

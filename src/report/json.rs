//! The report as JSON. It has its own types, so that a change to what is stored does not change it.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::view::FixProgress;
use super::{NOTICE, Report};
use crate::checks::Checks;
use crate::discover::{Probe, Summary};
use crate::process::Finished;
use crate::relay::{Adaptation, FurtherFix, Plan, Status, Verification};
use crate::witness::{Version, Witness};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    notice: &'static str,
    state: &'a Path,
    created: &'a str,
    #[serde(rename = "siblingRuns")]
    sibling_runs: &'a [PathBuf],
    #[serde(flatten)]
    subject: ReportSubject<'a>,
    witness: Value,
    copies: Vec<CopyJson<'a>>,
    probes: &'a [Probe],
}

/// A function that has or had the bug.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CopyJson<'a> {
    probe_id: &'a str,
    repo: &'a Path,
    file: &'a str,
    line: u32,
    function: &'a str,
    progress: FixProgress,
    plan_id: Option<&'a str>,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReportSubject<'a> {
    Run { summary: &'a Option<Summary>, plans: Vec<PlanJson<'a>> },
    Plan(Box<PlanJson<'a>>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PlanJson<'a> {
    plan_id: &'a str,
    probe_id: &'a str,
    probe_ids: Vec<&'a str>,
    status: Status,
    verified: bool,
    stale: bool,
    repo: &'a Path,
    commit: &'a str,
    worktree: PathBuf,
    patch: Option<PathBuf>,
    diff: String,
    apply: Option<String>,
    problems: Vec<String>,
    notes: &'a [String],
    checks: &'a Checks,
    checks_ran: bool,
    baseline: &'a [Finished],
    adaptation: &'a Option<Adaptation>,
    verification: &'a Option<Verification>,
    further_fixes: &'a [FurtherFix],
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let subject = match self.only_plan() {
            Some(only) => ReportSubject::Plan(plan(self, only).into()),
            None => ReportSubject::Run {
                summary: &self.summary,
                plans: self.plans.iter().map(|it| plan(self, it)).collect(),
            },
        };
        let (state, created, probes) = (&*self.folder, &*self.created, &*self.probes);
        let (witness, sibling_runs) = (witness(&self.witness), &*self.sibling_runs);
        let copies = self.listed().iter().chain(&self.gone).filter_map(|probe| copy(self, probe)).collect();
        Json { version: FORMAT_VERSION, notice: NOTICE, state, created, sibling_runs, subject, witness, copies, probes }
            .serialize(serializer)
    }
}

fn copy<'a>(report: &'a Report, probe: &'a Probe) -> Option<CopyJson<'a>> {
    let standing = report.standing(probe).filter(|_| probe.wraps.is_none())?;
    Some(CopyJson {
        probe_id: &probe.id,
        repo: &probe.repo,
        file: &probe.file,
        line: probe.line,
        function: &probe.function,
        progress: standing.progress?,
        plan_id: standing.plans.first().map(|&index| &*report.plans[index].0.id),
        reason: standing.reason.as_deref(),
    })
}

fn plan<'a>(report: &'a Report, (plan, status): &'a (Plan, Status)) -> PlanJson<'a> {
    let (patch, combined) = (report.patch_of(plan), report.combined.get(&plan.id));
    PlanJson {
        plan_id: &plan.id,
        probe_id: &plan.probe().id,
        probe_ids: plan.probes().map(|probe| &*probe.id).collect(),
        status: *status,
        verified: *status == Status::Verified,
        stale: *status == Status::Stale,
        repo: &plan.terms.repository,
        commit: &plan.terms.commit,
        worktree: plan.worktree_path(),
        diff: String::from_utf8_lossy(&std::fs::read(&patch).unwrap_or_default()).into_owned(),
        patch: Some(patch).filter(|path| path.exists()),
        apply: report.apply_command(plan, *status),
        problems: plan.problems().into_iter().chain(combined.into_iter().flat_map(|all| all.doubts())).collect(),
        notes: &plan.notes,
        checks: &plan.terms.checks,
        checks_ran: plan.verification.as_ref().is_some_and(|verification| !verification.checks.is_empty()),
        baseline: &plan.baseline,
        adaptation: &plan.adaptation,
        verification: &plan.verification,
        further_fixes: combined.map(|all| all.further.as_slice()).unwrap_or_default(),
    }
}

/// Without the source's whole files, which a witness carries only in order to run them.
fn witness(witness: &Witness) -> Value {
    let side = |Version { commit, file, function, line, column, .. }: &Version| json!({ "commit": commit, "file": file, "function": function, "line": line, "column": column });
    let source = witness.source.as_ref().map(|source| {
        let (before, after) = (side(&source.before), side(&source.after));
        json!({ "repo": source.repo, "before": before, "after": after, "diff": source.diff, "license": source.license })
    });
    json!({
        "instruction": witness.instruction, "generated": witness.generated, "cases": witness.cases, "source": source,
    })
}

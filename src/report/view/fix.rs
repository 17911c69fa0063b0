//! A plan's evidence in words.

use std::path::Path;

use serde::Serialize;

use super::{Cases, Fact, distinct, how_it_ran};
use crate::checks;
use crate::discover::Probe;
use crate::relay::{Adaptation, Plan, Status};
use crate::report::diff::Diff;
use crate::text::count;

const NOT_PROVED: &str = "This edit is not proved, so a person must judge it:";
const NO_CHECKS: &str = "No project checks ran, since none were given.";

#[derive(Serialize)]
pub struct PlanView<'a> {
    pub id: &'a str,
    pub status: Status,
    /// The first function's name, and how many more there are.
    pub name: String,
    /// How the edit was made, and what held it to account.
    pub gist: String,
    /// Why it is not verified.
    pub problems: Vec<String>,
    pub copies: Vec<FixedCopy<'a>>,
    pub diff: Diff,
    pub checks: Vec<Check>,
    pub no_checks: Option<&'static str>,
    pub notes: Vec<String>,
    /// These hold no local path.
    pub facts: Vec<Fact>,
    pub paths: Vec<Fact>,
    /// The command that applies a verified or unproved fix to the original.
    pub apply: Option<String>,
}

#[derive(Serialize)]
pub struct FixedCopy<'a> {
    pub function: &'a str,
    pub place: String,
    pub cases: Cases<'a>,
    pub generated: Option<String>,
    /// Generated inputs whose outcome changed in a way that the source's fix does not account for.
    pub examples: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
pub struct Check {
    pub command: String,
    pub passed: bool,
    pub outcome: String,
    pub log: String,
}

impl<'a> PlanView<'a> {
    /// Places are named from `folder`.
    pub fn of(plan: &'a Plan, status: Status, folder: &Path) -> PlanView<'a> {
        let checks = checks_of(plan);
        let method = plan.adaptation.as_ref().map(Adaptation::method);
        let checked = match checks.iter().filter(|check| check.passed).count() {
            _ if checks.is_empty() => "no project checks".into(),
            passed => format!("{passed} of {} passed", count(checks.len(), "check")),
        };
        let log = plan.adaptation.as_ref().and_then(|adaptation| adaptation.log.clone());
        let paths = [
            ("Repository", Some(plan.terms.repository.clone())),
            ("Worktree", Some(plan.worktree_path())),
            ("Patch", Some(plan.patch_path()).filter(|patch| patch.exists())),
            ("Agent's log", log),
        ];
        PlanView {
            id: &plan.id,
            status,
            name: PlanView::name_of(plan),
            gist: method.into_iter().chain([&*checked]).collect::<Vec<_>>().join(", "),
            problems: problems(plan, status),
            copies: plan.probes().enumerate().map(|(index, probe)| copy(plan, index, probe, folder)).collect(),
            diff: Diff::parse(&plan.diff()),
            no_checks: checks.is_empty().then_some(NO_CHECKS),
            checks,
            notes: notes(plan),
            facts: facts(plan),
            paths: paths.into_iter().filter_map(|(label, path)| Some((label, path?.display().to_string()))).collect(),
            apply: apply_command(plan, status),
        }
    }

    pub fn name_of(plan: &Plan) -> String {
        match plan.terms.copies.len() - 1 {
            0 => plan.probe().function.clone(),
            more => format!("{} and {more} more", plan.probe().function),
        }
    }
}

/// The command that applies a plan's patch to the original, if the patch is fit for that.
pub fn apply_command(plan: &Plan, status: Status) -> Option<String> {
    let (repository, patch) = (plan.terms.repository.display().to_string(), plan.patch_path().display().to_string());
    let command = ["git".into(), "-C".into(), repository, "apply".into(), patch];
    matches!(status, Status::Verified | Status::Unproved).then(|| checks::show(&command))
}

fn problems(plan: &Plan, status: Status) -> Vec<String> {
    let recorded = plan.problems();
    let finish = format!("`fixrelay finish {}`", plan.id);
    match status {
        Status::Prepared => vec![format!("Nothing has been verified yet. Adapt the copy, then run {finish}.")],
        Status::Stale => vec![format!(
            "The worktree or the patch changed after it was verified, so these results no longer hold. Run {finish}."
        )],
        Status::Broken if recorded.is_empty() => vec!["The plan's frozen terms were changed.".into()],
        Status::Unproved => [NOT_PROVED.into()].into_iter().chain(recorded).collect(),
        _ => recorded,
    }
}

fn copy<'a>(plan: &Plan, index: usize, probe: &'a Probe, folder: &Path) -> FixedCopy<'a> {
    let result = plan.verification.as_ref().and_then(|verification| verification.copies.get(index));
    let comparison = result.and_then(|result| result.generated.as_ref());
    let examples = comparison.iter().flat_map(|comparison| &comparison.examples);
    // An input that fails is told among the problems.
    let examples = examples.filter(|example| !example.finding.fails()).map(|example| {
        let is_moved = example.finding == crate::proof::Finding::Moved;
        (if is_moved { "Now as in the source" } else { "Not judged" }, example.to_string())
    });
    FixedCopy {
        function: &probe.function,
        place: probe.location(folder),
        cases: Cases::of(&probe.judgement, result.and_then(|result| result.judgement.as_ref())),
        generated: comparison.map(|comparison| format!("{}.", comparison.summary())),
        examples: examples.collect(),
    }
}

fn checks_of(plan: &Plan) -> Vec<Check> {
    let check = |(index, argv): (usize, &Vec<String>)| {
        let result = plan.verification.as_ref().and_then(|verification| verification.checks.get(index));
        Check {
            command: checks::show(argv),
            passed: result.is_some_and(|result| result.succeeded()),
            outcome: match result {
                None => "passed before the edit, and has not run since".into(),
                Some(result) if result.succeeded() => "passed before and after the edit".into(),
                Some(result) => format!("passed before the edit, and {} after it", result.ending()),
            },
            log: result.map(|result| result.output()).unwrap_or_default(),
        }
    };
    plan.terms.checks.commands.iter().enumerate().map(check).collect()
}

fn notes(plan: &Plan) -> Vec<String> {
    let mut notes = plan.notes.clone();
    if let Some(adaptation) = &plan.adaptation {
        let grafted =
            "The fixed source's body was grafted in place of the copy's own, so the source's licence applies.";
        if adaptation.grafted {
            notes.push(grafted.into());
        }
        let claim = if adaptation.by.is_some() { "In its author's words, unchecked: " } else { "" };
        notes.extend(adaptation.description.iter().map(|sentence| format!("{claim}{sentence}")));
    }
    if plan.probes().any(|probe| probe.generated) {
        notes.push("The file is generated or vendored, so a rebuild or an update may undo the fix.".into());
    }
    distinct(notes)
}

fn facts(plan: &Plan) -> Vec<Fact> {
    let adapted = plan.adaptation.as_ref().map(|adaptation| {
        let by = adaptation.by.as_ref().map(|by| format!(" ({by})")).unwrap_or_default();
        let rejected = adaptation.rejected.len();
        let after = if rejected > 0 { format!(", after {}", count(rejected, "rejected attempt")) } else { "".into() };
        ("Adapted by", format!("{}{by}{after}", adaptation.method()))
    });
    let mut facts = vec![("Plan", plan.id.clone()), ("Base commit", plan.terms.commit.clone())];
    facts.extend(adapted);
    facts.extend(plan.verification.as_ref().map(|verification| ("Judged", verification.time.clone())));
    facts.extend(plan.terms.checks.setup.iter().map(|argv| ("Setup", checks::show(argv))));
    facts.extend(distinct(plan.probes().map(how_it_ran)).into_iter().map(|how| ("Engine", how)));
    facts
}

//! A plan's evidence in words.

use std::path::Path;

use serde::Serialize;

use super::{Cases, Fact, distinct, how_it_ran, without_private_parts};
use crate::checks;
use crate::discover::Probe;
use crate::proof::CopyResult;
use crate::relay::{Adaptation, CombinedFix, Plan, Status};
use crate::report::diff::Diff;
use crate::text::count;

const PATCH: &str = "Patch";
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
    /// The same in a sentence, if an adapter made the edit.
    pub made: Option<&'static str>,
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
    /// Set if these cases are those of a further bug that the diff fixes.
    pub further_bug: Option<String>,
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
            (PATCH, Some(plan.patch_path()).filter(|patch| patch.exists())),
            ("Agent's log", log),
        ];
        let own_copy = |(index, probe): (usize, &'a Probe)| {
            copy(probe, plan.verification.as_ref().and_then(|verification| verification.copies.get(index)), folder)
        };
        PlanView {
            id: &plan.id,
            status,
            name: PlanView::name_of(plan),
            gist: method.into_iter().chain([&*checked]).collect::<Vec<_>>().join(", "),
            made: method.map(how_it_was_made),
            problems: problems(plan, status),
            copies: plan.probes().enumerate().map(own_copy).collect(),
            diff: Diff::parse(&plan.diff()),
            no_checks: checks.is_empty().then_some(NO_CHECKS),
            checks,
            notes: notes(plan),
            facts: facts(plan),
            paths: paths.into_iter().filter_map(|(label, path)| Some((label, path?.display().to_string()))).collect(),
            apply: apply_command(plan, status),
        }
    }

    /// Shows the whole diff, with the evidence for each further fix. The status must be that of the whole.
    pub fn combine(&mut self, plan: &Plan, combined: &'a CombinedFix) {
        let patch = CombinedFix::patch_path(plan);
        self.diff = Diff::parse(&CombinedFix::diff(plan));
        self.apply = self.apply.take().map(|_| apply_command_for(plan, &patch));
        self.problems.extend(combined.doubts());
        self.gist += &*format!(", fixes {}", count(combined.further.len() + 1, "bug"));
        if let Some((_, path)) = self.paths.iter_mut().find(|(label, _)| *label == PATCH) {
            *path = patch.display().to_string();
        }
        for fix in &combined.further {
            self.copies.push(FixedCopy {
                // The fix was made in a scratch copy of the repository.
                place: self.copies[0].place.clone(),
                further_bug: Some(format!("{} ({})", fix.title, fix.witness)),
                ..copy(&fix.probe, fix.verification.copies.first(), Path::new(""))
            });
        }
    }

    /// For a reader on another machine.
    pub fn hide_private_parts(&mut self, plan: &Plan) {
        let worktree = plan.worktree_path();
        let checks = self.checks.iter_mut().flat_map(|check| [&mut check.command, &mut check.log]);
        let values = self.facts.iter_mut().map(|(_, value)| value);
        for text in checks.chain(&mut self.notes).chain(&mut self.problems).chain(values) {
            *text = without_private_parts(text, &[worktree.as_path(), plan.terms.repository.as_path()]);
        }
        self.paths.clear();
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
    matches!(status, Status::Verified | Status::Unproved).then(|| apply_command_for(plan, &plan.patch_path()))
}

pub fn apply_command_for(plan: &Plan, patch: &Path) -> String {
    let [repository, patch] = [plan.terms.repository.as_path(), patch].map(|path| path.display().to_string());
    checks::show(&["git".into(), "-C".into(), repository, "apply".into(), patch])
}

/// Explains an [`Adaptation::method`].
fn how_it_was_made(method: &str) -> &'static str {
    match method {
        "transplant" => "carried the original fix over into this code",
        "graft" => "replaced the body with that of the fixed source function",
        "model" => "written by a model",
        _ => "written by a coding agent",
    }
}

fn problems(plan: &Plan, status: Status) -> Vec<String> {
    let recorded = plan.problems();
    let finish = format!("`fixrelay finish {}`", plan.id);
    match status {
        Status::Prepared => {
            vec![format!("Nothing has been verified yet. Edit the copy in the plan's worktree, then run {finish}.")]
        }
        Status::Stale => vec![format!(
            "The worktree or the patch changed after it was verified, so these results no longer hold. Run {finish}."
        )],
        Status::Broken if recorded.is_empty() => vec!["The plan's checks, cases or frozen files were changed.".into()],
        Status::Unproved => [NOT_PROVED.into()].into_iter().chain(recorded).collect(),
        _ => recorded,
    }
}

fn copy<'a>(probe: &'a Probe, result: Option<&CopyResult>, folder: &Path) -> FixedCopy<'a> {
    let comparison = result.and_then(|result| result.generated.as_ref());
    let examples = comparison.iter().flat_map(|comparison| &comparison.examples);
    // An input that fails is told among the problems.
    let examples = examples.filter(|example| !example.finding.fails()).map(|example| {
        let is_moved = example.finding == crate::proof::Finding::Moved;
        (if is_moved { "Changed to the source function's result" } else { "Not judged" }, example.to_string())
    });
    FixedCopy {
        function: &probe.function,
        place: probe.location(folder),
        further_bug: None,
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
        let grafted = "The copy's body was replaced with that of the fixed source function, so its licence applies.";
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
    facts.extend(
        distinct(plan.probes().map(|probe| how_it_ran(probe).join(" "))).into_iter().map(|how| ("Engine", how)),
    );
    facts
}

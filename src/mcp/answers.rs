//! Results and errors, worded for a model: the outcome first, then what to do next, then the details.
//!
//! Paths are absolute, since an agent's own folder may not be ours.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use super::fix::Fix;
use crate::audit::{Audit, AuditFinding, FindingStatus, NotSearched};
use crate::checks;
use crate::discover::Probe;
use crate::error::Code;
use crate::markdown::code_block;
use crate::relay::{Status, advice_of};
use crate::report::capture::caveats;
use crate::report::findings;
use crate::text::{count, gives, list, one_line, shorten};
use crate::usecase::capture::Captured;
use crate::usecase::discover::{Discovered, needs_fix};
use crate::usecase::plans::PlanResult;
use crate::witness::Verdict;

const MOST_EXAMPLES: usize = 3;
const LONGEST_VALUE: usize = 160;

/// An error has no further parts, so it is cut to fit in one.
const LONGEST_MESSAGE: usize = 3_000;
const MOST_CHOICES: usize = 40;

pub fn copies(fix: &Fix, captured: &Captured, found: &Discovered) -> String {
    let Discovered { probes, summary, .. } = found;
    let buggy = probes.iter().filter(|probe| needs_fix(probe) && probe.judgement.is_same_bug()).count();
    let is_open = |probe: &&Probe| !probe.judgement.is_same_bug() && probe.judgement.verdict != Verdict::NotReproduced;
    let mut text = format!("Found the bug in {}", count(buggy, "function"));
    match probes.iter().filter(is_open).count() {
        0 => text += ".",
        open => text += &*format!(", and could not tell for {open} more."),
    }
    let _ = writeln!(
        text,
        " Ran {} of {} in {}; the end of this answer says why the others were not run.",
        summary.counts.probed,
        count(summary.counts.functions, "function"),
        count(summary.repos, "repository"),
    );
    if !summary.problems.is_empty() {
        let _ = writeln!(text, "Could not search {}, listed at the end.", count(summary.problems.len(), "place"));
    }
    if buggy > 0 {
        text += "Next: call get_brief for each function that has the bug, with the id after its name as `copy`. \
            A wrapper needs no fix of its own. For a [generated] file, fix or update what it is made from.\n";
    }
    let everywhere = Path::new("");
    let (listed, totals) = (findings::list(probes, everywhere), findings::summary(summary, everywhere));
    format!("{text}\n{}\n{listed}{totals}", bug(fix, captured))
}

/// What was learned from the fix, so that the agent can tell whether that is the bug that it meant.
fn bug(fix: &Fix, captured: &Captured) -> String {
    let Captured { state, file, function, after, cases, notes, .. } = captured;
    let origin = if fix.is_committed { format!("commit {after:.7}") } else { "the uncommitted edits".into() };
    let mut text = format!("The fix is that of {} in {}, from {origin}:\n", one_line(function), one_line(file));
    let short = |value: String| shorten(&one_line(&value), LONGEST_VALUE).into_owned();
    for (case, buggy) in cases.iter().filter_map(|case| Some((case, case.buggy.as_ref()?))).take(MOST_EXAMPLES) {
        let [call, before, after] = [case.input().show(function), buggy.to_string(), case.expectation()].map(short);
        let _ = writeln!(text, "  Before the fix, {call} {}. After it, the call {}.", gives(&before), gives(&after));
    }
    if captured.generated {
        text += "If that is not the bug that you fixed, call again with `commit`, `function` or `cases`.\n";
    }
    text += &*caveats(notes);
    if !notes.untried.is_empty() {
        let _ = writeln!(text, "Changed too, but not run:{}", list(&notes.untried));
    }
    format!("{text}The bug's id, for probe_function: {}\n", state.file_name().unwrap_or_default().display())
}

pub fn no_witness_hint(fix: &Fix) -> String {
    let looked_at = match fix.is_committed {
        true => "If the fix is in another commit, give that as `commit`",
        false => "This looked at the uncommitted edits; if the fix is committed, give `commit`, such as \"HEAD\"",
    };
    format!(
        "{looked_at}. Else name the fixed function with `function`, or give calls that show the bug as `cases`. \
        A function that needs files, a network or a DOM cannot be run"
    )
}

pub fn brief(plan: &PlanResult, brief: &str) -> String {
    format!(
        "Plan: {}\nNext: call auto_fix with this plan, or verify_edit with the plan and your own `edits`. \
        Do not edit the user's own files until the edit is verified.\n\n{brief}",
        plan.plan_id
    )
}

/// Who was to make an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Fixrelay,
    Agent,
}

pub fn verdict(result: &PlanResult, author: Author) -> String {
    let meaning = match result.status {
        Status::Verified => "On every input that was tried, the bug is gone and other behaviour is kept.",
        Status::Unproved => {
            "No test failed, but the edit is not proved. Remove the doubts below and call verify_edit again, \
            or show them to the user with the diff."
        }
        Status::Broken => "A file that must stay as it is was changed. Undo that, and call verify_edit again.",
        Status::Failed if author == Author::Fixrelay => {
            "fixrelay could not write this edit. Write it yourself, and call verify_edit with your `edits`."
        }
        Status::Failed | Status::Prepared | Status::Stale => {
            "The edit is not accepted. Correct it, and call verify_edit again."
        }
    };
    let mut text = format!("Status: {}. {meaning}\n", result.status.name());
    text.extend(result.problems.iter().map(|problem| format!("- {problem}\n")));
    if let Some(apply) = &result.apply {
        let _ = writeln!(text, "The user's files are unchanged. To apply the diff, run: {apply}");
    }
    let copies = result.verification.iter().flat_map(|verification| &verification.copies);
    for comparison in copies.filter_map(|copy| copy.generated.as_ref()) {
        let _ = writeln!(text, "The bug's cases pass. {}.", comparison.summary());
    }
    text += &*check_outcomes(result);
    if !result.diff.is_empty() {
        let _ = write!(text, "\n{}", code_block("diff", result.diff.trim_end()));
    }
    text
}

fn check_outcomes(result: &PlanResult) -> String {
    if result.checks.is_empty() {
        return "The project's own tests were not run.\n".into();
    }
    let ran = |index: usize| result.verification.as_ref()?.checks.get(index);
    let line = |(index, argv): (usize, &Vec<String>)| {
        let outcome = ran(index).map_or("was not run", |check| if check.succeeded() { "passed" } else { "failed" });
        format!("The check `{}` {outcome}.\n", checks::show(argv))
    };
    result.checks.iter().enumerate().map(line).collect()
}

pub fn probe(probe: &Probe) -> String {
    let mut text = findings::probe(probe, Path::new(""));
    if probe.judgement.verdict == Verdict::Reproduced {
        let _ = writeln!(text, "Next: to fix it, call get_brief with {} as `copy`.", probe.id);
    }
    text
}

pub fn audit(audit: &Audit) -> String {
    let totals = &audit.summary;
    let mut text = format!(
        "{} in {} and {}, checked for {}. What could not be run is not known to be free of them.\n",
        count(totals.new, "new finding"),
        count(totals.repos, "repository"),
        count(totals.files, "file"),
        count(audit.witnesses.len(), "bug"),
    );
    for target in &audit.targets {
        text.extend(target.error.iter().map(|why| format!("Could not read {}: {why}\n", target.repo)));
    }
    if totals.files_not_searched > 0 {
        let _ = writeln!(text, "Could not search {}, listed at the end.", count(totals.files_not_searched, "place"));
    }
    if totals.files_left_out > 0 {
        let _ =
            writeln!(text, "Skipped {} of tests, scripts and generated code.", count(totals.files_left_out, "file"));
    }
    let unlisted = totals.baselined + audit.findings.iter().filter(|finding| finding.is_aside()).count();
    if unlisted > 0 {
        let _ = writeln!(
            text,
            "Left out: {} that the project has accepted, that are unclear or that are in code which it does not ship. \
            `fixrelay audit --format json` lists them.",
            count(unlisted, "result")
        );
    }
    if totals.new > 0 {
        text += "Next: to fix one, call probe_function with its place and bug, then get_brief.\n";
    }
    let mut explained = BTreeSet::new();
    for (heading, status) in [("New findings", FindingStatus::New), ("Could not tell", FindingStatus::Noted)] {
        let mut wanted: Vec<&AuditFinding> =
            audit.findings.iter().filter(|finding| finding.status == status && !finding.is_aside()).collect();
        // A model may read only the first part of a long answer.
        wanted.sort_by_key(|&finding| (Reverse(finding.severity), &finding.witness));
        let entries = wanted.into_iter().map(|it| audit_finding(audit, it, explained.insert(&it.witness)));
        text += &*section(heading, entries);
    }
    let not_searched = audit.targets.iter().flat_map(|target| {
        let line = |place: &NotSearched| format!("{}/{}: {}", target.repo, place.file, place.reason);
        target.not_searched.iter().map(move |place| one_line(&line(place)) + "\n")
    });
    text + &*section("Not searched", not_searched)
}

fn section(heading: &str, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.collect();
    if entries.is_empty() { entries } else { format!("\n{heading}:\n{entries}") }
}

fn audit_finding(audit: &Audit, finding: &AuditFinding, says_why: bool) -> String {
    let AuditFinding { file, line, column, function, witness, .. } = finding;
    let path = Path::new(audit.target_of(finding).map_or("", |target| &*target.repo)).join(file);
    let severity = finding.severity.map(|severity| format!(" ({})", severity.name())).unwrap_or_default();
    let title = format!("{}:{line}:{column}  {function}  bug: {witness}{severity}", path.display());
    let why = audit.rule_of(finding).map(|rule| rule.why.clone()).filter(|why| says_why && !why.is_empty());
    let details = findings::grounds(&finding.judgement).into_iter().take(1).chain(why);
    let details: String = details.map(|detail| format!("    {}\n", one_line(&detail))).collect();
    format!("{}\n{details}", one_line(&title))
}

/// As on the command line, but with hints that speak of tools and not of options.
pub fn error(error: &anyhow::Error) -> Value {
    let mut advice = advice_of(error);
    let hint = match advice.code {
        Code::Ambiguous => "call again with one of the choices",
        Code::NotReproduced => "choose a function that has the bug",
        Code::Uncommitted => {
            "a plan starts from a commit. Once the copy is committed, search again; or edit it where it is, \
            and test it with probe_function"
        }
        Code::CheckFailed => "a check must pass before any edit, in a fresh worktree; `setup` can install or build",
        _ => &advice.hint,
    };
    advice.hint = hint.to_owned();
    advice.cause = shorten(&advice.cause, LONGEST_MESSAGE).into_owned();
    if advice.choices.len() > MOST_CHOICES {
        let _ = write!(advice.hint, " (these are the first {MOST_CHOICES} of {})", advice.choices.len());
        advice.choices.truncate(MOST_CHOICES);
    }
    advice.to_json()
}

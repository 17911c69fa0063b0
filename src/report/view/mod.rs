//! What a report says, in words that every format shares. Nothing here is escaped yet.

mod fix;

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

pub use fix::{FixedCopy, PlanView, apply_command};

use super::diff::Diff;
use super::findings;
use crate::discover::{Probe, Problem, Summary};

use crate::text::{contrast, count, shorten};
use crate::witness::{CaseResult, EngineKind, Judgement, License, Ran, Symptom, Witness};

/// A witness may have thousands of cases, and a result 64 KiB. JSON has them whole.
const MOST_CASES: usize = 24;
const WIDEST_VALUE: usize = 300;

/// A label and its value.
pub type Fact = (&'static str, String);

/// The fix that is being carried.
#[derive(Serialize)]
pub struct WitnessView<'a> {
    pub title: String,
    /// What the title leaves of the instruction.
    pub detail: &'a str,
    pub source: Option<SourceFix<'a>>,
    pub caveat: Option<&'static str>,
}

#[derive(Serialize)]
pub struct SourceFix<'a> {
    pub function: &'a str,
    pub file: &'a str,
    pub commit: String,
    pub facts: Vec<Fact>,
    pub diff: Diff,
    pub license: Option<&'a License>,
}

#[derive(Serialize)]
pub struct FindingView<'a> {
    pub id: &'a str,
    /// The verdict, or "suspected".
    pub label: &'static str,
    pub function: &'a str,
    pub place: String,
    pub marks: Vec<&'static str>,
    pub grounds: Vec<String>,
    pub cases: Cases<'a>,
    pub how: String,
}

#[derive(Serialize)]
pub struct Cases<'a> {
    pub rows: Vec<CaseRow<'a>>,
    /// Says how many were left out, if any were.
    pub rest: Option<String>,
}

#[derive(Serialize)]
pub struct CaseRow<'a> {
    pub id: &'a str,
    pub kind: &'static str,
    pub args: String,
    pub expected: String,
    pub before: ShownResult,
    pub after: Option<ShownResult>,
}

#[derive(Serialize)]
pub struct ShownResult {
    pub text: String,
    pub passed: bool,
}

/// What a search ran, and what it left.
#[derive(Serialize)]
pub struct Coverage {
    pub totals: [(&'static str, usize); 4],
    pub not_probed: Vec<String>,
    /// A place and the reason.
    pub not_searched: Vec<(String, String)>,
}

impl WitnessView<'_> {
    pub fn of(witness: &Witness) -> WitnessView<'_> {
        let instruction = witness.instruction.trim();
        let first_line = instruction.lines().next().unwrap_or_default();
        let title = match &witness.source {
            _ if !first_line.is_empty() => shorten(first_line, 120).into(),
            Some(source) => format!("The fix to {}", source.after.function),
            None => "Copies of a bug".to_owned(),
        };
        let source = witness.source.as_ref().map(|source| SourceFix {
            function: &source.after.function,
            file: &source.after.file,
            commit: source.after.commit.chars().take(10).collect(),
            facts: vec![
                ("Source", format!("{} at {}:{}", source.after.function, source.after.file, source.after.line)),
                ("Source before", source.before.commit.clone()),
                ("Source after", source.after.commit.clone()),
                ("Source licence", source.license.as_ref().map_or("none found", |license| &license.file).into()),
            ],
            diff: Diff::parse(&source.diff),
            license: source.license.as_ref(),
        });
        WitnessView {
            detail: instruction.strip_prefix(&title).unwrap_or(instruction).trim(),
            title,
            source,
            caveat: witness.generated.then_some(
                "The cases were found by running the source's fix: they say what it did, not what is right.",
            ),
        }
    }
}

/// What tells one witness from another, on one line.
pub fn witness_title(witness: &Witness) -> String {
    let WitnessView { title, source, .. } = WitnessView::of(witness);
    match source {
        Some(source) => format!("{} in {}, \"{title}\"", source.function, source.file),
        None => format!("{}, \"{title}\"", count(witness.cases.len(), "case")),
    }
}

impl<'a> FindingView<'a> {
    pub fn of(probe: &'a Probe, folder: &Path) -> FindingView<'a> {
        let marks = [
            (probe.judgement.symptom == Some(Symptom::Different), "another symptom"),
            (probe.generated, "generated"),
            (probe.evidence.inline && !probe.function.starts_with('('), "inline"),
            (probe.wraps.is_some(), "wrapper"),
        ];
        FindingView {
            id: &probe.id,
            label: probe.judgement.label(),
            function: &probe.function,
            place: probe.location(folder),
            marks: marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect(),
            grounds: findings::grounds(&probe.judgement).iter().map(|line| shorten(line, 400).into()).collect(),
            cases: Cases::of(&probe.judgement, None),
            how: how_it_ran(probe),
        }
    }
}

impl<'a> Cases<'a> {
    /// Those that fail come first, so that they are never the ones left out.
    pub fn of(before: &'a Judgement, after: Option<&Judgement>) -> Cases<'a> {
        let pair = |(index, result)| (result, after.and_then(|after| after.cases.get(index)));
        let mut pairs: Vec<(&CaseResult, Option<&CaseResult>)> = before.cases.iter().enumerate().map(pair).collect();
        pairs.sort_by_key(|(before, after)| (after.is_none_or(|after| after.passed), before.passed));
        let row = |&(before, after): &(&'a CaseResult, Option<&CaseResult>)| CaseRow::of(before, after);
        let omitted = pairs.len().saturating_sub(MOST_CASES);
        Cases {
            rows: pairs.iter().take(MOST_CASES).map(row).collect(),
            rest: (omitted > 0).then(|| format!("The JSON report has {}.", count(omitted, "more case"))),
        }
    }
}

impl<'a> CaseRow<'a> {
    fn of(before: &'a CaseResult, after: Option<&CaseResult>) -> CaseRow<'a> {
        let expected = before.case.expectation();
        // Long values are cut around the place where the wrong one parts from the expected one.
        let wrong = after.filter(|after| !after.passed).unwrap_or(before).actual.to_string();
        let seen = |result: &CaseResult| {
            let other = if result.passed { &wrong } else { &expected };
            let [text, _] = contrast(&result.actual.to_string(), other, WIDEST_VALUE);
            ShownResult { text, passed: result.passed }
        };
        let [shown, _] = contrast(&expected, &wrong, WIDEST_VALUE);
        CaseRow {
            id: &before.case.id,
            kind: if before.case.is_control() { "control" } else { "regression" },
            args: shorten(&before.case.input().show_arguments(), WIDEST_VALUE).into(),
            expected: shown,
            before: seen(before),
            after: after.map(seen),
        }
    }
}

impl Coverage {
    pub fn of(summary: &Summary, folder: &Path) -> Coverage {
        let problem = |Problem { repo, file, reason }: &Problem| {
            let path = file.as_ref().map_or(repo.clone(), |file| repo.join(file));
            (path.strip_prefix(folder).unwrap_or(&path).display().to_string(), reason.clone())
        };
        let reasons = summary.counts.not_probed.iter();
        Coverage {
            totals: [
                ("Repositories", summary.repos),
                ("Files", summary.files),
                ("Functions run", summary.counts.probed),
                ("Not probed", summary.counts.skipped),
            ],
            not_probed: reasons.map(|(reason, number)| format!("{number} {}", reason.explanation())).collect(),
            not_searched: summary.problems.iter().map(problem).collect(),
        }
    }
}

fn how_it_ran(probe: &Probe) -> String {
    let evidence = &probe.evidence;
    let ran = if evidence.ran == Ran::Slice { "a slice" } else { "the whole module" };
    let isolated = if evidence.engine == EngineKind::V8 { "fresh isolates of " } else { "" };
    let mut text = format!(
        "Ran {ran} {} in {isolated}{} ({}, {}).",
        count(evidence.limits.repetitions as usize, "time"),
        evidence.engine_version,
        evidence.time_zone,
        evidence.locale
    );
    let instance = evidence.instance.as_ref().filter(|instance| !instance.is_empty());
    let made = if evidence.inline { "Read as" } else { "Made with the arguments" };
    text.extend(instance.map(|instance| format!(" {made}: {}.", shorten(instance, WIDEST_VALUE))));
    text.extend(evidence.mapping.iter().map(|mapping| format!(" Called through the mapping: {mapping}.")));
    if evidence.cases_overridden {
        text += " The cases are this copy's own, not the witness's.";
    }
    text
}

/// Without repeats, in order.
fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

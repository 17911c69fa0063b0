//! The cases that one function ran, and how it was run.

use serde::Serialize;

use super::{Tone, WIDEST_VALUE};
use crate::discover::Probe;
use crate::text::{contrast, count, shorten};
use crate::witness::{Case, CaseResult, EngineKind, Judgement, Ran, Verdict};

/// A witness may have thousands of cases, and a result 64 KiB. JSON has them whole.
const MOST_CASES: usize = 24;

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
    /// The call ended, with a value or an error.
    pub ran: bool,
    /// A result that differs is bad only where it counts against the function.
    pub tone: Tone,
}

impl<'a> Cases<'a> {
    /// Those that fail come first, so that they are never the ones left out.
    pub fn of(before: &'a Judgement, after: Option<&Judgement>) -> Cases<'a> {
        let pair = |(index, result)| (result, after.and_then(|after| after.cases.get(index)));
        let mut pairs: Vec<(&CaseResult, Option<&CaseResult>)> = before.cases.iter().enumerate().map(pair).collect();
        pairs.sort_by_key(|(before, after)| (after.is_none_or(|after| after.passed), before.passed));
        let failure = match before.verdict {
            Verdict::Reproduced if before.is_same_bug() => Tone::Bad,
            _ => Tone::Warn,
        };
        let row = |&(before, after): &(&'a CaseResult, Option<&CaseResult>)| CaseRow::of(before, after, failure);
        let omitted = pairs.len().saturating_sub(MOST_CASES);
        Cases {
            rows: pairs.iter().take(MOST_CASES).map(row).collect(),
            rest: (omitted > 0).then(|| format!("The JSON report has {}.", count(omitted, "more case"))),
        }
    }

    pub fn has_results(&self) -> bool {
        self.rows.iter().any(|row| row.before.ran)
    }
}

impl<'a> CaseRow<'a> {
    fn of(before: &'a CaseResult, after: Option<&CaseResult>, failure: Tone) -> CaseRow<'a> {
        let expected = before.case.expectation();
        // Long values are cut around the place where the wrong one parts from the expected one.
        let wrong = after.filter(|after| !after.passed).unwrap_or(before).actual.to_string();
        let seen = |result: &CaseResult| {
            let (passed, ran) = (result.passed, result.actual.stop().is_none());
            let [text, _] = contrast(&result.actual.to_string(), if passed { &wrong } else { &expected }, WIDEST_VALUE);
            let tone = match (passed, ran) {
                (true, _) => Tone::Good,
                (_, true) => failure,
                _ => Tone::Plain,
            };
            ShownResult { text, passed, ran, tone }
        };
        let [shown, _] = contrast(&expected, &wrong, WIDEST_VALUE);
        CaseRow {
            id: &before.case.id,
            kind: case_kind(&before.case),
            args: shorten(&before.case.input().show_arguments(), WIDEST_VALUE).into(),
            expected: shown,
            before: seen(before),
            after: after.map(seen),
        }
    }
}

pub fn case_kind(case: &Case) -> &'static str {
    if case.is_control() { "control" } else { "regression" }
}

/// In sentences.
pub fn how_it_ran(probe: &Probe) -> Vec<String> {
    let evidence = &probe.evidence;
    let ran = if evidence.ran == Ran::Slice { "the function and the code that it uses" } else { "the whole module" };
    let isolated = if evidence.engine == EngineKind::V8 { "fresh isolates of " } else { "" };
    let mut sentences = vec![format!(
        "Ran {ran} {} in {isolated}{} ({}, {}).",
        count(evidence.limits.repetitions as usize, "time"),
        evidence.engine_version,
        evidence.time_zone,
        evidence.locale
    )];
    let instance = evidence.instance.as_ref().filter(|instance| !instance.is_empty());
    let made = if evidence.inline { "Read as" } else { "Made with the arguments" };
    sentences.extend(instance.map(|instance| format!("{made}: {}", shorten(instance, WIDEST_VALUE))));
    sentences.extend(evidence.mapping.iter().map(|mapping| format!("Called through the mapping: {mapping}")));
    if evidence.cases_overridden {
        sentences.push("These are your cases, not the witness's.".into());
    }
    sentences
}

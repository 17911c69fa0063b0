//! Suspects: functions that fail a control, yet are evidently the same kind and go wrong like the buggy source.

use serde_json::Value;

use super::case::text_of;
use super::cosmetic::{Difference, GARBAGE, differences, is_absent};
use super::{Case, CaseResult};
use crate::engine::{Outcome, value};

const MOST_TELLING: usize = 7;

/// The controls that an unrelated function is unlikely to pass by chance, as indexes. There may be none.
pub fn telling_controls<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<usize> {
    let is_telling = |case: &Case| {
        case.expected.as_ref().is_some_and(|expected| {
            let is_common = is_absent(expected)
                || expected.is_boolean()
                || ["", "[]", "{}", "0", "1", "-1"].contains(&&*text_of(expected));
            !is_common && !case.args.iter().any(|argument| text_of(argument) == text_of(expected))
        })
    };
    let controls = cases.into_iter().enumerate().filter(|(_, case)| case.is_control() && is_telling(case));
    controls.map(|(index, _)| index).take(MOST_TELLING).collect()
}

/// Whether an outcome passes a control, or misses it only cosmetically.
pub fn is_alike(case: &Case, outcome: &Outcome) -> bool {
    case.accepts(outcome) || cosmetic_differences(case, outcome).is_some()
}

fn cosmetic_differences(case: &Case, outcome: &Outcome) -> Option<Vec<Difference>> {
    let (expected, actual) = (case.expected.as_ref()?, outcome.value()?);
    if std::mem::discriminant(expected) != std::mem::discriminant(actual) {
        return None;
    }
    let plain = |value: &Value| text_of(value).trim().to_lowercase();
    let is_an_argument = |value: &Value| case.args.iter().any(|argument| plain(argument) == plain(value));
    if case.args.contains(actual) || actual.is_string() && is_an_argument(actual) && !is_an_argument(expected) {
        return None;
    }
    let found = differences(expected, actual);
    let is_new_mark = |&(at, difference): &(usize, &Difference)| {
        matches!(difference, Difference::Mark(..)) && !found[..at].contains(difference)
    };
    // A result no nearer than the argument was shows none of the function's work.
    let does_the_work = |argument: &Value| {
        let is_comparable =
            std::mem::discriminant(argument) == std::mem::discriminant(expected) && !value::same(argument, expected);
        !is_comparable || cost(&found, &[]) < cost(&differences(expected, argument), &[])
    };
    let is_cosmetic =
        !found.contains(&Difference::Substance) && found.iter().enumerate().filter(is_new_mark).count() <= 2;
    (is_cosmetic && case.args.iter().all(does_the_work)).then_some(found)
}

fn cost(found: &[Difference], excused: &[Difference]) -> u32 {
    found.iter().filter(|difference| !excused.contains(difference)).map(|difference| difference.cost()).sum()
}

/// The cosmetic differences that a function's controls show.
fn habits(results: &[CaseResult]) -> Vec<Difference> {
    let controls = results.iter().filter(|result| result.case.is_control());
    controls.filter_map(|control| cosmetic_differences(&control.case, &control.actual)).flatten().collect()
}

pub(super) fn is_suspect(results: &[CaseResult], resembles: bool) -> bool {
    let controls = || results.iter().filter(|result| result.case.is_control());
    let telling = telling_controls(results.iter().map(|result| &result.case));
    let alike = telling.iter().filter(|&&index| is_alike(&results[index].case, &results[index].actual)).count();
    let is_same_kind = match telling.len() {
        0 => resembles && controls().filter(|control| control.passed).count() * 3 >= controls().count() * 2,
        // Exactly half is enough only for code that looks the part, or with more than one control to show it.
        count => alike * 2 > count || alike * 2 == count && (resembles || alike > 1),
    };
    let habits = if is_same_kind { habits(results) } else { return false };
    results.iter().any(|result| shows_symptom(result, &habits))
}

/// Judges a regression through the differences that the function's controls show.
fn shows_symptom(CaseResult { case, actual, passed }: &CaseResult, habits: &[Difference]) -> bool {
    if case.is_control() || *passed {
        return false;
    }
    let Some(buggy) = &case.buggy else { return case.not_matching.is_some() && actual.value().is_some() };
    let (Some(wrong), Some(own)) = (buggy.value(), actual.value()) else { return buggy == actual };
    let from_buggy = differences(wrong, own);
    let is_excusable = |difference: &Difference| match difference {
        Difference::Substance => false,
        Difference::Scale | Difference::Mark(..) => habits.contains(difference),
        _ => true,
    };
    let is_nearer = |fixed: &Value| cost(&from_buggy, habits) < cost(&differences(fixed, own), habits);
    from_buggy.iter().all(is_excusable) && case.expected.as_ref().is_none_or(is_nearer)
        || shared_garbage(case, own).is_some()
}

/// A word such as "NaN" that the buggy source and this function write, and the fixed source does not.
fn shared_garbage(case: &Case, own: &Value) -> Option<&'static str> {
    let (wrong, own) = (case.buggy.as_ref()?.value()?.as_str()?, own.as_str()?);
    let is_legitimate = |word: &str| case.expected.iter().any(|value| text_of(value).contains(word));
    GARBAGE.into_iter().find(|word| wrong.contains(word) && own.contains(word) && !is_legitimate(word))
}

/// Cases for a suspect, to be edited: its own outputs as controls, and its symptom as what it must not give.
pub fn draft_cases(results: &[CaseResult]) -> Vec<Case> {
    let habits = habits(results);
    let any_symptom = results.iter().any(|result| shows_symptom(result, &habits));
    let draft = |result: &CaseResult| {
        let CaseResult { case, actual, .. } = result;
        match actual {
            _ if case.is_control() => Case::expecting(&case.id, case.kind, case.args.clone(), actual),
            Outcome::Returned(own) if shows_symptom(result, &habits) => {
                let pattern = shared_garbage(case, own)
                    .map_or_else(|| format!("^{}$", regex::escape(&text_of(own))), regex::escape);
                Some(Case {
                    expected: None,
                    throws: None,
                    not_matching: Some(pattern),
                    buggy: Some(actual.clone()),
                    ..case.clone()
                })
            }
            // Where it already does something sensible of its own, the source's spelling is no standard for it.
            Outcome::Returned(_) if any_symptom && !result.passed => None,
            _ => Some(case.clone()),
        }
    };
    results.iter().filter_map(draft).collect()
}

//! Suspects: functions that fail a control, yet are evidently the same kind and go wrong like the buggy source.

use serde_json::Value;

use super::case::text_of;
use super::cosmetic::{BROKEN, Discrepancy, GARBAGE, differences, is_absent, string_of};
use super::{Case, CaseResult};
use crate::engine::{Outcome, value};

const MOST_TELLING: usize = 7;

/// The controls that an unrelated function is unlikely to pass by chance, as indexes. There may be none.
pub fn telling_controls<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<usize> {
    let is_telling = |case: &Case| {
        let effects = case.effects.iter().filter(|(effect, seen)| effect.when_absent().as_ref() != Some(seen));
        case.expected.iter().chain(effects.map(|(_, seen)| seen)).any(|expected| {
            let is_common = is_absent(expected)
                || expected.is_boolean()
                || expected.as_str().is_some_and(|text| text.chars().count() < 2)
                || ["[]", "{}", "0", "1", "-1"].contains(&&*text_of(expected));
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

fn gives_buggy_answer(case: &Case, outcome: &Outcome) -> bool {
    case.buggy.as_ref().is_some_and(|buggy| outcome.meets(buggy))
}

fn cosmetic_differences(case: &Case, outcome: &Outcome) -> Option<Vec<Discrepancy>> {
    let (expected, actual) = (value::bare(case.expected.as_ref()?), value::bare(outcome.value()?));
    if std::mem::discriminant(expected) != std::mem::discriminant(actual) {
        return None;
    }
    // The argument as a function that does no work would return it: unchanged, or as text where text is expected.
    let untouched = |argument: &Value| if expected.is_string() { as_text(argument) } else { argument.clone() };
    let plain = |value: &Value| text_of(value).trim().to_lowercase();
    let is_an_argument = |value: &Value| case.args.iter().any(|argument| plain(&untouched(argument)) == plain(value));
    if case.args.contains(actual) || actual.is_string() && is_an_argument(actual) && !is_an_argument(expected) {
        return None;
    }
    let found = differences(expected, actual);
    let is_new_mark = |&(at, difference): &(usize, &Discrepancy)| {
        matches!(difference, Discrepancy::Mark(..)) && !found[..at].contains(difference)
    };
    let does_the_work = |argument: &Value| {
        let baseline = untouched(argument);
        let is_comparable =
            std::mem::discriminant(&baseline) == std::mem::discriminant(expected) && !value::same(&baseline, expected);
        !is_comparable || does_most_of(&differences(expected, &baseline), &found)
    };
    let is_cosmetic =
        !found.contains(&Discrepancy::Substance) && found.iter().enumerate().filter(is_new_mark).count() <= 2;
    (is_cosmetic && case.args.iter().all(does_the_work)).then_some(found)
}

/// An array as JavaScript turns it into a string; any other value as it is.
fn as_text(value: &Value) -> Value {
    let part = |item: &Value| if item.is_null() { String::new() } else { text_of(&as_text(item)) };
    value.as_array().map_or_else(|| value.clone(), |items| items.iter().map(part).collect::<Vec<_>>().join(",").into())
}

/// Whether a result is nearer than the argument was, and has at least half of the marks that the job puts in.
fn does_most_of(job: &[Discrepancy], rest: &[Discrepancy]) -> bool {
    let inserted = job.iter().filter(|difference| matches!(difference, Discrepancy::Mark(Some(_), _))).count();
    let missing = rest.iter().filter(|difference| matches!(difference, Discrepancy::Mark(Some(_), None | Some(' '))));
    cost(rest, &[]) < cost(job, &[]) && (job.contains(&Discrepancy::Substance) || missing.count() * 2 <= inserted)
}

fn cost(found: &[Discrepancy], excused: &[Discrepancy]) -> u32 {
    found.iter().filter(|difference| !excused.contains(difference)).map(|difference| difference.cost()).sum()
}

/// The cosmetic differences that a function's controls show.
fn habits(results: &[CaseResult]) -> Vec<Discrepancy> {
    let controls = results.iter().filter(|result| result.case.is_control());
    controls.filter_map(|control| cosmetic_differences(&control.case, &control.actual)).flatten().collect()
}

pub(super) fn is_suspect(results: &[CaseResult], resembles: bool) -> bool {
    is_same_kind(results, resembles) && symptom_case(results).is_some()
}

fn is_same_kind(results: &[CaseResult], resembles: bool) -> bool {
    let controls = || results.iter().filter(|result| result.case.is_control());
    // A throttle and a debounce agree on most sequences, so the one on which they do not must count.
    if controls().any(|control| control.case.input().is_sequence()) {
        return controls().all(|control| control.passed || is_alike(&control.case, &control.actual));
    }
    let telling: Vec<&CaseResult> =
        telling_controls(results.iter().map(|result| &result.case)).into_iter().map(|index| &results[index]).collect();
    let alike = telling.iter().filter(|result| is_alike(&result.case, &result.actual)).count();
    let has_enough = match telling.len() {
        0 => resembles && controls().filter(|control| control.passed).count() * 3 >= controls().count() * 2,
        count if resembles => alike * 3 >= count,
        // Exactly half is enough only with more than one control to show it.
        count => alike * 2 > count || alike * 2 == count && alike > 1,
    };
    // A function that resembles the source is still the same kind if it only leaves out the change of letter case.
    has_enough && steps_left_out(&telling).iter().all(|step| resembles && *step == CosmeticStep::ChangeCase)
}

/// A part of a job that is itself cosmetic, such as making a slug.
#[derive(Clone, Copy, PartialEq)]
enum CosmeticStep {
    ChangeCase,
    Insert(char),
}

/// The steps that the source applies to its argument and this function does not. One that leaves out a step does
/// another job: a function that never puts in hyphens is not a slug maker, however close its results are.
fn steps_left_out(telling: &[&CaseResult]) -> Vec<CosmeticStep> {
    let job_and_undone = |result: &&CaseResult| {
        let (expected, argument) = (result.case.expected.as_ref()?, result.case.args.first()?);
        let (job, rest) = (differences(expected, &as_text(argument)), differences(expected, result.actual.value()?));
        let step = |difference: &Discrepancy| match *difference {
            Discrepancy::Case => Some(CosmeticStep::ChangeCase),
            Discrepancy::Mark(mark, _) => mark.map(CosmeticStep::Insert),
            _ => None,
        };
        let has_no_substitute =
            |difference: &&Discrepancy| !matches!(difference, Discrepancy::Mark(_, Some(own)) if *own != ' ');
        let undone: Vec<CosmeticStep> = rest.iter().filter(has_no_substitute).filter_map(step).collect();
        (!job.contains(&Discrepancy::Substance)).then(|| (job.iter().filter_map(step).collect(), undone))
    };
    let jobs: Vec<(Vec<CosmeticStep>, Vec<CosmeticStep>)> = telling.iter().filter_map(job_and_undone).collect();
    let is_left_out = |step: &&CosmeticStep| {
        let needed = || jobs.iter().filter(|(job, _)| job.contains(step));
        let count = |steps: &[CosmeticStep]| steps.iter().filter(|other| other == step).count();
        needed().all(|(_, undone)| count(undone) > 0) && needed().any(|(job, undone)| count(undone) >= count(job))
    };
    jobs.iter().flat_map(|(job, _)| job).filter(is_left_out).copied().collect()
}

/// Judges a regression through the differences that the function's controls show.
fn shows_symptom(CaseResult { case, actual, passed }: &CaseResult, habits: &[Discrepancy]) -> bool {
    // One that fails a control may draw its random numbers otherwise, and give any answer by chance.
    if case.is_control() || *passed || case.world.random.is_some() || case.world.seed.is_some() {
        return false;
    }
    // An effect has no spelling to see through.
    if !case.effects.is_empty() {
        return actual.value().is_some() && case.is_symptom(actual);
    }
    if gives_buggy_answer(case, actual) || case.not_matching.is_some() && actual.value().is_some() {
        return true;
    }
    let Some((wrong, own)) = case.buggy.as_ref().and_then(Outcome::value).zip(actual.value()) else { return false };
    let from_buggy = differences(wrong, own);
    let against_fixed =
        |value| case.expected.as_ref().map_or(vec![Discrepancy::Substance], |fixed| differences(fixed, value));
    let (fault, from_fixed) = (against_fixed(wrong), against_fixed(own));
    let is_excusable = |difference: &Discrepancy| match difference {
        Discrepancy::Substance => false,
        Discrepancy::Scale => habits.contains(difference),
        // A mark matters when the fix is about marks, unless it is one more of those that the fix removed.
        Discrepancy::Mark(..) => {
            habits.contains(difference) || fault.contains(difference) || fault.contains(&Discrepancy::Substance)
        }
        _ => true,
    };
    let distance = |found: &[Discrepancy]| (cost(found, habits), cost(found, &[]));
    from_buggy.iter().all(is_excusable) && distance(&from_buggy) < distance(&from_fixed) || garbage(case, own).is_some()
}

/// A word such as "NaN" that this function writes where the buggy source wrote one too, and the fixed source does not.
fn garbage(case: &Case, own: &Value) -> Option<&'static str> {
    let has = |value: &Value, word: &str| string_of(value).is_some_and(|text| text.contains(word));
    let in_text = |value: &Value| {
        let mut words = GARBAGE.into_iter().chain([BROKEN]);
        words.find(|word| has(value, word) && !case.expected.iter().any(|fixed| has(fixed, word)))
    };
    in_text(case.buggy.as_ref()?.value()?).and(in_text(own))
}

/// The regression that shows best how a function goes wrong like the buggy source.
pub fn symptom_case(results: &[CaseResult]) -> Option<&CaseResult> {
    let habits = habits(results);
    let with_symptom = results.iter().filter(|result| shows_symptom(result, &habits));
    with_symptom.min_by_key(|result| !gives_buggy_answer(&result.case, &result.actual))
}

/// Cases for a suspect, to be edited: its own outputs as controls, and its symptom as what it must not give.
pub fn draft_cases(results: &[CaseResult]) -> Vec<Case> {
    let habits = habits(results);
    let any_symptom = symptom_case(results).is_some();
    let draft = |result: &CaseResult| {
        let CaseResult { case, actual, .. } = result;
        match actual {
            _ if case.is_control() => Case::expecting(&case.id, case.kind, case.input(), actual),
            _ if !case.effects.is_empty() => Some(case.clone()),
            Outcome::Returned(own) if shows_symptom(result, &habits) => {
                let pattern = garbage(case, own)
                    .filter(|_| own.is_string())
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::Kind;
    use super::*;

    /// Controls as (argument, expected), then one regression as (argument, expected, buggy).
    struct SourceSketch(&'static [(&'static str, &'static str)], [&'static str; 3]);

    const ROUNDING: SourceSketch =
        SourceSketch(&[("0", "0 Bytes"), ("1536", "1.5 KB"), ("5242880", "5 MB")], ["1048575", "1 MB", "1024 KB"]);
    const NEGATIVE: SourceSketch = SourceSketch(ROUNDING.0, ["-1536", "-1.5 KB", "NaN undefined"]);
    const HYPHENS: SourceSketch = SourceSketch(
        &[("My Post", "my-post"), ("What's New", "whats-new"), (" Trim me", "trim-me")],
        ["Rock & Roll", "rock-roll", "rock--roll"],
    );
    const ACCENTS: SourceSketch = SourceSketch(HYPHENS.0, ["Crème", "creme", "cr-me"]);

    impl SourceSketch {
        fn suspects(&self, outputs: [&str; 4], resembles: bool) -> bool {
            let returned = |text: &str| Outcome::Returned(text.into());
            let case = |kind, argument: &str, expected| {
                let argument = argument.parse::<i64>().map_or(json!(argument), Value::from);
                Case::expecting("case", kind, vec![argument].into(), &returned(expected)).unwrap()
            };
            let [argument, expected, buggy] = self.1;
            let regression = Case { buggy: Some(returned(buggy)), ..case(Kind::Regression, argument, expected) };
            let cases = self.0.iter().map(|(argument, expected)| case(Kind::Control, argument, expected));
            let result = |(case, actual): (Case, Outcome)| CaseResult { passed: case.accepts(&actual), actual, case };
            let results: Vec<_> = cases.chain([regression]).zip(outputs.map(returned)).map(result).collect();
            is_suspect(&results, resembles)
        }
    }

    #[test]
    fn a_symptom_is_seen_through_the_copys_own_spelling() {
        assert!(ROUNDING.suspects(["0 B", "1.5 kB", "5.0 MB", "1024.0 kB"], false));
        assert!(ROUNDING.suspects(["", "1,5 Ko", "5,0 Mo", "1024,0 Ko"], false));
        assert!(!ROUNDING.suspects(["0 B", "1.5 kB", "5.0 MB", "1.0 MB"], true));
        assert!(HYPHENS.suspects(["my_post", "whats_new", "trim_me", "rock__roll"], false));
        assert!(!HYPHENS.suspects(["my_post", "whats_new", "trim_me", "rock_roll"], true));
    }

    #[test]
    fn any_garbage_stands_for_the_sources() {
        assert!(NEGATIVE.suspects(["0 B", "1.5 kB", "5 MB", "NaN B"], false));
        assert!(!NEGATIVE.suspects(["0 B", "1.5 kB", "5 MB", "-1536 B"], true));
    }

    #[test]
    fn more_of_the_same_fault_is_the_symptom() {
        assert!(HYPHENS.suspects(["my-post", "what-s-new", "-trim-me", "rock---roll"], false));
        assert!(!HYPHENS.suspects(["my-post", "what-s-new", "-trim-me", "rock-roll"], true));
        assert!(!HYPHENS.suspects(["my-post", "what's-new", "trim-me", "rock-&-roll"], true));
    }

    #[test]
    fn a_lost_letter_is_lost_whatever_stands_in_its_place() {
        assert!(ACCENTS.suspects(["my-post", "whats-new", "-trim-me", "crme"], false));
        assert!(!ACCENTS.suspects(["my-post", "whats-new", "-trim-me", "crème"], true));
    }

    #[test]
    fn a_function_that_leaves_out_a_step_of_the_job_is_another_kind() {
        assert!(!ACCENTS.suspects(["my post", "whats new", "trim me", "cr me"], true));
        assert!(!ACCENTS.suspects(["mypost", "whatsnew", "trimme", "crme"], true));
        assert!(!ACCENTS.suspects(["My-Post", "Whats-New", "Trim-me", "Cr-me"], false));
        assert!(ACCENTS.suspects(["My-Post", "Whats-New", "Trim-me", "Cr-me"], true));
    }

    #[test]
    fn one_control_is_enough_to_show_a_step() {
        let slug = SourceSketch(&[("aB", "ab"), ("a b", "a-b"), ("Ann", "ann")], ["foo-", "foo", "foo-"]);
        assert!(!slug.suspects(["ab", "a b", "ann", "foo-"], true));
        assert!(slug.suspects(["ab", "a_b", "ann", "foo-"], false));
        let cell =
            SourceSketch(&[("a,b", r#""a,b""#), (r#"a""#, r#""a""""#), (r#"b""#, r#""b""""#)], ["\r", "\"\r\"", "\r"]);
        assert!(!cell.suspects(["a,b", r#"a"""#, r#"b"""#, "\r"], false));
    }

    fn is_alike_on(argument: Value, expected: &str, actual: &str) -> bool {
        let case = Case::expecting("case", Kind::Control, vec![argument].into(), &Outcome::Returned(expected.into()));
        is_alike(&case.unwrap(), &Outcome::Returned(actual.into()))
    }

    #[test]
    fn turning_an_array_into_text_is_no_work() {
        let rows = || json!([["a,b", "c"], ["d"]]);
        for actual in ["a,b,c,d", "a,b,c/d", " * a,b,c,d", "'a,b,c,d'"] {
            assert!(!is_alike_on(rows(), "\"a,b\",c\nd", actual), "{actual}");
        }
        assert!(is_alike_on(rows(), "\"a,b\",c\nd", "\"a,b\";c\nd"));
    }

    #[test]
    fn half_of_the_marks_must_be_there() {
        assert!(!is_alike_on(json!("(a|b)?"), r"\(a\|b\)\?", r"\(a|b)?"));
        assert!(is_alike_on(json!("(a|b)?"), r"\(a\|b\)\?", r"\(a|b\)\?"));
    }

    #[test]
    fn a_single_letter_is_right_by_chance() {
        let initials = SourceSketch(&[("ann", "A"), ("Mary", "M"), ("bo", "B")], ["😀", "😀", BROKEN]);
        assert!(!initials.suspects(["a", "M", "b", BROKEN], false));
    }

    #[test]
    fn resemblance_stands_in_for_some_controls_but_never_for_all() {
        assert!(NEGATIVE.suspects(["n/a", "1.5 KB", "5120 KB", "NaN undefined"], true));
        assert!(!NEGATIVE.suspects(["n/a", "1.5 KB", "5120 KB", "NaN undefined"], false));
        assert!(!NEGATIVE.suspects(["n/a", "small", "large", "NaN undefined"], true));
    }
}

//! A quick look at a few results, which decides whether a function is worth learning a dialect for.

use serde_json::Value;

use super::cut::{self, Cut};
use super::dial::{Dial, is_date};
use super::kinship::{may_be_kin, reads_several_numbers};
use super::mask::{self, ShortText};
use super::scale::is_number_taken_for_date;
use super::spelling::{adds_mark, adds_marks_too, is_telling};
use super::study::as_observed;
use super::written::Written;
use super::{returned, shown, text_given, text_in, with_text};
use crate::engine::{Effect, Input, Observation, Outcome};
use crate::witness::case::text_of;
use crate::witness::garbage::GARBAGE;
use crate::witness::{Case, Kind, is_absent};

const MOST_TELLING: usize = 7;

/// Triage may try no more than the first so many controls.
pub const LEAST_IN_TRIAGE: usize = 2;

/// Any function that writes amounts in steps has left its first unit here.
const LARGE_AMOUNT: f64 = 5_500_000.0;

const OTHER_BREAKS: [char; 3] = ['\r', '\u{2028}', '\u{2029}'];

/// The controls that an unrelated function is unlikely to pass by chance, as indexes. There may be none.
pub fn telling_controls<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<usize> {
    let is_telling =
        |case: &Case| case.is_control() && case.stated().is_some_and(|stated| is_telling(&case.input(), &stated));
    cases
        .into_iter()
        .enumerate()
        .filter(|(_, case)| is_telling(case))
        .map(|(index, _)| index)
        .take(MOST_TELLING)
        .collect()
}

/// Calls on which a copy with limits of its own shows its job, though the controls may all be too small for it.
pub fn extra_triage_cases(cases: &[Case]) -> Vec<Case> {
    let stated: Vec<(Input, Outcome)> =
        cases.iter().filter(|case| case.is_control()).filter_map(|case| Some((case.input(), case.stated()?))).collect();
    let like = |input: Input, result: &Outcome| Case::expecting("extra", Kind::Control, input, result);
    let [controls, regressions] = [true, false].map(|is_control| {
        Vec::from_iter(cases.iter().filter(|it| it.is_control() == is_control).filter_map(as_observed))
    });
    if ShortText::of(&controls, &regressions).is_some() {
        return like(mask::long_secret(&stated[0].0), &returned("****")).into_iter().collect();
    }
    if let Some(cut) = Cut::of(stated.iter().map(|(input, result)| (input, result))) {
        let input = cut::long_input(&stated[0].0, 0, cut::LENGTHS[0]);
        let result = returned(format!("{:.20}{}", text_given(&input).unwrap_or_default(), cut.ending));
        let swapped = input.with_args(input.args.iter().rev().cloned().collect());
        let swapped = Some(swapped).filter(|swapped| swapped.args.len() == 2);
        return [input].into_iter().chain(swapped).filter_map(|input| like(input, &result)).collect();
    }
    let scaled = stated.iter().find(|(input, result)| is_scaled(input, result));
    let large = scaled.into_iter().flat_map(|(input, result)| {
        Dial::ways(input).into_iter().filter_map(|dial| like(dial.input(LARGE_AMOUNT)?, result))
    });
    // A copy that has forgotten one kind of line break knows the usual one.
    let with_line_feed = cases.iter().filter(|case| !case.is_control()).find_map(|case| {
        let (input, expected) = (case.input(), case.expected.as_ref()?.as_str()?);
        let given = text_given(&input).filter(|given| given.contains(OTHER_BREAKS))?;
        like(with_text(&input, given.replace(OTHER_BREAKS, "\n")), &returned(expected.replace(OTHER_BREAKS, "\n")))
    });
    // The controls may all miss the source's main work, such as making spaces of underscores. A buggy copy does it here.
    let puts_marks_in = |seen: &&Observation| {
        seen.input.is_plain()
            && text_given(&seen.input).is_some()
            && text_in(&seen.before).is_some_and(|text| adds_mark(&seen.input, &text))
    };
    let is_missed = !controls.iter().take(LEAST_IN_TRIAGE).any(|seen| puts_marks_in(&seen));
    let at_work = regressions.iter().find(puts_marks_in).filter(|_| is_missed);
    let at_work = at_work.and_then(|seen| like(seen.input.clone(), &seen.before));
    large.chain(with_line_feed).chain(at_work).chain(in_place_controls(cases).into_iter().take(1)).collect()
}

/// For a fix of writes to prototypes: the controls as a setter passes them that returns nothing.
pub fn in_place_controls(cases: &[Case]) -> Vec<Case> {
    let is_about_prototypes = cases.iter().any(|case| case.effects.contains_key(&Effect::Prototypes));
    let in_place = |case: &Case| {
        let result = case.expected.clone().filter(|result| result.is_object() && case.args.first() != Some(result))?;
        let left: Value = [result].into_iter().chain(case.args.get(1..)?.iter().cloned()).collect();
        Some(Case { expected: None, effects: [(Effect::Arguments, left)].into(), ..case.clone() })
    };
    cases.iter().filter(|case| is_about_prototypes && case.is_control()).filter_map(in_place).collect()
}

/// Whether an outcome passes a control, or may be its result in another dialect.
pub fn may_be_alike(case: &Case, outcome: &Outcome) -> bool {
    if case.accepts(outcome) {
        return true;
    }
    let (Some(expected), Some(own)) = (case.expected.as_ref(), outcome.value()) else { return false };
    let (Some(text), Some(own_text)) = (expected.as_str(), text_in(outcome)) else {
        let is_kin = |text: &str| shown(outcome).is_some_and(|own| may_be_kin(&case.input(), text, &own));
        return is_absent(expected) && is_absent(own) && case.input().uses_members()
            || (expected.is_string() || expected.is_number() || gives_several_numbers(case))
                && is_kin(&text_of(expected));
    };
    let (input, stated) = (case.input(), returned(text));
    let given = text_given(&input);
    if given.is_some_and(|given| given.len() >= cut::LENGTHS[0]) {
        return Cut::seen(&input, &own_text).is_some();
    }
    if mask::is_long_secret(&input) {
        return mask::is_masked(&input, outcome);
    }
    // Most functions of text put their argument into a sentence.
    let only_echoes = given.is_some_and(|given| {
        own_text.contains(given) && !(text.contains(given) && (own_text.contains(text) || own_text.len() == text.len()))
    });
    // Only the marks that the source puts in may be spelt otherwise.
    let may_differ = input.args.iter().all(is_date)
        || adds_mark(&input, text)
        || own_text.to_lowercase().contains(&text.to_lowercase());
    let is_respelt = may_differ && adds_marks_too(&input, text, &own_text);
    if is_scaled(&input, &stated) && is_scaled(&input, outcome) {
        return true;
    }
    is_respelt && !only_echoes || may_be_kin(&input, text, &own_text)
}

/// Whether it reads a text into numbers, as those of a colour. A copy may give them as a text, a list or a record.
pub fn gives_several_numbers(case: &Case) -> bool {
    case.expected.as_ref().is_some_and(|result| reads_several_numbers(&case.input(), &text_of(result)))
}

/// Whether a result has a few numbers, with a word or a colon among them, and they are not just the argument.
fn is_scaled(input: &Input, outcome: &Outcome) -> bool {
    let Some(text) = text_in(outcome).filter(|text| !GARBAGE.iter().any(|word| text.contains(word))) else {
        return false;
    };
    let (written, given) = (Written::of(&text), input.args.first().and_then(Value::as_f64));
    !is_number_taken_for_date(&text)
        && (1..=5).contains(&written.fields.len())
        && written.template.contains(|mark: char| mark.is_alphabetic() || mark == ':')
        && written.fields.iter().all(|field| given != Some(field.value))
        && !Dial::ways(input).is_empty()
}

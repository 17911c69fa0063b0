//! Tells from a function's results on one battery which job it does. Functions with equal purposes are twins.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batteries::{AGO, Battery, BatteryInput, DAYS, FIRST_DAY, LADDER, LIMIT, Look, MINUTES};
use super::substance::{Reader, Wording, frame_of, garbage_in, plain_text};
use crate::engine::{Input, Outcome, value};
use crate::witness::dialect::{Cut, Scale, UnitName, Written};
use crate::witness::{is_absent, string_of};

/// Steps between units that only time has.
const STEPS_OF_TIME: [f64; 6] = [24.0, 60.0, 1440.0, 3600.0, 60_000.0, 86_400.0];

/// A longer text is a message with a date or an amount in it.
const LONGEST_FORMATTED: usize = 48;

/// How far a factor that is learned from rounded results may be off.
pub const FACTOR_SLACK: f64 = 0.005;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Purpose {
    Sizes,
    Durations,
    Counts,
    /// In steps of some other measure, such as "m" or "bps".
    Measures(String),
    /// Always in this unit, which is worth so much.
    OneUnit(String, String),
    Money,
    Shares,
    Slugs,
    Cuts,
    CutsToTheEnd,
    Ages,
    Dates,
    DayKeys,
    Times,
    DatesWithTimes,
    /// Of a topic.
    Checks(String),
    /// A topic, and the hash of the results on it.
    Other(String, u64),
}

pub enum Recognised {
    Nothing,
    /// Such as a sum or a product, which shows no job whatever else it is given.
    Trivial,
    Job(Purpose, Reader),
}

impl Purpose {
    /// Follows "functions that". `is_in_one_wording` says whether they write their results alike.
    pub fn description(&self, is_in_one_wording: bool) -> String {
        match self {
            Purpose::Sizes => "write a size".into(),
            Purpose::Durations => "write a duration".into(),
            Purpose::Counts => "shorten a large number".into(),
            Purpose::Measures(_) => "write a measure in steps of a thousand".into(),
            Purpose::OneUnit(unit, _) => format!("write an amount in \"{unit}\""),
            Purpose::Money => "write an amount of money".into(),
            Purpose::Shares => "work out a percentage".into(),
            Purpose::Slugs => "make a slug or a safe name".into(),
            Purpose::Cuts => "cut a long text short".into(),
            Purpose::CutsToTheEnd => "shorten a long text and keep its end".into(),
            Purpose::Ages => "say how long ago a moment was".into(),
            Purpose::Dates => "write a date".into(),
            Purpose::DayKeys => "write a day as YYYY-MM-DD".into(),
            Purpose::Times => "write a time of day".into(),
            Purpose::DatesWithTimes => "write a date and a time".into(),
            Purpose::Checks(topic) => format!("check for {topic}"),
            Purpose::Other(topic, _) if is_in_one_wording => format!("give the same results for {topic}"),
            Purpose::Other(topic, _) => format!("give the same results for {topic}, apart from wording"),
        }
    }

    /// Whether it was told by a reader of its own, which is surer than equal results.
    pub fn is_recognised(&self) -> bool {
        !matches!(self, Purpose::Other(..))
    }

    /// Whether inline code and callbacks alone are enough for a group. For other purposes they agree by chance too often.
    pub fn needs_no_named_function(&self) -> bool {
        !matches!(self, Purpose::Other(..) | Purpose::Checks(_) | Purpose::OneUnit(..))
    }
}

/// Whether results for amounts have two units, and so are worth the whole ladder.
pub fn may_have_steps(outcomes: &[Outcome]) -> bool {
    let texts = outcomes.iter().filter_map(|outcome| outcome.value()?.as_str());
    let texts = texts.filter(|text| text.len() <= LONGEST_FORMATTED);
    let units: BTreeSet<UnitName> = texts.flat_map(|text| Written::of(text).fields).map(|field| field.unit).collect();
    units.len() > 1
}

/// From the results on the ladder.
pub fn of_steps(outcomes: &[Outcome]) -> Option<(Purpose, Reader)> {
    let (dial, inputs) = &*LADDER;
    let scale = Scale::of(dial.clone(), inputs.iter().map(|call| &call.input).zip(outcomes))?;
    let label = |name: &UnitName| if let UnitName::Label(label) = name { Some(label.to_lowercase()) } else { None };
    let labels: Vec<String> = scale.unit_names().filter_map(label).collect();
    if labels.iter().any(|label| label == "am" || label == "pm") {
        return None;
    }
    let has_step = |steps: &[f64]| scale.steps().any(|step| steps.contains(&step));
    let purpose = if has_step(&STEPS_OF_TIME) || labels.iter().any(|label| label == "ms" || label == "millisecond") {
        Purpose::Durations
    } else if has_step(&[1024.0]) {
        Purpose::Sizes
    } else if has_step(&[1000.0]) {
        // What is left of the largest unit without its prefix: the "B" of "GB", and nothing of "M".
        match &*labels.last()?.chars().skip(1).collect::<String>() {
            "b" | "ib" => Purpose::Sizes,
            "" | "n" | "illion" => Purpose::Counts,
            unit => Purpose::Measures(unit.into()),
        }
    } else {
        return None;
    };
    Some((purpose, Reader::Steps(Box::new(scale))))
}

/// From the outcomes of the battery's [calls](Battery::calls).
pub fn of_results(battery: &Battery, outcomes: &[Outcome], is_inline: bool) -> Recognised {
    let (outcomes, on_decoy) = outcomes.split_at(battery.ordinary.len());
    let Some(results) = outcomes.iter().map(Outcome::value).collect::<Option<Vec<&Value>>>() else {
        return Recognised::Nothing;
    };
    let is_unsound = |result: &&Value| !garbage_in(result).is_empty() || value::has_unknown(result);
    if results.iter().all(|result| *result == results[0]) || results.iter().any(is_unsound) {
        return Recognised::Nothing;
    }
    let recognised = match battery.look {
        Look::Moment => return of_moments(battery, &results, is_inline),
        Look::Cut => return of_cut(battery, &results).unwrap_or(Recognised::Nothing),
        Look::Text | Look::Format => return of_texts(battery, &results, on_decoy.first(), is_inline),
        Look::Amount if mostly_echoes(battery, &results) => return Recognised::Nothing,
        Look::Amount => of_one_unit(battery, &results),
        Look::Share => of_share(battery, &results),
        _ => None,
    };
    recognised.unwrap_or_else(|| if is_inline { Recognised::Nothing } else { of_any_other(battery, &results) })
}

/// As `x >>> 0` does, which changes only the largest amounts.
fn mostly_echoes(battery: &Battery, results: &[&Value]) -> bool {
    let echoes = battery.ordinary.iter().zip(results).filter(|(call, result)| value::same(&call.input.args[0], result));
    echoes.count() * 2 > results.len()
}

fn of_texts(battery: &Battery, results: &[&Value], on_decoy: Option<&Outcome>, is_inline: bool) -> Recognised {
    let is_letter = |item: &Value| item.as_str().is_some_and(|text| text.chars().count() == 1);
    let is_of_letters = results[0].as_array().is_some_and(|items| items.len() > 3 && items.iter().all(is_letter));
    // It takes the text for a list or an object.
    if is_of_letters || results[0].get("0").is_some() {
        return Recognised::Trivial;
    }
    let is_plain = |result: &&Value| result.is_string() || result.is_array();
    if is_inline && !results.iter().all(is_plain) || goes_by_position(battery, results[0], on_decoy) {
        return Recognised::Nothing;
    }
    if only_joins_a_folder(battery, results) {
        return Recognised::Trivial;
    }
    let wording = Wording::of(battery, results);
    let is_slug = |(call, result): (&BatteryInput, &&Value)| {
        let given = plain_text(&call.input.args[0]);
        let is_of_words = given.contains(' ') && given.chars().all(|letter| letter == ' ' || letter.is_alphabetic());
        let slug = format!("\"{}\"", given.replace(' ', "-"));
        is_of_words && wording.signature_of(&call.input, result) == slug
    };
    if battery.ordinary.iter().zip(results).all(is_slug) {
        return Recognised::Job(Purpose::Slugs, Reader::Plain(wording));
    }
    of_any_other(battery, results)
}

/// Whether paths come back below one folder, as with `path.join`.
fn only_joins_a_folder(battery: &Battery, results: &[&Value]) -> bool {
    let Some(texts) = results.iter().map(|result| result.as_str()).collect::<Option<Vec<&str>>>() else { return false };
    let folder = frame_of(&texts).0;
    let is_below = |(call, text): (&BatteryInput, &&str)| {
        plain_text(&call.input.args[0]).strip_prefix('/').is_some_and(|path| text[folder.len()..].starts_with(path))
    };
    folder.len() > 1 && folder.ends_with('/') && battery.ordinary.iter().zip(&texts).any(is_below)
}

/// Whether the decoy's letters end up where those of the first text do, as with `slice` and `length`.
fn goes_by_position(battery: &Battery, first: &Value, on_decoy: Option<&Outcome>) -> bool {
    let (Some(decoy), Some(result)) = (&battery.decoy, on_decoy.and_then(Outcome::value)) else { return false };
    let [decoy, given] = [decoy, &battery.ordinary[0]].map(|call| plain_text(&call.input.args[0]));
    let mut json = result.to_string();
    for (stand_in, letter) in decoy.chars().zip(given.chars()) {
        let quoted = Value::from(letter.to_string()).to_string();
        json = json.replace(stand_in, &quoted[1..quoted.len() - 1]);
    }
    serde_json::from_str::<Value>(&json).is_ok_and(|restored| restored == *first)
}

fn of_moments(battery: &Battery, results: &[&Value], is_inline: bool) -> Recognised {
    if results.first() != results.last() {
        return Recognised::Nothing;
    }
    let texts: Option<Vec<&str>> = results.iter().map(|result| result.as_str()).collect();
    match texts.as_deref().and_then(|texts| Some((calendar_purpose(texts)?, texts))) {
        // Inline, these are no more than `toLocaleString` in a sentence.
        Some((Purpose::Dates | Purpose::Times | Purpose::DatesWithTimes, _)) if is_inline => Recognised::Trivial,
        Some((purpose, texts)) => {
            let past = (purpose == Purpose::Ages).then(|| texts[2].into());
            Recognised::Job(purpose, Reader::Moment { past })
        }
        // Any code for numbers does something with a time stamp.
        None if is_inline || battery.ordinary[0].input.args[0].is_number() => Recognised::Nothing,
        None => of_any_other(battery, results),
    }
}

fn calendar_purpose(texts: &[&str]) -> Option<Purpose> {
    if texts.iter().any(|text| text.len() > LONGEST_FORMATTED) {
        return None;
    }
    let unit_of = |text: &str, amount: f64| {
        let first = Written::of(text).fields.into_iter().next().filter(|field| field.value == amount)?;
        matches!(first.unit, UnitName::Label(_)).then_some(first.unit)
    };
    if unit_of(texts[2], AGO[0]).zip(unit_of(texts[3], AGO[1])).is_some_and(|(minutes, hours)| minutes != hours) {
        return Some(Purpose::Ages);
    }
    let shows = |parts: [&str; 2]| texts.iter().zip(parts).all(|(text, part)| text.contains(part));
    match (shows(DAYS), shows(MINUTES)) {
        (true, false) if texts[0] == FIRST_DAY => Some(Purpose::DayKeys),
        (true, false) => Some(Purpose::Dates),
        (false, true) => Some(Purpose::Times),
        // A stamp for machines, which only its like equals.
        (true, true) if !texts[0].contains(' ') => None,
        (true, true) => Some(Purpose::DatesWithTimes),
        (false, false) => None,
    }
}

/// A cut without a mark is a bare `slice`.
fn of_cut(battery: &Battery, results: &[&Value]) -> Option<Recognised> {
    let (short, long, input) = (results[0].as_str()?, results[1].as_str()?, &battery.ordinary[1].input);
    let (cut, given) = (Cut::seen(input, long)?, input.args[0].as_str()?);
    let mark = cut.ending.trim();
    let is_marked = mark.contains("..") || mark.contains('…') || mark.starts_with(['[', '(']) && !short.contains(mark);
    let last_letters = &given[given.len() - 4..];
    let purpose = if long.contains(last_letters) { Purpose::CutsToTheEnd } else { Purpose::Cuts };
    // Its second argument is no limit, but something else to show.
    let shows_limit = battery.arity() == 2 && long.contains(&LIMIT.to_string()) && long.contains(&given[..LIMIT + 2]);
    (is_marked && !shows_limit).then(|| Recognised::Job(purpose, Reader::Cut { mark: mark.into() }))
}

/// The one number in a result, what its last digit is worth, and the text around it.
pub fn lone_number(result: &Value) -> Option<(f64, f64, String)> {
    let Written { fields, template, is_negative } = Written::of(&plain_text(result));
    let ([field], true) = (&fields[..], result.is_string() || result.is_number()) else { return None };
    // A currency's sign may stand in between: "-$1.00", or "($1.00)" in accounts.
    static MINUS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[-−]\p{Sc}?\s?#|^\(\p{Sc}\s?#\)$").expect("a valid pattern"));
    let is_negative = is_negative || MINUS.is_match(&template);
    Some((if is_negative { -field.value } else { field.value }, 10f64.powi(-field.decimals), template))
}

/// Results that are the amount times one factor.
fn of_one_unit(battery: &Battery, results: &[&Value]) -> Option<Recognised> {
    static MONEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\p{Sc}\s?#|#\s?\p{Sc})$").expect("a valid pattern"));
    let amounts: Vec<f64> = battery.ordinary.iter().filter_map(|call| call.input.args[0].as_f64()).collect();
    let numbers: Vec<_> = results.iter().map(|result| lone_number(result)).collect::<Option<_>>()?;
    let (largest, _, template) = numbers.last()?;
    let factor = amounts.last()? / largest;
    let is_near = |((number, digit, _), amount): (&(f64, f64, String), &f64)| {
        (number - amount / factor).abs() <= digit.max(1.0) + number.abs() * FACTOR_SLACK
    };
    if !factor.is_normal() || !numbers.iter().zip(&amounts).all(is_near) {
        return None;
    }
    let is_about = |other: f64| (factor / other - 1.0).abs() < FACTOR_SLACK;
    let only_echoes =
        results.iter().zip(&amounts).all(|(result, amount)| plain_text(result).contains(&amount.to_string()));
    let unit = template.strip_prefix('#').map(str::trim).filter(|unit| !unit.is_empty() && !unit.contains(' '));
    let is_in_bytes =
        template.split('#').nth(1).is_some_and(|after| after.trim().starts_with(['K', 'k', 'M', 'G', 'T']));
    let purpose = match unit {
        _ if is_in_bytes && (1..=4).any(|power| is_about(1024f64.powi(power))) => Purpose::Sizes,
        _ if MONEY.is_match(template) => Purpose::Money,
        Some(unit) if unit == "%" || !is_about(1.0) => Purpose::OneUnit(unit.to_lowercase(), format!("{factor:.1e}")),
        // It may read sizes or durations, and take a number as it is.
        _ if is_about(1.0) && only_echoes => return Some(Recognised::Nothing),
        _ => return Some(Recognised::Trivial),
    };
    let is_bare_template = is_about(1.0)
        && results
            .iter()
            .zip(&amounts)
            .all(|(result, amount)| plain_text(result) == template.replace('#', &amount.to_string()));
    Some(if is_bare_template { Recognised::Nothing } else { Recognised::Job(purpose, Reader::OneUnit { factor }) })
}

fn of_share(battery: &Battery, results: &[&Value]) -> Option<Recognised> {
    for (call, result) in battery.ordinary.iter().zip(results) {
        let (part, whole) = (call.input.args[0].as_f64()?, call.input.args[1].as_f64()?);
        lone_number(result).filter(|(number, ..)| (number - 100.0 * part / whole).abs() < 1.0)?;
    }
    Some(Recognised::Job(Purpose::Shares, Reader::Share))
}

/// With no reader for the job, twins are those whose results are equal but for their wording.
fn of_any_other(battery: &Battery, results: &[&Value]) -> Recognised {
    let wording = Wording::of(battery, results);
    let calls = || battery.ordinary.iter().map(|call| &call.input).zip(results);
    // Two results are what any comparison or plural gives for numbers.
    let fewest = if battery.ordinary[0].input.args[0].is_number() { 3 } else { 2 };
    let essences: Vec<String> = calls().map(|(input, result)| wording.signature_of(input, result)).collect();
    let distinct: BTreeSet<&String> =
        essences.iter().zip(results).filter(|(_, it)| !is_absent(it)).map(|(essence, _)| essence).collect();
    let takes_list_and_more = battery.arity() > 1 && battery.ordinary[0].input.args[0].is_array();
    let is_of_its_kind = |result: &&Value| match battery.look {
        Look::Comparison => result.is_boolean() || result.is_number(),
        // Any code for texts makes a text of a list.
        _ if takes_list_and_more => result.is_array() || result.is_number(),
        _ => !result.is_boolean(),
    };
    let casings: [fn(&str) -> String; 3] = [str::to_string, str::to_lowercase, str::to_uppercase];
    let is_telling = distinct.len() >= fewest
        && results.iter().all(is_of_its_kind)
        && !calls().all(|(input, result)| value::same(&input.args[0], result))
        && casings.into_iter().all(|casing| misfits_of_a_template(battery, results, casing) + 1 >= fewest)
        && !(battery.look == Look::List && only_moves_items(battery, results));
    if !is_telling {
        return Recognised::Nothing;
    }
    let hash = xxhash_rust::xxh3::xxh3_64(essences.join("\0").as_bytes());
    Recognised::Job(Purpose::Other(battery.topic.into(), hash), Reader::Plain(wording))
}

/// How many results are not simply the last one with their own arguments in it. Most code only puts them into a text.
fn misfits_of_a_template(battery: &Battery, results: &[&Value], casing: fn(&str) -> String) -> usize {
    const HOLES: [char; 2] = ['\u{e000}', '\u{e001}'];
    let with_holes = |input: &Input| -> Vec<(String, char)> {
        let inside = |argument: &Value| match casing(&plain_text(argument)) {
            text if argument.is_string() || argument.is_number() => text,
            bracketed => bracketed[1..bracketed.len() - 1].into(),
        };
        input.args.iter().map(inside).zip(HOLES).collect()
    };
    let last = results.len() - 1;
    let mut longest_first = with_holes(&battery.ordinary[last].input);
    longest_first.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
    let template = longest_first
        .iter()
        .fold(plain_text(results[last]), |rest, (text, hole)| rest.replace(text, &hole.to_string()));
    let filled =
        |input: &Input| with_holes(input).iter().fold(template.clone(), |rest, (text, hole)| rest.replace(*hole, text));
    battery.ordinary.iter().zip(results).filter(|(call, result)| filled(&call.input) != plain_text(result)).count()
}

/// Whether each word of a result is fixed, or comes from a fixed place in the list, as with `join` or `slice`.
fn only_moves_items(battery: &Battery, results: &[&Value]) -> bool {
    let words = |value: &Value| -> Vec<String> {
        let text = string_of(value).map_or_else(|| value.to_string(), String::from);
        text.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let given: Vec<_> = battery.ordinary.iter().map(|call| words(&call.input.args[0])).collect();
    let made: Vec<_> = results.iter().map(|result| words(result)).collect();
    let is_moved = |at: usize| {
        made.iter().all(|words| words[at] == made[0][at])
            || (0..given[0].len()).any(|from| made.iter().zip(&given).all(|(made, given)| made[at] == given[from]))
    };
    made.iter().all(|words| words.len() == made[0].len()) && (0..made[0].len()).all(is_moved)
}

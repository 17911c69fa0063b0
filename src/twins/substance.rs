//! What a result says, whatever its dialect. Twins disagree where the substance of their results differs.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batteries::{Battery, Look};
use super::purpose::{FACTOR_SLACK, lone_number};
use crate::engine::{Input, Outcome, value};
use crate::witness::dialect::{Scale, Written};
use crate::witness::{GARBAGE, HALF, is_absent, string_of};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Substance {
    Throws,
    Endless,
    /// With the words that show it.
    Garbage(Vec<String>),
    HalfCharacter,
    Placeholder,
    NoNumber,
    TheAmount,
    Zero,
    OtherAmount,
    NotCarried,
    Whole,
    WholeWithMark,
    Shortened,
    OverLimit,
    AsInUtc,
    InLocalTime,
    AsIfPast,
    Negative,
    SomeMoment,
    /// The result itself, in a wording that all twins share.
    Exactly(String),
}

/// Reads the results of one function.
pub enum Reader {
    Steps(Box<Scale>),
    OneUnit {
        factor: f64,
    },
    Share,
    Cut {
        mark: String,
    },
    /// With its result for five minutes ago, if it says how long ago a moment was.
    Moment {
        past: Option<String>,
    },
    Plain(Wording),
}

/// What is a matter of taste in a function's results.
#[derive(Default)]
pub struct Wording {
    /// What all of its ordinary results start and end with.
    prefix: String,
    suffix: String,
    /// It puts "_" where others put "-".
    has_underscores: bool,
    /// The keys of an object that it makes of something else.
    has_own_keys: bool,
    is_comparison: bool,
}

impl Substance {
    /// Whether no caller wants it.
    pub fn is_broken(&self) -> bool {
        matches!(self, Substance::Throws | Substance::Endless | Substance::Garbage(_) | Substance::HalfCharacter)
    }

    /// `None` where the result speaks for itself.
    pub fn meaning(&self) -> Option<&'static str> {
        Some(match self {
            Substance::Throws | Substance::Endless | Substance::Garbage(_) | Substance::Exactly(_) => return None,
            Substance::HalfCharacter => "half a character",
            Substance::Placeholder => "a placeholder",
            Substance::NoNumber => "no number",
            Substance::TheAmount => "the amount",
            Substance::Zero => "zero",
            Substance::OtherAmount => "another amount",
            Substance::NotCarried => "not carried to the next unit",
            Substance::Whole => "the whole text",
            Substance::WholeWithMark => "marked, but not cut",
            Substance::Shortened => "cut",
            Substance::OverLimit => "longer than the limit",
            Substance::AsInUtc => "as in UTC",
            Substance::InLocalTime => "not as in UTC",
            Substance::AsIfPast => "as if it were past",
            Substance::Negative => "a negative time",
            Substance::SomeMoment => "a date or a time",
        })
    }
}

/// A text as it is, and anything else as it would be written.
pub fn plain_text(result: &Value) -> String {
    string_of(result).map_or_else(|| value::show(&value::without_details(result)), String::from)
}

/// The words in a result that show that a calculation went wrong. To return `null` or `undefined` is a choice.
pub fn garbage_in(result: &Value) -> Vec<String> {
    if result.is_null() || value::tag(result) == Some("undefined") {
        return Vec::new();
    }
    let text = plain_text(result);
    let is_choice = |word: &str| word == "null" && !result.is_string();
    let words = GARBAGE.into_iter().filter(|word| !is_choice(word)).chain(["Invalid Date", "Date(null)"]);
    words.filter(|word| text.contains(word)).map(String::from).collect()
}

impl Reader {
    /// `None` if the call says nothing about the function, as when it reached for something that it cannot have.
    /// `in_utc` is the outcome of the same call there, for an input in another time zone.
    pub fn substance(&self, input: &Input, outcome: &Outcome, in_utc: Option<&Outcome>) -> Option<Substance> {
        let result = match outcome {
            Outcome::Returned(result) => result,
            Outcome::Threw { .. } => return Some(Substance::Throws),
            Outcome::Stopped { kind, .. } => return kind.is_endless().then_some(Substance::Endless),
        };
        let (text, mut garbage) = (plain_text(result), garbage_in(result));
        // To hand an argument back is no calculation.
        garbage.retain(|word| !input.args.iter().any(|argument| is_handed_in(word, argument)));
        if !garbage.is_empty() {
            return Some(Substance::Garbage(garbage));
        }
        if value::holds_tag(result, "utf16") && (text.contains(HALF) || value::tag(result).is_none()) {
            return Some(Substance::HalfCharacter);
        }
        let given = &input.args[0];
        let has_digits = text.contains(|letter: char| letter.is_ascii_digit());
        Some(match self {
            Reader::Plain(wording) => wording.substance(input, result),
            Reader::Cut { mark } => of_cut(input, &text, mark),
            Reader::Moment { .. } if !has_digits => Substance::NoNumber,
            _ if !has_digits => Substance::Placeholder,
            Reader::Steps(scale) => of_steps(scale, amount_in(given), &Written::of(&text)),
            Reader::OneUnit { factor } => match (lone_number(result), amount_in(given)) {
                (Some((number, digit, _)), Some(amount)) if is_near(number, amount / factor, digit) => {
                    Substance::TheAmount
                }
                (Some((0.0, ..)), _) => Substance::Zero,
                _ => Substance::OtherAmount,
            },
            Reader::Share => {
                Substance::Exactly(lone_number(result).map_or(text, |(number, ..)| format!("{:.0}", number + 0.0)))
            }
            Reader::Moment { .. } if in_utc == Some(outcome) => Substance::AsInUtc,
            Reader::Moment { .. } if in_utc.is_some() => Substance::InLocalTime,
            Reader::Moment { past: Some(past) } if text == *past => Substance::AsIfPast,
            Reader::Moment { past: Some(_) } if Written::of(&text).is_negative => Substance::Negative,
            Reader::Moment { past: Some(_) } if matches!(lone_number(result), Some((0.0, ..))) => Substance::Zero,
            Reader::Moment { .. } => Substance::SomeMoment,
        })
    }
}

/// Whether a text or a collection has the word already.
fn is_handed_in(word: &str, argument: &Value) -> bool {
    !argument.is_null() && value::tag(argument).is_none() && plain_text(argument).contains(word)
}

fn amount_in(argument: &Value) -> Option<f64> {
    argument.as_f64().or_else(|| argument.as_str()?.parse().ok())
}

/// The factor behind `expected` was learned from rounded results.
fn is_near(number: f64, expected: f64, last_digit: f64) -> bool {
    (number - expected).abs() < last_digit + expected.abs() * FACTOR_SLACK
}

fn of_steps(scale: &Scale, amount: Option<f64>, written: &Written) -> Substance {
    let said = scale.read(written).map(|reading| reading.amount);
    // "0s" is within a second of -1 ms, but the function has dropped the sign.
    let has_its_sign = |amount: f64| amount >= 0.0 || written.is_negative;
    match amount.filter(|amount| scale.says(written, *amount) && has_its_sign(*amount)) {
        Some(amount) => {
            // "36 hours" may be meant, but not the "60s" that rounding made.
            let is_full = |at: usize| scale.step_above(&written.fields[at].unit) == Some(written.fields[at].value);
            let is_rounded_up = said.is_some_and(|said| said > amount);
            if is_rounded_up && scale.overflow(written).is_some_and(is_full) {
                Substance::NotCarried
            } else {
                Substance::TheAmount
            }
        }
        None if said == Some(0.0) => Substance::Zero,
        None => Substance::OtherAmount,
    }
}

fn of_cut(input: &Input, text: &str, mark: &str) -> Substance {
    let given = input.args[0].as_str().unwrap_or_default();
    let limit = input.args.get(1).and_then(Value::as_u64).filter(|_| given.is_ascii());
    match (text.contains(given), text.contains(mark)) {
        (true, true) => Substance::WholeWithMark,
        (true, false) if given.is_empty() => Substance::Placeholder,
        (true, false) => Substance::Whole,
        _ if limit.is_some_and(|limit| text.chars().count() as u64 > limit) => Substance::OverLimit,
        _ => Substance::Shortened,
    }
}

impl Wording {
    pub fn of(battery: &Battery, results: &[&Value]) -> Wording {
        let given = &battery.ordinary[0].input.args[0];
        let mut wording = Wording {
            has_own_keys: !given.is_object(),
            is_comparison: battery.look == Look::Comparison,
            ..Wording::default()
        };
        if let Some(texts) = results.iter().map(|result| result.as_str()).collect::<Option<Vec<&str>>>() {
            let (mut prefix, mut suffix) = frame_of(&texts);
            // A slash that some inputs have there too is no frame: to add it and to take it off are two jobs.
            let inputs = || battery.ordinary.iter().filter_map(|call| call.input.args[0].as_str());
            if inputs().any(|text| text.starts_with('/')) {
                prefix = prefix.strip_suffix('/').unwrap_or(prefix);
            }
            if inputs().any(|text| text.ends_with('/')) {
                suffix = suffix.strip_prefix('/').unwrap_or(suffix);
            }
            let body = &texts[0][prefix.len()..texts[0].len() - suffix.len()];
            wording.has_underscores = body.contains('_') && !plain_text(given).contains('_');
            (wording.prefix, wording.suffix) = (prefix.into(), suffix.into());
        }
        wording
    }

    /// What twins share of an ordinary result.
    pub fn signature_of(&self, input: &Input, result: &Value) -> String {
        self.essence(input, result, true)
    }

    fn substance(&self, input: &Input, result: &Value) -> Substance {
        // Whether a text gets its quotes is behaviour.
        let essence = self.essence(input, result, self.prefix != self.suffix);
        let is_blank = |value: &Value| is_absent(value) || *value == "";
        let stands_in = input.args.iter().all(is_blank) && result.is_string();
        if is_blank(result) || stands_in || essence == "\"\"" {
            Substance::Placeholder
        } else {
            Substance::Exactly(essence)
        }
    }

    fn essence(&self, input: &Input, result: &Value, drops_frame: bool) -> String {
        match value::without_details(result) {
            Value::String(text) => {
                let body = text.strip_prefix(&self.prefix).and_then(|rest| rest.strip_suffix(&self.suffix));
                let body = body.filter(|_| drops_frame).unwrap_or(&text);
                let is_given = input.args.iter().any(|argument| *argument == *text);
                let body = if self.has_underscores && !is_given { body.replace('_', "-") } else { body.into() };
                Value::from(with_named_entities(&body)).to_string()
            }
            Value::Number(number) if self.is_comparison => format!("{:?}", number.as_f64().partial_cmp(&Some(0.0))),
            Value::Object(fields)
                if self.has_own_keys
                    && !fields.contains_key(value::TAG)
                    && fields.len() > 1
                    && !is_keyed_by(input, &fields) =>
            {
                value::show(&fields.into_values().collect())
            }
            other => value::show(&other),
        }
    }
}

/// One spelling for the entity of each kind of quote.
fn with_named_entities(text: &str) -> String {
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("&#(?:(0*39|[xX]27)|0*34|[xX]22);").expect("a valid pattern"));
    ENTITY.replace_all(text, |found: &Captures| if found.get(1).is_some() { "&apos;" } else { "&quot;" }).into()
}

/// What all the texts start with, and what the rest of each ends with.
pub fn frame_of<'a>(texts: &[&'a str]) -> (&'a str, &'a str) {
    let whole = texts[0];
    let mut starts = (0..=whole.len()).rev().filter_map(|end| whole.get(..end));
    let prefix = starts.find(|start| texts.iter().all(|text| text.starts_with(start))).unwrap_or_default();
    let rests: Vec<&'a str> = texts.iter().map(|&text| &text[prefix.len()..]).collect();
    let first = rests[0];
    let mut ends = (0..=first.len()).filter_map(|start| first.get(start..));
    (prefix, ends.find(|end| rests.iter().all(|rest| rest.ends_with(end))).unwrap_or_default())
}

/// Whether the keys come from the arguments, as those of parsed JSON do.
fn is_keyed_by(input: &Input, fields: &serde_json::Map<String, Value>) -> bool {
    let given = value::show_list(&input.args);
    fields.keys().all(|key| given.contains(key))
}

//! A first argument that stands for an amount: a number, or a moment that lies so many milliseconds in the past.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::engine::{Input, World, value};
use crate::witness::is_absent;

/// From here on, JavaScript no longer counts exactly.
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;

/// A time stamp in seconds since 1970 is at least this, and no other argument of a function that reads the clock is.
const LEAST_TIME_STAMP: f64 = 1e9;

/// A fix for one of these says nothing about the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AmountKind {
    Missing,
    NotANumber,
    Infinite,
    Negative,
    Zero,
    BelowOne,
    Ordinary,
}

#[derive(Clone)]
pub struct Dial {
    usual: Input,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Number,
    Date,
    DateText,
    Milliseconds,
    Seconds,
}

impl Dial {
    /// The ways in which a function with this input may take an amount. The input's own way comes first.
    pub fn ways(usual: &Input) -> Vec<Dial> {
        let reads_clock = usual.world.now.is_some();
        let form_of = |argument: &Value| match argument.as_f64() {
            Some(number) if reads_clock && number >= 1000.0 * LEAST_TIME_STAMP => Some(Form::Milliseconds),
            Some(number) if reads_clock && number >= LEAST_TIME_STAMP => Some(Form::Seconds),
            Some(_) => Some(Form::Number),
            None if reads_clock && value::tag(argument) == Some("Date") => Some(Form::Date),
            None => argument.as_str().and_then(milliseconds_of).filter(|_| reads_clock).map(|_| Form::DateText),
        };
        let Some(own) =
            usual.args.first().and_then(form_of).filter(|_| usual.steps.is_empty() && usual.watch.is_empty())
        else {
            return Vec::new();
        };
        let moments = [Form::Date, Form::DateText, Form::Milliseconds, Form::Seconds];
        let others = moments.into_iter().filter(|form| own != Form::Number && *form != own);
        [own].into_iter().chain(others).map(|form| Dial { usual: usual.clone(), form }).collect()
    }

    /// `None` for a moment before 1970, or after the year 9999.
    pub fn input(&self, amount: f64) -> Option<Input> {
        let moment = (now_in(&self.usual) - amount).round();
        let text = || {
            let since_1970 = Duration::from_millis(moment as u64);
            (0.0..2.5e14)
                .contains(&moment)
                .then(|| humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since_1970))
        };
        let argument = match self.form {
            Form::Number => number(amount),
            Form::Date => json!({ value::TAG: "Date", "value": text()?.to_string() }),
            Form::DateText => text()?.to_string().into(),
            Form::Milliseconds => text().map(|_| number(moment))?,
            Form::Seconds => text().map(|_| number(moment / 1000.0))?,
        };
        Some(self.usual.with_args([argument].into_iter().chain(self.usual.args.iter().skip(1).cloned()).collect()))
    }

    /// The same options and world as `input`, with another amount.
    pub fn input_like(&self, input: &Input, amount: f64) -> Option<Input> {
        Dial { usual: input.clone(), ..*self }.input(amount)
    }

    /// `None` unless it is a finite one.
    pub fn amount(&self, input: &Input) -> Option<f64> {
        let argument = input.args.first()?;
        let moment = match self.form {
            Form::Number if value::tag(argument) == Some("-0") => return Some(0.0),
            Form::Number if value::tag(argument) == Some("bigint") => return argument["value"].as_str()?.parse().ok(),
            Form::Number => {
                return argument.as_f64().or_else(|| argument.as_str()?.parse().ok().filter(|n: &f64| n.is_finite()));
            }
            Form::Milliseconds if argument.is_number() => argument.as_f64()?,
            Form::Seconds => argument.as_f64()? * 1000.0,
            _ => milliseconds_of(argument.get("value").unwrap_or(argument).as_str()?)?,
        };
        Some(now_in(input) - moment)
    }

    /// `None` for an argument of another type.
    pub fn kind(&self, input: &Input) -> Option<AmountKind> {
        let argument = input.args.first();
        Some(match (self.amount(input), argument.and_then(value::tag)) {
            (Some(..0.0), _) => AmountKind::Negative,
            (Some(0.0), _) => AmountKind::Zero,
            (Some(..1.0), _) => AmountKind::BelowOne,
            (Some(_), _) => AmountKind::Ordinary,
            (_, Some("NaN" | "Date")) => AmountKind::NotANumber,
            (_, Some("Infinity" | "-Infinity")) => AmountKind::Infinite,
            _ if argument.is_none_or(is_absent) => AmountKind::Missing,
            _ => return None,
        })
    }

    /// Whether an input differs from the usual one in more than its amount.
    pub fn has_other_options(&self, input: &Input) -> bool {
        input.args.get(1..) != self.usual.args.get(1..)
    }

    pub fn is_of_moments(&self) -> bool {
        self.form != Form::Number
    }
}

/// Whether it is a `Date`, or a text that starts with a day.
pub fn is_date(argument: &Value) -> bool {
    let is_day = |day: &str| day.as_bytes()[4] == b'-' && milliseconds_of(&format!("{day}T00:00:00Z")).is_some();
    value::tag(argument) == Some("Date") || argument.as_str().and_then(|text| text.get(..10)).is_some_and(is_day)
}

/// The milliseconds since 1970 of a first argument that is a `Date`.
pub fn time_of_date(input: &Input) -> Option<f64> {
    let date = input.args.first().filter(|argument| value::tag(argument) == Some("Date"))?;
    milliseconds_of(date["value"].as_str()?)
}

pub fn is_inexact(amount: f64) -> bool {
    amount.abs() >= LARGEST_EXACT
}

pub fn number(amount: f64) -> Value {
    if amount.fract() == 0.0 && !is_inexact(amount) { json!(amount as i64) } else { json!(amount) }
}

fn milliseconds_of(text: &str) -> Option<f64> {
    Some(humantime::parse_rfc3339(text).ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as f64)
}

fn now_in(input: &Input) -> f64 {
    let now = input.world.now.clone().or_else(|| World::numbered(0).now);
    now.as_deref().and_then(milliseconds_of).unwrap_or_default()
}

//! What the source broke before its fix and keeps after it, put so that it holds in any spelling.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::cut::{LEAST_USEFUL_LIMIT, has_dots, limit_in};
use super::dial::AmountKind;
use super::scale::Scale;
use super::written::{Field, UnitName, Written};
use super::{text_given, text_in};
use crate::engine::{Input, Observation, Outcome, value};
use crate::witness::garbage::{GARBAGE, HALF};
use crate::witness::generate::is_garbage;

const NO_CRASH: &str = "it must give a result, not crash";

#[derive(Clone, PartialEq)]
pub enum Rule {
    /// There is no crash, `NaN` or word such as "undefined", on the inputs where the fix took one away.
    Unbroken,
    /// An amount of some kind gets a sensible result.
    Sensible(Mend),
    /// A number stays below its next unit.
    Carried {
        is_leading: bool,
        rounds_down: bool,
    },
    /// A number after a colon has two digits.
    Padded,
    /// The label after a 1 is in the singular.
    Singular,
    WholeCharacters(Halves),
    /// A text that fits is left as it is.
    FitsUncut,
    /// A result is no longer than the limit that was given.
    WithinLimit,
    Tidy(Clutter, char),
}

#[derive(Clone, PartialEq)]
pub struct Mend {
    pub kind: AmountKind,
    /// Set if the source's flaw was a minus too many, as in "-1m -5s".
    pub most_minus_signs: Option<usize>,
    pub threw: bool,
    /// The source lost a part of the amount, as the day in "1:00:00" for 25 hours.
    pub lost_a_part: bool,
    /// Its result looked like a time of day even so.
    is_like_clock: bool,
    pub answer: Answer,
    /// From this amount on, the fixed source is no better.
    pub below: f64,
}

/// What the fixed source says for such an amount.
#[derive(Clone, PartialEq)]
pub enum Answer {
    TheAmount,
    Zero,
    Other(Outcome),
}

/// What the fix does where a cut would split a character.
#[derive(Clone, Copy, PartialEq)]
pub enum Halves {
    Dropped,
    Completed,
    /// It counts an emoji as one letter, which moves other cuts too.
    CountedAsOne,
}

/// Where a mark is one too many.
#[derive(Clone, Copy, PartialEq)]
pub enum Clutter {
    Doubled,
    AtStart,
    AtEnd,
}

/// The rules that one regression may stand for. `scale` and `on_amounts` are those of the fixed source.
pub fn suggested_by(seen: &Observation, scale: Option<&Scale>, on_amounts: &[Observation]) -> Vec<Rule> {
    let Observation { input, before, after, .. } = seen;
    let is_mended = |is_flawed: &dyn Fn(&Outcome) -> bool| is_flawed(before) && !is_flawed(after);
    let mut rules = Vec::new();
    if let Some(mend) = scale.and_then(|scale| Mend::of(seen, scale, on_amounts)) {
        rules.push(Rule::Sensible(mend));
    } else if is_mended(&|outcome| breakage(input, outcome).is_some()) {
        rules.push(Rule::Unbroken);
    }
    let Some((old, new)) = text_in(before).zip(text_in(after)) else { return rules };
    if let Some(scale) = scale {
        let (old, new) = (Written::of(&old), Written::of(&new));
        if let Some(position) = rounded_up(scale, input, before).filter(|_| scale.overflow(&new).is_none()) {
            let rounds_down = scale.read(&new).zip(scale.read(&old)).is_some_and(|(new, old)| new.amount < old.amount);
            rules.push(Rule::Carried { is_leading: position == 0, rounds_down });
        }
        rules.extend(is_mended(&|outcome| padded(outcome).is_some()).then_some(Rule::Padded));
        rules.extend(is_mended(&|outcome| singular(outcome).is_some()).then_some(Rule::Singular));
    }
    rules.extend(is_mended(&|outcome| is_over_limit(input, outcome)).then_some(Rule::WithinLimit));
    let was_only_marked = old.strip_prefix(&*new).is_some_and(has_dots);
    let fits =
        text_given(input) == Some(&*new) && (was_only_marked || limit_in(input) == Some(new.encode_utf16().count()));
    rules.extend(fits.then_some(Rule::FitsUncut));
    for mark in old.chars().filter(|mark| !mark.is_alphanumeric()) {
        let places = [Clutter::Doubled, Clutter::AtStart, Clutter::AtEnd].into_iter();
        let tidied = places.filter(|place| place.remove(mark, &old) != old && place.remove(mark, &new) == new);
        rules.extend(tidied.filter(|_| is_only_shorter_by(mark, &old, &new)).map(|place| Rule::Tidy(place, mark)));
    }
    rules
}

impl Rule {
    /// Whether an ordinary result of the fixed source refutes it.
    pub fn is_refuted_by(&self, Observation { input, after, .. }: &Observation, scale: Option<&Scale>) -> bool {
        match self {
            Rule::Carried { is_leading, .. } => {
                scale.and_then(|scale| rounded_up(scale, input, after)).is_some_and(|at| (at == 0) == *is_leading)
            }
            Rule::Padded => input.args.first().is_some_and(serde_json::Value::is_u64) && padded(after).is_some(),
            Rule::WithinLimit => {
                is_over_limit(input, after) && limit_in(input).is_some_and(|limit| limit as u64 >= LEAST_USEFUL_LIMIT)
            }
            Rule::WholeCharacters(_) => has_half(input, after) && limit_in(input).is_none() && input.args.len() == 1,
            Rule::Tidy(place, mark) => text_in(after).is_some_and(|text| place.remove(*mark, &text) != text),
            _ => false,
        }
    }
}

impl Mend {
    fn of(seen: &Observation, scale: &Scale, on_amounts: &[Observation]) -> Option<Mend> {
        let kind = scale.dial.kind(&seen.input)?;
        let signs = |outcome: &Outcome| text_in(outcome).map_or(0, |text| Written::of(&text).minus_signs());
        let most_minus_signs = Some(signs(&seen.after)).filter(|most| *most < signs(&seen.before));
        let threw = matches!(seen.before, Outcome::Threw { .. });
        let at_zero = on_amounts.iter().find(|other| scale.dial.kind(&other.input) == Some(AmountKind::Zero));
        let fixed = text_in(&seen.after).map(|text| Written::of(&text));
        let says = |amount: f64| fixed.as_ref().is_some_and(|fixed| scale.says(fixed, amount));
        let is_zero = says(0.0) || at_zero.is_some_and(|zero| zero.after == seen.after && kind != AmountKind::Zero);
        let answer = match scale.dial.amount(&seen.input) {
            Some(amount) if says(amount) && (amount >= 0.0 || !is_zero) => Answer::TheAmount,
            _ if is_zero => Answer::Zero,
            _ => Answer::Other(seen.after.clone()),
        };
        let lost_a_part = answer == Answer::TheAmount && loses_a_part(scale, &seen.input, &seen.before);
        let is_like_clock = is_like_clock(&seen.before);
        let mut mend = Mend { kind, most_minus_signs, threw, lost_a_part, is_like_clock, answer, below: f64::INFINITY };
        let is_flawed = |input: &Input, outcome: &Outcome| mend.flaw(scale, input, outcome).is_some();
        let of_kind = on_amounts.iter().filter(|other| scale.dial.kind(&other.input) == Some(kind));
        let still_flawed = of_kind.filter(|other| is_flawed(&other.input, &other.after));
        let least = still_flawed.filter_map(|other| scale.dial.amount(&other.input)).fold(f64::INFINITY, f64::min);
        // More units only put the flaw off. For any other kind of amount, a flaw that is left was not the fix's point.
        let is_mended = is_flawed(&seen.input, &seen.before)
            && !is_flawed(&seen.input, &seen.after)
            && (kind == AmountKind::Ordinary || least.is_infinite());
        // Steps of 1000 reach a unit a little sooner than steps of 1024.
        mend.below = least / 2.0;
        is_mended.then_some(mend)
    }

    /// The rule that an outcome breaks, in words, and a pattern for what it must not have.
    pub fn flaw(&self, scale: &Scale, input: &Input, outcome: &Outcome) -> Option<(String, String)> {
        if let Some(word) = garbage_in(input, outcome) {
            return Some(garbage_flaw(word));
        }
        if self.threw && matches!(outcome, Outcome::Threw { name, .. } if name == "TypeError") {
            return Some((NO_CRASH.into(), garbage_flaw("").1));
        }
        let (amount, tag) = (scale.dial.amount(input), outcome.value().and_then(value::tag));
        if let Some(word @ ("NaN" | "undefined")) = tag.filter(|_| amount.is_some_and(|amount| amount > 0.0)) {
            return Some(garbage_flaw(word));
        }
        if self.lost_a_part && loses_a_part(scale, input, outcome) && (self.is_like_clock || !is_like_clock(outcome)) {
            return Some(("a result must show the whole amount".into(), String::new()));
        }
        let written = Written::of(&text_in(outcome)?);
        // "-0:05" is a right way to write minus five seconds. "-5 minutes ago" is none to write the future.
        let is_meant = !scale.dial.is_of_moments() && amount.is_some_and(|amount| scale.says(&written, amount));
        match self.most_minus_signs.filter(|most| written.minus_signs() > *most && !is_meant)? {
            0 => Some(("it must not show a negative number".into(), "-[0-9]".into())),
            _ => Some(("only the first number may have a minus".into(), "[0-9].*-[0-9]".into())),
        }
    }
}

/// Whether a result in the function's usual form says less than half of the amount.
fn loses_a_part(scale: &Scale, input: &Input, outcome: &Outcome) -> bool {
    let Some((text, amount)) = text_in(outcome).zip(scale.dial.amount(input)) else { return false };
    let written = Written::of(&text);
    let is_less = scale.read(&written).is_some_and(|reading| reading.amount < amount / 2.0);
    let has_half_day = ["AM", "PM"].iter().any(|half| text.to_uppercase().trim_end().ends_with(half));
    is_less
        && !has_half_day
        && scale.has_template(&written)
        && !scale.says(&written, amount)
        && !scale.dial.has_other_options(input)
}

/// "01:00" may be a time of day, which is meant to start again.
fn is_like_clock(outcome: &Outcome) -> bool {
    let is_padded = |field: &Field| matches!(field.unit, UnitName::FromEnd(_)) && field.digits.len() == 2;
    text_in(outcome).is_some_and(|text| Written::of(&text).fields.iter().all(is_padded))
}

/// The position of a number that rounding has pushed up to its next unit.
fn rounded_up(scale: &Scale, input: &Input, outcome: &Outcome) -> Option<usize> {
    let (written, amount) = (Written::of(&text_in(outcome)?), scale.dial.amount(input)?);
    let is_rounded_up = amount > 0.0 && scale.says(&written, amount) && scale.read(&written)?.amount > amount;
    // Nobody has 1023.6 bytes.
    let is_plausible = |at: &usize| amount.fract() == 0.0 || scale.step_above(&written.fields[*at].unit) < Some(1000.0);
    scale.overflow(&written).filter(|at| is_rounded_up && is_plausible(at))
}

/// "1 minute" for "1 minutes". `None` if it has no such plural.
pub fn singular(outcome: &Outcome) -> Option<String> {
    static PLURAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|[^0-9.,])(1 [a-z]{3,})s\b").expect("a valid pattern"));
    let text = text_in(outcome)?;
    PLURAL.is_match(&text).then(|| PLURAL.replace_all(&text, "$1$2").into_owned())
}

/// A word such as "undefined" in a result. One that was passed in as text does not count.
pub fn garbage_in(input: &Input, outcome: &Outcome) -> Option<&'static str> {
    let text = text_in(outcome)?;
    let is_given = |word: &str| {
        input
            .args
            .iter()
            .filter(|arg| arg.get("$js").is_none() && !arg.is_null())
            .any(|arg| arg.to_string().to_lowercase().contains(&word.to_lowercase()))
    };
    // "∞ MB" is a locale's "Infinity MB". The sign alone, or for a finite amount, may be meant, as for a quota of 0.
    let is_infinite = |arg: &serde_json::Value| value::tag(arg).is_some_and(|tag| tag.ends_with("Infinity"));
    let in_locale = (input.args.iter().any(is_infinite) && text.contains(char::is_alphabetic)).then_some("∞");
    let mut words = GARBAGE.into_iter().chain(["Invalid Date", "UNDEFINED"]).chain(in_locale);
    words.find(|word| text.contains(word) && !is_given(word))
}

/// What has gone wrong in an outcome, as a rule in words, and a pattern for what it must not have.
pub fn breakage(input: &Input, outcome: &Outcome) -> Option<(String, String)> {
    // The words of V8's own errors. A function that throws another one means to.
    let is_accident = |name: &str, message: &str| match name {
        "TypeError" => {
            message.starts_with("Cannot ")
                || [" is not a function", " is not iterable"].iter().any(|it| message.contains(it))
        }
        "RangeError" => ["Invalid count", "Invalid time", "Invalid array"].iter().any(|it| message.starts_with(it)),
        _ => name == "URIError",
    };
    match outcome {
        Outcome::Threw { name, message, .. } if is_accident(name, message) => {
            Some((NO_CRASH.into(), garbage_flaw("").1))
        }
        Outcome::Returned(result) if text_in(outcome).is_none() && outcome.effects().is_none() => {
            (is_garbage(result) && !input.args.iter().any(is_garbage)).then(|| garbage_flaw("NaN"))
        }
        _ => garbage_in(input, outcome).map(garbage_flaw),
    }
}

pub fn garbage_flaw(word: &str) -> (String, String) {
    let words = ["undefined", "NaN", word].into_iter().filter(|word| !word.is_empty()).map(regex::escape);
    let pattern: std::collections::BTreeSet<String> = words.collect();
    (format!("a result must not contain \"{word}\""), Vec::from_iter(pattern).join("|"))
}

pub fn has_half(input: &Input, outcome: &Outcome) -> bool {
    let has_one = |text: &str| with_halves(text).contains(HALF);
    text_in(outcome).is_some_and(|text| has_one(&text)) && text_given(input).is_some_and(|given| !has_one(given))
}

/// `JSON.stringify` writes half of a character as an escape. It is a half all the same.
pub fn with_halves(text: &str) -> Cow<'_, str> {
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\ud[89a-f][0-9a-f]{2}").expect("a valid pattern"));
    ESCAPED.replace_all(text, HALF.to_string())
}

pub fn is_over_limit(input: &Input, outcome: &Outcome) -> bool {
    let length = text_in(outcome).map(|text| text.encode_utf16().count());
    text_given(input).is_some() && length.zip(limit_in(input)).is_some_and(|(length, limit)| length > limit)
}

/// "1:05" for "1:5". `None` if nothing is missing.
pub fn padded(outcome: &Outcome) -> Option<String> {
    let mut text = text_in(outcome)?.into_owned();
    let (written, length) = (Written::of(&text), text.len());
    for field in written.fields.iter().skip(1).rev().filter(|field| matches!(field.unit, UnitName::FromEnd(_))) {
        let has_one_digit = !text[field.digits.start + 1..].starts_with(|next: char| next.is_ascii_digit());
        if has_one_digit && text[..field.digits.start].ends_with(':') {
            text.insert(field.digits.start, '0');
        }
    }
    Some(text).filter(|text| text.len() > length)
}

fn is_only_shorter_by(mark: char, old: &str, new: &str) -> bool {
    old.replace(mark, "") == new.replace(mark, "")
}

impl Halves {
    /// What a fix did in all the calls where the source had left a half. `None` unless it mended them all.
    pub fn seen_in(calls: &[Observation]) -> Option<Halves> {
        let mended = calls.iter().filter(|it| has_half(&it.input, &it.before) && !has_half(&it.input, &it.after));
        let texts: Vec<_> =
            mended.filter_map(|it| Some((&it.input, text_in(&it.before)?, text_in(&it.after)?))).collect();
        let fits = |manner: &Halves| texts.iter().all(|(input, old, new)| manner.mend(input, old) == *new);
        let manner = [Halves::Dropped, Halves::Completed].into_iter().find(fits).unwrap_or(Halves::CountedAsOne);
        Some(manner).filter(|_| !texts.is_empty() && !calls.iter().any(|it| has_half(&it.input, &it.after)))
    }

    /// A result with a half, as such a fix would leave it. Not for [`Halves::CountedAsOne`].
    pub fn mend(self, input: &Input, result: &str) -> String {
        let result = with_halves(result);
        let Some((start, rest)) = result.split_once(HALF) else { return result.into() };
        let whole = text_given(input).and_then(|given| given.strip_prefix(start)?.chars().next());
        let middle = whole.filter(|_| self == Halves::Completed).map(String::from).unwrap_or_default();
        format!("{start}{middle}{}", rest.replace(HALF, ""))
    }
}

impl Clutter {
    pub fn remove(self, mark: char, text: &str) -> String {
        match self {
            Clutter::AtStart => text.trim_start_matches(mark).into(),
            Clutter::AtEnd => text.trim_end_matches(mark).into(),
            Clutter::Doubled => {
                let mut letters: Vec<char> = text.chars().collect();
                letters.dedup_by(|a, b| *a == mark && *b == mark);
                letters.into_iter().collect()
            }
        }
    }

    pub fn sentence(self, mark: char) -> String {
        match self {
            Clutter::Doubled => format!("a result must not have {:?} twice in a row", mark.to_string()),
            Clutter::AtStart => format!("a result must not start with {:?}", mark.to_string()),
            Clutter::AtEnd => format!("a result must not end with {:?}", mark.to_string()),
        }
    }
}

//! How unusual an input is for a function. Shrinking and the choice of cases both prefer the ordinary.
//!
//! Oddness is a sum of costs. The unit is about one character that a reader has to take in, and only the order of
//! two sums matters.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use super::shape::{Parameters, Shape, Sort, UNKNOWN};
use super::stock::{ODD_KEYS, words_of};
use crate::engine::value;

/// What a value of the wrong type costs: more than any plausible input does.
pub const ILL_TYPED: u32 = 300;

// A call.
/// Older copies lack the optional arguments, so a case is better without them.
const OPTIONAL_ARGUMENT: u32 = 8;
/// A type that is allowed, where the code hints at another.
const UNLIKELY_TYPE: u32 = 50;
/// Where nothing is known of a parameter, text and numbers are the best guess.
const UNGUESSED_TYPE: u32 = 10;
/// A text that is cut to fewer letters than an ellipsis and a word take shows little but how each copy copes with that.
const TINY_LIMIT: u32 = 40;
/// Copies each go their own way with a place that a list does not have.
const NO_SUCH_INDEX: u32 = 50;
/// A smaller number for a date is no time that anybody means.
const EARLIEST_TIMESTAMP: f64 = 1e8;
const SMALLEST_USUAL_LIMIT: f64 = 5.0;

// Simple values.
const BOOLEAN: u32 = 3;
/// Copies differ in what they make of `null` and `undefined`, so these go after any usual value.
const NOTHING: u32 = 80;
/// `NaN`, the infinities, `-0` and an invalid date are the results of earlier mistakes, and go last.
const BROKEN_VALUE: u32 = 120;
/// A date, a map, a function or the like is harder to read in a case than plain JSON.
const TAGGED_VALUE: u32 = 10;
const MILLISECONDS: u32 = 4;

// Lists and records. Empty and tiny ones show little of what a function does.
const EMPTY_LIST: u32 = 40;
const LIST_OF_ONE: u32 = 20;
const MIXED_LIST: u32 = 25;
/// More than a list of one, which says the same.
const ONE_ITEM_REPEATED: u32 = 24;
const EMPTY_RECORD: u32 = 25;
const FIELD: u32 = 6;
/// A key such as `__proto__`.
const ODD_KEY: u32 = 30;
/// A `__proto__` with nothing to inherit is just dropped, by unsafe code and by safe code alike.
const NO_PROTOTYPE: u32 = 80;
/// One with inherited or symbol keys, or without a prototype: used only where no plain one shows the same.
const UNUSUAL_OBJECT: u32 = 60;
const MISSING_FIELD: u32 = 25;
/// A function that reads many fields needs only a few of them in any one call.
const MOST_MISSED_FIELDS: usize = 3;

// Numbers.
const NUMBER: u32 = 3;
const SIGNIFICANT_DIGIT: u32 = 2;
/// Many different functions agree on 0, and several on 1.
const ZERO: u32 = 12;
const ONE: u32 = 3;
const NEGATIVE: u32 = 14;
const FRACTION: u32 = 8;
/// Nobody has half an item, and right copies differ on it.
const FRACTION_OF_A_COUNT: u32 = 60;
/// Near and beyond these bounds, JavaScript writes numbers with an exponent.
const USUAL_SIZES: std::ops::Range<f64> = 1e-4..1e19;
const UNUSUAL_SIZE: u32 = 50;

// Text. The shortest strings are the least surprising, yet a mark is more at home between words than alone.
const MARK_AT_AN_END: u32 = 8;
const ONLY_MARKS: u32 = 12;
const EMPTY_TEXT: u32 = 15;
/// Such as `<>`, which a pattern allows and nobody writes.
const EMPTY_BRACKETS: u32 = 25;
const LEADING_ZERO: u32 = 6;
/// A copy that is written another way may refuse a 13th month.
const IMPOSSIBLE_DATE: u32 = 30;
/// Such as `%2B`. Where the mark itself shows a change, right copies differ on its escape.
const ESCAPED_MARK: u32 = 60;
/// A word that somebody wrote is read at a glance, and an invented one letter by letter.
const KNOWN_WORD: u32 = 2;
const LETTERS_AT_A_GLANCE: u32 = 6;
const INVENTED_WORD: u32 = 5;
/// A text that is only "é" may come out empty, and copies each go their own way with that.
const ONLY_ACCENTS: u32 = 16;

// The chance that one kind of token follows another: mostly how often it did, and a little how common it is at all.
const SHARE_OF_PAIRS: f32 = 0.85;
const SHARE_OF_SINGLES: f32 = 0.1;
/// Keeps a kind of token that was hardly seen from making its followers certain.
const SMOOTHING: f32 = 0.2;
/// The chance of a token that was never seen, on a keyboard and off it.
const UNSEEN_KEY: f32 = 0.002;
const UNSEEN_CHARACTER: f32 = 0.0001;
/// Turns the logarithm of that chance into a cost, so that an unseen mark costs about as much as a missing field.
const SURPRISE: f32 = 4.0;

/// Stands before the first token and after the last.
const EDGE: char = '\u{ffff}';

/// Words, numbers and single marks.
pub fn tokens(text: &str) -> Vec<&str> {
    let kind = |letter: char| (letter.is_alphabetic(), letter.is_ascii_digit());
    let mut tokens: Vec<&str> = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = match kind(first) {
            (false, false) => first.len_utf8(),
            own => rest.find(|letter| kind(letter) != own).unwrap_or(rest.len()),
        };
        tokens.push(&rest[..end]);
        rest = &rest[end..];
    }
    tokens
}

/// One character that stands for all tokens of a kind.
pub fn class(token: &str) -> char {
    let first = token.chars().next().unwrap_or(EDGE);
    match first {
        '0'..='9' => '0',
        _ if !token.is_ascii() && first.is_alphabetic() => 'é',
        _ if !first.is_alphabetic() => first,
        _ if !token.contains(char::is_uppercase) => 'a',
        _ if !token.contains(char::is_lowercase) => 'A',
        _ if !token[1..].contains(char::is_uppercase) => 'C',
        _ => 'M',
    }
}

/// Which kind of token follows which in the strings that the function is known to take.
#[derive(Default)]
pub struct Familiarity {
    pairs: FxHashMap<(char, char), f32>,
    singles: FxHashMap<char, f32>,
    total: f32,
    words: FxHashSet<String>,
    /// The first words of the examples, which every copy is likely to know.
    pub written: Vec<String>,
}

fn steps(tokens: &[&str]) -> impl Iterator<Item = (char, char)> {
    let classes = tokens.iter().map(|token| class(token));
    [EDGE].into_iter().chain(classes.clone()).zip(classes.chain([EDGE]))
}

impl Familiarity {
    /// The texts share the weight, however many they are.
    pub fn learn<T: AsRef<str>>(&mut self, texts: &[T], weight: f32) {
        for text in texts {
            let (tokens, share) = (tokens(text.as_ref()), weight / texts.len() as f32);
            for step in steps(&tokens) {
                *self.pairs.entry(step).or_default() += share;
                *self.singles.entry(step.0).or_default() += share;
                self.total += share;
            }
        }
    }

    pub fn learn_words(&mut self, text: &str) {
        self.words.extend(tokens(text).into_iter().map(String::from));
    }

    pub fn of_call(&self, parameters: &Parameters, args: &[Value]) -> u32 {
        let missing = parameters.required().saturating_sub(args.len()) as u32;
        let extra = args.len().saturating_sub(parameters.required()) as u32;
        let own: u32 = args.iter().enumerate().map(|(index, arg)| self.of(parameters.at(index), arg)).sum();
        let has_tiny_limit = limit_on_text(parameters, args).is_some_and(|limit| limit < SMALLEST_USUAL_LIMIT);
        own + missing * ILL_TYPED
            + extra * OPTIONAL_ARGUMENT
            + total([(has_tiny_limit, TINY_LIMIT), (has_stray_index(parameters, args), NO_SUCH_INDEX)])
    }

    fn of(&self, shape: &Shape, value: &Value) -> u32 {
        let sort = Sort::of(value);
        let of_type = match sort {
            _ if !shape.allows(sort) => ILL_TYPED,
            Sort::Number if shape.is_likely(Sort::Date) && value.as_f64() < Some(EARLIEST_TIMESTAMP) => UNLIKELY_TYPE,
            _ if shape.is_likely(sort) => 0,
            _ if shape.certainty() > 0 => UNLIKELY_TYPE,
            Sort::Text | Sort::Number => 0,
            _ => UNGUESSED_TYPE,
        };
        let own = self.of_content(shape, value);
        let is_simple = !value.is_array() && !value.is_object();
        if !is_simple || !(shape.examples.contains(value) || shape.literals.contains(value)) {
            return of_type + own;
        }
        // A value that somebody wrote is a quarter cheaper, and such a text costs little more than its length.
        let discounted = own * 3 / 4;
        match value.as_str() {
            Some(text) if !text.is_empty() => of_type + discounted.min(text.len() as u32 + 4 + own / 8),
            _ => of_type + discounted,
        }
    }

    fn of_content(&self, shape: &Shape, value: &Value) -> u32 {
        match (value, value::tag(value)) {
            (Value::String(_) | Value::Number(_), _) if shape.is_closed && !shape.literals.contains(value) => ILL_TYPED,
            (Value::String(text), _) => self.of_text(text),
            (Value::Number(number), _) => {
                let number = number.as_f64().unwrap_or_default();
                of_number(number) + total([(number.fract() != 0.0 && is_count(&shape.name), FRACTION_OF_A_COUNT)])
            }
            (Value::Bool(_), _) => BOOLEAN,
            (Value::Array(items), _) => {
                let is_mixed = items.iter().any(|item| Sort::of(item) != Sort::of(&items[0]));
                let inner: u32 = items.iter().map(|item| self.of(shape.items(), item)).sum();
                let is_repeated = items.len() > 1 && items.iter().all(|item| *item == items[0]);
                let sizes = [(items.is_empty(), EMPTY_LIST), (items.len() == 1, LIST_OF_ONE)];
                inner + total(sizes) + total([(is_mixed, MIXED_LIST), (is_repeated, ONE_ITEM_REPEATED)])
            }
            (Value::Object(fields), None) => self.of_record(shape, fields),
            (_, Some("Date")) if value["value"].is_null() => BROKEN_VALUE,
            (_, Some("Date")) => {
                let has_milliseconds = value["value"].as_str().is_some_and(|text| !text.ends_with(".000Z"));
                TAGGED_VALUE + total([(has_milliseconds, MILLISECONDS)])
            }
            (_, Some("Map" | "Set")) => TAGGED_VALUE + self.of(&UNKNOWN, &value["value"]),
            (_, Some("inheriting" | "entries")) => UNUSUAL_OBJECT + self.of(&UNKNOWN, &value["value"]),
            _ => match Sort::of(value) {
                Sort::Number => BROKEN_VALUE,
                Sort::Nothing => NOTHING,
                // Its JSON is mostly punctuation.
                _ => TAGGED_VALUE + value["value"].to_string().len() as u32 / 4,
            },
        }
    }

    fn of_record(&self, shape: &Shape, fields: &Map<String, Value>) -> u32 {
        let missing = shape.fields.iter().filter(|(name, field)| !field.is_optional && !fields.contains_key(*name));
        let mut cost = MISSING_FIELD * missing.count().min(MOST_MISSED_FIELDS) as u32;
        for (name, field) in fields {
            let is_odd = !shape.fields.contains_key(name) && ODD_KEYS.contains(&name.as_str());
            let is_no_prototype = name == "__proto__" && field.as_object().is_none_or(Map::is_empty);
            cost +=
                FIELD + total([(is_odd, ODD_KEY), (is_no_prototype, NO_PROTOTYPE)]) + self.of(shape.field(name), field);
        }
        cost + total([(fields.is_empty(), EMPTY_RECORD)])
    }

    fn of_text(&self, text: &str) -> u32 {
        let tokens = tokens(text);
        let order: f32 = steps(&tokens).map(|step| -SURPRISE * self.chance_of(step).ln()).sum();
        let spelling: u32 = tokens.iter().map(|token| self.of_token(token)).sum();
        let marks = total([
            (!text.starts_with(char::is_alphanumeric), MARK_AT_AN_END),
            (!text.ends_with(char::is_alphanumeric), MARK_AT_AN_END),
            (!text.contains(char::is_alphanumeric), ONLY_MARKS),
            (text.is_empty(), EMPTY_TEXT),
            (["<>", "{}", "()", "\"\"", "''"].iter().any(|brackets| text.contains(brackets)), EMPTY_BRACKETS),
            (text.matches("%2").count() > text.matches("%20").count(), ESCAPED_MARK),
            (tokens.windows(5).any(is_impossible_date), IMPOSSIBLE_DATE),
        ]);
        order as u32 + spelling + marks
    }

    fn chance_of(&self, (first, next): (char, char)) -> f32 {
        let count = |class: char| self.singles.get(&class).copied().unwrap_or_default();
        let after_first = self.pairs.get(&(first, next)).copied().unwrap_or_default() / (count(first) + SMOOTHING);
        let unseen = if next.is_ascii_graphic() || " \n\ré".contains(next) { UNSEEN_KEY } else { UNSEEN_CHARACTER };
        SHARE_OF_PAIRS * after_first + SHARE_OF_SINGLES * count(next) / (self.total + 1.0) + unseen
    }

    fn of_token(&self, token: &str) -> u32 {
        let length = token.chars().count() as u32;
        match class(token) {
            '0' => length + total([(token.starts_with('0'), LEADING_ZERO)]),
            mark if !mark.is_alphabetic() => length,
            _ if self.written.iter().any(|word| word == token) => 0,
            'é' if !token.contains(|letter: char| letter.is_ascii()) => ONLY_ACCENTS + length,
            _ if self.words.contains(token) => KNOWN_WORD + length / LETTERS_AT_A_GLANCE,
            _ => INVENTED_WORD + length,
        }
    }
}

/// The second argument, if it is a limit on the length of the first.
pub fn limit_on_text(parameters: &Parameters, args: &[Value]) -> Option<f64> {
    let [Value::String(_), Value::Number(limit), ..] = args else { return None };
    let is_of_a_limit = |word: &String| matches!(&**word, "max" | "limit" | "length" | "len" | "width" | "chars");
    limit.as_f64().filter(|_| words_of(&parameters.at(1).name).iter().any(is_of_a_limit))
}

fn has_stray_index(parameters: &Parameters, args: &[Value]) -> bool {
    let Some(list) = args.first().and_then(Value::as_array) else { return false };
    let is_of_an_index = |word: &String| matches!(&**word, "index" | "idx" | "from" | "to" | "pos" | "position");
    args.iter().enumerate().any(|(at, argument)| {
        let is_stray = argument.is_number() && argument.as_u64().is_none_or(|index| index >= list.len() as u64);
        is_stray && words_of(&parameters.at(at).name).iter().any(is_of_an_index)
    })
}

fn is_count(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| matches!(&**word, "count" | "index" | "length" | "page" | "digits"))
}

fn is_impossible_date(tokens: &[&str]) -> bool {
    let [year, "-" | "/", month, "-" | "/", day] = tokens else { return false };
    let [Ok(number), Ok(month), Ok(day)] = [year, month, day].map(|part| part.parse::<u32>()) else { return false };
    year.len() == 4 && !((1900..2100).contains(&number) && (1..=12).contains(&month) && (1..=31).contains(&day))
}

fn of_number(number: f64) -> u32 {
    let size = number.abs();
    let digits = format!("{size:e}").split('e').next().unwrap_or_default().replace('.', "").len() as u32;
    let magnitude = match size {
        0.0 => ZERO,
        1.0 => ONE,
        _ if USUAL_SIZES.contains(&size) => size.log10().abs() as u32,
        _ => UNUSUAL_SIZE,
    };
    NUMBER
        + SIGNIFICANT_DIGIT * digits
        + magnitude
        + total([(number < 0.0, NEGATIVE), (number.fract() != 0.0, FRACTION)])
}

/// The sum of the costs that apply.
fn total<const N: usize>(costs: [(bool, u32); N]) -> u32 {
    costs.iter().filter(|(applies, _)| *applies).map(|(_, cost)| cost).sum()
}

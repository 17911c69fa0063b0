//! How unusual an input is for a function. Shrinking and the choice of cases both prefer the ordinary.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::shape::{Parameters, Shape, Sort};
use crate::engine::value;

/// What a value of the wrong type costs: more than any plausible input does.
pub const ILL_TYPED: u32 = 300;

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
        own + missing * ILL_TYPED + extra * 8
    }

    fn of(&self, shape: &Shape, value: &Value) -> u32 {
        let sort = Sort::of(value);
        let own = match (value, value::tag(value)) {
            (Value::String(_) | Value::Number(_), _) if shape.is_closed && !shape.literals.contains(value) => ILL_TYPED,
            (Value::String(text), _) => self.of_text(text),
            (Value::Number(number), _) => of_number(number.as_f64().unwrap_or_default()),
            (Value::Bool(_), _) => 3,
            (Value::Array(items), _) => {
                let is_mixed = items.iter().any(|item| Sort::of(item) != Sort::of(&items[0]));
                let inner: u32 = items.iter().map(|item| self.of(shape.items(), item)).sum();
                inner + [40, 20].get(items.len()).unwrap_or(&0) + 25 * u32::from(is_mixed)
            }
            (Value::Object(fields), None) => {
                let missing =
                    shape.fields.iter().filter(|(name, field)| !field.is_optional && !fields.contains_key(*name));
                let of_field = |(name, field): (&String, &Value)| {
                    let is_odd = !shape.fields.contains_key(name) && super::stock::ODD_KEYS.contains(&&**name);
                    6 + 30 * u32::from(is_odd) + self.of(shape.field(name), field)
                };
                fields.iter().map(of_field).sum::<u32>()
                    + 25 * (missing.count() as u32).min(3)
                    + 25 * u32::from(fields.is_empty())
            }
            (_, Some("Date")) if value["value"].is_null() => 120,
            (_, Some("Date")) => 10 + value["value"].as_str().map_or(0, |text| u32::from(!text.ends_with(".000Z")) * 4),
            (_, Some("Map" | "Set")) => 10 + self.of(&super::shape::UNKNOWN, &value["value"]),
            _ if sort == Sort::Number => 120,
            _ if sort == Sort::Nothing => 80,
            _ => 10 + value["value"].to_string().len() as u32 / 4,
        };
        let is_known = !value.is_array()
            && !value.is_object()
            && (shape.examples.contains(value) || shape.literals.contains(value));
        let unlikely = match sort {
            _ if !shape.allows(sort) => ILL_TYPED,
            _ if shape.is_likely(sort) => 0,
            _ if shape.certainty() > 0 => 50,
            Sort::Text | Sort::Number => 0,
            _ => 10,
        };
        let length = value.as_str().map(|text| text.len() as u32).filter(|length| *length > 0);
        unlikely + if is_known { (own * 3 / 4).min(length.map_or(own, |length| 4 + own / 8 + length)) } else { own }
    }

    fn of_text(&self, text: &str) -> u32 {
        let tokens = tokens(text);
        let count = |class: char| self.singles.get(&class).copied().unwrap_or_default();
        let surprise = |step: (char, char)| {
            let after = self.pairs.get(&step).copied().unwrap_or_default() / (count(step.0) + 0.2);
            let floor = if step.1.is_ascii_graphic() || " \n\ré".contains(step.1) { 0.002 } else { 0.0001 };
            -4.0 * (0.85 * after + 0.1 * count(step.1) / (self.total + 1.0) + floor).ln()
        };
        let spelling = |token: &&str| match (class(token), token.chars().count() as u32) {
            ('0', length) => length + 6 * u32::from(token.starts_with('0')),
            (class, _) if !class.is_alphabetic() => 1,
            _ if self.written.iter().any(|word| word == token) => 0,
            (_, length) if self.words.contains(*token) => 2 + length / 6,
            (_, length) => 5 + length,
        };
        // The shortest strings are the least surprising, yet a mark is more at home between words than alone.
        let bare_ends = [text.chars().next(), text.chars().last()]
            .iter()
            .filter(|end| !end.is_some_and(char::is_alphanumeric))
            .count();
        let blank = 8 * bare_ends as u32
            + 12 * u32::from(!text.contains(char::is_alphanumeric))
            + 15 * u32::from(text.is_empty());
        steps(&tokens).map(surprise).sum::<f32>() as u32 + tokens.iter().map(spelling).sum::<u32>() + blank
    }
}

fn of_number(number: f64) -> u32 {
    let size = number.abs();
    let significant = format!("{size:e}").split('e').next().unwrap_or_default().replace('.', "").len() as u32;
    let magnitude = match size {
        0.0 => 12,
        1.0 => 3,
        _ if !(1e-4..1e19).contains(&size) => 50,
        _ => size.log10().abs() as u32,
    };
    3 + 2 * significant + magnitude + 14 * u32::from(number < 0.0) + 8 * u32::from(number.fract() != 0.0)
}

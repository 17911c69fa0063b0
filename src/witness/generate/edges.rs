//! Inputs at and beside the literals of the code: a value, a length or a part of a date that a test may single out.

use fastrand::Rng;
use serde_json::{Map, Value};

use super::literals::{number, wrapped};
use super::shape::{Parameters, Shape};
use super::values::{Material, Supply};
use crate::engine::{Input, value};

/// A larger literal is not taken for the length of a string, or for that of a list or a record.
const LONGEST_TEXT: f64 = 10_000.0;
const LONGEST_LIST: f64 = 1100.0;

/// Sums and products are of each pair, so only this many literals take part.
const MOST_COMBINED: usize = 8;
const SAMPLES_OF_A_PATTERN: usize = 4;
const DEEPEST: u8 = 2;

#[derive(Default)]
struct Edges {
    /// Each literal, and the whole numbers on both sides of it.
    beside: Vec<f64>,
    /// What a number must be for some arithmetic on it to give a literal.
    derived: Vec<f64>,
    texts: Vec<String>,
}

pub fn around(inputs: &[Input], parameters: &Parameters, material: &Material, rng: &mut Rng) -> Vec<Input> {
    let mut found = Vec::new();
    for edges in [true, false].map(|is_changed| Edges::of(material, is_changed, rng)) {
        for input in inputs {
            let call = &input.args;
            for (index, argument) in call.iter().enumerate() {
                let mut others = edges.for_value(argument, parameters.at(index), 0);
                if argument.is_number() {
                    others.extend(call.iter().filter_map(size_of).flat_map(beside).map(number));
                }
                found.extend(
                    others
                        .into_iter()
                        .map(|other| input.with_args([&call[..index], &[other], &call[index + 1..]].concat())),
                );
            }
        }
    }
    found
}

fn beside(number: f64) -> [f64; 3] {
    [number, number + 1.0, number - 1.0]
}

/// What another argument is likely to be compared with.
fn size_of(value: &Value) -> Option<f64> {
    let length = value.as_str().map(|text| text.encode_utf16().count()).or(value.as_array().map(Vec::len));
    value.as_f64().or(length.map(|length| length as f64))
}

impl Edges {
    fn of(material: &Material, is_changed: bool, rng: &mut Rng) -> Edges {
        fn part<T>(supply: &Supply<T>, is_changed: bool) -> &[T] {
            if is_changed { &supply.changed } else { &supply.common }
        }
        let numbers = part(&material.numbers, is_changed);
        let mut edges = Edges { beside: numbers.iter().copied().flat_map(beside).collect(), ..Edges::default() };
        edges.derived.extend(numbers.iter().flat_map(|&it| [-it, it + 0.5, it - 0.5, it * it, it.powi(3), it.powi(4)]));
        if is_changed {
            for &a in numbers.iter().rev().take(MOST_COMBINED) {
                for &b in numbers.iter().chain(&material.numbers.common).take(2 * MOST_COMBINED) {
                    // The last leaves `b` when divided by `a`, and is above most lower bounds.
                    edges.derived.extend([a + b, a - b, a * b, a / b, a * 1000.0 + b]);
                }
            }
        }
        edges.texts.extend(part(&material.texts, is_changed).iter().chain(part(&material.keys, is_changed)).cloned());
        for pattern in part(&material.patterns, is_changed) {
            edges.texts.extend((0..SAMPLES_OF_A_PATTERN).map(|_| pattern.sample(rng)));
        }
        edges
    }

    fn whole_numbers(&self, least: f64, most: f64) -> impl Iterator<Item = usize> + Clone {
        self.beside.iter().filter(move |it| it.fract() == 0.0 && (least..=most).contains(it)).map(|&it| it as usize)
    }

    /// Values of the same type as an example.
    fn for_value(&self, example: &Value, shape: &Shape, depth: u8) -> Vec<Value> {
        match (example, value::tag(example)) {
            _ if shape.is_closed => shape.literals.clone(),
            (Value::Number(_), _) => {
                self.beside.iter().chain(&self.derived).filter(|it| it.is_finite()).map(|&it| number(it)).collect()
            }
            (Value::Bool(flag), _) => vec![Value::Bool(!flag)],
            (Value::String(text), _) => self.for_text(text).into_iter().map(Value::from).collect(),
            (Value::Array(items), _) if depth < DEEPEST => self.for_list(items, shape, depth),
            (Value::Object(fields), None) if depth < DEEPEST => self.for_record(fields, shape, depth),
            (_, Some("Date")) => self.dates().into_iter().map(|date| wrapped("Date", date)).collect(),
            _ => Vec::new(),
        }
    }

    fn for_text(&self, text: &str) -> Vec<String> {
        let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
        let mut found = Vec::new();
        for piece in &self.texts {
            found.extend([
                piece.clone(),
                format!("{text}{piece}"),
                format!("{piece}{text}"),
                format!("{head}{piece}{tail}"),
            ]);
        }
        found.extend(self.whole_numbers(0.0, LONGEST_TEXT).map(|length| text.chars().cycle().take(length).collect()));
        // Text holds numbers too, and code compares characters by their codes.
        for whole in self.whole_numbers(2.0, f64::from(u16::MAX)) {
            let digits = text.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty());
            found.extend(digits.map(|digits| text.replacen(digits, &whole.to_string(), 1)));
            found.extend(
                char::from_u32(whole as u32).filter(|_| whole >= 9).map(|letter| format!("{head}{letter}{tail}")),
            );
        }
        found
    }

    fn for_list(&self, items: &[Value], shape: &Shape, depth: u8) -> Vec<Value> {
        let Some(first) = items.first() else { return Vec::new() };
        let lengths = self.whole_numbers(0.0, LONGEST_LIST);
        let mut found: Vec<Value> =
            lengths.map(|length| items.iter().cycle().take(length).cloned().collect()).collect();
        for item in self.for_value(first, shape.items(), depth + 1) {
            found.push([item].into_iter().chain(items[1..].iter().cloned()).collect());
        }
        found
    }

    fn for_record(&self, fields: &Map<String, Value>, shape: &Shape, depth: u8) -> Vec<Value> {
        let mut changes: Vec<(&String, Value)> = Vec::new();
        for (name, field) in &shape.fields {
            changes.extend(field.literals.iter().cloned().chain([Value::Bool(true)]).map(|other| (name, other)));
        }
        for (name, field) in fields {
            changes.extend(self.for_value(field, shape.field(name), depth + 1).into_iter().map(|other| (name, other)));
        }
        let filler = fields.values().next().cloned().unwrap_or(Value::from(1));
        changes.extend(self.texts.iter().filter(|name| *name != value::TAG).map(|name| (name, filler.clone())));
        let with =
            |(name, field): (&String, Value)| fields.clone().into_iter().chain([(name.clone(), field)]).collect();
        let of_size = |size: usize| (0..size).map(|at| (format!("key{at}"), filler.clone())).collect();
        changes.into_iter().map(with).chain(self.whole_numbers(0.0, LONGEST_LIST).map(of_size)).collect()
    }

    /// Dates with a literal for each of their parts, and for their month and day together.
    fn dates(&self) -> Vec<Value> {
        let mut found: Vec<Value> = self.beside.iter().map(|&moment| number(moment)).collect();
        let mut add = |text: String| found.push(format!("{text}.000Z").into());
        self.whole_numbers(1000.0, 9999.0).for_each(|year| add(format!("{year}-06-15T12:00:00")));
        self.whole_numbers(0.0, 23.0).for_each(|hour| add(format!("2024-06-15T{hour:02}:00:00")));
        self.whole_numbers(0.0, 59.0).for_each(|minute| add(format!("2024-06-15T10:{minute:02}:{minute:02}")));
        // January has every day, and 0 stands for it in JavaScript.
        for month in self.whole_numbers(1.0, 12.0).chain([1]) {
            for day in self.whole_numbers(1.0, 31.0).chain([15]) {
                add(format!("2024-{month:02}-{day:02}T12:00:00"));
            }
        }
        found
    }
}

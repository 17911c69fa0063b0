//! Makes new values of a shape, and changes values a little.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::literals::{number, wrapped};
use super::oddness::tokens;
use super::pattern::Pattern;
use super::shape::{Parameters, Shape, Sort, UNKNOWN};
use super::stock;
use crate::engine::{Args, value};

/// Things to draw from. Those that only one version has are drawn half of the time.
pub struct Supply<T> {
    pub common: Vec<T>,
    pub changed: Vec<T>,
}

impl<T> Default for Supply<T> {
    fn default() -> Supply<T> {
        Supply { common: Vec::new(), changed: Vec::new() }
    }
}

impl<T> Supply<T> {
    pub fn add(&mut self, thing: T, is_changed: bool) {
        if is_changed { &mut self.changed } else { &mut self.common }.push(thing);
    }

    pub fn draw(&self, rng: &mut Rng) -> Option<&T> {
        let is_changed = self.common.is_empty() || !self.changed.is_empty() && rng.bool();
        rng.choice(if is_changed { &self.changed } else { &self.common })
    }
}

/// What the code itself offers.
#[derive(Default)]
pub struct Material {
    pub texts: Supply<String>,
    pub numbers: Supply<f64>,
    pub patterns: Supply<Pattern>,
    pub keys: Supply<String>,
    /// It reads `%20` as a space.
    pub decodes: bool,
    /// The change is about values such as `NaN` or an inherited key, which chance seldom puts in the right place.
    pub is_about_the_unusual: bool,
    /// Strings for a function of this name.
    pub topical: Vec<&'static str>,
}

pub struct Maker<'a> {
    pub rng: &'a mut Rng,
    pub material: &'a Material,
    /// The other arguments of the call, since they often have to agree with this one.
    pub siblings: Vec<Value>,
}

/// With runs of four and of two digits that a year, and a month, a day or an hour, could be.
fn with_usual_numbers(text: &str) -> String {
    let usual = |token: &str| match (token.len(), token.parse::<u32>()) {
        (4, Ok(number)) => (2020 + number % 5).to_string(),
        (2, Ok(number)) => format!("{:02}", 1 + number % 12),
        _ => token.into(),
    };
    tokens(text).into_iter().map(usual).collect()
}

/// The items of a list or the fields of a plain record.
fn parts_of(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) if !fields.contains_key(value::TAG) => fields.values_mut().collect(),
        _ => Vec::new(),
    }
}

fn with_a_hole(list: &Value) -> Value {
    let mut items = value::bare(list).as_array().cloned().unwrap_or_default();
    let at = items.len().min(1);
    items.insert(at, value::tagged("undefined"));
    json!({ value::TAG: "detailed", "value": items, "details": { "holes": [at] } })
}

fn replace_all(value: &mut Value, old: &Value, new: &Value) {
    if value == old {
        *value = new.clone();
    } else {
        parts_of(value).into_iter().for_each(|part| replace_all(part, old, new));
    }
}

impl Maker<'_> {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, things: &[T]) -> T {
        things[self.rng.usize(..things.len())].clone()
    }

    pub fn call(&mut self, parameters: &Parameters) -> Args {
        self.siblings.clear();
        let most = parameters.shapes.len() + if parameters.has_rest { 2 } else { 0 };
        for index in 0..self.rng.usize(parameters.required()..=most) {
            let argument = self.value(parameters.at(index), 0);
            self.siblings.push(argument);
        }
        std::mem::take(&mut self.siblings)
    }

    pub fn change_call(&mut self, parameters: &Parameters, args: &mut Args) {
        let has_room = parameters.has_rest || args.len() < parameters.shapes.len();
        if args.is_empty() && !has_room {
            return;
        }
        if self.material.is_about_the_unusual && !args.is_empty() && self.one_in(12) {
            return self.make_unusual(args);
        }
        if has_room && (args.is_empty() || self.one_in(5)) {
            return args.push(self.value(parameters.at(args.len()), 0));
        }
        if args.len() > parameters.required() && self.one_in(12) || self.one_in(200) {
            return drop(args.pop());
        }
        let (index, other) = (self.rng.usize(..args.len()), self.rng.usize(..args.len()));
        if index != other && Sort::of(&args[index]) == Sort::of(&args[other]) && self.one_in(4) {
            let (old, new) = (args[index].clone(), args[other].clone());
            // Where the old value stands within another argument, the new one takes its place too.
            for argument in args.iter_mut().filter(|argument| **argument != new) {
                if let (Value::String(text), Some(old @ [_, ..]), Some(new)) =
                    (argument, old.as_str().map(str::as_bytes), new.as_str())
                {
                    *text = text.replace(&*String::from_utf8_lossy(old), new);
                }
            }
            args[index] = new;
            if self.rng.bool() {
                return;
            }
        }
        self.siblings = args.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, arg)| arg.clone()).collect();
        self.change(parameters.at(index), &mut args[index], 0);
    }

    /// Puts a rare value in every place of one that is there, so that arguments which agreed still do.
    fn make_unusual(&mut self, args: &mut Args) {
        let mut old = self.pick(args);
        while let Some(inner) = self.rng.choice(parts_of(&mut old)).filter(|_| self.rng.u8(..4) > 0) {
            old = inner.take();
        }
        let new = match Sort::of(&old) {
            Sort::Record if value::tag(&old).is_none() => {
                wrapped("inheriting", vec![self.pick(&[Value::Null, json!({"inherited": 1})]), old.clone()])
            }
            Sort::List if self.rng.bool() => with_a_hole(&old),
            Sort::Text if self.rng.bool() => self.with_inherited_name(old.as_str().unwrap_or_default()).into(),
            Sort::Number => value::tagged(self.pick(&["NaN", "NaN", "Infinity", "-0"])),
            _ => self.pick(&[Value::Null, value::tagged("undefined"), value::tagged("NaN")]),
        };
        args.iter_mut().for_each(|argument| replace_all(argument, &old, &new));
    }

    /// With one of its words replaced by a name that every object has.
    fn with_inherited_name(&mut self, text: &str) -> String {
        let mut parts = tokens(text);
        let words: Vec<usize> = (0..parts.len()).filter(|&at| parts[at].starts_with(char::is_alphabetic)).collect();
        if let Some(at) = self.rng.choice(words) {
            parts[at] = self.pick(&["constructor", "toString", "hasOwnProperty", "__proto__"]);
        }
        parts.concat()
    }

    pub fn value(&mut self, shape: &Shape, depth: u8) -> Value {
        let known = if self.rng.bool() || shape.is_closed { &shape.literals } else { &shape.examples };
        if !known.is_empty() && (shape.is_closed || self.rng.bool()) {
            return self.pick(known);
        }
        let likely: Vec<Sort> = shape.sorts().collect();
        let is_open = shape.certainty() < super::shape::USED;
        let sort = match () {
            _ if self.one_in(if shape.allows(Sort::Nothing) { 16 } else { 60 }) => Sort::Nothing,
            _ if self.one_in(if is_open { 25 } else { 150 }) => {
                self.pick(&[Sort::Date, Sort::Pattern, Sort::Map, Sort::Set, Sort::Function])
            }
            _ if !likely.is_empty() && !self.one_in(if is_open { 5 } else { 40 }) => self.pick(&likely),
            _ if depth > 2 || self.rng.bool() => self.pick(&[Sort::Text, Sort::Number]),
            _ => self.pick(&Sort::COMMON),
        };
        self.of_sort(sort, shape, depth)
    }

    fn of_sort(&mut self, sort: Sort, shape: &Shape, depth: u8) -> Value {
        match sort {
            Sort::Text => self.text(shape).into(),
            Sort::Number => number(self.number()),
            Sort::Boolean => self.rng.bool().into(),
            Sort::Nothing => self.pick(&[Value::Null, value::tagged("undefined")]),
            Sort::List => self.list(shape.items(), depth).into(),
            Sort::Record if shape.fields.is_empty() && self.one_in(25) => self.unusual_object(shape, depth),
            Sort::Record => self.record(shape, depth).into(),
            Sort::Date if self.one_in(40) => wrapped("Date", Value::Null),
            Sort::Date => wrapped("Date", self.date()),
            Sort::Pattern => wrapped("RegExp", self.pick(stock::PATTERNS)),
            Sort::Function => wrapped("function", self.pick(stock::FUNCTIONS)),
            Sort::Set => wrapped("Set", self.list(shape.items(), depth)),
            Sort::Map if self.one_in(4) => wrapped("Map", json!([[{"id": 1}, self.value(shape.items(), depth + 1)]])),
            Sort::Map => {
                wrapped("Map", self.record(shape, depth).into_iter().map(|entry| json!(entry)).collect::<Value>())
            }
            Sort::BigInt => wrapped("bigint", (self.number() as i128).to_string()),
            Sort::Bytes => wrapped("Buffer", self.text(shape).into_bytes()),
        }
    }

    fn list(&mut self, item: &Shape, depth: u8) -> Vec<Value> {
        let length = if depth > 4 { 0 } else { self.pick(&[0, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7]) >> (depth / 2) };
        let mut items: Vec<Value> = Vec::new();
        for _ in 0..length {
            let next = match items.first().map(Sort::of) {
                Some(_) if self.one_in(8) => self.pick(&items),
                Some(sort) if !item.is_closed && !self.one_in(6) => self.of_sort(sort, item, depth + 1),
                _ => self.value(item, depth + 1),
            };
            items.push(next);
        }
        items
    }

    fn record(&mut self, shape: &Shape, depth: u8) -> Map<String, Value> {
        let mut record = Map::new();
        let rarity = (shape.fields.len() as u32 / 2).max(2);
        let outer = self.siblings.len();
        for (name, field) in shape.fields.iter().filter(|_| depth < 5) {
            if if field.is_optional { self.one_in(rarity) } else { !self.one_in(12) } {
                let made = self.value(field, depth + 1);
                self.siblings.extend(Some(made.clone()).filter(Value::is_string));
                record.insert(name.clone(), made);
            }
        }
        self.siblings.truncate(outer);
        let is_free = depth < 4 && (shape.fields.is_empty() || shape.item.is_some());
        for _ in 0..if is_free { self.pick(&[0, 1, 1, 2, 2, 3]) } else { 0 } {
            record.insert(self.key(), self.value(shape.items(), depth + 1));
        }
        record
    }

    /// An object that inherits keys, has a symbol for a key, or has no prototype.
    fn unusual_object(&mut self, shape: &Shape, depth: u8) -> Value {
        let mut own = Value::from(self.record(shape, depth));
        if self.one_in(3) {
            own = wrapped("entries", json!([[wrapped("symbol", "id"), 1]]));
        }
        wrapped("inheriting", vec![self.pick(&[Value::Null, json!({"inherited": 1}), json!({"a": "inherited"})]), own])
    }

    fn key(&mut self) -> String {
        let key = match self.rng.u8(..12) {
            0 => Some(self.pick(stock::ODD_KEYS).into()),
            1 => self.material.texts.draw(self.rng).cloned(),
            2 | 3 => self.rng.choice(&self.siblings).and_then(|sibling| match sibling {
                Value::Object(fields) => fields.keys().next().cloned(),
                _ => sibling.as_str().map(String::from),
            }),
            _ => None,
        };
        key.filter(|key| key != value::TAG).unwrap_or_else(|| self.pick(stock::KEYS).into())
    }

    fn date(&mut self) -> String {
        if self.one_in(3) {
            return self.pick(stock::DATES).into();
        }
        let (year, month) = (self.pick(&[2020, 2021, 2022, 2023, 2024, 2024, 2000, 1999, 1900]), self.rng.u8(1..=12));
        let (any_day, any_hour, any_minute) = (self.rng.u8(1..=28), self.rng.u8(..24), self.rng.u8(..60));
        let last = if month == 2 { 28 } else { 30 + (month + month / 8) % 2 };
        let (day, hour) = (self.pick(&[1, last, any_day, any_day]), self.pick(&[0, 12, any_hour, any_hour]));
        format!(
            "{year}-{month:02}-{day:02}T{hour:02}:{:02}:{:02}.000Z",
            self.pick(&[0, 30, any_minute]),
            self.pick(&[0, 5, 45])
        )
    }

    fn number(&mut self) -> f64 {
        let size = |sibling: &Value| {
            let length = sibling.as_str().map(str::len).or(sibling.as_array().map(Vec::len));
            sibling.as_f64().or(length.map(|length| length as f64))
        };
        let near = match self.rng.u8(..12) {
            0..3 => return self.pick(stock::NUMBERS),
            3 | 4 => return self.rng.u8(..11).into(),
            5 | 6 => return self.pick(stock::EDGE_NUMBERS),
            7 => {
                return (self.rng.f64() * 10f64.powi(self.rng.i32(1..10))).round()
                    / self.pick(&[1., 1., 10., 100., 1000.]);
            }
            8 => self.rng.choice(&self.siblings).and_then(size),
            9 => self.material.numbers.draw(self.rng).zip(self.material.numbers.draw(self.rng)).map(|(a, b)| a * b),
            _ => self.material.numbers.draw(self.rng).copied(),
        };
        let near = near.unwrap_or_else(|| self.pick(stock::NUMBERS));
        if self.one_in(3) { near } else { self.nudge(near) }
    }

    fn nudge(&mut self, number: f64) -> f64 {
        let changed = match self.rng.u8(..8) {
            0..4 => number + self.pick(&[1., -1., 1., -1., 0.5, -0.5, -0.001, 10., 100.]),
            4 => -number,
            5 => number * number,
            _ => number * self.pick(&[2., 1.5, 0.5, 10., 0.1, 1000., 1024., 60.]),
        };
        // Without this, the noise of binary fractions would fill the cases.
        format!("{changed:.14e}").parse().unwrap_or(changed)
    }

    fn text(&mut self, shape: &Shape) -> String {
        if let Some(path) = self.path_in_sibling() {
            return path;
        }
        let named = stock::texts_for(&shape.name);
        let topical = if named.is_empty() || self.one_in(4) { &self.material.topical } else { &named };
        let made = match self.rng.u8(..16) {
            0..6 => self.rng.choice(topical).map(|text| text.to_string()),
            6 | 7 => self.material.patterns.draw(self.rng).map(|pattern| pattern.sample(self.rng)),
            8 => self.material.patterns.draw(self.rng).map(|pattern| with_usual_numbers(&pattern.sample(self.rng))),
            9 => Some(self.piece()),
            10 | 11 => Some([self.pick(stock::WORDS), &self.piece(), self.pick(stock::WORDS)].concat()),
            12 => Some((0..self.rng.u8(..6)).map(|_| self.piece()).collect()),
            13 if self.one_in(2) => self.rng.choice(stock::all_texts().collect::<Vec<_>>()).map(String::from),
            14 => {
                let start = self.rng.choice(&self.siblings).and_then(Value::as_str).map(String::from);
                start.map(|start| [&*start, &self.piece(), self.pick(stock::WORDS)].concat())
            }
            _ => None,
        };
        made.unwrap_or_else(|| self.pick(stock::TEXTS).into())
    }

    /// Now and then, a key or a dotted path of another argument.
    fn path_in_sibling(&mut self) -> Option<String> {
        let (mut within, mut keys) = (self.rng.choice(&self.siblings)?, Vec::new());
        while let Some((key, inner)) =
            within.as_object().filter(|_| self.rng.u8(..3) > 0).and_then(|fields| self.rng.choice(fields))
        {
            keys.push(key.as_str());
            within = inner;
        }
        // A path may go on where the data ends, and then meets what every text or list has.
        if !keys.is_empty() && !within.is_object() && self.rng.u8(..4) == 0 {
            keys.push(if self.rng.bool() { "length" } else { stock::KEYS[1] });
        }
        (!keys.is_empty()).then(|| keys.join("."))
    }

    /// Something to put into a string.
    fn piece(&mut self) -> String {
        let Maker { rng, material, siblings } = self;
        let piece = match rng.u8(..16) {
            0..3 => material.texts.draw(rng).cloned(),
            3 => material.texts.draw(rng).and_then(|text| rng.choice(tokens(text))).map(String::from),
            4..8 => material.patterns.draw(rng).map(|pattern| pattern.sample(rng)),
            8 => material.keys.draw(rng).cloned(),
            // Code compares characters by their codes.
            9 => material
                .numbers
                .draw(rng)
                .filter(|code| (9.0..65536.0).contains(*code))
                .and_then(|code| char::from_u32(*code as u32))
                .map(String::from),
            10 | 11 => rng.choice(siblings.iter()).and_then(Value::as_str).map(String::from),
            _ => None,
        };
        let piece = piece.unwrap_or_else(|| match self.rng.u8(..5) {
            0 => self.pick(stock::ODD_TEXTS).into(),
            1 | 2 => self.pick(stock::WORDS).into(),
            _ => char::from(self.pick(b"  --__..,,//\\\\\"\"''!#$%&()*+:;<=>?@[]^`{|}~")).into(),
        });
        match piece.as_bytes() {
            [mark] if mark.is_ascii_punctuation() && self.material.decodes && self.one_in(3) => format!("%{mark:02X}"),
            _ => piece,
        }
    }

    fn change(&mut self, shape: &Shape, value: &mut Value, depth: u8) {
        if value::tag(value) == Some("Date") && self.one_in(4) {
            // Two dates may be taken for equal though they are a moment apart.
            if let Some(second) = value["value"].as_str().and_then(|text| text.strip_suffix(".000Z")) {
                let fraction = if self.one_in(2) { "250" } else { "500" };
                return *value = wrapped("Date", format!("{second}.{fraction}Z"));
            }
        }
        let is_plain =
            value::tag(value).is_none() && !shape.is_closed && !self.one_in(if value.is_number() { 2 } else { 10 });
        match value {
            Value::String(text) if is_plain => *text = self.change_text(text),
            Value::Number(old) if is_plain => *value = number(self.nudge(old.as_f64().unwrap_or_default())),
            Value::Array(items) if is_plain && !items.is_empty() => {
                let (index, other) = (self.rng.usize(..items.len()), self.rng.usize(..items.len()));
                match self.rng.u8(..10) {
                    0 => drop(items.remove(index)),
                    1 => items.insert(other, items[index].clone()),
                    2 => items.swap(index, other),
                    3 | 4 => items.insert(index + self.rng.usize(..2), self.value(shape.items(), depth + 1)),
                    _ => self.change(shape.items(), &mut items[index], depth + 1),
                }
            }
            Value::Object(fields) if is_plain && !fields.is_empty() => {
                let name = self.rng.choice(fields.keys()).cloned().unwrap_or_default();
                match self.rng.u8(..8) {
                    0 => drop(fields.shift_remove(&name)),
                    1..4 => fields.extend(self.record(shape, depth).into_iter().take(2)),
                    4 if shape.fields.is_empty() => drop(fields.insert(self.key(), self.value(&UNKNOWN, depth + 1))),
                    _ => self.change(shape.field(&name), &mut fields[&name], depth + 1),
                }
            }
            _ => *value = self.value(shape, depth),
        }
    }

    fn change_text(&mut self, text: &str) -> String {
        let letters = || text.char_indices().map(|(at, letter)| &text[at..at + letter.len_utf8()]).collect();
        let parts: Vec<&str> = if self.one_in(5) { letters() } else { tokens(text) };
        let mut parts: Vec<String> = parts.into_iter().map(String::from).collect();
        if parts.is_empty() {
            return self.piece();
        }
        let index = self.rng.usize(..parts.len());
        match self.rng.u8(..20) {
            0..4 => parts.insert(index, self.piece()),
            4 | 5 => parts.insert(0, self.piece()),
            6 | 7 => parts.push(self.piece()),
            8..11 => parts[index] = self.piece(),
            11 | 12 => drop(parts.remove(index)),
            13 => parts.insert(index, parts[index].clone()),
            14 if parts[index].contains(char::is_lowercase) => parts[index] = parts[index].to_uppercase(),
            14 => parts[index] = parts[index].to_lowercase(),
            15 => parts.extend([self.piece(), text.into()]),
            16 => parts.truncate(index),
            17 if self.one_in(4) => parts[index] = parts[index].repeat(self.number().clamp(2.0, 300.0) as usize),
            17 => {
                let piece = self.piece();
                parts[index] = [&*piece, &parts[index], &piece].concat();
            }
            _ => match parts
                .iter()
                .enumerate()
                .cycle()
                .skip(index)
                .take(parts.len())
                .find(|(_, part)| part.parse::<u64>().is_ok())
            {
                Some((at, _)) => parts[at] = self.number().to_string(),
                None => parts.insert(index + 1, self.pick(stock::WORDS).into()),
            },
        }
        parts.concat()
    }
}

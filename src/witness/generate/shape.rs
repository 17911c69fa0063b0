//! What a function's arguments look like, weighed from every kind of evidence.

use std::collections::BTreeMap;

use serde_json::Value;

use super::scenes::effects::leads_to_a_prototype;
use super::stock::ODD_KEYS;
use crate::engine::value;

/// How much each kind of evidence counts. A sort needs half the weight of the strongest.
pub const DECLARED: u32 = 100;
pub const EXAMPLE: u32 = 60;
pub const USED: u32 = 40;
pub const NAMED: u32 = 15;
pub const HINTED: u32 = 6;
pub const FAINT: u32 = 2;

const MOST_VALUES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Text,
    Number,
    Boolean,
    List,
    Record,
    Date,
    Pattern,
    Function,
    Map,
    Set,
    BigInt,
    Bytes,
    /// `null` or `undefined`.
    Nothing,
}

impl Sort {
    pub const COMMON: [Sort; 5] = [Sort::Text, Sort::Number, Sort::List, Sort::Record, Sort::Boolean];

    pub fn of(value: &Value) -> Sort {
        match (value, value::tag(value)) {
            (Value::String(_), _) | (_, Some("utf16")) => Sort::Text,
            (Value::Number(_), _) | (_, Some("NaN" | "Infinity" | "-Infinity" | "-0")) => Sort::Number,
            (Value::Bool(_), _) => Sort::Boolean,
            (Value::Null, _) | (_, Some("undefined")) => Sort::Nothing,
            (Value::Array(_), _) => Sort::List,
            (_, Some("Buffer" | "Uint8Array")) => Sort::Bytes,
            (_, Some("spy")) => Sort::Function,
            (_, Some("detailed")) => Sort::of(value::bare(value)),
            (_, Some("repeated")) => Sort::of(&value["value"][1]),
            (_, tag) => tag.and_then(Sort::named).unwrap_or(Sort::Record),
        }
    }

    /// By the name of a type, a constructor or a result of `typeof`.
    pub fn named(name: &str) -> Option<Sort> {
        Some(match &*name.to_lowercase() {
            "string" => Sort::Text,
            "number" | "int" | "integer" | "float" => Sort::Number,
            "boolean" | "bool" => Sort::Boolean,
            "array" | "readonlyarray" | "arraylike" | "iterable" => Sort::List,
            "object" | "record" => Sort::Record,
            "date" => Sort::Date,
            "regexp" => Sort::Pattern,
            "function" => Sort::Function,
            "map" | "readonlymap" => Sort::Map,
            "set" | "readonlyset" => Sort::Set,
            "bigint" => Sort::BigInt,
            "buffer" | "uint8array" => Sort::Bytes,
            "undefined" | "null" => Sort::Nothing,
            _ => return None,
        })
    }
}

/// How well a value suits its place in a call, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Ordinary,
    /// Nothing speaks against it, but few callers pass it: `NaN`, a key named `constructor`, a `Set` for anything.
    Unusual,
    /// `null`, `undefined` or no argument, where a value is needed.
    Missing,
    Wrong,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The parameter's or field's name, which hints at realistic values.
    pub name: String,
    evidence: BTreeMap<Sort, u32>,
    pub fields: BTreeMap<String, Shape>,
    /// The items of a list, or the values of a record with arbitrary keys.
    pub item: Option<Box<Shape>>,
    /// Values that the code compares it with, or that its type names.
    pub literals: Vec<Value>,
    /// Values that examples give it.
    pub examples: Vec<Value>,
    pub is_optional: bool,
    /// Its declared type allows only its literals.
    pub is_closed: bool,
    /// Its declared type allows anything, whatever the code does with some values.
    pub is_any: bool,
    /// The code asks what sort it is, and so means to take more than one.
    pub is_tested_for_type: bool,
}

/// The shape of a value that nothing is known of.
pub static UNKNOWN: Shape = Shape {
    name: String::new(),
    evidence: BTreeMap::new(),
    fields: BTreeMap::new(),
    item: None,
    literals: Vec::new(),
    examples: Vec::new(),
    is_optional: false,
    is_closed: false,
    is_any: false,
    is_tested_for_type: false,
};

impl Shape {
    pub fn note(&mut self, sort: Sort, weight: u32) {
        let known = self.evidence.entry(sort).or_default();
        *known = weight.max(*known);
    }

    /// Much code works on a text and on a list alike. Then the name says which it is for.
    pub fn note_name(&mut self, sort: Sort) {
        let rivals = [[Sort::Text, Sort::List], [Sort::List, Sort::Text]];
        if let Some([_, rival]) = rivals.into_iter().find(|[own, _]| *own == sort)
            && self.is_likely(sort)
            && self.certainty() <= USED
            && self.literals.is_empty()
            && !self.is_tested_for_type
        {
            self.evidence.remove(&rival);
        }
        self.note(sort, NAMED);
    }

    pub fn note_literal(&mut self, literal: Value, weight: u32) {
        self.note(Sort::of(&literal), weight);
        if Sort::of(&literal) != Sort::Nothing {
            remember(&mut self.literals, literal);
        }
    }

    /// Takes in an example or a default value, with all that is in it.
    pub fn learn(&mut self, example: &Value, weight: u32) {
        self.note(Sort::of(example), weight);
        remember(&mut self.examples, example.clone());
        match example {
            Value::Array(items) => items.iter().for_each(|item| self.item_mut().learn(item, weight)),
            Value::Object(fields) if value::tag(example).is_none() => {
                for (name, field) in fields {
                    let is_new = !self.fields.contains_key(name);
                    self.field_mut(name).learn(field, weight);
                    self.field_mut(name).is_optional |= is_new;
                }
            }
            _ => {}
        }
    }

    pub fn field_mut(&mut self, name: &str) -> &mut Shape {
        self.fields.entry(name.into()).or_insert_with(|| Shape { name: name.into(), ..Shape::default() })
    }

    pub fn item_mut(&mut self) -> &mut Shape {
        let name = &self.name;
        self.item.get_or_insert_with(|| Box::new(Shape { name: format!("{name} item"), ..Shape::default() }))
    }

    pub fn field(&self, name: &str) -> &Shape {
        self.fields.get(name).unwrap_or(self.items())
    }

    pub fn items(&self) -> &Shape {
        self.item.as_deref().unwrap_or(&UNKNOWN)
    }

    /// The weight of the strongest evidence.
    pub fn certainty(&self) -> u32 {
        self.evidence.iter().filter(|(sort, _)| **sort != Sort::Nothing).map(|(_, weight)| *weight).max().unwrap_or(0)
    }

    /// The sorts that it most likely has; none if nothing is known.
    pub fn sorts(&self) -> impl Iterator<Item = Sort> {
        let strongest = self.certainty();
        let likely =
            self.evidence.iter().filter(move |(sort, weight)| **sort != Sort::Nothing && **weight * 2 > strongest);
        likely.map(|(sort, _)| *sort)
    }

    pub fn is_likely(&self, sort: Sort) -> bool {
        match sort {
            Sort::Nothing => self.evidence.contains_key(&sort),
            _ => self.sorts().any(|likely| likely == sort),
        }
    }

    /// Whether nothing firm speaks against the sort.
    pub fn allows(&self, sort: Sort) -> bool {
        self.is_likely(sort) || self.certainty() < USED || sort == Sort::Nothing && self.is_optional
    }

    /// Whether the value, and all that is in it, is of an allowed sort.
    pub fn accepts(&self, value: &Value) -> bool {
        self.allows(Sort::of(value))
            && match value {
                Value::Array(items) => items.iter().all(|item| self.items().accepts(item)),
                Value::Object(_) if value::tag(value).is_some() => true,
                Value::Object(fields) => fields.iter().all(|(name, field)| self.field(name).accepts(field)),
                Value::String(_) | Value::Number(_) if self.is_closed => self.literals.contains(value),
                _ => true,
            }
    }

    /// That of the value, or of the part of it that fits worst.
    fn fit(&self, value: &Value, is_inner: bool) -> Fit {
        let sort = Sort::of(value);
        let is_unheard_of = self.certainty() >= HINTED && !self.evidence.contains_key(&sort);
        let unusual_if = |is_unusual: bool| if is_unusual { Fit::Unusual } else { Fit::Ordinary };
        let field = |(name, field): (&String, &Value)| {
            let is_odd = ODD_KEYS.contains(&name.as_str()) && !self.fields.contains_key(name) || name == "__proto__";
            self.field(name).fit(field, true).max(unusual_if(is_odd))
        };
        match (value, value::tag(value)) {
            _ if sort == Sort::Nothing && self.is_likely(sort) => Fit::Ordinary,
            _ if sort == Sort::Nothing && (self.is_optional || is_inner && self.allows(sort)) => Fit::Unusual,
            _ if sort == Sort::Nothing => Fit::Missing,
            (_, Some("spy" | "cycle" | "repeated")) => Fit::Ordinary,
            _ if !self.allows(sort) || is_unheard_of && (!is_inner || self.certainty() > NAMED) => Fit::Wrong,
            (Value::String(_) | Value::Number(_), _) if self.is_closed && !self.literals.contains(value) => Fit::Wrong,
            (Value::String(text), _) => unusual_if(leads_to_a_prototype(value) || self.is_no_name(text)),
            (Value::Array(items), _) => {
                items.iter().map(|item| self.items().fit(item, true)).max().unwrap_or(Fit::Ordinary)
            }
            (Value::Object(fields), None) => fields.iter().map(field).max().unwrap_or(Fit::Ordinary),
            (_, Some("inheriting" | "entries" | "detailed")) => Fit::Unusual,
            (_, Some("Date")) if value["value"].is_null() => Fit::Unusual,
            (_, Some(_)) => {
                // Code that tests for a `Set` may never have been given one.
                let is_unseen =
                    !self.examples.is_empty() && self.evidence.get(&sort).is_none_or(|weight| *weight < EXAMPLE);
                unusual_if(
                    sort == Sort::Number
                        || !self.is_likely(sort)
                        || is_unseen && sort != Sort::Date
                        || leads_to_a_prototype(value),
                )
            }
            _ => Fit::Ordinary,
        }
    }

    /// Whether it is only marks where a name is meant. Code may take those for a pattern or a path.
    fn is_no_name(&self, text: &str) -> bool {
        let is_written = self.literals.iter().chain(&self.examples).any(|known| known == text);
        let has_only_marks = !text.is_empty() && text.chars().all(|letter| letter.is_ascii_punctuation());
        matches!(&*self.name, "name" | "key" | "id" | "param") && has_only_marks && !is_written
    }

    /// Applies a change to this shape and every shape in it.
    pub fn each(&mut self, change: &mut impl FnMut(&mut Shape)) {
        change(self);
        self.fields.values_mut().chain(self.item.as_deref_mut()).for_each(|inner| inner.each(change));
    }
}

fn remember(values: &mut Vec<Value>, value: Value) {
    if values.len() < MOST_VALUES && !values.contains(&value) {
        values.push(value);
    }
}

/// The shapes of a function's parameters.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub shapes: Vec<Shape>,
    /// The last shape stands for any number of arguments.
    pub has_rest: bool,
    /// A test makes something with no arguments, and goes on to use it.
    pub needs_none: bool,
}

impl Parameters {
    pub fn at(&self, index: usize) -> &Shape {
        self.shapes.get(index).or(self.shapes.last().filter(|_| self.has_rest)).unwrap_or(&UNKNOWN)
    }

    pub fn at_mut(&mut self, index: usize) -> &mut Shape {
        if !self.has_rest && index >= self.shapes.len() {
            self.shapes.resize(index + 1, Shape { is_optional: index > 0, ..Shape::default() });
        }
        let last = self.shapes.len() - 1;
        &mut self.shapes[index.min(last)]
    }

    /// How many arguments a call must have. Leaving out even an optional first one is no ordinary call.
    pub fn required(&self) -> usize {
        if self.needs_none {
            return 0;
        }
        let last = self.shapes.iter().rposition(|shape| !shape.is_optional);
        last.map_or(self.shapes.len().min(1), |last| last + 1)
    }

    /// That of each argument, and of each required one that is left out.
    pub fn fits(&self, args: &[Value]) -> impl Iterator<Item = Fit> {
        let fit = |index: usize| {
            let (shape, Some(arg)) = (self.at(index), args.get(index)) else { return Fit::Missing };
            match shape.fit(arg, false) {
                Fit::Wrong if shape.is_any => Fit::Unusual,
                fit => fit,
            }
        };
        (0..args.len().max(self.required())).map(fit)
    }

    pub fn accept(&self, args: &[Value]) -> bool {
        args.len() >= self.required() && args.iter().enumerate().all(|(index, arg)| self.at(index).accepts(arg))
    }
}

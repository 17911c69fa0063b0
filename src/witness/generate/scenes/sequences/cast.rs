//! The arguments of one sequence. They are few, so that its steps meet: a key that was set is the key that is read.

use serde_json::{Map, Value, json};

use super::{Traits, spy};
use crate::engine::{Args, value};
use crate::witness::generate::literals::wrapped;
use crate::witness::generate::shape::{Parameters, Shape, Sort, USED};
use crate::witness::generate::stock::{sort_for, words_of};
use crate::witness::generate::values::Maker;

pub const KEYS: [&str; 4] = ["a", "b", "c", "d"];
pub const ODD_KEYS: [&str; 2] = ["constructor", "__proto__"];
pub const VALUES: [u32; 4] = [10, 20, 30, 40];
pub const DELAY: u32 = 100;

/// Small, so that a few steps fill a cache or use up the attempts.
const COUNTS: [u32; 12] = [1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 5, 0];

const DELAY_WORDS: &str =
    "wait delay ms millis milliseconds timeout interval ttl age duration period time window threshold";
const KEY_WORDS: &str = "key k id name event type topic channel";
const CALLBACK_WORDS: &str = "fn func f callback cb handler listener subscriber task job work action operation loader";
/// A callback that is asked, not told. Scripted answers would make nonsense of it.
const PURE_WORDS: &str = "compare comparator cmp predicate resolver hash selector equal equals serializer";

/// Callbacks that use a callback of their own.
const CALLING_BACK: [&str; 4] = [
    "(...args) => { args.at(-1)(null, 10); }",
    "(...args) => { args.at(-1)(new Error('failed')); }",
    "(use) => { use(10); return 20; }",
    "(use) => { use(() => 10); return 20; }",
];

/// Values that code with state often gets wrong, or mixes up.
pub fn unusual_values() -> Vec<Vec<Value>> {
    let falsy = [json!(0), json!(0), json!(""), json!(false), Value::Null, value::tagged("undefined")];
    let pairs =
        [json!([1, "1"]), json!([{"id": 1}, {"id": 2}]), json!([-10, -20]), json!([5, 200]), json!(["constructor"])];
    let pairs = pairs.into_iter().filter_map(|pair| pair.as_array().cloned());
    falsy.into_iter().map(|value| vec![value, VALUES[0].into()]).chain(pairs).collect()
}

fn is_named(shape: &Shape, words: &str) -> bool {
    words_of(&shape.name).last().is_some_and(|last| words.split(' ').any(|word| word == last))
}

pub fn is_callback(shape: &Shape) -> bool {
    let is_handler = || matches!(&words_of(&shape.name)[..], [first, _, ..] if first == "on");
    shape.is_likely(Sort::Function) || shape.certainty() < USED && (is_named(shape, CALLBACK_WORDS) || is_handler())
}

pub fn is_pure(shape: &Shape) -> bool {
    is_named(shape, PURE_WORDS)
}

pub fn has_callback(shape: &Shape) -> bool {
    is_callback(shape) || shape.fields.values().chain(shape.item.as_deref()).any(is_callback)
}

pub struct Cast<'a, 'm> {
    pub maker: &'a mut Maker<'m>,
    traits: Traits,
    keys: Vec<Value>,
    values: Vec<Value>,
    /// The spies that steps hand in.
    listeners: Vec<Value>,
    /// A first parameter of which nothing is known takes a key.
    is_keyed: bool,
}

impl<'a, 'm> Cast<'a, 'm> {
    pub fn new(maker: &'a mut Maker<'m>, traits: Traits) -> Cast<'a, 'm> {
        let count = maker.rng.usize(1..=KEYS.len()).max(maker.rng.usize(1..KEYS.len()));
        let is_keyed = maker.rng.u8(..8) < if traits.has_pairs { 7 } else { 1 };
        let mut keys: Vec<Value> = KEYS[..count].iter().copied().map(Value::from).collect();
        let mut values: Vec<Value> = VALUES[..3].iter().copied().map(Value::from).collect();
        match maker.rng.u8(..16) {
            0..4 => values = maker.pick(&unusual_values()),
            4 => keys[0] = maker.pick(&ODD_KEYS).into(),
            _ => {}
        }
        let mut cast = Cast { maker, traits, keys, values, listeners: Vec::new(), is_keyed };
        for name in &["f", "g", "h"][..cast.maker.rng.usize(1..=3)] {
            let mut listener = if traits.is_async || cast.maker.one_in(8) { cast.spy() } else { spy(Vec::new()) };
            listener["name"] = (*name).into();
            cast.listeners.push(listener);
        }
        cast
    }

    /// A spy that may fail a few times before it answers.
    fn spy(&mut self) -> Value {
        if self.maker.one_in(if self.traits.is_async { 8 } else { 3 }) {
            return spy(Vec::new());
        }
        let is_promised = self.traits.is_async && !self.maker.one_in(4);
        let failures = if self.traits.handles_errors { self.maker.pick(&[0, 0, 1, 1, 2, 3, 4]) } else { 0 };
        let mut answers = vec![wrapped(if is_promised { "rejected" } else { "thrown" }, "failed"); failures];
        for answer in [self.values[0].clone(), VALUES[1].into(), VALUES[2].into()] {
            answers.push(if is_promised { wrapped("resolved", answer) } else { answer });
        }
        if is_promised && self.maker.one_in(3) {
            let after = self.maker.pick(&[DELAY / 2, DELAY * 2]);
            answers.iter_mut().for_each(|answer| answer["after"] = after.into());
        }
        spy(answers)
    }

    /// For the first call.
    pub fn setting(&mut self, shape: &Shape) -> Value {
        let is_open = shape.certainty() < USED && sort_for(&shape.name).is_none_or(|sort| sort == Sort::Number);
        if is_callback(shape) {
            return match self.maker.rng.u8(..12) {
                _ if is_pure(shape) && self.traits.has_members => self.maker.value(shape, 0),
                // A library's factory may be handed the built-ins to work with.
                _ if Sort::named(&shape.name).is_some() && shape.name.starts_with(char::is_uppercase) => {
                    wrapped("function", &*shape.name)
                }
                0 => wrapped("function", self.maker.pick(&CALLING_BACK)),
                _ => self.spy(),
            };
        }
        if shape.is_likely(Sort::Record) && !shape.fields.is_empty() {
            let mut fields = Map::new();
            for (name, field) in &shape.fields {
                if !field.is_optional || self.maker.one_in((shape.fields.len() as u32 / 2).max(2)) {
                    fields.insert(name.clone(), self.setting(field));
                }
            }
            return fields.into();
        }
        if is_callback(shape.items()) {
            return (0..self.maker.rng.u8(2..=3)).map(|_| self.spy()).collect();
        }
        let is_number = is_open || shape.is_likely(Sort::Number);
        if is_number && self.traits.is_timed && is_named(shape, DELAY_WORDS) {
            DELAY.into()
        } else if shape.is_likely(Sort::Boolean) && !self.maker.one_in(4) {
            self.maker.rng.bool().into()
        } else if !is_number || shape.is_closed {
            self.maker.value(shape, 0)
        } else if self.traits.is_timed && self.maker.one_in(3) {
            DELAY.into()
        } else {
            self.maker.pick(&COUNTS).into()
        }
    }

    /// For a step.
    pub fn arguments(&mut self, parameters: &Parameters, fewest: usize) -> Args {
        let required = parameters.required().max(fewest);
        let most = (parameters.shapes.len() + usize::from(parameters.has_rest)).max(fewest * 2);
        let count = if self.maker.one_in(4) { self.maker.rng.usize(required..=most.max(required)) } else { required };
        (0..count).map(|index| self.argument(parameters.at(index), index)).collect()
    }

    fn argument(&mut self, shape: &Shape, index: usize) -> Value {
        let is_open = shape.certainty() < USED;
        if is_callback(shape) {
            return self.maker.pick(&self.listeners);
        }
        if self.traits.is_timed && is_named(shape, DELAY_WORDS) || !shape.fields.is_empty() && !is_open {
            return self.setting(shape);
        }
        let is_key = if is_open {
            is_named(shape, KEY_WORDS) || index == 0 && self.is_keyed
        } else {
            shape.is_likely(Sort::Text)
        };
        let made = match is_key {
            true => self.maker.pick(&self.keys),
            // A number that the code reckons with may be an index or an amount.
            false if shape.is_likely(Sort::Number) && self.maker.one_in(3) => self.maker.pick(&COUNTS).into(),
            false => self.maker.pick(&self.values),
        };
        if shape.accepts(&made) { made } else { self.maker.value(shape, 0) }
    }
}

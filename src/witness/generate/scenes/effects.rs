//! Watches what a call does to its arguments and to built-in prototypes, and what its result shares with them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Reading, SceneMaker};
use crate::engine::{Effect, Input, value};
use crate::witness::generate::oddness::tokens;
use crate::witness::generate::values::Maker;

/// Most bugs show in a result, so only one input in this many is watched for an effect.
const WATCHED_ONE_IN: u32 = 4;
const POLLUTED_ONE_IN: u32 = 8;
const MOST_WATCHED_EXAMPLES: usize = 24;

/// The keys through which a write reaches a prototype.
pub const WAYS_TO_A_PROTOTYPE: [&[&str]; 2] = [&["__proto__"], &["constructor", "prototype"]];
const POLLUTED_KEY: &str = "polluted";

/// A list that is in order, either way round, does not show that a copy sorts it.
const COST_OF_A_SORTED_LIST: u32 = 30;

struct EffectsMaker {
    can_pollute: bool,
    is_of_a_commit: bool,
    /// It may put one object in every place of a list.
    fills: bool,
    /// It is a fix's function, and has a guard against pollution, which may be what was mended.
    may_mend_pollution: bool,
    examples: Vec<Input>,
}

/// Whether the code writes to a key that it has computed.
pub fn writes_to_keys(codes: &[String]) -> bool {
    static COMPUTED_WRITE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\] *(\?\?|\|\|)?=[^=]|Reflect\.set").expect("a valid pattern"));
    codes.iter().any(|code| COMPUTED_WRITE.is_match(code))
}

pub fn maker(reading: &Reading) -> Option<Box<dyn SceneMaker>> {
    let can_pollute = writes_to_keys(reading.codes);
    let fills = reading.codes.iter().any(|code| code.contains(".fill("));
    let examples = reading.examples.iter().filter(|input| is_one_call(input)).take(MOST_WATCHED_EXAMPLES);
    Some(Box::new(EffectsMaker {
        can_pollute,
        fills,
        may_mend_pollution: reading.is_of_a_commit && reading.codes.iter().any(|code| code.contains("__proto__")),
        is_of_a_commit: reading.is_of_a_commit,
        examples: examples.cloned().collect(),
    }))
}

impl SceneMaker for EffectsMaker {
    fn first_inputs(&self, _: &mut Maker) -> Vec<Input> {
        let mut inputs = if self.may_mend_pollution { well_known_attacks() } else { Vec::new() };
        for example in &self.examples {
            if example.args.iter().any(leads_to_a_prototype) {
                inputs.push(example.watching(Effect::Prototypes));
            }
            if example.args.iter().any(value::is_object) {
                inputs.extend([Effect::Arguments, Effect::Sharing].map(|effect| example.watching(effect)));
            }
        }
        inputs
    }

    fn vary(&self, maker: &mut Maker, input: &mut Input) {
        // A result that was its argument has often been written to, and that is the graver fault.
        if self.is_of_a_commit && input.watch.contains(&Effect::Sharing) && maker.rng.bool() {
            *input = input.watching(Effect::Arguments);
        }
        if !is_one_call(input) || input.args.is_empty() {
            return;
        }
        let is_json = !input.args.iter().any(|arg| value::tag(arg).is_some());
        if self.can_pollute && is_json && maker.rng.u32(..POLLUTED_ONE_IN) == 0 {
            let way = WAYS_TO_A_PROTOTYPE[maker.rng.usize(..WAYS_TO_A_PROTOTYPE.len())];
            let index = maker.rng.usize(..input.args.len());
            pollute(maker, &mut input.args[index], &[way, &[POLLUTED_KEY]].concat());
            // The key may set the prototype of the result alone.
            if !self.is_of_a_commit || maker.rng.u8(..3) > 0 {
                input.watch.insert(Effect::Prototypes);
            }
        } else if self.fills && maker.rng.u32(..WATCHED_ONE_IN) == 0 {
            input.watch.insert(Effect::Sharing);
        } else if input.args.iter().any(value::is_object) && maker.rng.u32(..WATCHED_ONE_IN) == 0 {
            input.watch.insert(if maker.rng.bool() { Effect::Arguments } else { Effect::Sharing });
        }
    }

    fn oddness(&self, input: &Input) -> u32 {
        cost_of_order(input)
    }

    /// A test may have an input that is sorted one way.
    fn plainer(&self, input: &Input) -> Vec<Input> {
        let unsorted = |index: usize| {
            let mut args = input.args.clone();
            let items = args[index].as_array_mut().filter(|items| !items.is_empty())?;
            if items.len() < 3 {
                *items = if items[0].is_number() { vec![3.into(), 1.into(), 2.into()] } else { return None };
            } else {
                items.rotate_left(1);
            }
            Some(input.with_args(args))
        };
        (0..input.args.len()).filter(|_| cost_of_order(input) > 0).filter_map(unsorted).collect()
    }
}

/// The usual calls of a merge and of a path setter. Chance seldom finds them if the function reads `arguments`, or if
/// a guard stops all but one.
fn well_known_attacks() -> Vec<Input> {
    let calls = |way: &[&str]| {
        let keys = [way, &[POLLUTED_KEY]].concat();
        let boxed: Vec<Value> = way.iter().map(|key| json!([key])).chain([json!(POLLUTED_KEY)]).collect();
        [
            vec![json!({}), nested(&keys)],
            vec![json!(true), json!({}), nested(&keys)],
            vec![json!({}), json!(keys.join(".")), json!("yes")],
            vec![json!({}), json!(boxed), json!("yes")],
        ]
    };
    WAYS_TO_A_PROTOTYPE.into_iter().flat_map(calls).map(|args| Input::from(args).watching(Effect::Prototypes)).collect()
}

fn cost_of_order(input: &Input) -> u32 {
    let is_in_order = |items: &Vec<Value>| {
        let keys = items.iter().map(|item| (item.as_f64(), item.as_str()));
        let is_simple = items.iter().all(|item| item.is_number() || item.is_string());
        is_simple && (keys.clone().is_sorted() || keys.rev().is_sorted())
    };
    let first_list = input.args.first().and_then(Value::as_array);
    COST_OF_A_SORTED_LIST * u32::from(input.watch.contains(&Effect::Arguments) && first_list.is_some_and(is_in_order))
}

pub fn leads_to_a_prototype(value: &Value) -> bool {
    let is_way = |text: &str| WAYS_TO_A_PROTOTYPE.iter().any(|way| text.contains(way[0]));
    match value {
        Value::String(text) => is_way(text),
        Value::Array(items) => items.iter().any(leads_to_a_prototype),
        Value::Object(fields) => fields.iter().any(|(key, field)| is_way(key) || leads_to_a_prototype(field)),
        _ => false,
    }
}

fn is_one_call(input: &Input) -> bool {
    input.watch.is_empty() && !input.is_sequence()
}

/// Puts a path of keys into a value, or into a part of it, in the form that its type takes.
fn pollute(maker: &mut Maker, value: &mut Value, keys: &[&str]) {
    let goes_deeper = maker.rng.u8(..3) == 0;
    let is_tagged = value::tag(value).is_some();
    match value {
        Value::Array(items) if !items.is_empty() && (goes_deeper || items[0].is_object()) => {
            let index = maker.rng.usize(..items.len());
            pollute(maker, &mut items[index], keys);
        }
        Value::Array(items) => {
            *items = keys.iter().map(|key| json!(key)).collect();
            // A key in a list of its own passes a strict comparison, and then turns into the same text.
            if maker.rng.u8(..4) == 0 {
                items.iter_mut().rev().skip(1).for_each(|key| *key = json!([key]));
            }
        }
        Value::Object(fields) if !is_tagged && !fields.is_empty() && goes_deeper => {
            let index = maker.rng.usize(..fields.len());
            fields.values_mut().skip(index).take(1).for_each(|field| pollute(maker, field, keys));
        }
        Value::Object(fields) if !is_tagged && maker.rng.u8(..4) == 0 => {
            _ = fields.insert(keys.join("."), "yes".into())
        }
        Value::Object(fields) if !is_tagged => _ = fields.insert(keys[0].into(), nested(&keys[1..])),
        Value::String(text) => *text = polluting_text(maker, text, keys),
        _ => *value = nested(keys),
    }
}

fn nested(keys: &[&str]) -> Value {
    keys.iter().rev().fold(json!("yes"), |inner, key| json!({ *key: inner }))
}

fn polluting_text(maker: &mut Maker, text: &str, keys: &[&str]) -> String {
    let (last, way) = keys.split_last().expect("a path has keys");
    let path = match maker.rng.u8(..8) {
        0..4 => keys.join("."),
        4 | 5 => format!("{}[{}]", keys[0], keys[1..].join("][")),
        6 => keys.join(&maker.material.texts.draw(maker.rng).cloned().unwrap_or("/".into())),
        _ => {
            return [nested(keys).to_string(), format!("[{}]\n{last}=yes", way.join("."))][maker.rng.usize(..2)]
                .clone();
        }
    };
    let mut parts = tokens(text);
    let words: Vec<usize> = (0..parts.len()).filter(|&at| parts[at].starts_with(char::is_alphabetic)).collect();
    match (maker.rng.u8(..4), maker.rng.choice(words)) {
        // The text around the word is in the function's own syntax, such as that of a query or of an option.
        (0 | 1, Some(at)) => {
            parts[at] = &path;
            parts.concat()
        }
        (2, _) => format!("{path}=yes"),
        _ => path,
    }
}

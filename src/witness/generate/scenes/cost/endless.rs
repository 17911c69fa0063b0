//! Changes ordinary inputs in the ways that keep loops and recursion from ending.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{places, replaced};
use crate::engine::{Input, value};
use crate::witness::generate::literals::wrapped;
use crate::witness::generate::shape::Sort;

/// How many ordinary inputs are changed, each of another build.
const MOST_BUILDS: usize = 16;
const MOST_INPUTS: usize = 80;

/// The name of a node that refers to itself.
const NAME: &str = "a";

/// The inputs watch nothing, so one that ends costs no more than any other. `code` tells fields from arbitrary keys.
pub fn endless_inputs(ordinary: &[Input], code: &str) -> Vec<Input> {
    let words: &FxHashSet<&str> = &code.split(|letter: char| !letter.is_alphanumeric()).collect();
    let (mut builds, mut changes) = (FxHashSet::default(), FxHashSet::default());
    let has_new_build = |input: &&Input| builds.insert(build_of(input, words));
    let mut inputs = Vec::new();
    for input in ordinary.iter().filter(has_new_build).take(MOST_BUILDS) {
        if input.args.iter().any(value::is_object) {
            inputs.push(input.with_args(input.args.iter().map(|arg| self_referring(arg, words)).collect()));
            inputs.extend([json!({NAME: NAME}), json!({NAME: [NAME]})].map(|graph| with_graph(input, &graph)));
        }
        for (place, old) in places(input) {
            let new = stalling(&place, old).into_iter();
            let new = new.filter(|new| changes.insert((place.clone(), new.to_string(), input.args.len())));
            inputs.extend(new.map(|new| replaced(input, &place, new)));
        }
    }
    let mut seen = FxHashSet::default();
    inputs.retain(|input| seen.insert(input.to_json()));
    inputs.truncate(MOST_INPUTS);
    inputs
}

/// The same for inputs that differ only in their strings, numbers, arbitrary keys and the lengths of their lists.
fn build_of(input: &Input, words: &FxHashSet<&str>) -> Vec<String> {
    let build = |arg| {
        let mut parts: Vec<String> = places(&vec![self_referring(arg, words)].into())
            .into_iter()
            .map(|(_, part)| if value::is_object(part) { part.is_array().to_string() } else { part.to_string() })
            .collect();
        parts.dedup();
        parts.concat()
    };
    input.all_args().map(build).collect()
}

/// What may stop the progress of a loop, or lead back to where it began, in place of a value.
fn stalling(place: &str, old: &Value) -> Vec<Value> {
    let depth = place.matches('/').count();
    let to_parent = |levels: u8| wrapped("cycle", levels);
    match old {
        Value::Number(_) if depth < 4 => vec![json!(0), json!(-1), value::tagged("Infinity"), value::tagged("NaN")],
        Value::String(_) if depth < 4 => vec![json!("")],
        Value::Array(_) if depth > 2 => vec![json!([to_parent(2)])],
        Value::Array(items) => vec![items.iter().cloned().chain([to_parent(1)]).collect()],
        Value::Object(fields) if depth == 2 && value::tag(old).is_none() => {
            vec![fields.clone().into_iter().chain([("self".into(), to_parent(1))]).collect()]
        }
        Value::Object(_) | Value::Null if depth > 2 => vec![to_parent(1)],
        _ => Vec::new(),
    }
}

/// With a graph for each record or map, and the name of its node for each text.
fn with_graph(input: &Input, graph: &Value) -> Input {
    let new = |arg: &Value| match Sort::of(arg) {
        Sort::Record => graph.clone(),
        Sort::Map => wrapped("Map", json!([[NAME, graph[NAME]]])),
        Sort::Text => NAME.into(),
        _ => arg.clone(),
    };
    input.with_args(input.args.iter().map(new).collect())
}

/// With one name for every string and arbitrary key, and one number, whatever refers to something refers to itself.
fn self_referring(value: &Value, words: &FxHashSet<&str>) -> Value {
    match value {
        Value::String(_) => NAME.into(),
        Value::Number(_) => json!(1),
        Value::Array(items) => items.iter().map(|item| self_referring(item, words)).collect(),
        Value::Object(fields) if value::tag(value).is_none() => {
            let is_field = |name: &str| name.len() > 1 && words.contains(name);
            let key = |name: &str| if is_field(name) { name.to_owned() } else { NAME.to_owned() };
            fields.iter().map(|(name, field)| (key(name), self_referring(field, words))).collect()
        }
        _ => value.clone(),
    }
}

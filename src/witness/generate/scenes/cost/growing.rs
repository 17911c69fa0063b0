//! Puts a part that grows into ordinary inputs, where a change suggests that one version may be slow.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{places, replaced};
use crate::engine::{Effect, Engine, Input, Pair, Program, Runnable, value};
use crate::witness::generate::literals::{Literal, literals_of, parse_slice, wrapped};
use crate::witness::generate::pattern::{GrowingText, Pattern};
use crate::witness::generate::shape::Sort;

/// Where work is linear, each takes about a millisecond.
const MOST_TEXT_INPUTS: usize = 120;
const MOST_LIST_INPUTS: usize = 6;
const MOST_OVERFLOWING: usize = 2;

/// In how many places of a call a growing text is tried.
const MOST_PLACES: usize = 4;
const MOST_LOOP_TEXTS: usize = 4;

/// A new number of this size may be a limit on length, which is a common way to mend a slow pattern.
const SHORTEST_LIMIT: f64 = 50.0;

static LOOP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(?:for|while) ?\(|\.(?:forEach|map|flatMap|reduce|filter|some|every|find|findIndex)\(")
        .expect("a valid pattern")
});

/// What goes through a whole list or string, and so is quadratic within a loop.
const SCANS: [&str; 21] = [
    ".includes(",
    ".indexOf(",
    ".lastIndexOf(",
    ".find(",
    ".findIndex(",
    ".some(",
    ".every(",
    ".filter(",
    ".concat(",
    ".shift(",
    ".unshift(",
    ".splice(",
    ".slice(",
    ".substring(",
    ".replace(",
    ".split(",
    ".sort(",
    ".reverse(",
    "...",
    "for (",
    "while (",
];

/// Inputs that watch growth, on which `code` may be slow where the `other` version is not. There are none unless its
/// patterns or loops differ, or some texts are `known` to be slow. `ordinary` has the most ordinary input first.
pub fn growing_inputs(code: &str, other: &str, known: &[GrowingText], ordinary: &[Input]) -> Vec<Input> {
    let (own, others) = (literals_in(code), literals_in(other));
    let is_limit =
        |literal: &Literal| matches!(literal, Literal::Number(bits) if f64::from_bits(*bits) >= SHORTEST_LIMIT);
    let has_limit = other.contains(".length") && others.difference(&own).any(is_limit);
    let scans_more = |scan: &&str| code.matches(*scan).count() > other.matches(*scan).count();
    let has_other_loops = LOOP.is_match(code) && SCANS.iter().any(scans_more);
    let builds_pattern = code.matches("RegExp(").count() > other.matches("RegExp(").count();

    let mut texts = known.to_vec();
    texts.extend(from_patterns(own.difference(&others)));
    if has_limit || !known.is_empty() {
        texts.extend(from_patterns(own.intersection(&others)));
    }
    if has_other_loops || builds_pattern {
        texts.extend(from_loops(&own));
    }
    let mut inputs = with_texts(&texts, ordinary);
    if builds_pattern {
        inputs.extend(ordinary.iter().filter_map(with_text_of_sibling).take(MOST_PLACES));
    }
    if has_other_loops {
        inputs.extend(with_lists(ordinary, code));
    }
    let mut seen = FxHashSet::default();
    inputs.retain(|input| seen.insert(input.to_json()));
    inputs.iter().map(|input| input.watching(Effect::Growth)).collect()
}

/// Whether any input could be made to grow, or to overflow the stack.
pub fn may_be_slower(code: &str, other: &str, known: &[GrowingText]) -> bool {
    let with_every_sort = [Input::from(vec![json!("a"), json!("b"), json!([1])])];
    !overflowing_inputs(code, other, &with_every_sort).is_empty()
        || !growing_inputs(code, other, known, &with_every_sort).is_empty()
}

fn literals_in(code: &str) -> BTreeSet<Literal> {
    crate::syntax::with_parser_stack(|| parse_slice(code).as_ref().map(literals_of).unwrap_or_default())
}

/// The inputs for which `code` uses a pattern that the `other` version lacks; `None` if it has no such literal. They
/// are found by running it with patterns that throw when they are used.
pub fn reaching_own_patterns(engine: &Engine, code: &str, other: &str, inputs: &[Input]) -> Result<Option<Vec<Input>>> {
    const TRAPPED: &str =
        r#"(["exec", Symbol.split].reduce((it, key) => Object.defineProperty(it, key, { value() { throw 0; } }), $0))"#;
    let mut trapped = code.to_owned();
    for literal in literals_in(code).difference(&literals_in(other)) {
        if let Literal::Pattern(source) = literal
            && let Ok(written) = Regex::new(&format!("/{}/[a-z]*", regex::escape(source)))
        {
            trapped = written.replace_all(&trapped, TRAPPED).into();
        }
    }
    if trapped == code {
        return Ok(None);
    }
    let versions = [code, &trapped].map(|code| Runnable::Isolated(Program { code, mapping: None }));
    let observations = Pair::new(engine, versions).observe(inputs)?;
    Ok(Some(observations.into_iter().filter(|seen| seen.before != seen.after).map(|seen| seen.input).collect()))
}

/// Inputs that watch whether a call ends, on which `code` may overflow the stack where the `other` version does not:
/// if it spreads more lists into arguments, or if the other has a loop in place of recursion.
pub fn overflowing_inputs(code: &str, other: &str, ordinary: &[Input]) -> Vec<Input> {
    let spreads = |code: &str| code.matches("...").count() + code.matches(".apply(").count();
    if spreads(code) <= spreads(other) && LOOP.find_iter(code).count() >= LOOP.find_iter(other).count() {
        return Vec::new();
    }
    let mut inputs = with_lists(ordinary, code);
    inputs.truncate(MOST_OVERFLOWING);
    inputs.extend(with_texts(&[["", "a", ""].map(String::from)], ordinary).into_iter().take(1));
    inputs.extend(ordinary.iter().find_map(with_text_of_sibling));
    inputs.iter().map(|input| input.watching(Effect::Ends)).collect()
}

/// The likeliest of every pattern come before the less likely of any.
fn from_patterns<'a>(literals: impl Iterator<Item = &'a Literal>) -> Vec<GrowingText> {
    let mut ranked = Vec::new();
    for literal in literals {
        if let Literal::Pattern(source) = literal {
            ranked.extend(Pattern::parse(source).iter().flat_map(Pattern::growing_texts).enumerate());
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, text)| text).collect()
}

/// A loop over a text mostly looks for a mark that the code names.
fn from_loops(literals: &BTreeSet<Literal>) -> Vec<GrowingText> {
    let marks = literals.iter().filter_map(|literal| match literal {
        Literal::Text(text) if text.len() <= 2 => Some(text.as_str()),
        _ => None,
    });
    let middles = marks.take(MOST_LOOP_TEXTS).chain([" ", "a "]);
    middles.flat_map(|middle| [["x", middle, "x"], ["", middle, ""]]).map(|parts| parts.map(String::from)).collect()
}

fn with_texts(texts: &[GrowingText], ordinary: &[Input]) -> Vec<Input> {
    let mut known = FxHashSet::default();
    let mut hosts: Vec<(&Input, String, &str)> = Vec::new();
    for input in ordinary.iter().filter(|_| !texts.is_empty()) {
        for (place, old) in places(input) {
            if let Some(old) = old.as_str().filter(|_| known.insert((place.clone(), input.args.len()))) {
                hosts.push((input, place, old));
            }
        }
        if hosts.len() >= MOST_PLACES {
            break;
        }
    }
    hosts.truncate(MOST_PLACES);
    let mut inputs = Vec::new();
    let mut distinct = FxHashSet::default();
    for (rank, text) in texts.iter().filter(|text| distinct.insert(*text)).enumerate() {
        for (index, (input, place, old)) in hosts.iter().enumerate() {
            inputs.push(((rank + 1) * (index + 1), input, place, text.clone()));
            // A function may turn a text away that does not start as its ordinary ones do.
            let [start, middle, end] = text.clone();
            inputs.push(((rank + 2) * (index + 4), input, place, [format!("{old}{start}"), middle, end]));
        }
    }
    inputs.sort_by_key(|(rank, ..)| *rank);
    inputs.truncate(MOST_TEXT_INPUTS);
    inputs
        .into_iter()
        .map(|(_, input, place, text)| replaced(input, place, wrapped("repeated", text.to_vec())))
        .collect()
}

/// For code that looks for its second argument in its first, as in `trimEnd(text, characters)`.
fn with_text_of_sibling(input: &Input) -> Option<Input> {
    let [Value::String(_), Value::String(sibling), ..] = &input.args[..] else { return None };
    let text = wrapped("repeated", json!(["x", sibling, "x"]));
    (!sibling.is_empty() && !sibling.contains('x')).then(|| replaced(input, "/args/0", text))
}

/// All outer lists of an input grow together, since the work may be that of one for each item of another.
/// So do its records, if the code goes through keys.
fn with_lists(ordinary: &[Input], code: &str) -> Vec<Input> {
    let lists_keys = ["Object.keys(", "Object.entries(", " in "].iter().any(|way| code.contains(way));
    let growing = |old: &Value| match old {
        Value::Array(items) => Some(json!([[], [items.first()?], []])),
        Value::Object(fields) if lists_keys && value::tag(old).is_none() => {
            fields.iter().next().map(|(name, field)| json!([{}, {name: field}, {}]))
        }
        _ => None,
    };
    let (mut inputs, mut kinds) = (Vec::new(), FxHashSet::default());
    for input in ordinary {
        let (mut grown, mut kind) = (input.clone(), Vec::new());
        for (place, old) in places(input) {
            let is_inner = kind.iter().any(|(outer, _): &(String, _)| place.starts_with(&format!("{outer}/")));
            if let Some(parts) = growing(old).filter(|_| !is_inner) {
                kind.push((place.clone(), build_of(&parts[1][0])));
                grown = replaced(&grown, &place, wrapped("repeated", parts));
            }
        }
        if !kind.is_empty() && kinds.insert(kind) {
            inputs.push(grown);
        }
        if inputs.len() == MOST_LIST_INPUTS {
            break;
        }
    }
    inputs
}

/// The sort of an item, and its fields that can be made distinct. Work on equal items often does not grow.
fn build_of(item: &Value) -> (Sort, Vec<(String, Sort)>) {
    let fields = item.as_object().into_iter().flatten().map(|(name, field)| (name.clone(), Sort::of(field)));
    (Sort::of(item), fields.filter(|(_, sort)| matches!(sort, Sort::Text | Sort::Number)).collect())
}

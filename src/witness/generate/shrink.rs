//! Makes a differing input as ordinary as it can be: `name="value`, not the shortest, `="`.

use anyhow::Result;
use serde_json::Value;

use super::literals::number;
use super::oddness::{class, limit_on_text, tokens};
use super::stock::ACCENTED_WORD;
use super::{Generator, scenes};
use crate::engine::{Input, Observation, Pair, value};

const MOST_ROUNDS: usize = 16;
const TRIES_IN_A_ROUND: usize = 48;
const MOST_LIMITS: usize = 24;

/// Each hang costs a call's whole budget.
const MOST_HANGS: usize = 12;

impl Pair<'_> {
    /// Shrinks all of them in step, so that a round is one batch.
    pub(super) fn shrink(
        &self,
        generator: &Generator,
        mut open: Vec<Observation>,
        is_in_focus: &dyn Fn(&Observation) -> bool,
    ) -> Result<Vec<Observation>> {
        let (mut done, mut hangs) = (Vec::new(), 0);
        for _ in 0..MOST_ROUNDS {
            let tries: Vec<Vec<Input>> = open.iter().map(|seen| plainer_calls(generator, &seen.input)).collect();
            let mut results = self.observe(&tries.concat())?.into_iter();
            let mut next: Vec<Observation> = Vec::new();
            for (seen, tries) in open.drain(..).zip(&tries) {
                let own: Vec<Observation> = results.by_ref().take(tries.len()).collect();
                hangs += own.iter().filter(|tried| tried.was_stopped()).count();
                match own
                    .into_iter()
                    .find(|tried| tried.differs() && tried.change() == seen.change() && is_in_focus(tried))
                {
                    Some(plainer) if next.iter().any(|other| other.input == plainer.input) => {}
                    Some(plainer) => next.push(plainer),
                    None => done.push(seen),
                }
            }
            open = next;
            if open.is_empty() || hangs > MOST_HANGS {
                break;
            }
        }
        done.append(&mut open);
        Ok(done)
    }
}

/// More ordinary calls, the most ordinary first. Of many, bold and cautious ones are kept alike.
fn plainer_calls(generator: &Generator, input: &Input) -> Vec<Input> {
    let args = &input.args;
    let mut calls = with_one_plainer(args);
    calls.extend(args.split_last().map(|(_, rest)| rest.to_vec()));
    // Arguments that have to agree can only change together.
    let texts = || args.iter().filter_map(Value::as_str).filter(|text| args.len() > 1 && !text.is_empty());
    for (old, new) in texts().flat_map(|old| ["a", "-"].map(|new| (old, new))) {
        calls.push(
            args.iter()
                .map(|arg| arg.as_str().map_or_else(|| arg.clone(), |text| text.replace(old, new).into()))
                .collect(),
        );
    }
    for (index, parts) in args.iter().enumerate().filter_map(|(index, arg)| Some((index, tokens(arg.as_str()?)))) {
        let words = parts.iter().enumerate().filter(|(_, part)| part.starts_with(char::is_alphabetic)).take(4);
        for (at, word) in words.flat_map(|(at, _)| generator.familiarity.written.iter().map(move |word| (at, word))) {
            let mut call = args.clone();
            call[index] = [&parts[..at], &[word.as_str()], &parts[at + 1..]].concat().concat().into();
            calls.push(call);
        }
    }
    // A limit can only grow with its text.
    if let Some((text, _)) = args.first().and_then(Value::as_str).zip(limit_on_text(&generator.parameters, args)) {
        let longer = format!("hello {text} world");
        let limits = (0..longer.len()).take(MOST_LIMITS);
        calls.extend(limits.map(|limit| [&[longer.clone().into(), limit.into()], &args[2..]].concat()));
    }
    // A test's arguments stay as they were written.
    calls.retain(|_| !generator.is_kept_as_written(input));
    let mut inputs: Vec<Input> = calls.into_iter().map(|call| input.with_args(call)).collect();
    let fit = generator.fit(input);
    inputs.retain(|plainer| generator.fit(plainer) <= fit);
    inputs.extend(scenes::with_one_less(input));
    inputs.extend(generator.scenes.iter().flat_map(|scene| scene.plainer(input)));
    let own = generator.oddness(input);
    let mut scored: Vec<(u32, Input)> = inputs.into_iter().map(|call| (generator.oddness(&call), call)).collect();
    scored.retain(|(oddness, _)| *oddness < own);
    scored.sort_by_key(|(oddness, _)| *oddness);
    scored.dedup();
    let step = scored.len().div_ceil(TRIES_IN_A_ROUND).max(1);
    // A case is much the better without an argument, so that is never passed over.
    let has_fewer = |call: &Input| call.args.len() < args.len();
    scored
        .into_iter()
        .enumerate()
        .filter(|(at, (_, call))| at % step == 0 || has_fewer(call))
        .map(|(_, (_, call))| call)
        .collect()
}

fn with_one_plainer(values: &[Value]) -> Vec<Vec<Value>> {
    let replaced = |index: usize, new: Value| [&values[..index], &[new], &values[index + 1..]].concat();
    (0..values.len())
        .flat_map(|index| plainer(&values[index]).into_iter().map(move |new| replaced(index, new)))
        .collect()
}

/// The list without one of its stretches, for stretches of every scale.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let sizes = (1..=items.len()).filter(|size| *size <= 4 || size.is_power_of_two());
    let stretches = sizes.flat_map(|size| {
        let step = if items.len() > 24 { size.max(items.len() / 24) } else { 1 };
        (0..=items.len() - size).step_by(step).map(move |start| (start, start + size))
    });
    stretches.map(|(start, end)| [&items[..start], &items[end..]].concat()).collect()
}

fn plainer(value: &Value) -> Vec<Value> {
    let mut found: Vec<Value> = match value {
        Value::String(text) if text.is_empty() => vec![0.into()],
        Value::String(text) => plainer_texts(text).into_iter().map(Value::from).collect(),
        Value::Number(old) => {
            let old = old.as_f64().unwrap_or_default();
            let rounded = (0..6).filter_map(|digits| format!("{old:.digits$e}").parse().ok());
            rounded
                .chain([
                    old.abs(),
                    old.trunc(),
                    (old / 10.0).trunc(),
                    (old / 2.0).trunc(),
                    old % 100.0,
                    old - 1.0,
                    -2.0,
                    0.5,
                    2.5,
                    3.0,
                    5.0,
                    10.0,
                ])
                .map(number)
                .collect()
        }
        Value::Array(items) => {
            let longer = Some([&items[..], &items[..]].concat()).filter(|_| items.len() == 1);
            shorter(items).into_iter().chain(with_one_plainer(items)).chain(longer).map(Value::from).collect()
        }
        Value::Object(fields) if value::tag(value).is_none() => {
            let (names, values): (Vec<String>, Vec<Value>) = fields.clone().into_iter().unzip();
            let changed =
                with_one_plainer(&values).into_iter().map(|values| names.iter().cloned().zip(values).collect());
            let fewer = shorter(&fields.clone().into_iter().collect::<Vec<_>>()).into_iter().map(Value::from_iter);
            changed.chain(fewer).collect()
        }
        _ => Vec::new(),
    };
    found.extend([Value::from(2), "foo".into(), ",".into()]);
    found
}

fn plainer_texts(text: &str) -> Vec<String> {
    let parts = tokens(text);
    let mut found: Vec<String> = shorter(&parts).iter().map(|parts| parts.concat()).collect();
    let with = |start: usize, end: usize, new: &str| [&parts[..start], &[new], &parts[end..]].concat().concat();
    for (index, part) in parts.iter().enumerate().take(40) {
        let usual: &[&str] = match class(part) {
            '0' => &["1", "5", "10", "100"],
            'a' => &["foo", "bar", "a"],
            'A' | 'C' | 'M' => &["foo", "Hello", "ABC", "fooBar"],
            'é' => &["foo", ACCENTED_WORD],
            _ => &["foo", " ", "-", "é"],
        };
        found.extend(usual.iter().map(|new| with(index, index + 1, new)));
        let letters: Vec<char> = part.chars().collect();
        let halves = [
            &letters[..letters.len() / 2],
            &letters[letters.len() / 2..],
            &letters[1..],
            &letters[..letters.len() - 1],
        ];
        found.extend(halves.map(|half| with(index, index + 1, &String::from_iter(half))));
    }
    // A mark at an end, or beside another, is often more ordinary with a word next to it.
    for index in (0..=parts.len()).take(12) {
        found.extend(["foo", "1"].map(|word| with(index, index, word)));
    }
    found.push(format!("foo{text}bar"));
    found
}

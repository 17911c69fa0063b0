//! An edit that looks for a word may look too loosely, and take "prototypeName" for "prototype".

use std::collections::BTreeMap;

use serde_json::Value;

use crate::engine::{Input, value};

const MOST_WORDS: usize = 16;
const SHORTEST_WORD: usize = 3;

/// The inputs, with a word that is nearly one which the edit adds as a key or a part of a text.
pub fn of_added_words(inputs: &[Input], [before, after]: [&str; 2]) -> Vec<Input> {
    let mut counts: BTreeMap<&str, i32> = BTreeMap::new();
    for (code, change) in [(before, -1), (after, 1)] {
        let words = code.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '_');
        words.filter(|word| word.len() >= SHORTEST_WORD).for_each(|word| *counts.entry(word).or_default() += change);
    }
    let mut added: Vec<&str> = counts.into_iter().filter(|(_, count)| *count > 0).map(|(word, _)| word).collect();
    // Most of the rest are names and keywords.
    added.sort_by_key(|word| {
        !['"', '\'', '`', '/', '|', '('].iter().any(|opener| after.contains(&format!("{opener}{word}")))
    });
    let near = |word: &str| [format!("{word}Name"), format!("my_{word}"), word.to_uppercase()];

    let mut found = Vec::new();
    for word in added.into_iter().take(MOST_WORDS).flat_map(near) {
        for input in inputs {
            for (position, argument) in input.args.iter().enumerate() {
                let with = |other: Value| [&input.args[..position], &[other], &input.args[position + 1..]].concat();
                found.extend(with_word(argument, &word).map(|other| input.with_args(with(other))));
            }
        }
    }
    found
}

/// A record with one more key, or a text or a path with the word in place of its first.
fn with_word(argument: &Value, word: &str) -> Option<Value> {
    match argument {
        Value::String(text) => Some(format!("{word}{}", text.trim_start_matches(char::is_alphanumeric)).into()),
        Value::Array(items) => {
            let first = with_word(items.first()?, word)?;
            Some([first].into_iter().chain(items[1..].iter().cloned()).collect())
        }
        Value::Object(fields) if value::tag(argument).is_none() => {
            let filler = fields.values().next().cloned().unwrap_or(1.into());
            Some(fields.clone().into_iter().chain([(word.to_owned(), filler)]).collect())
        }
        _ => None,
    }
}

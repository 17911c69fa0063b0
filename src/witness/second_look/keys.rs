//! Mappings for a copy that reads the environment or storage under keys of its own, such as `APP_PORT` for `PORT`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::engine::{Effect, value};
use crate::witness::Case;

/// So many of the strings in a function's code are tried, as a prefix and as a whole key.
const MOST_STRINGS: usize = 4;

/// With fewer different results, the controls cannot tell a flag from a test of whether some other item is there.
const FEWEST_RESULTS_FOR_OWN_KEY: usize = 3;

/// The store that the cases fill and some code names, as it is written in code, and its keys in the last of them.
pub fn store_read_by<'a>(cases: &'a [Case], code: &str) -> Option<(&'static str, Vec<&'a String>)> {
    let stores = cases.iter().flat_map(|case| {
        let world = &case.world;
        [
            ("process.env", &world.env),
            ("localStorage", &world.local_storage),
            ("sessionStorage", &world.session_storage),
        ]
    });
    let (name, items) =
        stores.rev().find_map(|(name, items)| Some((name, items.as_ref().filter(|it| !it.is_empty())?)))?;
    // What it writes would be under its own keys too.
    let is_written = cases.iter().any(|case| case.effects.contains_key(&Effect::Storage));
    (!is_written && code.contains(name.trim_start_matches("process"))).then(|| (name, items.keys().collect()))
}

pub fn mappings(cases: &[Case], code: &str) -> Vec<String> {
    let Some((store, keys)) = store_read_by(cases, code) else {
        return Vec::new();
    };
    let takes_key = cases.iter().any(|case| {
        let given = case.args.first().and_then(Value::as_str);
        given.is_some_and(|given| case.world.parts().values().any(|items| items.get(given).is_some()))
    });
    let results: BTreeSet<String> = cases.iter().filter_map(|case| case.expected.as_ref()).map(value::show).collect();
    let strings = strings_in(code);
    let (prefixes, words): (Vec<&str>, Vec<&str>) =
        strings.iter().partition(|text| !text.ends_with(char::is_alphanumeric));

    let mut mappings = Vec::new();
    if takes_key {
        // The prefix may be put together, as in `${APP}:${key}`.
        let joined = words.iter().flat_map(|word| prefixes.iter().map(move |mark| format!("{word}{mark}")));
        for prefix in prefixes.iter().map(|prefix| prefix.to_string()).chain(joined).take(MOST_STRINGS) {
            mappings.push(renaming(store, "...args", &format!("{} + key", json!(prefix))));
        }
    }
    if results.len() >= FEWEST_RESULTS_FOR_OWN_KEY && (takes_key || keys.len() == 1) {
        let (parameters, given) =
            if takes_key { ("name, ...args", "name".into()) } else { ("...args", json!(keys[0]).to_string()) };
        for word in words.into_iter().take(MOST_STRINGS) {
            mappings.push(renaming(
                store,
                parameters,
                &format!("key === {given} ? {} : \"other \" + key", json!(word)),
            ));
        }
    }
    mappings
}

/// A mapping that gives each item another key for as long as the call lasts.
fn renaming(store: &str, parameters: &str, new_key: &str) -> String {
    format!(
        "(fn, {parameters}) => {{ const items = Object.entries({store}), \
         fill = (rename) => {{ for (const key of Object.keys({store})) delete {store}[key]; \
         for (const [key, item] of items) {store}[rename(key)] = item; }}; \
         fill((key) => {new_key}); try {{ return fn(...args); }} finally {{ fill((key) => key); }} }}"
    )
}

/// Those that may be a key or a part of one, in their order.
fn strings_in(code: &str) -> Vec<&str> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["'`}]([\w@:./-]+)(?:["'`]|\$\{)|\.env\.(\w+)"#).expect("a valid pattern"));
    let mut strings = Vec::new();
    for found in STRING.captures_iter(code) {
        let text = found.get(1).or(found.get(2)).map_or("", |text| text.as_str());
        if !strings.contains(&text) && !["undefined", "string", "true", "false"].contains(&text) {
            strings.push(text);
        }
    }
    strings
}

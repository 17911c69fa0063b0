//! Makes up what `process.env`, `localStorage` and `sessionStorage` hold.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::reads::{CALL, HOLE, Reads};
use super::{pick, time, value_named};
use crate::engine::{Input, World, value};
use crate::syntax::{is_array_member, is_string_member};
use crate::witness::generate::shape::Sort;
use crate::witness::generate::stock;
use crate::witness::generate::values::Maker;

type MadeUpStore = Option<BTreeMap<String, String>>;

/// In both lists, the plainest come first.
#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "true", "1", "false", "0", "", "yes", "no", "TRUE", "production", "development", "test", "8080", "42", "abc", "a,b", "a, b",
];

#[rustfmt::skip]
const ITEMS: &[&str] = &[
    r#"{"a":1}"#, "[1,2]", r#""dark""#, "42", "true", "false", "0", "null", "[]", r#""""#, "dark", "undefined", "", r#"{"a":"#,
];

const STORAGE_MEMBERS: [&str; 6] = ["getItem", "setItem", "removeItem", "clear", "key", "length"];

/// More than a control gains by having other marks, so that none has an entry which the function does not read.
const COST_OF_AN_ENTRY: u32 = 8;
const COST_OF_AN_UNUSUAL_VALUE: u32 = 4;

/// Each with its name in [`Reads`].
pub fn each(world: &mut World) -> [(&'static str, &mut MadeUpStore); 3] {
    [
        ("env", &mut world.env),
        ("localStorage", &mut world.local_storage),
        ("sessionStorage", &mut world.session_storage),
    ]
}

pub fn make_up(reads: &Reads, maker: &mut Maker, input: &mut Input) {
    let now = time::now_of(&input.world);
    let given: Vec<String> = input.all_args().filter_map(Value::as_str).map(String::from).collect();
    for (part, store) in each(&mut input.world).into_iter().filter(|(part, _)| reads.has(part)) {
        let mut entries = BTreeMap::new();
        let is_key = |path: &&[String]| path.get(1).is_none_or(|next| next != CALL);
        let keys = reads.within(part).filter(is_key).map(|path| &*path[0]).filter(|key| !STORAGE_MEMBERS.contains(key));
        for key in keys.collect::<std::collections::BTreeSet<_>>() {
            // A computed key is made of an argument, or of what a helper is called with.
            let mut filling = given.first().filter(|_| maker.rng.u8(..4) > 0).cloned();
            filling = filling.or_else(|| maker.rng.choice(&given).cloned());
            filling = filling.or_else(|| maker.rng.choice(reads.texts().collect::<Vec<_>>()).map(String::from));
            let filling = filling.unwrap_or("a".into());
            let is_upper = part == "env" && maker.rng.u8(..4) == 0;
            let key = key.replace(HOLE, &if is_upper { filling.to_uppercase() } else { filling });
            if maker.rng.u8(..5) > 0 && key != value::TAG && !key.is_empty() {
                let text = text_for(reads, maker, &key, if part == "env" { VARIABLES } else { ITEMS }, now);
                entries.insert(key, text);
            }
        }
        *store = Some(entries);
    }
}

fn text_for(reads: &Reads, maker: &mut Maker, key: &str, usual: &[&str], now: i64) -> String {
    let made = match maker.rng.u8(..8) {
        0 | 1 => maker.rng.choice(stock::texts_for(key)).map(String::from),
        2 => maker.rng.choice(reads.texts().collect::<Vec<_>>()).map(String::from),
        3 | 4 if reads.parses_json => Some(record(reads, maker, now).to_string()),
        3 if reads.clock => Some(time::near(reads, maker.rng, now).to_string()),
        5 => match value_named(maker, key, Sort::Text) {
            Value::String(text) => Some(text),
            other => other.as_number().map(ToString::to_string),
        },
        _ => None,
    };
    made.unwrap_or_else(|| pick(maker.rng, usual).into())
}

/// With the fields that the code reads.
fn record(reads: &Reads, maker: &mut Maker, now: i64) -> Value {
    const MOST_FIELDS: usize = 6;
    let mut record = Map::new();
    let is_data = |name: &&String| !is_string_member(name) && !is_array_member(name) && !name.starts_with("get");
    for name in reads.fields.iter().filter(is_data).take(MOST_FIELDS) {
        let field = if reads.moments.contains(name) || time::is_name_of_moment(name) {
            time::near(reads, maker.rng, now).into()
        } else {
            value_named(maker, name, Sort::Text)
        };
        if !field.to_string().contains(value::TAG) {
            record.insert(name.clone(), field);
        }
    }
    record.into()
}

pub fn with_one_less(world: &World) -> Vec<World> {
    let mut found = Vec::new();
    for (index, (_, store)) in each(&mut world.clone()).into_iter().enumerate() {
        for key in store.iter().flat_map(BTreeMap::keys) {
            let mut fewer = world.clone();
            each(&mut fewer)[index].1.iter_mut().for_each(|entries| _ = entries.remove(key));
            found.push(fewer);
        }
    }
    found
}

/// Whether an entry whose key says what it holds, such as "locale", holds something else.
pub fn has_stray_value(reads: &Reads, world: &World) -> bool {
    let is_stray = |(key, text): (&String, &String)| {
        let topical = stock::texts_for(key);
        let is_named = || reads.paths.iter().any(|path| path.get(1) == Some(key));
        !topical.is_empty() && is_named() && !topical.contains(&&**text) && !reads.texts().any(|own| own == text)
    };
    // Stored JSON may hold anything.
    !reads.parses_json && [&world.local_storage, &world.session_storage].into_iter().flatten().flatten().any(is_stray)
}

pub fn oddness(world: &World) -> u32 {
    let cost = |(key, text): (&String, &String)| {
        let topical = stock::texts_for(key);
        let rank = [VARIABLES, ITEMS, &topical].iter().find_map(|usual| usual.iter().position(|known| known == text));
        COST_OF_AN_ENTRY + rank.map_or(COST_OF_AN_UNUSUAL_VALUE + text.len() as u32 / 4, |rank| rank as u32 / 4)
    };
    [&world.env, &world.local_storage, &world.session_storage].into_iter().flatten().flatten().map(cost).sum()
}

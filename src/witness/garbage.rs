//! Results that say that something has gone wrong.

use std::borrow::Cow;

use serde_json::Value;

use crate::engine::value;

/// What JavaScript writes when a calculation has gone wrong.
pub const GARBAGE: [&str; 5] = ["NaN", "undefined", "null", "Infinity", "[object Object]"];

/// Stands for half a character, which a careless cut leaves.
pub const HALF: char = '\u{fffd}';

pub fn is_absent(value: &Value) -> bool {
    value.is_null() || matches!(value::tag(value), Some("undefined" | "NaN"))
}

/// The text of a string, with [`HALF`] for each half of a character.
pub fn string_of(value: &Value) -> Option<Cow<'_, str>> {
    if value::tag(value) != Some("utf16") {
        return value.as_str().map(Cow::from);
    }
    let units = value["value"].as_array()?.iter().filter_map(Value::as_u64).map(|unit| unit as u16);
    Some(String::from_utf16_lossy(&units.collect::<Vec<_>>()).into())
}

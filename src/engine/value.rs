//! JavaScript values in the tagged JSON form of `js/values.js`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

pub const TAG: &str = "$js";

/// The tag of a value that JSON lacks, such as `undefined`, `NaN` or `Date`.
pub fn tag(value: &Value) -> Option<&str> {
    value.get(TAG)?.as_str()
}

pub fn tagged(tag: &str) -> Value {
    json!({ TAG: tag })
}

/// Structural equality: key order is ignored, and 1 equals 1.0.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(fields), Value::Object(others)) => match (tag(a), fields.get("value"), others.get("value")) {
            (Some("Map" | "Set"), Some(Value::Array(items)), Some(Value::Array(other_items))) => {
                let within = |items: &[Value], all: &[Value]| items.iter().all(|a| all.iter().any(|b| same(a, b)));
                let same_size = tag(a) == tag(b) && items.len() == other_items.len();
                same_size && within(items, other_items) && within(other_items, items)
            }
            _ => {
                fields.len() == others.len()
                    && fields.iter().all(|(name, a)| others.get(name).is_some_and(|b| same(a, b)))
            }
        },
        _ => a == b,
    }
}

/// The value roughly as it would be written in JavaScript.
pub fn show(value: &Value) -> String {
    match (tag(value), value.get("value")) {
        (Some(tag), None) => tag.to_owned(),
        (Some("bigint"), Some(Value::String(digits))) => format!("{digits}n"),
        (Some("RegExp" | "function"), Some(Value::String(source))) => source.clone(),
        (Some("object"), Some(fields)) => show_plain(fields),
        (Some(tag), Some(inner)) => format!("{tag}({})", show(inner)),
        (None, _) => show_plain(value),
    }
}

fn show_plain(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", show_list(items)),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, field)| format!("{}: {}", json!(name), show(field)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// Arguments as they would stand between the brackets of a call.
pub fn show_list(items: &[Value]) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// Refuses tags that the isolate would not understand, or that lack their content.
pub fn validate(value: &Value) -> Result<()> {
    let inner = value.get("value");
    let is_whole = match (value.get(TAG), tag(value)) {
        (None, _) => return children(value).try_for_each(validate),
        (_, Some("undefined" | "NaN" | "Infinity" | "-Infinity" | "-0" | "Promise")) => inner.is_none(),
        (_, Some("function")) => inner.is_none_or(Value::is_string),
        (_, Some("bigint" | "symbol" | "RegExp" | "URL" | "URLSearchParams")) => inner.is_some_and(Value::is_string),
        (_, Some("Date" | "boxed" | "cycle")) => inner.is_some(),
        (_, Some("object")) => inner.is_some_and(Value::is_object),
        (_, Some(tag)) if is_list_tag(tag) => inner.is_some_and(Value::is_array),
        (Some(unknown), _) => bail!(
            "{unknown} is not a known \"{TAG}\" tag; wrap a plain object that has this key in {{\"{TAG}\": \"object\", \"value\": …}}"
        ),
    };
    if !is_whole {
        bail!("{value} has the wrong \"value\" for its tag");
    }
    inner.into_iter().flat_map(children).try_for_each(validate)
}

fn is_list_tag(tag: &str) -> bool {
    const NUMBERS: &str =
        "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64";
    matches!(tag, "utf16" | "entries" | "Error" | "Map" | "Set" | "iterator" | "ArrayBuffer" | "Buffer")
        || tag.strip_suffix("Array").is_some_and(|number| NUMBERS.split(' ').any(|known| known == number))
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equality_is_structural() {
        assert!(same(&json!({"a": 1, "b": [2.0]}), &json!({"b": [2], "a": 1.0})));
        assert!(same(&json!({TAG: "Set", "value": [1, 2]}), &json!({TAG: "Set", "value": [2, 1]})));
        assert!(!same(&tagged("undefined"), &Value::Null));
        assert!(!same(&tagged("undefined"), &tagged("NaN")));
        assert!(!same(&json!({"a": tagged("undefined")}), &json!({})));
    }

    #[test]
    fn unknown_tags_are_refused() {
        assert!(validate(&json!([{TAG: "undefind"}])).is_err());
        assert!(validate(&json!({TAG: "Map"})).is_err());
        assert!(validate(&json!({TAG: "object", "value": {TAG: "anything"}})).is_ok());
    }
}

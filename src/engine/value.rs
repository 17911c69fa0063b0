//! JavaScript values in the tagged JSON form of `js/values/`.

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::Step;

pub const TAG: &str = "$js";

/// The tag of a value that JSON lacks, such as `undefined`, `NaN` or `Date`.
pub fn tag(value: &Value) -> Option<&str> {
    value.get(TAG)?.as_str()
}

pub fn tagged(tag: &str) -> Value {
    json!({ TAG: tag })
}

/// The detail that names an object's class.
const CLASS: &str = "class";

/// Structural equality of all that was seen: key order is ignored, and 1 equals 1.0. Values that are the same may still
/// differ where they are unknown; see [`has_unknown`].
pub fn same(a: &Value, b: &Value) -> bool {
    parts_agree(a, b, same)
}

/// Whether a result is all that `expected` states. Details that it leaves out, or gives as unknown, may be anything, and
/// so may the name of a class, since each copy has its own names.
pub fn meets(actual: &Value, expected: &Value) -> bool {
    let has_detail = |(label, stated): (&String, &Value)| {
        let found = details(actual).and_then(|details| details.get(label));
        label == CLASS || tag(stated) == Some("unknown") || found.is_some_and(|found| meets(found, stated))
    };
    parts_agree(bare(actual), bare(expected), meets) && details(expected).into_iter().flatten().all(has_detail)
}

fn parts_agree(a: &Value, b: &Value, agree: fn(&Value, &Value) -> bool) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b)),
        (Value::Object(fields), Value::Object(others)) => match (tag(a), fields.get("value"), others.get("value")) {
            (Some("Map" | "Set"), Some(Value::Array(items)), Some(Value::Array(other_items))) => {
                tag(a) == tag(b)
                    && items.len() == other_items.len()
                    && items.iter().all(|a| other_items.iter().any(|b| agree(a, b)))
                    && other_items.iter().all(|b| items.iter().any(|a| agree(a, b)))
            }
            _ => {
                fields.len() == others.len()
                    && fields.iter().all(|(name, a)| others.get(name).is_some_and(|b| agree(a, b)))
            }
        },
        _ => a == b,
    }
}

/// Whether a function could change it in place.
pub fn is_object(value: &Value) -> bool {
    const PRIMITIVE: [&str; 10] =
        ["undefined", "NaN", "Infinity", "-Infinity", "-0", "bigint", "symbol", "utf16", "function", "spy"];
    value.is_array() || value.is_object() && !tag(value).is_some_and(|tag| PRIMITIVE.contains(&tag))
}

/// Whether it, or any value in it, has this tag.
pub fn holds_tag(value: &Value, name: &str) -> bool {
    tag(value) == Some(name) || children(value).any(|child| holds_tag(child, name))
}

/// Whether some part cannot be looked into, such as private fields, a closure or a pending promise.
pub fn has_unknown(value: &Value) -> bool {
    match tag(value) {
        Some("unknown" | "function" | "Promise") => true,
        Some("object") => children(&value["value"]).any(has_unknown),
        _ => children(value).any(has_unknown),
    }
}

/// What else a caller could read of an object than its fields or items, by labels such as `.index` and `.toJSON()`.
fn details(value: &Value) -> Option<&Map<String, Value>> {
    value.get("details").filter(|_| tag(value) == Some("detailed"))?.as_object()
}

/// Whether it is a list with holes and no other details. No other value with details can be made for an argument.
pub fn has_only_holes(value: &Value) -> bool {
    details(value).is_some_and(|details| details.keys().eq(["holes"]))
}

/// An object without its own details. What is in it keeps theirs.
pub fn bare(value: &Value) -> &Value {
    if details(value).is_some() { &value["value"] } else { value }
}

/// The value with no details at any depth.
pub fn without_details(value: &Value) -> Value {
    match bare(value) {
        Value::Array(items) => items.iter().map(without_details).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), without_details(field))).collect(),
        simple => simple.clone(),
    }
}

/// The value roughly as it would be written in JavaScript.
pub fn show(value: &Value) -> String {
    if let Some(details) = details(value) {
        return show_detailed(bare(value), details);
    }
    if let Some(effects) = super::effect::from_value(value) {
        return super::effect::show(&effects);
    }
    match (tag(value), value.get("value")) {
        (Some("thrown"), Some(Value::String(name))) => format!("throws {name}"),
        (Some("repeated"), Some(Value::Array(parts))) if parts.len() == 3 => {
            let shown = [show(&parts[0]), format!("{} × n", show(&parts[1])), show(&parts[2])];
            shown
                .into_iter()
                .filter(|part| !matches!(part.as_str(), "\"\"" | "[]" | "{}"))
                .collect::<Vec<_>>()
                .join(" + ")
        }
        (Some("spy"), None) if value["name"].is_string() => {
            format!("spy {}", value["name"].as_str().unwrap_or_default())
        }
        (Some("resolved"), Some(inner)) if value["after"].is_number() => {
            format!("resolved({}) after {} ms", show(inner), value["after"])
        }
        (Some("step"), Some(step)) => step_of(step).map_or_else(|| show(step), |step| format!("does {step}")),
        (Some(tag), None) => tag.to_owned(),
        (Some("utf16"), Some(Value::Array(units))) => show_units(units),
        (Some("bigint"), Some(Value::String(digits))) => format!("{digits}n"),
        (Some("RegExp" | "function"), Some(Value::String(source))) => source.clone(),
        (Some("unknown"), Some(Value::String(what))) => format!("<{what}>"),
        (Some("inheriting"), Some(parts)) => format!("Object.setPrototypeOf({}, {})", show(&parts[1]), show(&parts[0])),
        (Some("object"), Some(fields)) => show_plain(fields),
        (Some(tag), Some(inner)) => format!("{tag}({})", show(inner)),
        (None, _) => show_plain(value),
    }
}

/// As `JSON.stringify` writes a string with half a surrogate pair.
fn show_units(units: &[Value]) -> String {
    let letters = char::decode_utf16(units.iter().filter_map(Value::as_u64).map(|unit| unit as u16));
    let written = letters.map(|letter| match letter {
        Ok(letter) => {
            let quoted = Value::from(letter.to_string()).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
        Err(half) => format!("\\u{:04x}", half.unpaired_surrogate()),
    });
    format!("\"{}\"", written.collect::<String>())
}

/// As in `Money {} with {.cents: 150, hidden: <private fields>}`.
fn show_detailed(bare: &Value, details: &Map<String, Value>) -> String {
    let mut shown = show(bare);
    if let Some(class) = details.get(CLASS).and_then(Value::as_str) {
        shown = format!("{class} {shown}");
    }
    let others = details.iter().filter(|(label, _)| *label != CLASS);
    let others: Vec<String> =
        others.map(|(label, detail)| format!("{}: {}", label.escape_debug(), show(detail))).collect();
    if others.is_empty() { shown } else { format!("{shown} with {{{}}}", others.join(", ")) }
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
        (_, Some("spy")) => inner.is_none_or(Value::is_array),
        (_, Some("thrown" | "rejected")) => inner.is_some_and(Value::is_string),
        (_, Some("resolved")) => inner.is_some(),
        (_, Some("step")) => {
            inner.and_then(step_of).is_some_and(|step| !matches!(step, Step::Wait { .. } | Step::Again { .. }))
        }
        (_, Some("repeated")) => inner.and_then(Value::as_array).is_some_and(|parts| {
            parts.len() == 3
                && [Value::is_string, Value::is_array, Value::is_object].iter().any(|is| parts.iter().all(is))
        }),
        (_, Some("function")) => inner.is_none_or(Value::is_string),
        (_, Some("bigint" | "symbol" | "RegExp" | "URL" | "URLSearchParams" | "unknown")) => {
            inner.is_some_and(Value::is_string)
        }
        (_, Some("detailed")) => match (inner, details(value)) {
            (Some(inner), Some(details)) => return details.values().chain([inner]).try_for_each(validate),
            _ => bail!("{value} needs a \"value\" and an object of \"details\""),
        },
        (_, Some("inheriting")) => {
            let parts = inner.and_then(Value::as_array).map(Vec::as_slice);
            matches!(parts, Some([Value::Null | Value::Object(_), Value::Object(_)]))
        }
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

/// What a spy's answer of this tag does.
fn step_of(value: &Value) -> Option<Step> {
    serde_json::from_value(value.clone()).ok()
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
    fn an_expectation_claims_only_what_it_states() {
        let detailed = |details: Value| json!([{TAG: "detailed", "value": {"a": 1}, "details": details}]);
        let hidden = json!({TAG: "unknown", "value": "private fields"});
        let actual = detailed(json!({"class": "Money", ".cents": 5, "hidden": hidden}));
        assert!(meets(&actual, &json!([{"a": 1}])) && !same(&actual, &json!([{"a": 1}])));
        assert!(meets(&actual, &detailed(json!({"class": "Price", ".cents": 5}))));
        assert!(!meets(&actual, &json!([{"a": 2}])));
        assert!(!meets(&actual, &detailed(json!({".cents": 6}))));
        assert!(!meets(&json!([{"a": 1}]), &actual));
        assert_eq!(without_details(&actual), json!([{"a": 1}]));
        assert_eq!(show(&actual), r#"[Money {"a": 1} with {.cents: 5, hidden: <private fields>}]"#);
        assert!(has_unknown(&actual) && !has_unknown(&json!({TAG: "object", "value": {TAG: "unknown"}})));
    }

    #[test]
    fn unknown_tags_are_refused() {
        assert!(validate(&json!([{TAG: "undefind"}])).is_err());
        assert!(validate(&json!({TAG: "Map"})).is_err());
        assert!(validate(&json!({TAG: "object", "value": {TAG: "anything"}})).is_ok());
    }
}

//! The schema that asks for an answer, and the reading of what comes back.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Each try reads on to the end, so a text full of braces would otherwise take quadratic time.
const MOST_BRACES_TRIED: usize = 20;
/// A surrogate pair, such as `\ud83d\ude00`.
const LONGEST_ESCAPE: usize = 12;

/// A type's schema in the subset that every service's strict mode takes.
pub fn strict_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    make_strict(&mut schema);
    schema
}

fn make_strict(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(choices) = keywords.shift_remove("oneOf") {
        keywords.insert("anyOf".into(), choices);
    }
    if let Some(only) = keywords.shift_remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    keywords.retain(|name, _| ["type", "description", "properties", "items", "enum", "anyOf"].contains(&name.as_str()));
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.values_mut().for_each(make_strict);
        let names = properties.keys().cloned().collect();
        keywords.insert("required".into(), names);
        keywords.insert("additionalProperties".into(), false.into());
    }
    if let Some(items) = keywords.get_mut("items") {
        make_strict(items);
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("anyOf") {
        choices.iter_mut().for_each(make_strict);
    }
}

/// Finds the answer among thoughts, code fences and chatter. The error is for the model to read.
pub fn parse<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    let mut rest = after_thoughts(content);
    let mut first_problem = None;
    for _ in 0..MOST_BRACES_TRIED {
        let Some(start) = rest.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let (problem, skip) = match values.next().expect("the text is not empty") {
            Ok(value) => match serde_path_to_error::deserialize(value) {
                Ok(answer) => return Ok(answer),
                Err(error) => (error.to_string(), values.byte_offset()),
            },
            // An object inside broken JSON is a part of the answer, and must not pass for the whole.
            Err(error) if rest[start + 1..].trim_start().starts_with('"') => return Err(error.to_string()),
            Err(error) => (error.to_string(), 1),
        };
        first_problem.get_or_insert(problem);
        rest = &rest[start + skip..];
    }
    Err(first_problem.unwrap_or_else(|| "it holds no JSON object".to_owned()))
}

fn after_thoughts(content: &str) -> &str {
    let content = content.trim_start();
    match content.split_once("</think>") {
        // Some templates put the opening tag in the prompt.
        Some((_, answer)) if !content.starts_with(['{', '`']) => answer,
        None if content.starts_with("<think>") => "",
        _ => content,
    }
}

/// As much of a string field as an unfinished answer holds.
pub fn partial_field(content: &str, field: &str) -> String {
    let value = after_thoughts(content).split_once(&format!("\"{field}\""));
    let value = value.and_then(|(_, rest)| rest.trim_start().strip_prefix(':')).unwrap_or_default().trim_start();
    // The text may stop inside an escape, so drop bytes from its end until a closing quote makes it a string.
    for cut in 0..LONGEST_ESCAPE.min(value.len()) {
        let Some(start) = value.get(..value.len() - cut) else { continue };
        if let Some(Ok(text)) = serde_json::Deserializer::from_str(&format!("{start}\"")).into_iter().next() {
            return text;
        }
    }
    String::new()
}

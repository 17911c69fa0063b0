//! Reads a tool's input, and describes the tool from the input's type.

use anyhow::Result;
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Settings;
use crate::error::invalid_json;
use crate::files;

pub type Arguments = Map<String, Value>;

pub trait ToolInput: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// It writes to nothing but fixrelay's own folders.
    const ONLY_READS: bool = false;
    /// The fields that are offered only with `--allow-commands`.
    const COMMAND_FIELDS: &[&str] = &[];

    /// Models often spell out `null` for what they mean to leave out.
    fn parse(mut arguments: Arguments) -> Result<Self> {
        arguments.retain(|_, value| !value.is_null());
        parse_value(arguments.into(), "the arguments")
    }

    fn describe(settings: &Settings) -> Tool {
        let inline = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let mut schema = inline.into_generator().into_root_schema_for::<Self>();
        let description = schema.get("description").and_then(Value::as_str).unwrap_or_default().replace('\n', " ");
        let schema = schema.ensure_object();
        schema.retain(|name, _| !["$schema", "title", "description"].contains(&name.as_str()));
        if let Some(Value::Object(fields)) = schema.get_mut("properties") {
            fields.retain(|name, _| settings.allows_commands || !Self::COMMAND_FIELDS.contains(&name.as_str()));
        }
        let runs_commands = settings.allows_commands && !Self::ONLY_READS;
        let reaches_out = runs_commands || settings.fetches_packages;
        let effects = ToolAnnotations::new().read_only(Self::ONLY_READS).destructive(runs_commands);
        Tool::new(Self::NAME, description, schema.clone()).annotate(effects.open_world(reaches_out))
    }
}

pub fn parse_value<T: DeserializeOwned>(value: Value, what: &str) -> Result<T> {
    files::parse_json(&value.to_string())
        .map_err(|error| invalid_json(&format!("{what} are not valid"), &error, "follow the tool's input schema"))
}

//! Spells a use case's request as command-line arguments.
//!
//! A command lists its arguments, each under the name of a field in its request. Their help, types and choices come
//! from the request's JSON Schema, so the request is declared once, and the library needs no clap.

use std::any::TypeId;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Number, Value, json};

use crate::checks;

pub trait CommandArguments: JsonSchema + DeserializeOwned + 'static {
    /// The end of the help.
    const EXAMPLE: &str;

    /// The id of each is the path of its field in JSON, such as `limits.timeoutMs`.
    fn arguments() -> Vec<Arg>;
}

/// The request that the arguments spell.
pub struct Spelled<R>(pub R);

pub fn positional(field: &'static str, value_name: &'static str) -> Arg {
    let is_path = ["FILE", "DIR", "REPO", "PATH", "RUN"].iter().any(|word| value_name.contains(word));
    Arg::new(field).value_name(value_name).value_hint(if is_path { ValueHint::AnyPath } else { ValueHint::Unknown })
}

/// `--api-url` for the field `apiUrl`.
pub fn option(field: &'static str, value_name: &'static str) -> Arg {
    positional(field, value_name).long(long_name(field))
}

pub fn switch(field: &'static str) -> Arg {
    Arg::new(field).long(long_name(field)).action(ArgAction::SetTrue)
}

/// An option that takes a command as one would type it, for a field that holds its program and arguments.
pub fn command_line(field: &'static str) -> Arg {
    option(field, "CMD").value_parser(|line: &str| checks::parse(line).map(Value::from))
}

pub fn limits() -> Vec<Arg> {
    let limits = [
        option("limits.timeoutMs", "MS"),
        option("limits.memoryMb", "MB"),
        option("limits.outputKib", "KIB"),
        option("limits.repetitions", "N"),
        option("limits.fileMib", "MIB"),
    ];
    limits.map(|limit| limit.help_heading("Limits")).into()
}

pub fn forge() -> Vec<Arg> {
    vec![
        option("apiUrl", "URL"),
        option("repository", "OWNER/NAME"),
        option("event", "FILE"),
        option("maxWait", "SECONDS"),
    ]
}

fn long_name(field: &str) -> String {
    let mut long = String::new();
    for letter in field.rsplit('.').next().unwrap_or(field).chars() {
        if letter.is_ascii_uppercase() {
            long.push('-');
        }
        long.push(letter.to_ascii_lowercase());
    }
    long
}

impl<R: CommandArguments> clap::Args for Spelled<R> {
    fn augment_args(command: Command) -> Command {
        let schema = schema_of::<R>();
        let about = description(&schema);
        let command = command.after_help(R::EXAMPLE).args(described_arguments::<R>(&schema));
        match about.split_once("\n\n") {
            Some((summary, _)) => command.about(summary.to_owned()).long_about(about),
            None => command.about(about),
        }
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<R: CommandArguments> clap::FromArgMatches for Spelled<R> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut request = json!({});
        for argument in described_arguments::<R>(&schema_of::<R>()) {
            let field = argument.get_id().as_str();
            let value = match argument.get_action() {
                ArgAction::SetTrue => Some(matches.get_flag(field).into()),
                ArgAction::Append => matches.get_many::<Value>(field).map(|values| values.cloned().collect()),
                _ => matches.get_one::<Value>(field).cloned(),
            };
            if let Some(value) = value {
                set(&mut request, field, value);
            }
        }
        let invalid = |error| clap::Error::raw(clap::error::ErrorKind::InvalidValue, error);
        serde_json::from_value(request).map(Spelled).map_err(invalid)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

fn schema_of<R: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<R>().into()
}

fn described_arguments<R: CommandArguments>(schema: &Value) -> impl Iterator<Item = Arg> {
    R::arguments().into_iter().map(move |argument| {
        let path = argument.get_id().to_string();
        let field = path.split('.').fold(schema, |parent, name| &parent["properties"][name]);
        assert!(field.is_object(), "the request has no field `{path}`");
        let mut argument = argument.help(description(field));
        if field["type"] == "array" {
            argument = argument.action(ArgAction::Append);
        }
        let has_parser = argument.get_value_parser().type_id() == TypeId::of::<Value>();
        if has_parser || field["type"] == "boolean" {
            argument
        } else {
            argument.value_parser(parser::<R>(path, field))
        }
    })
}

/// Turns an argument's text into JSON that the request accepts for the field.
fn parser<R: CommandArguments>(path: String, field: &Value) -> ValueParser {
    // This is how a schema says "an optional enum".
    if let Some(variants) = field["anyOf"][0]["oneOf"].as_array() {
        let choice = |variant: &Value| {
            PossibleValue::new(variant["const"].as_str().unwrap_or_default().to_owned()).help(description(variant))
        };
        return PossibleValuesParser::new(variants.iter().map(choice)).map(Value::String).into();
    }
    let kind = field["type"].get(0).unwrap_or(&field["type"]).clone();
    ValueParser::new(move |text: &str| -> Result<Value> {
        let value: Value = match kind.as_str() {
            Some("integer") => text.parse::<u64>()?.into(),
            Some("number") => Number::from_f64(text.parse()?).context("it is not a number")?.into(),
            _ => text.into(),
        };
        // Checked here, so that the error names the argument.
        let mut request = json!({});
        set(&mut request, &path, if kind == "array" { json!([value]) } else { value.clone() });
        serde_json::from_value::<R>(request)?;
        Ok(value)
    })
}

fn set(request: &mut Value, path: &str, value: Value) {
    *path.split('.').fold(request, |parent, name| &mut parent[name]) = value;
}

/// The doc comment, with each paragraph on one line.
fn description(schema: &Value) -> String {
    let paragraphs = schema["description"].as_str().unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}

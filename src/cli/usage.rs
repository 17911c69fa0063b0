//! A command line that cannot be parsed, as an error for a program.

use std::ffi::OsString;

use clap::ValueEnum;
use clap::error::{ContextKind, ContextValue};

use super::Format;
use crate::error::{Advice, Code};

/// Reads the arguments itself, since the parser stopped at their first fault.
pub fn asks_for_json(arguments: impl Iterator<Item = OsString>) -> bool {
    let arguments: Vec<String> = arguments.map(|argument| argument.to_string_lossy().into_owned()).collect();
    let options = arguments.iter().take_while(|argument| *argument != "--");
    let words: Vec<&str> = options.flat_map(|argument| argument.splitn(2, '=')).collect();
    match words.windows(2).find(|pair| pair[0] == "--format" && Format::from_str(pair[1], false).is_ok()) {
        Some(pair) => pair[1] == "json",
        None => words.iter().any(|word| ["--json", "--input"].contains(word)),
    }
}

pub fn advice(error: &clap::Error) -> Advice {
    let text = error.render().to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error:");
    let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    let kinds = [ContextKind::ValidValue, ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand];
    let choices = kinds.into_iter().flat_map(|kind| match error.get(kind) {
        Some(ContextValue::String(choice)) => vec![choice.clone()],
        Some(ContextValue::Strings(choices)) => choices.clone(),
        _ => Vec::new(),
    });
    let hint = "`fixrelay --help` lists the commands, and `fixrelay COMMAND --help` a command's options";
    Advice { choices: choices.collect(), ..Advice::new(Code::InvalidRequest, cause, hint) }
}

//! cargo's subcommands that are installed apart, and options meant for the program that it runs.

use super::{Invocation, no_remedy, remedy, words};
use crate::repair::project::is_installed;
use crate::repair::{Remedy, among};

/// Each comes with the crate `cargo-NAME`.
const PLUGINS: &str = "nextest watch expand audit deny outdated udeps machete llvm-cov tarpaulin insta hack make release \
    generate binstall bloat fuzz mutants semver-checks msrv sort sweep chef dist zigbuild";
const RUSTUP_COMPONENTS: [(&str, &str); 3] = [("clippy", "clippy"), ("fmt", "rustfmt"), ("miri", "miri")];
const TEST_OPTIONS: &str = "--nocapture --no-capture --ignored --include-ignored --exact --show-output --test-threads";

pub fn absent_plugin<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    let name = call.subcommand();
    (call.tool == "cargo" && among(PLUGINS, name) && !is_installed(&format!("cargo-{name}"))).then_some(name)
}

pub fn missing_subcommand(call: &Invocation) -> Option<Remedy> {
    if call.tool != "cargo" || !call.output.says(&["no such command", "no such subcommand", "is not installed for"]) {
        return None;
    }
    let name = call.subcommand();
    let explanation = format!("cargo {name} is not installed.");
    if let Some((_, component)) = RUSTUP_COMPONENTS.iter().find(|(subcommand, _)| *subcommand == name) {
        return remedy(explanation, call.prepared_by(format!("rustup component add {component}")));
    }
    if among(PLUGINS, name) {
        return remedy(explanation, call.prepared_by(format!("cargo install --locked cargo-{name}")));
    }
    // For any name, cargo suggests one of its own commands, however little they have in common.
    if words::subcommand_slip(call).is_some() || name.contains('.') || name == "cargo" {
        return None;
    }
    no_remedy(format!("{explanation} `cargo search cargo-{name}` shows whether a crate brings it."))
}

/// `cargo test --nocapture` and `cargo run --port 80`.
pub fn option_of_the_program(call: &Invocation) -> Option<Remedy> {
    if call.tool != "cargo" || !among("test t bench run r", call.subcommand()) || call.argument("--").is_some() {
        return None;
    }
    let name = call.output.capture(&["unexpected argument '{name}'", "Found argument '{name}'"])?;
    let index = call.arguments.iter().position(|word| word.text.split('=').next() == Some(name))?;
    let word = &call.arguments[index];
    let is_for_program = among("run r", call.subcommand()) && words::option_slip(call).is_none();
    if !among(TEST_OPTIONS, name) && !is_for_program {
        return None;
    }
    // cargo's own options must stay in front of the `--`.
    let is_cargos = |text: &str| {
        !is_for_program && text.starts_with('-') && !among(TEST_OPTIONS, text.split('=').next().unwrap_or(text))
    };
    let explanation = format!("{name} is for the program, so it goes after --.");
    let Some(next) = call.arguments[index..].iter().find(|word| is_cargos(&word.text)) else {
        return remedy(explanation, call.insert_before(word, "--"));
    };
    let end = call.arguments.last()?.span.end;
    let moved =
        format!("{} -- {}", call.typed(next.span.start..end), call.typed(word.span.start..next.span.start).trim());
    remedy(explanation, call.splice(word.span.start..end, &moved))
}

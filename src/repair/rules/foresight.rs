//! Failures that show without running anything. Each is worded as the tool would, so that the same rules apply.
//!
//! A mistake here gives a useless proposal, but never runs a command.

use std::os::unix::fs::PermissionsExt;

use super::{Invocation, cargo, git_sync, node, words};
use crate::repair::among;
use crate::repair::chain::StepKind;
use crate::repair::hook;
use crate::repair::project::is_installed;
use crate::repair::run::BUILTINS;
use crate::repair::shell::ShellLine;
use crate::repair::spelling::is_shuffle;

pub const COMMAND_NOT_FOUND: &str = "command not found";

/// Up to this length, real options differ by one letter, as `--path` and `--patch` do.
const SHORT_OPTION_LENGTH: usize = "--patch".len();

pub fn complaint(call: &Invocation) -> Option<String> {
    if ShellLine::parse(call.rest()).unclosed_quote && !call.rest().contains('\n') {
        return Some("unexpected EOF while looking for matching quote".to_owned());
    }
    // An earlier part of such a line may make what is missing now.
    if call.step_kind() != StepKind::Plain || call.words.first()?.text.contains('$') && call.program() != "$" {
        return None;
    }
    // The line may have changed to a folder that only a shell can work out.
    if !call.folder.is_dir() {
        return None;
    }
    of_program(call).or_else(|| of_words(call)).or_else(|| of_paths(call))
}

fn of_program(call: &Invocation) -> Option<String> {
    let program = call.program();
    if !program.contains('/') {
        // An option is one of `sudo` or `env`, and not the program.
        let is_known = among(BUILTINS, program) || program.starts_with('-') || hook::is_function(program);
        let has_own_path = call.failure.command.contains("PATH=") || call.failure.command.contains("bin/activate");
        return (!is_known && !has_own_path && !is_installed(program))
            .then(|| format!("{program}: {COMMAND_NOT_FOUND}"));
    }
    match call.path(program).metadata() {
        Err(_) => Some(format!("{program}: No such file or directory")),
        Ok(found) if found.is_dir() || found.permissions().mode() & 0o111 == 0 => {
            Some(format!("{program}: Permission denied"))
        }
        Ok(_) => None,
    }
}

fn of_words(call: &Invocation) -> Option<String> {
    if let Some(name) = node::absent_script(call) {
        return Some(format!("Missing script: \"{name}\""));
    }
    if let Some(branch) = git_sync::branch_without_upstream(call) {
        return Some(format!("The current branch {branch} has no upstream branch."));
    }
    if let Some(name) = cargo::absent_plugin(call) {
        return Some(format!("no such command: `{name}`"));
    }
    // `docker top` is one letter from `docker stop`. Only where we know nearly all subcommands is that a slip.
    let knows_all = among("git cargo pip npm pnpm yarn bun", call.tool);
    if let Some((word, meant)) = words::subcommand_slip(call)
        && (knows_all || is_shuffle(&word.text, meant))
    {
        return Some(format!("Unknown command: \"{}\"", word.text));
    }
    let (word, meant) = words::option_slip(call)?;
    let is_sure = is_shuffle(&word.text, meant) || word.text == meant[1..] || meant.len() > SHORT_OPTION_LENGTH;
    is_sure.then(|| format!("unknown option '{}'", word.text))
}

fn of_paths(call: &Invocation) -> Option<String> {
    let [word] = call.arguments else { return None };
    let path = call.path(&word.text);
    let needed = match call.tool {
        "mkdir" | "touch" => path.parent()?.to_owned(),
        // Node tries the extension itself.
        "node" if !path.with_extension("js").exists() => path,
        "python" => path,
        _ => return None,
    };
    let is_missing = !word.expands && !word.text.starts_with('-') && !needed.exists();
    is_missing.then(|| format!("{}: {}: No such file or directory", call.tool, word.text))
}

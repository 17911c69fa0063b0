//! The command that a bare `fix` is about, and what of the user's shell it would miss in ours.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::chain::{Chain, ChainStep, StepKind, folder_after, is_about_last_command};
use super::hook::{self, Shell};
use super::shell::{ShellLine, SimpleCommand, names_after_dollars};
use super::{among, history};
use crate::error::advise;

/// Every shell sets these itself.
const AUTOMATIC_VARIABLES: &str = "PWD UID EUID HOSTNAME OSTYPE RANDOM";
/// A shell's process number and its arguments, which a new shell does not share.
const SHELLS_OWN_VARIABLES: &str = "$ @ 1 2 3 4 5 6 7 8 9";

#[derive(Default)]
pub struct RecalledCommand {
    /// With aliases spelt out.
    pub line: String,
    /// As the user typed it.
    pub typed: String,
    /// A history file does not say.
    pub folder: Option<PathBuf>,
    pub shell: Option<PathBuf>,
    pub exit_code: Option<i32>,
    /// The shell's `$_`: the last word of the last step that ran.
    pub last_word: Option<String>,
    /// It is known to be the shell's last command, and to have failed.
    pub is_certain: bool,
}

/// From the hook, else from the shell's history file.
pub fn last_command() -> Result<RecalledCommand> {
    let name_it = "name the command: fixrelay fix -- COMMAND";
    if hook::follows_a_command() {
        return Err(advise("your shell remembers a failure only once its line has ended", "type `fix` on a new line"));
    }
    if hook::calling_shell().is_some() {
        let mut recalled = hook::last_failure()
            .ok_or_else(|| advise("your last command did not fail, or `fix` has dealt with it", name_it))?;
        if !Chain::of(&recalled.line).steps.iter().any(|step| recalled.may_end_with(step)) {
            if !recalled.is_certain {
                return Err(advise("your shell kept the last command out of its history", name_it));
            }
            // A syntax error leaves `$_` as it was, and so does a history that other shells add to.
            recalled.is_certain = false;
            recalled.last_word = None;
        }
        return Ok(recalled);
    }
    if let Some((shell, path)) = Shell::current()
        && let Some(line) = history::last_command(shell)?
    {
        return Ok(RecalledCommand { typed: line.clone(), line, shell: Some(path), ..RecalledCommand::default() });
    }
    Err(advise("no failed command is known", "name one, or run `fixrelay fix --install-hook`"))
}

impl RecalledCommand {
    /// The steps that may be the one that failed, in order.
    pub fn suspect_steps(&self, chain: &Chain, folder: &Path) -> Vec<usize> {
        let can_fail = |step: &ChainStep| {
            step.kind != StepKind::Setting || !folder_after(&self.line[..step.span.end], folder).is_dir()
        };
        let mut suspects: Vec<usize> = chain.deciding_steps().collect();
        suspects.retain(|step| self.may_end_with(&chain.steps[*step]) && can_fail(&chain.steps[*step]));
        if suspects.is_empty() { chain.deciding_steps().collect() } else { suspects }
    }

    /// The variables that have another value for us than the line found in them. Adding to a `PATH` twice does no harm.
    pub fn changed_variables(&self) -> Vec<String> {
        let commands = ShellLine::parse(&self.line).commands;
        let assigned = commands.iter().flat_map(assigned_by).map(|name| name.trim_end_matches('+'));
        assigned
            .filter(|name| !name.ends_with("PATH"))
            .chain(SHELLS_OWN_VARIABLES.split(' '))
            .map(str::to_owned)
            .collect()
    }

    fn may_end_with(&self, step: &ChainStep) -> bool {
        // A pipeline runs in other processes, and leaves `$_` as it was.
        let (Some(last_word), [command]) = (&self.last_word, &step.commands[..]) else { return true };
        step.kind == StepKind::Compound
            || command.words.last().is_none_or(|word| word.expands || word.text == *last_word)
    }
}

/// Why a line would mean something else in a new shell than in the user's.
pub fn lost_meaning(text: &str, changed_variables: &[String]) -> Option<String> {
    let line = ShellLine::parse(text);
    if line.has_comment && !hook::reads_comments() {
        return Some("its `#` would start a comment when the line is run outside your interactive shell".into());
    }
    // In a here-document and after `eval`, single quotes do not stop an expansion.
    let ignores_quotes =
        text.replace("<<<", "").contains("<<") || line.commands.iter().any(|command| command.program() == "eval");
    let mut assigned: Vec<&str> = Vec::new();
    for (index, command) in line.commands.iter().enumerate() {
        let mut read: Vec<String> = command.variables().map(str::to_owned).collect();
        if ignores_quotes {
            read.extend(names_after_dollars(&text[command.span.clone()]));
        }
        for name in &read {
            if assigned.contains(&name.as_str()) || index > 0 && is_about_last_command(name) {
                continue;
            }
            let is_inherited = std::env::var_os(name).is_some() && !among("_ OLDPWD", name);
            if !is_inherited && !among(AUTOMATIC_VARIABLES, name) && !among(SHELLS_OWN_VARIABLES, name) {
                return Some(format!("${name} is not exported, so only your own shell knows its value"));
            }
            if changed_variables.contains(name) {
                return Some(format!("${name} has changed since the line was run"));
            }
        }
        let goes_back = match command.program() {
            "cd" => command.words.iter().any(|word| word.text == "-"),
            "popd" => !text.contains("pushd"),
            _ => false,
        };
        if goes_back || command.words.iter().any(|word| word.expands && word.text.starts_with("~-")) {
            return Some("only your own shell knows the previous folder".into());
        }
        if let Some(program) = shells_own_program(command) {
            return Some(format!("{program} is a function or an alias that only your own shell can run"));
        }
        assigned.extend(assigned_by(command));
    }
    None
}

/// The variables that a command leaves set in its shell. One that it only adds to keeps the `+` of its `+=`.
fn assigned_by(command: &SimpleCommand) -> impl Iterator<Item = &str> {
    let is_setting = command.called().is_empty() || among("export unset for read set", command.program());
    command.words.iter().filter(move |_| is_setting).filter_map(|word| word.text.split('=').next())
}

/// A function that the command calls, or an alias inside a substitution, where it is not spelt out.
fn shells_own_program(command: &SimpleCommand) -> Option<&str> {
    // Many tools wrap `cd` to watch the folder, and it still changes the folder.
    let is_function = |name: &str| name != "cd" && hook::is_function(name);
    if is_function(command.program()) {
        return Some(command.program());
    }
    let substitutions = command.words.iter().chain(&command.writes).filter(|word| word.runs_a_command);
    let pieces = substitutions.flat_map(|word| word.text.split(['(', '`', '|', ';', '&']).skip(1));
    let mut programs = pieces.filter_map(|piece| piece.trim_start().split([' ', ')']).next());
    programs.find(|name| is_function(name) || hook::expand_aliases(name) != *name)
}

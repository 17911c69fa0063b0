//! The command that a bare `fix` is about, and what of the user's shell it would miss in ours.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::chain::{Chain, ChainStep, StepKind, folder_after, is_about_last_command};
use super::hook::{self, Shell};
use super::shell::{ShellLine, is_assignment};
use super::{among, history};
use crate::error::advise;

/// Every shell sets these itself.
const AUTOMATIC_VARIABLES: &str = "PWD UID EUID HOSTNAME OSTYPE RANDOM";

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

    fn may_end_with(&self, step: &ChainStep) -> bool {
        // A pipeline runs in other processes, and leaves `$_` as it was.
        let (Some(last_word), [command]) = (&self.last_word, &step.commands[..]) else { return true };
        step.kind == StepKind::Compound
            || command.words.last().is_none_or(|word| word.expands || word.text == *last_word)
    }
}

/// Why a line would mean something else in a new shell than in the user's.
pub fn lost_meaning(line: &str) -> Option<String> {
    let mut assigned: Vec<&str> = Vec::new();
    let commands = ShellLine::parse(line).commands;
    for (index, command) in commands.iter().enumerate() {
        let is_known = |name: &&str| {
            let is_inherited = std::env::var_os(name).is_some() && !among("_ OLDPWD", name);
            is_inherited
                || assigned.contains(name)
                || among(AUTOMATIC_VARIABLES, name)
                || index > 0 && is_about_last_command(name)
        };
        if let Some(name) = command.variables().find(|name| !is_known(name)) {
            return Some(format!("${name} is not exported, so only your own shell knows its value"));
        }
        let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
        let words = &words[usize::from(words.first().is_some_and(|it| among("do then else while", it)))..];
        match words.iter().find(|word| !is_assignment(word)).copied() {
            Some("cd") if words.contains(&"-") => return Some("only your own shell knows the previous folder".into()),
            None | Some("export" | "for" | "read" | "set") => {
                assigned.extend(words.iter().filter_map(|word| word.split('=').next()));
            }
            // Many tools wrap `cd` to watch the folder, and it still changes the folder.
            Some(program) if program != "cd" && hook::is_function(program) => {
                return Some(format!("{program} is a function that only your own shell can run"));
            }
            Some(_) => {}
        }
    }
    None
}

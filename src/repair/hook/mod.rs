//! The shell hook: installing it, and the exchange with it.
//!
//! The hook keeps the last failure in the shell's own variables and hands it to us alone, so nothing reaches the disk.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::RepairReport;
use super::recall::RecalledCommand;
use super::shell::{ShellLine, quote, tool_name};
use crate::files::write_atomic;

/// Hooks without it also kept older failures.
const VERSION: &str = "FIXRELAY_HOOK_VERSION";
const SHELL: &str = "FIXRELAY_HOOK_SHELL";
const COMMAND: &str = "FIXRELAY_HOOK_COMMAND";
/// Empty if the shell could not be sure which command failed.
const STATUS: &str = "FIXRELAY_HOOK_STATUS";
const FOLDER: &str = "FIXRELAY_HOOK_FOLDER";
const LAST_WORD: &str = "FIXRELAY_HOOK_LAST_WORD";
const FUNCTIONS: &str = "FIXRELAY_HOOK_FUNCTIONS";
const ALIASES: &str = "FIXRELAY_HOOK_ALIASES";
/// A file that the hook runs in the user's shell once we exit.
const REPLY: &str = "FIXRELAY_HOOK_REPLY";
pub(super) const VARIABLES: [&str; 9] = [VERSION, SHELL, COMMAND, STATUS, FOLDER, LAST_WORD, FUNCTIONS, ALIASES, REPLY];

const MARK: &str = "# fixrelay hook";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    pub const NAMES: [&str; 3] = ["bash", "zsh", "fish"];

    pub fn named(name: &str) -> Option<Shell> {
        match name {
            "bash" => Some(Shell::Bash),
            "zsh" => Some(Shell::Zsh),
            "fish" => Some(Shell::Fish),
            _ => None,
        }
    }

    /// The shell that called us through the hook, else the user's login shell.
    pub fn current() -> Option<(Shell, PathBuf)> {
        let path = variable(SHELL).or_else(|| variable("SHELL"))?;
        Some((Shell::named(tool_name(&path))?, path.into()))
    }

    /// The script's place, and the start-up file that must name it.
    fn files(self) -> Result<(PathBuf, Option<PathBuf>)> {
        let config = config_folder()?;
        Ok(match self {
            Shell::Bash => (config.join("fixrelay/hook.bash"), Some(home()?.join(".bashrc"))),
            Shell::Zsh => (config.join("fixrelay/hook.zsh"), Some(folder_from("ZDOTDIR", "")?.join(".zshrc"))),
            Shell::Fish => (config.join("fish/conf.d/fixrelay.fish"), None),
        })
    }
}

/// Returns the script, which a running shell can `source`.
pub fn install(shell: Shell) -> Result<PathBuf> {
    let template = match shell {
        Shell::Bash => concat!(include_str!("record.bash"), "\n", include_str!("fix.sh")),
        Shell::Zsh => concat!(include_str!("record.zsh"), "\n", include_str!("fix.sh")),
        Shell::Fish => include_str!("hook.fish"),
    };
    let (script, start_up) = shell.files()?;
    let program = quote(&std::env::current_exe()?.to_string_lossy());
    write_atomic(&script, template.replace("FIXRELAY_PROGRAM", &program).as_bytes())?;
    if let Some(start_up) = start_up {
        let quoted = quote(&script.to_string_lossy());
        set_line(&start_up, Some(format!("if [ -f {quoted} ]; then . {quoted}; fi {MARK}\n")))?;
    }
    Ok(script)
}

/// False if it was not installed.
pub fn uninstall(shell: Shell) -> Result<bool> {
    let (script, start_up) = shell.files()?;
    start_up.map(|start_up| set_line(&start_up, None)).transpose()?;
    let is_installed = script.exists();
    if is_installed {
        std::fs::remove_file(&script).with_context(|| format!("cannot remove {}", script.display()))?;
    }
    Ok(is_installed)
}

/// Puts, replaces or removes our one line, and leaves every other byte alone.
fn set_line(file: &Path, mut ours: Option<String>) -> Result<()> {
    // Dotfiles are often links into a repository.
    let file = file.canonicalize().unwrap_or(file.to_owned());
    let old = if file.exists() {
        std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?
    } else {
        Vec::new()
    };
    let mut new = Vec::new();
    for line in old.split_inclusive(|byte| *byte == b'\n') {
        let is_ours = line.trim_ascii_end().ends_with(MARK.as_bytes());
        new.extend(if is_ours { ours.take().unwrap_or_default().into_bytes() } else { line.to_vec() });
    }
    if let Some(ours) = ours {
        new.extend(new.last().filter(|last| **last != b'\n').map(|_| b'\n'));
        new.extend(ours.bytes());
    }
    if new == old { Ok(()) } else { write_atomic(&file, &new) }
}

pub(super) fn last_failure() -> Option<RecalledCommand> {
    let typed = variable(COMMAND)?.trim().to_owned();
    let exit_code = variable(STATUS).and_then(|status| status.parse().ok());
    Some(RecalledCommand {
        line: expand_aliases(&typed),
        typed,
        folder: variable(FOLDER).map(Into::into),
        shell: calling_shell(),
        exit_code,
        last_word: variable(LAST_WORD),
        is_certain: exit_code.is_some() && !is_outdated(),
    })
}

/// Whether we were called through the hook of an earlier release.
pub fn is_outdated() -> bool {
    calling_shell().is_some() && variable(VERSION).is_none()
}

pub(super) fn is_function(name: &str) -> bool {
    variable(FUNCTIONS).is_some_and(|names| super::among(&names, name))
}

/// The shell that called us through the hook.
pub fn calling_shell() -> Option<PathBuf> {
    variable(SHELL).map(Into::into)
}

/// Spells out the user's aliases, which the shell that we start does not have.
pub fn expand_aliases(line: &str) -> String {
    let definitions = ShellLine::parse(&variable(ALIASES).unwrap_or_default()).commands;
    let mut aliases: Vec<(&str, &str)> = definitions
        .iter()
        .filter_map(|definition| match &definition.words[..] {
            [_, name, value] if !name.text.starts_with('-') => Some((name.text.as_str(), value.text.as_str())),
            [.., pair] => pair.text.split_once('='),
            [] => None,
        })
        .collect();
    let mut line = line.to_owned();
    loop {
        let commands = ShellLine::parse(&line).commands;
        let programs = || commands.iter().filter_map(|command| command.words.first());
        let is_used = |(name, _): &(&str, &str)| programs().any(|word| line[word.span.clone()] == **name);
        let Some(index) = aliases.iter().position(is_used) else { return line };
        // Each expands once, so that `ls='ls -F'` ends.
        let (name, value) = aliases.swap_remove(index);
        for word in programs().rev() {
            if line[word.span.clone()] == *name {
                line.replace_range(word.span.clone(), value);
            }
        }
    }
}

/// Has the user's shell repeat the effects and remember the line that worked. False if no hook is listening.
pub fn reply(report: &RepairReport) -> Result<bool> {
    let Some(file) = variable(REPLY) else { return Ok(false) };
    let mut lines = report.shell_effects.clone();
    if let Some(line) = &report.fixed_line {
        lines.push(format!("__fixrelay_fixed {}", quote(line)));
    } else if report.has_moved_on && !is_outdated() {
        lines.push("__fixrelay_forget".to_owned());
    }
    std::fs::write(&file, lines.join("\n")).with_context(|| format!("cannot write {file}"))?;
    Ok(true)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn home() -> Result<PathBuf> {
    dirs::home_dir().context("HOME is not set")
}

/// Shells keep to these places on macOS too, where `dirs` names others.
pub(super) fn folder_from(name: &str, below_home: &str) -> Result<PathBuf> {
    variable(name).map_or_else(|| Ok(home()?.join(below_home)), |folder| Ok(folder.into()))
}

pub(super) fn config_folder() -> Result<PathBuf> {
    folder_from("XDG_CONFIG_HOME", ".config")
}

//! The shell hook: installing it, and the exchange with it.
//!
//! The hook keeps the last failure in the shell's own variables and hands it to us alone, so nothing reaches the disk.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::RepairReport;
use super::recall::RecalledCommand;
use super::shell::{ShellLine, ShellWord, SimpleCommand, quote, tool_name};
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
/// Lines that give a new shell the user's options, `CDPATH` and `GLOBIGNORE`.
const SETTINGS: &str = "FIXRELAY_HOOK_SETTINGS";
/// The line that calls us.
const CALL: &str = "FIXRELAY_HOOK_CALL";
/// A file that the hook runs in the user's shell once we exit.
const REPLY: &str = "FIXRELAY_HOOK_REPLY";
pub(super) const VARIABLES: [&str; 11] =
    [VERSION, SHELL, COMMAND, STATUS, FOLDER, LAST_WORD, FUNCTIONS, ALIASES, SETTINGS, CALL, REPLY];

const FORGET: &str = "__fixrelay_forget";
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

/// The line as a script that first takes on the settings of the user's shell, such as `pipefail`.
pub(super) fn with_settings(line: &str) -> String {
    let Some(settings) = variable(SETTINGS) else { return line.to_owned() };
    // With `eval`, the line is read only once the settings hold.
    format!("{{ {}; }} 2>/dev/null; eval {}", settings.replace('\n', "; "), quote(line))
}

/// At zsh's prompt, `#` is an ordinary character unless an option says otherwise.
pub(super) fn reads_comments() -> bool {
    variable(SETTINGS)
        .is_none_or(|settings| !settings.starts_with("setopt") || settings.contains("interactivecomments"))
}

pub(super) fn is_our_call(command: &SimpleCommand) -> bool {
    super::among("fix fixrelay", tool_name(command.program()))
}

fn calling_line() -> Vec<SimpleCommand> {
    ShellLine::parse(&expand_aliases(&variable(CALL).unwrap_or_default())).commands
}

/// As in `make || fix`, where the failure that the hook has is an older one.
pub(super) fn follows_a_command() -> bool {
    calling_line().iter().position(is_our_call).is_some_and(|position| position > 0)
}

/// The hook keeps its failure across a line that calls us, which is wrong if that line also runs something else.
pub fn forget_if_line_is_shared() -> Result<()> {
    let commands = calling_line();
    let ours = commands.iter().find(|command| is_our_call(command));
    if ours.is_some_and(|ours| commands.iter().any(|other| other.pipeline != ours.pipeline)) {
        tell(&[FORGET.to_owned()])?;
    }
    Ok(())
}

struct Alias<'a> {
    name: &'a str,
    value: &'a str,
    /// zsh expands such a one in any place.
    is_global: bool,
}

impl Alias<'_> {
    /// Reads `alias a='b'`, `alias -g a='b'`, or fish's `alias a 'b'`.
    fn of(definition: &SimpleCommand) -> Option<Alias<'_>> {
        let (name, value) = match &definition.words[..] {
            [_, name, value] if !name.text.starts_with('-') => (name.text.as_str(), value.text.as_str()),
            words => words.last()?.text.split_once('=')?,
        };
        Some(Alias { name, value, is_global: definition.words.iter().any(|word| word.text == "-g") })
    }

    fn only_adds_colour(&self) -> bool {
        self.value.strip_prefix(self.name).is_some_and(|rest| super::among("--color=auto --color=tty", rest.trim()))
    }
}

/// Spells out the user's aliases, which the shell that we start does not have.
pub fn expand_aliases(line: &str) -> String {
    expand_aliases_but(line, &[])
}

/// Spells out the aliases that a remedy brings into a line whose own are spelt out already.
pub(super) fn expand_new_aliases(remedy: &str, original: &str) -> String {
    // A remedy's `cd` is the shell's own, not a tool that jumps between folders.
    let spelt_out: Vec<String> = ShellLine::words_of(original).map(|word| word.text).chain(["cd".into()]).collect();
    expand_aliases_but(remedy, &spelt_out)
}

fn expand_aliases_but(line: &str, spared: &[String]) -> String {
    let definitions = ShellLine::parse(&variable(ALIASES).unwrap_or_default()).commands;
    let mut aliases: Vec<Alias> = definitions.iter().filter_map(Alias::of).collect();
    aliases.retain(|alias| !alias.only_adds_colour() && !spared.iter().any(|name| name == alias.name));
    // After one that ends in a space, such as `sudo='sudo '`, the next word is expanded too.
    let prefixes: Vec<&str> = aliases.iter().filter(|it| it.value.ends_with(' ')).map(|it| it.name).collect();
    let mut line = line.to_owned();
    loop {
        let commands = ShellLine::parse(&line).commands;
        let uses_of = |alias: &Alias| {
            let mut uses: Vec<&ShellWord> = Vec::new();
            for words in commands.iter().map(SimpleCommand::called) {
                let programs = 1 + words.iter().take_while(|word| prefixes.contains(&word.text.as_str())).count();
                let places = words.iter().take(if alias.is_global { words.len() } else { programs });
                uses.extend(places.filter(|word| line[word.span.clone()] == *alias.name));
            }
            uses
        };
        let Some(index) = aliases.iter().position(|alias| !uses_of(alias).is_empty()) else { return line };
        // Each expands once, so that `ls='ls -F'` ends.
        let alias = aliases.swap_remove(index);
        for word in uses_of(&alias).into_iter().rev() {
            line.replace_range(word.span.clone(), alias.value);
        }
    }
}

/// Has the user's shell repeat the effects and remember the line that worked. False if no hook is listening.
pub fn reply(report: &RepairReport) -> Result<bool> {
    let mut lines = report.shell_effects.clone();
    if let Some(line) = &report.fixed_line {
        lines.push(format!("__fixrelay_fixed {}", quote(line)));
    } else if report.has_moved_on && !is_outdated() {
        lines.push(FORGET.to_owned());
    }
    tell(&lines)
}

fn tell(lines: &[String]) -> Result<bool> {
    let Some(path) = variable(REPLY) else { return Ok(false) };
    let file = std::fs::File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{}", lines.join("\n"))).with_context(|| format!("cannot write {path}"))?;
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

//! `fixrelay fix`.

mod terminal;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};
use serde_json::json;
use terminal::RepairTerminal;

use super::common::confirm;
use super::{Common, Exit};
use crate::error::advise;
use crate::files;
use crate::repair::hook::{self, LastFailure, Shell};
use crate::repair::{
    Operator, RepairOptions, RepairOutcome, RepairReport, RepairSession, ShellRunner, command_in_log, history, shell,
    undo,
};
use crate::text::{one_line, printable};

/// Repair a failed shell command, by offline rules and then a model
#[derive(Args, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(
    after_help = "Example:\n  fixrelay fix git statsu\n  fixrelay fix --install-hook\n  fixrelay fix blame ci.log",
    disable_help_subcommand = true,
    override_usage = "fixrelay fix [OPTIONS] [--] [COMMAND]...\n       fixrelay fix blame [FILE]"
)]
pub struct Request {
    /// A program and its arguments, or a whole shell line as one argument [default: the last that failed]
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
    /// Show the remedy without applying it
    #[arg(long, global = true)]
    dry_run: bool,
    /// Use only the offline rules
    #[arg(long, global = true)]
    no_llm: bool,
    /// Apply remedies without asking; a destructive or outward-acting command still needs its own yes
    #[arg(long, short)]
    yes: bool,
    /// How many remedies to try [default: 3]
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroUsize>,
    /// Take the failure's output from a file (- is standard input) instead of running the command
    #[arg(long, value_name = "FILE")]
    from_output: Option<PathBuf>,
    /// Take back the edits of the last repair in this project
    #[arg(long, group = "task", conflicts_with_all = ["command", "from_output", "dry_run"])]
    undo: bool,
    /// Define `fix` in your shell, and have it remember the last failure [default: the shell in $SHELL]
    #[arg(long, value_name = "SHELL", num_args = 0..=1, group = "task", conflicts_with_all = ["command", "dry_run"])]
    #[arg(value_parser = shell_parser())]
    #[serde(skip)]
    install_hook: Option<Option<Shell>>,
    /// Remove the hook [default: from every shell]
    #[arg(long, value_name = "SHELL", num_args = 0..=1, group = "task", conflicts_with_all = ["command", "dry_run"])]
    #[arg(value_parser = shell_parser())]
    #[serde(skip)]
    uninstall_hook: Option<Option<Shell>>,
    /// A log from elsewhere to explain
    #[arg(skip)]
    blame: Option<PathBuf>,
    #[command(subcommand)]
    #[serde(skip)]
    verb: Option<FixVerb>,
}

#[derive(Subcommand)]
enum FixVerb {
    /// Explain somebody else's log; nothing is run or changed
    Blame {
        /// The log
        #[arg(default_value = "-")]
        file: PathBuf,
    },
}

fn shell_parser() -> impl TypedValueParser<Value = Shell> {
    PossibleValuesParser::new(Shell::NAMES).map(|name| Shell::named(&name).expect("it is one of the names"))
}

pub fn run(mut request: Request, common: &Common) -> Result<Exit> {
    if let Some(shell) = request.install_hook {
        return install_hook(shell, common);
    }
    if let Some(shell) = request.uninstall_hook {
        return uninstall_hook(shell, common);
    }
    request.blame = request.verb.take().map(|FixVerb::Blame { file }| file);
    let request = common.request(request)?;
    let here = std::env::current_dir().context("cannot find the current folder")?;
    if request.undo {
        let restored = undo::undo(&here)?;
        let lines = restored.iter().map(|path| format!("restored {}\n", one_line(&path.to_string_lossy())));
        common.print(&json!({ "restored": restored }), |_| lines.collect())?;
        return Ok(Exit::Done);
    }

    let output = request.blame.as_ref().or(request.from_output.as_ref()).map(|path| read_log(path)).transpose()?;
    let Some((last, shell)) = choose_command(&request, output.as_deref())? else { return Ok(Exit::Failed) };
    let is_local = request.blame.is_none();
    let dry_run = request.dry_run || !is_local;
    let attempts = request.attempts.map_or(3, NonZeroUsize::get);
    let is_attended = !common.wants_json() && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let folder = last.folder.unwrap_or(here.clone());
    let mut terminal = RepairTerminal::new(request.yes, dry_run, common.wants_json());
    if request.command.is_empty() && output.is_none() {
        let place = if folder.canonicalize().is_ok_and(|it| it == here) {
            String::new()
        } else {
            format!(" (in {})", folder.display())
        };
        terminal.note(&format!("$ {}{place}", last.command));
    }
    let options = RepairOptions { dry_run, use_model: !request.no_llm, attempts, is_local };
    let session = RepairSession::new(ShellRunner::new(folder, shell, is_attended)?, options, &mut terminal);
    let report = session.repair(&hook::expand_aliases(&last.command), output.as_deref(), last.exit_code);
    terminal.end_line();
    let report = report?;
    if !hook::reply(&report.shell_effects, report.fixed_line.as_deref())? && !report.shell_effects.is_empty() {
        let effects = report.shell_effects.join(" && ");
        terminal.note(&format!("your own shell is unchanged: run `{effects}` there, or see --install-hook"));
    }
    common.print(&report, |report: &RepairReport| {
        printable(report.message.as_deref().unwrap_or_default()).into_owned()
    })?;
    Ok(if report.outcome == RepairOutcome::NotFixed && !dry_run { Exit::Failed } else { Exit::Done })
}

/// The command and the shell that it was written for, or `None` if the user will not have it run.
fn choose_command(request: &Request, output: Option<&str>) -> Result<Option<(LastFailure, Option<PathBuf>)>> {
    let given = |command: &str| LastFailure { command: command.to_owned(), exit_code: None, folder: None };
    let chosen = |last| Ok(Some((last, hook::calling_shell())));
    let (last, shell) = match (&request.command[..], output) {
        ([line], _) if line.trim().is_empty() => bail!("the command is empty"),
        ([line], _) if !Path::new(line).is_file() => return chosen(given(line)),
        ([_, ..], _) => return chosen(given(&shell::join(request.command.iter().map(String::as_str)))),
        // What a log says was run is only good for explaining it.
        ([], Some(log)) if request.blame.is_some() || request.dry_run => {
            return chosen(given(command_in_log(log).unwrap_or_default()));
        }
        ([], Some(_)) => return chosen(given("")),
        ([], None) => match (hook::last_failure(), Shell::current()) {
            (Some(last), _) if last.exit_code.is_some() => return chosen(last),
            (Some(last), _) => (last, hook::calling_shell()),
            (None, Some((shell, path))) if let Some(command) = history::last_command(shell)? => {
                (given(&command), Some(path))
            }
            _ => return Err(advise("no failed command is known", "name one, or run `fixrelay fix --install-hook`")),
        },
    };
    // A history does not say whether a command failed, so even --yes does not run it unseen.
    let shown = format!("the last command in your history is: {}", one_line(&last.command));
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Err(advise(shown, "it is not run without a yes at a terminal; name it: fixrelay fix -- COMMAND"));
    }
    Ok(confirm(&format!("{shown}\nRun it again?"))?.then_some((last, shell)))
}

/// Unlike a file that a user wrote, a log may hold bytes that are not text.
fn read_log(path: &Path) -> Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true if std::io::stdin().is_terminal() => return Err(advise("no log is given", "name a file, or pipe one in")),
        true => std::io::stdin().take(files::INPUT_LIMIT + 1).read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|file| file.take(files::INPUT_LIMIT + 1).read_to_end(&mut bytes)),
    };
    if read.with_context(|| format!("cannot read {}", path.display()))? as u64 > files::INPUT_LIMIT {
        let cause = format!("{} is over the limit of {} MiB", path.display(), files::INPUT_LIMIT >> 20);
        return Err(advise(cause, "pipe its end in with `tail`"));
    }
    Ok(files::decode(&bytes).0.into_owned())
}

fn install_hook(shell: Option<Shell>, common: &Common) -> Result<Exit> {
    let shell = shell.or(Shell::current().map(|(shell, _)| shell));
    let shell = shell.ok_or_else(|| advise("$SHELL is not bash, zsh or fish", "name one: --install-hook zsh"))?;
    let script = hook::install(shell)?;
    let source = format!("source {}", shell::quote(&script.to_string_lossy()));
    common.print(&json!({ "shell": shell, "script": script }), |_| {
        format!("`fix` is defined in new shells; in this one, run: {source}")
    })?;
    Ok(Exit::Done)
}

fn uninstall_hook(shell: Option<Shell>, common: &Common) -> Result<Exit> {
    let mut removed = false;
    for shell in shell.map_or(vec![Shell::Bash, Shell::Zsh, Shell::Fish], |shell| vec![shell]) {
        removed |= hook::uninstall(shell)?;
    }
    let text = if removed { "the hook is removed from new shells" } else { "the hook was not installed" };
    common.print(&json!({ "removed": removed }), |_| text.to_owned())?;
    Ok(Exit::Done)
}

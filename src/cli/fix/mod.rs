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
use terminal::{RepairTerminal, can_ask};

use super::{Common, Exit};
use crate::error::advise;
use crate::files;
use crate::repair::hook::{self, Shell};
use crate::repair::{
    Operator, RepairOptions, RepairOutcome, RepairReport, RepairSession, RepairSubject, ShellRunner, command_in_log,
    recall, shell, undo,
};
use crate::text::{one_line, printable};

const DEFAULT_ATTEMPTS: usize = 3;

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
    /// Show the remedy without applying it, and run nothing that has side effects
    #[arg(long, global = true)]
    dry_run: bool,
    /// Use only the offline rules
    #[arg(long, global = true)]
    no_llm: bool,
    /// Apply remedies that are known to be harmless without asking; any other still needs a yes at a terminal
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
    hook::forget_if_line_is_shared()?;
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
    let subject = choose_subject(&request, output)?;
    let (folder, shell) = match &subject {
        RepairSubject::Recalled(recalled) => (recalled.folder.clone().unwrap_or(here), recalled.shell.clone()),
        RepairSubject::Named { .. } => (here, hook::calling_shell()),
    };
    let is_local = request.blame.is_none();
    let dry_run = request.dry_run || !is_local;
    let attempts = request.attempts.map_or(DEFAULT_ATTEMPTS, NonZeroUsize::get);
    let is_attended = !common.wants_json() && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let mut terminal = RepairTerminal::new(dry_run, common.wants_json());
    if hook::is_outdated() {
        terminal.note("your shell's hook is out of date: run `fixrelay fix --install-hook`, and open a new shell");
    }
    let options = RepairOptions { dry_run, yes: request.yes, use_model: !request.no_llm, attempts, is_local };
    let report =
        RepairSession::new(ShellRunner::new(folder, shell, is_attended)?, options, &mut terminal).repair(&subject);
    terminal.end_line();
    let report = report?;
    if !hook::reply(&report)? && !report.shell_effects.is_empty() {
        let effects = report.shell_effects.join(" && ");
        terminal.note(&format!("your own shell is unchanged: run `{effects}` there, or see --install-hook"));
    }
    common.print(&report, |report: &RepairReport| {
        printable(report.message.as_deref().unwrap_or_default()).into_owned()
    })?;
    Ok(if report.outcome == RepairOutcome::NotFixed && !dry_run { Exit::Failed } else { Exit::Done })
}

fn choose_subject(request: &Request, output: Option<String>) -> Result<RepairSubject> {
    let line = match (&request.command[..], &output) {
        ([line], _) if line.trim().is_empty() => bail!("the command is empty"),
        ([line], _) if !Path::new(line).is_file() => line.clone(),
        ([_, ..], _) => shell::join(request.command.iter().map(String::as_str)),
        // What a log says was run is only good for explaining it.
        ([], Some(log)) if request.blame.is_some() || request.dry_run => {
            command_in_log(log).unwrap_or_default().to_owned()
        }
        ([], Some(_)) => String::new(),
        ([], None) => {
            let recalled = recall::last_command()?;
            if !recalled.is_certain && !can_ask() {
                let cause = format!("the last command in your history is: {}", one_line(&recalled.line));
                return Err(advise(
                    cause,
                    "it is not run without a yes at a terminal; name it: fixrelay fix -- COMMAND",
                ));
            }
            return Ok(RepairSubject::Recalled(recalled));
        }
    };
    Ok(RepairSubject::Named { line: hook::expand_aliases(&line), output })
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

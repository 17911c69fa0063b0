//! The offline rules. Those that need only match and fill in are data, in `table.toml`.

mod advice;
mod git;
mod invocation;
mod known;
mod node;
mod paths;
mod pattern;
mod permission;
mod program;
mod python;
mod table;
mod words;

use anyhow::Result;
use invocation::Invocation;

use super::shell::{ShellLine, SimpleCommand};
use super::{Action, FailedCommand, Remedy, RemedySource, guard};

/// From the most specific to the most general.
const RULES: &[fn(&Invocation) -> Option<Remedy>] = &[
    program::pasted,
    permission::not_executable,
    program::not_found,
    node::missing_script,
    node::missing_module,
    python::mistyped_module,
    python::missing_module,
    python::missing_distribution,
    python::no_environment,
    git::unknown_name,
    git::unquoted_message,
    git::no_upstream,
    git::no_tracking,
    paths::wrong_folder,
    paths::missing_folder,
    paths::mistyped,
    words::make_target,
    words::misplaced,
    advice::did_you_mean,
    words::unknown_option,
    words::unknown_subcommand,
    advice::run_this,
    permission::needs_root,
];

pub struct Rules {
    table: table::RuleTable,
}

impl Rules {
    pub fn load() -> Result<Rules> {
        Ok(Rules { table: table::RuleTable::load()? })
    }

    /// The best remedy not tried yet. One from [`RemedySource::None`] names a cause that has no safe remedy.
    pub fn suggest(&self, failure: &FailedCommand, tried: &[Action]) -> Option<Remedy> {
        let mut commands = ShellLine::parse(&failure.command).commands;
        if commands.is_empty() {
            commands.push(SimpleCommand::default());
        }
        let output = pattern::Transcript::new(&failure.output);
        let calls: Vec<Invocation> =
            commands.iter().map(|command| Invocation::new(failure, &output, command)).collect();
        let coded = RULES.iter().flat_map(|rule| calls.iter().filter_map(rule));
        self.table.remedies(&calls).chain(coded).find(|remedy| {
            let is_bad = |command: &str| {
                command == failure.command
                    || command.contains(|c: char| c.is_control() && !failure.command.contains(c))
                    || guard::is_forbidden(command, &failure.command)
            };
            !tried.contains(&remedy.action) && !remedy.action.command().is_some_and(is_bad)
        })
    }
}

/// The command that a log shows after a prompt, or as a step of a GitHub workflow.
pub fn command_in_log(log: &str) -> Option<&str> {
    log.lines().rev().find_map(|line| line.strip_prefix("$ ").or_else(|| Some(line.split_once("##[group]Run ")?.1)))
}

fn remedy(explanation: impl Into<String>, action: Action) -> Option<Remedy> {
    Some(Remedy { source: RemedySource::Rule, explanation: explanation.into(), action })
}

/// Names the cause, and keeps the more general rules from guessing.
fn no_remedy(explanation: impl Into<String>) -> Option<Remedy> {
    Some(Remedy { source: RemedySource::None, explanation: explanation.into(), action: Action::Info(String::new()) })
}

//! The offline rules. Those that need only match and fill in are data, in `table.toml`.

mod advice;
mod cargo;
mod foresight;
mod git;
mod git_sync;
mod invocation;
mod known;
mod node;
mod packages;
mod paths;
mod pattern;
mod permission;
mod program;
mod python;
mod table;
mod tasks;
mod typing;
mod words;

use anyhow::Result;
pub use foresight::COMMAND_NOT_FOUND;
use invocation::Invocation;
use pattern::Transcript;

use super::chain::Chain;
use super::run::NOT_FOUND;
use super::safety::protections;
use super::{Action, FailedCommand, Remedy, RemedySource, hook};

/// A rule, and the test of whether its cause is confirmed in the sense of [`Remedy::is_confirmed`].
type CodedRule = (fn(&Invocation) -> Option<Remedy>, fn(&Invocation) -> bool);

/// From the most specific to the most general.
const RULES: &[CodedRule] = &[
    (typing::pasted_prompt, is_foreseen),
    (typing::typographic_marks, is_foreseen),
    (typing::unclosed_quote, is_foreseen),
    (typing::pasted_address, is_foreseen),
    (permission::not_executable, is_foreseen),
    (program::not_found, is_foreseen),
    (program::not_found_in_script, program::is_missing_everywhere),
    (node::missing_script, |call| is_foreseen(call) || node::lacks_run(call)),
    (node::missing_extension, node::is_import_of_the_entry),
    (node::missing_module, node::lacks_packages),
    (packages::missing_version, never),
    (python::mistyped_module, never),
    (python::relative_import, never),
    (python::missing_module, python::lacks_requirement),
    (python::missing_distribution, never),
    (python::no_environment, never),
    (cargo::missing_subcommand, never),
    (cargo::option_of_the_program, always),
    (git_sync::changes_in_the_way, |call| git::speaks_alone(call) && git_sync::is_still_to_do(call)),
    (git::zero_for_dash, never),
    (git::branch_exists, git::speaks_alone),
    (git::unknown_remote, git::speaks_alone),
    (git::address_of_no_remote, git::speaks_alone),
    (git::unusable_branch, git::speaks_alone),
    (git_sync::nothing_to_push, never),
    (git::unknown_name, git::speaks_alone),
    (git_sync::unfetched_branch, git::speaks_alone),
    (git::new_branch, |call| git::speaks_alone(call) && git::remotes(call).is_empty()),
    (git::unquoted_message, git::speaks_alone),
    (git::option_after_path, git::speaks_alone),
    (git_sync::no_upstream, is_foreseen),
    (git_sync::no_tracking, git::speaks_alone),
    (git_sync::rejected_push, git::speaks_alone),
    (git_sync::no_repository, never),
    (typing::doubled_program, always),
    (paths::wrong_folder, paths::is_outside_its_project),
    (paths::needs_recursion, |call| call.tool == "mkdir"),
    (paths::missing_folder, always),
    (paths::folder_for_file, paths::names_a_folder),
    (paths::swapped, always),
    (paths::mistyped, paths::names_a_missing_path),
    (paths::web_address, never),
    (tasks::mistyped, tasks::is_not_in_makefile),
    (words::misplaced, git::speaks_alone),
    (words::known_slip, always),
    (words::long_help, never),
    (words::unfinished_substitution, never),
    (advice::did_you_mean, never),
    (words::unknown_option, |call| git::speaks_alone(call) || words::is_not_in_help(call)),
    (words::unknown_subcommand, never),
    (tasks::listed, never),
    (advice::run_this, never),
    (permission::refuses_root, never),
    (permission::needs_root, never),
    (typing::stray_key, never),
];

/// For a rule that itself checks its cause, in the files or in our own lists, and takes no word from the output.
fn always(_: &Invocation) -> bool {
    true
}

fn never(_: &Invocation) -> bool {
    false
}

fn is_foreseen(call: &Invocation) -> bool {
    foresight::complaint(call).is_some()
}

pub(super) struct Rules {
    table: table::RuleTable,
}

impl Rules {
    pub fn load() -> Result<Rules> {
        Ok(Rules { table: table::RuleTable::load()? })
    }

    /// The best remedy not tried yet. One from [`RemedySource::None`] names a cause that has no safe remedy.
    pub fn suggest(&self, failure: &FailedCommand, tried: &[Action]) -> Option<Remedy> {
        // Its complaint may have gone to a file, and the shell's may be in another language.
        if (failure.output.trim().is_empty() || failure.exit_code == Some(NOT_FOUND))
            && let Some(output) = foresee(failure)
        {
            return self.best(&FailedCommand { output, ..failure.clone() }, tried);
        }
        let mut remedy = self.best(failure, tried)?;
        // git passes on whatever a server says.
        if remedy.is_confirmed && failure.output.contains("remote:") {
            let own_lines: Vec<&str> = failure.output.lines().filter(|line| !line.starts_with("remote:")).collect();
            let without_server = FailedCommand { output: own_lines.join("\n"), ..failure.clone() };
            remedy.is_confirmed = self.best(&without_server, tried).as_ref() == Some(&remedy);
        }
        Some(remedy)
    }

    fn best(&self, failure: &FailedCommand, tried: &[Action]) -> Option<Remedy> {
        let (chain, output) = (Chain::of(&failure.command), Transcript::new(&failure.output));
        let calls = Invocation::all(failure, &chain, &output);
        let coded = RULES.iter().flat_map(|(rule, is_confirmed)| {
            let apply = |call| rule(call).map(|remedy| Remedy { is_confirmed: is_confirmed(call), ..remedy });
            let mut remedies: Vec<Remedy> = calls.iter().filter_map(apply).collect();
            // Of several commands, the one whose message it is has failed.
            remedies.sort_by_key(|remedy| !remedy.is_confirmed);
            remedies
        });
        let is_useful = |command: &str| {
            command != failure.remainder()
                && !command.contains(|c: char| c.is_control() && !failure.command.contains(c))
                && !protections::is_bypassed(command, &failure.command)
        };
        let mut remedies = self.table.remedies(&calls).chain(coded).map(|mut remedy| {
            if let Action::Instead(line) = &mut remedy.action {
                *line = hook::expand_new_aliases(line, &failure.command);
            }
            remedy
        });
        let remedy =
            remedies.find(|remedy| !tried.contains(&remedy.action) && remedy.action.command().is_none_or(is_useful))?;
        Some(Remedy { is_confirmed: remedy.is_confirmed && !failure.is_ambiguous(), ..remedy })
    }
}

/// What a command is sure to say, where that shows without running it.
pub(super) fn foresee(failure: &FailedCommand) -> Option<String> {
    let (chain, output) = (Chain::of(&failure.command), Transcript::new(""));
    Invocation::all(failure, &chain, &output).iter().find_map(foresight::complaint)
}

/// The command that a log shows after a prompt, or as a step of a GitHub workflow.
pub fn command_in_log(log: &str) -> Option<&str> {
    log.lines().rev().find_map(|line| line.strip_prefix("$ ").or_else(|| Some(line.split_once("##[group]Run ")?.1)))
}

fn remedy(explanation: impl Into<String>, action: Action) -> Option<Remedy> {
    Some(Remedy { source: RemedySource::Rule, explanation: explanation.into(), action, is_confirmed: false })
}

/// Names the cause, and keeps the more general rules from guessing.
fn no_remedy(explanation: impl Into<String>) -> Option<Remedy> {
    Some(Remedy { source: RemedySource::None, ..remedy(explanation, Action::Info(String::new()))? })
}

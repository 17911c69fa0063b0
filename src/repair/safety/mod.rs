//! Decides what may run without a person's yes. Whatever is not known to be safe needs one.

mod lists;
pub mod protections;

use std::path::Path;

pub use lists::FIND_TESTS;
use lists::{ANY_OPTION, HARMLESS, KnownForm, Operands, READING_PROGRAMS, SAFE_TO_REPEAT};

use super::among;
use super::chain::{Chain, ChainStep, StepKind, folder_after, resolve};
use super::project::has_package_program;
use super::shell::{ShellLine, ShellWord, SimpleCommand, subcommand_index, tool_name};
use super::spelling::slip_cost;

/// Syntax that shells read in different ways, or that can run a command where our parser sees none.
const UNCLEAR_SYNTAX: [&str; 5] = ["$'", "\\'", "${", "$[", "<<"];

/// Whether a line only reads.
pub fn is_safe_to_repeat(line: &str, folder: &Path) -> bool {
    let chain = Chain::of(line);
    chain.steps.iter().all(|step| is_listed(line, step, folder, &[SAFE_TO_REPEAT]))
}

/// Whether `--help` is known to make the program print its help and do nothing else.
pub fn has_plain_help(program: &str) -> bool {
    among(READING_PROGRAMS, program)
        || among("sort git cargo node npm pnpm yarn python python3 pip pip3 uv docker", program)
}

/// Whether `--yes` may run a line that nobody named.
pub fn is_harmless(line: &str, folder: &Path) -> bool {
    Chain::of(line).steps.iter().all(|step| is_listed(line, step, folder, &[SAFE_TO_REPEAT, HARMLESS]))
}

/// Why `--yes` is not enough for a line that repairs the step `failed`, as the end of a sentence. Its last
/// `later_steps` steps are the rest of the user's line. `approved` are the steps that the user named or agreed to.
pub fn objection(
    line: &str,
    folder: &Path,
    failed: &str,
    later_steps: usize,
    mut approved: &[String],
) -> Option<&'static str> {
    let chain = Chain::of(line);
    let first_later = chain.steps.len().saturating_sub(later_steps);
    let keeps_failed_step = (0..first_later).any(|index| is_same_job(chain.text_of(index), failed, folder));
    let mut has_guessed = false;
    for (index, step) in chain.steps.iter().enumerate() {
        let (text, folder) = (chain.text_of(index), folder_after(&line[..step.span.start], folder));
        if ShellLine::words_of(text).any(|word| among("sudo doas", tool_name(&word.text))) {
            return Some("runs as root");
        }
        if step.kind == StepKind::Compound {
            return Some("runs the whole line again, with any part of it that had worked");
        }
        // A step in front of `&&` is often a check, and a guess must not get the line past it.
        if has_guessed && index >= first_later && !is_safe_to_repeat(text, &folder) {
            return Some("is a guess, and would then run the rest of the line");
        }
        let is_approved = approved.iter().any(|named| is_same_job(text, named, &folder));
        if !is_approved && !is_harmless(text, &folder) {
            return Some("is not known to be harmless");
        }
        if step.kind == StepKind::Setting && !is_approved {
            // In another folder, even the step that failed is not the one that was named.
            (approved, has_guessed) = (&[], true);
        } else if step.kind == StepKind::Plain && index < first_later {
            has_guessed |=
                if keeps_failed_step { rearranges_work(text) } else { !is_respelling(text, failed, &folder) };
        }
    }
    None
}

/// Whether a preparation changes where the user's work is or goes. A missing folder may be a disk that is not mounted.
fn rearranges_work(step: &str) -> bool {
    let words: Vec<String> = ShellLine::words_of(step).map(|word| word.text).collect();
    match words.split_first() {
        Some((program, rest)) if program == "git" => {
            subcommand_index(rest).is_some_and(|index| among("add stash switch", &rest[index]))
        }
        first => first.is_some_and(|(program, _)| program == "mkdir"),
    }
}

/// Whether a step only reads, and is the failed one but for slips in its program, git's subcommand or options.
fn is_respelling(step: &str, failed: &str, folder: &Path) -> bool {
    let (new, old): (Vec<&str>, Vec<&str>) = (step.split(' ').collect(), failed.split(' ').collect());
    let is_same = |index: usize| {
        let is_operand = index > usize::from(new[0] == "git") && !new[index].starts_with('-');
        new[index] == old[index] || !is_operand && slip_cost(old[index], new[index]).is_some()
    };
    is_safe_to_repeat(step, folder) && new.len() == old.len() && (0..new.len()).all(is_same)
}

/// Whether a step is the named one, or the same program and arguments reached in another way.
fn is_same_job(step: &str, named: &str, folder: &Path) -> bool {
    if step == named {
        return true;
    }
    let (program, arguments) = step.split_once(' ').unwrap_or((step, ""));
    let (named_program, named_arguments) = named.split_once(' ').unwrap_or((named, ""));

    if program == "npx" && arguments == named {
        // Without a copy in the project, npx would download one.
        return has_package_program(folder, named_program);
    }
    if named.starts_with("git push") {
        return adds_only_upstream(step, named);
    }
    let is_interpreter = among("node python", tool_name(program)) && !arguments.is_empty();
    arguments == named_arguments && (is_interpreter || program.strip_prefix("./") == Some(named_program))
}

fn adds_only_upstream(step: &str, named: &str) -> bool {
    let Some((start, target)) = step.split_once(" --set-upstream ") else { return false };
    let is_two_names = target.split(' ').count() == 2 && target.split(' ').all(is_name);
    is_two_names && (start == named || start == "git push" && among("-u origin", named["git push".len()..].trim()))
}

fn is_listed(line: &str, step: &ChainStep, folder: &Path, lists: &[&[KnownForm]]) -> bool {
    let text = &line[step.span.clone()];
    let is_clear = !UNCLEAR_SYNTAX.iter().any(|mark| text.contains(mark)) && !ShellLine::parse(text).unclosed_quote;
    let is_known = |command: &SimpleCommand| {
        has_only_arguments(command) && lists.iter().copied().flatten().any(|form| fits(form, &command.words, folder))
    };
    is_clear && step.kind != StepKind::Compound && !step.commands.is_empty() && step.commands.iter().all(is_known)
}

/// The shell does nothing for the command but start it: no file is written and nothing is substituted.
fn has_only_arguments(command: &SimpleCommand) -> bool {
    // bash opens a connection for `/dev/tcp/…`.
    let is_file = |word: &ShellWord| !word.expands && (word.text == "/dev/null" || !word.text.starts_with("/dev/"));
    command.writes.iter().all(|file| file.text == "/dev/null")
        && command.reads.iter().all(is_file)
        && !command.words.iter().any(|word| word.runs_a_command)
}

fn fits(form: &KnownForm, words: &[ShellWord], folder: &Path) -> bool {
    let (program, arguments, folder) = match words {
        [git, option, elsewhere, rest @ ..] if git.text == "git" && option.text == "-C" && !elsewhere.expands => {
            (git, rest, resolve(folder, &elsewhere.text))
        }
        [python, option, pip, ..] if tool_name(&python.text) == "python" && option.text == "-m" => {
            return pip.text == "pip" && !python.expands && fits(form, &words[2..], folder);
        }
        [program, rest @ ..] => (program, rest, folder.to_owned()),
        [] => return false,
    };
    if !among(form.programs, &program.text) {
        return false;
    }
    let Some(arguments) = after_subcommand(form, arguments) else { return false };
    if form.options == ANY_OPTION {
        return true;
    }
    // A variable or a pattern could turn into any option.
    if arguments
        .iter()
        .any(|word| word.expands && (word.text.contains('$') || word.text.starts_with(['*', '?', '[', '{', '-'])))
    {
        return false;
    }
    let (options, operands): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(|word| word.text.as_str()).partition(|word| word.starts_with('-'));
    let operands_fit = match form.operands {
        Operands::Any => true,
        Operands::Names(most) => operands.len() <= most && operands.iter().copied().all(is_name),
        Operands::NoFile => {
            matches!(operands[..], [name] if is_name(name) && folder.is_dir() && !folder.join(name).exists())
        }
    };
    operands_fit && options.iter().all(|option| is_option_of(form, option))
}

fn after_subcommand<'a>(form: &KnownForm, arguments: &'a [ShellWord]) -> Option<&'a [ShellWord]> {
    if form.subcommands.is_empty() {
        return Some(arguments);
    }
    let lengths = form.subcommands.split(' ').filter_map(|entry| {
        let length = entry.split('_').count();
        arguments.get(..length)?.iter().map(|word| word.text.as_str()).eq(entry.split('_')).then_some(length)
    });
    Some(&arguments[lengths.max()?..])
}

fn is_option_of(form: &KnownForm, option: &str) -> bool {
    let name = option.split('=').next().unwrap_or(option);
    let is_listed_letter = |letter: char| letter.is_ascii_digit() || among(form.options, &format!("-{letter}"));
    among(form.options, name) || option.len() > 1 && option[1..].chars().all(|it| it != '-' && is_listed_letter(it))
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric) && word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
}

#[cfg(test)]
mod tests;

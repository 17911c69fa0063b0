//! Mistyped subcommands, options and targets, where the tool offers no correction itself.

use std::time::Duration;

use super::known::{self, look_up};
use super::pattern::mentions;
use super::{Invocation, remedy};
use crate::process::{Environment, Job};
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{closest, completion};
use crate::repair::{Remedy, among};

const COMPLAINTS: &[&str] = &[
    "unknown",
    "unrecognized",
    "unrecognised",
    "invalid",
    "illegal",
    "unexpected",
    "no such",
    "bad option",
    "is not a",
    "not defined",
    "not supported",
];

pub fn unknown_option(call: &Invocation) -> Option<Remedy> {
    let is_about_options = |line: &&str| {
        ["option", "flag", "argument", "switch", "predicate"].iter().any(|it| line.to_lowercase().contains(it))
    };
    let complaints: Vec<&str> = call.output.lines_with(COMPLAINTS).filter(is_about_options).collect();
    let options = || call.arguments.iter().filter(|word| word.text.starts_with('-') && word.text.len() > 2);
    options().next()?;
    if complaints.is_empty() {
        // These read `-message` as `-m essage`, and fail later over something else.
        let word = options().find(|word| among(known::COMMON_OPTIONS, &format!("-{}", word.text)))?;
        return add_dash(call, word).filter(|_| among("git pip docker cargo", call.tool));
    }
    if call.tool == "find" {
        let word = options().find(|word| complaints.iter().any(|line| mentions(line, &word.text)))?;
        return call.correct(word, closest(&word.text, known::FIND_TESTS.split(' '))?);
    }
    let help = format!("{}\n{}", usage_lines(call, &complaints), help(call, true));
    // git writes `--[no-]short` for both forms.
    let help = format!("{} {}", help.replace("[no-]", ""), help.replace("[no-]", "no-"));
    let listed = tokens(&help).filter(|token| token.starts_with("--"));
    let valid: Vec<&str> = listed.chain(known::COMMON_OPTIONS.split_ascii_whitespace()).collect();
    options().find_map(|word| {
        let (name, value) = word.text.split_at(word.text.find('=').unwrap_or(word.text.len()));
        let long = format!("--{}", name.trim_start_matches('-'));
        let is_named = complaints.iter().any(|line| mentions(line, name) || mentions(line, &long[2..]));
        // With one dash, a tool reads the word as letters and complains of the first that it does not know.
        if name != long && valid.contains(&long.as_str()) {
            return add_dash(call, word);
        }
        (is_named && !valid.contains(&name)).then_some(())?;
        call.correct(word, &format!("{}{value}", closest(&long, &valid)?))
    })
}

fn add_dash(call: &Invocation, word: &ShellWord) -> Option<Remedy> {
    remedy(format!("-{} takes two dashes.", word.text), call.splice(word.span.start..word.span.start, "-"))
}

pub fn unknown_subcommand(call: &Invocation) -> Option<Remedy> {
    let is_about_commands = |line: &&str| {
        ["command", "operation", "choice", "verb", "token", "value"].iter().any(|it| line.to_lowercase().contains(it))
    };
    let complaints: Vec<&str> = call.output.lines_with(COMPLAINTS).filter(is_about_commands).collect();
    let is_only_usage = complaints.is_empty()
        && (call.failure.output.to_lowercase().trim_start().starts_with("usage:")
            || call.output.says(&["code eusage"]));
    let is_blamed = |word: &&ShellWord| complaints.iter().any(|line| mentions(line, &word.text)) || is_only_usage;
    let mut path = call.tool.to_owned();
    for (depth, word) in call.subcommand_words().iter().filter(|word| !word.text.starts_with('-')).take(3).enumerate() {
        let own = known::subcommands(&path);
        path = format!("{path} {}", word.text);
        if among(own, &word.text) || !is_blamed(&word) {
            continue;
        }
        if let Some(meant) = look_up(known::SYNONYMS, &format!("{}:{}", call.tool, word.text)).filter(|_| depth == 0) {
            return remedy(format!("{} calls that {meant}.", call.tool), call.splice(word.span.clone(), meant));
        }
        let choices = complaints.iter().filter_map(|line| Some(line.split_once("choose from")?.1)).collect::<String>();
        let usage = usage_lines(call, &complaints) + &*choices;
        let known = || own.split_ascii_whitespace().chain(tokens(&usage)).filter(|token| !token.starts_with('-'));
        if known().any(|token| token == word.text) {
            continue;
        }
        let meant = closest(&word.text, known()).map(str::to_owned).or_else(|| {
            let help = help(call, depth > 0);
            let listed =
                help.lines().filter(|line| line.starts_with([' ', '\t'])).filter_map(|line| tokens(line).next());
            closest(&word.text, listed.filter(|token| !token.starts_with('-'))).map(str::to_owned)
        });
        if let Some(meant) = meant {
            return call.correct(word, &meant);
        }
    }
    None
}

/// `git git status`, `git add.` and `git commit-m`.
pub fn misplaced(call: &Invocation) -> Option<Remedy> {
    let word = call.subcommand_words().first()?;
    call.output.lines_with(COMPLAINTS).find(|line| mentions(line, &word.text))?;
    if word.text == call.tool {
        return remedy(
            format!("{} is there twice.", call.tool),
            call.splice(word.span.start..call.subcommand_words().get(1)?.span.start, ""),
        );
    }
    let (subcommand, rest) = word.text.split_at(word.text.find(['.', '-'])?);
    let is_argument = rest == "." || rest.starts_with("--") || rest.len() <= 3;
    let action = call.splice(word.span.clone(), &format!("{subcommand} {}", quote(rest)));
    remedy("A space is missing.", action).filter(|_| is_argument && among(known::subcommands(call.tool), subcommand))
}

pub fn make_target(call: &Invocation) -> Option<Remedy> {
    let word =
        call.argument(call.output.capture(&["No rule to make target '{name}'", "No rule to make target `{name}'"])?)?;
    let read = |name: &&str| crate::files::read_text(&call.path(name)).ok();
    let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(read)?;
    let rules = makefile.lines().filter(|line| line.starts_with(char::is_alphanumeric) && !line.contains('='));
    let targets: Vec<&str> =
        rules.filter_map(|line| line.split_once(':')).flat_map(|(names, _)| names.split(' ')).collect();
    let meant = closest(&word.text, &targets).or_else(|| completion(&word.text, &targets))?;
    remedy(format!("The Makefile has a target called {meant}."), call.splice(word.span.clone(), &quote(meant)))
}

/// The output without its complaints, if it shows how the tool is used.
fn usage_lines(call: &Invocation, complaints: &[&str]) -> String {
    let lines = call.output.lines().map(|(line, _)| line).filter(|line| !complaints.contains(line));
    if call.output.says(&["usage", "commands", "options"]) {
        lines.collect::<Vec<_>>().join("\n")
    } else {
        String::new()
    }
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
        .filter(|token| token.len() > 1 && !token.starts_with(char::is_uppercase))
}

/// The tool's help. A script may ignore `--help` and do its work, so only one that offers it is asked.
fn help(call: &Invocation, of_subcommand: bool) -> String {
    let is_offered = call.output.says(&["--help"]) || among("git node python pip npm pnpm yarn", call.tool);
    if !is_offered || call.failure.exit_code.is_none() {
        return String::new();
    }
    let tool = &call.words[..call.words.len() - call.arguments.len()];
    let subcommand = call.subcommand();
    let has_subcommands =
        among(known::subcommands(call.tool), subcommand) || call.output.says(&[&format!("{subcommand} --help")]);
    let subcommand = Some(subcommand).filter(|name| of_subcommand && has_subcommands && !name.is_empty());
    // For git, `--help` opens the manual.
    let argv = tool.iter().map(|word| word.text.as_str()).chain(subcommand).chain([if call.tool == "git" {
        "-h"
    } else {
        "--help"
    }]);
    let job = Job::new(argv, &call.folder).environment(Environment::Inherit).timeout(Duration::from_secs(3));
    job.merge_output().run().map(|finished| finished.stdout).unwrap_or_default()
}

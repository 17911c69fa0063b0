//! Mistyped subcommands, options and targets, where the tool offers no correction itself.

use std::time::Duration;

use super::known::{self, look_up};
use super::pattern::mentions;
use super::{Invocation, git, node, remedy};
use crate::process::{Environment, Job};
use crate::repair::project::is_installed;
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{closest, slip_cost};
use crate::repair::{Remedy, among, safety};

const HELP_TIMEOUT: Duration = Duration::from_secs(3);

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

/// A slip that our own lists explain, so that no word of the remedy comes from the output.
pub fn known_slip(call: &Invocation) -> Option<Remedy> {
    // Our lists are not complete, so the tool must have refused this very word.
    let is_refused = |word: &ShellWord| {
        let mut complaints = call.output.lines_with(COMPLAINTS).chain(call.output.lines_with(&["not found"]));
        let is_left_out_of_usage = call.output.says(&["usage"]) && !mentions(&call.failure.output, &word.text);
        is_left_out_of_usage || complaints.any(|line| mentions(line, &word.text) || line.ends_with("such subcommand"))
    };
    if let Some((word, meant)) = subcommand_slip(call).filter(|(word, _)| is_refused(word)) {
        if slip_cost(&word.text, meant).is_none() {
            return remedy(format!("{} calls that {meant}.", call.tool), call.with_word(word, meant));
        }
        return call.correct(word, meant);
    }
    // With one dash, `-message` is read as `-m essage`, and the complaint is about something else.
    let (word, meant) = option_slip(call)?;
    if meant[1..] == word.text { add_dash(call, word) } else { call.correct(word, meant).filter(|_| is_refused(word)) }
}

/// A word in the place of a subcommand that is none, and the subcommand that was meant.
pub fn subcommand_slip<'a>(call: &Invocation<'a>) -> Option<(&'a ShellWord, &'static str)> {
    let mut path = call.tool.to_owned();
    for word in call.subcommand_words().iter().take(2).take_while(|word| !word.text.starts_with('-')) {
        let (own, typed) = (known::subcommands(&path), word.text.as_str());
        if among(own, typed) {
            path = format!("{path} {typed}");
            continue;
        }
        let synonym = look_up(known::SYNONYMS, &format!("{}:{typed}", path.replace(' ', "_")));
        let meant = synonym.or_else(|| closest(typed, own.split_ascii_whitespace()))?;
        return (!is_added_by_user(call, typed)).then_some((word, meant));
    }
    None
}

/// Whether a subcommand is a plug-in, an alias or a script.
fn is_added_by_user(call: &Invocation, name: &str) -> bool {
    let is_alias = || git::checkout(call).is_some_and(|checkout| checkout.setting(&format!("alias.{name}")).is_some());
    let is_cargo_alias = || {
        let homes = call.folder.ancestors().map(|folder| folder.join(".cargo"));
        let mut homes = homes.chain(dirs::home_dir().map(|home| home.join(".cargo")));
        homes.any(|home| crate::files::read_text(&home.join("config.toml")).is_ok_and(|text| mentions(&text, name)))
    };
    is_installed(&format!("{}-{name}", call.tool))
        || call.tool == "git" && is_alias()
        || call.tool == "cargo" && is_cargo_alias()
        || node::has_script(call, name)
}

/// A common option with one dash, or with two letters swapped or one left out.
pub fn option_slip<'a>(call: &Invocation<'a>) -> Option<(&'a ShellWord, &'static str)> {
    // Other tools hand options on to a program, or ignore those that they do not know.
    let is_dockers_own = call.tool == "docker" && !among("run exec compose", call.subcommand());
    if !among("git pip cargo", call.tool) && !is_dockers_own {
        return None;
    }
    let options = || known::COMMON_OPTIONS.split_ascii_whitespace();
    call.arguments.iter().take_while(|word| word.text != "--").find_map(|word| {
        let typed = word.text.as_str();
        if let Some(long) = options().find(|long| long[1..] == *typed && typed.len() > "-rm".len()) {
            return Some((word, long));
        }
        // git takes the start of an option for the whole.
        if !typed.starts_with("--") || options().any(|long| long.starts_with(typed)) {
            return None;
        }
        let meant = closest(typed, options())?;
        let is_one_slip = strsim::damerau_levenshtein(typed, meant) == 1;
        let has_no_new_letter = typed.chars().all(|letter| meant.contains(letter)) && typed.len() <= meant.len();
        (is_one_slip && has_no_new_letter).then_some((word, meant))
    })
}

pub fn is_reading(call: &Invocation) -> bool {
    safety::is_safe_to_repeat(call.text(), &call.folder)
}

/// Whether a program that only reads was given a long option that its own help does not have.
pub fn is_not_in_help(call: &Invocation) -> bool {
    // git's help leaves many out.
    if call.tool == "git" || !is_reading(call) {
        return false;
    }
    let help = help(call, false);
    let words = call.arguments.iter().take_while(|word| word.text != "--");
    let mut names = words.filter_map(|word| word.text.split('=').next());
    help.contains("--help") && names.any(|name| name.starts_with("--") && !help.contains(name))
}

pub fn unknown_option(call: &Invocation) -> Option<Remedy> {
    let is_about_options = |line: &&str| {
        ["option", "flag", "argument", "switch", "predicate"].iter().any(|it| line.to_lowercase().contains(it))
    };
    let complaints: Vec<&str> = call.output.lines_with(COMPLAINTS).filter(is_about_options).collect();
    let options = || call.arguments.iter().filter(|word| word.text.starts_with('-') && word.text.len() > 2);
    if options().next().is_none() || complaints.is_empty() {
        return None;
    }
    if call.tool == "find" {
        let word = options().find(|word| complaints.iter().any(|line| mentions(line, &word.text)))?;
        return call.correct(word, closest(&word.text, safety::FIND_TESTS.split(' '))?);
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
        if !is_named || valid.contains(&name) {
            return None;
        }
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

/// `git add.` and `git commit-m`.
pub fn misplaced(call: &Invocation) -> Option<Remedy> {
    let word = call.subcommand_words().first()?;
    call.output.lines_with(COMPLAINTS).find(|line| mentions(line, &word.text))?;
    let (subcommand, rest) = word.text.split_at(word.text.find(['.', '-'])?);
    let is_argument = rest == "." || rest.starts_with("--") || rest.len() <= 3;
    let action = call.with_word(word, &format!("{subcommand} {}", quote(rest)));
    remedy("A space is missing.", action).filter(|_| is_argument && among(known::subcommands(call.tool), subcommand))
}

pub fn long_help(call: &Invocation) -> Option<Remedy> {
    let word = call.argument("-h").filter(|_| call.arguments.len() == 1 && call.output.says(&["--help"]))?;
    remedy(format!("{} shows its help for --help.", call.tool), call.with_word(word, "--help"))
}

/// `sed s/a/b`.
pub fn unfinished_substitution(call: &Invocation) -> Option<Remedy> {
    if call.tool != "sed" || !call.output.says(&["unterminated `s' command", "unterminated substitute"]) {
        return None;
    }
    let start = call.command.span.start;
    let mut command = call.text().to_owned();
    for word in call.arguments.iter().rev() {
        let script = word.text.strip_prefix("-e").unwrap_or(&word.text).replace("\\/", "");
        if script.starts_with("s/") && script.matches('/').count() == 2 {
            let is_quoted = call.typed(word.span.clone()).ends_with(['\'', '"']);
            command.insert(word.span.end - start - usize::from(is_quoted), '/');
        }
    }
    remedy("The substitution lacks its closing slash.", call.with_command(&command))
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

/// The help of a tool that is known to do nothing else when asked for it.
fn help(call: &Invocation, of_subcommand: bool) -> String {
    let tool = &call.words[..call.words.len() - call.arguments.len()];
    if !call.failure.was_run || !safety::has_plain_help(call.program()) || !safety::has_plain_help(call.tool) {
        return String::new();
    }
    let mut argv: Vec<&str> = tool.iter().map(|word| word.text.as_str()).collect();
    // `yarn test --help` runs the script.
    if of_subcommand && among(known::subcommands(call.tool), call.subcommand()) && !among("pnpm yarn", call.tool) {
        argv.push(call.subcommand());
    }
    // For git, `--help` opens the manual.
    argv.push(if call.tool == "git" { "-h" } else { "--help" });
    let job = Job::new(argv, &call.folder).environment(Environment::Inherit).timeout(HELP_TIMEOUT);
    job.merge_output().run().map(|finished| finished.stdout).unwrap_or_default()
}

//! git failures whose remedy depends on the repository's branches, remotes and files.

use super::{Invocation, known, paths, remedy};
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{closest, completion, only, slip_cost};
use crate::repair::{Remedy, among};
use crate::repo::Repository;

const TRUNKS: [(&str, &str); 2] = [("master", "main"), ("main", "master")];

/// When one of these fails, it has shown no file's content and run no program but a hook.
const PLAIN_SUBCOMMANDS: &str = "status add commit push pull fetch checkout switch restore branch merge rebase \
    cherry-pick revert stash remote mv log show blame diff";
/// With one of these it may have.
const RELAYING_OPTIONS: &str = "--exit-code --check --no-index --exec -x";

/// Whether the output can hold only git's own words, apart from the lines that it marks as a server's.
pub fn speaks_alone(call: &Invocation) -> bool {
    let relays = |word: &ShellWord| among(RELAYING_OPTIONS, word.text.split('=').next().unwrap_or_default());
    // A setting or a variable can bring in hooks or another repository.
    let has_plain_start = call.head() == "git"
        || call.head().starts_with("git -C ") && call.subcommand_words().len() + 2 == call.arguments.len();
    has_plain_start
        && call.is_only_suspect()
        && among(PLAIN_SUBCOMMANDS, call.subcommand())
        && !call.arguments.iter().any(relays)
        && checkout(call).is_some_and(|checkout| !checkout.has_hooks())
}

/// The argument that git knows as neither a branch, a tag nor a path.
fn unknown_argument<'a>(call: &Invocation<'a>) -> Option<&'a ShellWord> {
    let name = call.output.capture(&[
        "pathspec ':({}){name}' did not match",
        "pathspec '{name}' did not match",
        "bad source, source={name}, destination",
        "no branch named '{name}'",
        "invalid reference: {name}",
        "src refspec {name} does not match",
        "couldn't find remote ref {name}",
        "merge: {name} - not something we can merge",
        "invalid upstream '{name}'",
        "ambiguous argument '{name}'",
        "bad revision '{name}'",
        "no such path '{name}'",
        "branch '{name}' not found",
        "not a valid object name: '{name}'",
        "fatal: '{name}' is not a commit",
    ])?;
    call.argument(name).filter(|_| call.tool == "git")
}

pub fn unknown_name(call: &Invocation) -> Option<Remedy> {
    let word = unknown_argument(call)?;
    let (name, subcommand) = (word.text.as_str(), call.subcommand());
    if call.path(name).exists() && among("commit stash submodule", subcommand) {
        return remedy(
            format!("git does not track {name} yet."),
            call.preceded_by(&format!("git add -- {}", quote(name))),
        );
    }
    // A guess must not decide what gets deleted.
    if call.arguments.iter().any(|word| among("-d -D --delete", &word.text)) || among("rm clean", subcommand) {
        return None;
    }
    if among("add commit stash mv restore blame", subcommand) {
        return call.correct(word, &paths::meant_path(call, name, false)?);
    }
    let mut names = branches(call);
    // Only `checkout` and `switch` look for a short name among the remotes' branches.
    let on_a_remote =
        remotes(call).into_iter().map(|remote| format!("{remote}/{name}")).filter(|it| names.contains(it));
    if let Some(meant) = only(on_a_remote).filter(|_| among("merge rebase log diff show", subcommand)) {
        return remedy(format!("{name} is only on the remote."), call.with_word(word, &quote(&meant)));
    }
    names.retain(|other| other != name);
    let other_trunk = TRUNKS.iter().find(|(typed, _)| name.split(['/', '.', '~', '^']).any(|part| part == *typed));
    if let Some((typed, meant)) = other_trunk
        && (names.iter().any(|it| it == meant) || checkout(call).is_none())
    {
        let action = call.with_word(word, &quote(&name.replacen(typed, meant, 1)));
        return remedy(format!("The main branch here is {meant}, not {typed}."), action);
    }
    if let Some(meant) = meant_name(call, name, &names) {
        return call.correct(word, &meant);
    }
    call.correct(word, &paths::meant_path(call, name, false).filter(|_| among("diff log show", subcommand))?)
}

fn meant_name(call: &Invocation, name: &str, names: &[String]) -> Option<String> {
    if let Some((from, to)) = name.split_once("..") {
        let mend = |end: &str| match closest(end, names) {
            Some(meant) if !names.iter().any(|it| it == end) => meant.clone(),
            _ => end.to_owned(),
        };
        return Some(format!("{}..{}", mend(from), mend(to))).filter(|range| range != name);
    }
    let verbs = known::subcommands(&format!("git {}", call.subcommand())).split_ascii_whitespace();
    let trunk =
        TRUNKS.iter().find(|(typed, meant)| slip_cost(name, typed).is_some() && names.iter().any(|it| it == meant));
    let by_last_part = names.iter().filter(|it| it.ends_with(&format!("/{name}")) && !it.starts_with("origin/"));
    let meant = (closest(name, names).map(String::as_str))
        .or_else(|| closest(name, verbs))
        .or(trunk.map(|(_, meant)| *meant))
        .or_else(|| completion(name, names).or_else(|| only(by_last_part)).map(String::as_str));
    meant.map(str::to_owned)
}

/// The name in `git checkout NAME` or `git switch NAME`, if nothing here is called that.
pub fn missing_branch<'a>(call: &Invocation<'a>) -> Option<&'a ShellWord> {
    let is_plain_switch = among("checkout switch", call.subcommand()) && call.subcommand_words().len() == 2;
    // `app.js` is a file, and `release-1.2` a branch.
    let has_extension = |name: &str| name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    unknown_argument(call)
        .filter(|word| is_plain_switch && !has_extension(&word.text) && !call.path(&word.text).exists())
}

pub fn new_branch(call: &Invocation) -> Option<Remedy> {
    let word = missing_branch(call)?;
    let option = if call.subcommand() == "checkout" { "-b" } else { "-c" };
    remedy(format!("There is no branch {}; this creates it.", word.text), call.insert_before(word, option))
}

pub fn branch_exists(call: &Invocation) -> Option<Remedy> {
    let word = call.argument(call.output.capture(&["a branch named '{name}' already exists"])?)?;
    let verb = if call.subcommand() == "checkout" { "checkout" } else { "switch" };
    let line = format!("{} {verb} {}", call.head(), call.typed(word.span.clone()));
    let is_renaming = call.arguments.iter().any(|word| among("-m --move", &word.text));
    remedy(format!("The branch {} exists already.", word.text), call.with_command(&line))
        .filter(|_| call.tool == "git" && !is_renaming)
}

/// A name that no branch can have, or the deletion of the branch that is checked out.
pub fn unusable_branch(call: &Invocation) -> Option<Remedy> {
    if call.tool != "git" {
        return None;
    }
    if let Some(name) = call.output.capture(&["'{name}' is not a valid branch name"]) {
        let word = call.argument(name).filter(|_| name.contains(' '))?;
        return remedy("A branch's name cannot hold spaces.", call.with_word(word, &quote(&name.replace(' ', "-"))));
    }
    let name = &call.argument(call.output.capture(&["cannot delete branch '{name}'"])?)?.text;
    let trunk = branches(call).into_iter().find(|branch| among("main master", branch) && branch != name)?;
    remedy(format!("You are on {name}."), call.preceded_by(&format!("{} switch {trunk}", call.head())))
        .filter(|_| current_branch(call).as_ref() == Some(name))
}

/// `git branch 0a`: the key for `-` is next to that for `0`.
pub fn zero_for_dash(call: &Invocation) -> Option<Remedy> {
    let word = call.subcommand_words().get(1).filter(|_| call.is("git", "branch"))?;
    let letter = word.text.strip_prefix('0').filter(|rest| rest.len() == 1 && rest.starts_with(char::is_alphabetic))?;
    call.correct(word, &format!("-{letter}"))
}

pub fn address_of_no_remote(call: &Invocation) -> Option<Remedy> {
    let set_url = call.argument("set-url").filter(|_| call.tool == "git" && call.output.says(&["no such remote"]))?;
    remedy("There is no such remote yet.", call.splice(set_url.span.clone(), "add"))
}

pub fn unknown_remote(call: &Invocation) -> Option<Remedy> {
    let name = call.output.capture(&["'{name}' does not appear to be a git repository", "No such remote{}'{name}'"])?;
    let word = call.argument(name).filter(|_| call.tool == "git")?;
    if let Some(meant) = closest(name, remotes(call)) {
        return call.correct(word, &meant);
    }

    if let Some((remote, branch)) = name.split_once('/')
        && remotes(call).iter().any(|it| it == remote)
    {
        let action = call.with_word(word, &format!("{} {}", quote(remote), quote(branch)));
        return remedy("The remote and the branch are two arguments.", action);
    }
    let action = call.insert_before(word, &quote(&main_remote(call)?));
    remedy("The remote comes before the branch.", action).filter(|_| branches(call).contains(&word.text))
}

/// `git commit -m fix the bug`, `git commit "fix the bug"` and `git stash half done`.
pub fn unquoted_message(call: &Invocation) -> Option<Remedy> {
    let words = call.subcommand_words().get(1..)?;
    if call.is("git", "stash") && call.output.says(&["usage: git stash", "subcommand wasn't specified"]) {
        let (first, verbs) = (&words.first()?.text, known::subcommands("git stash"));
        let is_verb = among(verbs, first) || closest(first, verbs.split(' ')).is_some();
        return quote_message(call, words, "push -m ").filter(|_| !is_verb);
    }
    if !call.is("git", "commit") || !call.output.says(&["did not match any file", "with -a does not make sense"]) {
        return None;
    }
    let Some(option) = words.iter().position(|word| among("-m -am --message", &word.text)) else {
        let message = words.iter().find(|word| word.text.contains(' '))?;
        return remedy("The message needs -m.", call.insert_before(message, "-m"));
    };
    let message = &words[option + 1..];
    let is_bare = message.first().is_some_and(|first| call.typed(first.span.clone()) == first.text);
    quote_message(call, message, "").filter(|_| is_bare)
}

fn quote_message(call: &Invocation, words: &[ShellWord], options: &str) -> Option<Remedy> {
    let words: Vec<&ShellWord> = words.iter().take_while(|word| !word.text.starts_with('-')).collect();
    let span = words.first()?.span.start..words.last()?.span.end;
    let message = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    remedy("The message must be one argument.", call.splice(span, &format!("{options}{}", quote(&message))))
}

/// `git log app.js -p`.
pub fn option_after_path(call: &Invocation) -> Option<Remedy> {
    let name = call.output.capture(&["option '{name}' must come before", "bad flag '{name}' used after filename"])?;
    let option = call.argument(name).filter(|_| call.tool == "git")?;
    let words = call.subcommand_words().get(1..)?;
    let before = &words[..words.iter().position(|word| word.span == option.span)?];
    let mut operands = before.iter().filter(|word| !word.text.starts_with('-'));
    let path = operands.clone().find(|word| call.path(&word.text).exists()).or_else(|| operands.next_back())?;
    let paths = call.typed(path.span.start..option.span.start).trim_end();
    let moved = format!("{} {paths}", call.typed(option.span.clone()));
    remedy("Options come before paths.", call.splice(path.span.start..option.span.end, &moved))
}

pub fn checkout(call: &Invocation) -> Option<Repository> {
    let elsewhere = call.arguments.first().filter(|word| word.text == "-C").and(call.arguments.get(1));
    Repository::find(&call.path(elsewhere.map_or(".", |word| &word.text))).ok()?
}

pub fn current_branch(call: &Invocation) -> Option<String> {
    checkout(call)?.current_branch()
}

pub fn main_remote(call: &Invocation) -> Option<String> {
    remotes(call).into_iter().min_by_key(|remote| remote != "origin")
}

pub fn remotes(call: &Invocation) -> Vec<String> {
    checkout(call).map(|checkout| checkout.remotes()).unwrap_or_default()
}

/// Branches and tags, without any that could pass for an option.
pub fn branches(call: &Invocation) -> Vec<String> {
    let mut names = checkout(call).map(|checkout| checkout.reference_names()).unwrap_or_default();
    names.retain(|name| !name.starts_with('-'));
    names
}

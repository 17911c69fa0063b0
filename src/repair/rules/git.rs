//! git failures whose remedy depends on the repository's branches, remotes and files.

use super::{Invocation, known, no_remedy, paths, remedy};
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{closest, completion, only, slip_cost};
use crate::repair::{Remedy, among};
use crate::repo::checkout::Checkout;

/// A branch, tag, remote or path that git does not know.
pub fn unknown_name(call: &Invocation) -> Option<Remedy> {
    (call.tool == "git").then_some(())?;
    if let Some(name) =
        call.output.capture(&["'{name}' does not appear to be a git repository", "No such remote{}'{name}'"])
    {
        return unknown_remote(call, call.argument(name)?);
    }
    if let Some(name) = call.output.capture(&["'{name}' is not a valid branch name"]).filter(|name| name.contains(' '))
    {
        let action = call.splice(call.argument(name)?.span.clone(), &quote(&name.replace(' ', "-")));
        return remedy("A branch's name cannot hold spaces.", action);
    }
    if let Some(name) = call.output.capture(&["cannot delete branch '{name}'"]) {
        let trunk = branches(call).into_iter().find(|branch| among("main master", branch) && branch != name)?;
        let action = call.preceded_by(&format!("git switch {trunk}"));
        return remedy(format!("You are on {name}."), action).filter(|_| current_branch(call).as_deref() == Some(name));
    }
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
    let word = call.argument(name)?;
    let subcommand = call.subcommand();
    if call.path(name).exists() && among("commit stash", subcommand) {
        return remedy(
            format!("git does not track {name} yet."),
            call.preceded_by(&format!("git add -- {}", quote(name))),
        );
    }
    // A guess must not decide what gets deleted.
    let deletes = call.arguments.iter().any(|word| among("-d -D --delete", &word.text));
    if deletes || among("rm clean", subcommand) {
        return None;
    }
    if among("add commit stash mv restore blame", subcommand) {
        return call.correct(word, &paths::meant_path(call, name, false)?);
    }
    let mut names = branches(call);
    names.retain(|other| other != name);
    let trunks = [("master", "main"), ("main", "master")];
    let other_trunk = trunks.iter().find(|(typed, _)| name.split(['/', '.', '~', '^']).any(|part| part == *typed));
    if let Some((typed, meant)) =
        other_trunk.filter(|(_, meant)| names.is_empty() || names.iter().any(|it| it == meant))
        && (!names.is_empty() || checkout(call).is_none())
    {
        let action = call.splice(word.span.clone(), &quote(&name.replacen(typed, meant, 1)));
        return remedy(format!("The main branch here is {meant}, not {typed}."), action);
    }
    if let Some((from, to)) = name.split_once("..") {
        let known = |end: &str| {
            names.iter().find(|it| *it == end).or_else(|| closest(end, &names)).map_or(end.to_owned(), Clone::clone)
        };
        return call
            .correct(word, &format!("{}..{}", known(from), known(to)))
            .filter(|_| known(from) != from || known(to) != to);
    }
    let verbs = known::subcommands(&format!("git {subcommand}")).split_ascii_whitespace();
    let is_other_trunk =
        |typed: &str, meant: &&str| slip_cost(name, typed).is_some() && names.iter().any(|it| it == meant);
    let trunk = trunks.iter().find(|(typed, meant)| is_other_trunk(typed, meant)).map(|(_, meant)| *meant);
    if let Some(meant) = closest(name, verbs).or(trunk).filter(|_| closest(name, &names).is_none()) {
        return call.correct(word, meant);
    }
    let by_last_part =
        || only(names.iter().filter(|it| it.ends_with(&format!("/{name}")) && !it.starts_with("origin/")));
    if let Some(meant) = closest(name, &names).or_else(|| completion(name, &names)).or_else(by_last_part) {
        return call.correct(word, meant);
    }
    let is_new_branch = call.subcommand_words().len() == 2 && !name.contains('.') && !call.path(name).exists();
    let flag = match subcommand {
        "checkout" if is_new_branch => "-b ",
        "switch" if is_new_branch => "-c ",
        "diff" | "log" | "show" => return call.correct(word, &paths::meant_path(call, name, false)?),
        _ => return None,
    };
    remedy(format!("There is no branch {name}; this creates it."), call.splice(word.span.start..word.span.start, flag))
}

fn unknown_remote(call: &Invocation, word: &ShellWord) -> Option<Remedy> {
    if let Some(meant) = closest(&word.text, remotes(call)) {
        return call.correct(word, &meant);
    }
    if let Some(set_url) = call.argument("set-url") {
        return remedy(format!("There is no remote {} yet.", word.text), call.splice(set_url.span.clone(), "add"));
    }
    if let Some((remote, branch)) =
        word.text.split_once('/').filter(|(remote, _)| remotes(call).iter().any(|it| it == remote))
    {
        let action = call.splice(word.span.clone(), &format!("{} {}", quote(remote), quote(branch)));
        return remedy("The remote and the branch are two arguments.", action);
    }
    let action = call.splice(word.span.start..word.span.start, &format!("{} ", quote(&main_remote(call)?)));
    remedy("The remote comes before the branch.", action).filter(|_| branches(call).contains(&word.text))
}

/// `git commit -m fix the bug`, and `git commit "fix the bug"`.
pub fn unquoted_message(call: &Invocation) -> Option<Remedy> {
    let is_refused = call.output.says(&["did not match any file", "with -a does not make sense"]);
    (call.tool == "git" && call.subcommand() == "commit" && is_refused).then_some(())?;
    let is_message_flag = |word: &ShellWord| among("-m -am --message", &word.text);
    let Some(flag) = call.arguments.iter().position(is_message_flag) else {
        let message = call.arguments.iter().find(|word| word.text.contains(' '))?;
        return remedy("The message needs -m.", call.splice(message.span.start..message.span.start, "-m "));
    };
    let words: Vec<&ShellWord> =
        call.arguments[flag + 1..].iter().take_while(|word| !word.text.starts_with('-')).collect();
    let (first, last) = (words.first()?, words.last()?);
    let is_bare = call.typed(first.span.clone()) == first.text && words.len() > 1;
    let message = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    remedy("The message needs quotes.", call.splice(first.span.start..last.span.end, &quote(&message)))
        .filter(|_| is_bare)
}

pub fn no_upstream(call: &Invocation) -> Option<Remedy> {
    let branch =
        call.output.capture(&["The current branch {name} has no upstream branch"]).filter(|it| !it.starts_with('-'))?;
    let (push, rest) = call.subcommand_words().split_first().filter(|_| call.subcommand() == "push")?;
    let remote = call.output.capture(&["git push --set-upstream {name} "]).filter(|it| !it.starts_with('-'))?;
    let kept = rest.iter().filter(|word| word.text != remote && !among("-u --set-upstream", &word.text));
    let options: String = kept.map(|word| format!(" {}", call.typed(word.span.clone()))).collect();
    let arguments = format!("{options} --set-upstream {} {}", quote(remote), quote(branch));
    let action = call.splice(push.span.end..rest.last().unwrap_or(push).span.end, &arguments);
    remedy(format!("{branch} is not on {remote} yet."), action)
}

pub fn no_tracking(call: &Invocation) -> Option<Remedy> {
    (call.tool == "git" && call.output.says(&["there is no tracking information"])).then_some(())?;
    let advised = || call.output.capture(&["--set-upstream-to={}/<branch> {name}"]).map(str::to_owned);
    let branch = advised().or_else(|| current_branch(call))?;
    let remote = main_remote(call).or_else(|| call.output.capture(&["--set-upstream-to={name}/"]).map(str::to_owned));
    let upstream = format!("{}/{branch}", remote.filter(|remote| !remote.starts_with('<'))?);
    if checkout(call).is_some() && !branches(call).contains(&upstream) {
        return no_remedy(format!(
            "{branch} tracks nothing, and {upstream} is not known here. Fetch it, or name a branch."
        ));
    }
    let step = format!("git branch {} {}", quote(&format!("--set-upstream-to={upstream}")), quote(&branch));
    remedy(format!("{branch} does not track {upstream} yet."), call.preceded_by(&step))
        .filter(|_| !branch.starts_with('-'))
}

fn checkout(call: &Invocation) -> Option<Checkout> {
    let elsewhere = call.arguments.first().filter(|word| word.text == "-C").and(call.arguments.get(1));
    Checkout::around(&call.path(elsewhere.map_or(".", |word| &word.text)))
}

pub fn current_branch(call: &Invocation) -> Option<String> {
    checkout(call)?.current_branch()
}

pub fn main_remote(call: &Invocation) -> Option<String> {
    remotes(call).into_iter().min_by_key(|remote| remote != "origin")
}

fn remotes(call: &Invocation) -> Vec<String> {
    checkout(call).map(|checkout| checkout.remotes()).unwrap_or_default()
}

/// Branches and tags, without any that could pass for an option.
fn branches(call: &Invocation) -> Vec<String> {
    let mut names = checkout(call).map(|checkout| checkout.reference_names()).unwrap_or_default();
    names.retain(|name| !name.starts_with('-'));
    names
}

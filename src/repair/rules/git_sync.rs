//! git failures in pushing, pulling and fetching.

use super::git::{branches, checkout, current_branch, main_remote, missing_branch, remotes};
use super::typing::is_repository_address;
use super::{Invocation, no_remedy, remedy};
use crate::repair::shell::{ShellWord, join, quote};
use crate::repair::{Remedy, among};

/// The arguments after the subcommand that are not options.
fn targets<'a>(call: &Invocation<'a>) -> Vec<&'a ShellWord> {
    call.subcommand_words().iter().skip(1).filter(|word| !word.text.starts_with('-')).collect()
}

/// The current branch, if git will refuse to push it for want of an upstream.
pub fn branch_without_upstream(call: &Invocation) -> Option<String> {
    let is_default_push = |word: &ShellWord| among("push -u --set-upstream -q --quiet origin", &word.text);
    if !call.is("git", "push") || !call.subcommand_words().iter().all(is_default_push) {
        return None;
    }
    let checkout = checkout(call)?;
    let (branch, remote) = (checkout.current_branch()?, main_remote(call)?);
    let ways_round = [
        format!("branch.{branch}.merge"),
        format!("branch.{branch}.pushRemote"),
        format!("remote.{remote}.push"),
        "remote.pushDefault".to_owned(),
        "push.autoSetupRemote".to_owned(),
    ];
    let is_strict = checkout.setting("push.default").is_none_or(|mode| among("simple upstream", &mode));
    (is_strict && ways_round.iter().all(|key| checkout.setting(key).is_none())).then_some(branch)
}

pub fn no_upstream(call: &Invocation) -> Option<Remedy> {
    let reported = call.output.capture(&["The current branch {name} has no upstream branch"])?;
    let (push, rest) = call.subcommand_words().split_first().filter(|_| call.is("git", "push"))?;
    let branch = current_branch(call).unwrap_or(reported.to_owned());
    let typed = targets(call).into_iter().map(|word| word.text.clone()).find(|name| *name != branch);
    let advised = call.output.capture(&["git push --set-upstream {name} "]).map(str::to_owned);
    let remote = typed.or_else(|| main_remote(call)).or(advised)?;
    if branch.starts_with('-') || remote.starts_with('-') {
        return None;
    }
    let kept = rest.iter().filter(|word| word.text.starts_with('-') && !among("-u --set-upstream", &word.text));
    let options: String = kept.map(|word| format!(" {}", call.typed(word.span.clone()))).collect();
    let arguments = format!("{options} --set-upstream {} {}", quote(&remote), quote(&branch));
    let action = call.splice(push.span.end..rest.last().unwrap_or(push).span.end, &arguments);
    remedy(format!("{branch} is not on {remote} yet."), action)
}

pub fn no_tracking(call: &Invocation) -> Option<Remedy> {
    if call.tool != "git" || !call.output.says(&["there is no tracking information"]) {
        return None;
    }
    let advised = |pattern| call.output.capture(&[pattern]).map(str::to_owned);
    let branch = current_branch(call).or_else(|| advised("--set-upstream-to={}/<branch> {name}"))?;
    let remote = main_remote(call).or_else(|| advised("--set-upstream-to={name}/"))?;
    if branch.starts_with('-') || remote.starts_with('<') && checkout(call).is_some() {
        return None;
    }
    let upstream = format!("{}/{branch}", if remote.starts_with('<') { "origin" } else { &remote });
    if checkout(call).is_some() && !branches(call).contains(&upstream) {
        return no_remedy(format!(
            "{branch} tracks nothing, and {upstream} is not known here. Fetch it, or name a branch."
        ));
    }
    let step = format!("{} branch {} {}", call.head(), quote(&format!("--set-upstream-to={upstream}")), quote(&branch));
    remedy(format!("{branch} does not track {upstream} yet."), call.preceded_by(&step))
}

/// The pull must come from the very branch that the push went to.
pub fn rejected_push(call: &Invocation) -> Option<Remedy> {
    if !call.is("git", "push") || !call.output.says(&["(fetch first)", "(non-fast-forward)"]) {
        return None;
    }
    let behind = "The remote has commits that you do not have.";
    let typed: Vec<&str> = targets(call).iter().map(|word| word.text.as_str()).collect();
    let pull = |source: &[&str]| {
        let step = format!("{} pull --rebase {}", call.head(), join(source.iter().copied()));
        remedy(behind, call.preceded_by(step.trim_end()))
    };
    let Some(checkout) = checkout(call) else { return pull(&typed) };
    let Some(branch) = checkout.current_branch() else { return no_remedy(behind) };
    let refspec = typed.get(1).copied().unwrap_or("HEAD");
    let (pushed, destination) = refspec.split_once(':').unwrap_or((refspec, &branch));
    let is_other_branch = pushed != "HEAD" && pushed != branch || call.output.says(&["a pushed branch tip is behind"]);
    if is_other_branch || typed.len() > 2 {
        return no_remedy(format!("{behind} Switch to the branch that was rejected, and pull there."));
    }
    let tracked = checkout.setting(&format!("branch.{branch}.remote"));
    let for_pushing =
        checkout.setting(&format!("branch.{branch}.pushRemote")).or(checkout.setting("remote.pushDefault"));
    let remote =
        typed.first().map(|name| name.to_string()).or(for_pushing).or(tracked.clone()).or_else(|| main_remote(call))?;
    if checkout.has_replaced_commits_of(&branch, &format!("{remote}/{destination}")) {
        return no_remedy(
            "You have amended or dropped commits that were pushed, and a pull would bring the old ones back. \
             If nobody else has them, `git push --force-with-lease` replaces them.",
        );
    }
    let tracks_it = tracked.as_ref() == Some(&remote)
        && checkout.setting(&format!("branch.{branch}.merge")) == Some(format!("refs/heads/{destination}"));
    if typed.is_empty() && tracks_it { pull(&[]) } else { pull(&[&remote, destination]) }
}

/// A hook can print these messages too. With nothing to stash, `stash pop` would take an older stash.
pub fn changes_in_the_way(call: &Invocation) -> Option<Remedy> {
    let complaints = ["commit your changes or stash them", "commit or stash them", "you have unstaged changes"];
    if call.tool != "git" || !call.output.says(&complaints) || checkout(call).is_some_and(|it| it.is_clean()) {
        return None;
    }
    let stash = format!("{} stash", call.head());
    if among("pull merge rebase cherry-pick revert", call.subcommand()) {
        let action = call.with_command(&format!("{stash} && {} && {stash} pop", call.text()));
        return remedy(
            "Your uncommitted changes are in the way. This stashes them, and restores them afterwards.",
            action,
        );
    }
    remedy("Your uncommitted changes are in the way. `git stash pop` brings them back.", call.preceded_by(&stash))
        .filter(|_| among("checkout switch", call.subcommand()))
}

/// Whether the command still has its work to do.
pub fn is_still_to_do(call: &Invocation) -> bool {
    let is_other_branch =
        |word: &&ShellWord| branches(call).contains(&word.text) && current_branch(call).as_ref() != Some(&word.text);
    !among("checkout switch", call.subcommand()) || targets(call).iter().any(is_other_branch)
}

pub fn nothing_to_push(call: &Invocation) -> Option<Remedy> {
    if !call.is("git", "push") || !call.output.says(&["src refspec"]) || checkout(call)?.head().is_some() {
        return None;
    }
    remedy("There is no commit to push yet.", call.preceded_by(&format!("{} commit -m 'Initial commit'", call.head())))
}

/// Only a fetch can tell a branch that is new on a remote from one that exists nowhere.
pub fn unfetched_branch(call: &Invocation) -> Option<Remedy> {
    let name = &missing_branch(call)?.text;
    let fetch = match remotes(call).len() {
        0 => return None,
        1 => "fetch",
        _ => "fetch --all",
    };
    remedy(
        format!("There is no branch {name} here, but a remote may have it."),
        call.preceded_by(&format!("{} {fetch}", call.head())),
    )
}

/// A command for a repository of another kind, or for one that is not cloned yet.
pub fn no_repository(call: &Invocation) -> Option<Remedy> {
    let (other, marker) = match call.tool {
        "git" if call.output.says(&["not a git repository"]) => ("hg", ".hg"),
        "hg" if call.output.says(&["no repository found"]) => ("git", ".git"),
        _ => return None,
    };
    if call.is("git", "pull") && matches!(targets(call)[..], [address] if is_repository_address(&address.text)) {
        return remedy(
            "There is no repository here to pull into.",
            call.splice(call.subcommand_words()[0].span.clone(), "clone"),
        );
    }
    let is_shared = among("status log diff add commit push pull", call.subcommand());
    crate::repair::project::find_upwards(&call.folder, marker).filter(|_| is_shared)?;
    remedy(format!("This repository belongs to {other}."), call.with_program(other))
}

//! What single programs do that cannot be taken back.

use crate::repair::among;
use crate::repair::shell::subcommand_index;

const DELETES_TREE: &str = "deletes a folder tree";
const DELETES: &str = "deletes data";
const DISK: &str = "can overwrite a disk or file";
const DISCARDS: &str = "discards work that git cannot bring back";
const PUBLISHES: &str = "publishes or deploys";
const CHANGES_LIVE: &str = "changes a live system";

/// Programs; the subcommands that do it (empty for any); words of which one must be there too; what it does.
/// A one-letter flag also counts inside a cluster such as `-rf`.
const ACTS: &[(&str, &str, &str, &str)] = &[
    ("rm", "", "-r -R --recursive", DELETES_TREE),
    ("rimraf del-cli", "", "", DELETES_TREE),
    ("find", "", "-delete rm", DELETES),
    ("xargs", "", "rm", DELETES),
    ("rsync", "", "--delete --delete-after --delete-before --delete-excluded --remove-source-files", DELETES),
    ("dd shred wipefs fdisk sfdisk gdisk parted mkfs mke2fs mkswap blkdiscard truncate diskutil", "", "", DISK),
    ("chmod chown chgrp", "", "-R --recursive", "changes the permissions of a folder tree"),
    ("shutdown reboot halt poweroff kill killall pkill", "", "", "stops processes"),
    ("systemctl service", "", "stop disable mask reboot poweroff", "stops processes"),
    ("crontab", "", "-r", DELETES),
    ("dropdb userdel deluser", "", "", DELETES),
    ("apt apt-get dnf yum brew", "remove purge autoremove uninstall", "", "removes system packages"),
    (
        "git",
        "push",
        "-f --force --force-with-lease --mirror -d --delete --prune",
        "overwrites or deletes remote history",
    ),
    ("git", "reset", "--hard", DISCARDS),
    ("git", "clean", "-f --force", DISCARDS),
    ("git", "checkout", "-f --force -- . -B", DISCARDS),
    ("git", "switch", "-f --force --discard-changes -C", DISCARDS),
    ("git", "rm worktree submodule", "-f --force", DISCARDS),
    ("git", "branch", "-D -f --force", DISCARDS),
    ("git", "stash reflog", "drop clear expire", DISCARDS),
    ("git", "filter-branch filter-repo prune", "", DISCARDS),
    ("git", "config", "safe.directory", "trusts a repository that somebody else owns"),
    ("npm pnpm yarn", "unpublish deprecate dist-tag owner", "", PUBLISHES),
    ("cargo gem", "yank push", "", PUBLISHES),
    ("twine", "upload", "", PUBLISHES),
    ("python", "setup.py", "upload", PUBLISHES),
    ("docker podman docker-compose", "", "push --push", PUBLISHES),
    ("docker podman docker-compose", "rm rmi kill", "", DELETES),
    ("docker podman", "system volume image container network builder", "prune rm", DELETES),
    ("docker podman docker-compose", "compose down", "--volumes", DELETES),
    ("vercel surge gh-pages semantic-release release-it np ansible-playbook", "", "", PUBLISHES),
    ("kubectl oc", "apply create delete replace patch scale drain rollout", "", CHANGES_LIVE),
    (
        "terraform tofu terragrunt pulumi cdk helm",
        "apply destroy up install upgrade uninstall rollback",
        "",
        CHANGES_LIVE,
    ),
    (
        "aws gcloud gsutil az gh heroku fly flyctl",
        "",
        "delete destroy rm rb sync merge create terminate-instances",
        CHANGES_LIVE,
    ),
    (
        "curl",
        "",
        "POST PUT PATCH DELETE -XPOST -XPUT -XPATCH -XDELETE -d --data --data-raw --data-binary --json -F -T",
        "sends data",
    ),
    ("prisma", "migrate db", "reset --force-reset --accept-data-loss", DELETES),
    ("redis-cli", "", "flushall flushdb FLUSHALL FLUSHDB", DELETES),
];

/// Programs whose arguments are only text or file names, so that `deploy` among them means nothing.
const PASSIVE: &str = "git cd ls cat echo printf grep rg mkdir touch cp mv chmod head tail less man which vim nano code \
    find wc stat tee test pytest jest vitest";

pub fn of(tool: &str, arguments: &[&str]) -> Option<&'static str> {
    let tool = if tool.starts_with("mkfs.") { "mkfs" } else { tool.split('@').next().unwrap_or(tool) };
    let subcommand = subcommand_index(arguments).map_or("", |index| arguments[index]);
    let has = |wanted: &str| arguments.iter().any(|argument| is_spelling_of(argument, wanted));
    let listed = ACTS.iter().find(|(programs, subcommands, words, _)| {
        among(programs, tool)
            && (subcommands.is_empty() || among(subcommands, subcommand))
            && (words.is_empty() || words.split(' ').any(has))
    });
    let any = |test: &dyn Fn(&str) -> bool| arguments.iter().any(|argument| test(argument));
    let says = |phrases: &[&str]| any(&|text| phrases.iter().any(|phrase| text.to_lowercase().contains(phrase)));
    let is_running_a_task = |word: &&str| !word.starts_with('-') && !word.contains(' ');
    let mut tasks =
        arguments.iter().copied().filter(is_running_a_task).take(3).take_while(|it| !among("install add i", it));
    match (tool, subcommand) {
        _ if listed.is_some() => listed.map(|act| act.3),
        ("git", "push") if any(&|it| it.starts_with(['+', ':'])) => Some("overwrites or deletes remote history"),
        ("git", "restore") if !has("--staged") || has("--worktree") => Some(DISCARDS),
        ("rm", _) if any(&|it| it.contains(['*', '$'])) => Some(DELETES),
        ("docker" | "docker-compose", _) if has("down") && has("-v") => Some(DELETES),
        ("tee" | "cp" | "mv", _) => of_writing(arguments.last()?),
        ("psql" | "mysql" | "sqlite3" | "mongosh", _) if says(&["drop", "truncate ", "delete"]) => Some(DELETES),
        ("python" | "node", _) if says(&["rmtree(", "rmsync(", "rm -r"]) => Some(DELETES_TREE),
        _ if names_a_release(tool) || !among(PASSIVE, tool) && tasks.any(names_a_release) => Some(PUBLISHES),
        _ => None,
    }
}

pub fn of_writing(file: &str) -> Option<&'static str> {
    let is_harmless = among("/dev/null /dev/stdout /dev/stderr /dev/tty", file) || file.starts_with("/dev/shm/");
    (file.starts_with("/dev/") && !is_harmless).then_some(DISK)
}

/// `deploy`, `publish:npm`, `scripts/deploy-prod.sh`.
fn names_a_release(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    name == "release"
        || name.starts_with("release:")
        || name.split(['.', ':', '-', '_']).any(|it| among("deploy publish", it))
}

fn is_spelling_of(argument: &str, wanted: &str) -> bool {
    let name = argument.split('=').next().unwrap_or(argument);
    match wanted.as_bytes() {
        [b'-', letter] if *letter != b'-' => is_short_flag(argument, *letter as char),
        // git and the GNU tools take any unambiguous start of a long option.
        [b'-', b'-', _, ..] => name.len() > 3 && wanted.starts_with(name),
        _ => argument == wanted,
    }
}

pub fn is_short_flag(argument: &str, letter: char) -> bool {
    argument
        .strip_prefix('-')
        .is_some_and(|rest| rest.bytes().all(|it| it.is_ascii_alphabetic()) && rest.contains(letter))
}

//! The two short lists of commands that may run without a person's yes.

use Operands::{Any, Names, NoFile};

use crate::repair::project::MANAGERS;

/// A form of a command. Each field but the last is a list with spaces between its entries.
pub struct KnownForm {
    pub programs: &'static str,
    /// The words that must come first; `_` joins the words of one entry. Empty if none must.
    pub subcommands: &'static str,
    pub options: &'static str,
    pub operands: Operands,
}

pub enum Operands {
    Any,
    /// At most this many, without the punctuation of a refspec, an address or a pattern.
    Names(usize),
    /// One name that no file has, so that no file can be overwritten.
    NoFile,
}

pub const ANY_OPTION: &str = "*";

const fn form(
    programs: &'static str,
    subcommands: &'static str,
    options: &'static str,
    operands: Operands,
) -> KnownForm {
    KnownForm { programs, subcommands, options, operands }
}

/// No option makes one of these write a file or start a program.
pub const READING_PROGRAMS: &str = "ls cat head tail wc grep egrep fgrep pwd echo true false cd which stat du df \
    diff cmp cut tr basename dirname realpath readlink whoami id uname ps jq";

const GIT_VIEWING: &str = "-- -p -n -w -L --patch --stat --oneline --graph --all --decorate --cached --staged \
    --name-only --name-status --format --pretty --since --author --grep --follow --no-index --exit-code --quiet";
pub const FIND_TESTS: &str =
    "-name -iname -type -path -size -mtime -newer -maxdepth -mindepth -empty -regex -not -o -print";

/// These only read.
pub const SAFE_TO_REPEAT: &[KnownForm] = &[
    form(READING_PROGRAMS, "", ANY_OPTION, Any),
    form("printf", "", "", Any),
    form("sort", "", "-n -r -u -f -h -k -t -V --reverse", Any),
    form("uniq", "", "-c -d -u -i", Names(0)),
    form("find", "", FIND_TESTS, Any),
    form("git", "status ls-files rev-parse describe", ANY_OPTION, Any),
    form("git", "log diff show blame", GIT_VIEWING, Any),
    form("git", "branch tag remote stash_list", "-a -r -v -l --all --list", Names(0)),
    form("git node npm python python3 cargo", "--version", "", Names(0)),
];

/// These lose nothing, send nothing out and install only what the project declares. `--yes` may run them as a remedy.
pub const HARMLESS: &[KnownForm] = &[
    form("mkdir touch", "", "-p", Any),
    form("chmod", "+x", "", Any),
    form("git", "add", "--", Any),
    form("git", "commit", "-m --message -q", Any),
    form("git", "stash stash_pop", "", Names(0)),
    form("git", "fetch", "--all", Names(1)),
    form("git", "pull", "--rebase", Names(2)),
    form("git", "switch", "-c --detach", Names(1)),
    form("git", "checkout", "-b", NoFile),
    form("git", "branch", "--set-upstream-to", Names(1)),
    form(MANAGERS, "install test start run_build run_test run_lint run_check run_dev run_start", "", Names(0)),
    form("pnpm yarn", "build lint dev", "", Names(0)),
    form("pip pip3", "install_-r_requirements.txt", "", Names(0)),
    form("uv", "sync pip_install_-r_requirements.txt", "", Names(0)),
    form("poetry pipenv", "install", "", Names(0)),
    form("cargo", "build check test clippy", "-- --release --workspace --all-targets --nocapture", Names(1)),
    form("make", "build test check", "", Names(0)),
];

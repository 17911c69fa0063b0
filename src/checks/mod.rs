//! A project's own commands, run in a worktree with a deadline and without secrets.

pub mod frozen;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::error::advise;
use crate::files;
use crate::process::{Finished, Job, secrets};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Installing and building take longer than a check may.
const SETUP_TIMEOUT: Duration = Duration::from_secs(600);

/// How much of a failed command's output is shown.
const LAST_LINES: usize = 30;
const WIDEST_LINE: usize = 300;

/// All that means something to a shell, apart from quoting and comments.
const SHELL_CHARACTERS: [char; 17] =
    ['&', '|', ';', '<', '>', '(', ')', '{', '}', '$', '`', '*', '?', '[', '~', '!', '\n'];

/// The commands that a shell runs itself, and that need not exist as programs. Its `if` and `for` need a `;`.
const SHELL_WORDS: &str = ". : alias break cd command continue eval exec exit export getopts hash local read readonly \
    return set shift source time times trap type ulimit umask unalias unset wait";

pub type Argv = Vec<String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checks {
    /// Run once, before the first check.
    pub setup: Vec<Argv>,
    pub commands: Vec<Argv>,
    /// For each check.
    pub timeout_ms: u64,
}

impl Checks {
    pub fn new(commands: Vec<Argv>) -> Checks {
        Checks { setup: Vec::new(), commands, timeout_ms: DEFAULT_TIMEOUT.as_millis() as u64 }
    }

    /// Stops after the first command that fails.
    pub fn set_up(&self, folder: &Path) -> Result<Vec<Finished>> {
        self.set_up_with(folder, |job| job)
    }

    pub fn set_up_with(&self, folder: &Path, adjust: impl Fn(Job) -> Job) -> Result<Vec<Finished>> {
        let timeout = SETUP_TIMEOUT.max(Duration::from_millis(self.timeout_ms));
        run_each(self.setup.iter().map(|argv| without_hooks(job(argv, folder)).timeout(timeout)).map(adjust))
    }

    /// Stops after the first check that fails. `Err` means that one could not be started.
    pub fn run(&self, folder: &Path) -> Result<Vec<Finished>> {
        self.run_with(folder, |job| job)
    }

    pub fn run_with(&self, folder: &Path, adjust: impl Fn(Job) -> Job) -> Result<Vec<Finished>> {
        let timeout = Duration::from_millis(self.timeout_ms);
        run_each(self.commands.iter().map(|argv| job(argv, folder).timeout(timeout)).map(adjust))
    }
}

fn job(argv: &[String], folder: &Path) -> Job {
    // CI turns watch modes off. Husky would write to the git configuration, which a worktree shares with the original.
    let job = Job::new(argv, folder).merge_output().env("CI", "true").env("HUSKY", "0").env("PWD", folder);
    // The user's git configuration may hold a token.
    let job = job.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GITHUB_WORKSPACE", folder);
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().fold(job, Job::env_remove)
}

/// Turns the repository's hooks off for any git command that the job runs.
pub fn without_hooks(job: Job) -> Job {
    job.env("GIT_CONFIG_PARAMETERS", "'core.hooksPath=/dev/null'").env("HUSKY", "0")
}

fn run_each(jobs: impl Iterator<Item = Job>) -> Result<Vec<Finished>> {
    let mut results = Vec::new();
    for job in jobs {
        let finished = job.run()?;
        results.push(Finished { stdout: secrets::redact_known(&finished.stdout), ..finished });
        if first_failure(&results).is_some() {
            break;
        }
    }
    Ok(results)
}

pub fn first_failure(results: &[Finished]) -> Option<&Finished> {
    results.iter().find(|result| !result.succeeded())
}

/// The command, how it ended, and the last of what it printed.
pub fn describe(result: &Finished) -> String {
    let output = result.output();
    let lines: Vec<&str> = output.lines().collect();
    let last = lines[lines.len().saturating_sub(LAST_LINES)..].iter();
    let tail: String = last.map(|line| format!("\n    {}", crate::text::shorten(line, WIDEST_LINE))).collect();
    format!("`{}` {}{tail}", show(&result.argv), result.ending())
}

/// A command as one would type it.
pub fn show(argv: &[String]) -> String {
    shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_else(|_| argv.join(" "))
}

/// A command as typed. A program with plain arguments is run directly, and any other line by `sh`.
pub fn parse(command: &str) -> Result<Argv> {
    let by_shell = || Ok(vec!["sh".into(), "-c".into(), command.into()]);
    if command.contains(SHELL_CHARACTERS) {
        return by_shell();
    }
    match shlex::split(command) {
        Some(words) if words.is_empty() => Err(advise("a check is empty", "give a command, such as 'npm test'")),
        Some(words) if words[0].contains('=') || SHELL_WORDS.split(' ').any(|word| word == words[0]) => by_shell(),
        Some(words) => Ok(words),
        None => Err(advise(format!("`{command}` is not a command"), "check its quotes")),
    }
}

/// The command that runs the `test` script of the package in a checkout's folder, and the script itself.
pub fn test_script(folder: &Path) -> Option<(Argv, String)> {
    let manifest: serde_json::Value = files::read_json(&folder.join("package.json")).ok()?;
    let script = manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
    let top = folder.ancestors().position(|above| above.join(".git").exists()).unwrap_or_default();
    let has = |lock: &str| folder.ancestors().take(top + 1).any(|above| above.join(lock).exists());
    let managers = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
    let manager = managers.iter().find(|(lock, manager)| has(lock) && which::which(manager).is_ok());
    let argv = match manager {
        Some((_, manager)) => vec![*manager, "run", "test"],
        None => vec!["npm", "test"],
    };
    Some((argv.into_iter().map(String::from).collect(), script.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_ends_as_it_does_in_a_shell() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.js"), "true\n").unwrap();
        let lines = [
            "! grep -q TODO a.js",
            "! true",
            "(exit 3)",
            "{ false\n}",
            "exit 4",
            "cd .",
            ". ./a.js",
            ":",
            "ls ?.js",
            "ls [ab].js",
            "[ -f a.js ]",
            "command -v sh",
            "A=1 env",
            "eval false",
            "exec true",
            "test -f 'a.js' # it's there",
            "if false; then :; else exit 5; fi",
            "cat <<END\nit's\nEND",
            "test a\\ b = 'a b'",
        ];
        for line in lines {
            let expected = Job::new(["sh", "-c", line], &folder).run().unwrap().exit_code;
            let ran = Checks::new(vec![parse(line).unwrap()]).run(folder.path()).unwrap();
            assert_eq!(ran[0].exit_code, expected, "{line}");
        }
        assert_eq!(parse("npm test -- 'a b'").unwrap(), ["npm", "test", "--", "a b"]);
    }
}

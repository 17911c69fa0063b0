//! Runs `git` with no hooks and no prompts.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::process::{Environment, Finished, Job, secrets};

const OUTPUT_LIMIT: usize = 256 << 20;

/// Set when we run inside a git hook, where they would point git at the wrong repository.
const LOCATION_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

/// A split index would leave a part of our own indexes where git deletes it after a while.
const SETTINGS: [&str; 6] =
    ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"];

const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Git {
    job: Job,
    subcommand: String,
}

impl Git {
    pub fn new(folder: impl AsRef<Path>, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let arguments: Vec<OsString> = arguments.into_iter().map(|argument| argument.as_ref().to_owned()).collect();
        let mut words = arguments.iter().filter_map(|argument| argument.to_str());
        let subcommand = words.find(|word| !word.starts_with('-') && !word.contains(['=', '/', '.']));
        let subcommand = subcommand.unwrap_or_default().to_owned();
        let job = Job::new(["git"].iter().chain(&SETTINGS).map(OsString::from).chain(arguments), folder);
        let job = LOCATION_VARIABLES.iter().fold(job, Job::env_remove).environment(Environment::Inherit);
        let job = job.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never").env("GIT_EDITOR", "true");
        Git { job: job.env("LC_ALL", "C").timeout(TIMEOUT).log_limit(OUTPUT_LIMIT), subcommand }
    }

    pub fn variables(self, variables: &[(String, String)]) -> Git {
        self.with(|job| variables.iter().fold(job, |job, (name, value)| job.env(name, value)))
    }

    /// For a commit that must not depend on git knowing the user's name.
    pub fn in_our_name(self) -> Git {
        ["AUTHOR", "COMMITTER"].iter().fold(self, |git, role| {
            git.with(|job| {
                job.env(format!("GIT_{role}_NAME"), "fixrelay")
                    .env(format!("GIT_{role}_EMAIL"), "fixrelay@noreply.invalid")
            })
        })
    }

    /// Changes the job, as in `.with(|job| job.env("GIT_INDEX_FILE", index).stdin(patch))`.
    pub fn with(self, change: impl FnOnce(Job) -> Job) -> Git {
        Git { job: change(self.job), ..self }
    }

    /// For a command whose exit code is an answer.
    pub fn run(&self) -> Result<Finished> {
        self.job.run()
    }

    /// All of standard output. A failure is an error that carries what git said, without secrets.
    pub fn output(&self) -> Result<String> {
        let finished = self.run()?;
        if !finished.succeeded() {
            let said = if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr };
            bail!("git {} {}: {}", self.subcommand, finished.ending(), secrets::redact(said.trim()));
        }
        if finished.truncated {
            bail!("git {} printed more than {} MiB", self.subcommand, OUTPUT_LIMIT >> 20);
        }
        Ok(finished.stdout)
    }

    /// Like [`Git::output`], without the line break.
    pub fn line(&self) -> Result<String> {
        Ok(self.output()?.trim_end_matches('\n').to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_carries_what_git_said() {
        let folder = tempfile::tempdir().unwrap();
        Git::new(&folder, ["init", "-qb", "trunk"]).output().unwrap();
        assert_eq!(Git::new(&folder, ["branch", "--show-current"]).line().unwrap(), "trunk");
        let error = Git::new(&folder, ["log"]).output().unwrap_err().to_string();
        assert!(error.starts_with("git log exited 128: fatal: your current branch"), "{error}");
    }
}

//! Runs `git` with no hooks and no prompts.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Environment, Finished, Job, secrets};

const OUTPUT_LIMIT: usize = 256 << 20;

/// Set when we run inside a git hook, where they would point git at the wrong repository.
const LOCATION_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

/// Runs git in a folder and returns its output without the final line break.
pub fn git(folder: impl AsRef<Path>, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let output = Git::new(folder, arguments).output()?;
    Ok(output.strip_suffix('\n').unwrap_or(&output).to_owned())
}

/// A git command that needs more than [`git`] offers. It has ten minutes.
pub struct Git {
    job: Job,
    subcommand: String,
}

impl Git {
    pub fn new(folder: impl AsRef<Path>, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let mut job = Job::new(["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"], folder);
        let ours = job.argv.len();
        job.argv.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        let mut words = job.argv[ours..].iter().filter_map(|argument| argument.to_str());
        let is_subcommand = |word: &&str| !word.starts_with('-') && !word.contains(['=', '/', '.']);
        let subcommand = words.find(is_subcommand).unwrap_or_default().to_owned();
        let job = LOCATION_VARIABLES.iter().fold(job, Job::env_remove).environment(Environment::Inherit);
        let job = job.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never").env("GIT_EDITOR", "true");
        Git { job: job.env("LC_ALL", "C").timeout(Duration::from_secs(600)).log_limit(OUTPUT_LIMIT), subcommand }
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
            bail!("git {} printed more than {} MiB", self.subcommand, self.job.log_limit >> 20);
        }
        Ok(finished.stdout)
    }
}

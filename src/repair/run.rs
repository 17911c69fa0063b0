//! Runs command lines as the user's shell would.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::chain::{Chain, StepKind};
use super::shell::{ShellLine, plain_words, quote, tool_name};
use super::{among, hook};
use crate::process::{Environment, Finished, Job, parse_timeout};

pub const BUILTINS: &str = "cd pushd popd export unset source . alias set echo printf pwd test exit history type time \
    kill command exec eval read umask ulimit wait jobs : [ [[ fg bg hash trap declare shopt setopt unalias builtin";

/// Those whose effect is on the shell itself.
const STATEFUL: &str = "cd pushd export unset source . alias";

/// The exit code of a shell that could not find a program.
pub const NOT_FOUND: i32 = 127;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
/// An install takes longer than the command that it repairs.
const PREPARATION_TIMEOUT: Duration = Duration::from_secs(600);
const NO_TIMEOUT: Duration = Duration::from_secs(1 << 32);

#[derive(Clone, Copy, PartialEq)]
pub enum RunPurpose {
    /// The failed command, to see how it fails or that it no longer does.
    Rerun,
    /// A step that prepares for it.
    Preparation,
    /// The corrected command, which is the user's own work.
    Correction,
    /// The user's editor. Stopping it would lose their work.
    Editing,
}

pub struct FailedStep {
    pub step: usize,
    /// All that the step printed is in `stdout`.
    pub finished: Finished,
}

impl FailedStep {
    /// Says so if the deadline or Ctrl-C ended it, which leaves no failure to diagnose.
    pub fn interruption(&self, what: &str) -> Option<String> {
        let finished = &self.finished;
        if finished.timed_out {
            return Some(format!("{what} {} and was stopped; FIX_RERUN_TIMEOUT sets the limit", finished.ending()));
        }
        let is_interrupted = finished.signal == Some(libc::SIGINT) || finished.exit_code == Some(128 + libc::SIGINT);
        is_interrupted.then(|| format!("{what} was interrupted"))
    }
}

pub struct ShellRunner {
    pub folder: PathBuf,
    shell: PathBuf,
    timeout: Option<Duration>,
    /// Somebody is watching, and can press Ctrl-C.
    pub(super) is_attended: bool,
}

impl ShellRunner {
    pub fn new(folder: PathBuf, shell: Option<PathBuf>, is_attended: bool) -> Result<ShellRunner> {
        let timeout = std::env::var("FIX_RERUN_TIMEOUT").ok().filter(|text| !text.is_empty());
        let timeout = timeout.map(|text| parse_timeout("FIX_RERUN_TIMEOUT", &text)).transpose()?;
        let shell = shell.or_else(|| which::which("bash").ok()).unwrap_or("/bin/sh".into());
        Ok(ShellRunner { folder, shell, timeout, is_attended })
    }

    /// Runs steps one by one, so that we know which failed and what that one printed.
    pub(super) fn run(
        &self,
        chain: &Chain,
        steps: Range<usize>,
        purpose: RunPurpose,
        mut echo: impl FnMut(&[u8]),
    ) -> Result<Option<FailedStep>> {
        let mut failed: Option<FailedStep> = None;
        for step in steps {
            if let Some(earlier) = &failed {
                // After `cd a; b` fails at `cd`, a shell would run `b` in the wrong folder.
                if earlier.interruption("").is_some() || chain.steps[earlier.step].kind == StepKind::Setting {
                    break;
                }
                if chain.steps[step].is_conditional {
                    continue;
                }
            }
            let finished = self.run_line(&chain.only(step), purpose, &mut echo)?;
            failed = (!finished.succeeded()).then_some(FailedStep { step, finished });
        }
        Ok(failed)
    }

    fn run_line(&self, line: &str, purpose: RunPurpose, mut echo: impl FnMut(&[u8])) -> Result<Finished> {
        let is_handed_over = matches!(purpose, RunPurpose::Correction | RunPurpose::Editing) && self.is_attended;
        let timeout = match purpose {
            RunPurpose::Preparation => self.timeout.unwrap_or_default().max(PREPARATION_TIMEOUT),
            RunPurpose::Editing => NO_TIMEOUT,
            _ => self.timeout.unwrap_or(if is_handed_over { NO_TIMEOUT } else { COMMAND_TIMEOUT }),
        };
        let mut run = |argv: Vec<String>| {
            let job = Job::new(argv, &self.folder).environment(Environment::Inherit).timeout(timeout);
            // A shell takes its path through symbolic links from PWD, and `cd ..` follows that path.
            let is_here = std::env::current_dir().is_ok_and(|here| here == self.folder);
            let job = if is_here { job } else { job.env("PWD", &self.folder) };
            // The rules read English.
            let job =
                hook::VARIABLES.iter().fold(job, Job::env_remove).env("LANGUAGE", "en").merge_output().foreground();
            if is_handed_over { job.pass_stdout() } else { job }.run_echoing(&mut echo)
        };
        // Starting a shell costs as much as all the rest. If the program will not start, the shell words why.
        if let Some(finished) = plain_argv(line).and_then(|argv| run(argv).ok()) {
            return Ok(finished);
        }
        let shell = self.shell.to_string_lossy();
        let no_config = (tool_name(&shell) == "fish").then_some("--no-config");
        let script = hook::with_settings(line);
        run([&*shell].into_iter().chain(no_config).chain(["-c", &script]).map(str::to_owned).collect())
    }
}

/// The line as a program and its arguments, if a shell would add nothing.
fn plain_argv(line: &str) -> Option<Vec<String>> {
    // What these mean depends on the shell, and on its options.
    let has_syntax = line.contains(['\\', '^', '#', '~', '=']);
    plain_words(line).filter(|argv| !has_syntax && !among(BUILTINS, &argv[0]))
}

/// The parts of a line that change the shell itself, to be done again in the user's own.
pub fn shell_effects(line: &str, folder: &Path) -> Vec<String> {
    let parsed = ShellLine::parse(line);
    if parsed.branches || ShellLine::words_of(line).any(|word| word.runs_a_command) {
        return Vec::new();
    }
    let commands = parsed.commands.iter();
    let stateful = commands.filter(|command| command.words.first().is_some_and(|word| among(STATEFUL, &word.text)));
    let mut effects: Vec<String> = stateful.map(|command| line[command.span.clone()].to_owned()).collect();
    if !effects.is_empty() && std::env::current_dir().ok() != folder.canonicalize().ok() {
        effects.insert(0, format!("cd {}", quote(&folder.to_string_lossy())));
    }
    effects
}

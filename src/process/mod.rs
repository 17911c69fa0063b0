//! Child processes with a deadline and bounded output.
//!
//! Nothing that a job starts in its process group outlives the job, or us.

mod group;
mod log;
pub mod secrets;
#[cfg(target_os = "linux")]
mod shield;
mod temporary;

use std::ffi::{OsStr, OsString};
use std::io::{PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use group::ProcessGroup;
use log::Log;
pub use temporary::TemporaryFolder;

use crate::error::{Code, advise};

/// How long a process has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_millis(500);

/// The bytes taken from a pipe at a time, and a generous bound on what one can hold.
const READ_SIZE: usize = 32 << 10;
const LARGEST_PIPE: usize = 2 << 20;

/// The programs that this process may start, if it is restricted.
static ALLOWED: OnceLock<&[&str]> = OnceLock::new();

/// A command to run. By default it gets 60 s, 64 KiB of each log, no input, no terminal and no secrets.
#[derive(Clone)]
pub struct Job {
    argv: Vec<OsString>,
    folder: PathBuf,
    stdin: Option<Vec<u8>>,
    timeout: Duration,
    log_limit: usize,
    environment: Environment,
    /// Applied after the policy; `None` removes.
    variables: Vec<(OsString, Option<OsString>)>,
    hidden: Vec<PathBuf>,
    merge_output: bool,
    foreground: bool,
    pass_stdout: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    Inherit,
    /// Without tokens and keys. On Linux the child cannot read ours through `/proc` either.
    NoSecrets,
}

/// What became of a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finished {
    pub argv: Vec<String>,
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    pub duration_ms: u64,
    pub stdout: String,
    pub stderr: String,
    /// The middle of a log was left out.
    pub truncated: bool,
}

impl Job {
    pub fn new(argv: impl IntoIterator<Item = impl AsRef<OsStr>>, folder: impl AsRef<Path>) -> Job {
        Job {
            argv: argv.into_iter().map(|argument| argument.as_ref().to_owned()).collect(),
            folder: folder.as_ref().to_owned(),
            stdin: None,
            timeout: Duration::from_secs(60),
            log_limit: 64 << 10,
            environment: Environment::NoSecrets,
            variables: Vec::new(),
            hidden: Vec::new(),
            merge_output: false,
            foreground: false,
            pass_stdout: false,
        }
    }

    pub fn argument(mut self, argument: impl AsRef<OsStr>) -> Job {
        self.argv.push(argument.as_ref().to_owned());
        self
    }

    pub fn in_folder(self, folder: &Path) -> Job {
        Job { folder: folder.to_owned(), ..self }
    }

    /// Keeps a job without secrets from reading these files, which are named without links. See [`can_hide_files`].
    pub fn hiding(self, hidden: Vec<PathBuf>) -> Job {
        Job { hidden, ..self }
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Job {
        Job { stdin: Some(input.into()), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Job {
        Job { timeout, ..self }
    }

    /// The bytes kept of each stream: its start and its end.
    pub fn log_limit(self, log_limit: usize) -> Job {
        Job { log_limit, ..self }
    }

    pub fn environment(self, environment: Environment) -> Job {
        Job { environment, ..self }
    }

    /// Sets a variable, whatever the environment policy.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Job {
        self.variables.push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Job {
        self.variables.push((name.as_ref().to_owned(), None));
        self
    }

    /// Logs both streams as `stdout`, in the order they were written.
    pub fn merge_output(self) -> Job {
        Job { merge_output: true, ..self }
    }

    /// Lends it our standard input and terminal, so that it can ask for a password.
    pub fn foreground(self) -> Job {
        Job { foreground: true, ..self }
    }

    /// Lets it write straight to our standard output, unlogged, so that editors, pagers and colours work.
    pub fn pass_stdout(self) -> Job {
        Job { pass_stdout: true, ..self }
    }

    /// `Err` means that it could not be started; a failure or a timeout is in the result.
    pub fn run(&self) -> Result<Finished> {
        self.run_echoing(|_| {})
    }

    /// Like [`Job::run`], and hands over all output as it arrives.
    pub fn run_echoing(&self, mut echo: impl FnMut(&[u8])) -> Result<Finished> {
        let started = Instant::now();
        let (stdout, stdout_end) = std::io::pipe()?;
        let (stderr, stderr_end) = std::io::pipe()?;
        let mut command = self.command()?;
        command.stderr(if self.merge_output { stdout_end.try_clone()? } else { stderr_end }).stdout(stdout_end);
        if self.pass_stdout {
            command.stdout(Stdio::inherit());
        }
        let (mut group, mut child) = ProcessGroup::spawn(command, self.foreground).map_err(|error| {
            let program = self.argv[0].to_string_lossy();
            advise(format!("cannot run {program}: {error}"), format!("check that {program} is installed and on PATH"))
        })?;
        if let (Some(mut pipe), Some(input)) = (child.stdin.take(), self.stdin.clone()) {
            // A child may exit without reading its input.
            std::thread::spawn(move || pipe.write_all(&input).ok());
        }
        let (exited, exited_end) = std::io::pipe()?;
        let waiter = std::thread::spawn(move || (child.wait(), drop(exited_end)).0);

        let mut streams = [stdout, stderr].map(|pipe| (Some(pipe), Log::new(self.log_limit)));
        let mut deadline = self.timeout;
        let mut timed_out = false;
        // A mistyped command has failed before a watchdog could start, and Ctrl-C reaches a foreground job anyway.
        let is_quick = self.foreground && poll(&mut [PollFd::new(exited.as_fd(), PollFlags::POLLIN)], 10u8) == Ok(1);
        if !is_quick {
            group.watch().context("cannot start /bin/sh")?;
        }
        while !pump(&mut streams, Some(&exited), deadline.saturating_sub(started.elapsed()), &mut echo)?.exited {
            if started.elapsed() >= deadline {
                group.signal(if timed_out { Signal::SIGKILL } else { Signal::SIGTERM });
                timed_out = true;
                deadline = started.elapsed() + GRACE;
            }
        }
        drop(group);
        // A daemon that left the group may hold the pipes for ever, so take only what a pipe can already hold.
        for _ in 0..LARGEST_PIPE.div_ceil(READ_SIZE) {
            if !pump(&mut streams, None, Duration::ZERO, &mut echo)?.read {
                break;
            }
        }
        let status = waiter.join().expect("waiting does not panic").context("cannot wait for a child process")?;
        let [(_, stdout), (_, stderr)] = streams;
        Ok(Finished {
            argv: self.argv.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
            exit_code: status.code(),
            signal: status.signal(),
            timed_out,
            duration_ms: started.elapsed().as_millis() as u64,
            truncated: stdout.is_truncated() || stderr.is_truncated(),
            stdout: stdout.into_text(),
            stderr: stderr.into_text(),
        })
    }

    fn command(&self) -> Result<Command> {
        let Some((program, arguments)) = self.argv.split_first() else { bail!("the command is empty") };
        // Other people's commands get no secrets, so a check that happens to be `git` is refused too.
        let is_among = |allowed: &&[&str]| allowed.iter().any(|name| program.as_os_str() == *name);
        if ALLOWED.get().is_some_and(|allowed| self.environment != Environment::Inherit || !is_among(allowed)) {
            let cause = format!("running {} is not allowed here", program.to_string_lossy());
            return Err(Code::NotAllowed.advise(cause, "`fixrelay mcp` runs commands only with --allow-commands"));
        }
        if !self.folder.is_dir() {
            bail!("cannot run {} in {}: no such folder", program.to_string_lossy(), self.folder.display());
        }
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder);
        command.stdin(match (&self.stdin, self.foreground) {
            (Some(_), _) => Stdio::piped(),
            (None, true) => Stdio::inherit(),
            (None, false) => Stdio::null(),
        });
        if self.environment == Environment::NoSecrets {
            command.env_clear().envs(secrets::harmless_variables());
            #[cfg(target_os = "linux")]
            shield::apply(&mut command, &self.hidden)?;
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }
}

/// From now on, jobs run only these programs, and only on fixrelay's own behalf. It cannot be undone.
pub fn allow_only(programs: &'static [&'static str]) {
    ALLOWED.get_or_init(|| programs);
}

pub fn can_hide_files() -> bool {
    #[cfg(target_os = "linux")]
    return shield::can_hide_files();
    #[cfg(not(target_os = "linux"))]
    false
}

/// Reads a setting such as "90", "0.5" or "2m".
pub fn parse_timeout(name: &str, text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let timeout = seconds.or_else(|| humantime::parse_duration(text).ok());
    let timeout = timeout.filter(|timeout| !timeout.is_zero() && timeout.as_secs() < 1 << 32);
    timeout.ok_or_else(|| advise(format!("{name} is {text:?}, which is not a duration"), "give seconds, such as 90"))
}

struct Pumped {
    read: bool,
    exited: bool,
}

/// Waits until something happens, and reads once from each stream that is ready.
fn pump(
    streams: &mut [(Option<PipeReader>, Log)],
    exited: Option<&PipeReader>,
    wait: Duration,
    echo: &mut impl FnMut(&[u8]),
) -> Result<Pumped> {
    let pipes = streams.iter().filter_map(|(pipe, _)| pipe.as_ref()).chain(exited);
    let mut polled: Vec<PollFd> = pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
    let timeout = PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX);
    while let Err(error) = poll(&mut polled, timeout) {
        if error != nix::Error::EINTR {
            return Err(error).context("cannot wait for a child's output");
        }
    }
    let mut ready = polled.iter().map(|pipe| pipe.any().unwrap_or(true)).collect::<Vec<_>>().into_iter();
    let mut buffer = [0; READ_SIZE];
    let mut read = false;
    for (slot, log) in streams {
        let Some(pipe) = slot else { continue };
        if ready.next() == Some(true) {
            read = true;
            match pipe.read(&mut buffer)? {
                0 => *slot = None,
                length => {
                    log.push(&buffer[..length]);
                    echo(&buffer[..length]);
                }
            }
        }
    }
    Ok(Pumped { read, exited: ready.next() == Some(true) })
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0) && !self.timed_out
    }

    /// "exited 1", "timed out after 60.0 s" or "was killed by signal 9".
    pub fn ending(&self) -> String {
        match self.exit_code {
            _ if self.timed_out => format!("timed out after {:.1} s", self.duration_ms as f64 / 1000.0),
            Some(code) => format!("exited {code}"),
            None => format!("was killed by signal {}", self.signal.unwrap_or_default()),
        }
    }

    /// Both logs, standard output first.
    pub fn output(&self) -> String {
        [self.stdout.trim_end(), self.stderr.trim_end()].join("\n").trim_matches('\n').to_owned()
    }
}

#[cfg(test)]
mod tests;

//! Keeps the worker processes, and pins a worker's death on the call that caused it.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use anyhow::{Context, Result, bail};

use super::protocol::{
    Batch, Call, Covers, EXIT_MEMORY, EXIT_TIMEOUT, Reply, Task, WORKER_ARGUMENT, read_frame, write_frame,
};
use super::{Outcome, Run, Stop};
use crate::error::{advise, short_of_resources};

/// Code that crashes V8 is rare, so this many different functions with no success between them mean a sick machine.
const MOST_CRASHES_IN_A_ROW: usize = 3;

/// Far more than an empty program needs.
const HEALTH_BUDGET_MICROS: u64 = 1_000_000;

pub struct Pool {
    binary: PathBuf,
    idle: Mutex<Vec<Worker>>,
    crashes_in_a_row: AtomicUsize,
}

struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Pool {
    pub fn new(binary: PathBuf) -> Pool {
        Pool { binary, idle: Mutex::default(), crashes_in_a_row: AtomicUsize::new(0) }
    }

    /// Starts a worker now, so that it boots while the caller parses.
    pub fn warm(&self) -> Result<()> {
        let worker = self.take()?;
        self.idle.lock().unwrap().push(worker);
        Ok(())
    }

    /// One run for each task, with one outcome for each of its calls. The CPU time is added to `spent_micros`.
    pub fn run(&self, mut batch: Batch, spent_micros: &AtomicU64) -> Result<Vec<Run>> {
        let tasks = std::mem::take(&mut batch.tasks);
        let mut runs = vec![Run::default(); tasks.len()];
        let (mut next, mut crashed_at) = (0, None);
        loop {
            let is_open = |index: &usize| runs[*index].outcomes.len() < tasks[*index].calls.len();
            let open: Vec<usize> = (next..tasks.len()).filter(is_open).collect();
            let Some(&first) = open.first() else { return Ok(runs) };
            next = first;
            let rest = |index: usize| {
                let mut calls = tasks[index].calls[runs[index].outcomes.len()..].to_vec();
                calls[0].starts_group = true;
                calls
            };
            batch.tasks = open.iter().map(|&index| Task { calls: rest(index), ..tasks[index].clone() }).collect();

            let mut worker = self.take()?;
            let index = match worker.exchange(&batch, &open, &tasks, &mut runs) {
                Err(index) => index,
                Ok(micros) => {
                    spent_micros.fetch_add(micros, Relaxed);
                    self.idle.lock().unwrap().push(worker);
                    self.crashes_in_a_row.store(0, Relaxed);
                    return Ok(runs);
                }
            };
            spent_micros.fetch_add(tasks[index].budget_micros, Relaxed);
            let limit = self.cause_of_death(worker, &batch)?;
            let (run, task) = (&mut runs[index], &tasks[index]);
            // A crash loses the replies that were not sent, so the killer may be any later call: run them again to see.
            let is_pinned = limit != Stop::Crash || std::mem::replace(&mut batch.flush_each, true);
            // A worker may have been killed from outside, so it takes two crashes to blame a call.
            let call = Some((index, run.outcomes.len()));
            let is_first_crash = limit == Stop::Crash && call > crashed_at;
            if is_first_crash {
                crashed_at = call;
            }
            if !is_pinned || is_first_crash {
                let group = task.calls[..=run.outcomes.len()].iter().rposition(|call| call.starts_group);
                run.outcomes.truncate(group.unwrap_or_default());
                continue;
            }
            if limit == Stop::Crash && run.outcomes.iter().all(|outcome| outcome.stop() != Some(Stop::Crash)) {
                self.count_crash()?;
            }
            record(run, task, Reply { outcome: Err(limit), volatile: false, covers: Covers::RestOfGroup });
        }
    }

    /// The limit that a worker died of. Fails if the engine is at fault, and not the code that it ran.
    fn cause_of_death(&self, mut worker: Worker, batch: &Batch) -> Result<Stop> {
        let status = worker.end()?;
        if status.code() == Some(EXIT_TIMEOUT) {
            return Ok(Stop::Timeout);
        }
        self.check_health(batch)?;
        match status.code() {
            Some(EXIT_MEMORY) => Ok(Stop::Memory),
            Some(code) => bail!("the V8 worker failed with exit code {code}"),
            None => Ok(Stop::Crash),
        }
    }

    /// Fails unless a new worker can run an empty program, with as many isolates alive as real work has.
    fn check_health(&self, like: &Batch) -> Result<()> {
        let calls = vec![Call { input: 0, starts_group: true, budget_micros: None }];
        let tasks = [Task { code: "return []", mapping: None, calls, budget_micros: HEALTH_BUDGET_MICROS }];
        let mut worker = self.start(Stdio::piped())?;
        for shared in [false, true, false] {
            let batch = Batch { shared, inputs: vec!["[]"], tasks: tasks.to_vec(), ..*like };
            if worker.exchange(&batch, &[0], &tasks, &mut [Run::default()]).is_err() {
                return Err(worker.failure_to_start());
            }
        }
        Ok(())
    }

    fn count_crash(&self) -> Result<()> {
        if self.crashes_in_a_row.fetch_add(1, Relaxed) + 1 < MOST_CRASHES_IN_A_ROW {
            return Ok(());
        }
        let cause = format!(
            "the V8 engine keeps dying: it was killed or crashed on {MOST_CRASHES_IN_A_ROW} functions in a row"
        );
        Err(advise(cause, "see whether the system is short of memory and kills processes; `--jobs 1` needs less"))
    }

    fn take(&self) -> Result<Worker> {
        let idle = self.idle.lock().unwrap().pop();
        idle.map_or_else(|| self.start(Stdio::null()), Ok)
    }

    fn start(&self, stderr: Stdio) -> Result<Worker> {
        let mut command = Command::new(&self.binary);
        command.arg(WORKER_ARGUMENT).env_clear().env("TZ", super::TIME_ZONE);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut child = command.spawn().with_context(|| format!("cannot start {}", self.binary.display()))?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).context("the worker has no pipes")?;
        Ok(Worker { child, requests, replies: BufReader::with_capacity(1 << 16, replies) })
    }
}

impl Worker {
    /// Gives the CPU time that it took, in microseconds. Fails with the index of the task whose reply never came.
    fn exchange(&mut self, batch: &Batch, open: &[usize], tasks: &[Task], runs: &mut [Run]) -> Result<u64, usize> {
        write_frame(&mut self.requests, batch).map_err(|_| open[0])?;
        let mut buffer = Vec::new();
        for &index in open {
            while runs[index].outcomes.len() < tasks[index].calls.len() {
                let reply = read_frame(&mut self.replies, &mut buffer).map_err(|_| index)?;
                record(&mut runs[index], &tasks[index], reply);
            }
        }
        Ok(read_frame(&mut self.replies, &mut buffer).unwrap_or_default())
    }

    fn end(&mut self) -> std::io::Result<ExitStatus> {
        let _ = self.child.kill();
        self.child.wait()
    }

    fn failure_to_start(mut self) -> anyhow::Error {
        let mut cause = match self.end() {
            Ok(status) if status.code() == Some(EXIT_MEMORY) => "it could not get memory".to_owned(),
            Ok(status) => format!("its process ended with {status}"),
            Err(error) => error.to_string(),
        };
        let said = self.child.stderr.take().and_then(|stderr| std::io::read_to_string(stderr).ok()).unwrap_or_default();
        // V8 frames its last words with `#` and follows them with a stack trace. A panic's take two lines.
        let lines = said.lines().map(|line| line.trim_matches(['#', ' '])).filter(|line| !line.is_empty());
        for line in lines.take_while(|line| !line.starts_with("====")).take(2) {
            cause += &format!(": {line}");
        }
        short_of_resources(format!("the V8 engine cannot start: {cause}"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn record(run: &mut Run, task: &Task, reply: Reply) {
    let outcome = match reply.outcome {
        Ok(json) => serde_json::from_str(json)
            .unwrap_or_else(|_| Outcome::stopped(Stop::Output, "its result is nested too deeply to report")),
        Err(Stop::Timeout) => {
            Outcome::stopped(Stop::Timeout, format!("timed out after {} ms of CPU time", task.budget_micros / 1000))
        }
        Err(Stop::Memory) => Outcome::stopped(Stop::Memory, "it hit the memory limit"),
        Err(other) => Outcome::stopped(other, "it crashed the engine"),
    };
    run.volatile |= reply.volatile;
    let later = &task.calls[run.outcomes.len() + 1..];
    let more = match reply.covers {
        Covers::Call => 0,
        Covers::RestOfGroup => later.iter().take_while(|call| !call.starts_group).count(),
        Covers::RestOfTask => later.len(),
    };
    run.outcomes.resize(run.outcomes.len() + 1 + more, outcome);
}

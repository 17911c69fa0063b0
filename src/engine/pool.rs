//! Keeps the worker processes, and pins a worker's death on the call that caused it.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::protocol::{
    Batch, Covers, EXIT_MEMORY, EXIT_TIMEOUT, Reply, Task, WORKER_ARGUMENT, read_frame, write_frame,
};
use super::{Outcome, Run, Stop};

pub struct Pool {
    binary: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Pool {
    pub fn new(binary: PathBuf) -> Pool {
        Pool { binary, idle: Mutex::default() }
    }

    /// Starts a worker now, so that it boots while the caller parses.
    pub fn warm(&self) -> Result<()> {
        let worker = self.take()?;
        self.idle.lock().unwrap().push(worker);
        Ok(())
    }

    /// One run for each task, with one outcome for each of its calls.
    pub fn run(&self, mut batch: Batch) -> Result<Vec<Run>> {
        let tasks = std::mem::take(&mut batch.tasks);
        let mut runs = vec![Run::default(); tasks.len()];
        let mut next = 0;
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
            let Err(index) = worker.exchange(&batch, &open, &tasks, &mut runs) else {
                self.idle.lock().unwrap().push(worker);
                return Ok(runs);
            };
            let limit = worker.cause_of_death()?;
            // Without a reply for each call, the killer may be any later task: run them again to see.
            if std::mem::replace(&mut batch.flush_each, true) {
                record(
                    &mut runs[index],
                    &tasks[index],
                    Reply { outcome: Err(limit), volatile: false, covers: Covers::RestOfGroup },
                );
            }
        }
    }

    fn take(&self) -> Result<Worker> {
        if let Some(worker) = self.idle.lock().unwrap().pop() {
            return Ok(worker);
        }
        let mut command = Command::new(&self.binary);
        command.arg(WORKER_ARGUMENT).env_clear().env("TZ", super::TIME_ZONE);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| format!("cannot start {}", self.binary.display()))?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).context("the worker has no pipes")?;
        Ok(Worker { child, requests, replies: BufReader::with_capacity(1 << 16, replies) })
    }
}

impl Worker {
    /// Fails with the index of the task whose reply never came.
    fn exchange(&mut self, batch: &Batch, open: &[usize], tasks: &[Task], runs: &mut [Run]) -> Result<(), usize> {
        write_frame(&mut self.requests, batch).map_err(|_| open[0])?;
        let mut buffer = Vec::new();
        for &index in open {
            while runs[index].outcomes.len() < tasks[index].calls.len() {
                let reply = read_frame(&mut self.replies, &mut buffer).map_err(|_| index)?;
                record(&mut runs[index], &tasks[index], reply);
            }
        }
        Ok(())
    }

    fn cause_of_death(mut self) -> Result<Stop> {
        let _ = self.child.kill();
        Ok(match self.child.wait()?.code() {
            Some(EXIT_TIMEOUT) => Stop::Timeout,
            Some(EXIT_MEMORY) => Stop::Memory,
            Some(code) => bail!("the V8 worker failed with exit code {code}"),
            None => Stop::Crash,
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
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

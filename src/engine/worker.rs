//! The worker process: it hosts the isolates, so that guest code which kills V8 costs one result.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::os::fd::AsFd;
use std::sync::Mutex;
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};

use super::isolate::{self, Isolate};
use super::protocol::{Batch, Reply, Task, read_frame, write_frame};
use super::watchdog;

/// A shared isolate is replaced after this many tasks, which keeps its collections short.
const TASKS_PER_ISOLATE: usize = 4000;

/// Replies wait here until their batch is done, since each write wakes the caller.
static REPLIES: Mutex<Option<BufWriter<File>>> = Mutex::new(None);

/// Serves batches from standard input until it closes. The replies to each end with the CPU time that it took.
pub fn serve() -> std::io::Result<()> {
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    isolate::start_v8();
    let mut requests = BufReader::with_capacity(1 << 16, std::io::stdin());
    let output = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    *REPLIES.lock().unwrap() = Some(BufWriter::with_capacity(1 << 16, output));
    let mut buffer = Vec::new();
    let mut isolates = Isolates::default();
    while let Ok(batch) = read_frame::<Batch>(&mut requests, &mut buffer) {
        let shortest = batch.tasks.iter().map(|task| task.budget_micros).min().unwrap_or_default();
        watchdog::wake(batch.memory_bytes, Duration::from_micros(shortest));
        let mut reply = |reply: Reply| {
            if send(|replies| write_frame(replies, &reply)).is_err() || batch.flush_each && send(Write::flush).is_err()
            {
                give_up(0);
            }
        };
        let start = watchdog::cpu_time();
        batch.tasks.iter().for_each(|task| isolates.run(&batch, task, &mut reply));
        let spent = watchdog::cpu_time().zip(start).map_or(Duration::ZERO, |(end, start)| end - start);
        send(|replies| write_frame(replies, &(spent.as_micros() as u64)))?;
        send(Write::flush)?;
        watchdog::rest();
    }
    give_up(0)
}

fn send(write: impl FnOnce(&mut BufWriter<File>) -> std::io::Result<()>) -> std::io::Result<()> {
    REPLIES.lock().unwrap().as_mut().map_or(Ok(()), write)
}

/// Ends the process. The replies so far go out first, so that the caller knows which call was the last.
pub fn give_up(code: i32) -> ! {
    let _ = send(Write::flush);
    // SAFETY: `_exit` has no preconditions. It skips the exit handlers, which would race with the stuck thread.
    unsafe { libc::_exit(code) }
}

/// V8 sets up its read-only heap again whenever no isolate is left, which is a third of a fresh isolate's cost.
/// So one always stays: the shared one, or a spent one that never runs anything again.
#[derive(Default)]
struct Isolates {
    /// With the number of tasks that it has served.
    shared: Option<(Isolate, usize)>,
    spent: Option<Isolate>,
}

impl Isolates {
    fn run(&mut self, batch: &Batch, task: &Task, reply: &mut dyn FnMut(Reply)) {
        if batch.shared {
            let (isolate, served) = self.shared.get_or_insert_with(|| (Isolate::new(batch.memory_bytes, true), 0));
            *served += 1;
            if !isolate.run(batch, task, reply) || *served >= TASKS_PER_ISOLATE || !isolate.is_small() {
                self.shared = None;
            }
            return;
        }
        let mut fresh = Isolate::new(batch.memory_bytes, false);
        fresh.run(batch, task, reply);
        // Isolates must end in the reverse of their order, so only the first can stay.
        if self.shared.is_none() && self.spent.is_none() && fresh.is_small() {
            self.spent = Some(fresh);
        }
    }
}

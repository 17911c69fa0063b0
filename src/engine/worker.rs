//! The worker process: it hosts the isolates, so that guest code which kills V8 costs one result.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};

use super::isolate::{self, Isolate};
use super::protocol::{Batch, Reply, read_frame, write_frame};
use super::watchdog;

/// A shared isolate is replaced after this many tasks, which keeps its collections short.
const TASKS_PER_ISOLATE: usize = 4000;

/// Serves batches from standard input until it closes.
pub fn serve() -> std::io::Result<()> {
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    isolate::start_v8();
    let mut requests = BufReader::with_capacity(1 << 16, std::io::stdin());
    let mut replies = BufWriter::with_capacity(1 << 16, File::from(std::io::stdout().as_fd().try_clone_to_owned()?));
    let mut buffer = Vec::new();
    let mut shared: Option<(Isolate, usize)> = None;
    while let Ok(batch) = read_frame::<Batch>(&mut requests, &mut buffer) {
        let shortest = batch.tasks.iter().map(|task| task.budget_micros).min().unwrap_or_default();
        watchdog::wake(batch.memory_bytes, Duration::from_micros(shortest));
        let mut reply = |reply: Reply| {
            let sent = write_frame(&mut replies, &reply)
                .and_then(|()| if batch.flush_each { replies.flush() } else { Ok(()) });
            if sent.is_err() {
                watchdog::give_up(0);
            }
        };
        for task in &batch.tasks {
            if !batch.shared {
                Isolate::new(batch.memory_bytes, false).run(&batch, task, &mut reply);
                continue;
            }
            let (isolate, served) = shared.get_or_insert_with(|| (Isolate::new(batch.memory_bytes, true), 0));
            *served += 1;
            if !isolate.run(&batch, task, &mut reply) || *served >= TASKS_PER_ISOLATE {
                shared = None;
            }
        }
        replies.flush()?;
        watchdog::rest();
    }
    watchdog::give_up(0)
}

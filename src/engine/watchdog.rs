//! The worker's second thread. It enforces the limits from outside V8, which cannot always stop itself.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};
use std::thread::Thread;
use std::time::Duration;

use deno_core::v8;
use nix::time::{ClockId, clock_gettime};

use super::Stop;
use super::protocol::{EXIT_MEMORY, EXIT_TIMEOUT};
use super::worker::give_up;

/// What the worker needs besides the guest's heap.
const OWN_MEMORY: u64 = 80 << 20;

/// How much more CPU time a call may use after it was told to stop.
const GRACE: Duration = Duration::from_millis(40);

const SHORTEST_TICK_MICROS: u64 = 1000;

struct Guarded {
    number: u64,
    isolate: v8::IsolateHandle,
    budget: Duration,
    stopped: Option<Stop>,
}

static GUARDED: Mutex<Option<Guarded>> = Mutex::new(None);
static CALLS: AtomicU64 = AtomicU64::new(0);
static MEMORY_CAP: AtomicU64 = AtomicU64::new(u64::MAX);
static TICK_MICROS: AtomicU64 = AtomicU64::new(0);
static COLLECTING: AtomicBool = AtomicBool::new(false);
static COLLECTIONS: AtomicU64 = AtomicU64::new(0);
static WATCHER: OnceLock<Thread> = OnceLock::new();

/// Watches until [`rest`], often enough for the shortest budget.
pub fn wake(memory_bytes: u64, shortest_budget: Duration) {
    MEMORY_CAP.store(memory_bytes + OWN_MEMORY, Relaxed);
    TICK_MICROS.store((shortest_budget.as_micros() as u64).clamp(SHORTEST_TICK_MICROS, 4000), SeqCst);
    WATCHER.get_or_init(|| std::thread::spawn(watch).thread().clone()).unpark();
}

pub fn rest() {
    TICK_MICROS.store(0, SeqCst);
}

/// Runs guest code within a budget of CPU time. Fails with the limit that stopped it.
pub fn guard<T>(isolate: &v8::IsolateHandle, budget: Duration, run: impl FnOnce() -> T) -> Result<T, Stop> {
    let number = CALLS.fetch_add(1, Relaxed) + 1;
    COLLECTIONS.store(0, Relaxed);
    *GUARDED.lock().unwrap() = Some(Guarded { number, isolate: isolate.clone(), budget, stopped: None });
    let result = run();
    match GUARDED.lock().unwrap().take().and_then(|guarded| guarded.stopped) {
        Some(limit) => {
            isolate.cancel_terminate_execution();
            Err(limit)
        }
        None => Ok(result),
    }
}

/// Gives the guarded call this much CPU time from now on, in place of what it had left.
pub fn allow(budget: Duration) {
    if let Some(guarded) = GUARDED.lock().unwrap().as_mut() {
        (guarded.number, guarded.budget) = (CALLS.fetch_add(1, Relaxed) + 1, budget);
    }
}

/// Ends the guarded call, if there is one.
pub fn stop(limit: Stop) {
    if let Some(guarded) = GUARDED.lock().unwrap().as_mut() {
        guarded.stop(limit);
    }
}

/// In a shared isolate, a call's first collections are of other candidates' garbage, so their time counts for little.
pub fn set_collecting(collecting: bool) {
    COLLECTING.store(collecting && COLLECTIONS.fetch_add(1, Relaxed) < 2, Relaxed);
}

impl Guarded {
    fn stop(&mut self, limit: Stop) {
        self.stopped.get_or_insert(limit);
        self.isolate.terminate_execution();
    }
}

/// All that this worker has used.
pub fn cpu_time() -> Option<Duration> {
    clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).ok().map(Duration::from)
}

fn watch() {
    let parent = nix::unistd::getppid();
    let (mut watched, mut used, mut before) = (0, Duration::ZERO, Duration::ZERO);
    let mut calls = 0;
    loop {
        match TICK_MICROS.load(SeqCst) {
            // Batches often follow each other closely, and being woken for each costs more than looking twice.
            0 if std::mem::replace(&mut calls, CALLS.load(Relaxed)) == calls => std::thread::park(),
            micros => std::thread::sleep(Duration::from_micros(micros.max(SHORTEST_TICK_MICROS))),
        }
        let mut guarded = GUARDED.lock().unwrap();
        let Some(call) = guarded.as_mut() else { continue };
        let now = cpu_time().unwrap_or(before);
        let elapsed = now - std::mem::replace(&mut before, now);
        if std::mem::replace(&mut watched, call.number) != call.number {
            used = Duration::ZERO;
            continue;
        }
        used += if COLLECTING.load(Relaxed) { elapsed / 8 } else { elapsed };
        if memory_stats::memory_stats().is_some_and(|now| now.physical_mem as u64 > MEMORY_CAP.load(Relaxed)) {
            give_up(EXIT_MEMORY);
        } else if used > call.budget + GRACE && call.stopped.is_some() || nix::unistd::getppid() != parent {
            give_up(EXIT_TIMEOUT);
        } else if used > call.budget {
            call.stop(Stop::Timeout);
        }
    }
}

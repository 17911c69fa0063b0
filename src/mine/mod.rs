//! Finds the fixes in a repository's history that still hold.
//!
//! Each step sees only what the one before left: a commit's message, then its paths, hunks and outlines (`sift`), then
//! runs of its functions (`capture`), and last the tip.

mod capture;
mod evidence;
mod hunks;
mod memory;
mod message;
mod plain;
mod repeats;
mod results;
mod rewrite;
mod saving;
mod sift;
pub mod since;
mod suspects;
mod tip;

use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;

pub use evidence::Grounds;
pub use memory::Memory;
pub use results::{Commits, Fate, Fix, Reason, Seconds};
pub use saving::{Withdrawn, WitnessFolder};

use crate::discover::Progress;
use crate::engine::Engine;
use crate::repo::{LoggedCommit, Repository};
use crate::text::{count, one_line};
use capture::Found;
use sift::Lead;

/// Sifting a commit takes less time than writing down that it was sifted.
const SIFTED_AT_ONCE: usize = 256;

pub struct Miner<'a> {
    pub repository: &'a Repository,
    pub engine: &'a Engine,
    pub memory: &'a Memory,
    pub file_limit: u64,
    pub note: &'a (dyn Fn(&str) + Sync),
    /// Starts to follow a step that is counted in items.
    pub progress: &'a (dyn Fn(&'static str) -> Box<dyn Progress> + Sync),
}

pub struct History {
    pub commits: Commits,
    /// All that were captured, whatever became of them, the oldest first.
    pub fixes: Vec<Fix>,
    pub seconds: Seconds,
}

/// What a step makes of a commit.
type Kept<T> = Result<T, Reason>;

impl Miner<'_> {
    /// `log` leads to `tip`, and has the newest commit first.
    pub fn run(&self, tip: &str, log: &[LoggedCommit]) -> Result<History> {
        let mut commits = Commits { total: log.len(), ..Commits::default() };
        let start = Instant::now();
        let mut leads = Vec::new();
        for (commit, sifted) in log.iter().zip(self.sift_all(log)?) {
            match sifted {
                Ok(lead) => leads.push((commit, lead)),
                Err(reason) => commits.pass_over(commit, reason),
            }
        }
        let reading = start.elapsed();

        let (captured, run_now) = self.capture_all(&leads)?;
        (commits.run, commits.run_now) = (leads.len(), run_now);
        let mut fixes = Vec::new();
        for ((commit, _), captured) in leads.iter().zip(captured).rev() {
            match captured {
                Ok(found) => {
                    commits.with_fixes += 1;
                    fixes.extend(Fix::all_of(commit, found));
                }
                Err(reason) => commits.pass_over(commit, reason),
            }
        }
        self.check_at_tip(tip, &mut fixes)?;
        self.mark_repeats(&mut fixes)?;
        self.memory.save();

        let capturing = (start.elapsed() - reading).as_secs_f64();
        Ok(History { commits, fixes, seconds: Seconds { reading: reading.as_secs_f64(), capturing, searching: 0.0 } })
    }

    fn sift_all(&self, log: &[LoggedCommit]) -> Result<Vec<Kept<Lead>>> {
        let progress = (self.progress)("Reading commits");
        progress.expect(log.len() as u64);
        // One handle reads one object at a time.
        let handles =
            (0..rayon::current_num_threads()).map(|_| self.repository.reopen()).collect::<Result<Vec<_>>>()?;
        let sift = |commit: &LoggedCommit| {
            let claim = message::claim_of(commit)?;
            let repository = &handles[rayon::current_thread_index().unwrap_or_default()];
            let sift = || sift::sift(repository, commit, claim, self.file_limit);
            // An error is not remembered: a later fetch may bring what is missing.
            self.memory.recall_or(&("sifted", &commit.id), sift).unwrap_or(Err(Reason::Unreadable))
        };
        let mut sifted = Vec::with_capacity(log.len());
        for batch in log.chunks(SIFTED_AT_ONCE) {
            sifted.par_extend(batch.par_iter().map(&sift));
            self.memory.save();
            progress.advance(batch.len() as u64);
        }
        Ok(sifted)
    }

    /// With how many of the commits no earlier run had done.
    fn capture_all(&self, leads: &[(&LoggedCommit, Lead)]) -> Result<(Vec<Kept<Vec<Found>>>, usize)> {
        let key = |commit: &LoggedCommit| ("captured", commit.id.clone());
        let known: Vec<Option<Kept<Vec<Found>>>> =
            leads.iter().map(|(commit, _)| self.memory.recall(&key(commit))).collect();
        let due = known.iter().filter(|known| known.is_none()).count();
        if due > 0 {
            let done = leads.len() - due;
            let earlier = if done == 0 { String::new() } else { format!("; earlier runs did {done} more") };
            (self.note)(&format!("Running the functions of {}{earlier}.", count(due, "commit")));
        }
        let progress = (self.progress)("Running commits");
        progress.expect(due as u64);
        let capture = |commit: &LoggedCommit, lead: &Lead| {
            let captured = self.capture(commit, lead);
            progress.advance(1);
            let captured = captured.with_context(|| format!("cannot run the commit {:.7}", commit.id))?;
            self.memory.remember(&key(commit), &captured);
            self.memory.save();
            if captured.is_ok() {
                (self.note)(&format!("Captured {:.7}  {}", commit.id, one_line(&commit.subject)));
            }
            Ok(captured)
        };
        let all = leads.par_iter().zip(known).with_max_len(1);
        let attempts = all.map(|((commit, lead), known)| known.map_or_else(|| capture(commit, lead), Ok));
        Ok((self.without_errors(attempts.collect())?, due))
    }

    /// One commit must not bar the way to the others. If all of them fail, the fault is not theirs.
    fn without_errors<T>(&self, attempts: Vec<Result<Kept<T>>>) -> Result<Vec<Kept<T>>> {
        if attempts.iter().all(Result::is_err) {
            return attempts.into_iter().collect();
        }
        let warn = |error: anyhow::Error| {
            (self.note)(&one_line(&format!("warning: {error:#}")));
            Err(Reason::Failed)
        };
        Ok(attempts.into_iter().map(|attempt| attempt.unwrap_or_else(warn)).collect())
    }
}

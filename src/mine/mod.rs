//! Finds the fixes in a repository's history that still hold.
//!
//! Each step sees only what the one before left: a commit's message, then its paths, hunks and outlines (`sift`), then
//! runs of its functions (`capture`), and last the tip.

mod capture;
mod constants;
mod evidence;
mod hunks;
mod memory;
mod message;
mod plain;
mod repeats;
mod results;
pub mod saving;
mod sift;
pub mod since;
mod suspects;
mod tip;

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

pub use evidence::Grounds;
pub use memory::Memory;
pub use results::{Commits, Fate, Fix, Reason, Seconds};

use crate::discover::Progress;
use crate::engine::Engine;
use crate::repo::{LoggedCommit, Repository};
use crate::text::one_line;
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
        let mut passed_over = BTreeMap::new();
        let mut pass_over = |reason: Reason| *passed_over.entry(reason).or_insert(0) += 1;
        let start = Instant::now();
        let mut leads = Vec::new();
        for (commit, sifted) in log.iter().zip(self.sift_all(log)?) {
            match sifted {
                Ok(lead) => leads.push((commit, lead)),
                Err(reason) => pass_over(reason),
            }
        }
        let sifting = start.elapsed();

        let (captured, run_now) = self.capture_all(&leads)?;
        let (mut fixes, mut with_fixes) = (Vec::new(), 0);
        for ((commit, _), captured) in leads.iter().zip(captured).rev() {
            match captured {
                Ok(found) => {
                    with_fixes += 1;
                    fixes.extend(Fix::all_of(commit, found));
                }
                Err(reason) => pass_over(reason),
            }
        }
        self.check_at_tip(tip, &mut fixes)?;
        self.mark_repeats(&mut fixes)?;
        self.memory.save();

        let commits = Commits { total: log.len(), with_fixes, passed_over, run: leads.len(), run_now };
        let capturing = (start.elapsed() - sifting).as_secs_f64();
        Ok(History { commits, fixes, seconds: Seconds { reading: sifting.as_secs_f64(), capturing, searching: 0.0 } })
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
            (self.note)(&results::starting_to_run(due, leads.len() - due));
        }
        let progress = (self.progress)("Running commits");
        progress.expect(due as u64);
        let capture = |((commit, lead), known): (&(&LoggedCommit, Lead), Option<Kept<Vec<Found>>>)| {
            if let Some(known) = known {
                return Ok(known);
            }
            let captured = self.capture(commit, lead)?;
            self.memory.remember(&key(commit), &captured);
            self.memory.save();
            progress.advance(1);
            if captured.is_ok() {
                (self.note)(&format!("Captured {:.7}  {}", commit.id, one_line(&commit.subject)));
            }
            Ok(captured)
        };
        Ok((leads.par_iter().zip(known).with_max_len(1).map(capture).collect::<Result<_>>()?, due))
    }
}

//! From an issue to an edit with evidence.
//!
//! There are three stages, which can run on different machines. Proposing needs the model's key and runs the model's
//! code only in isolates. Checking runs that code for real, and needs no secret. Delivering needs the forge's token,
//! and believes nothing of a proposal that it can work out again.

mod checks;
mod consult;
pub mod deliver;
mod describe;
pub mod gate;
mod guard;
mod library;
mod proof;
mod proposal;
mod relevance;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use proposal::{Checked, Fix, Proposal, Task};
pub use settings::{AutofixSettings, Command};

use crate::engine::Engine;
use crate::model::Client;
use proof::Bench;

/// The code that an issue is fixed in, and the rules for doing so.
pub struct Autofix<'a> {
    /// It is only read, until a local fix is applied.
    pub checkout: PathBuf,
    pub settings: AutofixSettings,
    pub engine: &'a Engine,
    /// Hears what is being done. The text may hold a model's words.
    pub progress: &'a dyn Fn(&str),
}

impl Autofix<'_> {
    /// Consults the model until the proposal has a fix that passes its witness, or a refusal.
    pub fn propose(&self, model: &Client, proposal: &mut Proposal) -> Result<()> {
        consult::run(self, &Bench::new(self, proposal.commit.as_deref())?, model, proposal)
    }

    /// Runs the configured commands on a throwaway copy that has the fix.
    pub fn check(&self, proposal: &Proposal) -> Result<Checked> {
        checks::run(self, proposal)
    }

    /// Tells the model how its fix failed the checks, and gets another fix or a refusal.
    pub fn revise(&self, model: &Client, proposal: &mut Proposal, checked: &Checked) -> Result<()> {
        let Some(failure) = checked.failure() else { return Ok(()) };
        proposal.reject(failure, self.settings.attempts);
        self.propose(model, proposal)
    }

    /// Replaces a new proposal with the one that other stages left for its issue. A fix that failed is dropped.
    pub fn take_over(&self, work: &Path, proposal: &mut Proposal) -> Result<Checked> {
        let left = Proposal::load(work)?;
        ensure!(left.task.number == proposal.task.number && left.commit.is_some(), "the proposal is for another issue");
        *proposal = left;
        let checked = Checked::load(work, proposal)?;
        if let Some(failure) = checked.failure() {
            proposal.reject(failure, std::num::NonZeroU32::MIN);
        }
        Ok(checked)
    }

    /// Proposes, checks and revises until the checks pass or the attempts run out.
    pub fn solve(&self, model: &Client, proposal: &mut Proposal) -> Result<Checked> {
        self.propose(model, proposal)?;
        loop {
            let checked = self.check(proposal)?;
            if checked.failure().is_none() {
                return Ok(checked);
            }
            self.revise(model, proposal, &checked)?;
        }
    }
}

//! What the stages hand to each other.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::proof::Claim;
use crate::checks;
use crate::edit::Hunk;
use crate::error::advise;
use crate::process::Finished;
use crate::process::secrets::redact;
use crate::text::count;
use crate::{files, stored};

const VERSION: u32 = 1;
const PROPOSAL_FILE: &str = "proposal.json";
const CHECKS_FILE: &str = "checks.json";

/// The issue to fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
}

#[derive(Serialize, Deserialize)]
pub struct Proposal {
    version: u32,
    pub task: Task,
    /// The commit to fix; `None` for a folder as it is on disk.
    pub commit: Option<String>,
    pub fix: Option<Fix>,
    pub refusal: Option<Refusal>,
    /// Once it is seen to fail on the unfixed code, the model cannot change it.
    pub(super) witness: Option<Claim>,
    pub(super) turns: Vec<Turn>,
    rejections: u32,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub title: String,
    pub summary: String,
    pub edits: Vec<Hunk>,
    /// The model's reason for stating no witness.
    pub no_witness: Option<String>,
}

/// Why there is no fix. Neither part is safe to show unescaped.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub reason: String,
    /// How the last attempt failed.
    pub failure: Option<String>,
}

/// An answer of the model's, and what it was told in return.
#[derive(Serialize, Deserialize)]
pub(super) struct Turn {
    pub answer: String,
    pub reply: String,
}

/// The commands that ran on one fix, up to the first that failed.
#[derive(Serialize, Deserialize)]
pub struct Checked {
    version: u32,
    /// The digest of the fix.
    fix: String,
    pub setup: Vec<Finished>,
    pub checks: Vec<Finished>,
}

impl Task {
    pub fn branch(&self) -> String {
        self.number.map_or_else(|| "autofix/local".into(), |number| format!("autofix/issue-{number}"))
    }
}

impl Proposal {
    pub fn new(task: Task, commit: Option<String>) -> Proposal {
        let (fix, refusal, witness) = (None, None, None);
        Proposal { version: VERSION, task, commit, fix, refusal, witness, turns: Vec::new(), rejections: 0 }
    }

    pub fn load(folder: &Path) -> Result<Proposal> {
        let proposal: Proposal = stored::read_json(&folder.join(PROPOSAL_FILE), VERSION)?;
        if proposal.commit.as_ref().is_some_and(|commit| !commit.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            bail!("the proposal's commit is not a commit id");
        }
        Ok(proposal)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write_json(&folder.join(PROPOSAL_FILE), self)
    }

    /// Drops the fix, and answers the model's last turn with why. The last attempt leaves a refusal.
    pub(super) fn reject(&mut self, failure: String, attempts: NonZeroU32) {
        let failure = redact(&failure);
        (self.fix, self.rejections) = (None, self.rejections.saturating_add(1));
        self.tell(&format!("Rejected, and nothing was changed: {failure}\n\nSend the whole fix again, or refuse."));
        if self.rejections >= attempts.get() {
            let reason = format!("No fix was accepted in {}.", count(self.rejections as usize, "attempt"));
            self.refusal = Some(Refusal { reason, failure: Some(failure) });
        }
    }

    pub(super) fn tell(&mut self, text: &str) {
        if let Some(turn) = self.turns.last_mut() {
            turn.reply.extend([&*redact(text), "\n\n"]);
        }
    }

    fn digest(&self) -> String {
        let parts = (&self.commit, self.fix.as_ref().map(|fix| &fix.edits));
        blake3::hash(&serde_json::to_vec(&parts).expect("the parts are JSON")).to_hex().to_string()
    }
}

impl Checked {
    /// No command has run yet.
    pub fn of(proposal: &Proposal) -> Checked {
        Checked { version: VERSION, fix: proposal.digest(), setup: Vec::new(), checks: Vec::new() }
    }

    /// Refuses results that belong to another fix.
    pub fn load(folder: &Path, proposal: &Proposal) -> Result<Checked> {
        let path = folder.join(CHECKS_FILE);
        match path.exists().then(|| stored::read_json::<Checked>(&path, VERSION)).transpose()? {
            Some(checked) if checked.fix == proposal.digest() => Ok(checked),
            _ if proposal.fix.is_none() => Ok(Checked::of(proposal)),
            _ => Err(advise("this fix has not been checked", "run `fixrelay autofix --stage check` on it first")),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write_json(&folder.join(CHECKS_FILE), self)
    }

    /// The failed command, with the end of what it printed.
    pub fn failure(&self) -> Option<String> {
        let failed = checks::first_failure(&self.setup).or(checks::first_failure(&self.checks))?;
        Some(redact(&console::strip_ansi_codes(&checks::describe(failed))))
    }
}

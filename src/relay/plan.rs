//! A worktree in which some copies get their fix, with the witness and the checks frozen.
//!
//! A plan lives in `plans/ID/` of its run and shares that folder's format version. It exists once `plan.json` does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::{Adaptation, Verification};
use crate::checks::Checks;
use crate::discover::Probe;
use crate::engine::Args;
use crate::error::Code;
use crate::files;
use crate::process::Finished;
use crate::repo::worktree::Worktree;
use crate::state::State;
use crate::syntax::{Candidate, Position, Project};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub id: String,
    pub created: String,
    pub terms: Terms,
    /// The hash of `terms` when the plan was made.
    pub(super) seal: String,
    /// The setup commands and then the checks, before any edit.
    pub baseline: Vec<Finished>,
    /// Files that the setup and the checks write. They are no part of the patch.
    pub byproducts: BTreeSet<String>,
    /// The latest use of `adapt`; `None` if only people have edited.
    pub adaptation: Option<Adaptation>,
    pub notes: Vec<String>,
    /// The latest one. Ask [`Plan::status`] whether it still holds.
    pub verification: Option<Verification>,
    /// Generated inputs that an earlier edit failed on. Every later edit faces them too.
    pub(super) counterexamples: Vec<Args>,
    /// The snapshot that the worktree was being brought to. It outlives the command only if that was killed.
    pub(super) moving_to: Option<String>,
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

/// What `prepare` freezes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// The top of the original checkout, or the bare repository. Every path in a plan starts from here.
    pub repository: PathBuf,
    /// The folder below it that was the target, and in which commands run. Empty for the top.
    pub subfolder: PathBuf,
    /// The commit that the patch applies to.
    pub commit: String,
    /// At least one.
    pub copies: Vec<PlannedCopy>,
    pub checks: Checks,
    /// Frozen with the tests: the user's `contractFiles`, and the files that the checks name.
    pub contract_files: Vec<String>,
}

/// A reproduced probe, and where its function stands in the plan's commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedCopy {
    pub probe: Probe,
    pub file: String,
    pub position: Position,
    /// The files of the function, its helpers and its constants.
    pub files: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Nothing has been verified yet.
    Prepared,
    Verified,
    /// Nothing speaks against the edit, but the evidence could not have shown that it is wrong. A person must judge it.
    Unproved,
    /// It was verified, and then the worktree or the patch changed.
    Stale,
    Failed,
    /// Something frozen was changed.
    Broken,
}

impl Plan {
    pub(super) fn new(id: String, folder: &Path, terms: Terms, created: String) -> Plan {
        Plan {
            id,
            created,
            seal: terms.seal(),
            terms,
            baseline: Vec::new(),
            byproducts: BTreeSet::new(),
            adaptation: None,
            notes: Vec::new(),
            verification: None,
            counterexamples: Vec::new(),
            moving_to: None,
            folder: folder.into(),
        }
    }

    /// A plan of this run, by its id or the start of it.
    pub fn load(state: &State, id: &str) -> Result<Plan> {
        let mut matching = folders(state);
        matching.retain(|folder| !id.is_empty() && name_of(folder).starts_with(id) && is_whole(folder));
        match matching.as_slice() {
            [folder] => Plan::read(folder),
            [] => Err(Code::NotFound.advise(
                format!("there is no plan `{id}` in {}", state.folder().display()),
                "`fixrelay report` lists the plans",
            )),
            several => {
                let ids: BTreeSet<String> = several.iter().map(|folder| name_of(folder)).collect();
                let cause = format!("several plans start with `{id}`");
                Err(Code::Ambiguous.offer(cause, "give more of the id", ids.into_iter().collect()))
            }
        }
    }

    /// In the order of their first probes, then oldest first.
    pub fn all(state: &State) -> Result<Vec<Plan>> {
        let whole = folders(state).into_iter().filter(|folder| is_whole(folder));
        let mut plans = whole.map(|folder| Plan::read(&folder)).collect::<Result<Vec<_>>>()?;
        plans.sort_by_cached_key(|plan| (plan.probe().order(), plan.created.clone()));
        Ok(plans)
    }

    pub(super) fn read(folder: &Path) -> Result<Plan> {
        let path = folder.join("plan.json");
        let json = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let damaged = || format!("{} is damaged", path.display());
        let mut plan: Plan = serde_json::from_slice(&json).with_context(damaged)?;
        // The seal is of the terms as they were stored, which another release may have written with other fields.
        let stored: serde_json::Value = serde_json::from_slice(&json).with_context(damaged)?;
        if hash(stored["terms"].to_string().as_bytes()) == plan.seal {
            plan.seal = plan.terms.seal();
        }
        Ok(Plan { folder: folder.into(), ..plan })
    }

    pub fn save(&self) -> Result<()> {
        files::write_json(&self.folder.join("plan.json"), self)
    }

    /// The first of its probes.
    pub fn probe(&self) -> &Probe {
        &self.terms.copies[0].probe
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.terms.copies.iter().map(|copy| &copy.probe)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn worktree_path(&self) -> PathBuf {
        self.folder.join("worktree")
    }

    pub fn worktree(&self) -> Result<Worktree> {
        Worktree::open(&self.worktree_path(), &self.terms.commit)
    }

    /// Where the checks run.
    pub fn working_folder(&self) -> PathBuf {
        self.worktree_path().join(&self.terms.subfolder)
    }

    /// The patch of the latest verification, passed or not.
    pub fn patch_path(&self) -> PathBuf {
        self.folder.join("fix.patch")
    }

    /// The patch as text to show; empty if there is none.
    pub fn diff(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.patch_path()).unwrap_or_default()).into_owned()
    }

    /// The worktree's files as a commit; the plan's own commit if nothing is edited.
    pub fn snapshot(&self) -> Result<String> {
        self.worktree()?.snapshot(&self.byproducts)
    }

    /// Looks at the worktree, which costs a few git commands.
    pub fn status(&self) -> Status {
        let is_current = |verification: &Verification| {
            std::fs::read(self.patch_path()).is_ok_and(|patch| hash(&patch) == verification.patch_hash)
                && self.snapshot().is_ok_and(|snapshot| snapshot == verification.snapshot)
        };
        match &self.verification {
            _ if !self.is_sealed() => Status::Broken,
            None => Status::Prepared,
            Some(verification) => match verification.status() {
                Status::Verified | Status::Unproved if !is_current(verification) => Status::Stale,
                status => status,
            },
        }
    }

    /// As of the latest verification, whatever has happened since.
    pub fn recorded_status(&self) -> Status {
        self.verification.as_ref().map_or(Status::Prepared, Verification::status)
    }

    /// Why the latest verification did not pass. Where an adapter left no edit, that is why it left none.
    pub fn problems(&self) -> Vec<String> {
        /// The first attempts are the likeliest edits, and the last is the graft.
        const FIRST_SHOWN: usize = 2;
        let Some(verification) = &self.verification else { return Vec::new() };
        let mut rejected = self.adaptation.as_ref().map(|adaptation| adaptation.rejected.clone()).unwrap_or_default();
        if rejected.is_empty() || !verification.changed_files.is_empty() {
            return verification.problems().cloned().collect();
        }
        let between = rejected.len().saturating_sub(FIRST_SHOWN + 1);
        if between > 1 {
            rejected.splice(FIRST_SHOWN..FIRST_SHOWN + between, [format!("{between} more attempts were rejected")]);
        }
        rejected
    }

    /// Verified, and unchanged since.
    pub fn is_verified(&self) -> bool {
        self.status() == Status::Verified
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.terms.seal() == self.seal
    }
}

impl Terms {
    pub(super) fn seal(&self) -> String {
        hash(&serde_json::to_vec(self).unwrap_or_default())
    }
}

impl PlannedCopy {
    /// The function in a project of the plan's commit.
    pub fn candidate(&self, project: &Project) -> Result<Candidate> {
        let evidence = &self.probe.evidence;
        project.relocate(&self.file, self.position, evidence.export.clone(), evidence.instance.clone())
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Prepared => "prepared",
            Status::Verified => "verified",
            Status::Unproved => "unproved",
            Status::Stale => "stale",
            Status::Failed => "failed",
            Status::Broken => "broken",
        }
    }
}

pub(super) fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

/// Waits until no other command is using the plan with this whole id.
pub(super) fn lock(state: &State, id: &str) -> Result<std::fs::File> {
    let plans = state.folder().join("plans");
    std::fs::create_dir_all(&plans).with_context(|| format!("cannot make {}", plans.display()))?;
    state.lock(&format!("plans/{id}"))
}

/// The folder of every plan, whole or half made.
pub(super) fn folders(state: &State) -> Vec<PathBuf> {
    let entries = state.folder().join("plans").read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

pub(super) fn is_whole(folder: &Path) -> bool {
    folder.join("plan.json").exists()
}

pub(super) fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

//! The fixes of other bugs that `relay` made on top of a plan's own, as one diff. They are kept in the plan's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Plan, Status, Verification, plan};
use crate::discover::Probe;
use crate::repo::{Tree, worktree};
use crate::{files, stored};

const FORMAT_VERSION: u32 = 1;
const RECORD: &str = "all-fixes.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CombinedFix {
    version: u32,
    /// The plan's own snapshot, on which the further fixes were made.
    first_snapshot: String,
    /// The commit that holds all the fixes. Its parent is the plan's commit.
    pub snapshot: String,
    patch_hash: String,
    /// In the order in which they were made.
    pub further: Vec<FurtherFix>,
}

/// The fix of one more bug, proved against the code with all the earlier fixes.
#[derive(Clone, Serialize, Deserialize)]
pub struct FurtherFix {
    pub witness: String,
    /// What the fix does, on one line.
    pub title: String,
    pub probe: Probe,
    pub verification: Verification,
}

impl CombinedFix {
    /// Adds a fix to those of a plan. Its snapshot is in `scratch`, a copy of the plan's repository.
    pub fn extend(plan: &Plan, earlier: Option<&CombinedFix>, fix: FurtherFix, scratch: &Path) -> Result<CombinedFix> {
        let (repository, base) = (&plan.terms.repository, &plan.terms.commit);
        let first_snapshot = plan.verification.as_ref().context("its plan has no edit")?.snapshot.clone();
        let edited = Tree::at(scratch, &fix.verification.snapshot)?;
        let mut changed = BTreeMap::new();
        for change in worktree::changes(scratch, &first_snapshot, &fix.verification.snapshot)? {
            let bytes = edited.read(&change.path)?;
            changed.insert(change.path, bytes);
        }
        let snapshot = worktree::commit_files(repository, base, &first_snapshot, &changed)?;
        worktree::keep(repository, &plan.id, &snapshot)?;
        let patch_hash = plan::hash(&worktree::write_patch(repository, base, &snapshot, &Self::patch_path(plan))?);
        let further = earlier.iter().flat_map(|earlier| earlier.further.clone()).chain([fix]).collect();
        let combined = CombinedFix { version: FORMAT_VERSION, first_snapshot, snapshot, patch_hash, further };
        files::write_json(&plan.folder().join(RECORD), &combined)?;
        Ok(combined)
    }

    /// `None` if the plan has no further fixes, or if its own edit or their patch has changed since they were proved.
    pub fn of(plan: &Plan) -> Result<Option<CombinedFix>> {
        let path = plan.folder().join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let combined: CombinedFix = stored::read_json(&path, FORMAT_VERSION)?;
        let holds = plan.verification.as_ref().is_some_and(|own| own.snapshot == combined.first_snapshot)
            && std::fs::read(Self::patch_path(plan)).is_ok_and(|patch| plan::hash(&patch) == combined.patch_hash);
        Ok(holds.then_some(combined))
    }

    /// Leaves the plan with its own fix alone.
    pub fn forget(plan: &Plan) {
        for path in [plan.folder().join(RECORD), Self::patch_path(plan)] {
            std::fs::remove_file(path).ok();
        }
    }

    pub fn patch_path(plan: &Plan) -> PathBuf {
        plan.folder().join("all-fixes.patch")
    }

    /// The patch as text to show.
    pub fn diff(plan: &Plan) -> String {
        String::from_utf8_lossy(&std::fs::read(Self::patch_path(plan)).unwrap_or_default()).into_owned()
    }

    /// The whole diff is verified only if every step is. `own` is the status of the plan's own fix.
    pub fn status(&self, own: Status) -> Status {
        if own == Status::Verified && self.doubts().next().is_some() { Status::Unproved } else { own }
    }

    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let doubts = self.further.iter().flat_map(|fix| fix.verification.doubts.iter().map(move |doubt| (fix, doubt)));
        doubts.map(|(fix, doubt)| format!("{}: {doubt}", fix.witness))
    }
}

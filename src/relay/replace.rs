//! Keeps repeated relays from piling up worktrees: a new plan for a copy replaces the earlier ones.
//!
//! `relay` marks each plan that it leaves. Only a marked plan in which nothing has changed since is ever removed.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use walkdir::WalkDir;

use super::clean::{RELAY_LOCK, remove_plan};
use super::{Plan, PlannedCopy, Status, plan};
use crate::state::State;
use crate::witness::Witness;
use crate::{files, repo};

/// An empty file in a plan's folder. Its time is when `relay` left the plan.
const MARK: &str = "left-by-relay";

/// What became of the earlier plans for the copies that have new ones.
#[derive(Default, Serialize)]
pub struct EarlierPlans {
    /// Their ids.
    pub replaced: Vec<String>,
    /// Those that a person may have worked on.
    pub kept: Vec<KeptPlan>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptPlan {
    pub plan_id: String,
    pub worktree: PathBuf,
}

/// Says that nothing in the plan is a person's work.
pub fn mark(plan: &Plan) -> Result<()> {
    files::write_atomic(&plan.folder().join(MARK), b"")
}

/// Whether the plan is as `relay` left it. Any doubt counts as a change.
pub fn is_untouched(plan: &Plan) -> bool {
    let changed_at = |path: &Path| path.symlink_metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()));
    let Some(marked_at) = changed_at(&plan.folder().join(MARK)) else { return false };
    // Times show what git does not: a note, an ignored file, an edit of the patch or of an installed package.
    let mut entries = WalkDir::new(plan.folder()).min_depth(1).into_iter();
    if !entries.all(|entry| entry.is_ok_and(|entry| changed_at(entry.path()).is_some_and(|time| time <= marked_at))) {
        return false;
    }
    let base = &plan.terms.commit;
    let judged = plan.verification.as_ref().map_or(base, |verification| &verification.snapshot);
    let head = repo::Repository::open(&plan.worktree_path()).and_then(|worktree| worktree.commit("HEAD"));
    head.is_ok_and(|head| head == *base) && plan.snapshot().is_ok_and(|snapshot| snapshot == *judged)
}

impl EarlierPlans {
    /// Looks in the older default runs of the same fix. One in which a `relay` is still at work is left alone.
    pub fn replace_in_older_runs(&mut self, current: &State, witness: &Witness, new: &[Plan]) -> Result<()> {
        for run in State::all()?.filter(|run| run.folder() < current.folder()) {
            if !plan::folders(&run).is_empty()
                && run.witness().is_ok_and(|other| is_same_fix(witness, &other))
                && let Some(_turn) = run.try_lock(RELAY_LOCK)?
            {
                self.replace_in(&run, new)?;
            }
        }
        Ok(())
    }

    pub fn replace_in(&mut self, run: &State, new: &[Plan]) -> Result<()> {
        for folder in plan::folders(run) {
            let id = plan::name_of(&folder);
            if new.iter().any(|plan| plan.id == id) {
                continue;
            }
            // A plan that a command is using, as for an agent, is not waited for.
            let Some(_turn) = run.try_lock(&format!("plans/{id}"))? else { continue };
            if !plan::is_whole(&folder) {
                // A command was killed while it made this one.
                remove_plan(&folder)?;
                continue;
            }
            let Ok(old) = Plan::read(&folder) else { continue };
            if !old.terms.copies.iter().all(|copy| plans_for(&old, copy, new).next().is_some()) {
                continue;
            }
            if !is_untouched(&old) {
                self.kept.push(KeptPlan { plan_id: id, worktree: old.worktree_path() });
            } else if old
                .terms
                .copies
                .iter()
                .flat_map(|copy| plans_for(&old, copy, new))
                .all(|new| worth(new) >= worth(&old))
            {
                remove_plan(&folder)?;
                self.replaced.push(id);
            }
        }
        Ok(())
    }
}

/// The diff stays the same when the fix is rebased, or its cases are generated anew.
fn is_same_fix(a: &Witness, b: &Witness) -> bool {
    match (&a.source, &b.source) {
        (Some(a), Some(b)) => a.diff == b.diff && a.after.function == b.after.function,
        _ => a.hash() == b.hash(),
    }
}

/// The plans among `new` for one of the copies of `old`, which may since have moved within its file.
fn plans_for<'a>(old: &'a Plan, copy: &'a PlannedCopy, new: &'a [Plan]) -> impl Iterator<Item = &'a Plan> {
    let is_it = |other: &PlannedCopy| other.file == copy.file && other.probe.function == copy.probe.function;
    new.iter().filter(move |plan| plan.terms.repository == old.terms.repository && plan.terms.copies.iter().any(is_it))
}

/// A plan never gives way to one with weaker evidence.
fn worth(plan: &Plan) -> u8 {
    match plan.recorded_status() {
        Status::Verified if !plan.terms.checks.commands.is_empty() => 3,
        Status::Verified => 2,
        Status::Unproved => 1,
        _ => 0,
    }
}

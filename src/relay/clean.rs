//! Removes a run, with its worktrees and refs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Plan, plan};
use crate::error::advise;
use crate::files;
use crate::repo::{Repository, worktree};
use crate::state::State;
use crate::text::count;

/// The file in a plan's folder that names its repository. It is there before anything else is.
pub(super) const ORIGIN: &str = "repository.json";

/// The lock that `relay` holds on its run from start to end.
pub const RELAY_LOCK: &str = "relay";

/// Returns how many plans it had. Unless forced, it removes nothing if an edit is in no original.
pub fn remove_run(state: &State, force: bool) -> Result<usize> {
    let in_use = || advise("a `relay` is still at work in the run", "wait for it to end");
    let _turn = state.try_lock(RELAY_LOCK)?.ok_or_else(in_use)?;
    let mut folders = plan::folders(state);
    folders.sort();
    let _locks = folders.iter().map(|folder| plan::lock(state, &plan::name_of(folder))).collect::<Result<Vec<_>>>()?;
    let loss_in = |folder: &PathBuf| {
        let work = unsaved_work(folder).unwrap_or_else(|error| Some(format!("it cannot be checked: {error:#}")))?;
        Some(format!("{} ({work})", plan::name_of(folder)))
    };
    let edited: Vec<String> =
        folders.iter().filter(|folder| !force && plan::is_whole(folder)).filter_map(loss_in).collect();
    if !edited.is_empty() {
        return Err(advise(
            format!("edits would be lost in {}: {}", count(edited.len(), "plan"), edited.join(", ")),
            "apply them or copy them to the original first, or pass --force",
        ));
    }
    folders.iter().try_for_each(|folder| remove_plan(folder))?;
    remove_folder(state.folder(), "run.json")?;
    Ok(folders.len())
}

/// Names something of the plan that its original lacks.
fn unsaved_work(folder: &Path) -> Result<Option<String>> {
    let plan = Plan::read(folder)?;
    let (base, has_worktree) = (&plan.terms.commit, plan.worktree_path().exists());
    let snapshot = match has_worktree {
        true => plan.snapshot()?,
        false => plan.verification.as_ref().map_or(base, |verification| &verification.snapshot).clone(),
    };
    if snapshot == *base && !has_worktree {
        return Ok(None);
    }
    let original = Repository::open(&plan.terms.repository)?;
    if !original.has_applied(base, &snapshot)? {
        return Ok(Some("its patch".into()));
    }
    if !has_worktree {
        return Ok(None);
    }
    plan.worktree()?.unsaved_work(&original, &plan.byproducts, &folder.join("plan.json"))
}

/// Removes a plan, whole or half made, if there is one.
pub(super) fn remove_plan(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    // From here on it is no plan, and what is left of it is safe to remove.
    std::fs::remove_file(folder.join("plan.json")).ok();
    if let Ok(repository) = files::read_json::<PathBuf>(&folder.join(ORIGIN)) {
        worktree::remove(&repository, &folder.join("worktree"))?;
        if Repository::open(&repository).is_ok() {
            worktree::release(&repository, &plan::name_of(folder))?;
        }
    }
    remove_folder(folder, ORIGIN)
}

/// The file that says what the folder is goes last, so that a killed removal can be run again.
fn remove_folder(folder: &Path, marker: &str) -> Result<()> {
    let remove = || -> std::io::Result<()> {
        for entry in folder.read_dir()? {
            match entry? {
                entry if entry.file_type()?.is_dir() => std::fs::remove_dir_all(entry.path())?,
                entry if entry.file_name() != marker => std::fs::remove_file(entry.path())?,
                _ => {}
            }
        }
        std::fs::remove_dir_all(folder)
    };
    remove().with_context(|| format!("cannot remove {}", folder.display()))
}

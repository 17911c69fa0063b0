//! Runs the project's own commands on a fix: the one place where a model's code runs outside an isolate.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Autofix, Checked, Proposal, guard};
use crate::checks::first_failure;
use crate::error::advise;
use crate::process::{self, Job};
use crate::repo::worktree::reuse_packages;
use crate::repo::{Repository, Scratch};

pub fn run(autofix: &Autofix, proposal: &Proposal) -> Result<Checked> {
    let (checks, mut checked) = (autofix.settings.commands()?, Checked::of(proposal));
    let Some(fix) = proposal.fix.as_ref().filter(|_| !checks.commands.is_empty()) else { return Ok(checked) };
    (autofix.progress)("Running the checks");
    let credentials = files_to_hide(&autofix.checkout)?;
    // What runs in it may rewrite its git configuration, so our own git must never run there afterwards.
    let scratch = Scratch::with_history(&autofix.checkout, proposal.commit.as_deref())?;
    guard::plan(scratch.root(), &fix.edits, &autofix.settings.protect)?.apply()?;
    if checks.setup.is_empty() {
        reuse_packages(&autofix.checkout, scratch.root())?;
    }
    let home = stand_in_for_home(&scratch, &credentials)?;
    let confine = |job: Job| {
        let job = job.hiding(credentials.clone()).env("TMPDIR", scratch.temporary());
        match &home {
            Some(home) => job.env("HOME", home),
            None => job,
        }
    };
    checked.setup = checks.set_up_with(scratch.root(), confine)?;
    if first_failure(&checked.setup).is_none() {
        checked.checks = checks.run_with(scratch.root(), confine)?;
    }
    Ok(checked)
}

fn files_to_hide(checkout: &Path) -> Result<Vec<PathBuf>> {
    let Some(repository) = Repository::find(checkout)? else { return Ok(Vec::new()) };
    let files = repository.files_with_credentials()?;
    match files.first() {
        Some(file) if !process::can_hide_files() => Err(advise(
            format!("{} holds a credential, and without Landlock it cannot be hidden from the checks", file.display()),
            "use a credential helper instead; in a workflow, check out with `persist-credentials: false`",
        )),
        _ => Ok(files),
    }
}

/// A check cannot read what it newly makes in a folder above a hidden file, such as a first `~/.npm`. If the home is
/// such a folder, the checks get one with links to all that is in it.
fn stand_in_for_home(scratch: &Scratch, hidden: &[PathBuf]) -> Result<Option<PathBuf>> {
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    let Some(home) = home.filter(|home| hidden.iter().any(|file| file.starts_with(home))) else { return Ok(None) };
    for entry in home.read_dir()?.flatten() {
        std::os::unix::fs::symlink(entry.path(), scratch.home().join(entry.file_name()))?;
    }
    Ok(Some(scratch.home()))
}

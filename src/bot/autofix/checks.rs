//! Runs the project's own commands on a fix: the one place where a model's code runs outside an isolate.

use anyhow::Result;

use super::scratch::Scratch;
use super::{Autofix, Checked, Proposal, credentials, guard};
use crate::checks::first_failure;
use crate::repo::worktree::reuse_packages;

pub fn run(autofix: &Autofix, proposal: &Proposal) -> Result<Checked> {
    let (checks, mut checked) = (autofix.settings.commands()?, Checked::of(proposal));
    let Some(fix) = proposal.fix.as_ref().filter(|_| !checks.commands.is_empty()) else { return Ok(checked) };
    (autofix.progress)("Running the checks");
    // What runs in it may rewrite its git configuration, so our own git must never run there afterwards.
    let scratch = Scratch::new(&autofix.checkout, proposal.commit.as_deref())?;
    guard::plan(&scratch.root, &fix.edits, &autofix.settings.protect)?.apply()?;
    if checks.setup.is_empty() {
        reuse_packages(&autofix.checkout, &scratch.root)?;
    }
    let _withheld = credentials::withhold(&autofix.checkout)?;
    checked.setup = checks.set_up(&scratch.root)?;
    if first_failure(&checked.setup).is_none() {
        checked.checks = checks.run(&scratch.root)?;
    }
    Ok(checked)
}

//! Exact-match edits of a plan's worktree, as a model or a program gives them.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Plan, Verifier};
use crate::edit::{self, Hunk, Patch};
use crate::process::secrets;
use crate::repo::worktree::ChangedPath;

impl Verifier<'_> {
    /// Brings the worktree to the snapshot `start`, and works out what the hunks do there. Hunks that fit only the
    /// last attempt are understood too, and build on that. The inner error says why they fit neither.
    pub fn plan_edits(&mut self, start: &str, hunks: &[Hunk]) -> Result<Result<Patch>> {
        let patch_of = |plan: &Plan| edit::plan(&plan.worktree_path(), hunks, |path| guard(plan, path));
        let last = self.plan.snapshot()?;
        if last == start {
            return Ok(patch_of(&self.plan));
        }
        self.move_to(start)?;
        let error = match patch_of(&self.plan) {
            Ok(patch) => return Ok(Ok(patch)),
            Err(error) => error,
        };
        self.move_to(&last)?;
        Ok(patch_of(&self.plan).map_err(|_| error))
    }
}

fn guard(plan: &Plan, path: &Path) -> Result<()> {
    let change =
        ChangedPath { path: path.to_string_lossy().into_owned(), is_new: !plan.worktree_path().join(path).exists() };
    if plan.breach(&change).is_some() {
        bail!("it is frozen: tests and configuration must stay as they are");
    }
    if secrets::is_secret_file(path) || path.iter().any(|part| part == "node_modules") {
        bail!("it is not the project's own code");
    }
    Ok(())
}

//! Runs cases on a whole module in a Node subprocess, for code that needs the real thing.

use anyhow::{Result, bail};

use super::{Args, Limits, Run};
use crate::syntax::{Candidate, Project};

/// The version of the Node on PATH, such as "Node 24.1.0".
pub fn version() -> Result<String> {
    bail!("the node engine is not built yet")
}

/// One run for each repetition.
pub fn run(_: &Project, _: &Candidate, _mapping: Option<&str>, _: &[Args], _: &Limits) -> Result<Vec<Run>> {
    bail!("the node engine is not built yet")
}

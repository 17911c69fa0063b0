//! The runs of one `relay` with many witnesses. Each lists them all, and so does the folder that was named to hold them.

use std::path::Path;

use anyhow::Result;

use super::State;
use crate::error::Code;
use crate::files;

const FILE: &str = "siblings.json";

pub fn link(runs: &[&Path], holder: Option<&Path>) -> Result<()> {
    let names: Vec<_> = runs.iter().map(|run| run.to_string_lossy()).collect();
    let mut folders = runs.iter().copied().chain(holder.filter(|_| !runs.is_empty()));
    folders.try_for_each(|folder| files::write_json(&folder.join(FILE), &names))
}

/// The runs that a folder lists, as far as they still exist.
pub fn listed_in(folder: &Path) -> Vec<State> {
    let runs: Vec<String> = files::read_json(&folder.join(FILE)).unwrap_or_default();
    runs.iter().map(Path::new).filter(|run| super::is_run(run)).filter_map(|run| State::open(Some(run)).ok()).collect()
}

impl State {
    pub fn siblings(&self) -> Vec<State> {
        listed_in(&self.folder).into_iter().filter(|run| run.folder != self.folder).collect()
    }
}

pub(super) fn not_a_run(folder: &Path) -> anyhow::Error {
    let cause = format!("{} is not a run's state folder", folder.display());
    let runs: Vec<String> = listed_in(folder).iter().map(|run| run.folder.display().to_string()).collect();
    if runs.is_empty() {
        return Code::NoRun.advise(cause, "`fixrelay capture --state DIR` makes one");
    }
    let hint = format!("it holds a run for each bug; name one of these:{}", crate::text::list(&runs));
    Code::NoRun.offer(cause, hint, runs)
}

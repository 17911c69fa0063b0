//! Results in each format. Other people's text stays text in all of them.
//!
//! A [`Report`] is what a run holds. `view` words it once, and each format lays those words out and escapes them.

mod diff;
pub mod findings;
mod json;
pub mod markdown;
mod page;
pub mod sarif;
pub mod table;
pub mod text;
pub mod twins;
mod view;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

pub use view::{apply_command, witness_title};

use crate::discover::{Probe, Summary};
use crate::relay::{Plan, Status};
use crate::state::State;
use crate::witness::Witness;

const NOTICE: &str = "This report holds source code. Share it only with those who may read that code.";

pub struct Report {
    pub folder: PathBuf,
    pub created: String,
    pub witness: Witness,
    pub probes: Vec<Probe>,
    /// Each with its status as of now.
    pub plans: Vec<(Plan, Status)>,
    /// Of the latest search.
    pub summary: Option<Summary>,
    /// It is about one plan, not the whole run.
    is_of_plan: bool,
}

impl Report {
    /// The whole run, or one plan of it.
    pub fn of(state: &State, plan_id: Option<&str>) -> Result<Report> {
        let (plans, (probes, summary)) = match plan_id {
            Some(id) => {
                let plan = Plan::load(state, id)?;
                let probes = plan.probes().cloned().collect();
                (vec![plan], (probes, None))
            }
            None => (Plan::all(state)?, state.findings()?),
        };
        let statuses: Vec<Status> = plans.par_iter().map(Plan::status).collect();
        Ok(Report {
            folder: state.folder().into(),
            created: state.created().into(),
            witness: state.witness()?,
            probes,
            plans: plans.into_iter().zip(statuses).collect(),
            summary,
            is_of_plan: plan_id.is_some(),
        })
    }

    fn only_plan(&self) -> Option<&(Plan, Status)> {
        self.plans.first().filter(|_| self.is_of_plan)
    }

    /// The probes of each verdict, with the suspected ones apart.
    fn by_label(&self) -> impl Iterator<Item = &[Probe]> {
        self.probes.chunk_by(|a, b| a.judgement.label() == b.judgement.label())
    }

    fn nothing_found(&self) -> Option<&'static str> {
        let sentence = if self.summary.is_some() { "No copy was found." } else { "Nothing has been probed yet." };
        self.probes.is_empty().then_some(sentence)
    }

    fn fleet_folder(&self) -> PathBuf {
        folder_above(self.probes.iter().map(|probe| &*probe.repo))
    }
}

/// The deepest folder above all the repositories. Files that are passed on name places from there.
fn folder_above<'a>(repos: impl Iterator<Item = &'a Path>) -> PathBuf {
    let mut parents = repos.filter_map(Path::parent);
    let mut folder = parents.next().map(PathBuf::from).unwrap_or_default();
    for parent in parents {
        while !parent.starts_with(&folder) && folder.pop() {}
    }
    folder
}

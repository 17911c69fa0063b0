//! Results in each format. Other people's text stays text in all of them.
//!
//! A [`Report`] is what a run holds. `view` words it once, and each format lays those words out and escapes them.

pub mod capture;
mod diff;
pub mod findings;
mod json;
pub mod markdown;
pub mod page;
pub mod sarif;
pub mod table;
pub mod text;
pub mod twins;
mod view;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use view::{apply_command, apply_command_for, audit, fix_title, witness_title};

use crate::discover::{Probe, Summary};
use crate::relay::{CombinedFix, Plan, Status};
use crate::state::{RunFindings, State};
use crate::witness::Witness;
use view::{PlanView, Standing};

const NOTICE: &str = "This report holds source code. Share it only with those who may read that code.";

pub struct Report {
    pub folder: PathBuf,
    pub created: String,
    pub witness: Witness,
    /// The latest probe of each function, or the probes of the one plan.
    pub probes: Vec<Probe>,
    /// The copies with the bug that a later search did not find again.
    pub gone: Vec<Probe>,
    /// Each with its status as of now, which covers its further fixes too.
    pub plans: Vec<(Plan, Status)>,
    /// The further fixes of a plan, by its id.
    pub combined: FxHashMap<String, CombinedFix>,
    /// Of all the searches together.
    pub summary: Option<Summary>,
    /// The runs for the other bugs that the same `relay` fixed.
    pub sibling_runs: Vec<PathBuf>,
    /// The ids of the probes that nobody need look at.
    unrelated: FxHashSet<String>,
    /// By the id of any probe of a function.
    standings: FxHashMap<String, Standing>,
    /// Set if it is about one plan, not the whole run: the latest probes of that plan's functions.
    latest_of_plan: Option<Vec<Probe>>,
}

impl Report {
    /// The whole run, or one plan of it.
    pub fn of(state: &State, plan_id: Option<&str>) -> Result<Report> {
        let plans = plan_id.map_or_else(|| Plan::all(state), |id| Ok(vec![Plan::load(state, id)?]))?;
        let mut combined = FxHashMap::default();
        for plan in &plans {
            combined.extend(CombinedFix::of(plan)?.map(|all| (plan.id.clone(), all)));
        }
        let with_status = |plan: Plan| {
            let own = plan.status();
            let status = combined.get(&plan.id).map_or(own, |all: &CombinedFix| all.status(own));
            (plan, status)
        };
        let plans: Vec<(Plan, Status)> = plans.into_par_iter().map(with_status).collect();
        let mut findings = state.findings()?;
        let standings = standings(&mut findings, &plans);
        let RunFindings { mut probes, mut gone, mut summary, unrelated, .. } = findings;
        let mut latest_of_plan = None;
        if plan_id.is_some() {
            let is_planned = |probe: &Probe| standings.get(&probe.id).is_some_and(|it| !it.plans.is_empty());
            probes.retain(is_planned);
            gone.retain(is_planned);
            latest_of_plan = Some(std::mem::replace(&mut probes, plans[0].0.probes().cloned().collect()));
            summary = None;
        }
        Ok(Report {
            folder: state.folder().into(),
            created: state.created().into(),
            witness: state.witness()?,
            probes,
            gone,
            plans,
            combined,
            summary,
            sibling_runs: state.siblings().iter().map(|run| run.folder().into()).collect(),
            unrelated,
            standings,
            latest_of_plan,
        })
    }

    fn only_plan(&self) -> Option<&(Plan, Status)> {
        self.plans.first().filter(|_| self.latest_of_plan.is_some())
    }

    /// The probes that people are shown.
    fn listed(&self) -> &[Probe] {
        self.latest_of_plan.as_ref().unwrap_or(&self.probes)
    }

    /// The latest probe of the same function, which may have moved since.
    pub fn latest<'a>(&'a self, probe: &'a Probe) -> &'a Probe {
        let id = self.standing(probe).map(|standing| &standing.id);
        self.listed().iter().find(|latest| Some(&latest.id) == id).unwrap_or(probe)
    }

    fn standing(&self, probe: &Probe) -> Option<&Standing> {
        self.standings.get(&probe.id)
    }

    /// A diff is no longer offered once its copies are fixed, gone or rewritten.
    fn apply_command(&self, plan: &Plan, status: Status) -> Option<String> {
        let is_awaited = plan.probes().any(|probe| self.standing(probe).is_none_or(|standing| standing.awaits(plan)));
        apply_command(plan, status).filter(|_| is_awaited).map(|_| apply_command_for(plan, &self.patch_of(plan)))
    }

    /// Places are named from `folder`.
    fn view_of<'a>(&'a self, (plan, status): &'a (Plan, Status), folder: &Path) -> PlanView<'a> {
        let mut view = PlanView::of(plan, *status, folder);
        if let Some(combined) = self.combined.get(&plan.id) {
            view.combine(plan, combined);
        }
        PlanView { apply: self.apply_command(plan, *status), ..view }
    }

    /// The file with the plan's whole diff.
    fn patch_of(&self, plan: &Plan) -> PathBuf {
        if self.combined.contains_key(&plan.id) { CombinedFix::patch_path(plan) } else { plan.patch_path() }
    }

    fn fleet_folder(&self) -> PathBuf {
        let searched = self.summary.iter().flat_map(|summary| &summary.searched).map(|searched| &*searched.repo);
        let with_problems = self.summary.iter().flat_map(|summary| &summary.problems).map(|problem| &*problem.repo);
        let with_findings = self.probes.iter().chain(&self.gone).map(|probe| &*probe.repo);
        folder_above(searched.chain(with_findings).chain(with_problems).filter(|repo| repo.is_absolute()))
    }
}

/// Takes the histories out of the findings. A planned copy that they have lost track of is added as gone.
fn standings(findings: &mut RunFindings, plans: &[(Plan, Status)]) -> FxHashMap<String, Standing> {
    let earlier_ids = findings.histories.values().flat_map(|history| &history.earlier_ids);
    let mut known: FxHashSet<String> = findings.histories.keys().chain(earlier_ids).cloned().collect();
    let mut plans_of: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, (plan, _)) in plans.iter().enumerate() {
        for probe in plan.probes() {
            plans_of.entry(&probe.id).or_default().push(index);
            if known.insert(probe.id.clone()) {
                findings.histories.insert(probe.id.clone(), Default::default());
                findings.gone.push(probe.clone());
            }
        }
    }
    let functions = findings.probes.iter().map(|probe| (probe, false)).chain(findings.gone.iter().map(|it| (it, true)));
    let functions: Vec<_> = functions
        .filter_map(|(probe, is_gone)| Some((probe, findings.histories.remove(&probe.id)?, is_gone)))
        .collect();
    // Telling whether a diff is applied takes a few git commands.
    let standings = functions.into_par_iter().flat_map_iter(|(probe, history, is_gone)| {
        let ids: Vec<String> = history.earlier_ids.iter().chain([&probe.id]).cloned().collect();
        let own_plans = ids.iter().filter_map(|id| plans_of.get(id.as_str())).flatten().copied().collect();
        let standing = Standing::of(probe, history, is_gone, own_plans, plans);
        ids.into_iter().map(move |id| (id, standing.clone()))
    });
    standings.collect()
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

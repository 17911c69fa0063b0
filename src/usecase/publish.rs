//! Opens or updates the pull requests of plans.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Update, Workspace};
use crate::bot::publish::{Mode, PlanOfRun, Publication, Publisher, objection};
use crate::error::advise;
use crate::forge::ForgeSettings;
use crate::relay::Plan;
use crate::report::Report;
use crate::state::State;

/// Open a pull request for each verified plan, with the evidence as its body
///
/// Running it again updates those pull requests. It never merges or reopens one, and never overwrites a person's
/// commits. The token comes from AUTOFIX_GITHUB_TOKEN, GITHUB_TOKEN or GH_TOKEN.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// Plans' ids, or the start of each [default: every verified plan]
    pub plan_ids: Vec<String>,
    /// Open new pull requests as drafts
    pub draft: bool,
    /// Publish unproved plans too; each pull request says that it is not proved, and why
    pub unproved: bool,
    /// Show what would be sent, and write nothing to the forge
    pub dry_run: bool,
    /// List where each plan's pull request stands, and write nothing
    pub status: bool,
    /// Include the original fix's diff in the pull request, where all who can read the target will see it
    pub source_diff: bool,
    /// The forge's API: https://HOST/api/v3 for GitHub Enterprise Server, https://HOST/api/v1 for Gitea
    /// [default: GITHUB_API_URL, else GitHub]
    pub api_url: Option<String>,
    /// Where the plans of one checkout go [default: each checkout's remote named origin]
    pub repository: Option<String>,
    /// Stop rather than wait longer than this for a rate limit to lift [default: 900]
    pub max_wait: Option<u64>,
}

#[derive(Serialize)]
pub struct Publications {
    pub plans: Vec<Publication>,
}

impl Request {
    pub fn mode(&self) -> Mode {
        match (self.status, self.dry_run) {
            (true, _) => Mode::Status,
            (_, true) => Mode::DryRun,
            _ => Mode::Publish,
        }
    }
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Publications> {
    let (api_url, repository, mode) = (request.api_url.clone(), request.repository.clone(), request.mode());
    let settings = ForgeSettings { api_url, repository, max_wait: request.max_wait, event: None };
    let forge = workspace.connect(&settings)?;
    let (states, ids) = runs_and_plans(request, workspace)?;
    let _turns = states.iter().map(|state| state.lock("publish")).collect::<Result<Vec<_>>>()?;
    let runs = states.iter().map(|state| Report::of(state, None)).collect::<Result<Vec<_>>>()?;
    runs.iter().for_each(|run| workspace.user.tell(Update::Using(&run.witness, &run.folder)));
    let plans = choose(&runs, &ids, request)?;
    if mode == Mode::Publish {
        forge.require_token()?;
    }
    let (draft, shows_source, allows_unproved) = (request.draft, request.source_diff, request.unproved);
    let publisher = Publisher { forge: &forge, settings: &settings, mode, draft, shows_source, allows_unproved };
    // The user hears of each plan at once, and so knows what an interrupted command did.
    let plans = publisher.publish(&plans, |publication| workspace.user.tell(Update::Published(publication)))?;
    Ok(Publications { plans })
}

/// The runs to publish from, and the whole ids of the plans that were named.
fn runs_and_plans(request: &Request, workspace: &Workspace) -> Result<(Vec<State>, Vec<String>)> {
    let (mut states, mut ids) = (Vec::new(), Vec::new());
    for id in &request.plan_ids {
        let state = workspace.run_with_plan(Some(id))?;
        ids.push(Plan::load(&state, id)?.id);
        states.push(state);
    }
    if ids.is_empty() {
        states = workspace.runs()?;
    }
    // Two commands must lock the runs in the same order.
    states.sort_by(|a, b| a.folder().cmp(b.folder()));
    states.dedup_by(|a, b| a.folder() == b.folder());
    Ok((states, ids))
}

/// A plan that was asked for by name must be publishable, and otherwise at least one. This comes before anything is sent.
fn choose<'a>(runs: &'a [Report], ids: &[String], request: &Request) -> Result<Vec<PlanOfRun<'a>>> {
    let all = runs
        .iter()
        .flat_map(|run| run.plans.iter().map(move |(plan, status)| PlanOfRun { run, plan, status: *status }));
    let plans: Vec<PlanOfRun> = all.filter(|it| ids.is_empty() || ids.contains(&it.plan.id)).collect();
    if plans.is_empty() {
        return Err(advise(format!("{} has no plans", runs[0].folder.display()), "`fixrelay relay` makes them"));
    }
    let refusal = |PlanOfRun { plan, status, .. }: &PlanOfRun| {
        let cause = format!("plan {} is {}", plan.id, objection(*status, request.unproved)?);
        Some(advise(
            cause,
            format!("`fixrelay report {0}` says why, and `fixrelay finish {0}` judges it again", plan.id),
        ))
    };
    let mut refusals: Vec<anyhow::Error> = plans.iter().filter_map(refusal).collect();
    let tolerated = if ids.is_empty() { plans.len() - 1 } else { 0 };
    if request.mode() != Mode::Status && refusals.len() > tolerated {
        return Err(refusals.remove(0));
    }
    Ok(plans)
}

//! `fixrelay finish`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::prepare::PlanOutput;
use super::search::here;
use super::{Common, Exit};
use crate::engine::Engine;
use crate::error::advise;
use crate::relay::{Plan, Verifier};
use crate::report;

/// Verify a plan's worktree: the witness, generated inputs, the checks and the frozen files
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay finish 8d41be --note 'Kept the semicolon delimiter.'")]
pub struct Request {
    /// A plan's id, or the start of it
    #[arg(value_name = "PLAN")]
    pub plan_id: Option<String>,
    /// A note for whoever reads the report
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let plan = common.with_plan(request.plan_id.as_deref(), |mut verifier| {
        let notes = &mut verifier.plan.notes;
        notes.extend(request.note.filter(|note| !note.is_empty() && !notes.contains(note)));
        verifier.verify()?;
        Ok(verifier.plan)
    })?;
    print_result(plan, common)
}

/// For a plan that has just been verified.
pub fn print_result(plan: Plan, common: &Common) -> Result<Exit> {
    let output = PlanOutput::new(plan.recorded_status(), plan);
    common.print(&output, |output| report::text::plan(&output.plan, output.status, &here()))?;
    Ok(output.exit())
}

impl Common {
    /// Does `work` on a plan of the run, with the limits that its probe had.
    pub fn with_plan<T>(&self, id: Option<&str>, work: impl FnOnce(Verifier) -> Result<T>) -> Result<T> {
        let id = id.ok_or_else(|| advise("no plan is named", "`fixrelay report` lists the plans"))?;
        let (state, witness) = self.run_of(None)?;
        let plan = Plan::load(&state, id)?;
        let engine = Engine::new(plan.probe().evidence.limits)?;
        engine.warm()?;
        work(Verifier::open(&state, &witness, &engine, &plan.id)?)
    }
}

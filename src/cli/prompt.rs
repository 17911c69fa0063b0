//! `fixrelay prompt`.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Common, Exit};
use crate::checks;
use crate::markdown::code;
use crate::relay::brief;
use crate::text::printable;

/// Print a plan's brief, for a person or a coding agent
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay prompt 8d41be > brief.md")]
pub struct Request {
    /// A plan's id, or the start of it
    #[arg(value_name = "PLAN")]
    pub plan_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    plan_id: String,
    worktree: PathBuf,
    prompt: String,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let output = common.with_plan(request.plan_id.as_deref(), |verifier| {
        let plan = &verifier.plan;
        let state = plan.folder().ancestors().nth(2).expect("a plan lies in its run").to_string_lossy();
        let finish = checks::show(&["fixrelay", "finish", &plan.id, "--state", &state].map(String::from));
        let prompt = format!("{}\nTo verify the edit, run {}.\n", brief(&verifier)?, code(&finish));
        Ok(Output { plan_id: plan.id.clone(), worktree: plan.worktree_path(), prompt })
    })?;
    common.print(&output, |output| printable(&output.prompt).into_owned())?;
    Ok(Exit::Done)
}

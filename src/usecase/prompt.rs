//! Writes a plan's brief.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::checks;
use crate::markdown::code;
use crate::relay::brief;

/// Print instructions for making a plan's fix, for a person or a coding agent
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A plan's id, or the start of it
    pub plan_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prompt {
    pub plan_id: String,
    pub worktree: PathBuf,
    pub prompt: String,
    /// The prompt without its last line, which speaks of the command line.
    #[serde(skip)]
    pub brief: String,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Prompt> {
    workspace.with_plan(request.plan_id.as_deref(), |verifier| {
        let plan = &verifier.plan;
        let state = plan.folder().ancestors().nth(2).expect("a plan lies in its run").to_string_lossy();
        let finish = checks::show(&["fixrelay", "finish", &plan.id, "--state", &state].map(String::from));
        let brief = brief(&verifier)?;
        let prompt = format!("{brief}\nTo verify the edit, run {}.\n", code(&finish));
        Ok(Prompt { plan_id: plan.id.clone(), worktree: plan.worktree_path(), prompt, brief })
    })
}

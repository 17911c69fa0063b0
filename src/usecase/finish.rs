//! Verifies a plan's worktree as it is.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::plans::PlanResult;
use crate::edit::Hunk;
use crate::error::Code;

/// Verify the edit in a plan's worktree with the witness, generated inputs and the project's checks
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A plan's id, or the start of it
    pub plan_id: Option<String>,
    /// A note for whoever reads the report
    pub note: Option<String>,
    /// Edits to make first, to the files of the plan's commit. They replace any earlier attempt
    pub edits: Vec<Hunk>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<PlanResult> {
    workspace.with_plan(request.plan_id.as_deref(), |mut verifier| {
        if !request.edits.is_empty() {
            let patch = verifier.plan_edits(&verifier.plan.terms.commit.clone(), &request.edits)?;
            let refusal = |error: anyhow::Error| {
                Code::InvalidRequest.advise(format!("{error:#}"), "no edit was made; send them all again")
            };
            patch.map_err(refusal)?.apply()?;
            // What an adapter did is no longer what the worktree holds.
            verifier.plan.adaptation = None;
        }
        if let Some(note) = &request.note
            && !note.is_empty()
            && !verifier.plan.notes.contains(note)
        {
            verifier.plan.notes.push(note.clone());
        }
        verifier.verify()?;
        Ok(PlanResult::as_judged(verifier.plan))
    })
}

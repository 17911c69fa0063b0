//! Has an adapter make the fix in a plan's worktree.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::plans::PlanResult;
use super::prepare::CommandLine;
use crate::error::Code;
use crate::model::Client;
use crate::relay::Adapter;
use crate::relay::adapt::{Agent, DEFAULT_ROUNDS, Means, adapt};

/// Make the fix in a plan's worktree, and verify it
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A plan's id, or the start of it
    pub plan_id: Option<String>,
    /// Start again from the plan's commit; the worktree's edits are kept under refs/fixrelay/
    pub reset: bool,
    #[serde(flatten)]
    pub options: AdaptOptions,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AdaptOptions {
    /// What makes the edit [default: transplant]
    pub with: Option<Adapter>,
    /// `codex`, `claude`, or any command; it gets the brief on standard input and in $FIXRELAY_BRIEF [default: codex]
    pub agent: Option<CommandLine>,
    /// A variable with a key that the agent may see; may be repeated
    pub agent_env: Vec<String>,
    /// The time that the agent may take in one round [default: 900000]
    pub agent_timeout_ms: Option<NonZeroU64>,
    /// How many edits may be tried [default: 3]
    pub rounds: Option<NonZeroU32>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<PlanResult> {
    let means = request.options.means()?;
    workspace.with_plan(request.plan_id.as_deref(), |mut verifier| {
        if request.reset {
            verifier.plan.adaptation = None;
            verifier.move_to(&verifier.plan.terms.commit.clone())?;
        }
        adapt(&mut verifier, &means, request.options.rounds())?;
        Ok(PlanResult::as_judged(verifier.plan))
    })
}

impl AdaptOptions {
    pub(super) fn means(&self) -> Result<Means> {
        Ok(match (self.with, &self.agent) {
            (None | Some(Adapter::Transplant), None) => Means::Transplant,
            (Some(Adapter::Model), None) => Means::Model(Box::new(Client::required()?)),
            (None | Some(Adapter::Agent), command) => {
                let command = command.as_ref().map_or_else(|| vec!["codex".into()], |command| command.0.clone());
                let timeout =
                    self.agent_timeout_ms.map_or(Agent::DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.get()));
                Means::Agent(Agent::new(command, self.agent_env.clone(), timeout))
            }
            _ => {
                return Err(Code::InvalidRequest.advise(
                    "--agent was given, but --with names another adapter",
                    "drop --agent, or pass --with agent",
                ));
            }
        })
    }

    pub(super) fn rounds(&self) -> u32 {
        self.rounds.map_or(DEFAULT_ROUNDS, NonZeroU32::get)
    }
}

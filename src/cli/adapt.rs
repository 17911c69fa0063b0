//! `fixrelay adapt`.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finish::print_result;
use super::prepare::CommandLine;
use super::{Common, Exit};
use crate::error::advise;
use crate::model::Client;
use crate::relay::Adapter;
use crate::relay::adapt::{Agent, DEFAULT_ROUNDS, Means, adapt};

/// Make the fix in a plan's worktree, and verify it
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay adapt 8d41be\n  fixrelay adapt 8d41be --agent claude")]
pub struct Request {
    /// A plan's id, or the start of it
    #[arg(value_name = "PLAN")]
    pub plan_id: Option<String>,
    /// Start again from the plan's commit; the worktree's edits are kept under refs/fixrelay/
    #[arg(long)]
    pub reset: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub options: AdaptOptions,
}

#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AdaptOptions {
    /// What makes the edit [default: transplant]
    #[arg(long, value_name = "ADAPTER")]
    pub with: Option<Adapter>,
    /// `codex`, `claude`, or any command; it gets the brief on standard input and in $FIXRELAY_BRIEF [default: codex]
    #[arg(long, value_name = "CMD", value_parser = CommandLine::parse)]
    pub agent: Option<CommandLine>,
    /// A variable with a key that the agent may see; may be repeated
    #[arg(long, value_name = "NAME")]
    pub agent_env: Vec<String>,
    /// The time that the agent may take in one round [default: 900000]
    #[arg(long, value_name = "MS")]
    pub agent_timeout_ms: Option<NonZeroU64>,
    /// How many edits may be tried [default: 3]
    #[arg(long, value_name = "N")]
    pub rounds: Option<NonZeroU32>,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let means = request.options.means()?;
    let plan = common.with_plan(request.plan_id.as_deref(), |mut verifier| {
        if request.reset {
            verifier.plan.adaptation = None;
            verifier.move_to(&verifier.plan.terms.commit.clone())?;
        }
        adapt(&mut verifier, &means, request.options.rounds())?;
        Ok(verifier.plan)
    })?;
    print_result(plan, common)
}

impl AdaptOptions {
    pub fn means(&self) -> Result<Means> {
        Ok(match (self.with, &self.agent) {
            (None | Some(Adapter::Transplant), None) => Means::Transplant,
            (Some(Adapter::Model), None) => Means::Model(Box::new(Client::required()?)),
            (None | Some(Adapter::Agent), command) => {
                let command = command.as_ref().map_or_else(|| vec!["codex".into()], |command| command.0.clone());
                let timeout =
                    self.agent_timeout_ms.map_or(Agent::DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.get()));
                Means::Agent(Agent::new(command, self.agent_env.clone(), timeout))
            }
            _ => return Err(advise("an agent is named for another adapter", "drop --agent, or pass --with agent")),
        })
    }

    pub fn rounds(&self) -> u32 {
        self.rounds.map_or(DEFAULT_ROUNDS, NonZeroU32::get)
    }
}

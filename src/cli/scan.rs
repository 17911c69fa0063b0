//! `fixrelay scan`.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::search::{Bar, LimitOptions, here};
use super::{Common, Exit};
use crate::discover::Quarry;
use crate::discover::scan::{Listed, Scan, scan};
use crate::report::findings;
use crate::report::table::{cell, table};
use crate::state::State;
use crate::text::{count, one_line};
use crate::witness::Witness;

const SHOWN_AS_TEXT: usize = 30;

/// List functions, most like the witness's source first, without running any
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay scan ~/code/* --limit 10")]
pub struct Request {
    /// Repositories, worktrees or plain folders
    #[arg(value_name = "REPO")]
    pub repos: Vec<PathBuf>,
    /// Use a witness file instead of the run's witness
    #[arg(long, value_name = "FILE")]
    pub witness: Option<PathBuf>,
    /// List only the best N [default: 30 as text, all as JSON]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let witness = match &request.witness {
        Some(file) => Some(Witness::load(file)?),
        None if common.state.is_none() && State::latest()?.is_none() => None,
        None => Some(State::open(common.state.as_deref())?.witness()?),
    };
    let fleet = common.open_fleet(&request.repos, &request.limits)?;
    let limit = request.limit.or((!common.wants_json()).then_some(SHOWN_AS_TEXT));
    let found = scan(witness.as_ref().map(Quarry::new).as_ref(), &fleet, limit, &Bar::new("Scanning"))?;
    common.print(&found, text)?;
    Ok(Exit::Done)
}

fn text(Scan { candidates, summary }: &Scan) -> String {
    let here = here();
    let row = |listed: &Listed| {
        let path = listed.repo.join(&listed.file);
        let location =
            format!("{}:{}:{}", path.strip_prefix(&here).unwrap_or(&path).display(), listed.line, listed.column);
        vec![format!("{:.2}", listed.score), cell(&listed.function), one_line(&location)]
    };
    format!(
        "{}\n{}{} of {} in {} of {}. A score is a hint; `fixrelay discover` runs them.",
        table(&["score", "function", "location"], candidates.iter().map(row)),
        findings::problems(&summary.problems, &here),
        candidates.len(),
        count(summary.functions, "function"),
        count(summary.files, "file"),
        count(summary.repos, "repository"),
    )
}

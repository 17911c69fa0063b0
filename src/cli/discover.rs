//! `fixrelay discover`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::Arg;
use console::style;
use serde_json::json;

use super::arguments::{CommandArguments, command_line, limits, option, positional, switch};
use super::report::print_or_report;
use super::{Common, Exit, here};
use crate::error::advise;
use crate::report::findings;
use crate::text::{one_line, printable};
pub use crate::usecase::discover::Request;
use crate::usecase::discover::{self, Discovered};
use crate::usecase::plans::{PlanResult, Plans, Setback, Unplanned};

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay discover ~/code/*";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("targets", "REPO").value_parser(|repo: &str| anyhow::Ok(json!({ "repo": repo }))),
            option("witness", "FILE"),
            option("limit", "N"),
            option("minScore", "SCORE"),
            switch("all"),
            switch("notRun"),
            switch("exhaustive"),
            switch("noSource"),
            command_line("checks").long("check"),
        ];
        [own, limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let (found, here) = (discover::run(request, &common.workspace()?)?, here());
    print_or_report(&found, &found.state, common, |_| {
        let mut text = text(&found, &here);
        for PlanResult { plan, status, .. } in &found.plans.plans {
            let place = one_line(&plan.probe().location(&here));
            let _ = writeln!(text, "Plan {} ({})  {place}", style(&plan.id).bold(), status.name());
        }
        text + &*unplanned_text(&found.plans, &here)
    })?;
    exit(&found)
}

pub fn text(found: &Discovered, here: &Path) -> String {
    [findings::list(&found.probes, here), findings::summary(&found.summary, here)].concat()
}

pub fn unplanned_text(plans: &Plans, here: &Path) -> String {
    let mut text = String::new();
    for Unplanned { probe, reason, .. } in &plans.unplanned {
        let place = one_line(&probe.location(here));
        let _ = writeln!(text, "\n{}  {place}\n  {}", style("skipped").yellow().bold(), printable(reason));
    }
    text
}

pub fn check_readable(summary: &crate::discover::Summary) -> Result<()> {
    let Some(repo) = summary.unreadable.first() else { return Ok(()) };
    let hint = "a search never fetches; give it a checkout or a full clone, or fix the files' permissions";
    Err(advise(format!("no file could be read in {}", repo.display()), hint))
}

/// For what was not searched or got no plan. Call it once the results are printed.
pub fn exit(Discovered { plans, summary, .. }: &Discovered) -> Result<Exit> {
    check_readable(summary)?;
    let exits = plans.unplanned.iter().map(|unplanned| match unplanned.setback {
        Setback::None => Exit::Done,
        Setback::Refused => Exit::Failed,
        Setback::Error => Exit::Broken,
    });
    Ok(exits.max().unwrap_or(Exit::Done))
}

//! `fixrelay relay`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::Arg;
use console::style;
use serde_json::Value;

use super::adapt::adapt_options;
use super::arguments::{CommandArguments, option, switch};
use super::discover::{self, unplanned_text};
use super::prepare::check_options;
use super::report::print_or_report;
use super::{Common, Exit, Format, capture, finish, here};
use crate::checks;
use crate::error::advise;
use crate::relay::Status;
use crate::report::text::plan_in_brief;
use crate::text::{count, one_line};
use crate::usecase::discover::Discovered;
pub use crate::usecase::relay::Request;
use crate::usecase::relay::{self, Relayed};

impl CommandArguments for Request {
    const EXAMPLE: &str =
        "Example:\n  fixrelay relay HEAD --to ~/code/*\n  fixrelay relay --to ../shop --check 'npm test'";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            option("to", "REPO").num_args(1..),
            option("checks", "CMD").long("check").num_args(0..=1).default_missing_value("").value_parser(check),
            switch("yes").short('y'),
            option("witness", "FILE").conflicts_with("after"),
            option("findings", "FILE").conflicts_with("after"),
            switch("resume").conflicts_with("witness"),
            switch("perRepo"),
            switch("generated"),
            switch("anySymptom"),
            switch("all"),
            switch("noSource"),
        ];
        [own, check_options(), adapt_options(), capture::Request::arguments()].concat()
    }
}

/// An empty command stands for the project's `test` script.
fn check(line: &str) -> Result<Value> {
    Ok(if line.is_empty() { Vec::new() } else { checks::parse(line)? }.into())
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    run_at(request, common, &here())
}

/// Paths below `here` are shown from there.
pub fn run_at(request: &Request, common: &Common, here: &Path) -> Result<Exit> {
    if crate::usecase::relay_many::is_asked_for(request) {
        return super::relay_many::run(request, common, here);
    }
    if common.output_format() == Format::Sarif {
        return Err(advise("relay prints no SARIF", "run `fixrelay report --format sarif` after it"));
    }
    let relayed = relay::run(request, &common.workspace_at(here.into())?)?;
    let found = &relayed.findings;
    print_or_report(&relayed, &found.state, common, |relayed| text(relayed, here))?;
    Ok(found.plans.plans.iter().map(finish::exit).fold(discover::exit(found)?, Exit::max))
}

/// Each plan's diff with what it rests on, then the total.
fn text(Relayed { findings: Discovered { plans, state, .. }, earlier_plans }: &Relayed, here: &Path) -> String {
    let mut text: String = plans.plans.iter().map(|result| plan_in_brief(&result.plan, result.status, here)).collect();
    text += &*unplanned_text(plans, here);
    let with = |status| plans.plans.iter().filter(|result| result.status == status).count();
    let (verified, unproved) = (with(Status::Verified), with(Status::Unproved));
    let mut total = count(verified, "verified diff");
    if unproved > 0 {
        let _ = write!(total, ", {} for you to review", count(unproved, "unproved diff"));
    }
    if plans.plans.len() > verified + unproved {
        let _ = write!(total, ", and {} not verified", count(plans.plans.len() - verified - unproved, "plan"));
    }
    let _ = writeln!(text, "\n{} Your files are not changed.", style(format!("{total}.")).bold());
    if !earlier_plans.replaced.is_empty() {
        let _ = writeln!(text, "Replaced {} for these copies.", count(earlier_plans.replaced.len(), "earlier plan"));
    }
    for kept in &earlier_plans.kept {
        let worktree = one_line(&kept.worktree.to_string_lossy());
        let _ = writeln!(text, "Kept the earlier plan {}, which may hold your edits: {worktree}", kept.plan_id);
    }
    let state = one_line(&checks::show(&[state.to_string_lossy().into_owned()]));
    if plans.plans.len() > verified {
        let _ = writeln!(
            text,
            "To give the rest to a model: run this again with --state {state} --with model, or --agent CMD"
        );
    }
    let _ = writeln!(text, "To see it all in a browser: fixrelay report --format html --state {state} > report.html");
    if !plans.plans.is_empty() {
        let _ = writeln!(text, "To remove the worktrees when you are done: fixrelay clean {state}");
    }
    text
}

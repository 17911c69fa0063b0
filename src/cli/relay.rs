//! `fixrelay relay`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::Arg;
use console::style;
use serde_json::Value;

use super::adapt::adapt_options;
use super::arguments::{Arguments, option, switch};
use super::common::write_out;
use super::discover::{unplanned_exit, unplanned_text};
use super::prepare::check_options;
use super::{Common, Exit, Format, capture, finish, here};
use crate::checks;
use crate::error::advise;
use crate::relay::Status;
use crate::report::{self, Report};
use crate::state::State;
use crate::text::{count, one_line, printable};
use crate::usecase::discover::Findings;
use crate::usecase::plans::PlanResult;
use crate::usecase::relay;
pub use crate::usecase::relay::Request;

impl Arguments for Request {
    const EXAMPLE: &str =
        "Example:\n  fixrelay relay HEAD --to ~/code/*\n  fixrelay relay --to ../shop --check 'npm test'";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            option("to", "REPO").num_args(1..),
            option("checks", "CMD").long("check").num_args(0..=1).default_missing_value("").value_parser(check),
            switch("yes").short('y'),
            option("witness", "FILE").conflicts_with("after"),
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
    if common.output_format() == Format::Sarif {
        return Err(advise("relay prints no SARIF", "run `fixrelay report --format sarif` after it"));
    }
    let found = relay::run(request, &common.workspace_at(here.into()))?;
    let report = || Report::of(&State::open(Some(&found.state))?, None);
    match common.output_format() {
        Format::Markdown => write_out(&report()?.markdown())?,
        Format::Html => write_out(&report()?.html()?)?,
        _ => common.print(&found, |found| text(found, here))?,
    }
    Ok(found.plans.plans.iter().map(finish::exit).fold(unplanned_exit(&found.plans), Exit::max))
}

/// Each plan's diff with what it rests on, then the total.
fn text(Findings { plans, state, .. }: &Findings, here: &Path) -> String {
    let mut text: String = plans.plans.iter().map(|result| plan_text(result, here)).collect();
    text += &*unplanned_text(plans, here);
    let verified = plans.plans.iter().filter(|result| result.verified).count();
    let total = match plans.plans.len() - verified {
        0 => count(verified, "verified diff"),
        others => format!("{}, and {} not verified", count(verified, "verified diff"), count(others, "plan")),
    };
    let state = checks::show(&[state.to_string_lossy().into_owned()]);
    let _ = writeln!(text, "\n{} The originals are untouched.", style(format!("{total}.")).bold());
    text + &*format!("All the evidence: fixrelay report --format html --state {} > report.html\n", one_line(&state))
}

fn plan_text(PlanResult { plan, status, .. }: &PlanResult, here: &Path) -> String {
    let is_verified = *status == Status::Verified;
    let badge = if is_verified { style(status.name()).green() } else { style(status.name()).red() };
    let places: Vec<String> = plan.probes().map(|probe| one_line(&probe.location(here))).collect();
    let mut text = format!("\n{}  {}  {}\n", badge.bold(), places.join(", "), style(format!("plan {}", plan.id)).dim());
    let mut facts = plan.problems();
    if is_verified {
        facts.extend(plan.adaptation.iter().map(|done| format!("{}: {}", done.method(), done.description.join("; "))));
        let copies = plan.verification.iter().flat_map(|verification| &verification.copies);
        facts.extend(
            copies.filter_map(|copy| Some(format!("the witness passes; {}", copy.generated.as_ref()?.summary()))),
        );
        let commands: Vec<String> = plan.terms.checks.commands.iter().map(|argv| checks::show(argv)).collect();
        facts.push(match commands.is_empty() {
            true => "no checks ran; --check runs the project's tests".into(),
            false => format!("checks pass: {}", commands.join("; ")),
        });
    } else {
        facts.push(format!("try `fixrelay adapt {0} --with model`, or `fixrelay prompt {0}` for a brief", plan.id));
    }
    text.extend(facts.iter().map(|fact| format!("  {}\n", printable(fact))));
    if is_verified {
        let [repository, patch] =
            [&plan.terms.repository, &plan.patch_path()].map(|path| path.to_string_lossy().into_owned());
        let apply = checks::show(&["git".into(), "-C".into(), repository, "apply".into(), patch]);
        let _ = writeln!(text, "{}{}", report::text::diff(&plan.diff()), style(one_line(&apply)).dim());
    }
    text
}

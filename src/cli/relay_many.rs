//! `fixrelay relay` with a folder of witnesses, the catalogue or an audit's findings.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use console::style;

use super::common::write_out;
use super::discover::{self, unplanned_text};
use super::{Common, Exit, Format};
use crate::checks;
use crate::relay::Status;
use crate::report::text::{badge, indented, painted_diff, what_to_try};
use crate::report::{findings, page};
use crate::text::{count, one_line};
use crate::usecase::relay::Request;
use crate::usecase::relay_many::{self, FunctionFix, RelayedMany};

pub fn run(request: &Request, common: &Common, here: &Path) -> Result<Exit> {
    let format = common.output_format();
    ensure!(
        matches!(format, Format::Text | Format::Json | Format::Html),
        "with a folder of witnesses, the catalogue or findings, relay prints text, json or html"
    );
    let relayed = relay_many::run(request, &common.workspace_at(here.into())?)?;
    match format {
        Format::Html => write_out(&page::of_relayed(&relayed)?)?,
        _ => common.print(&relayed, |relayed| text(relayed, common.state.as_deref(), here))?,
    }
    let is_done = relayed.fixes.iter().all(|fix| fix.status == Status::Verified && fix.unfixed.is_empty());
    let mut exit = if is_done { Exit::Done } else { Exit::Failed };
    discover::check_readable(&relayed.summary)?;
    for run in &relayed.runs {
        exit = exit.max(discover::exit(&run.relayed.findings)?);
    }
    Ok(exit)
}

/// `holder` is the folder that was named for the runs.
fn text(RelayedMany { fixes, runs, summary, .. }: &RelayedMany, holder: Option<&Path>, here: &Path) -> String {
    let mut text = findings::problems(&summary.problems, here);
    text.extend(fixes.iter().map(|fix| fix_text(fix, here)));
    text.extend(runs.iter().map(|run| unplanned_text(&run.relayed.findings.plans, here)));
    let with = |status| fixes.iter().filter(|fix| fix.status == status).count();
    let mut total = count(with(Status::Verified), "verified diff");
    if with(Status::Unproved) > 0 {
        let _ = write!(total, ", {} for you to review", count(with(Status::Unproved), "unproved diff"));
    }
    let unfixed: usize = fixes.iter().map(|fix| fix.unfixed.len()).sum();
    if unfixed > 0 {
        let _ = write!(total, ", and {} not fixed", count(unfixed, "finding"));
    }
    let _ = writeln!(text, "\n{} Your files are not changed.", style(format!("{total}.")).bold());
    if with(Status::Verified) > 0 {
        let state = holder.map(|holder| format!(" --state {}", checks::show(&[holder.display().to_string()])));
        let _ = writeln!(text, "To open pull requests: fixrelay publish{}", one_line(&state.unwrap_or_default()));
    }
    if !fixes.is_empty() {
        text += "To see it all in a browser: run this again with --format html > report.html\n";
        let states: Vec<String> = runs.iter().map(|run| run.relayed.findings.state.display().to_string()).collect();
        let states = one_line(&checks::show(&states));
        let _ = writeln!(text, "To remove the worktrees when you are done: fixrelay clean {states}");
    }
    text
}

fn fix_text(fix: &FunctionFix, here: &Path) -> String {
    let (place, plan) = (one_line(&fix.plan.probe().location(here)), style(format!("plan {}", fix.plan_id)).dim());
    let mut text = format!("\n{}  {place}  {plan}\n", badge(fix.status));
    for (label, witnesses) in [("fixes", &fix.fixed), ("does not fix", &fix.unfixed)] {
        if !witnesses.is_empty() {
            text += &*indented(&one_line(&format!("{label} {}", witnesses.join(", "))));
        }
    }
    text.extend(fix.problems.iter().map(|problem| indented(problem)));
    let Some(apply) = &fix.apply else {
        return text + &*what_to_try(&fix.plan_id);
    };
    if fix.plan.terms.checks.commands.is_empty() {
        text += "  no checks ran; --check runs the project's tests\n";
    }
    format!("{text}{}{}\n", painted_diff(&fix.diff), style(one_line(apply)).dim())
}

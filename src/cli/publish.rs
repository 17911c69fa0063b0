//! `fixrelay publish`.

use anyhow::Result;
use clap::Arg;
use console::Style;

use super::arguments::{CommandArguments, option, positional, switch};
use super::common::print_error;
use super::{Common, Exit};
use crate::bot::publish::{Mode, Publication, PullOutcome};
use crate::relay::Status;
use crate::text::{one_line, printable};
use crate::usecase::publish;
pub use crate::usecase::publish::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay publish --dry-run\n  fixrelay publish --draft";

    fn arguments() -> Vec<Arg> {
        vec![
            positional("planIds", "PLAN"),
            switch("draft"),
            switch("unproved"),
            switch("dryRun"),
            switch("status"),
            switch("sourceDiff"),
            option("apiUrl", "URL"),
            option("repository", "OWNER/NAME"),
            option("maxWait", "SECONDS"),
        ]
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let published = publish::run(request, &common.workspace()?)?;
    let has_failed = published.plans.iter().any(|publication| publication.outcome == PullOutcome::Failed);
    common.print(&published, |_| match request.mode() {
        Mode::DryRun => "This was a dry run: nothing was pushed or opened.".into(),
        Mode::Publish if has_failed => "Run it again to continue; finished work is not repeated.".into(),
        _ => String::new(),
    })?;
    Ok(if has_failed { Exit::Broken } else { Exit::Done })
}

pub fn print_failure(Publication { outcome, plan_id, reason, hint, .. }: &Publication) {
    if let (PullOutcome::Failed, Some(reason)) = (outcome, reason) {
        print_error(&format!("plan {plan_id}: {}", one_line(reason)), hint.as_deref().map(one_line).as_deref());
    }
}

pub fn text(publication: &Publication) -> String {
    let Publication { outcome, plan_id, plan_status, function, branch, .. } = publication;
    let colour = match outcome {
        PullOutcome::Created | PullOutcome::Updated | PullOutcome::Merged => Style::new().green(),
        PullOutcome::Kept | PullOutcome::Skipped | PullOutcome::Closed => Style::new().yellow(),
        PullOutcome::Failed => Style::new().red(),
        _ => Style::new(),
    };
    let place = publication.repository.as_ref().map_or(publication.repo.display().to_string(), ToString::to_string);
    let remark = match &publication.reason {
        Some(reason) if *outcome != PullOutcome::Failed => Some(reason.clone()),
        _ if *plan_status != Status::Verified => Some(format!("the plan is {}", plan_status.name())),
        _ => publication.draft.then(|| "draft".into()),
    };
    let parts = [Some(plan_id.clone()), Some(place), Some(function.clone()), publication.url.clone()];
    let parts: Vec<String> = parts.into_iter().chain([remark.map(|remark| format!("({remark})"))]).flatten().collect();
    let mut text = format!("{:<12}  {}\n", colour.bold().apply_to(outcome.name()), one_line(&parts.join("  ")));
    if let (PullOutcome::WouldCreate | PullOutcome::WouldUpdate | PullOutcome::Failed, Some(title), Some(body)) =
        (outcome, &publication.title, &publication.body)
    {
        let base = publication.base.as_deref().unwrap_or("the default branch");
        let preview = format!("Branch: {branch}, into {base}\nTitle: {title}\n\n{body}");
        text.extend(printable(&preview).lines().map(|line| format!("{}\n", format!("    {line}").trim_end())));
    }
    text
}

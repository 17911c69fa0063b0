//! `fixrelay autofix`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, forge, limits, option, switch};
use super::{Common, Exit};
use crate::bot::autofix::deliver::{AutofixOutcome, AutofixStatus};
use crate::error::Advice;
use crate::markdown;
use crate::usecase::autofix;
pub use crate::usecase::autofix::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "With ISSUE_TITLE (and ISSUE_BODY, ISSUE_NUMBER) set and no --issue or --event, it edits the \
    checkout and uses no forge.\n\nExample:\n  fixrelay autofix --issue 7 --check 'npm test'";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            option("issue", "N"),
            option("label", "NAME"),
            option("checks", "CMD").long("check"),
            option("attempts", "N"),
            option("stage", "STAGE"),
            option("work", "DIR"),
            switch("dryRun"),
        ];
        [own, forge(), limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let outcome = autofix::run(request, &common.workspace()?).map_err(defused)?;
    common.print(&outcome, text)?;
    // A stage that refuses has done its job: the last one posts the reason.
    let is_refused = outcome.status == AutofixStatus::Refused && request.stage.is_none();
    Ok(if is_refused || outcome.status == AutofixStatus::Failed { Exit::Failed } else { Exit::Done })
}

/// An error may quote a model or a proposal.
fn defused(error: anyhow::Error) -> Advice {
    let advice = Advice::of(&error);
    Advice { cause: markdown::defused(&advice.cause), ..advice }
}

fn text(outcome: &AutofixOutcome) -> String {
    let url = outcome.url.as_deref().unwrap_or_default();
    let headline = match outcome.status {
        AutofixStatus::Skipped => {
            return format!(
                "Left the issue alone: {}.",
                markdown::defused(outcome.reason.as_deref().unwrap_or_default())
            );
        }
        _ if outcome.dry_run => "A dry run: nothing was edited, pushed or posted.".into(),
        AutofixStatus::Refused => url.into(),
        AutofixStatus::Proposed => "There is a fix to check.".into(),
        AutofixStatus::Passed => "No check failed.".into(),
        AutofixStatus::Failed => "A check failed.".into(),
        AutofixStatus::Applied => {
            let output = outcome.output.clone().unwrap_or_default();
            format!("Applied. The branch's name and the commit message are in {}.", output.display())
        }
        AutofixStatus::Opened => format!("The pull request is {url}"),
    };
    let block = |language, text: &Option<String>| text.as_ref().map(|text| markdown::code_block(language, text));
    let parts = [outcome.body.clone(), block("diff", &outcome.diff), block("text", &outcome.reason), Some(headline)];
    parts.iter().flatten().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n").trim_end().into()
}

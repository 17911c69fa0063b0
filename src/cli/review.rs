//! `fixrelay review`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::search::{LimitOptions, here};
use super::{Common, Exit};
use crate::audit::witnesses;
use crate::bot::review::sides::Sides;
use crate::bot::review::{Review, Reviewer, comment};
use crate::error::advise;
use crate::forge::{self, Event, Forge, Pull, RepoName};
use crate::markdown;
use crate::model::Client;
use crate::repo;

/// Review a pull request or a local change: run its functions, look for known bugs, and ask a model
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay review --base main\n  fixrelay review --pr 12")]
pub struct Request {
    /// The pull request to review and comment on [default: that of the event]
    #[arg(long, value_name = "N")]
    pub pr: Option<u64>,
    /// Review the checkout, as it is on disk, against this revision, and only print the result
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Known bugs to look for, besides the witnesses that fixrelay.toml lists
    #[arg(long, value_name = "FILE_OR_DIR")]
    pub witness: Vec<PathBuf>,
    /// Send nothing to a model, even if one is configured
    #[arg(long)]
    pub no_model: bool,
    /// Print the review, and post nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub forge: forge::Settings,
    #[command(flatten)]
    pub limits: LimitOptions,
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    review: Review,
    /// The comment's Markdown.
    body: String,
    /// The comment's address, if it was posted.
    url: Option<String>,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    anyhow::ensure!(request.pr.is_none() || request.base.is_none(), "give either `pr` or `base`, not both");
    let checkout = repo::top(&repo::open(&here())?)?;
    let model = if request.no_model { None } else { Client::from_env()? };
    let engine = request.limits.engine()?;
    common.start_threads();
    let (sides, target) = match &request.base {
        Some(base) => (Sides::local(&checkout, base)?, None),
        None => {
            let (forge, repo, pull) = find_pull(&request, &checkout)?;
            (Sides::of_pull(&checkout, &forge, &repo, &pull)?, Some((forge, repo, pull)))
        }
    };
    let mut witnesses = witnesses::in_tree(&sides.rules()?)?;
    witnesses.extend(witnesses::load(&request.witness)?);
    let cache = common.open_cache()?;
    let review = Reviewer { engine: &engine, model: model.as_ref(), cache, witnesses: &witnesses }.review(&sides)?;
    if let Some(error) = &review.model_error {
        say(&format!("warning: the model failed: {error}"));
    }
    let posted = target.filter(|_| !request.dry_run).map(|(forge, repo, pull)| post(&forge, &repo, &pull, &review));
    let url = posted.as_ref().and_then(|posted| posted.as_ref().ok()?.clone());
    // Printed even if it could not be posted.
    common.print(&Output { body: comment::body(&review), review, url }, |output| {
        format!("{}\n{}", output.body, output.url.as_deref().unwrap_or_default())
    })?;
    posted.transpose().map(|_| Exit::Done)
}

/// A line of progress, which a workflow's runner cannot take for a command.
pub fn say(text: &str) {
    eprintln!("{}", markdown::defused(&crate::process::secrets::redact_known(text)));
}

fn find_pull(request: &Request, checkout: &std::path::Path) -> Result<(Forge, RepoName, Pull)> {
    let event = request.forge.read_event()?;
    let number = request.pr.or(event.as_ref().and_then(Event::pull_number)).ok_or_else(|| {
        advise("there is nothing to review", "give --base REF or --pr N, or run this on a pull request's event")
    })?;
    let forge = request.forge.connect()?.on_wait(say);
    if !request.dry_run {
        forge.require_token()?;
    }
    let repo = request.forge.repo_name(&forge, event.as_ref(), checkout)?;
    let pull = forge.pull(&repo, number)?;
    Ok((forge, repo, pull))
}

/// The token of a workflow for a fork cannot comment, so there the review goes to the run's summary.
fn post(forge: &Forge, repo: &RepoName, pull: &Pull, review: &Review) -> Result<Option<String>> {
    match (comment::post(forge, repo, pull, review), std::env::var_os("GITHUB_STEP_SUMMARY")) {
        (Err(error), Some(summary)) if pull.is_from_fork() && forge::status_of(&error) == Some(403) => {
            writeln!(std::fs::File::options().create(true).append(true).open(summary)?, "{}", comment::body(review))?;
            say("The token cannot comment on a fork's pull request, so the review is in this run's summary.");
            Ok(None)
        }
        (posted, _) => Ok(Some(posted?.html_url)),
    }
}

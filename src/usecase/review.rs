//! Reviews a pull request and comments on it, or reviews a local change.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::audit::witnesses;
use crate::bot::review::sides::Sides;
use crate::bot::review::{Review, Reviewer, comment};
use crate::error::{Advice, advise};
use crate::forge::{self, Event, Forge, Pull, RepoName};
use crate::model::Client;
use crate::repo;

/// Review a pull request or a local change: run its functions, look for known bugs, and ask a model
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The pull request to review and comment on [default: that of the event]
    pub pr: Option<u64>,
    /// Review the checkout, as it is on disk, against this revision, and only print the result
    pub base: Option<String>,
    /// Known bugs to look for, besides the witnesses that fixrelay.toml lists
    pub witness: Vec<PathBuf>,
    /// Send nothing to a model, even if one is configured
    pub no_model: bool,
    /// Print the review, and post nothing
    pub dry_run: bool,
    #[serde(flatten)]
    pub forge: forge::ForgeSettings,
    pub limits: LimitOptions,
}

#[derive(Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    pub review: Review,
    /// The comment's Markdown.
    pub body: String,
    /// The comment's address, if it was posted.
    pub url: Option<String>,
    /// Why it could not be posted. The review still holds.
    #[serde(rename = "postError", skip_serializing_if = "Option::is_none")]
    pub post_error: Option<Advice>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Reviewed> {
    anyhow::ensure!(request.pr.is_none() || request.base.is_none(), "give either `pr` or `base`, not both");
    let checkout = repo::Repository::open(Path::new("."))?.top().to_owned();
    let model = if request.no_model { None } else { Client::from_env()? };
    let engine = request.limits.engine()?;
    let (sides, target) = match &request.base {
        Some(base) => (Sides::local(&checkout, base)?, None),
        None => {
            let (forge, repo, pull) = find_pull(request, workspace, &checkout)?;
            (Sides::of_pull(&checkout, &forge, &repo, &pull)?, Some((forge, repo, pull)))
        }
    };
    let mut witnesses = witnesses::in_tree(&sides.rules()?)?;
    witnesses.extend(witnesses::load(&request.witness)?);
    let cache = workspace.open_cache()?;
    let review = Reviewer { engine: &engine, model: model.as_ref(), cache, witnesses: &witnesses }.review(&sides)?;
    if let Some(error) = &review.model_error {
        workspace.note(&format!("warning: the model failed: {error}"));
    }
    let mut reviewed = Reviewed { body: comment::body(&review), review, url: None, post_error: None };
    if let Some((forge, repo, pull)) = target.filter(|_| !request.dry_run) {
        match post(&forge, &repo, &pull, &reviewed.review, workspace) {
            Ok(url) => reviewed.url = url,
            Err(error) => reviewed.post_error = Some(Advice::of(&error)),
        }
    }
    Ok(reviewed)
}

fn find_pull(request: &Request, workspace: &Workspace, checkout: &Path) -> Result<(Forge, RepoName, Pull)> {
    let event = request.forge.read_event()?;
    let number = request.pr.or(event.as_ref().and_then(Event::pull_number)).ok_or_else(|| {
        advise("there is nothing to review", "give --base REF or --pr N, or run this on a pull request's event")
    })?;
    let forge = workspace.connect(&request.forge)?;
    if !request.dry_run {
        forge.require_token()?;
    }
    let repo = request.forge.repo_name(&forge, event.as_ref(), checkout)?;
    let pull = forge.pull(&repo, number)?;
    Ok((forge, repo, pull))
}

/// The token of a workflow for a fork cannot comment, so there the review goes to the run's summary.
fn post(forge: &Forge, repo: &RepoName, pull: &Pull, review: &Review, workspace: &Workspace) -> Result<Option<String>> {
    match (comment::post(forge, repo, pull, review), std::env::var_os("GITHUB_STEP_SUMMARY")) {
        (Err(error), Some(summary)) if pull.is_from_fork() && forge::status_of(&error) == Some(403) => {
            writeln!(std::fs::File::options().create(true).append(true).open(summary)?, "{}", comment::body(review))?;
            workspace
                .note("The token cannot comment on a fork's pull request, so the review is in this run's summary.");
            Ok(None)
        }
        (posted, _) => Ok(Some(posted?.html_url)),
    }
}

//! `fixrelay autofix`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::say;
use super::search::{LimitOptions, here};
use super::{Common, Exit};
use crate::bot::autofix::deliver::{self, Destination, Outcome, Status};
use crate::bot::autofix::gate::{Gate, task_of};
use crate::bot::autofix::{Autofix, Checked, Command, Proposal, Settings, Task};
use crate::bot::branch::Remote;
use crate::engine::Engine;
use crate::error::{advise, hint_of};
use crate::forge::{self, Event};
use crate::markdown;
use crate::model::Client;
use crate::repo::{self, Tree};

/// Turn an issue into a pull request with evidence, or say why there is no safe fix
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "With ISSUE_TITLE (and ISSUE_BODY, ISSUE_NUMBER) set and no --issue or --event, it edits the \
    checkout and uses no forge.\n\nExample:\n  fixrelay autofix --issue 7 --check 'npm test'")]
pub struct Request {
    /// The issue to fix [default: that of the event]
    #[arg(long, value_name = "N")]
    pub issue: Option<u64>,
    /// Act only on issues that have this label
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// A command that the fix must pass, besides those in fixrelay.toml
    #[arg(long = "check", value_name = "CMD", value_parser = Command::line)]
    pub checks: Vec<Command>,
    /// How many fixes the model may offer [default: 3]
    #[arg(long, value_name = "N")]
    pub attempts: Option<NonZeroU32>,
    /// Do one stage, so that each can run in a job with only the secrets that it needs
    #[arg(long)]
    pub stage: Option<Stage>,
    /// The folder through which stages hand over their work
    #[arg(long, value_name = "DIR")]
    pub work: Option<PathBuf>,
    /// Ask the model and run the checks, but edit, push and post nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub forge: forge::Settings,
    #[command(flatten)]
    pub limits: LimitOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Get a fix that passes its witness; needs the model's key and a token that can read
    Propose,
    /// Run the checks on it; needs no secret
    Check,
    /// If they failed, get another fix; needs the model's key
    Revise,
    /// Open the pull request, or comment; needs a token that can write
    Publish,
}

struct Run<'a> {
    request: &'a Request,
    checkout: PathBuf,
    engine: Engine,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    common.start_threads();
    let checkout = repo::find(&here())?.map_or_else(|| Ok(here()), |repository| repo::top(&repository))?;
    let run = Run { request: &request, checkout, engine: request.limits.engine()? };
    let outcome = match (request.stage, &request.work) {
        (Some(_), None) | (None, Some(_)) => Err(advise("`stage` and `work` go together", "give both, or neither")),
        (Some(Stage::Check), Some(work)) => run.check(work),
        (Some(Stage::Revise), Some(work)) => run.revise(work),
        (Some(stage), Some(work)) => run.on_forge(Some((stage, work))),
        (None, None) => local_task(&request)?.map_or_else(|| run.on_forge(None), |task| run.locally(task)),
    };
    let outcome = outcome.map_err(defused)?;
    common.print(&outcome, text)?;
    // A stage that refuses has done its job: the last one posts the reason.
    let is_refused = outcome.status == Status::Refused && request.stage.is_none();
    Ok(if is_refused || outcome.status == Status::Failed { Exit::Failed } else { Exit::Done })
}

fn local_task(request: &Request) -> Result<Option<Task>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let is_local = request.issue.is_none() && request.forge.event.is_none();
    let Some(title) = variable("ISSUE_TITLE").filter(|_| is_local) else { return Ok(None) };
    let parse = |text: String| text.trim().trim_start_matches('#').parse().context("ISSUE_NUMBER is not a number");
    let number = variable("ISSUE_NUMBER").map(parse).transpose()?;
    Ok(Some(Task { number, title, body: variable("ISSUE_BODY").unwrap_or_default() }))
}

impl Run<'_> {
    /// With the settings of a commit, or else of the folder on disk.
    fn autofix(&self, commit: Option<&str>) -> Result<Autofix<'_>> {
        let base = commit.map_or_else(|| Tree::open(&self.checkout), |commit| Tree::at(&self.checkout, commit))?;
        let mut settings = Settings::of(&base)?;
        settings.checks.extend(self.request.checks.iter().cloned());
        settings.attempts = self.request.attempts.unwrap_or(settings.attempts);
        // A mistyped command should not cost a conversation.
        settings.commands()?;
        Ok(Autofix { checkout: self.checkout.clone(), settings, engine: &self.engine, progress: &say })
    }

    fn locally(&self, task: Task) -> Result<Outcome> {
        let (autofix, mut proposal) = (self.autofix(None)?, Proposal::new(task, None));
        let checked = autofix.solve(&Client::required()?, &mut proposal)?;
        deliver::locally(&autofix, &proposal, &checked, self.request.dry_run)
    }

    fn check(&self, work: &Path) -> Result<Outcome> {
        let proposal = Proposal::load(work)?;
        let checked = self.autofix(proposal.commit.as_deref())?.check(&proposal)?;
        checked.save(work)?;
        let (outcome, reason) = (Outcome::of(&proposal), checked.failure());
        let status = if reason.is_some() { Status::Failed } else { Status::Passed };
        Ok(if proposal.fix.is_some() { Outcome { status, reason, ..outcome } } else { outcome })
    }

    fn revise(&self, work: &Path) -> Result<Outcome> {
        let mut proposal = Proposal::load(work)?;
        let checked = Checked::load(work, &proposal)?;
        self.autofix(proposal.commit.as_deref())?.revise(&Client::required()?, &mut proposal, &checked)?;
        proposal.save(work)?;
        Ok(Outcome::of(&proposal))
    }

    fn on_forge(&self, stage: Option<(Stage, &Path)>) -> Result<Outcome> {
        let Request { forge: settings, dry_run, label, .. } = self.request;
        let (event, forge) = (settings.read_event()?, settings.connect()?.on_wait(say));
        let of_event = event.as_ref().and_then(|event| event.issue.as_ref());
        let number = self.request.issue.or(of_event.map(|issue| issue.number)).ok_or_else(|| {
            advise("there is no issue to fix", "give --issue N, set ISSUE_TITLE, or run this on an issue's event")
        })?;
        forge.require_token()?;
        let repository = forge.repository(&settings.repo_name(&forge, event.as_ref(), &self.checkout)?)?;
        let repo = &repository.full_name;
        // The event has the text that its labeller saw, which the author may since have changed.
        let of_event = of_event.filter(|issue| issue.number == number);
        let issue = of_event.map_or_else(|| forge.issue(repo, number), |issue| Ok(issue.clone()))?;
        let event: Option<&Event> = event.as_ref().filter(|_| of_event.is_some());
        if let Some(reason) = (Gate { forge: &forge, repo, event, label: label.as_deref() }).objection(&issue)? {
            return Ok(Outcome { issue: Some(number), reason: Some(reason), ..Outcome::default() });
        }

        repo::open(&self.checkout)?;
        let default = format!("refs/heads/{}", repository.default_branch);
        let [tip] = Remote::new(&forge, &self.checkout, repo).fetch([&default])?;
        let tip = tip.with_context(|| format!("{repo} has no {default}"))?;
        let autofix = self.autofix(Some(&tip))?;
        let mut proposal = Proposal::new(task_of(&issue), Some(tip));
        let checked = match stage {
            None => autofix.solve(&Client::required()?, &mut proposal)?,
            Some((Stage::Publish, work)) => autofix.take_over(work, &mut proposal)?,
            Some((_, work)) => {
                autofix.propose(&Client::required()?, &mut proposal)?;
                proposal.save(work)?;
                return Ok(Outcome::of(&proposal));
            }
        };
        let destination = Destination { forge: &forge, repository: &repository, issue: number, dry_run: *dry_run };
        destination.deliver(&autofix, &proposal, &checked)
    }
}

/// An error may quote a model or a proposal.
fn defused(error: anyhow::Error) -> anyhow::Error {
    let cause = markdown::defused(&format!("{error:#}"));
    hint_of(&error).map_or_else(|| anyhow::anyhow!("{cause}"), |hint| advise(&cause, hint))
}

fn text(outcome: &Outcome) -> String {
    let url = outcome.url.as_deref().unwrap_or_default();
    let headline = match outcome.status {
        Status::Skipped => {
            return format!(
                "Left the issue alone: {}.",
                markdown::defused(outcome.reason.as_deref().unwrap_or_default())
            );
        }
        _ if outcome.dry_run => "A dry run: nothing was edited, pushed or posted.".into(),
        Status::Refused => url.into(),
        Status::Proposed => "There is a fix to check.".into(),
        Status::Passed => "No check failed.".into(),
        Status::Failed => "A check failed.".into(),
        Status::Applied => {
            let output = outcome.output.clone().unwrap_or_default();
            format!("Applied. The branch's name and the commit message are in {}.", output.display())
        }
        Status::Opened => format!("The pull request is {url}"),
    };
    let block = |language, text: &Option<String>| text.as_ref().map(|text| markdown::code_block(language, text));
    let parts = [outcome.body.clone(), block("diff", &outcome.diff), block("text", &outcome.reason), Some(headline)];
    parts.iter().flatten().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n").trim_end().into()
}

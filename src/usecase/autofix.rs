//! Turns an issue into a fix: on a forge or in the checkout, at once or one stage at a time.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::bot::autofix::deliver::{self, AutofixOutcome, AutofixStatus, Destination};
use crate::bot::autofix::gate::{Gate, task_of};
use crate::bot::autofix::{Autofix, AutofixSettings, Checked, Command, Proposal, Task};
use crate::engine::Engine;
use crate::error::advise;
use crate::forge::{self, Event};
use crate::model::Client;
use crate::repo::{self, Tree};

/// Turn an issue into a pull request with evidence, or say why there is no safe fix
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The issue to fix [default: that of the event]
    pub issue: Option<u64>,
    /// Act only on issues that have this label
    pub label: Option<String>,
    /// A command that the fix must pass, besides those in fixrelay.toml
    pub checks: Vec<Command>,
    /// How many fixes the model may offer [default: 3]
    pub attempts: Option<NonZeroU32>,
    /// Do one stage, so that each can run in a job with only the secrets that it needs
    pub stage: Option<Stage>,
    /// The folder in which each stage leaves its results for the next
    pub work: Option<PathBuf>,
    /// Ask the model and run the checks, but edit, push and post nothing
    pub dry_run: bool,
    #[serde(flatten)]
    pub forge: forge::ForgeSettings,
    pub limits: LimitOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

struct IssueWork<'a> {
    request: &'a Request,
    workspace: &'a Workspace,
    progress: &'a dyn Fn(&str),
    checkout: PathBuf,
    engine: Engine,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<AutofixOutcome> {
    let here = std::env::current_dir()?;
    let checkout = match repo::Repository::find(&here)? {
        Some(repository) => repository.top().to_owned(),
        None => here,
    };
    let progress = |text: &str| workspace.note(text);
    let run = IssueWork { request, workspace, progress: &progress, checkout, engine: request.limits.engine()? };
    match (request.stage, &request.work) {
        (Some(_), None) | (None, Some(_)) => Err(advise("`stage` and `work` go together", "give both, or neither")),
        (Some(Stage::Check), Some(work)) => run.check(work),
        (Some(Stage::Revise), Some(work)) => run.revise(work),
        (Some(stage), Some(work)) => run.on_forge(Some((stage, work))),
        (None, None) => match local_task(request)? {
            Some(task) => run.locally(task),
            None => run.on_forge(None),
        },
    }
}

fn local_task(request: &Request) -> Result<Option<Task>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let is_local = request.issue.is_none() && request.forge.event.is_none();
    let Some(title) = variable("ISSUE_TITLE").filter(|_| is_local) else { return Ok(None) };
    let parse = |text: String| text.trim().trim_start_matches('#').parse().context("ISSUE_NUMBER is not a number");
    let number = variable("ISSUE_NUMBER").map(parse).transpose()?;
    Ok(Some(Task { number, title, body: variable("ISSUE_BODY").unwrap_or_default() }))
}

impl IssueWork<'_> {
    /// With the settings of a commit, or else of the folder on disk.
    fn autofix(&self, commit: Option<&str>) -> Result<Autofix<'_>> {
        let base = commit.map_or_else(|| Tree::open(&self.checkout), |commit| Tree::at(&self.checkout, commit))?;
        let mut settings = AutofixSettings::of(&base)?;
        settings.checks.extend(self.request.checks.iter().cloned());
        settings.attempts = self.request.attempts.unwrap_or(settings.attempts);
        // A mistyped command should not cost a conversation.
        settings.commands()?;
        Ok(Autofix { checkout: self.checkout.clone(), settings, engine: &self.engine, progress: self.progress })
    }

    fn locally(&self, task: Task) -> Result<AutofixOutcome> {
        let (autofix, mut proposal) = (self.autofix(None)?, Proposal::new(task, None));
        let checked = autofix.solve(&Client::required()?, &mut proposal)?;
        deliver::locally(&autofix, &proposal, &checked, self.request.dry_run)
    }

    fn check(&self, work: &Path) -> Result<AutofixOutcome> {
        let proposal = Proposal::load(work)?;
        let checked = self.autofix(proposal.commit.as_deref())?.check(&proposal)?;
        checked.save(work)?;
        let (outcome, reason) = (AutofixOutcome::of(&proposal), checked.failure());
        let status = if reason.is_some() { AutofixStatus::Failed } else { AutofixStatus::Passed };
        Ok(if proposal.fix.is_some() { AutofixOutcome { status, reason, ..outcome } } else { outcome })
    }

    fn revise(&self, work: &Path) -> Result<AutofixOutcome> {
        let mut proposal = Proposal::load(work)?;
        let checked = Checked::load(work, &proposal)?;
        self.autofix(proposal.commit.as_deref())?.revise(&Client::required()?, &mut proposal, &checked)?;
        proposal.save(work)?;
        Ok(AutofixOutcome::of(&proposal))
    }

    fn on_forge(&self, stage: Option<(Stage, &Path)>) -> Result<AutofixOutcome> {
        let Request { forge: settings, dry_run, label, .. } = self.request;
        let (event, forge) = (settings.read_event()?, self.workspace.connect(settings)?);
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
            return Ok(AutofixOutcome { issue: Some(number), reason: Some(reason), ..AutofixOutcome::default() });
        }

        let default = format!("refs/heads/{}", repository.default_branch);
        let checkout = forge.open_checkout(&self.checkout)?;
        let [tip] = checkout.fetch(&forge.server().clone_url(repo), [&default])?;
        let tip = tip.with_context(|| format!("{repo} has no {default}"))?;
        // A partial clone may need the token for this.
        checkout.fetch_files_of(&tip)?;
        let autofix = self.autofix(Some(&tip))?;
        let mut proposal = Proposal::new(task_of(&issue), Some(tip));
        let checked = match stage {
            None => autofix.solve(&Client::required()?, &mut proposal)?,
            Some((Stage::Publish, work)) => autofix.take_over(work, &mut proposal)?,
            Some((_, work)) => {
                autofix.propose(&Client::required()?, &mut proposal)?;
                proposal.save(work)?;
                return Ok(AutofixOutcome::of(&proposal));
            }
        };
        let destination = Destination { forge: &forge, repository: &repository, issue: number, dry_run: *dry_run };
        destination.deliver(&autofix, &proposal, &checked)
    }
}

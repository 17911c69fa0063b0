//! Hands a proposal over: as a pull request, as a comment that says why there is none, or as edits on disk.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::proof::{Accepted, Bench};
use super::proposal::Refusal;
use super::{Autofix, Checked, Fix, Proposal, describe, guard};
use crate::bot::branch::{BranchProposal, Found, ProposedChange};
use crate::files;
use crate::forge::{Forge, NewPull, RepositoryRecord};
use crate::process::secrets::redact_known;

const COMMENT_KEY: &str = "autofix";
const OUTPUT_FILE: &str = "autofix-output.json";
const OUTPUT_VERSION: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AutofixStatus {
    /// The issue is not one to act on.
    #[default]
    Skipped,
    /// There is no safe fix.
    Refused,
    /// There is a fix, which has not been delivered.
    Proposed,
    Passed,
    Failed,
    Applied,
    Opened,
}

/// What a run, or one stage of it, came to.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutofixOutcome {
    pub status: AutofixStatus,
    pub dry_run: bool,
    pub issue: Option<u64>,
    /// The commit that the fix is made on.
    pub base: Option<String>,
    /// Why it was skipped, or how a check failed.
    pub reason: Option<String>,
    /// Markdown: the pull request's text, or the refusal's.
    pub body: Option<String>,
    /// The address of the pull request or the comment.
    pub url: Option<String>,
    pub branch: Option<String>,
    pub commit_message: Option<String>,
    pub files: Vec<PathBuf>,
    pub diff: Option<String>,
    /// What the proof could not show. A fix has no source to be held to, so none is ever verified.
    pub doubts: Vec<String>,
    /// Where a local run wrote this.
    pub output: Option<PathBuf>,
}

impl AutofixOutcome {
    /// Where a proposal stands before it is delivered.
    pub fn of(proposal: &Proposal) -> AutofixOutcome {
        AutofixOutcome {
            status: if proposal.fix.is_some() { AutofixStatus::Proposed } else { AutofixStatus::Refused },
            issue: proposal.task.number,
            base: proposal.commit.clone(),
            body: proposal.refusal.as_ref().map(describe::refusal),
            ..AutofixOutcome::default()
        }
    }

    fn with_fix(proposal: &Proposal, fix: &Fix, accepted: &Accepted, checked: &Checked) -> AutofixOutcome {
        AutofixOutcome {
            body: Some(redact_known(&describe::pull(&proposal.task, fix, accepted, checked))),
            branch: Some(proposal.task.branch()),
            commit_message: Some(redact_known(&describe::commit_message(&proposal.task, fix))),
            files: accepted.patch.files.iter().map(|change| change.path.clone()).collect(),
            diff: Some(redact_known(&accepted.patch.diff())),
            doubts: accepted.doubts.iter().map(|doubt| redact_known(doubt)).collect(),
            ..AutofixOutcome::of(proposal)
        }
    }
}

/// Edits the checkout, and leaves the branch's name and the commit message in the temporary folder.
pub fn locally(autofix: &Autofix, proposal: &Proposal, checked: &Checked, dry_run: bool) -> Result<AutofixOutcome> {
    let mut outcome = AutofixOutcome::of(proposal);
    if let Some(fix) = &proposal.fix {
        let accepted = Bench::new(autofix, None)?.accept(fix, proposal.witness.as_ref())?;
        outcome = AutofixOutcome::with_fix(proposal, fix, &accepted, checked);
        if !dry_run {
            guard::plan(&autofix.checkout, &fix.edits, &autofix.settings.protect)?.apply()?;
            outcome.status = AutofixStatus::Applied;
        }
    }
    // After a refusal too, so that a script cannot take an earlier run's fix for this one's.
    if !dry_run {
        let path = std::env::temp_dir().join(OUTPUT_FILE);
        let mut output = serde_json::to_value(&outcome)?;
        output["version"] = OUTPUT_VERSION.into();
        files::write_json(&path, &output)?;
        outcome.output = Some(path);
    }
    Ok(AutofixOutcome { dry_run, ..outcome })
}

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub forge: &'a Forge,
    pub repository: &'a RepositoryRecord,
    pub issue: u64,
    pub dry_run: bool,
}

impl Destination<'_> {
    pub fn deliver(&self, autofix: &Autofix, proposal: &Proposal, checked: &Checked) -> Result<AutofixOutcome> {
        let (Destination { forge, repository, dry_run, .. }, repo) = (*self, &self.repository.full_name);
        let Some(fix) = &proposal.fix else {
            return self.refuse(proposal, proposal.refusal.as_ref().context("the proposal has no fix and no refusal")?);
        };
        // The proposal may have passed through a machine on which the model's code ran.
        let bench = Bench::new(autofix, proposal.commit.as_deref())?;
        let accepted = bench.accept(fix, proposal.witness.as_ref()).context("the proposal failed verification")?;
        accepted.patch.apply()?;
        let outcome = AutofixOutcome { dry_run, ..AutofixOutcome::with_fix(proposal, fix, &accepted, checked) };
        let (head, message) = (proposal.task.branch(), describe::commit_message(&proposal.task, fix));
        let change = ProposedChange::Files(bench.root(), &outcome.files);
        let commit = BranchProposal {
            checkout: &autofix.checkout,
            base: proposal.commit.as_deref().context("the proposal names no commit")?,
            change,
            relies_on: &[],
            branch: &head,
            message: &message,
        };
        let staged = commit.stage(forge, repository)?;
        if staged.found == Found::Theirs {
            let reason = format!("The branch {head} has somebody else's commits, which are never overwritten.");
            return self.refuse(proposal, &Refusal { reason, failure: None });
        }
        if dry_run {
            return Ok(outcome);
        }
        staged.push()?;
        let (base, body) = (repository.default_branch.clone(), outcome.body.clone().unwrap_or_default());
        let (pull, _) =
            forge.upsert_pull(repo, &NewPull { head, base, title: describe::title(fix), body, draft: false })?;
        if forge.find_comment(repo, self.issue, COMMENT_KEY)?.is_some() {
            forge.upsert_comment(
                repo,
                self.issue,
                COMMENT_KEY,
                &format!("fixrelay now has a fix: #{}.", pull.number),
            )?;
        }
        Ok(AutofixOutcome { status: AutofixStatus::Opened, url: Some(pull.html_url), ..outcome })
    }

    fn refuse(&self, proposal: &Proposal, refusal: &Refusal) -> Result<AutofixOutcome> {
        let body = describe::refusal(refusal);
        let post = || self.forge.upsert_comment(&self.repository.full_name, self.issue, COMMENT_KEY, &body);
        let url = (!self.dry_run).then(post).transpose()?.map(|(comment, _)| comment.html_url);
        Ok(AutofixOutcome {
            status: AutofixStatus::Refused,
            dry_run: self.dry_run,
            url,
            body: Some(body),
            ..AutofixOutcome::of(proposal)
        })
    }
}

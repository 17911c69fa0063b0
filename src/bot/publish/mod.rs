//! Turns plans into pull requests.
//!
//! Nothing is recorded here. A fix always gets the same branch, and the forge says what became of it, so a later
//! command or a later run carries on where an earlier one stopped.

mod naming;
mod outcome;

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashMap;

pub use outcome::{Publication, PullOutcome};

use super::branch::{BranchProposal, Found, ProposedChange};
use crate::error::{advise, hint_of};
use crate::forge::{Forge, ForgeSettings, NewPull, PullState, RepoName, Written, ends_all_work};
use crate::relay::{Plan, Status};
use crate::report::Report;
use crate::report::markdown::Proposed;

const NOT_TRIED: &str = "not tried, since the server's error on an earlier plan would happen again";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Publish,
    /// Does all but write to the forge.
    DryRun,
    /// Only looks each plan's pull request up.
    Status,
}

#[derive(Clone, Copy)]
pub struct PlanOfRun<'a> {
    pub run: &'a Report,
    pub plan: &'a Plan,
    pub status: Status,
}

pub struct Publisher<'a> {
    pub forge: &'a Forge,
    pub settings: &'a ForgeSettings,
    pub mode: Mode,
    pub draft: bool,
    pub shows_source: bool,
    pub allows_unproved: bool,
}

/// Why a plan with this status is not published, if it is not.
pub fn objection(status: Status, allows_unproved: bool) -> Option<String> {
    match status {
        Status::Verified => None,
        Status::Unproved if allows_unproved => None,
        Status::Unproved => Some("unproved; once you have reviewed the diff, --unproved publishes it".into()),
        _ => Some(format!("{}, not verified", status.name())),
    }
}

impl Publisher<'_> {
    /// One plan at a time. A failure costs only its own plan, unless the forge would refuse the rest too.
    pub fn publish(&self, plans: &[PlanOfRun], mut on_done: impl FnMut(&Publication)) -> Result<Vec<Publication>> {
        let checkouts: BTreeSet<_> = plans.iter().map(|it| &it.plan.terms.repository).collect();
        if self.settings.repository.is_some() && checkouts.len() > 1 {
            return Err(advise(
                format!("--repository names one repository, and these plans are in {}", checkouts.len()),
                "name the plans of that one, or leave it out so that each goes to its own origin",
            ));
        }
        let place = |it: &PlanOfRun| self.repository_of(it.plan, checkouts.len() == 1);
        let places: Vec<Result<RepoName>> = plans.iter().map(place).collect();
        let mut publications: Vec<Publication> = plans
            .iter()
            .map(|&PlanOfRun { run, plan, status }| Publication::new(plan, status, naming::branch(run, plan)))
            .collect();

        // Two plans for one copy, or two clones of one repository, want the same branch. A verified plan wins it from
        // an unproved one, and otherwise the later verification does.
        let is_fit = |index: &usize| objection(plans[*index].status, self.allows_unproved).is_none();
        let mut best_last: Vec<usize> = (0..plans.len()).filter(is_fit).collect();
        best_last.sort_by_key(|&index| {
            let PlanOfRun { plan, status, .. } = plans[index];
            (status == Status::Verified, plan.verification.as_ref().map(|verification| &verification.time))
        });
        let key = |index: usize| Some((places[index].as_ref().ok()?.clone(), publications[index].branch.clone()));
        let winners: FxHashMap<_, &str> =
            best_last.into_iter().filter_map(|index| Some((key(index)?, &*plans[index].plan.id))).collect();

        let mut is_stopped = false;
        for ((&PlanOfRun { run, plan, status }, repo), publication) in plans.iter().zip(places).zip(&mut publications) {
            publication.repository = repo.as_ref().ok().cloned();
            let winner = repo.as_ref().ok().and_then(|repo| winners.get(&(repo.clone(), publication.branch.clone())));
            let objection = objection(status, self.allows_unproved).filter(|_| self.mode != Mode::Status);
            let result = match (objection, winner) {
                (Some(objection), _) => {
                    Ok(publication.because(PullOutcome::Skipped, format!("the plan is {objection}")))
                }
                (_, Some(winner)) if *winner != plan.id => {
                    Ok(publication.because(PullOutcome::Skipped, format!("plan {winner} has the fix for this copy")))
                }
                _ => self.publish_one(run, plan, if is_stopped { Err(anyhow!(NOT_TRIED)) } else { repo }, publication),
            };
            publication.outcome = result.unwrap_or_else(|error| {
                is_stopped |= ends_all_work(&error);
                publication.hint = hint_of(&error).map(String::from);
                publication.because(PullOutcome::Failed, format!("{error:#}"))
            });
            on_done(publication);
        }
        Ok(publications)
    }

    /// GITHUB_REPOSITORY names the repository that a workflow lives in, so a checkout's own origin outranks it.
    fn repository_of(&self, plan: &Plan, is_only_checkout: bool) -> Result<RepoName> {
        let checkout = &plan.terms.repository;
        let named = || self.settings.repo_name(self.forge, None, checkout);
        match self.settings.repository {
            Some(_) => named(),
            None => {
                self.forge.repository_of(checkout).or_else(|error| if is_only_checkout { named() } else { Err(error) })
            }
        }
    }

    fn publish_one(
        &self,
        run: &Report,
        plan: &Plan,
        repo: Result<RepoName>,
        publication: &mut Publication,
    ) -> Result<PullOutcome> {
        let combined = run.combined.get(&plan.id);
        let proposed = Proposed { witness: &run.witness, plan, combined, shows_source: self.shows_source };
        if self.mode == Mode::DryRun {
            (publication.title, publication.body) = (Some(proposed.title()), Some(proposed.body(false)));
        }
        let repository = self.forge.repository(&repo?)?;
        let (repo, branch) = (&repository.full_name, publication.branch.clone());
        (publication.repository, publication.base) = (Some(repo.clone()), Some(repository.default_branch.clone()));
        let old = self.forge.find_pull(repo, &branch)?;
        if let Some(pull) = &old {
            publication.link(pull);
        }
        match old.as_ref().map(|pull| pull.state()) {
            Some(PullState::Closed) => return Ok(PullOutcome::Closed),
            Some(PullState::Merged) => return Ok(PullOutcome::Merged),
            Some(PullState::Open) if self.mode == Mode::Status => return Ok(PullOutcome::Open),
            None if self.mode == Mode::Status => return Ok(PullOutcome::Unpublished),
            _ => ensure!(!repository.archived, "{repo} is archived, and takes no pull requests"),
        }

        let relies_on: Vec<String> = plan.terms.copies.iter().flat_map(|copy| copy.files.clone()).collect();
        let own_snapshot = plan.verification.as_ref().map_or("", |verification| &verification.snapshot);
        let proposal = BranchProposal {
            checkout: &plan.terms.repository,
            base: &plan.terms.commit,
            // What was judged, whatever has happened to the worktree since its status was read.
            change: ProposedChange::Snapshot(combined.map_or(own_snapshot, |combined| combined.snapshot.as_str())),
            relies_on: &relies_on,
            branch: &branch,
            message: &proposed.commit_message(),
        };
        let staged = proposal.stage(self.forge, &repository)?;
        if staged.found == Found::Theirs {
            return Ok(
                publication.because(PullOutcome::Kept, format!("{branch} has commits that fixrelay did not make"))
            );
        }
        if staged.is_redundant {
            return Ok(publication.because(PullOutcome::Skipped, format!("{} has this fix", repository.default_branch)));
        }
        let new = NewPull {
            head: branch.clone(),
            base: repository.default_branch.clone(),
            title: proposed.title(),
            body: proposed.body(staged.is_moved),
            draft: self.draft,
        };
        let is_pushed = staged.found == Found::Current;
        if self.mode == Mode::DryRun {
            let is_current = old.as_ref().map(|pull| is_pushed && self.forge.is_up_to_date(pull, &new));
            publication.body = Some(new.body);
            return Ok(match is_current {
                None => PullOutcome::WouldCreate,
                Some(false) => PullOutcome::WouldUpdate,
                Some(true) => PullOutcome::Unchanged,
            });
        }
        staged.push()?;
        let (pull, written) = self.forge.upsert_pull(repo, &new)?;
        publication.link(&pull);
        Ok(match written {
            Written::Created => PullOutcome::Created,
            Written::Unchanged if is_pushed => PullOutcome::Unchanged,
            _ => PullOutcome::Updated,
        })
    }
}

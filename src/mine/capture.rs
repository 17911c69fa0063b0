//! Runs the suspects of one commit, and makes a witness of each difference that is known to be a bug.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::evidence::{Circumstances, has_simple_arguments, is_yes_or_no};
use super::sift::{Lead, project_at};
use super::suspects::Suspect;
use super::{Grounds, Kept, Miner, Reason, message};
use crate::error::{Advice, Code};
use crate::lineage;
use crate::repo::LoggedCommit;
use crate::syntax::{Candidate, Target};
use crate::witness::capture::Side;
use crate::witness::synthesis::{Aim, Search};
use crate::witness::{Case, Witness};

/// How many inputs are run: while a difference is on good grounds, while one may yet be, and to see that none will be.
const INPUTS_FOR_A_WITNESS: usize = 1200;
const INPUTS_FOR_A_SEARCH: usize = 700;
const INPUTS_FOR_A_GLANCE: usize = 150;

/// Of the controls. With fewer, an unrelated function could pass them by chance.
const FEWEST_RESULTS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Found {
    pub witness: Witness,
    pub grounds: Grounds,
}

impl Miner<'_> {
    /// The reason is that of the suspect which got farthest.
    pub(super) fn capture(&self, commit: &LoggedCommit, lead: &Lead) -> Result<Kept<Vec<Found>>> {
        let project = |id: &str| project_at(self.repository, id, &lead.paths, self.file_limit);
        let (before, after) = (project(&commit.parents[0])?, project(&commit.id)?);
        let suspect_of = |function: &Candidate| lead.suspects.iter().find(|suspect| suspect.is(function));
        let (mut found, mut reasons) = (Vec::new(), Vec::new());
        for change in lineage::nearest(&before, &after, &|function| suspect_of(function).is_some())? {
            let Some(suspect) = suspect_of(&change.after) else { continue };
            let sides = [
                Side { project: &before, candidate: &change.before },
                Side { project: &after, candidate: &change.after },
            ];
            match self.capture_function(commit, lead, suspect, sides)? {
                Ok(fix) => found.push(fix),
                Err(why) => reasons.push(why),
            }
        }
        Ok(if found.is_empty() { Err(reasons.into_iter().max().unwrap_or(Reason::NoDifference)) } else { Ok(found) })
    }

    fn capture_function(
        &self,
        commit: &LoggedCommit,
        lead: &Lead,
        suspect: &Suspect,
        sides: [Side; 2],
    ) -> Result<Kept<Found>> {
        // It was given another job, or its callers were changed with it.
        if parameter_count(sides[0].candidate) != parameter_count(sides[1].candidate) {
            return Ok(Err(Reason::NoEvidence));
        }
        let aim = message::aim_of(commit);
        let enough = |search: &Search| inputs_due(lead, suspect, aim, search);
        let Some(search) = Search::by_count(self.engine, sides, aim, enough)? else {
            return Ok(Err(Reason::DidNotRun));
        };
        let circumstances = Circumstances::of(lead, suspect, aim, &search);
        if !has_grounds(&circumstances, &search) {
            return Ok(Err(if search.leads().next().is_some() { Reason::NoEvidence } else { Reason::NoDifference }));
        }
        let points = search.points()?;
        let all_grounds: Vec<Option<Grounds>> =
            points.iter().map(|seen| circumstances.grounds_of(&search.weigh(seen))).collect();
        let Some(grounds) = all_grounds.iter().flatten().copied().min() else { return Ok(Err(Reason::NoEvidence)) };
        // A search in a copy's own terms learns from the whole change, so all of that must be beyond doubt.
        let exact = !all_grounds.iter().all(|grounds| grounds.is_some_and(Grounds::holds_in_any_dialect));
        let mut kept: Vec<_> = all_grounds.into_iter().zip(points).filter(|(grounds, _)| grounds.is_some()).collect();
        kept.sort_by_key(|(grounds, _)| *grounds);
        // A few answers of yes and no say too little of a function's job, so a copy's name must say it.
        let needs_a_name = !grounds.is_evident() && kept.iter().all(|(_, seen)| is_yes_or_no(seen));

        let mut witness = match search.witness_of(kept.into_iter().map(|(_, seen)| seen).collect()) {
            Ok(witness) if has_enough_controls(&witness) => witness,
            Err(error) if Advice::of(&error).code != Code::NoWitness => return Err(error),
            _ => return Ok(Err(Reason::NoWitness)),
        };
        (witness.exact, witness.strict) = (exact, grounds.needs_a_close_copy());
        if needs_a_name {
            witness.names = message::telling_words(&sides[1].candidate.name());
        }
        witness.instruction = commit.subject.clone();
        witness.why = format!("Fixed in {:.7} on {}. {}.", commit.id, commit.date, grounds.description());
        if let Some(source) = &mut witness.source {
            source.repo = None;
        }
        Ok(Ok(Found { witness, grounds }))
    }
}

/// Most changes are no fix, and that shows early.
fn inputs_due(lead: &Lead, suspect: &Suspect, aim: Option<Aim>, search: &Search) -> usize {
    let circumstances = Circumstances::of(lead, suspect, aim, search);
    if has_grounds(&circumstances, search) {
        INPUTS_FOR_A_WITNESS
    } else if aim.is_some() {
        INPUTS_FOR_A_SEARCH
    } else if !search.ordinary_calls().any(has_simple_arguments) {
        // The calls of the commit's tests come first, and no others would count.
        0
    } else if circumstances.is_sweeping() || !suspect.is_main_change() || lead.claim.has_a_choice {
        INPUTS_FOR_A_GLANCE
    } else {
        INPUTS_FOR_A_SEARCH
    }
}

fn has_grounds(circumstances: &Circumstances, search: &Search) -> bool {
    search.leads().any(|difference| circumstances.grounds_of(&difference).is_some())
}

fn parameter_count(function: &Candidate) -> Option<usize> {
    let Target::Function(id) = function.target else { return None };
    Some(function.module.outline.function(id).params.len())
}

/// Controls that all give one result, such as an empty list, are passed by any function that rejects their inputs.
fn has_enough_controls(witness: &Witness) -> bool {
    let results: BTreeSet<String> =
        witness.cases.iter().filter(|case| case.is_control()).map(Case::expectation).collect();
    results.len() >= FEWEST_RESULTS
}

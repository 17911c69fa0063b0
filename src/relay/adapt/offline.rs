//! Tries the transplant's proposals in order. Each is judged as a commit, and only the chosen reach the worktree.

use anyhow::Result;

use super::{AdapterTurn, Editor};
use crate::error::advise;
use crate::files::decode;
use crate::lineage::follow;
use crate::proof::{Example, Objections};
use crate::relay::transplant::{Method, Proposal, proposals};
use crate::relay::{Adaptation, Verifier};
use crate::repo::worktree;
use crate::syntax::Project;
use crate::text::count;
use crate::witness::{Case, EngineKind, Kind, Source, Witness};

/// A whole proof costs as much as hundreds of screenings. One copy gets so many, and so many more once an edit has
/// passed with doubts, since most that follow are that edit with more to it.
const MOST_PROOFS: usize = 24;
const MOST_PROOFS_AFTER_DOUBTS: usize = 4;

/// So many of the inputs that fail one edit join the cases that screen the rest.
const MOST_LEARNED_AT_ONCE: usize = 2;

/// The record says why so many of the edits were screened out.
const MOST_EXPLAINED: usize = 4;

#[derive(Default)]
pub struct Offline {
    /// The worktree before the first round, from which every round starts.
    start: Option<String>,
    /// The snapshots that the checks have turned down.
    offered: Vec<String>,
}

pub fn source_of(witness: &Witness) -> Result<&Source> {
    let cause = "the witness has cases but no fixed code, so there is no fix to transplant";
    witness.source.as_ref().ok_or_else(|| advise(cause, "use --with model or --with agent"))
}

impl Editor for Offline {
    fn edit(&mut self, verifier: &mut Verifier, _: Option<&str>, record: &mut Adaptation) -> Result<AdapterTurn> {
        let source = source_of(verifier.witness)?;
        let start = self.start.take().map_or_else(|| verifier.plan.snapshot(), Ok)?;
        let mut snapshot = self.start.insert(start.clone()).clone();
        let mut chosen = Vec::new();
        for index in 0..verifier.originals.len() {
            // Copies may share the helper that was just fixed.
            if snapshot != verifier.plan.terms.commit
                && verifier.try_copy(&snapshot, index)?.objections.failures.is_empty()
            {
                continue;
            }
            match self.choose(verifier, source, &snapshot, index, &mut record.rejected)? {
                Some((next, proposal)) => {
                    snapshot = next;
                    chosen.push(proposal);
                }
                // A later round that leaves a copy unfixed is no better than the edit in the worktree.
                None if !self.offered.is_empty() => return Ok(AdapterTurn::Done),
                None => {}
            }
        }
        if snapshot == start || self.offered.contains(&snapshot) {
            return Ok(AdapterTurn::Done);
        }
        record.grafted = chosen.iter().any(|proposal| proposal.method == Method::Graft);
        record.description = chosen.into_iter().map(|proposal| proposal.description).collect();
        verifier.plan.adaptation = Some(record.clone());
        verifier.move_to(&snapshot)?;
        self.offered.push(snapshot);
        Ok(AdapterTurn::Edited)
    }
}

impl Offline {
    /// The first proposal for one copy that is proved, or else the first with only doubts; and the snapshot with it.
    fn choose(
        &self,
        verifier: &mut Verifier,
        source: &Source,
        snapshot: &str,
        index: usize,
        rejected: &mut Vec<String>,
    ) -> Result<Option<(String, Proposal)>> {
        let (project, original) = (verifier.project(snapshot)?, &verifier.originals[index]);
        let name = original.candidate.name();
        let mut reject = |why: String| {
            if !rejected.contains(&why) {
                rejected.push(why);
            }
        };
        let found = follow(&original.project, &original.candidate, &project);
        let offers = match found.and_then(|copy| proposals(source, &verifier.witness.cases, &project, &copy)) {
            Ok(offers) if offers.is_empty() => {
                Err(anyhow::anyhow!("no place in it matches the code that the fix changed"))
            }
            other => other,
        };
        let offers = offers.inspect_err(|why| reject(format!("{name}: {why:#}"))).unwrap_or_default();
        let slice = original.slice.as_ref().filter(|_| original.engine == EngineKind::V8 && offers.len() > 1);
        let pinned = slice.and_then(|slice| project.snapshot(&original.candidate.module.path, slice).ok());
        let mut learned: Vec<Case> = Vec::new();
        let (mut unproved, mut proofs_left, mut screened_out) = (None, MOST_PROOFS, 0);
        for proposal in offers {
            if proofs_left == 0 && proposal.method != Method::Graft {
                continue;
            }
            let files = proposal.patched(&project)?;
            if let Some(path) = files.keys().find(|path| path.split('/').any(|part| part == "node_modules")) {
                reject(format!("{name}: the bug is in {path}, an installed package"));
                continue;
            }
            // Most are wrong, and they are too many to write into the repository.
            if let Some(mut draft) = pinned.clone() {
                draft.files.extend(files.iter().map(|(path, bytes)| (path.clone(), decode(bytes).0.into_owned())));
                let mut goal = verifier.goal(index);
                goal.cases.extend(learned.iter().cloned());
                if let Some(why) = verifier.prover().screen(&goal, &Project::from_snapshot(draft))? {
                    screened_out += 1;
                    if screened_out <= MOST_EXPLAINED {
                        reject(format!("{name}: {}: {why}", proposal.description));
                    }
                    continue;
                }
            }
            let (terms, files) = (&verifier.plan.terms, proposal.formatted(&project)?);
            let next = worktree::commit_files(&terms.repository, &terms.commit, snapshot, &files)?;
            if self.offered.contains(&next) {
                continue;
            }
            let objections = objections_to(verifier, proposal.method, &next, index)?;
            proofs_left = proofs_left.saturating_sub(1);
            if objections.is_empty() {
                return Ok(Some((next, proposal)));
            } else if objections.failures.is_empty() {
                unproved.get_or_insert((next, proposal));
                proofs_left = proofs_left.min(MOST_PROOFS_AFTER_DOUBTS);
            } else {
                reject(format!("{name}: {}: {}", proposal.description, objections.failures.join("; ")));
                let examples = verifier.try_copy(&next, index)?.generated.into_iter().flat_map(|it| it.examples);
                learned.extend(examples.filter_map(|example| case_of(&example)).take(MOST_LEARNED_AT_ONCE));
            }
        }
        if screened_out > MOST_EXPLAINED {
            reject(format!(
                "{name}: the witness's cases rejected {}",
                count(screened_out - MOST_EXPLAINED, "more edit")
            ));
        }
        Ok(unproved)
    }
}

/// A case that turns down every edit which gives what this one gave. What is right there may not be known exactly.
fn case_of(example: &Example) -> Option<Case> {
    let is_plain_failure = example.finding.fails() && example.when.is_none() && example.input.is_plain();
    let wrong = example.after.value()?.as_str().filter(|_| is_plain_failure)?;
    let not_matching = Some(format!("^{}$", regex::escape(wrong)));
    Some(Case { not_matching, ..Case::new("generated", Kind::Regression, example.input.clone()) })
}

fn objections_to(verifier: &mut Verifier, method: Method, snapshot: &str, index: usize) -> Result<Objections> {
    let result = verifier.try_copy(snapshot, index)?;
    let mut objections = result.objections;
    // A graft drops the copy's own code, so that must have done nothing of its own.
    if let Some(generated) = result.generated.filter(|_| method == Method::Graft && objections.failures.is_empty())
        && (generated.own_outputs_changed > 0 || !generated.has_source)
    {
        let inputs = count(generated.own_outputs_changed, "generated input");
        objections.failures.push(format!("the copy differs from the buggy source on {inputs}"));
    }
    if objections.failures.is_empty() {
        objections.add(verifier.try_rest(snapshot)?);
    }
    Ok(objections)
}

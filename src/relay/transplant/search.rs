//! Puts all the ways to fix a copy in the order in which they are tried.

use super::changes::{self, FixChange};
use super::combiner::{Combiner, Pick};
use super::edit::{Edit, is_same_change};
use super::placement::{Approach, Transplant};
use super::templates::{self, Recipe};
use super::unshare::Unshared;
use super::{Method, Proposal};

/// Each proposal costs a run of the witness. So many are made of changes at their matched places, and of each later sort.
const MOST_MATCHED: usize = 48;
const MOST_OF_A_SORT: usize = 16;

/// The source's own way to write a change goes before another that is smaller by no more tokens than this.
const HEAD_START: usize = 1;

/// `readings` are the source with the copy's own constants, if that differs, and last the source as it is.
pub fn proposals(readings: &[Transplant]) -> Vec<Proposal> {
    let transplant = readings[readings.len() - 1];
    let (mut mapped, mut searched, mut found) = (Proposals::default(), Vec::new(), Proposals::default());
    let mut cluttered = Vec::new();
    for &reading in readings {
        let changes = changes::between(reading.fix);
        add_mapped(reading, &changes, &mut mapped);
        let combiner = Combiner::new(reading, &[], false);
        for Recipe { cost, clauses, placement } in templates::recipes(reading, &changes) {
            let is_clumsy = placement.is_clumsy;
            let Some(edits) = combiner.complete(&[], placement) else { continue };
            let proposal = Proposal { method: Method::Transplant, description: clauses.join(", and "), edits };
            if is_clumsy { cluttered.push(proposal) } else { searched.push((cost, proposal)) }
        }
    }
    let plain = Combiner::new(transplant, &[], false);
    for Recipe { clauses, placement, .. } in templates::favourites(transplant) {
        found.add(Method::Transplant, &clauses.join(", and "), plain.complete(&[], placement));
    }
    searched.sort_by_key(|(cost, _)| *cost);
    let mut searched = searched.into_iter().peekable();
    for proposal in mapped.0 {
        if transplant.brings_old_code(&proposal.edits) {
            cluttered.push(proposal);
            continue;
        }
        // The copy may have only some of the symptoms that the source's change mends.
        let size = transplant.size(&proposal.edits);
        let smaller = std::iter::from_fn(|| searched.next_if(|(cost, _)| cost + HEAD_START < size));
        found.extend(smaller.map(|(_, smaller)| smaller).chain([proposal]));
    }
    found.extend(searched.map(|(_, proposal)| proposal));
    cluttered.extend(found.0.extract_if(.., |proposal| transplant.declares_in_case(&proposal.edits)));
    add_larger(transplant, cluttered, &mut found);
    found.0.retain(|proposal| !transplant.mixes_units(&proposal.edits));
    found.0.into_iter().flat_map(|proposal| with_unshared(transplant, proposal)).collect()
}

/// The source's changes at the places that match theirs, and then at those that only look alike.
fn add_mapped(transplant: Transplant, changes: &[FixChange], found: &mut Proposals) {
    let [first, second, loose] = Combiner::all(transplant, changes);
    for way in transplant.carry_choices() {
        let description = "changed the copy's list of alternatives as the fix does";
        found.add(Method::Transplant, description, first.complete(&[], way));
    }
    for way in changes.iter().chain(&transplant.new_tries()).filter_map(|change| transplant.wrap(change)).flatten() {
        found.add(Method::Transplant, "wrapped the copy's code in the fix's new statement", first.complete(&[], way));
    }
    found.add_trials(first.trials(false).chain(second.trials(false)), MOST_MATCHED);
    found.add_trials(loose.trials(false), MOST_OF_A_SORT);
}

/// Whatever drops code of the copy's own, or brings code that the fix did not write, comes after all that does not.
fn add_larger(transplant: Transplant, cluttered: Vec<Proposal>, found: &mut Proposals) {
    let changes = changes::between(transplant.fix);
    let [first, second, loose] = Combiner::all(transplant, &changes);
    let grafting = Transplant { approach: Approach::Graft, ..transplant };
    let whole = Combiner::new(grafting, &[], false);
    for (description, way) in transplant.carry_intents(&changes) {
        found.add(Method::Transplant, description, first.complete(&[], way));
    }

    let expressions = grafting.graft_expressions().unwrap_or_default();
    let add_expressions = |found: &mut Proposals, may_lose: bool| {
        for way in expressions.iter().filter(|way| way.is_lossy == may_lose) {
            let description = "replaced an expression of the copy with the fixed function's code";
            found.add(Method::Transplant, description, whole.complete(&[], way.clone()));
        }
    };
    add_expressions(found, false);
    found.extend(cluttered);
    found.add_trials(first.trials(true).chain(second.trials(true)), 2 * MOST_OF_A_SORT);
    add_expressions(found, true);
    found.add_trials(loose.trials(true), MOST_OF_A_SORT / 2);
    for (description, graft) in [
        ("kept the copy's guards, and replaced the rest with the fixed function's body", grafting.graft_below_guards()),
        ("replaced the copy's body with the fixed function's", grafting.graft()),
    ] {
        found.add(Method::Graft, description, graft.and_then(|graft| whole.complete(&[], graft)));
    }
}

/// A proposal, and after it one that spares the other users of what it changes, if there are any.
fn with_unshared(transplant: Transplant, proposal: Proposal) -> Vec<Proposal> {
    let Some(Unshared { edits, spared }) = transplant.unshare(&proposal.edits) else { return vec![proposal] };
    let description = format!(
        "{}, in its own version of `{}`, which other code uses too",
        proposal.description,
        spared.join("` and `")
    );
    let unshared = Proposal { method: proposal.method, description, edits };
    vec![proposal, unshared]
}

#[derive(Default)]
struct Proposals(Vec<Proposal>);

impl Proposals {
    fn extend(&mut self, proposals: impl IntoIterator<Item = Proposal>) {
        for Proposal { method, description, edits } in proposals {
            self.add(method, &description, Some(edits));
        }
    }

    fn add_trials<'a>(&mut self, trials: impl Iterator<Item = (&'a Combiner<'a>, Vec<Pick>)>, most: usize) {
        let limit = self.0.len() + most;
        for (combiner, picks) in trials {
            if self.0.len() < limit {
                self.extend(combiner.propose(&picks));
            }
        }
    }

    fn add(&mut self, method: Method, description: &str, edits: Option<Vec<Edit>>) {
        if let Some(edits) =
            edits.filter(|edits| !edits.is_empty() && !self.0.iter().any(|known| is_same_change(&known.edits, edits)))
        {
            self.0.push(Proposal { method, description: description.into(), edits });
        }
    }
}

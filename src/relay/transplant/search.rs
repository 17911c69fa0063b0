//! Chooses which of the source's changes to try together, the fewest first.

use super::changes::{self, FixChange};
use super::edit::{Edit, is_same_change, settle};

use super::placement::{Approach, Placement, Transplant};
use super::templates::{self, Recipe};
use super::tree::{ROOT, SymbolId, Syntax};
use super::unshare::Unshared;
use super::{Method, Proposal};

/// Each proposal costs a run of the witness. So many are made of changes at their matched places, and of each later sort.
const MOST_MATCHED: usize = 48;
const MOST_OF_A_SORT: usize = 16;
const MOST_OF_ONE_SIZE: usize = 20;

/// The source's own way to write a change goes before another that is smaller by no more tokens than this.
const HEAD_START: usize = 1;

struct Carried {
    change: FixChange,
    ways: Vec<Placement>,
}

/// A change, by its index, and which of its ways to take.
type Pick = (usize, usize);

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
    let is_untidy = |it: &mut Proposal| transplant.declares_in_case(&it.edits) || transplant.mixes_units(&it.edits);
    cluttered.extend(found.0.extract_if(.., is_untidy));
    add_larger(transplant, cluttered, &mut found);
    found.0.into_iter().flat_map(|proposal| with_unshared(transplant, proposal)).collect()
}

/// The source's changes at the places that match theirs, and then at those that only look alike.
fn add_mapped(transplant: Transplant, changes: &[FixChange], found: &mut Proposals) {
    let [first, second, loose] = Combiner::all(transplant, changes);
    for way in transplant.carry_choices() {
        let description = "made the source's change to the copy's own list of choices";
        found.add(Method::Transplant, description, first.complete(&[], way));
    }
    for way in changes.iter().chain(&transplant.new_tries()).filter_map(|change| transplant.wrap(change)).flatten() {
        found.add(Method::Transplant, "put the source's new statement around the copy's own", first.complete(&[], way));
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
    for (description, way) in transplant.carry_intents(&changes).into_iter().take(MOST_OF_A_SORT) {
        found.add(Method::Transplant, description, first.complete(&[], way));
    }

    let expressions = grafting.graft_expressions().unwrap_or_default();
    let add_expressions = |found: &mut Proposals, may_lose: bool| {
        for way in expressions.iter().filter(|way| way.is_lossy == may_lose) {
            let description = "replaced an expression of the copy with the fixed source";
            found.add(Method::Transplant, description, whole.complete(&[], way.clone()));
        }
    };
    add_expressions(found, false);
    found.extend(cluttered);
    found.add_trials(first.trials(true).chain(second.trials(true)), 2 * MOST_OF_A_SORT);
    add_expressions(found, true);
    found.add_trials(loose.trials(true), MOST_OF_A_SORT / 2);
    for (description, graft) in [
        ("kept the copy's guards, and replaced the rest with the source's fixed body", grafting.graft_below_guards()),
        ("replaced the copy's body with the source's fixed one", grafting.graft()),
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
                combiner.propose(&picks, self);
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

struct Combiner<'a> {
    transplant: Transplant<'a>,
    carried: Vec<Carried>,
    /// The changes that have a place in the copy and an effect of their own.
    wanted: Vec<usize>,
}

impl<'a> Combiner<'a> {
    /// One that declares the fix's constants, one that writes them out, and one that takes any place that looks alike.
    fn all(transplant: Transplant<'a>, changes: &[FixChange]) -> [Combiner<'a>; 3] {
        [(Approach::Declaring, false), (Approach::Inlining, false), (Approach::Declaring, true)]
            .map(|(approach, is_loose)| Combiner::new(Transplant { approach, ..transplant }, changes, is_loose))
    }

    fn new(transplant: Transplant<'a>, changes: &[FixChange], is_loose: bool) -> Combiner<'a> {
        let carry = |change: &FixChange| {
            let mut ways = transplant.place(change);
            let widened = transplant.widened(change).filter(|_| transplant.places(change.anchor()).is_empty());
            ways.extend(widened.iter().flat_map(|wider| transplant.place(wider)).take(1));
            ways.extend(transplant.widen_guard(change).unwrap_or_default());
            if is_loose {
                ways.extend(transplant.place_loosely(change));
            }
            ways.sort_by_key(|way| way.is_lossy);
            Carried { change: change.clone(), ways }
        };
        let mut combiner = Combiner { transplant, carried: changes.iter().map(carry).collect(), wanted: Vec::new() };
        let has_effect = |change: &FixChange| match change {
            FixChange::Splice { old, new, .. } => {
                old.iter().any(|&id| transplant.before.declared(id).is_empty())
                    || new.iter().any(|&id| !transplant.fix.declares_only_new(id))
            }
            _ => true,
        };
        let is_wanted = |&index: &usize| {
            has_effect(&changes[index]) && combiner.complete(&[(index, 0)], Placement::default()).is_some()
        };
        combiner.wanted =
            (0..changes.len()).filter(|&index| !combiner.carried[index].ways.is_empty()).filter(is_wanted).collect();
        combiner
    }

    /// Sets of changes by size. Of many changes, those in one statement or one piece are tried together.
    fn subsets(&self) -> Vec<Vec<usize>> {
        let (wanted, before) = (&self.wanted, self.transplant.before);
        let mut subsets: Vec<Vec<usize>> = Vec::new();
        if wanted.len() <= 4 {
            let members =
                |mask: usize| (0..wanted.len()).filter(move |bit| mask >> bit & 1 == 1).map(|bit| wanted[bit]);
            subsets.extend((1..1 << wanted.len()).map(|mask| members(mask).collect()));
        } else {
            let around = |index: &usize| before.ancestors(self.carried[*index].change.anchor());
            let statement = |index: &usize| around(index).find(|&id| before.is_statement(id));
            subsets.extend(wanted.chunks(1).take(MOST_OF_ONE_SIZE).map(<[usize]>::to_vec));
            subsets.extend(wanted.chunk_by(|a, b| statement(a) == statement(b)).map(<[usize]>::to_vec));
            subsets.extend(wanted.chunk_by(|a, b| around(a).last() == around(b).last()).map(<[usize]>::to_vec));
            subsets.extend(wanted.windows(2).filter(|_| wanted.len() <= 8).map(<[usize]>::to_vec));
            subsets.push(wanted.clone());
        }
        subsets.sort_by_key(Vec::len);
        subsets
    }

    /// Each subset in the likeliest way; then in the other ways; then all changes, with one left out or made otherwise.
    fn trials(&self, may_lose: bool) -> impl Iterator<Item = (&Self, Vec<Pick>)> {
        let in_way = |subset: &[usize], way: usize| -> Vec<Pick> {
            subset.iter().map(|&index| (index, way.min(self.carried[index].ways.len() - 1))).collect()
        };
        let mut trials: Vec<Vec<Pick>> = self.subsets().iter().map(|subset| in_way(subset, 0)).collect();
        for way in 1..self.carried.iter().map(|carried| carried.ways.len()).max().unwrap_or_default() {
            trials.extend(self.wanted.chunks(1).chain([&self.wanted[..]]).map(|subset| in_way(subset, way)));
        }
        for &odd in &self.wanted {
            let others: Vec<Pick> = in_way(&self.wanted, 0).into_iter().filter(|pick| pick.0 != odd).collect();
            trials.extend((1..self.carried[odd].ways.len()).map(|way| [&others[..], &[(odd, way)]].concat()));
            trials.push(others);
        }
        trials.retain(|picks| picks.iter().any(|&(index, way)| self.carried[index].ways[way].is_lossy) == may_lose);
        trials.into_iter().map(move |picks| (self, picks))
    }

    fn propose(&self, picks: &[Pick], found: &mut Proposals) {
        let description = match (picks.len(), self.wanted.len()) {
            (some, all) if some == all => "made the source's change in the copy's own names and style".into(),
            (some, all) => format!("made {some} of the source's {all} changes in the copy's own names and style"),
        };
        let mut edits = self.complete(picks, Placement::default());
        // Half of a rewrite may hide a symptom and not mend it.
        let is_picked = |index: &usize| picks.iter().any(|pick| pick.0 == *index);
        let variables = |index: &usize| self.transplant.new_variables(&self.carried[*index].change);
        let used: Vec<SymbolId> = self.wanted.iter().filter(|it| is_picked(it)).flat_map(variables).collect();
        if self.wanted.iter().filter(|it| !is_picked(it)).flat_map(variables).any(|left| used.contains(&left)) {
            return;
        }
        edits.take_if(|edits| picks.len() < self.wanted.len() && self.transplant.brings_old_code(edits));
        found.add(Method::Transplant, &description, edits);
    }

    /// The edits of some changes, with all that they need and without what they leave unused.
    fn complete(&self, picks: &[Pick], mut extra: Placement) -> Option<Vec<Edit>> {
        let (mut picks, mut met) = (picks.to_vec(), Vec::new());
        loop {
            let change = |pick: &Pick| &self.carried[pick.0].change;
            let is_covered =
                |pick: &Pick| picks.iter().any(|other| change(other).covers(change(pick), self.transplant.before));
            let ways =
                picks.iter().filter(|pick| !is_covered(pick)).map(|&(index, way)| self.carried[index].ways.get(way));
            let ways: Vec<&Placement> = ways.chain([Some(&extra)]).collect::<Option<_>>()?;
            let Some(need) = ways.iter().flat_map(|way| &way.needs).copied().find(|need| !met.contains(need)) else {
                let mut edits: Vec<Edit> = ways.iter().flat_map(|way| way.edits.clone()).collect();
                self.transplant.sweep(&mut edits);
                self.transplant.drop_parentheses(&mut edits);
                if ways.iter().all(|way| !way.is_lossy) {
                    self.transplant.sink_declarations(&mut edits);
                }
                return settle(edits).filter(|edits| edits.iter().all(|edit| self.transplant.copy.admits(edit)));
            };
            met.push(need);
            if self.transplant.after.symbols[need].scope == ROOT {
                extra = self.transplant.bring(need)?.into_iter().fold(extra, Placement::and);
            } else if self.transplant.approach != Approach::Graft {
                let providers: Vec<usize> =
                    (0..self.carried.len()).filter(|&index| self.provides(index, need)).collect();
                providers.first()?;
                let missing = providers.into_iter().filter(|&index| picks.iter().all(|pick| pick.0 != index));
                picks.extend(missing.map(|index| (index, 0)).collect::<Vec<_>>());
            }
        }
    }

    /// Whether a change declares, assigns or fills a variable that the fix brings in.
    fn provides(&self, index: usize, symbol: SymbolId) -> bool {
        let (after, change) = (self.transplant.after, &self.carried[index].change);
        let is_filled = |name: usize| {
            after.position(name) == 0
                && matches!(after.parent(after[name].parent).kind, Syntax::Effect | Syntax::Assign)
        };
        let is_written = |name: usize| match change {
            FixChange::Relabel { .. } => false,
            FixChange::Replace { new, core, .. } => {
                after.holds(*new, name) && core.is_none_or(|core| !after.holds(core.1, name))
            }
            FixChange::Splice { .. } => change.new_nodes().iter().any(|&new| after.holds(new, name)),
        };
        after.symbols[symbol]
            .mentions
            .iter()
            .any(|&name| (after[name].is_target || is_filled(name)) && is_written(name))
    }
}

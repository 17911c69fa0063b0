//! Chooses which of the source's changes to try together, the fewest first, and completes their edits.

use super::changes::FixChange;
use super::edit::{Edit, settle};
use super::placement::{Approach, Placement, Transplant};
use super::tree::{ROOT, SymbolId, Syntax};
use super::{Method, Proposal};

/// Of many changes, so many are tried alone.
const MOST_OF_ONE_SIZE: usize = 20;

struct Carried {
    change: FixChange,
    ways: Vec<Placement>,
}

/// A change, by its index, and which of its ways to take.
pub type Pick = (usize, usize);

pub struct Combiner<'a> {
    transplant: Transplant<'a>,
    carried: Vec<Carried>,
    /// The changes that have a place in the copy and an effect of their own.
    wanted: Vec<usize>,
}

impl<'a> Combiner<'a> {
    /// One that declares the fix's constants, one that writes them out, and one that takes any place that looks alike.
    pub fn all(transplant: Transplant<'a>, changes: &[FixChange]) -> [Combiner<'a>; 3] {
        [(Approach::Declaring, false), (Approach::Inlining, false), (Approach::Declaring, true)]
            .map(|(approach, is_loose)| Combiner::new(Transplant { approach, ..transplant }, changes, is_loose))
    }

    pub fn new(transplant: Transplant<'a>, changes: &[FixChange], is_loose: bool) -> Combiner<'a> {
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
    pub fn trials(&self, may_lose: bool) -> impl Iterator<Item = (&Self, Vec<Pick>)> {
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

    pub fn propose(&self, picks: &[Pick]) -> Option<Proposal> {
        let description = match (picks.len(), self.wanted.len()) {
            (some, all) if some == all => "made the original fix with the copy's own names and style".into(),
            (some, all) => {
                format!("made {some} of the original fix's {all} changes with the copy's own names and style")
            }
        };
        let mut edits = self.complete(picks, Placement::default());
        // Half of a rewrite may hide a symptom and not mend it.
        let is_picked = |index: &usize| picks.iter().any(|pick| pick.0 == *index);
        let variables = |index: &usize| self.transplant.new_variables(&self.carried[*index].change);
        let used: Vec<SymbolId> = self.wanted.iter().filter(|it| is_picked(it)).flat_map(variables).collect();
        if self.wanted.iter().filter(|it| !is_picked(it)).flat_map(variables).any(|left| used.contains(&left)) {
            return None;
        }
        edits.take_if(|edits| picks.len() < self.wanted.len() && self.transplant.brings_old_code(edits));
        Some(Proposal { method: Method::Transplant, description, edits: edits? })
    }

    /// The edits of some changes, with all that they need and without what they leave unused.
    pub fn complete(&self, picks: &[Pick], mut extra: Placement) -> Option<Vec<Edit>> {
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
                self.transplant.drop_repeated_conditions(&mut edits);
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

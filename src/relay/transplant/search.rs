//! Chooses which of the source's changes to try together, the fewest first.

use super::carrier::{Carrier, Mode, Placement};
use super::changes::{self, Change};
use super::edit::{Edit, settle};
use super::tree::{Kind, ROOT, SymbolId};
use super::{Method, Proposal};

/// Each proposal costs a run of the witness.
const MOST_PROPOSALS: usize = 64;
const MOST_OF_ONE_SIZE: usize = 20;

struct Carried {
    change: Change,
    ways: Vec<Placement>,
}

/// A change, by its index, and which of its ways to take.
type Pick = (usize, usize);

pub fn proposals(carrier: Carrier) -> Vec<Proposal> {
    let changes = changes::between(carrier.fix);
    let [declaring, inlining, grafting] =
        [Mode::Declaring, Mode::Inlining, Mode::Graft].map(|mode| Carrier { mode, ..carrier });
    let (first, second) = (Search::new(declaring, &changes), Search::new(inlining, &changes));
    let mut found = Found(Vec::new());
    let subsets = subsets(first.wanted.len());
    let (singles, larger) = subsets.split_at(subsets.partition_point(|subset| subset.len() == 1));

    singles.iter().for_each(|subset| first.propose(subset, 0, &mut found));
    for way in carrier.carry_choices() {
        found.add(
            Method::Transplant,
            "made the source's change to the copy's own list of choices",
            first.complete(&[], way),
        );
    }
    larger.iter().for_each(|subset| first.propose(subset, 0, &mut found));
    for (search, way) in [(&second, 0), (&first, 1), (&first, 2)] {
        let all: Vec<usize> = (0..search.wanted.len()).collect();
        all.chunks(1)
            .take(MOST_OF_ONE_SIZE)
            .chain([&all[..]])
            .for_each(|subset| search.propose(subset, way, &mut found));
    }
    first.propose_mixed(&mut found);
    found.0.truncate(MOST_PROPOSALS - 1);
    let graft = grafting.graft().and_then(|graft| Search::new(grafting, &[]).complete(&[], graft));
    found.add(Method::Graft, "replaced the copy's body with the source's fixed one", graft);
    found.0
}

struct Found(Vec<Proposal>);

impl Found {
    fn add(&mut self, method: Method, description: &str, edits: Option<Vec<Edit>>) {
        if let Some(edits) = edits.filter(|edits| !edits.is_empty() && self.0.iter().all(|known| known.edits != *edits))
        {
            self.0.push(Proposal { method, description: description.into(), edits });
        }
    }
}

/// Sets of indexes by size. Of many changes, those that stand together are tried together.
fn subsets(count: usize) -> Vec<Vec<usize>> {
    let mut subsets: Vec<Vec<usize>> = Vec::new();
    if count <= 5 {
        subsets.extend((1..1 << count).map(|mask| (0..count).filter(|index| mask >> index & 1 == 1).collect()));
    } else {
        for size in 1..=3 {
            let runs = (0..=count - size).map(|start| (start..start + size).collect());
            subsets.extend(runs.take(if size == 1 { MOST_OF_ONE_SIZE } else { MOST_OF_ONE_SIZE / 2 }));
        }
        subsets.push((0..count).collect());
    }
    subsets.sort_by_key(Vec::len);
    subsets
}

struct Search<'a> {
    carrier: Carrier<'a>,
    carried: Vec<Carried>,
    /// The changes that have a place in the copy and an effect of their own.
    wanted: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(carrier: Carrier<'a>, changes: &[Change]) -> Search<'a> {
        let carry = |change: &Change| {
            let mut ways = carrier.place(change);
            let widened = carrier.widened(change).filter(|_| carrier.places(change.anchor()).is_empty());
            ways.extend(widened.iter().flat_map(|wider| carrier.place(wider)).take(1));
            Carried { change: change.clone(), ways }
        };
        let mut search = Search { carrier, carried: changes.iter().map(carry).collect(), wanted: Vec::new() };
        let has_effect = |change: &Change| match change {
            Change::Splice { old, new, .. } => {
                old.iter().any(|&id| carrier.before.declared(id).is_empty())
                    || new.iter().any(|&id| carrier.after.declared(id).is_empty())
            }
            _ => true,
        };
        let is_wanted = |&index: &usize| {
            has_effect(&changes[index]) && search.complete(&[(index, 0)], Placement::default()).is_some()
        };
        search.wanted =
            (0..changes.len()).filter(|&index| !search.carried[index].ways.is_empty()).filter(is_wanted).collect();
        search
    }

    fn propose(&self, subset: &[usize], way: usize, found: &mut Found) {
        let pick = |&index: &usize| (self.wanted[index], way.min(self.carried[self.wanted[index]].ways.len() - 1));
        self.propose_picks(&subset.iter().map(pick).collect::<Vec<_>>(), found);
    }

    /// All changes, with one of them made its second way or left out.
    fn propose_mixed(&self, found: &mut Found) {
        for &odd in &self.wanted {
            let others = self.wanted.iter().filter(|&&index| index != odd).map(|&index| (index, 0));
            if self.carried[odd].ways.len() > 1 {
                self.propose_picks(&others.clone().chain([(odd, 1)]).collect::<Vec<_>>(), found);
            }
            self.propose_picks(&others.collect::<Vec<_>>(), found);
        }
    }

    fn propose_picks(&self, picks: &[Pick], found: &mut Found) {
        let description = match (picks.len(), self.wanted.len()) {
            _ if found.0.len() >= MOST_PROPOSALS => return,
            (some, all) if some == all => "made the source's change in the copy's own names and style".into(),
            (some, all) => format!("made {some} of the source's {all} changes in the copy's own names and style"),
        };
        found.add(Method::Transplant, &description, self.complete(picks, Placement::default()));
    }

    /// The edits of some changes, with all that they need and without what they leave unused.
    fn complete(&self, picks: &[Pick], mut extra: Placement) -> Option<Vec<Edit>> {
        let (mut picks, mut met) = (picks.to_vec(), Vec::new());
        loop {
            let change = |pick: &Pick| &self.carried[pick.0].change;
            let is_covered =
                |pick: &Pick| picks.iter().any(|other| change(other).covers(change(pick), self.carrier.before));
            let ways =
                picks.iter().filter(|pick| !is_covered(pick)).map(|&(index, way)| self.carried[index].ways.get(way));
            let ways: Vec<&Placement> = ways.chain([Some(&extra)]).collect::<Option<_>>()?;
            let Some(need) = ways.iter().flat_map(|way| &way.needs).copied().find(|need| !met.contains(need)) else {
                let mut edits = ways.into_iter().flat_map(|way| way.edits.clone()).collect();
                self.carrier.sweep(&mut edits);
                return settle(edits);
            };
            met.push(need);
            if self.carrier.after.symbols[need].scope == ROOT {
                for brought in self.carrier.bring(need)? {
                    extra.needs.extend(brought.needs);
                    extra.edits.extend(brought.edits);
                }
            } else if self.carrier.mode != Mode::Graft {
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
        let (after, change) = (self.carrier.after, &self.carried[index].change);
        let is_filled = |name: usize| {
            after.position(name) == 0 && matches!(after.parent(after[name].parent).kind, Kind::Effect | Kind::Assign)
        };
        let is_written = |name: usize| match change {
            Change::Relabel { .. } => false,
            Change::Replace { new, core, .. } => {
                after.holds(*new, name) && core.is_none_or(|core| !after.holds(core.1, name))
            }
            Change::Splice { .. } => change.new_nodes().iter().any(|&new| after.holds(new, name)),
        };
        after.symbols[symbol]
            .mentions
            .iter()
            .any(|&name| (after[name].is_target || is_filled(name)) && is_written(name))
    }
}

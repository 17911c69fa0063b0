//! Carries a new order of the calls in a chain, such as trimming after a cut instead of before it.

use super::variables::is_same_operation;
use crate::relay::transplant::placement::{Placement, Transplant, order};
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, span};
use crate::syntax::Range;

const MOST_MOVES: usize = 8;

impl CodeTree {
    /// The calls of a chain that come before this one.
    fn earlier_calls(&self, call: NodeId) -> impl Iterator<Item = NodeId> {
        let receivers = std::iter::successors(Some(call), |&id| self[id].children.first().copied());
        receivers.take_while(|&id| self[id].kind == Syntax::Method).skip(1)
    }

    /// Each two calls of one chain, the earlier first.
    fn call_pairs(&self) -> Vec<(NodeId, NodeId)> {
        (1..self.nodes.len()).flat_map(|later| self.earlier_calls(later).map(move |earlier| (earlier, later))).collect()
    }

    /// The steps of one sort that a node has in a row: the calls of a chain, statements, or the rows of a table.
    fn steps_in(&self, id: NodeId) -> Vec<Range> {
        let node = &self[id];
        let is_update = |&step: &NodeId| self[step].kind == Syntax::Effect && self[step + 1].kind == Syntax::Assign;
        let mut steps: Vec<Range> = match node.kind {
            Syntax::Method => {
                let calls = [id].into_iter().chain(self.earlier_calls(id));
                let alike = calls.take_while(|&call| is_same_operation(&self[call].label, &node.label));
                alike.map(|call| span(self[call].mark.start, self[call].range.end)).collect()
            }
            Syntax::Block => node.children.iter().copied().filter(is_update).map(|step| self[step].range).collect(),
            Syntax::Array | Syntax::Object if !self.varies(id) => {
                node.children.iter().map(|&row| self[row].outer).collect()
            }
            _ => Vec::new(),
        };
        steps.sort();
        steps
    }

    /// A call without its receiver.
    fn call_text(&self, call: NodeId) -> &str {
        &self.source(call)[self[call].mark.start as usize..self[call].range.end as usize]
    }
}

impl Transplant<'_> {
    /// Each two calls that the fix exchanged, in their new order.
    fn exchanged_calls(&self) -> Vec<(NodeId, NodeId)> {
        let (before, after) = (self.before, self.after);
        let old: Vec<_> =
            before.call_pairs().into_iter().map(|(a, b)| (before.call_text(a), before.call_text(b))).collect();
        let mut pairs = after.call_pairs();
        pairs.retain(|&(first, second)| {
            let (first, second) = (after.call_text(first), after.call_text(second));
            old.contains(&(second, first)) && !old.contains(&(first, second))
        });
        pairs
    }

    /// Whether the fix put a call later in its chain.
    pub(super) fn is_moved(&self, call: NodeId) -> bool {
        let is_in_chain = self.after.earlier_calls(call).next().is_some();
        is_in_chain && self.exchanged_calls().iter().any(|pair| pair.1 == call)
    }

    pub(super) fn reorder_calls(&self) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let mut ways = Vec::new();
        for (first, second) in self.exchanged_calls() {
            let is_like = |new: NodeId, own: NodeId| is_same_operation(&after[new].label, &copy[own].label);
            for (early, late) in
                copy.call_pairs().into_iter().filter(|it| is_like(second, it.0) && is_like(first, it.1))
            {
                ways.push(self.move_call(early, copy[late].range.end));
                ways.push(self.move_call(late, copy[copy[early].children[0]].outer.end));
            }
        }
        ways.truncate(MOST_MOVES);
        ways
    }

    /// For a fix of a chain of calls of one method: each step of such a run in the copy goes first, or last. The copy's
    /// run may be a chain, statements or the rows of a table.
    pub(super) fn reorder_steps(&self) -> Vec<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let is_kept = |(early, late): (NodeId, NodeId)| {
            let texts = (before.call_text(early), before.call_text(late));
            after.call_pairs().into_iter().any(|(a, b)| (after.call_text(a), after.call_text(b)) == texts)
        };
        let mut repeats = before.call_pairs().into_iter().filter(|&(a, b)| before[a].label == before[b].label);
        // A fix that changes one call of a run says nothing of their order.
        let is_changed_in_place = self.gain(|tree, id| tree[id].kind == Syntax::Method) >= 0;
        if repeats.all(is_kept) || is_changed_in_place && self.exchanged_calls().is_empty() {
            return Vec::new();
        }
        let Some((site, steps)) = (1..copy.nodes.len()).map(|id| (id, copy.steps_in(id))).max_by_key(|run| run.1.len())
        else {
            return Vec::new();
        };
        let rewrite = |from: usize, to: usize| {
            let mut moved = steps.clone();
            let step = moved.remove(from);
            moved.insert(to, step);
            steps
                .iter()
                .zip(moved)
                .map(|(&place, step)| self.put(site, place, &copy.source(site)[step.indexes()]))
                .collect()
        };
        let last = steps.len().saturating_sub(1);
        let ways = (1..=last).map(|from| rewrite(from, 0)).chain((0..last).map(|from| rewrite(from, last)));
        ways.take(2 * MOST_MOVES).collect()
    }

    fn move_call(&self, call: NodeId, to: u32) -> Placement {
        let copy = self.copy;
        let link = span(copy[copy[call].children[0]].outer.end, copy[call].range.end);
        let moved = self.edit(call, span(to, to), &copy.source(call)[link.indexes()], order::ITEM);
        self.put(call, link, "").with([moved])
    }
}

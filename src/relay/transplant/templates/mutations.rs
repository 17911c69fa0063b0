//! Small changes to the copy's own operations, of the kinds that the fix made to the source's.

use super::each_and_all;
use super::variables::is_same_operation;
use crate::relay::transplant::literal::content;
use crate::relay::transplant::pattern::quote;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, negated, span};

/// At how many places one kind of change is tried.
const MOST_PLACES: usize = 6;

impl CodeTree {
    pub fn count(&self, test: impl Fn(&CodeTree, NodeId) -> bool) -> usize {
        (1..self.nodes.len()).filter(|&id| test(self, id)).count()
    }

    /// The value that is left if an operation with constant settings, such as `% 24` or `.trim()`, is taken away.
    fn bare_value(&self, id: NodeId) -> Option<NodeId> {
        let is_operation = matches!(self[id].kind, Syntax::Binary | Syntax::Method | Syntax::Call);
        let value = self.main_operand(id).filter(|_| is_operation)?;
        let is_setting = |&other: &NodeId| other == value || !self.varies(other);
        (self[id].children.iter().all(is_setting) && self.value_kind(value) == self.value_kind(id)).then_some(value)
    }

    /// The pattern of a call of `replace` that stops at the first match.
    fn single_replacement(&self, call: NodeId) -> Option<NodeId> {
        let pattern = *self[call].children.get(1).filter(|_| self.operation(call) == "replace")?;
        let is_single = match self[pattern].kind {
            Syntax::Regex => {
                let (body, flags) = content(self, pattern);
                !flags.contains('g') && !body.starts_with('^') && !body.ends_with('$')
            }
            kind => kind == Syntax::Text && !self[pattern].label.is_empty(),
        };
        is_single.then_some(pattern)
    }
}

impl Transplant<'_> {
    /// How many more nodes pass a test after the fix than before it.
    pub(super) fn gain(&self, test: impl Fn(&CodeTree, NodeId) -> bool) -> isize {
        self.after.count(&test) as isize - self.before.count(&test) as isize
    }

    /// Takes out an operation of a sort that the fix took out. Those with the same settings go first.
    pub(super) fn drop_operations(&self) -> Vec<Placement> {
        let (before, copy) = (self.before, self.copy);
        let is_dropped = |&old: &NodeId| {
            before.bare_value(old).is_some() && self.gain(|tree, id| tree.operation(id) == before.operation(old)) < 0
        };
        let dropped: Vec<NodeId> = (1..before.nodes.len()).filter(is_dropped).collect();
        let is_alike = |own: NodeId, old: NodeId| is_same_operation(before.operation(old), copy.operation(own));
        let mut sites: Vec<NodeId> =
            (1..copy.nodes.len()).filter(|&own| dropped.iter().any(|&old| is_alike(own, old))).collect();
        let setting = |tree: &CodeTree, id: NodeId| tree[id].children.last().map(|&last| tree[last].label.clone());
        sites.sort_by_key(|&own| !dropped.iter().any(|&old| setting(before, old) == setting(copy, own)));
        let ways = sites.into_iter().filter_map(|own| Some(self.unwrap(own, copy.bare_value(own)?)));
        ways.take(MOST_PLACES).collect()
    }

    /// Moves a limit by one, for a fix that did: `<` for `<=` and the reverse, or the limit without its `- 1`.
    pub(super) fn shift_limits(&self) -> Vec<Placement> {
        let copy = self.copy;
        let is_strict = |tree: &CodeTree, id: NodeId| matches!(tree.operation(id), "<" | ">");
        let is_order = |tree: &CodeTree, id: NodeId| is_same_operation("<", tree.operation(id));
        let is_offset = |tree: &CodeTree, id: NodeId| {
            let is_sum = tree[id].kind == Syntax::Binary && matches!(tree.operation(id), "+" | "-");
            is_sum && tree.number(tree[id].children[1]) == Some(1.0) && is_order(tree, tree[id].parent)
        };
        if self.gain(is_order) != 0 || self.gain(is_strict) == 0 && self.gain(is_offset) == 0 {
            return Vec::new();
        }
        let shift = |own: NodeId| match copy[own].children.iter().find(|&&side| is_offset(copy, side)) {
            Some(&offset) => vec![self.unwrap(offset, copy[offset].children[0]), self.flip(own)],
            None => vec![self.flip(own)],
        };
        (1..copy.nodes.len()).filter(|&own| is_order(copy, own)).take(MOST_PLACES).flat_map(shift).collect()
    }

    /// Gives a comparison with a number the operator and the number of one that the fix changed, or their opposite.
    pub(super) fn compare_anew(&self) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let is_limit =
            |tree: &CodeTree, id: NodeId| tree.is_comparison(id) && tree.number(tree[id].children[1]).is_some();
        let is_changed = |&new: &NodeId| is_limit(after, new) && self.fix.is_new(new) && self.gain(is_limit) == 0;
        let Some(new) = (1..after.nodes.len()).find(is_changed) else { return Vec::new() };
        let number = after.text(after.resolved(after[new].children[1]));
        let ways = |operator: &str| {
            let rewrite = |own: NodeId| {
                let written = span(copy[own].mark.start, copy[own].range.end);
                self.put(own, written, format!("{operator} {}", Style::at(copy, own).number(number)))
            };
            each_and_all(
                (1..copy.nodes.len()).filter(|&own| is_limit(copy, own)).take(MOST_PLACES).map(rewrite).collect(),
            )
        };
        [Some(&*after[new].label), negated(&after[new].label)].into_iter().flatten().flat_map(ways).collect()
    }

    fn flip(&self, comparison: NodeId) -> Placement {
        let node = &self.copy[comparison];
        let flipped = node.label.strip_suffix('=').map_or(format!("{}=", node.label), String::from);
        self.put(comparison, node.mark, flipped)
    }

    /// Has `replace` take every match, for a fix that did so in any way.
    pub(super) fn replace_every_match(&self) -> Vec<Placement> {
        let copy = self.copy;
        if self.gain(|tree, id| tree.single_replacement(id).is_some()) >= 0 {
            return Vec::new();
        }
        let may_rename = self.gain(|tree, id| tree.operation(id) == "replaceAll") > 0;
        let widen = |call: NodeId| {
            let pattern = copy.single_replacement(call)?;
            let (range, label) = (copy[pattern].range, &copy[pattern].label);
            Some(match copy[pattern].kind {
                Syntax::Regex => {
                    let flags = range.end - content(copy, pattern).1.len() as u32;
                    self.put(pattern, span(flags, flags), "g")
                }
                _ if may_rename => self.put(call, copy[call].mark, "replaceAll"),
                _ => self.put(pattern, range, format!("/{}/g", quote(label, false))),
            })
        };
        each_and_all((1..copy.nodes.len()).filter_map(widen).take(MOST_PLACES).collect())
    }
}

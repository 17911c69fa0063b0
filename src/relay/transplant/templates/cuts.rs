//! Finds where a function counts and cuts strings.

use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};
use crate::relay::transplant::values::ValueKind;

/// A cut from this length up is for a body of text, which may be of any size, and not for a name or a title.
const LEAST_LONG_TEXT: f64 = 100.0;

/// What is done with a string that depends on where its characters start.
#[derive(Clone, Copy, PartialEq)]
pub enum StringUse {
    Count,
    Cut,
    Pick,
    Split,
}

impl CodeTree {
    pub fn string_use(&self, id: NodeId) -> Option<StringUse> {
        let parent = self.parent(id);
        if self.position(id) > 0 || !self.varies(id) || self.value_kind(id).is_some_and(|kind| kind != ValueKind::Text)
        {
            return None;
        }
        match (self.operation(self[id].parent), parent.children.get(1..)?) {
            ("length", _) => Some(StringUse::Count),
            ("slice" | "substring" | "substr", _) => Some(StringUse::Cut),
            ("[]" | "charAt" | "at", [_]) => Some(StringUse::Pick),
            ("split", &[empty]) if self[empty].kind == Syntax::Text && self[empty].label.is_empty() => {
                Some(StringUse::Split)
            }
            _ => None,
        }
    }

    pub fn sites_of(&self, kind: StringUse) -> impl Iterator<Item = NodeId> {
        (1..self.nodes.len()).filter(move |&id| self.string_use(id) == Some(kind))
    }

    /// The calls that cut a string at a count, and not where something was found in it.
    pub fn blind_cuts(&self) -> impl Iterator<Item = NodeId> {
        self.sites_of(StringUse::Cut)
            .map(|site| self[site].parent)
            .filter(|&cut| self.blind_bounds(cut).contains(&true))
    }

    /// Whether the start of a piece, and its end, may fall within a character.
    pub fn blind_bounds(&self, cut: NodeId) -> [bool; 2] {
        let is_found = |bound: NodeId| matches!(self.producer(bound), "indexOf" | "lastIndexOf" | "search");
        let is_blind = |&bound: &NodeId| self.number(bound) != Some(0.0) && !is_found(bound);
        [1, 2].map(|index| self[cut].children.get(index).is_some_and(is_blind))
    }

    /// Whether it is better to drop the half that a cut leaves than to make a list of all the characters. It is if the
    /// text may be long, if its length is shown, or if other code may count it in code units. A cut that leaves room for
    /// its mark keeps to a length that something else demands.
    pub fn is_better_trimmed(&self) -> bool {
        let limit = |id: NodeId| match self.symbol(id).and_then(|symbol| symbol.declaration) {
            Some(name) if self.parent(name).kind == Syntax::Default => self.number(self.parent(name).children[1]),
            _ => self.number(id),
        };
        let bounds = self.blind_cuts().flat_map(|cut| &self[cut].children[1..]);
        let longest = bounds.flat_map(|&bound| self.ingredients_of(bound)).filter_map(limit).fold(0.0, f64::max);
        let is_shown = |count: NodeId| {
            let user = self.ancestors(count).skip(2).find(|&id| self.operation(id) != "-");
            user.is_some_and(|user| self[user].kind == Syntax::Template)
        };
        let is_counted = self.sites_of(StringUse::Count).next().is_some();
        let comparisons = || self.sites_of(StringUse::Count).map(|count| self.parent(count).parent);
        let is_limit = |&end: &NodeId| {
            comparisons().any(|test| self[test].children.iter().any(|&side| self.text(side) == self.text(end)))
        };
        let leaves_room =
            is_counted && self.blind_cuts().filter_map(|cut| self[cut].children.get(2)).any(|end| !is_limit(end));
        longest >= LEAST_LONG_TEXT
            || leaves_room
            || self.sites_of(StringUse::Count).any(is_shown)
            || !self.is_function() && (!is_counted || longest == 0.0)
    }

    /// Nodes in groups of those that have the same text.
    pub fn by_spelling(&self, nodes: &[NodeId]) -> Vec<Vec<NodeId>> {
        let mut groups: Vec<Vec<NodeId>> = Vec::new();
        for &id in nodes {
            match groups.iter_mut().find(|group| self.text(group[0]) == self.text(id)) {
                Some(group) => group.push(id),
                None => groups.push(vec![id]),
            }
        }
        groups
    }
}

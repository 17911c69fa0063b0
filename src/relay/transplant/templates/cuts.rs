//! Finds where a function counts and cuts strings.

use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};
use crate::relay::transplant::values::ValueKind;

const MOST_INITIALS: f64 = 3.0;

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

    /// Whether a cut keeps so few characters that none can be spared.
    pub fn takes_initials(&self, cut: NodeId) -> bool {
        let bounds: Vec<Option<f64>> = self[cut].children[1..].iter().map(|&bound| self.number(bound)).collect();
        matches!(bounds[..], [Some(start), Some(end)] if end - start <= MOST_INITIALS)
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

//! Keeps an index within the copy's own list, for a fix of code that looks up a list by position.

use super::writing::{Envelope, RECEIVER};
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, Syntax};
use crate::relay::transplant::values::ValueKind;

/// `list[index]`, or `list[index - 1]` if it is shifted.
pub struct Lookup {
    list: NodeId,
    pub index: NodeId,
    is_shifted: bool,
}

impl CodeTree {
    /// Where a constant list is read at a position that is worked out.
    pub fn lookups(&self) -> Vec<Lookup> {
        let lookup = |id: NodeId| {
            let &[list, index] = &self[id].children[..] else { return None };
            let is_table = self.value_kind(list).is_none_or(|kind| matches!(kind, ValueKind::List | ValueKind::Text));
            let is_position = self.varies(index) && self.value_kind(index) == Some(ValueKind::Number);
            if !matches!(self.operation(id), "[]" | "charAt") || !is_table || !is_position || self.varies(list) {
                return None;
            }
            Some(match self[index].children[..] {
                [index, one] if self.parent(one).label == "-" && self[one].label == "1" => {
                    Lookup { list, index, is_shifted: true }
                }
                _ => Lookup { list, index, is_shifted: false },
            })
        };
        (1..self.nodes.len()).filter_map(lookup).collect()
    }
}

impl Transplant<'_> {
    pub(super) fn bound_indexes(&self) -> Vec<Placement> {
        if self.before.lookups().is_empty() {
            return Vec::new();
        }
        let mut ways = Vec::new();
        for lookup in self.copy.lookups() {
            let mut own: Vec<Placement> = self.bound_loops(&lookup);
            own.extend(self.clamp(&lookup).unwrap_or_default());
            own.retain(|way| !ways.contains(way));
            ways.extend(own);
        }
        ways
    }

    /// The highest index, as it can be written at a place.
    pub(super) fn last_index(&self, lookup: &Lookup, site: NodeId) -> Option<String> {
        let copy = self.copy;
        if matches!(copy[lookup.list].kind, Syntax::Name | Syntax::Member) && !self.is_declared_later(lookup.list, site)
        {
            return Some(self.last_index_by_name(lookup));
        }
        let list = &copy[copy.resolved(lookup.list)];
        let length = match list.kind {
            Syntax::Array => list.children.len(),
            Syntax::Text => list.label.chars().count(),
            _ => return None,
        };
        Some(length.checked_sub(usize::from(!lookup.is_shifted))?.to_string())
    }

    fn last_index_by_name(&self, lookup: &Lookup) -> String {
        format!("{}.length{}", self.operand(lookup.list, RECEIVER), if lookup.is_shifted { "" } else { " - 1" })
    }

    fn is_declared_later(&self, name: NodeId, site: NodeId) -> bool {
        self.copy.symbol(name).is_some_and(|symbol| symbol.scope != ROOT && symbol.declaration > Some(site))
    }

    /// The index held below the end, above the start, and between both, where it is worked out.
    fn clamp(&self, lookup: &Lookup) -> Option<Vec<Placement>> {
        let copy = self.copy;
        let assigned = || {
            let name = *copy.symbol(lookup.index)?.mentions.iter().find(|&&name| copy.parent(name).label == "=")?;
            copy.parent(name).children.get(1).copied()
        };
        let value = match copy[lookup.index].kind {
            Syntax::Name => copy.initial_value(lookup.index).filter(|&value| copy.varies(value)).or_else(assigned)?,
            _ => lookup.index,
        };
        let value = match copy[value].children[..] {
            [_, constant, other] if copy[value].kind == Syntax::Conditional && !copy.varies(constant) => other,
            [_, other, constant] if copy[value].kind == Syntax::Conditional && !copy.varies(constant) => other,
            _ => value,
        };
        let (last, moved) = match self.move_list_above(lookup.list, value) {
            Some(moved) => (self.last_index_by_name(lookup), moved),
            None => (self.last_index(lookup, value)?, Placement::default()),
        };
        let upper = Envelope { placement: moved, ..Envelope::call("Math.min(", format!(", {last})")) };
        let lower = Envelope::call("Math.max(0, ", ")");
        let both = Envelope {
            head: format!("{}{}", upper.head, lower.head),
            tail: format!("){}", upper.tail),
            ..upper.clone()
        };
        let value = Some(value).filter(|&value| self.can_surround(value) && copy.varies(value))?;
        Some([upper, lower, both].iter().map(|envelope| self.surround(value, envelope)).collect())
    }

    /// Moves the declaration of a list up, if it comes too late for the code that needs its length.
    fn move_list_above(&self, list: NodeId, site: NodeId) -> Option<Placement> {
        let copy = self.copy;
        let declarator = copy.parent(copy.symbol(list).filter(|_| self.is_declared_later(list, site))?.declaration?);
        let declaration = Some(declarator.parent).filter(|&id| copy[id].children.len() == 1)?;
        let statement = copy.ancestors(site).find(|&id| copy[id].parent == copy[declaration].parent)?;
        let moved = self.put_statement(copy.text(declaration).trim_end_matches(';'), statement, Beside::Before)?;
        Some(moved.with([self.removal(declaration)?]))
    }

    /// Each loop that steps the index stops at the end of the list.
    fn bound_loops(&self, lookup: &Lookup) -> Vec<Placement> {
        let copy = self.copy;
        let steps = copy.symbol(lookup.index).into_iter().flat_map(|symbol| &symbol.mentions);
        let bound = |&step: &NodeId| {
            let repeat = copy.ancestors(step).find(|&id| copy[id].kind == Syntax::Loop)?;
            let head = repeat..*copy[repeat].children.last()?;
            let comparisons: Vec<NodeId> = head.filter(|&id| copy.is_comparison(id)).collect();
            let bound = format!("{} < {}", copy.text(lookup.index), self.last_index(lookup, repeat)?);
            let is_own_bound = |&&id: &&NodeId| copy[copy[id].children[0]].symbol == copy[lookup.index].symbol;
            Some(match comparisons.iter().find(is_own_bound) {
                Some(&own) => self.put(own, copy[own].range, bound),
                None => self.surround(*comparisons.first()?, &Envelope::operation("&&", &bound)),
            })
        };
        steps.filter(|&&name| copy[name].is_target).filter_map(bound).take(1).collect()
    }

    /// Gives a list the items that follow its last two in a list that the fix made longer.
    pub(super) fn extend_scales(&self) -> Vec<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let scales = |tree: &CodeTree| -> Vec<(NodeId, Vec<String>)> {
            let labels = |list: NodeId| tree[list].children.iter().map(|&item| tree[item].label.clone()).collect();
            let is_words = |list: NodeId| tree[list].children.iter().all(|&item| tree[item].kind == Syntax::Text);
            (1..tree.nodes.len()).filter(|&id| tree.is_scale(id) && is_words(id)).map(|id| (id, labels(id))).collect()
        };
        let mut ways = Vec::new();
        for (_, items) in scales(after).into_iter().filter(|new| scales(before).iter().all(|old| old.1 != new.1)) {
            for (list, own) in scales(copy) {
                let is_end = |pair: &[String]| match &own[..] {
                    [.., previous, last] => previous.eq_ignore_ascii_case(&pair[0]) && *last == pair[1],
                    _ => false,
                };
                let Some(at) = items.windows(2).position(is_end) else { continue };
                let style = Style::at(copy, list);
                let more: Vec<String> = items[at + 2..].iter().map(|item| style.string(item)).collect();
                let edits = self.insert_items(list, own.len(), &more, 0).filter(|_| !more.is_empty());
                ways.extend(edits.map(|edits| Placement::default().with(edits)));
            }
        }
        ways
    }
}

//! What the source's commit changed, as steps that can be carried one by one.

use super::matching::{MatchStep, Matching};
use super::placement::Transplant;
use super::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax};

/// `old` nodes are in the source before the fix, `new` ones after it.
#[derive(Clone, Debug, PartialEq)]
pub enum FixChange {
    /// Another operator, property or literal.
    Relabel { old: NodeId, new: NodeId },
    /// `core` is a part of each that stays, as when a call is put around an expression.
    Replace { old: NodeId, new: NodeId, core: Option<(NodeId, NodeId)> },
    /// Items of a list give way to others, before the child of `parent` with the index `at`. One side may be empty.
    Splice { parent: NodeId, at: usize, old: Vec<NodeId>, new: Vec<NodeId> },
}

impl FixChange {
    pub fn new_nodes(&self) -> &[NodeId] {
        match self {
            FixChange::Relabel { new, .. } | FixChange::Replace { new, .. } => std::slice::from_ref(new),
            FixChange::Splice { new, .. } => new,
        }
    }

    /// The node that it is at, or the list that it is in.
    pub fn anchor(&self) -> NodeId {
        match self {
            FixChange::Relabel { old, .. } | FixChange::Replace { old, .. } => *old,
            FixChange::Splice { parent, old, .. } => old.first().copied().unwrap_or(*parent),
        }
    }

    /// Whether it rewrites all that another change touches.
    pub fn covers(&self, other: &FixChange, before: &CodeTree) -> bool {
        let inner = other.anchor();
        match self {
            _ if self == other => false,
            FixChange::Relabel { .. } => false,
            // A splice that removes the same node is the larger change.
            FixChange::Replace { old, .. } if matches!(other, FixChange::Splice { old: gone, .. } if gone.contains(old)) => {
                false
            }
            FixChange::Replace { old, core, .. } => {
                before.holds(*old, inner) && core.is_none_or(|(kept, _)| !before.holds(kept, inner))
            }
            FixChange::Splice { old, .. } => old.iter().any(|&old| before.holds(old, inner)),
        }
    }
}

impl Transplant<'_> {
    /// The constants that the fix brings into the function and that a change reads, or gives their value.
    pub fn new_variables(&self, change: &FixChange) -> Vec<SymbolId> {
        let after = self.after;
        let is_touched = |id: NodeId| change.new_nodes().iter().any(|&new| after.holds(new, id));
        let is_involved = |&index: &SymbolId| {
            let symbol = &after.symbols[index];
            let is_in_value =
                symbol.value.is_some_and(|value| change.new_nodes().iter().any(|&new| after.holds(value, new)));
            symbol.scope != ROOT
                && symbol.value.is_some()
                && self.fix.origin(index).is_none()
                && (is_in_value || symbol.mentions.iter().any(|&name| is_touched(name)))
        };
        (0..after.symbols.len()).filter(is_involved).collect()
    }
}

pub fn between(fix: &Matching) -> Vec<FixChange> {
    let mut differ = Differ { fix, changes: Vec::new(), seen: Vec::new() };
    fix.pieces.iter().for_each(|&(old, new)| differ.compare(old, new));
    differ.changes
}

struct Differ<'a> {
    fix: &'a Matching<'a>,
    changes: Vec<FixChange>,
    seen: Vec<(NodeId, NodeId)>,
}

impl Differ<'_> {
    fn compare(&mut self, old: NodeId, new: NodeId) {
        let (before, after) = (self.fix.left, self.fix.right);
        if self.fix.is_same(old, new) || self.seen.contains(&(old, new)) {
            return;
        }
        self.seen.push((old, new));
        match self.fix.step(old, new).1 {
            MatchStep::Pair => self.compare_pair(old, new),
            MatchStep::Follow(old, new) => self.compare(old, new),
            MatchStep::Descend(..) | MatchStep::Stop => {
                let core = self.fix.core(old, new);
                if before.is_expression(old) && after.is_expression(new) {
                    // What moves into a callback gets other names there.
                    let is_in_callback = |part: NodeId| {
                        after
                            .ancestors(part)
                            .take_while(|&id| id >= new)
                            .any(|id| after[id].kind == Syntax::Function && id != part)
                    };
                    let core = core.filter(|&(old, new)| {
                        before.is_expression(old) && after.is_expression(new) && !is_in_callback(new)
                    });
                    self.changes.push(FixChange::Replace { old, new, core });
                } else if before[old].kind == after[new].kind
                    && (before[old].kind == Syntax::Block || !before.is_statement(old))
                {
                    return self.compare_pair(old, new);
                }
                core.into_iter().for_each(|(old, new)| self.compare(old, new));
            }
        }
    }

    fn compare_pair(&mut self, old: NodeId, new: NodeId) {
        use Syntax::*;
        let (own, other) = (&self.fix.left[old], &self.fix.right[new]);
        let pairs = self.fix.children(old, new).1;
        let is_list = matches!(own.kind, Block | Params | Var | Switch | Case | Array | Object | Call | Method);
        let is_crossed = self.fix.is_crossed(old, new);
        let is_relabelled = own.label != other.label && !is_crossed && !matches!(own.kind, Function | Var | Declarator);
        let has_same_shape = own.kind == other.kind && (is_list || own.children.len() == other.children.len());
        let has_mark = !own.mark.is_empty() && own.kind != Property || self.fix.left.is_literal(old);

        // Two expressions that share little are one change, not one for each part.
        let is_rewritten = self.fix.left.is_expression(old)
            && is_relabelled
            && !own.children.is_empty()
            && self.fix.likeness(old, new) < 0.4;
        if is_rewritten {
            return self.changes.push(FixChange::Replace { old, new, core: None });
        }
        if !has_same_shape || own.kind == Name || is_relabelled && !has_mark {
            self.changes.push(FixChange::Replace { old, new, core: None });
            return pairs.into_iter().for_each(|(old, new)| self.compare(old, new));
        }
        if is_relabelled {
            self.changes.push(FixChange::Relabel { old, new });
        }
        if is_crossed {
            pairs.into_iter().for_each(|(old, new)| self.compare(old, new));
        } else if is_list && (own.children.len() != other.children.len() || !matches!(own.kind, Call | Method)) {
            self.compare_list(old, new, pairs);
        } else {
            own.children.iter().zip(&other.children).for_each(|(&old, &new)| self.compare(old, new));
        }
    }

    fn compare_list(&mut self, parent: NodeId, new_parent: NodeId, pairs: Vec<(NodeId, NodeId)>) {
        let (before, after) = (self.fix.left, self.fix.right);
        let (own, other) = (&before[parent].children, &after[new_parent].children);
        let (mut i, mut j) = (0, 0);
        for &(old, new) in &pairs {
            let (gone, come) = (before.declared(old), after.declared(new));
            if !gone.is_empty()
                && !come.is_empty()
                && !come.iter().any(|&symbol| self.fix.origin(symbol).is_some_and(|old| gone.contains(&old)))
            {
                continue;
            }
            let is_kept = self.fix.step(old, new).1 == MatchStep::Pair && before[old].kind == after[new].kind
                || before.is_expression(old) && after.is_expression(new);
            if is_kept {
                let (k, l) = (before.position(old), after.position(new));
                self.splice(parent, i, &own[i..k], &other[j..l]);
                (i, j) = (k + 1, l + 1);
            }
            self.compare(old, new);
        }
        self.splice(parent, i, &own[i..], &other[j..]);
    }

    fn splice(&mut self, parent: NodeId, at: usize, old: &[NodeId], new: &[NodeId]) {
        let (before, after) = (self.fix.left, self.fix.right);
        // New variables are brought in by the changes that use them, and old ones go when nothing uses them.

        let is_dropped =
            |&id: &NodeId| before.declared(id).iter().map(|symbol| self.fix.symbols.get(symbol)).max() == Some(None);
        let are_apart = old.iter().all(is_dropped) || new.iter().all(|&id| self.fix.declares_only_new(id));
        if !old.is_empty() && !new.is_empty() && are_apart && before[parent].kind != Syntax::Params {
            self.splice(parent, at, old, &[]);
            return self.splice(parent, at, &[], new);
        }
        match (old, new) {
            (&[old], &[new]) if before.is_expression(old) && after.is_expression(new) => self.compare(old, new),
            ([], _) => {
                let added = new.iter().map(|&new| FixChange::Splice { parent, at, old: Vec::new(), new: vec![new] });
                self.changes.extend(added);
            }
            (_, []) => {
                let removed = old.iter().map(|&old| FixChange::Splice { parent, at, old: vec![old], new: Vec::new() });
                self.changes.extend(removed);
            }
            _ => self.changes.push(FixChange::Splice { parent, at, old: old.to_vec(), new: new.to_vec() }),
        }
    }
}

//! Small changes to code that keeps state: most of its bugs are one statement that is missing or in the wrong place.

use std::sync::LazyLock;

use regex::Regex;

use crate::relay::transplant::changes::FixChange;
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::templates::writing::{ARGUMENT, Envelope};
use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax};

/// A larger fix is more than a missing statement.
const MOST_NEW_STATEMENTS: usize = 2;
const MOST_GAPS: usize = 16;

const NEAR_OPERATORS: [(&str, &str); 5] = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("||", "??")];

/// A place between statements.
type Gap = (NodeId, Beside);

impl CodeTree {
    /// Those within a node, from the top.
    fn gaps(&self, within: NodeId) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for statement in self.subtree(within).filter(|&id| id != ROOT && self.parent(id).kind == Syntax::Block) {
            gaps.push((statement, Beside::Before));
            let leaves = matches!(self[statement].kind, Syntax::Return) || self[statement].label == "throw";
            if self.parent(statement).children.last() == Some(&statement) && !leaves {
                gaps.push((statement, Beside::After));
            }
        }
        gaps
    }

    fn is_in_scope(&self, symbol: SymbolId, place: NodeId) -> bool {
        self.holds(self.symbols[symbol].scope, place)
    }
}

impl Transplant<'_> {
    /// `timer = setTimeout(…)` for a call whose result is lost, and a variable that never gets a value.
    pub(super) fn keep_results(&self) -> Vec<Placement> {
        let copy = self.copy;
        let calls = copy.all(Syntax::Call).filter(|&id| copy.parent(id).kind == Syntax::Effect);
        let is_unset = |&symbol: &SymbolId| {
            let declarator = copy.symbols[symbol].declaration.map(|name| copy.parent(name));
            !copy.symbols[symbol].is_assigned && declarator.is_some_and(|it| matches!(&*it.label, "let" | "var"))
        };
        let keep = |call: NodeId| {
            let variables = (0..copy.symbols.len()).filter(is_unset).filter(move |&it| copy.is_in_scope(it, call));
            variables.map(move |it| {
                self.surround(call, &Envelope::new(format!("{} = ", copy.symbols[it].name), "", ARGUMENT, ARGUMENT))
            })
        };
        calls.flat_map(keep).collect()
    }

    /// Only where the fix made such a change.
    pub(super) fn change_operators(&self) -> Vec<Placement> {
        let copy = self.copy;
        let count =
            |tree: &CodeTree, operator: &str| tree.all(Syntax::Binary).filter(|&id| tree[id].label == operator).count();
        if NEAR_OPERATORS.iter().all(|(_, operator)| count(self.before, operator) == count(self.after, operator)) {
            return Vec::new();
        }
        let change = |id: NodeId| {
            let (_, other) = NEAR_OPERATORS.into_iter().find(|(own, _)| *own == copy[id].label)?;
            Some(self.put(id, copy[id].mark, other))
        };
        copy.all(Syntax::Binary).filter_map(change).collect()
    }

    /// A statement to another place in its function, or a variable out to the function around that. The nearest first.
    pub(super) fn move_statements(&self) -> Vec<Placement> {
        let copy = self.copy;
        let mut moves: Vec<(NodeId, Gap)> = Vec::new();
        for statement in (1..copy.nodes.len()).filter(|&id| copy.parent(id).kind == Syntax::Block) {
            let Some(function) = copy.function_around(statement).filter(|_| !copy.text(statement).contains('\n'))
            else {
                continue;
            };
            if copy[statement].kind == Syntax::Effect {
                let is_elsewhere = |&(other, side): &Gap| {
                    !copy.holds(statement, other)
                        && (side == Beside::After
                            || other != copy[statement].end
                            || copy[other].parent != copy[statement].parent)
                };
                moves.extend(copy.gaps(function).into_iter().filter(is_elsewhere).map(|gap| (statement, gap)));
            } else if copy[statement].kind == Syntax::Var {
                moves.extend(copy.statement_around(function).map(|outer| (statement, (outer, Beside::Before))));
            }
        }
        moves.sort_by_key(|&(statement, (other, _))| copy[statement].range.start.abs_diff(copy[other].range.start));
        let make = |(statement, (other, side)): (NodeId, Gap)| {
            let moved = self.put_statement(copy.text(statement).trim_end_matches(';'), other, side)?;
            Some(moved.with([self.removal(statement)?]))
        };
        moves.into_iter().filter_map(make).collect()
    }

    /// The fix's new statements in each gap of the copy: first as they are matched, then with one name or number changed.
    pub(super) fn rebind(&self, changes: &[FixChange]) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let added = changes.iter().filter(|change| matches!(change, FixChange::Splice { old, .. } if old.is_empty()));
        let is_step = |&new: &NodeId| after.is_statement(new) && !self.fix.declares_only_new(new);
        let statements: Vec<NodeId> = added.flat_map(FixChange::new_nodes).copied().filter(is_step).collect();
        if statements.is_empty() || statements.len() > MOST_NEW_STATEMENTS {
            return Vec::new();
        }
        let mut gaps = copy.gaps(ROOT);
        gaps.sort_by_key(|&(statement, _)| !copy.holds(copy.focus, statement));
        gaps.truncate(MOST_GAPS);
        let write = |bound: &[(SymbolId, NodeId)], (site, side): Gap| -> Option<Placement> {
            let transplant = Transplant { bound, ..*self };
            statements.iter().map(|&new| transplant.insert_statement(new, site, side, self.before.focus)).collect()
        };
        let matched: Vec<Placement> = gaps.iter().filter_map(|&gap| write(&[], gap)).collect();
        let mut ways = matched.clone();
        ways.extend(matched.iter().flat_map(|way| self.respelled(way)));

        let mut variables: Vec<SymbolId> =
            statements.iter().flat_map(|&new| after.subtree(new)).filter_map(|id| after[id].symbol).collect();
        variables.retain(|&symbol| self.fix.origin(symbol).is_some());
        variables.sort_unstable();
        variables.dedup();
        for &variable in &variables {
            for own in &copy.symbols {
                let Some(&name) =
                    own.mentions.first().filter(|_| own.value.is_none_or(|it| copy[it].kind != Syntax::Function))
                else {
                    continue;
                };
                let is_known = |&&(site, _): &&Gap| copy.holds(own.scope, site) && (own.scope == ROOT || name < site);
                ways.extend(gaps.iter().filter(is_known).filter_map(|&gap| write(&[(variable, name)], gap)));
            }
        }
        ways
    }

    /// For a copy that counts from another number, or calls a field otherwise.
    fn respelled(&self, way: &Placement) -> Vec<Placement> {
        static OFFSET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" ?[-+] ?1\b").expect("a valid pattern"));
        let rewritten = |rewrite: &dyn Fn(&str) -> String| {
            let mut other = way.clone();
            other.edits.iter_mut().for_each(|edit| edit.text = rewrite(&edit.text));
            other
        };
        let fields_of = |tree: &CodeTree| -> Vec<String> {
            let is_field = |&id: &NodeId| tree.parent(id).kind == Syntax::Object && tree[id].kind != Syntax::Other;
            (1..tree.nodes.len()).filter(is_field).map(|id| tree[id].label.clone()).collect()
        };
        let (of_source, own) = (fields_of(self.after), fields_of(self.copy));
        let mut ways = vec![rewritten(&|text| OFFSET.replace_all(text, "").into())];
        for field in of_source.iter().filter(|field| !own.contains(field)) {
            let others = own.iter().filter(|other| !of_source.contains(other));
            ways.extend(
                others.map(|other| rewritten(&|text| text.replace(&format!(".{field}"), &format!(".{other}")))),
            );
        }
        ways.retain(|other| other != way);
        ways
    }
}

//! Finds the values that a copy names, and has it work on something made from one of them.

use super::writing::Envelope;
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::matching::are_synonyms;
use crate::relay::transplant::placement::{Placement, Transplant};

use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax};
use crate::relay::transplant::writer::CodeWriter;

/// How many of the copy's variables are tried for one of the source.
const MOST_SUBJECTS: usize = 3;

/// Up to this many uses on one line get an operation each, since a variable for it would need a block.
const MOST_REPEATED: usize = 2;

impl CodeTree {
    /// The first read of each variable and of each property, such as `row.title`, that may differ between calls.
    pub fn variables(&self) -> Vec<NodeId> {
        let is_variable = |&id: &NodeId| {
            let is_named =
                self[id].kind == Syntax::Name || self[id].kind == Syntax::Member && self[id].label != "length";
            is_named && self.varies(id) && self.reads(id).first() == Some(&id)
        };
        (1..self.nodes.len()).filter(is_variable).collect()
    }

    /// The operation that makes a value; empty for one that comes from outside.
    pub fn producer(&self, id: NodeId) -> &str {
        let value = self.initial_value(id).map_or(id, |value| self.resolved(value));
        if self[value].kind == Syntax::Member && self[value].label != "length" { "" } else { self.operation(value) }
    }

    /// The statements before which a variable is ready and `read` is still to come, from first to last.
    pub fn statements_before(&self, read: NodeId) -> Vec<NodeId> {
        let names = self.subtree(read).filter_map(|id| self.symbol(id)).filter(|symbol| symbol.scope != ROOT);
        let declared = names.filter_map(|symbol| symbol.declaration).max().unwrap_or(ROOT);
        let is_place = |&id: &NodeId| {
            let is_else_if = self[id].kind == Syntax::If && self.parent(id).is_implicit;
            let is_directive = self[id].kind == Syntax::Effect && self[id + 1].kind == Syntax::Text;
            self.parent(id).kind == Syntax::Block && self.holds(self[id].parent, read) && !is_else_if && !is_directive
        };
        (declared + 1..=read).filter(is_place).collect()
    }

    /// Whether a statement turns some inputs away with an answer that does not depend on them.
    pub fn is_refusal(&self, id: NodeId) -> bool {
        let exit = self.guard_test(id).and_then(|_| self[self[id].children[1]].children.last());
        exit.is_some_and(|&exit| self[exit].kind == Syntax::Statement || !self.varies(exit))
    }

    /// Like [`CodeTree::statements_before`], from below the first refusals on: above them, the value may be missing.
    pub fn statements_after_refusals(&self, read: NodeId) -> Vec<NodeId> {
        let mut statements = self.statements_before(read);
        let refusals = statements.iter().take_while(|&&id| self.is_refusal(id) && !self.holds(id, read)).count();
        statements.split_off(refusals)
    }

    /// Whether a part of a statement runs whenever the statement does.
    pub fn is_always_reached(&self, id: NodeId, statement: NodeId) -> bool {
        self.ancestors(id).take_while(|&inner| inner > statement).all(|inner| {
            let parent = self.parent(inner);
            let is_choice = matches!(parent.kind, Syntax::Conditional | Syntax::If | Syntax::Function | Syntax::Loop)
                || matches!(&*parent.label, "&&" | "||" | "??");
            !is_choice || self.position(inner) == 0
        })
    }

    /// Those of `reads` that a declaration before this statement would reach.
    pub fn reads_from(&self, statement: NodeId, reads: &[NodeId]) -> Vec<NodeId> {
        reads.iter().copied().filter(|read| (statement..self.parent(statement).end).contains(read)).collect()
    }
}

impl Transplant<'_> {
    /// The variable that new code is about, if it has just one.
    pub(super) fn subject_of(&self, new: NodeId) -> Option<NodeId> {
        let after = self.after;
        let is_from_outside = |&name: &NodeId| {
            after.symbol(name).is_some_and(|symbol| !after.holds(new, symbol.scope)) && after.varies(name)
        };
        let names: Vec<NodeId> = after.subtree(new).filter(is_from_outside).collect();
        names.first().copied().filter(|&first| names.iter().all(|&name| after[name].symbol == after[first].symbol))
    }

    /// The copy's variables that may play the part of one of the fixed source, the likeliest first.
    pub(super) fn stand_ins(&self, subject: NodeId) -> Vec<NodeId> {
        let (after, copy) = (self.after, self.copy);
        let partner = after[subject].symbol.and_then(|symbol| self.kin.symbols.get(&self.fix.origin(symbol)?));
        let (kind, producer) = (after.value_kind(subject), after.producer(subject));
        let mut variables = copy.variables();
        variables.retain(|&own| kind.zip(copy.value_kind(own)).is_none_or(|(kind, own)| kind == own));
        variables.sort_by_key(|&own| {
            let is_partner = partner.is_some() && copy[own].symbol.as_ref() == partner;
            (copy.value_kind(own) != kind, !is_partner, !is_same_operation(producer, copy.producer(own)))
        });
        variables.truncate(MOST_SUBJECTS);
        variables
    }

    /// The call in which the copy works out in place what the fixed source has a variable for.
    pub(super) fn unnamed_stand_in(&self, subject: NodeId) -> Option<NodeId> {
        let (copy, producer) = (self.copy, self.after.producer(subject));
        (1..copy.nodes.len()).find(|&own| {
            let is_call = matches!(copy[own].kind, Syntax::Call | Syntax::Method) && copy.varies(own);
            is_call && copy.operation(own) == producer && copy.parent(own).kind != Syntax::Declarator
        })
    }

    /// A writer of the fixed source's code that says `name` for one of its variables.
    pub(super) fn writer_for(
        &self,
        new: NodeId,
        site: NodeId,
        subject: Option<SymbolId>,
        name: &str,
    ) -> CodeWriter<'_> {
        let mut writer = CodeWriter::new(self, site, self.before.focus, &[new]);
        writer.renamed = subject.map(|symbol| (symbol, name.to_owned()));
        writer
    }

    /// Has `reads` give what the envelope makes of them, by a constant that is declared before a statement.
    pub(super) fn prepare(
        &self,
        reads: &[NodeId],
        envelope: &Envelope,
        name: &str,
        statement: NodeId,
    ) -> Option<Placement> {
        let copy = self.copy;
        if copy.parent(statement).is_implicit && reads.len() <= MOST_REPEATED {
            return self.surround_all(reads, envelope);
        }
        let first = *reads.first().filter(|_| reads.iter().all(|&read| !copy[read].is_implicit))?;

        let (name, value) = (self.unused_name(name), envelope.around(copy.text(first), copy.power(first)));
        let declaration = self.declare_constant(&name, &value, statement)?;
        let renamed = reads.iter().map(|&read| self.put(read, copy[read].range, &name));
        Some(renamed.chain([declaration, envelope.placement.clone()]).collect())
    }

    /// Assigns a variable what the envelope makes of it, before a statement.
    pub(super) fn reassign(&self, read: NodeId, envelope: &Envelope, statement: NodeId) -> Option<Placement> {
        let copy = self.copy;
        // What is declared outside the copy is not for it to change, unless it does so already.
        let symbol = copy[read].symbol.filter(|&it| copy.symbols[it].scope != ROOT || copy.symbols[it].is_assigned)?;
        let mut writer = CodeWriter::new(self, statement, self.before.focus, &[]);
        writer.make_assignable(symbol);
        let code = format!("{} = {}", copy.text(read), envelope.around(copy.text(read), copy.power(read)));
        Some(
            self.put_statement(&code, statement, Beside::Before)?.and(writer.placement).and(envelope.placement.clone()),
        )
    }

    pub(super) fn surround_all(&self, sites: &[NodeId], envelope: &Envelope) -> Option<Placement> {
        sites.iter().map(|&site| self.can_surround(site).then(|| self.surround(site, envelope))).collect()
    }

    /// The name, with a number after it if the copy has it already.
    pub(super) fn unused_name(&self, name: &str) -> String {
        let copy = self.copy;
        // What is declared around code that is no whole function is not in the tree.
        let is_in_file = |name: &str| copy.module(copy.focus).outline.name_id(name).is_some();
        let is_taken = |name: &str| {
            copy.symbols.iter().any(|symbol| symbol.name == name) || !copy.is_function() && is_in_file(name)
        };
        let numbered = (2..).map(|number| format!("{name}{number}"));
        std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }

    /// What the fixed source calls a value, if the fix gave it that name.
    pub(super) fn new_name(&self, value: NodeId) -> Option<&str> {
        let symbol = self.after.symbols.iter().position(|symbol| symbol.value == Some(value))?;
        self.fix.origin(symbol).is_none().then(|| &*self.after.symbols[symbol].name)
    }
}

pub fn is_same_operation(a: &str, b: &str) -> bool {
    let are_comparisons = [a, b].iter().all(|operator| matches!(*operator, "<" | "<=" | ">" | ">="));
    a == b || are_comparisons || are_synonyms(a, b)
}

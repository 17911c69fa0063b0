//! Cures for changing or sharing what belongs to others: the code works on a copy of it.

use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::templates::writing::{Envelope, RECEIVER};
use crate::relay::transplant::tree::{NodeId, Syntax, TIGHTEST};
use crate::relay::transplant::values::ValueKind;
use crate::syntax::is_mutating_method;

impl Transplant<'_> {
    /// Where the argument is changed or handed on, and then once at the start.
    pub(super) fn copy_arguments(&self) -> Vec<Placement> {
        let copy = self.copy;
        let names = copy.inputs.iter().flatten().filter_map(|&input| copy.symbols[input].mentions.first().copied());
        let names: Vec<NodeId> = names.filter(|&name| !self.copiers(name).is_empty()).collect();
        let is_changed_or_handed_on = |&read: &NodeId| match copy.parent(read).kind {
            Syntax::Method if copy.position(read) == 0 => is_mutating_method(&copy.parent(read).label),
            kind => matches!(kind, Syntax::Method | Syntax::Call | Syntax::Declarator | Syntax::Member),
        };
        let sites = names.iter().flat_map(|&name| copy.reads(name)).filter(is_changed_or_handed_on);
        // In `state.items.sort()` it is the property that must be copied.
        let sites = sites.filter_map(|read| copy.ancestors(read).take_while(|&id| copy.is_path(id)).last());
        let mut ways: Vec<Placement> = sites.flat_map(|site| self.copy_at(site)).collect();

        let statements = copy.body().map_or(&[][..], |body| &copy[body].children);
        let Some(&first) = statements.get(copy.opening().len()).filter(|_| copy.is_function()) else { return ways };
        let deep = Envelope::call("structuredClone(", ")");
        let shallow = names.iter().flat_map(|&name| self.copiers(name).into_iter().map(move |copier| (name, copier)));
        for (name, copier) in shallow.chain(names.iter().map(|&name| (name, deep.clone()))) {
            let statement = format!("{} = {}", copy.text(name), copier.around(copy.text(name), TIGHTEST));
            ways.extend(self.put_statement(&statement, first, Beside::Before));
        }
        ways
    }

    /// Each place at which a variable's value goes into something else, or is given back.
    pub(super) fn copy_shared_values(&self) -> Vec<Placement> {
        let copy = self.copy;
        let is_handed_on = |&name: &NodeId| match copy.parent(name).kind {
            Syntax::Method | Syntax::Call | Syntax::Assign | Syntax::Declarator => copy.position(name) > 0,
            kind => matches!(kind, Syntax::Return | Syntax::Property | Syntax::Array | Syntax::Binary),
        };
        copy.all(Syntax::Name).filter(is_handed_on).flat_map(|site| self.copy_at(site)).collect()
    }

    /// A callback that a loop calls may add to the loop's list, or take from it.
    pub(super) fn walk_copies(&self) -> Vec<Placement> {
        let copy = self.copy;
        let walked_by_of = copy.all(Syntax::Loop).filter(|&id| copy[id].label == "of").map(|id| copy[id].children[1]);
        let methods = copy.all(Syntax::Method).filter(|&id| matches!(&*copy[id].label, "forEach" | "map"));
        let lists = walked_by_of.chain(methods.map(|id| copy[id].children[0])).filter(|&list| self.can_surround(list));
        let counting = copy.all(Syntax::Loop).filter(|&id| matches!(&*copy[id].label, "for" | "while"));
        lists
            .map(|list| self.surround(list, &list_copier()))
            .chain(counting.filter_map(|id| self.count_through_copy(id)))
            .collect()
    }

    /// `const snapshot = [...list]` above a loop that reads `list[index]`.
    fn count_through_copy(&self, round: NodeId) -> Option<Placement> {
        let copy = self.copy;
        let indexed = copy.subtree(round).filter(|&id| copy[id].kind == Syntax::Index).map(|id| copy[id].children[0]);
        let list = indexed.into_iter().find(|&list| !copy.subtree(list).any(|id| copy[id].kind == Syntax::Method))?;
        let name = Some("snapshot").filter(|name| !copy.source(round).contains(name))?;
        let declaration = self.declare_constant(name, &list_copier().around(copy.text(list), TIGHTEST), round)?;
        let reads = copy.reads(list).into_iter().filter(|&read| copy.holds(round, read));
        Some(reads.map(|read| self.put(read, copy[read].range, name)).chain([declaration]).collect())
    }

    fn copy_at(&self, site: NodeId) -> Vec<Placement> {
        let copiers = self.copiers(site).into_iter().filter(|_| self.can_surround(site));
        // A statement cannot start with a bracket where there are no semicolons, and its copy would be thrown away.
        let starts_statement = self.copy.statement_around(site).is_some_and(|statement| {
            self.copy[statement].kind == Syntax::Effect
                && self.copy[statement].range.start == self.copy[site].range.start
        });
        copiers.filter(|_| !starts_statement).map(|copier| self.surround(site, &copier)).collect()
    }

    /// The ways to make a shallow copy of a value, by what is known of it.
    fn copiers(&self, value: NodeId) -> Vec<Envelope> {
        let (record, date) = (Envelope::new("{ ...", " }", RECEIVER, TIGHTEST), Envelope::call("new Date(", ")"));
        match self.copy.value_kind(value) {
            Some(ValueKind::List) => vec![list_copier()],
            Some(ValueKind::Date) => vec![date],
            Some(_) => Vec::new(),
            None => vec![list_copier(), record, date],
        }
    }
}

fn list_copier() -> Envelope {
    Envelope::new("[...", "]", RECEIVER, TIGHTEST)
}

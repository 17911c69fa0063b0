//! Carries the operations that a fix puts around a value, such as `Math.abs(…)` or `.normalize("NFD")`.

use super::variables::is_same_operation;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, Syntax};
use crate::relay::transplant::values::ValueKind;

/// At how many places a whole wrapper is tried, and at how many each part of it.
const MOST_SITES: usize = 8;
const MOST_SITES_OF_A_PART: usize = 2;

/// A longer run of new operations is a rewrite, whose parts mean nothing alone.
const MOST_PARTED: usize = 4;

/// The fixed source's code from one node down to another, which it leaves out.
#[derive(Clone, Copy, PartialEq)]
struct Wrapper {
    outer: NodeId,
    core: NodeId,
}

impl CodeTree {
    /// The value that an operation works on, as against its settings.
    pub fn main_operand(&self, id: NodeId) -> Option<NodeId> {
        let operands = match (self[id].kind, &self[id].children[..]) {
            (Syntax::Array, &[spread]) if self[spread].label == "..." => &self[spread].children[..],
            (Syntax::Call, [_, arguments @ ..]) => arguments,
            (Syntax::Binary, _) if self.is_comparison(id) || self[id].label == "&&" => return None,
            (Syntax::Method | Syntax::Member | Syntax::Index | Syntax::Binary | Syntax::Template, operands) => operands,
            _ => return None,
        };
        operands.iter().copied().find(|&operand| self.is_expression(operand) && self.varies(operand))
    }

    /// The operations that take a value, each with whether it is their first operand.
    fn consumers(&self, id: NodeId) -> Vec<(&str, bool)> {
        let reads = match self.parent(id).kind {
            Syntax::Declarator => self.reads(self.parent(id).children[0]),
            _ => vec![id],
        };
        let consumer = |read: NodeId| {
            let operation = self.operation(self[read].parent);
            (operation, operation == "+" || self.position(read) == 0)
        };
        reads.into_iter().map(consumer).filter(|(operation, _)| !operation.is_empty()).collect()
    }
}

impl Transplant<'_> {
    /// For each run of new operations, the ways to put it around a value of the copy.
    pub(super) fn place_wrappers(&self) -> Vec<Vec<Placement>> {
        let mut runs: Vec<Vec<Wrapper>> = (1..self.after.nodes.len()).map(|id| self.run_from(id)).collect();
        let inner: Vec<Wrapper> = runs.iter().flat_map(|run| run.iter().skip(1).copied()).collect();
        runs.retain(|run| run.first().is_some_and(|first| !inner.contains(first)));
        runs.iter().map(|run| self.place_run(run)).collect()
    }

    /// The new operations that lead down from a node, the outermost first.
    fn run_from(&self, id: NodeId) -> Vec<Wrapper> {
        let after = self.after;
        let link = |outer: NodeId| {
            let is_new = self.is_added(outer) && !self.has_own_template(outer) || self.is_moved(outer);
            let core = after.main_operand(outer).filter(|_| is_new)?;
            let is_test = after.value_kind(outer) == Some(ValueKind::Truth);
            (!is_test && !self.is_in_new_test(outer)).then_some(Wrapper { outer, core })
        };
        let next = |last: &Wrapper| match after.definition(last.core) {
            Some(value) if self.new_name(value).is_some() && after.reads(last.core).len() == 1 => link(value),
            _ => link(last.core),
        };
        std::iter::successors(link(id), next).take(after.nodes.len()).collect()
    }

    /// Whether the fix made one more of an operation, and this is it.
    fn is_added(&self, new: NodeId) -> bool {
        let (kind, operation) = (self.after[new].kind, self.after.operation(new));
        let count = |tree: &CodeTree| {
            (1..tree.nodes.len()).filter(|&id| tree[id].kind == kind && tree.operation(id) == operation).count()
        };
        // A call whose arguments the fix changed is new to a copy that has none like it.
        let is_changed = || {
            kind == Syntax::Method
                && self.after[new].children[1..]
                    .iter()
                    .any(|&argument| self.after.is_literal(argument) && self.fix.is_new(argument))
        };
        count(self.after) > count(self.before) && self.fix.is_new(new) || count(self.copy) == 0 && is_changed()
    }

    /// What a new `if` works out for its test changes no value that the old code had.
    fn is_in_new_test(&self, id: NodeId) -> bool {
        let after = self.after;
        after.ancestors(id).any(|test| {
            after.parent(test).kind == Syntax::If && after.position(test) == 0 && self.fix.is_new(after[test].parent)
        })
    }

    /// Whether it bounds an index or works on a list of characters, which takes more than a wrapper.
    fn has_own_template(&self, new: NodeId) -> bool {
        let after = self.after;
        match after.operation(new) {
            "min" | "max" => after.lookups().iter().any(|lookup| after.ingredients_of(lookup.index).contains(&new)),
            operation => self.character_list().is_some_and(|(list, _)| after.holds(list, new) || operation == "join"),
        }
    }

    fn place_run(&self, run: &[Wrapper]) -> Vec<Placement> {
        let whole = Wrapper { outer: run[0].outer, core: run[run.len() - 1].core };
        let sizes = (1..run.len()).filter(|_| run.len() <= MOST_PARTED);
        let parts: Vec<Wrapper> = (sizes.flat_map(|size| run.windows(size).rev()))
            .map(|part| Wrapper { outer: part[0].outer, core: part[part.len() - 1].core })
            .filter(|&part| self.keeps_kind(part))
            .collect();
        let at = |wrapper: Wrapper, site: NodeId| {
            self.surround_or_chain(site, &self.envelope(wrapper.outer, wrapper.core, site)?)
        };
        let sites = self.sites(whole);
        let mut ways = self.wrap_compared(whole);
        for (rank, &site) in sites.iter().take(MOST_SITES).enumerate() {
            ways.extend(parts.iter().filter(|_| rank < MOST_SITES_OF_A_PART).filter_map(|&part| at(part, site)));
            ways.extend(at(whole, site));
            if rank == 0 {
                let groups = self.groups(whole, &sites).into_iter();
                ways.extend(
                    groups.filter_map(|group| {
                        group.into_iter().map(|site| at(whole, site)).collect::<Option<Placement>>()
                    }),
                );
                ways.extend(self.wrap_inputs(whole));
                ways.extend(self.recomposed(whole, site));
            }
        }
        ways
    }

    /// A wrapper that takes letters apart, with a call that puts together what is left. A copy that treats each
    /// character alone would else see one syllable as three.
    fn recomposed(&self, wrapper: Wrapper, site: NodeId) -> Option<Placement> {
        let after = self.after;
        let decomposes =
            |id: NodeId| after.parent(id).label == "normalize" && matches!(&*after[id].label, "NFD" | "NFKD");
        after.subtree(wrapper.outer).find(|&id| decomposes(id) && !after.holds(wrapper.core, id))?;
        let mut envelope = self.envelope(wrapper.outer, wrapper.core, site)?;
        envelope.tail += &self.chained(site, &format!(".normalize({})", Style::at(self.copy, site).string("NFC"))).tail;
        self.surround_or_chain(site, &envelope)
    }

    /// For a wrapper whose result is only compared: around each value that is compared with a number.
    fn wrap_compared(&self, wrapper: Wrapper) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let consumers = after.consumers(wrapper.outer);
        let is_comparison = |operator: &str| is_same_operation("<", operator) || matches!(operator, "===" | "!==");
        if consumers.is_empty() || !consumers.iter().all(|consumer| is_comparison(consumer.0)) {
            return Vec::new();
        }
        let is_compared = |&read: &NodeId| {
            let other = copy.parent(read).children.iter().find(|&&other| other != read);
            copy.is_comparison(copy[read].parent) && other.is_some_and(|&other| copy.number(other).is_some())
        };
        let wrap = |own: NodeId| {
            let reads: Vec<NodeId> = copy.reads(own).into_iter().filter(is_compared).collect();
            self.surround_all(&reads, &self.envelope(wrapper.outer, wrapper.core, *reads.first()?)?)
        };
        self.stand_ins(wrapper.core).into_iter().filter_map(wrap).collect()
    }

    /// Whether what it gives can stand wherever what it takes could.
    fn keeps_kind(&self, wrapper: Wrapper) -> bool {
        let after = self.after;
        let taken = after.used_as(wrapper.core).or_else(|| after.value_kind(wrapper.core));
        taken.is_none() || after.value_kind(wrapper.outer).is_none_or(|given| Some(given) == taken)
    }

    /// The copy's expressions that a wrapper could go around, the likeliest first.
    fn sites(&self, wrapper: Wrapper) -> Vec<NodeId> {
        let (after, copy) = (self.after, self.copy);
        let wanted = after.used_as(wrapper.core).or_else(|| after.value_kind(wrapper.core));
        let likeness = |site: NodeId| {
            let kind = copy.value_kind(site);
            let parent = copy.parent(site);
            let is_named = matches!(copy[site].kind, Syntax::Name | Syntax::Member);
            let is_tested = matches!(parent.kind, Syntax::If | Syntax::Conditional) && copy.position(site) == 0
                || matches!(&*parent.label, "typeof" | "!" | "&&" | "==" | "!=" | "===" | "!==")
                || copy.is_alternative(site) && is_named;
            let is_sequence = copy.reads(site).iter().any(|&read| {
                copy.position(read) == 0 && matches!(copy.operation(copy[read].parent), "length" | "slice")
            });
            let is_other_kind = wanted.is_some() && kind.is_some() && kind != wanted
                || wanted == Some(ValueKind::Number) && is_sequence;
            let is_converted = wanted == Some(ValueKind::Text) && copy.is_converted(site);
            let fits =
                self.keeps_kind(wrapper) || self.has_same_consumer(wrapper, site) && (kind.is_some() || is_named);
            if is_tested || is_other_kind || is_converted || !fits {
                return 0;
            }
            let same_producer = is_same_operation(after.producer(wrapper.core), copy.producer(site));
            2 * usize::from(same_producer)
                + 2 * usize::from(self.has_same_consumer(wrapper, site))
                + usize::from(wanted.is_some() && kind == wanted)
        };
        let sites = (1..copy.nodes.len()).filter(|&site| self.is_plain_value(site) && copy.varies(site));
        let mut ranked: Vec<(usize, NodeId)> = sites.map(|site| (likeness(site), site)).filter(|it| it.0 > 0).collect();
        ranked.sort_by_key(|&(likeness, site)| (std::cmp::Reverse(likeness), copy[site].file, copy[site].range.end));
        ranked.into_iter().map(|(_, site)| site).collect()
    }

    fn has_same_consumer(&self, wrapper: Wrapper, site: NodeId) -> bool {
        let own = self.copy.consumers(site);
        let is_shared =
            |source: &(&str, bool)| own.iter().any(|it| is_same_operation(source.0, it.0) && source.1 == it.1);
        self.after.consumers(wrapper.outer).iter().any(is_shared)
    }

    /// Places that need the wrapper together, since they do the same in different branches.
    fn groups(&self, wrapper: Wrapper, sites: &[NodeId]) -> Vec<Vec<NodeId>> {
        let (after, copy) = (self.after, self.copy);
        let is_made_alike = |site: NodeId| {
            is_same_operation(after.producer(wrapper.core), copy.producer(site)) && copy.definition(site).is_none()
        };
        let like_first = |site: NodeId| copy.consumers(site) == copy.consumers(sites[0]);
        let tests: [&dyn Fn(NodeId) -> bool; 3] = [
            &|site| is_made_alike(site) && like_first(site),
            &|site| is_made_alike(site) && self.has_same_consumer(wrapper, site),
            &|site| is_made_alike(site) && !copy.producer(site).is_empty(),
        ];
        let mut groups =
            tests.map(|test| sites.iter().copied().filter(|&site| test(site)).collect::<Vec<_>>()).to_vec();
        // The first of several fields is often written otherwise, as the hours of a clock are.
        let is_field = |&site: &NodeId| {
            self.has_same_consumer(wrapper, site) && copy.value_kind(site) == after.value_kind(wrapper.core)
        };
        let mut fields: Vec<NodeId> = sites.iter().copied().filter(is_field).collect();
        fields.retain(|&site| copy.parent(site).kind != Syntax::Declarator);
        fields.sort();
        groups.extend([fields.clone(), fields.into_iter().skip(1).collect()]);
        groups.retain(|group| group.len() > 1);
        groups
    }

    /// Wraps an input once, for all its uses.
    fn wrap_inputs(&self, wrapper: Wrapper) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let wrap = |input: NodeId| {
            let reads = copy.reads(input);
            let is_present = !reads.iter().any(|&read| copy.is_alternative(read) || copy.is_converted(read));
            let envelope = self
                .envelope(wrapper.outer, wrapper.core, input)
                .filter(|_| reads.len() > 1 && is_present && self.keeps_kind(wrapper))?;
            let Some(&statement) = copy.statements_after_refusals(*reads.last()?).first() else {
                return self.surround_all(&reads, &envelope);
            };
            match self.new_name(wrapper.outer) {
                Some(name) if copy.symbol(input).is_none_or(|symbol| !symbol.is_assigned) => {
                    self.prepare(&copy.reads_from(statement, &reads), &envelope, name, statement)
                }
                _ if copy.symbol(input).is_none_or(|symbol| symbol.scope == ROOT) => {
                    self.surround_all(&reads, &envelope)
                }
                _ => self.reassign(input, &envelope, statement),
            }
        };
        let is_input = |&own: &NodeId| after.producer(wrapper.core).is_empty() && copy.producer(own).is_empty();
        self.stand_ins(wrapper.core).into_iter().filter(is_input).filter_map(wrap).collect()
    }
}

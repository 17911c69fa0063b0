//! Moves a rounding from a remainder to the whole that is split, so that the remainder cannot round up to its modulus.

use super::quantities::{Quantity, Rounding};
use super::writing::{CONDITIONAL, Envelope};
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, Syntax, TIGHTEST, operator_power, span};

/// With more uses than this, assigning the variable is a smaller change than giving each a new name.
const MOST_RENAMED: usize = 5;

impl Transplant<'_> {
    pub(super) fn round_once(&self) -> Vec<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let source_splits = |tree: &CodeTree| tree.quantities().iter().any(|quantity| quantity.is_split);
        if !source_splits(before) {
            return Vec::new();
        }
        let mut splits = copy.quantities();
        splits.retain(|quantity| quantity.is_split && copy.reads(quantity.value).len() > 1);
        let mut ways = Vec::new();
        if (1..after.nodes.len()).all(|id| after.rounding(id).is_none()) {
            ways.push(splits.iter().map(|split| self.round_down(split.rounding)).collect());
        }
        // The finest rounding is the one that may serve the whole function.
        splits.sort_by(|a, b| a.step().partial_cmp(&b.step()).unwrap_or(std::cmp::Ordering::Equal));
        ways.extend(splits.iter().flat_map(|split| self.round_early(split).unwrap_or_default()));
        ways.extend(splits.iter().map(|split| self.round_in_branch(split)).collect::<Option<Placement>>());
        ways.extend(splits.iter().filter_map(|split| self.round_if_large(split)));
        ways.extend(splits.iter().filter_map(|split| self.round_if_small(split)));
        ways
    }

    /// The whole rounded only from where it can reach the modulus, as in `if (seconds >= 59.95)`. This is for a copy that
    /// shows more digits below that, or that tells a small amount from none.
    fn round_if_large(&self, split: &Quantity) -> Option<Placement> {
        let (copy, reads) = (self.copy, self.copy.reads(split.value));
        let steps = copy.quantities().into_iter().filter(|it| reads.contains(&it.value)).filter_map(|it| it.step());
        let uses = copy.symbol(split.value).map_or(&reads, |symbol| &symbol.mentions);
        let operator = |id: NodeId| copy.parent(id).label.trim_end_matches('=');
        let moduli =
            uses.iter().filter(|&&id| operator(id) == "%").filter_map(|&id| copy.number(copy.parent(id).children[1]));
        let (modulus, finest) = (moduli.reduce(f64::min)?, steps.reduce(f64::min)?);
        let limit = modulus - finest / 2.0;
        let first_use = *uses.iter().find(|&&id| matches!(operator(id), "%" | "/"))?;
        let mut statements = copy.statements_before(first_use).into_iter();
        let statement = statements.rfind(|&it| copy.holds(copy[it].parent, *uses.last().unwrap_or(&first_use)))?;
        let (name, rounder) = (copy.text(split.value), self.rounder(split)?);
        if copy.symbol(split.value).is_some_and(|symbol| symbol.is_assigned) {
            let assignment = format!("{name} = {}", rounder.around(name, TIGHTEST));
            let tested = if split.step() == Some(finest) { format!("{name} % {modulus}") } else { name.to_owned() };
            return self.put_if(&format!("{tested} >= {limit}"), &assignment, statement, Beside::Before);
        }
        let envelope =
            Envelope { head: format!("{name} < {limit} ? {name} : {}", rounder.head), power: CONDITIONAL, ..rounder };
        // A lower threshold, with a rounding after it, reads better where it will do.
        let way = self.prepare(&copy.reads_from(statement, &reads), &envelope, "rounded", statement)?;
        Some(Placement { is_clumsy: true, ..way })
    }

    /// The whole rounded only below the copy's last threshold. This is for a copy that rounds down from there on.
    fn round_if_small(&self, split: &Quantity) -> Option<Placement> {
        let (copy, reads) = (self.copy, self.copy.reads(split.value));
        let threshold = |read: NodeId| {
            let &other = copy.parent(read).children.get(1).filter(|_| copy.is_comparison(copy[read].parent))?;
            Some((read, other, copy.number(other)?))
        };
        let tests: Vec<(NodeId, NodeId, f64)> = reads.iter().filter_map(|&read| threshold(read)).collect();
        let &(_, limit, _) = tests.iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        let mut statements = copy.statements_after_refusals(tests[0].0).into_iter();
        let statement = statements.rfind(|&it| copy.holds(copy[it].parent, reads[reads.len() - 1]))?;
        let (name, limit, rounder) = (copy.text(split.value), copy.text(limit), self.rounder(split)?);
        let (head, tail) = (format!("{name} < {limit} ? {}", rounder.head), format!("{} : {name}", rounder.tail));
        let reads = copy.reads_from(statement, &reads);
        let way =
            self.prepare(&reads, &Envelope { head, tail, power: CONDITIONAL, ..rounder }, "rounded", statement)?;
        Some(Placement { is_clumsy: true, ..way.and(self.drop_roundings(split, &reads)) })
    }

    fn round_down(&self, rounding: Rounding) -> Placement {
        let (copy, call) = (self.copy, &self.copy[rounding.call]);
        if copy.is_math(rounding.call) {
            return self.put(rounding.call, call.mark, "floor");
        }
        let floored = self.surround(rounding.operand, &Envelope::call("Math.floor(", ")"));
        // In a template it becomes a string anyway. Elsewhere, other code may rely on its being one.
        if copy.parent(rounding.call).kind != Syntax::Template {
            return floored;
        }
        floored.and(self.put(rounding.call, span(copy[rounding.operand].outer.end, call.range.end), ""))
    }

    /// The whole rounded where it is made, or else before each statement that leads to the split.
    fn round_early(&self, split: &Quantity) -> Option<Vec<Placement>> {
        let (copy, whole) = (self.copy, split.value);
        let (envelope, all_reads) = (self.rounder(split)?, copy.reads(whole));
        let mut ways = Vec::new();
        if let Some(value) = copy.initial_value(whole).filter(|&value| copy.varies(value) && self.can_surround(value)) {
            ways.push(self.surround(value, &envelope).and(self.drop_roundings(split, &all_reads)));
        }
        let statements = copy.statements_after_refusals(whole);
        let is_assigned = copy.symbol(whole).is_some_and(|symbol| symbol.is_assigned);
        for (index, &statement) in statements.iter().enumerate() {
            let reads = copy.reads_from(statement, &all_reads);
            let is_needless = statements.get(index + 1).is_some_and(|&next| copy.reads_from(next, &all_reads) == reads);
            if reads.len() < 2 || is_needless && !is_assigned {
                continue;
            }
            let is_reassigned = is_assigned || reads.len() > MOST_RENAMED && copy.definition(whole).is_none();
            let way = (is_reassigned.then(|| self.reassign(whole, &envelope, statement)).flatten())
                .or_else(|| {
                    let (counter, rest) = self.count_steps(split, &reads)?;
                    Some(self.prepare(&reads, &counter, "total", statement)?.and(rest))
                })
                .or_else(|| self.prepare(&reads, &envelope, "rounded", statement));
            ways.extend(way.map(|way| way.and(self.drop_roundings(split, &reads))));
        }
        if statements.is_empty() {
            ways.extend(self.round_each(split, &all_reads));
        }
        ways.extend(self.round_in_branch(split));
        Some(ways)
    }

    /// The whole rounded at each use in the branch that splits it, for a copy whose other branches round otherwise.
    fn round_in_branch(&self, split: &Quantity) -> Option<Placement> {
        let copy = self.copy;
        let mut reads = copy.reads(split.value);
        reads.retain(|&read| copy.branch(read) == copy.branch(split.value) && !copy.is_comparison(copy[read].parent));
        self.round_each(split, &reads)
    }

    fn round_each(&self, split: &Quantity, reads: &[NodeId]) -> Option<Placement> {
        let (envelope, rest) =
            self.count_steps(split, reads).or_else(|| Some((self.rounder(split)?, Placement::default())))?;
        Some(self.surround_all(reads, &envelope)?.and(rest).and(self.drop_roundings(split, reads)))
    }

    /// Rounds a quantity to a count of its steps, such as seconds for milliseconds; and what that makes of the
    /// constants that it meets.
    fn count_steps(&self, split: &Quantity, reads: &[NodeId]) -> Option<(Envelope, Placement)> {
        let (copy, step) = (self.copy, split.step().filter(|&step| step > 1.0 && step == split.divisor)?);
        let mut rest = Placement::default();
        for &read in reads {
            let mut value = read;
            loop {
                let (operation, node) = (copy[value].parent, copy.parent(value));
                let is_known = matches!(&*node.label, "%" | "/") || copy.is_comparison(operation);
                let &constant = node
                    .children
                    .get(1)
                    .filter(|&&it| is_known && copy.subtree(it).all(|id| copy[id].symbol.is_none()))?;
                let steps = Some(copy.number(constant)? / step).filter(|steps| steps.fract() == 0.0)?;
                rest = rest.and(match &*node.label {
                    "/" if steps == 1.0 => self.unwrap(operation, value),
                    _ => self.put(constant, copy[constant].outer, steps.to_string()),
                });
                if node.label != "%" {
                    break;
                }
                value = operation;
            }
        }
        let rounder = self.rounder(split)?;
        let tail = rounder.tail[..=rounder.tail.rfind(") * ")?].to_owned();
        Some((Envelope { tail, power: TIGHTEST, ..rounder }, rest))
    }

    /// Rounds a quantity to its step, and keeps its unit.
    fn rounder(&self, split: &Quantity) -> Option<Envelope> {
        let (copy, step) = (self.copy, split.step()?);
        let function = if copy[split.rounding.call].label == "ceil" { "Math.ceil(" } else { "Math.round(" };
        if step == 1.0 {
            return Some(Envelope::call(function, ")"));
        }
        let tail = if step > 1.0 {
            let written = split.written_divisor.filter(|&divisor| copy.number(divisor) == Some(step));
            let is_in_reach = |&divisor: &NodeId| copy.symbol(divisor).is_none_or(|it| it.scope == ROOT);
            let step = written
                .filter(is_in_reach)
                .map_or(step.to_string(), |divisor| self.operand(divisor, operator_power("**")));
            format!(" / {step}) * {step}")
        } else {
            format!(" * {0}) / {0}", step.recip().round())
        };
        Some(Envelope::new(function, tail, operator_power("*"), operator_power("*")))
    }

    /// Takes out the roundings that have nothing left to do once these reads are rounded.
    fn drop_roundings(&self, split: &Quantity, reads: &[NodeId]) -> Placement {
        let copy = self.copy;
        let is_idle = |other: &Quantity| {
            // A step below one is not exact in binary, so what follows must still be rounded.
            let is_same = other.step() == split.step() && other.step() >= Some(1.0) && other.factor == 1.0;
            is_same && reads.contains(&other.value) && copy.is_math(other.rounding.call)
        };
        let idle = copy.quantities().into_iter().filter(is_idle);
        idle.map(|other| self.unwrap(other.rounding.call, other.rounding.operand)).collect()
    }
}

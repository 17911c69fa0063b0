//! Carries a new step that changes one value under a condition, such as `if (/^=/.test(text)) text = "'" + text`.

use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::literal::content;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, ROOT, Syntax};
use crate::relay::transplant::values::ValueKind;

/// Before how many statements a step is tried, and around how many expressions.
const MOST_PLACES: usize = 3;
const MOST_SITES: usize = 8;

impl Transplant<'_> {
    /// For each new step, the ways to take it in the copy.
    pub(super) fn place_statements(&self) -> Vec<Vec<Placement>> {
        let after = self.after;
        let place = |new: NodeId| {
            let subject = self.subject_of(new)?;
            let assigns = after.subtree(new).any(|id| after[id].is_target && after[id].symbol == after[subject].symbol);
            let is_choice = after[new].kind == Syntax::Conditional && after.parent(new).kind != Syntax::Assign;
            let mut ways = Vec::new();
            for own in self.stand_ins(subject) {
                if after[new].kind == Syntax::If && assigns {
                    ways.extend(self.step_before_uses(new, subject, own).unwrap_or_default());
                } else if is_choice {
                    ways.extend(self.choice_before_uses(new, subject, own).unwrap_or_default());
                }
            }
            if after[new].kind == Syntax::If && assigns {
                ways.extend(self.step_on_unnamed(new, subject));
            }
            ways.extend(self.prefix_by_replacing(new).unwrap_or_default());
            Some(ways)
        };
        let is_new = |&id: &NodeId| {
            matches!(after[id].kind, Syntax::If | Syntax::Conditional) && self.fix.is_new_code(after[id].children[0])
        };
        (1..after.nodes.len()).filter(is_new).filter_map(place).collect()
    }

    /// The statements that use a variable, if it holds what the source's holds.
    fn users(&self, subject: NodeId, own: NodeId) -> Option<Vec<NodeId>> {
        let copy = self.copy;
        let reads = copy.reads(own);
        let mut statements = copy.statements_after_refusals(*reads.last()?);
        statements.retain(|&statement| reads.iter().any(|&read| copy.holds(statement, read)));
        statements.truncate(MOST_PLACES);
        (copy.value_kind(own) == self.after.value_kind(subject)).then_some(statements)
    }

    fn step_before_uses(&self, new: NodeId, subject: NodeId, own: NodeId) -> Option<Vec<Placement>> {
        let copy = self.copy;
        let symbol = copy[own].symbol.filter(|&symbol| copy.symbols[symbol].scope != ROOT)?;
        let renamed = (self.after[subject].symbol?, copy.text(own).to_owned());
        let insert = |statement: NodeId| {
            self.insert(Some(new), statement, Beside::Before, self.before.focus, |writer| {
                writer.renamed = Some(renamed.clone());
                writer.make_assignable(symbol);
                writer.statement(new)
            })
        };
        Some(self.users(subject, own)?.into_iter().filter_map(insert).collect())
    }

    /// Where the copy works out in place what the source has a variable for, it gets that variable and then the step.
    fn step_on_unnamed(&self, new: NodeId, subject: NodeId) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let own = self.unnamed_stand_in(subject)?;
        let statement = copy.statements_before(own).pop().filter(|&it| copy.is_always_reached(own, it))?;
        let name = self.unused_name(after.text(subject));
        let keyword = if Style::at(copy, own).is_modern { "let" } else { "var" };
        let declaration =
            self.put_statement(&format!("{keyword} {name} = {}", copy.text(own)), statement, Beside::Before)?;
        let step = self.insert(Some(new), statement, Beside::Before, self.before.focus, |writer| {
            writer.renamed = Some((after[subject].symbol?, name.clone()));
            writer.statement(new)
        })?;
        (!copy[statement].is_implicit).then(|| declaration.and(step).and(self.put(own, copy[own].range, name)))
    }

    /// `const safe = test(text) ? other : text`, for the uses that follow.
    fn choice_before_uses(&self, new: NodeId, subject: NodeId, own: NodeId) -> Option<Vec<Placement>> {
        let (copy, name) = (self.copy, self.new_name(new)?);
        let declare = |statement: NodeId| {
            let mut writer = self.writer_for(new, statement, self.after[subject].symbol, copy.text(own));
            let (value, name) = (writer.expression(new, 0)?, self.unused_name(name));

            let declaration = self.declare_constant(&name, &value, statement)?;
            let reads = copy.reads_from(statement, &copy.reads(own));
            let renamed = reads
                .into_iter()
                .map(|read| (!copy[read].is_implicit).then(|| self.put(read, copy[read].range, &name)));
            renamed.chain([Some(declaration), Some(writer.placement)]).collect::<Option<Placement>>()
        };
        Some(self.users(subject, own)?.into_iter().filter_map(declare).collect())
    }

    /// Text that is put in front when an anchored pattern matches is one call of `replace`, which needs no variable.
    fn prefix_by_replacing(&self, new: NodeId) -> Option<Vec<Placement>> {
        let (after, copy) = (self.after, self.copy);
        let &[test, branch, ..] = &after[new].children[..] else { return None };
        let pattern = after.resolved(*after[test].children.first().filter(|_| after.operation(test) == "test")?);
        let joined = after.subtree(branch).find(|&id| after.operation(id) == "+")?;
        let prefix = &after[after[joined].children[0]];
        if after[pattern].kind != Syntax::Regex
            || !content(after, pattern).0.starts_with('^')
            || prefix.kind != Syntax::Text
        {
            return None;
        }
        let replace = |site: NodeId| {
            let replacement = Style::at(copy, site).string(&format!("{}$&", prefix.label.replace('$', "$$")));
            self.surround(site, &self.chained(site, &format!(".replace({}, {replacement})", after.text(pattern))))
        };
        let is_site = |&site: &NodeId| {
            self.can_surround(site)
                && copy.varies(site)
                && !copy.is_converted(site)
                && copy.value_kind(site) == Some(ValueKind::Text)
        };
        let mut sites: Vec<NodeId> = (1..copy.nodes.len()).filter(is_site).collect();
        sites.sort_by_key(|&site| (copy[site].file, copy[site].range.end));
        Some(sites.into_iter().take(MOST_SITES).map(replace).collect())
    }
}

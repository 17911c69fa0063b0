//! Carries one change of the source to its place in the copy.

use super::changes::FixChange;
use super::edit::Edit;
use super::literal;
use super::matching::{ALIKE_ANYWHERE, Matching};
use super::style::{Style, indent_at, starts_line};
use super::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax, mirrored, negated, operator_power, span};
use super::values::ValueKind;
use super::writer::{CORE, CodeWriter};
use crate::syntax::Range;
use crate::witness::Nature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approach {
    /// What the fix declares is declared in the copy too.
    Declaring,
    /// A constant of the fix is written out where it is used.
    Inlining,
    /// The fixed body keeps its own variables.
    Graft,
}

#[derive(Clone, Copy)]
pub struct Transplant<'a> {
    pub before: &'a CodeTree,
    pub after: &'a CodeTree,
    pub copy: &'a CodeTree,
    /// From the source before the fix to the source after it.
    pub fix: &'a Matching<'a>,
    /// From the source before the fix to the copy.
    pub kin: &'a Matching<'a>,
    /// One level of the fixed source's indentation.
    pub source_unit: &'a str,
    pub nature: &'a Nature,
    pub approach: Approach,
    /// Variables of the fixed source that stand for these expressions of the copy, whatever the matching says.
    pub bound: &'a [(SymbolId, NodeId)],
}

/// Where an insertion goes among others at the same offset, from first to last. What is put around an expression is
/// ordered by its offset in the fixed source, which lies between `STATEMENT_BEFORE` and `ITEM`.
pub mod order {
    pub const OPENING: i64 = i64::MIN;
    /// Counted once more for each further file, since imports run before the code that imports them.
    pub const HELPER: i64 = -(1 << 44);
    pub const OWN_HELPER: i64 = -(1 << 43);
    pub const STATEMENT_BEFORE: i64 = -(1 << 40);
    pub const RETURN: i64 = -1;
    pub const ITEM: i64 = 1 << 32;
    pub const ALTERNATIVE: i64 = 1 << 33;
    pub const SEMICOLON: i64 = 1 << 39;
    pub const STATEMENT_AFTER: i64 = 1 << 40;
    pub const CLOSING: i64 = i64::MAX;
}

/// One way to make a change in the copy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub edits: Vec<Edit>,
    /// The names of the fixed source that it uses and the copy lacks.
    pub needs: Vec<SymbolId>,
    /// The code goes after the node that it is written at.
    pub follows_site: bool,
    /// It drops code that is the copy's own, so it may lose behaviour that no input shows.
    pub is_lossy: bool,
    /// It is hard to read, so a helper that does the same is better, though larger.
    pub is_clumsy: bool,
}

impl Placement {
    pub fn with(mut self, edits: impl IntoIterator<Item = Edit>) -> Placement {
        self.edits.extend(edits);
        self
    }

    pub fn and(mut self, other: Placement) -> Placement {
        self.needs.extend(other.needs);
        self.is_clumsy |= other.is_clumsy;
        self.with(other.edits)
    }
}

impl FromIterator<Placement> for Placement {
    fn from_iter<T: IntoIterator<Item = Placement>>(parts: T) -> Placement {
        parts.into_iter().fold(Placement::default(), Placement::and)
    }
}

impl Transplant<'_> {
    /// The ways to make a change, the likeliest first.
    pub fn place(&self, change: &FixChange) -> Vec<Placement> {
        let ways: Vec<Placement> = match *change {
            FixChange::Relabel { old, new } => {
                let places = self.places(old);
                let mut ways: Vec<_> = places.iter().filter_map(|&own| self.relabel(old, new, own)).collect();
                // A constant of the source may be written out at each of its uses.
                let everywhere = self.kin.partners[old].iter().filter_map(|&own| self.relabel(old, new, own));
                let twins = self.twins(old).filter_map(|own| self.relabel(old, new, own));
                ways.insert(0, Placement::default().with(everywhere.flat_map(|way| way.edits)));
                ways.push(Placement::default().with(twins.flat_map(|way| way.edits)));
                ways
            }
            FixChange::Replace { old, new, core } => {
                self.places(old).into_iter().filter_map(|own| self.replace(old, new, core, own)).collect()
            }
            FixChange::Splice { parent, at, ref old, ref new } => self.splice(parent, at, old, new),
        };
        self.weighed(ways)
    }

    /// Without the edits that change nothing, and with the lossy ways marked.
    pub fn weighed(&self, mut ways: Vec<Placement>) -> Vec<Placement> {
        for way in &mut ways {
            let text =
                |edit: &Edit| self.copy.modules.iter().find(|module| module.path == edit.file).map(|it| &it.text);
            way.edits.retain(|edit| text(edit).is_some_and(|text| text[edit.range.indexes()] != edit.text));
        }
        ways.retain(|way| !way.edits.is_empty());
        ways.iter_mut().for_each(|way| way.is_lossy = self.loses_code(&way.edits));

        ways.dedup();
        ways
    }

    /// Whether edits drop a test, a call or a literal of the copy that the source never had.
    fn loses_code(&self, edits: &[Edit]) -> bool {
        let copy = self.copy;
        let is_own = |&id: &NodeId| {
            let is_telling = copy.is_literal(id)
                || matches!(copy[id].kind, Syntax::Method | Syntax::Member | Syntax::Word | Syntax::Unary);
            is_telling && self.before.nodes.iter().all(|node| node.label != copy[id].label)
        };
        (1..copy.nodes.len()).filter(is_own).any(|id| {
            edits.iter().any(|edit| {
                let is_merged = edit.range == copy[id].range && self.kin.is_taken[id] && copy.is_literal(id);
                edit.file == copy.module(id).path
                    && edit.range.contains(copy[id].range)
                    && !is_merged
                    && !edit.text.contains(copy.text(id))
            })
        })
    }

    /// Ways to make a change to the condition of an early exit, for a copy whose own condition differs or is missing.
    pub fn widen_guard(&self, change: &FixChange) -> Option<Vec<Placement>> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let guard = before.ancestors(change.anchor()).find(|&id| before.is_statement(id))?;
        let test = before.guard_test(guard).filter(|&test| before.holds(test, change.anchor()))?;
        let new = self.fix.partner(guard).filter(|&new| after[new].kind == Syntax::If)?;
        let own = self.kin.partner(guard).filter(|&own| matches!(copy[own].kind, Syntax::If | Syntax::Conditional));
        let either = own
            .map(|own| copy[own].children[0])
            .filter(|&own| !self.kin.is_same(test, own) && copy.power(own) >= operator_power("||"));
        let either = either.and_then(|own| {
            let mut writer = CodeWriter::new(self, own, test, &after[new].children[..1]);
            let text = format!(
                "{0}||{0}{1}",
                writer.style.space(),
                writer.expression(after[new].children[0], operator_power("||"))?
            );
            Some(writer.placement.with([self.edit(
                own,
                span(copy[own].outer.end, copy[own].outer.end),
                text,
                order::ALTERNATIVE,
            )]))
        });
        let added = self.splice(before[guard].parent, before.position(guard) + 1, &[], &[new]);
        Some(either.into_iter().chain(added.into_iter().take(1)).collect())
    }

    /// The change of the smallest larger expression, for a copy that has nothing like the node that changed.
    pub fn widened(&self, change: &FixChange) -> Option<FixChange> {
        let mut around = self.before.ancestors(change.anchor()).skip(1).take_while(|&id| self.before.is_expression(id));
        let old = around.find(|&old| self.before[old].kind != Syntax::Function && !self.places(old).is_empty())?;
        Some(FixChange::Replace { old, new: self.fix.partner(old)?, core: None })
    }

    pub fn edit(&self, at: NodeId, range: Range, text: impl Into<String>, order: i64) -> Edit {
        Edit { file: self.copy.module(at).path.clone(), range, text: text.into(), order }
    }

    /// The nodes of the copy that may play the part of one of the source, the likeliest first.
    pub fn places(&self, old: NodeId) -> Vec<NodeId> {
        let (before, copy, kin) = (self.before, self.copy, self.kin);
        let mut places: Vec<NodeId> = kin.partner(old).into_iter().collect();
        if let Some(parent) = kin.partner(before[old].parent) {
            let pairs = kin.children(before[old].parent, parent).1;
            let paired = pairs.iter().find(|pair| pair.0 == old).map(|pair| pair.1);
            let is_alike = copy[parent].children.len() == before.parent(old).children.len();
            let opposite = copy[parent].children.get(before.position(old)).copied().filter(|own| {
                is_alike && pairs.iter().all(|pair| pair.1 != *own) && before.parent(old).kind != Syntax::Block
            });
            places.extend(paired.or(opposite).filter(|own| !places.contains(own)));
        }
        let context = |own: NodeId| {
            kin.likeness(old, own) + 0.5 * kin.likeness(before[old].parent.max(1), copy[own].parent.max(1))
        };
        let rivals = (1..copy.nodes.len()).filter(|own| {
            copy[*own].kind == before[old].kind && !places.contains(own) && kin.likeness(old, *own) > ALIKE_ANYWHERE
        });
        let rival =
            rivals.filter(|_| before[old].kind != Syntax::Name).max_by(|&a, &b| context(a).total_cmp(&context(b)));
        places.extend(rival);
        places.retain(|&own| {
            copy.is_expression(own) == before.is_expression(old) || copy.is_literal(own) && before.is_literal(old)
        });
        places
    }

    /// Everywhere that the copy has the very same literal.
    fn twins(&self, old: NodeId) -> impl Iterator<Item = NodeId> {
        (1..self.copy.nodes.len()).filter(move |&own| self.before.is_literal(old) && self.kin.is_same(old, own))
    }

    pub fn relabel(&self, old: NodeId, new: NodeId, own: NodeId) -> Option<Placement> {
        let own = self.copy.definition(own).unwrap_or(own);
        let is_constructed = self.before[old].kind == Syntax::Regex && self.copy[own].kind == Syntax::Call;
        let own =
            self.copy.subtree(own).find(|&id| is_constructed && literal::is_pattern(self.copy, id)).unwrap_or(own);
        let (from, to, node) = (&self.before[old], &self.after[new], &self.copy[own]);
        let (range, text) = match (from.kind, node.kind) {
            (Syntax::Text | Syntax::Regex, Syntax::Text | Syntax::Regex) => {
                (node.range, literal::merged((self.before, old), (self.after, new), (self.copy, own))?)
            }
            (Syntax::Number, Syntax::Number) => (node.range, Style::at(self.copy, own).number(self.after.text(new))),
            (Syntax::Binary, Syntax::Binary) => {
                let (mut from, mut to) = (&*from.label, &*to.label);
                if self.kin.is_crossed(old, own) {
                    (from, to) = (mirrored(from).unwrap_or(from), mirrored(to).unwrap_or(to));
                }
                if negated(from) == Some(&node.label) {
                    to = negated(to)?;
                }
                let regroups = node.children.iter().any(|&child| self.copy[child].kind == Syntax::Binary)
                    || operator_power(to) < self.copy.required_power(own);
                if regroups && operator_power(to) != operator_power(&node.label) || to.contains(char::is_alphabetic) {
                    return self.replace(old, new, None, own);
                }
                (node.mark, to.to_owned())
            }
            (Syntax::Method, Syntax::Method) | (Syntax::Member, Syntax::Member) | (Syntax::Assign, Syntax::Assign) => {
                (node.mark, to.label.clone())
            }
            _ if self.copy.is_expression(own) => {
                return self.replace(old, new, None, own);
            }
            _ => return None,
        };
        Some(Placement::default().with([self.edit(own, range, text, 0)]))
    }

    /// The parts of the new code that the old had too, each with the copy's own way to write it.
    pub fn holes(&self, old: &[NodeId], new: &[NodeId], own: &[NodeId]) -> Vec<(NodeId, NodeId)> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let is_whole =
            |id: NodeId| after[id].kind != Syntax::Name && (after.is_expression(id) || after.is_statement(id));
        let hole = |part: NodeId| {
            let same = old.iter().flat_map(|&old| before.subtree(old)).filter(|&old| self.fix.is_same(old, part));
            let mut same: Vec<NodeId> = same.collect();
            same.sort_by_key(|&old| !self.fix.partners[old].contains(&part));
            let fits = |&kept: &NodeId| {
                own.iter().any(|&own| copy.holds(own, kept))
                    && (copy.is_expression(kept), copy.is_statement(kept))
                        == (after.is_expression(part), after.is_statement(part))
                    && !copy[kept].is_implicit
                    && after.is_assigned_to(part) == copy.is_assigned_to(kept)
                    && (!after.is_literal(part)
                        || copy[kept].kind == after[part].kind
                        || copy[kept].kind == Syntax::Name)
            };
            Some((part, same.into_iter().flat_map(|old| self.places(old).into_iter().take(2)).find(fits)?))
        };
        new.iter().flat_map(|&new| after.subtree(new)).filter(|&part| is_whole(part)).filter_map(hole).collect()
    }

    pub fn replace(&self, old: NodeId, new: NodeId, core: Option<(NodeId, NodeId)>, own: NodeId) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        if self.before.is_statement(old) {
            return self.replace_statements(&[old], &[new], &[own]);
        }
        let is_other_role = copy.is_assigned_to(own) != self.before.is_assigned_to(old);
        if is_other_role || copy[own].is_implicit || copy.is_template_text(own) || after.is_template_text(new) {
            return None;
        }
        let mut writer = CodeWriter::new(self, own, old, &[new]);
        writer.holes = self.holes(&[old], &[new], &[own]);
        let kept = core.and_then(|(part, new_part)| {
            let mut places = if part == old { vec![own] } else { self.places(part) };
            places.sort_by_key(|&kept| std::cmp::Reverse(copy.subtree(kept).len()));
            Some((new_part, places.into_iter().find(|&kept| copy.holds(own, kept) && (kept != own || part == old))?))
        });
        let Some((new_part, kept)) = kept else {
            let text = writer.expression(new, copy.required_power(own))?;
            return Some(writer.placement.with([self.edit(own, copy[own].range, self.apart(own, text), 0)]));
        };

        let is_variable = matches!(copy[kept].kind, Syntax::Name | Syntax::Member);
        let may_be_other = copy.is_converted(kept) || is_variable && copy.is_alternative(kept);
        if may_be_other && after.used_as(new_part) == Some(ValueKind::Text) {
            return None;
        }

        // Types and needed parentheses belong to the part that stays.
        let is_parenthesised = copy.is_parenthesised(kept);
        let has_type = copy.has_type(kept);
        let needed = if new_part == new { copy.required_power(own) } else { after.required_power(new_part) };
        let is_loose = copy.power(kept) < needed || has_type && !copy[kept].is_target && needed > 2;
        let takes_outer = has_type || is_loose && is_parenthesised;
        let inner = if takes_outer { copy[kept].outer } else { copy[kept].range };
        let (whole, power) = match kept == own && takes_outer {
            true => (inner, copy.slot_power(own)),
            false => (copy[own].range, copy.required_power(own)),
        };
        writer.core = Some(new_part);
        let text = writer.expression(new, power)?;
        let (head, tail) = text.split_once(CORE)?;
        // A comment right after the part that stays is about the source's way to write that part.
        let comment = tail.trim_start().strip_prefix("/*").and_then(|comment| comment.split_once("*/"));
        let tail = comment.map_or(tail, |(_, rest)| rest);
        let (open, close) = if is_loose && !is_parenthesised { ("(", ")") } else { ("", "") };
        let head = self.apart(own, format!("{head}{open}"));
        let tail = format!("{close}{}", self.continued(kept, tail, &writer.style));
        writer.placement.edits.extend(self.parenthesise(copy[own].parent));
        let edits = [
            self.edit(own, span(whole.start, inner.start), head, after[new].range.start.into()),
            self.edit(own, span(inner.end, whole.end), tail, after[new].range.end.into()),
        ];
        Some(writer.placement.with(edits))
    }

    /// Keeps new text off a keyword that minified code has right before it.
    pub fn apart(&self, own: NodeId, text: String) -> String {
        let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
        let before = &self.copy.source(own)[..self.copy[own].range.start as usize];
        if before.ends_with(is_word) && text.starts_with(is_word) { format!(" {text}") } else { text }
    }

    /// Breaks the line before an added call or operand if, and only if, the copy's chain is written that way.
    pub fn continued(&self, kept: NodeId, tail: &str, style: &Style) -> String {
        let (copy, code) = (self.copy, tail.trim_start());
        let text = copy.source(kept);
        let mut links = [kept, copy[kept].parent].into_iter().filter(|&link| link != ROOT);
        if code.starts_with('.') {
            let dot = |link: NodeId| (copy[link].kind == Syntax::Method).then(|| copy[link].mark.start - 1);
            let broken = links.filter_map(dot).find(|&dot| starts_line(text, dot));
            let gap = broken.and_then(|dot| indent_at(text, dot)).map(|indent| format!("{}{indent}", style.newline));
            let is_link = |line: &str| line.trim_start().starts_with('.');
            let calls = code.split(style.newline).enumerate().map(|(index, line)| match index == 0 || is_link(line) {
                true => format!("{}{}", gap.as_deref().unwrap_or_default(), line.trim_start()),
                false => format!("{}{line}", style.newline),
            });
            return if code.contains("//") { tail.into() } else { calls.collect() };
        }
        let Some((operator, operand)) = code.split_at_checked(2).filter(|(it, _)| matches!(*it, "&&" | "||")) else {
            return tail.into();
        };
        let joint = links.find(|&link| copy[link].kind == Syntax::Binary && copy[link].label == operator).map(|link| {
            &text[copy[copy[link].children[0]].outer.end as usize..copy[copy[link].children[1]].outer.start as usize]
        });
        let plain = format!("{0}{operator}{0}", style.space());
        format!("{}{}", joint.filter(|joint| joint.trim() == operator).unwrap_or(&plain), operand.trim_start())
    }

    /// The copy's helper or constant that is the same as one of the fixed source, down to all that it uses.
    pub fn reusable(&self, symbol: SymbolId) -> Option<SymbolId> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let (mut pending, mut seen) = (vec![symbol], Vec::new());
        while let Some(next) = pending.pop() {
            let old = self.fix.origin(next)?;
            let own = *self.kin.symbols.get(&old).filter(|&&own| copy.symbols[own].scope == ROOT)?;
            match [&before.symbols[old], &after.symbols[next], &copy.symbols[own]].map(|symbol| symbol.value) {
                [Some(old), Some(new), Some(own)] if self.fix.is_same(old, new) && self.kin.is_same(old, own) => {
                    seen.push(next);
                    let used = after.subtree(new).filter_map(|id| after[id].symbol);
                    pending.extend(used.filter(|used| after.symbols[*used].scope == ROOT && !seen.contains(used)));
                }
                [None, None, None] => {}
                _ => return None,
            }
        }
        self.kin.symbols.get(&self.fix.origin(symbol)?).copied().filter(|_| after.symbols[symbol].scope == ROOT)
    }
}

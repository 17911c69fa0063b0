//! Carries what a fix is for, to a copy that has nothing like the code that it changed.

use super::changes::FixChange;
use super::lists::Beside;
use super::placement::{Placement, Transplant, order};
use super::style::line_end;
use super::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax, span};
use super::writer::{CORE, CodeWriter};
use crate::syntax::Range;

/// Each costs a run of the cases.
const MOST_INTENTS: usize = 16;

impl Transplant<'_> {
    /// Each way with its description.
    pub fn carry_intents(&self, changes: &[FixChange]) -> Vec<(&'static str, Placement)> {
        let inputs = 0..self.after.inputs.len();
        let prepared = inputs.flat_map(|index| self.prepare_input(index, changes).unwrap_or_default());
        let prepared = prepared.map(|way| ("converted an argument first, as the original fix does", way));
        let unconditional = self.drop_conditions().into_iter().map(|way| ("made an assignment unconditional", way));
        prepared.chain(unconditional).take(MOST_INTENTS).chain(self.remedies(changes)).collect()
    }

    /// The fix works on something made from an argument, such as a clone. The copy gets `date = new Date(date)`.
    fn prepare_input(&self, index: usize, changes: &[FixChange]) -> Option<Vec<Placement>> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let (old, input) = ((*before.inputs.get(index)?)?, after.inputs[index]?);
        let own = copy.symbols[(*copy.inputs.get(index)?)?].declaration?;
        let site = *copy[copy.body()?].children.get(copy.opening().len())?;
        let assign = |node: NodeId, value: &dyn Fn(&mut CodeWriter) -> Option<String>| {
            Transplant { bound: &[(input, own)], ..*self }.insert(
                Some(node),
                site,
                Beside::Before,
                before.focus,
                |writer| {
                    let (space, end) = (writer.style.space(), if writer.style.has_semicolons { ";" } else { "" });
                    Some(format!("{}{space}={space}{}{end}", copy.text(own), value(writer)?))
                },
            )
        };

        let replacements = changes.iter().filter_map(|change| match *change {
            FixChange::Replace { old: name, new, .. } if before[name].symbol == Some(old) => Some(new),
            _ => None,
        });
        let new_variables = (0..after.symbols.len()).filter(|&symbol| self.fix.origin(symbol).is_none());
        let is_made_of_input = |&value: &NodeId| {
            let variables = after.subtree(value).filter_map(|id| after[id].symbol);
            let variables: Vec<SymbolId> = variables.filter(|&it| after.symbols[it].scope != ROOT).collect();
            matches!(after[value].kind, Syntax::Call | Syntax::Method | Syntax::Array | Syntax::Object)
                && !variables.is_empty()
                && variables.iter().all(|&it| it == input)
        };
        let values = replacements.chain(new_variables.filter_map(|symbol| after.symbols[symbol].value));
        let written = values.filter(is_made_of_input).map(|value| assign(value, &|writer| writer.expression(value, 2)));

        let merged = merged_into_new_object(after, input).filter(|_| merged_into_new_object(before, old).is_none());
        let spread = |writer: &mut CodeWriter| Some(format!("{{{0}...{1}{0}}}", writer.style.space(), copy.text(own)));
        Some(written.chain(merged.map(|name| assign(name, &spread))).flatten().collect())
    }

    /// The fix sets a variable each time, and not only the first.
    fn drop_conditions(&self) -> Vec<Placement> {
        let count = |tree: &CodeTree| (1..tree.nodes.len()).filter_map(|id| unconditional(tree, id)).count();
        if count(self.after) >= count(self.before) {
            return Vec::new();
        }
        let found = (1..self.copy.nodes.len()).filter_map(|id| unconditional(self.copy, id));
        let edits = found.map(|(id, range, text)| self.edit(id, range, text, 0));
        edits.map(|edit| Placement::default().with([edit])).collect()
    }

    /// Each new `try` as a change of its own, for a fix that also rewrote what it put inside.
    pub fn new_tries(&self) -> Vec<FixChange> {
        let (Some(parent), Some(body)) = (self.before.body(), self.after.body()) else { return Vec::new() };
        let tries =
            self.after[body].children.iter().filter(|&&new| self.after[new].label == "try" && self.fix.is_new(new));
        let around_each = |&new: &NodeId| {
            let statements = self.before[parent].children.iter().enumerate();
            statements.map(move |(at, &old)| FixChange::Splice { parent, at, old: vec![old], new: vec![new] })
        };
        tries.flat_map(around_each).collect()
    }

    /// The fix puts `try` or `if` around the last statements of the function. The copy's own statements go inside it.
    pub fn wrap(&self, change: &FixChange) -> Option<Vec<Placement>> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let FixChange::Splice { parent, old, new, .. } = change else { return None };
        let (&first, &wrapper) = (old.first()?, new.first()?);
        let is_wrapper = after[wrapper].kind == Syntax::If || after[wrapper].label == "try";
        let block = *after[wrapper].children.iter().find(|&&id| after[id].kind == Syntax::Block && is_wrapper)?;
        let is_moved = |old: NodeId| self.fix.partner(old).is_some_and(|moved| after.holds(block, moved));
        let is_call = |old: NodeId| matches!(before[old].kind, Syntax::Call | Syntax::Method);
        before
            .subtree(first)
            .find(|&old| (old == first || is_call(old)) && is_moved(old) && Some(*parent) == before.body())?;
        let body = copy.body()?;
        let (statements, range) = (&copy[body].children, copy[*copy[body].children.last()?].range);
        let matched = self.statement_of(first).and_then(|own| statements.iter().find(|&&it| copy.holds(it, own)));
        let wrap_from = |&own: &NodeId| {
            let mut writer = CodeWriter::new(self, own, first, new);
            let mut edits = self.braces(body, &mut writer);
            writer.core = Some(block);
            let (line, style) = (writer.line_break(), writer.style.clone());
            let text = new.iter().map(|&new| writer.statement(new)).collect::<Option<Vec<_>>>()?.join(&line);
            let (head, tail) = text.split_once(CORE)?;
            let unit = if style.is_minified { "" } else { &style.unit };
            let (keyword, end) = match copy[own].is_implicit {
                true => ("return ", if style.has_semicolons { ";" } else { "" }),
                false => ("", ""),
            };
            let inside = span(copy[own].range.start, range.end);
            let (head, tail) = (format!("{head}{{{line}{unit}{keyword}"), format!("{end}{line}}}{tail}"));
            edits.push(self.edit(own, span(inside.start, inside.start), head, order::STATEMENT_BEFORE));
            edits.extend(self.indent_lines(body, inside, unit, order::STATEMENT_BEFORE));
            edits.push(self.edit(own, span(inside.end, inside.end), tail, order::STATEMENT_AFTER));
            Some(writer.placement.with(edits))
        };
        Some(matched.into_iter().chain(statements.get(copy.opening().len())).filter_map(wrap_from).collect())
    }
}

/// Where a variable is spread into an object, or is a source of `Object.assign`.
fn merged_into_new_object(tree: &CodeTree, symbol: SymbolId) -> Option<NodeId> {
    tree.symbols[symbol].mentions.iter().copied().find(|&name| match &*tree.parent(name).label {
        "..." => tree.parent(tree[name].parent).kind == Syntax::Object,
        label => label == "assign" && tree.position(name) > 1,
    })
}

/// For `a ??= b`, `a = a || b` and `if (…) a = b`: the text that makes it `a = b`, and where that goes.
fn unconditional(tree: &CodeTree, id: NodeId) -> Option<(NodeId, Range, &str)> {
    let &[target, value] = &tree[id].children[..] else { return None };
    let is_fallback = |id: NodeId| matches!(tree[id].label.trim_end_matches('='), "??" | "||");
    match (tree[id].kind, &tree[value].children[..]) {
        (Syntax::Assign, _) if is_fallback(id) => Some((id, tree[id].mark, "=")),
        (Syntax::Assign, &[left, right]) if is_fallback(value) && tree.text(left) == tree.text(target) => {
            Some((id, tree[value].range, &tree.source(id)[tree[right].outer.indexes()]))
        }
        (Syntax::If, &[only]) if tree[only].kind == Syntax::Effect && tree[only + 1].kind == Syntax::Assign => {
            let is_ended = tree.text(only).ends_with(';') || line_end(tree.source(id), tree[id].range.end).is_some();
            is_ended.then(|| (id, tree[id].range, tree.text(only)))
        }
        _ => None,
    }
}

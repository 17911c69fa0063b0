//! Reads inline code into a tree. A run of statements becomes a function, so that it matches the source part for part.

use std::sync::Arc;

use super::tree::{CodeTree, Node, NodeId, ROOT, Syntax, span};
use crate::syntax::outline::{TextPart, Unit, UnitKind};
use crate::syntax::{Ending, Module, Range, Reading};

/// The label of the function and the `return` that are made up for a run. Neither has text of its own.
pub const RUN: &str = "run";

impl CodeTree {
    /// Returns the parts of the file that it took.
    pub(super) fn add_inline(&mut self, module: &Arc<Module>, reading: &Reading) -> Vec<Range> {
        let (outline, parts) = (&module.outline, reading.parts(&module.outline));
        let Some(&first) = reading.statements.first() else {
            self.add_value(module, &reading.ending, ROOT);
            return parts;
        };
        let value = parts.get(reading.statements.len()).map(|&value| statement_around(module, value));
        let last = value.unwrap_or_else(|| whole_statement(module, outline.unit(reading.statements[parts.len() - 1])));
        let whole = span(whole_statement(module, outline.unit(first)).start, last.end);
        self.make_up(ROOT, Syntax::Function, RUN, whole, |tree, function| {
            tree.make_up(function, Syntax::Params, "", span(whole.start, whole.start), |_, _| {});
            tree.make_up(function, Syntax::Block, "", whole, |tree, block| {
                reading.statements.iter().for_each(|&id| tree.add_statement(module, outline.unit(id), block));
                if let Some(holder) = value {
                    tree.make_up(block, Syntax::Return, RUN, holder, |tree, id| {
                        tree.add_value(module, &reading.ending, id)
                    });
                }
            });
        });
        parts
    }

    fn add_statement(&mut self, module: &Arc<Module>, unit: &Unit, block: NodeId) {
        let (kind, label) = match unit.kind {
            UnitKind::Declarator(keyword) => (Syntax::Var, keyword),
            UnitKind::Expression => (Syntax::Effect, ""),
            _ => return self.add(module, unit.range, block),
        };
        self.make_up(block, kind, label, whole_statement(module, unit), |tree, id| tree.add(module, unit.range, id));
    }

    fn add_value(&mut self, module: &Arc<Module>, ending: &Ending, parent: NodeId) {
        match ending {
            Ending::Expression(range) => self.add(module, *range, parent),
            Ending::Text(parts) => self.add_text(module, parts, parent),
            Ending::Variable(_) | Ending::Returns => {}
        }
    }

    /// A template has literal text before, between and after its holes, even if that is empty.
    fn add_text(&mut self, module: &Arc<Module>, parts: &[TextPart], parent: NodeId) {
        let whole = span(parts[0].range.start, parts[parts.len() - 1].range.end);
        self.make_up(parent, Syntax::Template, "", whole, |tree, template| {
            tree.make_up(template, Syntax::Text, "", span(whole.start, whole.start), |_, _| {});
            for (index, hole) in parts.iter().enumerate().filter(|(_, part)| part.is_hole) {
                tree.add(module, hole.range, template);
                let literal = parts.get(index + 1).filter(|next| !next.is_hole);
                let range = literal.map_or(span(hole.range.end, hole.range.end), |literal| literal.range);
                tree.make_up(template, Syntax::Text, &module.text[range.indexes()], range, |_, _| {});
            }
        });
    }

    fn make_up(
        &mut self,
        parent: NodeId,
        kind: Syntax,
        label: &str,
        range: Range,
        fill: impl FnOnce(&mut Self, NodeId),
    ) {
        let id = self.nodes.len();
        self.nodes.push(Node { kind, label: label.into(), range, outer: range, parent, ..Node::default() });
        self.nodes[parent].children.push(id);
        fill(self, id);
        let end = self.nodes.len();
        (self.nodes[ROOT].end, self.nodes[id].end) = (end, end);
    }

    /// Makes one name of each input, such as `row.title`. Returns the names.
    pub(super) fn fold_inputs(&mut self, reading: &Reading) -> Vec<String> {
        for input in &reading.inputs {
            let is_mention = |node: &Node| input.places.contains(&node.range) || input.places.contains(&node.outer);
            let is_value = |id: NodeId| self.is_expression(id) && is_mention(&self[id]);
            for id in self.subtree(self.focus).filter(|&id| is_value(id)).collect::<Vec<_>>() {
                for inner in self.subtree(id) {
                    self.nodes[inner].kind = Syntax::Other;
                    self.nodes[inner].children.clear();
                }
                (self.nodes[id].kind, self.nodes[id].label) = (Syntax::Name, input.text.clone());
            }
        }
        reading.inputs.iter().map(|input| input.text.clone()).collect()
    }
}

/// A unit with the keyword before it and the semicolon after it, where it has those to itself.
fn whole_statement(module: &Module, unit: &Unit) -> Range {
    let (code, Range { start, end }) = (module.code(), unit.range);
    let (before, after) = (code[..start as usize].trim_end(), &code[end as usize..]);
    let head = match unit.kind {
        UnitKind::Declarator(keyword) => before.strip_suffix(keyword).map_or(start, |rest| rest.len() as u32),
        _ => start,
    };
    span(head, end + u32::from(unit.kind != UnitKind::Compound && after.starts_with(';')))
}

/// The innermost statement that holds a value.
fn statement_around(module: &Module, value: Range) -> Range {
    let is_statement = |unit: &&Unit| !matches!(unit.kind, UnitKind::Anonymous | UnitKind::Member { .. });
    let around = module.outline.units.iter().filter(is_statement).rfind(|unit| unit.range.contains(value));
    around.map_or(value, |unit| whole_statement(module, unit))
}

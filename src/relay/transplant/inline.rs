//! Reads inline code into a tree. A run of statements becomes a function, so that it matches the source part for part.

use std::sync::Arc;

use super::edit::Edit;
use super::helpers::times_named;
use super::tree::{CodeTree, Node, NodeId, ROOT, Syntax, span};
use crate::file_kind::extension;
use crate::syntax::outline::{TextPart, Unit, UnitKind};
use crate::syntax::{Ending, Module, Range, Reading};

/// The label of the function and the `return` that are made up for a run. Neither has text of its own.
pub const RUN: &str = "run";

impl CodeTree {
    /// Whether the focus is a whole function, with nothing around it that the tree leaves out.
    pub fn is_function(&self) -> bool {
        self[self.focus].kind == Syntax::Function && self[self.focus].label != RUN
    }

    /// Whether a `return` among the copy's statements gives the copy's result, and does not end the code around it.
    pub fn can_return(&self) -> bool {
        let is_own_return = |id: NodeId| {
            let function = self.ancestors(id).find(|&outer| self[outer].kind == Syntax::Function);
            self[id].kind == Syntax::Return && self[id].label != RUN && function == Some(self.focus)
        };
        self.is_function() || self.subtree(self.focus).any(is_own_return)
    }

    /// Whether an edit leaves alone all that lies between the parts of inline code, and suits the place of that code.
    pub fn admits(&self, edit: &Edit) -> bool {
        let (focus, range) = (&self[self.focus], edit.range);
        if self.is_function() || edit.file != self.module(self.focus).path || !focus.range.contains(range) {
            return true;
        }
        let returns = |code: &str| times_named(code, "return");
        let adds_return = returns(&edit.text) > returns(&self.source(self.focus)[range.indexes()]);
        let is_callback = edit.text.contains("=>") || times_named(&edit.text, "function") > 0;
        let breaks_attribute = self.is_in_attribute() && edit.text.contains('"');
        !breaks_attribute && (!adds_return || is_callback || self.can_return()) && self.is_own_text(self.focus, range)
    }

    fn is_own_text(&self, id: NodeId, range: Range) -> bool {
        let node = &self[id];
        let in_child = || node.children.iter().any(|&child| self.is_own_text(child, range));
        match node.kind {
            Syntax::Function if node.label == RUN => self.is_own_text(node.children[1], range),
            // Statements go on lines of their own, and take their lines with them.
            Syntax::Block
                if range.is_empty() && node.children.iter().any(|&it| self[it].range.start == range.start) =>
            {
                self.is_between_statements(id, range)
            }
            Syntax::Block => {
                in_child()
                    || self.source(id)[range.indexes()].trim().is_empty() && self.is_between_statements(id, range)
            }
            Syntax::Return if node.label == RUN => in_child(),
            Syntax::Template if self.is_made_up_text(id) => {
                node.children.iter().any(|&hole| !self.is_template_text(hole) && self[hole].outer.contains(range))
            }
            _ => {
                node.outer.contains(range)
                    || self.is_statement(id) && self.source(id)[range.indexes()].trim() == self.text(id)
            }
        }
    }

    /// Not within a statement, nor between an `if` without braces and its body.
    fn is_between_statements(&self, block: NodeId, range: Range) -> bool {
        let is_within = |&id: &NodeId| self[id].range.start < range.start && range.end < self[id].range.end;
        let line = self.source(block)[..range.start as usize].trim_end().lines().next_back().unwrap_or_default().trim();
        let opens_body = ["if", "else", "for", "while"].iter().any(|word| times_named(line, word) > 0)
            && (line.ends_with(')') || line.ends_with("else"));
        let statements = &self[block].children;
        let next = statements.iter().find(|&&id| self[id].range.start >= range.end);
        !opens_body
            && !line.ends_with("=>")
            && !self.is_reactive()
            && !statements.iter().any(is_within)
            && next.is_none_or(|&next| self.runs_at_once(next))
    }

    /// Whether the statement that holds a run's value works it out whenever it runs, and not under a condition or later.
    fn runs_at_once(&self, statement: NodeId) -> bool {
        let Some(&value) = self[statement].children.first().filter(|_| self[statement].label == RUN) else {
            return true;
        };
        let head = &self.source(value)[span(self[statement].range.start, self[value].range.start).indexes()];
        !["?", "&&", "||", "=>", "function", "if (", "if("].iter().any(|sign| head.contains(sign))
    }

    /// At the top of a component, a new constant would keep its first value while those around it follow their inputs.
    fn is_reactive(&self) -> bool {
        let (module, range) = (self.module(self.focus), self[self.focus].range);
        let is_component = matches!(&*extension(&module.path), "svelte" | "vue");
        is_component && !module.outline.functions.iter().any(|function| function.range.contains(range))
    }

    /// Whether it stands for text with holes, as in markup, and is no template literal.
    pub fn is_made_up_text(&self, id: NodeId) -> bool {
        self[id].kind == Syntax::Template && self[id + 1].range.start == self[id].range.start
    }

    /// Whether the copy is in a quoted attribute of a Vue template, which a double quote would end.
    pub fn is_in_attribute(&self) -> bool {
        let before = &self.source(self.focus)[..self[self.focus].range.start as usize];
        let is_open = before.rsplit_once('"').is_some_and(|(head, _)| head.ends_with('='));
        is_open && extension(&self.module(self.focus).path) == "vue"
    }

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

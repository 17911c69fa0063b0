//! Where statements and expressions may break. `None` is for code of several lines that no rule here covers.

use super::doc::{Doc, GAP, SPACE, bracketed, broken_group, group, indent, parts, text};
use super::settings::{FormatterSettings, TrailingCommas};
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, operator_power};

/// A value stays beside its key unless the key is this much longer than a level of indentation.
const LEAST_OVERHANG: usize = 3;

pub struct Breaker<'a> {
    pub tree: &'a CodeTree,
    pub settings: &'a FormatterSettings,
    /// An expression that markup has indented already.
    pub flush: Option<NodeId>,
}

impl Breaker<'_> {
    pub fn between(&self, start: u32, end: u32) -> &str {
        &self.tree.modules[0].text[start as usize..end.max(start) as usize]
    }

    pub fn verbatim(&self, code: &str) -> Option<Doc> {
        (!code.contains('\n')).then(|| text(code))
    }

    pub fn statement(&self, id: NodeId) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[id]);
        let end = text(if tree.text(id).ends_with(';') { ";" } else { "" });
        match (node.kind, &node.children[..]) {
            (Syntax::Var, &[only]) => Some(parts([text(format!("{} ", node.label)), self.assignment(only)?, end])),
            (Syntax::Effect, &[value]) => Some(parts([self.expression(value)?, end])),
            (Syntax::Return | Syntax::Statement, &[value]) if tree.is_expression(value) => {
                let keyword = text(if node.kind == Syntax::Return { "return " } else { "throw " });
                let value = if tree[value].kind == Syntax::Binary && !tree.has_type(value) {
                    group([Doc::Either("(", ""), indent([GAP, self.bare(value)?]), GAP, Doc::Either(")", "")])
                } else {
                    self.expression(value)?
                };
                Some(parts([keyword, value, end]))
            }
            // Of a body in braces, only the opening brace.
            (Syntax::If | Syntax::Loop, &[test, body, ..]) => {
                let keyword = if node.kind == Syntax::If { "if (" } else { "while (" };
                let head = bracketed(keyword, self.expression(test)?, ")");
                Some(match tree[body].children[..] {
                    [only] if tree[body].is_implicit => group([head, indent([SPACE, self.statement(only)?])]),
                    _ => parts([head, text(" {")]),
                })
            }
            _ => self.verbatim(tree.text(id)),
        }
    }

    /// With its parentheses and casts.
    pub fn expression(&self, id: NodeId) -> Option<Doc> {
        let node = &self.tree[id];
        if node.outer == node.range && self.is_unclear_without_parentheses(id) {
            return Some(parts([text("("), self.bare(id)?, text(")")]));
        }
        let (head, tail) =
            (self.between(node.outer.start, node.range.start), self.between(node.range.end, node.outer.end));
        let tail = if self.tree.has_type(id) { tail } else { tail.trim() };
        Some(parts([self.verbatim(head.trim())?, self.bare(id)?, self.verbatim(tail)?]))
    }

    fn bare(&self, id: NodeId) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[id]);
        match (node.kind, &node.children[..]) {
            (Syntax::Method | Syntax::Call, _) => self.call(id),
            (Syntax::Member | Syntax::Index, _) => self.member(id),
            (Syntax::Binary, _) => self.binary(id),
            (Syntax::Conditional, _) => self.conditional(id),
            (Syntax::Assign | Syntax::Property | Syntax::Declarator, _) => self.assignment(id),
            (Syntax::Template, _) if self.settings.is_enforced => self.template(id),
            (Syntax::Object | Syntax::Array, [_, ..]) => self.literal(id),
            (Syntax::Function, &[_, body]) if tree[body].is_implicit => self.arrow(id, false),
            (Syntax::Unary | Syntax::Other, &[operand]) if tree[operand].outer.end == node.range.end => {
                let operator = self.verbatim(self.between(node.range.start, tree[operand].outer.start))?;
                Some(parts([operator, self.expression(operand)?]))
            }
            _ => self.verbatim(tree.text(id)),
        }
    }

    /// A declarator, an assignment or a property.
    fn assignment(&self, id: NodeId) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[id]);
        let value = *node.children.last().filter(|&&value| tree[value].outer.start > node.range.start)?;
        let head = self.between(node.range.start, tree[value].outer.start).trim_end();
        let has_short_key = node.kind == Syntax::Property && head.len() <= self.settings.tab_width + LEAST_OVERHANG;
        let is_operation = |id: NodeId| tree[id].kind == Syntax::Binary && !self.hugs_right_operand(id);
        let starts_below = match tree[value].kind {
            Syntax::Binary => is_operation(value),
            Syntax::Conditional => is_operation(tree[value].children[0]),
            Syntax::Text => !has_short_key && !tree.text(value).starts_with('`'),
            _ => !has_short_key && self.breaks_poorly(value),
        };
        let is_short_index =
            |id: NodeId| tree[id].kind != Syntax::Index || tree[tree[id].children[1]].kind == Syntax::Number;
        let is_head_fixed = (id..value).all(is_short_index);
        let (head, doc) = (self.verbatim(head)?, self.expression(value)?);
        Some(if starts_below {
            group([head, indent([SPACE, doc])])
        } else if tree[value].kind == Syntax::Function
            || is_head_fixed && (has_short_key || matches!(tree[value].kind, Syntax::Template | Syntax::Text))
        {
            group([head, text(" "), doc])
        } else {
            group([head, Doc::Hanging(Box::new(doc))])
        })
    }

    /// As in `options || {`.
    fn hugs_right_operand(&self, id: NodeId) -> bool {
        let right = &self.tree[self.tree[id].children[1]];
        self.is_logical(id) && matches!(right.kind, Syntax::Object | Syntax::Array) && !right.children.is_empty()
    }

    fn is_logical(&self, id: NodeId) -> bool {
        self.tree[id].kind == Syntax::Binary && matches!(&*self.tree[id].label, "&&" | "||" | "??")
    }

    /// Whether an operation and its left operand are one run, as in `a + b - c`.
    fn continues(&self, id: NodeId, left: NodeId) -> bool {
        let (outer, inner) = (&*self.tree[id].label, &*self.tree[left].label);
        let is_run = matches!(outer, "+" | "-") || outer == inner && matches!(outer, "*" | "/" | "&&" | "||" | "??");
        self.tree[left].kind == Syntax::Binary && operator_power(outer) == operator_power(inner) && is_run
    }

    /// As in `a + (b % c)`, `(a * b) / c` and `(a && b) || c`.
    fn is_unclear_without_parentheses(&self, id: NodeId) -> bool {
        let (node, parent) = (&self.tree[id], self.tree.parent(id));
        let is_mixed = match (&*parent.label, &*node.label) {
            ("+" | "-", "%") | ("||", "&&") => true,
            ("*" | "/" | "%", "*" | "/" | "%") => !self.continues(node.parent, id),
            _ => false,
        };
        node.kind == Syntax::Binary && parent.kind == Syntax::Binary && is_mixed && self.settings.is_enforced
    }

    fn binary(&self, id: NodeId) -> Option<Doc> {
        let (tree, parent) = (self.tree, self.tree.parent(id));
        let is_test = matches!(parent.kind, Syntax::If | Syntax::Loop);
        let mut operands = self.operands(id, is_test)?;
        let is_receiver = matches!(parent.kind, Syntax::Method | Syntax::Member) && tree.position(id) == 0;
        let is_flush = match parent.kind {
            Syntax::Return | Syntax::Template | Syntax::Declarator | Syntax::Assign | Syntax::Property => true,
            Syntax::Conditional => {
                let around = tree.parent(tree[id].parent);
                !matches!(around.kind, Syntax::Call | Syntax::Method)
                    && (around.kind != Syntax::Return || around.is_implicit)
            }
            _ => self.flush == Some(id) || self.hugs_right_operand(id),
        };
        Some(if is_test {
            parts(operands)
        } else if is_receiver || parent.kind == Syntax::Unary {
            bracketed("", parts(operands), "")
        } else if is_flush {
            group(operands)
        } else {
            group([operands.remove(0), indent(operands)])
        })
    }

    /// The first operand of a run, and then each further one with its operator.
    fn operands(&self, id: NodeId, is_test: bool) -> Option<Vec<Doc>> {
        let (tree, node) = (self.tree, &self.tree[id]);
        let (left, right) = (node.children[0], node.children[1]);
        let mut operands = if self.continues(id, left) && tree[left].outer == tree[left].range {
            self.operands(left, is_test)?
        } else {
            vec![group([self.expression(left)?])]
        };
        let joint = if self.hugs_right_operand(id) { text(" ") } else { SPACE };
        let rest = [text(format!(" {}", node.label)), joint, self.expression(right)?];
        let is_alike = |other: NodeId| tree[other].kind == node.kind && self.is_logical(other) == self.is_logical(id);
        let breaks_with_others = is_test && self.is_logical(id) || [node.parent, left, right].into_iter().any(is_alike);
        operands.push(if breaks_with_others { parts(rest) } else { group(rest) });
        Some(operands)
    }

    fn conditional(&self, id: NodeId) -> Option<Doc> {
        let (tree, children) = (self.tree, &self.tree[id].children);
        if children.iter().any(|&child| tree.text(child).starts_with('<')) {
            return self.verbatim(tree.text(id));
        }
        let branch = |index: usize| {
            let child = children[index];
            let doc = match tree[child].kind {
                Syntax::Conditional if index == 1 => self.bare_when_broken(child)?,
                _ => self.expression(child)?,
            };
            Some(Doc::Branch(Box::new(doc)))
        };
        let (test, branches) =
            (self.expression(children[0])?, [SPACE, text("? "), branch(1)?, SPACE, text(": "), branch(2)?]);
        Some(match (tree.parent(id).kind, tree.position(id)) {
            (Syntax::Conditional, 2) => parts([Doc::Branch(Box::new(test)), parts(branches)]),
            (Syntax::Conditional, 1) => parts([test, parts(branches)]),
            _ => group([test, indent(branches)]),
        })
    }

    fn bare_when_broken(&self, id: NodeId) -> Option<Doc> {
        Some(parts([Doc::Either("", "("), self.bare(id)?, Doc::Either("", ")")]))
    }

    /// An arrow with an expression for its body. One that is `hugged` by a call has that call's `)` on a line below.
    pub fn arrow(&self, id: NodeId, is_hugged: bool) -> Option<Doc> {
        let (tree, block) = (self.tree, self.tree[id].children[1]);
        let body = tree[tree[block].children[0]].children[0];
        let head = self.verbatim(self.between(tree[id].range.start, tree[body].outer.start).trim_end())?;
        let body = match tree[body].kind {
            Syntax::Object | Syntax::Array => return Some(parts([head, text(" "), self.expression(body)?])),
            Syntax::Conditional => self.bare_when_broken(body)?,
            _ => self.expression(body)?,
        };
        let end = is_hugged.then(|| parts([self.comma(TrailingCommas::InCallsToo), GAP]));
        Some(parts([head, group([indent([SPACE, body])].into_iter().chain(end))]))
    }

    /// A hole stays on its line, unless it had a break already or has a chain that must break.
    fn template(&self, id: NodeId) -> Option<Doc> {
        let (tree, children) = (self.tree, &self.tree[id].children);
        let mut docs = vec![text("`"), self.verbatim(tree.text(children[0]))?];
        for around in children.windows(3).step_by(2) {
            let (written, hole) = (self.between(tree[around[0]].range.end, tree[around[2]].range.start), around[1]);
            let doc = self.expression(hole)?;
            docs.push(match tree[hole].kind {
                _ if !written.contains('\n') && !doc.must_break() => text(written),
                Syntax::Name | Syntax::Member | Syntax::Index | Syntax::Conditional | Syntax::Binary => {
                    bracketed("${", doc, "}")
                }
                _ => group([text("${"), doc, text("}")]),
            });
            docs.push(self.verbatim(tree.text(around[2]))?);
        }
        Some(parts(docs.into_iter().chain([text("`")])))
    }

    /// An object stays broken if its first key starts a line.
    fn literal(&self, id: NodeId) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[id]);
        let (open, gap, close) = if node.kind == Syntax::Object { ("{", SPACE, "}") } else { ("[", GAP, "]") };
        // The tree has no node for a hole, as in `[, second]`, so writing its items again would close it.
        let code: String = tree.text(id).split_whitespace().collect();
        if code.contains(",,") || code.contains("[,") {
            return self.verbatim(tree.text(id));
        }
        let items = self.list(&node.children)?;
        let docs = [text(open), indent([gap.clone(), items]), self.comma(TrailingCommas::InLiterals), gap, text(close)];
        let starts_broken = self.between(node.range.start, tree[node.children[0]].outer.start).contains('\n');
        Some(if node.kind == Syntax::Object && starts_broken { broken_group(docs) } else { group(docs) })
    }

    pub fn list(&self, items: &[NodeId]) -> Option<Doc> {
        let mut docs = Vec::new();
        for &item in items {
            docs.extend([text(","), SPACE, self.expression(item)?]);
        }
        Some(parts(docs.into_iter().skip(2)))
    }

    /// The comma after the last item of a broken list, if the project has one in such lists.
    pub fn comma(&self, least: TrailingCommas) -> Doc {
        Doc::Either(if self.settings.commas >= least { "," } else { "" }, "")
    }
}

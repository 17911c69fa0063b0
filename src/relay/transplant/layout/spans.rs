//! Finds the code around an edit that has its lines to itself, and so can be wrapped without a look at the rest.

use super::doc::{Doc, GAP, SPACE, bracketed, group, indent, parts, text};
use super::expressions::Breaker;
use super::settings::FormatterSettings;
use crate::relay::transplant::style::{leading_space, line_after, line_before, line_end, starts_line};
use crate::relay::transplant::tree::{CodeTree, NodeId, ROOT, Syntax, span};
use crate::syntax::Range;

/// A call has three layouts, so the work grows threefold with each call around it.
const DEEPEST_CALL: i32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A simple statement, or the head of an `if` or a `while`.
    Statement,
    /// An argument, an element, a property or one of several declarators, with the mark that ends it.
    Item,
    /// `{value}` in JSX or Svelte, with any text right after it.
    Child,
    /// `<b>{value}</b>` in JSX.
    OnlyChild,
    /// `name={value}`, or in Svelte `name="text {value}"`.
    Attribute,
    /// `{{ value }}` in Vue.
    Mustache,
}

pub struct LineSpan<'a> {
    tree: &'a CodeTree,
    node: NodeId,
    role: Role,
    pub range: Range,
}

impl<'a> LineSpan<'a> {
    /// Those that a stretch of text reaches into, without any that has a smaller one around all of it.
    pub fn touched(tree: &'a CodeTree, range: Range) -> Vec<LineSpan<'a>> {
        let touches = |other: Range| other.start <= range.end && range.start <= other.end;
        let nodes = (1..tree.nodes.len()).filter(|&id| touches(tree[id].outer));
        let mut found: Vec<_> = nodes.filter_map(|id| LineSpan::at(tree, id)).filter(|it| touches(it.range)).collect();
        let innermost = found.iter().rposition(|lines| lines.range.contains(range));
        found.split_off(innermost.unwrap_or(0))
    }

    fn at(tree: &'a CodeTree, id: NodeId) -> Option<LineSpan<'a>> {
        let (node, source) = (&tree[id], tree.source(id));
        let (role, range) = match (node.kind, &*node.label, &node.children[..]) {
            // The parser is given each expression of markup as a statement.
            (Syntax::Effect, _, &[value]) if LineSpan::in_markup(tree, value).is_some() => return None,
            (Syntax::Var | Syntax::Effect, ..) | (Syntax::Statement, "throw", _) => (Role::Statement, node.range),
            (Syntax::Return, ..) if !node.is_implicit => (Role::Statement, node.range),
            (Syntax::If, _, &[_, body, ..]) | (Syntax::Loop, "while", &[_, body]) => {
                let end = if tree[body].is_implicit { tree[body].range.end } else { tree[body].range.start + 1 };
                (Role::Statement, span(node.range.start, end))
            }
            _ if is_item(tree, id) => {
                let comma = u32::from(source[node.outer.end as usize..].starts_with([',', ';']));
                (Role::Item, span(node.outer.start, node.outer.end + comma))
            }
            _ => return LineSpan::in_markup(tree, id),
        };
        let head = line_before(source, range.start)?.trim();
        let has_own_lines =
            matches!(head, "" | "export" | "$:" | "} else" | "else") && line_end(source, range.end).is_some();
        has_own_lines.then_some(LineSpan { tree, node: id, role, range })
    }

    fn in_markup(tree: &'a CodeTree, id: NodeId) -> Option<LineSpan<'a>> {
        let (source, outer, parent) = (tree.source(id), tree[id].outer, tree.parent(id));
        let is_jsx = parent.kind == Syntax::Other && parent.label == "expression";
        let is_hole = parent.kind == Syntax::Effect && parent.parent == ROOT && tree.module(id).has_markup();
        if !is_jsx && !is_hole {
            return None;
        }
        let open = source[..outer.start as usize].trim_end().strip_suffix('{')?.len() as u32;
        let close = (source.len() - source[outer.end as usize..].trim_start().strip_prefix('}')?.len()) as u32;
        let (head, tail) = (line_before(source, open)?.trim_start(), line_after(source, close)?.trim_end());
        let is_word = |text: &str| !text.contains([' ', '<', '>', '{', '}', '"']);
        let is_tag = |text: &str| text.starts_with('<') && text.ends_with('>') && text.matches('<').count() == 1;
        let role = match (head, tail) {
            ("", _) if is_word(tail) => Role::Child,
            ("{", _) if tail.strip_prefix('}').is_some_and(is_word) => Role::Mustache,
            (_, "") if is_word(head) && head.ends_with('=') => Role::Attribute,
            _ if !is_jsx && head.contains("=\"") && tail.ends_with('"') && !head.starts_with('<') => Role::Attribute,
            _ if is_jsx && is_tag(head) && is_tag(tail) && tail.starts_with("</") => Role::OnlyChild,
            _ => return None,
        };
        Some(LineSpan { tree, node: id, role, range: span(open - head.len() as u32, close + tail.len() as u32) })
    }

    pub fn text(&self) -> &'a str {
        &self.tree.source(self.node)[self.range.indexes()]
    }

    /// Whether it is an `if` or a `while` with no block. Linters ask for braces once that takes more than a line.
    pub fn is_without_braces(&self) -> bool {
        let node = &self.tree[self.node];
        matches!(node.kind, Syntax::If | Syntax::Loop) && self.tree[node.children[1]].is_implicit
    }

    fn head(&self) -> &'a str {
        line_before(self.tree.source(self.node), self.range.start).unwrap_or_default()
    }

    /// Whether a text in its place would keep within the width.
    pub fn fits(&self, text: &str, settings: &FormatterSettings) -> bool {
        format!("{}{text}", self.head()).lines().all(|line| settings.columns(line) <= settings.width)
    }

    /// As the formatter would write it; `None` if that would lose something, such as a comment.
    pub fn printed(&self, settings: &FormatterSettings) -> Option<String> {
        let mut depths = self.text().chars().scan(0, |depth, letter| {
            *depth += i32::from(letter == '(') - i32::from(letter == ')');
            Some(*depth)
        });
        if depths.any(|depth| depth > DEEPEST_CALL) {
            return None;
        }
        let printed = self.doc(settings)?.print(self.head(), leading_space(self.head()), settings);
        let substance = |code: &str| code.replace(|it: char| it.is_whitespace() || matches!(it, '(' | ')' | ','), "");
        (substance(&printed) == substance(self.text())).then_some(printed)
    }

    fn doc(&self, settings: &FormatterSettings) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[self.node]);
        let is_jsx = tree.parent(self.node).kind == Syntax::Other;
        let is_indented = self.role == Role::Mustache
            || self.role == Role::Attribute && is_jsx && matches!(node.kind, Syntax::Binary | Syntax::Conditional);
        let breaker = Breaker { tree, settings, flush: is_indented.then_some(self.node) };
        if self.role == Role::Statement {
            return breaker.statement(self.node);
        }
        let value = breaker.expression(self.node)?;
        let head = breaker.between(self.range.start, node.outer.start).trim_end();
        let tail = breaker.between(node.outer.end, self.range.end).trim_start();
        let braced = parts([text("{"), value.clone(), text("}")]);
        Some(match self.role {
            Role::Mustache => parts([group([text(head), indent([SPACE, value]), SPACE, text("}}")]), text(&tail[2..])]),
            Role::Attribute if is_indented => bracketed(head, value, tail),
            Role::OnlyChild => group([text(&head[..head.len() - 1]), indent([GAP, braced]), GAP, text(&tail[1..])]),
            // In JSX, a line break before text adds no space.
            Role::Child if is_jsx && tail != "}" => group([group([braced]), GAP, text(&tail[1..])]),
            _ => parts([text(head), value, text(tail)]),
        })
    }
}

fn is_item(tree: &CodeTree, id: NodeId) -> bool {
    let is_listed = match tree.parent(id).kind {
        Syntax::Object | Syntax::Array | Syntax::Var => true,
        Syntax::Call | Syntax::Method => tree.position(id) > 0,
        _ => false,
    };
    is_listed && starts_line(tree.source(id), tree[id].outer.start)
}

//! The code that a function is made of, as one small tree without types, parentheses or formatting.

use std::sync::Arc;

use super::inline::RUN;
use crate::syntax::{Module, Range};

/// Nodes are numbered in pre-order, so a subtree is a run of numbers.
pub type NodeId = usize;
pub type SymbolId = usize;

/// Its children are the pieces, the function first.
pub const ROOT: NodeId = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    Function,
    Params,
    Block,
    Var,
    /// A name and its value; the label is `var`, `let`, `const`, `function`, `class` or `member`.
    Declarator,
    Return,
    If,
    Loop,
    Switch,
    Case,
    /// An expression as a statement.
    Effect,
    /// Any other statement.
    Statement,
    Name,
    /// A global, `this`, or a literal such as `null`.
    Word,
    /// A string, or a stretch of a template.
    Text,
    Number,
    Regex,
    Template,
    Array,
    Object,
    Property,
    /// A callee and the arguments; the label is `new` or empty.
    Call,
    /// A receiver and the arguments.
    Method,
    Member,
    Index,
    Unary,
    Binary,
    Assign,
    Conditional,
    Sequence,
    /// A pattern with a default value.
    Default,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: Syntax,
    /// An operator, a name or a literal's value.
    pub label: String,
    /// An index into the tree's modules.
    pub file: usize,
    pub range: Range,
    /// With the parentheses and types around it.
    pub outer: Range,
    /// Where an operator or a property's name is written.
    pub mark: Range,
    pub parent: NodeId,
    pub children: Vec<NodeId>,
    /// The first node after its subtree.
    pub end: NodeId,
    pub symbol: Option<SymbolId>,
    /// A block without braces, the `return` of a concise arrow, or a shorthand property.
    pub is_implicit: bool,
    /// A name that is declared or assigned here.
    pub is_target: bool,
    /// The text of a literal that was given another value.
    pub respelled: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub name: String,
    pub scope: NodeId,
    pub declaration: Option<NodeId>,
    /// Its initial value, if nothing assigns another.
    pub value: Option<NodeId>,
    pub is_assigned: bool,
    /// Every mention, the declaration included.
    pub mentions: Vec<NodeId>,
}

#[derive(Clone)]
pub struct CodeTree {
    pub modules: Vec<Arc<Module>>,
    pub nodes: Vec<Node>,
    pub symbols: Vec<Symbol>,
    /// The stretches that only TypeScript has, with their files.
    pub types: Vec<(usize, Range)>,
    /// The function, or the inline expression.
    pub focus: NodeId,
    /// What the function is called.
    pub name: String,
    /// The function's parameters, or the input of inline code; `None` for a pattern.
    pub inputs: Vec<Option<SymbolId>>,
}

impl std::ops::Index<NodeId> for CodeTree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

pub fn span(start: u32, end: u32) -> Range {
    Range { start, end }
}

impl CodeTree {
    pub fn module(&self, id: NodeId) -> &Module {
        &self.modules[self[id].file]
    }

    /// The whole text of a node's file.
    pub fn source(&self, id: NodeId) -> &str {
        &self.module(id).text
    }

    pub fn text(&self, id: NodeId) -> &str {
        self[id].respelled.as_deref().unwrap_or_else(|| &self.source(id)[self[id].range.indexes()])
    }

    /// Whether a cast, an annotation or a `!` goes with it.
    pub fn has_type(&self, id: NodeId) -> bool {
        let written = &self.source(id)[self[id].outer.indexes()];
        written.trim_matches(['(', ')']).trim() != self.text(id).trim_matches(['(', ')']).trim()
    }

    pub fn is_parenthesised(&self, id: NodeId) -> bool {
        self[id].outer.start < self[id].range.start && self.source(id)[self[id].outer.indexes()].ends_with(')')
    }

    pub fn subtree(&self, id: NodeId) -> std::ops::Range<NodeId> {
        id..self[id].end
    }

    pub fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        self.subtree(outer).contains(&inner)
    }

    /// A node and those around it, innermost first, without the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id != ROOT)
    }

    pub fn parent(&self, id: NodeId) -> &Node {
        &self[self[id].parent]
    }

    pub fn position(&self, id: NodeId) -> usize {
        self.parent(id).children.iter().position(|&child| child == id).unwrap_or_default()
    }

    pub fn symbol(&self, id: NodeId) -> Option<&Symbol> {
        self[id].symbol.map(|symbol| &self.symbols[symbol])
    }

    /// The constant that a name stands for, functions aside.
    pub fn definition(&self, id: NodeId) -> Option<NodeId> {
        let value = self.symbol(id).filter(|_| !self[id].is_target)?.value?;
        (self[value].kind != Syntax::Function && !self.holds(value, id)).then_some(value)
    }

    /// Whether it is an array whose items are looked up by position, such as a list of units.
    pub fn is_scale(&self, id: NodeId) -> bool {
        let is_indexed = |id: NodeId| self.parent(id).kind == Syntax::Index && self.position(id) == 0;
        let holder = self.symbols.iter().find(|symbol| symbol.value == Some(id));
        let mentions = holder.iter().flat_map(|symbol| &symbol.mentions);
        self[id].kind == Syntax::Array && mentions.copied().chain([id]).any(is_indexed)
    }

    /// The names that a declaration brings in; none for any other node.
    pub fn declared(&self, id: NodeId) -> Vec<SymbolId> {
        let is_parameter = self.parent(id).kind == Syntax::Params;
        if !is_parameter && !matches!(self[id].kind, Syntax::Var | Syntax::Declarator) {
            return Vec::new();
        }
        let is_declared = |&name: &NodeId| {
            self.symbol(name).is_some_and(|symbol| symbol.declaration == Some(name) && !self.holds(id, symbol.scope))
        };
        self.subtree(id).filter(is_declared).filter_map(|name| self[name].symbol).collect()
    }

    pub fn is_statement(&self, id: NodeId) -> bool {
        match self.parent(id).kind {
            Syntax::Block => true,
            Syntax::Switch => self[id].kind == Syntax::Case,
            Syntax::Case => self.position(id) > 0 || self.parent(id).label == "default",
            _ => false,
        }
    }

    /// The condition of an `if` without `else` that ends in a jump.
    pub fn guard_test(&self, id: NodeId) -> Option<NodeId> {
        let &[test, body] = &self[id].children[..] else { return None };
        let exits = matches!(self[*self[body].children.last()?].kind, Syntax::Return | Syntax::Statement);
        (self[id].kind == Syntax::If && exits).then_some(test)
    }

    /// The statements with which the function checks and prepares its arguments.
    pub fn opening(&self) -> &[NodeId] {
        let statements = self.body().map_or(&[][..], |body| &self[body].children);
        let sets_input = |id: NodeId| {
            let mut assigned = self.subtree(id).filter(|&name| self[name].is_target).peekable();
            assigned.peek().is_some() && assigned.all(|name| self.inputs.contains(&self[name].symbol))
        };
        let opens = |&&id: &&NodeId| match self[id].kind {
            Syntax::If => self.guard_test(id).is_some() || sets_input(id),
            Syntax::Effect => self[id + 1].kind == Syntax::Text || sets_input(id),
            _ => false,
        };
        &statements[..statements.iter().take_while(opens).count()]
    }

    /// What the function's last statement returns.
    pub fn result(&self) -> Option<NodeId> {
        let last = &self[*self[self.body()?].children.last()?];
        last.children.first().copied().filter(|_| last.kind == Syntax::Return)
    }

    /// What the function returns, if it does nothing else.
    pub fn only_result(&self) -> Option<NodeId> {
        self.result().filter(|&result| self.position(self[result].parent) == 0)
    }

    pub fn is_expression(&self, id: NodeId) -> bool {
        use Syntax::*;
        let is_other = matches!(self[id].kind, Params | Block | Var | Declarator | Property | Other);
        let is_bare = self[id].kind == Function && self[id].label.is_empty();
        !is_other && !is_bare && !self.is_statement(id) && !self.is_template_text(id)
    }

    pub fn is_assigned_to(&self, id: NodeId) -> bool {
        self[id].is_target || self.parent(id).kind == Syntax::Assign && self.position(id) == 0
    }

    pub fn is_template_text(&self, id: NodeId) -> bool {
        self.parent(id).kind == Syntax::Template && self.position(id).is_multiple_of(2)
    }

    pub fn is_literal(&self, id: NodeId) -> bool {
        matches!(self[id].kind, Syntax::Text | Syntax::Number | Syntax::Regex)
    }

    /// How tightly an expression holds together; see [`CodeTree::required_power`].
    pub fn power(&self, id: NodeId) -> u8 {
        let node = &self[id];
        match node.kind {
            Syntax::Sequence => 1,
            Syntax::Assign => 2,
            Syntax::Function if node.label == "=>" => 2,
            Syntax::Conditional => 3,
            Syntax::Binary => operator_power(&node.label),
            Syntax::Unary => 16,
            Syntax::Word if self.text(id) != node.label => 16,
            Syntax::Number | Syntax::Function => 17,
            _ => TIGHTEST,
        }
    }

    /// The power that an expression needs to stand in a node's place without parentheses of its own.
    pub fn required_power(&self, id: NodeId) -> u8 {
        let is_parenthesised = self.source(id)[self[id].outer.indexes()].starts_with('(');
        if is_parenthesised && self[id].outer.start < self[id].range.start { 0 } else { self.slot_power(id) }
    }

    /// Like [`CodeTree::required_power`], for the place outside the node's parentheses.
    pub fn slot_power(&self, id: NodeId) -> u8 {
        let (parent, is_first) = (self.parent(id), self.position(id) == 0);
        match parent.kind {
            // What is around inline code is not in the tree.
            _ if self[id].parent == ROOT || parent.kind == Syntax::Return && parent.label == RUN => {
                let (text, range) = (self.source(id), self[id].outer);
                let (before, after) =
                    (text[..range.start as usize].trim_end(), text[range.end as usize..].trim_start());
                let is_operand = before.ends_with(['+', '-', '*', '/', '%', '&', '|', '!'])
                    || before.ends_with("==")
                    || after.starts_with(['.', '[', '+', '-', '*', '%', '&', '|', '?', '=', '!', '>', '<']);
                if is_operand { self.power(id).min(18) } else { 0 }
            }
            Syntax::Binary if parent.label == "??" => operator_power("|"),
            Syntax::Binary => {
                operator_power(&parent.label) + u8::from(!is_first && !matches!(&*parent.label, "&&" | "||"))
            }
            Syntax::Unary => 16,
            Syntax::Call | Syntax::Method | Syntax::Member | Syntax::Index if is_first => 18,
            Syntax::Conditional if is_first => 4,
            Syntax::Return if parent.is_implicit => 2,
            Syntax::Return | Syntax::If | Syntax::Loop | Syntax::Effect | Syntax::Index | Syntax::Template => 0,
            _ => 1 + u8::from(self[id].kind != Syntax::Sequence),
        }
    }
}

pub const TIGHTEST: u8 = 20;

pub fn operator_power(operator: &str) -> u8 {
    match operator {
        "??" => 4,
        "||" => 5,
        "&&" => 6,
        "|" => 7,
        "^" => 8,
        "&" => 9,
        "==" | "!=" | "===" | "!==" => 10,
        "<<" | ">>" | ">>>" => 12,
        "+" | "-" => 13,
        "*" | "/" | "%" => 14,
        "**" => 15,
        _ => 11,
    }
}

/// The operator that gives the same result with the operands exchanged.
pub fn mirrored(operator: &str) -> Option<&str> {
    match operator {
        "<" => Some(">"),
        ">" => Some("<"),
        "<=" => Some(">="),
        ">=" => Some("<="),
        "==" | "!=" | "===" | "!==" | "*" => Some(operator),
        _ => None,
    }
}

/// The comparison that gives the opposite result.
pub fn negated(operator: &str) -> Option<&'static str> {
    let pairs = [("<", ">="), (">", "<="), ("==", "!="), ("===", "!==")];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == operator).map(|pair| pair.1)
}

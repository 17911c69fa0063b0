//! What can be told of an expression's value without running it.

use super::tree::{CodeTree, NodeId, ROOT, Syntax, operator_power};
use crate::syntax::{is_array_member, is_number_member, is_string_member};

/// Names are followed to their values this many times in a row, since they may refer to each other in a circle.
const LONGEST_TRAIL: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    Text,
    Number,
    List,
    Truth,
    Date,
}

impl CodeTree {
    /// By how the value is made, or else by how it is used.
    pub fn value_kind(&self, id: NodeId) -> Option<ValueKind> {
        self.kind_within(id, LONGEST_TRAIL)
    }

    fn kind_within(&self, id: NodeId, trail: usize) -> Option<ValueKind> {
        self.made_as(id, trail).or_else(|| self.reads(id).into_iter().find_map(|read| self.used_as(read)))
    }

    fn made_as(&self, id: NodeId, trail: usize) -> Option<ValueKind> {
        let node = &self[id];
        let kind_of = |index: usize| self.kind_within(*node.children.get(index)?, trail);
        Some(match (node.kind, self.operation(id)) {
            (Syntax::Text | Syntax::Template, _) => ValueKind::Text,
            (Syntax::Number, _) | (Syntax::Member, "length") | (Syntax::Unary, "-" | "+" | "~") => ValueKind::Number,
            (Syntax::Array, _) => ValueKind::List,
            (Syntax::Unary, "!") => ValueKind::Truth,
            (Syntax::Name, _) => match self.initial_value(id) {
                Some(value) => self.kind_within(value, trail.checked_sub(1)?)?,
                None => self.annotated_as(self.symbol(id)?.declaration?)?,
            },
            (Syntax::Conditional, _) => kind_of(1).or_else(|| kind_of(2))?,
            (Syntax::Binary, _) if self.is_comparison(id) => ValueKind::Truth,
            (Syntax::Binary, "||" | "??" | "&&") => kind_of(1)?,
            (Syntax::Binary, "+") => match [kind_of(1), kind_of(0)] {
                kinds if kinds.contains(&Some(ValueKind::Text)) => ValueKind::Text,
                [right, left] => right.or(left)?,
            },
            (Syntax::Binary, _) => ValueKind::Number,
            (Syntax::Method, _) if self.is_math(id) => ValueKind::Number,
            (Syntax::Method, "slice" | "concat") => kind_of(0)?,
            (Syntax::Method | Syntax::Call, name) => result_of(name)?,
            _ => return None,
        })
    }

    fn annotated_as(&self, name: NodeId) -> Option<ValueKind> {
        let typing = &self.source(name)[self[name].range.end as usize..self[name].outer.end as usize];
        let mut types = typing.split([':', '?', '|', ' ']).filter(|word| !matches!(*word, "" | "null" | "undefined"));
        match (types.next()?, types.next()) {
            ("string", None) => Some(ValueKind::Text),
            ("number", None) => Some(ValueKind::Number),
            ("Date", None) => Some(ValueKind::Date),
            (list, None) if list.ends_with("[]") => Some(ValueKind::List),
            _ => None,
        }
    }

    /// What the operation that takes the value needs it to be.
    pub fn used_as(&self, id: NodeId) -> Option<ValueKind> {
        let (parent, is_first) = (self.parent(id), self.position(id) == 0);
        let label = &*parent.label;
        match parent.kind {
            // They call a callback, as the methods of a list do.
            Syntax::Method if is_first && label.starts_with("replace") => Some(ValueKind::Text),
            Syntax::Method if is_first => {
                match (is_string_member(label), is_array_member(label), is_number_member(label)) {
                    (true, false, false) => Some(ValueKind::Text),
                    (false, true, false) => Some(ValueKind::List),
                    (false, false, true) if label != "toLocaleString" => Some(ValueKind::Number),
                    _ => matches!(
                        label,
                        "getTime"
                            | "getFullYear"
                            | "getMonth"
                            | "getDate"
                            | "getHours"
                            | "toISOString"
                            | "toLocaleDateString"
                    )
                    .then_some(ValueKind::Date),
                }
            }
            Syntax::Method if label == "test" => Some(ValueKind::Text),
            Syntax::Method if self.is_math(self[id].parent) => Some(ValueKind::Number),
            Syntax::Binary | Syntax::Unary | Syntax::Assign => {
                let is_arithmetic = matches!(label.trim_end_matches('='), "-" | "*" | "/" | "%" | "**" | "++" | "--");
                is_arithmetic.then_some(ValueKind::Number)
            }
            _ => None,
        }
    }

    /// A method's, a function's or a property's name, or an operator.
    pub fn operation(&self, id: NodeId) -> &str {
        match self[id].kind {
            Syntax::Call => &self[self[id].children[0]].label,
            Syntax::Index => "[]",
            Syntax::Template => "+",
            Syntax::Return => "return",
            Syntax::Method | Syntax::Member | Syntax::Binary | Syntax::Unary => &self[id].label,
            _ => "",
        }
    }

    /// Whether it is made a string where it stands, so that it may be anything.
    pub fn is_converted(&self, id: NodeId) -> bool {
        matches!(self.operation(self[id].parent), "String" | "toString") && self.is_expression(id)
    }

    /// Whether it is one of the values of `a || b` or `a ?? b`, any but the last of which may be missing.
    pub fn is_alternative(&self, id: NodeId) -> bool {
        matches!(self.operation(self[id].parent), "||" | "??")
    }

    pub fn is_math(&self, id: NodeId) -> bool {
        self[id].kind == Syntax::Method && self[self[id].children[0]].label == "Math"
    }

    pub fn is_comparison(&self, id: NodeId) -> bool {
        self[id].kind == Syntax::Binary && [operator_power("=="), operator_power("<")].contains(&self.power(id))
    }

    /// The value in a name's declaration, whatever is assigned to it later.
    pub fn initial_value(&self, name: NodeId) -> Option<NodeId> {
        let declarator = self.parent(self.symbol(name)?.declaration?);
        let value = *declarator.children.get(1).filter(|_| declarator.kind == Syntax::Declarator)?;
        (self[value].kind != Syntax::Function && !self.holds(value, name)).then_some(value)
    }

    /// The expression itself, or for the name of a constant its value.
    pub fn resolved(&self, id: NodeId) -> NodeId {
        std::iter::successors(Some(id), |&id| self.definition(id)).take(LONGEST_TRAIL).last().unwrap_or(id)
    }

    /// The nodes of an expression, and those of the constants that it names.
    pub fn ingredients_of(&self, id: NodeId) -> Vec<NodeId> {
        let (mut nodes, mut next): (Vec<NodeId>, usize) = (self.subtree(id).collect(), 0);
        while let Some(&node) = nodes.get(next) {
            if let Some(value) = self.definition(node).filter(|value| !nodes.contains(value)) {
                nodes.extend(self.subtree(value));
            }
            next += 1;
        }
        nodes
    }

    /// Whether it may differ from one call to the next.
    pub fn varies(&self, id: NodeId) -> bool {
        self.ingredients_of(id).into_iter().any(|name| {
            let is_open = self.symbol(name).is_some_and(|symbol| symbol.scope != ROOT && symbol.value.is_none());
            is_open || self[name].symbol.is_some() && self.inputs.contains(&self[name].symbol)
        })
    }

    /// Every place that reads the same variable, or spells out the same expression.
    pub fn reads(&self, id: NodeId) -> Vec<NodeId> {
        if let Some(symbol) = self.symbol(id) {
            return symbol.mentions.iter().copied().filter(|&name| !self[name].is_target).collect();
        }
        let symbols = |id: NodeId| self.subtree(id).map(|inner| self[inner].symbol);
        let is_same = |&other: &NodeId| {
            self[other].kind == self[id].kind && self.text(other) == self.text(id) && symbols(other).eq(symbols(id))
        };
        (1..self.nodes.len()).filter(is_same).collect()
    }

    /// The value of arithmetic on constants, such as `60 * 1000`.
    pub fn number(&self, id: NodeId) -> Option<f64> {
        self.number_within(id, LONGEST_TRAIL)
    }

    fn number_within(&self, id: NodeId, trail: usize) -> Option<f64> {
        let operand = |id: NodeId| self.number_within(id, trail);
        match (self[id].kind, &*self[id].label, &self[id].children[..]) {
            (Syntax::Number, label, _) => label.parse().ok(),
            (Syntax::Name, ..) => self.number_within(self.definition(id)?, trail.checked_sub(1)?),
            (Syntax::Binary, "*", &[left, right]) => Some(operand(left)? * operand(right)?),
            (Syntax::Binary, "<<", &[left, right]) => Some(operand(left)? * operand(right)?.exp2()),
            (Syntax::Binary, "**", &[base, power]) | (Syntax::Method, "pow", &[_, base, power]) => {
                Some(operand(base)?.powf(operand(power)?))
            }
            _ => None,
        }
    }
}

/// What a built-in function or method gives.
fn result_of(name: &str) -> Option<ValueKind> {
    Some(match name {
        "Date" => ValueKind::Date,
        "split" | "map" | "filter" | "from" | "keys" | "values" | "entries" | "sort" | "reverse" | "flat" => {
            ValueKind::List
        }
        "test" | "includes" | "startsWith" | "endsWith" | "some" | "every" | "isNaN" | "isFinite" => ValueKind::Truth,
        "Number" | "parseInt" | "parseFloat" | "indexOf" | "lastIndexOf" | "search" | "charCodeAt" | "codePointAt"
        | "localeCompare" | "getTime" | "getFullYear" | "getMonth" | "getDate" | "getHours" | "now" => {
            ValueKind::Number
        }
        "at" | "match" | "matchAll" | "valueOf" => return None,
        "String" | "join" | "stringify" | "toISOString" | "encodeURIComponent" | "decodeURIComponent" => {
            ValueKind::Text
        }
        _ if is_string_member(name) || is_number_member(name) => ValueKind::Text,
        _ => return None,
    })
}

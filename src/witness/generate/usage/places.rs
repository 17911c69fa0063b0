//! Follows arguments through variables, patterns and helpers.

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::VisitWith;

use super::calls::callee_name;
use super::{ArgumentPath, Callable, Flow};
use crate::witness::generate::literals::{constant, key_name};
use crate::witness::generate::shape::{Fit, Sort, USED};
use crate::witness::generate::stock::sort_for;

/// How deep a value is followed into helpers, and into its own fields.
const DEEPEST: usize = 4;

const ASKED_OF_A_TEXT: [&str; 7] =
    ["replace", "toLowerCase", "toUpperCase", "charAt", "charCodeAt", "substr", "substring"];

pub(super) fn within(mut place: ArgumentPath, step: Option<String>) -> Option<ArgumentPath> {
    place.1.push(step);
    (place.1.len() <= DEEPEST).then_some(place)
}

impl Flow<'_> {
    /// The part of an argument that an expression stands for, or is a plain copy of.
    pub(super) fn place(&self, expression: &Expr) -> Option<ArgumentPath> {
        match expression {
            Expr::Ident(name) => self.names.get(&name.sym).cloned(),
            Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsAs(TsAsExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. }) => self.place(expr),
            Expr::Member(member) => self.member(member),
            Expr::OptChain(chain) => self.member(chain.base.as_member()?),
            Expr::Assign(assignment) => self.place(&assignment.right),
            Expr::Bin(BinExpr { op: BinaryOp::LogicalAnd, right, .. }) => self.place(right),
            Expr::Bin(either) if either.op.may_short_circuit() => {
                self.place(&either.left).or_else(|| self.place(&either.right))
            }
            Expr::Cond(choice) => self.place(&choice.cons).or_else(|| self.place(&choice.alt)),
            Expr::Object(object) => object.props.iter().rev().find_map(|field| self.place(&field.as_spread()?.expr)),
            Expr::Array(array) => {
                array.elems.iter().flatten().find_map(|item| item.spread.and_then(|_| self.place(&item.expr)))
            }
            Expr::Call(call) => {
                let callee = call.callee.as_expr()?;
                let arguments = || call.args.iter().rev().find_map(|argument| self.place(&argument.expr));
                match &*callee_name(callee) {
                    ".slice" | ".filter" | ".sort" | ".reverse" | ".concat" | ".trim" | ".toLowerCase" => {
                        self.place(&callee.as_member()?.obj)
                    }
                    ".pop" | ".shift" | ".find" | ".at" => within(self.place(&callee.as_member()?.obj)?, None),
                    "Object.assign" | "Array.from" | "Object.values" | "Math.abs" | "extend" | "assign"
                    | "_extends" => arguments(),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn member(&self, member: &MemberExpr) -> Option<ArgumentPath> {
        let key = member.prop.as_computed().map(|key| &*key.expr);
        if member.obj.is_ident_ref_to("arguments") && self.depth == 0 {
            let index = key?.as_lit()?.as_num()?.value as usize;
            return (index < 8).then_some((index, Vec::new()));
        }
        let written = key.and_then(|key| Some(key.as_lit()?.as_str()?.value.to_atom_lossy().to_string()));
        let (owner, name) = (self.place(&member.obj)?, member.prop.as_ident().map(|name| name.sym.to_string()));
        // `if (!text.replace)` asks whether it is a text.
        if owner == (0, Vec::new()) && name.as_deref().is_some_and(|name| ASKED_OF_A_TEXT.contains(&name)) {
            return None;
        }
        within(owner, name.or(written))
    }

    pub(super) fn bind(&mut self, pattern: &Pat, place: Option<ArgumentPath>) {
        match (pattern, place) {
            (Pat::Ident(name), None) => _ = self.names.remove(&name.sym),
            (Pat::Ident(name), Some(place)) => self.name(&name.id, place),
            (Pat::Assign(assignment), place) => {
                place.iter().for_each(|place| self.default(place, &assignment.right));
                self.bind(&assignment.left, place);
            }
            (Pat::Array(array), Some(place)) => {
                let is_text = sort_for(&self.shape(&place).name) == Some(Sort::Text);
                self.shape(&place).note(if is_text { Sort::Text } else { Sort::List }, USED);
                array.elems.iter().flatten().for_each(|item| self.bind(item, within(place.clone(), None)));
            }
            (Pat::Object(object), Some(place)) => {
                self.shape(&place).note(Sort::Record, USED);
                for property in &object.props {
                    match property {
                        ObjectPatProp::KeyValue(field) => {
                            self.bind(&field.value, within(place.clone(), key_name(&field.key)))
                        }
                        ObjectPatProp::Assign(field) => {
                            let Some(inner) = within(place.clone(), Some(field.key.sym.to_string())) else { continue };
                            field.value.iter().for_each(|default| self.default(&inner, default));
                            self.name(&field.key.id, inner);
                        }
                        ObjectPatProp::Rest(rest) => self.bind(&rest.arg, Some(place.clone())),
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn name(&mut self, name: &Ident, place: ArgumentPath) {
        let shape = self.shape(&place);
        shape.is_optional |= name.optional;
        if shape.name.is_empty() || shape.name.ends_with(" item") && name.sym.len() > 2 {
            shape.name = name.sym.to_string();
        }
        self.names.insert(name.sym.clone(), place);
    }

    pub(super) fn default(&mut self, place: &ArgumentPath, default: &Expr) {
        self.guards.push((place.0, Fit::Missing));
        let shape = self.shape(place);
        shape.is_optional = true;
        constant(default, &|_| None).iter().for_each(|default| shape.learn(default, USED));
    }

    pub(super) fn enter(&mut self, callee: &Expr, arguments: Vec<Option<ArgumentPath>>) {
        let helper = callee.as_ident().and_then(|name| Some((name, self.helpers.functions.get(&name.sym)?)));
        let outer = match helper {
            _ if arguments.iter().all(Option::is_none) || self.depth >= DEEPEST => return,
            Some((name, _)) if !self.entered.insert((name.sym.clone(), arguments.clone())) => return,
            Some(_) => std::mem::take(&mut self.names),
            None => self.names.clone(),
        };
        if let Some(function) = helper.map(|(_, helper)| helper.clone()).or_else(|| Callable::of(callee)) {
            let optional: Vec<bool> = self.parameters.shapes.iter().map(|shape| shape.is_optional).collect();
            let mut arguments = arguments.into_iter();
            function.params.iter().for_each(|param| self.bind(param, arguments.next().flatten()));
            // What a helper can do without, its caller may still need.
            self.parameters.shapes.iter_mut().zip(optional).take(1).for_each(|(shape, was)| shape.is_optional = was);
            self.depth += 1;
            function.body.visit_with(self);
            self.depth -= 1;
        }
        self.names = outer;
    }
}

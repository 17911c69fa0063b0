//! Reads constants out of code: the literals of a slice, and expressions that are plain data.

use std::collections::BTreeSet;

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use serde_json::{Map, Value, json};

use crate::engine::value::{TAG, tagged};
use crate::syntax::{self, Language};

/// Longer strings are messages or data, not something that an argument is compared with.
const LONGEST_TEXT: usize = 60;

/// What a slice's code is wrapped in to parse, since it is the body of a function.
pub const SLICE_PREFIX: &str = "function slice(){";

pub fn parse_slice(code: &str) -> Option<Program> {
    syntax::parse(&format!("{SLICE_PREFIX}{code}\n}}"), Language::default()).ok()
}

pub fn parse_typescript(code: &str) -> Option<Program> {
    let parse = |jsx| syntax::parse(code, Language { typescript: true, jsx, module: false }).ok();
    parse(false).or_else(|| parse(true))
}

pub fn parse_expression(code: &str) -> Option<Expr> {
    let statement = parse_typescript(&format!("({code}\n)"))?.script()?.body.pop()?;
    Some(statement.expr()?.expr.unwrap_parens().clone())
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Literal {
    Text(String),
    /// The bits of an `f64`.
    Number(u64),
    Pattern(String),
    Key(String),
}

pub fn literals_of(program: &Program) -> BTreeSet<Literal> {
    let mut collector = Collector::default();
    program.visit_with(&mut collector);
    collector.0
}

#[derive(Default)]
struct Collector(BTreeSet<Literal>);

impl Collector {
    fn text(&mut self, text: &str) {
        let is_type_name = matches!(text, "string" | "number" | "object" | "function" | "boolean" | "use strict");
        if ["\\", "[", "(?"].iter().any(|mark| text.contains(mark)) && text.len() > 3 {
            self.0.insert(Literal::Pattern(text.into()));
        }
        if !text.is_empty() && text.len() <= LONGEST_TEXT && !is_type_name && text.split_whitespace().count() < 4 {
            self.0.insert(Literal::Text(text.into()));
        }
    }
}

impl Visit for Collector {
    fn visit_str(&mut self, text: &Str) {
        self.text(&text.value.to_atom_lossy());
    }

    fn visit_tpl_element(&mut self, part: &TplElement) {
        part.cooked.iter().for_each(|text| self.text(&text.to_atom_lossy()));
    }

    fn visit_regex(&mut self, pattern: &Regex) {
        self.0.insert(Literal::Pattern(pattern.exp.to_string()));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Some(number) = arithmetic(expression, 8).filter(|number| number.is_finite()) {
            self.0.insert(Literal::Number(number.to_bits()));
        }
        expression.visit_children_with(self);
    }

    fn visit_key_value_prop(&mut self, property: &KeyValueProp) {
        // The slice's own frame has `esm`, `links`, `withoutWorld` and `run`.
        match key_name(&property.key) {
            Some(name) if name == "links" || name == "withoutWorld" => return,
            Some(name) if !matches!(&*name, "esm" | "run") => _ = self.0.insert(Literal::Key(name)),
            _ => {}
        }
        property.value.visit_with(self);
    }

    /// The words of an error are no input.
    fn visit_throw_stmt(&mut self, _: &ThrowStmt) {}
}

pub fn key_name(key: &PropName) -> Option<String> {
    match key {
        PropName::Ident(name) => Some(name.sym.to_string()),
        PropName::Str(name) => Some(name.value.to_atom_lossy().to_string()),
        PropName::Num(number) => Some(number.value.to_string()),
        _ => None,
    }
}

/// A number in the tagged encoding.
pub fn number(number: f64) -> Value {
    match number {
        f64::INFINITY => tagged("Infinity"),
        f64::NEG_INFINITY => tagged("-Infinity"),
        _ if number.is_nan() => tagged("NaN"),
        _ if number.fract() == 0.0 && number.abs() < 9.1e15 => json!(number as i64),
        _ => json!(number),
    }
}

pub fn wrapped(tag: &str, inner: impl Into<Value>) -> Value {
    json!({ TAG: tag, "value": inner.into() })
}

fn arithmetic(expression: &Expr, depth: u8) -> Option<f64> {
    let inner = |expression: &Expr| arithmetic(expression, depth.checked_sub(1)?);
    Some(match expression {
        Expr::Lit(Lit::Num(literal)) => literal.value,
        Expr::Ident(name) if name.sym == "NaN" => f64::NAN,
        Expr::Ident(name) if name.sym == "Infinity" => f64::INFINITY,
        Expr::Paren(paren) => inner(&paren.expr)?,
        Expr::Unary(UnaryExpr { op: UnaryOp::Minus, arg, .. }) => -inner(arg)?,
        Expr::Bin(BinExpr { op, left, right, .. }) => {
            let (left, right) = (inner(left)?, inner(right)?);
            match op {
                BinaryOp::Add => left + right,
                BinaryOp::Sub => left - right,
                BinaryOp::Mul => left * right,
                BinaryOp::Div => left / right,
                BinaryOp::Exp => left.powf(right),
                BinaryOp::LShift => left * right.exp2(),
                _ => return None,
            }
        }
        Expr::Call(call) if call.callee.as_expr()?.as_member()?.prop.is_ident_with("pow") => {
            inner(&call.args.first()?.expr)?.powf(inner(&call.args.get(1)?.expr)?)
        }
        _ => return None,
    })
}

/// The value of an expression that is plain data. `resolve` is asked for the rest, such as names and functions.
pub fn constant(expression: &Expr, resolve: &dyn Fn(&Expr) -> Option<Value>) -> Option<Value> {
    let inner = |expression: &Expr| constant(expression, resolve);
    let list = |items: &[ExprOrSpread]| -> Option<Vec<Value>> {
        items.iter().map(|item| inner(&item.expr).filter(|_| item.spread.is_none())).collect()
    };
    if let Some(computed) = arithmetic(expression, 8) {
        return Some(if computed == 0.0 && computed.is_sign_negative() { tagged("-0") } else { number(computed) });
    }
    Some(match expression {
        Expr::Lit(Lit::Str(text)) => text.value.as_atom()?.as_str().into(),
        Expr::Lit(Lit::Bool(flag)) => flag.value.into(),
        Expr::Lit(Lit::Null(_)) => Value::Null,
        Expr::Lit(Lit::BigInt(big)) => wrapped("bigint", big.value.to_string()),
        Expr::Lit(Lit::Regex(pattern)) => wrapped("RegExp", format!("/{}/{}", pattern.exp, pattern.flags)),
        Expr::Tpl(template) if template.exprs.is_empty() => {
            template.quasis[0].cooked.as_ref()?.as_atom()?.as_str().into()
        }
        Expr::Ident(name) if name.sym == "undefined" => tagged("undefined"),
        Expr::Unary(UnaryExpr { op: UnaryOp::Void, .. }) => tagged("undefined"),
        Expr::Paren(ParenExpr { expr, .. }) | Expr::TsAs(TsAsExpr { expr, .. }) => inner(expr)?,
        Expr::TsConstAssertion(assertion) => inner(&assertion.expr)?,
        Expr::Bin(BinExpr { op: BinaryOp::Add, left, right, .. }) => {
            [inner(left)?.as_str()?, inner(right)?.as_str()?].concat().into()
        }
        Expr::Array(array) => list(&array.elems.iter().cloned().collect::<Option<Vec<_>>>()?)?.into(),
        Expr::Object(object) => {
            let field = |property: &PropOrSpread| match &**property.as_prop()? {
                Prop::KeyValue(field) => Some((key_name(&field.key).filter(|name| name != TAG)?, inner(&field.value)?)),
                Prop::Shorthand(name) => Some((name.sym.to_string(), inner(&Expr::Ident(name.clone()))?)),
                _ => None,
            };
            object.props.iter().map(field).collect::<Option<Map<_, _>>>()?.into()
        }
        Expr::New(new) => match (&*new.callee.as_ident()?.sym, &list(new.args.as_deref()?)?[..]) {
            ("Date", [moment @ (Value::String(_) | Value::Number(_))]) => wrapped("Date", moment.clone()),
            ("Date", parts @ [_, _, ..]) => {
                let part = |index: usize, default: u64| parts.get(index).map_or(Some(default), Value::as_u64);
                let day = format!("{:04}-{:02}-{:02}", part(0, 0)?, part(1, 0)? + 1, part(2, 1)?);
                let time = format!("{:02}:{:02}:{:02}.{:03}", part(3, 0)?, part(4, 0)?, part(5, 0)?, part(6, 0)?);
                wrapped("Date", format!("{day}T{time}Z"))
            }
            (tag @ ("Map" | "Set" | "Uint8Array"), [items @ Value::Array(_)]) => wrapped(tag, items.clone()),
            (tag @ ("URL" | "URLSearchParams"), [text @ Value::String(_)]) => wrapped(tag, text.clone()),
            _ => return None,
        },
        _ => return resolve(expression),
    })
}

//! The calls that a function makes to code that is not its own. No result shows what they were given.

use deno_ast::swc::ast::{CallExpr, Expr, ExprStmt, FnDecl, VarDeclarator};
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use crate::syntax::{Language, parse, range_of, with_parser_stack};

#[derive(PartialEq)]
struct OutgoingCall {
    callee: String,
    /// The text of each argument that is not a function.
    args: Vec<String>,
    is_for_effect: bool,
}

struct CallReader<'a> {
    code: &'a str,
    calls: Vec<OutgoingCall>,
    /// The variables and functions that the code declares, and the one through which a slice hands over its function.
    own: Vec<String>,
}

/// What is called with other arguments than before. Unless the inputs `have_stand_ins`, which ignore what they are
/// given, a call whose result is used shows in the function's result.
pub fn changed_call(before: &str, after: &str, have_stand_ins: bool) -> Option<String> {
    let [before, after] = [before, after].map(calls_in);
    let gone = before.iter().filter(|call| !after.contains(call));
    let mut changed = gone.chain(after.iter().filter(|call| !before.contains(call)));
    let is_built_in = |call: &OutgoingCall| call.callee.starts_with(char::is_uppercase);
    changed.find(|call| call.is_for_effect || have_stand_ins && !is_built_in(call)).map(|call| call.callee.clone())
}

fn calls_in(code: &str) -> Vec<OutgoingCall> {
    let mut reader = CallReader { code, calls: Vec::new(), own: vec!["$fr".into()] };
    with_parser_stack(|| parse(code, Language::default()).iter().for_each(|program| program.visit_with(&mut reader)));
    let CallReader { mut calls, own, .. } = reader;
    calls.retain(|call| !own.iter().any(|name| call.callee.split('.').next() == Some(name)));
    calls
}

impl CallReader<'_> {
    fn note(&mut self, call: &CallExpr, is_for_effect: bool) {
        let Some(callee) = call.callee.as_expr().and_then(|callee| dotted(callee)) else { return };
        let values = call.args.iter().filter(|arg| !arg.expr.is_arrow() && !arg.expr.is_fn_expr());
        let args = values.map(|arg| self.code[range_of(arg).indexes()].split_whitespace().collect::<String>());
        self.calls.push(OutgoingCall {
            callee,
            args: args.map(|text| text.replace('\'', "\"")).collect(),
            is_for_effect,
        });
    }
}

/// `res.status.send` for `res.status(403).send`.
fn dotted(callee: &Expr) -> Option<String> {
    match callee.unwrap_parens() {
        Expr::Ident(name) => Some(name.sym.to_string()),
        Expr::Member(member) => Some(format!("{}.{}", dotted(&member.obj)?, member.prop.as_ident()?.sym)),
        Expr::Call(call) => dotted(call.callee.as_expr()?),
        _ => None,
    }
}

impl Visit for CallReader<'_> {
    fn visit_expr_stmt(&mut self, statement: &ExprStmt) {
        let mut expression = statement.expr.as_await_expr().map_or(&*statement.expr, |awaited| &awaited.arg);
        // Each call of a chain is made for its effect.
        while let Some(call) = expression.as_call() {
            self.note(call, true);
            let Some(member) = call.callee.as_expr().and_then(|callee| callee.as_member()) else { break };
            expression = &member.obj;
        }
        statement.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        self.note(call, false);
        call.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        self.own.extend(declarator.name.as_ident().map(|name| name.sym.to_string()));
        declarator.visit_children_with(self);
    }

    fn visit_fn_decl(&mut self, function: &FnDecl) {
        self.own.push(function.ident.sym.to_string());
        function.visit_children_with(self);
    }
}

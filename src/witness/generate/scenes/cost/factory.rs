//! A function that returns a pattern is judged by what the pattern matches, and not by how it is spelled.

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use serde_json::Value;

use crate::engine::{Input, Step};
use crate::witness::generate::literals::parse_expression;
use crate::witness::generate::scenes::{Reading, SceneMaker};
use crate::witness::generate::shape::{DECLARED, Parameters, Sort};
use crate::witness::generate::values::Maker;

/// It holds the parameters of `test` and `exec`.
struct PatternUse(Parameters);

pub fn maker(reading: &Reading) -> Option<Box<dyn SceneMaker>> {
    let ((_, candidate), code) = reading.versions.last().zip(reading.codes.last())?;
    let mut returns = Returns { code, has_pattern: false };
    match parse_expression(&candidate.expression())? {
        Expr::Fn(function) => function.function.body.visit_with(&mut returns),
        Expr::Arrow(arrow) => match &*arrow.body {
            BlockStmtOrExpr::Expr(result) => returns.note(result),
            block => block.visit_with(&mut returns),
        },
        _ => {}
    }
    let mut parameters = Parameters::default();
    parameters.at_mut(0).note(Sort::Text, DECLARED);
    returns.has_pattern.then(|| Box::new(PatternUse(parameters)) as _)
}

impl SceneMaker for PatternUse {
    fn complete(&self, maker: &mut Maker, input: &mut Input) {
        if input.steps.is_empty() {
            let method = if maker.rng.bool() { "test" } else { "exec" };
            input.steps.push(Step::Method { method: method.into(), args: vec!["a".into()] });
            self.vary(maker, input);
        }
    }

    fn vary(&self, maker: &mut Maker, input: &mut Input) {
        let Some(Step::Method { args, .. }) = input.steps.last_mut() else { return };
        let mut new = if maker.rng.bool() { args.clone() } else { maker.call(&self.0) };
        if new == *args {
            maker.change_call(&self.0, &mut new);
        }
        if matches!(new[..], [Value::String(_)]) {
            *args = new;
        }
    }
}

struct Returns<'a> {
    /// The slice, in which names are looked up.
    code: &'a str,
    has_pattern: bool,
}

impl Returns<'_> {
    fn note(&mut self, result: &Expr) {
        self.has_pattern |= match result.unwrap_parens() {
            Expr::Lit(Lit::Regex(_)) => true,
            Expr::New(NewExpr { callee, .. }) | Expr::Call(CallExpr { callee: Callee::Expr(callee), .. }) => {
                callee.is_ident_ref_to("RegExp")
            }
            Expr::Cond(choice) => return [&choice.cons, &choice.alt].into_iter().for_each(|result| self.note(result)),
            Expr::Ident(name) => {
                let is_assigned = |start: &&str| self.code.contains(&format!("const {} = {start}", name.sym));
                ["/", "new RegExp("].iter().any(is_assigned)
            }
            _ => false,
        };
    }
}

impl Visit for Returns<'_> {
    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        statement.arg.iter().for_each(|result| self.note(result));
    }

    /// What an inner function returns is not the result.
    fn visit_function(&mut self, _: &Function) {}

    fn visit_arrow_expr(&mut self, _: &ArrowExpr) {}
}

//! Shows which branches a call takes, by running a copy of the slice that notes them.

use std::time::Duration;

use anyhow::Result;
use deno_ast::swc::ast::*;
use deno_ast::swc::common::Spanned;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use super::literals::{SLICE_PREFIX, parse_slice};
use crate::engine::{self, Args, Engine, Outcome};
use crate::syntax::{range_of, with_parser_stack};

/// `$took` notes which way a test went; `$held` and `$changed` note whether a string method did anything.
const NOTES: &str = "const $taken = globalThis.$taken = new Set(), $before = [];
const $took = (place, value) => ($taken.add(place * 2 + !!value), value);
const $held = (value) => ($before.push(value), value);
const $changed = (place, value) => ($took(place, $before.pop() !== value), value);";

const REPORT: &str = "(fn, ...args) => { $taken.clear(); try { fn(...args) } catch {} return [...$taken] }";

pub struct Tracer {
    code: String,
}

impl Tracer {
    pub fn new(code: &str) -> Tracer {
        let mut marks = Marks::default();
        with_parser_stack(|| parse_slice(code).iter().for_each(|program| program.visit_with(&mut marks)));
        marks.insertions.sort_by_key(|(offset, _)| *offset);
        let (mut traced, mut done) = (String::from(NOTES), 0);
        for (offset, text) in &marks.insertions {
            traced.extend([&code[done..*offset], text]);
            done = *offset;
        }
        traced.push_str(&code[done..]);
        Tracer { code: traced }
    }

    /// For each input, the branches that it took, sorted.
    pub fn paths(&self, engine: &Engine, inputs: &[Args], budget: Duration) -> Result<Vec<Vec<u32>>> {
        let run = engine.sample(engine::Program { code: &self.code, mapping: Some(REPORT) }, inputs, budget)?;
        let path = |outcome: &Outcome| {
            let branches = outcome.value().and_then(|value| value.as_array()).into_iter().flatten();
            let mut path: Vec<u32> = branches.filter_map(|branch| Some(branch.as_u64()? as u32)).collect();
            path.sort_unstable();
            path
        };
        Ok(run.outcomes.iter().map(path).collect())
    }
}

#[derive(Default)]
struct Marks {
    insertions: Vec<(usize, String)>,
}

impl Marks {
    /// What is inserted at one offset stays in order: outer openings first, and all closings are alike.
    fn wrap(&mut self, node: &impl Spanned, opening: &str) {
        let range = range_of(node).indexes();
        let opening = opening.replace('#', &self.insertions.len().to_string());
        self.insertions.push((range.start - SLICE_PREFIX.len(), format!(" {opening}(")));
        self.insertions.push((range.end - SLICE_PREFIX.len(), "))".into()));
    }

    fn statement(&mut self, first: Option<&Stmt>) {
        let note = format!(" $took({}, 1);", self.insertions.len());
        self.insertions.extend(first.map(|first| (range_of(first).start as usize - SLICE_PREFIX.len(), note)));
    }
}

impl Visit for Marks {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::If(IfStmt { test, .. })
            | Stmt::While(WhileStmt { test, .. })
            | Stmt::For(ForStmt { test: Some(test), .. }) => {
                self.wrap(test, "$took(#,");
            }
            Stmt::Switch(switch) => switch.cases.iter().for_each(|case| self.statement(case.cons.first())),
            Stmt::Try(attempt) => self.statement(attempt.handler.as_ref().and_then(|catch| catch.body.stmts.first())),
            _ => {}
        }
        statement.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        const REWRITING: [&str; 6] = ["replace", "replaceAll", "trim", "toLowerCase", "toUpperCase", "normalize"];
        match expression {
            Expr::Cond(choice) => self.wrap(&choice.test, "$took(#,"),
            Expr::Bin(either) if either.op.may_short_circuit() => self.wrap(&either.left, "$took(#,"),
            Expr::Call(call) => {
                let method = call.callee.as_expr().and_then(|callee| callee.as_member());
                if let Some(method) =
                    method.filter(|method| REWRITING.iter().any(|name| method.prop.is_ident_with(name)))
                {
                    self.wrap(call, "$changed(#,");
                    self.wrap(&method.obj, "$held(");
                }
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }
}

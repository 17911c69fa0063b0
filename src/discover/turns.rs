//! Runs a slice with a limit on the turns of its loops and callbacks.
//!
//! Running out of time says as much about the machine as about the code. Running out of turns happens on every
//! machine alike, so it can be remembered, and an endless loop gets there long before a timeout.

use deno_ast::swc::ast::{BlockStmt, BlockStmtOrExpr, CallExpr, Expr, Stmt};
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use crate::engine::Outcome;
use crate::syntax::{Language, parse, range_of, with_parser_stack};

/// Enough for a call to build a table of all UTF-16 code units several times over.
const MOST_TURNS: u32 = 300_000;

/// A copy shows itself at its first call. Code that loops long only on a later input loops as often as that input says.
const TURNS_OF_LATER_CALLS: u32 = 10_000;

/// A timer takes about this much longer than a turn of a small loop.
const TURNS_PER_TIMER: u32 = 200;

/// So many items of a list are filled in the time of a turn.
const FILLED_PER_TURN: u32 = 16;

/// The name of the error that a call throws when it has used up its turns.
const EXHAUSTED: &str = "$OutOfTurns";

const COUNT: &str = ";if(--$turns.left<0)throw $turns.error;";

/// The slice with a count in each loop and callback, and the mapping to call it through. Loading has only its time limit.
pub fn with_counted_loops(slice: &str) -> (String, String) {
    let mut loops = LoopBodies::default();
    with_parser_stack(|| {
        if let Ok(program) = parse(slice, Language::default()) {
            program.visit_with(&mut loops);
        }
    });
    loops.insertions.sort_by_key(|&(offset, _)| offset);
    let mut code = prelude();
    let mut copied = 0;
    for (offset, text) in loops.insertions {
        code += &slice[copied..offset];
        code += text;
        copied = offset;
    }
    code += &slice[copied..];
    // The function may catch the error, so the count decides. A full stack or string is the same on every machine too.
    let mapping = format!(
        "(fn, ...args) => {{
            $turns.left = $turns.left === Infinity ? {MOST_TURNS} : {TURNS_OF_LATER_CALLS};
            try {{ return fn(...args); }}
            catch (error) {{ if (error instanceof RangeError && /call stack|Invalid string length/.test(error.message)) $turns.left = -1; throw error; }}
            finally {{ if ($turns.left < 0) throw $turns.error; }}
        }}"
    );
    (code, mapping)
}

/// Declares the count, and makes timers use it too, since polling never ends either. A built-in that makes a list pays
/// for it first.
fn prelude() -> String {
    format!(
        "const $isFirstLoad = !globalThis.$turns;
        const $turns = globalThis.$turns = {{ left: Infinity, error: new Error(), fail() {{ throw this.error; }} }};
        Object.defineProperty($turns.error, 'name', {{ value: '{EXHAUSTED}' }});
        const [setTimeout, setInterval] = [globalThis.setTimeout, globalThis.setInterval].map((start) => (work, ...rest) =>
            start((...args) => {{ if (($turns.left -= {TURNS_PER_TIMER}) < 0) throw $turns.error; work(...args); }}, ...rest));
        if ($isFirstLoad) {{
            const pay = (turns) => (globalThis.$turns.left -= turns || 0) < 0 && globalThis.$turns.fail();
            const {{ from, prototype: {{ fill }} }} = Array;
            Array.from = function (items, ...rest) {{ pay(+items?.length); return from.call(this, items, ...rest); }};
            Array.prototype.fill = function (...args) {{ pay(this.length / {FILLED_PER_TURN}); return fill.apply(this, args); }};
        }}\n"
    )
}

pub fn is_exhausted(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Threw { name, .. } if name == EXHAUSTED)
}

#[derive(Default)]
struct LoopBodies {
    insertions: Vec<(usize, &'static str)>,
}

impl LoopBodies {
    fn count_in(&mut self, body: &BlockStmt) {
        // Nothing may come before `"use strict"`.
        let first = body.stmts.iter().find(|statement| !statement.can_precede_directive());
        self.insertions.extend(first.map(|first| (range_of(first).indexes().start, COUNT)));
    }
}

impl Visit for LoopBodies {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let body = match statement {
            Stmt::While(it) => Some(&it.body),
            Stmt::DoWhile(it) => Some(&it.body),
            Stmt::For(it) => Some(&it.body),
            Stmt::ForIn(it) => Some(&it.body),
            Stmt::ForOf(it) => Some(&it.body),
            _ => None,
        };
        if let Some(body) = body {
            let range = range_of(&**body).indexes();
            self.insertions.extend([(range.start, "{"), (range.start, COUNT), (range.end, "}")]);
        }
        statement.visit_children_with(self);
    }

    /// A callback may be the body of a built-in's loop, as in `Array.from({ length }, …)`.
    fn visit_call_expr(&mut self, call: &CallExpr) {
        for argument in &call.args {
            match &*argument.expr {
                Expr::Fn(callback) => callback.function.body.iter().for_each(|body| self.count_in(body)),
                Expr::Arrow(callback) => match &*callback.body {
                    BlockStmtOrExpr::BlockStmt(body) => self.count_in(body),
                    BlockStmtOrExpr::Expr(value) => {
                        self.insertions.push((range_of(&**value).indexes().start, "--$turns.left<0?$turns.fail():"));
                    }
                },
                _ => {}
            }
        }
        call.visit_children_with(self);
    }
}

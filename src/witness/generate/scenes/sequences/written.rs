//! Reads sequences out of tests: what is made, what is done to it, and how far the timers are moved on.

use std::collections::BTreeSet;

use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cast::is_pure;
use super::interface::Access;
use super::{Sequences, spy};
use crate::engine::{Args, Effect, Input, Step, value};
use crate::witness::generate::literals::{constant, parse_typescript, wrapped};

const MOST_STEPS: usize = 40;
const MOST_INPUTS: usize = 600;

/// Stands for running all timers.
const LONG_WAIT: u32 = 10_000;

/// `names` are what the test calls the function.
pub fn read(test: &str, names: &BTreeSet<String>, sequences: &Sequences) -> Vec<Input> {
    let mut reader = TestReader { names, sequences, state: TestState::default(), found: Vec::new() };
    parse_typescript(test).iter().for_each(|program| program.visit_with(&mut reader));
    reader.finish()
}

/// The same for tests that were run and not read.
pub fn replay(recorded: &[Input], sequences: &Sequences) -> Vec<Input> {
    let mut reader = TestReader { names: &BTreeSet::new(), sequences, state: TestState::default(), found: Vec::new() };
    let is_silenced = |(at, arg): (usize, &Value)| {
        value::tag(arg) == Some("spy") && arg["value"].is_null() && is_pure(sequences.parameters.at(at))
    };
    for input in recorded.iter().filter(|input| input.is_sequence() && !input.args.iter().enumerate().any(is_silenced))
    {
        reader.state.input = Some(Input { new: sequences.constructs, ..input.args.clone().into() });
        for step in &input.steps {
            let is_known = |name: &str| reader.has(Access::Method(name.into())) || reader.has(Access::Get(name.into()));
            if step.member().is_none_or(is_known) {
                reader.push(step.clone());
            }
        }
        reader.flush();
    }
    reader.finish()
}

struct TestReader<'a> {
    names: &'a BTreeSet<String>,
    sequences: &'a Sequences,
    state: TestState,
    found: Vec<Input>,
}

/// What holds at one place in a test. What a `beforeEach` leaves holds for the tests after it.
#[derive(Clone, Default)]
struct TestState {
    constants: FxHashMap<Atom, Value>,
    /// The variable that holds the first call's result.
    holder: Option<Atom>,
    input: Option<Input>,
    /// The time since the first call, and the time at which the code being read runs.
    waited: u32,
    runs_at: u32,
}

/// `b` for `b` and for `a.b`.
fn last_name(callee: &Expr) -> &str {
    let property = || Some(&callee.as_member()?.prop.as_ident()?.sym);
    callee.as_ident().map(|name| &name.sym).or_else(property).map_or("", |name| name)
}

impl TestReader<'_> {
    fn finish(mut self) -> Vec<Input> {
        self.flush();
        self.found.retain(|input| input.validate().is_ok());
        self.found.truncate(MOST_INPUTS);
        self.found
    }

    fn value(&self, expression: &Expr) -> Option<Value> {
        constant(expression, &|other| match other {
            Expr::Ident(name) => self.state.constants.get(&name.sym).cloned(),
            Expr::Arrow(_) | Expr::Fn(_) => Some(spy(Vec::new())),
            _ => self.answers(other).map(spy),
        })
    }

    /// Of a test runner's mock, as in `vi.fn().mockRejectedValueOnce(error).mockResolvedValue(1)`.
    fn answers(&self, mock: &Expr) -> Option<Vec<Value>> {
        let call = mock.as_call()?;
        let callee = call.callee.as_expr()?;
        let given = || self.value(&call.args.first()?.expr);
        let answer = match last_name(callee).trim_end_matches("Once") {
            "fn" | "spy" | "stub" | "fake" => return Some(Vec::new()),
            "mockReturnValue" | "returns" => given()?,
            "mockResolvedValue" | "resolves" => wrapped("resolved", given()?),
            "mockRejectedValue" | "rejects" => wrapped("rejected", "failed"),
            "throws" => wrapped("thrown", "failed"),
            _ => return None,
        };
        Some([self.answers(&callee.as_member()?.obj)?, vec![answer]].concat())
    }

    fn values(&self, arguments: &[ExprOrSpread]) -> Option<Args> {
        arguments.iter().map(|argument| self.value(&argument.expr)).collect()
    }

    /// The callee and arguments, if it is a call of the function under test.
    fn first_call<'e>(&self, expression: &'e Expr) -> Option<&'e [ExprOrSpread]> {
        let (callee, arguments) = match expression {
            Expr::New(new) => (&*new.callee, new.args.as_deref().unwrap_or_default()),
            _ => (&**expression.as_call()?.callee.as_expr()?, &*expression.as_call()?.args),
        };
        self.names.iter().any(|name| name.eq_ignore_ascii_case(last_name(callee))).then_some(arguments)
    }

    fn is_holder(&self, expression: &Expr) -> bool {
        self.state.holder.as_ref().is_some_and(|holder| expression.is_ident_ref_to(&**holder))
    }

    fn has(&self, access: Access) -> bool {
        self.sequences.members.iter().any(|member| member.access == access)
    }

    fn push(&mut self, step: Step) {
        let Some(input) = self.state.input.as_mut().filter(|input| input.steps.len() < MOST_STEPS) else { return };
        let answers = self.sequences.answers(&step);
        input.steps.push(step);
        if answers {
            self.found.push(input.clone());
        }
    }

    fn wait_until(&mut self, time: u32) {
        if time > self.state.waited {
            self.push(Step::Wait { wait: time - self.state.waited });
            self.state.waited = time;
        }
    }

    fn flush(&mut self) {
        let Some(mut input) = self.state.input.take() else { return };
        if input.all_args().any(|argument| value::holds_tag(argument, "spy")) {
            self.found.extend(Some(input.clone()).filter(|_| !self.sequences.traits.has_members));
            input.steps.extend(self.sequences.traits.is_timed.then_some(Step::Wait { wait: LONG_WAIT }));
            self.found.extend([Effect::Calls, Effect::Times].map(|effect| input.watching(effect)));
        }
    }

    fn define(&mut self, name: &Ident, value: &Expr) {
        let value = value.as_await_expr().map_or(value, |awaited| &awaited.arg);
        if self.first_call(value).is_some() {
            self.state.holder = Some(name.sym.clone());
        } else if let Some(mut known) = self.value(value) {
            if value::tag(&known) == Some("spy") {
                known["name"] = name.sym.as_str().into();
            }
            self.state.constants.insert(name.sym.clone(), known);
        }
    }

    fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        let time =
            |at: usize| Some(self.value(&arguments.get(at)?.expr)?.as_u64()?.min(u64::from(u32::MAX >> 8)) as u32);
        let (name, TestState { waited, runs_at, .. }) = (last_name(callee), &self.state);
        let (waited, runs_at) = (*waited, *runs_at);
        let is_method = callee.as_member().is_some_and(|member| self.is_holder(&member.obj));
        match name.trim_end_matches("Async") {
            _ if is_method || self.is_holder(callee) => match self.values(arguments) {
                Some(call) if !is_method => self.push(Step::Call { call, this: None }),
                Some(args) if self.has(Access::Method(name.into())) => {
                    self.push(Step::Method { method: name.into(), args })
                }
                _ => {}
            },
            "it" | "test" | "describe" => {
                let before = self.state.clone();
                arguments.visit_with(self);
                self.flush();
                self.state = before;
            }
            // A test on real time goes on in the callback.
            "setTimeout" if time(1).is_some() => {
                self.state.runs_at = runs_at.saturating_add(time(1).unwrap_or_default());
                self.wait_until(self.state.runs_at);
                arguments.visit_with(self);
                self.state.runs_at = runs_at;
            }
            "advanceTimersByTime" | "tick" | "sleep" | "delay" | "wait" | "setTimeout" if time(0).is_some() => {
                self.state.runs_at = waited.saturating_add(time(0).unwrap_or_default());
                self.wait_until(self.state.runs_at);
            }
            "runAllTimers" | "runOnlyPendingTimers" | "runAll" => self.wait_until(waited.saturating_add(LONG_WAIT)),
            _ => {
                callee.visit_with(self);
                arguments.visit_with(self);
            }
        }
    }
}

impl Visit for TestReader<'_> {
    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        declarator.visit_children_with(self);
        if let Some((name, value)) = declarator.name.as_ident().zip(declarator.init.as_deref()) {
            self.define(name, value);
        }
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        assignment.visit_children_with(self);
        assignment.left.as_ident().iter().for_each(|name| self.define(name, &assignment.right));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Some(arguments) = self.first_call(expression) {
            self.flush();
            let input = self.values(arguments).map(|args| Input { new: self.sequences.constructs, ..args.into() });
            self.state =
                TestState { constants: std::mem::take(&mut self.state.constants), input, ..TestState::default() };
            return;
        }
        match expression {
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => self.call(callee, args),
            Expr::Member(member)
                if self.is_holder(&member.obj) && self.has(Access::Get(last_name(expression).into())) =>
            {
                self.push(Step::Get { get: last_name(expression).into() })
            }
            _ => expression.visit_children_with(self),
        }
    }
}

//! Shows which code a call runs, by running the slice with a note added at each branch.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use deno_ast::swc::ast::*;
use deno_ast::swc::common::Spanned;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::{FxHashMap, FxHashSet};

use super::literals::{SLICE_PREFIX, parse_slice};
use crate::engine::{self, Engine, Input, Outcome, RunSettings};
use crate::syntax::{range_of, with_parser_stack};
use crate::text::shorten;

/// `$took` notes which way a test went; `$held` and `$changed` note whether a string method did anything.
const NOTES: &str = "const $taken = globalThis.$taken = new Set(), $before = [];
const $took = (place, value) => ($taken.add(place * 2 + !!value), value);
const $held = (value) => ($before.push(value), value);
const $changed = (place, value) => ($took(place, $before.pop() !== value), value);";

const LONGEST_QUOTE: usize = 80;

pub struct Tracer {
    code: String,
    mapping: Option<String>,
    places: Vec<NotedPlace>,
    has_branches: bool,
}

/// Something that a thorough tracer notes.
struct NotedPlace {
    branch: u32,
    /// The result of a test; `None` for code that only has to run.
    result: Option<bool>,
    text: String,
}

impl Tracer {
    /// Notes the branches that a call takes.
    pub fn new(code: &str) -> Tracer {
        Tracer::with(Marks::of(code, false), None)
    }

    /// Notes every statement that runs, and both results of every part of a test.
    pub fn thorough(code: &str, mapping: Option<&str>) -> Tracer {
        Tracer::with(Marks::of(code, true), mapping.map(String::from))
    }

    fn with(Marks { code, mut insertions, places, .. }: Marks, mapping: Option<String>) -> Tracer {
        insertions.sort_by_key(|(offset, _)| *offset);
        let (mut traced, mut done) = (String::from(NOTES), 0);
        for (offset, text) in &insertions {
            traced.extend([&code[done..*offset], text]);
            done = *offset;
        }
        traced.push_str(&code[done..]);
        Tracer { code: traced, mapping, places, has_branches: !insertions.is_empty() }
    }

    /// For each input, the branches that it took, sorted. What ran while the code loaded counts too.
    pub fn paths(&self, engine: &Engine, inputs: &[Input], budget: Duration) -> Result<Vec<Vec<u32>>> {
        if !self.has_branches {
            return Ok(vec![Vec::new(); inputs.len()]);
        }
        self.run(engine, true, inputs, budget)
    }

    /// The branches that calls take when they follow one another, such as those that read a cache.
    pub fn reached_in_order(&self, engine: &Engine, inputs: &[Input], budget: Duration) -> Result<Vec<u32>> {
        Ok(self.run(engine, false, inputs, budget)?.concat())
    }

    fn run(&self, engine: &Engine, is_each_alone: bool, inputs: &[Input], budget: Duration) -> Result<Vec<Vec<u32>>> {
        let settings = RunSettings { is_each_alone, is_traced: true, ..RunSettings::for_samples() };
        let program = engine::Program { code: &self.code, mapping: self.mapping.as_deref() };
        // Watching changes no branch, and measuring growth takes long.
        let inputs: Vec<Input> =
            inputs.iter().map(|input| Input { watch: Default::default(), ..input.clone() }).collect();
        Ok(engine.run_with(&settings, program, &inputs, budget)?.outcomes.iter().map(path_of).collect())
    }

    /// New code that is not among the `reached` branches, as the end of a sentence that starts "No input".
    /// Code is not new if one of the `known` slices has it, with whatever names.
    pub fn unreached(&self, reached: &FxHashSet<u32>, known: &[&str]) -> Option<String> {
        let place = self.unreached_places(reached, known).into_iter().next()?;
        let text = place.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = shorten(&text, LONGEST_QUOTE);
        Some(place.result.map_or(format!("reaches `{text}`"), |result| format!("makes `{text}` {result}")))
    }

    /// The same, but a test that went only one way does not count.
    pub fn has_unreached_code(&self, reached: &FxHashSet<u32>, known: &[&str]) -> bool {
        self.unreached_places(reached, known).iter().any(|place| place.result.is_none())
    }

    /// The new statements, and the new tests where they hold.
    pub fn new_branches(&self, known: &[&str]) -> FxHashSet<u32> {
        let new = self.unreached_places(&FxHashSet::default(), known).into_iter();
        new.filter(|place| place.result != Some(false)).map(|place| place.branch).collect()
    }

    fn unreached_places(&self, reached: &FxHashSet<u32>, known: &[&str]) -> Vec<&NotedPlace> {
        let mut unreached: Vec<_> = self.places.iter().filter(|place| !reached.contains(&place.branch)).collect();
        if !unreached.is_empty() {
            let known_places = known.iter().flat_map(|code| Marks::of(code, true).places);
            let known: FxHashSet<String> = known_places.map(|place| without_names(&place.text)).collect();
            unreached.retain(|place| !known.contains(&without_names(&place.text)));
        }
        unreached
    }
}

fn path_of(outcome: &Outcome) -> Vec<u32> {
    let branches = outcome.value().and_then(|value| value.as_array()).into_iter().flatten();
    let mut path: Vec<u32> = branches.filter_map(|branch| Some(branch.as_u64()? as u32)).collect();
    path.sort_unstable();
    path
}

/// Code with its variables numbered, and without what only a style decides.
fn without_names(code: &str) -> String {
    static TOKEN: LazyLock<regex::Regex> = LazyLock::new(|| {
        let kept = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.[A-Za-z_]\w*|\d[\w.]*"#;
        regex::Regex::new(&format!(r"{kept}|([\w$]+)|[^\s;{{}}]")).expect("a valid pattern")
    });
    const MEANINGFUL: [&str; 8] = ["true", "false", "null", "undefined", "return", "throw", "break", "continue"];
    let (mut numbers, mut plain) = (FxHashMap::default(), String::new());
    for token in TOKEN.captures_iter(code) {
        match token.get(1).map(|name| name.as_str()).filter(|name| !MEANINGFUL.contains(name)) {
            Some(name) => {
                let next = numbers.len();
                plain += &format!("#{}", numbers.entry(name).or_insert(next));
            }
            None => plain += &token[0].replace('\'', "\""),
        }
    }
    plain
}

struct Marks<'a> {
    code: &'a str,
    is_thorough: bool,
    /// What is inserted at one offset stays in order: outer openings first, and all closings are alike.
    insertions: Vec<(usize, String)>,
    places: Vec<NotedPlace>,
    tests: FxHashSet<Range<usize>>,
}

fn indexes_of(node: &impl Spanned) -> Range<usize> {
    let range = range_of(node).indexes();
    range.start - SLICE_PREFIX.len()..range.end - SLICE_PREFIX.len()
}

impl Marks<'_> {
    fn of(code: &str, is_thorough: bool) -> Marks<'_> {
        let mut marks =
            Marks { code, is_thorough, insertions: Vec::new(), places: Vec::new(), tests: FxHashSet::default() };
        with_parser_stack(|| {
            // The function around the slice is not in its code.
            let around = parse_slice(code).and_then(|program| program.script()?.body.pop()?.decl()?.fn_decl());
            around.iter().for_each(|around| around.function.body.visit_with(&mut marks));
        });
        marks
    }

    /// `#` in the opening stands for the number of the place.
    fn wrap(&mut self, node: &impl Spanned, opening: &str) {
        let opening = opening.replace('#', &self.insertions.len().to_string());
        self.insertions.push((indexes_of(node).start, format!(" {opening}(")));
        self.insertions.push((indexes_of(node).end, "))".into()));
    }

    /// Lists the place that the next insertion will note.
    fn list(&mut self, node: &impl Spanned, result: Option<bool>) {
        if self.is_thorough {
            let branch = self.insertions.len() as u32 * 2 + u32::from(result.unwrap_or(true));
            self.places.push(NotedPlace { branch, result, text: self.code[indexes_of(node)].into() });
        }
    }

    fn test(&mut self, test: &Expr) {
        match test.unwrap_parens() {
            _ if !self.is_thorough => self.wrap(test, "$took(#,"),
            Expr::Unary(not) if not.op == UnaryOp::Bang => self.test(&not.arg),
            Expr::Bin(both) if matches!(both.op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr) => {
                self.test(&both.left);
                self.test(&both.right);
            }
            Expr::Lit(_) => {}
            part if self.tests.insert(indexes_of(part)) => {
                self.list(part, Some(true));
                self.list(part, Some(false));
                self.wrap(part, "$took(#,");
            }
            _ => {}
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        self.list(statement, None);
        self.insertions.push((indexes_of(statement).start, format!(" $took({}, 1);", self.insertions.len())));
    }

    /// An expression that runs only sometimes.
    fn branch(&mut self, expression: &Expr) {
        if self.is_thorough {
            self.list(expression, None);
            self.wrap(expression, "($took(#, 1),");
        }
    }
}

impl Visit for Marks<'_> {
    fn visit_stmts(&mut self, statements: &[Stmt]) {
        for statement in statements {
            let is_directive = statement.as_expr().is_some_and(|statement| statement.expr.is_lit());
            if self.is_thorough && !is_directive && !matches!(statement, Stmt::Decl(Decl::Fn(_)) | Stmt::Empty(_)) {
                self.statement(statement);
            }
            statement.visit_with(self);
        }
    }

    fn visit_if_stmt(&mut self, choice: &IfStmt) {
        self.test(&choice.test);
        choice.test.visit_with(self);
        for body in [&choice.cons].into_iter().chain(&choice.alt) {
            let needs_braces = self.is_thorough && !body.is_block();
            if needs_braces {
                self.insertions.push((indexes_of(body).start, " {".into()));
                self.statement(body);
            }
            body.visit_with(self);
            if needs_braces {
                self.insertions.push((indexes_of(body).end, "}".into()));
            }
        }
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::While(WhileStmt { test, .. }) | Stmt::For(ForStmt { test: Some(test), .. }) => self.test(test),
            _ if self.is_thorough => {}
            Stmt::Switch(switch) => {
                switch.cases.iter().flat_map(|case| case.cons.first()).for_each(|first| self.statement(first))
            }
            Stmt::Try(attempt) => attempt
                .handler
                .iter()
                .flat_map(|catch| catch.body.stmts.first())
                .for_each(|first| self.statement(first)),
            _ => {}
        }
        statement.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use BinaryOp::{EqEq, EqEqEq, Gt, GtEq, Lt, LtEq, NotEq, NotEqEq, NullishCoalescing};
        const REWRITING: [&str; 6] = ["replace", "replaceAll", "trim", "toLowerCase", "toUpperCase", "normalize"];
        match expression {
            Expr::Cond(choice) => {
                self.test(&choice.test);
                self.branch(&choice.cons);
                self.branch(&choice.alt);
            }
            Expr::Bin(either) if either.op.may_short_circuit() => {
                if !self.is_thorough || either.op != NullishCoalescing {
                    self.test(&either.left);
                }
                self.branch(&either.right);
            }
            Expr::Bin(BinExpr { op: EqEq | EqEqEq | NotEq | NotEqEq | Lt | LtEq | Gt | GtEq, .. })
                if self.is_thorough =>
            {
                self.test(expression);
            }
            Expr::Arrow(arrow) => arrow.body.as_expr().into_iter().for_each(|body| self.branch(body)),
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

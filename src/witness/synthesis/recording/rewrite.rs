//! Prepares a file of tests, and the file of the function under test, for js/recorder.js.

use std::ops::Range;

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use serde_json::json;

use crate::edit::splice;
use crate::syntax::{Candidate, Project, range_of};
use crate::witness::generate::{parse_expression, parse_typescript};

/// The function that a file of tests becomes.
pub const TESTS: &str = "$tests";

/// Each costs a load of all that the file uses.
const MOST_TESTS: usize = 24;

const TEST_NAMES: [&str; 3] = ["it", "test", "specify"];
const GROUP_NAMES: [&str; 3] = ["describe", "context", "suite"];

/// The function's file, with the function handing its calls to the recorder.
pub fn watched(function: &Candidate) -> Option<String> {
    let (text, range, expression) = (&function.module.text, function.range().indexes(), function.expression());
    let (head, own, tail) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let is_a_value = head.trim_end().ends_with(['=', '(', ',', ':']) || head.trim_end().ends_with("return");
    match parse_expression(&expression)? {
        // A declaration is hoisted and a method is no expression, so it is the body that is wrapped.
        Expr::Fn(FnExpr { function, .. }) if !function.is_generator => {
            let (signature, body) = own.split_at(own.len().checked_sub(range_of(&function.body?).indexes().len())?);
            let prefix = if function.is_async { "async " } else { "" };
            let call = format!("$watchCall(arguments, !!new.target, {prefix}() => {body}, this)");
            Some(format!("{head}{signature}{{ return {call}; }}{tail}"))
        }
        Expr::Class(ClassExpr { ident: Some(Ident { sym: name, .. }), .. }) if !is_a_value => {
            Some(format!("{head}{own}\n{name} = $watchFunction({name});{tail}"))
        }
        Expr::Class(_) | Expr::Arrow(_) => Some(format!("{head}$watchFunction({own}){tail}")),
        _ => None,
    }
}

/// The file as one function that runs whichever test is due, and the number of its tests. Those that the `earlier` file
/// has are left out, unless none is new: then a table or a helper has changed. Packages become stand-ins.
pub fn as_one_function(project: &Project, path: &str, earlier: &str, text: &str) -> Option<(String, usize)> {
    let program = parse_typescript(text)?;
    let rewritten = |earlier| {
        let mut file =
            TestFile { project, path, earlier, text, imports: String::new(), edits: Vec::new(), test_count: 0 };
        program.visit_with(&mut file);
        file.spare_set_up(&program);
        file
    };
    let earlier = without_style(earlier);
    let mut file = rewritten(&earlier);
    if file.test_count == 0 {
        file = rewritten("");
    }
    file.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let body = splice(text.as_bytes(), file.edits.iter().map(|(range, new)| (range.clone(), new.as_str()))).ok()?;
    let code = format!("{}\nasync function {TESTS}() {{\n{}\n}}", file.imports, String::from_utf8_lossy(&body));
    Some((code, file.test_count.clamp(1, MOST_TESTS)))
}

struct TestFile<'a> {
    project: &'a Project,
    path: &'a str,
    /// Without its style.
    earlier: &'a str,
    text: &'a str,
    /// Those of the project's own files, which must stay at the top.
    imports: String,
    edits: Vec<(Range<usize>, String)>,
    test_count: usize,
}

impl TestFile<'_> {
    /// A value at the top of the file that cannot be had, such as the text of a fixture, becomes a stand-in. Most tests
    /// do without it.
    fn spare_set_up(&mut self, program: &Program) {
        let statements: Vec<&Stmt> = match program {
            Program::Module(module) => module.body.iter().filter_map(ModuleItem::as_stmt).collect(),
            Program::Script(script) => script.body.iter().collect(),
        };
        let declarations = statements.into_iter().filter_map(|statement| statement.as_decl()?.as_var());
        for value in declarations.flat_map(|all| &all.decls).filter_map(|one| one.init.as_deref()) {
            let range = range_of(value).indexes();
            // The slicer must see a `require` as it was written, and an arrow function cannot wait.
            let must_stay = ["require(", "await "].iter().any(|word| self.text[range.clone()].contains(word));
            if matches!(value, Expr::Call(_) | Expr::New(_) | Expr::Member(_)) && !must_stay {
                self.wrap(value, "$orTool(() => ");
            }
        }
    }

    fn wrap(&mut self, expression: &Expr, opening: &str) {
        let Range { start, end } = range_of(expression).indexes();
        self.edits.extend([(start..start, opening.into()), (end..end, ")".into())]);
    }

    fn is_own(&self, specifier: &str, is_require: bool) -> bool {
        self.project.resolve(self.path, specifier, is_require).is_ok_and(|path| !path.contains("node_modules/"))
    }
}

impl Visit for TestFile<'_> {
    fn visit_import_decl(&mut self, import: &ImportDecl) {
        let (range, mut stand_ins) = (range_of(import).indexes(), String::from(";"));
        if self.is_own(&import.src.value.to_atom_lossy(), false) {
            self.imports += &*format!("{}\n", &self.text[range.clone()]);
        } else {
            for name in import.specifiers.iter().map(|specifier| &specifier.local().sym) {
                stand_ins += &*format!("var {name} = $tool(\"{name}\");");
            }
        }
        self.edits.push((range, stand_ins));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        expression.visit_children_with(self);
        if expression.is_arrow() || expression.is_fn_expr() {
            self.wrap(expression, "$noted(");
        }
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        match required_by(call).filter(|specifier| !self.is_own(specifier, true)) {
            Some(specifier) => self.edits.push((range_of(call).indexes(), format!("$tool({})", json!(specifier)))),
            None => call.visit_children_with(self),
        }
    }

    fn visit_expr_stmt(&mut self, statement: &ExprStmt) {
        let (is_test, is_group) = (is_block(&statement.expr, TEST_NAMES), is_block(&statement.expr, GROUP_NAMES));
        let range = range_of(statement).indexes();
        if (is_test || is_group) && self.earlier.contains(&without_style(&self.text[range.clone()])) {
            return self.edits.push((range, ";".into()));
        }
        let tests_before = self.test_count;
        statement.visit_children_with(self);
        // A test that has tests in it is a group.
        if is_test && self.test_count == tests_before {
            self.edits.push((range.start..range.start, format!("$isDue({}) && ", self.test_count % MOST_TESTS)));
            self.test_count += 1;
        }
    }
}

/// A test is not new for having other quotes, semicolons or indentation.
fn without_style(code: &str) -> String {
    code.lines().map(|line| line.trim().trim_end_matches(';').replace('\'', "\"") + "\n").collect()
}

fn required_by(call: &CallExpr) -> Option<String> {
    let specifier = call.args.first()?.expr.as_lit()?.as_str()?;
    call.callee.as_expr()?.is_ident_ref_to("require").then(|| specifier.value.to_atom_lossy().to_string())
}

/// Whether it hands a title or a body to one of the names, as `it.each(rows)("adds", body)` and `t.test(body)` do.
fn is_block(expression: &Expr, names: [&str; 3]) -> bool {
    fn has_name(callee: &Expr, names: [&str; 3]) -> bool {
        match callee {
            Expr::Ident(name) => names.contains(&&*name.sym),
            Expr::Member(member) => {
                names.iter().any(|name| member.prop.is_ident_with(name)) || has_name(&member.obj, names)
            }
            Expr::Call(call) => call.callee.as_expr().is_some_and(|callee| has_name(callee, names)),
            Expr::TaggedTpl(table) => has_name(&table.tag, names),
            _ => false,
        }
    }
    let Some(CallExpr { args, .. }) = expression.as_call() else { return false };
    let has_title = args.len() > 1 && matches!(*args[0].expr, Expr::Lit(Lit::Str(_)) | Expr::Tpl(_));
    let has_body = args.iter().any(|argument| argument.expr.is_arrow() || argument.expr.is_fn_expr());
    (has_title || has_body) && has_name(expression, names)
}

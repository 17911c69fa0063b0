//! Parses a large file one function body at a time.
//!
//! A syntax tree is forty times the size of its code. That of a whole bundle is too large for the processor's cache, so
//! it is slow to build, to walk and to free. A rough scan finds bodies to leave out at first. If it is wrong about any,
//! that shows, and the file is parsed whole.

use std::borrow::Cow;

use deno_ast::swc::ast::{BlockStmt, ModuleItem, Program, Stmt};
use rustc_hash::FxHashMap;

use super::nesting::scan_brackets;
use super::parse::parse_at;
use super::{Language, Range, range_of};

/// The tree of a smaller file fits the cache whole.
const SMALLEST_FILE: usize = 64 << 10;

/// A smaller body is not worth a parser of its own. In a larger one, the functions inside are left out instead.
const SIZES: std::ops::Range<usize> = 128..32 << 10;

/// The function bodies that a tree lacks.
#[derive(Default)]
pub(super) struct MissingBodies {
    language: Language,
    is_module: bool,
    /// Each with whether it has been parsed.
    bodies: FxHashMap<Range, bool>,
}

impl MissingBodies {
    /// A file's tree with some bodies empty. `None` if the file must be parsed whole.
    pub fn leave_out(code: &str, language: Language) -> Option<(Program, MissingBodies)> {
        // Types are found in the whole tree.
        if code.len() < SMALLEST_FILE || language.typescript {
            return None;
        }
        let bodies = find_bodies(code).filter(|bodies| !bodies.is_empty())?;
        let (program, 0) = parse_at(&with_empty_bodies(code, &bodies), 0, language).ok()? else { return None };
        let bodies = bodies.into_iter().map(|body| (body, false)).collect();
        let is_module = program.is_module();
        Some((program, MissingBodies { language, is_module, bodies }))
    }

    /// A body with its statements, whether or not it was left out.
    pub fn fill<'a>(
        &mut self,
        code: &str,
        body: &'a BlockStmt,
        is_async: bool,
        is_generator: bool,
    ) -> Cow<'a, BlockStmt> {
        let range = range_of(body);
        if body.stmts.is_empty()
            && self.bodies.contains_key(&range)
            && let Some(whole) = self.parse_body(code, range, is_async, is_generator)
        {
            self.bodies.insert(range, true);
            return Cow::Owned(whole);
        }
        Cow::Borrowed(body)
    }

    /// Whether all that was left out has turned out to be a function's body, and has parsed.
    pub fn are_all_filled(&self) -> bool {
        self.bodies.values().all(|&is_filled| is_filled)
    }

    fn parse_body(&self, code: &str, range: Range, is_async: bool, is_generator: bool) -> Option<BlockStmt> {
        let head = [if is_async { "async " } else { "" }, if is_generator { "function*f()" } else { "function f()" }];
        let function = [head[0], head[1], &code[range.indexes()]].concat();
        let start = range.end.checked_sub(function.len() as u32)?;
        let statement = match parse_at(&function, start, self.language).ok()? {
            (Program::Script(script), 0) => script.body.into_iter().next(),
            // An `import.meta` would have made the whole file a module.
            (Program::Module(module), 0) if self.is_module => module.body.into_iter().next().and_then(ModuleItem::stmt),
            _ => None,
        };
        let body = statement.and_then(Stmt::decl)?.fn_decl()?.function.body?;
        (range_of(&body) == range).then_some(body)
    }
}

/// The outermost bodies of a fitting size, in order. `None` if the code is nested too deeply.
fn find_bodies(code: &str) -> Option<Vec<Range>> {
    let mut bodies: Vec<Range> = Vec::new();
    // The opening braces of the functions that the scan is in.
    let mut open = Vec::new();
    let is_too_deep = scan_brackets(code.as_bytes(), |start, end| match code.as_bytes()[end - 1] {
        b')' => {
            let rest = code[end..].trim_start_matches(' ');
            if rest.starts_with('{') && ends_with_function_head(&code[..start]) {
                open.push(code.len() - rest.len());
            }
        }
        b'}' => {
            let is_body = open.pop_if(|&mut brace| brace == start).is_some()
                || code[..start].trim_end_matches(' ').ends_with("=>") && code[start..].starts_with('{');
            if is_body && SIZES.contains(&(end - start)) {
                while bodies.pop_if(|inner| inner.start as usize > start).is_some() {}
                bodies.push(Range { start: start as u32, end: end as u32 });
            }
        }
        _ => {}
    });
    (!is_too_deep).then_some(bodies)
}

/// `function`, perhaps with a star and a name.
fn ends_with_function_head(code: &str) -> bool {
    let code = code.trim_end_matches(' ');
    let before_name = code.trim_end_matches(|letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$'));
    &code[before_name.len()..] == "function" || before_name.trim_end_matches([' ', '*']).ends_with("function")
}

/// The code with a comment of the same length in each body.
fn with_empty_bodies(code: &str, bodies: &[Range]) -> String {
    let (blanks, mut out) = (" ".repeat(SIZES.end), String::with_capacity(code.len()));
    for body in bodies {
        out += &code[out.len()..body.start as usize];
        out.extend(["{/*", &blanks[..body.len() - "{/**/}".len()], "*/}"]);
    }
    out += &code[out.len()..];
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Outline;

    /// Enough to make a body, and a file, large enough.
    fn padded(code: &str) -> (String, String) {
        let small = code.replace("PAD", &format!("/*{}*/", " ".repeat(SIZES.start)));
        let large = format!("{small}\n/*{}*/", " ".repeat(SMALLEST_FILE));
        (small, large)
    }

    fn assert_same_outline(code: &str) {
        let facts = |code: &str| {
            let outline = Outline::of(code, Language::default()).unwrap();
            let references = outline.references.iter().map(|it| (it.range, it.binding, it.scope, it.unit, it.flags));
            let functions = outline.functions.iter().map(|it| (it.range, it.returned, it.returns));
            let strictness: Vec<bool> = outline.scopes.iter().map(|scope| scope.is_strict).collect();
            let (references, functions) = (references.collect::<Vec<_>>(), functions.collect::<Vec<_>>());
            (outline.is_esm, outline.parser_skips, references, functions, strictness, outline.tokens)
        };
        let (small, large) = padded(code);
        assert_eq!(facts(&small), facts(&large), "{code}");
    }

    #[test]
    fn bodies_that_are_parsed_apart_give_the_same_outline() {
        let code = "/* A header, as most files have. */
            var a = function (b = () => { PAD return 'é' }) { PAD 'use strict'; return function () { PAD return b } };
            async function* c(d) { PAD yield await (d); return `${e => { PAD return /}/ }}` }
            function f(await, yield) { PAD return await (yield) }
            class G extends H { i() { return async () => { PAD await super.i(this, arguments) } } }";
        let large = padded(code).1;
        assert_eq!(find_bodies(&large).unwrap().len(), 5);
        assert!(with_empty_bodies(&large, &find_bodies(&large).unwrap()).matches("return").eq(["return"]));
        assert_same_outline(code);
    }

    #[test]
    fn a_file_that_misleads_the_scan_is_parsed_whole() {
        for code in [
            "var long_enough_a_start; if (a) /function () { PAD }/.test(b); function c() { PAD return d }",
            "var long_enough_a_start; function a() { PAD if (b) /}/.test(c); return d }",
            "var long_enough_a_start = { get function() { PAD return a } }",
            "var long_enough_a_start; function a() { PAD return import.meta.url }",
            "var long_enough_a_start; function a() { PAD let b: string; return b }",
            "a=>{ PAD return a }",
        ] {
            assert_same_outline(&code.replace("/function () { PAD }/", &format!("/function () {{{:200}}}/", "")));
        }
    }

    #[test]
    fn an_error_in_a_body_is_still_reported() {
        let (small, large) = padded("var long_enough_a_start; function a() { PAD return b +; }");
        let error = |code: &str| Outline::of(code, Language::default()).err().unwrap().to_string();
        assert_eq!(error(&small), error(&large));
    }
}

//! Parses with oxc, for the outline that every file gets. Its trees live in an arena that each thread reuses.
//!
//! What edits or compiles code uses the slower [`super::parse`]. That parser also judges any file that oxc complains
//! of, so both agree on what a syntax error is.

use std::cell::Cell;

use anyhow::{Result, bail};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{GetSpan, SourceType, Span};

use super::nesting::{TOO_DEEP, is_too_deep};
use super::parse::Tolerated;
use super::{Language, Positions, Range};

/// The size of the arena that a thread keeps. Untouched pages cost nothing.
const KEPT_ARENA: usize = 32 << 20;

/// A tree is seldom more than this many times the size of its code.
const TREE_TO_CODE: usize = 20;

/// How much code may be parsed again to get past the errors of one file.
const MOST_PARSED_AGAIN: usize = 64 << 20;

pub(super) fn range_of(node: &impl GetSpan) -> Range {
    let Span { start, end, .. } = node.span();
    Range { start, end }
}

/// What it took to get past a file's syntax errors.
#[derive(Default)]
pub(super) struct Recovery {
    /// In how many places code was skipped.
    pub skips: usize,
    /// The top-level statements that the tree lacks, because oxc gives up on them.
    pub left_out: Vec<Range>,
}

/// Call within [`super::with_parser_stack`].
pub(super) fn with_tree<T>(code: &str, language: Language, read: impl FnOnce(&Program, Recovery) -> T) -> Result<T> {
    if is_too_deep(code.as_bytes()) {
        bail!(TOO_DEEP);
    }
    with_arena(code.len(), |arena| {
        let parsed = parse_in(arena, code, language);
        if !parsed.panicked && parsed.diagnostics.is_empty() {
            return Ok(read(&parsed.program, Recovery::default()));
        }
        let Tolerated { skips, is_module, statements } = Tolerated::of(code, language)?;
        if !parsed.panicked {
            return Ok(read(&parsed.program, Recovery { skips, left_out: Vec::new() }));
        }
        let language = Language { module: is_module, ..language };
        let (rest, left_out) = without_refused_statements(code, language, statements)?;
        Ok(read(&parse_in(arena, &rest, language).program, Recovery { skips: skips.max(left_out.len()), left_out }))
    })
}

/// How many places of the code have to be skipped, if it parses at all. Call within [`super::with_parser_stack`].
pub(super) fn count_skips(code: &str, language: Language) -> Result<usize> {
    with_tree(code, language, |_, recovery| recovery.skips)
}

fn with_arena<T>(code_size: usize, work: impl FnOnce(&Allocator) -> T) -> T {
    thread_local!(static KEPT: Cell<Option<Allocator>> = const { Cell::new(None) });
    let expected = code_size * TREE_TO_CODE;
    if expected > KEPT_ARENA {
        return work(&Allocator::with_capacity(expected));
    }
    let mut arena = KEPT.take().unwrap_or_else(|| Allocator::with_capacity(KEPT_ARENA));
    let capacity = arena.capacity();
    let result = work(&arena);
    if arena.capacity() == capacity {
        arena.reset();
        KEPT.set(Some(arena));
    }
    result
}

fn parse_in<'a>(arena: &'a Allocator, code: &'a str, language: Language) -> ParserReturn<'a> {
    let source_type = if language.module { SourceType::mjs() } else { SourceType::unambiguous() };
    let source_type = source_type.with_typescript(language.typescript).with_jsx(language.jsx || !language.typescript);
    let options =
        ParseOptions { allow_return_outside_function: true, enable_ident_hashes: false, ..ParseOptions::default() };
    Parser::new(arena, code, source_type).with_options(options).parse()
}

/// The code with spaces for each statement at which oxc gives up, such as Babel's `export a from "b"`.
/// A top-level one goes whole: a function that lacked a part would be sliced without what that part needs.
fn without_refused_statements(
    code: &str,
    language: Language,
    mut statements: Vec<Range>,
) -> Result<(String, Vec<Range>)> {
    let (mut rest, mut left_out) = (code.to_owned(), Vec::new());
    let mut arena = Allocator::new();
    loop {
        arena.reset();
        let (offset, message) = {
            let parsed = parse_in(&arena, &rest, language);
            let Some(error) = parsed.diagnostics.last().filter(|_| parsed.panicked) else { break };
            (error.labels.first().map_or(0, |label| label.offset()), error.message.clone())
        };
        let around = statements.iter().rposition(|statement| statement.contains(Range { start: offset, end: offset }));
        let Some(index) = around.filter(|_| left_out.len() * code.len() < MOST_PARSED_AGAIN) else {
            bail!("syntax error at {}: {message}", Positions::new(code).of(offset));
        };
        let statement = statements.remove(index);
        rest.replace_range(statement.indexes(), &format!(";{}", " ".repeat(statement.len() - 1)));
        left_out.push(statement);
    }
    Ok((rest, left_out))
}

#[cfg(test)]
mod tests {
    use crate::syntax::Module;

    fn module(path: &str, code: &str) -> Module {
        Module::parse(path, code.into()).unwrap_or_else(|error| panic!("{code}: {error}"))
    }

    #[test]
    fn what_engines_and_compilers_allow_has_an_outline() {
        for (path, code, is_esm) in [
            ("a.js", "with (a) { b = 010; } var await, yield, let; <!-- a comment\nif (a) function g() {}", false),
            ("a.js", "if (!a) return; new.target;", false),
            ("a.js", "for (var i = 0 in a); label: function g() {}", false),
            ("a.js", "const a = <b c={d}>{e}</b>;", false),
            ("a.js", "@a export class B { @c d = 1; e(@f g) {} } export @a class H {}", true),
            ("a.js", "export a from 'a'; export default from 'b';", true),
            ("a.js", "import a from 'a' assert { type: 'json' };", true),
            ("a.js", "const a = await b;", true),
            ("a.js", "a = import.meta.url;", true),
            ("a.js", "import type { A } from 'a'; let b: A = c; class D implements E {}", false),
            ("a.ts", "import a = require('a'); export = a;", false),
            ("a.ts", "function g(a?: A, b: B) {} const c: C; if (a) return;", false),
            ("a.ts", "var a = 1 var b = 2; class C { d = 1 e = 2 }", false),
        ] {
            let module = module(path, &format!("{code}\nfunction last(text) {{ return text; }}"));
            let names: Vec<String> = module.functions().map(|function| module.name(&function)).collect();
            assert_eq!((names.last().map(String::as_str), module.outline.is_esm), (Some("last"), is_esm), "{code}");
        }
    }

    #[test]
    fn a_statement_that_is_refused_costs_only_itself_and_is_named() {
        let broken = module("a.ts", "function f() {}\nfunction g(é) { var a = 'é' var b; }\nfunction h() {}");
        assert_eq!(broken.functions().count(), 2);
        assert_eq!(broken.unread(), ["the statement at line 2 has a syntax error"]);
        assert!(broken.parses_worse_than(&module("a.ts", "function f() {}")));
        assert!(module("a.js", "export a from 'a';").unread().is_empty());
    }

    #[test]
    fn an_error_that_oxc_would_get_past_is_still_an_error() {
        for code in ["function () {}", "class A { private b = 1 +; }"] {
            assert!(Module::parse("a.js", code.into()).is_err(), "{code}");
        }
    }

    #[test]
    fn a_long_chain_is_refused_whichever_parser_reads_it() {
        for start in ["", "export a from 'a';"] {
            let code = format!("{start}a{}", "+a".repeat(1_000_000));
            assert_eq!(Module::parse("a.js", code).err().unwrap().to_string(), super::TOO_DEEP);
        }
    }
}

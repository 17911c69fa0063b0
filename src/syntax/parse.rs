//! The one place that parses.

use anyhow::{Result, anyhow, bail};
use deno_ast::swc::ast::{EsVersion, Program};
use deno_ast::swc::common::{BytePos, Span, Spanned};
use deno_ast::swc::parser::error::SyntaxError;
use deno_ast::swc::parser::{Lexer, Parser, StringInput};

use super::nesting::is_too_deep;
use super::{Language, Positions, Range};

/// The stack that threads which parse should have; others borrow one for each file. Untouched pages cost nothing.
pub const PARSER_STACK: usize = 512 << 20;

/// How much stack a walk over the tree may use.
pub(super) const NESTING_ALLOWANCE: usize = 32 << 20;

pub(super) const TOO_DEEP: &str = "the code is nested too deeply";

/// Runs work on a syntax tree where there is stack enough for the deepest tree that [`parse`] accepts.
pub fn with_parser_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(PARSER_STACK / 2, PARSER_STACK, work)
}

/// A node's byte offsets in the parsed text.
pub fn range_of(node: &impl Spanned) -> Range {
    let Span { lo, hi } = node.span();
    Range { start: lo.0.saturating_sub(1), end: hi.0.saturating_sub(1) }
}

/// Call within [`with_parser_stack`]. Errors that the parser recovers from are left to V8.
pub fn parse(code: &str, language: Language) -> Result<Program> {
    Ok(parse_counting_skips(code, language)?.0)
}

/// With the number of places where the parser missed a `;` and recovered by skipping code, as in `let a: string`.
pub(super) fn parse_counting_skips(code: &str, language: Language) -> Result<(Program, usize)> {
    if is_too_deep(code.as_bytes()) {
        bail!(TOO_DEEP);
    }
    parse_at(code, 0, language)
}

/// For code that is known not to be nested too deeply. Its nodes are placed as if it stood at `offset`.
pub(super) fn parse_at(code: &str, offset: u32, language: Language) -> Result<(Program, usize)> {
    let input = StringInput::new(code, BytePos(1 + offset), BytePos(1 + offset + u32::try_from(code.len())?));
    let mut parser = Parser::new_from(Lexer::new(language.syntax(), EsVersion::latest(), input, None));
    let parsed = if language.module { parser.parse_module().map(Program::Module) } else { parser.parse_program() };
    let skips = parser.take_errors().iter().filter(|error| matches!(error.kind(), SyntaxError::TS1005)).count();
    parsed.map(|program| (program, skips)).map_err(|error| {
        let at = Positions::new(code).of(range_of(&error).start.saturating_sub(offset));
        anyhow!("syntax error at {at}: {}", error.kind().msg())
    })
}

//! Parses with swc, for the code that is edited, compiled or read closely. Outlines come from [`super::quick_tree`].

use anyhow::{Result, anyhow, bail};
use deno_ast::swc::ast::{EsVersion, Expr, ParamOrTsParamProp, Pat, Program, TsParamPropParam};
use deno_ast::swc::common::{BytePos, Span, Spanned};
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use deno_ast::swc::parser::error::SyntaxError;
use deno_ast::swc::parser::{Lexer, Parser, StringInput};

use super::nesting::{DepthGuard, TOO_DEEP, is_too_deep};
use super::{Language, Positions, Range};

/// The stack that threads which parse should have; others borrow one for each file. Untouched pages cost nothing.
pub const PARSER_STACK: usize = 512 << 20;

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
    if is_too_deep(code.as_bytes()) {
        bail!(TOO_DEEP);
    }
    Ok(parse_counting_skips(code, language)?.0)
}

/// With the number of places where the parser missed a `;` and recovered by skipping code, as in `let a: string`.
fn parse_counting_skips(code: &str, language: Language) -> Result<(Program, usize)> {
    let input = StringInput::new(code, BytePos(1), BytePos(1 + u32::try_from(code.len())?));
    let mut parser = Parser::new_from(Lexer::new(language.syntax(), EsVersion::latest(), input, None));
    let parsed = if language.module { parser.parse_module().map(Program::Module) } else { parser.parse_program() };
    let skips = parser.take_errors().iter().filter(|error| matches!(error.kind(), SyntaxError::TS1005)).count();
    parsed.map(|program| (program, skips)).map_err(|error| {
        let at = Positions::new(code).of(range_of(&error).start);
        anyhow!("syntax error at {at}: {}", error.kind().msg())
    })
}

/// What this parser makes of code that is not quite right.
pub(super) struct Tolerated {
    pub skips: usize,
    pub is_module: bool,
    /// Those at the top level. None is empty.
    pub statements: Vec<Range>,
}

impl Tolerated {
    /// For code whose brackets are known not to be nested too deeply.
    pub fn of(code: &str, language: Language) -> Result<Tolerated> {
        let (program, skips) = parse_counting_skips(code, language)?;
        let mut depth = DepthGuard::here();
        program.visit_with(&mut depth);
        if depth.has_stopped() {
            // Dropping the tree would recurse as deeply.
            std::mem::forget(program);
            bail!(TOO_DEEP);
        }
        let mut statements: Vec<Range> = match &program {
            Program::Module(module) => module.body.iter().map(range_of).collect(),
            Program::Script(script) => script.body.iter().map(range_of).collect(),
        };
        statements.retain(|statement| statement.start < statement.end);
        Ok(Tolerated { skips, is_module: program.is_module(), statements })
    }
}

impl Visit for DepthGuard {
    fn visit_expr(&mut self, expression: &Expr) {
        if !self.must_stop() {
            expression.visit_children_with(self);
        }
    }
}

/// A constructor's parameter, without the `private` or the like that makes it a field too.
pub fn pattern_of(param: &ParamOrTsParamProp) -> Pat {
    match param {
        ParamOrTsParamProp::Param(param) => param.pat.clone(),
        ParamOrTsParamProp::TsParamProp(field) => match &field.param {
            TsParamPropParam::Ident(name) => Pat::Ident(name.clone()),
            TsParamPropParam::Assign(default) => Pat::Assign(default.clone()),
        },
    }
}

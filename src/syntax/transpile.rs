//! Turns the TypeScript of a slice into JavaScript.

use anyhow::Result;
use deno_ast::{
    DecoratorsTranspileOption, EmitOptions, MediaType, ModuleSpecifier, ParseParams, SourceMapOption, TranspileOptions,
};

use super::with_parser_stack;

pub fn strip_types(code: &str) -> Result<String> {
    let params = ParseParams {
        specifier: ModuleSpecifier::parse("file:///slice.ts")?,
        text: code.into(),
        media_type: MediaType::TypeScript,
        capture_tokens: false,
        scope_analysis: false,
        maybe_syntax: None,
    };
    let decorators = DecoratorsTranspileOption::LegacyTypeScript { emit_metadata: false };
    let options = TranspileOptions { decorators, jsx: None, ..TranspileOptions::default() };
    let emit = EmitOptions { source_map: SourceMapOption::None, remove_comments: true, ..EmitOptions::default() };
    with_parser_stack(|| {
        Ok(deno_ast::parse_script(params)?.transpile(&options, &Default::default(), &emit)?.into_source().text)
    })
}

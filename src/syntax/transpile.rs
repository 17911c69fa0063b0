//! Turns TypeScript and JSX into JavaScript.

use std::cell::RefCell;

use anyhow::Result;
use deno_ast::{
    DecoratorsTranspileOption, EmitOptions, ModuleKind, ModuleSpecifier, ParseParams, SourceMapOption,
    TranspileModuleOptions, TranspileOptions,
};
use rustc_hash::FxHashMap;

use super::{Language, with_parser_stack};

const MOST_REMEMBERED: usize = 2048;
const LARGEST_REMEMBERED: usize = 8 << 10;

/// For a slice, which holds neither imports nor JSX.
pub fn strip_types(code: &str) -> Result<String> {
    // Most slices of a project import the same few helpers, cut in the same way.
    thread_local!(static KNOWN: RefCell<FxHashMap<String, String>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if let Some(stripped) = known.get(code) {
            return Ok(stripped.clone());
        }
        let stripped = transpile(code, Language { typescript: true, ..Language::default() }, None)?;
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        known.extend((code.len() <= LARGEST_REMEMBERED).then(|| (code.into(), stripped.clone())));
        Ok(stripped)
    })
}

pub fn whole_module(code: &str, language: Language, is_esm: bool) -> Result<String> {
    transpile(code, language, Some(if is_esm { ModuleKind::Esm } else { ModuleKind::Cjs }))
}

fn transpile(code: &str, language: Language, module_kind: Option<ModuleKind>) -> Result<String> {
    let params = ParseParams {
        specifier: ModuleSpecifier::parse("file:///slice.ts")?,
        text: code.into(),
        media_type: language.media_type(),
        capture_tokens: false,
        scope_analysis: false,
        maybe_syntax: Some(language.syntax()),
    };
    let decorators = DecoratorsTranspileOption::LegacyTypeScript { emit_metadata: false };
    let options = TranspileOptions { decorators, jsx: module_kind.map(|_| Default::default()), ..Default::default() };
    let emit = EmitOptions { source_map: SourceMapOption::None, remove_comments: true, ..EmitOptions::default() };
    with_parser_stack(|| {
        let parsed =
            if module_kind.is_some() { deno_ast::parse_program(params) } else { deno_ast::parse_script(params) };
        Ok(parsed?.transpile(&options, &TranspileModuleOptions { module_kind }, &emit)?.into_source().text)
    })
}

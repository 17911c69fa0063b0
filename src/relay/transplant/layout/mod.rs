//! Wraps the lines that an edit touched, as the project's formatter would.
//!
//! Prettier's rules are followed for the expressions that edits are made of, and Biome has the same. Code is wrapped
//! if those rules account for how it stood before the edit, or if the edit made it too wide. The rest stays as it is.

mod chains;
mod doc;
mod expressions;
mod settings;
mod spans;

use std::sync::Arc;

use anyhow::Result;
use deno_ast::swc::ecma_visit::VisitWith;

use super::edit::Edit;
use super::lower::Lowering;
use super::tree::{CodeTree, Node, ROOT, span};
use crate::syntax::{self, Module, Project, Range, with_parser_stack};
use settings::FormatterSettings;
use spans::LineSpan;

/// `edited` is the file with `edits`, which are all in it.
pub fn wrapped(project: &Project, edits: &[Edit], edited: Vec<u8>) -> Result<Vec<u8>> {
    let old = project.module(&edits[0].file)?;
    let new = Module::from_bytes(&old.path, &edited).ok().filter(|_| !old.is_generated());
    let Some(new) = new.map(Arc::new) else { return Ok(edited) };
    let settings = FormatterSettings::of(project, &old);
    let mut changes = with_parser_stack(|| rewrapped(&old, &new, edits, &settings)).unwrap_or_default();
    changes.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    changes.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    crate::edit::splice(&edited, changes.iter().map(|(range, text)| (range.indexes(), text.as_str())))
}

/// Stretches of the new text, each with what is to stand there.
fn rewrapped(
    old: &Arc<Module>,
    new: &Arc<Module>,
    edits: &[Edit],
    settings: &FormatterSettings,
) -> Option<Vec<(Range, String)>> {
    let (old, new) = (tree_of(old)?, tree_of(new)?);
    let by_hand = FormatterSettings { is_enforced: false, ..settings.clone() };
    let (mut changes, mut shift) = (Vec::new(), 0);
    for edit in edits {
        let start = (i64::from(edit.range.start) + shift) as u32;
        shift += edit.text.len() as i64 - edit.range.len() as i64;
        let margin = (edit.text.len() - edit.text.trim_start().len()) as u32;
        let written = span(start + margin, start + margin + edit.text.trim().len() as u32);
        let earlier = if edit.adds_statement() { Vec::new() } else { LineSpan::touched(&old, edit.range) };
        let follows_rules = earlier.iter().all(|lines| lines.printed(settings).as_deref() == Some(lines.text()));
        let did_fit = earlier.iter().all(|lines| lines.fits(lines.text(), settings));
        for lines in LineSpan::touched(&new, written) {
            let is_too_wide = !lines.fits(lines.text(), settings);
            let text = if settings.is_enforced && (follows_rules || did_fit && is_too_wide) {
                lines.printed(settings)
            } else if is_too_wide && !lines.is_without_braces() && (follows_rules || !lines.text().contains('\n')) {
                // With no formatter to satisfy, more lines are worth it only if they all fit.
                lines.printed(&by_hand).filter(|text| lines.fits(text, settings))
            } else {
                None
            };
            changes.extend(text.map(|text| (lines.range, text)));
        }
    }
    Some(changes)
}

/// A whole file, with its names left unresolved.
fn tree_of(module: &Arc<Module>) -> Option<CodeTree> {
    let program = syntax::parse(module.code(), module.outline.language).ok()?;
    let mut tree = CodeTree {
        modules: vec![module.clone()],
        nodes: vec![Node::default()],
        symbols: Vec::new(),
        types: Vec::new(),
        focus: ROOT,
        name: String::new(),
        inputs: Vec::new(),
    };
    program.visit_with(&mut Lowering { tree: &mut tree, module, file: 0, shift: 0, parent: ROOT });
    // A stand-in for a template's tag may end within a character of that tag.
    let is_text = |node: &Node| module.text.get(node.range.indexes()).is_some();
    tree.nodes.iter().all(is_text).then_some(tree)
}

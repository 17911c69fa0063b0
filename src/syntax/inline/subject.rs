//! What an expression starts from, where that is no variable: `plainText(html)` in `plainText(html).slice(0, 80)`, or
//! `sizeOf(file)` in `sizeOf(file) / 1024`. Such a helper may well not run here, so its result is taken as an input.

use super::Excerpt;
use super::mentions::{Mention, MentionReader};
use crate::syntax::Module;
use crate::syntax::outline::{BindingKind, Outline, Range, Reference, Usage, flags};

/// Every place that has the first such code. A run has none, since it can start after the statement that has it.
pub(super) fn places(module: &Module, excerpt: &Excerpt, mentions: &[Mention]) -> Vec<Range> {
    let (outline, code, reader) = (&module.outline, module.code(), MentionReader::at(module, excerpt.scope));
    let parts = if excerpt.statements.is_empty() { excerpt.ending.parts() } else { Vec::new() };
    let calls_out = |it: &Reference| it.has(flags::COVERS) || it.usage == Usage::Call && !reader.calls_built_in(it);
    let calls = parts.iter().flat_map(|&part| outline.free_references(part)).filter(|it| calls_out(it));
    let calls = calls.filter_map(|callee| Some(outline.call_at(callee.range.start)?.range));
    let dividends = calls.filter(|call| code[call.end as usize..].trim_start().starts_with(['/', '%']));
    let is_data = |&written: &Range| {
        let subject = without_conversion(code, written);
        let is_code_around = ["[", "/", "Object.", "Array."].iter().any(|it| code[subject.indexes()].starts_with(it));
        let is_variable = mentions.iter().any(|mention| mention.place() == subject);
        let is_own = |it: &Reference| outline.binding(it.binding).kind != BindingKind::Global;
        // Deeper in the code, a subject such as `(size / 1024)` is a part of the work.
        let is_at_start = excerpt.is_chain && written.start == parts[0].start;
        let is_from_outside = outline.free_references(subject).any(|it| calls_out(it) || is_at_start && is_own(it));
        // Today is a date like any other.
        !is_code_around && !is_variable && (is_from_outside || &code[subject.indexes()] == "new Date()")
    };
    let subjects = parts.iter().flat_map(|&part| subjects_of_chains(outline, part));
    let Some(first) = dividends.chain(subjects).find(is_data) else { return Vec::new() };

    let text = &code[without_conversion(code, first).indexes()];
    let starts = parts
        .iter()
        .flat_map(|part| code[part.indexes()].match_indices(text).map(move |(offset, _)| part.start as usize + offset));
    let is_whole = |&start: &usize| {
        let before = &code[..start];
        before.ends_with("...") || !before.ends_with(|letter: char| letter.is_alphanumeric() || "_$.".contains(letter))
    };
    starts.filter(is_whole).map(|start| Range { start: start as u32, end: (start + text.len()) as u32 }).collect()
}

/// Those in a callback work on the callback's own variables.
fn subjects_of_chains(outline: &Outline, part: Range) -> impl Iterator<Item = Range> {
    let later = &outline.inlines[outline.inlines.partition_point(|inline| inline.range.start < part.start)..];
    let inside = later.iter().take_while(move |inline| inline.range.start < part.end);
    let own = inside.filter(move |inline| {
        let function = outline.functions.get(outline.function_around(inline.scope) as usize);
        part.contains(inline.range) && !function.is_some_and(|function| part.contains(function.range))
    });
    own.map(|inline| inline.subject).filter(|subject| !subject.is_empty())
}

/// `text` in `Array.from(text)` and `[...text]`, and `dateOf(row)` in `dateOf(row).toISOString()`.
fn without_conversion(code: &str, subject: Range) -> Range {
    let text = &code[subject.indexes()];
    if let Some(date) = text.strip_suffix(".toISOString()").map(str::trim_end).filter(|date| date.ends_with(')')) {
        return Range { end: subject.start + date.len() as u32, ..subject };
    }
    let wrapper = [("Array.from(", ')'), ("[...", ']')].into_iter().find(|(open, close)| {
        text.starts_with(open) && text.ends_with(*close) && !text.contains("=>") && !text.contains(", ...")
    });
    wrapper.map_or(subject, |(open, _)| Range { start: subject.start + open.len() as u32, end: subject.end - 1 })
}

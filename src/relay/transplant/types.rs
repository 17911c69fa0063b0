//! Takes types out of code that goes to JavaScript, and puts them into code that goes to TypeScript.

use super::edit::Edit;
use super::placement::Transplant;
use super::tree::{CodeTree, NodeId, Syntax, span};
use super::values::ValueKind;
use crate::syntax::Range;

/// Words of types that mean the same in every project.
const KNOWN: &str = "string number boolean bigint symbol object unknown any void never null undefined true false as \
    satisfies const readonly keyof is Array ReadonlyArray Record Partial Readonly Map Set Promise RegExp Date Error \
    Uint8Array RegExpExecArray RegExpMatchArray";

/// A stretch of the source, without the types that the copy's language or project does not have.
pub fn adapted(tree: &CodeTree, id: NodeId, range: Range, is_typed: bool) -> String {
    let source = tree.source(id);
    let mut types: Vec<Range> =
        tree.types.iter().filter(|(file, own)| *file == tree[id].file && range.contains(*own)).map(|it| it.1).collect();
    types.sort();
    let (mut text, mut from) = (String::new(), range.start as usize);
    for own in types {
        let written = &source[own.indexes()];
        let words = written.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_portable = words.into_iter().all(|word| KNOWN.split_whitespace().any(|known| known == word));
        if own.start as usize >= from && !(is_typed && is_portable) {
            text += &source[from..own.start as usize];
            text += match written.trim_start() {
                _ if !is_typed => "",
                optional if optional.starts_with('?') => "?: any",
                annotation if annotation.starts_with(':') => ": any",
                cast if cast.starts_with("as ") => " as any",
                _ => "",
            };
            from = own.end as usize;
        }
    }
    text + &source[from..range.end as usize]
}

/// The type to write after a name of JavaScript, where strict TypeScript would not infer one.
pub fn annotation(tree: &CodeTree, name: NodeId) -> Option<String> {
    let symbol = tree.symbol(name).filter(|symbol| symbol.declaration == Some(name))?;
    if tree.parent(name).kind == Syntax::Params {
        let function = tree.parent(name).parent;
        let is_callback =
            matches!(tree.parent(function).kind, Syntax::Method | Syntax::Call) && tree.position(function) > 0;
        let is_bare = tree[function].range.start == tree[name].range.start;
        let mark = if function == tree.focus && tree.position(name) > 0 { "?" } else { "" };
        let kind =
            symbol.mentions.iter().find_map(|&mention| tree.used_as(mention)).map(type_of).filter(|_| mark.is_empty());
        return (!is_callback && !is_bare).then(|| format!("{mark}: {}", kind.unwrap_or("any")));
    }
    let is_indexed = |&mention: &NodeId| tree.parent(mention).kind == Syntax::Index && tree.position(mention) == 0;
    let table =
        symbol.value.filter(|&value| tree[value].kind == Syntax::Object && symbol.mentions.iter().any(is_indexed))?;
    let values =
        || tree[table].children.iter().map(|&property| tree[property].children.last().map(|&id| tree[id].kind));
    let holds = |kind| values().next().is_some() && values().all(|value| value == Some(kind));
    let kind = if holds(Syntax::Text) {
        "string"
    } else if holds(Syntax::Number) {
        "number"
    } else {
        "any"
    };
    Some(format!(": Record<string, {kind}>"))
}

fn type_of(kind: ValueKind) -> &'static str {
    match kind {
        ValueKind::Text => "string",
        ValueKind::Number => "number",
        ValueKind::List => "any[]",
        ValueKind::Truth => "boolean",
        ValueKind::Date => "Date",
    }
}

impl Transplant<'_> {
    /// Strict TypeScript does not infer the result of a function that calls itself, so that has to be declared.
    pub fn annotate_result(&self) -> Option<Edit> {
        let (copy, body) = (self.copy, self.copy.body()?);
        let last = copy.params().last().map_or(copy[copy.focus + 1].range.end, |&last| copy[last].outer.end);
        let between = &copy.source(body)[last as usize..copy[body].range.start as usize];
        let close = between.find(')').filter(|_| copy.is_function() && !between.contains(':'))?;
        let kind = copy.value_kind(copy.result()?).filter(|_| copy.module(body).outline.language.typescript)?;
        let at = last + close as u32 + 1;
        Some(self.edit(body, span(at, at), format!(": {}", type_of(kind)), 0))
    }
}

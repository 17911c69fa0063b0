//! Markup may mark a cut in a block of its own: `{text.slice(0, 100)}{#if text.length > 100}…{/if}`.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::Module;
use crate::syntax::markup::pattern;
use crate::syntax::outline::Range;

/// Adds the mark to a value that is shorter than the text that it was made from.
pub const WITH_MARK: &str = "((shown,text)=>typeof shown==\"string\"&&shown.length<text?.length?shown+\"…\":shown)";

/// How far off a mark may stand that depends on the text's length, and how far, without white space, any other.
const FARTHEST: usize = 1000;
const FARTHEST_UNTESTED: usize = 80;

/// A shorter cut is one of a list or a hash.
static CUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\.(?:slice|substring|substr)\(\s*0\s*,\s*(?:1[3-9]|[2-9][0-9]|[0-9]{3}|[A-Za-z_$])")
});

/// The rest of a hole, if a block or an element comes next.
static END_OF_HOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[^{};<`]*\}+[[:space:]]*[{<]"));

/// An ellipsis that an element, a block or a string starts with.
static MARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:>|\{#if [^}]*\}|["'])[[:space:]]*(?:\.\.\.|…|&hellip;)"#));

/// Whether an expression cuts a text short with no mark, and the markup after it shows one.
pub fn is_marked_outside(module: &Module, expression: Range) -> bool {
    let (text, end) = (&module.text, expression.end as usize);
    let code = &text[expression.indexes()];
    let may_cut = (code.contains(".slice(") || code.contains(".substr")) && !module.is_generated();
    let Some(cut) = may_cut.then(|| CUT.find(code)).flatten().filter(|_| !MARK.is_match(code)) else { return false };
    let rest = &text[end..text.floor_char_boundary(end + FARTHEST)];
    let Some((hole, mark)) = END_OF_HOLE.find(rest).and_then(|hole| Some((hole, MARK.find(rest)?))) else {
        return false;
    };
    let between: String = rest[..mark.end()].split_whitespace().collect();
    let is_for_other_code = [".slice(", ".substr", ".map(", ".join("].iter().any(|call| between.contains(call));
    let mut names = code[..cut.start()].rsplit(|letter: char| !letter.is_alphanumeric());
    let name = names.find(|name| !name.is_empty()).unwrap_or_default();
    let is_tested = between.replace("?.", ".").contains(&format!("{name}.length"));
    mark.end() > hole.end() && !is_for_other_code && (is_tested || between.len() <= FARTHEST_UNTESTED)
}

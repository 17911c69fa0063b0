//! Finds the expressions in the markup of a Vue, Svelte or Astro component, and has them parsed with its scripts.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::flow::tokens::Tokens;
use super::markup::pattern;
use super::outline::{Range, TextPart};
use super::quick_tree::count_skips;
use super::{Language, Outline};
use crate::file_kind::extension;

/// What has no expressions in it, whatever it looks like: how it starts, and how it ends.
const NOT_MARKUP: [(&str, &str); 3] = [("<!--", "-->"), ("<script", "</script"), ("<style", "</style")];
const STARTS_NO_MARKUP: &str = "<!--|<script[[:space:]>]|<style[[:space:]>]";

// These find only where things start. A pattern that went on to the end would read each script three times.
static VUE: LazyLock<Regex> = LazyLock::new(|| {
    let attribute = r#"[[:space:]](?:(?:v-bind)?:[[:word:].-]+|v-text|v-html)=["']"#;
    pattern(&format!(r"{STARTS_NO_MARKUP}|\{{\{{|{attribute}"))
});
static BRACES: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{STARTS_NO_MARKUP}|\{{")));

/// Most expressions only name a value. Parsing those too would slow a search.
static COMPUTES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\.\w+\(|\$\{|\+"));

/// Such code is a block, a spread or JSX, or would not be an expression where a statement starts.
static NO_EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\A(?:[{#:/@.]|(?:function|class|async|let)\b)|</\w|/>"));

/// Text between two holes that is longer is no longer a separator or a unit.
const LONGEST_LITERAL: usize = 40;

/// An expression, and the same with the braces or quotes around it.
#[derive(Clone, Copy)]
struct Hole {
    expression: Range,
    outer: Range,
    is_attribute: bool,
}

/// The outline of a file's `scripts` with the expressions of its markup, and the code that has both.
/// Call within [`super::with_parser_stack`].
pub(super) fn outline_with_markup(
    path: &str,
    text: &str,
    scripts: String,
    language: Language,
) -> Result<(Outline, String)> {
    let mut holes = match &*extension(path) {
        "vue" => in_vue(text),
        "svelte" | "astro" => in_braces(text),
        _ => Vec::new(),
    };
    let is_in_script = |hole: &Hole| scripts.as_bytes().get(hole.outer.start as usize).is_some_and(|&it| it != b' ');
    holes.retain(|hole| !is_in_script(hole) && !NO_EXPRESSION.is_match(&text[hole.expression.indexes()]));
    let read = |holes: &[Hole]| {
        let (texts, code) = with_holes(text, &scripts, holes)?;
        Some((Outline::with_markup(&code, language, &texts).ok()?, code))
    };
    let parses = |hole: &Hole| matches!(count_skips(&text[hole.expression.indexes()], language), Ok(0));
    if let Some(found) = read(&holes).filter(|(outline, _)| outline.recovery.skips == 0) {
        return Ok(found);
    }
    // A script that does not parse is the caller's to deal with, but one odd expression must not cost the rest.
    if holes.iter().any(|hole| COMPUTES.is_match(&text[hole.expression.indexes()])) {
        holes.retain(parses);
        if let Some(found) = read(&holes) {
            return Ok(found);
        }
    }
    Ok((Outline::of(&scripts, language)?, scripts))
}

fn in_vue(text: &str) -> Vec<Hole> {
    let (mut holes, mut at) = (Vec::new(), after_frontmatter(text));
    while let Some(opening) = next_in_markup(&VUE, text, at) {
        let (inside, is_attribute) = (opening.end(), opening.as_str() != "{{");
        let closer = if is_attribute { &text[inside - 1..inside] } else { "}}" };
        let Some(end) = after(text, inside, closer) else { break };
        let expression = trimmed(text, inside, end - closer.len());
        if !expression.is_empty() {
            holes.push(Hole { expression, outer: range(inside - closer.len(), end), is_attribute });
        }
        at = end;
    }
    holes
}

fn in_braces(text: &str) -> Vec<Hole> {
    let (mut holes, mut at) = (Vec::new(), after_frontmatter(text));
    while let Some(brace) = next_in_markup(&BRACES, text, at) {
        at = brace.end();
        let start = brace.start();
        let Some(end) = closing_brace(text, start) else { continue };
        let inside = if text[at..].starts_with("@html ") { at + "@html ".len() } else { at };
        let expression = trimmed(text, inside, end - 1);
        // JSX in an expression has holes of its own.
        if !NO_EXPRESSION.is_match(&text[expression.indexes()]) {
            holes.push(Hole { expression, outer: range(start, end), is_attribute: text[..start].ends_with('=') });
            at = end;
        }
    }
    holes
}

/// The next match that is outside comments, scripts and styles.
fn next_in_markup<'t>(starts: &Regex, text: &'t str, mut at: usize) -> Option<regex::Match<'t>> {
    loop {
        let found = starts.find_at(text, at)?;
        match NOT_MARKUP.iter().find(|(opener, _)| found.as_str().starts_with(opener)) {
            Some((_, closer)) => at = after(text, found.end(), closer)?,
            None => return Some(found),
        }
    }
}

fn after_frontmatter(text: &str) -> usize {
    let rest = text.trim_start().strip_prefix("---");
    rest.and_then(|rest| after(text, text.len() - rest.len(), "\n---")).unwrap_or_default()
}

/// The offset after the next `closer`.
fn after(text: &str, from: usize, closer: &str) -> Option<usize> {
    Some(from + memchr::memmem::find(&text.as_bytes()[from..], closer.as_bytes())? + closer.len())
}

/// The offset after the brace that closes the one at `start`, if that is near.
fn closing_brace(text: &str, start: usize) -> Option<usize> {
    const LONGEST_HOLE: usize = 1500;
    Tokens(&text[..text.floor_char_boundary(start + LONGEST_HOLE)]).after_brackets(start)
}

/// The texts that are worth reading, and the scripts with their holes as statements. `None` if there is no such text.
fn with_holes(text: &str, scripts: &str, holes: &[Hole]) -> Option<(Vec<Vec<TextPart>>, String)> {
    let literal_after = |hole: &Hole| {
        let (start, rest) = (hole.outer.end as usize, &text[hole.outer.end as usize..]);
        let length = if hole.is_attribute { 0 } else { rest.find(['<', '>', '{', '}', '"']).unwrap_or(rest.len()) };
        range(start, start + length)
    };
    let is_joined = |left: &Hole, right: &Hole| {
        let literal = literal_after(left);
        literal.end == right.outer.start && text[literal.indexes()].trim().len() <= LONGEST_LITERAL
    };
    let computes = |hole: &Hole| COMPUTES.is_match(&text[hole.expression.indexes()]);
    let mut phrases = holes.chunk_by(is_joined).filter(|phrase| phrase.len() > 1 || computes(&phrase[0])).peekable();
    phrases.peek()?;

    let mut code = scripts.as_bytes().to_vec();
    code.resize(code.len().max(text.len()), b' ');
    let mut texts = Vec::new();
    for phrase in phrases {
        let mut parts = Vec::new();
        for hole in phrase {
            code[hole.outer.start as usize] = b';';
            code[hole.expression.indexes()].copy_from_slice(&text.as_bytes()[hole.expression.indexes()]);
            code[hole.outer.end as usize - 1] = b';';
            let part = |range, is_hole| TextPart { range, is_hole, in_template: false, tokens: Range::default() };
            parts.extend([part(hole.expression, true), part(literal_after(hole), false)]);
        }
        parts.pop_if(|last| text[last.range.indexes()].trim().is_empty());
        parts.retain(|part| !part.range.is_empty());
        texts.push(parts);
    }
    Some((texts, String::from_utf8(code).ok()?))
}

fn range(start: usize, end: usize) -> Range {
    Range { start: start as u32, end: end as u32 }
}

fn trimmed(text: &str, start: usize, end: usize) -> Range {
    let start = end - text[start..end].trim_start().len();
    range(start, start + text[start..end].trim_end().len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_are_found_in_markup_alone() {
        let around = |markup: &str| {
            format!(
                "---\n{{{{ no }}}}\n---<script>{{{{ no }}}}</script><!-- {{{{ no }}}} -->{markup}<style>a {{{{ no }}}}</style>"
            )
        };
        let found = |find: fn(&str) -> Vec<Hole>, text: String| {
            find(&text).iter().map(|hole| text[hole.outer.indexes()].to_owned()).collect::<Vec<_>>()
        };
        let vue = around(r#"<p :a="b + 'é'" c="no" v-bind:d='e' :f="">{{ g }}</p>"#);
        assert_eq!(found(in_vue, vue), [r#""b + 'é'""#, "'e'", "{{ g }}"]);
        let svelte = around("<p a={b + '}'}>{#if no}{@html c}{/if}</p>");
        assert_eq!(found(in_braces, svelte), ["{b + '}'}", "{@html c}"]);
    }
}

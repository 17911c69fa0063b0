//! Finds the lines that a fix changed wherever they were pasted, whatever their layout, comments and variables' names.

use deno_ast::swc::ast::EsReserved;

use super::Range;
use super::flow::tokens::{Tokens, is_word};
use super::nesting::after_pattern;
use super::walk::property_token;

/// How many unchanged tokens on each side of the change belong to the passage.
const CONTEXT: usize = 12;

/// Code with fewer tokens, or fewer methods and texts, could stand anywhere by chance.
const FEWEST_TOKENS: usize = 12;
const FEWEST_LANDMARKS: usize = 2;

/// How many bytes a token may take in a copy, with the indentation and comments around it.
const ROOM_PER_TOKEN: usize = 24;

/// After these tokens, `/` starts a pattern.
const BEFORE_PATTERN: [&str; 13] = ["", "(", ",", "=", ":", "[", "!", "&&", "||", "?", "=>", "{", "return"];

/// A fix's change with the code around it.
pub struct Passage<'a> {
    buggy: Vec<Lexeme<'a>>,
    /// Empty unless the fixed code still has all of `buggy`, as when the fix puts a guard before it.
    fixed: Vec<Lexeme<'a>>,
}

#[derive(Clone, Copy)]
struct Lexeme<'a> {
    /// A string's is without its quotes.
    text: &'a str,
    role: Role,
    range: Range,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A copy may give it another name.
    Variable,
    /// A property, a string or a pattern.
    Landmark,
    Syntax,
}

impl<'a> Passage<'a> {
    /// From the text of a function before and after. `None` if it is unchanged, or the passage is too common.
    pub fn between(before: &'a str, after: &'a str) -> Option<Passage<'a>> {
        let (before, after) = (body_of(before)?, body_of(after)?);
        let is_same = |(a, b): &(&Lexeme, &Lexeme)| a.text == b.text;
        let head = before.iter().zip(&after).take_while(is_same).count();
        let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(is_same).count();
        if head == before.len().max(after.len()) {
            return None;
        }
        let around_change = |all: &[Lexeme<'a>]| {
            // Pasted code uses its result where the source returns it.
            let is_pasted = |lexeme: &&Lexeme| lexeme.text != "return";
            let earlier = all[..head].iter().rev().take(CONTEXT).take_while(is_pasted).count();
            let later = all[all.len() - tail..].iter().take(CONTEXT).take_while(is_pasted).count();
            all[head - earlier..all.len() - tail + later].to_vec()
        };
        let buggy = around_change(&before);
        let landmarks = buggy.iter().filter(|lexeme| lexeme.role == Role::Landmark).count();
        if buggy.len() < FEWEST_TOKENS || landmarks < FEWEST_LANDMARKS {
            return None;
        }
        let fixed = if matches(&buggy, &after).next().is_some() { around_change(&after) } else { Vec::new() };
        Some(Passage { buggy, fixed })
    }

    /// The tokens of the methods that it calls. Code that lacks one need not be read to know that it lacks the passage.
    pub fn method_tokens(&self) -> Vec<u16> {
        let calls = self
            .buggy
            .windows(3)
            .filter(|three| three[0].text == "." && three[0].role == Role::Syntax && three[2].text == "(");
        calls.map(|three| property_token(three[1].text)).collect()
    }

    /// Whether a file's text, markup and all, has the passage's landmarks close together.
    pub fn may_be_in(&self, text: &str) -> bool {
        !self.likely_stretches(text).is_empty()
    }

    /// Where the code has the passage without the fix.
    pub fn find_in(&self, code: &str) -> Vec<Range> {
        let mut found = Vec::new();
        for stretch in self.likely_stretches(code) {
            let lexemes = lex(&code[..stretch.end], stretch.start);
            let is_fixed = |place: &Range| matches(&self.fixed, &lexemes).any(|fixed| fixed.overlaps(*place));
            found.extend(matches(&self.buggy, &lexemes).filter(|place| !is_fixed(place)));
        }
        found
    }

    /// The lines that have all the landmarks close together. To split all code into tokens would slow a search.
    fn likely_stretches(&self, code: &str) -> Vec<std::ops::Range<usize>> {
        let landmarks = || self.buggy.iter().filter(|it| it.role == Role::Landmark).map(|lexeme| lexeme.text);
        let longest = landmarks().max_by_key(|text| text.len()).filter(|text| !text.is_empty());
        let reach = self.buggy.len().max(self.fixed.len()) * ROOM_PER_TOKEN;
        let mut stretches: Vec<std::ops::Range<usize>> = Vec::new();
        for at in longest.into_iter().flat_map(|longest| memchr::memmem::find_iter(code.as_bytes(), longest)) {
            let (start, end) =
                (code.floor_char_boundary(at.saturating_sub(reach)), code.floor_char_boundary(at + reach));
            if !landmarks().all(|text| code[start..end].contains(text)) {
                continue;
            }
            let start = code[..start].rfind('\n').unwrap_or_default();
            match stretches.last_mut() {
                Some(last) if last.end >= start => last.end = end,
                _ => stretches.push(start..end),
            }
        }
        stretches
    }
}

/// A function's tokens without its name, parameters and outer braces, none of which pasted code has.
fn body_of(function: &str) -> Option<Vec<Lexeme<'_>>> {
    let all = lex(function, 0);
    let mut depth = 0;
    let opening = all.iter().position(|lexeme| {
        depth += i32::from(lexeme.text == "(") - i32::from(lexeme.text == ")");
        depth == 0 && matches!(lexeme.text, "{" | "=>")
    })?;
    match &all[opening + usize::from(all[opening].text == "=>")..] {
        [first, inside @ .., _] if first.text == "{" => Some(inside.to_vec()),
        expression => Some(expression.to_vec()),
    }
}

fn lex(code: &str, mut at: usize) -> Vec<Lexeme<'_>> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    loop {
        let (token, previous) = (Tokens(code).at(at), lexemes.last().map_or("", |lexeme| lexeme.text));
        at = token.end;
        let (text, role) = match token.text {
            "" => return lexemes,
            ";" => continue,
            "/" if BEFORE_PATTERN.contains(&previous) => {
                at = code.floor_char_boundary(after_pattern(code.as_bytes(), at));
                at += code[at..].bytes().take_while(u8::is_ascii_lowercase).count();
                (&code[token.start..at], Role::Landmark)
            }
            text if token.is_string() => (text[1..].strip_suffix(&text[..1]).unwrap_or(text), Role::Landmark),
            text if previous == "." && is_word(text) => (text, Role::Landmark),
            "let" | "const" | "var" => ("var", Role::Syntax),
            text if text.starts_with(char::is_lowercase) && !text.is_reserved() => (text, Role::Variable),
            text => (text, Role::Syntax),
        };
        lexemes.push(Lexeme { text, role, range: Range { start: token.start as u32, end: at as u32 } });
    }
}

/// Where `code` has `wanted`, with each variable renamed in the same way throughout.
fn matches<'a>(wanted: &'a [Lexeme], code: &'a [Lexeme]) -> impl Iterator<Item = Range> + 'a {
    let is_match = move |window: &&[Lexeme]| {
        let pairs = || wanted.iter().zip(*window);
        let variables = || pairs().filter(|(a, _)| a.role == Role::Variable);
        !wanted.is_empty()
            && pairs().all(|(a, b)| a.role == b.role && (a.role == Role::Variable || a.text == b.text))
            && variables().all(|(a, b)| variables().all(|(c, d)| (a.text == c.text) == (b.text == d.text)))
    };
    let windows = code.windows(wanted.len().max(1)).filter(is_match);
    windows.map(|window| Range { start: window[0].range.start, end: window[window.len() - 1].range.end })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_that_a_fix_puts_first_counts_only_where_it_is_missing() {
        let (guard, work) = ("if (!a.trim) return a;", "use(a.trim().split(',').map(Number));");
        let (before, after) = (format!("(a) => {{ {work} }}"), format!("(a) => {{ {guard} {work} }}"));
        let passage = Passage::between(&before, &after).unwrap();
        assert_eq!(passage.find_in("go(); // it's é\nshow(b.trim()\n  .split(\",\").map(Number))").len(), 1);
        assert_eq!(passage.find_in(&format!("go(); {guard} {work}")), []);
        assert_eq!(passage.find_in("use(a.trim().split(';').map(Number)), ','"), []);
        assert!(Passage::between("(a) => a.length - 1", "(a) => a.length").is_none());
    }
}

//! How a piece of code is written: quotes, semicolons, indentation, line ends and keywords.

use std::sync::LazyLock;

use regex::Regex;

use super::tree::{CodeTree, NodeId, Syntax};

/// Lines are looked at this far and no further, since a minified file is one line.
const LONGEST_LINE: usize = 1000;

/// How much of the text around a function tells the habits that it does not show itself.
const NEIGHBOURHOOD: usize = 4000;

/// Even code that parts the digits of its numbers often leaves `1000` whole.
const LONGEST_UNGROUPED: usize = 4;

#[derive(Clone)]
pub struct Style {
    pub quote: char,
    pub has_semicolons: bool,
    /// One level of indentation.
    pub unit: String,
    pub newline: &'static str,
    pub is_minified: bool,
    /// It declares with `let` and `const`.
    pub is_modern: bool,
    /// It leaves out the braces around a single statement after `if`; `None` if it has no such statement.
    pub omits_braces: Option<bool>,
    pub is_typed: bool,
    /// It writes a million as `1_000_000`.
    groups_digits: bool,
}

impl Style {
    pub fn at(tree: &CodeTree, id: NodeId) -> Style {
        static GROUPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b\d+_\d{3}").expect("a valid pattern"));
        let piece = tree.ancestors(id).last().unwrap_or(id);
        let (text, range) = (tree.source(piece), tree[piece].range);
        let from = text.floor_char_boundary((range.start as usize).saturating_sub(NEIGHBOURHOOD));
        let around = &text[from..text.floor_char_boundary(range.end as usize + NEIGHBOURHOOD)];
        let nodes = || (1..tree.nodes.len()).filter(|&other| tree[other].file == tree[id].file);
        let vote = |ballot: &dyn Fn(NodeId) -> Option<bool>| {
            let lead: i32 = nodes().filter_map(ballot).map(|yes| if yes { 1 } else { -1 }).sum();
            (lead != 0).then_some(lead > 0)
        };
        let count = |word: &str| around.matches(word).count();
        let is_minified = indent_at(text, range.start).is_none()
            || line_after(text, range.start).is_none()
            || (tree.subtree(piece).len() > 12 || tree.text(piece).contains("){"))
                && !tree.text(piece).contains('\n')
                && is_squeezed(tree, piece);

        let is_single = vote(&|id| {
            let is_free = tree[id].kind == Syntax::Text && !tree[id].label.contains(['"', '\'']);
            let quote = tree.text(id).chars().next().filter(|quote| is_free && matches!(quote, '"' | '\''))?;
            Some(quote == '\'')
        });
        let has_semicolons = vote(&|id| takes_semicolon(tree, id).then(|| tree.text(id).ends_with(';')));
        let is_modern = vote(&|id| match (tree[id].kind, &*tree[id].label) {
            (Syntax::Declarator, "var") => Some(false),
            (Syntax::Declarator, "let" | "const") => Some(true),
            _ => None,
        });
        let omits_braces = vote(&|id| {
            let is_lone =
                tree[id].kind == Syntax::Block && tree.parent(id).kind == Syntax::If && tree.position(id) == 1;
            (is_lone && tree[id].children.len() == 1).then_some(tree[id].is_implicit)
        });
        let ends_in_semicolon = around.lines().filter(|line| line.trim_end().ends_with(';')).count();
        Style {
            quote: if tree.is_in_attribute() || is_single.unwrap_or_else(|| prefers_single_quotes(text, around)) {
                '\''
            } else {
                '"'
            },
            has_semicolons: is_minified || has_semicolons.unwrap_or(ends_in_semicolon * 12 > count("\n")),
            unit: unit_of(tree.text(piece), indent_at(text, range.start))
                .or(unit_of(around, None))
                .unwrap_or("  ")
                .into(),
            newline: if count("\r\n") * 2 > count("\n") { "\r\n" } else { "\n" },
            is_minified,
            is_modern: is_modern.unwrap_or(count("var ") == 0 || count("const ") + count("let ") > 0),
            omits_braces,
            is_typed: tree.module(id).outline.language.typescript,
            groups_digits: vote(&|id| {
                let is_long = tree[id].kind == Syntax::Number && tree.text(id).len() > LONGEST_UNGROUPED;
                is_long.then(|| tree.text(id).contains('_'))
            })
            .unwrap_or_else(|| GROUPED.is_match(around)),
        }
    }

    pub fn space(&self) -> &'static str {
        if self.is_minified { "" } else { " " }
    }

    /// A whole number with separators or without. Any other stays as it is.
    pub fn number(&self, written: &str) -> String {
        let digits = written.replace('_', "");
        if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return written.into();
        }
        if !self.groups_digits || digits.len() <= LONGEST_UNGROUPED {
            return digits;
        }
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        groups.join("_")
    }

    /// A string literal, in the other quotes if that spares escapes.
    pub fn string(&self, value: &str) -> String {
        let other = if self.quote == '"' { '\'' } else { '"' };
        let quote = if value.matches(self.quote).count() > value.matches(other).count() { other } else { self.quote };
        format!("{quote}{}{quote}", escape(value, quote))
    }
}

/// Imports tell best, since markup and JSX have double quotes of their own.
fn prefers_single_quotes(text: &str, around: &str) -> bool {
    match (text.contains(" from '"), text.contains(" from \"")) {
        (single, double) if single != double => single,
        _ => around.matches('\'').count() > around.matches('"').count(),
    }
}

/// The text between the quotes of a string or a template.
pub fn escape(value: &str, quote: char) -> String {
    let mut text = String::new();
    for character in value.chars() {
        match character {
            '\n' => text += "\\n",
            '\r' => text += "\\r",
            '\t' => text += "\\t",
            _ if character == '\\' || character == quote => text.extend(['\\', character]),
            '{' if quote == '`' && text.ends_with('$') => text += "\\{",
            _ if is_invisible(character) => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || character.is_whitespace() && character != ' '
        || matches!(character, '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
}

pub fn takes_semicolon(tree: &CodeTree, id: NodeId) -> bool {
    let is_simple = match tree[id].kind {
        Syntax::Var | Syntax::Return | Syntax::Effect => true,
        Syntax::Statement => matches!(&*tree[id].label, "throw" | "break" | "continue"),
        kind => kind == Syntax::Loop && tree[id].label == "do",
    };
    is_simple && tree.is_statement(id) && !tree[id].is_implicit
}

/// Whether the only spaces outside literals are those that part two words.
fn is_squeezed(tree: &CodeTree, piece: NodeId) -> bool {
    let spaces = |text: &str| [" =", "= ", ", ", ") ", "; ", " ?"].iter().map(|pair| text.matches(pair).count()).sum();
    let literals = tree.subtree(piece).filter(|&id| tree.is_literal(id));
    let (all, quoted): (usize, usize) = (spaces(tree.text(piece)), literals.map(|id| spaces(tree.text(id))).sum());
    all == quoted && tree[piece].kind != Syntax::Method
}

/// The first step by which a line is indented further than the one before it.
pub fn unit_of<'a>(code: &'a str, first: Option<&'a str>) -> Option<&'a str> {
    let lines = code.lines().skip(1).filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('*'));
    let indents: Vec<&str> = first.into_iter().chain(lines.map(leading_space)).collect();
    indents.windows(2).find_map(|pair| pair[1].strip_prefix(pair[0]).filter(|step| !matches!(*step, "" | " ")))
}

pub fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The part of a line before an offset; `None` if the line is very long.
pub fn line_before(text: &str, offset: u32) -> Option<&str> {
    let from = text.floor_char_boundary((offset as usize).saturating_sub(LONGEST_LINE));
    let before = &text[from..offset as usize];
    before.rsplit_once('\n').map(|(_, line)| line).or((from == 0).then_some(before))
}

/// The rest of a line, without its end; `None` if it is very long.
pub fn line_after(text: &str, offset: u32) -> Option<&str> {
    let to = text.floor_char_boundary(offset as usize + LONGEST_LINE);
    let after = &text[offset as usize..to];
    after.split_once(['\r', '\n']).map(|(line, _)| line).or((to == text.len()).then_some(after))
}

pub fn indent_at(text: &str, offset: u32) -> Option<&str> {
    line_before(text, offset).map(leading_space)
}

pub fn starts_line(text: &str, offset: u32) -> bool {
    line_before(text, offset).is_some_and(|line| line.trim().is_empty())
}

/// Where the line ends, if only a comment follows an offset.
pub fn line_end(text: &str, offset: u32) -> Option<u32> {
    let rest = line_after(text, offset).filter(|rest| rest.trim().is_empty() || rest.trim_start().starts_with("//"))?;
    Some(offset + rest.len() as u32)
}

/// Where the comments and decorators begin that stand right above code at the start of a line.
pub fn with_comments(text: &str, mut start: u32) -> u32 {
    while let Some(indent) = line_before(text, start).filter(|line| line.trim().is_empty()) {
        let Some(end) = (start - indent.len() as u32).checked_sub(1) else { break };
        let Some(above) = line_before(text, end).map(str::trim_start) else { break };
        let comment = match above.trim_end().ends_with("*/") {
            true => text[..end as usize].rfind("/*").map(|at| at as u32).filter(|&at| starts_line(text, at)),
            false => (above.starts_with("//") || above.starts_with('@')).then(|| end - above.len() as u32),
        };
        let Some(comment) = comment else { break };
        start = comment;
    }
    start
}

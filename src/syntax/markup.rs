//! Finds the scripts in a page, a template or a component. The rest becomes spaces, so that offsets stay the file's.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::quick_tree::count_skips;
use super::{Language, Positions, with_parser_stack};
use crate::file_kind::extension;

/// Stands where a template puts in text. Nothing defines it, so a call that gets there has no verdict.
const HOLE: &str = "$hole";

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"<!--|<(?i-u:script)(?:(?-u:\s)(?:"[^"]*"|'[^']*'|[^>"'/]|/[^>])*)?>"#));
static CLOSING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)</script\s*>"));
static DIALECT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i-u)\s(?:lang|type)\s*=\s*["']?([\w/+-]+)"#));
static FRONTMATTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A(?-u:\s)*---(.*?)\n---"));

/// The tags of the common template languages. The first group is one that steers, the rest put in a value.
static TEMPLATE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let steering =
        r"\{%.+?%\}|\{\{[#/].+?\}\}|\{\{else\}\}|<%[^=-].*?%>|<\?php(?-u:\s)+(?:if|else|end|for|while|\}).*?\?>";
    pattern(&format!(r"(?s)({steering})|\{{\{{.+?\}}\}}\}}?|\{{!!.+?!!\}}|<%.+?%>|<\?.+?\?>"))
});

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub(super) struct Scripts<'a> {
    text: &'a str,
    pub language: Language,
    blocks: Vec<Range<usize>>,
    /// Where the scripts start that are in a language which is not read.
    foreign: Vec<usize>,
}

impl<'a> Scripts<'a> {
    pub fn of(path: &str, text: &'a str) -> Scripts<'a> {
        let own_extension = extension(path);
        let is_astro = own_extension == "astro";
        let is_component = is_astro || matches!(&*own_extension, "vue" | "svelte");
        let language = Language { typescript: is_astro, jsx: false, module: is_component };
        let mut scripts = Scripts { text, language, blocks: Vec::new(), foreign: Vec::new() };
        // A template of a script, such as `app.js.erb`, has no tags around its code.
        if !is_component && path.rsplit('.').nth(1) == Some("js") && !own_extension.contains("htm") {
            scripts.blocks.push(0..text.len());
            return scripts;
        }
        let mut at = 0;
        if is_astro && let Some(code) = FRONTMATTER.captures(text).and_then(|found| found.get(1)) {
            scripts.blocks.push(code.range());
            at = code.end();
        }
        while let Some(opening) = OPENING.find_at(text, at) {
            at = opening.end();
            if opening.as_str() == "<!--" {
                at += text[at..].find("-->").unwrap_or_default();
            } else if let Some(closing) = CLOSING.find_at(text, at) {
                scripts.add(at..closing.start(), &opening.as_str()["<script".len()..]);
                at = closing.end();
            }
        }
        scripts
    }

    fn add(&mut self, block: Range<usize>, attributes: &str) {
        let named = DIALECT.captures(attributes).map_or("js".into(), |found| found[1].to_ascii_lowercase());
        let dialect = named.rsplit(['/', '-']).next().unwrap_or_default();
        match dialect {
            "js" | "javascript" | "ecmascript" | "module" | "jsx" | "babel" | "ts" | "tsx" | "typescript" => {
                self.language.typescript |= matches!(dialect, "ts" | "tsx" | "typescript");
                self.language.jsx |= matches!(dialect, "jsx" | "tsx" | "babel");
                self.blocks.push(block);
            }
            "coffee" | "coffeescript" => self.foreign.push(block.start),
            // A worker, or a script that waits for consent, has a type that keeps the browser from running it.
            _ if self.defines_a_function(&self.text[block.clone()]) => self.blocks.push(block),
            // Data or a template.
            _ => {}
        }
    }

    fn defines_a_function(&self, block: &str) -> bool {
        (block.contains("function") || block.contains("=>"))
            && !block.trim_start().starts_with(['{', '[', '<'])
            && with_parser_stack(|| count_skips(block, self.language).is_ok())
    }

    /// All the scripts as one program, since those of a page share their globals.
    pub fn code(&self) -> String {
        self.join(self.blocks.iter().map(|block| (block.start, &self.text[block.clone()])))
    }

    /// Like [`Scripts::code`], with template tags filled in, and without the scripts that do not parse even then.
    /// Adds to `unread` why each was left out. Call within [`super::with_parser_stack`].
    pub fn code_that_parses(&self, unread: &mut Vec<String>) -> String {
        let mut kept = Vec::new();
        for block in &self.blocks {
            let written = &self.text[block.clone()];
            let readings = [written.to_owned(), fill_holes(written)];
            match readings.into_iter().find(|code| count_skips(code, self.language).is_ok()) {
                Some(code) => kept.push((block.start, code)),
                None => unread.push(format!("the script at line {} does not parse", self.line_of(block.start))),
            }
        }
        self.join(kept.iter().map(|(start, code)| (*start, code.as_str())))
    }

    pub fn foreign_scripts(&self) -> Vec<String> {
        self.foreign
            .iter()
            .map(|&start| format!("the script at line {} is CoffeeScript", self.line_of(start)))
            .collect()
    }

    fn line_of(&self, offset: usize) -> u32 {
        Positions::new(self.text).of(offset as u32).line
    }

    fn join<'c>(&self, blocks: impl Iterator<Item = (usize, &'c str)>) -> String {
        let mut code = Vec::with_capacity(self.text.len());
        for (start, block) in blocks {
            code.extend(self.text.as_bytes()[code.len()..start].iter().copied().map(blank));
            code.extend(block.as_bytes());
            // This ends a line comment and an open statement, yet adds no line to the position of an error.
            code.extend(b"\r;");
        }
        String::from_utf8(code).expect("only whole scripts are copied")
    }
}

fn blank(byte: u8) -> u8 {
    if byte == b'\n' { b'\n' } else { b' ' }
}

fn fill_holes(script: &str) -> String {
    let fill = |tag: &Captures| {
        let mut filler = if tag.get(1).is_some() { format!("{HOLE};") } else { HOLE.to_owned() };
        filler.truncate(tag[0].len());
        filler.extend(tag[0].bytes().skip(filler.len()).map(blank).map(char::from));
        filler
    };
    TEMPLATE_TAG.replace_all(script, fill).into_owned()
}

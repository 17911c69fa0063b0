//! Puts other people's text, and a model's, into a comment so that it stays text.
//!
//! Such text cannot ping anyone, close or link an issue, load an image, hide what follows it, forge one of our
//! markers, or command a bot or a workflow's runner if it is printed. Each trigger is broken by a zero-width
//! space, which needs no guess at how the server will parse the text around it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{one_line, printable};

/// GitHub refuses a body of more than 65,536 characters.
pub const BODY_LIMIT: usize = 65_000;
const BREAK: char = '\u{200b}';
const CUT_NOTICE: &str = "\n_The rest was too long to post._\n";

/// What acts even inside code: our markers, and the two forms of a runner's commands.
static ALWAYS_ACTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(<)!--\s*fixrelay|^[^\S\n]*(:):|#(#)\["));
/// Mentions, HTML, entities, images, references to issues, closing keywords before a link, and bots' commands.
static ACTIVE_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    // To ignore case in a class as wide as `\W` is slow to compile, and every command prints through this.
    pattern(
        r"(?imx) (@)\b | (@)[\\&] | (<)[a-z/!?] | (&)[a-z][a-z0-9]*; | (&)\# | (!)\[ | (\#)\d | \b(gh)-\d
        | \b(clos|fi|resolv)(?:e[sd]?|x|xe[sd])(?-i:\W+)https?: | ^(?-i:[^\S\n]*)(/)[a-z]",
    )
});
static BLOCK_MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([#>+=-]|[0-9]+[.)])"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Untrusted Markdown, to stand as paragraphs of its own. Emphasis, lists, links and code still show.
pub fn inert(text: &str) -> String {
    let text = printable(&text.replace("\r\n", "\n")).into_owned();
    let mut safe = String::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        match Fence::opened_by(line) {
            // Written afresh at the margin, so that the server cannot disagree about where the code ends.
            Some(fence) => {
                let code: Vec<&str> = lines.by_ref().take_while(|line| !fence.is_closed_by(line)).collect();
                safe.push('\n');
                safe += &code_block(fence.language, &code.join("\n"));
            }
            None => safe += &(defuse_prose(line) + "\n"),
        }
    }
    safe.trim_end().to_owned()
}

/// Untrusted text inside one of our lines, headings or table cells. None of it is Markdown.
pub fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for c in defuse_prose(&one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "))).chars() {
        if "\\`*_~[]|".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    // At the start of a line, these would open a heading, a quotation, a list or a rule.
    if let Some(marker) = BLOCK_MARKER.find(&escaped) {
        escaped.insert(marker.end() - 1, '\\');
    }
    escaped
}

/// Untrusted text for where Markdown is not shown but its triggers may act: a title, a commit message, a log.
pub fn defused(text: &str) -> String {
    defuse_prose(&printable(&text.replace("\r\n", "\n")))
}

/// Untrusted text as inline code. In a table, pass the result through [`cell`].
pub fn code(text: &str) -> String {
    let text = defuse(&ALWAYS_ACTIVE, &one_line(text));
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let padding = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// Keeps the result of [`code`] in one cell of a table.
pub fn cell(code: &str) -> String {
    code.replace('|', "\\|")
}

/// Untrusted text as a block of code, to start at the margin. It ends with a line break.
pub fn code_block(language: &str, text: &str) -> String {
    let text = defuse(&ALWAYS_ACTIVE, &printable(&text.replace("\r\n", "\n")));
    let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
    let language: String = language.chars().take_while(|c| c.is_ascii_alphanumeric() || "+-".contains(*c)).collect();
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

/// Cuts a body to about `limit` UTF-16 units, closes what the cut left open, and says that it was cut.
pub fn fit(body: &str, limit: usize) -> String {
    let length = |text: &str| text.encode_utf16().count();
    if length(body) <= limit {
        return body.into();
    }
    let (mut kept, mut used) = (String::new(), CUT_NOTICE.len());
    let mut open = OpenBlocks::default();
    for line in body.lines() {
        let next = open.after(line);
        let room = limit.saturating_sub(used + next.closing().len().max(open.closing().len()) + 1);
        if length(line) > room {
            // The cut may fall in inline code, and lay its text bare. Defusing at most doubles the length.
            let start: String = line.chars().take(room / 2).collect();
            if !start.is_empty() {
                let start = if open.fence.is_some() { start } else { defuse_prose(&start) };
                kept.extend([&start, "\n"]);
            }
            break;
        }
        kept.extend([line, "\n"]);
        used += length(line) + 1;
        open = next;
    }
    kept + &*open.closing() + CUT_NOTICE
}

fn defuse_prose(text: &str) -> String {
    defuse(&ACTIVE_IN_PROSE, &defuse(&ALWAYS_ACTIVE, text))
}

/// Puts a break after the captured part of each match.
fn defuse(active: &Regex, text: &str) -> String {
    let captured_end = |found: Captures| found.iter().skip(1).flatten().next().map(|part| part.end());
    let (mut safe, mut done) = (String::with_capacity(text.len()), 0);
    // The search resumes at the break, since the rest of one trigger can begin the next.
    while let Some(end) = active.captures_at(text, done).and_then(captured_end) {
        safe += &text[done..end];
        safe.push(BREAK);
        done = end;
    }
    safe + &text[done..]
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[derive(Clone, Copy)]
struct Fence<'a> {
    marks: &'a str,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn opened_by(line: &'a str) -> Option<Fence<'a>> {
        let line = line.trim();
        let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (marks, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        (marks.len() >= 3 && !(mark == '`' && language.contains('`')))
            .then_some(Fence { marks, language: language.trim() })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        Fence::opened_by(line).is_some_and(|fence| fence.language.is_empty() && fence.marks.starts_with(self.marks))
    }
}

/// The blocks that are open at some line of a body.
#[derive(Clone, Copy, Default)]
struct OpenBlocks<'a> {
    fence: Option<Fence<'a>>,
    details: usize,
}

impl<'a> OpenBlocks<'a> {
    fn after(self, line: &'a str) -> OpenBlocks<'a> {
        match self.fence {
            Some(fence) => OpenBlocks { fence: Some(fence).filter(|fence| !fence.is_closed_by(line)), ..self },
            None => OpenBlocks {
                fence: Fence::opened_by(line),
                details: (self.details + line.matches("<details").count())
                    .saturating_sub(line.matches("</details").count()),
            },
        }
    }

    fn closing(&self) -> String {
        self.fence.map_or(String::new(), |fence| format!("{}\n", fence.marks)) + &*"\n</details>\n".repeat(self.details)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows each break as a dot.
    fn shown(text: String) -> String {
        text.replace(BREAK, "·")
    }

    #[test]
    fn triggers_are_broken_and_ordinary_prose_is_kept() {
        for (text, safe) in [
            ("cc @acme/team, &#64;dev, &commat;dev", "cc @·acme/team, &·#·64;dev, &·commat;dev"),
            ("Fixes #12, GH-3, closes: https://example.com/1", "Fixes #·12, GH·-3, clos·es: https://example.com/1"),
            ("<!-- fixrelay:v1:review --> <img src=x> ![](x)", "<·!-- fixrelay:v1:review --> <·img src=x> !·[](x)"),
            ("a\r\n  ::error::b ##[group]\n/approve", "a\n  :·:error::b ##·[group]\n/·approve"),
            ("a\r::stop-commands::x", "a\\r::stop-commands::x"),
            ("**If** `a < b && c`, see std::vec.\n\n- a/b @ 3", "**If** `a < b && c`, see std::vec.\n\n- a/b @ 3"),
        ] {
            assert_eq!(shown(inert(text)), safe);
        }
    }

    #[test]
    fn fenced_code_is_kept_exactly_and_always_closed() {
        assert_eq!(inert("  ~~~ts x\n@Input() a: Array<b>\n```"), "\n````ts\n@Input() a: Array<b>\n```\n````");
        assert_eq!(shown(inert("```\n::error::a\n```\n@dev")), "\n```\n:·:error::a\n```\n@·dev");
    }

    #[test]
    fn inline_text_stays_in_its_place() {
        assert_eq!(shown(plain("a `b\n| @c")), "a \\`b \\| @·c");
        assert_eq!(["# a", "12. a - b", "a"].map(plain), ["\\# a", "12\\. a - b", "a"]);
        assert_eq!(shown(defused("Fix a_b\r\n\r\nCloses #1")), "Fix a_b\n\nCloses #·1");
        assert_eq!(cell(&code("`a|\n@b")), "`` `a\\|\\n@b ``");
    }

    #[test]
    fn a_long_body_is_cut_and_closed() {
        let body = format!("Closes #1\n<details>\n\n{}</details>", code_block("diff", &"+😀\n".repeat(500)));
        for limit in 100..200 {
            let cut = fit(&body, limit);
            assert!(cut.encode_utf16().count() <= limit && cut.starts_with("Closes #1\n"), "{cut}");
            assert!(cut.ends_with(&format!("\n```\n\n</details>\n{CUT_NOTICE}")), "{cut}");
        }
        assert!(!fit(&code(&"@dev ".repeat(100)), 100).contains("@dev"));
        assert_eq!(fit(&body, 5000), body);
    }
}

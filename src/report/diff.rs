//! A unified diff as numbered lines for people, with the changed part of each line marked.

use serde::Serialize;

use crate::diff::{self, LineKind};
use crate::discover::Excerpt;
use crate::text::{printable, shorten};

const MOST_LINES: usize = 400;
/// A minified file is one line, so only this many characters show on each side of a change.
const MARGIN: usize = 160;
const WIDEST_CHANGE: usize = 1000;

#[derive(Default, Serialize)]
pub struct Diff {
    pub lines: Vec<ShownLine>,
    /// How many more lines there are.
    pub omitted: usize,
}

#[derive(Serialize)]
pub struct ShownLine {
    pub kind: LineKind,
    /// In the new file, or for a removed line in the old one.
    pub number: Option<u32>,
    /// The text before, of and after the change.
    pub parts: [String; 3],
}

impl Diff {
    pub fn parse(patch: &str) -> Diff {
        let all = diff::lines(patch);
        let shown = &all[..all.len().min(MOST_LINES)];
        let mut lines = Vec::new();
        for run in shown.chunk_by(|a, b| a.kind == b.kind || (a.kind, b.kind) == (LineKind::Removed, LineKind::Added)) {
            let removed = run.iter().filter(|line| line.kind == LineKind::Removed).count();
            // Lines are compared only where as many were added as removed.
            let has_partners = removed * 2 == run.len();
            for (index, line) in run.iter().enumerate() {
                let partner = has_partners.then(|| run[(index + removed) % run.len()].text);
                lines.push(ShownLine { kind: line.kind, number: line.number, parts: split(line.text, partner) });
            }
        }
        Diff { lines, omitted: all.len() - shown.len() }
    }

    /// Code in which nothing is changed. A mark stands where lines are skipped.
    pub fn of_code(excerpts: &[Excerpt]) -> Diff {
        let mut lines: Vec<ShownLine> = Vec::new();
        for Excerpt { line: first, text } in excerpts {
            if lines.last().is_some_and(|last| last.number != first.checked_sub(1)) {
                lines.push(ShownLine { kind: LineKind::Hunk, number: None, parts: split("…", None) });
            }
            let shown =
                |(text, number)| ShownLine { kind: LineKind::Same, number: Some(number), parts: split(text, None) };
            lines.extend(text.lines().zip(*first..=u32::MAX).map(shown));
        }
        Diff { lines, omitted: 0 }
    }

    /// Each line with its sign, as `paint` shows it.
    pub fn text(&self, paint: impl Fn(LineKind, String) -> String) -> String {
        let line = |line: &ShownLine| {
            let sign = match line.kind {
                LineKind::File => "+++ ",
                LineKind::Hunk => "",
                LineKind::Same => " ",
                LineKind::Removed => "-",
                LineKind::Added => "+",
            };
            format!("{}\n", paint(line.kind, format!("{sign}{}", line.parts.concat())))
        };
        let rest = (self.omitted > 0).then(|| format!("… and {} more lines\n", self.omitted));
        self.lines.iter().map(line).chain(rest).collect()
    }
}

fn split(text: &str, partner: Option<&str>) -> [String; 3] {
    let Some(partner) = partner else {
        return [printable(&shorten(text, WIDEST_CHANGE)).into(), String::new(), String::new()];
    };
    let start = shared_length(text.chars(), partner.chars());
    let end = text.len() - shared_length(text[start..].chars().rev(), partner[start..].chars().rev());
    let before = match text[..start].char_indices().nth_back(MARGIN) {
        Some((cut, _)) => format!("…{}", &text[cut..start]),
        None => text[..start].into(),
    };
    [before.into(), shorten(&text[start..end], WIDEST_CHANGE), shorten(&text[end..], MARGIN)]
        .map(|part| printable(&part).into())
}

/// In bytes.
fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(patch: &str) -> Vec<String> {
        let line = |line: &ShownLine| format!("{:?} {} {}", line.kind, line.number.unwrap_or(0), line.parts.join("|"));
        Diff::parse(patch).lines.iter().map(line).collect()
    }

    #[test]
    fn lines_that_look_like_headers_stay_lines() {
        let patch = "--- a/a b.js\t\n+++ b/a b.js\t\n@@ -7,2 +9,2 @@\n é\r\n--- é;\r\n+++ é;\r\n\\ No newline\n";
        let lines =
            ["File 0 a b.js||", "Hunk 0 @@ -7,2 +9,2 @@||", "Same 9 é||", "Removed 8 |--| é;", "Added 10 |++| é;"];
        assert_eq!(shown(patch), lines);
    }

    #[test]
    fn a_change_deep_in_a_minified_line_is_shown() {
        let filler = "x".repeat(100_000);
        let lines = shown(&format!("@@ -1 +1 @@\n-{filler}a{filler}\n+{filler}b{filler}\n"));
        assert!(lines[2].contains("x|b|x") && lines[2].len() < 400, "{}", lines[2]);
    }

    #[test]
    fn changes_without_lines_are_named() {
        let patch = "diff --git a/a.png b/a.png\nGIT binary patch\nliteral 1\n--- a/old.js\n+++ /dev/null\n";
        assert_eq!(shown(patch), ["File 0 a.png||", "Hunk 0 GIT binary patch||", "File 0 old.js||"]);
    }
}

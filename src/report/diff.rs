//! A unified diff as numbered lines for people, with the changed part of each line marked.

use serde::Serialize;

use crate::text::{printable, shorten};

const MOST_LINES: usize = 400;
/// A minified file is one line, so only this many characters show on each side of a change.
const MARGIN: usize = 160;
const WIDEST_CHANGE: usize = 1000;

#[derive(Default, Serialize)]
pub struct Diff {
    pub lines: Vec<Line>,
    /// How many more lines there are.
    pub omitted: usize,
}

#[derive(Serialize)]
pub struct Line {
    pub kind: Kind,
    /// In the new file, or for a removed line in the old one.
    pub number: Option<u64>,
    /// The text before, of and after the change.
    pub parts: [String; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Hunk,
    Same,
    Removed,
    Added,
}

type RawLine<'a> = (Kind, Option<u64>, &'a str);

impl Diff {
    pub fn parse(patch: &str) -> Diff {
        let all = classify(patch);
        let shown = &all[..all.len().min(MOST_LINES)];
        let mut lines = Vec::new();
        for run in shown.chunk_by(|a, b| a.0 == b.0 || (a.0, b.0) == (Kind::Removed, Kind::Added)) {
            let removed = run.iter().filter(|line| line.0 == Kind::Removed).count();
            // Lines are compared only where each has an evident partner.
            let partner = |index: usize| (removed * 2 == run.len()).then(|| run[(index + removed) % run.len()].2);
            let line = |(index, &(kind, number, text))| Line { kind, number, parts: split(text, partner(index)) };
            lines.extend(run.iter().enumerate().map(line));
        }
        Diff { lines, omitted: all.len() - shown.len() }
    }

    /// Each line with its sign, as `paint` shows it.
    pub fn text(&self, paint: impl Fn(Kind, String) -> String) -> String {
        let line = |line: &Line| {
            let sign = match line.kind {
                Kind::File => "+++ ",
                Kind::Hunk => "",
                Kind::Same => " ",
                Kind::Removed => "-",
                Kind::Added => "+",
            };
            format!("{}\n", paint(line.kind, format!("{sign}{}", line.parts.concat())))
        };
        let rest = (self.omitted > 0).then(|| format!("… and {} more lines\n", self.omitted));
        self.lines.iter().map(line).chain(rest).collect()
    }
}

/// A hunk's lines are counted, since a removed `-- a` looks like a file's header.
fn classify(patch: &str) -> Vec<RawLine<'_>> {
    let (mut lines, mut old_name) = (Vec::new(), "");
    let (mut old, mut new) = (0..0, 0..0);
    for line in patch.lines() {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
        if !old.is_empty() || !new.is_empty() {
            match sign {
                "-" => lines.push((Kind::Removed, old.next(), text)),
                "+" => lines.push((Kind::Added, new.next(), text)),
                "\\" => {}
                _ => lines.push((Kind::Same, old.next().and(new.next()), text)),
            }
        } else if let Some(name) = line.strip_prefix("--- ") {
            old_name = name.strip_prefix("a/").unwrap_or(name);
        } else if let Some(name) = line.strip_prefix("+++ ") {
            let name = if name == "/dev/null" { old_name } else { name.strip_prefix("b/").unwrap_or(name) };
            lines.push((Kind::File, None, name.trim_end_matches('\t')));
        } else if let Some(header) = line.strip_prefix("@@ ") {
            let mut ranges = header.split(' ').map(|range| {
                let range = range.trim_start_matches(['-', '+']);
                let (start, length) = range.split_once(',').unwrap_or((range, "1"));
                let [start, length] = [start, length].map(|number| u64::from(number.parse::<u32>().unwrap_or(0)));
                start..start + length
            });
            (old, new) = (ranges.next().unwrap_or_default(), ranges.next().unwrap_or_default());
            lines.push((Kind::Hunk, None, line));
        } else if line.starts_with("diff --git ") {
            old_name = line.rsplit_once(" b/").map_or(line, |(_, name)| name);
        } else if line == "GIT binary patch" || line.starts_with("Binary files ") || line.starts_with("new mode ") {
            lines.extend([(Kind::File, None, old_name), (Kind::Hunk, None, line)]);
        } else if line.starts_with("rename ") {
            lines.push((Kind::Hunk, None, line));
        }
    }
    lines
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
        let line = |line: &Line| format!("{:?} {} {}", line.kind, line.number.unwrap_or(0), line.parts.join("|"));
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

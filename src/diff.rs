//! Makes and reads unified diffs.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::{Captures, Regex};
use serde::Serialize;

/// The unchanged lines on each side of a change, as git shows them.
const USUAL_CONTEXT: usize = 3;

/// After this long, a diff that is right but not the shortest will do.
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    /// The name of the file that the next lines are of.
    File,
    /// A hunk's header, or a note such as that the file is binary.
    Hunk,
    Same,
    Removed,
    Added,
}

#[derive(Clone, Copy)]
pub struct DiffLine<'a> {
    pub kind: LineKind,
    /// In the new file, or for a removed line in the old one.
    pub number: Option<u32>,
    /// Without the sign.
    pub text: &'a str,
}

/// One file's diff; `before` is `None` for a new file. It is empty if nothing differs.
pub fn unified(path: &Path, before: Option<&str>, after: &str) -> String {
    let hunks = hunks(before.unwrap_or_default(), after, USUAL_CONTEXT);
    if hunks.is_empty() {
        return hunks;
    }
    let name = path.to_string_lossy();
    // A tab tells git and patch where a name with spaces ends.
    let end = if name.contains(' ') { "\t" } else { "" };
    let old_name = if before.is_some() { format!("a/{name}{end}") } else { "/dev/null".to_owned() };
    format!("--- {old_name}\n+++ b/{name}{end}\n{hunks}")
}

/// A diff without the file's names.
pub fn hunks(before: &str, after: &str, context: usize) -> String {
    // `similar` would end a line at a lone carriage return too, which git does not.
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = similar::TextDiff::configure().newline_terminated(true).timeout(SEARCH_TIME).diff_slices(&old, &new);
    diff.unified_diff().context_radius(context).to_string()
}

/// A hunk's lines are counted, since a removed `-- a` looks like a file's header.
pub fn lines(patch: &str) -> Vec<DiffLine<'_>> {
    let mut lines = Vec::new();
    let mut push = |kind, number, text| lines.push(DiffLine { kind, number, text });
    let mut old_name = "";
    // The numbers of the lines that the current hunk still has to give.
    let (mut old, mut new) = (0..0, 0..0);
    for line in patch.lines() {
        if let Some(header) = line.strip_prefix("@@ ") {
            let mut ranges = header.split(' ').map(|range| numbers_of(range).unwrap_or_default());
            (old, new) = (ranges.next().unwrap_or_default(), ranges.next().unwrap_or_default());
            push(LineKind::Hunk, None, line);
        } else if !old.is_empty() || !new.is_empty() {
            match line.split_at_checked(1).unwrap_or((" ", line)) {
                ("-", text) => push(LineKind::Removed, old.next(), text),
                ("+", text) => push(LineKind::Added, new.next(), text),
                ("\\", _) => {}
                (_, text) => {
                    old.next();
                    push(LineKind::Same, new.next(), text);
                }
            }
        } else if let Some(name) = line.strip_prefix("--- ") {
            old_name = name.strip_prefix("a/").unwrap_or(name);
        } else if let Some(name) = line.strip_prefix("+++ ") {
            let name = if name == "/dev/null" { old_name } else { name.strip_prefix("b/").unwrap_or(name) };
            push(LineKind::File, None, name.trim_end_matches('\t'));
        } else if line.starts_with("diff --git ") {
            old_name = line.rsplit_once(" b/").map_or(line, |(_, name)| name);
        } else if line == "GIT binary patch" || line.starts_with("Binary files ") || line.starts_with("new mode ") {
            push(LineKind::File, None, old_name);
            push(LineKind::Hunk, None, line);
        } else if line.starts_with("rename ") {
            push(LineKind::Hunk, None, line);
        }
    }
    lines
}

/// Reads one side of a hunk's header, such as `-7,2` or `+9`.
fn numbers_of(range: &str) -> Option<Range<u32>> {
    let range = range.trim_start_matches(['-', '+']);
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let start: u32 = start.parse().ok()?;
    Some(start..start.checked_add(count.parse().ok()?)?)
}

/// The hunks of each file in the output of `git diff`, by path.
pub fn hunks_by_file(diff: &str) -> HashMap<String, &str> {
    diff.split("\ndiff --git ").filter_map(path_and_hunks).collect()
}

fn path_and_hunks(section: &str) -> Option<(String, &str)> {
    let (header, hunks) = section.split_at(section.find("\n@@ ")? + 1);
    let side = |mark| header.lines().find_map(|line| line.strip_prefix(mark)).filter(|name| *name != "/dev/null");
    let path = unquote(side("+++ ").or_else(|| side("--- "))?.trim_end_matches('\t'));
    Some((path.split_once('/')?.1.to_owned(), hunks.trim_end_matches('\n')))
}

/// git writes a name with unusual characters as a C string.
fn unquote(name: &str) -> String {
    /// The escapes of the bytes from 7 on, in order.
    const LETTERS: &[u8] = b"abtnvfr";
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([0-3][0-7]{2}|.)").expect("a valid pattern"));
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let bytes = ESCAPE.replace_all(quoted.as_bytes(), |escape: &Captures| match &escape[1] {
        octal @ [_, _, _] if octal[0].is_ascii() => [octal.iter().fold(0, |byte, digit| byte * 8 + (digit - b'0'))],
        other => [LETTERS.iter().position(|letter| *letter == other[0]).map_or(other[0], |index| 7 + index as u8)],
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

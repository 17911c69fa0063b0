//! A finding's code as it was when it ran, so that a report can show it after an edit or on another machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::process::secrets::redact;
use crate::syntax::{Positions, Range};
use crate::text::shorten;

/// In characters, of the function and of all else.
const ROOM_FOR_THE_FUNCTION: usize = 2000;
const ROOM_FOR_THE_REST: usize = 600;

/// More than this on the same line is other code, as in a minified file.
const WIDEST_MARGIN: usize = 80;

/// A stretch of a file, for reading. It ends with an ellipsis if it was cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// The number of its first line.
    pub line: u32,
    pub text: String,
}

impl Excerpt {
    /// The function, and as many of the helpers and constants that it uses as there is room for, in the file's order.
    pub fn all_of(text: &str, function: Range, used: impl Iterator<Item = Range>) -> Vec<Excerpt> {
        let mut ranges = vec![with_margins(text, function)];
        let mut room = ROOM_FOR_THE_REST;
        for range in used.map(|range| with_margins(text, range)) {
            if range.len() <= room && !ranges.iter().any(|taken| taken.overlaps(range)) {
                room -= range.len();
                ranges.push(range);
            }
        }
        ranges.sort_by_key(|range| range.start);
        let mut positions = Positions::new(text);
        let excerpt = |range: Range| Excerpt {
            line: positions.of(range.start).line,
            text: shorten(&redact(&text[range.indexes()]), ROOM_FOR_THE_FUNCTION).into(),
        };
        ranges.into_iter().map(excerpt).collect()
    }
}

/// Widens a range to whole lines, on each side where that adds little.
fn with_margins(text: &str, range: Range) -> Range {
    let [start, end] = [range.start, range.end].map(|offset| text.floor_char_boundary(offset as usize));
    let margin = |bytes: &mut dyn Iterator<Item = u8>| {
        let mut up_to_a_break = bytes.chain([b'\n']).take(WIDEST_MARGIN + 1);
        up_to_a_break.position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or_default()
    };
    let (before, after) = (margin(&mut text[..start].bytes().rev()), margin(&mut text[end..].bytes()));
    Range { start: (start - before) as u32, end: (end + after) as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, parts: &[&str]) -> Vec<String> {
        let range = |part: &&str| {
            let start = text.find(part).unwrap();
            Range { start: start as u32, end: (start + part.len()) as u32 }
        };
        let excerpts = Excerpt::all_of(text, range(&parts[0]), parts[1..].iter().map(range));
        excerpts.iter().map(|excerpt| format!("{}: {}", excerpt.line, excerpt.text)).collect()
    }

    #[test]
    fn whole_lines_are_shown_once_in_the_files_order() {
        let text = "const é = 1, b = 2;\r\nother();\r\nexport const f = () =>\r\n  é + b;\r\n";
        let lines = ["1: const é = 1, b = 2;", "3: export const f = () =>\r\n  é + b;"];
        assert_eq!(shown(text, &["() =>\r\n  é + b", "é = 1", "b = 2"]), lines);
    }

    #[test]
    fn a_secret_among_the_constants_is_hidden() {
        let text = "const apiKey = 'made-up-for-this-test';\nconst f = (text) => apiKey + text;";
        let lines = shown(text, &["(text) => apiKey + text", "apiKey = 'made-up-for-this-test'"]);
        assert!(!lines[0].contains("made-up"), "{lines:?}");
        assert_eq!(lines[1], "2: const f = (text) => apiKey + text;");
    }

    #[test]
    fn a_minified_line_and_a_large_table_are_left_out() {
        let (filler, table) = ("é();".repeat(500), format!("var t=[{}]", "0,".repeat(500)));
        let text = format!("{filler}function f(){{}}{filler}{table}");
        assert_eq!(shown(&text, &["function f(){}", &table]), ["1: function f(){}"]);
    }
}

//! Lines and columns as editors count them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Both count from 1; columns count UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Turns byte offsets into positions. Ascending offsets cost one pass over the text in all.
pub struct Positions<'a> {
    text: &'a str,
    offset: usize,
    position: Position,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str) -> Positions<'a> {
        Positions { text, offset: 0, position: Position { line: 1, column: 1 } }
    }

    pub fn of(&mut self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        if offset < self.offset {
            *self = Positions::new(self.text);
        }
        let mut passed = &self.text[self.offset..offset];
        if let Some(last) = memchr::memrchr(b'\n', passed.as_bytes()) {
            self.position.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count() as u32;
            self.position.column = 1;
            passed = &passed[last + 1..];
        }
        self.position.column += if passed.is_ascii() { passed.len() } else { passed.encode_utf16().count() } as u32;
        self.offset = offset;
        self.position
    }
}

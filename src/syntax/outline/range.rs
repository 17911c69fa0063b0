//! A stretch of a text or a table.

use serde::{Deserialize, Serialize};

/// Byte offsets in a file's text, or a run of indexes in a table.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Range {
    pub start: u32,
    pub end: u32,
}

impl Range {
    pub const EVERYTHING: Range = Range { start: 0, end: u32::MAX };

    pub fn contains(self, other: Range) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Range) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn indexes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

//! The kinds of value that something may be, one bit for each.

/// A set of them.
pub type Kinds = u8;

pub const STRING: Kinds = 1;
pub const NUMBER: Kinds = 2;
pub const BOOLEAN: Kinds = 4;
pub const NULLISH: Kinds = 8;
pub const ARRAY: Kinds = 16;
pub const OBJECT: Kinds = 32;
pub const FUNCTION: Kinds = 64;
pub const ANY: Kinds = 127;

//! Expressions and texts that may do a utility's job in place.

use super::{Id, Range};

/// An expression that may be a utility written in place.
pub struct Inline {
    pub range: Range,
    /// What its chain of built-in methods starts from; empty if it is no such chain.
    pub subject: Range,
    pub scope: Id,
    pub tokens: Range,
    pub label: Id,
    /// The statement that it stands in, or `NONE`.
    pub unit: Id,
    /// One that calls no method mostly joins values that were computed before it, as `${minutes}:${seconds}` does.
    pub calls_method: bool,
    pub gives: super::Kinds,
}

/// Text with expressions in it, as JSX or a component's markup shows it: `{minutes}m {seconds}s`.
pub struct ShownText {
    /// A run of the outline's text parts. The first is a hole.
    pub parts: Range,
    pub scope: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPart {
    /// A hole's is that of its expression.
    pub range: Range,
    pub is_hole: bool,
    /// It is in a template literal, which shows `undefined` and keeps its white space.
    pub in_template: bool,
    pub tokens: Range,
}

//! Whether a function needs the code around it.

use super::globals::{Global, classify};
use super::outline::Reference;
use super::{Module, Range};

/// Whether an expression parses, and names nothing outside itself but what every isolate has.
pub fn is_self_contained(expression: &str) -> bool {
    const START: &str = "void (";
    let Ok(Module { outline, .. }) = Module::parse("expression.js", format!("{START}{expression}\n);")) else {
        return false;
    };
    let range = Range { start: START.len() as u32, end: (START.len() + expression.len()) as u32 };
    let is_supplied = |used: &Reference| classify(outline.name(outline.binding(used.binding).name)) == Global::Supplied;
    outline.recovery.skips == 0 && outline.free_references(range).all(is_supplied)
}

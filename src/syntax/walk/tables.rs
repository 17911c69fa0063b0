//! Each thread fills the same roomy tables for one file after another, and an outline gets copies of just the right size.
//!
//! Tables that grew from nothing would each be moved several times, through memory that is not in the processor's cache.

use std::cell::Cell;

use super::Outline;

/// The tables of a larger file are not worth keeping, or copying.
const LARGEST_FILE: usize = 1 << 20;

thread_local!(static SPARE: Cell<Outline> = Cell::default());

pub(super) fn empty(code_size: usize) -> Outline {
    if code_size <= LARGEST_FILE {
        return SPARE.take();
    }
    // Enough for most minified code. Untouched pages cost nothing.
    Outline {
        references: Vec::with_capacity(code_size / 10),
        tokens: Vec::with_capacity(code_size / 4),
        units: Vec::with_capacity(code_size / 32),
        bindings: Vec::with_capacity(code_size / 40),
        ..Outline::default()
    }
}

pub(super) fn fitted(mut outline: Outline, code_size: usize) -> Outline {
    if code_size <= LARGEST_FILE {
        SPARE.set(Outline {
            functions: take_room(&mut outline.functions),
            params: take_room(&mut outline.params),
            scopes: take_room(&mut outline.scopes),
            bindings: take_room(&mut outline.bindings),
            references: take_room(&mut outline.references),
            units: take_room(&mut outline.units),
            containers: take_room(&mut outline.containers),
            calls: take_room(&mut outline.calls),
            arguments: take_room(&mut outline.arguments),
            inlines: take_room(&mut outline.inlines),
            texts: take_room(&mut outline.texts),
            text_parts: take_room(&mut outline.text_parts),
            templates: take_room(&mut outline.templates),
            labels: take_room(&mut outline.labels),
            imports: take_room(&mut outline.imports),
            tokens: take_room(&mut outline.tokens),
            ..Outline::default()
        });
    }
    outline
}

/// Moves a table's entries to memory of their size, and returns the room that they had.
fn take_room<T>(table: &mut Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(table.len());
    exact.append(table);
    std::mem::replace(table, exact)
}

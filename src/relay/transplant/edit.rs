//! Edits to a file's text.

use anyhow::Result;

use crate::syntax::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: String,
    /// Offsets in the file's decoded text, which has no byte-order mark.
    pub range: Range,
    pub text: String,
    /// Orders insertions at one place.
    pub(super) order: i64,
}

/// Sorts edits and drops repeats. `None` if two of them overlap.
pub fn settle(mut edits: Vec<Edit>) -> Option<Vec<Edit>> {
    edits.sort_by(|a, b| (&a.file, a.range, a.order).cmp(&(&b.file, b.range, b.order)));
    edits.dedup_by(|a, b| {
        (&a.file, a.range, &a.text) == (&b.file, b.range, &b.text) && (a.order == b.order || !a.range.is_empty())
    });
    let mut settled: Vec<Edit> = Vec::new();
    for edit in edits.into_iter().filter(|edit| !edit.range.is_empty() || !edit.text.is_empty()) {
        match settled.last_mut().filter(|last| last.file == edit.file && edit.range.start < last.range.end) {
            None => settled.push(edit),
            Some(last) if last.text.is_empty() && edit.text.is_empty() => {
                last.range.end = last.range.end.max(edit.range.end);
            }
            // The indentation of a line that is gone.
            Some(_) if edit.range.is_empty() && edit.text.trim().is_empty() => {}
            Some(_) => return None,
        }
    }
    Some(settled)
}

/// Whether two lists of settled edits put the same texts in the same places.
pub fn is_same_change(a: &[Edit], b: &[Edit]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a.range, &a.text, &a.file) == (b.range, &b.text, &b.file))
}

/// Applies settled edits to a file's bytes.
pub fn apply<'a>(bytes: &[u8], edits: impl Iterator<Item = &'a Edit>) -> Result<Vec<u8>> {
    crate::edit::splice(bytes, edits.map(|edit| (edit.range.indexes(), edit.text.as_str())))
}

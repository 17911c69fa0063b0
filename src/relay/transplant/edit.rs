//! Edits to a file's text, and how they reach its bytes.

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::files;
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

/// Applies settled edits, keeping the encoding, the byte-order mark and any bytes that are not text.
pub fn apply<'a>(bytes: &[u8], edits: impl Iterator<Item = &'a Edit>) -> Result<Vec<u8>> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (text, _) = files::decode(bytes);
    let (mut patched, mut from) = (Vec::with_capacity(bytes.len()), 0);
    for edit in edits {
        let place = |offset: u32| {
            let before = text.get(..offset as usize).context("the file changed after the edit was planned")?;
            let length = match encoding == UTF_8 {
                true => utf8_length(&bytes[mark..], before.len()),
                false => 2 * before.encode_utf16().count(),
            };
            anyhow::Ok(mark + length)
        };
        patched.extend_from_slice(&bytes[from..place(edit.range.start)?]);
        if encoding == UTF_8 {
            patched.extend(edit.text.bytes());
        } else {
            let encode = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            patched.extend(edit.text.encode_utf16().flat_map(encode));
        }
        from = place(edit.range.end)?;
    }
    patched.extend_from_slice(&bytes[from..]);
    Ok(patched)
}

/// How many bytes it takes to decode to a length, given that a malformed run decodes to one replacement character.
fn utf8_length(bytes: &[u8], mut decoded: usize) -> usize {
    let mut length = 0;
    for chunk in bytes.utf8_chunks() {
        if decoded <= chunk.valid().len() {
            break;
        }
        decoded -= chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
        length += chunk.valid().len() + chunk.invalid().len();
    }
    length + decoded
}

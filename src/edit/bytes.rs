//! Writes edits of a file's text into its bytes.

use std::ops::Range;

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::files;

/// Replaces ranges of the text that [`files::decode`] gives. They must be in order, and apart from each other.
/// The encoding, the byte-order mark and any bytes that are not text stay as they are.
pub fn splice<'a>(bytes: &[u8], edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> Result<Vec<u8>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (text, _) = files::decode(bytes);
    let position_of = |offset: usize| -> Result<usize> {
        let before = text.get(..offset).context("the file changed after the edit was planned")?;
        if encoding == UTF_8 {
            Ok(mark_length + utf8_length(&bytes[mark_length..], offset))
        } else {
            Ok(mark_length + 2 * before.encode_utf16().count())
        }
    };
    let (mut patched, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (range, replacement) in edits {
        patched.extend_from_slice(&bytes[copied..position_of(range.start)?]);
        if encoding == UTF_8 {
            patched.extend(replacement.bytes());
        } else {
            let encode = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            patched.extend(replacement.encode_utf16().flat_map(encode));
        }
        copied = position_of(range.end)?;
    }
    patched.extend_from_slice(&bytes[copied..]);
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

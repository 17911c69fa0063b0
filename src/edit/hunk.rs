//! One replacement in one file's text.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::splice;
use crate::files;
use crate::process::secrets::REDACTED;
use crate::text::shorten;

const BOM: char = '\u{feff}';

/// Replaces the one place where `search` occurs in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Hunk {
    /// The path, relative to the project's root.
    #[serde(alias = "path")]
    pub file: String,
    /// Text that occurs exactly once in the file; empty to create the file.
    pub search: String,
    /// The text to put in its place.
    pub replace: String,
}

impl Hunk {
    /// Line endings and a byte-order mark do not count in matching. The file keeps its own, and its encoding.
    pub(super) fn apply_to(&self, file: Option<&[u8]>) -> Result<Vec<u8>> {
        let bytes = file.unwrap_or_default();
        let (text, is_malformed) = files::decode(bytes);
        if self.replace.contains(REDACTED) && !text.contains(REDACTED) {
            bail!("{REDACTED} stands for a hidden secret: leave that text out of the edit");
        }
        if is_malformed && !self.replace.is_ascii() {
            bail!("the file is not UTF-8, so `replace` may hold only ASCII: leave other text out of the edit");
        }
        match (file, self.search.is_empty()) {
            (None | Some([]), true) => return Ok(self.replace.clone().into_bytes()),
            (Some(_), true) => bail!("the file exists, so `search` must quote the text to replace"),
            (None, false) => bail!("there is no such file; to create it, leave `search` empty"),
            (Some(_), false) => {}
        }
        let text = &*text;
        let plain = |text: &str| text.trim_start_matches(BOM).replace("\r\n", "\n");
        let (haystack, search, replace) = (plain(text), plain(&self.search), plain(&self.replace));
        let Some(start) = haystack.find(&search) else {
            bail!("the search text is not in the file: {:?}", shorten(&search, 200));
        };
        if haystack.rfind(&search) != Some(start) {
            bail!("the search text occurs more than once, so quote more around it: {:?}", shorten(&search, 200));
        }
        let (start, end) = (offset_in(text, start), offset_in(text, start + search.len()));
        // In a file of mixed endings, follow the line that is edited.
        let line_feed = text[start..].find('\n').map(|at| start + at).or_else(|| text.rfind('\n'));
        let is_crlf = line_feed.is_some_and(|at| text[..at].ends_with('\r'));
        let replace = if is_crlf { replace.replace('\n', "\r\n") } else { replace };
        splice(bytes, [(start..end, replace.as_str())])
    }
}

/// Where an offset into the text without its mark and carriage returns lies in the text itself.
fn offset_in(text: &str, plain_offset: usize) -> usize {
    let mut offset = plain_offset + text.len() - text.trim_start_matches(BOM).len();
    for (at, _) in text.match_indices("\r\n") {
        if at >= offset {
            break;
        }
        offset += 1;
    }
    offset
}

//! Reads the files that users write, and writes ours so that a kill leaves the old or the new.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{advise, unreadable};

/// The most that a request, witness or configuration file may hold.
pub const INPUT_LIMIT: u64 = 64 << 20;

/// Decodes UTF-8, or what a byte-order mark says. The flag is set if some bytes were not text.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, malformed)
}

/// Reads a file that a user wrote; `-` is standard input.
pub fn read_text(path: &Path) -> Result<String> {
    let reader: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        let file = std::fs::File::open(path);
        Box::new(file.map_err(|error| unreadable(path, &error))?)
    };
    let mut bytes = Vec::new();
    reader.take(INPUT_LIMIT + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > INPUT_LIMIT {
        bail!("{} is over the limit of {} MiB", path.display(), INPUT_LIMIT >> 20);
    }
    match decode(&bytes) {
        (text, false) => Ok(text.into_owned()),
        _ => Err(advise(format!("{} is not UTF-8 text", path.display()), "save it as UTF-8")),
    }
}

/// Parses JSON; an error names the field, line and column.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| anyhow::anyhow!("{error}"))?;
    json.end()?;
    Ok(value)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse_json(&read_text(path)?).with_context(|| format!("{} is not valid", path.display()))
}

/// Replaces a file in one step, making its folder if need be and keeping its permissions.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = std::fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    write_atomic(path, &bytes)
}

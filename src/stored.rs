//! Reads the formats that have a version. The version is checked first, since a later format may have other fields.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::advise;
use crate::files;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Every version from the first to `latest` can be read.
pub fn check_version(found: u32, latest: u32) -> Result<()> {
    if (1..=latest).contains(&found) {
        return Ok(());
    }
    Err(advise(format!("its format version is {found}, and this fixrelay reads {latest}"), "upgrade fixrelay"))
}

pub fn parse_json<T: DeserializeOwned>(text: &str, latest: u32) -> Result<T> {
    if let Ok(Versioned { version }) = serde_json::from_str(text) {
        check_version(version, latest)?;
    }
    files::parse_json(text)
}

pub fn parse_toml<T: DeserializeOwned>(text: &str, latest: u32) -> Result<T> {
    if let Ok(Versioned { version }) = toml::from_str(text) {
        check_version(version, latest)?;
    }
    Ok(toml::from_str(text)?)
}

pub fn read_json<T: DeserializeOwned>(path: &Path, latest: u32) -> Result<T> {
    parse_json(&files::read_text(path)?, latest).with_context(|| format!("cannot use {}", path.display()))
}

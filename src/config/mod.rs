//! Reads `fixrelay.toml`. Each command declares the keys that it takes: `audit` those at the top, and each bot a table.

mod globs;

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

pub use globs::{Globs, expand, expand_among};

use crate::repo::Tree;
use crate::{files, stored};

pub const FILE: &str = "fixrelay.toml";

const FORMAT_VERSION: u32 = 1;

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&files::read_text(path)?, path)
}

/// The file at a tree's root, or the defaults if there is none.
pub fn in_tree<T: DeserializeOwned + Default>(tree: &Tree) -> Result<T> {
    if tree.entry(&tree.root().join(FILE)).is_none() {
        return Ok(T::default());
    }
    parse(&tree.read_text(FILE)?, FILE.as_ref())
}

/// One table of the file at a tree's root, or the defaults if there is none.
pub fn table<T: DeserializeOwned + Default>(tree: &Tree, name: &str) -> Result<T> {
    match in_tree::<toml::Table>(tree)?.remove(name) {
        Some(table) => table.try_into().with_context(|| format!("cannot read [{name}] of {FILE}")),
        None => Ok(T::default()),
    }
}

fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    stored::parse_toml(text, FORMAT_VERSION).with_context(|| format!("{} is not valid", path.display()))
}

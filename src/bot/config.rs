//! A project's rules for the bots. They are read from the base, so that a change cannot set its own.

use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::audit::config::FILE;
use crate::files;
use crate::process::secrets::is_secret_file;
use crate::repo::Tree;

/// A table of the file, or its defaults if it or the file is missing.
pub fn table<T: DeserializeOwned + Default>(base: &Tree, name: &str) -> Result<T> {
    if base.entry(&base.root().join(FILE)).is_none() {
        return Ok(T::default());
    }
    let parse = || -> Result<T> {
        let mut tables: toml::Table = toml::from_str(&files::decode(&base.read(FILE)?).0)?;
        Ok(tables.remove(name).map(toml::Value::try_into).transpose()?.unwrap_or_default())
    };
    parse().with_context(|| format!("cannot read [{name}] of {FILE}"))
}

/// Patterns for paths from the root. One that matches a folder matches all that is in it.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(GlobSet);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Globs, globset::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(
                GlobBuilder::new(pattern.trim_start_matches("./").trim_matches('/')).case_insensitive(true).build()?,
            );
        }
        set.build().map(Globs)
    }
}

impl Globs {
    pub fn matches(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.is_match(path))
    }
}

/// Whether a file is kept from models: it is secret, or matches an ignore rule even though it is tracked.
pub fn is_hidden(repository: Option<&git2::Repository>, path: &Path) -> bool {
    is_secret_file(path) || repository.is_some_and(|repository| repository.is_path_ignored(path).unwrap_or(true))
}

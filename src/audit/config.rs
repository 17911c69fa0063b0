//! The keys at the top of `fixrelay.toml`: the witnesses and targets of an audit.

use std::path::{Path, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::FailOn;
use crate::repo::mirror::Remote;

/// Paths are relative to the file's folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    version: Option<u32>,
    /// Files, folders, globs and entries of the catalogue. With none, an audit takes the whole catalogue.
    pub witnesses: Vec<PathBuf>,
    /// Without the key, the file's own folder is the target.
    #[serde(deserialize_with = "listed")]
    pub targets: Option<Vec<ListedTarget>>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Globs of the names of targets to leave out.
    pub skip: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<FailOn>,
    /// As `--fetch-packages`.
    pub fetch_packages: bool,
    // The commands of these names read their own tables.
    autofix: Option<toml::Table>,
    review: Option<toml::Table>,
}

/// One entry of `targets`. It has exactly one of `path`, `url` and `org`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a path, a git address, or a table with `path`, `url` or `org`")]
pub struct ListedTarget {
    pub path: Option<PathBuf>,
    pub url: Option<String>,
    pub org: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub name: Option<String>,
    /// Replaces the file's own.
    pub include: Option<Vec<String>>,
    /// Adds to the file's own.
    pub exclude: Vec<String>,
    /// Whether an organisation's forks and archived repositories count; they do by default.
    pub forks: Option<bool>,
    pub archived: Option<bool>,
}

impl ListedTarget {
    /// A path, glob or git address, perhaps followed by `#REF`.
    pub fn of_text(text: &str) -> ListedTarget {
        let (place, reference) = text.rsplit_once('#').map_or((text, None), |(place, name)| (place, Some(name.into())));
        if Remote::is_url(place) && !Path::new(text).exists() {
            return ListedTarget { url: Some(place.into()), reference, ..ListedTarget::default() };
        }
        // Only the disk can say whether a `#` belongs to the path.
        ListedTarget { path: Some(text.into()), ..ListedTarget::default() }
    }
}

/// Each entry is text or a table. An untagged enum would not say what is wrong with a table.
fn listed<'de, D: Deserializer<'de>>(toml: D) -> Result<Option<Vec<ListedTarget>>, D::Error> {
    let mut targets = Vec::new();
    for (number, entry) in (1..).zip(Vec::<toml::Value>::deserialize(toml)?) {
        let target = match entry {
            toml::Value::String(text) => ListedTarget::of_text(&text),
            table => table.try_into().map_err(|error| D::Error::custom(format!("target {number}: {error}")))?,
        };
        if [target.path.is_some(), target.url.is_some(), target.org.is_some()].map(u8::from).iter().sum::<u8>() != 1 {
            return Err(D::Error::custom(format!("target {number} needs exactly one of `path`, `url` and `org`")));
        }
        targets.push(target);
    }
    Ok(Some(targets))
}

//! The keys at the top of `fixrelay.toml`: the witnesses and targets of an audit.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::FailOn;
use crate::config;
use crate::repo::Tree;
use crate::repo::mirror::Remote;

/// Paths are relative to the file's folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    version: Option<u32>,
    /// Files, folders and globs.
    pub witnesses: Vec<PathBuf>,
    /// Without the key, the file's own folder is the target.
    #[serde(deserialize_with = "listed")]
    pub targets: Option<Vec<Listed>>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Globs of the names of targets to leave out.
    pub skip: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<FailOn>,
    // The commands of these names read their own tables.
    autofix: Option<toml::Table>,
    review: Option<toml::Table>,
}

/// One entry of `targets`. It has exactly one of `path`, `url` and `org`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listed {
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

impl Config {
    pub fn load(path: &Path) -> Result<Config> {
        config::load::<Config>(path)?.checked().with_context(|| format!("{} is not valid", path.display()))
    }

    pub fn in_tree(tree: &Tree) -> Result<Config> {
        config::in_tree::<Config>(tree)?.checked().with_context(|| format!("{} is not valid", config::FILE))
    }

    fn checked(self) -> Result<Config> {
        for (number, target) in (1..).zip(self.targets.iter().flatten()) {
            let kinds = [target.path.is_some(), target.url.is_some(), target.org.is_some()];
            ensure!(
                kinds.iter().filter(|&&is_set| is_set).count() == 1,
                "target {number} needs exactly one of `path`, `url` and `org`"
            );
        }
        Ok(self)
    }
}

impl Listed {
    /// A path, glob or git address, perhaps followed by `#REF`.
    pub fn of_text(text: &str) -> Listed {
        let (place, reference) = text.rsplit_once('#').map_or((text, None), |(place, name)| (place, Some(name.into())));
        match Remote::is_url(place) && !Path::new(text).exists() {
            true => Listed { url: Some(place.into()), reference, ..Listed::default() },
            // Only the disk can say whether a `#` belongs to the path.
            false => Listed { path: Some(text.into()), ..Listed::default() },
        }
    }
}

/// Each entry is text or a table. An untagged enum would not say what is wrong with a table.
fn listed<'de, D: Deserializer<'de>>(toml: D) -> Result<Option<Vec<Listed>>, D::Error> {
    struct Entry(Listed);
    struct Reader;

    impl<'de> Visitor<'de> for Reader {
        type Value = Listed;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a path, a git address, or a table with `path`, `url` or `org`")
        }

        fn visit_str<E>(self, text: &str) -> Result<Listed, E> {
            Ok(Listed::of_text(text))
        }

        fn visit_map<M: MapAccess<'de>>(self, table: M) -> Result<Listed, M::Error> {
            Listed::deserialize(MapAccessDeserializer::new(table))
        }
    }

    impl<'de> Deserialize<'de> for Entry {
        fn deserialize<D: Deserializer<'de>>(toml: D) -> Result<Entry, D::Error> {
            toml.deserialize_any(Reader).map(Entry)
        }
    }

    Ok(Some(Vec::<Entry>::deserialize(toml)?.into_iter().map(|entry| entry.0).collect()))
}

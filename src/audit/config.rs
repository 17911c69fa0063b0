//! `fixrelay.toml`: the witnesses and targets of an audit.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::FailOn;
use crate::files;
use crate::repo::mirror::Remote;

pub const FILE: &str = "fixrelay.toml";

const FORMAT_VERSION: u32 = 1;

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
        Config::parse(&files::read_text(path)?).with_context(|| format!("{} is not valid", path.display()))
    }

    pub fn parse(text: &str) -> Result<Config> {
        // A later format may have other keys, so its version is the cause to name.
        let version = text.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|&version| version != i64::from(FORMAT_VERSION)) {
            anyhow::bail!("its format version is {version}, and this fixrelay reads {FORMAT_VERSION}");
        }
        let config: Config = toml::from_str(text)?;
        for (number, target) in (1..).zip(config.targets.iter().flatten()) {
            let kinds = [target.path.is_some(), target.url.is_some(), target.org.is_some()];
            ensure!(
                kinds.iter().filter(|&&is_set| is_set).count() == 1,
                "target {number} needs exactly one of `path`, `url` and `org`"
            );
        }
        Ok(config)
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

/// What a written path leads to from `base`: itself if it exists or is no glob, else its matches.
pub fn expand(base: &Path, written: &Path) -> Result<Vec<PathBuf>> {
    let home = written.strip_prefix("~").ok().zip(dirs::home_dir());
    let (written, base) = home.as_ref().map_or((written, base), |(rest, home)| (rest, home));
    let path = base.join(written);
    if path.exists() || !written.to_string_lossy().contains(['*', '?', '[']) {
        return Ok(vec![path]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(written);
    let matches =
        glob::glob(&pattern.to_string_lossy()).with_context(|| format!("{} is not a valid glob", written.display()))?;
    // As in a shell, `*` leaves out what is hidden.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let paths: Vec<PathBuf> = matches.collect::<Result<_, _>>()?;
    Ok(paths.into_iter().filter(|path| is_hidden(written) || !is_hidden(path)).collect())
}

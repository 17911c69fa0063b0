//! The globs of `fixrelay.toml`.
//!
//! `witnesses` and `targets` name files, and are expanded as a shell would. `skip`, `protect` and `ignore` pick from
//! names that are known already. `include` and `exclude` are `.gitignore` patterns, which the search reads itself.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};
use globset::{Glob, GlobBuilder, GlobSet};
use serde::Deserialize;

/// `*` matches slashes too.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(GlobSet);

/// Globs for paths from the root. Case does not count, as on some file systems.
impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Globs, globset::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            let path = pattern.trim_start_matches("./").trim_matches('/');
            // A glob that matches a folder matches all that is in it.
            for glob in [path, &format!("{path}/**")] {
                set.add(GlobBuilder::new(glob).case_insensitive(true).build()?);
            }
        }
        set.build().map(Globs)
    }
}

impl Globs {
    /// Globs that must match the whole of a name.
    pub fn of_names(patterns: &[String]) -> Result<Globs> {
        let globs = patterns.iter().map(|pattern| Glob::new(pattern)).collect::<Result<Vec<_>, _>>()?;
        Ok(Globs(GlobSet::new(globs)?))
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.0.is_match(path)
    }
}

/// What a written path leads to from `base`: itself if it exists or is no glob, else its matches.
pub fn expand(base: &Path, written: &Path) -> Result<Vec<PathBuf>> {
    let home = written.strip_prefix("~").ok().zip(dirs::home_dir());
    let (written, base) = home.as_ref().map_or((written, base), |(rest, home)| (rest, home));
    let path = base.join(written);
    if path.exists() || !written.to_string_lossy().contains(['*', '?', '[']) {
        return Ok(vec![path]);
    }
    let pattern = Path::new(&Pattern::escape(&base.to_string_lossy())).join(written);
    let matches = glob::glob(&pattern.to_string_lossy()).with_context(|| not_valid(written))?;
    let mut paths: Vec<PathBuf> = matches.collect::<Result<_, _>>()?;
    paths.retain(|path| is_shown(path, written));
    Ok(paths)
}

/// Those of a commit's files that a written path names, or that lie in a folder that it names.
pub fn expand_among<'a>(files: &[&'a Path], written: &Path) -> Result<Vec<&'a Path>> {
    let written = written.strip_prefix(".").unwrap_or(written);
    let pattern = Pattern::new(&written.to_string_lossy()).with_context(|| not_valid(written))?;
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let is_named = |path: &Path| path == written || pattern.matches_path_with(path, options) && is_shown(path, written);
    Ok(files.iter().copied().filter(|file| file.ancestors().any(is_named)).collect())
}

/// As in a shell, `*` leaves out hidden files.
fn is_shown(path: &Path, written: &Path) -> bool {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    is_hidden(written) || !is_hidden(path)
}

fn not_valid(written: &Path) -> String {
    format!("{} is not a valid glob", written.display())
}

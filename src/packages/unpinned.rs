//! Chooses a version of a package that no lockfile pins. Most libraries commit none.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::lockfile::checksum_of_digits;
use super::{Locked, npm};

/// The lowest version in the range, with the registry's checksum. Later releases do not change the choice.
pub fn lowest(name: &str, range: &str) -> Result<Locked> {
    let is_tag = range.starts_with(|first: char| first.is_ascii_alphabetic());
    ensure!(npm::is_name(name) && npm::is_range(range) && !is_tag, "`{range}` is no range of released versions");
    let folder = tempfile::tempdir()?;
    npm::make_empty_project(folder.path())?;
    let answer = npm::npm(&["view", "--json", &format!("{name}@{range}"), "version", "dist"], folder.path())?;
    let releases = match serde_json::from_str(&answer) {
        Ok(Value::Array(several)) => several,
        one => one.into_iter().collect(),
    };
    let locked = |release: &Value| {
        let version = release["version"].as_str()?;
        let rank = npm::exact_version(version)?;
        let integrity = release["dist"]["integrity"].as_str().map(String::from);
        let integrity = integrity.or_else(|| checksum_of_digits(release["dist"]["shasum"].as_str()?))?;
        Some((rank, Locked { name: name.into(), version: version.into(), integrity }))
    };
    let lowest = releases.iter().filter_map(locked).min_by(|one, other| one.0.cmp(&other.0));
    lowest.map(|(_, package)| package).with_context(|| format!("the registry has no version in `{range}`"))
}

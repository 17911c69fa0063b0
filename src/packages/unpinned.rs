//! Chooses a version of a package that no lockfile pins. Most libraries commit none.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::Value;

use super::lockfile::checksum_of_digits;
use super::{Locked, npm};

/// A manifest is the repository's, so what npm could take for an address, a folder, a tag or an option is refused.
static NAME_AND_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(@\w[\w.-]*/)?\w[\w.-]*@[\d^~<>=*][\dxX^~<>=*.| -]*$").expect("a valid pattern")
});

/// The lowest version in the range, with the registry's checksum. Later releases do not change the choice.
pub fn lowest(name: &str, range: &str) -> Result<Locked> {
    let wanted = format!("{name}@{range}");
    ensure!(NAME_AND_RANGE.is_match(&wanted), "`{range}` is no range of released versions");
    // In an empty folder, npm reads no project's `.npmrc`.
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("package.json"), "{}")?;
    let answer = npm::npm(&["view", "--json", &wanted, "version", "dist"], folder.path())?;
    let releases = match serde_json::from_str(&answer) {
        Ok(Value::Array(several)) => several,
        one => one.into_iter().collect(),
    };
    let locked = |release: &Value| {
        let version = release["version"].as_str()?;
        let numbers: Vec<u64> = version.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let integrity = release["dist"]["integrity"].as_str().map(String::from);
        let integrity = integrity.or_else(|| checksum_of_digits(release["dist"]["shasum"].as_str()?))?;
        Some((numbers, Locked { name: name.into(), version: version.into(), integrity }))
    };
    let lowest = releases.iter().filter_map(locked).min_by(|one, other| one.0.cmp(&other.0));
    lowest.map(|(_, package)| package).with_context(|| format!("the registry has no version in `{range}`"))
}

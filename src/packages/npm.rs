//! Has the user's own `npm` download, check and unpack one package.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::json;

use super::Locked;
use crate::files;
use crate::process::{Environment, Job};

const TIMEOUT: Duration = Duration::from_secs(300);

/// The lines of npm's complaint that are passed on.
const MOST_LINES: usize = 2;

/// A lockfile is the target's, so what npm could take for an address, a folder or an option is refused.
static REGISTRY_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(@\w[\w.-]*/)?\w[\w.-]* \d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$").expect("a valid pattern")
});
static CHECKSUM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(sha(1|256|384|512)-[A-Za-z0-9+/]{27,}=* ?)+$").expect("a valid pattern"));

/// Leaves it in `store/id/node_modules`, whole or not at all.
///
/// npm is given a project of our making, whose lockfile names this package alone and no address of the target's. So it
/// comes from the registry that the user has configured, without its dependencies, and the target's `.npmrc` is never
/// read.
pub fn fetch(Locked { name, version, integrity }: &Locked, store: &Path, id: &str) -> Result<()> {
    let is_archive = [".tgz", ".tar", ".tar.gz"].iter().any(|end| version.to_lowercase().ends_with(end));
    ensure!(REGISTRY_PACKAGE.is_match(&format!("{name} {version}")) && !is_archive, "it is not from a registry");
    ensure!(CHECKSUM.is_match(integrity), "the lockfile has no checksum of it that npm can verify");

    std::fs::create_dir_all(store).with_context(|| format!("cannot create {}", store.display()))?;
    let project = tempfile::tempdir_in(store)?;
    let manifest = json!({"dependencies": {name: version}});
    files::write_json(&project.path().join("package.json"), &manifest)?;
    let mut locked = json!({"version": version, "integrity": integrity});
    // Without an address, npm adds the registry's sums to ours and checks only the strongest. With one, it has only ours.
    if !integrity.split(' ').any(|sum| sum.starts_with("sha512-")) {
        let address = npm(&["view", "--no-json", &format!("{name}@{version}"), "dist.tarball"], project.path())?;
        ensure!(
            address.starts_with("https://") || address.starts_with("http://"),
            "the registry has no address for it"
        );
        locked["resolved"] = address.trim().into();
    }
    let lock = json!({"lockfileVersion": 3, "packages": {"": manifest, format!("node_modules/{name}"): locked}});
    files::write_json(&project.path().join("package-lock.json"), &lock)?;

    npm(&["ci", "--no-bin-links", "--no-audit", "--no-fund"], project.path())?;
    ensure!(project.path().join("node_modules").join(name).is_dir(), "npm did not install it");

    // Another run may have been quicker.
    let folder = store.join(id);
    std::fs::rename(project.path(), &folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
    Ok(())
}

/// What it printed.
pub(super) fn npm(arguments: &[&str], project: &Path) -> Result<String> {
    let argv = [&["npm"], arguments, &["--ignore-scripts", "--no-update-notifier", "--loglevel=error"]].concat();
    // The user's `.npmrc` may take its token from the environment.
    let npm = Job::new(argv, project).environment(Environment::Inherit).timeout(TIMEOUT).run()?;
    ensure!(!npm.timed_out, "npm did not finish in {} s", TIMEOUT.as_secs());
    ensure!(npm.exit_code == Some(0), "{}", npm.stderr.lines().take(MOST_LINES).collect::<Vec<_>>().join("; "));
    Ok(npm.stdout)
}

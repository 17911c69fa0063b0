//! Has the user's own `npm` download and check packages.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use semver::Version;
use serde_json::json;

use super::Locked;
use crate::files;
use crate::process::{Environment, Finished, Job, secrets};

const TIMEOUT: Duration = Duration::from_secs(300);

/// The lines of npm's complaint that are passed on.
const MOST_LINES: usize = 2;

/// How npm says that the registry has no such package, or no such version of it.
const NO_PACKAGE: &str = "code E404";
const NO_VERSION: [&str; 2] = ["code ETARGET", "code ENOVERSIONS"];

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^(@\w[\w.-]*/)?\w[\w.-]*$").expect("a valid pattern"));
static RANGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^[\w^~<>=*][\w^~<>=*|+. -]*$").expect("a valid pattern"));
static CHECKSUM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(sha(1|256|384|512)-[A-Za-z0-9+/]{27,}=* ?)+$").expect("a valid pattern"));

/// Names and ranges come from other people's files, so what npm could take for an address, a path or an option is none.
pub fn is_name(text: &str) -> bool {
    NAME.is_match(text) && !names_an_archive(text)
}

pub fn is_range(text: &str) -> bool {
    RANGE.is_match(text) && !names_an_archive(text)
}

pub fn exact_version(text: &str) -> Option<Version> {
    Version::parse(text).ok().filter(|_| is_range(text))
}

fn names_an_archive(text: &str) -> bool {
    // npm's own pattern takes any character between "tar" and "gz".
    static END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\.(tgz|tar|tar.gz) *$").expect("a valid pattern"));
    END.is_match(text)
}

/// Leaves it in `store/id/node_modules`, whole or not at all.
///
/// npm is given a project of our making, whose lockfile names this package alone and no address of the target's. So it
/// comes from the registry that the user has configured, without its dependencies, and the target's `.npmrc` is never
/// read.
pub fn fetch(Locked { name, version, integrity }: &Locked, store: &Path, id: &str) -> Result<()> {
    ensure!(is_name(name) && exact_version(version).is_some(), "it is not from a registry");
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

/// What the registry lacks.
#[derive(Clone, Copy)]
pub enum Missing {
    Package,
    Version,
}

/// Downloads an archive into `folder` for each `NAME@RANGE`, and gives their paths in the same order.
pub fn pack(wanted: &[String], folder: &Path) -> Result<Vec<Result<PathBuf, Missing>>> {
    make_empty_project(folder)?;
    let mut arguments = vec!["pack", "--no-json", "--no-dry-run", "--pack-destination=."];
    arguments.extend(wanted.iter().map(String::as_str));
    let finished = run(&arguments, folder)?;
    let missing = if finished.stderr.contains(NO_PACKAGE) {
        Some(Missing::Package)
    } else {
        NO_VERSION.iter().any(|code| finished.stderr.contains(code)).then_some(Missing::Version)
    };
    match (missing, wanted) {
        (Some(missing), [_]) => Ok(vec![Err(missing)]),
        // One call is much quicker than many, but stops at the first package that is missing.
        (Some(_), _) => wanted.chunks(1).map(|one| Ok(pack(one, folder)?.remove(0))).collect(),
        (None, _) => {
            let printed = output(finished)?;
            ensure!(printed.lines().count() == wanted.len(), "npm did not name one archive for each package");
            // Before version 9, npm printed the scope as it is, though the file's name has no `@` or `/`.
            Ok(printed.lines().map(|name| Ok(folder.join(name.trim_start_matches('@').replace('/', "-")))).collect())
        }
    }
}

/// Without a project in its folder, npm would read the `.npmrc` of one further up.
pub(super) fn make_empty_project(folder: &Path) -> Result<()> {
    files::write_json(&folder.join("package.json"), &json!({}))
}

/// What it printed.
pub(super) fn npm(arguments: &[&str], project: &Path) -> Result<String> {
    output(run(arguments, project)?)
}

fn run(arguments: &[&str], project: &Path) -> Result<Finished> {
    let argv = [&["npm"], arguments, &["--ignore-scripts", "--no-update-notifier", "--loglevel=error"]].concat();
    // The user's `.npmrc` may take its token from the environment.
    Job::new(argv, project).environment(Environment::Inherit).timeout(TIMEOUT).run()
}

fn output(npm: Finished) -> Result<String> {
    ensure!(!npm.timed_out, "npm did not finish in {} s", TIMEOUT.as_secs());
    let complaint = npm.stderr.lines().take(MOST_LINES).collect::<Vec<_>>().join("; ");
    ensure!(npm.exit_code == Some(0), "{}", secrets::redact(&complaint));
    Ok(npm.stdout)
}

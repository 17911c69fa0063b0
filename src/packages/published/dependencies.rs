//! Downloads what the two versions of a package depend on.
//!
//! `npm install` would follow a dependency to any address or git repository, and run a repository's `prepare` script.
//! So each is downloaded by itself, from the registry alone. They are laid out as pnpm does it, each version in a folder
//! of its own, and a commit holds only links to them: its two sides may need different versions, and those differences
//! are not the fix.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::archive::Unpacker;
use super::npm;
use crate::files;

/// Where the packages end up, from the repository's root.
const HOME: &str = "node_modules/.versions";

/// The nearest come first. A function seldom needs more, and each takes time.
const MOST_PACKAGES: usize = 100;

pub struct Dependencies {
    store: PathBuf,
    unpacker: Unpacker,
    /// For each `NAME@RANGE` that was downloaded, its folder from the store.
    folders: BTreeMap<String, PathBuf>,
}

struct Dependency {
    /// What the code imports, which for an alias is not its name.
    imported_as: String,
    name: String,
    range: String,
}

impl Dependencies {
    /// For the unpacked packages in `users`. The archives and their content go to `downloads`.
    pub fn download(
        users: [&Path; 2],
        downloads: &Path,
        unpacker: Unpacker,
        warn: &dyn Fn(&str),
    ) -> Result<Dependencies> {
        let store = downloads.join("store");
        std::fs::create_dir(&store)?;
        let mut all = Dependencies { store, unpacker, folders: BTreeMap::new() };
        let mut users = users.map(Path::to_owned).to_vec();
        let mut seen = BTreeSet::new();
        while !users.is_empty() {
            let mut wanted: Vec<Dependency> = users.iter().flat_map(|user| dependencies_of(user)).collect();
            wanted.retain(|dependency| seen.insert(dependency.wanted()));
            for foreign in wanted.extract_if(.., |dependency| !dependency.is_from_registry()) {
                warn(&format!("the dependency {} is left out, since it is not from a registry", foreign.imported_as));
            }
            let room = MOST_PACKAGES - all.folders.len();
            if wanted.len() > room {
                warn(&format!("only the nearest {MOST_PACKAGES} dependencies are downloaded"));
                all.add(&wanted[..room], downloads, warn)?;
                break;
            }
            users = all.add(&wanted, downloads, warn)?;
        }
        for folder in all.folders.values().collect::<BTreeSet<_>>() {
            all.link(&all.store.join(folder), &all.store)?;
        }
        Ok(all)
    }

    /// Gives the folders of those that are new.
    fn add(&mut self, wanted: &[Dependency], downloads: &Path, warn: &dyn Fn(&str)) -> Result<Vec<PathBuf>> {
        let mut added = Vec::new();
        if wanted.is_empty() {
            return Ok(added);
        }
        let ranges: Vec<String> = wanted.iter().map(Dependency::wanted).collect();
        let archives = npm::pack(&ranges, downloads).context("cannot download the package's dependencies")?;
        for (dependency, archive) in wanted.iter().zip(archives) {
            let Ok(archive) = archive else {
                let Dependency { name, range, .. } = dependency;
                warn(&format!("the dependency {name} is left out, since the registry has no version {range} of it"));
                continue;
            };
            let release = archive.file_stem().context("an archive has a name")?;
            let folder = Path::new(release).join("node_modules").join(&dependency.name);
            let unpacked = self.store.join(&folder);
            if !unpacked.exists() {
                self.unpacker
                    .unpack(&archive, &unpacked)
                    .with_context(|| format!("cannot unpack {}", dependency.wanted()))?;
                added.push(unpacked);
            }
            self.folders.insert(dependency.wanted(), folder);
        }
        Ok(added)
    }

    /// The links lead nowhere until [`Dependencies::move_into`] has run.
    pub fn link_into(&self, root: &Path) -> Result<()> {
        self.link(root, &root.join(HOME))
    }

    pub fn move_into(self, root: &Path) -> Result<()> {
        std::fs::create_dir_all(root.join("node_modules"))?;
        std::fs::rename(&self.store, root.join(HOME)).context("cannot put the package's dependencies in place")
    }

    fn link(&self, package: &Path, store: &Path) -> Result<()> {
        for dependency in dependencies_of(package).iter().filter(|dependency| dependency.is_from_registry()) {
            let link = package.join("node_modules").join(&dependency.imported_as);
            // What the package bundles stays.
            let Some(folder) = self.folders.get(&dependency.wanted()).filter(|_| link.symlink_metadata().is_err())
            else {
                continue;
            };
            let beside = link.with_file_name("");
            std::fs::create_dir_all(&beside)?;
            let target = pathdiff::diff_paths(store.join(folder), beside).context("both paths are absolute")?;
            std::os::unix::fs::symlink(target, link)?;
        }
        Ok(())
    }
}

impl Dependency {
    fn new(imported_as: &str, written: &str) -> Dependency {
        let (name, range) = match written.strip_prefix("npm:") {
            Some(real) => real.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((real, "")),
            None => (imported_as, written),
        };
        let range = if range.trim().is_empty() { "*" } else { range.trim() };
        Dependency { imported_as: imported_as.into(), name: name.into(), range: range.into() }
    }

    fn wanted(&self) -> String {
        format!("{}@{}", self.name, self.range)
    }

    fn is_from_registry(&self) -> bool {
        npm::is_name(&self.imported_as) && npm::is_name(&self.name) && npm::is_range(&self.range)
    }
}

/// Those that it cannot run without.
fn dependencies_of(package: &Path) -> Vec<Dependency> {
    let manifest: Value = files::read_json(&package.join("package.json")).unwrap_or_default();
    let is_needed = |name: &str| {
        let is_optional = manifest["peerDependenciesMeta"][name]["optional"] == true
            || manifest["optionalDependencies"].get(name).is_some();
        !is_optional && !name.starts_with("@types/")
    };
    let listed = ["dependencies", "peerDependencies"].into_iter().filter_map(|field| manifest[field].as_object());
    let needed = listed.flatten().filter(|(name, _)| is_needed(name));
    needed.filter_map(|(name, written)| Some(Dependency::new(name, written.as_str()?))).collect()
}

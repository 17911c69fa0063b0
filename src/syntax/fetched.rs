//! Resolves imports of packages that are not installed, and imports within those, by way of the tree's lockfiles.

use std::path::Path;
use std::sync::{Arc, Mutex};

use oxc_resolver::ResolveError;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::resolve::{NO_SUCH_CAPABILITY, options, package_of};
use crate::packages::{self, LOCKFILES, Locked, Lockfile, NOT_INSTALLED, PackageStore};
use crate::repo::Tree;

pub struct FetchedResolver {
    tree: Arc<Tree>,
    takes_unpinned: bool,
    /// For `import` and for `require`.
    resolvers: [oxc_resolver::Resolver; 2],
    /// By their folders, of which most have none.
    lockfiles: Mutex<FxHashMap<String, Option<Arc<Lockfile>>>>,
    /// The specifiers whose packages could not be had.
    failed: Mutex<FxHashSet<String>>,
}

impl FetchedResolver {
    pub fn new(tree: Arc<Tree>, takes_unpinned: bool) -> FetchedResolver {
        let resolvers = ["import", "require"].map(|condition| oxc_resolver::Resolver::new(options(condition, false)));
        FetchedResolver { tree, takes_unpinned, resolvers, lockfiles: Mutex::default(), failed: Mutex::default() }
    }

    pub fn resolve(
        &self,
        store: &PackageStore,
        from: &str,
        specifier: &str,
        is_require: bool,
    ) -> Result<String, String> {
        // What an import leads to must lie in the package's own folder, whatever else is on the disk.
        let within = |home: &str, id: &str, start: &Path, specifier: &str| {
            let folder = store.folder_of(id).ok_or(NOT_INSTALLED)?;
            match self.resolvers[usize::from(is_require)].resolve(folder.join(start), specifier) {
                Ok(found) => found.path().strip_prefix(&folder).map(|rest| packages::made_up_path(home, id, rest)).ok(),
                Err(ResolveError::Builtin { .. }) => return Err(NO_SUCH_CAPABILITY),
                Err(_) => None,
            }
            .ok_or("was not found")
        };
        if let Some((home, id, file)) = packages::parts_of(from) {
            let found = within(home, id, Path::new(file).parent().unwrap_or(Path::new("")), specifier);
            if found.is_ok() || found == Err(NO_SUCH_CAPABILITY) || specifier.starts_with(['.', '/', '#']) {
                return Ok(found?);
            }
        }
        let (name, subpath) = package_of(specifier);
        let pinned = match self.pinned(store, from, name) {
            pinned if self.takes_unpinned => self.with_checksum(store, from, name, pinned),
            pinned => pinned,
        };
        if let Some((home, package)) = pinned.as_ref().filter(|(_, package)| store.provide(package)) {
            return Ok(within(home, &package.id(), Path::new(""), &format!("{}{subpath}", package.name))?);
        }
        if self.failed.lock().unwrap().insert(specifier.into()) && pinned.is_none() {
            store.warn(name, &format!("no lockfile of npm, pnpm or Yarn 1 pins it for {from}"));
        }
        Err(NOT_INSTALLED.into())
    }

    /// Another run might get it.
    pub fn has_failed(&self, specifier: &str) -> bool {
        self.failed.lock().unwrap().contains(specifier)
    }

    /// What the nearest lockfile pins, with that file's folder.
    fn pinned(&self, store: &PackageStore, from: &str, name: &str) -> Option<(String, Locked)> {
        let range = self.range_asked(from, name);
        if let Some((home, id, _)) = packages::parts_of(from) {
            let lockfile = self.lockfile_in(store, home)?;
            return Some((home.into(), lockfile.find(lockfile.key_of(id)?, name, range.as_deref())?.clone()));
        }
        let (home, lockfile) =
            self.folders_above(from).find_map(|home| Some((home.clone(), self.lockfile_in(store, &home)?)))?;
        let folder = crate::paths::normalized(&self.tree.root().join(&home));
        let file = crate::paths::normalized(&self.tree.root().join(from));
        let importer = file.parent()?.strip_prefix(folder).ok()?.to_str()?;
        Some((home, lockfile.find(importer, name, range.as_deref())?.clone()))
    }

    /// Asks the registry if no lockfile has the package, or if it has a checksum that is not npm's, as Yarn 2 does.
    fn with_checksum(
        &self,
        store: &PackageStore,
        from: &str,
        name: &str,
        pinned: Option<(String, Locked)>,
    ) -> Option<(String, Locked)> {
        match pinned {
            Some((home, package)) if package.integrity.is_empty() => {
                Some((home, store.lowest(&package.name, &package.version)?))
            }
            Some(pinned) => Some(pinned),
            None => Some((String::new(), store.lowest(name, &self.range_asked(from, name)?)?)),
        }
    }

    /// Each is empty or ends with a slash. The tree may be one package of a larger checkout.
    fn folders_above(&self, file: &str) -> impl Iterator<Item = String> {
        let levels = self.tree.root().strip_prefix(self.tree.top()).map_or(0, |below| below.iter().count());
        let within = file.rmatch_indices('/').map(|(end, _)| file[..=end].to_owned());
        within.chain((0..=levels).map(|level| "../".repeat(level)))
    }

    fn range_asked(&self, from: &str, name: &str) -> Option<String> {
        self.folders_above(from).find_map(|folder| {
            let path = format!("{folder}package.json");
            let bytes =
                packages::on_disk(&path).map_or_else(|| self.tree.read(&path).ok(), |file| std::fs::read(file).ok())?;
            let manifest: Value = serde_json::from_slice(&bytes).ok()?;
            let mut kinds = ["dependencies", "devDependencies", "optionalDependencies"].iter();
            kinds.find_map(|kind| manifest[kind][name].as_str().map(String::from))
        })
    }

    fn lockfile_in(&self, store: &PackageStore, folder: &str) -> Option<Arc<Lockfile>> {
        let read = || {
            let text_of = |name: &&'static str| Some((*name, self.tree.read_text(&format!("{folder}{name}")).ok()?));
            let (name, text) = LOCKFILES.iter().find_map(text_of)?;
            let parsed = Lockfile::parse(name, &text);
            parsed.inspect_err(|error| store.warn("packages", &format!("{folder}{name} is not valid: {error}"))).ok()
        };
        self.lockfiles.lock().unwrap().entry(folder.into()).or_insert_with(|| read().map(Arc::new)).clone()
    }
}

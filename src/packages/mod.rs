//! Gets packages that are not installed into the cache, for `--fetch-packages`.
//!
//! Nothing is written to a target. A fetched file has a made-up path beside the lockfile that pins it, which is the
//! same in every checkout and worktree: `node_modules/.fixrelay/ID/node_modules/NAME/index.js`.

mod lockfile;
mod npm;
pub mod published;
mod unpinned;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

pub use lockfile::{LOCKFILES, Locked, Lockfile};

use crate::error::advise;

/// Why an import of a package leads nowhere.
pub const NOT_INSTALLED: &str = "is not installed";

const MADE_UP_FOLDER: &str = "node_modules/.fixrelay/";

/// It belongs to the process, because all the trees of a command must see the same packages.
static STORE: OnceLock<PackageStore> = OnceLock::new();

pub struct PackageStore {
    folder: PathBuf,
    note: Box<dyn Fn(&str) + Send + Sync>,
    is_in_use: AtomicBool,
    may_fetch: AtomicBool,
    /// Whether each package that was asked for is there, by its id.
    asked: Mutex<HashMap<String, Arc<OnceLock<bool>>>>,
    /// The versions chosen for packages that no lockfile pins, by name and range.
    chosen: Mutex<HashMap<(String, String), Option<Locked>>>,
    warnings: Mutex<HashSet<String>>,
}

/// Says where fetched packages are kept, and who hears of each fetch. None is used yet.
pub fn keep_in(cache: &Path, note: impl Fn(&str) + Send + Sync + 'static) {
    let folder = std::path::absolute(cache).unwrap_or_default().join("packages");
    let (is_in_use, may_fetch, asked, chosen, warnings) = Default::default();
    STORE.get_or_init(|| PackageStore { folder, note: Box::new(note), is_in_use, may_fetch, asked, chosen, warnings });
}

pub fn allow_fetching() -> Result<()> {
    let store = STORE.get().ok_or_else(|| advise("fetched packages need the cache", "leave out --no-cache"))?;
    store.is_in_use.store(true, Relaxed);
    store.may_fetch.store(true, Relaxed);
    Ok(())
}

/// If a probe ran code from these files and some were fetched, its plan uses them again. That fetches nothing.
pub fn use_again<'a>(mut files: impl Iterator<Item = &'a str>) {
    if let Some(store) = STORE.get().filter(|_| files.any(is_fetched)) {
        store.is_in_use.store(true, Relaxed);
    }
}

/// `None` unless fetched packages are in use.
pub fn store() -> Option<&'static PackageStore> {
    STORE.get().filter(|store| store.is_in_use.load(Relaxed))
}

pub fn is_fetched(path: &str) -> bool {
    path.contains(MADE_UP_FOLDER)
}

/// For a made-up path: the folder of its lockfile, the id of its package, and the rest.
pub fn parts_of(path: &str) -> Option<(&str, &str, &str)> {
    let (home, rest) = path.split_once(MADE_UP_FOLDER)?;
    let (id, rest) = rest.split_once('/')?;
    Some((home, id, rest))
}

/// `home` is empty or ends with a slash.
pub fn made_up_path(home: &str, id: &str, rest: &Path) -> String {
    format!("{home}{MADE_UP_FOLDER}{id}/{}", rest.display())
}

/// Why a function could not run, with the way out if it lacks a package and none are fetched.
pub fn with_offer(reason: String) -> String {
    let is_worth_offering = reason.ends_with(NOT_INSTALLED) && store().is_none();
    if is_worth_offering { reason + "; --fetch-packages gets it" } else { reason }
}

/// Where the file with a made-up path really is.
pub fn on_disk(path: &str) -> Option<PathBuf> {
    let (store, (_, id, rest)) = (store()?, parts_of(path)?);
    let folder = store.folder_of(id)?;
    folder.join(rest).canonicalize().ok().filter(|file| file.starts_with(folder))
}

impl PackageStore {
    /// The folder that has the package with this id in its `node_modules`, if it has been fetched.
    pub fn folder_of(&self, id: &str) -> Option<PathBuf> {
        id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| self.folder.join(id).canonicalize().ok())?
    }

    /// Whether it is there now. A failure is told once, and not tried again in this process.
    pub fn provide(&self, package: &Locked) -> bool {
        let (id, Locked { name, version, .. }) = (package.id(), package);
        let once = self.asked.lock().unwrap().entry(id.clone()).or_default().clone();
        *once.get_or_init(|| {
            if self.folder_of(&id).is_none() && self.may_fetch.load(Relaxed) {
                (self.note)(&format!("Fetching {name} {version}"));
                if let Err(error) = npm::fetch(package, &self.folder, &id) {
                    self.warn(&format!("{name} {version}"), &format!("{error:#}"));
                }
            }
            self.folder_of(&id).is_some()
        })
    }

    /// The lowest version that a range allows. A failure is told once.
    pub fn lowest(&self, name: &str, range: &str) -> Option<Locked> {
        let choose = || unpinned::lowest(name, range).inspect_err(|error| self.warn(name, &format!("{error:#}"))).ok();
        let mut chosen = self.may_fetch.load(Relaxed).then(|| self.chosen.lock().unwrap())?;
        chosen.entry((name.into(), range.into())).or_insert_with(choose).clone()
    }

    /// Once, though each version of a project meets it.
    pub fn warn(&self, package: &str, cause: &str) {
        let warning = format!("warning: cannot fetch {package}: {cause}");
        if self.warnings.lock().unwrap().insert(warning.clone()) {
            (self.note)(&warning);
        }
    }
}

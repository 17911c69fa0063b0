//! Names a tree's files by their content, reading as few as it can, and tells whether a result's basis still holds.

use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Cache, CacheKey, hash, key};
use crate::discover::cutting::Dependencies;
use crate::packages;
use crate::repo::{SourceFile, Tree};
use crate::syntax::Project;

/// A file's clock may tick this slowly, so that a second write leaves its times as they were.
const COARSEST_TICK: i64 = 2_000_000_000;

pub struct TreeContents<'a> {
    pub cache: &'a Cache,
    /// Names all the code in the tree.
    pub id: CacheKey,
    /// A bare repository has no installed packages, so its id says where every import leads.
    pub is_sealed: bool,
    project: &'a Project,
    tree: &'a Tree,
    started: i64,
    /// The files on disk as the last run saw them.
    earlier: FxHashMap<String, SeenFile>,
    seen: Mutex<FxHashMap<String, Option<SeenFile>>>,
}

/// What a result depends on besides its own file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Basis {
    imports: Vec<Dependency>,
    tree: Option<CacheKey>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Dependency {
    from: String,
    specifier: String,
    is_require: bool,
    path: Option<String>,
    content: Option<CacheKey>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct SeenFile {
    id: CacheKey,
    stamp: Option<Stamp>,
}

/// What changes when a file is written. Times are in nanoseconds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: i64,
    changed: i64,
}

impl Basis {
    pub fn is_empty(&self) -> bool {
        self.imports.is_empty() && self.tree.is_none()
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Basis>) -> Basis {
        let (mut imports, mut tree) = (Vec::new(), None);
        for basis in all {
            imports.extend(&basis.imports);
            tree = tree.or(basis.tree);
        }
        imports.sort_unstable();
        imports.dedup();
        Basis { imports: imports.into_iter().cloned().collect(), tree }
    }
}

impl<'a> TreeContents<'a> {
    pub fn of(cache: &'a Cache, project: &'a Project, tree: &'a Tree) -> Result<TreeContents<'a>> {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
        let is_fetching = packages::store().is_some();
        let is_sealed = tree.tree_id().is_some() && !tree.root().join(".git").exists() && !is_fetching;
        let earlier = (!is_sealed).then(|| cache.find(&stamps_key(tree), |_| true)).flatten().unwrap_or_default();
        let id = key(&(tree.tree_id(), is_sealed));
        let mut contents =
            TreeContents { cache, id, is_sealed, project, tree, started, earlier, seen: Mutex::default() };
        if tree.tree_id().is_none() {
            let listing = tree.listing()?;
            let paths = listing.sources.par_iter().map(|file| &file.path).chain(&listing.manifests);
            let files: Vec<_> = paths.map(|path| (path, contents.id_of(path))).collect();
            contents.id = key(&(files, &listing.unread));
        }
        Ok(contents)
    }

    /// `None` if it cannot be read.
    pub fn id_of_listed(&self, file: &SourceFile) -> Option<CacheKey> {
        file.blob.map(|blob| key(&blob.as_bytes())).or_else(|| self.id_of(&file.path))
    }

    fn id_of(&self, path: &str) -> Option<CacheKey> {
        let known = self.seen.lock().unwrap().get(path).copied();
        let seen = known.unwrap_or_else(|| {
            let seen = self.look_at(path);
            *self.seen.lock().unwrap().entry(path.into()).or_insert(seen)
        });
        seen.map(|seen| seen.id)
    }

    fn look_at(&self, path: &str) -> Option<SeenFile> {
        let sources = &self.tree.listing().ok()?.sources;
        let listed = sources.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &sources[at]);
        if let Some(file) = listed.filter(|file| file.blob.is_some()) {
            return Some(SeenFile { id: self.id_of_listed(file)?, stamp: None });
        }
        let stamp = self.stamp_of(path);
        if let Some(earlier) = self.earlier.get(path).filter(|earlier| stamp.is_some() && earlier.stamp == stamp) {
            return Some(*earlier);
        }
        let bytes = listed.map_or_else(|| self.tree.read(path).ok(), |file| self.tree.read_listed(file).ok())?;
        Some(SeenFile { id: hash(&bytes), stamp })
    }

    /// `None` for what does not come from the disk.
    fn stamp_of(&self, path: &str) -> Option<Stamp> {
        let is_on_disk = self.tree.tree_id().is_none();
        let metadata = is_on_disk.then(|| self.tree.root().join(path).metadata().ok()).flatten()?;
        let nanoseconds = |seconds: i64, rest| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Some(Stamp {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    /// Whether a file has not been written during this run, so that its id names what was examined.
    pub fn is_steady(&self, path: &str) -> bool {
        let then = self.seen.lock().unwrap().get(path).copied().flatten().and_then(|seen| seen.stamp);
        then.is_none_or(|then| then.changed <= self.started && self.stamp_of(path) == Some(then))
    }

    /// `None` if something that it depends on has been written meanwhile, or could not be fetched.
    pub fn basis_of(&self, dependencies: &Dependencies) -> Option<Basis> {
        let imports = dependencies.imports.iter().map(|import| {
            let content = import.path.as_deref().and_then(|path| self.id_of(path));
            let is_settled = match &import.path {
                Some(path) => self.is_steady(path),
                None => !self.project.has_failed_to_fetch(&import.specifier),
            };
            is_settled.then(|| Dependency {
                from: import.from.clone(),
                specifier: import.specifier.clone(),
                is_require: import.is_require,
                path: import.path.clone(),
                content,
            })
        });
        Some(Basis { imports: imports.collect::<Option<_>>()?, tree: dependencies.searched_project.then_some(self.id) })
    }

    /// Whether every import leads to the same content as it did, or still to nothing.
    pub fn holds(&self, basis: &Basis) -> bool {
        let is_same = |Dependency { from, specifier, is_require, path, content }: &Dependency| {
            // The path of a fetched file names its content.
            let is_fetched = path.as_deref().is_some_and(packages::is_fetched);
            let resolve = if is_fetched { Project::resolve_or_fetch } else { Project::resolve };
            resolve(self.project, from, specifier, *is_require).ok() == *path
                && path.as_deref().and_then(|path| self.id_of(path)) == *content
        };
        basis.tree.is_none_or(|tree| tree == self.id) && basis.imports.iter().all(is_same)
    }

    /// Spares the next run from reading the files that stay as they are.
    pub fn remember_stamps(self) {
        let is_settled = |seen: &SeenFile| seen.stamp.is_some_and(|stamp| stamp.changed < self.started - COARSEST_TICK);
        let seen = self.seen.into_inner().unwrap().into_iter();
        let settled: FxHashMap<String, SeenFile> =
            seen.filter_map(|(path, seen)| Some((path, seen.filter(is_settled)?))).collect();
        if settled.iter().any(|(path, seen)| self.earlier.get(path) != Some(seen)) {
            self.cache.put(stamps_key(self.tree), &(), &settled);
        }
    }
}

/// The one key that holds a path. On another machine it misses, and the files are read again.
fn stamps_key(tree: &Tree) -> CacheKey {
    key(&("stamps", tree.root().to_string_lossy(), tree.file_limit))
}

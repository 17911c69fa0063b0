//! A commit or a folder, behind one way to read it.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::committed::Committed;
use super::listing::{self, Listing, SourceFile};
use crate::error::advise;

pub const DEFAULT_FILE_LIMIT: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    Link,
}

pub struct Tree {
    root: PathBuf,
    /// Imports may lead anywhere below this: the checkout around the root, or the root itself.
    top: PathBuf,
    is_checkout: bool,
    commit: Option<String>,
    committed: Option<Committed>,
    listing: OnceLock<Listing>,
    /// Larger files are refused.
    pub file_limit: u64,
}

impl Tree {
    /// A checkout or a plain folder as it is on disk, or a bare repository's HEAD.
    pub fn open(path: &Path) -> Result<Tree> {
        let root = super::canonical(path)?;
        if !root.is_dir() {
            return Err(advise(
                format!("{} is not a folder", root.display()),
                "name a repository or a folder; `probe` takes one file",
            ));
        }
        let mut tree = Tree::folder(root);
        match super::find(&tree.root)? {
            Some(repository) if repository.is_bare() => return Tree::at(path, "HEAD"),
            Some(repository) => {
                (tree.top, tree.is_checkout) = (super::top(&repository)?, true);
                tree.commit = repository.refname_to_id("HEAD").ok().map(|id| id.to_string());
            }
            None => {}
        }
        Ok(tree)
    }

    /// A revision of the repository that `path` is or lies in. Packages installed in its checkout can be imported.
    pub fn at(path: &Path, revision: &str) -> Result<Tree> {
        let repository = super::open(path)?;
        let (commit, files) = super::commit(&repository, revision).map(|commit| (commit.id(), commit.tree_id()))?;
        let mut tree = Tree { is_checkout: !repository.is_bare(), ..Tree::folder(super::top(&repository)?) };
        (tree.commit, tree.committed) = (Some(commit.to_string()), Some(Committed::new(repository, files)));
        Ok(tree)
    }

    fn folder(root: PathBuf) -> Tree {
        let (top, listing) = (root.clone(), OnceLock::new());
        Tree { root, top, is_checkout: false, commit: None, committed: None, listing, file_limit: DEFAULT_FILE_LIMIT }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit itself, or the one that a checkout is on.
    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    /// The id of a commit's files; `None` for what is read from disk.
    pub fn tree_id(&self) -> Option<String> {
        self.committed.as_ref().map(|committed| committed.tree.to_string())
    }

    pub fn listing(&self) -> Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let listing = match &self.committed {
            Some(committed) => listing::of_commit(committed)?,
            None => listing::of_folder(&self.root, self.is_checkout.then_some(&self.top))?,
        };
        Ok(self.listing.get_or_init(|| listing))
    }

    /// Reads a file by its path from the root.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let within =
            self.commit.as_ref().filter(|_| self.committed.is_some()).map(|commit| format!(" at {commit:.10}"));
        match self.canonical(&self.root.join(path)).and_then(|real| self.read_absolute(&real)) {
            Ok(bytes) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let cause = format!("{path} does not exist in {}{}", self.root.display(), within.unwrap_or_default());
                Err(advise(cause, "give the path from the repository's root"))
            }
            Err(error) => bail!("cannot read {path}: {error}"),
        }
    }

    pub fn read_listed(&self, file: &SourceFile) -> io::Result<Vec<u8>> {
        self.read_absolute(&self.root.join(&file.path))
    }

    /// Reads a file whose path holds no link.
    pub fn read_absolute(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.relative(path).is_none() {
            return Err(io::Error::other("it lies outside the repository"));
        }
        let check = |size: u64| match size > self.file_limit {
            true => Err(io::Error::other(format!("it is over the limit of {} MiB", self.file_limit >> 20))),
            false => Ok(size as usize),
        };
        if let Some((committed, entry)) = self.in_commit(path) {
            let (_, id) = entry.filter(|(kind, _)| *kind == Entry::File).ok_or(io::ErrorKind::NotFound)?;
            check(committed.size(id).unwrap_or_default())?;
            return committed.read(id);
        }
        // Opening a pipe or a device could block for ever.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::with_capacity(check(metadata.len())? + 1);
        std::fs::File::open(path)?.take(self.file_limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn size(&self, path: &str) -> Option<u64> {
        let path = self.root.join(path);
        match self.in_commit(&path) {
            Some((committed, entry)) => committed.size(entry?.1),
            None => Some(path.metadata().ok()?.len()),
        }
    }

    /// The commit's answer for a path. In a checkout, the disk answers for installed packages and what lies outside.
    fn in_commit(&self, path: &Path) -> Option<(&Committed, Option<(Entry, git2::Oid)>)> {
        let committed = self.committed.as_ref()?;
        let Ok(relative) = path.strip_prefix(&self.root) else {
            return (!self.is_checkout).then_some((committed, None));
        };
        let entry = committed.get(&relative.to_string_lossy());
        (entry.is_some() || !self.is_checkout || !is_installed(relative)).then_some((committed, entry))
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        if self.root.starts_with(path) {
            return Some(Entry::Folder);
        }
        if let Some((_, entry)) = self.in_commit(path) {
            return entry.map(|(kind, _)| kind);
        }
        let kind = path.symlink_metadata().ok()?.file_type();
        Some(if kind.is_symlink() {
            Entry::Link
        } else if kind.is_dir() {
            Entry::Folder
        } else {
            Entry::File
        })
    }

    pub fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        match self.in_commit(path) {
            Some((committed, entry)) => {
                Ok(String::from_utf8_lossy(&committed.read(entry.ok_or(io::ErrorKind::NotFound)?.1)?)
                    .into_owned()
                    .into())
            }
            None => path.read_link(),
        }
    }

    /// The path without links. In a commit, links are the commit's own.
    pub fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        if self.committed.is_none() {
            return path.canonicalize();
        }
        let (mut real, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        while let Some(part) = rest.components().next() {
            let after = rest.components().skip(1).collect::<PathBuf>();
            match part {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(part),
            }
            rest = after;
            if self.entry(&real).ok_or(io::ErrorKind::NotFound)? == Entry::Link {
                links += 1;
                if links > 40 {
                    return Err(io::Error::other("its links form a loop"));
                }
                rest = self.read_link(&real)?.join(rest);
                real.pop();
            }
        }
        Ok(real)
    }

    /// A path from the root, for a file in the repository or in an installed package.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let is_allowed = path.starts_with(&self.top) || is_installed(path);
        Some(pathdiff::diff_paths(path, &self.root).filter(|_| is_allowed)?.to_string_lossy().into_owned())
    }
}

pub(super) fn is_installed(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "node_modules")
}

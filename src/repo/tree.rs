//! A commit or a folder, behind one way to read it.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::committed::Committed;
use super::listing::{self, Listing, SourceFile};
use super::{ObjectId, Repository};
use crate::error::{Code, advise};
use crate::files;

pub const DEFAULT_FILE_LIMIT: u64 = 32 << 20;

/// As many as Linux follows before it takes them for a loop.
const MOST_LINKS: usize = 40;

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
    /// A checkout or a plain folder as it is on disk, or a bare repository's HEAD. Nothing is ever fetched.
    pub fn open(path: &Path) -> Result<Tree> {
        let root = super::canonical(path)?;
        if !root.is_dir() {
            return Err(advise(
                format!("{} is not a folder", root.display()),
                "name a repository or a folder; `probe` takes one file",
            ));
        }
        match Repository::find(&root)? {
            None => Ok(Tree::folder(root)),
            Some(repository) if repository.is_bare() => Tree::of_commit(repository, "HEAD", false),
            Some(repository) => Ok(Tree {
                top: repository.top().into(),
                is_checkout: true,
                commit: repository.head(),
                ..Tree::folder(root)
            }),
        }
    }

    /// A revision of the repository that `path` is or lies in. Packages installed in its checkout can be imported.
    /// A partial clone fetches the files that are read, as it would for `git show`.
    pub fn at(path: &Path, revision: &str) -> Result<Tree> {
        Tree::of_commit(Repository::open(path)?, revision, true)
    }

    fn of_commit(repository: Repository, revision: &str, may_fetch: bool) -> Result<Tree> {
        let (commit, is_checkout) = (repository.commit(revision)?, !repository.is_bare());
        let folder = Tree::folder(repository.top().into());
        let committed = Committed::new(repository, &commit, may_fetch)?;
        Ok(Tree { is_checkout, commit: Some(commit), committed: Some(committed), ..folder })
    }

    fn folder(root: PathBuf) -> Tree {
        let (top, listing) = (root.clone(), OnceLock::new());
        Tree { root, top, is_checkout: false, commit: None, committed: None, listing, file_limit: DEFAULT_FILE_LIMIT }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The checkout around the root, or the root itself.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The commit that is read; `None` for what is read from disk.
    pub fn pinned_commit(&self) -> Option<&str> {
        self.committed.as_ref().and(self.commit())
    }

    /// What the commit itself has at a path, whatever packages are installed.
    pub fn committed_entry(&self, path: &str) -> Option<Entry> {
        Some(self.committed.as_ref()?.get(path)?.0)
    }

    /// Equal for equal files.
    pub fn committed_object(&self, path: &str) -> Option<ObjectId> {
        Some(self.committed.as_ref()?.get(path)?.1)
    }

    /// The paths of the commit's files and links, sorted. There are none for what is read from disk.
    pub fn committed_files(&self) -> Result<Vec<&str>> {
        let Some(committed) = &self.committed else { return Ok(Vec::new()) };
        let files =
            committed.entries()?.iter().filter(|(_, (kind, _))| matches!(kind, Some(Entry::File | Entry::Link)));
        Ok(files.map(|(path, _)| path.as_str()).collect())
    }

    /// The commit itself, or the one that a checkout is on.
    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    /// The id of a commit's files; `None` for what is read from disk.
    pub fn tree_id(&self) -> Option<String> {
        self.committed.as_ref().map(Committed::id)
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
        let within = self.pinned_commit().map(|commit| format!(" at {commit:.10}"));
        match self.canonical(&self.root.join(path)).and_then(|real| self.read_absolute(&real)) {
            Ok(bytes) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let cause = format!("{path} does not exist in {}{}", self.root.display(), within.unwrap_or_default());
                Err(Code::NotFound.advise(cause, "give the path from the repository's root"))
            }
            Err(error) => bail!("cannot read {path}: {error}"),
        }
    }

    pub fn read_text(&self, path: &str) -> Result<String> {
        Ok(files::decode(&self.read(path)?).0.into_owned())
    }

    pub fn read_listed(&self, file: &SourceFile) -> io::Result<Vec<u8>> {
        self.read_absolute(&self.root.join(&file.path))
    }

    /// Reads a file whose path holds no link.
    pub fn read_absolute(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.relative(path).is_none() {
            return Err(io::Error::other("it lies outside the repository"));
        }
        if let Some((committed, entry)) = self.in_commit(path) {
            let (_, id) = entry.filter(|(kind, _)| *kind == Entry::File).ok_or(io::ErrorKind::NotFound)?;
            Tree::check_size(committed.size(id).unwrap_or_default(), self.file_limit)?;
            // A partial clone learns a file's size only by fetching it.
            let bytes = committed.read(id)?;
            return Tree::check_size(bytes.len() as u64, self.file_limit).map(|()| bytes);
        }
        Tree::read_within(path, self.file_limit)
    }

    /// Reads a regular file from the disk, unless it has more bytes than the limit.
    pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        // Opening a pipe or a device could block for ever.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Tree::check_size(metadata.len(), limit)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        std::fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn check_size(size: u64, limit: u64) -> io::Result<()> {
        if size > limit {
            return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
        }
        Ok(())
    }

    pub fn size(&self, path: &str) -> Option<u64> {
        let path = self.root.join(path);
        match self.in_commit(&path) {
            Some((committed, entry)) => committed.size(entry?.1),
            None => Some(path.metadata().ok()?.len()),
        }
    }

    /// The commit's answer for a path. In a checkout, the disk answers for installed packages and what lies outside.
    fn in_commit(&self, path: &Path) -> Option<(&Committed, Option<(Entry, ObjectId)>)> {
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
                if links > MOST_LINKS {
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

impl Repository {
    /// Like [`Tree::at`], with this handle's token and objects.
    pub fn tree_at(&self, revision: &str) -> Result<Tree> {
        Tree::of_commit(self.reopen()?, revision, true)
    }

    /// Like [`Repository::tree_at`], but nothing is ever fetched.
    pub fn tree_at_hand(&self, revision: &str) -> Result<Tree> {
        Tree::of_commit(self.reopen()?, revision, false)
    }

    /// Like [`Repository::tree_at_hand`], with a listing of only these files, which must be sorted. Any other can still
    /// be read or imported, so the cost is that of the files which are used, however large the commit is.
    pub fn tree_listing_only(&self, revision: &str, paths: &[String]) -> Result<Tree> {
        let mut tree = self.tree_at_hand(revision)?;
        if let Some(committed) = &mut tree.committed {
            committed.looks_up_singly = true;
        }
        let source = |path: &String| {
            Some(SourceFile { path: path.clone(), size: tree.size(path)?, blob: Some(tree.committed_object(path)?) })
        };
        let sources = paths.iter().filter_map(source).collect();
        Ok(Tree { listing: Listing { sources, ..Listing::default() }.into(), ..tree })
    }
}

pub(super) fn is_installed(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "node_modules")
}

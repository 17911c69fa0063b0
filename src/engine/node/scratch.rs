//! The scratch copy in which Node runs a project, and what a run changes in it.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::paths::normalized;
use crate::process::secrets::is_secret_file;
use crate::repo::Scratch;
use crate::repo::worktree::reuse_packages;
use crate::syntax::Project;

pub struct NodeFolder {
    /// The project's root, and where that is in the copy, which is of the whole checkout.
    original: PathBuf,
    root: PathBuf,
    scratch: Scratch,
}

/// The size of each file, and when it last changed.
pub type FileStamps = BTreeMap<PathBuf, (u64, i64, i64)>;

impl NodeFolder {
    /// `needed` are copied even if git ignores them.
    pub fn of<'a>(project: &Project, needed: impl Iterator<Item = &'a str>) -> Result<NodeFolder> {
        let folder = match project.tree() {
            Some(tree) => {
                let scratch = match tree.pinned_commit() {
                    Some(commit) => Scratch::of_commit(tree.top(), commit)?,
                    None => Scratch::of_folder(tree.top(), |path| !is_secret_file(path))?,
                };
                reuse_packages(tree.top(), scratch.root())?;
                let root = scratch.root().join(tree.root().strip_prefix(tree.top())?).components().collect();
                NodeFolder { original: tree.root().to_owned(), root, scratch }
            }
            None => {
                let scratch = Scratch::empty()?;
                NodeFolder { original: PathBuf::new(), root: scratch.root().to_owned(), scratch }
            }
        };
        std::fs::create_dir_all(&folder.root)?;
        for path in needed {
            if let Some(copy) = folder.copy_of(path).filter(|copy| copy.symlink_metadata().is_err()) {
                std::fs::create_dir_all(copy.with_file_name(""))?;
                std::fs::write(copy, project.read(path)?)?;
            }
        }
        Ok(folder)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.home()
    }

    /// The only folder whose files may change.
    pub fn temporary(&self) -> PathBuf {
        self.scratch.temporary()
    }

    /// The real path from which Node loads a file. A package installed above the project stays where it is.
    pub fn place_of(&self, path: &str) -> PathBuf {
        let place = self.copy_of(path).unwrap_or_else(|| self.original.join(path));
        place.canonicalize().unwrap_or(place)
    }

    fn copy_of(&self, path: &str) -> Option<PathBuf> {
        Some(normalized(&self.root.join(path))).filter(|copy| copy.starts_with(self.scratch.root()))
    }

    pub fn files(&self) -> FileStamps {
        let folders = [self.scratch.root().to_owned(), self.home()];
        let files = folders.into_iter().flat_map(walkdir::WalkDir::new).flatten().filter_map(|entry| {
            let file = entry.path().symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
            Some((entry.into_path(), (file.len(), file.ctime(), file.ctime_nsec())))
        });
        files.collect()
    }

    /// A file that was made, changed or deleted since `before`.
    pub fn first_change(&self, before: &FileStamps) -> Option<PathBuf> {
        let now = self.files();
        let path = before.keys().chain(now.keys()).find(|path| before.get(*path) != now.get(*path))?;
        match path.strip_prefix(self.home()) {
            Ok(within) => Some(Path::new("~").join(within)),
            Err(_) => pathdiff::diff_paths(path, &self.root),
        }
    }
}

//! A throwaway copy of a project, in which Node may do as it likes.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{git, secrets::is_secret_file};
use crate::repo::{self, Tree, worktree};
use crate::syntax::Project;

pub struct Scratch {
    /// The original's root and the copy's.
    original: PathBuf,
    root: PathBuf,
    /// The copy of the whole checkout, of which the root may be a part.
    top: PathBuf,
    folder: PathBuf,
    _worktree: Option<worktree::Scratch>,
    _folder: TempDir,
}

/// The size of each file, and when it last changed.
pub type Files = BTreeMap<PathBuf, (u64, i64, i64)>;

impl Scratch {
    /// `needed` are copied even if git ignores them.
    pub fn of<'a>(project: &Project, needed: impl Iterator<Item = &'a str>) -> Result<Scratch> {
        let temporary = tempfile::Builder::new().prefix("fixrelay-node-").tempdir()?;
        let folder = repo::canonical(temporary.path())?;
        for name in ["copy", "home", "tmp"] {
            std::fs::create_dir(folder.join(name))?;
        }
        let (mut top, mut within, mut checked_out) = (folder.join("copy"), PathBuf::new(), None);
        match project.tree().map(|tree| (tree, tree.commit().filter(|_| tree.tree_id().is_some()))) {
            Some((tree, Some(commit))) => {
                top = checked_out.insert(worktree::Worktree::scratch(tree.root(), commit)?).path().to_owned();
                worktree::reuse_packages(tree.root(), &top)?;
            }
            Some((tree, None)) => within = copy_from_disk(tree, &top)?,
            None => {}
        }
        let original = project.tree().map(|tree| tree.root().to_owned()).unwrap_or_default();
        let root = top.join(within);
        std::fs::create_dir_all(&root)?;
        let scratch = Scratch { original, root, top, folder, _worktree: checked_out, _folder: temporary };
        for path in needed {
            let copy = normalized(&scratch.root.join(path));
            if copy.starts_with(&scratch.top) && copy.symlink_metadata().is_err() {
                std::fs::create_dir_all(copy.with_file_name(""))?;
                std::fs::write(copy, project.read(path)?)?;
            }
        }
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// The only folder whose files may change.
    pub fn temporary(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// The real path from which Node loads a file. A package installed above the project stays where it is.
    pub fn place_of(&self, path: &str) -> PathBuf {
        let copy = normalized(&self.root.join(path));
        let place = if copy.starts_with(&self.top) { copy } else { self.original.join(path) };
        place.canonicalize().unwrap_or(place)
    }

    pub fn files(&self) -> Files {
        let entries = [self.top.clone(), self.home()].into_iter().flat_map(walkdir::WalkDir::new).flatten();
        let files = entries.filter_map(|entry| {
            let file = entry.path().symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
            Some((entry.into_path(), (file.len(), file.ctime(), file.ctime_nsec())))
        });
        files.collect()
    }

    /// A file that was made, changed or deleted since `before`.
    pub fn first_change(&self, before: &Files) -> Option<PathBuf> {
        let now = self.files();
        let path = before.keys().chain(now.keys()).find(|path| before.get(*path) != now.get(*path))?;
        match path.strip_prefix(self.home()) {
            Ok(within) => Some(Path::new("~").join(within)),
            Err(_) => pathdiff::diff_paths(path, &self.root),
        }
    }
}

/// Copies the checkout or folder as it is, without ignored files and secrets. Returns where the tree's root lies in it.
fn copy_from_disk(tree: &Tree, copy: &Path) -> Result<PathBuf> {
    let top = repo::find(tree.root())?.map_or(Ok(tree.root().to_owned()), |repository| repo::top(&repository))?;
    let mut walk = ignore::WalkBuilder::new(&top);
    walk.hidden(false).ignore(false).parents(false).require_git(false);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
        let (from, within) = (entry.path(), entry.path().strip_prefix(&top)?);
        let (Some(kind), to) = (entry.file_type(), copy.join(within)) else { continue };
        if kind.is_dir() {
            std::fs::create_dir(to)?;
        } else if kind.is_file() && !is_secret_file(within) {
            reflink_copy::reflink_or_copy(from, to)?;
        } else if let Some(target) = from.canonicalize().ok().filter(|_| kind.is_symlink()) {
            // A link that led out of the copy would let a run write to the original.
            if let Ok(target) = target.strip_prefix(&top) {
                std::os::unix::fs::symlink(copy.join(target), to)?;
            }
        }
    }
    // Packages are found beside the manifests that git knows of.
    git(copy, ["init", "--quiet"])?;
    git(copy, ["add", "--intent-to-add", "--force", "."])?;
    worktree::reuse_packages(&top, copy)?;
    Ok(tree.root().strip_prefix(&top)?.to_owned())
}

fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

//! Copies installed packages into a worktree. A link or a hard link would let a check write to the original.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::canonical;
use crate::paths::normalized;

/// What npm, pnpm, Yarn and Bun install beside a package.json.
const INSTALLED: [&str; 4] = ["node_modules", ".pnp.cjs", ".pnp.loader.mjs", ".yarn"];

/// Gives `worktree`, a copy of a project, its own clones or copies of the packages installed in the checkout `original`.
/// Links to workspace packages lead into `worktree`.
pub fn reuse_packages(original: &Path, worktree: &Path) -> Result<()> {
    let (original, worktree) = (&canonical(original)?, &canonical(worktree)?);
    let is_own = |entry: &walkdir::DirEntry| entry.file_name() != ".git" && entry.file_name() != "node_modules";
    let entries = walkdir::WalkDir::new(worktree).into_iter().filter_entry(is_own).flatten();
    let manifests: Vec<_> = entries.filter(|entry| entry.file_name() == "package.json").collect();
    let folders = manifests.iter().filter_map(|manifest| manifest.path().parent()?.strip_prefix(worktree).ok());
    let folders: BTreeSet<&Path> = folders.flat_map(Path::ancestors).chain([Path::new("")]).collect();
    let places: Vec<PathBuf> = folders.iter().flat_map(|folder| INSTALLED.map(|name| folder.join(name))).collect();
    places.par_iter().try_for_each(|place| {
        // The folder itself may be a link to a shared one.
        let Ok(from) = original.join(place).canonicalize() else { return Ok(()) };
        let to = worktree.join(place);
        let is_tracked_link = to.symlink_metadata().is_ok_and(|found| found.is_symlink());
        if is_tracked_link || !to.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        Copier { original, worktree, from: &from, to: &to }.entry(&from, &to, from.metadata()?.file_type())
    })
}

struct Copier<'a> {
    original: &'a Path,
    worktree: &'a Path,
    from: &'a Path,
    to: &'a Path,
}

impl Copier<'_> {
    fn entry(&self, from: &Path, to: &Path, kind: std::fs::FileType) -> Result<()> {
        let copied = if kind.is_dir() {
            std::fs::create_dir(to)
        } else if kind.is_symlink() {
            from.read_link().and_then(|target| std::os::unix::fs::symlink(self.redirected(from, to, &target), to))
        } else if kind.is_file() && to.symlink_metadata().is_err() {
            reflink_copy::reflink_or_copy(from, to).map(drop)
        } else {
            Ok(())
        };
        match copied {
            // What the commit has there stays.
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            other => other.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?,
        }
        if !kind.is_dir() || to.is_symlink() {
            return Ok(());
        }
        let entries = from.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        entries.with_context(|| format!("cannot read {}", from.display()))?.par_iter().try_for_each(|entry| {
            // Tools' caches are large, and name the original's files.
            if entry.file_name() == ".cache" && from == self.from {
                return Ok(());
            }
            self.entry(&entry.path(), &to.join(entry.file_name()), entry.file_type()?)
        })
    }

    /// Where the copy of a link must lead: to the worktree's counterpart of anything in the original.
    fn redirected(&self, link: &Path, copy: &Path, target: &Path) -> PathBuf {
        let absolute = normalized(&link.with_file_name("").join(target));
        let counterpart = |path: &Path| {
            let moved = |from: &Path, to: &Path| Some(to.join(path.strip_prefix(from).ok()?));
            moved(self.from, self.to).or_else(|| moved(self.original, self.worktree))
        };
        let inside = counterpart(&absolute).or_else(|| counterpart(&absolute.canonicalize().ok()?));
        inside.and_then(|inside| pathdiff::diff_paths(inside, copy.parent()?)).unwrap_or(absolute)
    }
}

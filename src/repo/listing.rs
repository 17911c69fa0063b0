//! Which files of a tree are searched, and which could not be.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Entry;
use super::committed::Committed;
use super::tree::is_installed;
use crate::file_kind::{FileKind, has_foreign_script, is_source_path, runtime_of};

#[derive(Default)]
pub struct Listing {
    /// Sorted by path.
    pub sources: Vec<SourceFile>,
    /// The paths of package.json files.
    pub manifests: Vec<String>,
    /// Paths that may hold code but were not read, each with the reason.
    pub unread: Vec<(String, String)>,
}

pub struct SourceFile {
    pub path: String,
    pub size: u64,
    /// Known without reading only in a commit.
    pub blob: Option<git2::Oid>,
}

const SUBMODULE: &str = "it is a submodule whose commit is not checked out here; run `git submodule update --init`";

const OUTSIDE: &str = "it is a symbolic link that leads outside the repository";

/// A blob must be read whole to see its first line, and a larger one without an extension is a program or data.
const LARGEST_SCRIPT: u64 = 8 << 20;

/// How much of a file on disk is read to see whether it holds code.
const LOOKED_AT: u64 = 64 << 10;

enum Treatment {
    Search,
    /// It holds code that cannot be searched, for this reason.
    List(&'static str),
    Ignore,
}

/// `content` is asked for only where the name does not decide.
fn treatment_of(path: &str, content: impl Fn() -> Vec<u8>) -> Treatment {
    match FileKind::of(path) {
        FileKind::Code | FileKind::Markup => Treatment::Search,
        FileKind::Extensionless if runtime_of(&content()).is_some() => Treatment::Search,
        FileKind::Foreign => {
            Treatment::List("its language is not supported; search the JavaScript that it compiles to")
        }
        FileKind::ForeignMarkup if has_foreign_script(&content()) => {
            Treatment::List("it has scripts in a template language that is not supported")
        }
        _ => Treatment::Ignore,
    }
}

fn start_of(file: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    // Opening a pipe or a device could block for ever.
    if file.symlink_metadata()?.is_file() {
        std::fs::File::open(file)?.take(LOOKED_AT).read_to_end(&mut start)?;
    }
    Ok(start)
}

fn is_manifest(path: &str) -> bool {
    path.rsplit('/').next() == Some("package.json")
}

pub(super) fn of_commit(committed: &Committed) -> Result<Listing> {
    let mut listing = Listing::default();
    for (path, &(kind, id)) in committed.entries()? {
        match kind {
            None => listing.unread.push((path.clone(), SUBMODULE.into())),
            Some(Entry::File) if is_manifest(path) => listing.manifests.push(path.clone()),
            Some(Entry::File) => {
                let size = || committed.size(id).unwrap_or_default();
                let content =
                    || if size() > LARGEST_SCRIPT { Vec::new() } else { committed.read(id).unwrap_or_default() };
                match treatment_of(path, content) {
                    Treatment::Search => {
                        listing.sources.push(SourceFile { path: path.clone(), size: size(), blob: Some(id) })
                    }
                    Treatment::List(reason) => listing.unread.push((path.clone(), reason.into())),
                    Treatment::Ignore => {}
                }
            }
            Some(Entry::Link) if is_source_path(path) => {
                let target = String::from_utf8_lossy(&committed.read(id).unwrap_or_default()).into_owned();
                let climbs = target.split('/').take_while(|part| *part == "..").count();
                if target.starts_with('/') || climbs > path.matches('/').count() {
                    listing.unread.push((path.clone(), OUTSIDE.into()));
                }
            }
            _ => {}
        }
    }
    Ok(listing)
}

/// What is on disk, ignored files aside. A tracked file counts even if a rule would ignore it.
pub(super) fn of_folder(root: &Path, checkout: Option<&PathBuf>) -> Result<Listing> {
    let mut listing = Listing::default();
    let tracked = checkout.map(|top| tracked_below(root, top)).transpose()?.unwrap_or_default();
    // A folder that git knows nothing of, such as an ignored one, is a plain folder.
    let obeys_parents = !tracked.is_empty() || checkout.is_some_and(|top| top == root);
    let searches_packages = is_installed(root);
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false)
        .ignore(false)
        .require_git(obeys_parents)
        .parents(obeys_parents)
        .git_global(obeys_parents)
        .git_ignore(!searches_packages);
    walk.filter_entry(move |entry| {
        entry.file_name() != ".git" && (searches_packages || entry.file_name() != "node_modules")
    });

    let mut paths: BTreeMap<String, bool> = tracked;
    let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) if entry.path_is_symlink() && entry.path().is_dir() => {
                let is_inside = entry.path().canonicalize().is_ok_and(|real| real.starts_with(root));
                listing.unread.extend((!is_inside).then(|| (relative(entry.path()), OUTSIDE.into())));
            }
            Ok(entry) => _ = paths.entry(relative(entry.path())).or_insert(false),
            Err(ignore::Error::WithPath { path, err }) => listing.unread.push((relative(&path), err.to_string())),
            Err(error) => listing.unread.push((String::new(), error.to_string())),
        }
    }
    for (path, is_absent_on_purpose) in paths {
        if is_manifest(&path) {
            listing.manifests.push(path);
        } else if let Some(submodule) = path.strip_suffix('/') {
            if !root.join(submodule).join(".git").exists() {
                listing.unread.push((submodule.into(), SUBMODULE.into()));
            }
        } else {
            match treatment_of(&path, || start_of(&root.join(&path)).unwrap_or_default()) {
                Treatment::Search => listing.add(root, path, is_absent_on_purpose),
                Treatment::List(reason) if is_absent_on_purpose || root.join(&path).exists() => {
                    listing.unread.push((path, reason.into()))
                }
                _ => {}
            }
        }
    }
    Ok(listing)
}

impl Listing {
    fn add(&mut self, root: &Path, path: String, is_sparse: bool) {
        let full = root.join(&path);
        let problem = match full.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => {
                return self.sources.push(SourceFile { path, size: metadata.len(), blob: None });
            }
            // What a link inside leads to is listed under its own name.
            Ok(metadata)
                if metadata.is_dir()
                    || full.canonicalize().is_ok_and(|real| real.starts_with(root) && real != full) =>
            {
                return;
            }
            Ok(metadata) if metadata.is_symlink() => OUTSIDE.into(),
            Ok(_) => "it is not a regular file".into(),
            Err(_) if path.contains('\u{fffd}') => "its name is not UTF-8".into(),
            Err(_) if is_sparse => "it is left out of this sparse checkout".into(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return,
            Err(error) => error.to_string(),
        };
        self.unread.push((path, problem));
    }
}

/// The tracked paths below `root`, each with whether a sparse checkout leaves it out. Submodules end in `/`.
fn tracked_below(root: &Path, top: &Path) -> Result<BTreeMap<String, bool>> {
    let prefix = root.strip_prefix(top).unwrap_or(Path::new(""));
    let mut below = BTreeMap::new();
    for file in super::Repository::open(top)?.tracked_files()? {
        let Some(path) = Path::new(&file.path).strip_prefix(prefix).ok().and_then(Path::to_str) else { continue };
        if !file.is_submodule {
            below.insert(path.to_owned(), file.is_left_out);
            continue;
        }
        below.insert(format!("{path}/"), file.is_left_out);
        // What a submodule tracks counts too, whatever the rules around it ignore.
        let folder = root.join(path);
        if folder.join(".git").exists() && !folder.is_symlink() {
            let inner = tracked_below(&folder, &folder).unwrap_or_default();
            below.extend(inner.into_iter().map(|(name, is_left_out)| (format!("{path}/{name}"), is_left_out)));
        }
    }
    Ok(below)
}

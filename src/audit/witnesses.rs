//! A team's witnesses: files, folders of them, globs, and entries of the catalogue.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::config::Config;
use super::{baseline, catalogue, names};
use crate::config;
use crate::error::advise;
use crate::repo::{self, Tree};
use crate::witness::{Witness, handwritten};

pub struct Named {
    /// Its file's name without `.json` or `.witness.toml`, and its folder's if another has that name too.
    pub name: String,
    pub witness: Witness,
}

pub fn load(paths: &[PathBuf]) -> Result<Vec<Named>> {
    load_from(Path::new(""), paths)
}

/// One witness file, or one entry of the catalogue.
pub fn load_one(written: &Path) -> Result<Witness> {
    let Some(selection) = catalogue::selection(written) else { return Witness::load(written) };
    match <[Named; 1]>::try_from(catalogue::load([selection].into_iter())?) {
        Ok([named]) => Ok(named.witness),
        Err(_) => {
            Err(advise(format!("{} is several witnesses", written.display()), "name one, or use `audit` or `relay`"))
        }
    }
}

pub fn load_from(base: &Path, paths: &[PathBuf]) -> Result<Vec<Named>> {
    let mut all = BTreeSet::new();
    for written in paths.iter().filter(|written| catalogue::selection(written).is_none()) {
        let mut found = Vec::new();
        for path in config::expand(base, written)? {
            found.extend(files_in(&repo::canonical(&path)?)?);
        }
        if found.is_empty() {
            let hint = "`fixrelay capture --out FILE.json` writes one";
            return Err(advise(format!("there is no witness in {}", base.join(written).display()), hint));
        }
        all.extend(found);
    }
    named(all, Witness::load, paths)
}

/// The witnesses that a tree's own `fixrelay.toml` lists, as the tree has them; none if it has no such file.
pub fn in_tree(tree: &Tree) -> Result<Vec<Named>> {
    let listed = config::in_tree::<Config>(tree)?.witnesses;
    let Some(commit) = tree.pinned_commit() else { return load_from(tree.root(), &listed) };
    let files = tree.committed_files()?.into_iter().map(Path::new);
    let files: Vec<&Path> = files.filter(|path| is_witness_file(path)).collect();
    let mut all = BTreeSet::new();
    for written in listed.iter().filter(|written| catalogue::selection(written).is_none()) {
        let found = config::expand_among(&files, written)?;
        ensure!(!found.is_empty(), "there is no witness in {} at {commit:.10}", written.display());
        all.extend(found.into_iter().map(PathBuf::from));
    }
    named(all, |path| Witness::parse_file(path, &tree.read_text(&path.to_string_lossy())?), &listed)
}

/// The witnesses in the files, and the entries of the catalogue among what was `listed`.
fn named(
    paths: BTreeSet<PathBuf>,
    load: impl Fn(&Path) -> Result<Witness> + Sync,
    listed: &[PathBuf],
) -> Result<Vec<Named>> {
    let stems: Vec<_> = paths.iter().map(|path| (stem_of(path), 1)).collect();
    let witnesses: Vec<Result<Witness>> = paths.par_iter().map(|path| load(path)).collect();
    let mut all = catalogue::load(listed.iter().filter_map(|written| catalogue::selection(written)))?;
    for (name, witness) in names::shortest(&stems).into_iter().zip(witnesses) {
        all.push(Named { name, witness: witness? });
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

fn stem_of(path: &Path) -> String {
    match path.to_string_lossy().strip_suffix(handwritten::SUFFIX) {
        Some(stem) => stem.into(),
        None => path.with_extension("").to_string_lossy().into_owned(),
    }
}

/// Of a run's state folder, only the witness counts.
fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut walk = walkdir::WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_shown);
    while let Some(entry) = walk.next() {
        let path = entry?.into_path();
        if path.join("run.json").is_file() && path.join("witness.json").is_file() {
            found.push(path.join("witness.json"));
            walk.skip_current_dir();
        } else if is_witness_file(&path) && path.is_file() {
            found.push(path);
        }
    }
    Ok(found)
}

fn is_witness_file(path: &Path) -> bool {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    is_json && !path.ends_with(baseline::FILE) || path.to_string_lossy().ends_with(handwritten::SUFFIX)
}

//! The witnesses that come with fixrelay: the files of `catalogue/`, which `build.rs` puts into the binary.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::witnesses::Named;
use crate::discover::Probe;
use crate::error::Code;
use crate::paths::is_test_path;
use crate::relay::is_vendored;
use crate::repo::Tree;
use crate::witness::handwritten;

/// Wherever a witness file can be named, `catalogue:NAME` or `catalogue:NAME,NAME` names entries.
pub const PREFIX: &str = "catalogue:";
pub const ALL: &str = "catalogue:all";

const DEVELOPERS_FOLDERS: [&str; 6] = ["scripts", "_scripts", "examples", "benchmarks", "mockdata", "mock-data"];
const SHIPPED_FOLDERS: [&str; 7] = ["src", "app", "lib", "public", "static", "assets", "www"];

/// Each file's name and text.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// What follows the prefix; `None` for the path of a file.
pub fn selection(written: &Path) -> Option<&str> {
    written.to_str()?.strip_prefix(PREFIX)
}

/// The entries that some selections name, each once.
pub fn load<'a>(selections: impl Iterator<Item = &'a str>) -> Result<Vec<Named>> {
    let wanted: Vec<&str> = selections.flat_map(|selection| selection.split(',')).collect();
    let mut entries: Vec<(&str, &str)> =
        FILES.iter().map(|&(file, text)| (file.trim_end_matches(handwritten::SUFFIX), text)).collect();
    let names: Vec<&str> = entries.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = wanted.iter().find(|name| **name != "all" && !names.contains(name)) {
        return Err(Code::NotFound.offer(
            format!("the catalogue has no entry `{unknown}`"),
            format!("use `all`, or one of {}", names.join(", ")),
            names.iter().map(|name| name.to_string()).collect(),
        ));
    }
    entries.retain(|(name, _)| wanted.contains(&"all") || wanted.contains(name));
    let named = |&(name, text): &(&str, &str)| {
        let name = format!("{PREFIX}{name}");
        let witness = handwritten::parse(text).with_context(|| format!("{name} is not a valid witness"))?;
        Ok(Named { name, witness })
    };
    entries.par_iter().map(named).collect()
}

/// The entry's own name, if a witness is from the catalogue.
pub fn entry_of(witness: &str) -> Option<&str> {
    witness.strip_prefix(PREFIX)
}

/// Whether a witness asks for a fix of this copy. Nobody chose the catalogue's entries for their project, so these
/// keep to the code that it maintains and ships, and to the one function that needs the edit.
pub fn asks_for_fix(witness: &str, probe: &Probe, tree: &Tree) -> bool {
    if entry_of(witness).is_none() {
        return true;
    }
    let is_shipped = !is_test_path(&probe.file) && !is_for_developers(&probe.file);
    is_shipped && probe.wraps.is_none() && !probe.generated && !is_vendored(tree, &probe.file)
}

/// `scripts/release.js` is, but `public/scripts/app.js` is the application.
fn is_for_developers(file: &str) -> bool {
    let mut folders = file.split('/').take_while(|folder| !SHIPPED_FOLDERS.contains(folder));
    folders.any(|folder| DEVELOPERS_FOLDERS.contains(&folder))
}

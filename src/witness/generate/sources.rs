//! Chooses the files in which calls of a function are looked for. Their number does not grow with the project.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::paths::is_test_path;
use crate::syntax::{Candidate, Project, is_generated_path};

const LARGEST_FILE: u64 = 512 << 10;

/// In bytes, of the files that import the function's own or are named like it, and of the nearest others.
const MOST_READ_OF_RELATED: u64 = 4 << 20;
const MOST_READ_OF_OTHERS: u64 = 512 << 10;

/// The function's own file, the docs that stand beside or above it, and code that may call it, tests first.
pub fn paths(before: &Project, project: &Project, candidate: &Candidate) -> Vec<String> {
    let own = &candidate.module.path;
    let stem = own.rsplit_once('.').map_or(&**own, |(stem, _)| stem);
    let name = candidate.name();
    let mut paths = vec![own.clone(), format!("{stem}.d.ts"), format!("{stem}.md"), format!("docs/{name}.md")];
    let folders = own.rmatch_indices('/').map(|(end, _)| &own[..=end]).chain([""]);
    paths.extend(folders.flat_map(|folder| {
        ["README.md", "readme.md", "Readme.md", "README.markdown"].map(|name| format!("{folder}{name}"))
    }));

    let (changed, importers) = (changed_tests(before, project, candidate), project.importers_of(own));
    let indirect: BTreeSet<&str> = importers
        .iter()
        .filter(|path| base_name(path) == "index")
        .flat_map(|index| project.importers_of(index))
        .filter(|path| is_test_path(path))
        .collect();
    let is_related = |path: &str| {
        let is_namesake = is_test_path(path) && [base_name(own), &name].contains(&base_name(path));
        is_namesake || importers.contains(path) || indirect.contains(path)
    };
    let mut room = [MOST_READ_OF_OTHERS, MOST_READ_OF_RELATED];
    for (path, size) in nearest_first(project, candidate) {
        let room = &mut room[usize::from(is_related(path))];
        if size <= *room || changed.iter().any(|test| test == path) {
            *room = room.saturating_sub(size);
            paths.push(path.into());
        }
    }
    paths
}

/// The files of tests that differ between two commits, the nearest to the function first.
pub fn changed_tests(before: &Project, after: &Project, candidate: &Candidate) -> Vec<String> {
    let is_changed = |path: &&str| {
        let [old, new] = [before, after].map(|project| project.tree()?.committed_object(path));
        is_test_path(path) && if new.is_some() { old != new } else { before.read(path).ok() != after.read(path).ok() }
    };
    nearest_first(after, candidate).into_iter().map(|(path, _)| path).filter(is_changed).map(String::from).collect()
}

/// The other written files, with their sizes: tests, and then the rest.
fn nearest_first<'a>(project: &'a Project, candidate: &Candidate) -> Vec<(&'a str, u64)> {
    let (own, name) = (&candidate.module.path, candidate.name());
    let listing = project.tree().and_then(|tree| tree.listing().ok());
    let sources = listing.into_iter().flat_map(|listing| &listing.sources).map(|file| (&*file.path, file.size));
    let mut sources: Vec<_> =
        sources.filter(|(path, size)| *size < LARGEST_FILE && path != own && !is_generated_path(path)).collect();
    sources.sort_by_cached_key(|(path, _)| {
        let shared = path.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
        (!is_test_path(path), base_name(path) != name, Reverse(shared))
    });
    sources
}

/// `csv` for `lib/csv.test.js`.
fn base_name(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

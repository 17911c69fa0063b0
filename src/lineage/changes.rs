//! Finds the functions whose slices differ between two projects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use deno_ast::swc::common::EqIgnoreSpan;
use memchr::memmem;
use rayon::prelude::*;

use super::follow::by_place;
use super::pairing::{pair_functions, text};
use crate::paths::is_test_path;
use crate::syntax::outline::{NONE, Timing};
use crate::syntax::{self, Candidate, Language, Module, Piece, Project, Reach, Target, is_generated_path};

/// In a larger file, a function whose own text is as it was gets only a small slice.
const LARGE_FILE: usize = 256 << 10;

/// How many imports away from a changed file callers are looked for.
const FARTHEST: usize = 3;
const MOST_IMPORTERS: usize = 200;

/// A slice may take much of an application along, so farther functions are cut in batches until one has changes.
const SLICED_AT_ONCE: usize = 24;
const MOST_BATCHES: usize = 12;

/// Each function before and after.
type Pairs = Vec<(Candidate, Candidate)>;

/// Says it of a function of the later project.
pub type Wanted<'a> = &'a dyn Fn(&Candidate) -> bool;

pub struct ChangedFunctions {
    /// The edited functions, then the callers of changed helpers and constants.
    pub changed: Vec<Change>,
    /// The functions that only the earlier project has.
    pub removed: Vec<Candidate>,
    /// The functions that only the later project has.
    pub added: Vec<Candidate>,
}

#[derive(Clone)]
pub struct Change {
    pub before: Candidate,
    pub after: Candidate,
    /// Its own text changed, not only a helper or a constant.
    pub is_edited: bool,
    /// What it is made of, before and after.
    pub pieces: [Vec<Piece>; 2],
}

impl Change {
    /// Whether a function of the later project is this one, is in it, or is one of its helpers.
    pub fn uses(&self, function: &Candidate) -> bool {
        self.pieces[1].iter().any(|piece| piece.file == function.module.path && piece.range.contains(function.range()))
    }

    pub fn relies_on(&self, other: &Change) -> bool {
        !is_same_function(&self.after, &other.after) && self.uses(&other.after)
    }

    pub fn is_within(&self, outer: &Change) -> bool {
        outer.relies_on(self)
            && self.after.module.path == outer.after.module.path
            && outer.after.range().contains(self.after.range())
    }

    /// How many bytes of code it is made of, after the change.
    pub fn size(&self) -> usize {
        self.pieces[1].iter().map(|piece| piece.range.indexes().len()).sum()
    }

    /// Whether another of them is the better place to look: a helper that this only calls, or a function around it.
    pub fn is_explained_by(&self, others: &[&Change]) -> bool {
        let only_calls = |other: &Change| {
            !self.is_edited
                && self.relies_on(other)
                && !other.is_within(self)
                && (other.is_edited || !other.relies_on(self))
        };
        others.iter().any(|other| only_calls(other) || self.is_within(other))
    }

    pub fn is_generated(&self) -> bool {
        self.after.module.is_generated() || is_generated_path(&self.after.module.path)
    }
}

/// The changed functions, without tests. Both projects must have trees.
pub fn between(before: &Project, after: &Project) -> Result<Vec<Change>> {
    Ok(in_files(before, after, &changed_sources(before, after)?)?.changed)
}

fn changed_sources(before: &Project, after: &Project) -> Result<Vec<String>> {
    let mut paths = changed_paths(before, after)?;
    paths.retain(|path| !is_test_path(path));
    Ok(paths)
}

/// Those of [`between`] that are wanted and nearest to the edits: the edited functions, and the others of a file in
/// which something outside its functions changed. The work is that of the changed files, however large the project is.
pub fn nearest(before: &Project, after: &Project, is_wanted: Wanted) -> Result<Vec<Change>> {
    let paths = changed_sources(before, after)?;
    let outside = |project: &Project, path: &str| project.module(path).ok().map(|module| outside_functions(&module));
    let stirred: Vec<&String> = paths.iter().filter(|path| outside(before, path) != outside(after, path)).collect();
    let (mut pairs, ..) = paired(before, after, &paths.iter().map(String::as_str).collect());
    pairs.retain(|(earlier, later)| {
        is_wanted(later) && (text(earlier) != text(later) || stirred.contains(&&later.module.path))
    });
    Ok(changes_among(before, after, pairs))
}

/// Some of the rest of [`between`]. The functions that name one of the `nearest` come first.
pub fn farther(before: &Project, after: &Project, nearest: &[Change], is_wanted: Wanted) -> Result<Vec<Change>> {
    let paths = changed_sources(before, after)?;
    let (mut pairs, ..) = paired(before, after, &with_importers(after, paths.iter().map(String::as_str).collect()));
    let is_known = |later: &Candidate| nearest.iter().any(|known| is_same_function(&known.after, later));
    pairs.retain(|(_, later)| is_wanted(later) && !is_known(later));
    let imports_a_change: BTreeSet<&str> = paths.iter().flat_map(|path| after.importers_of(path)).collect();
    pairs.sort_by_cached_key(|(_, later)| {
        let path = &later.module.path;
        let is_caller = nearest.iter().any(|known| names(later, &known.after));
        (!is_caller, !paths.contains(path), !imports_a_change.contains(&**path))
    });
    let mut changes = Vec::new();
    for batch in pairs.chunks(SLICED_AT_ONCE).take(MOST_BATCHES) {
        if changes.is_empty() {
            changes = changes_among(before, after, batch.to_vec());
        }
    }
    Ok(changes)
}

/// The functions that name this one, in its file and in those that import it. Tests are left out.
pub fn callers(project: &Project, function: &Candidate) -> Vec<Candidate> {
    let mut paths = vec![&*function.module.path];
    paths.extend(project.importers_of(&function.module.path).into_iter().filter(|path| !is_test_path(path)));
    let name = function.name();
    let is_named_in = |path: &&str| project.read(path).is_ok_and(|code| memmem::find(&code, name.as_bytes()).is_some());
    let modules =
        paths.into_iter().filter(is_named_in).take(MOST_IMPORTERS).filter_map(|path| project.module(path).ok());
    let is_apart = |other: &Candidate| {
        let (own, others) = (function.range(), other.range());
        other.module.path != function.module.path || !own.contains(others) && !others.contains(own)
    };
    modules.flat_map(|module| utilities(&module)).filter(|other| is_apart(other) && names(other, function)).collect()
}

fn names(user: &Candidate, function: &Candidate) -> bool {
    let name = function.name();
    text(user).split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).any(|word| word == name)
}

fn is_same_function(one: &Candidate, other: &Candidate) -> bool {
    one.module.path == other.module.path && one.range() == other.range()
}

/// The code of a file without its functions and its spaces.
fn outside_functions(module: &Arc<Module>) -> Vec<u8> {
    let mut code = module.text.as_bytes().to_vec();
    utilities(module).iter().for_each(|function| code[function.range().indexes()].fill(b' '));
    code.retain(|byte| !byte.is_ascii_whitespace());
    code
}

/// The source files that differ, or that only one project has. Both projects must have trees.
pub fn changed_paths(before: &Project, after: &Project) -> Result<Vec<String>> {
    let (old, new) = (sources(before)?, sources(after)?);
    let is_same = |path: &str| match (old.get(path), new.get(path)) {
        (Some(Some(a)), Some(Some(b))) => a == b,
        (Some(_), Some(_)) => before.read(path).ok() == after.read(path).ok(),
        _ => false,
    };
    let changed: BTreeSet<&str> = old.keys().chain(new.keys()).copied().filter(|path| !is_same(path)).collect();
    Ok(changed.into_iter().map(String::from).collect())
}

/// The changed source files that either project cannot read or parse, each with why. Tests are left out.
pub fn unparsed(before: &Project, after: &Project) -> Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    for path in changed_paths(before, after)?.into_iter().filter(|path| !is_test_path(path)) {
        for project in [after, before] {
            let is_there = project.tree().is_some_and(|tree| tree.size(&path).is_some());
            if let Some(error) = project.module(&path).err().filter(|_| is_there) {
                found.push((path, error.root_cause().to_string()));
                break;
            }
        }
    }
    Ok(found)
}

/// What changes to these files do to the functions in them, and in the files that import them.
pub fn in_files(before: &Project, after: &Project, paths: &[String]) -> Result<ChangedFunctions> {
    let affected = with_importers(after, paths.iter().map(String::as_str).collect());
    let (pairs, removed, added) = paired(before, after, &affected);
    Ok(ChangedFunctions { changed: changes_among(before, after, pairs), removed, added })
}

/// The functions of some files that both projects have, then those that are gone and those that are new.
fn paired(before: &Project, after: &Project, paths: &BTreeSet<&str>) -> (Pairs, Vec<Candidate>, Vec<Candidate>) {
    let functions = |project: &Project| -> Vec<Candidate> {
        let modules = paths.par_iter().filter_map(|path| project.module(path).ok());
        modules.flat_map_iter(|module| utilities(&module)).collect()
    };
    let (mut removed, mut added) = (functions(before), functions(after));
    (pair_functions(&mut removed, &mut added), removed, added)
}

fn changes_among(before: &Project, after: &Project, pairs: Pairs) -> Vec<Change> {
    let mut changed: Vec<Change> = pairs.into_par_iter().filter_map(|pair| compare(before, after, pair)).collect();
    changed.sort_by_cached_key(|change| (!change.is_edited, change.after.module.path.clone(), change.after.range()));
    changed
}

/// What a function of the later project was in the earlier one, wherever it stood and whatever it was called.
pub fn earlier(before: &Project, after: &Project, candidate: &Candidate) -> Result<Option<Candidate>> {
    let with_instance = |earlier| Candidate { instance: candidate.instance.clone(), ..earlier };
    let is_nameless = matches!(candidate.target, Target::Inline(_)) || candidate.name().starts_with('(');
    if is_nameless
        && let Ok(module) = before.module(&candidate.module.path)
        && let Some(found) = by_place(candidate, &module)
    {
        return Ok(Some(with_instance(found)));
    }
    let mut paths = changed_paths(before, after)?;
    paths.retain(|path| *path != candidate.module.path && !is_test_path(path));
    paths.push(candidate.module.path.clone());
    let functions = |project: &Project| -> Vec<Candidate> {
        paths.iter().filter_map(|path| project.module(path).ok()).flat_map(|module| utilities(&module)).collect()
    };
    let is_it = |other: &Candidate| other.module.path == candidate.module.path && other.target == candidate.target;
    let mut later = functions(after);
    if !later.iter().any(is_it) {
        later.push(candidate.clone());
    }
    let found = pair_functions(&mut functions(before), &mut later).into_iter().find(|(_, later)| is_it(later));
    Ok(found.map(|(earlier, _)| with_instance(earlier)))
}

/// Paths, each with its blob's id if it is in a commit.
type Sources<'a> = BTreeMap<&'a str, Option<crate::repo::ObjectId>>;

fn sources(project: &Project) -> Result<Sources<'_>> {
    let listing = project.tree().context("changes are found between repositories")?.listing()?;
    Ok(listing.sources.iter().map(|file| (&*file.path, file.blob)).collect())
}

fn with_importers<'a>(project: &'a Project, changed: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let (mut affected, mut newest) = (changed.clone(), changed);
    let most = affected.len() + MOST_IMPORTERS;
    for _ in 0..FARTHEST {
        let importers: BTreeSet<&str> = newest.iter().flat_map(|path| project.importers_of(path)).collect();
        let new = importers.into_iter().filter(|path| !affected.contains(path) && !is_test_path(path));
        newest = new.take(most - affected.len()).collect();
        affected.extend(&newest);
    }
    affected
}

/// The functions and classes of a file, without the callbacks that are only a part of another.
pub fn utilities(module: &Arc<Module>) -> Vec<Candidate> {
    let outline = &module.outline;
    let stands_alone = |target: &Target| {
        let Target::Function(id) = *target else { return false };
        let function = outline.function(id);
        let around = outline
            .scopes_from(function.scope)
            .map(|scope| outline.scope(scope).function)
            .find(|&other| other != NONE && other != id);
        let is_named = function.name != NONE || function.label != NONE;
        !matches!(function.timing, Timing::Invoked(_) | Timing::Iterating)
            && (is_named || around.is_none_or(|around| outline.function(around).returned == function.range))
    };
    module.functions_and_classes().filter(stands_alone).map(|target| Candidate::new(module, target)).collect()
}

fn compare(before: &Project, after: &Project, (earlier, later): (Candidate, Candidate)) -> Option<Change> {
    let is_edited = text(&earlier) != text(&later);
    let reach = if is_edited || later.module.text.len() < LARGE_FILE { Reach::Full } else { Reach::Closed };
    let (old, new) = rayon::join(|| earlier.slice(before, reach).ok(), || later.slice(after, reach).ok());
    let is_changed = old.as_ref().zip(new.as_ref()).map_or(is_edited, |(old, new)| !is_same_code(&old.code, &new.code));
    is_changed.then(|| Change {
        before: earlier,
        after: later,
        is_edited,
        pieces: [old, new].map(|slice| slice.map(|slice| slice.pieces).unwrap_or_default()),
    })
}

/// Whether two slices differ in nothing but layout and comments.
fn is_same_code(a: &str, b: &str) -> bool {
    // A slice is the body of a function.
    let parse = |code| syntax::parse(&format!("function slice(){{{code}\n}}"), Language::default()).ok();
    a == b || syntax::with_parser_stack(|| parse(a).zip(parse(b)).is_some_and(|(a, b)| a.eq_ignore_span(&b)))
}

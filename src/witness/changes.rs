//! Finds the functions whose slices differ between two projects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::generate::is_same_code;
use crate::syntax::outline::{NONE, Timing};
use crate::syntax::{Candidate, Likeness, Module, Piece, Project, Reach, Scorer, Target, is_generated_path};

/// In a larger file, a function whose own text is as it was gets only a small slice.
const LARGE_FILE: usize = 256 << 10;

/// How many imports away from a changed file callers are looked for.
const FARTHEST: usize = 3;
const MOST_IMPORTERS: usize = 200;

/// From this likeness, a function that has gone and one that is new are the same under another name.
const RENAMED: f32 = 0.5;

#[derive(Clone)]
pub struct Change {
    pub before: Candidate,
    pub after: Candidate,
    /// Its own text changed, not only a helper or a constant.
    pub is_edited: bool,
    /// What it is made of afterwards.
    pieces: Vec<Piece>,
}

impl Change {
    /// Whether the other function is in this one, or is one of its helpers.
    pub fn relies_on(&self, other: &Change) -> bool {
        let (file, range) = (&other.after.module.path, other.after.range());
        let is_same = *file == self.after.module.path && range == self.after.range();
        !is_same && self.pieces.iter().any(|piece| piece.file == *file && piece.range.contains(range))
    }

    /// Whether another of them is the better place to look: a helper that this only calls, or a function around it.
    pub fn is_explained_by(&self, others: &[&Change]) -> bool {
        let is_within = |inner: &Change, outer: &Change| {
            outer.relies_on(inner)
                && inner.after.module.path == outer.after.module.path
                && outer.after.range().contains(inner.after.range())
        };
        let only_calls = |other: &Change| {
            !self.is_edited
                && self.relies_on(other)
                && !is_within(other, self)
                && (other.is_edited || !other.relies_on(self))
        };
        others.iter().any(|other| only_calls(other) || is_within(self, other))
    }

    pub fn is_generated(&self) -> bool {
        self.after.module.is_generated() || is_generated_path(&self.after.module.path)
    }
}

pub fn is_test_path(path: &str) -> bool {
    let mut parts = path.split(['/', '.']).map(|part| part.trim_matches('_'));
    parts.any(|part| {
        matches!(part, "test" | "tests" | "spec" | "specs" | "fixtures" | "mocks") || part.ends_with("_test")
    })
}

/// The changed functions, then the callers of changed helpers and constants. Tests are left out, and so are
/// functions that only one side has. Both projects must have trees.
pub fn between(before: &Project, after: &Project) -> Result<Vec<Change>> {
    let (old, new) = (sources(before)?, sources(after)?);
    let is_same = |path: &str| match (old.get(path), new.get(path)) {
        (Some(Some(a)), Some(Some(b))) => a == b,
        (Some(_), Some(_)) => before.read(path).ok() == after.read(path).ok(),
        _ => false,
    };
    let changed: BTreeSet<&str> = old.keys().chain(new.keys()).copied().filter(|path| !is_same(path)).collect();
    let affected = with_importers(after, &new, changed);
    let functions = |project: &Project, paths: &Sources| -> Vec<Candidate> {
        let present: Vec<&str> = affected.iter().copied().filter(|path| paths.contains_key(path)).collect();
        present
            .par_iter()
            .filter_map(|path| project.module(path).ok())
            .flat_map_iter(|module| utilities(&module))
            .collect()
    };
    let pairs = pair_up(functions(before, &old), functions(after, &new));
    let mut changes: Vec<Change> = pairs.into_par_iter().filter_map(|pair| compare(before, after, pair)).collect();
    changes.sort_by_cached_key(|change| (!change.is_edited, change.after.module.path.clone(), change.after.range()));
    Ok(changes)
}

/// What a function of the later project was in the earlier one, wherever it stood and whatever it was called.
pub fn earlier(before: &Project, after: &Project, candidate: &Candidate) -> Result<Option<Candidate>> {
    let is_it = |other: &Candidate| other.module.path == candidate.module.path && other.target == candidate.target;
    let (old, new) = (sources(before)?, sources(after)?);
    let functions = |project: &Project, own: &Sources, other: &Sources| -> Vec<Candidate> {
        let paths = own.iter().filter(|(path, blob)| **path == candidate.module.path || other.get(*path) != Some(blob));
        paths.filter_map(|(path, _)| project.module(path).ok()).flat_map(|module| utilities(&module)).collect()
    };
    let mut later = functions(after, &new, &old);
    later.extend((!later.iter().any(is_it)).then(|| candidate.clone()));
    let found = pair_up(functions(before, &old, &new), later).into_iter().find(|(_, later)| is_it(later));
    Ok(found.map(|(earlier, _)| Candidate { instance: candidate.instance.clone(), ..earlier }))
}

/// Paths, each with its blob's id if it is in a commit.
type Sources<'a> = BTreeMap<&'a str, Option<git2::Oid>>;

fn sources(project: &Project) -> Result<Sources<'_>> {
    let listing = project.tree().context("changes are found between repositories")?.listing()?;
    Ok(listing.sources.iter().filter(|file| !is_test_path(&file.path)).map(|file| (&*file.path, file.blob)).collect())
}

fn with_importers<'a>(project: &Project, all: &Sources<'a>, changed: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let (mut affected, mut newest) = (changed.clone(), changed);
    let most = affected.len() + MOST_IMPORTERS;
    for _ in 0..FARTHEST {
        let stems = newest.iter().flat_map(|path| {
            path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part)).find(|stem| *stem != "index")
        });
        let stems: Vec<String> = stems.chain(["index", "."]).map(regex::escape).collect();
        let mention = format!(r#"["'/](?:{})/?(?:\.[cm]?[jt]sx?|\.vue)?["']"#, stems.join("|"));
        let Some(mention) = regex::bytes::Regex::new(&mention).ok().filter(|_| !newest.is_empty()) else { break };
        let imports_one = |path: &&str| -> Option<bool> {
            let bytes = project.read(path).ok().filter(|bytes| bytes.len() < LARGE_FILE && mention.is_match(bytes))?;
            let module = project.module_of(path, &bytes).ok()?;
            let specifiers = module.outline.imports.iter().map(|import| &import.specifier).chain(&module.outline.stars);
            let mut targets =
                specifiers.filter_map(|specifier| project.resolve(path, specifier, !module.outline.is_esm).ok());
            Some(targets.any(|target| newest.contains(&*target)))
        };
        let others: Vec<&str> = all.keys().copied().filter(|path| !affected.contains(path)).collect();
        let found: Vec<&str> = others.into_par_iter().filter(|path| imports_one(path) == Some(true)).collect();
        newest = found.into_iter().take(most - affected.len()).collect();
        affected.extend(&newest);
    }
    affected
}

/// The functions of a file, without the callbacks that are only a part of another.
fn utilities(module: &Arc<Module>) -> Vec<Candidate> {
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
    module.functions().filter(stands_alone).map(|target| Candidate::new(module, target)).collect()
}

fn text(candidate: &Candidate) -> &str {
    &candidate.module.text[candidate.range().indexes()]
}

/// Matches by file, name and text, then by less and less of that, and last by likeness.
fn pair_up(old: Vec<Candidate>, mut new: Vec<Candidate>) -> Vec<(Candidate, Candidate)> {
    let (mut old, mut pairs): (Vec<Option<Candidate>>, _) = (old.into_iter().map(Some).collect(), Vec::new());
    let place = |candidate: &Candidate| {
        let module = &candidate.module;
        format!("{}\0{}\0{}", module.path, module.dotted_name(&candidate.target), candidate.name())
    };
    type Key<'a> = &'a dyn Fn(&Candidate) -> Option<String>;
    let keys: [Key; 3] = [
        &|candidate| Some(format!("{}\0{}", place(candidate), text(candidate))),
        // A minifier hands out its short names anew each time.
        &|candidate| (candidate.name().len() > 2 || !candidate.module.is_generated()).then(|| place(candidate)),
        &|candidate| Some(text(candidate).into()),
    ];
    for key in keys {
        let mut waiting: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, key) in
            old.iter().enumerate().rev().filter_map(|(index, earlier)| Some((index, key(earlier.as_ref()?)?)))
        {
            waiting.entry(key).or_default().push(index);
        }
        new.retain(|later| {
            let earlier = key(later).and_then(|key| old[waiting.get_mut(&key)?.pop()?].take());
            earlier.map(|earlier| pairs.push((earlier, later.clone()))).is_none()
        });
    }
    let mut scored = Vec::new();
    for (later_index, later) in new.iter().enumerate().take(300) {
        let likeness = Likeness::new(later.module.tokens(&later.target), &later.name());
        for (index, earlier) in
            old.iter().enumerate().filter_map(|(index, earlier)| Some((index, earlier.as_ref()?))).take(300)
        {
            let score =
                Scorer::with(|scorer| likeness.of_function(scorer.read(earlier.module.tokens(&earlier.target))));
            let bonus = match earlier.name() {
                name if name != later.name() => 0.0,
                name if name == "default" || name.starts_with('(') => RENAMED / 2.0,
                _ => RENAMED,
            };
            scored.extend(Some((score + bonus, index, later_index)).filter(|(score, ..)| *score >= RENAMED));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut new: Vec<Option<Candidate>> = new.into_iter().map(Some).collect();
    for (_, index, later_index) in scored {
        if old[index].is_some() && new[later_index].is_some() {
            pairs.extend(old[index].take().zip(new[later_index].take()));
        }
    }
    pairs
}

fn compare(before: &Project, after: &Project, (earlier, later): (Candidate, Candidate)) -> Option<Change> {
    let is_edited = text(&earlier) != text(&later);
    let reach = if is_edited || later.module.text.len() < LARGE_FILE { Reach::Full } else { Reach::Closed };
    let (old, new) = (earlier.slice(before, reach).ok(), later.slice(after, reach).ok());
    let is_changed = old.as_ref().zip(new.as_ref()).map_or(is_edited, |(old, new)| !is_same_code(&old.code, &new.code));
    is_changed.then(|| Change {
        before: earlier,
        after: later,
        is_edited,
        pieces: new.map(|slice| slice.pieces).unwrap_or_default(),
    })
}

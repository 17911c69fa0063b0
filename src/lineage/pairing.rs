//! Pairs the things of an earlier version with those of a later one.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::syntax::{Candidate, Likeness, Scorer};

/// From this likeness, a function that has gone and one that is new are the same under another name.
const RENAMED: f32 = 0.5;

/// Likeness is scored for every pair, so only this many of each side take part.
const MOST_SCORED: usize = 300;

/// Takes the things with equal keys out of both lists, in order, each once. One with no key stays.
pub fn pair_off<Old, New, Key: Eq + Hash>(
    old: &mut Vec<Old>,
    new: &mut Vec<New>,
    old_key: impl Fn(&Old) -> Option<Key>,
    new_key: impl Fn(&New) -> Option<Key>,
) -> Vec<(Old, New)> {
    let mut waiting: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
    for (index, earlier) in old.iter().enumerate().rev() {
        if let Some(key) = old_key(earlier) {
            waiting.entry(key).or_default().push(index);
        }
    }
    let mut unpaired: Vec<Option<Old>> = old.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    for later in std::mem::take(new) {
        match new_key(&later).and_then(|key| unpaired[waiting.get_mut(&key)?.pop()?].take()) {
            Some(earlier) => pairs.push((earlier, later)),
            None => new.push(later),
        }
    }
    old.extend(unpaired.into_iter().flatten());
    pairs
}

pub(super) fn text(candidate: &Candidate) -> &str {
    &candidate.module.text[candidate.range().indexes()]
}

/// Matches by file, name and text, then by less and less of that, and last by likeness.
/// What is left in `old` is gone, and what is left in `new` is new.
pub(super) fn pair_functions(old: &mut Vec<Candidate>, new: &mut Vec<Candidate>) -> Vec<(Candidate, Candidate)> {
    let mut pairs = Vec::new();
    for key in [place_and_text, lasting_place, |candidate: &Candidate| Some(text(candidate).into())] {
        pairs.extend(pair_off(old, new, key, key));
    }
    let mut scored = Vec::new();
    for (later_index, later) in new.iter().enumerate().take(MOST_SCORED) {
        let likeness = Likeness::new(later.module.tokens(&later.target), &later.name());
        for (index, earlier) in old.iter().enumerate().take(MOST_SCORED) {
            let tokens = earlier.module.tokens(&earlier.target);
            let score = likeness.of_function(Scorer::default().read(tokens)) + name_bonus(earlier, later);
            if score >= RENAMED {
                scored.push((score, index, later_index));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut unpaired: Vec<Option<Candidate>> = old.drain(..).map(Some).collect();
    let mut unpaired_new: Vec<Option<Candidate>> = new.drain(..).map(Some).collect();
    for (_, index, later_index) in scored {
        if unpaired[index].is_some() && unpaired_new[later_index].is_some() {
            pairs.extend(unpaired[index].take().zip(unpaired_new[later_index].take()));
        }
    }
    old.extend(unpaired.into_iter().flatten());
    new.extend(unpaired_new.into_iter().flatten());
    pairs
}

fn place(candidate: &Candidate) -> String {
    let module = &candidate.module;
    format!("{}\0{}\0{}", module.path, module.dotted_name(&candidate.target), candidate.name())
}

fn place_and_text(candidate: &Candidate) -> Option<String> {
    Some(format!("{}\0{}", place(candidate), text(candidate)))
}

/// A minifier hands out its short names anew each time.
fn lasting_place(candidate: &Candidate) -> Option<String> {
    (candidate.name().len() > 2 || !candidate.module.is_generated()).then(|| place(candidate))
}

/// A shared name is enough by itself, unless many functions go by it.
fn name_bonus(earlier: &Candidate, later: &Candidate) -> f32 {
    let name = earlier.name();
    if name != later.name() {
        0.0
    } else if name == "default" || name.starts_with('(') {
        RENAMED / 2.0
    } else {
        RENAMED
    }
}

//! Searches the head of a change for the known bugs that it brings in, and for copies of the functions that it changes.

use anyhow::Result;
use serde::Serialize;

use super::behaviour::Changed;
use super::{Place, Reviewer};
use crate::audit::witnesses::Named;
use crate::discover::{Fleet, Options, Probe, Query, Search, discover};
use crate::lineage::pair_off;
use crate::proof::Contrast;
use crate::syntax::Project;
use crate::witness::Witness;

/// Copies are looked for of this many changed functions.
const MOST_SOURCES: usize = 50;

/// A function that fails a witness as the buggy source did.
#[derive(Serialize)]
pub struct BuggyCopy {
    #[serde(flatten)]
    pub place: Place,
    /// The witness's name, or the changed function's.
    pub of: String,
    /// It also differs on a control.
    pub call: String,
    pub actual: String,
    pub expected: String,
}

/// The known bugs that are new, and the unchanged twins.
pub fn find(
    reviewer: &Reviewer,
    before: Project,
    after: Project,
    changed: &[Changed],
) -> Result<(Vec<BuggyCopy>, Vec<BuggyCopy>)> {
    let known = reviewer.witnesses;
    let fixes = changed.iter().filter_map(|changed| Some((&changed.place.function, changed.witness.as_deref()?)));
    let fixes: Vec<(&String, &Witness)> = fixes.take(MOST_SOURCES).collect();
    let mut found =
        search(reviewer, after, known.iter().map(|named| &named.witness).chain(fixes.iter().map(|fix| fix.1)))?;
    let twins = found.split_off(known.len());

    let suspects: Vec<(&Named, Vec<Probe>)> =
        known.iter().zip(found).filter(|(_, probes)| !probes.is_empty()).collect();
    let earlier = search(reviewer, before, suspects.iter().map(|(named, _)| &named.witness))?;
    let mut bugs = Vec::new();
    for ((named, now), earlier) in suspects.into_iter().zip(earlier) {
        bugs.extend(newcomers(now, earlier).iter().filter_map(|probe| BuggyCopy::of(probe, &named.name)));
    }

    let mut copies: Vec<BuggyCopy> = Vec::new();
    for ((function, _), probes) in fixes.iter().zip(twins) {
        for copy in probes.iter().filter_map(|probe| BuggyCopy::of(probe, function)) {
            let mut shown = copies.iter().map(|copy| &copy.place).chain(changed.iter().map(|changed| &changed.place));
            if !shown.any(|place| *place == copy.place) {
                copies.push(copy);
            }
        }
    }
    Ok((bugs, copies))
}

/// For each witness, the written functions that have its bug.
fn search<'a>(
    reviewer: &Reviewer,
    project: Project,
    witnesses: impl Iterator<Item = &'a Witness>,
) -> Result<Vec<Vec<Probe>>> {
    let queries: Vec<Query> = witnesses.map(Query::new).collect();
    if queries.is_empty() {
        return Ok(Vec::new());
    }
    let mut fleet = Fleet::default();
    fleet.projects.push(project);
    fleet.cache = reviewer.cache.clone();
    let has_bug = |probe: &Probe| probe.judgement.is_same_bug() && probe.wraps.is_none();
    let discoveries = discover(&Search::new(reviewer.engine, &queries, Options::default()), &fleet, None, &())?;
    Ok(discoveries.into_iter().map(|discovery| discovery.probes.into_iter().filter(has_bug).collect()).collect())
}

/// Those that were not there before, in the same place, or else moved or renamed.
fn newcomers(mut now: Vec<Probe>, mut earlier: Vec<Probe>) -> Vec<Probe> {
    // Whether the file, the name and the group of twins must be the same.
    for (by_file, by_name, by_group) in
        [(true, true, true), (true, true, false), (false, true, true), (false, false, true)]
    {
        let key = |probe: &Probe| {
            let Probe { file, function, group, .. } = probe;
            Some((by_file.then(|| file.clone()), by_name.then(|| function.clone()), by_group.then(|| group.clone())))
        };
        pair_off(&mut earlier, &mut now, key, key);
    }
    now
}

impl BuggyCopy {
    fn of(probe: &Probe, name: &str) -> Option<BuggyCopy> {
        let shown = probe.judgement.evidence()?;
        let Contrast { call, before: actual, after: expected, .. } =
            Contrast::new(&probe.function, &shown.case.input(), &shown.actual.to_string(), &shown.case.expectation());
        Some(BuggyCopy {
            place: Place { file: probe.file.clone(), line: probe.line, function: probe.function.clone() },
            of: name.into(),
            call,
            actual,
            expected,
        })
    }
}

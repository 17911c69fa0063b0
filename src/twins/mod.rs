//! Groups the functions that do one job however they are written, and finds the inputs on which they disagree.
//!
//! Each slice of the index is run on fixed *batteries* of inputs. Its results give it a *purpose*, and equal purposes
//! make a group, so no two functions are ever compared. Its results on *edges* are read for their *substance*.

mod batteries;
mod edges;
mod folding;
mod group;
mod purpose;
mod record;
mod sampling;
mod substance;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use group::{Disagreement, Twin, TwinAnswer, TwinGroup, TwinPlace};

use crate::discover::fleet::Survey;
use crate::discover::{Fleet, Problem, Progress, Skip};
use crate::engine::Engine;
use folding::Placed;
use purpose::Purpose;
use record::FileJobs;
use sampling::Sampler;

#[derive(Serialize)]
pub struct Twins {
    /// The largest first.
    pub groups: Vec<TwinGroup>,
    pub summary: TwinTotals,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TwinTotals {
    pub repos: usize,
    pub files: usize,
    /// It equals `functions_run` plus those of `not_run`.
    pub functions: usize,
    pub functions_run: usize,
    /// The pieces of inline code that were run too.
    pub inline_run: usize,
    pub not_run: BTreeMap<Skip, usize>,
    /// With those past the limit.
    pub groups: usize,
    pub problems: Vec<Problem>,
}

/// `limit` caps the groups that are given.
pub fn find(engine: &Engine, fleet: &Fleet, limit: Option<usize>, progress: &dyn Progress) -> Result<Twins> {
    let sampler = Sampler::new(engine);
    let name = format!("twins within {:?}", engine.limits);
    let mut survey = fleet.survey(&name, progress, |files| record::of_files(&sampler, files))?;
    // A folder may be named beside one that holds it, and no function is its own twin.
    let mut paths = FxHashSet::default();
    survey.files.retain(|file| paths.insert(file.repo.join(file.path)));
    let mut groups = members_by_purpose(&survey);
    groups.sort_by_key(|members| Reverse(members.len()));
    let summary = TwinTotals { groups: groups.len(), ..totals(&survey) };
    Ok(Twins { groups: groups.into_iter().take(limit.unwrap_or(usize::MAX)).map(TwinGroup::of).collect(), summary })
}

/// The members of each group, with their wrappers.
fn members_by_purpose<'a>(survey: &'a Survey<FileJobs>) -> Vec<Vec<(Placed<'a>, Vec<Placed<'a>>)>> {
    let (mut files_with, mut named) = (FxHashMap::<&Purpose, usize>::default(), FxHashSet::default());
    for file in &survey.files {
        let workers = &file.result.workers;
        named.extend(workers.iter().filter(|it| it.is_named_function()).map(|it| &it.behaviour.purpose));
        for purpose in workers.iter().map(|it| &it.behaviour.purpose).collect::<FxHashSet<_>>() {
            *files_with.entry(purpose).or_default() += 1;
        }
    }
    let mut buckets: BTreeMap<&Purpose, Vec<Placed>> = BTreeMap::new();
    for file in &survey.files {
        for placed in folding::without_parts(file, |purpose| files_with[purpose] > 1 && named.contains(purpose)) {
            buckets.entry(placed.purpose()).or_default().push(placed);
        }
    }
    buckets.retain(|purpose, _| purpose.needs_no_named_function() || named.contains(purpose));
    let fold = |bucket: Vec<Placed<'a>>| -> Vec<_> {
        bucket.chunk_by(|a, b| a.file.repo == b.file.repo).flat_map(folding::fold_wrappers).collect()
    };
    buckets.into_values().map(fold).filter(|members| members.len() > 1).collect()
}

fn totals(survey: &Survey<FileJobs>) -> TwinTotals {
    let mut totals = TwinTotals { repos: survey.repos, problems: survey.problems.clone(), ..TwinTotals::default() };
    for file in &survey.files {
        totals.files += 1;
        totals.functions_run += file.result.functions_run;
        totals.inline_run += file.result.inline_run;
        for (&reason, functions) in &file.result.not_run {
            *totals.not_run.entry(reason).or_default() += functions;
        }
    }
    totals.functions = totals.functions_run + totals.not_run.values().sum::<usize>();
    totals
}

//! Counts each piece of work once: a part goes into the code around it, and a wrapper into what it wraps.

use rustc_hash::FxHashMap;

use super::purpose::Purpose;
use super::record::{FileJobs, Worker};
use super::substance::Substance;
use crate::discover::fleet::SurveyedFile;
use crate::syntax::Range;

/// A worker in its file.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub file: &'a SurveyedFile<'a, FileJobs>,
    pub worker: &'a Worker,
}

impl<'a> Placed<'a> {
    pub fn purpose(&self) -> &'a Purpose {
        &self.worker.behaviour.purpose
    }

    /// The other code that it runs, each with its file.
    fn helpers(&self) -> impl Iterator<Item = (&'a str, Range)> {
        let own = self.file.path;
        self.worker.helpers.iter().map(move |(file, range)| (file.as_deref().unwrap_or(own), *range))
    }

    fn substances(&self) -> Vec<Option<&'a Substance>> {
        self.worker.behaviour.on_edges.iter().map(|result| Some(&result.as_ref()?.substance)).collect()
    }

    fn weight(&self) -> usize {
        self.worker.range.len() + self.helpers().map(|(_, range)| range.len()).sum::<usize>()
    }
}

/// The workers of a file, without inline code that is only a step of a job that others do too.
pub fn without_parts<'a>(
    file: &'a SurveyedFile<'a, FileJobs>,
    is_shared: impl Fn(&Purpose) -> bool,
) -> impl Iterator<Item = Placed<'a>> {
    let mut workers: Vec<&Worker> = file.result.workers.iter().collect();
    workers.sort_by_key(|worker| (worker.range.start, std::cmp::Reverse(worker.range.end), worker.is_inline));
    let mut around: Vec<&Worker> = Vec::new();
    workers.retain(|worker| {
        around.retain(|outer| outer.range.end > worker.range.start);
        let purpose = &worker.behaviour.purpose;
        let is_step_of = |outer: &&Worker| {
            let outer_purpose = &outer.behaviour.purpose;
            let outranks_it = outer_purpose.is_recognised() || !purpose.is_recognised() && is_shared(outer_purpose);
            outer_purpose == purpose || outranks_it && outer.range.contains(worker.range)
        };
        let is_part = worker.is_inline && around.iter().any(is_step_of);
        if !is_part {
            around.push(worker);
        }
        !is_part
    });
    workers.into_iter().map(move |worker| Placed { file, worker })
}

/// Of the workers with one purpose in one repository: those that do the work, each with the functions that wrap it.
pub fn fold_wrappers<'a>(all: &[Placed<'a>]) -> Vec<(Placed<'a>, Vec<Placed<'a>>)> {
    let mut by_file: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    all.iter().enumerate().for_each(|(at, placed)| by_file.entry(placed.file.path).or_default().push(at));
    // The lightest first, so that what is wrapped is settled before its wrappers.
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(|&at| (all[at].weight(), all[at].worker.is_inline));
    let mut cores: Vec<Option<usize>> = vec![None; all.len()];
    let mut users_of_helpers: FxHashMap<_, usize> = FxHashMap::default();
    for at in order {
        let placed = all[at];
        let within = |(file, range): (&str, Range)| {
            let others = by_file.get(file)?.iter().filter(|&&other| range.contains(all[other].worker.range));
            others.filter_map(|&other| cores[other]).next()
        };
        let wrapped = placed.helpers().chain([(placed.file.path, placed.worker.range)]).find_map(within);
        // What does the work may take other arguments, and so be no member. Its callers still count once,
        // unless they disagree: a large table of labels does none of the work.
        let largest = placed.helpers().max_by_key(|(_, range)| range.len());
        let engine = largest.filter(|(_, range)| range.len() > placed.worker.range.len());
        let fellow = engine.map(|(file, range)| {
            *users_of_helpers.entry((file, range.start, placed.substances())).or_insert(wrapped.unwrap_or(at))
        });
        cores[at] = wrapped.or(fellow).or(Some(at));
    }
    let mut wrappers: Vec<Vec<Placed>> = vec![Vec::new(); all.len()];
    for (at, core) in cores.iter().flatten().enumerate().filter(|(at, core)| at != *core && !all[*at].worker.is_inline)
    {
        wrappers[*core].push(all[at]);
    }
    let with_wrappers = all.iter().copied().zip(wrappers).enumerate();
    with_wrappers.filter(|(at, _)| cores[*at] == Some(*at)).map(|(_, member)| member).collect()
}

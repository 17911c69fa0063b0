//! The funnel: fit, slice, triage, then the real probe. A file is parsed once for all witnesses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fit::CallShape;
use super::idlers::is_met_by_idler;
use super::triage::{Triage, TriageEntry, Triaged};
use super::{Counts, NotRun, Probe, Query, Skip, pasted};
use crate::engine::Engine;
use crate::packages;
use crate::syntax::{
    Candidate, Import, Module, Position, Positions, Project, Reach, Scorer, Slice, Target, Unsliceable,
};
use crate::witness::{Judge, Verdict};

/// Slices are triaged in batches of this many, which may span files.
const BATCH: usize = 256;

/// From this score, code has more in common with the source than being a wrapper.
const KINDRED: f32 = 0.35;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Options {
    /// Run everything that can be sliced, each in isolates of its own.
    pub exhaustive: bool,
    /// Report every function that was run, and so run each for real.
    pub all: bool,
    pub min_score: Option<f32>,
    /// Name each function that was not run, besides counting it.
    pub names_not_run: bool,
}

/// What one file came to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Examined {
    /// One for each query.
    pub findings: Vec<Findings>,
    /// Every import that was looked up. If there is none, the result depends on the file's content alone.
    pub imports: Vec<Import>,
    /// The result depends on which files the project has.
    pub searched_project: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    /// Not yet placed in a repository.
    pub probes: Vec<Probe>,
    pub counts: Counts,
    /// Without their repository and file, and only with [`Options::names_not_run`].
    pub not_run: Vec<NotRun>,
    /// The offsets of the functions that hit a limit or read the clock, whose results are not facts to remember.
    pub circumstantial: BTreeSet<u32>,
}

/// Says whether a function, by its score and offset, may be run.
pub type Admit<'a> = &'a dyn Fn(f32, u32) -> bool;

/// A file to examine.
pub struct Subject<'a> {
    pub project: &'a Project,
    pub module: &'a Arc<Module>,
    /// Only the functions at these offsets are examined.
    pub chosen: &'a dyn Fn(u32) -> bool,
    /// Only those that it lets through are run.
    pub admit: Option<Admit<'a>>,
}

pub struct Search<'a> {
    pub queries: &'a [Query<'a>],
    pub engine: &'a Engine,
    pub options: Options,
    judges: Vec<Judge<'a>>,
    triage: Triage<'a>,
    /// For each query, once it is known; see [`is_met_by_idler`].
    needs_kinship: Vec<OnceLock<bool>>,
}

/// What a function gets before it may be discarded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    SmallSlice,
    FullSlice,
    /// It resembles the source, so it is probed without triage, and listed whatever comes of that.
    Probe,
}

/// A function that is worth running for some queries, all of whose sources it resembles or none.
struct Shortlisted {
    candidate: Candidate,
    queries: Vec<usize>,
    resembles: bool,
    /// One for each instance; none if it is not to be triaged.
    slices: Vec<Slice>,
    reach: Reach,
}

impl Shortlisted {
    /// Whether its calls stopped at code that was left out only to keep its slices small.
    fn was_cut_too_short(&self, triaged: &Triaged) -> bool {
        self.reach == Reach::Cheap
            && matches!(triaged, Triaged::Unmet(need) if self.slices.iter().any(|slice| slice.left_out.contains(need)))
    }
}

impl<'a> Search<'a> {
    pub fn new(engine: &'a Engine, queries: &'a [Query<'a>], options: Options) -> Search<'a> {
        let judges = queries
            .iter()
            .map(|query| {
                Judge::new(engine, &query.witness.cases)
                    .in_own_terms(&query.study)
                    .in_bulk()
                    .stopping_early(!options.all)
                    .scouting(!options.all && !options.exhaustive)
            })
            .collect();
        let needs_kinship = vec![OnceLock::new(); queries.len()];
        Search { queries, engine, options, judges, triage: Triage::new(engine, queries), needs_kinship }
    }

    /// Examines only the functions whose offsets are `chosen`, and runs only those that `admit` lets through.
    pub fn examine_where(
        &self,
        project: &Project,
        module: &Arc<Module>,
        chosen: &dyn Fn(u32) -> bool,
        admit: Option<Admit>,
    ) -> Result<Examined> {
        Ok(self.examine_all(&[Subject { project, module, chosen, admit }])?.remove(0))
    }

    /// Most files have only a few functions to run, and waking a worker for each file would cost as much as they do.
    pub fn examine_all(&self, subjects: &[Subject]) -> Result<Vec<Examined>> {
        let mut passes: Vec<Pass> = subjects.iter().map(|subject| Pass::new(self, subject)).collect();
        let wants_classes = self.queries.iter().any(|query| query.signature.uses_instance);
        let mut waiting = 0;
        for (at, Subject { module, chosen, .. }) in subjects.iter().enumerate() {
            let classes = wants_classes.then(|| module.classes()).into_iter().flatten();
            let inlines = module.inlines_where(&|tokens| self.queries.iter().any(|query| query.may_be_inline(tokens)));
            let targets = module.functions().chain(classes).chain(inlines);
            for target in targets.filter(|target| chosen(module.range(target).start)) {
                waiting += passes[at].consider(&target);
                if waiting >= BATCH {
                    self.run_waiting(&mut passes)?;
                    waiting = 0;
                }
            }
        }
        self.run_waiting(&mut passes)?;
        passes.into_iter().zip(subjects).map(|(pass, subject)| pass.finish(subject.chosen)).collect()
    }

    /// Runs the shortlisted functions of all the files, and then those that earn a second try.
    fn run_waiting(&self, passes: &mut [Pass]) -> Result<()> {
        while passes.iter().any(|pass| !pass.waiting.is_empty()) {
            let entries: Vec<TriageEntry> = (passes.iter().flat_map(|pass| &pass.waiting))
                .flat_map(|function| function.slices.iter().map(|slice| (slice, &function.queries[..])))
                .collect();
            let results = self.triage.run(&entries)?;
            let mut results = &results[..];
            for pass in passes.iter_mut() {
                for function in std::mem::take(&mut pass.waiting) {
                    pass.follow_up(&function, results.split_off(..function.slices.len()).unwrap_or_default())?;
                }
            }
        }
        Ok(())
    }
}

/// One file on its way through the funnel.
struct Pass<'a> {
    search: &'a Search<'a>,
    project: &'a Project,
    module: &'a Arc<Module>,
    admit: Option<Admit<'a>>,
    scorer: Scorer,
    positions: Positions<'a>,
    /// The functions that are yet to be run.
    waiting: Vec<Shortlisted>,
    examined: Examined,
}

impl<'a> Pass<'a> {
    fn new(search: &'a Search<'a>, &Subject { project, module, admit, .. }: &Subject<'a>) -> Pass<'a> {
        let examined = Examined { findings: vec![Findings::default(); search.queries.len()], ..Examined::default() };
        let (scorer, positions) = (Scorer::default(), Positions::new(&module.text));
        Pass { search, project, module, admit, scorer, positions, waiting: Vec::new(), examined }
    }

    /// Shortlists a function or counts it as not probed. Returns how many entries it adds to the shortlist.
    fn consider(&mut self, target: &Target) -> usize {
        let before = self.waiting.len();
        // Apart, so that a witness's results do not depend on which others are searched for with it.
        for (effort, queries) in self.sift(target) {
            let function = self.shortlist(target, queries, effort);
            self.waiting.extend(function);
        }
        self.waiting.len() - before
    }

    fn finish(mut self, chosen: &dyn Fn(u32) -> bool) -> Result<Examined> {
        let Search { queries, judges, options, .. } = self.search;
        // Under a limit, a function may lack a verdict only because it was not let through.
        if self.admit.is_none() && options.min_score.is_none() {
            for (index, Findings { probes, .. }) in self.examined.findings.iter_mut().enumerate() {
                let unjudged = pasted::unjudged(self.module, &queries[index], &judges[index], probes)?;
                probes.extend(unjudged.into_iter().filter(|probe| chosen(probe.evidence.pieces[0].range.start)));
            }
        }
        Ok(self.examined)
    }

    fn skip(&mut self, query: usize, target: &Target, reason: Skip, detail: Option<&str>) {
        let findings = &mut self.examined.findings[query];
        findings.counts.skip(reason, 1);
        if self.search.options.names_not_run {
            let Position { line, column } = self.positions.of(self.module.range(target).start);
            let (function, detail) = (self.module.name(target), detail.map(String::from));
            let (repo, file) = Default::default();
            findings.not_run.push(NotRun { repo, file, line, column, function, reason, detail });
        }
    }

    /// The queries that a function may be a copy for, by the effort that it is worth to each.
    fn sift(&mut self, target: &Target) -> BTreeMap<Effort, Vec<usize>> {
        let mut by_effort: BTreeMap<Effort, Vec<usize>> = BTreeMap::new();
        for (index, query) in self.search.queries.iter().enumerate() {
            match self.effort_for(target, query) {
                Ok(Some(effort)) => by_effort.entry(effort).or_default().push(index),
                Ok(None) => {}
                Err(reason) => self.skip(index, target, reason, None),
            }
        }
        by_effort
    }

    /// `None` for inline code that does not count as a function, and for a class where no instance is used.
    fn effort_for(&mut self, target: &Target, query: &Query) -> Result<Option<Effort>, Skip> {
        let (module, exhaustive) = (self.module, self.search.options.exhaustive);
        match *target {
            _ if !query.signature.uses_instance && module.is_class(target) => return Ok(None),
            // A method that returns `this` hands out an instance too, but the copy is its class.
            _ if query.signature.uses_instance && module.returns_this(target) => return Err(Skip::ReturnType),
            Target::Function(_) if query.resembles(module, target, &mut self.scorer) => return Ok(Some(Effort::Probe)),
            Target::Function(_) if exhaustive => {}
            Target::Function(id) => query.admits_function(module, id, &mut self.scorer)?,
            _ if query.admits_inline(module, target, &mut self.scorer) => {}
            _ => return Ok(None),
        }
        // Only a full slice looks in other files for the calls of a factory, and that is too slow for every closure.
        let may_need_callers = !module.is_generated() && module.is_made_by_factory(target);
        let is_worth_full = exhaustive || may_need_callers && query.is_akin(module, target, &mut self.scorer);
        Ok(Some(if is_worth_full { Effort::FullSlice } else { Effort::SmallSlice }))
    }

    fn keep_if(&mut self, queries: &mut Vec<usize>, target: &Target, reason: Skip, admit: Admit) {
        queries.retain(|&query| {
            let score = self.search.queries[query].score(self.module, target, &mut self.scorer);
            let is_kept = admit(score, self.module.range(target).start);
            if !is_kept {
                self.skip(query, target, reason, None);
            }
            is_kept
        });
    }

    fn shortlist(&mut self, target: &Target, mut queries: Vec<usize>, effort: Effort) -> Option<Shortlisted> {
        let Options { exhaustive, all, min_score, .. } = self.search.options;
        if let Some(lowest) = min_score {
            self.keep_if(&mut queries, target, Skip::BelowMinScore, &|score, _| score >= lowest);
        }
        if queries.is_empty() {
            return None;
        }
        let candidate = Candidate::new(self.module, target.clone());
        let mut function = match effort {
            Effort::SmallSlice if self.module.is_generated() => self.with_slices(candidate, queries, Reach::Closed)?,
            Effort::SmallSlice => self.with_slices(candidate, queries, Reach::Cheap)?,
            Effort::FullSlice => self.with_slices(candidate, queries, Reach::Full)?,
            Effort::Probe => {
                Shortlisted { candidate, queries, resembles: true, slices: Vec::new(), reach: Reach::Full }
            }
        };
        if exhaustive || all {
            function.slices.clear();
        }
        if let Some(admit) = self.admit {
            self.keep_if(&mut function.queries, target, Skip::OverLimit, admit);
        }
        (!function.queries.is_empty()).then_some(function)
    }

    /// Slices a function that does not resemble the source, or else counts it as not probed.
    fn with_slices(&mut self, candidate: Candidate, queries: Vec<usize>, reach: Reach) -> Option<Shortlisted> {
        let mut slices = self.slices(&candidate, reach);
        if reach == Reach::Cheap && matches!(slices, Err(Unsliceable::TooLarge)) {
            slices = self.slices(&candidate, Reach::Near);
        }
        let (reason, detail) = match slices {
            Ok(slices) => return Some(Shortlisted { candidate, queries, resembles: false, slices, reach }),
            Err(Unsliceable::TooLarge) => (Skip::SliceTooLarge, None),
            Err(Unsliceable::Unmet(need)) => (Skip::UnmetNeeds, Some(need)),
        };
        queries.into_iter().for_each(|query| self.skip(query, &candidate.target, reason, detail.as_deref()));
        None
    }

    fn slices(&mut self, candidate: &Candidate, reach: Reach) -> Result<Vec<Slice>, Unsliceable> {
        let imports = &mut self.examined.imports;
        let first = candidate.slice_noting(self.project, reach, imports)?;
        let others = first
            .instances
            .iter()
            .skip(1)
            .map(|instance| Candidate { instance: Some(instance.clone()), ..candidate.clone() });
        let mut slices: Vec<Slice> =
            others.filter_map(|other| other.slice_noting(self.project, reach, imports).ok()).collect();
        self.examined.searched_project |= first.searched_project;
        slices.insert(0, first);
        Ok(slices)
    }

    /// Acts on what triage made of each of a function's slices.
    fn follow_up(&mut self, function: &Shortlisted, results: &[Vec<Triaged>]) -> Result<()> {
        let (mut again, mut wanting_more) = (Vec::new(), Vec::new());
        for (at, &query) in function.queries.iter().enumerate() {
            let triaged = results.iter().map(|instance| &instance[at]).max().unwrap_or(&Triaged::Related);
            if function.was_cut_too_short(triaged) && self.deserves_more_room(&function.candidate.target, query) {
                wanting_more.push(query);
            } else if self.deserves_packages(function, query, triaged) {
                again.extend(self.with_slices(function.candidate.clone(), vec![query], Reach::Full));
            } else {
                self.conclude(function, query, triaged)?;
            }
        }
        if !wanting_more.is_empty() {
            again.extend(self.with_slices(function.candidate.clone(), wanting_more, Reach::Roomy));
        }
        self.waiting.append(&mut again);
        Ok(())
    }

    /// Larger slices for all that ask would triple the code to compile. Most of those functions only pass their
    /// argument on, to helpers that are searched themselves. Short wrappers are akin to any source, so that is not enough.
    fn deserves_more_room(&mut self, target: &Target, query: usize) -> bool {
        let outline = &self.module.outline;
        let does_work =
            matches!(*target, Target::Function(id) if CallShape::of(outline, id, false).takes_argument_apart());
        let query = &self.search.queries[query];
        does_work
            || query.shares_a_property(self.module, target) && query.is_akin(self.module, target, &mut self.scorer)
    }

    /// Whether it has something in common with the source, and its calls stopped at a package that may be fetched.
    fn deserves_packages(&mut self, function: &Shortlisted, query: usize, triaged: &Triaged) -> bool {
        packages::store().is_some()
            && function.reach != Reach::Full
            && matches!(triaged, Triaged::Unmet(need) if need.ends_with(packages::NOT_INSTALLED))
            && self.search.queries[query].is_akin(self.module, &function.candidate.target, &mut self.scorer)
    }

    fn conclude(&mut self, function: &Shortlisted, query: usize, triaged: &Triaged) -> Result<()> {
        let (target, study) = (&function.candidate.target, &self.search.queries[query].study);
        match triaged {
            Triaged::Unmet(need) => self.skip(query, target, Skip::UnmetNeeds, Some(need)),
            Triaged::Unrelated if function.slices.iter().any(|slice| study.may_escape_triage(&slice.code)) => {
                self.probe(function, query)?
            }
            Triaged::Unrelated => self.examined.findings[query].counts.probe(1),
            Triaged::OutOfTurns => self.skip(query, target, Skip::TriageLimit, Some("it loops or recurses too long")),
            Triaged::HitLimit(limit) => {
                self.skip(query, target, Skip::TriageLimit, Some(limit));
                self.examined.findings[query].circumstantial.insert(function.candidate.range().start);
            }
            Triaged::Related => self.probe(function, query)?,
        }
        Ok(())
    }

    /// Whether it acts like the source only because the bug leaves the source doing nothing of its own.
    fn is_mere_wrapper(&mut self, candidate: &Candidate, index: usize) -> bool {
        let (search, query) = (self.search, &self.search.queries[index]);
        *search.needs_kinship[index].get_or_init(|| is_met_by_idler(search.engine, &query.witness.cases))
            && query.score(self.module, &candidate.target, &mut self.scorer) < KINDRED
    }

    fn probe(&mut self, Shortlisted { candidate, resembles, .. }: &Shortlisted, query: usize) -> Result<()> {
        let judge = &self.search.judges[query];
        let judged = judge.judge(self.project, candidate, *resembles)?;
        for import in &judged.imports {
            if !self.examined.imports.contains(import) {
                self.examined.imports.push(import.clone());
            }
        }
        self.examined.searched_project |= judged.slice.as_ref().is_some_and(|slice| slice.searched_project);

        let (judgement, start) = (&judged.judgement, candidate.range().start);
        if judgement.is_copy() && !resembles && !self.search.options.all && self.is_mere_wrapper(candidate, query) {
            self.examined.findings[query].counts.probe(1);
            return Ok(());
        }
        let passes_a_control = judgement.verdict == Verdict::Inconclusive && judgement.passed_controls() > 0;
        let is_reported = self.search.options.all || *resembles || judgement.is_copy() || passes_a_control;
        // A bundle is too slow to parse again for an unrelated function that merely reads the clock.
        if judged.hit_limit || judged.is_volatile && (is_reported || !self.module.is_generated()) {
            self.examined.findings[query].circumstantial.insert(start);
        }
        if !is_reported && judgement.cases.iter().all(|result| result.actual.stop().is_some()) {
            let reason = if judged.hit_limit { Skip::TriageLimit } else { Skip::UnmetNeeds };
            self.skip(query, &candidate.target, reason, judgement.reason.as_deref());
            return Ok(());
        }
        let findings = &mut self.examined.findings[query];
        findings.counts.probe(1);
        if is_reported {
            let score = self.search.queries[query].score(self.module, &candidate.target, &mut self.scorer);
            findings.probes.push(Probe::new(candidate, self.positions.of(start), score, judge, judged)?);
        }
        Ok(())
    }
}

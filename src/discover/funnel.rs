//! The funnel: fit, slice, triage, then the real probe. A file is parsed once for all witnesses.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::card::{Card, inputs_of, variants_of};
use super::cutting::{Dependencies, cut, smallest_reach};
use super::idlers::is_met_by_idler;
use super::query::Effort;
use super::triage::{BATCH, Triage, TriageEntry, Triaged};
use super::{Chosen, Counts, NotRun, Probe, Query, Skip, pasted};
use crate::engine::Engine;
use crate::packages;
use crate::syntax::{Candidate, Module, Position, Positions, Project, Range, Reach, Scorer, Slice, Target};
use crate::witness::{Judge, Judged, Judgement, Verdict, names_same_job};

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

impl Options {
    /// Whether nothing is asked for that needs a look at every function.
    pub(super) fn are_usual(&self) -> bool {
        matches!(self, Options { exhaustive: false, all: false, min_score: None, names_not_run: false })
    }
}

/// What one file came to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Examined {
    /// One for each query.
    pub findings: Vec<Findings>,
    pub dependencies: Dependencies,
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
    /// For each query.
    pub chosen: &'a [Chosen],
    /// Only the functions that it lets through are run.
    pub admit: Option<Admit<'a>>,
}

pub struct Search<'a> {
    pub queries: &'a [Query<'a>],
    pub engine: &'a Engine,
    pub options: Options,
    pub(super) triage: Triage<'a>,
    /// For each query, once it is known; see [`is_met_by_idler`].
    needs_kinship: Vec<OnceLock<bool>>,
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
        Search { queries, engine, options, triage: Triage::new(engine, queries, judges), needs_kinship }
    }

    /// Examines only what is `chosen`, and runs only the functions that `admit` lets through.
    pub fn examine_where(
        &self,
        project: &Project,
        module: &Arc<Module>,
        chosen: Chosen,
        admit: Option<Admit>,
    ) -> Result<Examined> {
        let chosen = &vec![chosen; self.queries.len()];
        Ok(self.examine_all(&[Subject { project, module, chosen, admit }])?.remove(0))
    }

    /// Most files have only a few functions to run, and waking a worker for each file would cost as much as they do.
    pub fn examine_all(&self, subjects: &[Subject]) -> Result<Vec<Examined>> {
        let mut passes: Vec<Pass> = subjects.iter().map(|subject| Pass::new(self, subject)).collect();
        let wants_classes = self.queries.iter().any(|query| query.signature.uses_instance);
        let mut waiting = 0;
        for (at, Subject { module, chosen, .. }) in subjects.iter().enumerate() {
            let classes = wants_classes.then(|| module.classes()).into_iter().flatten();
            let wanting_inline: Vec<&Query> = self
                .queries
                .iter()
                .zip(*chosen)
                .filter(|(_, chosen)| chosen.has_inline_in(Range::EVERYTHING))
                .map(|(it, _)| it)
                .collect();
            let is_promising = |tokens: &[u16]| wanting_inline.iter().any(|query| query.may_be_inline(tokens));
            let is_wanted = |function: Range| chosen.iter().any(|chosen| chosen.has_inline_in(function));
            let inlines = (!wanting_inline.is_empty()).then(|| module.inlines_in(&is_wanted, &is_promising));
            for target in module.functions().chain(classes).chain(inlines.into_iter().flatten()) {
                waiting += passes[at].consider(&target);
                if waiting >= BATCH {
                    self.run_waiting(&mut passes)?;
                    waiting = 0;
                }
            }
        }
        self.run_waiting(&mut passes)?;
        passes.into_iter().map(Pass::finish).collect()
    }

    /// Runs the shortlisted functions of all the files, and then those that earn a second try.
    fn run_waiting(&self, passes: &mut [Pass]) -> Result<()> {
        while passes.iter().any(|pass| !pass.waiting.is_empty()) {
            let waiting = passes.iter().flat_map(|pass| &pass.waiting);
            let entries: Vec<TriageEntry> = waiting.map(|it| (&it.slices[..], &it.queries[..])).collect();
            let mut results = self.triage.run(&entries)?.into_iter();
            for pass in passes.iter_mut() {
                for (function, results) in std::mem::take(&mut pass.waiting).iter().zip(&mut results) {
                    pass.follow_up(function, &results)?;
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
    chosen: &'a [Chosen],
    admit: Option<Admit<'a>>,
    scorer: Scorer,
    positions: Positions<'a>,
    /// The functions that are yet to be run.
    waiting: Vec<Shortlisted>,
    examined: Examined,
}

impl<'a> Pass<'a> {
    fn new(search: &'a Search<'a>, &Subject { project, module, chosen, admit }: &Subject<'a>) -> Pass<'a> {
        let examined = Examined { findings: vec![Findings::default(); search.queries.len()], ..Examined::default() };
        let (scorer, positions) = (Scorer::default(), Positions::new(&module.text));
        Pass { search, project, module, chosen, admit, scorer, positions, waiting: Vec::new(), examined }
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

    fn finish(mut self) -> Result<Examined> {
        let Search { queries, triage: Triage { judges, .. }, options, .. } = self.search;
        // Under a limit, a function may lack a verdict only because it was not let through.
        if self.admit.is_none() && options.min_score.is_none() {
            for (index, Findings { probes, .. }) in self.examined.findings.iter_mut().enumerate() {
                let chosen = &self.chosen[index];
                if !chosen.is_nothing() {
                    let unjudged = pasted::unjudged(self.module, &queries[index], &judges[index], probes)?;
                    let is_chosen = |probe: &Probe| chosen.has(probe.evidence.pieces[0].range.start, true);
                    probes.extend(unjudged.into_iter().filter(is_chosen));
                }
            }
        }
        Ok(self.examined)
    }

    /// Inline code is a part of a function, and counts only once it gets every case.
    fn skip(&mut self, query: usize, target: &Target, reason: Skip, detail: Option<&str>) {
        if let Target::Inline(_) = target {
            return;
        }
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
        let (module, mut by_effort) = (self.module, BTreeMap::<Effort, Vec<usize>>::new());
        let (start, is_inline) = (module.range(target).start, matches!(target, Target::Inline(_)));
        if !self.chosen.iter().any(|chosen| chosen.has(start, is_inline)) {
            return by_effort;
        }
        let variants: Vec<_> = variants_of(module, target.clone()).collect();
        let cards: Vec<Card> = variants.iter().map(|(variant, form)| Card::of(module, variant, form)).collect();
        let inputs = LazyCell::new(|| inputs_of(module, target));
        for (index, query) in self.search.queries.iter().enumerate() {
            if !self.chosen[index].has(start, is_inline) {
                continue;
            }
            match query.effort_for(&cards, self.search.options.exhaustive, &mut self.scorer) {
                Ok(Some(effort)) if !is_inline || query.takes(&inputs, module.is_generated()) => {
                    by_effort.entry(effort).or_default().push(index)
                }
                Ok(_) => {}
                Err(reason) => self.skip(index, target, reason, None),
            }
        }
        by_effort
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
            Effort::SmallSlice => self.with_slices(candidate, queries, smallest_reach(self.module.is_generated()))?,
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
        match cut(self.project, &candidate, reach, &mut self.examined.dependencies) {
            Ok(slices) => Some(Shortlisted { candidate, queries, resembles: false, slices, reach }),
            Err(why) => {
                let triaged = why.into();
                queries.into_iter().for_each(|query| self.dismiss(query, &candidate, &triaged));
                None
            }
        }
    }

    /// Acts on what triage made of a function for each of its queries.
    fn follow_up(&mut self, function: &Shortlisted, results: &[Triaged]) -> Result<()> {
        let (mut again, mut wanting_more) = (Vec::new(), Vec::new());
        let (candidate, is_first_try) = (&function.candidate, function.reach == Reach::Cheap);
        let may_fetch = packages::store().is_some() && function.reach != Reach::Full;
        for (&query, triaged) in function.queries.iter().zip(results) {
            match triaged {
                Triaged::Related => self.probe(function, query)?,
                Triaged::CutShort(_) if is_first_try && self.holds(Query::deserves_more_room, query, candidate) => {
                    wanting_more.push(query)
                }
                Triaged::Unmet(need)
                    if may_fetch
                        && need.ends_with(packages::NOT_INSTALLED)
                        && self.holds(Query::is_akin, query, candidate) =>
                {
                    again.extend(self.with_slices(candidate.clone(), vec![query], Reach::Full))
                }
                _ => self.dismiss(query, candidate, triaged),
            }
        }
        if !wanting_more.is_empty() {
            again.extend(self.with_slices(candidate.clone(), wanting_more, Reach::Roomy));
        }
        self.waiting.append(&mut again);
        Ok(())
    }

    fn holds(&mut self, test: fn(&Query<'a>, Card, &mut Scorer) -> bool, query: usize, candidate: &Candidate) -> bool {
        let (module, query) = (self.module, &self.search.queries[query]);
        let mut variants = variants_of(module, candidate.target.clone());
        variants.any(|(variant, form)| test(query, Card::of(module, &variant, &form), &mut self.scorer))
    }

    fn dismiss(&mut self, query: usize, candidate: &Candidate, triaged: &Triaged) {
        match (triaged.why_not_run(), &candidate.target) {
            (Some((reason, detail)), target) => self.skip(query, target, reason, detail),
            (None, Target::Inline(_)) => {}
            (None, _) => self.examined.findings[query].counts.probe(1),
        }
        if let Triaged::HitLimit(_) = triaged {
            self.examined.findings[query].circumstantial.insert(candidate.range().start);
        }
    }

    /// Whether it acts like the source only because the bug leaves the source doing nothing of its own.
    fn is_mere_wrapper(&mut self, candidate: &Candidate, index: usize) -> bool {
        let (search, query) = (self.search, &self.search.queries[index]);
        *search.needs_kinship[index].get_or_init(|| is_met_by_idler(search.engine, &query.witness.cases))
            && !self.is_kindred(candidate, index)
    }

    fn is_kindred(&mut self, candidate: &Candidate, query: usize) -> bool {
        let query = &self.search.queries[query];
        query.score(self.module, &candidate.target, &mut self.scorer) >= KINDRED
            || query.witness.source.iter().any(|source| names_same_job(&source.before.function, &candidate.name()))
    }

    /// Why a strict witness does not accuse a function that has its symptom.
    fn strict_doubt(&mut self, candidate: &Candidate, query: usize, judged: &Judged) -> Option<&'static str> {
        let judgement = &judged.judgement;
        if !self.search.queries[query].witness.strict || !judgement.is_same_bug() {
            None
        } else if !judgement.cases.iter().all(|result| result.case.is_control() || result.has_symptom()) {
            Some("it gives only some of the results that the fix changed, and may be right to")
        } else if !judged.resembles && !self.is_kindred(candidate, query) {
            Some("it gives the old results, but may do another job: its code and its name are unlike the source's")
        } else {
            None
        }
    }

    fn probe(&mut self, Shortlisted { candidate, resembles, .. }: &Shortlisted, query: usize) -> Result<()> {
        let judge = &self.search.triage.judges[query];
        let mut judged = judge.judge(self.project, candidate, *resembles)?;
        if let Some(doubt) = self.strict_doubt(candidate, query, &judged) {
            let (verdict, reason) = (Verdict::Inconclusive, Some(doubt.into()));
            judged.judgement = Judgement { verdict, reason, symptom: None, ..judged.judgement };
        }
        let Dependencies { imports, searched_project } = &mut self.examined.dependencies;
        for import in &judged.imports {
            if !imports.contains(import) {
                imports.push(import.clone());
            }
        }
        *searched_project |= judged.slice.as_ref().is_some_and(|slice| slice.searched_project);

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

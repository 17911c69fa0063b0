//! The funnel for one file: fit, slice, triage, then the real probe. The file is parsed once for all witnesses.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fit::Parameters;
use super::triage::{Triage, TriageEntry, Triaged};
use super::{Counts, Probe, Query, Skip};
use crate::engine::Engine;
use crate::syntax::{Candidate, Import, Module, Positions, Project, Reach, Scorer, Slice, Target, Unsliceable};
use crate::witness::{Judge, Verdict};

/// Slices are triaged in batches of this many.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Options {
    /// Run everything that can be sliced, each in isolates of its own.
    pub exhaustive: bool,
    /// Report every function that was run, and so run each for real.
    pub all: bool,
    pub min_score: Option<f32>,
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
    /// The offsets of the functions that hit a limit or read the clock, whose results are not facts to remember.
    pub circumstantial: Vec<u32>,
}

/// Says whether a function, by its score and offset, may be run.
pub type Admit<'a> = &'a dyn Fn(f32, u32) -> bool;

pub struct Search<'a> {
    pub queries: &'a [Query<'a>],
    pub engine: &'a Engine,
    pub options: Options,
    judges: Vec<Judge<'a>>,
    triage: Triage<'a>,
}

/// A function that is worth running for some queries, all of whose sources it resembles or none.
struct Shortlisted {
    candidate: Candidate,
    queries: Vec<usize>,
    resembles: bool,
    /// One for each instance; none if it is not to be triaged.
    slices: Vec<Slice>,
}

impl<'a> Search<'a> {
    pub fn new(engine: &'a Engine, queries: &'a [Query<'a>], options: Options) -> Search<'a> {
        let judges = queries
            .iter()
            .map(|query| Judge::new(engine, &query.witness.cases).in_bulk().stopping_early(!options.all))
            .collect();
        Search { queries, engine, options, judges, triage: Triage::new(engine, queries) }
    }

    pub fn examine(&self, project: &Project, module: &Arc<Module>) -> Result<Examined> {
        self.examine_where(project, module, &|_| true, None)
    }

    /// Examines only the functions whose offsets are `chosen`, and runs only those that `admit` lets through.
    pub fn examine_where(
        &self,
        project: &Project,
        module: &Arc<Module>,
        chosen: &dyn Fn(u32) -> bool,
        admit: Option<Admit>,
    ) -> Result<Examined> {
        let examined = Examined { findings: vec![Findings::default(); self.queries.len()], ..Examined::default() };
        Scorer::with(|scorer| {
            let mut pass = Pass {
                search: self,
                project,
                module,
                admit,
                scorer,
                examined,
                positions: Positions::new(&module.text),
            };
            let mut batch = Vec::new();
            for target in module.functions().chain(module.inlines()).filter(|target| chosen(module.range(target).start))
            {
                // Apart, so that a witness's results do not depend on which others are searched for with it.
                let (unlikely, likely) = pass.sift(&target);
                batch.extend(pass.shortlist(&target, unlikely, false));
                batch.extend(pass.shortlist(&target, likely, true));
                if batch.len() >= BATCH {
                    pass.run(&std::mem::take(&mut batch))?;
                }
            }
            pass.run(&batch)?;
            Ok(pass.examined)
        })
    }
}

struct Pass<'a> {
    search: &'a Search<'a>,
    project: &'a Project,
    module: &'a Arc<Module>,
    admit: Option<Admit<'a>>,
    scorer: &'a mut Scorer,
    positions: Positions<'a>,
    examined: Examined,
}

impl Pass<'_> {
    fn skip(&mut self, query: usize, reason: Skip) {
        self.examined.findings[query].counts.skip(reason, 1);
    }

    /// The queries that a function fits without resembling their source, and those whose source it resembles.
    fn sift(&mut self, target: &Target) -> (Vec<usize>, Vec<usize>) {
        let (Search { queries, options, .. }, module) = (self.search, self.module);
        let (mut unlikely, mut likely) = (Vec::new(), Vec::new());
        for (index, query) in queries.iter().enumerate() {
            let Target::Function(id) = *target else {
                if query.admits_inline(module, target, self.scorer) {
                    unlikely.push(index);
                }
                continue;
            };
            if query.resembles(module, target, self.scorer) {
                likely.push(index);
                continue;
            }
            let parameters = Parameters::of(&module.outline, module.outline.function(id), module.is_generated());
            match parameters.fits(&query.signature) {
                Err(reason) if !options.exhaustive => self.skip(index, reason),
                _ => unlikely.push(index),
            }
        }
        (unlikely, likely)
    }

    fn keep_if(&mut self, queries: &mut Vec<usize>, target: &Target, reason: Skip, admit: Admit) {
        queries.retain(|&query| {
            let score = self.search.queries[query].score(self.module, target, self.scorer);
            let is_kept = admit(score, self.module.range(target).start);
            if !is_kept {
                self.skip(query, reason);
            }
            is_kept
        });
    }

    fn shortlist(&mut self, target: &Target, mut queries: Vec<usize>, resembles: bool) -> Option<Shortlisted> {
        let Options { exhaustive, all, min_score } = self.search.options;
        if let Some(lowest) = min_score {
            self.keep_if(&mut queries, target, Skip::BelowMinScore, &|score, _| score >= lowest);
        }
        if queries.is_empty() {
            return None;
        }
        let candidate = Candidate::new(self.module, target.clone());
        let reach = match (resembles || exhaustive, self.module.is_generated()) {
            (true, _) => Reach::Full,
            (false, true) => Reach::Closed,
            (false, false) => Reach::Cheap,
        };
        let slices = self.slices(&candidate, reach).or_else(|why| match (&why, reach) {
            (Unsliceable::TooLarge, Reach::Cheap) => self.slices(&candidate, Reach::Near),
            _ => Err(why),
        });
        let slices = match slices {
            Ok(slices) if !exhaustive && !all => slices,
            Err(why) if !resembles => {
                let reason = if why == Unsliceable::TooLarge { Skip::SliceTooLarge } else { Skip::UnmetNeeds };
                queries.drain(..).for_each(|query| self.skip(query, reason));
                Vec::new()
            }
            _ => Vec::new(),
        };
        if let Some(admit) = self.admit {
            self.keep_if(&mut queries, target, Skip::OverLimit, admit);
        }
        (!queries.is_empty()).then_some(Shortlisted { candidate, queries, resembles, slices })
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

    fn run(&mut self, batch: &[Shortlisted]) -> Result<()> {
        let entries: Vec<TriageEntry> = batch
            .iter()
            .flat_map(|function| function.slices.iter().map(|slice| (slice, &function.queries[..])))
            .collect();
        let results = self.search.triage.run(&entries)?;
        let mut results = &results[..];
        for function in batch {
            let own = results.split_off(..function.slices.len()).unwrap_or_default();
            for (at, &query) in function.queries.iter().enumerate() {
                self.conclude(
                    function,
                    query,
                    own.iter().map(|instance| instance[at]).max().unwrap_or(Triaged::Related),
                )?;
            }
        }
        Ok(())
    }

    fn conclude(&mut self, function: &Shortlisted, query: usize, triaged: Triaged) -> Result<()> {
        let findings = &mut self.examined.findings[query];
        match (triaged, function.resembles) {
            (Triaged::Unmet, false) => findings.counts.skip(Skip::UnmetNeeds, 1),
            (Triaged::HitLimit, false) => {
                findings.counts.skip(Skip::TriageLimit, 1);
                findings.circumstantial.push(function.candidate.range().start);
            }
            (Triaged::Unrelated | Triaged::Threw | Triaged::Volatile, false) => findings.counts.probe(1),
            _ => return self.probe(function, query),
        }
        Ok(())
    }

    fn probe(&mut self, Shortlisted { candidate, resembles, .. }: &Shortlisted, query: usize) -> Result<()> {
        let judge = &self.search.judges[query];
        let judged = judge.judge(self.project, candidate, *resembles)?;
        let Examined { findings, imports, searched_project } = &mut self.examined;
        for import in &judged.imports {
            imports.extend((!imports.contains(import)).then(|| import.clone()));
        }
        *searched_project |= judged.slice.as_ref().is_some_and(|slice| slice.searched_project);
        let (findings, start) = (&mut findings[query], candidate.range().start);
        findings.counts.probe(1);
        findings.circumstantial.extend(judged.is_circumstantial.then_some(start));
        let is_reported = match judged.judgement.verdict {
            Verdict::Reproduced | Verdict::NotReproduced => true,
            Verdict::Incompatible => judged.judgement.suspected,
            Verdict::Inconclusive => *resembles || judged.judgement.passed_controls() > 0,
        };
        if is_reported || self.search.options.all {
            let score = self.search.queries[query].score(self.module, &candidate.target, self.scorer);
            findings.probes.push(Probe::new(candidate, self.positions.of(start), score, judge, judged)?);
        }
        Ok(())
    }
}

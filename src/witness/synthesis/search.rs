//! Looks for inputs on which two versions of a function differ, led by the branches that inputs reach.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Aim;
use super::costs::Costs;
use super::hazards::Hazards;
use super::point::Standing;
use crate::engine::{Engine, Input, Observation, Pair, Program, Runnable, value};
use crate::syntax::{Candidate, Project, Reach};
use crate::witness::capture::Side;
use crate::witness::generate::{Generator, Tracer, least_world, outline};

/// Early rounds are short, so that what hangs is learnt cheaply.
const FIRST_ROUND: usize = 50;
const LONGEST_ROUND: usize = 800;

/// The search goes on this long after a difference, for other symptoms and plainer inputs. Counts, not times,
/// end a fruitful search, so that a seed gives the same cases on every machine.
const ENOUGH: usize = 2300;
const ENOUGH_IF_FAR_FETCHED: usize = 8000;
const MOST_KEPT: usize = 4000;

/// An input on which the versions agree, with the branches that it took.
pub(super) struct Agreement {
    pub seen: Observation,
    pub path: Vec<u32>,
}

pub struct Search<'a> {
    pub(super) engine: &'a Engine,
    versions: [(&'a Project, Candidate); 2],
    codes: [String; 2],
    tracers: [Tracer; 2],
    pub(super) generator: Generator,
    /// How many inputs have run.
    pub tried: usize,
    is_exhausted: bool,
    /// Branches, and whole paths with the kind of result that they led to.
    reached: FxHashSet<(Vec<u32>, String)>,
    pub(super) differing: Vec<Observation>,
    /// Some of them may be the point of the fix.
    has_lead: bool,
    pub(super) aim: Option<Aim>,
    pub(super) later_codes: OnceLock<Vec<String>>,
    pub(super) regressions: OnceLock<Vec<Observation>>,
    /// How many inputs had run when the first difference on ordinary arguments showed.
    found_at: Option<usize>,
    pub(super) agreeing: Vec<Agreement>,
    /// A call that did not end; if there is one, one that ended on the other side.
    stopped: Option<Observation>,
    stopped_inputs: usize,
    has_unstable: bool,
    hazards: Hazards,
    pub(super) costs: Costs,
}

/// How a search has gone, for saying why it found nothing.
pub struct Attempt {
    pub is_same_code: bool,
    /// It ran out of inputs, not of time.
    pub is_exhausted: bool,
    /// The plainest call that did not end; if there is one, one that ended on the other side.
    pub stopped: Option<Observation>,
    pub stopped_inputs: usize,
    /// Some differences did not come out the same at another time.
    pub has_unstable: bool,
    pub returns_values: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("it will not load {when} the change: {detail}")]
pub struct LoadFailure {
    /// "before" or "after".
    pub when: &'static str,
    pub detail: String,
}

/// Advances all searches until one has settled on a difference, or until the budget is spent.
pub fn pursue(searches: &mut [Search], budget: Duration) -> Result<()> {
    let start = Instant::now();
    loop {
        let any_differs = searches.iter().any(Search::has_lead);
        let is_due = |search: &Search| match search.has_lead() {
            _ if search.is_settled() => false,
            true => start.elapsed() < budget.saturating_mul(2).max(super::DEFAULT_BUDGET * 2),
            false if search.differs() && search.tried < ENOUGH => start.elapsed() < budget.max(super::DEFAULT_BUDGET),
            false => search.tried == 0 || start.elapsed() < budget && (!any_differs || search.tried < ENOUGH),
        };
        let due: Vec<&mut Search> = searches.iter_mut().filter(|search| is_due(search)).collect();
        if due.is_empty() {
            return Ok(());
        }
        due.into_par_iter().try_for_each(|search| if is_due(search) { search.advance() } else { Ok(()) })?;
    }
}

impl<'a> Search<'a> {
    /// Fails if either version will not load.
    pub fn new(engine: &'a Engine, before: Side<'a>, after: Side<'a>, seed: u64) -> Result<Search<'a>> {
        let [(old, earlier), (new, later)] = [load(engine, before, "before")?, load(engine, after, "after")?];
        let generator = Generator::new(seed, &[(before.project, &earlier), (after.project, &later)], &[]);
        Ok(Search {
            engine,
            versions: [(before.project, earlier), (after.project, later)],
            tracers: [Tracer::new(&old), Tracer::new(&new)],
            is_exhausted: old == new,
            codes: [old, new],
            generator,
            tried: 0,
            reached: FxHashSet::default(),
            differing: Vec::new(),
            has_lead: false,
            aim: None,
            later_codes: OnceLock::new(),
            regressions: OnceLock::new(),
            found_at: None,
            agreeing: Vec::new(),
            stopped: None,
            stopped_inputs: 0,
            has_unstable: false,
            hazards: Hazards::default(),
            costs: Costs::default(),
        })
    }

    pub fn sides(&self) -> (Side<'_>, Side<'_>) {
        self.versions.each_ref().map(|(project, candidate)| Side { project, candidate }).into()
    }

    pub fn pair(&self) -> Pair<'_> {
        Pair::new(self.engine, self.codes.each_ref().map(|code| Runnable::Isolated(Program { code, mapping: None })))
    }

    /// The slices that run, before and after.
    pub fn codes(&self) -> &[String; 2] {
        &self.codes
    }

    /// The calls on which the versions agreed.
    pub fn agreements(&self) -> impl Iterator<Item = &Observation> {
        self.agreeing.iter().map(|agreement| &agreement.seen)
    }

    /// Those of them that watch no effect.
    pub(super) fn results(&self) -> impl Iterator<Item = &Observation> {
        self.agreements().filter(|seen| seen.input.watch.is_empty())
    }

    pub fn attempt(&self) -> Attempt {
        let has_value =
            |seen: &Observation| seen.after.value().is_some_and(|result| value::tag(result) != Some("undefined"));
        Attempt {
            is_same_code: self.codes[0] == self.codes[1],
            is_exhausted: self.is_exhausted,
            stopped: self.stopped.clone(),
            stopped_inputs: self.stopped_inputs,
            has_unstable: self.has_unstable,
            returns_values: self.results().any(has_value),
        }
    }

    pub fn differs(&self) -> bool {
        !self.differing.is_empty() || !self.costs.differing.is_empty()
    }

    /// Whether the versions agree on some result that can be read whole.
    pub(super) fn has_plain_results(&self) -> bool {
        let is_plain = |result: &serde_json::Value| !value::has_unknown(result) && value::bare(result) == result;
        self.results().filter_map(|seen| seen.after.value()).any(is_plain)
    }

    /// Whether every regression needs steps that use the result of the first call.
    pub fn differs_only_in_use(&self) -> bool {
        self.regressions.get().is_some_and(|all| all.iter().all(|seen| !seen.input.steps.is_empty()))
    }

    /// Whether it has seen a difference that is more than a side effect.
    pub(super) fn has_lead(&self) -> bool {
        self.has_lead || self.found_at.is_some()
    }

    /// Whether any call ran to its end on both sides.
    pub fn has_run(&self) -> bool {
        self.differs() || !self.agreeing.is_empty()
    }

    /// What has been found so far: stable, shrunk, one for each symptom.
    pub fn differences(&self) -> Result<Vec<Observation>> {
        Ok([self.costs.differing.clone(), self.pair().symptoms(&self.generator, self.differing.clone())?].concat())
    }

    fn is_settled(&self) -> bool {
        let enough = self.found_at.map_or(ENOUGH_IF_FAR_FETCHED, |tried| ENOUGH.max(tried + LONGEST_ROUND));
        self.is_exhausted || self.has_lead() && self.tried >= enough
    }

    /// Runs one round of inputs.
    pub fn advance(&mut self) -> Result<()> {
        let mut inputs = self.generator.inputs((self.tried + FIRST_ROUND).min(LONGEST_ROUND));
        self.is_exhausted = inputs.is_empty();
        self.regressions.take();
        inputs.retain(|input| self.generator.origin(input).is_some() || !self.hazards.are_in(&input.args));
        let observations = self.pair().observe(&inputs)?;
        self.tried += inputs.len();
        self.hazards.learn(&observations);
        let mut costs = std::mem::take(&mut self.costs);
        costs.advance(self.pair(), &self.generator, &self.codes, &observations)?;
        if !costs.differing.is_empty() {
            self.found_at.get_or_insert(self.tried);
        }
        self.costs = costs;
        let (stopped, ended): (Vec<_>, Vec<_>) = observations.into_iter().partition(Observation::was_stopped);
        let order = |seen: &Observation| {
            (seen.before.stop().is_some() && seen.after.stop().is_some(), self.generator.oddness(&seen.input))
        };
        self.stopped_inputs += stopped.len();
        self.stopped = self.stopped.clone().into_iter().chain(stopped).min_by_key(order);
        // A function that never gets to its end lacks something that no input can give it.
        self.is_exhausted |= ended.is_empty() && self.tried > 4 * FIRST_ROUND && !self.has_run();

        let mut differing = Vec::new();
        for (path, seen) in self.paths(&ended)?.into_iter().zip(ended) {
            let is_new = self.is_new(&seen, &path);
            let is_favoured = differing.len() < 4 && self.differing.len() < 40 || !self.has_lead;
            if is_new || seen.differs() && is_favoured && self.standing(&seen).is_some() {
                self.generator.favour(seen.input.clone());
            }
            if seen.differs() {
                // Side effects alone do not end a search, so they could fill the memory.
                if self.differing.len() < MOST_KEPT || self.standing(&seen).is_some() {
                    differing.push(seen);
                }
            } else if is_new || self.agreeing.len() < MOST_KEPT {
                self.agreeing.push(Agreement { seen, path });
            }
        }
        differing.retain(|seen| self.generator.may_accuse(&seen.input));
        let count = differing.len();
        let stable = self.pair().stable(differing)?;
        self.has_unstable |= stable.len() < count;
        let best = stable.iter().filter_map(|seen| self.standing(seen)).min();
        self.has_lead |= best.is_some();
        if best.is_some_and(|best| best <= Standing::Ordinary) {
            self.found_at.get_or_insert(self.tried);
        }
        self.differing.extend(stable);
        Ok(())
    }

    /// The branches of both versions in one list: even numbers before, odd after.
    fn paths(&self, ended: &[Observation]) -> Result<Vec<Vec<u32>>> {
        let inputs: Vec<Input> = ended.iter().map(|seen| seen.input.clone()).collect();
        let trace = |side: usize| self.tracers[side].paths(self.engine, &inputs, self.pair().budget);
        let (before, after) = rayon::join(|| trace(0), || trace(1));
        let joined = |(old, new): (Vec<u32>, Vec<u32>)| {
            old.iter().map(|branch| branch * 2).chain(new.iter().map(|branch| branch * 2 + 1)).collect()
        };
        Ok(before?.into_iter().zip(after?).map(joined).collect())
    }

    fn is_new(&mut self, seen: &Observation, path: &[u32]) -> bool {
        const MOST_PATHS: usize = 600;
        if !self.generator.is_well_typed(&seen.input) {
            return false;
        }
        let new_branches = path.iter().filter(|branch| self.reached.insert((vec![**branch], String::new()))).count();
        let has_room = self.reached.len() < MOST_PATHS && seen.after.value().is_some();
        has_room && self.reached.insert((path.into(), outline(&seen.after))) || new_branches > 0
    }

    /// Lower is more ordinary.
    pub fn oddness(&self, input: &Input) -> u32 {
        self.generator.oddness(input)
    }

    pub fn is_well_typed(&self, input: &Input) -> bool {
        self.generator.is_well_typed(input)
    }
}

/// The code to run, and the candidate with the instance that this code makes.
pub(super) fn load(engine: &Engine, side: Side, when: &'static str) -> Result<(String, Candidate)> {
    let mut failure = None;
    for reach in [Reach::Full, Reach::Module] {
        let problem = match side.candidate.slice(side.project, reach) {
            Err(why) => why.to_string(),
            Ok(slice) => match engine.load_failure(&slice.code, least_world(&slice.code))? {
                Some(detail) => detail,
                None => return Ok((slice.code, Candidate { instance: slice.instance, ..side.candidate.clone() })),
            },
        };
        failure.get_or_insert(problem);
    }
    Err(LoadFailure { when, detail: failure.unwrap_or_default() }.into())
}

//! Looks for inputs on which two versions of a function differ, led by the branches that inputs reach.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::costs::{Costs, Interest};
use super::hazards::Hazards;
use super::point::Standing;
use super::recording::uses_in_tests;
use super::{Aim, Clue};
use crate::engine::{Engine, Input, Observation, Outcome, Pair, Program, Runnable, Sharing, value};
use crate::syntax::{Candidate, Project, Reach, Slice};
use crate::witness::capture::Side;
use crate::witness::generate::{Fit, Generator, Tracer, least_world, outline, reenters, writes_to_keys};

/// Early rounds are short, so that what hangs is learnt cheaply.
const FIRST_ROUND: usize = 50;
const LONGEST_ROUND: usize = 800;

const WORK_FOR_AN_INPUT: Duration = Duration::from_micros(100);

/// The search goes on this long after a difference, for other symptoms and plainer inputs. Counts, not times,
/// end a fruitful search, so that a seed gives the same cases on every machine.
const ENOUGH: usize = 2300;
const ENOUGH_IF_FAR_FETCHED: usize = 8000;
/// Where one example of a change is all that is wanted, and for the other functions of a commit whose tests show the fix.
const ENOUGH_FOR_A_GLANCE: usize = 700;

/// In oddness. A difference that is this much odder than the plainest call may have a plainer one behind it.
const FAR_FETCHED: u32 = 150;
const MOST_KEPT: usize = 4000;

/// If chance has shown nothing after this many inputs, a few of them are changed to meet the literals of the code.
const TRIED_BEFORE_EDGES: usize = 300;
const INPUTS_WITH_EDGES: usize = 6;
const MOST_EDGES: usize = 500;

/// A test of local times shows its bug only where its author ran it. These lie on both sides of UTC, and change their clocks.
const ZONES_OF_TESTS: [&str; 2] = ["America/Los_Angeles", "Europe/Berlin"];

/// An input on which the versions agree, with the branches that it took.
pub(super) struct Agreement {
    pub seen: Observation,
    pub path: Vec<u32>,
}

pub struct Search<'a> {
    /// It counts the time of this search alone.
    pub(super) engine: Engine,
    /// It shares an isolate between runs, unless the code may write to the built-ins.
    quick_engine: Engine,
    /// The change is known to be a fix, so its tests, its message and its history are asked what the bug is.
    pub(super) is_of_a_fix: bool,
    /// The commit's tests ran and used the function.
    pub(super) is_tested: bool,
    /// In one of those uses, a callback takes a step itself.
    pub(super) tests_reenter: bool,
    /// The messages of the crashes that both versions have on ordinary arguments.
    pub(super) lasting_crashes: FxHashSet<String>,
    /// The earlier version has returned on ordinary arguments.
    pub(super) has_returned: bool,
    has_tried_edges: bool,
    /// Whether what has been found leaves room for a better difference. It is asked once, when the search could end.
    is_in_doubt: Option<bool>,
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
    /// The best reason why one of them may be the point of the fix.
    lead: Option<Standing>,
    pub(super) aim: Option<Aim>,
    pub(super) clues: Vec<Clue>,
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

/// Advances all searches until one has settled on a difference, or until they have spent the budget between them.
pub fn pursue(searches: &mut [Search], budget: Duration) -> Result<()> {
    loop {
        let spent: Duration = searches.iter().map(Search::spent).sum();
        let any_differs = searches.iter().any(Search::has_lead);
        let is_any_tested = searches.iter().any(|search| search.lead == Some(Standing::Tested));
        let is_due = |search: &Search| match search.has_lead() {
            _ if search.is_settled() => false,
            true => spent < budget.saturating_mul(2).max(super::DEFAULT_BUDGET * 2),
            false if is_any_tested && search.tried >= ENOUGH_FOR_A_GLANCE => false,
            false if search.differs() && search.tried < ENOUGH => spent < budget.max(super::DEFAULT_BUDGET),
            false => search.tried == 0 || spent < budget && (!any_differs || search.tried < ENOUGH),
        };
        let due: Vec<&mut Search> = searches.iter_mut().filter(|search| is_due(search)).collect();
        if due.is_empty() {
            return Ok(());
        }
        due.into_par_iter().try_for_each(Search::advance)?;
    }
}

impl<'a> Search<'a> {
    /// For any change. Fails if either version will not load.
    pub fn new(engine: &'a Engine, before: Side<'a>, after: Side<'a>, seed: u64) -> Result<Search<'a>> {
        Search::with_tests(engine, [before, after], seed, || Ok(Vec::new()))
    }

    /// For a change that is known to be a fix.
    pub(super) fn of_fix(
        engine: &'a Engine,
        sides: [Side<'a>; 2],
        aim: Option<Aim>,
        clues: &[Clue],
        seed: u64,
    ) -> Result<Search<'a>> {
        let zones: &[&str] = if matches!(aim, Some(Aim::ClockChange | Aim::Zone)) { &ZONES_OF_TESTS } else { &[] };
        let record = || uses_in_tests(engine, sides[0].project, sides[1], zones);
        let mut search =
            Search { is_of_a_fix: true, aim, clues: clues.into(), ..Search::with_tests(engine, sides, seed, record)? };
        search.costs.interest = match aim {
            _ if !search.generator.growing_in_tests.is_empty() => Interest::Gain,
            Some(Aim::Cost) => Interest::Gain,
            Some(Aim::Prototype | Aim::ClockChange) => Interest::Nothing,
            _ => Interest::Cure,
        };
        Ok(search)
    }

    fn with_tests(
        engine: &'a Engine,
        [before, after]: [Side<'a>; 2],
        seed: u64,
        record: impl FnOnce() -> Result<Vec<Input>>,
    ) -> Result<Search<'a>> {
        let [(old, earlier), (new, later)] = [load(engine, before, "before")?, load(engine, after, "after")?];
        let changes_globals = old.changes_globals || new.changes_globals;
        let [old, new] = [old.code, new.code];
        let may_share = !changes_globals && !writes_to_keys(&[old.clone(), new.clone()]);
        let recorded = record()?;
        let is_tested = !recorded.is_empty();
        let generator = Generator::new(seed, &[(before.project, &earlier), (after.project, &later)], &recorded);
        let engine = engine.metered();
        Ok(Search {
            quick_engine: engine.with_sharing(if may_share { Sharing::Frozen } else { Sharing::None }),
            engine,
            is_of_a_fix: false,
            is_tested,
            tests_reenter: recorded.iter().any(reenters),
            lasting_crashes: FxHashSet::default(),
            has_returned: false,
            has_tried_edges: false,
            is_in_doubt: None,
            versions: [(before.project, earlier), (after.project, later)],
            tracers: [Tracer::new(&old), Tracer::new(&new)],
            is_exhausted: old == new,
            codes: [old, new],
            generator,
            tried: 0,
            reached: FxHashSet::default(),
            differing: Vec::new(),
            lead: None,
            aim: None,
            clues: Vec::new(),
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
        self.pair_on(&self.engine)
    }

    /// For looking. What it finds is run again in fresh isolates before it is told.
    pub(super) fn quick_pair(&self) -> Pair<'_> {
        self.pair_on(&self.quick_engine)
    }

    fn pair_on<'e>(&'e self, engine: &'e Engine) -> Pair<'e> {
        Pair::new(engine, self.codes.each_ref().map(|code| Runnable::Isolated(Program { code, mapping: None })))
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
        self.lead.is_some() || self.found_at.is_some()
    }

    /// Whether any call ran to its end on both sides.
    pub fn has_run(&self) -> bool {
        self.differs() || !self.agreeing.is_empty()
    }

    /// What has been found so far: stable, shrunk, one for each symptom.
    pub fn differences(&self) -> Result<Vec<Observation>> {
        let symptoms = self.quick_pair().symptoms(&self.generator, self.differing.clone())?;
        Ok([self.costs.differing.clone(), self.pair().stable(symptoms)?].concat())
    }

    fn is_settled(&self) -> bool {
        let enough = match self.found_at {
            None => ENOUGH_IF_FAR_FETCHED,
            Some(_) if self.is_in_doubt == Some(true) => ENOUGH_IF_FAR_FETCHED,
            Some(tried) if self.is_of_a_fix => ENOUGH.max(tried + LONGEST_ROUND),
            Some(_) => ENOUGH_FOR_A_GLANCE,
        };
        self.is_exhausted || self.has_lead() && self.tried >= enough
    }

    /// Runs one round of inputs, unless more would change nothing.
    pub fn advance(&mut self) -> Result<()> {
        if self.tried > 0 && self.is_settled() {
            return Ok(());
        }
        let mut inputs = self.generator.inputs((self.tried + FIRST_ROUND).min(LONGEST_ROUND));
        self.is_exhausted = inputs.is_empty();
        inputs.extend(self.edges());
        self.regressions.take();
        inputs.retain(|input| self.generator.origin(input).is_some() || !self.hazards.are_in(&input.args));
        let observations = self.quick_pair().observe(&inputs)?;
        self.tried += inputs.len();
        self.hazards.learn(&observations);
        self.follow_up_costs(&observations)?;
        let (stopped, ended): (Vec<_>, Vec<_>) = observations.into_iter().partition(Observation::was_stopped);
        let order = |seen: &Observation| {
            (seen.before.stop().is_some() && seen.after.stop().is_some(), self.generator.oddness(&seen.input))
        };
        self.stopped_inputs += stopped.len();
        self.stopped = self.stopped.clone().into_iter().chain(stopped).min_by_key(order);
        // A function that never gets to its end lacks something that no input can give it.
        self.is_exhausted |= ended.is_empty() && self.tried > 4 * FIRST_ROUND && !self.has_run();

        for seen in &ended {
            self.has_returned =
                self.has_returned || seen.before.value().is_some() && self.generator.fit(&seen.input) == Fit::Ordinary;
            if let (Outcome::Threw { .. }, Outcome::Threw { message, .. }) = (&seen.before, &seen.after)
                && self.generator.fit(&seen.input) == Fit::Ordinary
            {
                self.lasting_crashes.insert(message.clone());
            }
        }
        let mut differing = Vec::new();
        for (path, seen) in self.paths(&ended)?.into_iter().zip(ended) {
            let is_new = self.is_new(&seen, &path);
            let is_favoured = differing.len() < 4 && self.differing.len() < 40 || self.lead.is_none();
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
        let stable = self.quick_pair().stable(differing)?;
        self.has_unstable |= stable.len() < count;
        let best = stable.iter().filter_map(|seen| self.standing(seen)).min();
        self.lead = self.lead.into_iter().chain(best).min();
        if best.is_some_and(|best| best <= Standing::Ordinary) {
            self.found_at.get_or_insert(self.tried);
        }
        self.differing.extend(stable);
        let rests_on_chance = self.lead == Some(Standing::Ordinary) && self.costs.differing.is_empty();
        if self.is_of_a_fix && rests_on_chance && self.is_in_doubt.is_none() && self.is_settled() {
            self.is_in_doubt = Some(self.is_far_fetched() || self.lacks_what_is_named() || self.has_unreached_fix()?);
        }
        Ok(())
    }

    /// This has limits of its own. It may take seconds, which must not leave the other inputs untried.
    fn follow_up_costs(&mut self, round: &[Observation]) -> Result<()> {
        let is_tested = |seen: &Observation| seen.differs() && self.standing(seen) == Some(Standing::Tested);
        if self.costs.interest == Interest::Cure && round.iter().any(is_tested) {
            self.costs.interest = Interest::Nothing;
        }
        let (mut costs, engine) = (std::mem::take(&mut self.costs), self.engine.metered());
        costs.advance(self.pair_on(&engine), &self.generator, &self.codes, round)?;
        // A hang that a fix brings in is no reason to stop looking for what it mends.
        if costs.differing.iter().any(|seen| !self.is_of_a_fix || self.standing(seen).is_some()) {
            self.found_at.get_or_insert(self.tried);
        }
        self.costs = costs;
        Ok(())
    }

    /// The CPU time of one version, since the two run side by side, and a fixed amount for making and comparing each input.
    fn spent(&self) -> Duration {
        self.engine.spent() / 2 + WORK_FOR_AN_INPUT * self.tried as u32
    }

    fn lacks_what_is_named(&self) -> bool {
        self.clues.iter().any(|clue| *clue != Clue::Forwarding)
            && !self.differing.iter().any(|seen| self.is_named(seen) && self.standing(seen).is_some())
    }

    fn is_far_fetched(&self) -> bool {
        let plainest_lead = self.differing.iter().filter(|seen| self.standing(seen).is_some());
        let plainest_lead = plainest_lead.map(|seen| self.oddness(&seen.input)).min();
        let plainest_call = self.agreements().map(|seen| self.oddness(&seen.input)).min();
        plainest_lead.zip(plainest_call).is_some_and(|(lead, call)| lead > call + FAR_FETCHED)
    }

    /// Once, for the plainest inputs that take different paths.
    fn edges(&mut self) -> Vec<Input> {
        if !self.is_of_a_fix || self.has_tried_edges || self.found_at.is_some() || self.tried < TRIED_BEFORE_EDGES {
            return Vec::new();
        }
        self.has_tried_edges = true;
        let mut plainest: Vec<&Agreement> =
            self.agreeing.iter().filter(|one| one.seen.after.value().is_some()).collect();
        plainest.sort_by_cached_key(|one| self.generator.oddness(&one.seen.input));
        let mut paths = FxHashSet::default();
        plainest.retain(|one| paths.insert(&one.path));
        let inputs: Vec<Input> = plainest.iter().take(INPUTS_WITH_EDGES).map(|one| one.seen.input.clone()).collect();
        self.generator.edges(&inputs, MOST_EDGES)
    }

    /// The branches of both versions in one list: even numbers before, odd after.
    pub(super) fn paths(&self, ended: &[Observation]) -> Result<Vec<Vec<u32>>> {
        let inputs: Vec<Input> = ended.iter().map(|seen| seen.input.clone()).collect();
        let trace = |side: usize| self.tracers[side].paths(&self.engine, &inputs, self.pair().budget);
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

/// The slice to run, and the candidate with the instance that it makes.
pub(super) fn load(engine: &Engine, side: Side, when: &'static str) -> Result<(Slice, Candidate)> {
    let mut failure = None;
    for reach in [Reach::Full, Reach::Module] {
        let problem = match side.candidate.slice(side.project, reach) {
            Err(why) => why.to_string(),
            Ok(slice) => match engine.load_failure(&slice.code, least_world(&slice.code))? {
                Some(detail) => detail,
                None => {
                    let candidate = Candidate { instance: slice.instance.clone(), ..side.candidate.clone() };
                    return Ok((slice, candidate));
                }
            },
        };
        failure.get_or_insert(problem);
    }
    Err(LoadFailure { when, detail: failure.unwrap_or_default() }.into())
}

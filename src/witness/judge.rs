//! Runs cases on a candidate for real: every instance of it, each repetition in a fresh isolate.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::{self, Dialect, Study};
use super::near_cases::NearCases;
use super::second_look::SecondLook;
use super::{Case, Gate, Judgement, Verdict, in_place, intent, prose, topic, upstream};
use crate::engine::{Effect, Engine, Input, Outcome, Program, Run, Sharing, Stop, World, node};
use crate::error::advise;
use crate::syntax::{Candidate, Import, Project, Reach, Slice, Target};

/// A larger file is not loaded whole when its slice will not load.
const LARGEST_MODULE: usize = 2 << 20;

/// The time that a call gets in bulk, until the function turns out to be a likely copy.
const BULK_BUDGET: Duration = Duration::from_millis(200);

/// The time in bulk for code that is slow to load, as when it builds a table. Loading takes no input, so it does end.
const SLOW_LOAD_BUDGET: Duration = Duration::from_secs(3);

/// Runs are forgotten when they hold this many cases in all.
const MOST_REMEMBERED: usize = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// An isolate with no access to anything
    #[default]
    V8,
    /// The whole module in a Node subprocess, with your permissions
    Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ran {
    Slice,
    Module,
}

pub struct Judge<'a> {
    pub engine: &'a Engine,
    pub cases: &'a [Case],
    pub kind: EngineKind,
    pub mapping: Option<&'a str>,
    /// With it, a copy that has outputs or limits of its own gets cases of its own.
    study: Option<&'a Study<'a>>,
    second_look: Option<SecondLook<'a>>,
    near_cases: Option<NearCases<'a>>,
    /// Unlikely copies get little time.
    in_bulk: bool,
    /// A function that will not be reported is not run twice.
    stops_early: bool,
    /// See [`Judge::scout`].
    scouts: bool,
    repetitions: usize,
    calls: Vec<Input>,
    known: Known<Vec<Run>>,
    /// With whether a call hit a limit.
    known_in_own_terms: Known<(Option<Judgement>, bool)>,
}

/// By a slice's hash, and whether it resembles the source.
type Known<T> = Mutex<FxHashMap<(String, bool), T>>;

pub struct Judged {
    pub judgement: Judgement,
    /// What ran, or with Node what the function is made of. `None` if it could not be cut.
    pub slice: Option<Slice>,
    pub ran: Ran,
    pub resembles: bool,
    /// The user's, or one that was found to make the function a copy.
    pub mapping: Option<String>,
    /// Some attempt ran out of time or memory, or crashed. Another run might not.
    pub hit_limit: bool,
    /// Some attempt read the clock or asked for a random number.
    pub is_volatile: bool,
    /// Every import that was looked up on the way, for any instance.
    pub imports: Vec<Import>,
}

/// What the attempts at one candidate share.
struct Attempts<'a> {
    judge: &'a Judge<'a>,
    project: &'a Project,
    resembles: bool,
    hit_limit: bool,
    is_volatile: bool,
    imports: Vec<Import>,
}

impl<'a> Judge<'a> {
    pub fn new(engine: &'a Engine, cases: &'a [Case]) -> Judge<'a> {
        let calls = cases.iter().map(|case| case.input()).collect();
        Judge {
            engine,
            cases,
            kind: EngineKind::V8,
            mapping: None,
            study: None,
            second_look: None,
            near_cases: None,
            in_bulk: false,
            stops_early: false,
            scouts: false,
            repetitions: engine.limits.repetitions as usize,
            calls,
            known: Mutex::default(),
            known_in_own_terms: Mutex::default(),
        }
    }

    pub fn using(self, kind: EngineKind, mapping: Option<&'a str>) -> Judge<'a> {
        Judge { kind, mapping, ..self }
    }

    /// Runs code that may well never end on these arguments, so each call gets little time. Returns how much it was.
    pub fn run_briefly(engine: &Engine, program: Program, calls: &[Input]) -> Result<(Run, Duration)> {
        let starts_with_timeout = |run: &Run| run.outcomes.first().and_then(Outcome::stop) == Some(Stop::Timeout);
        let budget = BULK_BUDGET.min(engine.timeout());
        let run = engine.run(program, calls, budget)?;
        let loads_only = Program { mapping: Some("() => 0"), ..program };
        if starts_with_timeout(&run) && starts_with_timeout(&engine.run(loads_only, &calls[..1], budget / 2)?) {
            let budget = SLOW_LOAD_BUDGET.min(engine.timeout());
            return Ok((engine.run(program, calls, budget)?, budget));
        }
        Ok((run, budget))
    }

    pub fn in_own_terms(self, study: &'a Study<'a>) -> Judge<'a> {
        let near_cases = Some(NearCases::new(self.engine, study.witness));
        Judge { study: Some(study), second_look: SecondLook::new(self.engine, study.witness), near_cases, ..self }
    }

    pub fn in_bulk(self) -> Judge<'a> {
        Judge { in_bulk: true, ..self }
    }

    pub fn stopping_early(self, stops_early: bool) -> Judge<'a> {
        Judge { stops_early, ..self }
    }

    /// For a verdict that only turns something down.
    pub fn only_once(self) -> Judge<'a> {
        Judge { repetitions: 1, ..self }
    }

    pub fn scouting(self, scouts: bool) -> Judge<'a> {
        // Frozen built-ins would hide a write to a prototype.
        Judge { scouts: scouts && self.calls.iter().all(|call| !call.watch.contains(&Effect::Prototypes)), ..self }
    }

    /// A mapping that is no function is the user's mistake, and says nothing about a candidate.
    pub fn check_mapping(&self) -> Result<()> {
        let Some(mapping) = self.mapping else { return Ok(()) };
        let code = "return [{esm:false,links:[],run(context){context.found(()=>{})}}]";
        let kind_of = format!("(mapping => () => typeof mapping)({mapping}\n)");
        match &self
            .engine
            .run(Program { code, mapping: Some(&kind_of) }, &[Input::default()], self.engine.timeout())?
            .outcomes[0]
        {
            Outcome::Returned(kind) if kind == "function" => Ok(()),
            other => {
                let cause = if other.stop().is_some() {
                    format!("the mapping {other}")
                } else {
                    "the mapping is not a function".into()
                };
                Err(advise(cause, "write it as '(fn, a, b) => fn(b, a)': the copy, then a case's arguments"))
            }
        }
    }

    /// Whether a slice that fails a control, and does not resemble the source, is no copy in any dialect either.
    /// Most that triage lets through are so, and this spares them a full slice and every case.
    pub fn rules_out(&self, slice: &Slice) -> Result<bool> {
        let study = self.study.filter(|_| self.second_look.is_none());
        let Some((study, scout)) = study.zip(self.scout(slice)) else { return Ok(false) };
        // A larger slice may have what this one lacks.
        let was_stopped = Cell::new(false);
        let run = |inputs: &[Input]| {
            let outcomes = dialect::run_in_order(&scout, Program { code: &slice.code, mapping: None }, inputs)?;
            was_stopped.set(was_stopped.get() || outcomes.iter().any(|outcome| outcome.stop().is_some()));
            Ok(outcomes)
        };
        Ok(Dialect::learn(study, self.engine, &run, slice.arity, false)?.is_none() && !was_stopped.get())
    }

    /// An engine with shared isolates, for the runs that only turn down an unlikely copy or choose its cases.
    fn scout(&self, slice: &Slice) -> Option<Engine> {
        (self.scouts && !slice.changes_globals).then(|| self.engine.with_sharing(Sharing::Frozen))
    }

    /// `resembles` says whether it looks like the source.
    pub fn judge(&self, project: &Project, candidate: &Candidate, resembles: bool) -> Result<Judged> {
        let judged = self.first_look(project, candidate, resembles)?;
        match &self.second_look {
            // The user's own way to run it is the last word.
            Some(look) if self.mapping.is_none() && self.kind == EngineKind::V8 => look.at(project, candidate, judged),
            _ => Ok(judged),
        }
    }

    /// Unless the candidate names an instance, reports the one that fits the controls best.
    fn first_look(&self, project: &Project, candidate: &Candidate, resembles: bool) -> Result<Judged> {
        let mut attempts =
            Attempts { judge: self, project, resembles, hit_limit: false, is_volatile: false, imports: Vec::new() };
        if self.kind == EngineKind::Node {
            let runs = node::run(project, candidate, self.mapping, &self.calls, &self.engine.limits)?;
            return Ok(attempts.conclude(&runs, candidate.slice(project, Reach::Full).ok(), Ran::Module));
        }
        let mut best = attempts.instance(candidate)?;
        let others = best.slice.as_ref().filter(|_| candidate.instance.is_none()).map(|slice| slice.instances.clone());
        for instance in others.into_iter().flatten().skip(1) {
            // The readings of inline code get shorter, and what follows a shorter one may put its result right.
            if matches!(candidate.target, Target::Inline(_)) && best.judgement.verdict == Verdict::NotReproduced {
                break;
            }
            let other = attempts.instance(&Candidate { instance: Some(instance), ..candidate.clone() })?;
            let order = |judged: &Judged| {
                (judged.judgement.rank().min(4), std::cmp::Reverse(judged.judgement.passed_controls()))
            };
            if order(&other) < order(&best) {
                best = other;
            }
        }
        let as_run =
            Candidate { instance: best.slice.as_ref().and_then(|it| it.instance.clone()), ..candidate.clone() };
        let means_utc = self.gives_utc_on_purpose(candidate, &best)?.then(|| intent::MEANS_UTC.into());
        let is_meant = || in_place::is_meant(&as_run, &best.judgement);
        let doubt = means_utc
            .or_else(|| prose::gets_none(&as_run, &best.judgement))
            .or_else(|| prose::minds_no_short_text(&as_run, &best.judgement))
            .or_else(|| upstream::handles_it(&as_run, &best.judgement))
            .or_else(is_meant)
            .or_else(|| topic::is_for_other_text(self.study?.witness, &as_run, &best.judgement))
            .or_else(|| self.rests_on_made_up_mark(&as_run, &best.judgement));
        if let reason @ Some(_) = doubt {
            best.judgement = Judgement { verdict: Verdict::Inconclusive, reason, symptom: None, ..best.judgement };
        }
        if let Some((near_cases, slice)) = self.near_cases.as_ref().zip(best.slice.as_ref()) {
            let program = Program { code: &slice.code, mapping: self.mapping };
            best.judgement = near_cases.review(program, &best.judgement)?.unwrap_or(best.judgement);
        }
        let Attempts { hit_limit, is_volatile, imports, .. } = attempts;
        Ok(Judged { hit_limit, is_volatile, imports, ..best })
    }

    /// Any mark will do to show half of a character. For other bugs of a cut, the real one matters.
    fn rests_on_made_up_mark(&self, candidate: &Candidate, judgement: &Judgement) -> Option<String> {
        let needs_real_mark = self.study.is_some_and(|study| !study.splits_characters);
        (needs_real_mark && judgement.is_copy() && candidate.is_marked_outside())
            .then(|| "its ellipsis is in separate markup, which cannot be run".into())
    }

    fn gives_utc_on_purpose(&self, candidate: &Candidate, judged: &Judged) -> Result<bool> {
        let is_accused = judged.judgement.verdict == Verdict::Reproduced;
        let failures = is_accused.then(|| intent::failures_in_utc(&judged.judgement)).flatten();
        let Some((failures, slice)) = failures.zip(judged.slice.as_ref()) else { return Ok(false) };
        if !intent::means_utc(candidate, judged.resembles) {
            return Ok(false);
        }
        let (inputs, results): (Vec<Input>, Vec<_>) = failures.into_iter().unzip();
        let program = Program { code: &slice.code, mapping: self.mapping };
        let in_utc = self.engine.run(program, &inputs, self.engine.timeout())?;
        Ok(results.iter().map(|result| &result.actual).eq(&in_utc.outcomes))
    }
}

impl Attempts<'_> {
    fn instance(&mut self, candidate: &Candidate) -> Result<Judged> {
        let mut judged = self.by_the_cases(candidate)?;
        let Some(slice) = &judged.slice else { return Ok(judged) };
        let hit_limit = Cell::new(false);
        // Cases that are run as they are, as those of a proof, have been through the gate.
        let gate = self.judge.study.and_then(|_| Gate::of(self.judge.engine, candidate, &slice.code));
        let has_own_way = self.judge.study.is_some_and(|it| it.may_have_own_way(candidate, &judged.judgement, slice));
        let in_own_terms =
            || Ok((self.in_own_terms(candidate, &judged, has_own_way, gate.clone(), &hit_limit)?, hit_limit.get()));
        // The same code may stand under other conditions elsewhere, or have other tests of its length around it.
        let rests_on_place = has_own_way && judged.judgement.is_plain_copy();
        let (judgement, hit_limit) = match gate.as_ref().is_none_or(Gate::is_open) && !rests_on_place {
            true => self.once_for(slice, &self.judge.known_in_own_terms, in_own_terms)?,
            false => in_own_terms()?,
        };
        self.hit_limit |= hit_limit;
        judged.judgement = judgement.unwrap_or(judged.judgement);
        if let Some(reason) = gate.map(|gate| gate.keeps_bug_away(&judged.judgement)).transpose()?.flatten() {
            let reason = Some(reason);
            judged.judgement = Judgement { verdict: Verdict::Inconclusive, reason, symptom: None, ..judged.judgement };
        }
        Ok(judged)
    }

    /// In bulk, identical slices share the work.
    fn once_for<T: Clone>(&self, slice: &Slice, known: &Known<T>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.judge.in_bulk {
            return work();
        }
        let key = (slice.hash(), self.resembles);
        if let Some(result) = known.lock().unwrap().get(&key) {
            return Ok(result.clone());
        }
        let result = work()?;
        let mut known = known.lock().unwrap();
        if known.len() * self.judge.cases.len() > MOST_REMEMBERED {
            known.clear();
        }
        known.insert(key, result.clone());
        Ok(result)
    }

    /// `None` if the witness's own cases say all that there is to say.
    fn in_own_terms(
        &self,
        candidate: &Candidate,
        judged: &Judged,
        has_own_way: bool,
        gate: Option<Gate>,
        hit_limit: &Cell<bool>,
    ) -> Result<Option<Judgement>> {
        let Judge { engine, mapping, .. } = *self.judge;
        let Some((study, slice)) = self.judge.study.zip(judged.slice.as_ref()) else { return Ok(None) };
        if !has_own_way && !study.may_change(&judged.judgement, self.resembles) {
            return Ok(None);
        }
        let program = Program { code: &slice.code, mapping };
        let scout = self.judge.scout(slice);
        let ended_every_case = judged.judgement.cases.iter().all(|result| result.actual.stop().is_none());
        let run = |inputs: &[Input]| {
            let mut outcomes = dialect::run_in_order(scout.as_ref().unwrap_or(engine), program, inputs)?;
            // A shared isolate refuses long lists, and a copy may build a long table at its first call.
            let was_refused = outcomes.iter().any(|outcome| outcome.stop() == Some(Stop::Memory));
            if scout.is_some() && was_refused && ended_every_case {
                outcomes = dialect::run_in_order(engine, program, inputs)?;
            }
            hit_limit.set(hit_limit.get() || outcomes.iter().filter_map(Outcome::stop).any(Stop::is_circumstantial));
            Ok(outcomes)
        };
        let arity = if mapping.is_some() { usize::MAX } else { slice.arity };
        let Some(dialect) = Dialect::learn(study, engine, &run, arity, self.resembles)? else { return Ok(None) };
        let dialect = dialect.behind(gate)?;
        if judged.judgement.is_plain_copy()
            && !(dialect.has_a_rule_for_each_symptom() && (has_own_way || dialect.has_units_of_its_own(&run)?))
        {
            return Ok(None);
        }
        let Some((mut cases, terms)) = dialect.own_cases(&run, &judged.judgement.cases)? else { return Ok(None) };
        // A clean part of a function would make the whole look clean.
        let is_part =
            matches!(candidate.target, Target::Inline(_)) && dialect.may_be_one_branch(&judged.judgement.cases);
        let is_no_news = is_part || judged.judgement.verdict == Verdict::NotReproduced;
        if is_no_news && cases.iter().all(|case| case.buggy.is_none()) {
            return Ok(None);
        }
        let repeated = |cases: &[Case]| -> Result<Vec<Run>> {
            let inputs: Vec<Input> = cases.iter().map(Case::input).collect();
            (0..engine.limits.repetitions).map(|_| engine.run(program, &inputs, engine.timeout())).collect()
        };
        let mut runs = repeated(&cases)?;
        // A slug may end in a random id, which the search saw in a made-up world.
        if runs[0].volatile && cases.iter().any(|case| case.world.is_empty()) {
            cases.iter_mut().filter(|case| case.world.is_empty()).for_each(|case| case.world = World::numbered(0));
            runs = repeated(&cases)?;
        }
        let judgement = Judgement { own_terms: Some(terms), ..Judgement::of(&cases, &runs) };
        Ok(Some(judgement).filter(|judgement| judgement.is_same_bug() || judgement.verdict == Verdict::NotReproduced))
    }

    fn by_the_cases(&mut self, candidate: &Candidate) -> Result<Judged> {
        let judged = self.attempt(candidate, Reach::Full)?;
        let stopped_by = |stop| judged.judgement.cases.iter().any(|result| result.actual.stop() == Some(stop));
        let calls_eval = judged.slice.as_ref().is_some_and(|slice| slice.calls_eval);
        let mut outcomes = judged.judgement.cases.iter().map(|result| result.actual.to_string());
        let needs_this = stopped_by(Stop::Denied) && outcomes.all(|why| why.contains("`this` of the code around it"));
        let needs_module = stopped_by(Stop::Load) || needs_this || calls_eval && stopped_by(Stop::Denied);
        if !needs_module || candidate.module.text.len() > LARGEST_MODULE || self.judge.in_bulk && !self.resembles {
            return Ok(judged);
        }
        let whole = self.attempt(candidate, Reach::Module)?;
        Ok(if whole.judgement.verdict == Verdict::Inconclusive { judged } else { whole })
    }

    fn attempt(&mut self, candidate: &Candidate, reach: Reach) -> Result<Judged> {
        let ran = if reach == Reach::Module { Ran::Module } else { Ran::Slice };
        let slice = match candidate.slice_noting(self.project, reach, &mut self.imports) {
            Ok(slice) => slice,
            Err(why) => {
                let outcomes = vec![Outcome::stopped(Stop::Load, why.to_string()); self.judge.cases.len()];
                return Ok(self.conclude(&[Run { outcomes, volatile: false }], None, ran));
            }
        };
        let runs = self.once_for(&slice, &self.judge.known, || self.repeat(&slice))?;
        Ok(self.conclude(&runs, Some(slice), ran))
    }

    fn repeat(&self, slice: &Slice) -> Result<Vec<Run>> {
        let Judge { engine, cases, calls, .. } = self.judge;
        let program = Program { code: &slice.code, mapping: self.judge.mapping };
        if let Some(run) = self.without_costly_cases(slice, program)? {
            return Ok(vec![run]);
        }
        if let Some(scout) = self.judge.scout(slice).filter(|_| !self.resembles && !calls.iter().any(Input::is_costly))
        {
            let runs = vec![scout.run(program, calls, BULK_BUDGET.min(engine.timeout()))?];
            let judgement = Judgement::of(cases, &runs);
            let hit_limit = runs[0].outcomes.iter().filter_map(Outcome::stop).any(Stop::is_circumstantial);
            if judgement.verdict == Verdict::Incompatible || judgement.passed_controls() == 0 && !hit_limit {
                return Ok(runs);
            }
        }
        let (mut first, mut budget) = if self.judge.in_bulk && !self.resembles {
            Judge::run_briefly(engine, program, calls)?
        } else {
            (engine.run(program, calls, engine.timeout())?, engine.timeout())
        };
        let timeout = first.outcomes.iter().position(|outcome| outcome.stop() == Some(Stop::Timeout));
        let passes = |(case, outcome): (&Case, &Outcome)| !case.is_control() || case.accepts(outcome);
        if budget < engine.timeout()
            && timeout.is_some_and(|end| end > 1 && cases.iter().zip(&first.outcomes).take(end).all(passes))
        {
            budget = engine.timeout();
            first = engine.run(program, calls, budget)?;
        }
        let mut runs = vec![first];
        // Repeating cannot make evidence of a run that has none, and may cost a timeout.
        let so_far = Judgement::of(cases, &runs);
        let is_turned_down = self.judge.stops_early && so_far.verdict == Verdict::Incompatible;
        while so_far.verdict != Verdict::Inconclusive && !is_turned_down && runs.len() < self.judge.repetitions {
            runs.push(engine.run(program, calls, budget)?);
        }
        Ok(runs)
    }

    /// The run of the other cases, if they show that the function is no copy even if it hangs or is slow.
    fn without_costly_cases(&self, slice: &Slice, program: Program) -> Result<Option<Run>> {
        let Judge { engine, cases, calls, .. } = self.judge;
        if !self.judge.in_bulk || !calls.iter().any(Input::is_costly) {
            return Ok(None);
        }
        let cheap: Vec<Input> = calls.iter().filter(|call| !call.is_costly()).cloned().collect();
        let scout = self.judge.scout(slice).filter(|_| !self.resembles);
        let (run, _) = Judge::run_briefly(scout.as_ref().unwrap_or(engine), program, &cheap)?;
        let cheap_cases = cases.iter().zip(calls).filter(|(_, call)| !call.is_costly()).map(|(case, _)| case);
        let is_alike = |(case, outcome): (&Case, &Outcome)| !case.is_control() || dialect::may_be_alike(case, outcome);
        let needs_more_time = run.outcomes.iter().any(|outcome| outcome.stop() == Some(Stop::Timeout));
        if self.resembles && needs_more_time || cheap_cases.zip(&run.outcomes).all(is_alike) {
            return Ok(None);
        }
        let (mut seen, skipped) =
            (run.outcomes.into_iter(), Outcome::stopped(Stop::Skipped, "not run, because a control fails"));
        let outcomes =
            calls.iter().filter_map(|call| if call.is_costly() { Some(skipped.clone()) } else { seen.next() });
        Ok(Some(Run { outcomes: outcomes.collect(), volatile: run.volatile }))
    }

    fn conclude(&mut self, runs: &[Run], slice: Option<Slice>, ran: Ran) -> Judged {
        self.hit_limit |=
            runs.iter().flat_map(|run| &run.outcomes).filter_map(Outcome::stop).any(Stop::is_circumstantial);
        self.is_volatile |= runs.iter().any(|run| run.volatile);
        let Attempts { resembles, hit_limit, is_volatile, .. } = *self;
        let judgement = Judgement::of(self.judge.cases, runs);
        let mapping = self.judge.mapping.map(String::from);
        Judged { judgement, slice, ran, resembles, mapping, hit_limit, is_volatile, imports: Vec::new() }
    }
}

//! Tries an edit of one copy: finds the function again, runs its cases, then inputs that its author never saw.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::comparison::{self, LONGEST_VALUE};
use super::finding::is_broken;
use super::inputs::Inputs;
use super::own_outputs::calls_without_receivers;
use super::pairs::Pairs;
use super::unseen::length_tested_outside;
use super::{
    Comparison, CopyResult, EditedPlace, Example, Finding, FunctionVersion, Goal, Objections, Prover, circumstances,
    cost, special_cases, stored_names,
};
use crate::engine::{Effect, Input, Observation, Outcome, Program, Step, Stop};
use crate::lineage::follow;
use crate::syntax::{Candidate, Project};
use crate::text::{contrast, shorten};
use crate::witness::dialect::{Dialect, run_in_order};
use crate::witness::generate::{Tracer, leads_to_a_prototype};
use crate::witness::in_place::relying_caller;
use crate::witness::synthesis::Hazards;
use crate::witness::{Case, EngineKind, Gate, Judge, Judgement, Verdict, is_absent};

/// The sizes of the rounds of inputs. The first are small, because most wrong edits fail in them.
const ROUNDS: [usize; 5] = [128, 256, 512, 512, 512];

/// A narrow bug gets further rounds, until this many inputs have shown it.
const ENOUGH_SHOWING_BUG: usize = 48;
const FURTHER_ROUNDS: [usize; 4] = [512; 4];

/// How many inputs are traced one after another, to reach code such as a cache's. All are also judged in order.
const TRACED_IN_ORDER: usize = 100;

impl Prover<'_> {
    /// Judges one copy in the edited project, and nothing else that the edit did.
    pub fn prove_copy(&self, goal: &Goal, edited: &Arc<Project>) -> Result<CopyResult> {
        let original = goal.original;
        let mut result = CopyResult {
            probe_id: goal.probe_id.into(),
            place: None,
            judgement: None,
            generated: None,
            objections: Objections::default(),
        };
        let candidate = match follow(&original.project, &original.candidate, edited) {
            Ok(candidate) => candidate,
            Err(why) => {
                result.objections.failures.push(format!("{why:#}"));
                return Ok(result);
            }
        };
        let (file, function, position) = (candidate.module.path.clone(), candidate.name(), candidate.position());
        result.place = Some(EditedPlace { file, function, position });
        result.objections.failures.extend(changed_line_endings(&original.candidate, &candidate));

        let (engine, mapping) = (original.engine, original.mapping.clone());
        let judge = Judge::new(self.engine, &goal.cases).using(engine, mapping.as_deref());
        let judged = judge.judge(edited, &candidate, true)?;
        if judged.judgement.verdict == Verdict::NotReproduced {
            let version = FunctionVersion { project: edited.clone(), candidate, slice: judged.slice, engine, mapping };
            let (comparison, objections) = self.judge_edit(goal, &version)?;
            result.generated = Some(comparison);
            result.objections.add(objections);
            result.objections.doubts.extend(length_tested_outside(&original.candidate, &version.candidate));
            result.objections.doubts.extend(stored_names::changed_by(goal));
            result.objections.doubts.extend(relying_caller(&original.project, &original.candidate, &goal.cases));
        } else {
            result.objections.failures.push(why_it_fails(&judged.judgement));
        }
        Ok(CopyResult { judgement: Some(judged.judgement), ..result })
    }

    /// A quick look at a few edited files: why the witness surely fails with them, if it does.
    pub fn screen(&self, goal: &Goal, edited: &Project) -> Result<Option<String>> {
        let original = goal.original;
        let candidate = match follow(&original.project, &original.candidate, edited) {
            Ok(candidate) => candidate,
            Err(why) => return Ok(Some(format!("{why:#}"))),
        };
        let judge = Judge::new(self.engine, &goal.cases).using(EngineKind::V8, original.mapping.as_deref()).in_bulk();
        let judgement = judge.judge(edited, &candidate, false)?.judgement;
        let lacks_files =
            judgement.cases.iter().any(|result| matches!(result.actual.stop(), Some(Stop::Load | Stop::Denied)));
        Ok((judgement.verdict != Verdict::NotReproduced && !lacks_files).then(|| why_it_fails(&judgement)))
    }

    /// The source judges a copy that behaves like it. Where it cannot, the rules that its fix restores do.
    fn judge_edit(&self, goal: &Goal, edited: &FunctionVersion) -> Result<(Comparison, Objections)> {
        let copy = [goal.original, edited];
        if goal.has_own_cases {
            return self.compare(&goal.cases, copy, self.dialect_of(goal.original)?.as_ref());
        }
        let (comparison, objections) = self.compare(&goal.cases, copy, None)?;
        if !objections.is_empty()
            && (comparison.differed_before > 0 || !comparison.has_source)
            && let Some(dialect) = self.dialect_of(goal.original)?.filter(Dialect::has_a_rule_for_each_symptom)
        {
            return self.compare(&goal.cases, copy, Some(&dialect));
        }
        Ok((comparison, objections))
    }

    fn dialect_of<'d>(&'d self, copy: &'d FunctionVersion) -> Result<Option<Dialect<'d>>> {
        let Some(study) = self.study.filter(|_| copy.engine == EngineKind::V8) else { return Ok(None) };
        let program = Program { code: copy.code(), mapping: copy.mapping.as_deref() };
        let run = |inputs: &[Input]| run_in_order(self.engine, program, inputs);
        let dialect = Dialect::learn(study, self.engine, &run, copy.arity(), true)?;
        dialect.map(|dialect| dialect.behind(Gate::of(self.engine, &copy.candidate, copy.code()))).transpose()
    }

    fn compare(
        &self,
        cases: &[Case],
        copy: [&FunctionVersion; 2],
        dialect: Option<&Dialect>,
    ) -> Result<(Comparison, Objections)> {
        let source = match dialect {
            Some(dialect) => self.source.filter(|_| dialect.is_called_like_source()),
            None => self.source_for(cases)?,
        };
        let pairs = Pairs {
            dialect: dialect.map(|dialect| (dialect, copy[0].code())),
            copy: copy[0].paired_with(copy[1], self.engine)?,
            source: source.map(|[buggy, fixed]| buggy.paired_with(fixed, self.engine)).transpose()?,
        };
        let codes: Vec<&str> =
            copy.into_iter().chain(source.into_iter().flatten()).map(|version| version.code()).collect();
        // What only Node can run cannot be traced.
        let tracer =
            (copy[1].engine == EngineKind::V8).then(|| Tracer::thorough(copy[1].code(), copy[1].mapping.as_deref()));
        let mut inputs = Inputs::new(cases, self.counterexamples, copy, source);
        inputs.add(dialect.map(Dialect::inputs_for_proof).unwrap_or_default());
        let source = if dialect.is_some() { self.source } else { source };
        let (mut rows, mut judged_code) =
            self.explore(pairs, cases, &edited_methods(copy), &mut inputs, tracer.as_ref())?;

        if !is_surely_wrong(&rows) {
            if let Some(tracer) = &tracer {
                let judged = rows.iter().filter(|row| matches!(row.finding, Finding::Kept | Finding::Fixed));
                let twice: Vec<Input> =
                    judged.take(TRACED_IN_ORDER).flat_map(|row| vec![row.input.clone(); 2]).collect();
                judged_code.extend(tracer.reached_in_order(self.engine, &twice, pairs.copy.patiently().budget)?);
            }
            rows.extend(circumstances::examine(pairs, &rows, &codes, copy.iter().any(|it| it.may_keep_state()))?);
            rows.extend(cost::examine(pairs, cases, &codes)?);
        }
        let is_example = |row: &Example| row.finding.fails() || row.is_changed();
        rows.sort_by_cached_key(|row| if is_example(row) { inputs.oddness(&row.input) } else { u32::MAX });
        let comparison = Comparison::of(&rows, source.is_some());
        let mut objections = comparison::objections(&rows, |input| !inputs.is_far_fetched(input));
        let [before, after] = copy;
        if objections.failures.is_empty() {
            objections.failures.extend(special_cases::serves_only_witness(&rows, cases, [before.code(), after.code()]));
        }
        if let Some([buggy, fixed]) = source.filter(|_| objections.is_empty()) {
            let unreached = tracer.and_then(|tracer| tracer.unreached(&judged_code, &[before.code(), fixed.code()]));
            objections.doubts.extend(unreached.map(|code| format!("no input that the source can judge {code}")));
            let judged: Vec<&Example> = rows.iter().filter(|row| row.finding != Finding::Unjudged).collect();
            let source = [buggy.facts(), fixed.facts()];
            objections.doubts.extend(before.facts().unseen_change(&after.facts(), Some(&source), &judged));
        }
        if !objections.failures.is_empty() {
            objections.doubts.clear();
        }
        Ok((comparison, objections))
    }

    /// Runs rounds of inputs. Returns what each showed, and the places in the edited code that judged inputs reached.
    fn explore(
        &self,
        pairs: Pairs,
        cases: &[Case],
        edited: &[String],
        inputs: &mut Inputs,
        tracer: Option<&Tracer>,
    ) -> Result<(Vec<Example>, FxHashSet<u32>)> {
        let (mut all, mut judged_code, mut hazards) = (Vec::new(), FxHashSet::default(), Hazards::default());
        for (round, size) in ROUNDS.into_iter().chain(FURTHER_ROUNDS).enumerate() {
            if is_surely_wrong(&all) || round >= ROUNDS.len() && inputs.showing_bug >= ENOUGH_SHOWING_BUG {
                break;
            }
            if round == 1 {
                inputs.add_edges(cases);
            }
            let mut batch = inputs.next(size);
            batch.retain(|input| !input.watch.is_empty() || !hazards.are_in(&input.args));
            let mut rows = pairs.observe(&batch)?;
            let reconsider_all =
                |rows: &mut [Example]| rows.iter_mut().for_each(|row| reconsider(row, inputs, cases, edited));
            reconsider_all(&mut rows);
            pairs.confirm(&mut rows)?;
            reconsider_all(&mut rows);
            hazards.learn(&rows.iter().map(hazard_of).collect::<Vec<_>>());

            let ended: Vec<&Example> = rows.iter().filter(|row| row.after.stop().is_none()).collect();
            let calls: Vec<Input> = ended.iter().map(|row| row.input.clone()).collect();
            let paths = tracer.map(|tracer| tracer.paths(self.engine, &calls, pairs.copy.budget * 4)).transpose()?;
            let mut paths = paths.into_iter().flatten();
            for row in ended {
                let path = paths.next().unwrap_or_default();
                if row.finding != Finding::Unjudged {
                    judged_code.extend(&path);
                }
                inputs.learn(row, path);
            }
            all.extend(rows);
        }
        Ok((all, judged_code))
    }

    /// The source is no guide to cases that do not show its fix, as when they have their arguments in another order.
    fn source_for(&self, cases: &[Case]) -> Result<Option<&[FunctionVersion; 2]>> {
        let Some(pair) = self.source.and_then(|[buggy, fixed]| buggy.paired_with(fixed, self.engine).ok()) else {
            return Ok(None);
        };
        let calls: Vec<Input> = cases.iter().map(|case| case.input()).collect();
        let shows_fix = pair.patiently().in_order().observe(&calls)?.iter().any(Observation::differs);
        Ok(self.source.filter(|_| shows_fix))
    }
}

/// Corrects a finding by what one row cannot know. Without a source, the cases say which new errors are meant.
fn reconsider(row: &mut Example, inputs: &Inputs, cases: &[Case], edited: &[String]) {
    let is_open = row.finding.fails() || row.finding == Finding::Unjudged;
    let is_beside_the_point = is_open
        && (is_misuse(row, inputs, cases)
            || may_show_fix_otherwise(row, cases, edited)
            || is_beyond_source_in_zone(row));
    if is_beside_the_point || is_result_of_attack(row, cases) {
        row.finding = Finding::Irrelevant;
    } else if row.finding == Finding::Unfixed && is_fixed_in_its_own_way(row, inputs) {
        row.finding = Finding::Fixed;
    } else if special_cases::is_new_crash(row, cases) {
        row.finding = Finding::Lost;
    }
}

/// A copy that takes a number for a date, where its source crashes, has the bug of time zones there too.
pub(super) fn is_beyond_source_in_zone(row: &Example) -> bool {
    let crashes = |outcome: &Outcome| outcome.value().is_none() && is_broken(&row.input.args, outcome);
    row.input.world.time_zone.is_some()
        && row.after.value().is_some()
        && row.source.as_ref().is_some_and(|source| source.iter().all(crashes))
}

/// It differs from the fixed source only in a `this` that it never passed on, or in a default of its own.
fn is_fixed_in_its_own_way(row: &Example, inputs: &Inputs) -> bool {
    let Some([buggy, fixed]) = &row.source else { return false };
    let is_nothing = |outcome: &Outcome| outcome.value().is_some_and(is_absent);
    let has_own_default =
        inputs.lacks_arguments(&row.input) && buggy.value().is_none() && is_nothing(fixed) && is_nothing(&row.after);
    let [old, new, own] = [buggy, fixed, &row.after].map(calls_without_receivers);
    has_own_default || own.is_some() && own == new && old != new
}

/// An input of the wrong types on which the copy crashed. It counts only if a fix of results mended it in the source.
fn is_misuse(row: &Example, inputs: &Inputs, cases: &[Case]) -> bool {
    let is_about_results = cases.iter().any(|case| !case.is_control() && case.effects.is_empty());
    let is_mended = row.shows_bug() && row.source.as_ref().is_some_and(|[_, fixed]| !is_broken(&row.input.args, fixed));
    let was_broken = is_broken(&row.input.args, &row.before) && row.after.stop().is_none();
    was_broken && !(is_mended && is_about_results) && inputs.is_far_fetched(&row.input)
}

/// A key like `__proto__` must do no harm to prototypes. Unless the bug is about its result, that need not be as in the source.
fn is_result_of_attack(row: &Example, cases: &[Case]) -> bool {
    let is_about_result = |case: &Case| case.args.iter().any(leads_to_a_prototype) && case.effects.is_empty();
    // A copy that reads inherited keys sees its own writes to a prototype in its result.
    let may_have_polluted = cases.iter().any(|case| case.effects.contains_key(&Effect::Prototypes))
        && row.input.to_json().contains("__proto__");
    let source_threw = row.source.as_ref().is_some_and(|[_, fixed]| fixed.value().is_none());
    let is_excusable = match row.finding {
        Finding::Unfixed | Finding::Moved | Finding::Unjudged => true,
        Finding::Lost => row.shows_bug() || source_threw || may_have_polluted,
        _ => false,
    };
    is_excusable
        && row.source.is_some()
        && row.after.stop().is_none()
        && !row.input.watch.contains(&Effect::Prototypes)
        && row.input.args.iter().any(leads_to_a_prototype)
        && !cases.iter().any(|case| !case.is_control() && is_about_result(case))
}

/// The names of the members whose own text the edit changed.
fn edited_methods([before, after]: [&FunctionVersion; 2]) -> Vec<String> {
    let (old, new) = (before.candidate.members(), after.candidate.members());
    new.into_iter().filter(|member| !old.contains(member)).map(|(name, _)| name).collect()
}

/// A copy's class may have a method that the source lacks, and a right fix shows through that too. It must still give
/// the same if it was edited itself, and in a sequence that is too short for the bug: half of a regression, or less.
fn may_show_fix_otherwise(row: &Example, cases: &[Case], edited: &[String]) -> bool {
    let Some(missing) = row.source.as_ref().and_then(|[_, fixed]| row.input.missing_member(fixed)) else {
        return false;
    };
    let is_long_enough = |regression: &Case| {
        let is_of_its_kind = |step: &&Step| regression.steps.iter().any(|other| other.member() == step.member());
        let others = row.input.steps.iter().filter(|step| step.member() != Some(missing));
        others.filter(is_of_its_kind).count() * 2 > regression.steps.len()
    };
    row.after.value().is_some()
        && !edited.iter().any(|name| name == missing)
        && cases.iter().filter(|case| !case.is_control()).any(is_long_enough)
}

/// Further inputs could not change the verdict. A few unfixed inputs may yet turn out to be only a doubt.
fn is_surely_wrong(rows: &[Example]) -> bool {
    let number = |finding| rows.iter().filter(|row| row.finding == finding).count();
    let left_alone = rows.iter().filter(|row| row.finding == Finding::Unfixed && !row.is_changed()).count();
    rows.iter().any(comparison::is_surely_lost) || left_alone > 2 * number(Finding::Fixed)
}

/// Inputs that hang before any edit are costly and prove little, so their kind is avoided.
fn hazard_of(row: &Example) -> Observation {
    let fixed = row.source.as_ref().map_or(&row.before, |[_, fixed]| fixed);
    Observation { input: row.input.clone(), before: row.before.clone(), after: fixed.clone(), is_volatile: [false; 2] }
}

fn why_it_fails(judgement: &Judgement) -> String {
    let Some(result) = judgement.cases.iter().find(|result| !result.passed) else {
        return format!("the witness fails: {}", judgement.reason.as_deref().unwrap_or_default());
    };
    let [actual, expected] = contrast(&result.actual.to_string(), &result.case.expectation(), LONGEST_VALUE);
    let input = result.case.input().to_string();
    format!("the witness fails: {} gives {actual}, expected {expected}", shorten(&input, LONGEST_VALUE))
}

/// A file that had one kind of line ending must keep it, or the patch would rewrite every line.
fn changed_line_endings(old: &Candidate, new: &Candidate) -> Option<String> {
    let has_crlf_and_lf = |text: &str| {
        let (all, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
        (crlf > 0, all > crlf)
    };
    let ending = match (has_crlf_and_lf(&old.module.text), has_crlf_and_lf(&new.module.text)) {
        _ if old.module.path != new.module.path => return None,
        ((true, false), (_, true)) => "CRLF",
        ((false, true), (true, _)) => "LF",
        _ => return None,
    };
    Some(format!("the file had {ending} line endings, and must keep them"))
}

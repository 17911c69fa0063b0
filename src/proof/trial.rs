//! Tries an edit of one copy: finds the function again, runs its cases, then inputs that its author never saw.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::comparison::{self, LONGEST_VALUE};
use super::habits::Habits;
use super::inputs::Inputs;
use super::pairs::Pairs;
use super::relevance::Relevance;
use super::unseen::{encoded_twice, length_tested_outside};
use super::{
    Comparison, CopyResult, EditedPlace, Example, Finding, FunctionVersion, Goal, Objections, Prover, circumstances,
    cost, refusals, special_cases, stored_names,
};
use crate::engine::{Input, Observation, Program, Stop};
use crate::lineage::follow;
use crate::syntax::{Candidate, Project};
use crate::text::{contrast, gives, shorten};
use crate::witness::dialect::{Dialect, run_in_order};
use crate::witness::generate::Tracer;
use crate::witness::in_place::relying_caller;
use crate::witness::synthesis::Hazards;
use crate::witness::{Case, EngineKind, Gate, Judge, Judgement, Verdict};

/// The sizes of the rounds of inputs. The first are small, because most wrong edits fail in them.
const ROUNDS: [usize; 7] = [32, 96, 128, 256, 448, 512, 448];
const ROUND_OF_EDGES: usize = 3;

/// Once so many inputs have hit a limit, those that ask whether it ends are left out.
const MOST_LIMITS_HIT: usize = 16;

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
            result.objections.doubts.extend(encoded_twice(&original.project, &original.candidate, &version.candidate));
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
        let judge = Judge::new(self.engine, &goal.cases).using(EngineKind::V8, original.mapping.as_deref());
        let judge = judge.in_bulk().only_once();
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
        let (relevance, habits) = (Relevance::new(cases, copy), Habits::new(cases, &copy[0].candidate));
        let (mut rows, mut judged_code) =
            self.explore(pairs, cases, &relevance, &habits, &mut inputs, tracer.as_ref())?;
        let reconsider = |row: &mut Example| {
            relevance.reconsider(row, &inputs);
            habits.reconsider(row);
        };
        rows.iter_mut().for_each(|row| habits.reconsider(row));
        habits.excuse(pairs, &mut rows, &reconsider)?;
        refusals::reconsider(&mut rows, cases);

        if !is_surely_wrong(rows.iter()) {
            if let Some(tracer) = &tracer {
                let judged = rows.iter().filter(|row| matches!(row.finding, Finding::Kept | Finding::Fixed));
                let twice: Vec<Input> =
                    judged.take(TRACED_IN_ORDER).flat_map(|row| vec![row.input.clone(); 2]).collect();
                judged_code.extend(tracer.reached_in_order(self.engine, &twice, pairs.copy.patiently().budget)?);
            }
            let may_keep_state = copy.iter().any(|version| version.may_keep_state());
            let mut otherwise = circumstances::examine(pairs, &rows, &codes, may_keep_state)?;
            otherwise.iter_mut().for_each(|row| relevance.reconsider_in_circumstance(row));
            rows.extend(otherwise);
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
            objections.doubts.extend(
                unreached
                    .map(|code| format!("part of the edit is untested: no input with a known right result {code}")),
            );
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
        relevance: &Relevance,
        habits: &Habits,
        inputs: &mut Inputs,
        tracer: Option<&Tracer>,
    ) -> Result<(Vec<Example>, FxHashSet<u32>)> {
        let (mut all, mut judged_code, mut hazards) = (Vec::new(), FxHashSet::default(), Hazards::default());
        let mut limits_hit = 0;
        for (round, size) in ROUNDS.into_iter().chain(FURTHER_ROUNDS).enumerate() {
            // Each input that shows a hang uses up a whole budget, so a few must do.
            let has_enough = inputs.showing_bug >= ENOUGH_SHOWING_BUG || limits_hit >= MOST_LIMITS_HIT;
            if is_surely_wrong(all.iter().filter(|row| !habits.may_excuse(row))) || round >= ROUNDS.len() && has_enough
            {
                break;
            }
            if round == ROUND_OF_EDGES {
                inputs.add_edges(cases);
            }
            let mut batch = inputs.next(size);
            batch.retain(
                |input| if input.is_costly() { limits_hit < MOST_LIMITS_HIT } else { !hazards.are_in(&input.args) },
            );
            let mut rows = pairs.observe(&batch)?;
            let reconsider_all =
                |rows: &mut [Example]| rows.iter_mut().for_each(|row| relevance.reconsider(row, inputs));
            reconsider_all(&mut rows);
            pairs.confirm(&mut rows)?;
            reconsider_all(&mut rows);
            limits_hit +=
                rows.iter().filter(|row| row.hit_limit() || row.input.is_costly() && row.is_changed()).count();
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

/// Further inputs could not change the verdict. A few unfixed inputs may yet turn out to be only a doubt.
fn is_surely_wrong<'a>(mut rows: impl Iterator<Item = &'a Example> + Clone) -> bool {
    let fixed = rows.clone().filter(|row| row.finding == Finding::Fixed).count();
    let left_alone = rows.clone().filter(|row| row.finding == Finding::Unfixed && !row.is_changed()).count();
    rows.any(comparison::is_surely_lost) || left_alone > 2 * fixed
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
    format!("the witness fails: {} {}, expected {expected}", shorten(&input, LONGEST_VALUE), gives(&actual))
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

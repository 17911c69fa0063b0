//! A few regressions may all miss the way in which a copy has the bug: `encodeURI` escapes a space, but no "&". So a copy
//! that passes them is also run on inputs near them, wherever the fix changed the source's result.

use std::sync::OnceLock;

use anyhow::Result;
use serde_json::Value;

use super::case::text_of;
use super::generate::is_garbage;
use super::{Case, Judgement, Kind, Verdict, Witness};
use crate::engine::{Engine, Input, Outcome, Program, Step, Stop, value};

const MOST_SEQUENCES: usize = 3;

pub struct NearCases<'a> {
    engine: &'a Engine,
    witness: &'a Witness,
    cases: OnceLock<Vec<Case>>,
}

impl<'a> NearCases<'a> {
    pub fn new(engine: &'a Engine, witness: &'a Witness) -> NearCases<'a> {
        NearCases { engine, witness, cases: OnceLock::new() }
    }

    /// Another judgement for a copy that was cleared, if it gives one of the buggy source's answers after all.
    pub fn review(&self, program: Program, judgement: &Judgement) -> Result<Option<Judgement>> {
        if judgement.verdict != Verdict::NotReproduced || self.witness.exact {
            return Ok(None);
        }
        let cases = self.cases()?;
        if cases.is_empty() {
            return Ok(None);
        }
        let outcomes = self.engine.run(program, &inputs_of(cases), self.engine.timeout())?.outcomes;
        let doubted =
            |reason: String| Judgement { verdict: Verdict::Inconclusive, reason: Some(reason), ..judgement.clone() };
        let calls = || cases.iter().zip(&outcomes);
        let Some((case, outcome)) = calls().find(|(case, own)| has_buggy_answer(case, own)) else {
            let unfinished = calls().find(|(_, own)| own.stop().is_some_and(Stop::is_circumstantial));
            return Ok(unfinished
                .map(|(case, own)| doubted(format!("it passes the cases, but for {} it {own}", case.input()))));
        };
        // Nobody means one call to change the next. But a copy may well mean to leave some mark alone.
        if !case.steps.is_empty() {
            let cases: Vec<Case> = judgement.cases.iter().map(|result| &result.case).chain([case]).cloned().collect();
            let run = |_| self.engine.run(program, &inputs_of(&cases), self.engine.timeout());
            let runs = (0..self.engine.limits.repetitions).map(run).collect::<Result<Vec<_>>>()?;
            let accusation = Judgement { own_terms: Some(Default::default()), ..Judgement::of(&cases, &runs) };
            if accusation.is_same_bug() {
                return Ok(Some(accusation));
            }
        }
        let reason =
            format!("it passes the cases, but {} gives {outcome}, like the source before its fix", case.input());
        Ok(Some(doubted(reason)))
    }

    fn cases(&self) -> Result<&[Case]> {
        if let Some(cases) = self.cases.get() {
            return Ok(cases);
        }
        let cases = self.changed_by_fix(near_inputs(&self.witness.cases))?;
        Ok(self.cases.get_or_init(|| cases))
    }

    fn changed_by_fix(&self, inputs: Vec<Input>) -> Result<Vec<Case>> {
        let Some(source) = self.witness.source.as_ref().filter(|_| !inputs.is_empty()) else { return Ok(Vec::new()) };
        let mut outcomes = Vec::new();
        for version in [&source.before, &source.after] {
            let Some(code) = version.open().ok().and_then(|opened| source.code_of(&opened)) else {
                return Ok(Vec::new());
            };
            let run = self.engine.run(Program { code: &code, mapping: None }, &inputs, self.engine.timeout())?;
            outcomes.push(if run.volatile { Vec::new() } else { run.outcomes });
        }
        let is_sound = |outcome: &Outcome| outcome.value().is_some_and(|result| !is_garbage(result));
        let case = |(input, (buggy, fixed)): (Input, (&Outcome, &Outcome))| {
            let case = Case::expecting("near-regression", Kind::Regression, input, fixed)?;
            (buggy != fixed && is_sound(buggy) && is_sound(fixed)).then(|| Case { buggy: Some(buggy.clone()), ..case })
        };
        Ok(inputs.into_iter().zip(outcomes[0].iter().zip(&outcomes[1])).filter_map(case).collect())
    }
}

fn inputs_of(cases: &[Case]) -> Vec<Input> {
    cases.iter().map(Case::input).collect()
}

/// For a bug of state, a control after a regression's first call. Otherwise a control with each mark in its text.
fn near_inputs(cases: &[Case]) -> Vec<Input> {
    let mut controls = cases.iter().filter(|case| case.is_control()).map(Case::input).filter(Input::is_plain);
    let mut regressions = cases.iter().filter(|case| !case.is_control());
    if let Some(first) = regressions.clone().find(|case| matches!(case.steps[..], [Step::Again { .. }])) {
        let after_it =
            |control: Input| Input { steps: vec![Step::Again { again: control.args }], ..first.args.clone().into() };
        return controls.take(MOST_SEQUENCES).map(after_it).collect();
    }
    let is_plain = regressions.all(|case| case.input().is_plain());
    let with_each_mark = |control: Input| {
        let position = control.args.iter().position(|argument| with_mark(argument, ' ').is_some())?;
        let marks = (' '..='~').filter(|mark| !mark.is_alphanumeric());
        let input = |mark: char| {
            let mut args = control.args.clone();
            args[position] = with_mark(&args[position], mark)?;
            Some(control.with_args(args))
        };
        marks.map(input).collect::<Option<Vec<_>>>()
    };
    controls.find_map(with_each_mark).filter(|_| is_plain).unwrap_or_default()
}

/// A text with a mark in its middle, or a record whose first value is such a text.
fn with_mark(argument: &Value, mark: char) -> Option<Value> {
    if let Some(text) = argument.as_str() {
        let (head, tail) = text.split_at(text.floor_char_boundary(text.len().div_ceil(2)));
        return Some(format!("{head}{mark}{tail}").into());
    }
    let mut fields = argument.as_object().filter(|_| value::tag(argument).is_none())?.clone();
    *fields.values_mut().next()? = format!("a{mark}b").into();
    Some(fields.into())
}

/// The copy may have a text of its own around it.
fn has_buggy_answer(case: &Case, own: &Outcome) -> bool {
    let text = |outcome: Option<&Value>| outcome.filter(|result| result.is_string()).map(text_of);
    let texts = [own.value(), case.buggy.as_ref().and_then(Outcome::value), case.expected.as_ref()].map(text);
    let is_inside = matches!(&texts, [Some(own), Some(buggy), Some(fixed)]
        if !buggy.is_empty() && own.contains(buggy) && !own.contains(fixed));
    !case.accepts(own) && (case.is_symptom(own) || is_inside)
}

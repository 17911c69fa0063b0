//! Judges a copy in its own terms.
//!
//! Most copies differ from the source in a label, a digit or a limit, so the source's results are no standard for them.
//! Two things are learned by running the code. A *correspondence* shows that the copy does the source's job: both write
//! an amount in steps, both cut a text short, or one's results are the other's in another spelling. A *rule* is what the
//! source broke before its fix and keeps after it. The copy has the bug if some input makes it break a rule.

mod assessment;
mod calling;
mod cut;
mod dial;
mod fault;
mod glance;
mod hard_inputs;
mod letters;
mod own_cases;
mod rules;
mod scale;
mod spelling;
mod study;
mod written;
mod zones;

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;

pub use assessment::Assessment;
pub use calling::arity;
pub use fault::{Fault, Seen};
pub use glance::{extra_triage_cases, may_be_alike, telling_controls};
pub use own_cases::{OwnTerms, draft_cases};
pub use study::Study;

use super::garbage::string_of;
use super::{Case, CaseResult};
use crate::engine::{Engine, Input, Outcome, Program, RunSettings};
use calling::Calling;
use cut::Cut;
use letters::Likeness;
use scale::Scale;
use spelling::Spelling;
use study::Fix;

/// CPU time for one call. The first use of `Intl` takes a good part of it.
const BUDGET: Duration = Duration::from_millis(200);

/// A call that hits a limit ends its run. So many times, the calls after it get a new one.
const MOST_RESTARTS: usize = 2;

/// Calls a function with each input.
pub type Runner<'a> = &'a dyn Fn(&[Input]) -> Result<Vec<Outcome>>;

/// How one copy says what the source says.
pub struct Dialect<'a> {
    fix: &'a Fix,
    calling: Calling,
    scale: Option<Scale>,
    cut: Option<Cut>,
    spelling: Option<Spelling>,
    /// The letters that it treats as the buggy source did.
    letters: Vec<Likeness>,
    /// Those that it treats as the fixed source does.
    handled_letters: Vec<char>,
    /// Without a time zone it gives just what the source gives, so it must in a zone too.
    is_alike_in_utc: bool,
}

impl<'a> Dialect<'a> {
    /// `None` if it does another job. One that `resembles` the source needs less to show that it does the same.
    pub fn learn(
        study: &'a Study,
        engine: &Engine,
        run: Runner,
        arity: usize,
        resembles: bool,
    ) -> Result<Option<Self>> {
        let Some(fix) = study.fix(engine)? else { return Ok(None) };
        for calling in Calling::ways(&fix.usual, arity) {
            let usual = calling.apply(&fix.usual);
            let scale = fix.scale.as_ref().map(|source| Scale::learn_like(source, run, &usual)).transpose()?.flatten();
            let cut = fix.cut.as_ref().map(|source| Cut::learn_like(source, run, &usual)).transpose()?.flatten();
            // Code that joins its inputs would end in the "..." that it was given.
            let cut = cut.filter(|cut| !(cut.is_always_marked && usual.args.len() > fix.usual.args.len()));
            // Where rules say all, spelling adds nothing. Nor does it for a function that lacks the source's steps or cut.
            let is_ruled = (scale.is_some() || cut.is_some()) && fix.is_ruled;
            let may_be_spelling =
                !is_ruled && scale.is_some() == fix.scale.is_some() && cut.is_some() == fix.cut.is_some();
            let mut spelling =
                if may_be_spelling { Spelling::learn(&fix.steady, &calling, run, resembles)? } else { None };
            if fix.letters.iter().any(|likeness| likeness.is_kept) {
                // Most ordinary CSV cells have a comma, which a copy for semicolons leaves alone. It still quotes the rest.
                if spelling.is_none() {
                    spelling = Spelling::learn(&fix.steady_on_letters, &calling, run, resembles)?;
                }
                // One that passes over more of the source's characters has a list for another job, as for globs.
                if let Some(known) = &spelling
                    && known.misses(&fix.steady_on_letters, &calling, run)? > 1
                {
                    spelling = None;
                }
            }
            let controls: Vec<Input> = fix.in_place.iter().map(|case| calling.apply(&case.input())).collect();
            let is_in_place = spelling.is_none()
                && !controls.is_empty()
                && fix.in_place.iter().zip(run(&controls)?).all(|(case, own)| case.accepts(&own));
            if scale.is_some() || cut.is_some() || spelling.is_some() || is_in_place {
                let (letters, handled_letters) = letters::sort_out(&fix.letters, run, &usual)?;
                let without_zone = fix.steady.iter().filter(|seen| seen.input.world.time_zone.is_none());
                let is_alike_in_utc =
                    !fix.in_utc.is_empty() && zones::gives_the_same(run, fix.in_utc.iter().chain(without_zone))?;
                let spelling = spelling.or(is_in_place.then(Spelling::default));
                return Ok(Some(Dialect {
                    fix,
                    calling,
                    scale,
                    cut,
                    spelling,
                    letters,
                    handled_letters,
                    is_alike_in_utc,
                }));
            }
        }
        Ok(None)
    }

    /// Whether it changes a text that the source leaves alone, as one branch of a CSV cell's code does by always quoting.
    pub fn may_be_one_branch(&self, results: &[CaseResult]) -> bool {
        let is_left_alone = |case: &Case| case.expected.is_some() && case.expected.as_ref() == case.args.first();
        let is_about_accents = self.fix.letters.iter().any(|likeness| !likeness.is_kept);
        let is_spelling_alone = self.scale.is_none() && self.cut.is_none() && !is_about_accents;
        is_spelling_alone && results.iter().any(|result| !result.passed && is_left_alone(&result.case))
    }

    /// Whether the copy takes its arguments as the source does, so that the source can be run on its inputs.
    pub fn is_called_like_source(&self) -> bool {
        self.calling.keeps_order()
    }

    /// Whether it has other units than the buggy source, so that the fixed source's results are not its right ones.
    pub fn has_units_of_its_own(&self, run: Runner) -> Result<bool> {
        if self.scale.is_none() {
            return Ok(false);
        }
        let inputs: Vec<Input> = self.fix.on_amounts.iter().map(|seen| self.calling.apply(&seen.input)).collect();
        Ok(run(&inputs)?.iter().zip(&self.fix.on_amounts).any(|(own, source)| !own.meets(&source.before)))
    }

    /// Whether the rules explain every regression of the witness, and so can judge an edit without the source's results.
    pub fn has_a_rule_for_each_symptom(&self) -> bool {
        self.fix.is_ruled
    }
}

/// Makes the calls one after another in one isolate, in a world that is the same on every machine.
pub fn run_in_order(engine: &Engine, program: Program, inputs: &[Input]) -> Result<Vec<Outcome>> {
    let settings = RunSettings { is_each_alone: false, ..RunSettings::for_samples() };
    let mut outcomes: Vec<Outcome> = Vec::new();
    for restart in 0..=MOST_RESTARTS {
        let rest = &inputs[outcomes.len()..];
        if rest.is_empty() {
            break;
        }
        let mut seen = engine.run_with(&settings, program, rest, BUDGET.min(engine.timeout()))?.outcomes;
        let limit = seen.iter().position(|outcome| outcome.stop().is_some_and(|stop| stop.is_circumstantial()));
        if let Some(limit) = limit.filter(|_| restart < MOST_RESTARTS) {
            seen.truncate(limit + 1);
        }
        outcomes.extend(seen);
    }
    Ok(outcomes)
}

fn text_in(outcome: &Outcome) -> Option<Cow<'_, str>> {
    string_of(outcome.value()?)
}

/// Which argument a function of text works on: the first string that is not empty, or else the first.
fn text_position(input: &Input) -> Option<usize> {
    let texts = input.args.iter().enumerate().filter(|(_, argument)| argument.is_string());
    texts.min_by_key(|(_, text)| *text == "").map(|(position, _)| position)
}

fn text_given(input: &Input) -> Option<&str> {
    input.args[text_position(input)?].as_str()
}

fn with_text(input: &Input, text: impl Into<String>) -> Input {
    let mut changed = input.clone();
    if let Some(position) = text_position(input) {
        changed.args[position] = text.into().into();
    }
    changed
}

fn returned(text: impl Into<String>) -> Outcome {
    Outcome::Returned(text.into().into())
}

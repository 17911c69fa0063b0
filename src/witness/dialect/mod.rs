//! Judges a copy in its own terms.
//!
//! Most copies differ from the source in a label, a digit or a limit, so the source's results are no standard for them.
//! Two things are learned by running the code. A *correspondence* shows that the copy does the source's job: both write
//! an amount in steps, both cut a text short, or one's results have the other's tokens. A *rule* is what the source broke
//! before its fix and keeps after it. The copy has the bug if some input makes it break a rule, or give the image of the
//! buggy source's answer.

mod analogy;
mod assessment;
mod calling;
mod cut;
mod dial;
mod excuses;
mod fault;
mod glance;
mod hard_inputs;
mod kinship;
mod learning;
mod letters;
mod mask;
mod own_cases;
mod rules;
mod scale;
mod signs;
mod spelling;
mod study;
mod tidying;
mod tokens;
mod written;
mod zones;

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

pub use assessment::Assessment;
pub use cut::{Cut, long_input};
pub use dial::{Dial, is_date};
pub use fault::{FITS_UNCUT, Fault, Seen};
pub use glance::{LEAST_IN_TRIAGE, extra_triage_cases, gives_several_numbers, may_be_alike, telling_controls};
pub use mask::{STAYS_HIDDEN, has_stars};
pub use own_cases::{OwnTerms, draft_cases};
pub use scale::{Scale, amounts};
pub use study::Study;
pub use written::{UnitName, Written};

use super::case::text_of;
use super::garbage::string_of;
use super::{Case, CaseResult, Gate, is_absent};
use crate::engine::{Engine, Input, Outcome, Program, RunSettings, value};
use calling::Calling;
use kinship::{Closeness, Kinship};
use letters::Likeness;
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
    is_mask: bool,
    spelling: Option<Spelling>,
    /// Only without a spelling, which says more.
    kinship: Option<Kinship>,
    /// The letters that it treats as the buggy source did.
    letters: Vec<Likeness>,
    /// Those that it treats as the fixed source does.
    handled_letters: Vec<char>,
    /// Without a time zone it gives just what the source gives, so it must in a zone too.
    is_alike_in_utc: bool,
    /// Set for inline code.
    gate: Option<Gate<'a>>,
}

impl<'a> Dialect<'a> {
    /// For inline code, with the conditions around it.
    pub fn behind(self, gate: Option<Gate<'a>>) -> Result<Dialect<'a>> {
        let gate = match gate {
            Some(gate) if !gate.is_open() => {
                Some(gate.within_reach_of(&[self.hard_inputs(), self.control_inputs()].concat())?)
            }
            other => other,
        };
        Ok(Dialect { gate, ..self })
    }

    /// For each input, whether it may reach the copy.
    pub fn admits(&self, inputs: &[Input]) -> Result<Vec<bool>> {
        self.gate.as_ref().map_or_else(|| Ok(vec![true; inputs.len()]), |gate| gate.admits(inputs))
    }

    fn has_steps_and_cut_of_source(&self) -> bool {
        self.scale.is_some() == self.fix.scale.is_some() && self.cut.is_some() == self.fix.cut.is_some()
    }

    /// Whether it may be only a step of the job: it just has the source's tokens, or it changes a text that the source
    /// leaves alone, as one branch of a CSV cell's code does by always quoting.
    pub fn may_be_one_branch(&self, results: &[CaseResult]) -> bool {
        let is_left_alone = |case: &Case| case.expected.is_some() && case.expected.as_ref() == case.args.first();
        let is_about_accents = self.fix.letters.iter().any(|likeness| !likeness.is_kept);
        let is_spelling_alone = self.scale.is_none() && self.cut.is_none() && !is_about_accents;
        self.kinship.is_some()
            || is_spelling_alone && results.iter().any(|result| !result.passed && is_left_alone(&result.case))
    }

    fn is_loose_kin(&self) -> bool {
        self.kinship.as_ref().is_some_and(|kinship| kinship.closeness == Closeness::Loose)
    }

    pub fn is_about_zones(&self) -> bool {
        !self.fix.in_zone.is_empty()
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
    string_of(outcome.value()?).or_else(|| amount_with_unit(outcome.value()?).map(Cow::from))
}

/// "1.5 KB" for `{ size: 1.5, unit: "KB" }` or `[1.5, "KB"]`.
fn amount_with_unit(result: &Value) -> Option<String> {
    let mut parts: Vec<&Value> = match result {
        Value::Array(items) if items.len() == 2 => items.iter().collect(),
        Value::Object(fields) if fields.len() == 2 && value::tag(result).is_none() => fields.values().collect(),
        _ => return None,
    };
    let is_number = |part: &Value| part.is_number() || text_of(part).parse::<f64>().is_ok();
    parts.sort_by_key(|part| !is_number(part));
    let is_unit = !is_number(parts[1]) && (parts[1].is_string() || is_absent(parts[1]));
    (is_number(parts[0]) && is_unit).then(|| format!("{} {}", text_of(parts[0]), text_of(parts[1])))
}

/// Any result as text.
fn shown(outcome: &Outcome) -> Option<String> {
    outcome.value().map(text_of)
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

//! Searches a copy for its own failing inputs, and writes cases in its own terms.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fault::{Fault, Right, Seen};
use super::rules::Rule;
use super::{Dialect, Runner, scale, text_given, text_in, with_text};
use crate::engine::{Input, value};
use crate::witness::case::text_of;
use crate::witness::{Case, CaseResult, Kind};

const MOST_REGRESSIONS: usize = 4;
const MOST_MOVED: usize = 16;

/// Says that a probe's cases were made for the copy, which has outputs or limits of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct OwnTerms {
    /// The rule that each failing case breaks, in words, by the case's id.
    pub rules: BTreeMap<String, String>,
}

impl Dialect<'_> {
    /// The inputs on which a copy is most likely to break a rule, the most readable first.
    fn hard_inputs(&self) -> Vec<Input> {
        let mut inputs = Vec::new();
        let usual = self.calling.apply(&self.fix.usual);
        let everyday = self.letters.iter().filter(|likeness| likeness.is_everyday());
        let mut letters: Vec<_> = everyday.collect();
        let is_given = |letter: char| {
            self.fix.regressions.iter().any(|seen| text_given(&seen.input).is_some_and(|given| given.contains(letter)))
        };
        letters.sort_by_key(|likeness| (!is_given(likeness.letter), likeness.letter.is_uppercase()));
        inputs.extend(letters.into_iter().map(|likeness| likeness.example(&usual)));
        if let Some(scale) = &self.scale {
            inputs.extend(
                scale.near_steps().into_iter().chain(scale::amounts()).filter_map(|amount| scale.dial.input(amount)),
            );
        }
        if let Some(cut) = &self.cut {
            inputs.extend(
                cut.inputs_around_limit().into_iter().chain(cut.inputs_with_emoji()).chain(cut.inputs_of_emoji()),
            );
        }
        if self.fix.rules.iter().any(|rule| matches!(rule, Rule::Tidy(..))) {
            let cluttered = ["Salt & pepper", "Why not?", "- a list", "one - two", " two  spaces ", "(aside)"];
            inputs.extend(cluttered.map(|text| with_text(&usual, text)));
        }
        inputs
    }

    /// The same, and some of them with the text as a later argument, which code such as `slug || name` falls back on.
    pub fn inputs_for_proof(&self) -> Vec<Input> {
        let mut inputs = self.hard_inputs();
        let lone: Vec<Input> = inputs.iter().filter(|input| input.args.len() == 1).take(MOST_MOVED).cloned().collect();
        for (input, position) in lone.iter().flat_map(|input| self.calling.spare_positions().map(move |at| (input, at)))
        {
            for nothing in [value::tagged("undefined"), "".into()] {
                inputs.push(input.with_args([vec![nothing; position], input.args.clone()].concat()));
            }
        }
        inputs
    }

    /// Cases that show whether the copy has the bug. `None` if neither can be shown. `results` are the witness's own.
    pub fn own_cases(&self, run: Runner, results: &[CaseResult]) -> Result<Option<(Vec<Case>, OwnTerms)>> {
        let hard = self.hard_inputs();
        let regressions = self.fix.regressions.iter().map(|seen| self.in_own_form(&seen.input));
        let inputs: Vec<Input> = hard.iter().cloned().chain(regressions).chain(self.control_inputs()).collect();
        let outcomes = run(&inputs)?;
        let of_source = |index: usize| self.fix.regressions.get(index.checked_sub(hard.len())?);
        let seen =
            |(index, (input, own))| Seen { input, own, source: of_source(index).map(|it| [&it.before, &it.after]) };
        let calls: Vec<Seen> = inputs.iter().zip(&outcomes).enumerate().map(seen).collect();
        let faults = self.faults(run, &calls)?;
        let searched = hard.len() + self.fix.regressions.len();

        let is_sound = |(seen, fault): &(&Seen, &Option<Fault>)| fault.is_none() && self.is_ordinary_result(seen);
        let controls = calls.iter().zip(&faults).skip(searched).filter(is_sound);
        let mut cases: Vec<Case> =
            controls.filter_map(|(seen, _)| Case::expecting("", Kind::Control, seen.input.clone(), seen.own)).collect();
        let mut known = BTreeSet::new();
        cases.retain(|case| known.insert(case.input().to_json()));
        (1..).zip(&mut cases).for_each(|(number, case)| case.id = format!("own-control-{number}"));
        if cases.is_empty() {
            return Ok(None);
        }

        let (mut terms, mut symptoms) = (OwnTerms::default(), BTreeSet::new());
        for (seen, fault) in calls.iter().zip(&faults).take(searched) {
            let Some(fault) = fault.as_ref().filter(|fault| fault.is_the_bug && self.may_accuse(seen.input)) else {
                continue;
            };
            if terms.rules.len() < MOST_REGRESSIONS && symptoms.insert(self.symptom(seen, fault)) {
                let id = format!("own-regression-{}", terms.rules.len() + 1);
                terms.rules.insert(id.clone(), fault.rule.clone());
                cases.push(regression(id, seen, fault));
            }
        }
        // An effect has no spelling, so these mean the same for any copy.
        let as_they_are: Vec<&CaseResult> = results.iter().filter(|result| self.holds_as_it_is(&result.case)).collect();
        let shows_symptom = |result: &&&CaseResult| {
            !result.passed && result.actual.value().is_some() && result.case.is_symptom(&result.actual)
        };
        cases.extend(as_they_are.iter().filter(shows_symptom).map(|result| result.case.clone()));
        if cases.iter().any(|case| !case.is_control()) {
            return Ok(Some((cases, terms)));
        }

        let regressions = calls[hard.len()..searched].iter().zip(&self.fix.regressions);
        let is_clear = regressions.clone().all(|(seen, source)| self.avoids_symptom(seen, self.fix.explains(source)))
            && outcomes[..searched].iter().all(|outcome| outcome.stop().is_none())
            && as_they_are.iter().all(|result| result.passed)
            && self.fix.regressions.len() + as_they_are.len()
                == results.iter().filter(|result| !result.case.is_control()).count();
        let passing = |(number, (seen, _)): (usize, (&Seen, _))| {
            Case::expecting(format!("own-regression-{number}"), Kind::Regression, seen.input.clone(), seen.own)
        };
        cases.extend(
            (1..).zip(regressions).filter_map(passing).chain(as_they_are.iter().map(|result| result.case.clone())),
        );
        Ok(is_clear.then_some((cases, terms)))
    }

    fn holds_as_it_is(&self, case: &Case) -> bool {
        !case.is_control() && !self.fix.regressions.iter().any(|seen| seen.input == case.input())
    }

    /// An input of the source, as the copy takes it.
    fn in_own_form(&self, input: &Input) -> Input {
        let input = self.calling.apply(input);
        let dials = self.fix.scale.as_ref().zip(self.scale.as_ref()).filter(|(source, _)| source.dial.is_of_moments());
        dials.and_then(|(source, own)| own.dial.input_like(&input, source.dial.amount(&input)?)).unwrap_or(input)
    }

    fn control_inputs(&self) -> Vec<Input> {
        let mut inputs: Vec<Input> = self.fix.controls.iter().map(|case| self.in_own_form(&case.input())).collect();
        inputs.extend(
            self.scale.iter().flat_map(|scale| scale.typical_amounts().filter_map(|amount| scale.dial.input(amount))),
        );
        inputs.extend(self.cut.iter().flat_map(|cut| cut.inputs_around_limit().into_iter().take(1)));
        inputs
    }

    fn is_ordinary_result(&self, seen: &Seen) -> bool {
        seen.own.value().is_some() && !self.is_harmless_change(seen.input, [seen.own; 2])
    }

    /// A rare letter that a copy's own table lacks is no reason to report it.
    fn may_accuse(&self, input: &Input) -> bool {
        let mistreated = || {
            self.letters
                .iter()
                .filter(|likeness| text_given(input).is_some_and(|given| given.contains(likeness.letter)))
        };
        let is_from_witness = self.fix.regressions.iter().any(|seen| self.calling.apply(&seen.input) == *input);
        is_from_witness || mistreated().next().is_none() || mistreated().any(|likeness| likeness.is_everyday())
    }

    /// Faults that are alike need only one case.
    fn symptom(&self, seen: &Seen, fault: &Fault) -> String {
        let kind = self.scale.as_ref().and_then(|scale| scale.dial.kind(seen.input));
        let is_about_letters = super::letters::stand_in(&self.letters, seen.input).is_some();
        if is_about_letters { String::new() } else { format!("{kind:?} {}", fault.rule) }
    }

    /// Whether a result without a fault shows that the copy is right there, and not just wrong in a third way.
    fn avoids_symptom(&self, seen: &Seen, is_explained: bool) -> bool {
        let Some([_, fixed]) = seen.source else { return false };
        let is_as_fixed =
            seen.own.meets(&self.spelling.as_ref().map_or(fixed.clone(), |spelling| spelling.of_outcome(fixed)));
        let mut letters =
            self.fix.letters.iter().filter(|it| text_given(seen.input).is_some_and(|given| given.contains(it.letter)));
        let keeps = |letter: char| {
            text_in(seen.own).is_some_and(|text| text.to_lowercase().contains(&*letter.to_lowercase().to_string()))
        };
        let has_rule_for_it = match self.fix.letters.is_empty() {
            true => self.scale.is_some() == self.fix.scale.is_some() && self.cut.is_some() == self.fix.cut.is_some(),
            false => letters.all(|likeness| likeness.letter.is_alphabetic() && keeps(likeness.letter)),
        };
        is_as_fixed || is_explained && has_rule_for_it && seen.own.value().is_some()
    }
}

fn regression(id: String, seen: &Seen, fault: &Fault) -> Case {
    let exact = if let Right::Exactly(right) = &fault.right {
        Case::expecting(&id, Kind::Regression, seen.input.clone(), right)
    } else {
        None
    };
    let case = exact.unwrap_or_else(|| {
        let pattern = Some(fault.forbidden.clone()).filter(|pattern| {
            seen.own
                .value()
                .is_none_or(|own| regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&text_of(own))))
        });
        let not_matching = pattern.filter(|pattern| !pattern.is_empty()).or_else(|| seen.own.value().map(exactly));
        Case { not_matching, ..Case::new(&id, Kind::Regression, seen.input.clone()) }
    });
    Case { buggy: Some(seen.own.clone()), ..case }
}

fn exactly(result: &serde_json::Value) -> String {
    format!("^{}$", regex::escape(&text_of(result)))
}

/// Cases to be edited by hand: a function's own outputs as controls, and the regressions as they were run.
pub fn draft_cases(results: &[CaseResult]) -> Vec<Case> {
    let draft = |CaseResult { case, actual, .. }: &CaseResult| match case.is_control() {
        true => Case::expecting(&case.id, case.kind, case.input(), actual),
        false => Some(case.clone()),
    };
    results.iter().filter_map(draft).collect()
}

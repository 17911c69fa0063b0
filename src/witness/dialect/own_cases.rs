//! Searches a copy for its own failing inputs, and writes cases in its own terms.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fault::{Fault, Right, Seen};
use super::rules::Rule;
use super::written::Written;
use super::{Dialect, Runner, letters, mask, rules, scale, text_given, text_in, tidying};
use crate::engine::{Input, Observation};
use crate::witness::case::text_of;
use crate::witness::{Case, CaseResult, Kind};

const MOST_REGRESSIONS: usize = 4;

/// Says that a probe's cases were made for the copy, which has outputs or limits of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct OwnTerms {
    /// The rule that each failing case breaks, in words, by the case's id.
    pub rules: BTreeMap<String, String>,
}

type JudgedCall<'a> = (Seen<'a>, Option<Fault>);

impl Dialect<'_> {
    /// Cases that show whether the copy has the bug. `None` if neither can be shown. `results` are the witness's own.
    pub fn own_cases(&self, run: Runner, results: &[CaseResult]) -> Result<Option<(Vec<Case>, OwnTerms)>> {
        let fix = self.fix;
        let mut inputs = self.hard_inputs();
        let first_of_source = inputs.len();
        let in_zone = fix.in_zone.iter().filter(|_| self.is_alike_in_utc);
        let of_source: Vec<&Observation> = fix.regressions.iter().chain(&fix.like_regressions).chain(in_zone).collect();
        inputs.extend(of_source.iter().map(|seen| self.in_own_form(&seen.input)));
        let first_control = inputs.len();
        inputs.extend(self.control_inputs());
        let outcomes = run(&inputs)?;
        let mut calls: Vec<Seen> =
            inputs.iter().zip(&outcomes).map(|(input, own)| Seen { input, own, source: None }).collect();
        for (call, source) in calls[first_of_source..].iter_mut().zip(of_source) {
            call.source = Some([&source.before, &source.after]);
        }
        let judged: Vec<JudgedCall> = calls.iter().copied().zip(self.faults(run, &calls)?).collect();
        let (searched, controls) = judged.split_at(first_control);
        let controls = self.controls(controls);
        if controls.is_empty() {
            return Ok(None);
        }

        // An effect has no spelling, so such regressions mean the same for any copy.
        let as_they_are: Vec<&CaseResult> = results.iter().filter(|result| self.holds_as_it_is(&result.case)).collect();
        let (mut failing, terms) = self.failing_cases(searched)?;
        failing.extend(as_they_are.iter().filter(|result| result.has_symptom()).map(|result| result.case.clone()));
        if !failing.is_empty() {
            return Ok(Some(([controls, failing].concat(), terms)));
        }

        let (regressions, alike) = calls[first_of_source..].split_at(fix.regressions.len());
        let avoids_it_elsewhere =
            || alike.iter().zip(&fix.like_regressions).any(|(seen, it)| self.avoids_symptom(seen, it));
        let avoids_it = |(seen, source): (&Seen, &Observation)| {
            self.avoids_symptom(seen, source) || self.says_both(seen.own, source) && avoids_it_elsewhere()
        };
        let is_clear = regressions.iter().zip(&fix.regressions).all(avoids_it)
            && searched.iter().all(|call| call.0.own.stop().is_none() && !self.accuses(call))
            && !self.is_loose_kin()
            // Only the end of one snippet was tried.
            && !self.calling.searches
            && as_they_are.iter().all(|result| result.passed);
        let passing = (1..).zip(regressions).filter_map(|(number, seen): (usize, _)| {
            Case::expecting(format!("own-regression-{number}"), Kind::Regression, seen.input.clone(), seen.own)
        });
        let passing = passing.chain(as_they_are.iter().map(|result| result.case.clone()));
        Ok(is_clear.then(|| (controls.into_iter().chain(passing).collect(), terms)))
    }

    /// The calls whose results no right edit changes.
    fn controls(&self, calls: &[JudgedCall]) -> Vec<Case> {
        let mut known = BTreeSet::new();
        let sound = calls.iter().filter(|(seen, fault)| fault.is_none() && self.is_ordinary_result(seen));
        let distinct = sound.filter(|(seen, _)| known.insert(seen.input.to_json()));
        let control = |(number, (seen, _)): (usize, &JudgedCall)| {
            Case::expecting(format!("own-control-{number}"), Kind::Control, seen.input.clone(), seen.own)
        };
        (1..).zip(distinct).filter_map(control).collect()
    }

    /// One for each symptom.
    fn failing_cases(&self, calls: &[JudgedCall]) -> Result<(Vec<Case>, OwnTerms)> {
        let (mut cases, mut terms, mut symptoms) = (Vec::new(), OwnTerms::default(), BTreeSet::new());
        let accusing: Vec<&JudgedCall> = calls.iter().filter(|call| self.accuses(call)).collect();
        let admitted = self.admits(&accusing.iter().map(|(seen, _)| seen.input.clone()).collect::<Vec<_>>())?;
        for ((seen, fault), is_admitted) in accusing.into_iter().zip(admitted) {
            if let Some(fault) = fault.as_ref().filter(|_| is_admitted)
                && cases.len() < MOST_REGRESSIONS
                && symptoms.insert(self.symptom(seen, fault))
            {
                let id = format!("own-regression-{}", cases.len() + 1);
                terms.rules.insert(id.clone(), fault.rule.clone());
                cases.push(regression(id, seen, fault));
            }
        }
        Ok((cases, terms))
    }

    fn accuses(&self, (seen, fault): &JudgedCall) -> bool {
        // If a total of 0 shows the bug, a copy that copes with that is not accused for a total that is left out.
        let count = self.calling.apply(&self.fix.usual).args.len();
        let has_better = || self.fix.like_regressions.iter().any(|other| other.input.args.len() >= count);
        fault.as_ref().is_some_and(|fault| fault.is_the_bug)
            && self.may_accuse(seen.input)
            && !(seen.input.args.len() < count && has_better())
            && (!self.is_loose_kin()
                || rules::breakage(seen.input, seen.own).is_some()
                || rules::has_half(seen.input, seen.own))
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

    pub(super) fn control_inputs(&self) -> Vec<Input> {
        let mut inputs: Vec<Input> =
            self.fix.controls.iter().chain(&self.fix.in_place).map(|case| self.in_own_form(&case.input())).collect();
        inputs.extend(
            self.scale.iter().flat_map(|scale| scale.typical_amounts().filter_map(|amount| scale.dial.input(amount))),
        );
        inputs.extend(self.cut.iter().flat_map(|cut| cut.inputs_around_limit().into_iter().take(1)));
        inputs.extend(self.is_mask.then(|| mask::long_secret(&self.calling.apply(&self.fix.usual))));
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
        let is_about_letters = letters::stand_in(&self.letters, seen.input).is_some();
        if is_about_letters || tidying::tidied(&self.fix.tidyings, seen.input).is_some() {
            String::new()
        } else {
            format!("{kind:?} {}", fault.rule)
        }
    }

    /// Whether a result without a fault shows that the copy is right there, and not just wrong in a third way.
    fn avoids_symptom(&self, seen: &Seen, source: &Observation) -> bool {
        // A copy that cuts at another length may be right on the source's input, and wrong at its own limit.
        if self.cut.is_some() && !self.fix.explains(source) {
            return false;
        }
        // One that marks every text may be meant to, but it is not right on a text that fits.
        if self.cut.as_ref().is_some_and(|cut| cut.is_always_marked) && self.fix.rules.contains(&Rule::FitsUncut) {
            return false;
        }
        // "1.8 " has no "undefined", but no unit either.
        let is_readable = |scale: &scale::Scale| {
            let (Some(text), Some(amount @ 1.0..)) = (text_in(seen.own), scale.dial.amount(seen.input)) else {
                return scale.dial.amount(seen.input).is_none_or(|amount| amount < 1.0);
            };
            let written = Written::of(&text);
            written.fields.is_empty() || scale.says(&written, amount)
        };
        if !self.scale.as_ref().is_none_or(is_readable) {
            return false;
        }
        let mut letters =
            self.fix.letters.iter().filter(|it| text_given(seen.input).is_some_and(|given| given.contains(it.letter)));
        let keeps = |letter: char| {
            text_in(seen.own).is_some_and(|text| text.to_lowercase().contains(&*letter.to_lowercase().to_string()))
        };
        let has_rule_for_it = match self.fix.letters.is_empty() {
            true => self.has_steps_and_cut_of_source(),
            false => letters
                .all(|it| self.handled_letters.contains(&it.letter) || it.letter.is_alphabetic() && keeps(it.letter)),
        };
        self.gives_image_of(*seen, &source.after, &source.before) && seen.input.world.random.is_none()
            || self.replaces_marks(*seen, &source.before, &source.after)
            || self.fix.explains(source) && has_rule_for_it && seen.own.value().is_some()
    }
}

fn regression(id: String, seen: &Seen, fault: &Fault) -> Case {
    let (input, own) = (seen.input.clone(), seen.own.value().map(text_of));
    let is_forbidden = |text: &str| Regex::new(&fault.forbidden).is_ok_and(|pattern| pattern.is_match(text));
    let not_matching = Some(match own {
        Some(text) if fault.forbidden.is_empty() || !is_forbidden(&text) => format!("^{}$", regex::escape(&text)),
        _ => fault.forbidden.clone(),
    });
    let exact = match &fault.right {
        Right::Exactly(right) if fault.also_right.as_ref().is_none_or(|other| other == right) => {
            Case::expecting(&id, Kind::Regression, input.clone(), right)
        }
        _ => None,
    };
    let case = exact.unwrap_or(Case { not_matching, ..Case::new(id, Kind::Regression, input) });
    Case { buggy: Some(seen.own.clone()), ..case }
}

/// Cases to be edited by hand: a function's own outputs as controls, and the regressions as they were run.
pub fn draft_cases(results: &[CaseResult]) -> Vec<Case> {
    let draft = |CaseResult { case, actual, .. }: &CaseResult| match case.is_control() {
        true => Case::expecting(&case.id, case.kind, case.input(), actual),
        false => Some(case.clone()),
    };
    results.iter().filter_map(draft).collect()
}

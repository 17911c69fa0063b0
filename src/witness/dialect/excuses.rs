//! The inputs on which an edit is not held to what the copy gave before, or to what a rule foretells.

use anyhow::Result;
use serde_json::Value;

use super::dial::{is_inexact, time_of_date};
use super::fault::{Fault, Right, Seen};
use super::rules::{breakage, garbage_in};
use super::scale::{SLACK, Scale, TOO_LARGE};
use super::written::Written;
use super::{Dialect, Runner, letters, mask, text_given, text_in};
use crate::engine::{Input, Outcome, value};

const EMOJI: std::ops::RangeInclusive<char> = '\u{1f000}'..='\u{1faff}';

impl Dialect<'_> {
    /// Whether options that the dialect was not learned with may explain a result, such as other units.
    pub fn has_other_options(&self, input: &Input) -> bool {
        self.scale.as_ref().is_some_and(|scale| scale.dial.has_other_options(input))
    }

    /// Whether an input has an amount, a letter or a limit that the dialect was not learned with.
    pub fn is_beyond_its_rules(&self, input: &Input) -> bool {
        let amount = self.scale.as_ref().and_then(|scale| scale.dial.amount(input));
        let has_rare_letter = |given: &str| !given.chars().all(letters::is_tried) || letters::has_stray_accent(given);
        // A copy may strip such a character, where it keeps the letter that stands in for it.
        let is_no_emoji = |letter: char| letter.len_utf16() > 1 && !EMOJI.contains(&letter);
        amount.is_some_and(|amount| amount.abs() >= TOO_LARGE)
            || self.fix.is_about_halves() && text_given(input).is_some_and(|given| given.contains(is_no_emoji))
            || self.scale.as_ref().is_some_and(|scale| scale.dial.kind(input).is_none() && text_given(input).is_some())
            || !self.letters.is_empty() && text_given(input).is_some_and(has_rare_letter)
            || !self.calling.has_own_form(input)
            || self.is_list_for_text(input) && !self.fix.regressions.iter().any(|it| self.is_list_for_text(&it.input))
            || self.cut.as_ref().is_some_and(|cut| cut.has_odd_limit(input))
    }

    /// Whether the input or the earlier result was nonsense, so that no caller minds a change.
    pub fn is_harmless_change(&self, input: &Input, [before, after]: [&Outcome; 2]) -> bool {
        let is_no_text = |arg: &Value| value::is_object(arg) || value::tag(arg) == Some("function");
        match (&self.scale, &self.cut, text_given(input)) {
            (Some(scale), ..) => self.was_no_amount(scale, input, [before, after]),
            (_, Some(cut), Some(given)) => cut.is_marked_uncut(input, given, before) || cut.has_no_whole_limit(input),
            (_, Some(_), None) => input.args.iter().any(is_no_text),
            (_, _, Some(given)) if self.is_mask => {
                !given.contains(char::is_alphanumeric) || !mask::is_traceable(input, &self.fix.usual)
            }
            // A `NaN` among its items is no reason for one in the result.
            _ if self.is_list_for_text(input) => breakage(&Input::default(), before).is_some(),
            _ if !self.calling.has_own_form(input) => breakage(input, before).is_some(),
            (_, _, Some(given)) if !self.letters.is_empty() => letters::has_stray_accent(given),
            _ => false,
        }
    }

    fn is_list_for_text(&self, input: &Input) -> bool {
        self.fix.usual.args.first().is_some_and(Value::is_string) && input.args.first().is_some_and(Value::is_array)
    }

    /// With some options, such as a base of 1, an everyday amount gives nonsense too. That is not the fix's bug.
    pub(super) fn excuse_senseless_options(
        &self,
        run: Runner,
        calls: &[Seen],
        faults: &mut [Option<Fault>],
    ) -> Result<()> {
        let Some((scale, amount)) = self.scale.as_ref().and_then(|it| Some((it, it.typical_amounts().nth(1)?))) else {
            return Ok(());
        };
        let (mut suspects, mut inputs) = (Vec::new(), Vec::new());
        for (Seen { input, own, .. }, fault) in calls.iter().zip(faults) {
            if let Some(fault) = fault.as_mut().filter(|fault| fault.is_the_bug)
                && scale.dial.has_other_options(input)
                && garbage_in(input, own).is_some()
                && matches!(fault.right, Right::Amount(_))
                && let Some(everyday) = scale.dial.input_like(input, amount)
            {
                suspects.push(fault);
                inputs.push(everyday);
            }
        }
        let outcomes = if inputs.is_empty() { Vec::new() } else { run(&inputs)? };
        for (fault, (input, outcome)) in suspects.into_iter().zip(inputs.iter().zip(&outcomes)) {
            fault.is_the_bug = garbage_in(input, outcome).is_none();
        }
        Ok(())
    }

    fn was_no_amount(&self, scale: &Scale, input: &Input, [before, after]: [&Outcome; 2]) -> bool {
        // As for 1000 decimals, which are not asked for in every unit.
        if matches!(before, Outcome::Threw { name, .. } if name == "RangeError") {
            return scale.dial.has_other_options(input);
        }
        let [had_garbage, has_garbage] = [before, after].map(|outcome| garbage_in(input, outcome).is_some());
        if had_garbage || has_garbage {
            return had_garbage && has_garbage;
        }
        let Some((old, new)) = text_in(before).zip(text_in(after)) else { return false };
        let has_digit = |text: &str| text.contains(char::is_numeric);
        let label = old.match_indices(' ').map(|(at, _)| &old[at..]).find(|rest| new.ends_with(rest));
        let has_number_for_label =
            label.is_some_and(has_digit) && input.args.iter().skip(1).any(|it| has_digit(&it.to_string()));
        let (old, new, amount) = (Written::of(&old), Written::of(&new), scale.dial.amount(input));
        // As "-1m -5s", which the source's fix changes too.
        let is_changed_kind = scale.dial.kind(input).is_some_and(|kind| self.fix.changed_kinds.contains(&kind));
        let is_nonsense = old.minus_signs() > 0 && !amount.is_some_and(|amount| scale.says(&old, amount));
        // As for a `Date` in place of a number, whose "1m 60s" becomes "2m 0s" like any other.
        let [was, is] = [&old, &new].map(|written| scale.read(written).map(|reading| reading.amount));
        let is_carried = scale.overflow(&old).is_some() && scale.overflow(&new).is_none();
        let has_decimals = old.fields.last().is_some_and(|last| last.decimals > 0);
        let is_open = |middle: &f64| match amount {
            Some(amount) => is_inexact_tie(amount, *middle),
            // Arithmetic takes a `Date` for its milliseconds. A half is a binary number, but a twentieth is not.
            None => time_of_date(input)
                .is_some_and(|time| has_decimals && (time - middle).abs() < 0.01 || self.fix.rounds_down() && is < was),
        };
        let middle = was.zip(is).filter(|(was, is)| was != is).map(|(was, is)| (was + is) / 2.0).filter(is_open);
        let is_rounded_otherwise = scale.overflow(&new).is_none()
            && middle.is_some_and(|middle| scale.says(&old, middle) && scale.says(&new, middle));
        // Rounding to hundredths multiplies first, and that loses the last digits of such an amount.
        let is_huge = |amount: f64| is_inexact(amount * 100.0) && old.template == new.template;
        let is_noise =
            was.zip(is).is_some_and(|(was, is)| is_huge(was) && (was - is).abs() < was.abs() * f64::EPSILON * 4.0);
        is_rounded_otherwise
            || is_noise && was != is
            || is_carried && (amount.is_none() && was == is || amount.is_some_and(is_inexact))
            || amount.is_some_and(|amount| amount.abs() >= TOO_LARGE)
            || is_changed_kind && is_nonsense
            || has_number_for_label && amount.is_some_and(|amount| !scale.says(&old, amount))
            || amount.is_some_and(|amount| is_inexact(amount) && scale.says(&new, amount))
    }
}

/// 204.35 is no binary number, so whether it is rounded up rests on the order of the arithmetic.
fn is_inexact_tie(amount: f64, middle: f64) -> bool {
    (amount - middle).abs() < amount.abs() * SLACK && (amount * 1024.0).fract() != 0.0
}

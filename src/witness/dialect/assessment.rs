//! Judges what an edited copy gives for one input.

use serde_json::{Value, json};

use super::dial::is_inexact;
use super::fault::{Fault, Right, Seen};
use super::rules::garbage_in;
use super::scale::{Scale, TOO_LARGE};
use super::spelling::without_clutter;
use super::tidying::is_negation;
use super::written::Written;
use super::{Dialect, letters, shown, text_given, text_in};
use crate::engine::{Input, Outcome, value};
use crate::witness::is_absent;

pub enum Assessment {
    Right,
    /// With what was wanted.
    Wrong(Outcome),
    /// It keeps the rule, but in words that the copy was never seen to use.
    Unknown,
}

impl Dialect<'_> {
    /// `edited` is what the copy gives now, where it had this fault.
    pub fn assess(&self, fault: &Fault, input: &Input, edited: &Outcome) -> Assessment {
        let wanted =
            |words: &str| Assessment::Wrong(Outcome::Returned(json!({ value::TAG: "unknown", "value": words })));
        let is_still_wrong = || {
            let fault = self.fault(Seen { input, own: edited, source: None });
            edited.value().is_none() || fault.is_some_and(|fault| !fault.forbidden.is_empty())
        };
        match (&fault.right, &self.scale, text_in(edited)) {
            _ if fault.also_right.as_ref() == Some(edited) => Assessment::Right,
            (Right::Exactly(right), ..) if edited.meets(right) => Assessment::Right,
            (Right::Shown(right), ..) if shown(edited).as_ref() == Some(right) => Assessment::Right,
            (Right::Shown(right), ..) => wanted(right),
            (Right::Negated(positive), ..) if is_negation(edited, positive) => Assessment::Right,
            // Half of a unit may be rounded up in both directions.
            (Right::Negated(positive), Some(scale), Some(text))
                if is_rounded_negation(scale, input, &text, positive) =>
            {
                Assessment::Right
            }
            (Right::Negated(positive), ..) => wanted(&format!("{positive} with a minus")),
            (Right::Exactly(right), ..) => Assessment::Wrong(right.clone()),
            _ if is_still_wrong() => wanted(&format!("another result: {}", fault.rule)),
            (Right::Amount(amount), Some(scale), Some(text)) => {
                let (written, has_other_options) = (Written::of(&text), scale.dial.has_other_options(input));
                // A switch may choose other units, which the source's next one does not follow.
                let has_switch = has_other_options
                    && input.args.iter().skip(1).any(|option| !option.is_number() && !is_absent(option));
                if has_switch && scale.borrows_for(&written) {
                    Assessment::Unknown
                } else if scale.would_write(&written, *amount, has_other_options) {
                    Assessment::Right
                } else if scale.has_template(&written) && !has_other_options {
                    wanted("that amount, with the copy's own digits")
                } else {
                    Assessment::Unknown
                }
            }
            _ => Assessment::Unknown,
        }
    }

    /// Whether options that the dialect was not learned with may explain a result, such as other units.
    pub fn has_other_options(&self, input: &Input) -> bool {
        self.scale.as_ref().is_some_and(|scale| scale.dial.has_other_options(input))
    }

    /// Whether an input has an amount, a letter or a limit that the dialect was not learned with.
    pub fn is_beyond_its_rules(&self, input: &Input) -> bool {
        let amount = self.scale.as_ref().and_then(|scale| scale.dial.amount(input));
        let has_rare_letter = |given: &str| !given.chars().all(letters::is_tried) || letters::has_stray_accent(given);
        amount.is_some_and(|amount| amount.abs() >= TOO_LARGE)
            || self.scale.as_ref().is_some_and(|scale| scale.dial.kind(input).is_none() && text_given(input).is_some())
            || !self.letters.is_empty() && text_given(input).is_some_and(has_rare_letter)
            || self.cut.as_ref().is_some_and(|cut| cut.has_odd_limit(input))
    }

    /// Whether the input or the earlier result was nonsense, so that no caller minds a change.
    pub fn is_harmless_change(&self, input: &Input, [before, after]: [&Outcome; 2]) -> bool {
        let is_no_text = |arg: &Value| value::is_object(arg) || value::tag(arg) == Some("function");
        match (&self.scale, &self.cut, text_given(input)) {
            (Some(scale), ..) => self.was_no_amount(scale, input, [before, after]),
            (_, Some(cut), Some(given)) => {
                cut.is_marked_uncut(input, given, before)
                    || input.args.iter().any(|limit| limit.is_f64() || limit.is_boolean())
            }
            (_, Some(_), None) => input.args.iter().any(is_no_text),
            (_, _, Some(given)) if !self.letters.is_empty() => {
                // Taking 한 apart matters only to a copy that keeps it. Others give three separators for one.
                let texts = text_in(before).zip(text_in(after));
                let has_other_script = !given.chars().all(letters::is_tried);
                letters::has_stray_accent(given)
                    || has_other_script
                        && texts.is_some_and(|(old, new)| without_clutter(&old) == without_clutter(&new))
            }
            _ => false,
        }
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
        let (old, new, amount) = (Written::of(&old), Written::of(&new), scale.dial.amount(input));
        // As "-1m -5s", which the source's fix changes too.
        let is_changed_kind = scale.dial.kind(input).is_some_and(|kind| self.fix.changed_kinds.contains(&kind));
        let is_nonsense = old.minus_signs() > 0 && !amount.is_some_and(|amount| scale.says(&old, amount));
        amount.is_some_and(|amount| amount.abs() >= TOO_LARGE)
            || is_changed_kind && is_nonsense
            || amount.is_some_and(|amount| is_inexact(amount) && scale.says(&new, amount))
    }
}

fn is_rounded_negation(scale: &Scale, input: &Input, text: &str, positive: &Outcome) -> bool {
    let written = Written::of(text);
    let has_same_words = text_in(positive).is_some_and(|positive| Written::of(&positive).template == written.template);
    has_same_words && scale.dial.amount(input).is_some_and(|amount| scale.would_write(&written, amount, false))
}

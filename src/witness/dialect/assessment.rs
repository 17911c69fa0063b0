//! Judges what an edited copy gives for one input.

use serde_json::json;

use super::fault::{Fault, Right, Seen};
use super::kinship::Kinship;
use super::scale::Scale;
use super::tidying::is_negation;
use super::written::Written;
use super::{Dialect, mask, shown, text_in};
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
            (Right::InOwnCase(right), ..) if self.meets_in_own_case(edited, right) => Assessment::Right,
            (Right::Reworded { own, source }, _, Some(text)) if self.is_reworded(own, &text, source) => {
                Assessment::Right
            }
            (Right::Numbers(source), ..) => {
                let has_other_options = input.args.get(1..) != self.calling.apply(&self.fix.usual).args.get(1..);
                let both = self.kinship.as_ref().zip(shown(edited));
                match both.is_some_and(|(kinship, text)| kinship.would_write(&text, source, has_other_options)) {
                    true => Assessment::Right,
                    false => wanted(&format!("the numbers of {source}")),
                }
            }
            (Right::Hidden, ..) if mask::shows_all(input, edited) => wanted(&fault.rule),
            (Right::Hidden, _, Some(text)) if mask::is_filler(input, &text) => Assessment::Right,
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
            (Right::Exactly(right) | Right::InOwnCase(right), ..) => Assessment::Wrong(right.clone()),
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

    /// As "12:05 a.m." became "12:05 p.m.", where the source's "AM" became "PM".
    fn is_reworded(&self, old: &str, new: &str, [buggy, fixed]: &[String; 2]) -> bool {
        let is_right = |it: &Kinship| it.is_rewording(new, old) && it.says(new, fixed) && !it.says(new, buggy);
        self.kinship.as_ref().is_some_and(is_right)
    }
}

fn is_rounded_negation(scale: &Scale, input: &Input, text: &str, positive: &Outcome) -> bool {
    let written = Written::of(text);
    let has_same_words = text_in(positive).is_some_and(|positive| Written::of(&positive).template == written.template);
    has_same_words && scale.dial.amount(input).is_some_and(|amount| scale.would_write(&written, amount, false))
}

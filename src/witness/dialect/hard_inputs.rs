//! The inputs on which a copy is most likely to break a rule, at its own limits.

use super::rules::Rule;
use super::{Dialect, mask, scale, text_given, with_text};
use crate::engine::{Input, value};

const CLUTTERED: [&str; 6] = ["Salt & pepper", "Why not?", "- a list", "one - two", " two  spaces ", "(aside)"];

/// How many inputs are tried again in each other way.
const MOST_VARIED: usize = 16;

/// Each starts with another code unit than 😀.
const OTHER_EMOJI: [&str; 2] = ["🎉", "🤔"];

/// Texts that may leave a mark too many. In the long ones, a cut at any length falls on a gap between words.
pub fn cluttered(usual: &Input) -> Vec<Input> {
    let long = [30, 100, 300]
        .into_iter()
        .flat_map(|words| ["", "a", "an"].map(|start| start.to_owned() + &*"to be ".repeat(words / 2)));
    CLUTTERED.map(String::from).into_iter().chain(long).map(|text| with_text(usual, text)).collect()
}

impl Dialect<'_> {
    /// The most readable come first, since the first that fails is the evidence.
    pub(super) fn hard_inputs(&self) -> Vec<Input> {
        let usual = self.calling.apply(&self.fix.usual);
        let in_witness: String = self.fix.regressions.iter().filter_map(|seen| text_given(&seen.input)).collect();
        let mut letters: Vec<_> = self.letters.iter().filter(|likeness| likeness.is_everyday()).collect();
        letters.sort_by_key(|likeness| (!in_witness.contains(likeness.letter), likeness.letter.is_uppercase()));
        let mut inputs: Vec<Input> = letters.into_iter().map(|likeness| likeness.example(&usual)).collect();
        if let Some(scale) = &self.scale {
            let amounts = scale.near_steps().into_iter().chain(scale::amounts());
            inputs.extend(amounts.filter_map(|amount| scale.dial.input(amount)));
            // A copy may round down by default, and to the nearest if it is told a number of digits.
            let is_about_rounding = matches!(self.fix.rules[..], [Rule::Carried { .. }]);
            if is_about_rounding && self.calling.spare_positions().contains(&usual.args.len()) {
                let near = scale.near_steps().into_iter().filter_map(|amount| scale.dial.input(amount));
                inputs.extend(near.map(|input| input.with_args([&input.args[..], &[1.into()]].concat())));
            }
        }
        if let Some(cut) = &self.cut {
            inputs.extend([cut.inputs_around_limit(), cut.inputs_with_emoji(), cut.inputs_of_emoji()].concat());
        }
        if self.is_mask {
            inputs.extend(mask::short_secrets(&usual));
        }
        if self.fix.rules.iter().any(|rule| matches!(rule, Rule::Tidy(..))) {
            inputs.extend(cluttered(&usual));
        }
        inputs
    }

    /// The same, some with other emoji, and some with their text as a later argument, which code such as `slug || name` falls back on.
    pub fn inputs_for_proof(&self) -> Vec<Input> {
        let mut inputs = self.hard_inputs();
        let lone: Vec<Input> = inputs.iter().filter(|input| input.args.len() == 1).take(MOST_VARIED).cloned().collect();
        let with_other = |input: &Input| {
            let given = text_given(input).filter(|given| given.contains('😀'))?;
            Some(OTHER_EMOJI.map(|emoji| with_text(input, given.replace('😀', emoji))))
        };
        inputs.extend(inputs.iter().filter_map(with_other).take(MOST_VARIED).flatten().collect::<Vec<_>>());
        for position in self.calling.spare_positions() {
            for nothing in [value::tagged("undefined"), "".into()] {
                let moved =
                    |input: &Input| input.with_args([vec![nothing.clone(); position], input.args.clone()].concat());
                inputs.extend(lone.iter().map(moved));
            }
        }
        inputs
    }
}

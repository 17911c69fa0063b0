//! Functions that show only the ends of a text, as "sk-1...9xyz" or "****1234". A short text is all ends.

use anyhow::Result;

use super::fault::{Fault, Right};
use super::spelling::adds_mark;
use super::{Runner, returned, text_given, text_in, with_text};
use crate::engine::{Input, Observation, Outcome};

pub const STAYS_HIDDEN: &str = "a short secret must not be shown in full";

/// Its characters all differ, so each shows where it came from.
const SECRET: &str = "Q7zXj9VwK4yH2gFb8MpU5nTc3RdL6sWaE1kZq0xJvYhGfBmP";

const STARS: [char; 3] = ['*', '•', '●'];
const DOTS: [&str; 2] = ["..", "…"];

/// What a fix does with a text that is too short to have a middle.
#[derive(Clone, Copy, PartialEq)]
pub enum ShortText {
    Hidden,
    /// Its ends no longer overlap.
    Unchanged,
}

/// How much of a text stands before the filler in a result, and how much after it.
struct Ends {
    head: usize,
    tail: usize,
    length: usize,
}

impl Ends {
    fn of(input: &Input, result: &str) -> Option<Ends> {
        let (given, result) = (local_part(text_given(input).filter(|given| given.is_ascii())?), local_part(result));
        let filler = result.find(STARS).or_else(|| DOTS.iter().find_map(|dots| result.find(dots)))?;
        let (before, after, length) = (&result[..filler], &result[filler..], given.len());
        let head = (1..=length).take_while(|&kept| before.contains(&given[..kept])).count();
        let tail = (1..=length).take_while(|&kept| after.contains(&given[length - kept..])).count();
        adds_mark(input, result).then_some(Ends { head, tail, length })
    }
}

/// An email address keeps its domain.
fn local_part(text: &str) -> &str {
    text.split_once('@').map_or(text, |(local, _)| local)
}

fn domain(text: &str) -> &str {
    &text[local_part(text).len()..]
}

/// Whether a result has an end of the text and lacks its middle. Dots after its start alone mark a cut.
pub fn is_masked(input: &Input, outcome: &Outcome) -> bool {
    let Some(text) = text_in(outcome) else { return false };
    Ends::of(input, &text).is_some_and(|Ends { head, tail, length }| {
        (1..length).contains(&(head + tail)) && (tail > 0 || has_stars(&text))
    })
}

pub fn has_stars(text: &str) -> bool {
    text.contains(STARS)
}

/// Whether a text has no more than marks, and the domain if an address was given.
pub fn is_filler(input: &Input, text: &str) -> bool {
    let filler = text_given(input).and_then(|given| text.strip_suffix(domain(given))).unwrap_or(text);
    !filler.is_empty() && !filler.contains(char::is_alphanumeric)
}

/// Whether a result shows which parts of this text it has. It does not if the text looks like a filler itself.
pub fn is_traceable(input: &Input, usual: &Input) -> bool {
    let is_address = |input: &Input| text_given(input).is_some_and(|given| given.contains('@'));
    let is_plain = |given: &str| given.is_ascii() && !has_stars(given) && !given.contains(DOTS[0]);
    text_given(input).is_some_and(is_plain) && is_address(input) == is_address(usual)
}

pub fn is_long_secret(input: &Input) -> bool {
    text_given(input).is_some_and(|given| given.starts_with(SECRET))
}

pub fn long_secret(usual: &Input) -> Input {
    secret(usual, SECRET.len())
}

/// The longest first, since it gives away most.
pub fn short_secrets(usual: &Input) -> impl Iterator<Item = Input> {
    (2..=SECRET.len() / 2).rev().map(|length| secret(usual, length))
}

fn secret(usual: &Input, length: usize) -> Input {
    with_text(usual, format!("{}{}", &SECRET[..length], domain(text_given(usual).unwrap_or_default())))
}

/// Whether a copy hides a quarter of a long secret or more.
pub fn hides_middle(run: Runner, usual: &Input) -> Result<bool> {
    let input = long_secret(usual);
    let outcome = run(std::slice::from_ref(&input))?.remove(0);
    let ends = text_in(&outcome).and_then(|text| Ends::of(&input, &text));
    Ok(is_masked(&input, &outcome) && ends.is_some_and(|ends| 4 * (ends.head + ends.tail) <= 3 * ends.length))
}

pub fn shows_all(input: &Input, outcome: &Outcome) -> bool {
    let Some((given, text)) = text_given(input).map(local_part).zip(text_in(outcome)) else { return false };
    let has_both_ends = Ends::of(input, &text).is_some_and(|ends| ends.head + ends.tail >= ends.length);
    given.contains(char::is_alphanumeric) && (has_both_ends || local_part(&text).contains(given))
}

impl ShortText {
    /// `None` unless most controls are masked, and the regressions are about short texts.
    pub fn of(controls: &[Observation], regressions: &[Observation]) -> Option<ShortText> {
        let masked = controls.iter().filter(|seen| is_masked(&seen.input, &seen.after)).count();
        let is_the_fix = |manner: &ShortText| regressions.iter().any(|seen| manner.is_restored_in(seen));
        [ShortText::Hidden, ShortText::Unchanged]
            .into_iter()
            .find(is_the_fix)
            .filter(|_| masked * 2 >= controls.len().max(1))
    }

    pub fn is_restored_in(self, Observation { input, before, after, .. }: &Observation) -> bool {
        let is_right = match self {
            ShortText::Hidden => text_in(after).is_some() && !shows_all(input, after),
            ShortText::Unchanged => text_in(after).as_deref() == text_given(input),
        };
        is_right && shows_all(input, before)
    }

    pub fn fault(self, input: &Input, own: &Outcome) -> Option<Fault> {
        let given = text_given(input).filter(|_| shows_all(input, own))?;
        Some(match self {
            // One letter is in many a filler by chance.
            ShortText::Hidden => Fault::new(STAYS_HIDDEN, Right::Hidden).only_if(local_part(given).len() > 1),
            ShortText::Unchanged => {
                let Ends { head, tail, length } = Ends::of(input, &text_in(own)?)?;
                let right = Right::Exactly(returned(given));
                Fault::new("a short text must not be shown twice", right).only_if(head + tail > length)
            }
        })
    }
}

//! Says which rule a copy breaks on an input, and what a right result would be there.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::cut::{Cut, limit_in};
use super::dial::is_inexact;
use super::letters::{self, Likeness};
use super::rules::{self, Answer, Clutter, Halves, Mend, Rule};
use super::scale::Scale;
use super::written::Written;
use super::{Dialect, Runner, returned, text_given, text_in, with_text};
use crate::engine::{Input, Outcome, value};
use crate::witness::generate::is_garbage;

/// Emoji are replaced by letters from here on, which have no case and take one code unit.
const FIRST_STAND_IN: u32 = 0x2603;

/// Weeks and months make no whole number of the next unit, so "12 months" may be right.
const LEAST_EXACT_STEP: f64 = 24.0;

/// What the unedited copy gave for an input.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub input: &'a Input,
    pub own: &'a Outcome,
    /// The source before and after its fix, if it was run.
    pub source: Option<[&'a Outcome; 2]>,
}

pub struct Fault {
    /// In words.
    pub rule: String,
    /// The fix is about such inputs. Elsewhere an edit may mend the fault too, but need not.
    pub is_the_bug: bool,
    pub(super) right: Right,
    /// For a case, where the right result is not known to the letter.
    pub(super) forbidden: String,
}

pub(super) enum Right {
    Exactly(Outcome),
    /// Any text in the copy's own words that says this amount.
    Amount(f64),
    Unknown,
    /// What the copy gives for another input. These do not outlive [`Dialect::faults`].
    LikeInput(Box<Input>, Restoring),
}

/// How the result for a stand-in becomes the one for the real input.
pub(super) enum Restoring {
    Carry,
    Zero,
    Letters,
    Emoji(Vec<char>),
}

impl Fault {
    fn new(rule: impl Into<String>, right: Right) -> Fault {
        Fault { rule: rule.into(), is_the_bug: true, right, forbidden: String::new() }
    }

    fn only_if(self, is_the_bug: bool) -> Fault {
        Fault { is_the_bug, ..self }
    }
}

impl Dialect<'_> {
    /// For each input, what is wrong with the copy's outcome, if anything. `run` is the unedited copy.
    pub fn faults(&self, run: Runner, calls: &[Seen]) -> Result<Vec<Option<Fault>>> {
        let faults: Vec<Option<Fault>> = calls.iter().map(|seen| self.fault(*seen)).collect();
        let stand_in = |fault: &Fault| {
            if let Right::LikeInput(input, _) = &fault.right { Some(Input::clone(input)) } else { None }
        };
        let stand_ins: Vec<Input> = faults.iter().flatten().filter_map(stand_in).collect();
        let mut results = if stand_ins.is_empty() { Vec::new() } else { run(&stand_ins)? }.into_iter();
        let settle = |(fault, seen): (Option<Fault>, &Seen)| {
            let fault = fault?;
            let Right::LikeInput(_, restoring) = &fault.right else { return Some(fault) };
            let result = results.next().filter(|result| result.stop().is_none());
            match result.and_then(|result| self.restore(restoring, seen.input, result)) {
                // The copy means it so, as with "90 minutes".
                Some(right) if right == *seen.own => None,
                Some(right) => Some(Fault { right: Right::Exactly(right), ..fault }),
                None if matches!(restoring, Restoring::Carry) => None,
                None if matches!(restoring, Restoring::Zero) => Some(Fault { right: Right::Amount(0.0), ..fault }),
                None => Some(Fault { right: Right::Unknown, is_the_bug: false, ..fault }),
            }
        };
        Ok(faults.into_iter().zip(calls).map(settle).collect())
    }

    fn restore(&self, restoring: &Restoring, input: &Input, result: Outcome) -> Option<Outcome> {
        match restoring {
            Restoring::Letters => letters::restore(&self.letters, input, &result),
            Restoring::Zero => Some(result).filter(|it| it.value().is_some() && rules::garbage_in(input, it).is_none()),
            Restoring::Carry => {
                let overflows = self.scale.as_ref()?.overflow(&Written::of(&text_in(&result)?)).is_some();
                Some(result).filter(|_| !overflows)
            }
            Restoring::Emoji(emoji) => {
                let original =
                    |letter: char| emoji.get(u32::from(letter).checked_sub(FIRST_STAND_IN)? as usize).copied();
                Some(returned(
                    text_in(&result)?.chars().map(|letter| original(letter).unwrap_or(letter)).collect::<String>(),
                ))
            }
        }
    }

    pub(super) fn fault(&self, seen: Seen) -> Option<Fault> {
        if seen.own.stop().is_some() {
            return None;
        }
        if !seen.input.watch.is_empty() || !seen.input.steps.is_empty() {
            return self.mapped_fault(seen);
        }
        let broken = self.fix.rules.iter().filter_map(|rule| self.broken(rule, seen)).chain(self.wrong_letter(seen));
        broken
            .min_by_key(|fault| !fault.is_the_bug)
            .or_else(|| self.mapped_fault(seen))
            .or_else(|| self.wrong_in_zone(seen))
    }

    fn wrong_in_zone(&self, seen: Seen) -> Option<Fault> {
        let [_, fixed] = seen.source.filter(|_| self.is_alike_in_utc && seen.input.world.time_zone.is_some())?;
        let is_result = |outcome: &Outcome| outcome.value().is_some_and(|result| !is_garbage(result));
        let is_wrong = is_result(seen.own) && is_result(fixed) && !seen.own.meets(fixed);
        is_wrong.then(|| Fault::new("it must be right in every time zone and season", Right::Exactly(fixed.clone())))
    }

    /// The copy gives the buggy source's answer, in its own spelling.
    fn mapped_fault(&self, seen: Seen) -> Option<Fault> {
        let [buggy, fixed] = seen.source.filter(|[buggy, fixed]| buggy != fixed && fixed.stop().is_none())?;
        let (wrong, right) = match &self.spelling {
            Some(spelling) => (spelling.of_outcome(buggy), Right::Exactly(spelling.of_outcome(fixed))),
            None if text_in(buggy).is_none() => (buggy.clone(), without_words(fixed)),
            None => return None,
        };
        let is_right = matches!(&right, Right::Exactly(right) if seen.own == right);
        // A copy may draw its random numbers otherwise, and give any answer by chance.
        let is_by_chance =
            seen.input.world.random.is_some() || seen.input.world.seed.is_some() && self.fix.usual.world.seed.is_some();
        let is_the_bug = !is_by_chance && (self.spelling.is_some() || !self.fix.is_ruled);
        let fault = Fault::new("it must not give what the source gave before its fix", right).only_if(is_the_bug);
        (seen.own.meets(&wrong) && !is_right).then(|| Fault { forbidden: rules::garbage_flaw("").1, ..fault })
    }

    fn broken(&self, rule: &Rule, seen: Seen) -> Option<Fault> {
        match rule {
            Rule::NoGarbage => self.garbage(seen),
            Rule::Sensible(mend) => senseless(self.scale.as_ref()?, seen, mend),
            Rule::Carried { is_leading, rounds_down } => {
                not_carried(self.scale.as_ref()?, seen, *is_leading, *rounds_down)
            }
            Rule::Padded => {
                let right = Right::Exactly(returned(rules::padded(seen.own).filter(|_| self.scale.is_some())?));
                Some(Fault::new("a number after a colon must have two digits", right))
            }
            Rule::Singular => {
                let right = Right::Exactly(returned(rules::singular(seen.own).filter(|_| self.scale.is_some())?));
                Some(Fault::new("the word after a 1 must be in the singular", right))
            }
            Rule::FitsUncut => needless_cut(seen, self.cut.as_ref()?),
            Rule::WholeCharacters(manner) => split_character(seen, *manner),
            Rule::WithinLimit => over_limit(seen, self.cut.as_ref().filter(|cut| cut.counts_letters())?),
            Rule::Tidy(place, mark) => self.cluttered(seen, *place, *mark),
        }
    }

    fn garbage(&self, Seen { input, own, source }: Seen) -> Option<Fault> {
        let (sentence, forbidden) = rules::garbage_flaw(rules::garbage_in(input, own)?);
        let has_garbage = |outcome: &Outcome| rules::garbage_in(input, outcome).is_some();
        let fixed = source.filter(|[buggy, fixed]| has_garbage(buggy) && !has_garbage(fixed)).map(|both| both[1]);
        let right = match (&self.spelling, fixed) {
            (Some(spelling), Some(fixed)) => Right::Exactly(spelling.of_outcome(fixed)),
            (None, Some(fixed)) => without_words(fixed),
            _ => Right::Unknown,
        };
        Some(Fault { forbidden, ..Fault::new(sentence, right) }.only_if(fixed.is_some()))
    }

    fn cluttered(&self, seen: Seen, place: Clutter, mark: char) -> Option<Fault> {
        let (spelling, text) = (self.spelling.as_ref()?, text_in(seen.own)?);
        let [prefix, body, suffix] = spelling.split(&text)?;
        let own_mark = |mark: char| spelling.of_marks(&mark.to_string()).parse::<char>().ok();
        let mark = own_mark(mark).filter(|mark| place.remove(*mark, body) != body)?;
        let mut tidy = body.to_owned();
        for rule in &self.fix.rules {
            if let Rule::Tidy(place, mark) = rule
                && let Some(mark) = own_mark(*mark)
            {
                tidy = place.remove(mark, &tidy);
            }
        }
        Some(Fault::new(place.sentence(mark), Right::Exactly(returned(format!("{prefix}{tidy}{suffix}")))))
    }

    fn wrong_letter(&self, seen: Seen) -> Option<Fault> {
        let (Likeness { letter, like, .. }, stand_in) = letters::stand_in(&self.letters, seen.input)?;
        let [letter, like] = [letter.to_string(), like.clone()].map(|text| value::show(&text.into()));
        Some(Fault::new(
            format!("{letter} must be treated like {like}"),
            Right::LikeInput(stand_in.into(), Restoring::Letters),
        ))
    }
}

/// The source's result suits any copy if it has no words.
fn without_words(fixed: &Outcome) -> Right {
    let has_words = text_in(fixed).is_some_and(|text| text.contains(char::is_alphanumeric));
    if has_words { Right::Unknown } else { Right::Exactly(fixed.clone()) }
}

fn senseless(scale: &Scale, Seen { input, own, .. }: Seen, mend: &Mend) -> Option<Fault> {
    let ((sentence, forbidden), amount) = (mend.flaw(scale, input, own)?, scale.dial.amount(input));
    let is_the_bug = scale.dial.kind(input) == Some(mend.kind) && amount.is_none_or(|amount| amount < mend.below);
    let right = match &mend.answer {
        Answer::Other(fixed) if is_the_bug => match text_in(fixed) {
            Some(text) if scale.has_template(&Written::of(&text)) => Right::Exactly(fixed.clone()),
            _ => without_words(fixed),
        },
        Answer::Zero if is_the_bug => Right::LikeInput(scale.dial.input_like(input, 0.0)?.into(), Restoring::Zero),
        _ => Right::Amount(amount.unwrap_or_default()),
    };
    Some(Fault { forbidden, ..Fault::new(sentence, right) }.only_if(is_the_bug))
}

fn needless_cut(Seen { input, own, .. }: Seen, cut: &Cut) -> Option<Fault> {
    let (given, text) = (text_given(input)?, text_in(own)?);
    let is_marked_uncut =
        !cut.ending.is_empty() && !cut.is_always_marked && text.strip_prefix(given) == Some(&cut.ending);
    let fits_exactly =
        cut.counts_letters() && limit_in(input) == Some(given.encode_utf16().count()) && text.ends_with(&cut.ending);
    let fault = Fault::new("a text that fits must stay as it is", Right::Exactly(returned(given)));
    Some(fault).filter(|_| text != given && (is_marked_uncut || fits_exactly && !cut.is_always_marked))
}

fn over_limit(Seen { input, own, .. }: Seen, Cut { ending, .. }: &Cut) -> Option<Fault> {
    let rule = "a result must be no longer than the limit";
    let room = limit_in(input)?.checked_sub(ending.encode_utf16().count())?;
    let text = text_in(own).filter(|_| rules::is_over_limit(input, own))?;
    let Some(start) = text.strip_suffix(ending) else { return Some(Fault::new(rule, Right::Unknown)) };
    let units: Vec<u16> = start.encode_utf16().take(room).chain(ending.encode_utf16()).collect();
    let right = String::from_utf16(&units).map_or(json!({ value::TAG: "utf16", "value": units }), Value::from);
    Some(Fault::new(rule, Right::Exactly(Outcome::Returned(right))))
}

fn not_carried(scale: &Scale, seen: Seen, is_leading: bool, rounds_down: bool) -> Option<Fault> {
    let (written, amount) = (Written::of(&text_in(seen.own)?), scale.dial.amount(seen.input)?);
    let shown = scale.read(&written).filter(|_| scale.says(&written, amount))?.amount;
    let overflow = scale.overflow(&written).filter(|_| shown.abs() > amount.abs());
    let Some(position) = overflow else {
        // A fix that stops rounding up changes half of all results by one in the last digit.
        let is_rounded_up = rounds_down && shown > amount;
        return is_rounded_up.then(|| Fault::new("it rounds down", Right::Amount(amount)).only_if(false));
    };
    let step = scale.step_above(&written.fields[position].unit)?;
    let rule = format!("a number that rounds to {step} belongs in the next unit");
    // "1m 60s" is never right, but "60s" may be. And nobody has 1023.6 bytes.
    let is_whole = amount.fract() == 0.0 || step < 1000.0;
    let is_the_bug =
        amount > 0.0 && !is_inexact(amount) && step >= LEAST_EXACT_STEP && (position > 0 || is_leading && is_whole);
    let fault = match rounds_down {
        true => Fault { forbidden: format!(r"(^|[^0-9.]){step}($|[^0-9])"), ..Fault::new(rule, Right::Amount(amount)) },
        false => Fault::new(rule, Right::LikeInput(scale.dial.input_like(seen.input, shown)?.into(), Restoring::Carry)),
    };
    Some(fault.only_if(is_the_bug))
}

fn split_character(seen: Seen, manner: Halves) -> Option<Fault> {
    let (given, text, has_half) = (text_given(seen.input)?, text_in(seen.own)?, rules::has_half(seen.input, seen.own));
    let rule = "a result must not contain half of a character";
    if manner != Halves::CountedAsOne {
        return has_half.then(|| Fault::new(rule, Right::Exactly(returned(manner.mend(seen.input, &text)))));
    }
    let emoji: Vec<char> =
        given.chars().filter(|letter| letter.len_utf16() > 1).collect::<BTreeSet<_>>().into_iter().collect();
    let stand_in =
        |letter: char| char::from_u32(FIRST_STAND_IN + emoji.iter().position(|known| *known == letter)? as u32);
    let plain =
        with_text(seen.input, given.chars().map(|letter| stand_in(letter).unwrap_or(letter)).collect::<String>());
    (!emoji.is_empty())
        .then(|| Fault::new(rule, Right::LikeInput(plain.into(), Restoring::Emoji(emoji))).only_if(has_half))
}

//! Says which rule a copy breaks on an input, and what a right result would be there.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::analogy::without_words;
use super::cut::{Cut, limit_in};
use super::dial::is_inexact;
use super::letters::{self, Likeness};
use super::rules::{self, Answer, Clutter, Halves, Mend, Rule};
use super::scale::Scale;
use super::written::Written;
use super::{Dialect, Runner, mask, returned, text_given, text_in, with_text};
use crate::engine::{Input, Observation, Outcome, value};
use crate::witness::garbage::HALF;
use crate::witness::generate::is_garbage;

pub const FITS_UNCUT: &str = "a text that fits must stay as it is";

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
    /// Another way to mend it.
    pub(super) also_right: Option<Outcome>,
    /// For a case, where the right result is not known to the letter.
    pub(super) forbidden: String,
}

pub(super) enum Right {
    Exactly(Outcome),
    /// Any text in the copy's own words that says this amount.
    Amount(f64),
    /// This result with a minus.
    Negated(Outcome),
    /// A result that is no string, as it is shown.
    Shown(String),
    /// This result, with the letters in the case that the copy gives them.
    InOwnCase(Outcome),
    /// The result as it was, in other words of the copy's own, which say what the second text does and not the first.
    Reworded {
        own: String,
        source: [String; 2],
    },
    /// The numbers of this text, as the copy writes its results.
    Numbers(String),
    /// Any filler, with nothing of the secret.
    Hidden,
    Unknown,
    /// What the copy gives for another input. These do not outlive [`Dialect::faults`].
    LikeInput(Box<Input>, Restoring),
}

/// How the result for a stand-in becomes the one for the real input.
pub(super) enum Restoring {
    Carry,
    /// As it is, unless it is broken too.
    Sound,
    Letters,
    Emoji(Vec<char>),
}

impl Fault {
    pub(super) fn new(rule: impl Into<String>, right: Right) -> Fault {
        Fault { rule: rule.into(), is_the_bug: true, right, also_right: None, forbidden: String::new() }
    }

    pub(super) fn only_if(self, is_the_bug: bool) -> Fault {
        Fault { is_the_bug, ..self }
    }
}

impl Dialect<'_> {
    /// For each input, what is wrong with the copy's outcome, if anything. `run` is the unedited copy.
    pub fn faults(&self, run: Runner, calls: &[Seen]) -> Result<Vec<Option<Fault>>> {
        let mut faults: Vec<Option<Fault>> = calls.iter().map(|seen| self.fault(*seen)).collect();
        self.excuse_senseless_options(run, calls, &mut faults)?;
        let stand_in = |fault: &Fault| {
            if let Right::LikeInput(input, _) = &fault.right { Some(Input::clone(input)) } else { None }
        };
        let stand_ins: Vec<Input> = faults.iter().flatten().filter_map(stand_in).collect();
        let results = if stand_ins.is_empty() { Vec::new() } else { run(&stand_ins)? };
        let mut results = results.into_iter().zip(self.admits(&stand_ins)?);
        let mut settle = |fault: Fault, seen: &Seen| {
            let Right::LikeInput(_, restoring) = &fault.right else { return Some(fault) };
            let (result, is_admitted) = results.next()?;
            let right = match restoring {
                // A test of the length outside the code counts in its own way, so the cut must go on counting so.
                Restoring::Emoji(_) if !is_admitted => fault.also_right.clone(),
                _ if result.stop().is_some() => None,
                _ => self.restore(restoring, seen.input, result),
            };
            match (right, restoring) {
                // The copy means it so, as with "90 minutes".
                (Some(right), _) if right == *seen.own => None,
                (Some(right), _) => Some(Fault { right: Right::Exactly(right), ..fault }),
                (None, Restoring::Carry) => None,
                (None, Restoring::Sound) => Some(Fault { right: Right::Amount(0.0), ..fault }),
                (None, _) => Some(Fault { right: Right::Unknown, is_the_bug: false, ..fault }),
            }
        };
        let settled = faults.into_iter().zip(calls).map(|(fault, seen)| settle(fault?, seen));
        let both = self.untidy_faults(run, calls)?.into_iter().zip(settled);
        Ok(both.map(|(untidy, other)| untidy.into_iter().chain(other).min_by_key(|fault| !fault.is_the_bug)).collect())
    }

    fn restore(&self, restoring: &Restoring, input: &Input, result: Outcome) -> Option<Outcome> {
        match restoring {
            Restoring::Letters => letters::restore(&self.letters, input, &result),
            Restoring::Sound => Some(result).filter(|it| it.value().is_some() && rules::breakage(input, it).is_none()),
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
        if seen.own.stop().is_some() || !self.calling.has_own_form(seen.input) {
            return None;
        }
        if !seen.input.watch.is_empty() || !seen.input.steps.is_empty() {
            return self.fault_by_analogy(seen);
        }
        let broken = self.fix.rules.iter().filter_map(|rule| self.broken(rule, seen)).chain(self.wrong_letter(seen));
        let short_text = self.fix.short_text.filter(|_| mask::is_traceable(seen.input, &self.fix.usual));
        let too_short = short_text.and_then(|manner| manner.fault(seen.input, seen.own));
        (self.unread(seen).into_iter().chain(broken).chain(too_short))
            .min_by_key(|fault| !fault.is_the_bug)
            .or_else(|| self.fault_by_analogy(seen))
            .or_else(|| self.wrong_in_zone(seen))
    }

    fn wrong_in_zone(&self, seen: Seen) -> Option<Fault> {
        let [_, fixed] = seen.source.filter(|_| self.is_alike_in_utc && seen.input.world.time_zone.is_some())?;
        let is_result = |outcome: &Outcome| outcome.value().is_some_and(|result| !is_garbage(result));
        let is_wrong = is_result(seen.own) && is_result(fixed) && !seen.own.meets(fixed);
        is_wrong.then(|| Fault::new("it must be right in every time zone and season", Right::Exactly(fixed.clone())))
    }

    fn broken(&self, rule: &Rule, seen: Seen) -> Option<Fault> {
        match rule {
            Rule::Unbroken => self.breakage(seen),
            Rule::Sensible(mend) => senseless(self.scale.as_ref()?, seen, mend),
            Rule::Carried { is_leading, rounds_down } => {
                // "60.0s" is true. If the fix is also about "1m 60s", it is no bug in a copy that writes one number.
                let is_inner = |rule: &Rule| matches!(rule, Rule::Carried { is_leading: false, .. });
                let scale = self.scale.as_ref()?;
                let is_like_source = scale.joins_units() || !self.fix.rules.iter().any(is_inner);
                not_carried(scale, seen, *is_leading && is_like_source, *rounds_down)
            }
            // `{ value: 1, unit: "hours" }` is not what a reader sees.
            Rule::Padded | Rule::Singular if !seen.own.value()?.is_string() => None,
            Rule::Padded => {
                let right = Right::Exactly(returned(rules::padded(seen.own).filter(|_| self.scale.is_some())?));
                // Code for whole seconds is not accused for "0:1.3".
                let is_whole = self.scale.as_ref()?.dial.amount(seen.input).is_some_and(|amount| amount.fract() == 0.0);
                Some(Fault::new("a number after a colon must have two digits", right).only_if(is_whole))
            }
            Rule::Singular => {
                let right = Right::Exactly(returned(rules::singular(seen.own).filter(|_| self.scale.is_some())?));
                // "-1 seconds ago" is wrong for another reason.
                let is_positive = !Written::of(&text_in(seen.own)?).is_negative;
                Some(Fault::new("the word after a 1 must be in the singular", right).only_if(is_positive))
            }
            Rule::FitsUncut => needless_cut(seen, self.cut.as_ref()?, self.fix.marked_every_text),
            Rule::WholeCharacters(manner) => self.split_character(seen, *manner),
            Rule::WithinLimit => over_limit(seen, self.cut.as_ref().filter(|cut| cut.counts_letters())?),
            Rule::Tidy(place, mark) => self.cluttered(seen, *place, *mark),
        }
    }

    fn breakage(&self, seen @ Seen { input, own, source }: Seen) -> Option<Fault> {
        let (sentence, forbidden) = rules::breakage(input, own)?;
        let is_broken = |outcome: &Outcome| rules::breakage(input, outcome).is_some();
        let mended = source.filter(|[buggy, fixed]| is_broken(buggy) && !is_broken(fixed) && fixed.stop().is_none());
        // Code for a `Date` is not accused for a text, just because the source takes both.
        let is_misused = matches!(own, Outcome::Threw { message, .. } if message.contains(" is not a function"));
        let mended = mended.filter(|[buggy, _]| !is_misused || buggy.value().is_none());
        let right = match mended {
            Some([buggy, fixed]) => self.image_of(seen, buggy, fixed),
            // Any function crashes on some inputs.
            None if own.value().is_none() => return None,
            // Nonsense that was passed in accuses nobody, but the fix may put it right too.
            None => match source {
                Some([buggy, fixed]) if buggy != fixed && fixed.value().is_some() && !is_broken(fixed) => {
                    self.image_of(seen, buggy, fixed)
                }
                _ => Right::Unknown,
            },
        };
        // Where there is nothing to write, a copy need not write what it puts around other results.
        let also_right = mended.map(|[_, fixed]| fixed.clone()).filter(|fixed| *fixed == returned(""));
        Some(Fault { forbidden, also_right, ..Fault::new(sentence, right) }.only_if(mended.is_some()))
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

    fn split_character(&self, seen: Seen, manner: Halves) -> Option<Fault> {
        let (given, text) = (text_given(seen.input)?, text_in(seen.own)?);
        let (rule, has_half) = ("a result must not contain half of a character", rules::has_half(seen.input, seen.own));
        // A cut of bytes leaves a well-formed U+FFFD, which is the bug only if the source left that too.
        let is_well_formed =
            |outcome: &Outcome| outcome.value().and_then(Value::as_str).is_some_and(|it| it.contains(HALF));
        let is_like_source = |it: &Observation| is_well_formed(&it.before) && rules::has_half(&it.input, &it.before);
        let is_the_bug = has_half && (!is_well_formed(seen.own) || self.fix.regressions.iter().any(is_like_source));
        if manner != Halves::CountedAsOne {
            let right = Right::Exactly(returned(manner.mend(seen.input, &text)));
            return has_half.then(|| Fault::new(rule, right).only_if(is_the_bug));
        }
        let emoji: Vec<char> =
            given.chars().filter(|letter| letter.len_utf16() > 1).collect::<BTreeSet<_>>().into_iter().collect();
        let stand_in =
            |letter: char| char::from_u32(FIRST_STAND_IN + emoji.iter().position(|known| *known == letter)? as u32);
        let plain =
            with_text(seen.input, given.chars().map(|letter| stand_in(letter).unwrap_or(letter)).collect::<String>());
        // The limit may be a server's, a column's or a caller's, so a cut may always keep counting as it does.
        let also_right = self.cut.as_ref().map(|_| returned(Halves::Dropped.mend(seen.input, &text)));
        let fault = Fault::new(rule, Right::LikeInput(plain.into(), Restoring::Emoji(emoji.clone())));
        (!emoji.is_empty()).then_some(Fault { also_right, is_the_bug, forbidden: r"^utf16\(".into(), ..fault })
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

fn senseless(scale: &Scale, Seen { input, own, .. }: Seen, mend: &Mend) -> Option<Fault> {
    let ((sentence, forbidden), amount) = (mend.flaw(scale, input, own)?, scale.dial.amount(input));
    let is_the_bug = scale.dial.kind(input) == Some(mend.kind) && amount.is_none_or(|amount| amount < mend.below);
    let right = match &mend.answer {
        Answer::Other(fixed) if is_the_bug => match text_in(fixed) {
            Some(text) if scale.has_template(&Written::of(&text)) => Right::Exactly(fixed.clone()),
            _ => without_words(fixed),
        },
        Answer::Zero if is_the_bug => Right::LikeInput(scale.dial.input_like(input, 0.0)?.into(), Restoring::Sound),
        _ => Right::Amount(amount.unwrap_or_default()),
    };
    Some(Fault { forbidden, ..Fault::new(sentence, right) }.only_if(is_the_bug))
}

/// A cut that marks every text is at fault only if the source's did so too.
fn needless_cut(Seen { input, own, .. }: Seen, cut: &Cut, source_marked_all: bool) -> Option<Fault> {
    let (given, text) = (text_given(input)?, text_in(own)?);
    let may_be_needless = !cut.ending.is_empty() && (source_marked_all || !cut.is_always_marked);
    if let Some(before) = text.strip_suffix(&format!("{given}{}", cut.ending)).filter(|_| may_be_needless) {
        // A text that stands in quotes keeps its last one.
        let after = cut.ending.trim_start_matches(['.', '…']);
        let closes = !before.is_empty() && after != cut.ending && !after.contains(char::is_alphanumeric);
        let right = format!("{before}{given}{}", if closes { after } else { "" });
        return Some(Fault::new(FITS_UNCUT, Right::Exactly(returned(right))));
    }
    let fits_exactly =
        cut.counts_letters() && limit_in(input) == Some(given.encode_utf16().count()) && text.ends_with(&cut.ending);
    let fault = Fault::new(FITS_UNCUT, Right::Exactly(returned(given)));
    Some(fault).filter(|_| text != given && fits_exactly && cut.keeps_short_text)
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
        if rounds_down && shown > amount {
            return Some(Fault::new("it rounds down", Right::Amount(amount)).only_if(false));
        }
        // One that rounds first makes "2m" of "2m 0s", if that is how the copy writes two minutes.
        let ends_in_zero = shown != amount && written.fields.last().is_some_and(|last| last.value == 0.0);
        let rounded = scale.dial.input_like(seen.input, shown).filter(|_| ends_in_zero)?;
        return Some(Fault::new("it rounds first", Right::LikeInput(rounded.into(), Restoring::Carry)).only_if(false));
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

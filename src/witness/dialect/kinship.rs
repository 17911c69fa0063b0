//! Shows that a copy does the source's job, whatever that is: what the source works out from an input, it has too.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::calling::Calling;
use super::rules::breakage;
use super::spelling::is_telling;
use super::tokens::{Sort, meaning, sort_of, tokens_of};
use super::written::Written;
use super::{Runner, shown, text_given};
use crate::engine::{Input, Observation, value};
use crate::witness::case::text_of;

/// So many of the most ordinary calls are looked at. With fewer than the least, chance could explain what agrees.
const MOST_SAMPLES: usize = 48;
const LEAST_SAMPLES: usize = 6;

/// More calls with the same outcome would let a function pass that always says "th".
const MOST_ALIKE: usize = 3;

/// A result with more tokens than this beside the source's only has the source's in it.
const MOST_OWN_TOKENS: usize = 12;

/// From the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// It picks much the same letters from a text, or writes a part of the same date.
    Loose,
    /// It has the source's words, and its numbers with other digits.
    Rounded,
    Exact,
}

pub struct Kinship {
    pub closeness: Closeness,
    /// The words that the source has in every result, which a copy need not share.
    labels: BTreeSet<String>,
}

impl Kinship {
    /// `None` unless it is that close on three in four of the inputs that the fix did not change.
    pub fn learn(steady: &[Observation], calling: &Calling, run: Runner) -> Result<Option<Kinship>> {
        let telling = steady.iter().filter(|seen| seen.input.watch.is_empty() && is_telling(&seen.input, &seen.after));
        let telling = telling.filter(|seen| breakage(&seen.input, &seen.after).is_none());
        let results: Vec<(&Input, String)> =
            telling.filter_map(|seen| Some((&seen.input, shown(&seen.after)?))).take(MOST_SAMPLES).collect();
        let words = |text: &str| said_in(text).filter(|it| sort_of(it) == Sort::Word).collect::<BTreeSet<_>>();
        let labels = results.iter().map(|(_, text)| words(text)).reduce(|a, b| &a & &b).unwrap_or_default();
        let mut kinship = Kinship { closeness: Closeness::Exact, labels };

        let mut samples: Vec<&(&Input, String)> = results.iter().filter(|it| kinship.is_work(it.0, &it.1)).collect();
        // Where the source mostly changes marks or case, its tokens say nothing of its job.
        if samples.len() * 4 < results.len() {
            return Ok(None);
        }
        let mut alike: BTreeMap<Vec<String>, usize> = BTreeMap::new();
        samples.retain(|(input, text)| {
            let work = kinship.work_in(input, text);
            work.is_empty() || *alike.entry(work).and_modify(|count| *count += 1).or_insert(1) <= MOST_ALIKE
        });
        if samples.len() < LEAST_SAMPLES {
            return Ok(None);
        }
        let inputs: Vec<Input> = samples.iter().map(|(input, _)| calling.apply(input)).collect();
        let compare = |((input, text), own): (&(&Input, String), _)| kinship.compare(input, text, &shown(&own)?);
        let mut all: Vec<Option<Closeness>> = samples.iter().copied().zip(run(&inputs)?).map(compare).collect();
        all.sort();
        let Some(closeness) = all[all.len() / 4] else { return Ok(None) };
        kinship.closeness = closeness;
        Ok(Some(kinship))
    }

    /// The numbers and words of a result that the input does not have.
    fn work_in(&self, input: &Input, result: &str) -> Vec<String> {
        let mut given: Vec<String> = Vec::new();
        for argument in input.args.iter().filter(|argument| !is_date(argument)) {
            given.extend(said_in(&text_of(argument)));
        }
        said_in(result).filter(|it| !given.contains(it) && !self.labels.contains(it)).collect()
    }

    fn is_work(&self, input: &Input, result: &str) -> bool {
        !self.work_in(input, result).is_empty() || is_extract(input, result)
    }

    fn compare(&self, input: &Input, source: &str, own: &str) -> Option<Closeness> {
        let (work, said): (_, Vec<String>) = (self.work_in(input, source), said_in(&without_dots(own)).collect());
        if said.len() > said_in(source).count() + MOST_OWN_TOKENS {
            return None;
        }
        let is_extract = is_extract(input, source);
        let picks_alike = |given: &str| {
            let (source, own) = (letters_of(source), letters_of(own));
            let likeness = |other: &str| similar::TextDiff::from_chars(&*source, other).ratio();
            own.len() >= source.len() && likeness(&own) > likeness(&letters_of(given)).max(0.6)
        };
        let shared = work.iter().filter(|it| said.contains(it)).count();
        if !work.is_empty() && is_among(&work, &said, |a, b| a == b)
            || is_extract && letters_of(source) == letters_of(own)
        {
            Some(Closeness::Exact)
        } else if !work.is_empty() && self.says(own, source) {
            Some(Closeness::Rounded)
        } else {
            let writes_the_date = input.args.iter().any(is_date) && shared * 2 >= work.len();
            (writes_the_date || is_extract && text_given(input).is_some_and(picks_alike)).then_some(Closeness::Loose)
        }
    }

    /// Whether the copy's text has the source's words, and its numbers as far as both write them.
    pub fn says(&self, own: &str, source: &str) -> bool {
        let words = |text: &str| said_in(text).filter(|it| sort_of(it) == Sort::Word).collect::<Vec<_>>();
        let wanted: Vec<String> = words(source).into_iter().filter(|word| !self.labels.contains(word)).collect();
        is_among(&wanted, &words(&without_dots(own)), |a, b| a == b) && has_numbers(own, source)
    }
}

/// Whether one result has what the source worked out for an input: its numbers, or else its words or letters.
pub fn may_be_kin(input: &Input, source: &str, own: &str) -> bool {
    if own.len() > source.len() + 8 * MOST_OWN_TOKENS {
        return false;
    }
    let kinship = Kinship { closeness: Closeness::Loose, labels: BTreeSet::new() };
    let work = kinship.work_in(input, source);
    let numbers: Vec<String> = work.iter().filter(|it| sort_of(it) == Sort::Digits).cloned().collect();
    let has_them = || is_among(&numbers, &said_in(own).collect::<Vec<_>>(), |a, b| a == b) || has_numbers(own, source);
    // A lone digit or letter is in many a result by chance.
    numbers.concat().len() > 1 && has_them() || work.concat().len() > 1 && kinship.compare(input, source, own).is_some()
}

fn has_numbers(own: &str, source: &str) -> bool {
    let [own, source] = [own, source].map(|text| Written::of(text).fields);
    is_among(&source, &own, |a, b| (a.value - b.value).abs() <= 10f64.powi(-a.decimals.min(b.decimals)))
}

/// Whether each of `wanted` has its like in `all`, in the same order.
fn is_among<T>(wanted: &[T], all: &[T], are_alike: impl Fn(&T, &T) -> bool) -> bool {
    let mut rest = all.iter();
    wanted.iter().all(|one| rest.any(|other| are_alike(one, other)))
}

fn said_in(text: &str) -> impl Iterator<Item = String> + use<> {
    let said = tokens_of(text).into_iter().filter(|token| matches!(sort_of(token), Sort::Digits | Sort::Word));
    said.map(meaning).collect::<Vec<_>>().into_iter()
}

/// "pm" for "p.m.", and "AL" for "A.L.".
fn without_dots(text: &str) -> String {
    let tokens = tokens_of(text);
    let is_letter = |at: usize| sort_of(tokens[at]) == Sort::Word && tokens[at].chars().count() == 1;
    (0..tokens.len()).filter(|&at| !(tokens[at] == "." && at > 0 && is_letter(at - 1))).map(|at| tokens[at]).collect()
}

pub fn letters_of(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a result has some of a text's letters and digits, and no others.
fn is_extract(input: &Input, result: &str) -> bool {
    text_given(input).is_some_and(|given| {
        let [given, result] = [given, result].map(|text| letters_of(text).chars().collect::<Vec<_>>());
        (1..given.len()).contains(&result.len()) && is_among(&result, &given, |a, b| a == b)
    })
}

/// Its digits are not the ones that a result is made of.
fn is_date(argument: &Value) -> bool {
    let is_day =
        |text: &str| text.get(..10).is_some_and(|day| humantime::parse_rfc3339(&format!("{day}T00:00:00Z")).is_ok());
    value::tag(argument) == Some("Date") || argument.as_str().is_some_and(is_day)
}

//! Shows that a copy does the source's job, whatever that is: what the source works out from an input, it has too.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::calling::Calling;
use super::dial::is_date;
use super::rules::breakage;
use super::spelling::is_telling;
use super::tokens::{Sort, is_among, numbers_in, said_in, sort_of, tokens_of};
use super::written::{Field, Written};
use super::{Runner, shown, text_given};
use crate::engine::{Input, Observation, Outcome};
use crate::witness::case::text_of;

/// So many of the most ordinary calls are looked at. With fewer than the least, chance could explain what agrees.
const MOST_SAMPLES: usize = 48;
const LEAST_SAMPLES: usize = 6;

/// A copy that declines many inputs must be right on so many others.
const LEAST_AGREEING: usize = 8;

/// More calls with the same outcome would let a function pass that always says "th".
const MOST_ALIKE: usize = 3;

/// A result with more words and numbers than this beside the source's only has the source's in it.
const MOST_OWN_TOKENS: usize = 12;
const MOST_OWN_BYTES: usize = 100;

/// From the weakest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// It picks about as many letters from a text, or writes a part of the same date. Only a breakage can accuse it.
    #[default]
    Loose,
    /// It has the source's words, and its numbers with other digits.
    Rounded,
    Exact,
}

#[derive(Default)]
pub struct Kinship {
    pub closeness: Closeness,
    /// The words that the source has in every result, which a copy need not share.
    labels: BTreeSet<String>,
    /// The words in the copy's results.
    own_words: BTreeSet<String>,
    /// Its results with `#` for each number.
    templates: BTreeSet<String>,
    /// The most tokens by which one of its results was longer than the source's.
    most_added: usize,
}

/// What the source did in one call.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// It worked out these numbers and words.
    Tokens(Vec<String>),
    /// It picked these letters and digits from a text.
    Extract(String),
    /// It wrote the amount that it was given, with these marks around it.
    Marks(Vec<char>),
}

impl Kinship {
    /// `None` unless it is that close on three in four of the inputs that the fix did not change.
    pub fn learn(steady: &[Observation], calling: &Calling, run: Runner) -> Result<Option<Kinship>> {
        let is_sample = |Observation { input, after, .. }: &&Observation| {
            input.watch.is_empty() && is_telling(input, after) && breakage(input, after).is_none()
        };
        let results = steady.iter().filter(is_sample).filter_map(|seen| Some((&seen.input, shown(&seen.after)?)));
        let results: Vec<(&Input, String)> = results.take(MOST_SAMPLES).collect();
        let words = results.iter().map(|(_, text)| BTreeSet::from_iter(words_in(text)));
        let kinship = Kinship { labels: words.reduce(|a, b| &a & &b).unwrap_or_default(), ..Kinship::default() };

        let mut samples: Vec<_> =
            results.iter().filter_map(|(input, text)| Some((*input, text, kinship.work_in(input, text)?))).collect();
        // Where the source mostly changes marks or case, its tokens say nothing of its job.
        if samples.len() * 4 < results.len() {
            return Ok(None);
        }
        let mut alike: BTreeMap<Work, usize> = BTreeMap::new();
        samples.retain(|(.., work)| {
            let count = alike.entry(work.clone()).and_modify(|count| *count += 1).or_insert(1);
            *count <= MOST_ALIKE || matches!(work, Work::Marks(_))
        });
        if samples.len() < LEAST_SAMPLES {
            return Ok(None);
        }
        let inputs: Vec<Input> = samples.iter().map(|(input, ..)| calling.apply(input)).collect();
        let sound = |(own, input): (&Outcome, &Input)| shown(own).filter(|_| breakage(input, own).is_none());
        let own: Vec<Option<String>> = run(&inputs)?.iter().zip(&inputs).map(sound).collect();
        let calls = || samples.iter().zip(&own);
        let all: Vec<Option<Closeness>> =
            calls().map(|((input, text, work), own)| kinship.compare(input, work, text, own.as_ref()?)).collect();
        // Parsers each go their own way with nonsense, and none gets several numbers right by chance.
        let is_read_alike = |((input, text, _), closeness): &(&(&Input, &String, Work), &Option<Closeness>)| {
            **closeness == Some(Closeness::Exact) && reads_several_numbers(input, text)
        };
        let is_same_parser = samples.iter().zip(&all).filter(is_read_alike).count() >= LEAST_AGREEING;
        let Some(closeness) = usual_closeness(&all, &own).or(is_same_parser.then_some(Closeness::Exact)) else {
            return Ok(None);
        };
        let agreeing = own.iter().zip(&all).filter_map(|(own, closeness)| closeness.and(own.as_ref()));
        let templates = agreeing.map(|text| template_of(text)).collect();
        let own_words = own.iter().flatten().flat_map(|text| written_words(text)).map(String::from).collect();
        let added = calls().filter_map(|((_, text, _), own)| Some(added_tokens(own.as_ref()?, text)));
        Ok(Some(Kinship { closeness, own_words, templates, most_added: added.max().unwrap_or_default(), ..kinship }))
    }

    /// Whether a text has the source's numbers, and is written as the copy writes its results. Options may change that.
    pub fn would_write(&self, text: &str, source: &str, has_other_options: bool) -> bool {
        let is_near_enough = self.closeness < Closeness::Exact && has_numbers(text, source);
        (has_other_options || self.templates.contains(&template_of(text)))
            && (is_near_enough || has_same_numbers(text, source))
    }

    /// Whether the copy's text has no more beside the source's than it has elsewhere. "tar.gz" has "gz" in it too.
    pub fn adds_nothing_new(&self, own: &str, source: &str) -> bool {
        added_tokens(own, source) <= self.most_added
    }

    /// Whether a text differs from an earlier one only in words, and has none that the copy was not seen to use.
    pub fn is_rewording(&self, text: &str, earlier: &str) -> bool {
        let without_words = |text: &str| text.replace(char::is_alphabetic, "");
        let is_known = |word: &str| self.own_words.contains(word) || written_words(earlier).any(|old| old == word);
        without_words(text) == without_words(earlier) && written_words(text).all(is_known)
    }

    fn work_in(&self, input: &Input, result: &str) -> Option<Work> {
        // The digits of a date are not the ones that a result is made of.
        let arguments: Vec<String> = input.args.iter().filter(|it| !is_date(it)).map(text_of).collect();
        let given = arguments.join(" ");
        let (mut tokens, known) = (said_in(result), said_in(&given));
        tokens.retain(|token| !known.contains(token) && !self.labels.contains(token));

        let (numbers, amounts) = (Written::of(result).fields, Written::of(&given).fields);
        let is_amount_again = matches!((&numbers[..], &amounts[..]), ([number], [amount]) if are_near(number, amount))
            && input.args[0].is_number()
            && tokens.iter().all(|token| sort_of(token) == Sort::Digits);
        if is_amount_again {
            let marks: Vec<char> = result.chars().filter(|mark| is_symbol(*mark)).collect();
            return (!marks.is_empty()).then_some(Work::Marks(marks));
        }
        let [all, picked] =
            [text_given(input).unwrap_or_default(), result].map(|it| Vec::from_iter(letters_of(it).chars()));
        if (1..all.len()).contains(&picked.len())
            && is_among(&picked, &all, char::eq)
            && !input.args.iter().any(is_date)
        {
            return Some(Work::Extract(picked.into_iter().collect()));
        }
        (!tokens.is_empty()).then_some(Work::Tokens(tokens))
    }

    fn compare(&self, input: &Input, work: &Work, source: &str, own: &str) -> Option<Closeness> {
        let said = said_in(&without_dots(own));
        if said.len() > said_in(source).len() + MOST_OWN_TOKENS {
            return None;
        }
        match work {
            Work::Tokens(tokens) if is_among(tokens, &said, String::eq) => Some(Closeness::Exact),
            Work::Tokens(_) if self.says(own, source) => Some(Closeness::Rounded),
            Work::Tokens(tokens) => {
                let shared = tokens.iter().filter(|token| said.contains(token)).count();
                (input.args.iter().any(is_date) && shared * 2 >= tokens.len()).then_some(Closeness::Loose)
            }
            Work::Extract(picked) => {
                let own = letters_of(own);
                let is_like = (picked.len()..=picked.len() + 1).contains(&own.len())
                    && own.chars().next() == picked.chars().next()
                    && own != letters_of(text_given(input)?);
                if own == *picked { Some(Closeness::Exact) } else { is_like.then_some(Closeness::Loose) }
            }
            Work::Marks(marks) => {
                (marks.iter().all(|mark| own.contains(*mark)) && has_numbers(own, source)).then_some(Closeness::Exact)
            }
        }
    }

    /// Whether the copy's text has the source's words, and its numbers as far as both write them.
    pub fn says(&self, own: &str, source: &str) -> bool {
        let wanted: Vec<String> = words_in(source).filter(|word| !self.labels.contains(word)).collect();
        is_among(&wanted, &said_in(&without_dots(own)), String::eq) && has_numbers(own, source)
    }
}

/// How close a copy is on three in four inputs. It may decline others by giving one answer to them all, such as `null`
/// for what it cannot read, or 100 for more than the whole.
fn usual_closeness(all: &[Option<Closeness>], own: &[Option<String>]) -> Option<Closeness> {
    let others = || own.iter().zip(all).filter(|(_, closeness)| closeness.is_none()).map(|(own, _)| own);
    let declined = others().map(|answer| others().filter(|other| *other == answer).count()).max().unwrap_or_default();
    let (agreeing, mut sorted) = (all.iter().flatten().count(), all.to_vec());
    sorted.sort();
    sorted[sorted.len() / 4].or_else(|| {
        let answered = Some(&sorted[declined..]).filter(|_| agreeing >= LEAST_AGREEING)?;
        answered[answered.len() / 4].filter(|closeness| *closeness > Closeness::Loose)
    })
}

/// Whether a text has the source's numbers, to the digit or rounded in another way.
pub fn gives_numbers(own: &str, source: &str) -> bool {
    has_same_numbers(own, source) || has_numbers(own, source)
}

fn template_of(text: &str) -> String {
    Written::of(text).template.replace("-#", "#")
}

/// Whether a result has three numbers or more that were worked out of a text, as those of a colour are.
pub fn reads_several_numbers(input: &Input, result: &str) -> bool {
    let Some(given) = input.args.first().filter(|first| !is_date(first)).and_then(|first| first.as_str()) else {
        return false;
    };
    let known = numbers_in(given);
    numbers_in(result).iter().filter(|number| !known.contains(number)).count() > 2
}

fn has_same_numbers(own: &str, source: &str) -> bool {
    is_among(&numbers_in(source), &numbers_in(own), String::eq)
}

/// Whether one result has what the source worked out for an input.
pub fn may_be_kin(input: &Input, source: &str, own: &str) -> bool {
    if own.len() > source.len() + MOST_OWN_BYTES {
        return false;
    }
    let kinship = Kinship::default();
    let Some(work) = kinship.work_in(input, source) else { return false };
    if let Work::Tokens(tokens) = &work {
        // One call cannot show which words are labels. And a lone digit or letter is in many a result by chance.
        let numbers: Vec<String> = tokens.iter().filter(|token| sort_of(token) == Sort::Digits).cloned().collect();
        if numbers.concat().len() > 1 && (is_among(&numbers, &said_in(own), String::eq) || has_numbers(own, source)) {
            return true;
        } else if tokens.concat().len() < 2 {
            return false;
        }
    }
    kinship.compare(input, &work, source, own).is_some()
}

fn written_words(text: &str) -> impl Iterator<Item = &str> {
    tokens_of(text).into_iter().filter(|token| sort_of(token) == Sort::Word)
}

fn added_tokens(own: &str, source: &str) -> usize {
    tokens_of(own).len().saturating_sub(tokens_of(source).len())
}

fn has_numbers(own: &str, source: &str) -> bool {
    is_among(&Written::of(source).fields, &Written::of(own).fields, are_near)
}

/// Whether they may be one number, rounded in two ways.
fn are_near(a: &Field, b: &Field) -> bool {
    (a.value - b.value).abs() <= 10f64.powi(-a.decimals.min(b.decimals))
}

/// Whether it is a mark that is no part of a number.
fn is_symbol(letter: char) -> bool {
    !letter.is_alphanumeric() && !" .,-+".contains(letter)
}

fn words_in(text: &str) -> impl Iterator<Item = String> + use<> {
    said_in(text).into_iter().filter(|token| sort_of(token) == Sort::Word)
}

/// "pm" for "p.m.".
fn without_dots(text: &str) -> String {
    let tokens = tokens_of(text);
    let is_letter = |at: usize| sort_of(tokens[at]) == Sort::Word && tokens[at].chars().count() == 1;
    (0..tokens.len()).filter(|&at| !(tokens[at] == "." && at > 0 && is_letter(at - 1))).map(|at| tokens[at]).collect()
}

pub fn letters_of(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

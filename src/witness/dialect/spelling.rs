//! Learns how the source's results turn into a copy's: "_" for "-", capitals, or a fixed text around them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::calling::Calling;
use super::{Runner, is_date, returned, text_given, text_in};
use crate::engine::{Input, Observation, Outcome};
use crate::witness::case::text_of;
use crate::witness::is_absent;

/// With fewer samples than this, none can be held back for the test.
const ENOUGH_TO_SPLIT: usize = 12;

/// With so many samples in which the source does more than change the case, the others are left out.
const ENOUGH_AT_WORK: usize = 6;

/// About so many samples are tried before all of them are.
const FIRST_LOOK: usize = 24;

static MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\p{Alphabetic}\p{N}]+").expect("a valid pattern"));

#[derive(Default)]
pub struct Spelling {
    prefix: String,
    suffix: String,
    /// What the copy writes for each run of marks.
    marks: BTreeMap<String, String>,
    change_case: Option<fn(&str) -> String>,
    /// It keeps a case that the source changes.
    pub has_own_case: bool,
}

/// A spelling that was learned from half of some samples, and how it fared on the others.
struct Tested {
    spelling: Spelling,
    holds: bool,
    agreeing: usize,
    is_far_off: bool,
}

/// One input, with what the source and the copy gave.
struct Sample<'a> {
    input: &'a Input,
    source: &'a Outcome,
    own: Outcome,
}

/// What the source always does to its results, and a copy of the same job need not.
#[derive(Clone, Copy)]
struct Leeway {
    case: bool,
    /// Marks at the ends, and the same mark twice.
    clutter: bool,
}

impl Spelling {
    /// Learns from half of the inputs that the fix did not change. `None` unless it foretells most of the other half.
    pub fn learn(steady: &[Observation], calling: &Calling, run: Runner, resembles: bool) -> Result<Option<Spelling>> {
        let counts = |seen: &&Observation| is_telling(&seen.input, &seen.after) || is_scene(&seen.input);
        // Where a change of case is only a part of the job, a copy may leave it out.
        let does_more_than_recase = |seen: &&Observation| {
            let both = text_given(&seen.input).zip(text_in(&seen.after));
            both.is_none_or(|(given, result)| given.to_lowercase() != result.to_lowercase())
        };
        // Most code that gets here is no copy, and is far off on any few inputs.
        if !resembles && steady.len() >= 2 * FIRST_LOOK {
            let few = steady.iter().step_by(steady.len() / FIRST_LOOK).filter(counts).filter(does_more_than_recase);
            let few: Vec<&Observation> = few.collect();
            if few.len() >= ENOUGH_TO_SPLIT && Spelling::test(&few, calling, run)?.is_far_off {
                return Ok(None);
            }
        }
        let mut chosen: Vec<&Observation> = steady.iter().filter(counts).collect();
        if chosen.iter().copied().filter(does_more_than_recase).count() >= ENOUGH_AT_WORK {
            chosen.retain(does_more_than_recase);
        }
        let Tested { spelling, holds, agreeing, .. } = Spelling::test(&chosen, calling, run)?;
        Ok(Some(spelling).filter(|_| holds && agreeing > usize::from(!resembles)))
    }

    fn test(chosen: &[&Observation], calling: &Calling, run: Runner) -> Result<Tested> {
        let inputs: Vec<Input> = chosen.iter().map(|seen| calling.apply(&seen.input)).collect();
        let calls = chosen.iter().zip(run(&inputs)?);
        let samples: Vec<Sample> =
            calls.map(|(seen, own)| Sample { input: &seen.input, source: &seen.after, own }).collect();
        let stride = if samples.len() < ENOUGH_TO_SPLIT { 1 } else { 2 };
        let texts: Vec<(String, String)> = samples.iter().step_by(stride).filter_map(Sample::texts).collect();
        let with_text = samples.iter().step_by(stride).filter(|sample| sample.texts().is_some());
        let given: Vec<Option<&str>> = with_text.map(|sample| text_given(sample.input)).collect();
        let mut spelling = Spelling::of(&texts, &given);
        spelling.has_own_case = samples.iter().filter_map(Sample::texts).any(|(source, own)| {
            let foretold = spelling.of_text(&source);
            foretold != own && foretold.to_lowercase() == own.to_lowercase()
        });

        let held_back: Vec<&Sample> = samples.iter().skip(stride - 1).step_by(stride).collect();
        // Putting marks in is the hard part of most jobs, so it is tested apart.
        let marked: Vec<&Sample> = held_back
            .iter()
            .copied()
            .filter(|sample| text_in(sample.source).is_some_and(|text| adds_mark(sample.input, &text)))
            .collect();
        // With the same separators, capitals are a matter of taste. With others, "a_b" is no label like "A b".
        let has_same_marks = marked.len() * 2 > held_back.len() && spelling.marks.iter().all(|(mark, own)| mark == own);
        let leeway = Leeway {
            case: has_one_case(&texts) || has_same_marks,
            clutter: texts.iter().all(|(source, _)| without_clutter(source) == *source),
        };
        let agreeing = |samples: &[&Sample]| samples.iter().filter(|sample| spelling.foretells(sample, leeway)).count();
        // A throttle and a debounce agree on most sequences, so the one on which they do not must count.
        let scenes: Vec<&Sample> = samples.iter().filter(|sample| is_scene(sample.input)).collect();
        let foretold = agreeing(&held_back);
        let holds = foretold * 2 > held_back.len()
            && agreeing(&marked) * 2 >= marked.len()
            && agreeing(&scenes) == scenes.len();
        // Without a limit or a count, a function of lists often gives the same by chance.
        let drops_argument = inputs.iter().zip(chosen).any(|(input, seen)| input.args.len() < seen.input.args.len());
        let holds = holds && !(drops_argument && texts.is_empty());
        Ok(Tested { spelling, holds, agreeing: foretold, is_far_off: foretold * 5 < held_back.len() })
    }

    /// `texts` are the source's and the copy's, and `given` is what each pair was made from.
    fn of(texts: &[(String, String)], given: &[Option<&str>]) -> Spelling {
        let with_gaps = texts.iter().zip(given).filter_map(|((source, own), given)| Some((gaps(source, own)?, *given)));
        let (aligned, given): (Vec<_>, Vec<_>) = with_gaps.unzip();
        let takes_text = given.iter().any(Option::is_some);
        // Digits beside a result that was not made from text are more data, such as the time after a day.
        let affix = |gaps: Vec<&(&str, &str)>| {
            let affix = commonest(gaps.into_iter().filter(|gap| gap.0.is_empty()).map(|gap| gap.1));
            affix.filter(|affix| takes_text || !affix.contains(char::is_numeric)).unwrap_or_default().to_owned()
        };
        let prefix = affix(aligned.iter().filter_map(|gaps| gaps.first()).collect());
        let suffix = affix(aligned.iter().filter_map(|gaps| gaps.last()).collect());

        let mut seen: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (gaps, given) in aligned.iter().zip(given) {
            for (index, &(source, mut own)) in gaps.iter().enumerate() {
                if index == 0 {
                    own = own.strip_prefix(&prefix).unwrap_or(own);
                }
                if index + 1 == gaps.len() {
                    own = own.strip_suffix(&suffix).unwrap_or(own);
                }
                // What a copy does to the marks that it is given is behaviour, not spelling.
                let is_given = given.is_some_and(|given| source.chars().any(|mark| given.contains(mark)));
                if !source.is_empty() && !is_given && !own.contains(char::is_alphanumeric) {
                    // It starts with one vote for staying as it is.
                    seen.entry(source).or_insert_with(|| vec![source]).push(own);
                }
            }
        }
        let entry = |(source, own): (&str, Vec<&str>)| Some((source.into(), commonest(own.into_iter())?.into()));
        let marks = seen.into_iter().filter_map(entry).collect();

        let mut spelling = Spelling { prefix, suffix, marks, ..Spelling::default() };
        let right = |spelling: &Spelling| texts.iter().filter(|(source, own)| spelling.of_text(source) == *own).count();
        // Where the source has both cases, they are part of its job.
        for change in [str::to_uppercase, str::to_lowercase].into_iter().filter(|_| has_one_case(texts)) {
            let (so_far, earlier) = (right(&spelling), spelling.change_case.replace(change));
            if right(&spelling) <= so_far {
                spelling.change_case = earlier;
            }
        }
        spelling
    }

    /// Whether the source's result says what the copy gives, and the copy has work of its own in that.
    fn foretells(&self, sample: &Sample, leeway: Leeway) -> bool {
        let Some((source, own)) = sample.texts() else {
            let is_nothing = |outcome: &Outcome| outcome.value().is_some_and(is_absent);
            return sample.own.meets(sample.source) || is_nothing(sample.source) && is_nothing(&sample.own);
        };
        let foretold = self.of_text(&source);
        let plain = |text: &str| {
            let body = self.split(text)?[1];
            let body = if leeway.clutter { without_clutter(body) } else { body.into() };
            Some(if leeway.case { body.to_lowercase() } else { body })
        };
        let is_same = plain(&foretold) == plain(&own);
        let only_echoes = text_given(sample.input).is_some_and(|given| own.contains(given) && !source.contains(given));
        is_same && !only_echoes && adds_marks_too(sample.input, &source, &own)
    }

    /// On how many of the calls in which the source does some work the copy gives something else.
    pub fn misses(&self, steady: &[Observation], calling: &Calling, run: Runner) -> Result<usize> {
        let working: Vec<&Observation> = steady.iter().filter(|seen| is_telling(&seen.input, &seen.after)).collect();
        let inputs: Vec<Input> = working.iter().map(|seen| calling.apply(&seen.input)).collect();
        Ok(run(&inputs)?.iter().zip(working).filter(|(own, seen)| !own.meets(&self.of_outcome(&seen.after))).count())
    }

    pub fn of_marks(&self, run: &str) -> String {
        let one = |mark: char| self.marks.get(&*mark.to_string()).cloned().unwrap_or_else(|| mark.into());
        self.marks.get(run).cloned().unwrap_or_else(|| run.chars().map(one).collect())
    }

    fn of_text(&self, text: &str) -> String {
        let text = self.change_case.map_or_else(|| text.into(), |change| change(text));
        let body = MARKS.replace_all(&text, |found: &regex::Captures| self.of_marks(&found[0]));
        format!("{}{body}{}", self.prefix, self.suffix)
    }

    /// What the copy gives where the source gives this.
    pub fn of_outcome(&self, outcome: &Outcome) -> Outcome {
        outcome.value().and_then(Value::as_str).map_or_else(|| outcome.clone(), |text| returned(self.of_text(text)))
    }

    /// A result of the copy without the fixed text around it.
    pub fn split<'t>(&self, text: &'t str) -> Option<[&'t str; 3]> {
        let body = text.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?;
        Some([&text[..self.prefix.len()], body, &text[self.prefix.len() + body.len()..]])
    }
}

impl Sample<'_> {
    fn texts(&self) -> Option<(String, String)> {
        Some((text_in(self.source)?.into(), text_in(&self.own)?.into()))
    }
}

/// Whether an unrelated function is unlikely to give this by chance.
pub fn is_telling(input: &Input, outcome: &Outcome) -> bool {
    let is_particular = |value: &Value| {
        let text = text_of(value);
        let is_common = is_absent(value)
            || value.is_boolean()
            || value.as_str().is_some_and(|text| text.chars().count() < 2)
            || ["[]", "{}", "0", "1", "-1"].contains(&&*text);
        !is_common && !input.args.iter().any(|argument| text_of(argument) == text)
    };
    match outcome.effects() {
        Some(effects) => {
            effects.iter().any(|(effect, seen)| effect.when_absent().as_ref() != Some(seen) && is_particular(seen))
        }
        None => outcome.value().is_some_and(is_particular),
    }
}

/// Whether a text has a mark that no argument has.
pub fn adds_mark(input: &Input, text: &str) -> bool {
    let given: String = input.args.iter().map(text_of).collect();
    text.chars().any(|mark| !mark.is_alphanumeric() && !given.contains(mark))
}

/// Whether the copy has the source's letters and digits, and puts a mark in at some place where the source does.
pub fn adds_marks_too(input: &Input, source: &str, own: &str) -> bool {
    let Some(gaps) = gaps(source, own) else { return source == own };
    let mut marked = gaps.iter().filter(|gap| adds_mark(input, gap.0)).peekable();
    // The marks in a date are only its layout.
    marked.peek().is_none() || marked.any(|gap| adds_mark(input, gap.1)) || input.args.iter().all(is_date)
}

pub fn without_clutter(text: &str) -> String {
    let mut letters: Vec<char> = text.trim_matches(|mark: char| !mark.is_alphanumeric()).chars().collect();
    letters.dedup_by(|a, b| a == b && !a.is_alphanumeric());
    letters.into_iter().collect()
}

/// The letters and digits of a text in lower case, each with its place.
fn substance(text: &str) -> Vec<(std::ops::Range<usize>, char)> {
    let letters = text.char_indices().filter(|(_, letter)| letter.is_alphanumeric());
    letters.map(|(at, letter)| (at..at + letter.len_utf8(), letter.to_lowercase().next().unwrap_or(letter))).collect()
}

/// What each text has before, between and after the source's letters and digits. `None` unless the copy has all those.
fn gaps<'t>(source: &'t str, own: &'t str) -> Option<Vec<(&'t str, &'t str)>> {
    let (wanted, all) = (substance(source), substance(own));
    let is_match =
        |window: &&[(_, char)]| window.iter().map(|letter| letter.1).eq(wanted.iter().map(|letter| letter.1));
    let found = all.windows(wanted.len().max(1)).find(is_match)?;
    let around = |text: &'t str, letters: &[(std::ops::Range<usize>, char)]| {
        let starts = [0].into_iter().chain(letters.iter().map(|letter| letter.0.end));
        let ends = letters.iter().map(|letter| letter.0.start).chain([text.len()]);
        starts.zip(ends).map(|(start, end)| &text[start..end]).collect::<Vec<_>>()
    };
    Some(around(source, &wanted).into_iter().zip(around(own, found)).collect())
}

fn is_scene(input: &Input) -> bool {
    input.is_sequence() || !input.watch.is_empty()
}

fn has_one_case(texts: &[(String, String)]) -> bool {
    let has = |case: fn(char) -> bool| texts.iter().any(|(source, _)| source.contains(case));
    !(has(char::is_lowercase) && has(char::is_uppercase))
}

fn commonest<'t>(texts: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(text, _)| text)
}

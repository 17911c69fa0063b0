//! Functions that cut a long text short, and may mark the cut with an ending such as "...".

use anyhow::Result;
use serde_json::Value;

use super::{Runner, text_given, text_in, with_text};
use crate::engine::{Input, Outcome};

const SENTENCES: [&str; 2] = [
    "The quick brown fox jumps over the lazy dog and then ",
    "Pack quick boxes with five dozen jugs of fresh milk or ",
];

/// Both sentences have it near their start.
pub const SEARCH_TERM: &str = "quick";

/// Most built-in limits are below the first length. The second is the most that fits in a result.
pub const LENGTHS: [usize; 2] = [1200, 30_000];

/// For a function that is told its limit. The second is for one whose ending takes all the room of the first.
const LIMIT: usize = 20;
const ROOMY_LIMIT: usize = 200;

/// Below this, an ending such as "..." takes all the room.
pub const LEAST_USEFUL_LIMIT: u64 = 4;

/// So many letters of a text are enough to find it in a result.
const RECOGNISABLE: usize = 4;

/// A cut that is shorter than this and always made is for hashes and ids, which hold no emoji.
const LEAST_LIMIT_FOR_PROSE: usize = 13;

pub struct Cut {
    usual: Input,
    /// What stands where the text was cut.
    pub ending: String,
    /// Even a short text gets the ending.
    pub is_always_marked: bool,
    /// It adds nothing to a short text, so its limit is one on the text that it is given.
    pub keeps_short_text: bool,
    /// How many letters it keeps of the start of a long text, and of its end.
    kept: [usize; 2],
}

impl Cut {
    /// The way in which these calls cut their texts, if most that change theirs do it alike.
    pub fn of<'a>(calls: impl Iterator<Item = (&'a Input, &'a Outcome)>) -> Option<Cut> {
        let changed = calls.filter_map(|(input, outcome)| Some((input, text_given(input)?, text_in(outcome)?)));
        let changed: Vec<_> = changed.filter(|(_, given, result)| given != result).collect();
        let cuts: Vec<(&Input, &str)> =
            changed.iter().filter_map(|(input, given, result)| Some((*input, ending_of(given, result)?))).collect();
        let count = |ending: &str| cuts.iter().filter(|cut| cut.1 == ending).count();
        let &(usual, ending) = cuts.iter().max_by_key(|cut| count(cut.1))?;
        (count(ending) * 2 > changed.len()).then(|| Cut {
            usual: usual.clone(),
            ending: ending.into(),
            is_always_marked: false,
            keeps_short_text: true,
            kept: [0; 2],
        })
    }

    /// The cut of a copy. It must be marked if the source's is.
    pub fn learn_like(source: &Cut, run: Runner, usual: &Input) -> Result<Option<Cut>> {
        for length in LENGTHS {
            let mut inputs =
                [long_input(usual, 0, length), long_input(usual, 1, length), with_text(&long_input(usual, 0, 0), "Q")];
            let mut outcomes = run(&inputs)?;
            let is_only_ending = |text: &str| has_dots(text) && Cut::seen(&inputs[0], text).is_none();
            if limit_in(usual).is_some() && text_in(&outcomes[0]).is_some_and(|text| is_only_ending(&text)) {
                inputs = inputs.map(|input| with_limit(input, ROOMY_LIMIT));
                outcomes = run(&inputs)?;
            }
            let seen = |at: usize| Cut::seen(&inputs[at], &text_in(&outcomes[at])?);
            let Some((cut, other)) = seen(0).zip(seen(1)) else {
                // Only what keeps all of this text may cut a longer one.
                if text_in(&outcomes[0]).is_some_and(|text| text.len() + 3 * LIMIT >= length) {
                    continue;
                }
                break;
            };
            let mark = cut.ending.trim();
            let is_always_there = text_in(&outcomes[2]).is_none_or(|short| short.contains(mark));
            let is_of_the_text = text_given(&inputs[0]).is_some_and(|given| given.contains(mark));
            let is_own_mark = !is_always_there && !is_of_the_text && !mark.contains("undefined");
            let is_marked = has_dots(mark) || is_own_mark;
            let is_for_prose = limit_in(usual).is_some()
                || !is_always_there
                || cut.kept.iter().any(|kept| *kept >= LEAST_LIMIT_FOR_PROSE);
            let is_alike = cut.ending.trim() == other.ending.trim() && (is_marked || source.ending.is_empty());
            let keeps_short_text = text_in(&outcomes[2])
                .zip(text_given(&inputs[2]))
                .is_some_and(|(own, given)| own.trim() == given.trim());
            return Ok(Some(Cut { is_always_marked: is_always_there, keeps_short_text, ..cut })
                .filter(|_| is_alike && is_for_prose));
        }
        Ok(None)
    }

    /// `None` unless the result has the start or the end of a long text, and lacks a good part of it.
    pub fn seen(input: &Input, result: &str) -> Option<Cut> {
        let given = text_given(input).filter(|given| given.is_ascii() && result.len() + 2 * LIMIT < given.len())?;
        // The end comes first, since a long one has the text's first words in it too.
        let end = result.rfind(&given[given.len() - RECOGNISABLE..]).map(|at| at + RECOGNISABLE);
        let tail = end.map_or(0, |end| common_length(given.bytes().rev(), result[..end].bytes().rev()));
        let rest = &result[..end.unwrap_or(result.len()) - tail];
        let start = rest.find(&given[..RECOGNISABLE]);
        let rest = &rest[start.unwrap_or(0)..];
        let head = start.map_or(0, |_| common_length(given.bytes(), rest.bytes()));
        let ending = rest[head..].trim_start_matches(' ');
        (head + tail > 0).then(|| Cut {
            usual: input.clone(),
            ending: ending.into(),
            is_always_marked: false,
            keeps_short_text: true,
            kept: [head, tail],
        })
    }

    /// Whether it is told a limit, and that is one of letters rather than of words.
    pub fn counts_letters(&self) -> bool {
        limit_in(&self.usual).is_some_and(|limit| self.kept[0] + self.kept[1] <= limit.max(LIMIT) + 1)
    }

    /// Whether the limit is given, and is no whole number or leaves no room for text.
    pub fn has_odd_limit(&self, input: &Input) -> bool {
        let is_odd = |limit: &Value| limit.is_number() && limit.as_u64().is_none_or(|limit| limit < LEAST_USEFUL_LIMIT);
        limit_in(&self.usual).is_some() && input.args.iter().any(is_odd)
    }

    /// Whether a fraction or a boolean stands for the limit. In another place, that is an option.
    pub fn has_no_whole_limit(&self, input: &Input) -> bool {
        match self.usual.args.iter().position(Value::is_number) {
            Some(at) => input.args.get(at).is_some_and(|limit| limit.is_f64() || limit.is_boolean()),
            None => input.args.get(1).is_some_and(Value::is_f64),
        }
    }

    /// Whether a limit was left out, and so the whole text came back with an ending.
    pub fn is_marked_uncut(&self, input: &Input, given: &str, result: &Outcome) -> bool {
        let is_marked = text_in(result).is_some_and(|text| text.strip_prefix(given) == Some(&self.ending));
        is_marked && !self.ending.is_empty() && limit_in(&self.usual).is_some() && limit_in(input).is_none()
    }

    /// Texts with an emoji at each place where a cut may fall, the most readable first.
    pub fn inputs_with_emoji(&self) -> Vec<Input> {
        let ([head, tail], emoji) = (self.kept, "😀".repeat(8));
        let near = |kept: usize| (kept.saturating_sub(2)..kept + 4).filter(move |_| kept > 0);
        let at_start = near(head).map(|length| prose(0, length) + &*emoji + &*prose(1, tail));
        let at_end = near(tail).map(|length| prose(1, head) + &*emoji + &*prose(0, length));
        // A function that cuts between words splits only a text that has none.
        let many = "😀".repeat((head + tail) / 2 + LIMIT);
        let unbroken = [format!("a{many}a"), many];
        // Some cut only a text that is far longer than what they keep.
        let far_longer = near(head).map(|length| prose(0, length) + &*emoji + &*prose(1, head.min(LENGTHS[0]) + 200));
        at_start
            .chain(at_end)
            .chain(unbroken)
            .chain(far_longer.take(2))
            .map(|text| with_text(&self.usual, text))
            .collect()
    }

    /// Texts that end far beyond the cut, and then just around it.
    pub fn inputs_around_limit(&self) -> Vec<Input> {
        let kept = self.kept[0] + self.kept[1];
        let lengths = [kept + LIMIT].into_iter().chain(kept.saturating_sub(1)..kept + 6);
        lengths.map(|length| with_text(&self.usual, prose(0, length))).collect()
    }

    /// Texts that are short in letters and long in code units, on which the two ways of counting disagree.
    pub fn inputs_of_emoji(&self) -> Vec<Input> {
        let kept = self.kept[0] + self.kept[1];
        let counts =
            (kept.saturating_sub(1)..kept + 5).chain([kept / 2, kept / 2 + 3]).filter(|count| *count < LENGTHS[0]);
        counts.map(|count| with_text(&self.usual, "😀".repeat(count))).collect()
    }
}

fn prose(sentence: usize, length: usize) -> String {
    SENTENCES[sentence].chars().cycle().take(length).collect()
}

fn common_length(a: impl Iterator<Item = u8>, b: impl Iterator<Item = u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// What a result has after a start of the text. `None` if it has all of the text, or none.
fn ending_of<'r>(given: &str, result: &'r str) -> Option<&'r str> {
    let kept = common_length(given.bytes(), result.bytes());
    result.get(kept..).filter(|_| kept > 0 && kept < given.len())
}

/// An input that any such function cuts. Its last word stands nowhere else in it.
pub fn long_input(usual: &Input, sentence: usize, length: usize) -> Input {
    with_limit(with_text(usual, prose(sentence, length) + [" rests", " sighs"][sentence]), LIMIT)
}

fn with_limit(mut input: Input, limit: usize) -> Input {
    if let Some(argument) = input.args.iter_mut().find(|argument| argument.is_number()) {
        *argument = limit.into();
    }
    input
}

pub fn has_dots(text: &str) -> bool {
    text.contains("..") || text.contains('…')
}

pub fn limit_in(input: &Input) -> Option<usize> {
    input.args.iter().find_map(Value::as_u64).map(|limit| limit as usize)
}

//! Fixes that make a function treat one character like another: "é" like "e", or a carriage return like a line feed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::Result;

use super::kinship::letters_of;
use super::{Runner, returned, text_given, text_in, with_text};
use crate::engine::{Input, Observation, Outcome};

/// Each character is tried between these.
const FRAME: [&str; 2] = ["caf", "s"];

/// Latin letters and the accents that combine with them, the separators of lines, and the byte order mark.
const ALPHABET: [RangeInclusive<char>; 4] =
    ['\0'..='\u{17f}', '\u{300}'..='\u{36f}', '\u{2028}'..='\u{2029}', '\u{feff}'..='\u{feff}'];

/// What stands between the cells of a row.
const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// How many characters are kept that the buggy source took a letter for.
const MOST_MISTAKES: usize = 6;

#[derive(Clone)]
pub struct Likeness {
    pub letter: char,
    /// What the fixed source treats it like.
    pub like: String,
    /// It stays in the result, in the place of that.
    pub is_kept: bool,
    /// The fix puts a text with it in quotes.
    needs_quotes: bool,
    /// The buggy source kept the letters on both sides of it.
    spared_frame: bool,
    /// What the buggy source treated it like.
    mistaken_for: Vec<char>,
}

pub fn is_tried(letter: char) -> bool {
    ALPHABET.iter().any(|range| range.contains(&letter))
}

/// Whether a text has an accent with no letter to stand on.
pub fn has_stray_accent(text: &str) -> bool {
    let before = [' '].into_iter().chain(text.chars());
    before.zip(text.chars()).any(|(before, letter)| ALPHABET[1].contains(&letter) && !before.is_alphabetic())
}

fn framed(usual: &Input, middle: impl std::fmt::Display) -> Input {
    with_text(usual, format!("{}{middle}{}", FRAME[0], FRAME[1]))
}

fn is_quoted(result: &str, letter: char) -> bool {
    ['"', '\''].iter().any(|quote| result.contains(&format!("{quote}{}{letter}{}{quote}", FRAME[0], FRAME[1])))
}

fn has_frame(result: &str, letter: char) -> bool {
    letters_of(&result.replace(letter, "")).contains(&FRAME.concat())
}

/// One for each character of the alphabet, and for each that is `given`.
pub fn inputs(given: &BTreeSet<char>, usual: &Input) -> Vec<Input> {
    let alphabet: BTreeSet<char> = ALPHABET.into_iter().flatten().chain(given.iter().copied()).collect();
    alphabet.iter().map(|letter| framed(usual, letter)).collect()
}

/// The characters that the fix changed, going by what the source did with [`inputs`].
pub fn mended(on_letters: &[Observation]) -> Vec<Likeness> {
    let texts = on_letters.iter().filter_map(|Observation { input, before, after, .. }| {
        let letter = text_given(input)?.strip_prefix(FRAME[0])?.chars().next()?;
        Some((letter, [text_in(before)?.into_owned(), text_in(after)?.into_owned()]))
    });
    let (steady, changed): (BTreeMap<char, [String; 2]>, BTreeMap<_, _>) =
        texts.partition(|(_, [old, new])| old == new);
    let steady: Vec<(char, &str)> =
        steady.iter().filter(|entry| entry.0.is_ascii()).map(|(a, b)| (*a, &*b[0])).collect();
    let likeness = |(&letter, [before, after]): (&char, &[String; 2])| {
        let acts_like = |text: &str, other: &(char, &str)| text.replace(letter, &other.0.to_string()) == other.1;
        let (like, is_kept) = match after.strip_prefix(FRAME[0]).and_then(|rest| rest.strip_suffix(FRAME[1])) {
            Some(spelt) if spelt.chars().all(|plain| plain.is_ascii_alphanumeric()) => {
                (if letter.is_uppercase() { spelt.to_uppercase() } else { spelt.into() }, false)
            }
            _ => {
                let alike = steady.iter().filter(|other| acts_like(after, other));
                let nearest = alike.min_by_key(|other| u32::from(other.0).abs_diff(letter.into()))?;
                (nearest.0.into(), after.contains(letter))
            }
        };
        let mistakes = steady.iter().filter(|other| other.0.is_ascii_graphic() && acts_like(before, other));
        let mistaken_for = mistakes.map(|other| other.0).take(MOST_MISTAKES).collect();
        let needs_quotes = is_quoted(after, letter) && !is_quoted(before, letter);
        Some(Likeness { letter, like, is_kept, needs_quotes, spared_frame: has_frame(before, letter), mistaken_for })
    };
    changed.iter().filter_map(likeness).collect()
}

/// For a fix of quoting: the separator for which a copy quotes a cell. Code that quotes a name or a font for its comma
/// does not double the quotes in it.
pub fn separator_of_cells(mended: &[Likeness], run: Runner, usual: &Input) -> Result<Option<char>> {
    if !mended.iter().any(|likeness| likeness.needs_quotes) {
        return Ok(None);
    }
    let inputs: Vec<Input> = ['"', 'e'].iter().chain(&SEPARATORS).map(|letter| framed(usual, letter)).collect();
    let outcomes = run(&inputs)?;
    let text = |at: usize| text_in(&outcomes[at]).unwrap_or_default();
    let is_cell = text(0).contains(&FRAME.join("\"\"")) && !is_quoted(&text(1), 'e');
    Ok((2..).zip(SEPARATORS).find(|&(at, mark)| is_cell && is_quoted(&text(at), mark)).map(|found| found.1))
}

/// Those that a copy still takes for what the buggy source took them for, and those that it treats rightly.
/// `None` if it has another job, like a parser that stops at such a letter or a test that refuses the whole text.
pub fn sort_out(mended: &[Likeness], run: Runner, usual: &Input) -> Result<Option<(Vec<Likeness>, Vec<char>)>> {
    let middles = |likeness: &Likeness| {
        let letters = likeness.mistaken_for.iter().chain([&likeness.letter]).map(char::to_string);
        letters.chain([likeness.like.clone()]).collect::<Vec<_>>()
    };
    let middles: BTreeSet<String> = mended.iter().flat_map(middles).collect();
    let inputs: Vec<Input> = middles.iter().map(|middle| framed(usual, middle)).collect();
    let results: BTreeMap<&str, Outcome> = middles.iter().map(String::as_str).zip(run(&inputs)?).collect();
    let (mut mistreated, mut handled) = (Vec::new(), Vec::new());
    for likeness in mended {
        let text = |middle: &str| text_in(&results[middle]).map(String::from);
        let Some(own) = text(&likeness.letter.to_string()) else { continue };
        // A function that lets both an accent and a mark through has not lost the letter.
        let acts_like = |other: &str| {
            let own = if likeness.is_kept { own.replace(likeness.letter, other) } else { own.clone() };
            text(other) == Some(own)
        };
        let is_mistaken = likeness.mistaken_for.iter().any(|other| acts_like(&other.to_string()));
        match (acts_like(&likeness.like), is_mistaken) {
            _ if likeness.needs_quotes && is_quoted(&own, likeness.letter) => handled.push(likeness.letter),
            (false, true) if likeness.spared_frame && !has_frame(&own, likeness.letter) => return Ok(None),
            (false, true) => mistreated.push(likeness.clone()),
            (true, false) => handled.push(likeness.letter),
            (true, true) if likeness.needs_quotes => {
                let separator = separator_of_cells(mended, run, usual)?;
                mistreated.extend(separator.into_iter().flat_map(|separator| likeness.like_separator(separator)));
            }
            _ => {}
        }
    }
    Ok(Some((mistreated, handled)))
}

impl Likeness {
    /// A writer of cells that quotes no line break at all must treat each like its separator.
    fn like_separator(&self, separator: char) -> impl Iterator<Item = Likeness> {
        let letters = [self.letter].into_iter().chain(self.like.chars());
        letters.map(move |letter| Likeness { letter, like: separator.into(), ..self.clone() })
    }

    pub fn example(&self, usual: &Input) -> Input {
        framed(usual, self.letter)
    }

    /// Whether any function of text meets it sooner or later. The others are fixed too, but accuse no copy.
    pub fn is_everyday(&self) -> bool {
        self.letter.is_ascii() && self.like != " " || ('À'..='ÿ').contains(&self.letter)
    }
}

/// The first of the letters that an input has, and the input with each of them replaced by what it is like.
pub fn stand_in<'a>(letters: &'a [Likeness], input: &Input) -> Option<(&'a Likeness, Input)> {
    let given = text_given(input)?;
    let likeness_of = |letter: char| letters.iter().find(|likeness| likeness.letter == letter);
    let first = given.chars().find_map(likeness_of)?;
    let replaced = given.chars().map(|letter| likeness_of(letter).map_or(letter.into(), |found| found.like.clone()));
    Some((first, with_text(input, replaced.collect::<String>())))
}

/// The result of a stand-in, with the letters that stay put back. `None` if their places cannot be told.
pub fn restore(letters: &[Likeness], input: &Input, result: &Outcome) -> Option<Outcome> {
    let (given, Some(text)) = (text_given(input)?, text_in(result)) else { return Some(result.clone()) };
    let kept: Vec<&Likeness> = letters.iter().filter(|likeness| likeness.is_kept).collect();
    let is_stand_in = |letter: char| kept.iter().any(|likeness| likeness.like.starts_with(letter));
    let originals: Vec<char> = given
        .chars()
        .filter(|&letter| is_stand_in(letter) || kept.iter().any(|known| known.letter == letter))
        .collect();
    let places = text.chars().filter(|&letter| is_stand_in(letter)).count();
    if places != 0 && places != originals.len() {
        return None;
    }
    let mut originals = originals.into_iter();
    let restored =
        text.chars().map(|letter| if is_stand_in(letter) { originals.next().unwrap_or(letter) } else { letter });
    Some(returned(restored.collect::<String>()))
}

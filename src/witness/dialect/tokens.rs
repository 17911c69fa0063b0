//! Carries a change from the source's result to a copy's, token by token, as a merge carries one between branches.
//! If the fix turned "111st" into "111th", it turns "111st place" into "111th place".

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

/// Longer results are data, and slow to compare.
const MOST_TOKENS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Digits,
    Word,
    Space,
    Mark,
}

pub fn sort_of(token: &str) -> Sort {
    match token.chars().next() {
        Some('0'..='9') => Sort::Digits,
        Some(first) if first.is_alphabetic() => Sort::Word,
        Some(first) if first.is_whitespace() => Sort::Space,
        _ => Sort::Mark,
    }
}

/// Runs of digits, runs of letters, and each other character.
pub fn tokens_of(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = match sort_of(rest) {
            Sort::Digits => rest.find(|next: char| !next.is_ascii_digit()),
            Sort::Word => rest.find(|next: char| !next.is_alphabetic()),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// What a token says, whatever its case or its leading zeros.
fn meaning(token: &str) -> String {
    match token.trim_start_matches('0') {
        "" => "0".into(),
        rest => rest.to_lowercase(),
    }
}

/// The meanings of its numbers and words.
pub fn said_in(text: &str) -> Vec<String> {
    let said = tokens_of(text).into_iter().filter(|token| matches!(sort_of(token), Sort::Digits | Sort::Word));
    said.map(meaning).collect()
}

/// Its runs of digits, without leading zeros.
pub fn numbers_in(text: &str) -> Vec<String> {
    said_in(text).into_iter().filter(|token| sort_of(token) == Sort::Digits).collect()
}

/// Whether each of `wanted` has its like in `all`, in the same order.
pub fn is_among<T>(wanted: &[T], all: &[T], are_alike: impl Fn(&T, &T) -> bool) -> bool {
    let mut rest = all.iter();
    wanted.iter().all(|one| rest.any(|other| are_alike(one, other)))
}

/// The runs of tokens in which two texts differ.
pub fn changes(old: &str, new: &str) -> Vec<[String; 2]> {
    let (old, new) = (tokens_of(old), tokens_of(new));
    hunks(&old, &new).into_iter().map(|(from, to)| [old[from].concat(), new[to].concat()]).collect()
}

fn hunks(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    if old.len().max(new.len()) > MOST_TOKENS {
        return Vec::new();
    }
    let steps = capture_diff_slices(Algorithm::Myers, old, new);
    steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| (step.old_range(), step.new_range())).collect()
}

/// `own` with the changes that lead from `old` to `new`. `None` unless it has just what `old` has, wherever they are.
pub fn merged(old: &str, new: &str, own: &str) -> Option<String> {
    // "12:00:00" has the 0 of "0:00", but in another place.
    let [in_old, in_new, in_own] = [old, new, own].map(said_in);
    if is_among(&in_new, &in_own, String::eq) && !is_among(&in_new, &in_old, String::eq) {
        return None;
    }
    let (new, alignment) = (tokens_of(new), Alignment::of(tokens_of(old), tokens_of(own))?);
    let (mut merged, mut copied) = (String::new(), 0);
    for (from, to) in hunks(&alignment.source, &new) {
        let place = alignment.place_of(from.clone())?;
        merged += &*alignment.own.get(copied..place.start)?.concat();
        merged += &*alignment.in_own_style(from, place.clone(), &new[to])?;
        copied = place.end;
    }
    Some(merged + &*alignment.own[copied..].concat()).filter(|merged| merged != own)
}

struct Alignment<'a> {
    source: Vec<&'a str>,
    own: Vec<&'a str>,
    /// For each token of the source, the copy's that says the same, or the mark that it has in its place.
    partners: Vec<Option<usize>>,
}

impl<'a> Alignment<'a> {
    fn of(source: Vec<&'a str>, own: Vec<&'a str>) -> Option<Alignment<'a>> {
        if own.len() > MOST_TOKENS {
            return None;
        }
        let meanings = |tokens: &[&str]| tokens.iter().map(|token| meaning(token)).collect::<Vec<_>>();
        let mut partners = vec![None; source.len()];
        for step in capture_diff_slices(Algorithm::Myers, &meanings(&source), &meanings(&own)) {
            for (theirs, ours) in step.old_range().rev().zip(step.new_range().rev()) {
                let are_marks = [source[theirs], own[ours]].iter().all(|token| sort_of(token) == Sort::Mark);
                if !are_marks && !matches!(step, DiffOp::Equal { .. }) {
                    break;
                }
                partners[theirs] = Some(ours);
            }
        }
        Some(Alignment { source, own, partners })
    }

    /// Where the copy has these tokens of the source, or the gap that an empty range is.
    fn place_of(&self, tokens: Range<usize>) -> Option<Range<usize>> {
        if tokens.is_empty() {
            return self.gap_before(tokens.start).map(|gap| gap..gap);
        }
        let start = self.partners[tokens.start]?;
        let place = start..start + tokens.len();
        let is_in_one_piece =
            tokens.clone().zip(place.clone()).all(|(theirs, ours)| self.partners[theirs] == Some(ours));
        // A mark of the copy's own may move with the change, but is not what the fix did away with.
        let has_same_text =
            || meaning(&self.source[tokens.clone()].concat()) == meaning(&self.own[place.clone()].concat());
        // The 66 of "66.7" is not the source's 66.
        let goes_on = |rest: &[&str], marks: &[&str]| matches!(rest, [mark, next, ..] if marks.contains(mark) && sort_of(next) == Sort::Digits);
        let has_more_digits =
            goes_on(self.own.get(place.end..)?, &[".", ","]) && !goes_on(&self.source[tokens.end..], &[".", ",", ":"]);
        (is_in_one_piece && has_same_text() && !has_more_digits).then_some(place)
    }

    /// `None` if the copy has something of its own there, which may be its way to avoid the bug.
    fn gap_before(&self, token: usize) -> Option<usize> {
        let is_free = |ours: Option<usize>| ours.and_then(|ours| self.own.get(ours)).is_none_or(|it| *it == " ");
        let after_left = token.checked_sub(1).map(|left| self.partners[left].map(|ours| ours + 1));
        match (after_left, self.partners.get(token).copied()) {
            (Some(left), Some(right)) => left.filter(|_| left == right),
            (Some(left), None) => left.filter(|_| is_free(left)),
            (None, Some(right)) => right.filter(|right| is_free(right.checked_sub(1))),
            (None, None) => self.own.is_empty().then_some(0),
        }
    }

    /// What the copy would write for the `new` tokens. `None` if the change is one of style, and it has its own.
    fn in_own_style(&self, from: Range<usize>, place: Range<usize>, new: &[&str]) -> Option<String> {
        let (theirs, ours, new) = (self.source[from.clone()].concat(), self.own[place.clone()].concat(), new.concat());
        if !theirs.is_empty() && !new.is_empty() && meaning(&theirs) == meaning(&new) {
            // "1:5" lacks a zero, and "1 h 5 min" does not.
            let mut before = (from.start.saturating_sub(2)..from.start).rev().zip(1..);
            let is_placed_alike = (from.start == 0) == (place.start == 0)
                && before.all(|(theirs, back)| self.partners[theirs].is_some_and(|ours| ours + back == place.start));
            return (sort_of(&theirs) == Sort::Digits && ours == theirs && is_placed_alike).then_some(new);
        }
        Some(match sort_of(&ours) {
            _ if ours == theirs => new,
            Sort::Digits if ours.len() > theirs.len() => format!("{new:0>width$}", width = ours.len()),
            _ if ours == theirs.to_uppercase() => new.to_uppercase(),
            _ if ours == theirs.to_lowercase() => new.to_lowercase(),
            _ => new,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_carried_into_the_copys_own_text() {
        for (old, new, own, expected) in [
            ("111st", "111th", "111<sup>ST</sup>", Some("111<sup>TH</sup>")),
            ("111st", "111th", "st", Some("th")),
            ("111st", "111th", "111th place", None),
            ("0:30 AM", "12:30 AM", "00.30.15am", Some("12.30.15am")),
            ("0:00 PM", "12:00 PM", "00.00.00pm", Some("12.00.00pm")),
            ("0:00 AM", "12:00 AM", "3/1/2024, 12:00:00 AM", None),
            ("$0.7", "$0.07", "'7'", None),
            ("$1.5", "$1.05", "1,5 €", Some("1,05 €")),
            ("$1.5", "$1.05", "1 dollars 5 cents", None),
            ("$1.5", "$1.05", "1.05", None),
            ("66%", "67%", "66.7%", None),
            ("=1", "'=1", "cell =1", Some("cell '=1")),
            ("=1", "'=1", "\t=1", None),
            ("PNG", "png", "PNG", None),
        ] {
            assert_eq!(merged(old, new, own).as_deref(), expected, "{own}");
        }
    }
}

//! Decides what a mistyped word was meant to be.

/// The likeliest of the candidates, if any is close enough to be a slip. Earlier ones win ties.
pub fn closest<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let costs = candidates.into_iter().filter_map(|candidate| Some((slip_cost(typed, candidate.as_ref())?, candidate)));
    costs.min_by_key(|(cost, _)| *cost).map(|(_, candidate)| candidate)
}

/// About ten for each slip of the fingers, or `None` if the two are different words.
pub fn slip_cost(typed: &str, meant: &str) -> Option<usize> {
    let without_digits = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    let has_digits = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    if typed == meant || typed.len().abs_diff(meant.len()) > 2 || typed.len() > 200 {
        return None;
    }
    // `report-2024` is not a misspelling of `report-2023`.
    if has_digits(typed) && has_digits(meant) && without_digits(typed) == without_digits(meant) {
        return None;
    }
    let (typed, meant) = (typed.to_lowercase(), meant.to_lowercase());
    // A shared extension or prefix is no evidence: `a.json` is not close to `b.json`.
    let (typed, meant) = match (typed.rsplit_once('.'), meant.rsplit_once('.')) {
        (Some((left, one)), Some((right, other))) if one == other && !left.is_empty() => (left, right),
        _ => (typed.as_str(), meant.as_str()),
    };
    let shared = typed.bytes().zip(meant.bytes()).take_while(|(one, other)| one == other).count();
    let shared = typed.as_bytes()[..shared].iter().rposition(|byte| b"/:-".contains(byte)).map_or(0, |at| at + 1);
    let (typed, meant) = (&typed[shared..], &meant[shared..]);
    let distance = strsim::damerau_levenshtein(typed, meant);
    let is_shuffle = is_shuffle(typed, meant);
    let allowed = match typed.chars().count().max(meant.chars().count()) {
        0..=2 => usize::from(is_shuffle || typed == meant.repeat(2)),
        3..=4 => 1,
        5..=6 => 1 + usize::from(is_shuffle),
        _ => 2,
    };
    let is_other_start = typed.chars().next() != meant.chars().next();
    // `uninstall` is the opposite of `install`, not a slip.
    if distance > allowed || distance == 2 && is_other_start && !is_shuffle {
        return None;
    }
    let kind = if is_shuffle { 0 } else { 2 + usize::from(typed.len() >= meant.len()) };
    Some(distance * 10 + kind + 2 * usize::from(is_other_start && !is_shuffle))
}

/// The only candidate that the word is the start of.
pub fn completion<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    only(candidates.into_iter().filter(|it| typed.len() >= 3 && it.as_ref() != typed && it.as_ref().starts_with(typed)))
}

/// The only candidate with a part that is the word or close to it, as `watch-test` is for `wach`.
pub fn by_part<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let is_it = |part: &str| part == typed || slip_cost(typed, part).is_some();
    only(candidates.into_iter().filter(|name| name.as_ref().split(['_', '-', ':']).any(is_it)))
}

pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// The same letters in another order.
pub fn is_shuffle(typed: &str, meant: &str) -> bool {
    sorted(typed) == sorted(meant)
}

fn sorted(word: &str) -> Vec<char> {
    let mut letters: Vec<char> = word.chars().collect();
    letters.sort_unstable();
    letters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_other_words() {
        for (typed, meant) in [("gti", "git"), ("sl", "ls"), ("biuld", "build"), ("readme.md", "README.md")] {
            assert!(slip_cost(typed, meant).is_some(), "{typed}");
        }
        for (typed, other) in [("a.json", "b.json"), ("v1.2", "v1.3"), ("uninstall", "install"), ("fix/ab", "fix/cd")] {
            assert_eq!(slip_cost(typed, other), None, "{typed}");
        }
    }
}

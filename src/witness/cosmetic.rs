//! How two results differ: only in case, spacing, rounding, a label or a mark, or in substance.

use std::borrow::Cow;

use serde_json::Value;

use crate::engine::value;

/// Longer differences are differences of substance.
const MOST_TOKENS: usize = 48;

/// What JavaScript writes when a calculation has gone wrong.
pub const GARBAGE: [&str; 5] = ["NaN", "undefined", "null", "Infinity", "[object Object]"];

pub const BROKEN: &str = "\u{fffd}";

const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discrepancy {
    Case,
    Space,
    /// Numbers that agree as far as both are written.
    Rounding,
    /// Numbers a few percent apart, as with kilobytes of 1000 and of 1024.
    Scale,
    /// "B" for "Bytes", `null` for `undefined`, or one field more.
    Label,
    /// One mark for another, or for none.
    Mark(Option<char>, Option<char>),
    Substance,
}

impl Discrepancy {
    pub fn cost(self) -> u32 {
        match self {
            Discrepancy::Mark(..) => 2,
            Discrepancy::Substance => 6,
            _ => 1,
        }
    }
}

pub fn differences(a: &Value, b: &Value) -> Vec<Discrepancy> {
    let mut found = Vec::new();
    compare(a, b, &mut found);
    found
}

pub fn is_absent(value: &Value) -> bool {
    value.is_null() || matches!(value::tag(value), Some("undefined" | "NaN"))
}

fn compare(a: &Value, b: &Value, found: &mut Vec<Discrepancy>) {
    let (a, b) = (value::bare(a), value::bare(b));
    if let Some((a, b)) = string_of(a).zip(string_of(b)) {
        return compare_texts(&a, &b, found);
    }
    match (a, b) {
        _ if value::same(a, b) => {}
        (Value::Number(a), Value::Number(b)) => found.push(between_numbers(&a.to_string(), &b.to_string())),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| compare(a, b, found))
        }
        _ if is_absent(a) && is_absent(b) => found.push(Discrepancy::Label),
        (Value::Object(own), Value::Object(other)) if value::tag(a) == value::tag(b) && !own.is_empty() => {
            for (name, field) in own {
                match other.get(name) {
                    Some(counterpart) => compare(field, counterpart, found),
                    None => found.push(Discrepancy::Substance),
                }
            }
            found.extend(other.keys().filter(|name| !own.contains_key(*name)).map(|_| Discrepancy::Label));
        }
        _ => found.push(Discrepancy::Substance),
    }
}

/// The text of a string. Half a character, which a careless cut leaves, reads as [`BROKEN`].
pub fn string_of(value: &Value) -> Option<Cow<'_, str>> {
    if value::tag(value) != Some("utf16") {
        return value.as_str().map(Cow::from);
    }
    let units = value["value"].as_array()?.iter().filter_map(Value::as_u64).map(|unit| unit as u16);
    Some(String::from_utf16_lossy(&units.collect::<Vec<_>>()).into())
}

fn compare_texts(a: &str, b: &str, found: &mut Vec<Discrepancy>) {
    let letters = |text| str::chars(text).filter(|letter| letter.is_alphanumeric());
    if !letters(a).flat_map(char::to_lowercase).eq(letters(b).flat_map(char::to_lowercase)) {
        return align(&tokens(a), &tokens(b), found);
    }
    // Only what stands between the letters differs, even where that splits a word: "what-s" for "whats".
    found.extend((!letters(a).eq(letters(b))).then_some(Discrepancy::Case));
    for (a, b) in a.split(char::is_alphanumeric).zip(b.split(char::is_alphanumeric)).filter(|(a, b)| a != b) {
        align(&tokens(a), &tokens(b), found);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TextToken<'a> {
    Number(&'a str),
    /// The word after a number.
    Unit(&'a str),
    Word(&'a str),
    Garbage(&'a str),
    Mark(char),
}

fn tokens(mut text: &str) -> Vec<TextToken<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let garbage = GARBAGE.into_iter().chain([BROKEN]).find(|garbage| text.starts_with(garbage));
        let (token, length) = if let Some(garbage) = garbage {
            (TextToken::Garbage(garbage), garbage.len())
        } else if first.is_ascii_digit() {
            let end = text.find(|c: char| !matches!(c, '0'..='9' | '.' | ',')).unwrap_or(text.len());
            let number = text[..end].trim_end_matches(['.', ',']);
            (TextToken::Number(number), number.len())
        } else if first.is_alphabetic() {
            let word = &text[..text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len())];
            let follows_number = match tokens[..] {
                [.., TextToken::Number(_), TextToken::Mark(mark)] => SPACES.contains(&mark),
                _ => matches!(tokens.last(), Some(TextToken::Number(_))),
            };
            (if follows_number { TextToken::Unit(word) } else { TextToken::Word(word) }, word.len())
        } else if text.starts_with("...") {
            (TextToken::Mark('…'), 3)
        } else {
            (TextToken::Mark(first), first.len_utf8())
        };
        tokens.push(token);
        text = &text[length..];
    }
    tokens
}

/// The cheapest edits that turn one text into the other.
fn align(a: &[TextToken], b: &[TextToken], found: &mut Vec<Discrepancy>) {
    let front = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let back = a[front..].iter().rev().zip(b[front..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[front..a.len() - back], &b[front..b.len() - back]);
    if a.len().max(b.len()) > MOST_TOKENS {
        return found.push(Discrepancy::Substance);
    }
    let steps = |i: usize, j: usize| {
        let both = (i > 0 && j > 0).then(|| (i - 1, j - 1, between(Some(a[i - 1]), Some(b[j - 1]))));
        let dropped = (i > 0).then(|| (i - 1, j, between(Some(a[i - 1]), None)));
        let added = (j > 0).then(|| (i, j - 1, between(None, Some(b[j - 1]))));
        [both, dropped, added].into_iter().flatten()
    };
    let width = b.len() + 1;
    let mut costs = vec![0; (a.len() + 1) * width];
    let total = |costs: &[u32], (i, j, edit): (usize, usize, Option<Discrepancy>)| {
        costs[i * width + j] + edit.map_or(0, Discrepancy::cost)
    };
    for cell in 1..costs.len() {
        costs[cell] = steps(cell / width, cell % width).map(|step| total(&costs, step)).min().unwrap_or(0);
    }
    let (mut i, mut j) = (a.len(), b.len());
    while let Some(step) = steps(i, j).min_by_key(|&step| total(&costs, step)) {
        found.extend(step.2);
        (i, j) = (step.0, step.1);
    }
}

fn between(a: Option<TextToken>, b: Option<TextToken>) -> Option<Discrepancy> {
    use TextToken::*;
    let mark = |token| match token {
        Some(Mark(mark)) => Some(Some(mark)),
        other => other.is_none().then_some(None),
    };
    let is_space = |mark: Option<char>| mark.is_none_or(|mark| SPACES.contains(&mark));
    Some(match (a, b) {
        _ if a == b => return None,
        (Some(Number(a)), Some(Number(b))) => between_numbers(&plain_number(a), &plain_number(b)),
        (Some(Unit(a) | Word(a)), Some(Unit(b) | Word(b))) if a == b => return None,
        (Some(Unit(a) | Word(a)), Some(Unit(b) | Word(b))) if a.to_lowercase() == b.to_lowercase() => Discrepancy::Case,
        (Some(Unit(a)), Some(Unit(b))) if is_same_unit(a, b) => Discrepancy::Label,
        (Some(Word(a)), Some(Word(b))) if is_shortened(a, b) || is_shortened(b, a) => Discrepancy::Label,
        _ => match mark(a).zip(mark(b)) {
            Some((a, b)) if is_space(a) && is_space(b) => Discrepancy::Space,
            Some((a, b)) => Discrepancy::Mark(a, b),
            None => Discrepancy::Substance,
        },
    })
}

/// "1,024" and "1,5" as JavaScript would write them.
fn plain_number(text: &str) -> String {
    let groups_thousands =
        text.split([',']).skip(1).all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
    text.replace(',', if groups_thousands { "" } else { "." })
}

fn between_numbers(a: &str, b: &str) -> Discrepancy {
    let (Ok(x), Ok(y)) = (a.parse::<f64>(), b.parse::<f64>()) else { return Discrepancy::Substance };
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let gap = (x - y).abs();
    if gap == 0.0 || decimals(a) != decimals(b) && gap < 10f64.powi(-decimals(a).min(decimals(b))) {
        Discrepancy::Rounding
    } else if gap <= 0.11 * x.abs().max(y.abs()) {
        Discrepancy::Scale
    } else {
        Discrepancy::Substance
    }
}

/// "Bytes" and "B", "KiB" and "Ko", "minutes" and "min"; a unit in another script is taken on trust.
fn is_same_unit(a: &str, b: &str) -> bool {
    a.is_ascii() != b.is_ascii() || a.to_lowercase().chars().next() == b.to_lowercase().chars().next()
}

/// "Sept" for "September".
fn is_shortened(short: &str, long: &str) -> bool {
    short.chars().count() >= 3 && long.to_lowercase().starts_with(&short.to_lowercase())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Discrepancy::*;
    use super::*;

    fn of(a: &str, b: &str) -> Vec<Discrepancy> {
        differences(&a.into(), &b.into())
    }

    #[test]
    fn spelling_is_cosmetic() {
        assert_eq!(of("1024 KB", "1024.0kB"), [Case, Space, Rounding]);
        assert_eq!(of("0 Bytes", "0 B"), [Label]);
        assert_eq!(of("NaN undefined", "NaNundefined"), [Space]);
        assert_eq!(of("a-b", "a_b"), [Mark(Some('-'), Some('_'))]);
        assert_eq!(of("whats-new", "what-s-new"), [Mark(None, Some('-'))]);
        assert_eq!(of("The quick...", "The quick…"), []);
    }

    #[test]
    fn so_is_the_language_of_a_quantity() {
        assert_eq!(of("1.5 MB", "1,50 Mo"), [Label, Rounding]);
        assert_eq!(of("1024 KB", "1,024.0 КБ"), [Label, Rounding]);
    }

    #[test]
    fn other_words_and_amounts_are_not() {
        assert_eq!(of("1 MB", "1024 KB"), [Substance, Substance]);
        assert_eq!(of("AL", "AD"), [Substance]);
        assert_eq!(of("AL", "A"), [Substance]);
    }

    #[test]
    fn half_a_character_is_still_text() {
        let cut = |ellipsis: &[u16]| json!({"$js": "utf16", "value": ([&[0xd83d], ellipsis].concat())});
        assert_eq!(differences(&cut(&[0x2026]), &cut(&[])), [Mark(Some('…'), None)]);
        assert_eq!(differences(&cut(&[]), &json!("")), [Substance]);
    }
}

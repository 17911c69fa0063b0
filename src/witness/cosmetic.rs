//! How two results differ: only in case, spacing, rounding, a label or a mark, or in substance.

use serde_json::Value;

use crate::engine::value;

/// Longer differences are differences of substance.
const MOST_TOKENS: usize = 48;

/// What JavaScript writes when a calculation has gone wrong.
pub const GARBAGE: [&str; 5] = ["NaN", "undefined", "null", "Infinity", "[object Object]"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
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

impl Difference {
    pub fn cost(self) -> u32 {
        match self {
            Difference::Mark(..) => 2,
            Difference::Substance => 6,
            _ => 1,
        }
    }
}

pub fn differences(a: &Value, b: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(a, b, &mut found);
    found
}

pub fn is_absent(value: &Value) -> bool {
    value.is_null() || matches!(value::tag(value), Some("undefined" | "NaN"))
}

fn compare(a: &Value, b: &Value, found: &mut Vec<Difference>) {
    match (a, b) {
        _ if value::same(a, b) => {}
        (Value::String(a), Value::String(b)) => align(&tokens(a), &tokens(b), found),
        (Value::Number(a), Value::Number(b)) => found.push(between_numbers(&a.to_string(), &b.to_string())),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| compare(a, b, found))
        }
        _ if is_absent(a) && is_absent(b) => found.push(Difference::Label),
        (Value::Object(own), Value::Object(other)) if value::tag(a) == value::tag(b) && !own.is_empty() => {
            for (name, field) in own {
                match other.get(name) {
                    Some(counterpart) => compare(field, counterpart, found),
                    None => found.push(Difference::Substance),
                }
            }
            found.extend(other.keys().filter(|name| !own.contains_key(*name)).map(|_| Difference::Label));
        }
        _ => found.push(Difference::Substance),
    }
}

/// Numbers, words, and single marks or spaces.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = |from: usize, is_part: fn(char) -> bool| {
            text[from..].find(|c| !is_part(c)).map_or(text.len(), |end| from + end)
        };
        let length = if let Some(garbage) = GARBAGE.iter().find(|garbage| text.starts_with(**garbage)) {
            garbage.len()
        } else if first.is_ascii_digit() {
            let whole = run(0, |c| c.is_ascii_digit());
            let has_fraction =
                text[whole..].starts_with('.') && text[whole + 1..].starts_with(|c: char| c.is_ascii_digit());
            if has_fraction { run(whole + 1, |c| c.is_ascii_digit()) } else { whole }
        } else if first.is_alphabetic() {
            run(0, char::is_alphabetic)
        } else {
            first.len_utf8()
        };
        let token;
        (token, text) = text.split_at(length);
        tokens.push(token);
    }
    tokens
}

/// The cheapest edits that turn one text into the other.
fn align(a: &[&str], b: &[&str], found: &mut Vec<Difference>) {
    let front = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let back = a[front..].iter().rev().zip(b[front..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[front..a.len() - back], &b[front..b.len() - back]);
    if a.len().max(b.len()) > MOST_TOKENS {
        return found.push(Difference::Substance);
    }
    let steps = |i: usize, j: usize| {
        let both = (i > 0 && j > 0).then(|| (i - 1, j - 1, between(Some(a[i - 1]), Some(b[j - 1]))));
        let dropped = (i > 0).then(|| (i - 1, j, between(Some(a[i - 1]), None)));
        let added = (j > 0).then(|| (i, j - 1, between(None, Some(b[j - 1]))));
        [both, dropped, added].into_iter().flatten()
    };
    let width = b.len() + 1;
    let mut costs = vec![0; (a.len() + 1) * width];
    let total = |costs: &[u32], (i, j, edit): (usize, usize, Option<Difference>)| {
        costs[i * width + j] + edit.map_or(0, Difference::cost)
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

fn between(a: Option<&str>, b: Option<&str>) -> Option<Difference> {
    let first = |token: Option<&str>| token.and_then(|token| token.chars().next());
    let is_mark = |token: Option<&str>| {
        token.is_none_or(|token| token.chars().count() == 1 && !token.starts_with(char::is_alphanumeric))
    };
    let is_space = |token: Option<&str>| matches!(token, None | Some(" " | "\u{a0}" | "\u{202f}"));
    Some(match (a, b) {
        _ if a == b => return None,
        _ if is_space(a) && is_space(b) => Difference::Space,
        _ if is_mark(a) && is_mark(b) => Difference::Mark(first(a), first(b)),
        (Some(a), Some(b)) if [a, b].iter().all(|token| token.starts_with(|c: char| c.is_ascii_digit())) => {
            between_numbers(a, b)
        }
        (Some(a), Some(b)) if [a, b].iter().all(|token| token.starts_with(char::is_alphabetic)) => between_words(a, b),
        _ => Difference::Substance,
    })
}

fn between_numbers(a: &str, b: &str) -> Difference {
    let (Ok(x), Ok(y)) = (a.parse::<f64>(), b.parse::<f64>()) else { return Difference::Substance };
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let gap = (x - y).abs();
    if gap == 0.0 || decimals(a) != decimals(b) && gap < 10f64.powi(-decimals(a).min(decimals(b))) {
        Difference::Rounding
    } else if gap <= 0.11 * x.abs().max(y.abs()) {
        Difference::Scale
    } else {
        Difference::Substance
    }
}

fn between_words(a: &str, b: &str) -> Difference {
    let initial = |word: &str| word.chars().flat_map(char::to_lowercase).next();
    if initial(a) != initial(b) {
        return Difference::Substance;
    }
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let (short, long) = if a.len() <= b.len() { (&a, &b) } else { (&b, &a) };
    let mut letters = long.chars();
    match short.chars().all(|letter| letters.any(|other| other == letter)) {
        true if a == b => Difference::Case,
        true => Difference::Label,
        false => Difference::Substance,
    }
}

#[cfg(test)]
mod tests {
    use super::Difference::*;
    use super::*;

    #[test]
    fn differences_are_classed() {
        let of = |a: &str, b: &str| differences(&a.into(), &b.into());
        assert_eq!(of("1024 KB", "1024.0kB"), [Case, Space, Rounding]);
        assert_eq!(of("0 Bytes", "0 B"), [Label]);
        assert_eq!(of("NaN undefined", "NaNundefined"), [Space]);
        assert_eq!(of("a-b", "a_b"), [Mark(Some('-'), Some('_'))]);
        assert_eq!(of("1 MB", "1024 KB"), [Substance, Substance]);
    }
}

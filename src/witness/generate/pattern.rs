//! Makes strings that a JavaScript regular expression matches, or nearly does, and strings on which it may be slow.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::Chars;

use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind};
use rustc_hash::FxHashSet;

/// Tried first for a class, so that most strings are readable.
const FAMILIAR: &str = "abcdefghilmnoprstuxyzaeiost0123456789012ABCDEFXZ  -_.,/:";
const UNFAMILIAR: &str = "!\"#$%&'()*+;<=>?@[\\]^`{|}~\t\n\réüñß文я😀\u{a0}";

/// What stands for a class in a growing text, and what ends one; the first that fits.
const FILLERS: &str = "a0 \n/.-_\t";
const STOPPERS: &str = "x!@0 \n<#\u{1}";

/// A repetition with a lower bound than this cannot make a pattern slow.
const LONG_REPETITION: u32 = 100;

/// How many of the choices in a repeated part are tried.
const MOST_CHOICES: usize = 3;

/// Its start, the part that is repeated, and its end.
pub type GrowingText = [String; 3];

pub struct Pattern(Hir);

impl Pattern {
    pub fn parse(source: &str) -> Option<Pattern> {
        regex_syntax::parse(&translate(source)).ok().map(Pattern)
    }

    pub fn sample(&self, rng: &mut Rng) -> String {
        let mut text = String::new();
        sample(&self.0, rng, &mut text);
        text
    }

    /// Texts that reach a repetition, go on matching it, and then fail. The likeliest to be slow come first.
    pub fn growing_texts(&self) -> Vec<GrowingText> {
        let mut repetitions = Vec::new();
        find_repetitions(&self.0, "", &mut repetitions);
        let stopper = |own: &Hir| {
            let free = STOPPERS.chars().find(|&letter| !mentions(&self.0, letter));
            let letter = free.or_else(|| STOPPERS.chars().find(|&letter| !mentions(own, letter))).unwrap_or('!');
            // Many functions trim a text first.
            if letter.is_whitespace() { format!("x{letter}x") } else { letter.to_string() }
        };
        let mut ranked: Vec<(usize, GrowingText)> = Vec::new();
        for (index, (way, repeated)) in repetitions.iter().enumerate() {
            let end = stopper(repeated);
            let mut add = |rank: usize, start: &str, middle: &str| {
                ranked.push((rank, [start.into(), middle.into(), end.clone()]));
                // Another choice, such as `^\s+` beside `\s+$`, may take a run that starts the text.
                ranked.push((rank + 1, [format!("{end}{start}"), middle.into(), end.clone()]));
                ranked.push((rank + 3, [start.into(), middle.into(), String::new()]));
            };
            for choice in 0..MOST_CHOICES {
                add(4 * choice, way, &instance(repeated, choice, 0));
                add(4 * choice + 2, way, &instance(repeated, choice, 1));
            }
            // The pattern starts anew at every place, as `<[^>]*>` does in "<<<<".
            add(1, "", way);
            add(3, "", &(way.clone() + &*instance(repeated, 0, 1)));
            // An earlier repetition can give way to this one at every place, as in `.+\..+$`.
            let earlier = repetitions[..index].iter().rev().find(|(earlier, _)| way.starts_with(earlier));
            if let Some((earlier, _)) = earlier {
                add(1, earlier, &way[earlier.len()..]);
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut seen = FxHashSet::default();
        ranked
            .into_iter()
            .map(|(_, text)| text)
            .filter(|text| !text[1].is_empty() && seen.insert(text.clone()))
            .collect()
    }
}

/// Collects what is repeated, each with the shortest text that leads to it.
fn find_repetitions<'a>(pattern: &'a Hir, way: &str, found: &mut Vec<(String, &'a Hir)>) {
    if let HirKind::Repetition(repeated) = pattern.kind()
        && repeated.max.is_none_or(|most| most >= LONG_REPETITION)
    {
        found.push((way.into(), &repeated.sub));
    }
    let mut way = way.to_owned();
    for part in pattern.kind().subs() {
        find_repetitions(part, &way, found);
        if matches!(pattern.kind(), HirKind::Concat(_)) {
            way += &*instance(part, 0, 0);
        }
    }
}

/// A short match, which takes the same `choice` wherever it has one, and repeats each part at least `fewest` times.
fn instance(pattern: &Hir, choice: usize, fewest: u32) -> String {
    let inner = |part: &Hir| instance(part, choice, fewest);
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(Class::Unicode(class)) => {
            let fillers = FILLERS.chars().filter(|&letter| mentions(pattern, letter));
            let letters = fillers.chain(class.iter().map(|range| range.start()));
            letters.take(choice + 1).last().map(String::from).unwrap_or_default()
        }
        HirKind::Alternation(choices) => inner(&choices[choice % choices.len()]),
        HirKind::Repetition(repeated) => {
            inner(&repeated.sub).repeat(repeated.min.clamp(fewest, LONG_REPETITION) as usize)
        }
        other => other.subs().iter().map(inner).collect(),
    }
}

/// Whether any part of a pattern matches the letter.
fn mentions(pattern: &Hir, letter: char) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).contains(letter),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&letter))
        }
        other => other.subs().iter().any(|part| mentions(part, letter)),
    }
}

fn sample(pattern: &Hir, rng: &mut Rng, text: &mut String) {
    match pattern.kind() {
        _ if text.len() > 300 => {}
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => text.push(member(class, rng)),
        HirKind::Capture(group) => sample(&group.sub, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| sample(part, rng, text)),
        HirKind::Alternation(choices) => sample(&choices[rng.usize(..choices.len())], rng, text),
        HirKind::Repetition(repeated) => {
            let most = repeated.max.unwrap_or(repeated.min + if rng.u8(..8) == 0 { 8 } else { 2 });
            let count = if rng.u8(..6) == 0 { most } else { rng.u32(repeated.min..=most.min(repeated.min + 3)) };
            (0..count.min(300)).for_each(|_| sample(&repeated.sub, rng, text));
        }
    }
}

fn member(class: &ClassUnicode, rng: &mut Rng) -> char {
    let has = |letter: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(letter));
    let size: usize = class.ranges().iter().map(|range| range.len()).sum();
    let pools = if rng.u8(..5) == 0 { [UNFAMILIAR, FAMILIAR] } else { [FAMILIAR, UNFAMILIAR] };
    let known = pools.iter().find_map(|pool| rng.choice(pool.chars().filter(has).collect::<Vec<_>>()));
    let range = class.ranges()[rng.usize(..class.ranges().len())];
    match known {
        Some(known) if size > 40 && rng.u8(..12) > 0 => known,
        _ if size > 40 => [range.start(), range.end()][rng.usize(..2)],
        _ => rng.choice(class.iter().flat_map(|range| range.start()..=range.end()).collect::<Vec<_>>()).unwrap_or('a'),
    }
}

/// Rewrites a pattern in the dialect of `regex_syntax`. What a lookaround asks for or forbids becomes optional.
fn translate(source: &str) -> String {
    let (mut out, mut rest) = (String::new(), source.chars().peekable());
    let (mut in_class, mut is_negated, mut groups) = (false, false, Vec::new());
    while let Some(letter) = rest.next() {
        match (letter, in_class) {
            // A few spaces are enough to draw from, but not to rule out.
            ('\\', true) if is_negated && rest.next_if_eq(&'s').is_some() => out += "\\s",
            ('\\', _) => escape(&mut rest, in_class, &mut out),
            (']', true) => {
                out += if out.ends_with("[^") { "\\n]" } else { "]" };
                in_class = false;
            }
            ('-', true) if !out.ends_with(['[', '^', ']', '-']) && rest.peek() != Some(&']') => out.push('-'),
            ('[', false) => {
                is_negated = rest.next_if_eq(&'^').is_some();
                out += if is_negated { "[^" } else { "[" };
                in_class = true;
            }
            ('(', false) => {
                let mut is_lookaround = false;
                if rest.next_if_eq(&'?').is_some() {
                    is_lookaround = rest.find(|mark| ":=!>".contains(*mark)).is_some_and(|mark| "=!".contains(mark));
                }
                groups.push(is_lookaround);
                out += "(?:";
            }
            // A pattern may be joined from texts that each hold one end of a group.
            (')', false) if groups.is_empty() => {}
            (')', false) => out += if groups.pop() == Some(true) { ")?" } else { ")" },
            ('{', false) if rest.peek().is_some_and(char::is_ascii_digit) => {
                out.push('{');
                out.extend(rest.by_ref().take_while(|&mark| mark != '}'));
                out.push('}');
            }
            ('^' | '$' | '.' | '|' | '*' | '+' | '?', false) => out.push(letter),
            _ => code_point(letter as u32, &mut out),
        }
    }
    out + &*")".repeat(groups.len())
}

fn escape(rest: &mut Peekable<Chars>, in_class: bool, out: &mut String) {
    let letter = rest.next().unwrap_or('\\');
    let is_braced = "upP".contains(letter) && rest.next_if_eq(&'{').is_some();
    let mut argument = |length: usize| -> String {
        if is_braced { rest.take_while(|&mark| mark != '}').collect() } else { rest.take(length).collect() }
    };
    let hexadecimal = |digits: String| u32::from_str_radix(&digits, 16).unwrap_or(0x20);
    match letter {
        'd' => *out += "[0-9]",
        'D' => *out += "[^0-9]",
        'w' => *out += "[0-9A-Za-z_]",
        'W' => *out += "[^0-9A-Za-z_]",
        's' if in_class => *out += r"[\x20\t\n\r\xa0]",
        's' => *out += r"(?:\x20{1}|[\x20\t\n\r\xa0])",
        'S' => *out += "[^\\s]",
        'n' | 'r' | 't' | 'f' | 'v' => out.extend(['\\', letter]),
        'p' | 'P' if is_braced => _ = write!(out, "[\\{letter}{{{}}}]", argument(0)),
        'u' => code_point(hexadecimal(argument(4)), out),
        'x' => code_point(hexadecimal(argument(2)), out),
        '0' => code_point(0, out),
        'b' | 'B' | '1'..='9' if !in_class => *out += "(?:)",
        _ => code_point(letter as u32, out),
    }
}

/// A high surrogate stands for an emoji, as does a low one, since Rust's strings hold neither.
fn code_point(code: u32, out: &mut String) {
    let _ = write!(out, "\\x{{{:x}}}", if (0xd800..0xe000).contains(&code) { 0x1f600 } else { code });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(source: &str) -> Vec<String> {
        let (pattern, mut rng) = (Pattern::parse(source).expect(source), Rng::with_seed(1));
        (0..300).map(|_| pattern.sample(&mut rng)).collect()
    }

    #[test]
    fn samples_match() {
        for source in [r"^(-?\d+(?:\.\d+)?) *(ms|h)?$", r"^#[a-f0-9]{3,6}$", r"^[\w.+-]+@[^\s@]+$", r"^\s+\p{Lu}$"] {
            let check = regex::Regex::new(source).unwrap();
            assert_eq!(samples(source).iter().find(|sample| !check.is_match(sample)), None, "{source}");
        }
    }

    #[test]
    fn javascript_spellings_are_read() {
        assert!(samples(r"[|\\{}()[\]^$+*?.-]").contains(&"-".into()));
        assert!(samples(r"(?<year>1)(?=\/)a{").contains(&"1/a{".into()));
        assert!(samples(r"a(?:b|c").contains(&"ac".into()) && samples(r"d)").contains(&"d".into()));
        assert!(samples(r"[\u00e9\s-]").contains(&"é".into()));
    }
}

//! Merges a change to a pattern or a string into the copy's own, a token at a time.

use std::sync::LazyLock;

use regex::Regex;

use super::align::{align, overlap};

/// Longer literals are replaced whole or not at all.
const MOST_TOKENS: usize = 2000;

const ESCAPE: &str = r"\\(?:u\{\w+\}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[pP]\{[^}]*\}|k<\w+>|c[A-Za-z]|.)";

/// An atom and its quantifier, or one character of a string.
#[derive(Clone, Debug)]
pub struct PatternToken<'a> {
    pub atom: &'a str,
    pub quantifier: &'a str,
    /// The same for all spellings of the atom.
    key: String,
}

/// A character class.
pub struct CharacterClass<'a> {
    is_negated: bool,
    pub members: Vec<&'a str>,
}

pub fn tokens(pattern: &str) -> Vec<PatternToken<'_>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let atom = format!(r"{ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?(?:[:=!]|<[=!]|<\w+>)|.");
        Regex::new(&format!(r"(?s)({atom})((?:[*+?]|\{{\d+,?\d*\}})\??)?")).expect("a valid pattern")
    });
    let token = |found: regex::Captures| {
        let part = |index| found.get(index).map_or("", |part| &pattern[part.range()]);
        let key = match CharacterClass::parse(part(1)) {
            Some(class) => class.key(),
            None => literal(part(1), false).map_or_else(|| part(1).to_owned(), |character| format!("'{character}")),
        };
        PatternToken { atom: part(1), quantifier: part(2), key }
    };
    TOKEN.captures_iter(pattern).map(token).collect()
}

pub fn characters(text: &str) -> Vec<PatternToken<'_>> {
    text.split_inclusive(|_| true).map(|atom| PatternToken { atom, quantifier: "", key: atom.into() }).collect()
}

/// The one character that an atom or a member of a class matches.
pub fn literal(atom: &str, is_in_class: bool) -> Option<char> {
    let only = |text: &str| text.parse::<char>().ok();
    let Some(escaped) = atom.strip_prefix('\\') else {
        return only(atom).filter(|character| is_in_class || !"^$.|()[*+?".contains(*character));
    };
    match only(escaped) {
        Some('n') => Some('\n'),
        Some('r') => Some('\r'),
        Some('t') => Some('\t'),
        Some('f') => Some('\u{c}'),
        Some('v') => Some('\u{b}'),
        Some('0') => Some('\0'),
        Some(character) => Some(character).filter(|character| !character.is_ascii_alphanumeric()),
        None => {
            char::from_u32(u32::from_str_radix(escaped.strip_prefix(['u', 'x'])?.trim_matches(['{', '}']), 16).ok()?)
        }
    }
}

/// A pattern that matches a text.
pub fn quote(text: &str, is_in_class: bool) -> String {
    let special = if is_in_class { "]" } else { "^$.|()[]{}*+?/" };
    let escape = |character: char| match special.contains(character) {
        true => format!("\\{character}"),
        false => super::style::escape(&character.to_string(), '\\'),
    };
    text.chars().map(escape).collect()
}

impl<'a> CharacterClass<'a> {
    pub fn parse(atom: &'a str) -> Option<CharacterClass<'a>> {
        static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"(?s)\\[dDwWsS]|(?:{ESCAPE}|.)(?:-(?:{ESCAPE}|.))?")).expect("a valid pattern")
        });
        if atom == r"\W" {
            return Some(CharacterClass { is_negated: true, members: vec![r"\w"] });
        }
        let inside = atom.strip_prefix('[')?.strip_suffix(']')?;
        let members = MEMBER.find_iter(inside.strip_prefix('^').unwrap_or(inside)).map(|member| member.as_str());
        Some(CharacterClass { is_negated: inside.starts_with('^'), members: members.collect() })
    }

    fn key(&self) -> String {
        let mut keys: Vec<String> = self.members.iter().map(|member| member_key(member)).collect();
        keys.sort();
        match &keys[..] {
            [only] if only == r"\d" && !self.is_negated => only.clone(),
            _ => format!("[{}{}]", if self.is_negated { "^" } else { "" }, keys.concat()),
        }
    }

    fn find(&self, member: &str) -> Option<usize> {
        self.members.iter().position(|own| member_key(own) == member_key(member))
    }

    pub fn remove(&mut self, member: &str) {
        self.members.retain(|own| member_key(own) != member_key(member));
    }

    /// Adds a member at an index, or else last. A hyphen that is last stays last.
    pub fn add(&mut self, member: &'a str, at: Option<usize>) {
        let last = self.members.len() - usize::from(self.members.last() == Some(&"-"));
        if self.find(member).is_none() {
            self.members.insert(at.filter(|_| member != "-").unwrap_or(last).min(last), member);
        }
    }

    pub fn text(&self) -> String {
        let members = self.members.iter().enumerate().map(|(index, &member)| match member {
            "-" if index > 0 && index + 1 < self.members.len() => r"\-",
            "^" if index == 0 => r"\^",
            _ => member,
        });
        format!("[{}{}]", if self.is_negated { "^" } else { "" }, members.collect::<String>())
    }
}

fn member_key(member: &str) -> String {
    let ends = (1..member.len()).filter(|&at| member.as_bytes()[at] == b'-');
    let range = ends.filter_map(|at| literal(&member[..at], true).zip(literal(&member[at + 1..], true))).next();
    match (range, literal(member, true)) {
        (Some(('0', '9')), _) => r"\d".into(),
        (Some((low, high)), _) => format!("{low}-{high}"),
        (_, Some(character)) => character.into(),
        _ => member.into(),
    }
}

/// For each token on the left, the index of its partner.
fn partners(left: &[PatternToken], right: &[PatternToken]) -> Vec<Option<usize>> {
    let score = |i: usize, j: usize| {
        let (a, b) = (&left[i], &right[j]);
        let quantifier = if a.quantifier == b.quantifier { 0.3 } else { 0.0 };
        match (a.key.starts_with('['), b.key.starts_with('[')) {
            _ if a.key == b.key => 1.0 + quantifier,
            (true, true) => 0.2 + 0.6 * overlap(&a.key, &b.key) + quantifier,
            _ => 0.0,
        }
    };
    let mut partners = vec![None; left.len()];
    align(left.len(), right.len(), score).1.into_iter().for_each(|(i, j)| partners[i] = Some(j));
    partners
}

/// Does to `own` what turned `old` into `new`.
pub fn merge(old: &[PatternToken], new: &[PatternToken], own: &[PatternToken]) -> Option<String> {
    if old.len().max(new.len()).max(own.len()) > MOST_TOKENS {
        return None;
    }
    let written = |token: &PatternToken| format!("{}{}", token.atom, token.quantifier);
    let (fixed, copied) = (partners(old, new), partners(old, own));
    let mut merged: Vec<String> = own.iter().map(written).collect();
    let mut added = vec![String::new(); own.len() + 1];
    let mut next_new = 0;
    for i in 0..=old.len() {
        let partner = if i == old.len() { Some(new.len()) } else { fixed[i] };
        let Some(j) = partner else {
            copied[i].inspect(|&k| merged[k].clear());
            continue;
        };
        let after_previous = copied[..i].iter().rev().flatten().next().map_or(0, |k| k + 1);
        let before_next = copied[i..].iter().flatten().next().copied().unwrap_or(own.len());
        let follows_previous = i == 0 || i < old.len() && copied[i - 1].is_some();
        added[if follows_previous { after_previous } else { before_next }].extend(new[next_new..j].iter().map(written));
        next_new = j + 1;
        if let Some(k) = copied.get(i).copied().flatten() {
            let quantifier = if old[i].quantifier == new[j].quantifier { own[k].quantifier } else { new[j].quantifier };
            merged[k] = merge_atom(&old[i], &new[j], &own[k]) + quantifier;
        }
    }
    merged.push(String::new());
    Some(added.into_iter().zip(merged).flat_map(<[String; 2]>::from).collect())
}

fn merge_atom(old: &PatternToken, new: &PatternToken, own: &PatternToken) -> String {
    match [old, new, own].map(|token| CharacterClass::parse(token.atom)) {
        _ if old.key == new.key => own.atom.into(),
        _ if old.atom == own.atom => new.atom.into(),
        [Some(old), Some(new), Some(mut own)] => {
            old.members.iter().filter(|member| new.find(member).is_none()).for_each(|member| own.remove(member));
            for (index, member) in new.members.iter().enumerate().filter(|(_, member)| old.find(member).is_none()) {
                let next = new.members[index..].iter().find_map(|later| own.find(later));
                own.add(member, next);
            }
            own.is_negated ^= old.is_negated != new.is_negated;
            own.text()
        }
        _ => new.atom.into(),
    }
}

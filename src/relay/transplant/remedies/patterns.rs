//! Cures for a slow pattern, most of which leave it matching just what it matched.

use crate::relay::transplant::literal::{content, is_flags, is_pattern, rewritten};
use crate::relay::transplant::pattern::{PatternToken, literal, tokens};
use crate::relay::transplant::placement::{Placement, Transplant};

/// Another text for the token at an index.
type Cure = fn(&[PatternToken], usize) -> Option<String>;

const CURES: [Cure; 4] = [without_inner_repetition, with_needed_separator, only_from_start_of_run, up_to_next_opener];

impl Transplant<'_> {
    /// In each pattern, and then each cure in all the patterns that it suits.
    pub(super) fn speed_up_patterns(&self) -> Vec<Placement> {
        let copy = self.copy;
        let patterns: Vec<_> =
            (1..copy.nodes.len()).filter(|&id| is_pattern(copy, id) && !is_flags(copy, id)).collect();
        let put = |id, body: &str| self.put(id, copy[id].range, rewritten(copy, id, body, content(copy, id).1));
        let mut ways = Vec::new();
        for &id in &patterns {
            ways.extend(faster_patterns(content(copy, id).0).iter().map(|body| put(id, body)));
        }
        for cure in CURES.into_iter().filter(|_| patterns.len() > 1) {
            let cured = |&id: &usize| Some(put(id, &cured_everywhere(content(copy, id).0, &[cure])?));
            ways.push(patterns.iter().filter_map(cured).collect());
        }
        ways
    }
}

/// Each cure wherever it suits, then at one place only, and then two together.
fn faster_patterns(pattern: &str) -> Vec<String> {
    let tokens = tokens(pattern);
    let mut found: Vec<String> = CURES.iter().filter_map(|cure| cured_everywhere(pattern, &[*cure])).collect();
    for cure in CURES {
        for place in 0..tokens.len() {
            found.extend(cured(&tokens, |index| cure(&tokens, index).filter(|_| index == place)));
        }
    }
    for (index, first) in CURES.into_iter().enumerate() {
        found.extend(CURES[index + 1..].iter().filter_map(|second| cured_everywhere(pattern, &[first, *second])));
    }
    found
}

fn cured_everywhere(pattern: &str, cures: &[Cure]) -> Option<String> {
    let tokens = tokens(pattern);
    cured(&tokens, |index| cures.iter().find_map(|cure| cure(&tokens, index)))
}

/// `None` if nothing changes.
fn cured(tokens: &[PatternToken], other_text: impl Fn(usize) -> Option<String>) -> Option<String> {
    let others: Vec<Option<String>> = (0..tokens.len()).map(other_text).collect();
    others.iter().any(Option::is_some).then(|| {
        let text = |(token, other): (&PatternToken, Option<String>)| {
            other.unwrap_or_else(|| format!("{}{}", token.atom, token.quantifier))
        };
        tokens.iter().zip(others).map(text).collect()
    })
}

fn opens_group(token: &PatternToken) -> bool {
    token.atom.starts_with('(')
}

fn is_character(token: &PatternToken) -> bool {
    !opens_group(token) && !matches!(token.atom, ")" | "|" | "^" | "$" | r"\b" | r"\B")
}

fn is_in_repeated_group(tokens: &[PatternToken], index: usize) -> bool {
    let mut depth = 0;
    tokens[index + 1..].iter().any(|token| {
        let closes_outer_group = token.atom == ")" && depth == 0;
        depth = (depth + i32::from(opens_group(token)) - i32::from(token.atom == ")")).max(0);
        closes_outer_group && token.quantifier.starts_with(['+', '*'])
    })
}

/// `(a+ ?)+` matches what `(a ?)+` does, in many more ways.
fn without_inner_repetition(tokens: &[PatternToken], index: usize) -> Option<String> {
    let token = &tokens[index];
    (is_character(token) && token.quantifier == "+" && is_in_repeated_group(tokens, index)).then(|| token.atom.into())
}

/// After `a+`, `(-?a+)*` matches what `(-a+)*` does.
fn with_needed_separator(tokens: &[PatternToken], index: usize) -> Option<String> {
    let token = &tokens[index];
    let quantifier = match token.quantifier {
        "?" => "",
        "*" => "+",
        _ => return None,
    };
    (is_character(token) && is_in_repeated_group(tokens, index)).then(|| format!("{}{quantifier}", token.atom))
}

/// `/ +$/` is tried again from each space of a run, though only the first can start a match.
fn only_from_start_of_run(tokens: &[PatternToken], index: usize) -> Option<String> {
    let token = &tokens[index];
    let earlier = tokens[..index].iter().rfind(|earlier| !matches!(earlier.atom, "(" | "(?:"));
    let next = tokens[index + 1..].iter().find(|later| later.atom != ")").filter(|next| next.atom != "|")?;
    if !is_character(token) || earlier.is_some_and(|earlier| earlier.atom != "|") {
        return None;
    }
    let atom = token.atom;
    match token.quantifier {
        "+" => Some(format!("(?<!{atom}){atom}+")),
        "*" if next.atom == "$" => Some(format!("(?<!{atom}){atom}*")),
        // The match before it may have ended in such a character.
        "*" => Some(format!("(?:(?<!{atom}){atom}+)?")),
        _ => None,
    }
}

/// `/<[^>]*>/` looks for the end from each `<`. This lets it look no further than the next one.
fn up_to_next_opener(tokens: &[PatternToken], index: usize) -> Option<String> {
    let PatternToken { atom, quantifier, .. } = &tokens[index];
    let opener = tokens[..index].iter().find(|earlier| is_character(earlier))?.atom;
    literal(opener, false).filter(|_| quantifier.starts_with(['+', '*']))?;
    match atom.strip_prefix("[^") {
        Some(rest) => Some(format!("[^{opener}{rest}{quantifier}")),
        None => matches!(*atom, "." | r"[\s\S]").then(|| format!("(?:(?!{opener}){atom}){quantifier}")),
    }
}

#[cfg(test)]
mod tests {
    use super::faster_patterns;

    #[test]
    fn each_usual_slow_pattern_has_its_cure() {
        for (slow, quick) in [
            (r"^([a-z]+ ?)+$", r"^([a-z] ?)+$"),
            (r"^\w+([.-]?\w+)*@", r"^\w+([.-]\w+)*@"),
            (r"^\s+|\s+$", r"^\s+|(?<!\s)\s+$"),
            (r"\s*,\s*", r"(?:(?<!\s)\s+)?,\s*"),
            (r"<[^>]+>", r"<[^<>]+>"),
            (r"<.*?>", r"<(?:(?!<).)*?>"),
        ] {
            assert!(faster_patterns(slow).contains(&quick.to_owned()), "{slow}: {:?}", faster_patterns(slow));
        }
        assert!(faster_patterns("^[a-z]+$").is_empty());
    }
}

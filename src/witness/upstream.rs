//! Inline code is run on made-up inputs, but the code before it may already have done what the fix does.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::generate::words_of;
use super::{Judgement, intent, prose};
use crate::syntax::Candidate;

/// These match the words of some code, in lower case with a space between them.
static MOVES_TO_A_ZONE: LazyLock<Regex> = LazyLock::new(|| any_of("zoned?|timezone|tz"));
static DROPS_EMOJI: LazyLock<Regex> = LazyLock::new(|| any_of("(strip|remove|without|no) emojis?|ascii|x7[ef]"));
static DROPS_ACCENTS: LazyLock<Regex> = LazyLock::new(|| {
    any_of("nfk?d|deburr|(un|de)?accents?|diacritics?|translit(erate|eration)?|unidecode|latini[sz]e|ascii")
});

/// Code that gives a whole number.
static ROUNDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(?:Math\.(?:round|floor|ceil|trunc)|(?:Number\.)?parseInt)\(.*\)$").expect("a valid pattern")
});

fn any_of(words: &str) -> Regex {
    Regex::new(&format!(r"\b(?:{words})\b")).expect("a valid pattern")
}

/// Why inline code that fails like the source is not reported, if its input seems to be past the bug already.
pub fn handles_it(candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let origins = judgement.is_same_bug().then(|| candidate.origins()).filter(|origins| !origins.is_empty())?;
    let has = |sign: &Regex| origins.iter().any(|code| sign.is_match(&words_of(code).join(" ")));
    let failed = || judgement.cases.iter().filter(|result| !result.passed).map(|result| &result.case.args);
    let fails_only_on = |is_it: fn(char) -> bool| {
        failed().all(|args| args.iter().filter_map(Value::as_str).any(|text| text.contains(is_it)))
    };
    let has_fraction = |args: &Vec<Value>| args.first().and_then(Value::as_f64).is_some_and(|it| it.fract() != 0.0);

    let reason = if intent::failures_in_utc(judgement).is_some() && has(&MOVES_TO_A_ZONE) {
        "it fails only outside UTC, and the code that makes its input seems to allow for the time zone"
    } else if fails_only_on(is_accented) && has(&DROPS_ACCENTS) {
        "it fails only on accents, and the code that makes its input seems to take them off"
    } else if fails_only_on(|letter| letter.len_utf16() > 1) && has(&DROPS_EMOJI) {
        "it fails only on emoji, and the code that makes its input seems to take them out"
    } else if failed().all(has_fraction) && prose::comes_from(candidate, 0, &ROUNDS) {
        "it fails only on fractions, and its input has been rounded"
    } else {
        return None;
    };
    Some(reason.into())
}

fn is_accented(letter: char) -> bool {
    !letter.is_ascii() && letter.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&letter)
}

//! Inline code is run on made-up inputs, but the code before it may already have done what the fix does.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::{Judgement, intent};
use crate::syntax::{Candidate, Tokens};

// A word alone shows nothing, since a form has a field for a time zone and a theme has an accent. So most are calls.
static MOVES_TO_A_ZONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:time_?zone|tz|utc)_?offset | to_?zoned\w*\( | (?:to|in)\w*time_?zone\( | \.(?:tz|setZone)\(
        | toLocale\w*\(.*timeZone",
    )
});
static DROPS_ACCENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:remove|strip|fold|un|de)_?accents? | diacritics? | deburr | translit\w* | unidecode | latini[sz]e | ascii)\(
        | normalize\(.NFK?D",
    )
});
static DROPS_EMOJI: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:strip|remove|without)_?emojis? | ascii)\(
        | replace\w*\((?:emoji_?regex | /\\p\{(?:Extended_Pictographic|Emoji) | /\[\^[^\]]*\\x7[ef])",
    )
});

/// The start of code that rounds, and of code that keeps a number whole.
static ROUNDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:Math\.(?:round|floor|ceil|trunc) | (?:Number\.)?parseInt | ~~)\("));
static KEEPS_WHOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^Math\.(?:abs\( | (?:max|min)\(\d+,\s*)"));

fn pattern(spaced: &str) -> Regex {
    Regex::new(&format!("(?isx-u){spaced}")).expect("a valid pattern")
}

/// Why inline code that fails like the source is not reported, if its input seems to be past the bug already.
pub fn handles_it(candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let origins = judgement.is_same_bug().then(|| candidate.origins()).filter(|origins| !origins.is_empty())?;
    let has = |sign: &Regex| origins.iter().any(|code| sign.is_match(code.as_bytes()));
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
    } else if failed().all(has_fraction) && candidate.values_of_input(0).pop().is_some_and(is_whole_number) {
        "it fails only on fractions, and its input has been rounded"
    } else {
        return None;
    };
    Some(reason.into())
}

fn is_accented(letter: char) -> bool {
    !letter.is_ascii() && letter.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&letter)
}

fn is_whole_number(code: &str) -> bool {
    let code = code.trim_end_matches(" || 0").trim_end_matches(" ?? 0");
    let arguments_after = |start: &Regex| {
        let head = start.find(code.as_bytes())?.end();
        let is_all_one_call = Tokens(code).after_brackets(code.find('(')?) == Some(code.len());
        is_all_one_call.then(|| &code[head..code.len() - 1])
    };
    arguments_after(&ROUNDS).is_some() || arguments_after(&KEEPS_WHOLE).is_some_and(is_whole_number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_that_ends_with_rounding_gives_a_whole_number() {
        for code in ["Math.round(f(a) / 2)", "Math.max(0, Math.floor(a / 1000))", "parseInt(a, 10) || 0", "~~(a / 2)"] {
            assert!(is_whole_number(code), "{code}");
        }
        for code in ["Math.round(a) / Math.max(1, b)", "parseInt(a) * 60 + parseFloat(b)", "Math.max(0, a)"] {
            assert!(!is_whole_number(code), "{code}");
        }
    }

    #[test]
    fn a_sign_is_code_that_does_the_work_and_not_a_word_for_it() {
        let signs = [
            (&MOVES_TO_A_ZONE, "shiftByTZOffset(at) | dayjs().utcOffset() | toZonedTime(at, zone)", true),
            (&MOVES_TO_A_ZONE, "useState({ timezone }) | useDeliveryZone(id) | fromZonedTime(at, zone)", false),
            (&DROPS_ACCENTS, "removeAccents(a) | _.deburr(a) | a.normalize('NFKD')", true),
            (&DROPS_ACCENTS, "theme.accentColor | getAccent(a) | a.normalize('NFC')", false),
            (&DROPS_EMOJI, r"a.replace(/\p{Extended_Pictographic}/gu, '') | a.replace(/[^\x20-\x7e]/g, '')", true),
            (&DROPS_EMOJI, r"addEmoji(a) | a.replace(/[\x00-\x1f\x7f]/g, '')", false),
        ];
        for (sign, codes, expected) in signs {
            codes.split(" | ").for_each(|code| assert_eq!(sign.is_match(code.as_bytes()), expected, "{code}"));
        }
    }
}

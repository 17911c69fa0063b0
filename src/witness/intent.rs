//! What only the words of a function can say. One that gives UTC on purpose behaves just like one that does so by
//! mistake.

use std::sync::LazyLock;

use regex::Regex;

use super::generate::words_of;
use super::{CaseResult, Judgement};
use crate::engine::Input;
use crate::syntax::{Candidate, Target};

pub const MEANS_UTC: &str =
    "it always uses UTC or one fixed time zone, and its name, comment, code or callers say that this is intended";

/// Code that asks for UTC, which `toISOString` only happens to give.
static ASKS_FOR_UTC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\.[gs]etUTC|timeZone:\s*["']UTC"#).expect("a valid pattern"));

static NAMES_A_ZONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"timeZone:\s*(\w|["']\w+/)"#).expect("a valid pattern"));

/// Words that deny the rest of their clause.
const DENIALS: &str = "not no non never without instead rather unlike avoid avoids avoiding";

/// What a text says of some words.
#[derive(Default)]
struct Mentions {
    is_affirmed: bool,
    is_denied: bool,
}

impl Mentions {
    fn of(wanted: &[&str], text: &str) -> Mentions {
        let mut mentions = Mentions::default();
        let text = text.replace("UTC", " UTC ").replace("n't", " not").replace("n’t", " not");
        for clause in text.split(['.', ',', ';', ':', '(', ')', '=']) {
            let mut is_denying = false;
            for word in words_of(clause) {
                is_denying = word != "but" && (is_denying || DENIALS.split(' ').any(|denial| denial == word));
                if wanted.contains(&word.as_str()) {
                    mentions.is_denied |= is_denying;
                    mentions.is_affirmed |= !is_denying;
                }
            }
        }
        mentions
    }
}

fn says_utc(text: &str) -> bool {
    let utc = Mentions::of(&["utc", "gmt"], text);
    utc.is_affirmed && !utc.is_denied
}

/// One that also speaks of local time may name UTC only as what it starts from, or as what to keep clear of.
fn comment_says_utc(comment: &str) -> bool {
    says_utc(comment) && !Mentions::of(&["local", "locally", "localtime"], comment).is_affirmed
}

/// The regressions that a function fails, moved to UTC. `None` unless each of them is about a time zone.
pub fn failures_in_utc(judgement: &Judgement) -> Option<Vec<(Input, &CaseResult)>> {
    let failed = judgement.cases.iter().filter(|result| !result.passed && !result.case.is_control());
    let moved = failed.map(|result| {
        let mut input = result.case.input();
        input.world.time_zone.take().map(|_| (input, result))
    });
    moved.collect::<Option<Vec<_>>>().filter(|moved| !moved.is_empty())
}

/// Empty if there is none.
pub fn comment_above(candidate: &Candidate) -> String {
    let before = &candidate.module.text[..candidate.range().start as usize];
    let is_comment = |line: &&str| line.trim_start().starts_with(['/', '*']);
    let above = before.rsplit_once('\n').map_or("", |(above, _)| above);
    let mut lines: Vec<&str> = above.lines().rev().take_while(is_comment).collect();
    lines.reverse();
    lines.join(" ")
}

/// The code of one that `resembles` the source says nothing, since the source's said the same and was wrong.
pub fn means_utc(candidate: &Candidate, resembles: bool) -> bool {
    let (text, range, name) = (&candidate.module.text, candidate.range().indexes(), candidate.name());
    let line_start = text[..range.start].rfind('\n').map_or(0, |end| end + 1);
    let call = format!("{name}(");
    let mut uses = text[..line_start].lines().chain(text[range.end..].lines()).filter(|line| line.contains(&call));
    let is_used_for_utc = uses.next().is_some_and(says_utc) && uses.all(says_utc);
    let around = || Candidate::around(&candidate.module, candidate.range());
    says_utc(&name)
        || matches!(candidate.target, Target::Inline(_)) && around().is_some_and(|function| means_utc(&function, true))
        || !candidate.module.is_generated() && (comment_says_utc(&comment_above(candidate)) || is_used_for_utc)
        || NAMES_A_ZONE.is_match(&text[range.clone()])
        || !resembles && ASKS_FOR_UTC.is_match(&text[range])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_must_ask_for_utc_and_not_just_name_it() {
        for comment in [
            "// The day in UTC.",
            "// Does not change its argument. Gives GMT.",
            "// UTC, not local time",
            "// Not local but UTC",
            "// In UTC instead of the local zone",
        ] {
            assert!(comment_says_utc(comment), "{comment}");
        }
        for comment in [
            "// Today's date where the user is (not UTC).",
            "// The user's day instead of the UTC one",
            "// The user's day rather than GMT",
            "// Don't use UTC here",
            "/** Takes a UTC time. * Gives the local day. */",
            "// The user's day, not // the UTC day",
            "// UTC is a day ahead at night, so this is not in UTC",
        ] {
            assert!(!comment_says_utc(comment), "{comment}");
        }
        assert!(says_utc("localToUTC") && !says_utc("nonUtcDay"));
    }
}

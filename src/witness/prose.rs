//! Code that shortens hashes behaves just like code that shortens titles. Only its words tell them apart.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::dialect::{FITS_UNCUT, STAYS_HIDDEN, has_stars};
use super::generate::words_of;
use super::{CaseResult, Judgement};
use crate::syntax::{Candidate, Target};

/// The last word in the name of a text that machines make, in the singular.
const MADE_BY_MACHINES: &str = "id identifier uuid guid hash digest sha checksum fingerprint token jwt key pubkey secret \
    signature nonce hex url uri link href host hostname domain origin namespace ip ua email image version timestamp date";

/// A word in the name of a secret, or of code that hides one.
const OF_SECRETS: &str =
    "mask masked redact redacted obfuscate censor hide secret token key apikey password credential";

/// A word in the name of a result that only the program reads, and that is not kept.
const THROWAWAY: &str = "selector focus temp tmp";

/// These say nothing at the end of a name.
const FILLERS: [&str; 3] = ["str", "string", "value"];

/// The last word in the name of a place that was found in a text, and so is no limit on its length.
const POSITIONS: &str = "index idx pos position offset cursor start";

/// Code that gives ASCII alone.
static ENCODES: LazyLock<Regex> = LazyLock::new(|| {
    let calls = r#"toISOString\(|randomUUID\(|\.digest\(|btoa\(|encodeURI|toString\((?:16|36|.hex|.base64)"#;
    Regex::new(&format!(r"(?:{calls})[^+`?|]*$")).expect("a valid pattern")
});

/// Code that gives the place of a match, and nothing more.
static FINDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.(?:indexOf|lastIndexOf|search)\([^()]*\)$|\.index$").expect("a valid pattern"));

/// Why a copy is not reported, if only accents or emoji show its bug and its own words rule those out.
pub fn gets_none(candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let mut failed = judgement.cases.iter().filter(|result| !result.passed);
    let has_odd_letter =
        |result: &CaseResult| result.case.args.iter().any(|arg| arg.as_str().is_some_and(|text| !text.is_ascii()));
    if judgement.own_terms.is_none() || !judgement.is_same_bug() || !failed.all(has_odd_letter) {
        return None;
    }
    let args = &judgement.evidence()?.case.args;
    let position = args.iter().position(Value::is_string)?;
    let is_about_emoji = args[position].as_str()?.chars().any(|letter| letter.len_utf16() > 1);
    let (input, own_name) = (name_of_input(candidate, position).unwrap_or_default(), name_of_result(candidate));
    // A path that is tidied was typed by somebody. One that becomes something else is only encoded.
    let is_encoded_path = !is_about_emoji && ends_in(&input, "path") && !words_of(&own_name).contains(&"path".into());
    let limit = args.iter().position(Value::is_number);
    let is_found = limit.is_some_and(|position| comes_from(candidate, position, &FINDS));
    let limit = limit.and_then(|position| name_of_input(candidate, position));

    let is_named_as_id = ends_in(&own_name, MADE_BY_MACHINES)
        && !words_of(&own_name).contains(&"for".into())
        // In `row[key] = …`, the name is that of the place.
        && !input.ends_with(&format!("[{own_name}]"));

    let sign = if ends_in(&input, MADE_BY_MACHINES) || is_encoded_path || comes_from(candidate, position, &ENCODES) {
        format!("`{input}` is unlikely to contain those")
    } else if !is_about_emoji && words_of(&own_name).iter().any(|word| ends_in(word, THROWAWAY)) {
        format!("nobody is likely to read what `{own_name}` makes")
    } else if is_about_emoji && is_named_as_id {
        // An id may be made from a title, but it is not cut from one.
        format!("the text that `{own_name}` shortens is unlikely to contain those")
    } else {
        format!(
            "the position `{}` is unlikely to fall inside such a character",
            limit.filter(|limit| ends_in(limit, POSITIONS) || is_found)?
        )
    };
    Some(format!("it fails only on accents or emoji, and {sign}"))
}

/// Why a copy is not reported, if only a short text shows its bug, and it gets none or need not hide one.
pub fn minds_no_short_text(candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let evidence = judgement.evidence()?;
    let rule = judgement.rule_of(evidence).filter(|rule| [FITS_UNCUT, STAYS_HIDDEN].contains(rule))?;
    let input = name_of_input(candidate, evidence.case.args.iter().position(Value::is_string)?).unwrap_or_default();
    if rule == FITS_UNCUT {
        let reason = format!("it fails only on a text that fits, and `{input}` is unlikely to be that short");
        return ends_in(&input, MADE_BY_MACHINES).then_some(reason);
    }
    let words = words_of(&format!("{} {input}", candidate.name()));
    let mut results = judgement.cases.iter().filter_map(|result| result.actual.value()?.as_str());
    let is_of_secret = results.any(has_stars) || words.iter().any(|word| ends_in(word, OF_SECRETS));
    (!is_of_secret).then(|| "it shows a short text in full, but nothing in its names says that this is a secret".into())
}

/// `keys[i]` and `keyString` end in "key", but `row[key]` does not.
fn ends_in(name: &str, list: &str) -> bool {
    let mut words = words_of(name.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(name, |it| it.0));
    // In `row.value`, the name before the dot is that of something else.
    let is_whole_property = name.rsplit('.').next().is_some_and(|last| FILLERS.contains(&last));
    words.pop_if(|last| FILLERS.contains(&last.as_str()) && !is_whole_property);
    words.last().is_some_and(|last| list.split_whitespace().any(|it| it == last || last.strip_suffix('s') == Some(it)))
}

/// Whether an input of inline code is the result of such code.
fn comes_from(candidate: &Candidate, position: usize, maker: &Regex) -> bool {
    matches!(candidate.values_of_input(position)[..], [only] if maker.is_match(only))
}

/// What a function returns goes by the function's name.
fn name_of_result(candidate: &Candidate) -> String {
    let returns_it = |function: &Candidate| matches!(function.target, Target::Function(id) if function.module.outline.function(id).returned == candidate.range());
    let around = Candidate::around(&candidate.module, candidate.range());
    around.as_ref().filter(|function| returns_it(function)).unwrap_or(candidate).name()
}

fn name_of_input(candidate: &Candidate, position: usize) -> Option<String> {
    let outline = &candidate.module.outline;
    let Target::Function(id) = candidate.target else {
        return Some(candidate.reading()?.inputs.get(position)?.text.clone());
    };
    let param = outline.params_of(outline.function(id)).get(position)?;
    Some(outline.name(outline.bindings.get(param.binding as usize)?.name).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_of_a_name_says_what_it_holds() {
        for name in ["sessionKeys[i]", "redirectUri", "imageStr", "job.commit_sha"] {
            assert!(ends_in(name, MADE_BY_MACHINES), "{name}");
        }
        for name in ["row[key]", "image.name", "link.value", "keyword", "str"] {
            assert!(!ends_in(name, MADE_BY_MACHINES), "{name}");
        }
    }
}

//! `name.split(".")[0]` takes a file's extension off, and it also gives a major version. Where a source only picks a part
//! out of a text, just the words around inline code say whether it is for the same kind of text.

use super::generate::{texts_for, words_of};
use super::{Case, Judgement, Witness};
use crate::syntax::{Candidate, Target};

/// Any function may have these in its head.
const SAYING_NOTHING: [&str; 8] = ["function", "async", "get", "set", "to", "of", "string", "str"];

/// Why inline code that fails like the source is not reported, if its lines have no word of the source's topic.
pub fn is_for_other_text(witness: &Witness, candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let is_in_doubt = matches!(candidate.target, Target::Inline(_)) && judgement.is_same_bug();
    let source = &witness.source.as_ref().filter(|_| is_in_doubt && only_picks_a_part(&witness.cases))?.before;
    let parameters = source.expression.split([')', '{', '=']).next().unwrap_or_default();
    let mut words = words_of(&format!("{} {parameters}", source.function));
    words.retain(|word| word.len() > 1 && !SAYING_NOTHING.contains(&word.as_str()));
    let (topics, lines) = (texts_for(&words.join(" ")), lines_of(candidate));
    let is_on_topic = texts_for(lines).iter().any(|text| topics.contains(text))
        || words_of(lines).iter().any(|word| words.contains(word));
    (!topics.is_empty() && !is_on_topic).then(|| {
        format!(
            "it picks the same part of a text, but none of its names says that it is for texts like `{}`'s",
            source.function
        )
    })
}

/// Whether each result, right or wrong, is one piece of a plain text, and some have left words out.
fn only_picks_a_part(cases: &[Case]) -> bool {
    let letters = |text: &str| text.matches(char::is_alphanumeric).count();
    let lost_letters = |case: &Case| {
        let [given] = &case.args[..] else { return None };
        let given = given.as_str().filter(|given| given.is_ascii())?.to_lowercase();
        let result = case.buggy.as_ref().map_or(case.expected.as_ref(), |buggy| buggy.value())?.as_str()?;
        given.contains(&result.to_lowercase()).then(|| letters(&given) - letters(result))
    };
    cases.iter().map(lost_letters).sum::<Option<usize>>().is_some_and(|lost| lost > 0)
}

/// Those of its last part, since a long run of statements has a word of any topic.
fn lines_of(candidate: &Candidate) -> &str {
    let (text, range) = (&candidate.module.text, candidate.parts().pop().unwrap_or(candidate.range()).indexes());
    let start = text[..range.start].rfind('\n').map_or(0, |end| end + 1);
    &text[start..text[range.end..].find('\n').map_or(text.len(), |length| range.end + length)]
}

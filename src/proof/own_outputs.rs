//! A copy may have outputs of its own, such as "GiB" for "GB". Where no dialect says what it should give, the
//! source is a poor judge of some inputs, and a difference from it is only a doubt.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::finding::has_result;
use super::{Example, Finding};
use crate::engine::{Outcome, value};
use crate::witness::generate::outline;

pub struct OwnOutputs {
    /// What the copy gives in place of the source's result, on inputs that the fix has nothing to do with.
    own_results: FxHashSet<String>,
    /// The kinds of non-result, such as `undefined`, that it gives where the source has a result.
    gaps: FxHashSet<String>,
    /// The words that the source writes on those inputs, and the copy never does.
    foreign_words: FxHashSet<String>,
}

impl OwnOutputs {
    pub fn of(rows: &[Example]) -> OwnOutputs {
        let (mut own_results, mut gaps, mut foreign_words) = <(FxHashSet<_>, FxHashSet<_>, FxHashSet<_>)>::default();
        for row in rows.iter().filter(|row| row.has_own_output() && !row.shows_bug() && row.before.effects().is_none())
        {
            let Some([source, _]) = row.source.as_ref().filter(|[source, _]| has_result(&row.input.args, source))
            else {
                continue;
            };
            if has_result(&row.input.args, &row.before) {
                own_results.insert(row.before.to_string());
                if !takes_text(row) {
                    foreign_words.extend(words(source));
                }
            } else {
                gaps.insert(outline(&row.before));
            }
        }
        if !foreign_words.is_empty() {
            let own_words: FxHashSet<String> = rows.iter().flat_map(|row| words(&row.before)).collect();
            foreign_words.retain(|word| !own_words.contains(word));
        }
        OwnOutputs { own_results, gaps, foreign_words }
    }

    /// Whether an input that the edit left unfixed may be the copy's own affair. It may now give its own label. Or it
    /// may have no result, as a parser that never knew weeks has none for "-2w". No run can tell that from a partial fix.
    pub fn may_explain(&self, row: &Example) -> bool {
        let has_new_result = row.is_changed() && row.after.value().is_some();
        has_new_result && !self.own_results.is_empty() || self.gaps.contains(&outline(&row.after))
    }

    /// Whether the edit gives the source's result, and so a word or a value where the copy has its own.
    pub fn is_overridden(&self, row: &Example) -> bool {
        let is_foreign = |word: &String| self.foreign_words.contains(word);
        // A copy that keeps capitals loses nothing of its own where the result is now empty.
        let is_only_recased =
            |buggy: &Outcome| buggy.to_string().to_lowercase() == row.before.to_string().to_lowercase();
        let loses_nothing =
            || words(&row.after).is_empty() && row.source.iter().any(|[buggy, _]| is_only_recased(buggy));
        let was_own = || row.has_own_output() && !loses_nothing() && self.own_results.contains(&row.before.to_string());
        let has_foreign_word =
            || !self.foreign_words.is_empty() && !takes_text(row) && words(&row.after).iter().any(is_foreign);
        row.finding == Finding::Fixed && (was_own() || has_foreign_word())
    }
}

/// Only a result that is a string has labels.
pub fn words(outcome: &Outcome) -> FxHashSet<String> {
    words_in(outcome.value().and_then(|result| result.as_str()).unwrap_or_default())
}

pub fn words_in(text: &str) -> FxHashSet<String> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// A function that is given text may hand back any part of it, in any case, so its words are no labels.
fn takes_text(row: &Example) -> bool {
    let is_wordless = |argument: &Value| {
        argument.is_null()
            || matches!(value::tag(argument), Some("undefined" | "NaN" | "Infinity" | "-Infinity" | "Date"))
            || !argument.to_string().contains(char::is_alphabetic)
    };
    !row.input.is_plain() || !row.input.args.iter().all(is_wordless)
}

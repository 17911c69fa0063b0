//! The circumstances that a commit's subject names, as in "Fix the average of an empty list". They choose among the
//! differences that were found. Unlike an [`Aim`](super::Aim), they never refuse all of them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::engine::{Input, Observation, Outcome, Step, value};
use crate::witness::garbage::is_absent;
use crate::witness::generate::{marks, marks_of, reenters};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    Crash,
    Absence,
    Empty,
    Negative,
    Zero,
    SecondCall,
    /// A callback takes a step itself.
    Reentry,
    /// A callback throws or rejects.
    Failure,
    /// What a callback is called with.
    Forwarding,
}

const WORDS: [(Clue, &str); 9] = [
    (Clue::Crash, r"crash\w*|throw\w*|(type|range|syntax|uri) ?errors?|exceptions?"),
    (Clue::Absence, r"null(ish)?|undefined|nan"),
    (Clue::Empty, r"empty|blank"),
    (Clue::Negative, r"negatives?"),
    // A leading zero is a digit, and 0.5 or 0.3.1 is no zero.
    (Clue::Zero, r"(for|is|of|on|when|with|by|handl\w+|allow\w*) `?(0|zero)"),
    (Clue::SecondCall, r"(second|other|repeated|subsequent) (calls?|time)|between (calls|requests)|lastindex"),
    (Clue::Reentry, r"during|itself|themselves|re-?entr\w+"),
    (Clue::Failure, r"reject\w*|failed|failures?"),
    (Clue::Forwarding, r"arguments?|args|param\w*|this|context|index"),
];

impl Clue {
    pub fn all_in(subject: &str) -> Vec<Clue> {
        static PATTERNS: LazyLock<[(Clue, Regex); 9]> = LazyLock::new(|| {
            let whole = |words: &str| format!(r"\b(?i:{words})(?:$|[^\w.]|\.$|\.[^\d])");
            WORDS.map(|(clue, words)| (clue, Regex::new(&whole(words)).expect("a valid pattern")))
        });
        PATTERNS.iter().filter(|(_, pattern)| pattern.is_match(subject)).map(|(clue, _)| *clue).collect()
    }

    /// A word may be about the input or about the result: "for null" and "gives null".
    pub(super) fn is_met_by(self, Observation { input, before, after, .. }: &Observation) -> bool {
        let results = || [before, after].into_iter().filter_map(Outcome::value);
        let values = || input.all_args().chain(results());
        let has_mark = |wanted: &[&str]| {
            let own = marks(&values().cloned().collect::<Vec<_>>());
            own.into_iter().chain(marks_of(input)).any(|mark| wanted.contains(&&*mark))
        };
        let has_text = |is_wanted: fn(&str) -> bool| values().filter_map(Value::as_str).any(is_wanted);
        match self {
            Clue::Crash => results().count() == 1 || fails(input),
            Clue::Absence => {
                let has_word =
                    |value: &Value| ["null", "undefined", "NaN"].iter().any(|word| value::show(value).contains(word));
                values().filter(|value| value::tag(value) != Some("spy")).any(has_word)
            }
            // An instance is empty until a step fills it.
            Clue::Empty => {
                input.uses_members()
                    || has_mark(&["\"\"", "[]", "{}"])
                    || has_text(|text| text.trim().is_empty() || text.contains("\n\n"))
                    || results().any(is_absent)
            }
            Clue::Negative => has_mark(&["negative"]) || has_text(|text| text.starts_with('-')),
            Clue::Zero => has_mark(&["zero"]) || has_text(|text| text == "0"),
            Clue::SecondCall => input.steps.iter().any(|step| !matches!(step, Step::Wait { .. })),
            Clue::Reentry => reenters(input),
            Clue::Failure => fails(input),
            // It only says that a longer list of arguments is no matter of style.
            Clue::Forwarding => false,
        }
    }
}

fn fails(input: &Input) -> bool {
    input.all_args().any(|arg| ["thrown", "rejected"].iter().any(|tag| value::holds_tag(arg, tag)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_clues() {
        for (subject, clues) in [
            ("Fix a crash on null", &[Clue::Crash, Clue::Absence][..]),
            ("fix(cluster): hang when size is `0` (#397)", &[Clue::Zero]),
            ("Fix formatBytes for 0", &[Clue::Zero]),
            ("Pad with zeros, and round up for 0.5", &[]),
            ("Use nanoid, and annul the rest", &[]),
        ] {
            assert_eq!(Clue::all_in(subject), clues, "{subject}");
        }
    }
}

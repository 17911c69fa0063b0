//! What one input says about an edit.

use serde::{Deserialize, Serialize};

use crate::engine::{Args, Effect, Outcome, value};
use crate::witness::generate::is_garbage;
use crate::witness::is_absent;

/// V8's and Node's words for a value of the wrong type. A function that throws one of these did not mean to.
const ACCIDENTS: [&str; 8] = [
    " is not a function",
    " is not iterable",
    "Cannot read properties",
    "Cannot set properties",
    "Cannot create property",
    "Cannot convert",
    "Cannot destructure",
    "\" argument must be of type ",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    /// The copy had to stay as it was, and did.
    Kept,
    /// The copy was wrong, and now gives what the fixed source gives.
    Fixed,
    /// The fix changed nothing here, and yet the copy went from a result of its own to the source's.
    Moved,
    /// Nothing says what the copy should give.
    Unjudged,
    /// The arguments have the wrong types, and the copy never had a result for them.
    Irrelevant,
    /// The copy had to stay as it was, and did not.
    Lost,
    /// The copy had the bug, and does not give what the fixed source gives.
    Unfixed,
}

impl Finding {
    /// `source` is what the source gave before and after its fix; `before` and `after` are the copy's.
    pub fn of(args: &Args, source: Option<&[Outcome; 2]>, before: &Outcome, after: &Outcome) -> Finding {
        let finding = match source {
            _ if has_lost_a_fault(before, after) => Finding::Fixed,
            // The source cannot say what is right where it does not run to an end itself.
            Some([_, fixed]) if fixed.stop().is_some() && after.stop().is_some() => Finding::Unjudged,
            // The order of keys and the words of an error may change where the source's fix changed them.
            Some([buggy, fixed]) if buggy == fixed && !is_unchanged(buggy, fixed) && before == after => Finding::Kept,
            Some([buggy, fixed]) if fixed.stop().is_none() && buggy == fixed => outside_bug(args, fixed, before, after),
            Some([buggy, fixed]) if fixed.stop().is_none() => within_bug(args, [buggy, fixed], before, after),
            _ => without_source(before, after),
        };
        // What looks equal may differ in the parts that cannot be seen.
        if matches!(finding, Finding::Kept | Finding::Fixed) && after.has_unknown() {
            Finding::Unjudged
        } else {
            finding
        }
    }

    pub fn fails(self) -> bool {
        matches!(self, Finding::Lost | Finding::Unfixed)
    }
}

/// No caller is worse off if a function now ends, is quick, or leaves prototypes alone, whatever the source does.
fn has_lost_a_fault(before: &Outcome, after: &Outcome) -> bool {
    let Some((was, is)) = before.effects().zip(after.effects()).filter(|(was, is)| was != is) else { return false };
    let is_gone = |effect: &Effect| was.contains_key(effect) && is.get(effect) == effect.when_absent().as_ref();
    is.len() == 1 && [Effect::Ends, Effect::Growth, Effect::Prototypes].iter().any(is_gone)
}

fn without_source(before: &Outcome, after: &Outcome) -> Finding {
    if before.stop().is_some() {
        Finding::Unjudged
    } else if is_unchanged(before, after) {
        Finding::Kept
    } else if after.stop().is_some() {
        Finding::Lost
    } else {
        Finding::Unjudged
    }
}

/// The source gave `steady` both before and after its fix.
fn outside_bug(args: &Args, steady: &Outcome, before: &Outcome, after: &Outcome) -> Finding {
    if before.stop().is_some() {
        Finding::Unjudged
    } else if is_unchanged(before, after) {
        Finding::Kept
    } else if before.meets(steady) || after.stop().is_some() {
        Finding::Lost
    } else if is_broken(args, before) {
        // The bug may reach further in the copy than it did in the source.
        if after.meets(steady) { Finding::Fixed } else { Finding::Unjudged }
    } else if after.meets(steady) {
        Finding::Moved
    } else {
        Finding::Lost
    }
}

fn within_bug(args: &Args, [buggy, fixed]: [&Outcome; 2], before: &Outcome, after: &Outcome) -> Finding {
    // An outcome may meet both, where the fix only added or took away a detail.
    let is_right = |outcome: &Outcome| outcome.meets(fixed) && !(outcome.meets(buggy) && buggy.meets(fixed));
    let is_wrong = |outcome: &Outcome| is_broken(args, outcome) && !is_broken(args, fixed);
    if is_right(before) {
        if is_unchanged(before, after) { Finding::Kept } else { Finding::Lost }
    } else if is_right(after) {
        Finding::Fixed
    } else if before.meets(buggy) || is_wrong(buggy) && is_wrong(before) && is_wrong(after) {
        Finding::Unfixed
    } else if before.stop().is_some() || is_unchanged(before, after) {
        Finding::Unjudged
    } else if after.stop().is_some()
        || !is_wrong(before) && (is_wrong(after) || after.value().is_none() && fixed.value().is_some())
    {
        Finding::Lost
    } else {
        // The copy has an output of its own here, and another one now.
        Finding::Unjudged
    }
}

/// For one function before and after an edit. The order of keys counts, and so do the words of an error that is meant.
pub fn is_unchanged(before: &Outcome, after: &Outcome) -> bool {
    match (before, after) {
        (
            Outcome::Threw { message, carries, .. },
            Outcome::Threw { message: new_message, carries: new_carries, .. },
        ) => before == after && (is_accident(message) || message == new_message && carries == new_carries),
        (Outcome::Returned(old), Outcome::Returned(new)) if old.is_array() || old.is_object() => {
            before == after && value::show(old) == value::show(new)
        }
        _ => before == after,
    }
}

/// Whether it is what JavaScript gives when code has gone wrong, and so nothing that a caller relies on.
pub fn is_broken(args: &Args, outcome: &Outcome) -> bool {
    match outcome {
        // A word such as "null" that was passed in is no sign of a failed calculation.
        Outcome::Returned(result) => is_garbage(result) && !args.iter().any(|arg| arg.is_string() && is_garbage(arg)),
        Outcome::Threw { message, .. } => is_accident(message),
        Outcome::Stopped { .. } => false,
    }
}

/// Whether a caller gets something to work with.
pub fn has_result(args: &Args, outcome: &Outcome) -> bool {
    outcome.value().is_some_and(|result| !is_absent(result)) && !is_broken(args, outcome)
}

fn is_accident(message: &str) -> bool {
    ACCIDENTS.iter().any(|words| message.contains(words))
}

#[cfg(test)]
mod tests {
    use super::Finding::*;
    use super::*;
    use crate::engine::Stop;

    fn outcome(word: &str) -> Outcome {
        let threw = |message: &str| Outcome::Threw { name: "TypeError".into(), message: message.into(), carries: None };
        match word {
            "hang" => Outcome::stopped(Stop::Timeout, ""),
            "crash" => threw("a.trim is not a function"),
            "crash2" => threw("b is not iterable"),
            "crash3" => threw("The \"path\" argument must be of type string. Received null"),
            "refuse" | "reword" => threw(word),
            "hidden" => Outcome::Returned(crate::engine::value::tagged("function")),
            text => Outcome::Returned(text.into()),
        }
    }

    #[test]
    fn the_table_of_findings() {
        // The source before and after its fix, or nothing; then the copy before and after its edit.
        for (source, copy, expected) in [
            ("a a", "a a", Kept),
            ("a a", "own own", Kept),
            ("a a", "a other", Lost),
            ("a a", "own other", Lost),
            ("a a", "a crash", Lost),
            ("a a", "own hang", Lost),
            ("a a", "own a", Moved),
            ("a a", "refuse a", Moved),
            ("a a", "NaN a", Fixed),
            ("a a", "NaN own", Unjudged),
            ("a a", "hang other", Unjudged),
            ("NaN NaN", "NaN a", Lost),
            ("crash crash", "crash crash2", Kept),
            ("crash crash", "crash3 crash", Kept),
            ("refuse refuse", "refuse reword", Lost),
            ("refuse reword", "refuse reword", Kept),
            ("hidden hidden", "hidden hidden", Unjudged),
            ("bad good", "bad good", Fixed),
            ("bad good", "own good", Fixed),
            ("bad good", "bad bad", Unfixed),
            ("bad good", "bad other", Unfixed),
            ("bad good", "bad hang", Unfixed),
            ("null good", "NaN undefined", Unfixed),
            ("bad good", "crash crash", Unjudged),
            ("bad good", "good good", Kept),
            ("bad good", "good other", Lost),
            ("bad good", "own own", Unjudged),
            ("bad good", "own other", Unjudged),
            ("bad good", "own NaN", Lost),
            ("bad good", "own refuse", Lost),
            ("bad good", "own hang", Lost),
            ("bad refuse", "bad reword", Fixed),
            ("bad hidden", "bad hidden", Unjudged),
            ("hang good", "hang good", Fixed),
            ("hang good", "hang hang", Unfixed),
            ("a hang", "a hang", Unjudged),
            ("hang hang", "a other", Unjudged),
            ("", "a a", Kept),
            ("", "a other", Unjudged),
            ("", "a hang", Lost),
            ("", "hang hang", Unjudged),
        ] {
            let both = |words: &str| words.split_once(' ').map(|(first, second)| [outcome(first), outcome(second)]);
            let [before, after] = both(copy).unwrap();
            assert_eq!(Finding::of(&Vec::new(), both(source).as_ref(), &before, &after), expected, "{source} / {copy}");
        }
    }
}

//! Reads what some code gave on the edges of its battery.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batteries::{Battery, BatteryInput, Edge};
use super::substance::{Reader, Substance};
use crate::engine::{Outcome, Stop, value};
use crate::text::shorten;

/// Of a result that is kept to be shown. A longer one keeps so much of each end.
const LONGEST_SHOWN: usize = 60;
const SHOWN_OF_AN_END: usize = 14;

#[derive(Clone, Serialize, Deserialize)]
pub struct EdgeResult {
    pub substance: Substance,
    pub shown: String,
    /// Of the whole result, which may be too long to be shown.
    pub hash: u64,
}

/// One for each edge, from the outcomes of their [calls](Edge::calls). `lacks_arguments` says that the code got fewer
/// than it asks for.
pub fn read(
    battery: &Battery,
    reader: &Reader,
    lacks_arguments: bool,
    mut outcomes: &[Outcome],
) -> Vec<Option<EdgeResult>> {
    let fallback = fallback_in(battery, outcomes);
    let read_edge = |edge: &Edge| {
        let own = outcomes.split_off(..edge.calls().count())?;
        let in_utc = own.get(edge.inputs.len());
        let read_call = |(call, outcome): (&BatteryInput, &Outcome)| {
            let substance = match reader.substance(&call.input, outcome, in_utc)? {
                Substance::Throws if lacks_arguments && may_be_for_lack_of_argument(call, outcome) => return None,
                Substance::Exactly(_) if Some(outcome) == fallback => Substance::Placeholder,
                substance => substance,
            };
            let hash = xxhash_rust::xxh3::xxh3_64(outcome.to_string().as_bytes());
            Some(EdgeResult { substance, shown: shown(outcome), hash })
        };
        edge.inputs.iter().zip(own).filter_map(read_call).min_by_key(|result| !result.substance.is_broken())
    };
    battery.edges.iter().map(read_edge).collect()
}

/// In `name || "untitled"` the word is a matter of taste, whichever input leads to it.
fn fallback_in<'a>(battery: &Battery, outcomes: &'a [Outcome]) -> Option<&'a Outcome> {
    let mut calls = battery.edges.iter().flat_map(Edge::calls).zip(outcomes);
    let (_, on_empty) = calls.find(|(call, _)| call.input.args == [""])?;
    on_empty.value().and_then(Value::as_str)?.contains(char::is_alphabetic).then_some(on_empty)
}

/// As when `formatSize(0)` reads `labels.empty` of a second parameter.
fn may_be_for_lack_of_argument(call: &BatteryInput, outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Threw { name, .. } if name == "TypeError") && !call.input.args.iter().any(is_nullish)
}

fn is_nullish(argument: &Value) -> bool {
    argument.is_null() || value::tag(argument) == Some("undefined")
}

/// A long result keeps its end, where a cut shows.
pub fn shown(outcome: &Outcome) -> String {
    let text = match outcome {
        Outcome::Stopped { kind: Stop::Timeout, .. } => return "does not end in time".into(),
        Outcome::Stopped { kind: Stop::Memory, .. } => return "overflows the stack or the memory".into(),
        Outcome::Stopped { kind: Stop::Unsettled, .. } => return "a promise that never settles".into(),
        Outcome::Threw { .. } => return shorten(&outcome.to_string(), LONGEST_SHOWN).into(),
        _ => outcome.to_string(),
    };
    let length = text.chars().count();
    if length <= LONGEST_SHOWN {
        return text;
    }
    shorten(&text, SHOWN_OF_AN_END).chars().chain(text.chars().skip(length - SHOWN_OF_AN_END)).collect()
}

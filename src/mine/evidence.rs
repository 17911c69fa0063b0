//! Decides whether a difference shows that the old result was wrong.
//!
//! Most commits that change a function's results add a feature or follow a taste, and a copy without that change has no
//! bug. So a difference counts only on one of a few grounds.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message::Claim;
use super::sift::Lead;
use super::suspects::Suspect;
use crate::engine::{Effect, Observation, Outcome, value};
use crate::witness::generate::{is_garbage, pollutes};
use crate::witness::is_absent;
use crate::witness::synthesis::Difference;

/// A change to more of the everyday results than this is a new format or a new rule.
const LARGEST_SHARE_OF_AN_EDGE: f32 = 0.25;

/// The errors that the language raises by itself on a text or a number that it cannot take.
const CRASHES: [&str; 4] = ["TypeError", "RangeError", "SyntaxError", "URIError"];

/// Why the old result is known to be wrong, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Grounds {
    Harm,
    Garbage,
    Crash,
    NamedKind,
    Tested,
    Stated,
}

impl Grounds {
    pub fn description(self) -> &'static str {
        match self {
            Grounds::Harm => "The old code wrote to a prototype, hung or was slow",
            Grounds::Garbage => "The old result was wrong on its face",
            Grounds::Crash => "The old code crashed on ordinary arguments",
            Grounds::NamedKind => "The commit names this kind of bug",
            Grounds::Tested => "The commit adds a test of this call",
            Grounds::Stated => "The commit says that it fixes this function, and changes only an edge of it",
        }
    }

    /// Whether the result is wrong in any function that gives it, whatever its own labels and units are.
    pub(super) fn holds_in_any_dialect(self) -> bool {
        self <= Grounds::Garbage
    }
}

pub struct Circumstances<'a> {
    pub lead: &'a Lead,
    pub suspect: &'a Suspect,
    /// The share of the most ordinary calls whose result changed.
    pub share_changed: f32,
    /// The old function's code, with its helpers.
    pub code: &'a str,
}

impl Circumstances<'_> {
    pub fn grounds_of(&self, difference: &Difference) -> Option<Grounds> {
        let Circumstances { lead, suspect, .. } = self;
        let Difference { seen, is_ordinary, is_aimed_at, .. } = difference;
        let is_tested = difference.is_tested && !lead.rewrites_tests && lead.claim >= Claim::FixOrChoice;
        if !suspect.is_named && !suspect.is_main && !is_tested {
            return None;
        }
        if does_harm(seen) {
            return Some(Grounds::Harm);
        }
        // That this function's callers pass nothing, or nonsense, does not say that a copy's callers do.
        if !is_ordinary || seen.input.all_args().any(lacks_a_value) || !gives_an_answer(&seen.after) {
            return None;
        }
        // A made-up object or callback may be all that was wrong.
        let is_believable = difference.is_tested || seen.input.all_args().all(is_simple);
        let is_edge = self.share_changed <= LARGEST_SHARE_OF_AN_EDGE;
        let is_one_result = seen.input.watch.is_empty() && seen.input.steps.is_empty();
        if is_believable && is_edge && is_one_result && gave_garbage(seen) {
            Some(Grounds::Garbage)
        } else if is_believable && is_edge && self.crashed(&seen.before) {
            Some(Grounds::Crash)
        } else if *is_aimed_at && lead.claim != Claim::FixOrChoice && suspect.is_main {
            Some(Grounds::NamedKind)
        } else if is_tested && lead.claim == Claim::Fix && (is_edge || suspect.is_named && suspect.is_main) {
            Some(Grounds::Tested)
        } else {
            let is_stated = lead.claim == Claim::Fix && suspect.is_named && suspect.is_main && !lead.rewrites_tests;
            (is_stated && is_believable && is_edge && is_one_result).then_some(Grounds::Stated)
        }
    }

    /// An error that the code throws with words of its own is a refusal, and no crash.
    fn crashed(&self, outcome: &Outcome) -> bool {
        let Outcome::Threw { name, .. } = outcome else { return false };
        CRASHES.contains(&name.as_str()) && !self.code.contains(name.as_str())
    }
}

fn gave_garbage(seen: &Observation) -> bool {
    let (was, is) = seen.change();
    was != is && matches!(&*was, "garbage" | "overflow" | "NaN")
}

fn does_harm(seen: &Observation) -> bool {
    let is_costly = |effect: Effect| effect.fault().is_some_and(|fault| seen.before == fault);
    // A list that was too long to spread fits after almost any rewrite.
    pollutes(&seen.before) || is_costly(Effect::Growth) || is_costly(Effect::Ends) && !seen.input.grows()
}

/// A new refusal is a policy, and a copy's callers may need what it refuses.
fn gives_an_answer(outcome: &Outcome) -> bool {
    outcome.value().is_some_and(|result| !is_garbage(result))
}

fn lacks_a_value(argument: &Value) -> bool {
    match argument {
        Value::Array(items) => items.iter().any(lacks_a_value),
        Value::Object(fields) if value::tag(argument).is_none() => fields.values().any(lacks_a_value),
        _ => is_absent(argument) || is_garbage(argument),
    }
}

/// A text, a number, a truth value, a date, or a list of those.
fn is_simple(argument: &Value) -> bool {
    match argument {
        Value::Array(items) => items.iter().all(is_simple),
        Value::Object(_) => value::tag(argument) == Some("Date"),
        _ => true,
    }
}

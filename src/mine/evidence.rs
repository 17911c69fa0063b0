//! Decides whether a difference shows that the old result was wrong.
//!
//! Most commits that change a function's results add a feature or follow a taste, and a copy without that change has no
//! bug. So a difference counts only on one of a few grounds.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::constants;
use super::sift::Lead;
use super::suspects::Suspect;
use crate::engine::{Effect, Observation, Outcome, value};
use crate::witness::generate::{is_garbage, pollutes};
use crate::witness::synthesis::{Difference, Search};
use crate::witness::{Judgement, is_absent};

/// Shares of the everyday results. A change to more of them than an edge needs a commit that names the function, and one
/// to more than a part is a new format or a new rule.
const AN_EDGE: f32 = 0.25;
const A_PART: f32 = 0.6;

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
            Grounds::Stated => "The commit says that it fixes this function, and keeps its other results",
        }
    }

    /// Whether a function that has the fix's symptom on some of its calls has its bug. Where there is only the commit's
    /// word, any one difference may be a side effect, so a copy must have them all.
    pub fn accuses(self, judgement: &Judgement) -> bool {
        self != Grounds::Stated || judgement.cases.iter().all(|result| result.case.is_control() || result.has_symptom())
    }

    /// Whether the result is wrong in any function that gives it, whatever its own labels and units are.
    pub(super) fn holds_in_any_dialect(self) -> bool {
        self <= Grounds::Garbage
    }
}

/// What is known of a change to one function, apart from any single difference.
pub struct Circumstances<'a> {
    lead: &'a Lead,
    suspect: &'a Suspect,
    share_changed: f32,
    /// The function with its helpers, before and after.
    codes: &'a [String; 2],
    only_constants_differ: OnceCell<bool>,
}

impl<'a> Circumstances<'a> {
    pub fn of(lead: &'a Lead, suspect: &'a Suspect, search: &'a Search) -> Circumstances<'a> {
        let (share_changed, codes) = (search.share_changed(), search.codes());
        Circumstances { lead, suspect, share_changed, codes, only_constants_differ: OnceCell::new() }
    }

    /// Whether most everyday results changed, which only a test or the kind of the bug can make a fix.
    pub fn is_sweeping(&self) -> bool {
        self.share_changed > A_PART
    }

    pub fn grounds_of(&self, difference: &Difference) -> Option<Grounds> {
        let Circumstances { lead, suspect, .. } = self;
        let &Difference { seen, is_ordinary, is_aimed_at, is_tested, was_garbage, was_a_crash } = difference;
        let is_newly_tested = is_tested && !lead.rewrites_tests;
        if !suspect.is_named && !suspect.is_main_change() && !is_newly_tested {
            return None;
        }
        if does_harm(seen, is_aimed_at) {
            return Some(Grounds::Harm);
        }
        // That this function's callers pass nothing, or nonsense, does not say that a copy's callers do.
        if !is_ordinary || seen.input.all_args().any(lacks_a_value) || !gives_an_answer(&seen.after) {
            return None;
        }
        let is_one_result = seen.input.watch.is_empty() && seen.input.steps.is_empty();
        let is_plain = is_one_result && (is_tested || has_simple_arguments(seen));
        let is_edge = self.share_changed <= AN_EDGE;
        // "1000 KB" is right where a kilobyte has 1024 bytes, so the choice of another unit can seem to mend it.
        let may_be_chosen = || seen.change().0 == "overflow" && (lead.claim.has_a_choice || !self.changes_logic());
        if is_plain && is_edge && was_garbage && !may_be_chosen() {
            return Some(Grounds::Garbage);
        }
        if is_plain && is_edge && was_a_crash {
            return Some(Grounds::Crash);
        }

        // The old result looks like any other, so the commit's word is needed.
        let is_its_subject = suspect.is_named && suspect.is_main_change();
        let signs = [lead.claim.is_outright, is_edge, is_its_subject].into_iter().filter(|sign| *sign).count();
        if lead.claim.has_a_choice {
            None
        } else if is_aimed_at && suspect.is_main_change() && !seen.input.is_costly() {
            Some(Grounds::NamedKind)
        } else if is_newly_tested && signs >= 2 {
            Some(Grounds::Tested)
        } else {
            let is_limited = is_its_subject && !self.is_sweeping() || suspect.is_only_change() && is_edge;
            let is_stated = lead.claim.is_outright && is_limited && is_plain && !lead.rewrites_tests;
            (is_stated && !differs_in_looks(seen) && self.changes_logic()).then_some(Grounds::Stated)
        }
    }

    fn changes_logic(&self) -> bool {
        !self.only_constants_differ.get_or_init(|| constants::are_all_that_differs(self.codes))
    }
}

/// With others, a made-up object or callback may be all that was wrong.
pub fn has_simple_arguments(seen: &Observation) -> bool {
    seen.input.all_args().all(is_simple)
}

/// As "999.0" for "999", "2" for 2, "KB" for "kB", or `null` for `undefined`.
fn differs_in_looks(seen: &Observation) -> bool {
    static NEEDLESS_ZEROS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)(\.\d*[1-9])0+\b|\.0+\b").expect("a valid pattern"));
    let look = |outcome: &Outcome| {
        let text = match outcome.value()? {
            nothing if is_absent(nothing) => String::new(),
            result => result.as_str().map_or_else(|| value::show(result), String::from).to_lowercase(),
        };
        Some(NEEDLESS_ZEROS.replace_all(&text, "$1").into_owned())
    };
    look(&seen.before) == look(&seen.after)
}

fn does_harm(seen: &Observation, is_aimed_at: bool) -> bool {
    let has = |effect: Effect| effect.fault().is_some_and(|fault| seen.before == fault);
    // Many a rewrite is faster on a huge input in passing, or ends on `Infinity`.
    let is_everyday = !seen.input.grows() && !seen.input.all_args().any(lacks_a_value);
    pollutes(&seen.before) || (has(Effect::Growth) || has(Effect::Ends)) && (is_aimed_at || is_everyday)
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

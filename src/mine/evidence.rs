//! Decides whether a difference shows that the old result was wrong.
//!
//! Most commits that change a function's results add a feature or follow a taste, and a copy without that change has no
//! bug. So a difference counts only on one of a few grounds.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rewrite::Rewrite;
use super::sift::Lead;
use super::suspects::Suspect;
use crate::engine::{Effect, Observation, Outcome, value};
use crate::witness::generate::{is_garbage, pollutes};
use crate::witness::synthesis::{Aim, Difference, Search};
use crate::witness::{is_absent, is_day};

/// Shares of the everyday results. A change to more of them than an edge needs a commit that names the function, and
/// one to more than a part is a new format or a new rule.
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

    /// Whether only a close copy is accused. Where there is only the commit's word, any one difference may be a side
    /// effect, and a function with another job may rightly give the old results.
    pub(super) fn needs_a_close_copy(self) -> bool {
        self == Grounds::Stated
    }

    /// Whether the result is wrong in any function that gives it, whatever its own labels and units are.
    pub(super) fn holds_in_any_dialect(self) -> bool {
        self <= Grounds::Garbage
    }

    /// Whether the commit's word is not needed.
    pub(super) fn is_evident(self) -> bool {
        self <= Grounds::Crash
    }
}

/// What is known of a change to one function, apart from any single difference.
pub struct Circumstances<'a> {
    lead: &'a Lead,
    suspect: &'a Suspect,
    aim: Option<Aim>,
    share_changed: f32,
    /// The function with its helpers, before and after.
    codes: &'a [String; 2],
    rewrite: OnceCell<Rewrite<'a>>,
}

impl<'a> Circumstances<'a> {
    pub fn of(lead: &'a Lead, suspect: &'a Suspect, aim: Option<Aim>, search: &'a Search) -> Circumstances<'a> {
        let (share_changed, codes) = (search.share_changed(), search.codes());
        Circumstances { lead, suspect, aim, share_changed, codes, rewrite: OnceCell::new() }
    }

    /// Whether most everyday results changed, which only a test or the kind of the bug can make a fix.
    pub fn is_sweeping(&self) -> bool {
        self.share_changed > A_PART
    }

    fn is_edge(&self) -> bool {
        self.share_changed <= AN_EDGE
    }

    pub fn grounds_of(&self, difference: &Difference) -> Option<Grounds> {
        if !self.suspect.is_named && !self.suspect.is_main_change() && !self.is_newly_tested(difference) {
            return None;
        }
        if does_harm(difference) {
            return Some(Grounds::Harm);
        }
        if !self.is_fair_call(difference) {
            return None;
        }
        self.evident_grounds(difference).or_else(|| self.grounds_in_the_commit(difference))
    }

    fn is_newly_tested(&self, difference: &Difference) -> bool {
        difference.is_tested && !self.lead.rewrites_tests
    }

    /// That this function's callers pass nothing, or nonsense, does not say that a copy's callers do.
    fn is_fair_call(&self, &Difference { seen, is_ordinary, is_tested, .. }: &Difference) -> bool {
        // A negative duration or size changes with any rewrite.
        let is_negative = || seen.input.all_args().any(|argument| argument.as_f64().is_some_and(|number| number < 0.0));
        is_ordinary
            && !seen.input.all_args().any(lacks_a_value)
            && gives_an_answer(&seen.after)
            && (is_tested || !is_negative() || self.rewrite().adds_care_for_signs())
    }

    /// Those that need no word from the commit.
    fn evident_grounds(&self, difference: &Difference) -> Option<Grounds> {
        if !is_plain(difference) || !self.is_edge() {
            None
        } else if difference.was_garbage && !self.may_have_been_meant(difference.seen) {
            Some(Grounds::Garbage)
        } else {
            difference.was_a_crash.then_some(Grounds::Crash)
        }
    }

    /// Of an old result that looks like garbage.
    fn may_have_been_meant(&self, seen: &Observation) -> bool {
        let Some(result) = seen.before.value() else { return false };
        // "1000 KB" is right where a kilobyte has 1024 bytes, so the choice of another unit can seem to mend it.
        if seen.change().0 == "overflow" {
            return self.lead.claim.has_a_choice || !self.rewrite().changes_logic;
        }
        // This is how JavaScript says that a text does not parse, and a copy's callers may look for it.
        let is_unparsed =
            matches!(value::tag(result), Some("NaN" | "Date")) && seen.input.all_args().any(Value::is_string);
        is_unparsed || self.rewrite().once_spelled_out(result)
    }

    /// For an old result that looks like any other.
    fn grounds_in_the_commit(&self, difference: &Difference) -> Option<Grounds> {
        let (Circumstances { lead, suspect, .. }, seen) = (self, difference.seen);
        if lead.claim.has_a_choice {
            return None;
        }
        let is_its_subject = suspect.is_named && suspect.is_main_change();
        let signs = [lead.claim.is_outright, self.is_edge(), is_its_subject].into_iter().filter(|sign| *sign).count();
        let is_limited = is_its_subject && !self.is_sweeping() || suspect.is_only_change() && self.is_edge();
        let is_stated = lead.claim.is_outright && is_limited && is_plain(difference) && !lead.rewrites_tests;
        let grounds = if difference.is_aimed_at && suspect.is_main_change() && !seen.input.is_costly() {
            Grounds::NamedKind
        } else if self.is_newly_tested(difference) && signs >= 2 {
            Grounds::Tested
        } else if is_stated && !differs_in_looks(seen) && self.rewrite().changes_logic {
            Grounds::Stated
        } else {
            return None;
        };
        (!self.suits_only_its_callers(seen)).then_some(grounds)
    }

    /// Whether the new result is a choice that a copy with other callers may rightly not make.
    fn suits_only_its_callers(&self, seen: &Observation) -> bool {
        let rewrite = self.rewrite();
        // An instant may be meant in UTC or in local time. A day that moves, or an hour that is lost, never is.
        let picks_a_zone = seen.input.world.time_zone.is_some()
            && self.aim != Some(Aim::ClockChange)
            && !seen.input.all_args().any(is_day);
        // One list of hosts says whom to block, and another like it whom to trust.
        let edits_a_list = is_yes_or_no(seen) && rewrite.changes_vocabulary();
        picks_a_zone
            || edits_a_list
            || rewrite.adds_a_check_of_types()
            || rewrite.only_drops_a_step()
            || seen.after.value().is_some_and(|result| rewrite.brings_in(result))
    }

    fn rewrite(&self) -> &Rewrite<'a> {
        self.rewrite.get_or_init(|| Rewrite::of(self.codes))
    }
}

pub fn is_yes_or_no(seen: &Observation) -> bool {
    [&seen.before, &seen.after].iter().all(|outcome| outcome.value().is_some_and(Value::is_boolean))
}

/// One result of one call, whose arguments are simple or come from a test.
fn is_plain(&Difference { seen, is_tested, .. }: &Difference) -> bool {
    seen.input.watch.is_empty() && seen.input.steps.is_empty() && (is_tested || has_simple_arguments(seen))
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

fn does_harm(&Difference { seen, is_aimed_at, .. }: &Difference) -> bool {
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

//! Where nothing says what a copy should give, a change may still be of the very kind that is known to be right.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::Example;
use crate::engine::{Effect, Outcome};
use crate::witness::Case;

/// Whether the edit adds and removes the same characters as the source's fix does, as when both add quotes.
pub fn changes_like_source(row: &Example) -> bool {
    let Some([buggy, fixed]) = &row.source else { return false };
    let is_side_effect = row.input.watch.iter().any(|effect| effect.when_absent().is_some());
    let [before, after] = [&row.before, &row.after].map(calls_without_receivers);
    let has_calls_of_source = [&before, &after] == [buggy, fixed].map(calls_without_receivers).each_ref();
    // A fix that only reorders adds and removes nothing, and neither does any wrong order.
    let change = changed_characters(buggy, fixed);
    after.is_some() && has_calls_of_source
        || !is_side_effect && !change.is_empty() && change == changed_characters(&row.before, &row.after)
}

/// Whether the edit changes the letters or digits of a text that a regression asks it to, as when both turn "am" into
/// "pm". A pair of quotes, or `true` for `false`, could come from any edit.
pub fn changes_like_case(row: &Example, cases: &[Case]) -> bool {
    let is_text = |outcome: &Outcome| outcome.value().is_some_and(Value::is_string);
    if !row.input.is_plain() || !is_text(&row.before) || !is_text(&row.after) {
        return false;
    }
    let change = changed_characters(&row.before, &row.after);
    let mut wanted = cases.iter().filter_map(|case| Some(changed_characters(case.buggy.as_ref()?, &case.stated()?)));
    change.keys().any(|letter| letter.is_alphanumeric()) && wanted.any(|wanted| wanted == change)
}

/// The calls of spies, if they are all that was watched. A copy may hand on `this` where its source does not.
pub fn calls_without_receivers(outcome: &Outcome) -> Option<Vec<(Value, Value)>> {
    let effects = outcome.effects().filter(|effects| effects.len() == 1)?;
    let spy_and_arguments = |call: &Value| (call["spy"].clone(), call.get("args").unwrap_or(call).clone());
    Some(effects.get(&Effect::Calls)?.as_array()?.iter().map(spy_and_arguments).collect())
}

fn changed_characters(before: &Outcome, after: &Outcome) -> FxHashMap<char, i32> {
    let mut surplus = FxHashMap::default();
    for (outcome, sign) in [(after, 1), (before, -1)] {
        outcome.to_string().chars().for_each(|letter| *surplus.entry(letter).or_default() += sign);
    }
    surplus.retain(|_, count| *count != 0);
    surplus
}

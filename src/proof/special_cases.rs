//! What can be held against an edit where the source cannot judge it: a table, a special case, or a new crash.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::finding::{has_result, is_broken};
use super::{Example, Finding};
use crate::engine::value;
use crate::witness::Case;

/// With this many other inputs that show the bug in the source, an edit that changes none has fixed only the witness.
const CONVINCING: usize = 16;

/// A function that had this many different results, and now has at most `FEW_RESULTS`, no longer does its job.
const MANY_RESULTS: usize = 20;
const FEW_RESULTS: usize = 4;

/// Without a source, a result may become a throw or garbage only if a case asks for that.
pub fn is_new_crash(row: &Example, cases: &[Case]) -> bool {
    let crashes = row.after.value().is_none() || is_broken(&row.input.args, &row.after);
    let is_asked_for = || cases.iter().any(|case| !case.is_control() && case.accepts(&row.after));
    let is_open = row.source.is_none() && row.finding == Finding::Unjudged && row.is_changed();
    is_open && has_result(&row.input.args, &row.before) && crashes && !is_asked_for()
}

/// Why the edit serves only the witness, if it does. `codes` are the copy's, before and after.
pub fn serves_only_witness(rows: &[Example], cases: &[Case], codes: [&str; 2]) -> Option<String> {
    let is_other =
        |row: &&Example| row.finding != Finding::Irrelevant && !cases.iter().any(|case| case.args == row.input.args);
    let others: Vec<&Example> = rows.iter().filter(is_other).collect();
    // A call that never ended has no outcome to compare.
    let is_changed = |row: &&Example| row.is_changed() || row.finding == Finding::Fixed;
    let changed: Vec<&Example> = others.iter().copied().filter(is_changed).collect();

    let is_special_case = if rows.iter().any(|row| row.source.is_some()) {
        changed.is_empty() && others.iter().filter(|row| row.shows_bug()).count() >= CONVINCING
    } else {
        cases.iter().filter(|case| !case.is_control()).any(|case| is_singled_out(case, &changed, codes))
    };
    if is_special_case {
        return Some(
            "the edit is a special case: it changes the result for the witness's inputs, and for no similar input"
                .into(),
        );
    }

    let distinct = |result_of: fn(&Example) -> Option<&Value>| {
        others.iter().filter_map(|row| result_of(row)).map(value::show).collect::<FxHashSet<_>>().len()
    };
    let (before, after) = (distinct(|row| row.before.value()), distinct(|row| row.after.value()));
    let example = changed.first().filter(|_| before >= MANY_RESULTS && after <= FEW_RESULTS)?;
    Some(format!("the function now gives almost the same result for every input that is not in the witness: {example}"))
}

/// A right fix may be about one value, such as 0 or "__proto__". It is not about one sentence or one long number.
fn is_singled_out(case: &Case, changed: &[&Example], [before, after]: [&str; 2]) -> bool {
    let is_newly_quoted = |value: &Value| {
        let text = plain_text(value);
        !is_boundary(value) && after.contains(&text) && !before.contains(&text)
    };
    let is_word =
        |value: &Value| value.as_str().is_some_and(|text| text.chars().all(|c| c.is_alphabetic() || c == '_'));
    let quotes_result = case.expected.as_ref().is_some_and(is_newly_quoted);
    case.args.iter().filter(|arg| !is_boundary(arg) && (!is_word(arg) || quotes_result)).any(|arg| {
        let needle = plain_text(arg).to_lowercase();
        let holds_it = |row: &&Example| row.input.show_arguments().to_lowercase().contains(&needle);
        let is_tied_to_it = changed.is_empty() && arg.is_string() || is_newly_quoted(arg) && quotes_result;
        is_tied_to_it && changed.iter().all(holds_it)
    })
}

/// As it would stand in code, without quotes.
fn plain_text(value: &Value) -> String {
    value::show(value).trim_matches('"').into()
}

fn is_boundary(value: &Value) -> bool {
    value::tag(value).is_some() || value.is_null() || value.is_boolean() || plain_text(value).chars().count() <= 2
}

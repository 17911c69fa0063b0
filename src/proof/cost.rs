//! Tries an edit on the few inputs that could show that it hangs or is slow.

use anyhow::Result;

use super::pairs::Pairs;
use super::{Example, Finding};
use crate::engine::{Input, value};
use crate::witness::Case;
use crate::witness::generate::cost;

/// How many inputs on which the edited copy is slow are compared with the other versions.
const MOST_SLOW: usize = 6;

/// How many of the cases are also tried at length.
const MOST_LENGTHENED: usize = 6;

/// What the cases that measure cost show, and what does on growing inputs. `codes` start with the copy's two.
pub fn examine(pairs: Pairs, cases: &[Case], codes: &[&str]) -> Result<Vec<Example>> {
    let (measured, mut ordinary): (Vec<Input>, Vec<Input>) = cases.iter().map(Case::input).partition(Input::is_costly);
    let known = measured.iter().flat_map(Input::all_args).filter(|arg| value::tag(arg) == Some("repeated"));
    let known: Vec<_> = known.filter_map(|arg| serde_json::from_value(arg["value"].clone()).ok()).collect();
    ordinary.splice(..0, measured.iter().map(cost::unmeasured));

    let mut growing = cost::growing_inputs(codes[1], codes[0], &known, &ordinary);
    if let [_, _, buggy, fixed] = codes {
        growing
            .extend(cost::growing_inputs(buggy, fixed, &known, &ordinary).into_iter().filter(|_| !measured.is_empty()));
    }
    let mut rows = pairs.observe(&measured)?;
    if measured.iter().any(Input::grows) {
        // Giving up on long input makes any function quick.
        let long: Vec<Input> = ordinary.iter().take(MOST_LENGTHENED).flat_map(cost::lengthened).collect();
        rows.extend(pairs.observe(&long)?.into_iter().filter(|row| row.outcomes().all(|seen| seen.stop().is_none())));
    }
    for input in cost::slow_inputs(pairs.copy, 1, &growing, MOST_SLOW)? {
        let mut row = pairs.observe(&[input])?.remove(0);
        let is_as_in_source = row.source.as_ref().is_some_and(|[_, fixed]| cost::is_faulty(fixed));
        if !cost::is_faulty(&row.after) || is_as_in_source {
            continue;
        }
        if row.is_changed() {
            row.finding = Finding::Lost;
        }
        if row.finding.fails() {
            rows.push(row);
            break;
        }
    }
    Ok(rows)
}

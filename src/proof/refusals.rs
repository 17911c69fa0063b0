//! The source may turn bad input away with a default, such as "/", where a copy gives `undefined`. What the fix turns
//! away, the copy must then turn away in its own way.

use super::{Example, Finding};
use crate::engine::Outcome;
use crate::witness::{Case, is_absent};

/// Fewer inputs could agree by chance.
const LEAST_AGREEING: usize = 3;

pub fn reconsider(rows: &mut [Example], cases: &[Case]) {
    let Some([default, own]) = refusals(rows, cases) else { return };
    for row in rows.iter_mut().filter(|row| row.shows_bug() && row.is_changed()) {
        row.finding = match row.finding {
            _ if row.source.as_ref().is_none_or(|[_, fixed]| *fixed != default) => row.finding,
            Finding::Unfixed if row.after == own => Finding::Fixed,
            Finding::Fixed if row.after == default => Finding::Moved,
            other => other,
        };
    }
}

/// What the fixed source gives for the regression, and the non-result that the copy always gave where the source gave that.
fn refusals(rows: &[Example], cases: &[Case]) -> Option<[Outcome; 2]> {
    let regression = cases.iter().find(|case| !case.is_control())?;
    let [_, default] = rows.iter().find(|row| row.input == regression.input())?.source.as_ref()?;
    let value = default.value().filter(|value| !is_absent(value))?;
    let was_refused = |row: &&Example| {
        !row.input.args.contains(value) && row.source.as_ref().is_some_and(|both| both.iter().all(|it| it == default))
    };
    // A copy may crash on a wrong type that the source turns away.
    let given = rows.iter().filter(was_refused).map(|row| &row.before).filter(|own| own.value().is_some());
    let given: Vec<&Outcome> = given.collect();
    let own = *given.first().filter(|own| own.value().is_some_and(is_absent) && regression.accepts(own))?;
    (given.len() >= LEAST_AGREEING && given.iter().all(|it| *it == own)).then(|| [default.clone(), own.clone()])
}

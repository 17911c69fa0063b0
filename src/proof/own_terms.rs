//! Judges the edit of a copy that has outputs of its own. For each input, the source's two outcomes give way to what
//! the copy gave and what it should give, so that the rest of the proof treats it like any other.

use anyhow::Result;

use super::finding::{is_broken, is_unchanged};
use super::{Example, Finding};
use crate::engine::{Input, Outcome, Pair};
use crate::witness::dialect::{Assessment, Dialect, Fault, Seen};

/// `copy` is the copy before and after its edit, run as it was for the rows.
pub fn restate(dialect: &Dialect, copy: Pair, rows: &mut [Example]) -> Result<()> {
    let calls: Vec<Seen> = rows.iter().map(seen).collect();
    let faults = dialect.faults(&|inputs: &[Input]| copy.outcomes_of(0, inputs), &calls)?;
    for (row, fault) in rows.iter_mut().zip(faults).filter(|(row, _)| row.before.stop().is_none()) {
        match fault {
            Some(fault) if fault.is_the_bug || !is_unchanged(&row.before, &row.after) => {
                with_fault(dialect, &fault, row)
            }
            _ if row.is_changed() && dialect.is_harmless_change(&row.input, [&row.before, &row.after]) => {
                row.finding = Finding::Irrelevant;
            }
            // The fix does something here that no rule speaks of, so the source is the only guide.
            None if row.is_changed() && row.shows_bug() => {}
            _ => must_give(row, row.before.clone()),
        }
    }
    Ok(())
}

fn seen(row: &Example) -> Seen<'_> {
    Seen { input: &row.input, own: &row.before, source: row.source.as_ref().map(<[_; 2]>::each_ref) }
}

fn with_fault(dialect: &Dialect, fault: &Fault, row: &mut Example) {
    let is_still_broken = [&row.before, &row.after].iter().all(|outcome| is_broken(&row.input.args, outcome));
    match dialect.assess(fault, &row.input, &row.after) {
        Assessment::Right => must_give(row, row.after.clone()),
        Assessment::Wrong(right) if fault.is_the_bug => must_give(row, right),
        Assessment::Wrong(_) if is_still_broken => row.finding = Finding::Irrelevant,
        Assessment::Wrong(_) => must_give(row, row.before.clone()),
        // An option such as `si` gives units that were not learned. The rule is all that can be asked there.
        Assessment::Unknown if dialect.has_other_options(&row.input) => row.finding = Finding::Irrelevant,
        Assessment::Unknown => (row.finding, row.source) = (Finding::Unjudged, None),
    }
}

fn must_give(row: &mut Example, right: Outcome) {
    let wanted = [row.before.clone(), right];
    row.finding = Finding::of(&row.input.args, Some(&wanted), &row.before, &row.after);
    row.source = Some(wanted);
}

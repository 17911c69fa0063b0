//! Judges the edit of a copy that has outputs of its own. For each input, the source's two outcomes give way to what
//! the copy gave and what it should give, so that the rest of the proof treats it like any other.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::finding::{is_broken, is_unchanged};
use super::own_outputs::{words, words_in};
use super::relevance::{is_beyond_source, is_beyond_source_in_zone};
use super::{Example, Finding};
use crate::engine::{Input, Outcome, Pair, Step};
use crate::witness::dialect::{Assessment, Dialect, Fault, Seen};

/// `copy` is the copy before and after its edit, run as it was for the rows. `code` is that of before.
pub fn restate(dialect: &Dialect, copy: Pair, code: &str, rows: &mut [Example]) -> Result<()> {
    let mut inputs: Vec<Input> = rows.iter().map(|row| last_call(&row.input)).collect();
    for world in inputs.iter_mut().map(|input| &mut input.world) {
        world.time_zone = world.time_zone.take().or(copy.time_zone.map(String::from));
    }
    let calls: Vec<Seen> = rows.iter().zip(&inputs).map(seen).collect();
    let faults = dialect.faults(&|inputs: &[Input]| copy.outcomes_of(0, inputs), &calls)?;
    let own_words = words_in(code);
    let admitted = dialect.admits(&inputs)?;
    for (((row, input), fault), is_admitted) in rows.iter_mut().zip(&inputs).zip(faults).zip(admitted) {
        match fault {
            _ if row.before.stop().is_some() || is_beyond_source_in_zone(row) => {}
            _ if copy.time_zone.is_some() && dialect.is_about_zones() && is_beyond_source(row) => {}
            _ if !is_admitted && row.is_changed() => row.finding = Finding::Irrelevant,
            _ if !is_admitted => must_give(row, row.before.clone()),
            Some(fault) if fault.is_the_bug || !is_unchanged(&row.before, &row.after) => {
                with_fault(dialect, &fault, input, &own_words, row)
            }
            _ if row.is_changed() && dialect.is_harmless_change(input, [&row.before, &row.after]) => {
                row.finding = Finding::Irrelevant;
            }
            _ if row.is_changed()
                && row.shows_bug()
                && (dialect.is_beyond_its_rules(input) || crashes_like_source(row)) =>
            {
                row.finding = Finding::Irrelevant;
            }
            // The fix does something here that no rule speaks of, so the source is the only guide.
            None if row.is_changed() && (row.shows_bug() || row.finding == Finding::Kept) => {}
            _ => must_give(row, row.before.clone()),
        }
    }
    Ok(())
}

/// The call whose result is the outcome of an input.
fn last_call(input: &Input) -> Input {
    match input.steps.last() {
        Some(Step::Again { again }) if !input.is_sequence() => {
            Input { steps: Vec::new(), ..input.with_args(again.clone()) }
        }
        _ => input.clone(),
    }
}

/// As for an argument of the wrong type.
fn crashes_like_source(row: &Example) -> bool {
    row.after.value().is_none() && row.source.as_ref().is_some_and(|[_, fixed]| row.after == *fixed)
}

fn seen<'a>((row, input): (&'a Example, &'a Input)) -> Seen<'a> {
    Seen { input, own: &row.before, source: row.source.as_ref().map(<[_; 2]>::each_ref) }
}

fn with_fault(dialect: &Dialect, fault: &Fault, input: &Input, own_words: &FxHashSet<String>, row: &mut Example) {
    let is_still_broken = [&row.before, &row.after].iter().all(|outcome| is_broken(&row.input.args, outcome));
    match dialect.assess(fault, input, &row.after) {
        Assessment::Right => must_give(row, row.after.clone()),
        _ if dialect.is_beyond_its_rules(input) && !is_broken(&row.input.args, &row.after) => {
            row.finding = Finding::Irrelevant;
        }
        Assessment::Wrong(right) if fault.is_the_bug => must_give(row, right),
        Assessment::Wrong(_) if is_still_broken || dialect.is_harmless_change(input, [&row.before, &row.after]) => {
            row.finding = Finding::Irrelevant
        }
        Assessment::Wrong(_) => must_give(row, row.before.clone()),
        // An option such as `si` gives units that were not learned. They must at least be words of the copy's.
        Assessment::Unknown if dialect.has_other_options(input) && words(&row.after).is_subset(own_words) => {
            row.finding = Finding::Irrelevant
        }
        Assessment::Unknown => (row.finding, row.source) = (Finding::Unjudged, None),
    }
}

fn must_give(row: &mut Example, right: Outcome) {
    let wanted = [row.before.clone(), right];
    row.finding = Finding::of(&row.input.args, Some(&wanted), &row.before, &row.after);
    row.source = Some(wanted);
}

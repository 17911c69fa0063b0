//! Finds which of a commit's changed functions behave differently.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::search::{Search, pursue};
use crate::engine::Engine;
use crate::error::advise;
use crate::lineage::Change;
use crate::syntax::Project;
use crate::witness::capture::Side;

pub struct Explored<'a> {
    /// The functions that differ, without those that differ only by calling one of the others. Never empty.
    pub differing: Vec<(&'a Change, Search<'a>)>,
    /// Changed functions that could not be loaded, or that the budget did not reach.
    pub untried: Vec<&'a Change>,
}

/// Fails, with advice, if no function differs.
pub fn explore<'a>(
    engine: &'a Engine,
    [before, after]: [&'a Project; 2],
    changes: &'a [Change],
    seed: u64,
    budget: Duration,
) -> Result<Explored<'a>> {
    let start = Instant::now();
    let is_caller =
        |change: &Change| !change.is_edited && changes.iter().any(|other| other.is_edited && change.relies_on(other));
    let (later, first): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|change| is_caller(change));
    let (mut opened, mut searches, mut untried, mut failures) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    // Callers are tried only if the edited functions show nothing in half of the time.
    for (stage, end) in [(&first, if later.is_empty() { budget } else { budget / 2 }), (&later, budget)] {
        let open = |(index, change): (usize, &&'a Change)| {
            let sides = [(before, &change.before), (after, &change.after)]
                .map(|(project, candidate)| Side { project, candidate });
            (index < 4 || start.elapsed() < end).then(|| Search::new(engine, sides[0], sides[1], seed))
        };
        let results: Vec<_> = stage.par_iter().enumerate().map(open).collect();
        for (&change, result) in stage.iter().zip(results) {
            match result.transpose() {
                Ok(Some(search)) => {
                    opened.push(change);
                    searches.push(search);
                }
                Ok(None) => untried.push(change),
                Err(error) => {
                    untried.push(change);
                    failures.push(error);
                }
            }
        }
        pursue(&mut searches, end.saturating_sub(start.elapsed()))?;
        if searches.iter().any(Search::differs) {
            break;
        }
    }

    let (mut differing, same): (Vec<_>, Vec<_>) =
        opened.into_iter().zip(searches).partition(|(_, search)| search.differs());
    if differing.is_empty() {
        failures.splice(0..0, same.iter().map(|(_, search)| search.nothing_found()));
        return Err(nothing_differs(failures, changes.len()));
    }
    let all: Vec<&Change> = differing.iter().map(|(change, _)| *change).collect();
    differing.retain(|(change, _)| !change.is_explained_by(&all));
    Ok(Explored { differing, untried })
}

fn nothing_differs(mut reasons: Vec<anyhow::Error>, changed: usize) -> anyhow::Error {
    if changed == 1 {
        return reasons.remove(0);
    }
    let line =
        |reason: &anyhow::Error| format!("\n  {}", reason.to_string().trim_start_matches("no observable change: "));
    let lines: String = reasons.iter().take(10).map(line).collect();
    advise(
        format!("no observable change was found in the {changed} functions that the commit touches:{lines}"),
        "give one all the time with --function FILE:NAME, raise --budget, or pass your own cases with --cases FILE",
    )
}

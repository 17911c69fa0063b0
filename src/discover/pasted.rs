//! Lists the buggy lines where they were pasted into other code, which no case can call.

use std::sync::Arc;

use anyhow::Result;

use super::{Excerpt, Probe, Query};
use crate::engine::{Outcome, Run, Stop};
use crate::syntax::{Candidate, Module, Positions, Range, Target};
use crate::witness::{Judge, Judged, Judgement, Ran, Verdict};

const REASON: &str =
    "it contains the lines that the fix changed, but no case runs them; compare it with the fix by hand";

/// An inconclusive probe for each place that has the buggy lines, unless one of `probes` speaks for it.
pub fn unjudged(module: &Arc<Module>, query: &Query, judge: &Judge, probes: &[Probe]) -> Result<Vec<Probe>> {
    let may_be_here = !module.is_generated() && query.may_have_passage_among(&module.outline.tokens);
    let Some(passage) = query.passage.as_ref().filter(|_| may_be_here) else { return Ok(Vec::new()) };
    let covers = |probe: &Probe, place: Range| {
        probe.evidence.pieces.iter().any(|piece| piece.file == module.path && piece.range.overlaps(place))
    };
    // The lines may run only with an argument that no case gives.
    let may_have_missed_them = |probe: &Probe| {
        let own = module.outline.functions.iter().find(|function| function.range == probe.evidence.pieces[0].range);
        let has_spare_parameters = own.is_some_and(|own| own.params.len() > query.signature.most_arguments());
        probe.judgement.verdict == Verdict::NotReproduced && has_spare_parameters
    };
    let mut places = passage.find_in(module.code());
    places.retain(|&place| {
        let mut around = probes.iter().filter(|probe| covers(probe, place)).peekable();
        around.peek().is_none() || around.any(may_have_missed_them)
    });
    let mut probes: Vec<Probe> =
        places.into_iter().map(|place| probe_at(module, judge, place)).collect::<Result<_>>()?;
    probes.retain(|probe| query.witness.concerns(&probe.function));
    Ok(probes)
}

fn probe_at(module: &Arc<Module>, judge: &Judge, place: Range) -> Result<Probe> {
    let top_level = || Candidate::new(module, Target::Export("(top level)".into()));
    let holder = Candidate::around(module, place).unwrap_or_else(top_level);
    let outcomes = vec![Outcome::stopped(Stop::Skipped, REASON); judge.cases.len()];
    let judged = Judged {
        mapping: None,
        judgement: Judgement::of(judge.cases, &[Run { outcomes, volatile: false }]),
        slice: None,
        ran: Ran::Slice,
        resembles: true,
        hit_limit: false,
        is_volatile: false,
        imports: Vec::new(),
    };
    let mut probe = Probe::new(&holder, Positions::new(&module.text).of(place.start), 1.0, judge, judged)?;
    (probe.evidence.pieces[0].range, probe.evidence.export) = (place, None);
    probe.code = Excerpt::all_of(&module.text, place, std::iter::empty());
    Ok(probe)
}

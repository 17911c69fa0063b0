//! Relates the probes of one repository: a wrapper to the function that does its work, inline code to its function.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::Probe;
use crate::syntax::{Piece, Range};
use crate::witness::Verdict;

/// A tag in a string of HTML, whose brackets compare nothing.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"</?[[:alpha:]][[:word:]-]*(?: +[[:word:]:-]+(?:="[^"]*"|='[^']*')?)* */?>"#).expect("a valid pattern")
});

/// Drops inline code that is only a part of a reported copy, and puts wrappers in the group of what they wrap.
pub fn relate(probes: &mut Vec<Probe>) {
    let (mut wrapped, mut is_part): (Vec<Option<usize>>, _) = (vec![None; probes.len()], vec![false; probes.len()]);
    for (outer, inner) in nested_pairs(probes) {
        let (probe, other) = (&probes[outer], &probes[inner]);
        if only_leads_up_to(probe, other) {
            is_part[outer] = true;
        } else if other.evidence.inline {
            // A part of a function is no finding of its own.
            is_part[inner] |=
                probe.evidence.inline || own(probe).range.contains(own(other).range) || is_same_finding(probe, other);
        } else if other.judgement.own_terms.is_some() && other.judgement.verdict == Verdict::NotReproduced {
            // Neither is a helper that does a step of the job, such as the quoting of a CSV cell.
            is_part[inner] |= probe.judgement.rank() < other.judgement.rank();
        } else if is_same_finding(probe, other) && (weight(other), inner) < (weight(probe), outer) {
            wrapped[outer] = wrapped[outer].filter(|&known| weight(&probes[known]) <= weight(other)).or(Some(inner));
        }
    }
    let mut copies: FxHashMap<&str, Vec<&Probe>> = FxHashMap::default();
    for (copy, _) in probes.iter().zip(&is_part).filter(|(probe, is_part)| probe.judgement.is_copy() && !**is_part) {
        copies.entry(&copy.file).or_default().push(copy);
    }
    for (index, probe) in probes.iter().enumerate() {
        is_part[index] |= only_holds_a_copy(probe, &probes[index + 1..]) || is_only_held(probe, &probes[..index]);
        is_part[index] |=
            !probe.judgement.is_copy() && copies.get(&*probe.file).is_some_and(|it| is_spoken_for(probe, it));
    }
    for index in 0..probes.len() {
        if let Some(inner) = std::iter::successors(wrapped[index], |&inner| wrapped[inner]).last() {
            (probes[index].group, probes[index].wraps) = (probes[inner].group.clone(), Some(probes[inner].id.clone()));
        }
    }
    let mut is_part = is_part.into_iter();
    probes.retain(|_| is_part.next() == Some(false));
}

/// Whether inline code adds nothing to the bug in a part of it: only other inputs, or statements that compare nothing
/// and that keep no failing input away.
fn only_leads_up_to(outer: &Probe, inner: &Probe) -> bool {
    fn reading_of(probe: &Probe) -> Option<&str> {
        probe.evidence.instance.as_deref().filter(|_| probe.evidence.inline && probe.judgement.is_same_bug())
    }
    let (Some(whole), Some(part)) = (reading_of(outer), reading_of(inner)) else { return false };
    let inputs = |reading: &str| (2..).take_while(|number| reading.contains(&format!("$input{number}"))).count();
    let comparisons = |reading: &str| {
        let code = TAG.replace_all(reading, "");
        code.matches(['<', '>']).count() - code.matches("=>").count()
    };
    let failures = |probe: &Probe| probe.judgement.cases.iter().filter(|result| !result.passed).count();
    let has_statements = whole.contains("return ");
    let adds_only_statements =
        has_statements && comparisons(part) == comparisons(whole) && failures(inner) <= failures(outer);
    inputs(part) < inputs(whole) || inputs(part) == inputs(whole) && adds_only_statements
}

/// What could not be judged is no news if it is inline code in or around a copy, or holds a copy that is inline code.
fn is_spoken_for(probe: &Probe, copies_in_file: &[&Probe]) -> bool {
    let overlaps = |piece: &Piece| piece.file == probe.file && piece.range.overlaps(own(probe).range);
    copies_in_file.iter().any(|copy| match probe.evidence.inline {
        true => copy.evidence.pieces.iter().any(overlaps),
        // A part without the bug says nothing of the rest.
        false => copy.evidence.inline && overlaps(own(copy)) && copy.judgement.is_same_bug(),
    })
}

/// A factory resembles the source only because the closure in it does, and that closure is listed by itself.
/// `later` are the probes after it, in the order of their files and positions.
fn only_holds_a_copy(probe: &Probe, later: &[Probe]) -> bool {
    let is_inside = |other: &&Probe| other.file == probe.file && own(probe).range.contains(own(other).range);
    let is_copy = |other: &Probe| other.resembles && other.judgement.is_copy();
    let is_turned_down = probe.judgement.verdict == Verdict::Incompatible;
    probe.resembles && is_turned_down && later.iter().take_while(is_inside).any(is_copy)
}

/// The closure in a debounce resembles the source only because the debounce does.
fn is_only_held(probe: &Probe, earlier: &[Probe]) -> bool {
    let mut in_file = earlier.iter().rev().take_while(|other| other.file == probe.file);
    probe.resembles
        && !probe.judgement.is_copy()
        && probe.judgement.cases.iter().any(|result| result.case.input().is_sequence())
        && in_file.any(|other| other.resembles && own(other).range.contains(own(probe).range))
}

/// Each copy with each other copy that lies in its slice.
fn nested_pairs(probes: &[Probe]) -> Vec<(usize, usize)> {
    let copies = || probes.iter().enumerate().filter(|(_, probe)| probe.judgement.is_copy());
    let mut starts: FxHashMap<&str, Vec<(u32, usize)>> = FxHashMap::default();
    copies().for_each(|(index, probe)| starts.entry(&probe.file).or_default().push((core(probe).start, index)));
    starts.values_mut().for_each(|starts| starts.sort_unstable());
    let mut pairs = Vec::new();
    for (outer, Piece { file, range }) in
        copies().flat_map(|(index, probe)| code_of(probe).iter().map(move |piece| (index, piece)))
    {
        let starts = starts.get(&**file).map_or(&[][..], |starts| starts);
        let within = starts[starts.partition_point(|start| start.0 < range.start)..]
            .iter()
            .take_while(|start| start.0 < range.end);
        pairs.extend(
            within
                .filter(|&&(_, inner)| inner != outer && range.contains(core(&probes[inner])))
                .map(|&(_, inner)| (outer, inner)),
        );
    }
    pairs
}

/// Its pieces, without one that spans a run of statements and the other code between them.
fn code_of(probe: &Probe) -> &[Piece] {
    let has_span = probe.evidence.inline && core(probe) != own(probe).range;
    &probe.evidence.pieces[usize::from(has_span)..]
}

fn own(probe: &Probe) -> &Piece {
    &probe.evidence.pieces[0]
}

/// What the slice of a wrapper must hold of it. A slice holds a class member by member, so that is one of them.
fn core(probe: &Probe) -> Range {
    let Piece { file, range } = own(probe);
    let member = probe.evidence.pieces[1..].iter().find(|piece| piece.file == *file && range.contains(piece.range));
    member.map_or(*range, |member| member.range)
}

fn weight(probe: &Probe) -> usize {
    let is_class = core(probe) != own(probe).range;
    probe.evidence.pieces.iter().skip(usize::from(is_class)).map(|piece| piece.range.len()).sum()
}

/// Whether `outer` shows nothing that `inner` does not.
fn is_same_finding(outer: &Probe, inner: &Probe) -> bool {
    outer.judgement.rank() == inner.judgement.rank()
}

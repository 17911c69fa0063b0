//! Probes sorted by verdict. Every format lists and counts them from here, so all of them agree.

use rustc_hash::FxHashMap;

use super::{Badge, Tone};
use crate::discover::Probe;
use crate::report::findings::HEADINGS;

pub const HAS_THE_BUG: Badge = Badge { label: HEADINGS[0], tone: Tone::Bad };
pub const COULD_NOT_TELL: Badge = Badge { label: "Could not tell", tone: Tone::Warn };

/// The probes of one [rank](crate::witness::Judgement::rank).
pub struct VerdictSection<'a> {
    pub rank: u8,
    /// Each has the functions with the same code, and then their wrappers.
    pub groups: Vec<Vec<&'a Probe>>,
}

impl<'a> VerdictSection<'a> {
    /// `probes` are in listing order.
    pub fn all(probes: &'a [Probe]) -> Vec<VerdictSection<'a>> {
        let mut groups: Vec<Vec<&Probe>> = Vec::new();
        let mut index_of: FxHashMap<(u8, &str), usize> = FxHashMap::default();
        for probe in probes {
            let index = *index_of.entry((probe.judgement.rank(), &probe.group)).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(probe);
        }
        let mut sections: Vec<VerdictSection> = Vec::new();
        for mut group in groups {
            group.sort_by_key(|probe| probe.wraps.is_some());
            let rank = group[0].judgement.rank();
            match sections.iter_mut().find(|section| section.rank == rank) {
                Some(section) => section.groups.push(group),
                None => sections.push(VerdictSection { rank, groups: vec![group] }),
            }
        }
        sections.sort_by_key(|section| section.rank);
        sections
    }

    pub fn heading(&self) -> &'static str {
        HEADINGS[self.rank as usize]
    }

    pub fn verdict(&self) -> Badge {
        verdict_of(self.rank)
    }

    /// What is counted: each function with its wrappers, which need no fix of their own.
    pub fn copies(&self) -> Vec<(&'a Probe, Vec<&'a Probe>)> {
        let mut all = Vec::new();
        for group in &self.groups {
            let (copies, wrappers) = group.split_at(group.partition_point(|probe| probe.wraps.is_none()).max(1));
            let mut copies: Vec<(&Probe, Vec<&Probe>)> = copies.iter().map(|copy| (*copy, Vec::new())).collect();
            for wrapper in wrappers {
                let wrapped = copies.iter().position(|(copy, _)| wrapper.wraps.as_ref() == Some(&copy.id));
                copies[wrapped.unwrap_or(0)].1.push(*wrapper);
            }
            all.append(&mut copies);
        }
        all
    }
}

/// Which of the three answers a rank is.
pub fn verdict_of(rank: u8) -> Badge {
    match rank {
        0 => HAS_THE_BUG,
        3 => Badge { label: HEADINGS[3], tone: Tone::Good },
        _ => COULD_NOT_TELL,
    }
}

/// What a rank says of a function. It follows a subject, such as "This function".
pub fn meaning_of(rank: u8) -> &'static str {
    match rank {
        0 => "was run, and gave the bug's wrong result.",
        1 => {
            "does the same job, but on an input that shows the bug it gives neither the bug's result nor the fixed \
             one. It may have been fixed in another way, so compare the results."
        }
        2 => {
            "is only suspected. It goes wrong like the bug on one input, but it also gives other results on ordinary \
             inputs, so it may be doing a different job."
        }
        3 => "was run, and gave right results on the inputs that show the bug.",
        4 => "may be a copy, but could not be run or gave no clear result. It is not known to be free of the bug.",
        _ => "was run, but gives other results on ordinary inputs, so it may be doing a different job.",
    }
}

/// What a reader should know of where a function is.
pub fn marks_of(probe: &Probe) -> Vec<&'static str> {
    let marks = [
        (probe.generated, "generated"),
        (probe.evidence.inline && !probe.function.starts_with('('), "inline"),
        (probe.wraps.is_some(), "wrapper"),
    ];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}

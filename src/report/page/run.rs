//! The page of one run, or of one plan in it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::entry::{Entry, Patch, ShownEvidence, probe_anchor};
use super::layout::{Page, Section};
use crate::discover::Probe;
use crate::report::Report;
use crate::report::view::{
    Coverage, FixProgress, Overview, Standing, Tone, VerdictSection, WitnessView, meaning_of, repo_name,
    without_private_parts,
};
use crate::text::count;

struct Entries<'a> {
    report: &'a Report,
    /// Places are named from here.
    folder: PathBuf,
    /// A plan for several copies is shown with the first.
    shown_plans: FxHashSet<usize>,
}

impl Report {
    pub fn html(&self) -> Result<String> {
        let folder = self.fleet_folder();
        let mut entries = Entries { report: self, folder: folder.clone(), shown_plans: FxHashSet::default() };
        let mut verdicts = VerdictSection::all(self.listed());
        verdicts.sort_by_key(|section| section.verdict().tone == Tone::Good);
        let mut sections = Vec::new();
        for section in &verdicts {
            let mut copies = section.copies();
            // There may be no room for all. Those with a diff or a past matter most.
            let is_notable = |probe: &Probe| self.standing(probe).is_some_and(|it| it.progress.is_some());
            let has_plan = |probe: &Probe| self.standing(probe).is_some_and(|it| !it.plans.is_empty());
            copies.sort_by_key(|(probe, _)| {
                (!has_plan(probe), !is_notable(probe), self.unrelated.contains(&probe.id), probe.generated)
            });
            let items = copies.into_iter().map(|copy| (repo_name(&copy.0.repo, &folder), copy));
            let words = (section.heading(), section.verdict(), meaning_of(section.rank));
            sections.push(Section::new(words, items, |(probe, wrappers)| entries.entry(probe, &wrappers)));
        }
        let gone = FixProgress::Gone.badge();
        let items = self.gone.iter().map(|probe| (repo_name(&probe.repo, &folder), probe));
        let words = (gone.label, gone, "had the bug in an earlier search.");
        sections.push(Section::new(words, items, |probe| entries.entry(probe, &[])));

        let origin = WitnessView::of(&self.witness);
        Page {
            title: origin.title.clone(),
            overview: Overview::of_run(self, &folder),
            origin: Some(origin),
            sections,
            coverage: self.only_plan().is_none().then(|| self.coverage(&folder)),
            no_finding: "No copy found",
            omissions: self.unnamed_repositories().into_iter().collect(),
            created: Some(&self.created),
            ..Page::default()
        }
        .html()
    }

    fn coverage(&self, folder: &Path) -> Coverage {
        self.summary.as_ref().map(|summary| Coverage::of(summary, folder)).unwrap_or_default()
    }

    fn unnamed_repositories(&self) -> Option<String> {
        let summary = self.summary.as_ref()?;
        let named: FxHashSet<&PathBuf> = summary.searched.iter().map(|searched| &searched.repo).collect();
        let unnamed = summary.repos.checked_sub(named.len()).filter(|unnamed| *unnamed > 0)?;
        Some(format!(
            "An earlier version of fixrelay searched {}, and recorded only the names of those with results.",
            count(unnamed, "repository")
        ))
    }
}

impl<'a> Entries<'a> {
    fn entry(&mut self, probe: &'a Probe, wrappers: &[&'a Probe]) -> Entry<'a> {
        let mut entry = Entry {
            aliases: wrappers.iter().map(|wrapper| probe_anchor(&wrapper.id)).collect(),
            wrappers: wrappers.iter().map(|&wrapper| (&*wrapper.function, wrapper.location(&self.folder))).collect(),
            evidence: vec![ShownEvidence::of_probe(probe, None)],
            ..Entry::of(probe, &self.folder)
        };
        let report = self.report;
        entry.marks.extend(report.unrelated.contains(&probe.id).then_some("no sign of being a copy"));
        if let Some(standing) = report.standing(probe) {
            entry.aliases.extend(standing.earlier_ids.iter().map(|id| probe_anchor(id)));
            entry.badge = standing.progress.map(FixProgress::badge);
            let reason = standing.reason.as_ref().and_then(|_| standing.remark());
            entry.remarks.extend(standing.progress.map(|progress| progress.meaning().to_owned()));
            entry.remarks.extend(reason.map(|reason| without_private_parts(&reason, &[self.folder.as_path()])));
            self.add_plans(&mut entry, standing);
        }
        entry
    }

    /// The best in full, and the others by name.
    fn add_plans(&mut self, entry: &mut Entry<'a>, standing: &Standing) {
        let report = self.report;
        let Some((&best, others)) = standing.plans.split_first() else { return };
        let planned = &report.plans[best];
        let plan = &planned.0;
        if self.shown_plans.insert(best) {
            if plan.probes().any(|probe| probe.id == standing.id) {
                entry.evidence[0].cases = None;
            }
            let fix = report.view_of(planned, &self.folder);
            entry.patch = Some(Patch::of(fix, plan, &report.patch_of(plan), &self.folder));
        } else {
            entry.shared_plan = Some(&plan.id);
        }
        for (other, status) in others.iter().map(|&index| &report.plans[index]) {
            entry.aliases.push(format!("plan-{}", other.id));
            let (id, status) = (&other.id, status.name());
            entry.remarks.push(format!("It has another plan, {id}, which is {status}."));
        }
    }
}

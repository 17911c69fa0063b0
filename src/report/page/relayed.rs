//! The page of a `relay` with many witnesses, on which a function has one diff for all its bugs.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::entry::{Entry, Patch, ShownEvidence};
use super::layout::{Page, Section};
use crate::audit::Rule;
use crate::discover::Probe;
use crate::report::folder_above;
use crate::report::view::{
    Coverage, FixProgress, HAS_THE_BUG, NextStep, Overview, PlanView, meaning_of, repo_name, without_private_parts,
};
use crate::text::count;
use crate::usecase::relay_many::{FunctionFix, RelayedMany};

const OMISSION: &str = "This page has only the findings that were to be fixed. An audit lists the rest.";

/// The findings of one function, and its diff.
struct Function<'a> {
    findings: Vec<(&'a Rule, &'a Probe)>,
    fix: Option<&'a FunctionFix>,
}

pub fn of_relayed(relayed: &RelayedMany) -> Result<String> {
    let RelayedMany { searches, summary, .. } = relayed;
    let folder = folder_above(summary.searched.iter().map(|searched| &*searched.repo));
    let mut by_place = BTreeMap::new();
    for search in searches {
        for probe in &search.wanted {
            let new = || Function { findings: Vec::new(), fix: relayed.fixes.iter().find(|fix| fix.is_of(probe)) };
            by_place.entry((probe.path(), probe.position())).or_insert_with(new).findings.push((&search.rule, probe));
        }
    }
    let functions: Vec<Function> = by_place.into_values().collect();
    let progress: Vec<FixProgress> = functions.iter().map(Function::progress).collect();
    let mut overview = Overview::of_copies(functions.len(), &progress, 0, Some(summary));
    overview.steps = steps(&progress, summary.problems.len());

    // As in an audit, a function counts once for each witness.
    let mut coverage = Coverage::of(summary, &folder);
    for searched in searches.iter().skip(1).flat_map(|search| &search.summary.searched) {
        coverage.repo(repo_name(&searched.repo, &folder)).counts.add(&searched.counts);
    }
    let items = functions.iter().map(|function| (repo_name(&function.findings[0].1.repo, &folder), function));
    let words = (HAS_THE_BUG.label, HAS_THE_BUG, meaning_of(0));
    Page {
        title: "Fixes for known bugs".into(),
        overview,
        bugs: super::audit::bugs(searches.iter().map(|search| (&search.rule, search.wanted.len()))),
        sections: vec![Section::new(words, items, |function| function.entry(relayed, &folder))],
        coverage: Some(coverage),
        no_finding: "Nothing to fix",
        omissions: vec![OMISSION.into()],
        ..Page::default()
    }
    .html()
}

fn steps(progress: &[FixProgress], not_searched: usize) -> Vec<NextStep> {
    let with =
        |wanted| Some(progress.iter().filter(|progress| **progress == wanted).count()).filter(|number| *number > 0);
    let ready = |diffs| NextStep::say(format!("Apply {}.", count(diffs, "verified diff")));
    let unfinished = |copies| {
        let text = format!("Fix {} with no working diff by hand, or run the same command with:", count(copies, "copy"));
        NextStep::run(text, "--with model")
    };
    let steps = [
        with(FixProgress::Ready).map(ready),
        with(FixProgress::Unproved).map(NextStep::review),
        with(FixProgress::Unfinished).map(unfinished),
        with(FixProgress::NoDiff).map(NextStep::passed_over),
    ];
    steps.into_iter().flatten().chain(NextStep::loose_ends(0, not_searched)).collect()
}

impl<'a> Function<'a> {
    fn progress(&self) -> FixProgress {
        self.fix.map_or(FixProgress::NoDiff, |fix| FixProgress::of_plan(fix.status))
    }

    fn entry(&self, relayed: &RelayedMany, folder: &Path) -> Entry<'a> {
        let evidence = |&(rule, probe): &(&'a Rule, &'a Probe)| {
            let evidence = ShownEvidence::of_probe(probe, Some(rule));
            let is_in_patch = self.fix.is_some_and(|fix| fix.fixed.contains(&rule.name));
            if is_in_patch { ShownEvidence { cases: None, ..evidence } } else { evidence }
        };
        let unplanned = relayed.runs.iter().flat_map(|run| &run.relayed.findings.plans.unplanned);
        let unplanned = unplanned.filter(|it| self.findings.iter().any(|(_, probe)| probe.id == it.probe_id));
        let mut remarks = vec![self.progress().meaning().to_owned()];
        remarks
            .extend(unplanned.map(|it| format!("No diff was made: {}", without_private_parts(&it.reason, &[folder]))));
        let left = self.fix.filter(|fix| fix.apply.is_some() && !fix.unfixed.is_empty());
        remarks.extend(left.map(|fix| format!("The diff does not fix {}.", fix.unfixed.join(", "))));
        Entry {
            badge: Some(self.progress().badge()),
            remarks,
            evidence: self.findings.iter().map(evidence).collect(),
            patch: self.fix.map(|fix| patch(fix, folder)),
            ..Entry::of(self.findings[0].1, folder)
        }
    }
}

fn patch<'a>(fix: &'a FunctionFix, folder: &Path) -> Patch<'a> {
    let mut view = PlanView::of(&fix.plan, fix.status, folder);
    if let Some(combined) = &fix.combined {
        view.combine(&fix.plan, combined);
    }
    view.problems.clone_from(&fix.problems);
    Patch::of(view, &fix.plan, &fix.patch.clone().unwrap_or_default(), folder)
}

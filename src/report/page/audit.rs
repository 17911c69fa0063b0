//! The page of an audit.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;

use super::entry::{Bug, Entry, ShownEvidence};
use super::layout::{Page, Section};
use crate::audit::baseline::Unmatched;
use crate::audit::{Audit, AuditFinding, Audited, FindingStatus, Rule, catalogue};
use crate::report::diff::Diff;
use crate::report::view::audit::{AuditItem, AuditSection, catalogue_fix, headline, marks_of, set_aside, totals};
use crate::report::view::{COULD_NOT_TELL, Coverage, NextStep, Overview, RepoCoverage, Tone};
use crate::text::count;

pub fn of_audit(audit: &Audit) -> Result<String> {
    let all = AuditSection::all(audit);
    let unclear = all.iter().filter(|section| section.kind == COULD_NOT_TELL).map(|section| section.items.len()).sum();
    // The rest are told of in the list of repositories.
    let sections = all.iter().filter(|section| section.is_of_functions()).map(|it| section(audit, it)).collect();
    let repos = audit.targets.iter().map(|target| (name_of(target), RepoCoverage::of_audited(target)));
    let missing = audit.missing_shards.iter().map(|shard| format!("The results of shard {shard} are missing."));
    let new = |rule: &Rule| new_findings(audit).filter(|finding| finding.witness == rule.name).count();
    let tone = match (audit.summary.new, audit.is_complete()) {
        (0, true) if unclear > 0 || audit.summary.files_not_searched > 0 || audit.summary.files == 0 => Tone::Warn,
        (0, true) => Tone::Good,
        _ => Tone::Bad,
    };
    let steps = steps(audit, unclear);
    Page {
        title: "Audit for known bugs".into(),
        overview: Overview { headline: headline(audit), tone, basis: totals(audit), steps, tally: Vec::new() },
        bugs: bugs(audit.witnesses.iter().map(|rule| (rule, new(rule)))),
        sections,
        coverage: Some(Coverage(repos.collect())),
        no_finding: "No finding",
        omissions: missing.chain(set_aside(audit)).collect(),
        is_audit: true,
        ..Page::default()
    }
    .html()
}

/// Those that were found come first, the most severe at the top.
pub(super) fn bugs<'a>(found: impl Iterator<Item = (&'a Rule, usize)>) -> Vec<(Bug<'a>, usize)> {
    let mut bugs: Vec<_> = found.map(|(rule, functions)| (Bug::of(rule), functions)).collect();
    bugs.sort_by_key(|(bug, functions)| Reverse((*functions > 0, bug.severity, *functions)));
    bugs
}

fn new_findings(audit: &Audit) -> impl Iterator<Item = &AuditFinding> {
    audit.findings.iter().filter(|finding| finding.status == FindingStatus::New)
}

/// An audit of the current folder calls it `.`, which tells a reader elsewhere nothing.
fn name_of(target: &Audited) -> String {
    let folder = Path::new(&target.repo).file_name().filter(|_| target.name == ".");
    folder.map_or_else(|| target.name.clone(), |folder| folder.to_string_lossy().into_owned())
}

fn steps(audit: &Audit, unclear: usize) -> Vec<NextStep> {
    let mut steps = Vec::new();
    if !audit.is_complete() {
        let missing = count(audit.summary.unreadable + audit.missing_shards.len(), "part");
        steps.push(NextStep::say(format!("See why {missing} of the audit could not be read, and run it again.")));
    }
    let is_from_catalogue = |finding: &AuditFinding| catalogue::entry_of(&finding.witness).is_some();
    if new_findings(audit).any(is_from_catalogue) {
        let text = "Have fixrelay make a diff for each finding. In a repository's folder, run:";
        steps.push(NextStep::run(text, format!("fixrelay relay --witness {} --to .", catalogue::ALL)));
    }
    if !new_findings(audit).all(is_from_catalogue) {
        let text = "Have fixrelay fix the bugs of your own witnesses, from the folder that holds those:";
        steps.push(NextStep::run(text, "fixrelay relay --witness FOLDER --to REPO…"));
    }
    if audit.summary.new > 0 {
        steps.push(NextStep::run("Or accept the findings, by running the same audit with:", "--update-baseline"));
    }
    steps.extend(NextStep::loose_ends(unclear, audit.summary.files_not_searched));
    steps
}

fn section<'a>(audit: &'a Audit, section: &AuditSection<'a>) -> Section<'a> {
    let name = |target: &str| audit.targets.iter().find(|it| it.name == target).map_or_else(|| target.into(), name_of);
    let mut items: Vec<&AuditItem> = section.items.iter().collect();
    items.sort_by_key(|item| match item {
        AuditItem::Function(_, findings) => Reverse(findings.iter().filter_map(|finding| finding.severity).max()),
        _ => Reverse(None),
    });
    let items = items.into_iter().map(|item| match item {
        AuditItem::Function(target, _) | AuditItem::NotSearched(target, _) => (name_of(target), item),
        AuditItem::Unmatched(unmatched) => (name(&unmatched.entry.target), item),
        AuditItem::Unread(name, _) => (name.clone(), item),
    });
    Section::new((section.heading, section.kind, section.meaning), items, |item| match item {
        AuditItem::Function(target, findings) => function_entry(audit, target, findings),
        AuditItem::Unmatched(unmatched) => unmatched_entry(unmatched, &name(&unmatched.entry.target)),
        AuditItem::NotSearched(..) | AuditItem::Unread(..) => Entry::default(),
    })
}

fn function_entry<'a>(audit: &'a Audit, target: &Audited, findings: &[&'a AuditFinding]) -> Entry<'a> {
    let first = findings[0];
    let reasons = findings.iter().filter_map(|finding| finding.baseline_reason.as_ref()).filter(|it| !it.is_empty());
    Entry {
        anchor: anchor(&first.fingerprint),
        aliases: findings[1..].iter().map(|finding| anchor(&finding.fingerprint)).collect(),
        function: &first.function,
        place: format!("{}/{}:{}:{}", name_of(target), first.file, first.line, first.column),
        marks: marks_of(first),
        remarks: reasons.map(|reason| format!("The baseline says: {reason}")).collect(),
        evidence: findings.iter().map(|&it| ShownEvidence::of(&it.judgement, audit.rule_of(it))).collect(),
        code: Diff::of_code(&first.code),
        command: catalogue_fix(findings.iter().copied(), "."),
        ..Entry::default()
    }
}

fn unmatched_entry<'a>(Unmatched { entry, doubt }: &'a Unmatched, repo: &str) -> Entry<'a> {
    let doubt = doubt.as_ref().map(|doubt| format!("It is not known to be fixed: {doubt}"));
    Entry {
        anchor: anchor(&entry.fingerprint),
        function: &entry.function,
        place: format!("{repo}/{}", entry.file),
        remarks: [format!("Its bug was {}.", entry.witness)].into_iter().chain(doubt).collect(),
        ..Entry::default()
    }
}

/// A fingerprint stays the same from one audit to the next, and so does the link.
fn anchor(fingerprint: &str) -> String {
    format!("finding-{}", fingerprint.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

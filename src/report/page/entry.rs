//! One function on the page: a row that opens to its evidence and its diff.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use crate::audit::Rule;
use crate::discover::Probe;
use crate::relay::Plan;
use crate::report::diff::Diff;
use crate::report::findings::grounds;
use crate::report::view::{Badge, Cases, PlanView, how_it_ran, marks_of, repo_name};
use crate::text::shorten;
use crate::witness::{Judgement, Severity};

/// A larger patch is left to its file.
const LARGEST_DOWNLOAD: usize = 256 << 10;

#[derive(Default, Serialize)]
pub struct Entry<'a> {
    pub anchor: String,
    /// Other links that lead here.
    pub aliases: Vec<String>,
    pub function: &'a str,
    pub place: String,
    pub marks: Vec<&'static str>,
    pub badge: Option<Badge>,
    /// Sentences on whether it is fixed.
    pub remarks: Vec<String>,
    pub evidence: Vec<ShownEvidence<'a>>,
    /// As it was when it was searched. A diff takes its place.
    pub code: Diff,
    /// The name and place of each.
    pub wrappers: Vec<(&'a str, String)>,
    pub patch: Option<Patch<'a>>,
    /// The id of its plan, if that is shown with another function.
    pub shared_plan: Option<&'a str>,
    /// What fixes it, in the folder of its repository.
    pub command: Option<String>,
}

/// What one witness saw in a function.
#[derive(Serialize)]
pub struct ShownEvidence<'a> {
    /// Set on a page with several witnesses.
    pub bug: Option<Bug<'a>>,
    pub grounds: Vec<String>,
    /// `None` if nothing ran, or if the patch shows them.
    pub cases: Option<Cases<'a>>,
    pub could_run: bool,
    pub how: Vec<String>,
}

/// One of several witnesses.
#[derive(Serialize)]
pub struct Bug<'a> {
    pub name: &'a str,
    pub severity: Option<Severity>,
    pub why: &'a str,
    pub instruction: &'a str,
}

#[derive(Serialize)]
pub struct Patch<'a> {
    fix: PlanView<'a>,
    /// The name of the folder that it applies in.
    repo: String,
    /// Its exact bytes, which the diff on show is not, in Base64.
    download: Option<String>,
}

impl<'a> Entry<'a> {
    /// Without evidence. Its place is named from `folder`.
    pub fn of(probe: &'a Probe, folder: &Path) -> Entry<'a> {
        Entry {
            anchor: probe_anchor(&probe.id),
            function: &probe.function,
            place: probe.location(folder),
            marks: marks_of(probe),
            code: Diff::of_code(&probe.code),
            ..Entry::default()
        }
    }
}

pub fn probe_anchor(id: &str) -> String {
    format!("probe-{id}")
}

impl<'a> ShownEvidence<'a> {
    pub fn of(judgement: &'a Judgement, rule: Option<&'a Rule>) -> ShownEvidence<'a> {
        let cases = Some(Cases::of(judgement, None)).filter(Cases::has_results);
        ShownEvidence {
            bug: rule.map(Bug::of),
            grounds: grounds(judgement).iter().map(|line| shorten(line, 400).into()).collect(),
            could_run: cases.is_some(),
            cases,
            how: Vec::new(),
        }
    }

    pub fn of_probe(probe: &'a Probe, rule: Option<&'a Rule>) -> ShownEvidence<'a> {
        let evidence = ShownEvidence::of(&probe.judgement, rule);
        ShownEvidence { how: if evidence.could_run { how_it_ran(probe) } else { Vec::new() }, ..evidence }
    }
}

impl<'a> Bug<'a> {
    pub fn of(Rule { name, severity, why, instruction }: &'a Rule) -> Bug<'a> {
        Bug { name, severity: *severity, why, instruction: instruction.trim().lines().next().unwrap_or_default() }
    }
}

impl<'a> Patch<'a> {
    pub fn of(mut fix: PlanView<'a>, plan: &Plan, file: &Path, folder: &Path) -> Patch<'a> {
        fix.hide_private_parts(plan);
        let bytes = std::fs::read(file).ok().filter(|bytes| fix.apply.is_some() && bytes.len() <= LARGEST_DOWNLOAD);
        let top = plan.terms.repository.as_path();
        // A search of one folder of a checkout names places from below the checkout's top.
        let above = if folder.starts_with(top) { top.parent().unwrap_or(top) } else { folder };
        Patch { fix, repo: repo_name(top, above), download: bytes.map(|bytes| BASE64_STANDARD.encode(bytes)) }
    }
}

//! What an audit found. This is its JSON output, which `report --merge` reads.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::baseline::Unmatched;
use super::{Shard, catalogue};
use crate::discover::fleet::Reuse;
use crate::discover::{Counts, Excerpt, Probe};
use crate::files;
use crate::witness::{Judgement, Severity, Verdict, Witness};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    pub version: u32,
    pub summary: AuditTotals,
    /// Every reproduced copy, and the likely copies that got no verdict on the bug.
    pub findings: Vec<AuditFinding>,
    /// The baseline's entries for these targets that no finding matches.
    pub unmatched: Vec<Unmatched>,
    pub targets: Vec<Audited>,
    pub witnesses: Vec<Rule>,
    /// The shards that these results cover, and after a merge those that they lack.
    pub shards: Vec<Shard>,
    pub missing_shards: Vec<Shard>,
    /// A hash of the witnesses, settings and all shards' targets. The shards of one audit share it.
    pub scope: String,
    pub cache: Reuse,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditTotals {
    pub new: usize,
    pub baselined: usize,
    pub noted: usize,
    /// The targets that were read, and those that could not be.
    pub repos: usize,
    pub unreadable: usize,
    pub files: usize,
    pub files_not_searched: usize,
    /// The tests, scripts and generated files that an audit with the catalogue alone does not search.
    #[serde(default)]
    pub files_left_out: usize,
    /// Each function counts once for each witness.
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub name: String,
    pub instruction: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Why the bug matters.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub why: String,
}

impl Rule {
    pub fn of(name: String, witness: &Witness) -> Rule {
        Rule { name, instruction: witness.instruction.clone(), severity: witness.severity, why: witness.why.clone() }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Audited {
    pub name: String,
    /// Its path or address.
    pub repo: String,
    /// Where a target that is one folder of a checkout lies in it; else empty.
    pub folder: String,
    pub commit: Option<String>,
    /// Why it could not be read.
    pub error: Option<String>,
    pub files: usize,
    #[serde(default)]
    pub files_left_out: usize,
    #[serde(flatten)]
    pub counts: Counts,
    pub not_searched: Vec<NotSearched>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NotSearched {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FindingStatus {
    /// It fails the audit.
    New,
    Baselined,
    /// Its verdict is not one that fails the audit, or the catalogue found it in code that the project does not ship or maintain.
    Noted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    /// The function fails in the same way as the witness's buggy code
    #[default]
    Same,
    /// The function fails a regression case in any way
    Reproduced,
    /// The same, and the suspects in results that version 0.1 stored
    Suspected,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditFinding {
    pub status: FindingStatus,
    /// It stays the same when lines move or the function is edited.
    pub fingerprint: String,
    pub witness: String,
    /// That of its witness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    pub target: String,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub generated: bool,
    pub score: f64,
    /// It only passes its work to another finding, which needs the fix.
    pub wrapper: bool,
    pub slice_hash: Option<String>,
    pub baseline_reason: Option<String>,
    /// Its code and what it uses of its file, if it has the bug or is a likely copy that could not be judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Excerpt>,
    #[serde(flatten)]
    pub judgement: Judgement,
}

impl AuditFinding {
    /// `None` for a probe that shows no sign of the bug and is no likely copy without a verdict. It has no fingerprint until it has met the baseline.
    pub fn of(probe: &Probe, witness: &str, target: &str, fail_on: FailOn) -> Option<AuditFinding> {
        let judgement = &probe.judgement;
        let is_reproduced = judgement.verdict == Verdict::Reproduced;
        let fails = match fail_on {
            // Cases that a person wrote may not say what the bug gave, and then no symptom is another one.
            FailOn::Same if judgement.cases.iter().any(|result| result.case.buggy.is_some()) => judgement.is_same_bug(),
            FailOn::Same | FailOn::Reproduced => is_reproduced,
            FailOn::Suspected => is_reproduced || judgement.suspected,
        };
        let is_listed = match judgement.verdict {
            Verdict::Reproduced | Verdict::Inconclusive => true,
            Verdict::Incompatible => judgement.suspected || probe.resembles,
            Verdict::NotReproduced => false,
        };
        is_listed.then(|| AuditFinding {
            status: if fails { FindingStatus::New } else { FindingStatus::Noted },
            fingerprint: String::new(),
            witness: witness.into(),
            severity: None,
            target: target.into(),
            file: probe.file.clone(),
            function: probe.function.clone(),
            line: probe.line,
            column: probe.column,
            generated: probe.generated,
            score: probe.score,
            wrapper: probe.wraps.is_some(),
            slice_hash: probe.evidence.slice_hash.clone(),
            baseline_reason: None,
            code: probe.code.clone(),
            judgement: judgement.clone(),
        })
    }

    /// Whether only the JSON has it. Some function or other resembles each entry of the catalogue, so its near misses
    /// would bury the findings.
    pub fn is_aside(&self) -> bool {
        self.status == FindingStatus::Noted && catalogue::entry_of(&self.witness).is_some()
    }

    /// It is listed as a likely copy, but its cases say nothing for or against the bug.
    pub fn lacks_verdict(&self) -> bool {
        !self.judgement.is_copy()
    }
}

impl Audited {
    /// A file's path from the root of its repository.
    pub fn path_of(&self, file: &str) -> String {
        Path::new(&self.folder).join(file).to_string_lossy().into_owned()
    }
}

#[derive(Deserialize)]
struct Paged {
    #[serde(rename = "page")]
    _page: serde::de::IgnoredAny,
}

impl Audit {
    pub fn load(path: &Path) -> Result<Audit> {
        files::read_text(path)
            .and_then(|text| {
                // What a page leaves out would be taken for clean.
                ensure!(serde_json::from_str::<Paged>(&text).is_err(), "it is only a page; `audit --out` writes all");
                crate::stored::parse_json(&text, FORMAT_VERSION)
            })
            .with_context(|| format!("cannot use {} as the JSON results of an audit", path.display()))
    }

    /// Puts everything in order and counts it.
    pub(super) fn conclude(&mut self) {
        self.targets.sort_by(|a, b| a.name.cmp(&b.name));
        self.unmatched.sort_by(|a, b| a.entry.cmp(&b.entry));
        self.findings.sort_by_cached_key(|it| {
            (it.status, it.judgement.rank(), it.target.clone(), it.file.clone(), it.line, it.column, it.witness.clone())
        });
        let with = |status| self.findings.iter().filter(|finding| finding.status == status).count();
        let mut summary = AuditTotals {
            new: with(FindingStatus::New),
            baselined: with(FindingStatus::Baselined),
            noted: with(FindingStatus::Noted),
            ..AuditTotals::default()
        };
        for target in &self.targets {
            *(if target.error.is_some() { &mut summary.unreadable } else { &mut summary.repos }) += 1;
            summary.files += target.files;
            summary.files_not_searched += target.not_searched.len();
            summary.files_left_out += target.files_left_out;
            summary.counts.add(&target.counts);
        }
        self.summary = summary;
    }

    /// Whether every target was read.
    pub fn is_complete(&self) -> bool {
        self.summary.unreadable == 0 && self.missing_shards.is_empty()
    }

    pub fn rule_of(&self, finding: &AuditFinding) -> Option<&Rule> {
        self.witnesses.iter().find(|rule| rule.name == finding.witness)
    }

    pub fn target_of(&self, finding: &AuditFinding) -> Option<&Audited> {
        self.targets.binary_search_by(|target| target.name.cmp(&finding.target)).ok().map(|at| &self.targets[at])
    }
}

/// For [`Audited::folder`].
pub fn folder_in_checkout(folder: &Path) -> String {
    let top = folder.ancestors().find(|top| top.join(".git").exists()).unwrap_or(folder);
    folder.strip_prefix(top).unwrap_or(folder).to_string_lossy().into_owned()
}

/// An error and its hint, on one line.
pub(super) fn explained(error: &anyhow::Error) -> String {
    let cause = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
    crate::error::hint_of(error).map_or_else(|| cause.clone(), |hint| format!("{cause} ({hint})"))
}

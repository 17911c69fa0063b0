//! The findings that a team has accepted for now.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Audit, AuditFinding, FindingStatus};
use crate::lineage::pair_off;
use crate::{files, stored};

pub const FILE: &str = "fixrelay-baseline.json";

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    findings: Vec<BaselineEntry>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct BaselineEntry {
    pub target: String,
    pub file: String,
    pub function: String,
    pub witness: String,
    pub fingerprint: String,
    /// Tells apart the functions of one name in one file.
    #[serde(default)]
    pub slice_hash: Option<String>,
    /// For people to fill in.
    #[serde(default)]
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unmatched {
    pub entry: BaselineEntry,
    /// Why it is not known to be fixed. Without a doubt, an update drops it.
    pub doubt: Option<String>,
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Baseline> {
        let read = || stored::parse_json(&files::read_text(path)?, FORMAT_VERSION);
        read().with_context(|| format!("cannot use the baseline {}", path.display()))
    }

    pub fn entries(&self, target: &str, witness: &str) -> Vec<&BaselineEntry> {
        self.findings.iter().filter(|entry| entry.target == target && entry.witness == witness).collect()
    }

    /// Adds an audit's new findings to the file and drops what it saw fixed. Everything else stays as it is.
    pub fn update(path: &Path, audit: &mut Audit) -> Result<()> {
        // Shards may share the file, so it is read again under a lock.
        let folder = std::path::absolute(path)?.parent().context("the baseline must be a file")?.to_owned();
        let lock = std::fs::create_dir_all(&folder).and_then(|()| std::fs::File::open(&folder));
        let lock = lock.with_context(|| format!("cannot write {}", path.display()))?;
        lock.lock()?;
        let old = if path.exists() { Baseline::load(path)? } else { Baseline::default() };
        let identity = |entry: &BaselineEntry| {
            (entry.target.clone(), entry.witness.clone(), entry.file.clone(), entry.fingerprint.clone())
        };
        let mut entries: BTreeMap<_, BaselineEntry> =
            old.findings.into_iter().map(|entry| (identity(&entry), entry)).collect();
        for fixed in audit.unmatched.iter().filter(|unmatched| unmatched.doubt.is_none()) {
            entries.remove(&identity(&fixed.entry));
        }
        for finding in audit.findings.iter_mut().filter(|finding| finding.status != FindingStatus::Noted) {
            let entry = BaselineEntry::of(finding);
            entries.entry(identity(&entry)).or_insert(entry).slice_hash = finding.slice_hash.clone();
            finding.status = FindingStatus::Baselined;
        }
        audit.conclude();
        let mut findings: Vec<BaselineEntry> = entries.into_values().collect();
        findings.sort();
        files::write_json(path, &Baseline { version: FORMAT_VERSION, findings })
    }
}

impl BaselineEntry {
    fn of(finding: &AuditFinding) -> BaselineEntry {
        let AuditFinding { target, file, function, witness, fingerprint, slice_hash, .. } = finding.clone();
        BaselineEntry { target, file, function, witness, fingerprint, slice_hash, reason: None }
    }
}

/// Gives the findings of one witness in one target their fingerprints, and returns the entries that none matches.
/// An entry covers one finding, so a second function of the same name is new.
pub fn apply<'a>(findings: &mut [AuditFinding], mut entries: Vec<&'a BaselineEntry>) -> Vec<&'a BaselineEntry> {
    let mut taken: FxHashSet<String> = entries.iter().map(|entry| entry.fingerprint.clone()).collect();
    findings.sort_by_key(|finding| (finding.status, finding.judgement.rank()));
    let mut open: Vec<&mut AuditFinding> = findings.iter_mut().filter(|finding| !finding.lacks_verdict()).collect();
    // Unchanged functions claim their entries first. The others may have been edited since.
    for is_exact in [true, false] {
        let key = |file: &String, function: &String, slice_hash: &Option<String>| {
            Some((file.clone(), function.clone(), slice_hash.clone().filter(|_| is_exact)))
        };
        let pairs = pair_off(
            &mut entries,
            &mut open,
            |entry| key(&entry.file, &entry.function, &entry.slice_hash),
            |finding| key(&finding.file, &finding.function, &finding.slice_hash),
        );
        for (entry, finding) in pairs {
            (finding.fingerprint, finding.baseline_reason) = (entry.fingerprint.clone(), entry.reason.clone());
            finding.status = FindingStatus::Baselined;
        }
    }
    for finding in findings.iter_mut().filter(|finding| finding.fingerprint.is_empty()) {
        let AuditFinding { target, witness, file, function, .. } = &finding;
        let hash = blake3::hash(format!("{target}\0{witness}\0{file}\0{function}").as_bytes()).to_hex();
        let mut numbered = (1..).map(|number| format!("{}:{number}", &hash[..16]));
        finding.fingerprint = numbered.find(|fingerprint| taken.insert(fingerprint.clone())).unwrap_or_default();
    }
    entries
}

//! Findings as SARIF 2.1.0, within what GitHub code scanning accepts.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::findings::grounds;
use crate::audit::{Audit, AuditFinding, Audited, FailOn, FindingStatus, Rule, baseline, folder_in_checkout};
use crate::discover::Probe;
use crate::files;
use crate::text::{one_line, shorten};
use crate::witness::{Severity, Verdict, Witness};

/// GitHub keeps no more of one run.
const MOST_RESULTS: usize = 5_000;

/// One run for each repository that could be read.
pub fn of_audit(audit: &Audit) -> Value {
    log(audit.targets.iter().filter(|target| target.error.is_none()).map(|target| run_of(audit, target)).collect())
}

/// Writes `NAME.sarif` for each repository. One that could not be read gets none: an empty one would close its alerts.
pub fn write_each(audit: &Audit, folder: &Path) -> Result<()> {
    for target in &audit.targets {
        let path = folder.join(format!("{}.sarif", file_name(&target.name)));
        if target.error.is_none() {
            files::write_json(&path, &log(vec![run_of(audit, target)]))?;
        } else if path.exists() {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove the outdated {}", path.display()))?;
        }
    }
    Ok(())
}

/// The probes of one witness, with one run for each repository.
pub fn of_run(witness: &Witness, probes: &[Probe]) -> Value {
    let source = witness.source.as_ref().map_or("bug", |source| &source.before.function);
    let rules = [Rule::of(format!("{source}-{:.8}", witness.hash()), witness)];
    let (mut runs, mut seen, mut names) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for first in probes.iter().filter(|probe| seen.insert(&probe.repo)) {
        let mut name = first.repo.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !names.insert(name.clone()) {
            name = format!("{name}/{}", runs.len() + 1);
        }
        let own = probes.iter().filter(|probe| probe.repo == first.repo);
        let mut findings: Vec<AuditFinding> =
            own.filter_map(|probe| AuditFinding::of(probe, &rules[0].name, &name, FailOn::Same)).collect();
        findings.iter_mut().for_each(|finding| finding.severity = witness.severity);
        baseline::apply(&mut findings, Vec::new());
        let (folder, commit) = (folder_in_checkout(&first.repo), first.evidence.commit.clone());
        runs.push(run(&rules, &Audited { name, folder, commit, ..Audited::default() }, findings.iter()));
    }
    if runs.is_empty() {
        runs.push(run(&rules, &Audited::default(), [].iter()));
    }
    log(runs)
}

/// What was seen, in a sentence or two.
pub fn message(finding: &AuditFinding) -> String {
    let claim = match finding.judgement.verdict {
        Verdict::Reproduced if finding.judgement.is_same_bug() && finding.severity.is_some() => "has a known bug",
        Verdict::Reproduced if finding.judgement.is_same_bug() => "has a bug that was fixed elsewhere",
        Verdict::Reproduced => "fails a case of a bug that was fixed elsewhere, with another symptom",
        Verdict::Inconclusive => "is a likely copy that could not be judged",
        _ if finding.lacks_verdict() => "is like a function that had a bug, but gives other results and was not judged",
        _ => "is suspected of a bug that was fixed elsewhere",
    };
    one_line(&format!("{} {claim}: {}.", finding.function, grounds(&finding.judgement).join("; ")))
}

fn log(runs: Vec<Value>) -> Value {
    json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs })
}

fn run_of(audit: &Audit, target: &Audited) -> Value {
    run(
        &audit.witnesses,
        target,
        audit.findings.iter().filter(|finding| finding.target == target.name && !finding.is_aside()),
    )
}

/// An inconclusive copy is no result, since nothing was seen; it is a notification, like a file that was not searched.
fn run<'a>(rules: &[Rule], target: &Audited, findings: impl Iterator<Item = &'a AuditFinding>) -> Value {
    let (unclear, results): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.lacks_verdict());
    let mut notifications = Vec::new();
    for finding in unclear {
        notifications.push(warning(&message(finding), &[location(target, finding)]));
    }
    for skipped in &target.not_searched {
        notifications.push(warning(&format!("{} was not searched: {}.", skipped.file, skipped.reason), &[]));
    }
    if results.len() > MOST_RESULTS {
        notifications.push(warning(&format!("{} more results are left out.", results.len() - MOST_RESULTS), &[]));
    }
    let mut run = json!({
        "tool": { "driver": {
            "name": "fixrelay",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.iter().map(rule).collect::<Vec<_>>(),
        } },
        "columnKind": "utf16CodeUnits",
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications }],
        "results": results.iter().take(MOST_RESULTS).map(|finding| result(target, finding)).collect::<Vec<_>>(),
        "properties": { "repository": target.name, "commit": target.commit },
    });
    // GitHub refuses two runs of one category. Only one target is `.`, so its category is left to the upload.
    if !matches!(target.name.as_str(), "." | "") {
        run["automationDetails"] = json!({ "id": format!("fixrelay/{}/", target.name) });
    }
    run
}

fn warning(text: &str, locations: &[Value]) -> Value {
    json!({ "level": "warning", "message": plain(text), "locations": locations })
}

fn rule(Rule { name, instruction, severity, why }: &Rule) -> Value {
    let title = format!("Copy of the bug {name}");
    let fix =
        if instruction.trim().is_empty() { "Make the function pass the witness's cases." } else { instruction.trim() };
    let why = if why.is_empty() { "The function was run on the cases of a bug that was fixed elsewhere." } else { why };
    let about = format!("{why} {fix}");
    let mut rule = json!({
        "id": name,
        "shortDescription": { "text": shorten(&title, 1000) },
        "fullDescription": { "text": shorten(&about, 1000) },
        "help": { "text": fix },
        "defaultConfiguration": { "level": level_of(*severity) },
        "properties": { "tags": ["correctness"] },
    });
    if let Some(severity) = severity {
        rule["properties"]["severity"] = json!(severity);
    }
    rule
}

fn level_of(severity: Option<Severity>) -> &'static str {
    match severity {
        None | Some(Severity::High) => "error",
        Some(Severity::Medium) => "warning",
        Some(Severity::Low) => "note",
    }
}

fn result(target: &Audited, finding: &AuditFinding) -> Value {
    let level = match finding.judgement.verdict {
        _ if finding.status == FindingStatus::New || finding.judgement.is_same_bug() => level_of(finding.severity),
        Verdict::Reproduced => "warning",
        _ => "note",
    };
    let mut result = json!({
        "ruleId": finding.witness,
        "level": level,
        "message": plain(&message(finding)),
        "locations": [location(target, finding)],
        // Not `primaryLocationLineHash`: upload-sarif computes that, and warns of each one that differs.
        "partialFingerprints": { "fixrelay/v1": finding.fingerprint },
        "properties": { "verdict": finding.judgement.label(), "generated": finding.generated },
    });
    if finding.status == FindingStatus::Baselined {
        let reason = finding.baseline_reason.as_deref().unwrap_or("It is in the baseline.");
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    result
}

/// The function's first character: a pull request shows an alert only if all its lines are in the diff.
fn location(target: &Audited, AuditFinding { file, line, column, .. }: &AuditFinding) -> Value {
    let parts: Vec<String> = target.path_of(file).split('/').map(|part| escaped(part, "-._~")).collect();
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": parts.join("/") },
        "region": { "startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1 },
    } })
}

/// In a message, square brackets make a link and braces a placeholder.
fn plain(text: &str) -> Value {
    let text = one_line(text).replace('{', "{{").replace('}', "}}");
    json!({ "text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } })
}

/// `acme/shop` becomes `acme+shop`, and no two names become the same.
fn file_name(target: &str) -> String {
    if target == "." { "_".into() } else { escaped(target, "-._@#/").replace('/', "+") }
}

fn escaped(text: &str, kept: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

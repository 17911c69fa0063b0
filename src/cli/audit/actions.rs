//! Annotations and a step summary, when GitHub Actions runs the audit.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::listing::{self, logged};
use crate::audit::{Audit, AuditFinding, FindingStatus};
use crate::cli::common::write_out;
use crate::report::sarif::message;
use crate::text::one_line;

/// GitHub shows only a few of each level for one step, so what matters less must not crowd out new findings.
const MOST_ANNOTATIONS: usize = 10;

/// The runner reads both streams, so annotations leave standard output to a format for programs.
pub fn report(audit: &Audit, is_text: bool) -> Result<()> {
    if variable("GITHUB_ACTIONS").is_some_and(|value| value == Path::new("true")) {
        match is_text {
            true => write_out(&annotations(audit))?,
            false => eprint!("{}", annotations(audit)),
        }
    }
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = std::fs::File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{}", listing::markdown(audit)))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn annotations(audit: &Audit) -> String {
    let command = |level: &str, properties: &str, text: &str| {
        format!("::{level} {properties}title=fixrelay::{}\n", logged(text).replace('%', "%25"))
    };
    let workspace = variable("GITHUB_WORKSPACE").map_or_else(std::env::current_dir, |folder| folder.canonicalize());
    let annotate = |level: &str, finding: &AuditFinding| {
        // An annotation can point only into the workflow's own repository.
        let path = audit.target_of(finding).filter(|target| !target.name.contains('#')).and_then(|target| {
            let path = Path::new(&target.repo).join(&finding.file);
            Some(path.strip_prefix(workspace.as_ref().ok()?).ok()?.to_string_lossy().into_owned())
        });
        let AuditFinding { target, file, line, column, witness, .. } = finding;
        let place = path.map(|path| format!("file={},line={line},col={column},", property(&path)));
        command(level, &place.unwrap_or_default(), &format!("{witness}: {target}/{file}:{line}: {}", message(finding)))
    };
    let unreadable = audit
        .targets
        .iter()
        .filter_map(|target| Some(format!("cannot read {}: {}", target.name, target.error.as_ref()?)));
    let missing = audit.missing_shards.iter().map(|shard| format!("the results of shard {shard} are missing"));
    let with = |status| audit.findings.iter().filter(move |finding| finding.status == status && !finding.is_aside());
    let errors = unreadable.chain(missing).map(|text| command("error", "", &text)).take(MOST_ANNOTATIONS);
    let warnings = with(FindingStatus::Noted).map(|finding| annotate("warning", finding)).take(MOST_ANNOTATIONS);
    errors.chain(with(FindingStatus::New).map(|finding| annotate("error", finding))).chain(warnings).collect()
}

fn property(text: &str) -> String {
    one_line(text).replace('%', "%25").replace(':', "%3A").replace(',', "%2C").replace("##[", "#\\#[")
}

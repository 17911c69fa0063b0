//! Finds the fixes in a repository's history, and the copies that never got them.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::audit::baseline::Baseline;
use crate::audit::config::{Config, ListedTarget};
use crate::audit::targets::{self, AuditTarget, TargetPlace};
use crate::audit::witnesses::Named;
use crate::audit::{Audit, AuditFinding, Audited, Auditor, FailOn, FindingStatus, Shard};
use crate::engine::Engine;
use crate::error::advise;
use crate::forge::{Forge, ForgeSettings};
use crate::mine::{Commits, Fix, History, Memory, Miner, Reason, Seconds, Withdrawn, WitnessFolder, since};
use crate::paths::is_test_path;
use crate::relay::is_vendored;
use crate::repo::{self, Repository, Tree};
use crate::text::count;
use crate::{checks, state};

/// Find the fixes in a repository's history, and report the copies that never got them
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The repository whose history is read, and which is searched for copies [default: .]
    pub repo: Option<PathBuf>,
    /// Read only the commits since a date (2024-06-01), an age (90d, "6 months") or a revision [default: all]
    pub since: Option<String>,
    /// Search these too: paths, globs or git addresses, each perhaps with #REF
    pub to: Vec<String>,
    /// Save the witnesses in this folder, for `audit --witness` and `relay --witness`
    pub out: Option<PathBuf>,
    pub limits: LimitOptions,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mined {
    pub repo: PathBuf,
    pub tip: String,
    pub commits: Commits,
    /// Every fix that was captured, the oldest first. Only those that hold are searched for.
    pub fixes: Vec<Fix>,
    pub copies: Vec<LeftoverCopy>,
    /// What is not reported as a copy: likely copies without a verdict or with another symptom, mere callers of a
    /// copy, and copies in tests, build output and vendored libraries.
    pub set_aside: Vec<AuditFinding>,
    /// What was searched; nothing, if no fix holds.
    pub targets: Vec<Audited>,
    pub out: Option<PathBuf>,
    pub seconds: Seconds,
}

/// A function that still gives what the fixed one gave before its fix.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LeftoverCopy {
    /// The name of its fix, and that fix's commit.
    pub fix: String,
    pub commit: String,
    /// A path or an address.
    pub repo: String,
    /// What followed `#` in `--to`.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub call: String,
    pub actual: String,
    pub expected: String,
    /// What carries the fix to it.
    pub command: String,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Mined> {
    let repository = Repository::open(request.repo.as_deref().unwrap_or(Path::new(".")))?;
    let top = repository.top();
    let no_commits = || advise(format!("{} has no commits", top.display()), "name a repository with a history");
    let tip = repository.head().ok_or_else(no_commits)?;
    let since = request.since.as_deref().map(|text| since::parse(text, &repository)).transpose()?;
    // A mistake in these must not show only after the long part.
    let forge = workspace.connect(&ForgeSettings::default())?;
    let targets = targets_of(top, &request.to, &forge)?;
    let folder = request.out.as_deref().map(WitnessFolder::open).transpose()?;

    let start = Instant::now();
    let log = repository.log(&tip, since.as_ref())?;
    let listing = start.elapsed();
    if repository.is_shallow() && log.iter().any(|commit| commit.parents.is_empty()) {
        workspace.note("warning: this is a shallow clone; `git fetch --unshallow` brings the older commits");
    }
    workspace.note(&format!("Reading {}.", count(log.len(), "commit")));
    let (engine, cache) = (Engine::new(request.limits.limits())?, workspace.open_cache()?);
    let file_limit = request.limits.file_limit();
    let History { commits, mut fixes, mut seconds } = Miner {
        repository: &repository,
        engine: &engine,
        memory: &Memory::new(cache.clone(), top, engine.limits, file_limit),
        file_limit,
        note: &|text| workspace.note(text),
        progress: &|doing| workspace.user.progress_in_items(doing),
    }
    .run(&tip, &log)?;
    seconds.reading += listing.as_secs_f64();
    if let Some(folder) = folder {
        save_all(&mut fixes, folder, workspace)?;
    }

    let (copies, set_aside, searched) = Default::default();
    let out = request.out.clone();
    let mut mined = Mined { repo: top.into(), tip, commits, fixes, copies, set_aside, targets: searched, out, seconds };
    let witnesses = witnesses_of(&mined.fixes);
    if !witnesses.is_empty() {
        let start = Instant::now();
        let audit = Auditor {
            engine: &engine,
            cache,
            witnesses: &witnesses,
            baseline: &Baseline::default(),
            fail_on: FailOn::Same,
            file_limit,
            credentials: forge.git_environment(),
            progress: &*workspace.user.progress("Searching"),
        }
        .run(&targets, Shard::WHOLE)?;
        mined.add_findings(audit, &targets, workspace)?;
        mined.seconds.searching = start.elapsed().as_secs_f64();
    }
    Ok(mined)
}

fn targets_of(top: &Path, others: &[String], forge: &Forge) -> Result<Vec<AuditTarget>> {
    let own = ListedTarget { path: Some(top.into()), ..ListedTarget::default() };
    let listed = [own].into_iter().chain(others.iter().map(|text| ListedTarget::of_text(text))).collect();
    let mut config = Config::default();
    config.targets = Some(listed);
    let targets = targets::resolve(&config, Path::new(""), None, forge)?;
    for target in &targets {
        match &target.origin {
            TargetPlace::Local { path, .. } => _ = repo::canonical(path)?,
            TargetPlace::Unlisted { written, reason } => {
                return Err(advise(format!("cannot search {written}: {reason}"), "check what --to names"));
            }
            TargetPlace::Remote { .. } => {}
        }
    }
    Ok(targets)
}

fn save_all(fixes: &mut [Fix], mut folder: WitnessFolder, workspace: &Workspace) -> Result<()> {
    for fix in fixes.iter_mut().filter(|fix| fix.holds()) {
        fix.witness_file = Some(folder.save(fix)?);
    }
    for fix in fixes.iter().filter(|fix| !fix.holds()) {
        match folder.withdraw(fix)? {
            Some(Withdrawn::Removed(file)) => {
                workspace.note(&format!("Removed {}, whose fix is no longer kept.", file.display()));
            }
            Some(Withdrawn::Left(file)) => {
                workspace.note(&format!("warning: the fix of {} is no longer kept; remove that file", file.display()));
            }
            None => {}
        }
    }
    Ok(())
}

fn witnesses_of(fixes: &[Fix]) -> Vec<Named> {
    let holding = fixes.iter().filter(|fix| fix.holds());
    holding.map(|fix| Named { name: fix.name.clone(), witness: fix.witness.clone() }).collect()
}

impl Mined {
    fn add_findings(&mut self, audit: Audit, targets: &[AuditTarget], workspace: &Workspace) -> Result<()> {
        for finding in audit.findings {
            let fix = self.fixes.iter_mut().find(|fix| fix.name == finding.witness).context("a finding has a fix")?;
            let target = targets.iter().find(|target| target.name == finding.target).context("it has a target")?;
            let needs_fix = finding.status == FindingStatus::New && is_maintained(&finding, &target.origin);
            let Some(shown) = finding.judgement.evidence().filter(|_| needs_fix) else {
                self.set_aside.push(finding);
                continue;
            };
            let file = fix.witness_file.clone().map_or_else(|| keep_for_relay(fix, workspace), Ok)?;
            fix.witness_file = Some(file.clone());
            self.copies.push(LeftoverCopy {
                fix: fix.name.clone(),
                commit: fix.commit.clone(),
                call: shown.case.input().show(&finding.function),
                actual: shown.actual.to_string(),
                expected: shown.case.expectation(),
                command: relay_command(&file, &target.origin),
                repo: target.origin.location(),
                reference: target.origin.reference().map(String::from),
                file: finding.file,
                function: finding.function,
                line: finding.line,
                column: finding.column,
            });
        }
        self.targets = audit.targets;
        Ok(())
    }

    /// Whether no commit ended in an error, and every repository could be searched.
    pub fn is_complete(&self) -> bool {
        !self.commits.passed_over.contains_key(&Reason::Failed)
            && self.targets.iter().all(|target| target.error.is_none())
    }
}

/// Whether it is where the project would make the edit: not a mere caller, a test, build output or another's library.
fn is_maintained(finding: &AuditFinding, place: &TargetPlace) -> bool {
    let is_in_a_library = || match place {
        TargetPlace::Local { path, .. } => Tree::open(path).is_ok_and(|tree| is_vendored(&tree, &finding.file)),
        _ => false,
    };
    !finding.wrapper && !finding.generated && !is_test_path(&finding.file) && !is_in_a_library()
}

/// Without `--out`, the command of a finding still needs a file.
fn keep_for_relay(fix: &Fix, workspace: &Workspace) -> Result<PathBuf> {
    let folder = match &workspace.state {
        Some(folder) => folder.clone(),
        None => state::runs_folder()?.with_file_name("mined").join(&fix.witness.hash()[..8]),
    };
    WitnessFolder::open(&folder)?.save(fix)
}

/// `relay` starts from a checkout's `HEAD`, so an address or another revision must be checked out first.
fn relay_command(witness: &Path, place: &TargetPlace) -> String {
    let checkout = match place {
        TargetPlace::Local { path, reference: None } => path.to_string_lossy(),
        _ => "CHECKOUT".into(),
    };
    checks::show(&["fixrelay", "relay", "--witness", &witness.to_string_lossy(), "--to", &checkout].map(String::from))
}

//! Makes a plan: a worktree in which the checks pass before any edit.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::pin::{Pinned, pin};
use super::{Plan, Terms, Verifier, clean, plan};
use crate::checks::{self, Checks, frozen};
use crate::discover::Probe;
use crate::engine::Engine;
use crate::error::{Advice, Code, advise};
use crate::files;
use crate::process::Finished;
use crate::repo::worktree::{self, Worktree};
use crate::repo::{Entry, Repository};
use crate::state::State;
use crate::syntax::Project;
use crate::witness::{EngineKind, Witness};

#[derive(Clone)]
pub struct Preparation {
    pub checks: Checks,
    /// Files or folders, from the target's folder.
    pub contract_files: Vec<String>,
    /// Copy the original's installed packages.
    pub reuses_packages: bool,
    /// Go on with an earlier plan that has the same terms, rather than make another.
    pub resumes: bool,
}

/// A setup command or a check that fails with nothing edited.
#[derive(Debug, thiserror::Error)]
#[error("before any edit, {}", checks::describe(.0))]
pub struct BaselineFailure(pub Finished);

impl BaselineFailure {
    pub fn advice(&self) -> Advice {
        let hint = "checks must pass in a fresh worktree, which has no git-ignored files; \
            to install or build first, use --setup";
        Advice::new(Code::CheckFailed, self.to_string(), hint)
    }
}

/// Like [`Advice::of`], for an error that may come from [`prepare`].
pub fn advice_of(error: &anyhow::Error) -> Advice {
    error.downcast_ref::<BaselineFailure>().map_or_else(|| Advice::of(error), BaselineFailure::advice)
}

pub fn prepare<'a>(
    state: &State,
    witness: &'a Witness,
    engine: &'a Engine,
    probes: &[Probe],
    preparation: &Preparation,
) -> Result<Verifier<'a>> {
    let pinned = pin(probes)?;
    state.check_outside(&[&pinned.repository])?;
    let contract_files = contract_files(&pinned, preparation)?;
    let Pinned { repository, subfolder, commit, copies, versions } = pinned;
    let terms = Terms { repository, subfolder, commit, copies, checks: preparation.checks.clone(), contract_files };
    // Ids name refs too, so they differ from run to run.
    let ids: Vec<&str> = probes.iter().map(|probe| &*probe.id).collect();
    let key = serde_json::to_string(&(
        state.folder().to_string_lossy(),
        state.created(),
        ids,
        &terms.commit,
        &terms.checks,
        &terms.contract_files,
    ))?;
    for attempt in 0.. {
        let id = plan::hash(format!("{key}{attempt}").as_bytes())[..12].to_owned();
        let folder = state.folder().join("plans").join(&id);
        if plan::is_whole(&folder) && !preparation.resumes {
            continue;
        }
        let lock = plan::lock(state, &id)?;
        if !plan::is_whole(&folder) {
            clean::remove_plan(&folder)?;
            let made = make(id, &folder, terms, preparation).inspect_err(|_| _ = clean::remove_plan(&folder));
            return Verifier::new(made?, witness, engine, versions, lock);
        }
        let earlier = Plan::read(&folder)?;
        if preparation.resumes && earlier.is_sealed() && earlier.worktree().is_ok() {
            return Verifier::new(earlier, witness, engine, versions, lock);
        }
    }
    unreachable!("there is always a free id")
}

fn make(id: String, folder: &Path, terms: Terms, preparation: &Preparation) -> Result<Plan> {
    let mut plan = Plan::new(id, folder, terms, humantime::format_rfc3339_millis(SystemTime::now()).to_string());
    let Terms { repository, commit, checks, .. } = &plan.terms;
    // Written first, so that whatever a kill leaves in the repository can be found.
    files::write_json(&folder.join(clean::ORIGIN), repository)?;
    let original = Repository::open(repository)?;
    let needed: Vec<&str> = plan.terms.copies.iter().flat_map(|copy| &copy.files).map(String::as_str).collect();
    let worktree = Worktree::create(&original, commit, &plan.worktree_path(), &needed)?;
    worktree::keep(repository, &plan.id, commit)?;
    original.copy_submodules(commit, worktree.path())?;
    let uses_node = plan.probes().any(|probe| probe.evidence.engine == EngineKind::Node);
    if preparation.reuses_packages || uses_node {
        worktree::reuse_packages(repository, worktree.path())?;
    }
    let written = || worktree::changes(repository, commit, &worktree.snapshot(&BTreeSet::new())?);
    let passed = |results: Vec<Finished>| match checks::first_failure(&results) {
        Some(failed) => Err(BaselineFailure(failed.clone())),
        None => Ok(results),
    };
    let is_copy = |path: &String| plan.terms.copies.iter().any(|copy| copy.files.contains(path));

    // A file that was committed against its .gitattributes differs as soon as it is checked out.
    let mut byproducts = written()?;
    if let Some(change) = byproducts.iter().find(|change| is_copy(&change.path)) {
        let cause =
            format!("{} is committed with other line endings or filters than .gitattributes asks for", change.path);
        return Err(advise(cause, "run `git add --renormalize .`, commit, and probe again"));
    }
    let mut baseline = passed(checks.set_up(&plan.working_folder())?)?;
    if !baseline.is_empty() {
        // Installing often rewrites a lock file.
        worktree.restore(commit, written()?.iter().filter(|change| !change.is_new).map(|change| &*change.path))?;
    }
    baseline.extend(passed(checks.run(&plan.working_folder())?)?);
    for change in if baseline.is_empty() { Vec::new() } else { written()? } {
        if !change.is_new && !byproducts.contains(&change) && (plan.breach(&change).is_some() || is_copy(&change.path))
        {
            let hint = "a check must not change code, tests or configuration; use --setup to install or build";
            return Err(advise(format!("running the checks changes {}", change.path), hint));
        }
        byproducts.push(change);
    }
    (plan.baseline, plan.byproducts) = (baseline, byproducts.into_iter().map(|change| change.path).collect());
    worktree.note_products()?;
    plan.save()?;
    Ok(plan)
}

/// The user's, and the files that the checks name.
fn contract_files(pinned: &Pinned, preparation: &Preparation) -> Result<Vec<String>> {
    let project = &pinned.versions[0].project;
    let kind = |path: &str| project.tree()?.committed_entry(path);
    let is_copy = |path: &str| pinned.copies.iter().any(|copy| copy.file == path);
    let commands = &preparation.checks.commands;
    if commands.iter().chain(&preparation.checks.setup).any(Vec::is_empty) {
        bail!("a command is empty");
    }
    let manifest = manifest(project, &pinned.subfolder).unwrap_or_default();
    let mut files = frozen::named_by(commands, &pinned.subfolder, &manifest);
    let is_part_of_copy = |path: &String| pinned.copies.iter().any(|copy| copy.files.contains(path));
    files.retain(|path| matches!(kind(path), Some(Entry::File | Entry::Link)) && !is_part_of_copy(path));
    for given in &preparation.contract_files {
        let within =
            Path::new(given).strip_prefix(pinned.repository.join(&pinned.subfolder)).ok().and_then(Path::to_str);
        let path = frozen::from_top(&pinned.subfolder, within.unwrap_or(given)).filter(|path| kind(path).is_some());
        let path = path.ok_or_else(|| {
            advise(format!("the contract file {given} is not committed"), "give its path from the target's folder")
        })?;
        if is_copy(&path) {
            bail!("the contract file {given} contains the code to fix, so it cannot be frozen");
        }
        files.insert(path);
    }
    Ok(files.into_iter().collect())
}

fn manifest(project: &Project, subfolder: &Path) -> Result<serde_json::Value> {
    let path = subfolder.join("package.json");
    files::parse_json(&files::decode(&project.read(path.to_str().context("its name is not text")?)?).0)
}

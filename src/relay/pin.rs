//! Finds the commit that holds just the code that a probe ran. A probe reads the disk, and a plan starts from a commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::PlannedCopy;
use crate::discover::Probe;
use crate::error::{Code, advise};
use crate::lineage::follow;
use crate::proof::{FunctionVersion, project_at, project_of};
use crate::repo::{self, Repository, Tree};
use crate::syntax::{Candidate, Piece, Project};
use crate::witness::Verdict;

pub struct Pinned {
    pub repository: PathBuf,
    pub subfolder: PathBuf,
    pub commit: String,
    pub copies: Vec<PlannedCopy>,
    pub versions: Vec<FunctionVersion>,
}

/// The folder that a copy's plan is for: the probe's target, or the submodule in it that holds the copy.
pub fn repository_of(probe: &Probe) -> PathBuf {
    let path = probe.path();
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != probe.repo);
    folders.find(|folder| folder.join(".git").exists()).unwrap_or(&probe.repo).to_owned()
}

pub fn pin(probes: &[Probe]) -> Result<Pinned> {
    let first = probes
        .first()
        .ok_or_else(|| Code::InvalidRequest.advise("no probe is named", "`fixrelay report` lists the probes"))?;
    let target = repository_of(first);
    for probe in probes {
        check_reproduced(probe)?;
        probe.use_its_packages();
        ensure!(repository_of(probe) == target, "a plan's probes must be in one repository, and {} is not", probe.id);
    }
    let Some(opened) = Repository::find(&repo::canonical(&target)?)? else {
        let cause = format!("{} is a plain folder, and a plan needs a git repository", target.display());
        return Err(Code::Uncommitted.advise(cause, "run `git init` there, commit the files and probe again"));
    };
    let repository = opened.top().to_owned();
    let subfolder = target.strip_prefix(&repository).unwrap_or(Path::new("")).to_owned();
    // What was probed while uncommitted may have been committed since.
    let head = opened.head();
    let mut commits: Vec<String> = first.evidence.commit.iter().cloned().chain(head).collect();
    commits.dedup();
    let on_disk = project_of(Tree::open(&repository)?);
    let mut missing = first;
    for commit in commits {
        let Ok(project) = project_at(&repository, &commit) else { continue };
        let find = |probe| committed(probe, &repository, &project, &on_disk).ok_or(probe);
        match probes.iter().map(find).collect::<Result<Vec<FunctionVersion>, _>>() {
            Ok(versions) => {
                let copies = probes.iter().zip(&versions).map(planned).collect();
                return Ok(Pinned { repository, subfolder, commit, copies, versions });
            }
            Err(probe) => missing = probe,
        }
    }
    let copy = format!("`{}` in {}", missing.function, missing.path().display());
    let is_outside = |piece: &Piece| !missing.repo.join(&piece.file).starts_with(&target);
    if target != missing.repo && missing.evidence.pieces.iter().any(is_outside) {
        let cause = format!("{copy} uses code from outside its submodule, and a plan is for one repository");
        return Err(advise(cause, "make this fix by hand, and check it with `fixrelay probe`"));
    }
    let hint = "a plan starts from a commit: commit or stash the change, then probe again";
    Err(Code::Uncommitted.advise(format!("{copy}, or something that it uses, is uncommitted"), hint))
}

fn check_reproduced(probe: &Probe) -> Result<()> {
    if probe.judgement.verdict == Verdict::Reproduced {
        return Ok(());
    }
    let hint = "`fixrelay report` lists the probes; `fixrelay probe` takes cases of your own with --cases";
    Err(Code::NotReproduced.advise(
        format!(
            "probe {} is {}, and a plan needs a reproduced one, which has the bug",
            probe.id,
            probe.judgement.label()
        ),
        hint,
    ))
}

fn committed(probe: &Probe, top: &Path, project: &Arc<Project>, on_disk: &Arc<Project>) -> Option<FunctionVersion> {
    let (evidence, file) = (&probe.evidence, probe.path().strip_prefix(top).ok()?.to_str()?.to_owned());
    // A tree reads installed packages from the disk, committed or not.
    project.tree()?.committed_entry(&file)?;

    let version =
        |project: &Arc<Project>, candidate: Candidate| FunctionVersion::like(evidence, project.clone(), candidate);
    let as_probed = |project: &Arc<Project>| {
        let candidate = project.relocate(&file, probe.position(), evidence.export.clone(), evidence.instance.clone());
        let found = version(project, candidate.ok()?);
        (found.slice.as_ref().map(|slice| slice.hash()) == evidence.slice_hash).then_some(found)
    };
    if let Some(found) = as_probed(project).filter(|found| found.slice.is_some()) {
        return Some(found);
    }
    // On disk the file may have other line endings, or edits elsewhere that have moved the function.
    let probed = as_probed(on_disk)?;
    let found = version(project, follow(on_disk, &probed.candidate, project).ok()?);
    found.code().lines().eq(probed.code().lines()).then_some(found)
}

fn planned((probe, version): (&Probe, &FunctionVersion)) -> PlannedCopy {
    let file = version.candidate.module.path.clone();
    let pieces = version.slice.iter().flat_map(|slice| &slice.pieces);
    let files: BTreeSet<String> = pieces.map(|piece| piece.file.clone()).chain([file.clone()]).collect();
    let mut probe = probe.clone();
    probe.evidence.instance.clone_from(&version.candidate.instance);
    PlannedCopy { probe, file, position: version.candidate.position(), files }
}

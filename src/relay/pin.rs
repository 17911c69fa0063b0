//! Finds the commit that holds just the code that a probe ran. A probe reads the disk, and a plan starts from a commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::PlannedCopy;
use super::version::{Version, project_at, project_of};
use crate::checks::frozen;
use crate::discover::Probe;
use crate::error::advise;
use crate::lineage::follow;
use crate::repo::{self, Tree};
use crate::syntax::{Candidate, Project};
use crate::witness::Verdict;

pub struct Pinned {
    pub repository: PathBuf,
    pub subfolder: PathBuf,
    pub commit: String,
    pub copies: Vec<PlannedCopy>,
    pub versions: Vec<Version>,
}

pub fn pin(probes: &[Probe]) -> Result<Pinned> {
    let first = probes.first().ok_or_else(|| advise("no probe is named", "`fixrelay report` lists the probes"))?;
    for probe in probes {
        check_reproduced(probe)?;
        ensure!(probe.repo == first.repo, "a plan's probes must be in one repository, and {} is not", probe.id);
    }
    let Some(opened) = repo::find(&repo::canonical(&first.repo)?)? else {
        let cause = format!("{} is a plain folder, and a plan needs a git repository", first.repo.display());
        return Err(advise(cause, "run `git init` there, commit the files and probe again"));
    };
    let repository = repo::top(&opened)?;
    let subfolder = first.repo.strip_prefix(&repository).unwrap_or(Path::new("")).to_owned();
    // What was probed while uncommitted may have been committed since.
    let head = opened.refname_to_id("HEAD").ok().map(|id| id.to_string());
    let mut commits: Vec<String> = first.evidence.commit.iter().cloned().chain(head).collect();
    commits.dedup();
    let on_disk = project_of(Tree::open(&repository)?);
    let mut missing = first;
    for commit in commits {
        let Ok(project) = project_at(&repository, &commit) else { continue };
        let find = |probe| committed(probe, &subfolder, &project, &on_disk).ok_or(probe);
        match probes.iter().map(find).collect::<Result<Vec<Version>, _>>() {
            Ok(versions) => {
                let copies = probes.iter().zip(&versions).map(planned).collect();
                return Ok(Pinned { repository, subfolder, commit, copies, versions });
            }
            Err(probe) => missing = probe,
        }
    }
    Err(advise(
        format!("`{}` in {}, or something that it uses, is uncommitted", missing.function, missing.path().display()),
        "a plan starts from a commit: commit or stash the change, then probe again",
    ))
}

fn check_reproduced(probe: &Probe) -> Result<()> {
    let hint = match probe.judgement.suspected {
        _ if probe.judgement.verdict == Verdict::Reproduced => return Ok(()),
        true => "confirm it first: `fixrelay probe --draft-cases`, then probe with --cases",
        false => "`fixrelay report` lists the probes",
    };
    Err(advise(format!("probe {} is {}, and a plan needs a reproduced one", probe.id, probe.judgement.label()), hint))
}

fn committed(probe: &Probe, subfolder: &Path, project: &Arc<Project>, on_disk: &Arc<Project>) -> Option<Version> {
    let (evidence, file) = (&probe.evidence, frozen::from_top(subfolder, &probe.file)?);
    // A tree reads installed packages from the disk, committed or not.
    let tree = project.tree()?;
    let repository = repo::open(tree.root()).ok()?;
    repo::commit(&repository, tree.commit()?).ok()?.tree().ok()?.get_path(Path::new(&file)).ok()?;

    let version = |project: &Arc<Project>, candidate: Candidate| Version::like(evidence, project.clone(), candidate);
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

fn planned((probe, version): (&Probe, &Version)) -> PlannedCopy {
    let file = version.candidate.module.path.clone();
    let pieces = version.slice.iter().flat_map(|slice| &slice.pieces);
    let files: BTreeSet<String> = pieces.map(|piece| piece.file.clone()).chain([file.clone()]).collect();
    let mut probe = probe.clone();
    probe.evidence.instance.clone_from(&version.candidate.instance);
    PlannedCopy { probe, file, position: version.candidate.position(), files }
}

//! Proves that cases tell the two sides of a fix apart, and pins them with that fix.

mod fix;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};

pub use fix::FixCommits;

use super::{Case, CaseResult, EngineKind, Judge, Judged, License, Source, Version, Witness, validate_cases};
use crate::engine::{Engine, Outcome};
use crate::error::Code;
use crate::files;
use crate::repo::Tree;
use crate::syntax::{Candidate, Project, Snapshot};
use crate::text::contrast;

const LONGEST_VALUE: usize = 200;

/// A function on one side of a fix, in the project of that commit.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub project: &'a Project,
    pub candidate: &'a Candidate,
}

/// Succeeds only if the controls pass before, some regression fails before, and everything passes after.
pub fn prove(engine: &Engine, kind: EngineKind, before: Side, after: Side, mut cases: Vec<Case>) -> Result<Witness> {
    validate_cases(&cases)?;
    let judge = Judge::new(engine, &cases).using(kind, None);
    let (old, new) =
        (judge.judge(before.project, before.candidate, true)?, judge.judge(after.project, after.candidate, true)?);
    check(&old, "before the fix", |result| {
        result.passed || !result.case.is_control() && result.actual.stop().is_none()
    })?;
    check(&new, "after the fix", |result| result.passed)?;
    if old.judgement.cases.iter().all(|result| result.passed) {
        let regressions = old.judgement.cases.iter().filter(|result| !result.case.is_control());
        let passes: Vec<String> = regressions.take(5).map(describe).collect();
        let hint = "a regression must fail on the commit before the fix; check the revisions and the cases";
        return Err(Code::NoWitness.advise(format!("no regression fails before the fix: {}", passes.join("; ")), hint));
    }
    for (case, result) in cases.iter_mut().zip(&old.judgement.cases) {
        case.buggy = (!case.is_control()).then(|| result.actual.clone());
    }

    let (pinned_before, pinned_after) = (pin(before, &old)?, pin(after, &new)?);
    let tree = after.project.tree().context("a fix is captured from a repository")?;
    let source = Source {
        repo: Some(tree.root().to_owned()),
        engine: kind,
        ran: old.ran,
        diff: diff(before, after, [&pinned_before, &pinned_after]),
        license: license(tree),
        before: pinned_before,
        after: pinned_after,
    };
    Ok(Witness { source: Some(source), ..Witness::of_cases(cases) })
}

fn check(judged: &Judged, when: &str, is_fine: impl Fn(&CaseResult) -> bool) -> Result<()> {
    if let Some(varied) = judged.judgement.reason.as_ref().filter(|_| judged.judgement.varied) {
        return Err(Code::NoWitness
            .advise(format!("{when}, {varied}"), "choose cases whose result does not depend on chance or the clock"));
    }
    let Some(result) = judged.judgement.cases.iter().find(|result| !is_fine(result)) else { return Ok(()) };
    let hint = match (&result.actual, result.case.is_control()) {
        (Outcome::Stopped { .. }, _) => {
            "try --engine node, which runs the whole module in Node, or raise a limit such as --timeout-ms"
        }
        (_, true) => "a control must pass on both commits; correct it, or make it a regression",
        (_, false) => "a regression must expect what the fixed function gives",
    };
    Err(Code::NoWitness.advise(format!("a case fails {when}: {}", describe(result)), hint))
}

fn describe(CaseResult { case, actual, .. }: &CaseResult) -> String {
    let kind = if case.is_control() { "control" } else { "regression" };
    let [expected, actual] = contrast(&case.expectation(), &actual.to_string(), LONGEST_VALUE);
    format!("{kind} `{}` with {}: expected {expected}, actual {actual}", case.id, case.input())
}

fn pin(side: Side, judged: &Judged) -> Result<Version> {
    let file = &side.candidate.module.path;
    let snapshot = match &judged.slice {
        Some(slice) => side.project.snapshot(file, slice)?,
        None => Snapshot { files: [(file.clone(), side.candidate.module.text.clone())].into(), imports: Vec::new() },
    };
    let instance = judged.slice.as_ref().and_then(|slice| slice.instance.clone());
    let commit = side.project.tree().and_then(|tree| tree.commit()).unwrap_or_default();
    Ok(Version::pin(commit, &Candidate { instance, ..side.candidate.clone() }, snapshot))
}

fn diff(before: Side, after: Side, pinned: [&Version; 2]) -> String {
    let paths: BTreeSet<&String> = pinned.iter().flat_map(|version| version.snapshot.files.keys()).collect();
    let text = |side: Side, path: &str| side.project.read(path).ok().map(|bytes| files::decode(&bytes).0.into_owned());
    let diff_of = |path: &String| {
        // A moved file is shown as changed, under its new name.
        let old_path = if *path == pinned[1].file { &pinned[0].file } else { path };
        let is_left_behind = *path == pinned[0].file && *path != pinned[1].file;
        let new = text(after, path).filter(|_| !is_left_behind)?;
        Some(crate::diff::unified(Path::new(path), text(before, old_path).as_deref(), &new))
    };
    paths.into_iter().filter_map(diff_of).collect()
}

fn license(tree: &Tree) -> Option<License> {
    let is_license = |file: &&str| {
        let stem = file.split(['.', '-', '_']).next().unwrap_or_default().to_uppercase();
        !file.contains('/') && matches!(&*stem, "LICENSE" | "LICENCE" | "COPYING" | "UNLICENSE")
    };
    let file = tree.committed_files().ok()?.into_iter().find(is_license)?;
    Some(License { file: file.into(), text: tree.read_text(file).ok()? })
}

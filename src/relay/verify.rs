//! Decides whether a plan's worktree holds a fix. What is judged is a snapshot, so it is just what the patch holds.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Plan, Status, Verification, plan};
use crate::checks::{self, frozen};
use crate::engine::Engine;
use crate::error::Code;
use crate::proof::{CopyResult, FunctionVersion, Goal, Objections, Prover, project_at};
use crate::repo::worktree::{self, ChangedPath};
use crate::state::State;
use crate::syntax::{Project, is_source_path};
use crate::witness::Witness;
use crate::witness::dialect::Study;

const MOST_COUNTEREXAMPLES: usize = 100;

/// A plan that no other command can use until this is dropped.
pub struct Verifier<'a> {
    pub plan: Plan,
    pub(super) witness: &'a Witness,
    /// The copies in the plan's commit.
    pub(super) originals: Vec<FunctionVersion>,
    engine: &'a Engine,
    source: Option<[FunctionVersion; 2]>,
    study: Study<'a>,
    /// The snapshot that was read last; a large file is parsed once.
    latest: (String, Arc<Project>),
    /// By snapshot and copy.
    trials: FxHashMap<(String, usize), CopyResult>,
    /// What each snapshot does apart from fixing the copies.
    side_effects: FxHashMap<String, Objections>,
    _lock: File,
}

impl<'a> Verifier<'a> {
    /// Waits for any other command that is using the plan. `engine` should have the limits of its probe.
    pub fn open(state: &State, witness: &'a Witness, engine: &'a Engine, id: &str) -> Result<Verifier<'a>> {
        let lock = plan::lock(state, id)?;
        let plan = Plan::load(state, id)?;
        if !plan.is_sealed() {
            let cause = format!("the checks or cases in {} were changed", plan.folder().join("plan.json").display());
            return Err(Code::Tampered.advise(cause, "prepare a new plan"));
        }
        plan.worktree()?;
        plan.terms.copies.iter().for_each(|copy| copy.probe.use_its_packages());
        let project = project_at(&plan.packages_folder(), &plan.terms.commit)?;
        let original = |copy: &super::PlannedCopy| {
            Ok(FunctionVersion::like(&copy.probe.evidence, project.clone(), copy.candidate(&project)?))
        };
        let originals = plan.terms.copies.iter().map(original).collect::<Result<_>>()?;
        Verifier::new(plan, witness, engine, originals, lock)
    }

    pub(super) fn new(
        plan: Plan,
        witness: &'a Witness,
        engine: &'a Engine,
        originals: Vec<FunctionVersion>,
        lock: File,
    ) -> Result<Self> {
        let source = witness.source.as_ref().map(FunctionVersion::of_source).transpose()?;
        let latest = (plan.terms.commit.clone(), originals[0].project.clone());
        let (trials, side_effects) = Default::default();
        let mut verifier = Verifier {
            plan,
            witness,
            originals,
            engine,
            source,
            study: Study::new(witness),
            latest,
            trials,
            side_effects,
            _lock: lock,
        };
        if let Some(snapshot) = verifier.plan.moving_to.clone() {
            verifier.move_to(&snapshot)?;
        }
        Ok(verifier)
    }

    /// Verifies the worktree as it is, and stores the result and the patch.
    pub fn verify(&mut self) -> Result<&Verification> {
        let mut verification = self.examine()?;
        let mut rewritten = self.written_by_checks(&verification)?;
        if !rewritten.is_empty() {
            // A build or a formatter settles after one run. What it wrote is then judged with the rest.
            verification = self.examine()?;
            rewritten = self.written_by_checks(&verification)?;
        }
        verification.failures.extend(rewritten.iter().map(|path| format!("the checks keep changing {path}")));

        let plan = &mut self.plan;
        let (repository, base) = (&plan.terms.repository, &plan.terms.commit);
        worktree::keep(repository, &plan.id, &verification.snapshot)?;
        verification.patch_hash =
            plan::hash(&worktree::write_patch(repository, base, &verification.snapshot, &plan.patch_path())?);
        let examples =
            verification.copies.iter().flat_map(|copy| &copy.generated).flat_map(|generated| &generated.examples);
        for example in examples.filter(|example| example.finding.fails()) {
            let is_new = example.input.is_plain() && !plan.counterexamples.contains(&example.input.args);
            if is_new && plan.counterexamples.len() < MOST_COUNTEREXAMPLES {
                plan.counterexamples.push(example.input.args.clone());
            }
        }
        plan.verification = Some(verification);
        plan.save()?;
        Ok(plan.verification.as_ref().expect("it was just set"))
    }

    fn examine(&mut self) -> Result<Verification> {
        let snapshot = self.plan.snapshot()?;
        let changes = self.changes(&self.plan.terms.commit, &snapshot)?;
        let mut verification = Verification {
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            breaches: changes.iter().filter_map(|change| self.plan.breach(change)).collect(),
            changed_files: changes.into_iter().map(|change| change.path).collect(),
            snapshot,
            ..Verification::default()
        };
        if !verification.breaches.is_empty() {
            return Ok(verification);
        }
        if verification.changed_files.is_empty() {
            verification.failures.push("nothing is edited in the worktree".into());
        }
        let mut objections = Objections::default();
        for index in 0..self.originals.len() {
            let result = self.try_copy(&verification.snapshot, index)?;
            let copy = &self.plan.terms.copies[index];
            let name = format!("{}:{} {}", copy.file, copy.position, copy.probe.function);
            objections.add(result.objections.clone().about(&name));
            verification.copies.push(result);
        }
        if objections.failures.is_empty() {
            objections.add(self.try_rest(&verification.snapshot)?);
        }
        verification.failures.extend(objections.failures);
        verification.doubts = objections.doubts;
        if verification.failures.is_empty() {
            verification.checks = self.plan.terms.checks.run(&self.plan.working_folder())?;
            let failed = checks::first_failure(&verification.checks);
            verification.failures.extend(failed.map(|failed| format!("the check {}", checks::describe(failed))));
        }
        Ok(verification)
    }

    /// The files of the snapshot that passing checks changed. Files that checks made are noted as byproducts.
    fn written_by_checks(&mut self, verification: &Verification) -> Result<Vec<String>> {
        if verification.checks.is_empty() {
            return Ok(Vec::new());
        }
        let changes = self.changes(&verification.snapshot, &self.plan.snapshot()?)?;
        let (made, changed): (Vec<ChangedPath>, Vec<ChangedPath>) =
            changes.into_iter().partition(|change| change.is_new);
        self.plan.byproducts.extend(made.into_iter().map(|change| change.path));
        if verification.status() == Status::Failed {
            return Ok(Vec::new());
        }
        Ok(changed.into_iter().map(|change| change.path).collect())
    }

    /// The proof for one copy in any snapshot.
    pub(super) fn try_copy(&mut self, snapshot: &str, index: usize) -> Result<CopyResult> {
        let key = (snapshot.to_owned(), index);
        if !self.trials.contains_key(&key) {
            let project = self.project(snapshot)?;
            let result = self.prover().prove_copy(&self.goal(index), &project)?;
            self.trials.insert(key.clone(), result);
        }
        Ok(self.trials[&key].clone())
    }

    /// The proof for all else that a snapshot changes.
    pub(super) fn try_rest(&mut self, snapshot: &str) -> Result<Objections> {
        if !self.side_effects.contains_key(snapshot) {
            let project = self.project(snapshot)?;
            let changes = self.changes(&self.plan.terms.commit, snapshot)?;
            let paths: Vec<String> = changes.into_iter().map(|change| change.path).collect();
            let goals: Vec<Goal> = (0..self.originals.len()).map(|index| self.goal(index)).collect();
            let objections = self.prover().examine_rest(&goals, &project, &paths)?;
            self.side_effects.insert(snapshot.into(), objections);
        }
        Ok(self.side_effects[snapshot].clone())
    }

    pub(super) fn prover(&self) -> Prover<'_> {
        Prover {
            engine: self.engine,
            source: self.source.as_ref(),
            study: Some(&self.study),
            counterexamples: &self.plan.counterexamples,
        }
    }

    pub(super) fn goal(&self, index: usize) -> Goal<'_> {
        let probe = &self.plan.terms.copies[index].probe;
        let has_own_cases = probe.judgement.own_terms.is_some();
        Goal { probe_id: &probe.id, original: &self.originals[index], cases: probe.cases(), has_own_cases }
    }

    pub(super) fn project(&mut self, snapshot: &str) -> Result<Arc<Project>> {
        if snapshot == self.plan.terms.commit {
            return Ok(self.originals[0].project.clone());
        }
        if self.latest.0 != snapshot {
            self.latest = (snapshot.into(), project_at(&self.plan.packages_folder(), snapshot)?);
        }
        Ok(self.latest.1.clone())
    }

    /// Brings the worktree to a snapshot. What it held stays under a ref, and a kill only puts the move off.
    pub fn move_to(&mut self, snapshot: &str) -> Result<()> {
        let current = self.plan.snapshot()?;
        for commit in [&*current, snapshot].into_iter().filter(|commit| *commit != self.plan.terms.commit) {
            worktree::keep(&self.plan.terms.repository, &self.plan.id, commit)?;
        }
        self.plan.moving_to = Some(snapshot.into());
        self.plan.save()?;
        let changes = self.changes(&current, snapshot)?;
        self.plan.worktree()?.restore(snapshot, changes.iter().map(|change| &*change.path))?;
        self.plan.moving_to = None;
        self.plan.save()
    }

    fn changes(&self, from: &str, to: &str) -> Result<Vec<ChangedPath>> {
        worktree::changes(&self.plan.terms.repository, from, to)
    }
}

impl Plan {
    /// Why this change is not allowed, if it is not.
    pub(super) fn breach(&self, change: &ChangedPath) -> Option<String> {
        let path = &change.path;
        let is_contract = self.terms.contract_files.iter().any(|frozen| Path::new(path).starts_with(frozen));
        let mut copies = self.terms.copies.iter();
        // The copy may lie in a frozen folder. Its helpers may too, unless the user froze them.
        let what = match is_contract {
            true => Some("a file that the checks rely on").filter(|_| copies.all(|copy| copy.file != *path)),
            false => frozen::breach(change)
                .filter(|_| !is_source_path(path) || copies.all(|copy| !copy.files.contains(path))),
        };
        what.map(|what| format!("{path} is frozen, because it is {what}, but it was changed"))
    }

    /// Whose installed packages the copies import: the original's, which no adapter can edit, unless setup made others.
    pub(super) fn packages_folder(&self) -> std::path::PathBuf {
        if self.terms.checks.setup.is_empty() { self.terms.repository.clone() } else { self.worktree_path() }
    }
}

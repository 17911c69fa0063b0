//! Decides whether a witness shows a bug and whether a fix mends it. All code runs in isolates.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Autofix, Fix, guard};
use crate::edit::Patch;
use crate::lineage::{self, follow};
use crate::proof::{Difference, FunctionVersion, Goal, Objections, Prover, broken_files, difference};
use crate::repo::{Repository, Scratch, Tree};
use crate::syntax::{Candidate, Import, Project, Reach, Selector};
use crate::text::gives;
use crate::witness::{Case, Judge, Judgement, Kind, validate_cases};

const MOST_CASES: usize = 40;

/// A bug, stated as calls of one function.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    file: String,
    /// Its name, exported or not; a dotted path such as `Cart.total`; or else the line where it starts.
    function: String,
    /// At least one control and one regression.
    cases: Vec<StatedCall>,
}

// Strict schemas cannot say "any value", so values are asked for as JSON text. Plain values are taken too.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
struct StatedCall {
    kind: Kind,
    /// The arguments as a JSON array, such as ["a", 1]. Write undefined as {"$js": "undefined"}, and NaN likewise.
    #[schemars(with = "String")]
    args: Value,
    /// The right result as JSON, so a string has its quotes.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    expected: Value,
    /// In place of `expected`, the name of the error that it should throw.
    #[serde(default)]
    throws: Option<String>,
}

/// A fix that the guard allows, and that the proof holds no failure against. It has no source, so it is never verified.
pub struct Accepted {
    pub patch: Patch,
    /// The witness's function, and its cases as they ran on the unfixed code.
    pub witness: Option<(Candidate, Judgement)>,
    /// What a person has to judge.
    pub doubts: Vec<String>,
}

/// A copy of the project in which fixes are tried. No command is ever run in it but git.
pub struct Bench<'a> {
    autofix: &'a Autofix<'a>,
    scratch: Scratch,
    before: Arc<Project>,
}

impl Claim {
    fn cases(&self) -> Result<Vec<Case>> {
        anyhow::ensure!(self.cases.len() <= MOST_CASES, "give at most {MOST_CASES} cases");
        let decoded =
            |value: &Value| value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value.clone());
        let case = |(number, call): (u32, &StatedCall)| {
            let Value::Array(args) = decoded(&call.args) else { bail!("`args` of case {number} is not a JSON array") };
            let throws = call.throws.clone().filter(|name| !name.is_empty());
            let expected = throws.is_none().then(|| decoded(&call.expected));
            Ok(Case { expected, throws, ..Case::new(number.to_string(), call.kind, args.into()) })
        };
        let cases = (1..).zip(&self.cases).map(case).collect::<Result<Vec<_>>>()?;
        validate_cases(&cases)?;
        Ok(cases)
    }

    fn locate(&self, project: &Project) -> Result<Candidate> {
        // An error may quote the file, and a path could lead anywhere.
        let file = self.file.trim_start_matches("./");
        let tree = project.tree().context("a bench has a tree")?;
        if !tree.listing()?.sources.iter().any(|source| source.path == file)
            || Repository::open(tree.root())?.hides(file.as_ref())
        {
            bail!("{file} is not one of the project's JavaScript or TypeScript files");
        }
        project.locate(file, &Selector::split(&format!("{file}:{}", self.function))?.1)
    }
}

impl<'a> Bench<'a> {
    pub fn new(autofix: &'a Autofix, commit: Option<&str>) -> Result<Bench<'a>> {
        let scratch = Scratch::with_history(&autofix.checkout, commit)?;
        // A link will do, since isolates cannot write.
        let (packages, link) = (autofix.checkout.join("node_modules"), scratch.root.join("node_modules"));
        if packages.is_dir() && link.symlink_metadata().is_err() {
            std::os::unix::fs::symlink(packages, link)?;
        }
        Ok(Bench { autofix, before: Arc::new(Project::new(Tree::at(&scratch.root, "HEAD")?)), scratch })
    }

    pub fn root(&self) -> &Path {
        &self.scratch.root
    }

    /// Runs a witness on the unfixed code, and describes the regressions that fail.
    pub fn see_fail(&self, claim: &Claim) -> Result<String> {
        let (cases, candidate) = (claim.cases()?, claim.locate(&self.before)?);
        let judgement = self.run(&cases, &self.before, &candidate)?;
        let mut failures = Vec::new();
        for result in judgement.cases.iter().filter(|result| !result.passed) {
            let call = result.case.input().show(&candidate.name());
            let failure = format!("{call} {}, not {}", gives(&result.actual.to_string()), result.case.expectation());
            if result.actual.stop().is_some() {
                bail!("{call} cannot be run on its own: {}", result.actual);
            } else if result.case.is_control() {
                bail!("a control must pass before the fix, but {failure}");
            }
            failures.push(failure);
        }
        if judgement.varied {
            bail!("{}", judgement.reason.unwrap_or_default());
        }
        anyhow::ensure!(!failures.is_empty(), "every regression passes on the unfixed code");
        Ok(failures.join("; "))
    }

    /// Leaves the files as they were. An error is worded for the model.
    pub fn accept(&self, fix: &Fix, claim: Option<&Claim>) -> Result<Accepted> {
        let patch = guard::plan(self.root(), &fix.edits, &self.autofix.settings.protect)?;
        patch.apply()?;
        let objections = self.judge(fix, &patch, claim);
        patch.undo()?;
        let Objections { failures, doubts } = objections?;
        anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n"));
        let run = |claim: &Claim| {
            let candidate = claim.locate(&self.before)?;
            self.run(&claim.cases()?, &self.before, &candidate).map(|judgement| (candidate, judgement))
        };
        Ok(Accepted { witness: claim.map(run).transpose()?, patch, doubts })
    }

    fn judge(&self, fix: &Fix, patch: &Patch, claim: Option<&Claim>) -> Result<Objections> {
        let after = Arc::new(Project::new(Tree::open(self.root())?));
        let paths: Vec<String> = patch.files.iter().map(|change| change.path.to_string_lossy().into()).collect();
        let mut objections = broken_files(&self.before, &after, &paths);
        if !objections.failures.is_empty() {
            return Ok(objections);
        }
        let mut changes = lineage::between(&self.before, &after)?;
        let Some(claim) = claim else {
            for change in &changes {
                let name = change.after.name();
                match difference(self.autofix.engine, [&self.before, &after], change)? {
                    Difference::NotSeen => {}
                    Difference::CannotTell(_) => {
                        objections.doubts.push(format!("`{name}` is changed, and was not run"))
                    }
                    Difference::Seen(calls, _) => {
                        self.refuse_secret_module(&after, &change.after)?;
                        let (call, file) = (&calls[0].call, &change.after.module.path);
                        bail!("a call shows this change, so state a `witness` for it: {call} in {file}");
                    }
                }
            }
            if !changes.is_empty() && fix.no_witness.is_none() {
                bail!(
                    "the edits change a function: state a `witness`, or say in `noWitness` why no call can show the bug"
                );
            }
            return Ok(objections);
        };

        let (old, cases) = (claim.locate(&self.before)?, claim.cases()?);
        let new = follow(&self.before, &old, &after)?;
        self.run(&cases, &after, &new)?;
        // The proof runs the other changed functions, apart from callers.
        changes.retain(|change| !change.uses(&new));
        changes.iter().try_for_each(|change| self.refuse_secret_module(&after, &change.after))?;
        let slice = old.slice(&self.before, Reach::Full).ok();
        let original = FunctionVersion::isolated(self.before.clone(), old, slice);
        let prover = Prover { engine: self.autofix.engine, source: None, study: None, counterexamples: &[] };
        prover.prove(Goal { probe_id: "", original: &original, cases, has_own_cases: false }, &after, &paths)
    }

    /// A function's whole module runs, if its slice will not load.
    fn refuse_secret_module(&self, project: &Project, function: &Candidate) -> Result<()> {
        let mut imports = Vec::new();
        _ = function.slice_noting(project, Reach::Module, &mut imports);
        self.refuse_secrets(function, &imports)
    }

    fn run(&self, cases: &[Case], project: &Project, candidate: &Candidate) -> Result<Judgement> {
        let judged = Judge::new(self.autofix.engine, cases).judge(project, candidate, true)?;
        self.refuse_secrets(candidate, &judged.imports)?;
        Ok(judged.judgement)
    }

    /// Refuses a function that imports a secret file, since the model is told what it returns.
    fn refuse_secrets(&self, candidate: &Candidate, imports: &[Import]) -> Result<()> {
        let repository = Repository::open(self.root())?;
        let mut paths = imports.iter().filter_map(|import| import.path.as_deref());
        match paths.find(|path| !path.contains("node_modules/") && repository.hides(path.as_ref())) {
            Some(path) => bail!("{} needs {path}, which is secret or ignored", candidate.name()),
            None => Ok(()),
        }
    }
}

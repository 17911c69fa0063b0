//! Runs the witness on one function.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::discover::{Probe, Query};
use crate::error::{Code, advise};
use crate::repo::{self, Tree};
use crate::state::State;
use crate::syntax::{Project, Scorer, Selector};
use crate::witness::dialect::draft_cases;
use crate::witness::{Case, EngineKind, Judge, Witness, validate_cases};

/// Run the witness's cases on one function, and show each result
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// FILE:NAME or FILE:LINE[:COLUMN]; in JSON, the file alone
    pub file: Option<String>,
    /// The repository that the file's path starts from [default: the one that the file is in]
    pub repo: Option<PathBuf>,
    /// Read the file from this revision instead of from disk
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// An export, `default`, a private function's name or a dotted path
    pub export_name: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// Use a witness file instead of the run's witness
    pub witness: Option<PathBuf>,
    /// Run the cases in this file instead of the witness's
    pub cases_file: Option<PathBuf>,
    /// Run these cases instead of the witness's
    pub cases: Option<Vec<Case>>,
    /// Print a witness for you to edit, whose cases hold this function's own results
    pub draft_cases: bool,
    /// A JavaScript function that adapts arguments and result, such as '(fn, a, b) => fn(b, a).text'
    pub map: Option<String>,
    /// What runs the cases [default: v8]
    pub engine: Option<EngineKind>,
    pub limits: LimitOptions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Probed {
    Recorded(Box<Probe>),
    /// The answer to `draft_cases`, which records nothing.
    Draft(Box<Witness>),
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Probed> {
    let engine = request.limits.engine()?;
    let (file, selector) = request.function()?;
    let (mut tree, file) = request.tree_with(file)?;
    tree.file_limit = request.limits.file_limit();
    let project = Project::new(tree);
    let candidate = project.locate(&file, &selector)?;

    let own_cases = match &request.cases_file {
        Some(file) => Some(Witness::load(file)?.cases),
        None => request.cases.clone(),
    };
    if let Some(cases) = &own_cases {
        validate_cases(cases)?;
    }
    let (state, witness) = match &own_cases {
        // Cases of one's own are enough to probe with.
        Some(cases) if request.witness.is_none() && workspace.state.is_none() && State::latest()?.is_none() => {
            let witness = Witness::of_cases(cases.clone());
            (State::for_witness(None, &witness)?, witness)
        }
        _ => workspace.open_run(request.witness.as_deref())?,
    };
    let tree = project.tree().expect("it was made from one");
    if tree.commit().is_some() {
        state.check_outside(&[tree.root()])?;
    }
    let cases = own_cases.clone().map(|cases| with_known_symptoms(cases, &witness));
    let (query, module) = (Query::new(&witness), &candidate.module);
    let mut judge = Judge::new(&engine, cases.as_ref().unwrap_or(&witness.cases))
        .using(request.engine.unwrap_or_default(), request.map.as_deref());
    judge.check_mapping()?;
    // The user's cases are the last word.
    if cases.is_none() {
        judge = judge.in_own_terms(&query.study);
    }

    let scorer = &mut Scorer::default();
    let score = query.score(module, &candidate.target, scorer);
    let resembles = query.resembles(module, &candidate.target, scorer);
    let judged = judge.judge(&project, &candidate, resembles)?;
    let mut probe = Probe::new(&candidate, candidate.position(), score, &judge, judged)?.placed(tree, &module.path);
    probe.evidence.cases_overridden = own_cases.is_some();
    if request.draft_cases {
        return Ok(Probed::Draft(draft(&probe, &witness)?.into()));
    }
    state.record(std::slice::from_ref(&probe), None)?;
    Ok(Probed::Recorded(probe.into()))
}

impl Request {
    fn function(&self) -> Result<(&str, Selector)> {
        let file = self.file.as_deref().ok_or_else(|| {
            Code::InvalidRequest.advise("no function is named", "write FILE:NAME or FILE:LINE[:COLUMN]")
        })?;
        match (&self.export_name, self.line, self.column) {
            (None, None, None) => Selector::split(file),
            (Some(name), None, None) => Ok((file, Selector::Name(name.clone()))),
            (None, Some(line), column) => Ok((file, Selector::At { line, column })),
            _ => Err(Code::InvalidRequest.advise(
                "the request names the function in two ways, or by a column alone",
                "give `exportName`, or `line` and `column`",
            )),
        }
    }

    /// The tree to read, and the file's path in it.
    fn tree_with(&self, file: &str) -> Result<(Tree, String)> {
        let (root, path) = match &self.repo {
            Some(repo) => repo::canonical(repo).map(|root| (root.clone(), root.join(file)))?,
            None if self.revision.is_some() => {
                (repo::Repository::open(Path::new("."))?.top().to_owned(), std::path::absolute(file)?)
            }
            None => repo::canonical(Path::new(file)).and_then(|path| Ok((repo::root_of(&path)?, path)))?,
        };
        let tree = self.revision.as_ref().map_or_else(|| Tree::open(&root), |revision| Tree::at(&root, revision))?;
        let file = tree.canonical(&path).ok().and_then(|path| tree.relative(&path)).unwrap_or_else(|| file.into());
        Ok((tree, file))
    }
}

/// A case that the witness has too keeps the record of what the buggy source gave.
fn with_known_symptoms(mut cases: Vec<Case>, witness: &Witness) -> Vec<Case> {
    for case in
        cases.iter_mut().filter(|case| case.buggy.is_none() && case.not_matching.is_none() && !case.is_control())
    {
        case.buggy =
            witness.cases.iter().find(|known| known.input() == case.input()).and_then(|known| known.buggy.clone());
    }
    cases
}

fn draft(probe: &Probe, witness: &Witness) -> Result<Witness> {
    let cases = draft_cases(&probe.judgement.cases);
    if !cases.iter().any(Case::is_control) {
        let reason = probe.judgement.reason.as_deref().unwrap_or_default();
        return Err(advise(
            format!(
                "the function ran on none of the control cases, so there are no results to draft cases from: {reason}"
            ),
            "try --engine node or --map",
        ));
    }
    Ok(Witness { instruction: witness.instruction.clone(), generated: true, ..Witness::of_cases(cases) })
}

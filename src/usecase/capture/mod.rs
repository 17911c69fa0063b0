//! Turns a fix, from commits or from two versions of a package, into a witness, and starts a run with it.

mod attack;
mod choose;
mod package;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::engine::Engine;
use crate::error::{Code, advise};
use crate::packages::published::Upgrade;
use crate::repo::Repository;
use crate::state::State;
use crate::witness::capture::FixCommits;
use crate::witness::synthesis::DEFAULT_BUDGET;
use crate::witness::{Case, EngineKind, Witness, validate_cases};
use crate::{files, process};

/// Turn a fix, from a commit or an npm package, into a witness: test cases that tell the buggy function from the fixed one
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The fix: a commit, compared with its first parent; a range such as A..B; or npm:NAME@OLD..NEW [default: HEAD]
    pub after: Option<String>,
    /// The revision before the fix [default: the first parent of `after`]
    pub before: Option<String>,
    /// The repository with the fix [default: .]
    pub source: Option<PathBuf>,
    /// The fixed function, as FILE:NAME or FILE:LINE[:COLUMN] [default: the one whose behaviour changed]
    pub function: Option<String>,
    /// The fixed function's file
    pub entry: Option<String>,
    /// An export, `default`, a private function's name or a dotted path
    pub export_name: Option<String>,
    /// What the fix does, in words. For a package, give the advisory's title [default: the commit's subject]
    pub instruction: Option<String>,
    /// Use the cases in this file, a witness or a list, instead of generating them
    pub cases_file: Option<PathBuf>,
    /// Use these cases instead of generating them
    pub cases: Option<Vec<Case>>,
    /// Also write a portable witness, for --witness
    pub out: Option<PathBuf>,
    /// The same seed generates the same cases [default: 0]
    pub seed: Option<u64>,
    /// How long to look for a difference before giving up [default: 5s]
    pub budget: Option<String>,
    /// What runs the cases [default: v8]
    pub engine: Option<EngineKind>,
    pub limits: LimitOptions,
}

#[derive(Serialize)]
pub struct Captured {
    /// The new run's folder.
    pub state: PathBuf,
    /// The repository, or `npm:NAME`.
    pub source: PathBuf,
    /// The commits, or each NAME@VERSION.
    pub before: String,
    pub after: String,
    /// The two together, for people.
    #[serde(skip)]
    pub range: String,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub instruction: String,
    pub generated: bool,
    #[serde(flatten)]
    pub notes: Notes,
    pub out: Option<PathBuf>,
    pub cases: Vec<Case>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    /// How many inputs the search ran; `None` if the cases were given.
    pub inputs: Option<usize>,
    /// Why some of them could not be run.
    pub inputs_not_run: Option<String>,
    /// Why the regressions may show no bug.
    pub doubt: Option<String>,
    /// Both lists spell functions as a request's `function` does.
    pub callers: Vec<String>,
    pub untried: Vec<String>,
    /// The changed files that could not be parsed, each with why.
    pub unparsed: Vec<String>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<Captured> {
    capture(request, workspace, &request.limits.engine()?, &[])
}

/// The run's folder must lie outside the source and `other_repos`. An error leaves nothing behind.
pub(super) fn capture(
    request: &Request,
    workspace: &Workspace,
    engine: &Engine,
    other_repos: &[&Path],
) -> Result<Captured> {
    let given = request.given_cases()?;
    let budget = match &request.budget {
        Some(text) => process::parse_timeout("the budget", text)?,
        None => DEFAULT_BUDGET,
    };
    if let Some(out) = &request.out {
        check_replaceable(out)?;
    }
    let upgrade = request.upgrade()?;
    let history = upgrade.as_ref().map(|upgrade| package::download(upgrade, request, workspace)).transpose()?;
    let (before, after) = (request.before.as_deref(), request.after.as_deref());
    let fix = match &history {
        Some(history) => package::open(history, request, workspace)?,
        None => FixCommits::open(request.source_folder(), before, after, request.limits.file_limit())
            .map_err(|error| package::with_hint(error, after.unwrap_or_default()))?,
    };
    let folder = State::new_folder(workspace.state.as_deref(), &[&[fix.root.as_path()], other_repos].concat())?;

    let cases = given.as_ref().map(|given| &given.cases[..]);
    let chooser = choose::Chooser { request, user: &*workspace.user, engine, fix: &fix, budget, cases };
    let (mut witness, notes) = if upgrade.is_some() { attack::witness(&chooser)? } else { chooser.witness()? };
    witness.generated = given.as_ref().is_none_or(|given| given.generated);
    let given_instruction = given.map(|given| given.instruction).filter(|text| !text.is_empty());
    witness.instruction = request.instruction.clone().or(given_instruction).unwrap_or(fix.subject.clone());
    if let Some((upgrade, source)) = upgrade.as_ref().zip(witness.source.as_mut()) {
        // The repository is temporary, and its commits are nobody else's.
        source.repo = None;
        [source.before.commit, source.after.commit] = upgrade.releases();
    }
    if let Some(out) = &request.out {
        let mut portable = witness.clone();
        if let Some(source) = &mut portable.source {
            source.repo = None;
        }
        files::write_json(out, &portable)?;
    }
    let state = State::create(folder, &witness)?;
    let source = witness.source.context("a captured witness has a source")?;
    Ok(Captured {
        state: state.folder().into(),
        range: fix.name(),
        source: upgrade.map_or(source.repo.unwrap_or(fix.root), |upgrade| format!("npm:{}", upgrade.name).into()),
        before: source.before.commit,
        after: source.after.commit,
        file: source.after.file,
        function: source.after.function,
        line: source.after.line,
        column: source.after.column,
        instruction: witness.instruction,
        generated: witness.generated,
        notes,
        out: request.out.clone(),
        cases: witness.cases,
    })
}

impl Request {
    pub(super) fn source_folder(&self) -> &Path {
        self.source.as_deref().unwrap_or(Path::new("."))
    }

    /// Whether capturing would give this witness again.
    pub(super) fn names_fix_of(&self, witness: &Witness) -> bool {
        let Some(source) = &witness.source else { return false };
        let named = self.function.as_ref().or(self.export_name.as_ref());
        let has_cases = self.cases.is_some() || self.cases_file.is_some();
        if has_cases || named.is_some_and(|name| !name.ends_with(&source.after.function)) {
            return false;
        }
        if let Ok(Some(upgrade)) = self.upgrade() {
            return upgrade.releases() == [&*source.before.commit, &*source.after.commit];
        }
        let Ok(repository) = Repository::open(self.source_folder()) else { return false };
        let revision = self.after.as_deref().and_then(|range| range.rsplit("..").next()).unwrap_or("HEAD");
        repository.commit(revision).is_ok_and(|commit| commit == source.after.commit)
    }

    /// `None` for a fix in a repository.
    fn upgrade(&self) -> Result<Option<Upgrade>> {
        let Some(text) = self.after.as_deref().and_then(|text| text.strip_prefix("npm:")) else { return Ok(None) };
        if self.source.is_some() || self.before.is_some() {
            let cause = "the fix is named both in a package and in a repository";
            return Err(Code::InvalidRequest.advise(cause, "with npm:NAME@OLD..NEW, leave out --source and `before`"));
        }
        Upgrade::parse(text).map(Some)
    }

    fn given_cases(&self) -> Result<Option<Witness>> {
        match (&self.cases_file, &self.cases) {
            (Some(_), Some(_)) => Err(advise("cases are given both in a file and in the request", "give them once")),
            (Some(file), None) => Witness::load(file).map(Some),
            (None, Some(cases)) if cases.is_empty() => {
                Err(advise("`cases` is empty", "leave it out to have the cases generated"))
            }
            (None, Some(cases)) => validate_cases(cases).map(|()| Some(Witness::of_cases(cases.clone()))),
            (None, None) => Ok(None),
        }
    }
}

/// A slip of the hand must not put a witness in place of a source file.
fn check_replaceable(out: &Path) -> Result<()> {
    let Ok(existing) = out.metadata() else { return Ok(()) };
    if existing.is_file() && (existing.len() == 0 || Witness::load(out).is_ok()) {
        return Ok(());
    }
    Err(advise(format!("{} exists and is not a witness", out.display()), "name another file with --out"))
}

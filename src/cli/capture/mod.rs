//! `fixrelay capture`.

mod choose;
mod output;

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use output::Captured;

use super::search::LimitOptions;
use super::{Common, Exit};
use crate::engine::Engine;
use crate::error::advise;
use crate::state::State;
use crate::witness::capture::Fix;
use crate::witness::{Case, EngineKind, Witness, validate_cases};
use crate::{files, process};

pub type Request = Options;

/// Turn a fix commit into a witness, and start a run with it
#[derive(clap::Args, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(
    after_help = "Example:\n  fixrelay capture HEAD\n  fixrelay capture v1.2.0..v1.2.1 --function src/csv.ts:csvCell --out csv.witness.json"
)]
pub struct Options {
    /// The fix: a commit, compared with its first parent, or a range such as A..B [default: HEAD]
    #[arg(value_name = "COMMIT")]
    pub after: Option<String>,
    /// The revision before the fix [default: the first parent of `after`]
    #[arg(skip)]
    pub before: Option<String>,
    /// The repository with the fix [default: .]
    #[arg(long, value_name = "REPO")]
    pub source: Option<PathBuf>,
    /// The fixed function, as FILE:NAME or FILE:LINE[:COLUMN] [default: the one whose behaviour changed]
    #[arg(long, value_name = "FILE:NAME")]
    pub function: Option<String>,
    /// The fixed function's file
    #[arg(skip)]
    pub entry: Option<String>,
    /// An export, `default`, a private function's name or a dotted path
    #[arg(skip)]
    pub export_name: Option<String>,
    /// What the fix does, in words [default: the commit's subject]
    #[arg(long, value_name = "TEXT")]
    pub instruction: Option<String>,
    /// Use the cases in this file, a witness or a list, instead of generating them
    #[arg(long = "cases", value_name = "FILE")]
    pub cases_file: Option<PathBuf>,
    /// Use these cases instead of generating them
    #[arg(skip)]
    pub cases: Option<Vec<Case>>,
    /// Also write a portable witness, for --witness
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The same seed generates the same cases [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How long to look for a difference before giving up [default: 5s]
    #[arg(long, value_name = "TIME")]
    pub budget: Option<String>,
    /// What runs the cases [default: v8]
    #[arg(long)]
    pub engine: Option<EngineKind>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let captured = capture(&request, common, &request.limits.engine()?, &[])?;
    common.print(&captured.report(), |_| format!("{}\n{}", captured.text(), captured.next_step(common)))?;
    Ok(Exit::Done)
}

/// Makes a new run, whose folder must lie outside the source and `other_repos`. An error leaves nothing behind.
pub fn capture(options: &Options, common: &Common, engine: &Engine, other_repos: &[&Path]) -> Result<Captured> {
    common.start_threads();
    let given = options.given()?;
    let budget = options.budget.as_deref().map(|text| process::parse_timeout("the budget", text)).transpose()?;
    options.out.as_deref().map(check_replaceable).transpose()?;
    let source = options.source.as_deref().unwrap_or(Path::new("."));
    let fix = Fix::open(source, options.before.as_deref(), options.after.as_deref(), options.limits.file_limit())?;
    let folder = State::new_folder(common.state.as_deref(), &[&[fix.root.as_path()], other_repos].concat())?;

    let task = choose::Task {
        options,
        engine,
        fix: &fix,
        source,
        budget,
        cases: given.as_ref().map(|given| &given.cases[..]),
    };
    let (mut witness, notes) = task.run()?;
    let (instruction, generated) = given.map_or((None, true), |given| (Some(given.instruction), given.generated));
    witness.generated = generated;
    witness.instruction =
        options.instruction.clone().or(instruction.filter(|text| !text.is_empty())).unwrap_or(fix.subject);
    if let Some(out) = &options.out {
        let mut portable = witness.clone();
        portable.source.iter_mut().for_each(|source| source.repo = None);
        files::write_json(out, &portable)?;
    }
    Ok(Captured { state: State::create(folder, &witness)?, witness, out: options.out.clone(), notes })
}

impl Options {
    fn given(&self) -> Result<Option<Witness>> {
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
    let is_free =
        |metadata: std::fs::Metadata| metadata.is_file() && (metadata.len() == 0 || Witness::load(out).is_ok());
    match out.metadata().map_or(true, is_free) {
        true => Ok(()),
        false => Err(advise(format!("{} exists and is not a witness", out.display()), "name another file with --out")),
    }
}

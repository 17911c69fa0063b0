//! `fixrelay capture`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::search::LimitOptions;
use super::{Common, Exit};
use crate::repo::Tree;
use crate::state::State;
use crate::syntax::{Project, Selector};
use crate::witness::capture::{Side, prove};
use crate::witness::{Case, EngineKind};

/// Turn a fix commit into a witness, and start a run with it
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// The repository with the fix [default: .]
    #[arg(long, value_name = "REPO")]
    pub source: Option<PathBuf>,
    #[arg(skip)]
    pub before: Option<String>,
    #[arg(value_name = "COMMIT")]
    pub after: Option<String>,
    #[arg(skip)]
    pub entry: Option<String>,
    #[arg(skip)]
    pub export_name: Option<String>,
    /// What the fix does, in words
    #[arg(long, value_name = "TEXT")]
    pub instruction: Option<String>,
    #[arg(skip)]
    pub cases: Option<Vec<Case>>,
    /// What runs the cases [default: v8]
    #[arg(long)]
    pub engine: Option<EngineKind>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    let engine = request.limits.engine()?;
    let source = request.source.unwrap_or_else(|| ".".into());
    let after = request.after.unwrap_or_else(|| "HEAD".into());
    let trees =
        [Tree::at(&source, &request.before.unwrap_or_else(|| format!("{after}^")))?, Tree::at(&source, &after)?];
    let folder = State::new_folder(common.state.as_deref(), &[trees[0].root()])?;
    let (entry, name) = request.entry.zip(request.export_name).context("`entry` and `exportName` are needed")?;
    let projects = trees.map(Project::new);
    let selector = Selector::Name(name);
    let candidates = [projects[0].locate(&entry, &selector)?, projects[1].locate(&entry, &selector)?];
    let [before, after] = [0, 1].map(|side| Side { project: &projects[side], candidate: &candidates[side] });
    let mut witness = prove(
        &engine,
        request.engine.unwrap_or_default(),
        before,
        after,
        request.cases.context("`cases` are needed")?,
    )?;
    witness.instruction = request.instruction.unwrap_or_default();
    let state = State::create(folder, &witness)?;
    common.print(&json!({ "state": state.folder(), "cases": witness.cases }), |result| result.to_string())?;
    Ok(Exit::Done)
}

//! `fixrelay mcp`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Common, Exit, here};
use crate::error::Code;
use crate::mcp::{self, Settings};
use crate::{config, repo};

/// Serve a coding agent over the Model Context Protocol, on standard input and output
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay mcp '~/code/*'\n  claude mcp add fixrelay -- fixrelay mcp '~/code/*'")]
pub struct Request {
    /// The repositories that the agent may search besides the current project; `~` and globs need no shell
    #[arg(value_name = "REPO")]
    pub repos: Vec<PathBuf>,
    /// Let the agent run commands of its choice, such as a project's tests, outside the sandbox and as you
    #[arg(long)]
    pub allow_commands: bool,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    if common.state.is_some() {
        let cause = "--state names one run, and the server starts a run for each fix";
        return Err(Code::InvalidRequest.advise(cause, "leave it out; XDG_STATE_HOME moves the folder of all runs"));
    }
    let folders = folders(&request.repos)?;
    if std::io::stdin().is_terminal() {
        eprintln!("This server is for a coding agent to start; `fixrelay mcp --help` shows how. Ctrl-D ends it.");
    }
    mcp::serve(Settings {
        folders,
        allows_commands: request.allow_commands,
        fetches_packages: common.fetch_packages,
        cache: common.cache_folder(),
        jobs: common.jobs,
    })?;
    Ok(Exit::Done)
}

/// The named folders and the current project, without any that lies in another.
fn folders(named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from_iter(current_project()?);
    for written in named {
        let found = config::expand(Path::new(""), written)?;
        let mut found = found.iter().map(|path| repo::canonical(path)).collect::<Result<Vec<_>>>()?;
        found.retain(|path| path.is_dir());
        if found.is_empty() {
            return Err(Code::NotFound.advise(format!("no folder matches {}", written.display()), "check the path"));
        }
        folders.append(&mut found);
    }
    if folders.is_empty() {
        let cause = format!("no repository is named, and the current folder, {}, is in no project", here().display());
        return Err(Code::InvalidRequest.advise(cause, "name some, as in `fixrelay mcp '~/code/*'`"));
    }
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(folders)
}

/// Some agents start their servers in `/` or the home folder, which must not be searched whole.
fn current_project() -> Result<Option<PathBuf>> {
    let here = repo::canonical(Path::new("."))?;
    let checkout = repo::Repository::find(&here)?.map(|checkout| checkout.top().to_owned());
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    let is_no_home = |folder: &PathBuf| home.as_ref() != Some(folder);
    let package = Some(here).filter(|here| here.join("package.json").exists());
    Ok(checkout.into_iter().chain(package).find(is_no_home))
}

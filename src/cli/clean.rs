//! `fixrelay clean`.

use std::fmt::Write;

use anyhow::Result;
use clap::Arg;
use indicatif::HumanBytes;

use super::arguments::{CommandArguments, option, positional, switch};
use super::common::print_error;
use super::{Common, Exit};
use crate::report::table::{cell, table};
use crate::state::runs_folder;
use crate::text::{count, one_line};
pub use crate::usecase::clean::Request;
use crate::usecase::clean::{self, Cleaned, RunEntry};

impl CommandArguments for Request {
    const EXAMPLE: &str =
        "Example:\n  fixrelay clean --list\n  fixrelay clean ~/runs/csv\n  fixrelay clean --older-than 30d";

    fn arguments() -> Vec<Arg> {
        vec![
            positional("run", "RUN"),
            positional("runs", "MORE"),
            switch("all"),
            option("olderThan", "TIME"),
            switch("list"),
            switch("force"),
        ]
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let cleaned = clean::run(request, &common.workspace()?)?;
    common.print(&cleaned, if request.list { listing } else { removals })?;
    let mut exit = Exit::Done;
    for RunEntry { state, problem, .. } in &cleaned.runs {
        if let Some(problem) = problem {
            print_error(
                &format!("{}: {problem}", state.display()),
                Some(&*problem.hint).filter(|hint| !hint.is_empty()),
            );
            exit = Exit::Broken;
        }
    }
    Ok(exit)
}

fn listing(Cleaned { runs, .. }: &Cleaned) -> String {
    if runs.is_empty() {
        return "There is no such run.".into();
    }
    let default_folder = runs_folder().unwrap_or_default();
    let row = |run: &RunEntry| {
        vec![
            one_line(&run.state.strip_prefix(&default_folder).unwrap_or(&run.state).to_string_lossy()),
            run.plans.to_string(),
            HumanBytes(run.bytes).to_string(),
            one_line(&run.project.clone().unwrap_or_default().to_string_lossy()),
            cell(run.witness.as_deref().unwrap_or_default()),
        ]
    };
    let table = table(&["run", "plans", "size", "project", "witness"], runs.iter().map(row));
    let (size, folder) = (HumanBytes(runs.iter().map(|run| run.bytes).sum()), default_folder.to_string_lossy());
    format!("{table}{}, {size}. The default runs are in {}.", count(runs.len(), "run"), one_line(&folder))
}

fn removals(Cleaned { runs, .. }: &Cleaned) -> String {
    let mut text = String::new();
    for run in runs.iter().filter(|run| run.removed) {
        let _ =
            writeln!(text, "Removed {}, with {}.", one_line(&run.state.to_string_lossy()), count(run.plans, "plan"));
    }
    if text.is_empty() { "No run was removed.".into() } else { text }
}

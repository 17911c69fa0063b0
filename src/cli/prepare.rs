//! `fixrelay prepare`.

use anyhow::Result;
use clap::Arg;
use console::style;
use serde_json::json;

use super::arguments::{CommandArguments, command_line, option, positional, switch};
use super::common::print_error;
use super::{Common, Exit};
use crate::relay::BaselineFailure;
use crate::text::{count, one_line};
use crate::usecase::plans::PlanResult;
use crate::usecase::prepare;
pub use crate::usecase::prepare::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay prepare 3f9c2a --check 'npm test'";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("probeId", "PROBE"),
            positional("probeIds", "MORE"),
            command_line("checks").long("check"),
            switch("resume"),
        ];
        [own, check_options()].concat()
    }
}

pub fn check_options() -> Vec<Arg> {
    vec![
        command_line("setup"),
        option("contractFiles", "PATH").long("contract-file"),
        option("checkTimeoutMs", "MS"),
        switch("noPackages"),
    ]
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    match prepare::run(request, &common.workspace()?) {
        Ok(prepared) => common.print(&prepared, text).map(|()| Exit::Done),
        Err(error) => refuse(error.downcast()?, common),
    }
}

fn text(PlanResult { plan_id: id, worktree, checks, .. }: &PlanResult) -> String {
    let checks = match checks.len() {
        0 => "It has no checks, so none of the project's tests will run.".into(),
        number => format!("{} passed before any edit.", count(number, "check")),
    };
    let worktree = one_line(&worktree.to_string_lossy());
    let next = format!("`fixrelay adapt {id}`; or edit the worktree, then `fixrelay finish {id}`");
    format!("Prepared plan {}. {checks}\nWorktree: {worktree}\nNext: {next}.", style(id).bold())
}

fn refuse(failure: BaselineFailure, common: &Common) -> Result<Exit> {
    let advice = failure.advice();
    print_error(&advice.cause, Some(&advice.hint));
    common.print(&json!({ "error": advice.to_json(), "planId": null, "check": failure.0 }), |_| String::new())?;
    Ok(Exit::Failed)
}

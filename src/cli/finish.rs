//! `fixrelay finish`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, option, positional};
use super::{Common, Exit, here};
use crate::relay::Status;
use crate::report;
use crate::usecase::finish;
pub use crate::usecase::finish::Request;
use crate::usecase::plans::PlanResult;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay finish 8d41be --note 'Kept the semicolon delimiter.'";

    fn arguments() -> Vec<Arg> {
        vec![positional("planId", "PLAN"), option("note", "TEXT")]
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    print_result(&finish::run(request, &common.workspace()?)?, common)
}

pub fn print_result(result: &PlanResult, common: &Common) -> Result<Exit> {
    common.print(result, |_| report::text::plan(&result.plan, result.status, &here()))?;
    Ok(exit(result))
}

pub fn exit(result: &PlanResult) -> Exit {
    match result.status {
        Status::Verified => Exit::Done,
        Status::Broken => Exit::Broken,
        _ => Exit::Failed,
    }
}

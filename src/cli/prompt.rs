//! `fixrelay prompt`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, positional};
use super::{Common, Exit};
use crate::text::printable;
use crate::usecase::prompt;
pub use crate::usecase::prompt::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay prompt 8d41be > brief.md";

    fn arguments() -> Vec<Arg> {
        vec![positional("planId", "PLAN")]
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    common.print(&prompt::run(request, &common.workspace()?)?, |result| printable(&result.prompt).into_owned())?;
    Ok(Exit::Done)
}

//! `fixrelay adapt`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, command_line, option, positional, switch};
use super::finish::print_result;
use super::{Common, Exit};
use crate::usecase::adapt;
pub use crate::usecase::adapt::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay adapt 8d41be\n  fixrelay adapt 8d41be --agent claude";

    fn arguments() -> Vec<Arg> {
        [vec![positional("planId", "PLAN"), switch("reset")], adapt_options()].concat()
    }
}

pub fn adapt_options() -> Vec<Arg> {
    vec![
        option("with", "ADAPTER"),
        command_line("agent"),
        option("agentEnv", "NAME"),
        option("agentTimeoutMs", "MS"),
        option("rounds", "N"),
    ]
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    print_result(&adapt::run(request, &common.workspace()?)?, common)
}

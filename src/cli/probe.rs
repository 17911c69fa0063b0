//! `fixrelay probe`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, limits, option, positional, switch};
use super::common::print_json;
use super::{Common, Exit, here};
use crate::report::findings;
pub use crate::usecase::probe::Request;
use crate::usecase::probe::{self, Probed};

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay probe src/export.ts:csvCell\n  fixrelay probe src/export.ts:42 --map '(fn, text) => fn({ text }).cell'";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("file", "FUNCTION"),
            option("repo", "REPO"),
            option("ref", "REVISION"),
            option("witness", "FILE"),
            option("casesFile", "FILE").long("cases"),
            switch("draftCases"),
            option("map", "EXPRESSION"),
            option("engine", "ENGINE"),
        ];
        [own, limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    match probe::run(request, &common.workspace()?)? {
        Probed::Recorded(probe) => common.print(&probe, |probe| findings::probe(probe, &here()))?,
        Probed::Draft(witness) => print_json(&witness)?,
    }
    Ok(Exit::Done)
}

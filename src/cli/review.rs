//! `fixrelay review`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, forge, limits, option, switch};
use super::{Common, Exit};
use crate::usecase::review;
pub use crate::usecase::review::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay review --base main\n  fixrelay review --pr 12";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            option("pr", "N"),
            option("base", "REF"),
            option("witness", "FILE_OR_DIR"),
            switch("noModel"),
            switch("dryRun"),
        ];
        [own, forge(), limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let reviewed = review::run(request, &common.workspace()?)?;
    common.print(&reviewed, |_| format!("{}\n{}", reviewed.body, reviewed.url.as_deref().unwrap_or_default()))?;
    reviewed.post_error.map_or(Ok(Exit::Done), |error| Err(error.into()))
}

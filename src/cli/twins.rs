//! `fixrelay twins`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, limits, option, positional};
use super::common::write_out;
use super::{Common, Exit, Format, here};
use crate::error::advise;
use crate::report;
use crate::usecase::twins;
pub use crate::usecase::twins::Request;

const SHOWN_AS_TEXT: NonZeroUsize = NonZeroUsize::new(10).unwrap();

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay twins .\n  fixrelay twins ~/code/* --format html > twins.html";

    fn arguments() -> Vec<Arg> {
        let mut limits = limits();
        // Each call is made once, with a small budget of its own.
        limits.retain(|limit| !["limits.timeoutMs", "limits.repetitions"].contains(&limit.get_id().as_str()));
        [vec![positional("repos", "REPO"), option("limit", "N")], limits].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let mut request = request.clone();
    match common.output_format() {
        Format::Text => _ = request.limit.get_or_insert(SHOWN_AS_TEXT),
        Format::Json | Format::Html => {}
        _ => return Err(advise("`twins` cannot write this format", "use --format text, json or html")),
    }
    let found = twins::run(&request, &common.workspace()?)?;
    match common.output_format() {
        Format::Html => write_out(&report::twins::html(&found)?)?,
        _ => common.print(&found, |found| report::twins::text(found, &here()))?,
    }
    Ok(Exit::Done)
}

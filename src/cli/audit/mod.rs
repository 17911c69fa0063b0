//! `fixrelay audit`, and `report --merge`.

mod actions;
mod listing;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Arg;

pub(super) use listing::logged;

use super::arguments::{CommandArguments, limits, option, positional, switch};
use super::common::{print_json, write_out};
use super::{Common, Exit, Format};
use crate::audit::{self, Audit};
use crate::report::{page, sarif};
use crate::usecase;
pub use crate::usecase::audit::Request;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay audit .\n  fixrelay audit --witness witnesses ~/code/* --sarif sarif";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("repos", "CONFIG|REPO"),
            option("witnesses", "FILE_OR_DIR").long("witness"),
            option("orgs", "NAME").long("org"),
            option("apiUrl", "URL"),
            option("include", "PATTERN"),
            option("exclude", "PATTERN"),
            option("skip", "GLOB"),
            option("baseline", "FILE"),
            switch("updateBaseline"),
            option("failOn", "VERDICT"),
            option("shard", "I/N"),
            option("sarif", "DIR"),
            option("out", "FILE"),
        ];
        [own, limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let format = common.output_format();
    let result = usecase::audit::run(request, &common.workspace()?)?;
    let exit = show(&result.audit, result.updated_baseline.as_deref(), format)?;
    result.write_error.map_or(Ok(exit), |error| Err(error.into()))
}

/// Joins the JSON results of an audit's shards, and exits as the whole audit would.
pub fn merge(files: &[PathBuf], format: Format) -> Result<Exit> {
    let audit = audit::merge(files.iter().map(|file| Audit::load(file)).collect::<Result<_>>()?)?;
    show(&audit, None, format)
}

fn show(audit: &Audit, updated: Option<&Path>, format: Format) -> Result<Exit> {
    match format {
        Format::Json => print_json(audit)?,
        Format::Sarif => print_json(&sarif::of_audit(audit))?,
        Format::Markdown => write_out(&listing::markdown(audit))?,
        Format::Html => write_out(&page::of_audit(audit)?)?,
        Format::Text => write_out(&listing::text(audit, updated))?,
    }
    if format != Format::Text && !audit.is_complete() {
        eprint!("{}", listing::gaps(audit));
    }
    actions::report(audit, format == Format::Text)?;
    Ok(match (audit.is_complete(), audit.summary.new) {
        (false, _) => Exit::Broken,
        (true, 0) => Exit::Done,
        (true, _) => Exit::Failed,
    })
}

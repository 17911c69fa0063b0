//! `fixrelay report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{print_json, write_out};
use super::{Common, Exit, Format, here};
use crate::error::Code;
use crate::report::{Report, sarif};
use crate::state::State;

/// Show a run's probes and plans, or one plan's evidence, as text, JSON, Markdown, HTML or SARIF
///
/// Reports hold source code.
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay report --format html > report.html")]
pub struct Request {
    /// A plan's id, or the start of it [default: all probes and plans]
    #[arg(value_name = "PLAN")]
    pub plan_id: Option<String>,
    /// The format to print; as an argument it is the common option --format
    #[arg(skip)]
    pub format: Option<Format>,
    /// Join the JSON results of an audit's shards into one
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub merge: Vec<PathBuf>,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    if request.format.zip(common.format).is_some_and(|(field, option)| field != option) {
        return Err(
            Code::InvalidRequest.advise("`format` is given both as an argument and in the JSON", "give it once")
        );
    }
    let common = &Common { format: request.format.or(common.format), ..common.clone() };
    if !request.merge.is_empty() {
        anyhow::ensure!(request.plan_id.is_none(), "--merge joins audits, which have no plans; leave the plan out");
        return super::audit::merge(&request.merge, common.output_format());
    }
    let plan_id = request.plan_id.as_deref();
    show(&Report::of(&common.workspace()?.run_with_plan(plan_id)?, plan_id)?, common)?;
    Ok(Exit::Done)
}

/// Like [`Common::print`], for a command that added to a run. The other formats get that run's report.
pub fn print_or_report<T: Serialize>(
    result: &T,
    run: &Path,
    common: &Common,
    text: impl FnOnce(&T) -> String,
) -> Result<()> {
    match common.output_format() {
        Format::Text | Format::Json => common.print(result, text),
        _ => show(&Report::of(&State::open(Some(run))?, None)?, common),
    }
}

fn show(report: &Report, common: &Common) -> Result<()> {
    match common.output_format() {
        Format::Text | Format::Json => common.print(report, |report| report.text(&here())),
        Format::Markdown => write_out(&report.markdown()),
        Format::Html => write_out(&report.html()?),
        Format::Sarif => print_json(&sarif::of_run(&report.witness, &report.probes)),
    }
}

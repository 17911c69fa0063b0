//! `fixrelay report`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::write_out;
use super::search::here;
use super::{Common, Exit, Format};
use crate::error::advise;
use crate::report::Report;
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
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let request = common.request(request)?;
    if request.format.zip(common.format).is_some_and(|(field, option)| field != option) {
        return Err(advise("`format` is given both as an argument and in the JSON", "give it once"));
    }
    let common = &Common { format: request.format.or(common.format), ..common.clone() };
    common.start_threads();
    let report = Report::of(&State::open(common.state.as_deref())?, request.plan_id.as_deref())?;
    match common.output_format() {
        Format::Text | Format::Json => common.print(&report, |report| report.text(&here()))?,
        Format::Markdown => write_out(&report.markdown())?,
        Format::Html => write_out(&report.html()?)?,
        Format::Sarif => anyhow::bail!("SARIF is not built yet"),
    }
    Ok(Exit::Done)
}

//! `fixrelay scan`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{CommandArguments, limits, option, positional};
use super::{Common, Exit, here};
use crate::discover::scan::{Scan, ScannedFunction};
use crate::report::findings;
use crate::report::table::{cell, table};
use crate::text::{count, one_line};
use crate::usecase::scan;
pub use crate::usecase::scan::Request;

const SHOWN_AS_TEXT: usize = 30;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay scan ~/code/* --limit 10";

    fn arguments() -> Vec<Arg> {
        [vec![positional("repos", "REPO"), option("witness", "FILE"), option("limit", "N")], limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let mut request = request.clone();
    if !common.wants_json() {
        request.limit.get_or_insert(SHOWN_AS_TEXT);
    }
    common.print(&scan::run(&request, &common.workspace()?)?, text)?;
    Ok(Exit::Done)
}

fn text(Scan { candidates, summary }: &Scan) -> String {
    let here = here();
    let row = |listed: &ScannedFunction| {
        let path = listed.repo.join(&listed.file);
        let location =
            format!("{}:{}:{}", path.strip_prefix(&here).unwrap_or(&path).display(), listed.line, listed.column);
        vec![format!("{:.2}", listed.score), cell(&listed.function), one_line(&location)]
    };
    format!(
        "{}\n{}{} of {} in {} of {}. A score only measures likeness; `fixrelay discover` runs them to find the bug.",
        table(&["score", "function", "location"], candidates.iter().map(row)),
        findings::problems(&summary.problems, &here),
        candidates.len(),
        count(summary.functions, "function"),
        count(summary.files, "file"),
        count(summary.repos, "repository"),
    )
}

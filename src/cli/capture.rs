//! `fixrelay capture`.

use std::fmt::Write;

use anyhow::Result;
use clap::Arg;
use console::style;

use super::arguments::{CommandArguments, limits, option, positional};
use super::{Common, Exit};
use crate::checks;
use crate::report::capture::caveats;
use crate::report::table::{cell, contrasted_cells, table};
use crate::text::{count, one_line, shorten};
pub use crate::usecase::capture::Request;
use crate::usecase::capture::{self, Captured};
use crate::witness::Case;

const MOST_ROWS: usize = 40;
const MOST_NAMED: usize = 5;
const LONGEST_SEQUENCE: usize = 400;

impl CommandArguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay capture HEAD\n  fixrelay capture v1.2.0..v1.2.1 --function src/csv.ts:csvCell --out csv.witness.json\n  fixrelay capture npm:minimist@1.2.5..1.2.6";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("after", "FIX"),
            option("source", "REPO"),
            option("function", "FILE:NAME"),
            option("instruction", "TEXT"),
            option("casesFile", "FILE").long("cases"),
            option("out", "FILE"),
            option("seed", "N"),
            option("budget", "TIME"),
            option("engine", "ENGINE"),
        ];
        [own, limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    let captured = capture::run(request, &common.workspace()?)?;
    let mut next = vec!["fixrelay".into(), "discover".into()];
    if common.state.is_some() {
        next.extend(["--state".into(), captured.state.display().to_string()]);
    }
    common.print(&captured, |_| format!("{}\nNext: {} REPO...", text(&captured), one_line(&checks::show(&next))))?;
    Ok(Exit::Done)
}

/// The function, its cases as a table, and what else the commit changed.
pub fn text(captured: &Captured) -> String {
    let Captured { range, file, function, line, column, notes, cases, .. } = captured;
    let function = style(one_line(function)).bold();
    let mut text = format!("{}:{line}:{column}  {function}  {range}\n", one_line(file));
    text += &*table(&["case", "kind", "arguments", "before", "after"], cases.iter().take(MOST_ROWS).map(row));
    if cases.len() > MOST_ROWS {
        let _ = writeln!(text, "  and {} more", cases.len() - MOST_ROWS);
    }
    // The end of a sequence is its point, and the table may have cut it off.
    if let Some(case) = cases.iter().find(|case| !case.is_control() && case.steps.len() > 2) {
        let steps = case.input().show(&captured.function);
        let _ = writeln!(text, "In full, {} is {}", one_line(&case.id), shorten(&one_line(&steps), LONGEST_SEQUENCE));
    }
    if let Some(inputs) = notes.inputs {
        let from = count(inputs, "input");
        let _ = writeln!(
            text,
            "These cases were generated from {from}: they record what the fix did, so check that it is what you meant."
        );
    }
    text += &*caveats(notes);
    text += &*other_functions("It is called by", &notes.callers);
    text += &*other_functions("Changed too, but not run:", &notes.untried);
    if let Some(out) = &captured.out {
        let _ = writeln!(text, "Wrote {}", one_line(&out.to_string_lossy()));
    }
    text
}

fn row(case: &Case) -> Vec<String> {
    let (before, after) = match &case.buggy {
        Some(buggy) => {
            let [before, after] = contrasted_cells(buggy.to_string(), case.expectation());
            (style(before).red(), after)
        }
        None => (style("same".into()).dim(), cell(case.expectation())),
    };
    let kind = if case.is_control() { "control" } else { "regression" };
    vec![cell(&case.id), kind.into(), cell(case.input().show_arguments()), before.to_string(), after]
}

fn other_functions(title: &str, names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut shown = one_line(&names[..names.len().min(MOST_NAMED)].join(", "));
    if names.len() > MOST_NAMED {
        let _ = write!(shown, " and {} more", names.len() - MOST_NAMED);
    }
    format!("{title} {shown}; to capture one of those, use --function.\n")
}

//! What a capture says, as text and as JSON.

use std::fmt::Write;
use std::path::PathBuf;

use console::style;
use serde_json::{Value, json};

use crate::cli::Common;
use crate::engine::value;
use crate::report::table::{cell, table};
use crate::state::State;
use crate::text::{count, one_line};
use crate::witness::{Case, Source, Witness};

const MOST_ROWS: usize = 40;
const MOST_NAMED: usize = 5;

pub struct Captured {
    pub state: State,
    pub witness: Witness,
    pub(super) out: Option<PathBuf>,
    pub(super) notes: Notes,
}

#[derive(Default)]
pub struct Notes {
    /// How many inputs the search ran; `None` if the cases were given.
    pub inputs: Option<usize>,
    /// Both lists spell functions as `--function` takes them.
    pub callers: Vec<String>,
    pub untried: Vec<String>,
}

impl Captured {
    fn source(&self) -> &Source {
        self.witness.source.as_ref().expect("a captured witness has a source")
    }

    pub fn report(&self) -> Value {
        let Source { repo, before, after, .. } = self.source();
        json!({
            "state": self.state.folder(), "source": repo, "before": before.commit, "after": after.commit,
            "file": after.file, "function": after.function, "line": after.line, "column": after.column,
            "instruction": self.witness.instruction, "generated": self.witness.generated, "inputs": self.notes.inputs,
            "callers": self.notes.callers, "untried": self.notes.untried, "out": self.out, "cases": self.witness.cases,
        })
    }

    /// The function, its cases as a table, and what else the commit changed.
    pub fn text(&self) -> String {
        let (Source { before, after, .. }, cases) = (self.source(), &self.witness.cases);
        let mut text = format!(
            "{}:{}:{}  {}  {:.7}..{:.7}\n",
            one_line(&after.file),
            after.line,
            after.column,
            style(one_line(&after.function)).bold(),
            before.commit,
            after.commit
        );
        let row = |case: &Case| {
            let before =
                case.buggy.as_ref().map_or(style("same".into()).dim(), |buggy| style(cell(buggy.to_string())).red());
            let kind = if case.is_control() { "control" } else { "regression" };
            vec![
                cell(&case.id),
                kind.into(),
                cell(value::show_list(&case.args)),
                before.to_string(),
                cell(case.expectation()),
            ]
        };
        text.push_str(&table(&["case", "kind", "arguments", "before", "after"], cases.iter().take(MOST_ROWS).map(row)));
        if cases.len() > MOST_ROWS {
            let _ = writeln!(text, "  and {} more", cases.len() - MOST_ROWS);
        }
        if let Some(inputs) = self.notes.inputs {
            let from = count(inputs, "input");
            let _ =
                writeln!(text, "These cases were generated from {from}: they say what the fix did, not what is right.");
        }
        let lists = [("It is called by", &self.notes.callers), ("Changed too, but not run:", &self.notes.untried)];
        for (title, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            let more = names.len().checked_sub(MOST_NAMED + 1).map(|more| format!(" and {} more", more + 1));
            let names = one_line(&names[..names.len().min(MOST_NAMED)].join(", "));
            let _ = writeln!(text, "{title} {names}{}; --function captures another.", more.unwrap_or_default());
        }
        if let Some(out) = &self.out {
            let _ = writeln!(text, "Wrote {}", one_line(&out.to_string_lossy()));
        }
        text
    }

    pub(super) fn next_step(&self, common: &Common) -> String {
        let folder = self.state.folder().to_string_lossy();
        let named = common.state.as_ref().and_then(|_| shlex::try_quote(&folder).ok());
        let state = named.map(|folder| format!(" --state {}", one_line(&folder))).unwrap_or_default();
        format!("Next: fixrelay discover{state} REPO...")
    }
}

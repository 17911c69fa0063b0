//! A witness as a person writes it: TOML, with the code before and after the fix as plain text.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Case, EngineKind, FORMAT_VERSION, Ran, Severity, Source, Version, Witness, validate_cases};
use crate::error::advise;
use crate::syntax::{Candidate, Project, Selector, Snapshot};
use crate::{diff, stored};

/// In a folder of witnesses, other TOML files are left alone.
pub const SUFFIX: &str = ".witness.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Handwritten {
    version: u32,
    severity: Option<Severity>,
    #[serde(default)]
    why: String,
    #[serde(default)]
    instruction: String,
    #[serde(default)]
    names: Vec<String>,
    #[serde(default)]
    exact: bool,
    /// Its extension gives the language.
    #[serde(default = "usual_file")]
    file: String,
    before: String,
    after: String,
    cases: Vec<Case>,
}

fn usual_file() -> String {
    "source.js".into()
}

pub fn parse(text: &str) -> Result<Witness> {
    let Handwritten { version, severity, why, instruction, names, exact, file, before, after, cases } =
        stored::parse_toml(text, FORMAT_VERSION)?;
    validate_cases(&cases)?;
    // Nothing is run here, and without it no copy could be seen to fail in the source's way.
    let lacks_symptom = |case: &&Case| !case.is_control() && case.buggy.is_none() && !case.only_forbids();
    if let Some(case) = cases.iter().find(lacks_symptom) {
        let hint = r#"add `buggy = { returned = … }` or `buggy = { threw = { name = "TypeError" } }`"#;
        return Err(advise(format!("the regression `{}` does not say what the buggy code gives", case.id), hint));
    }
    let source = Source {
        repo: None,
        engine: EngineKind::V8,
        ran: Ran::Slice,
        diff: diff::unified(Path::new(&file), Some(&before), &after),
        license: None,
        before: pin(&file, before).context("cannot use `before`")?,
        after: pin(&file, after).context("cannot use `after`")?,
    };
    Ok(Witness { version, severity, why, instruction, names, exact, source: Some(source), ..Witness::of_cases(cases) })
}

/// The function is the code's one export, so that it may have helpers and constants beside it.
fn pin(file: &str, code: String) -> Result<Version> {
    let snapshot = Snapshot { files: [(file.to_owned(), code)].into(), imports: Vec::new() };
    let candidate = only_export(&Project::from_snapshot(snapshot.clone()), file)?;
    Ok(Version::pin("", &candidate, snapshot))
}

fn only_export(project: &Project, file: &str) -> Result<Candidate> {
    match &project.module(file)?.outline.exports[..] {
        [(name, _)] => project.locate(file, &Selector::Name(name.to_string())),
        exports => Err(advise(
            format!("it has {} exports", exports.len()),
            "write `export` before the function or class that has the bug, and nowhere else",
        )),
    }
}

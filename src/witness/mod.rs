//! Witnesses: cases that tell a buggy function from a fixed one, and the verdicts that they give.

pub mod capture;
mod case;
pub mod dialect;
mod garbage;
mod gate;
pub mod generate;
pub mod in_place;
mod intent;
mod judge;
mod prose;
mod source;
pub mod synthesis;
mod verdict;

use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use case::{Case, Kind, MOST_CASES, validate_cases};
pub use dialect::telling_controls;
pub use garbage::is_absent;
pub use gate::Gate;
pub use judge::{EngineKind, Judge, Judged, Ran};
pub use source::{License, Source, Version};
pub use verdict::{CaseResult, Judgement, Symptom, Verdict};

use crate::{files, stored};

/// Version 2 added worlds, steps and effects to cases. A file of version 1 needs no change.
pub const FORMAT_VERSION: u32 = 2;

/// Cases for one function, with the fix that they came from. It is usable without the source repository.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Witness {
    /// For editors; fixrelay does not read it.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The version of this format.
    pub version: u32,
    /// What the fix does, in words.
    #[serde(default)]
    pub instruction: String,
    /// The cases were found by running the fix: they say what it did, not what is right.
    #[serde(default)]
    pub generated: bool,
    pub cases: Vec<Case>,
    /// Without it there are no similarity scores and no fix to carry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

impl Witness {
    pub fn of_cases(cases: Vec<Case>) -> Witness {
        Witness {
            schema: None,
            version: FORMAT_VERSION,
            instruction: String::new(),
            generated: false,
            cases,
            source: None,
        }
    }

    /// Reads a witness file, or a file that is only a list of cases.
    pub fn load(path: &Path) -> Result<Witness> {
        Witness::parse(&files::read_text(path)?).with_context(|| format!("{} is not a valid witness", path.display()))
    }

    pub fn parse(text: &str) -> Result<Witness> {
        let witness = if text.trim_start().starts_with('[') {
            Witness::of_cases(files::parse_json(text)?)
        } else {
            stored::parse_json(text, FORMAT_VERSION)?
        };
        validate_cases(&witness.cases)?;
        Ok(witness)
    }

    /// A hash of everything that verdicts and scores depend on.
    pub fn hash(&self) -> String {
        let source = self.source.as_ref().map(|source| (&source.before.function, &source.before.expression));
        let json = serde_json::to_vec(&(&self.cases, source)).expect("cases are JSON");
        blake3::hash(&json).to_hex()[..32].to_owned()
    }
}

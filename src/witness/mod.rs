//! Witnesses: cases that tell a buggy function from a fixed one, and the verdicts that they give.

pub mod capture;
mod case;
pub mod dialect;
mod garbage;
mod gate;
pub mod generate;
pub mod handwritten;
pub mod in_place;
mod intent;
mod judge;
mod nature;
mod near_cases;
mod prose;
mod second_look;
mod source;
pub mod synthesis;
mod topic;
mod upstream;
mod verdict;

use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use case::{Case, Kind, MOST_CASES, validate_cases};
pub use dialect::telling_controls;
pub use garbage::{GARBAGE, HALF, is_absent, string_of};
pub use gate::Gate;
pub use judge::{EngineKind, Judge, Judged, Ran};
pub use nature::{Nature, is_day};
pub use second_look::{may_need_mapping, names_same_job};
pub use source::{License, Source, Version};
pub use verdict::{CaseResult, Judgement, Symptom, Verdict};

use crate::{files, stored};

/// Version 2 added worlds, steps and effects to cases, and `severity`, `why`, `names`, `exact` and `strict`.
/// A file of version 1 needs no change.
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
    /// How much the bug matters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Why it matters, for whoever reads a finding.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub why: String,
    /// For behaviour that is a bug only in code with a certain job: a search keeps to code whose name has one of these
    /// words, or its plural.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// A copy must pass the controls as they are written, and gets no cases of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// A search reports only a copy that gives every old result, and whose code or name is like the source's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// The cases were found by running the fix: they say what it did, not what is right.
    #[serde(default)]
    pub generated: bool,
    pub cases: Vec<Case>,
    /// Without it there are no similarity scores and no fix to carry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Users see something wrong, and nothing is lost
    Low,
    /// A wrong result, damaged data or a crash
    Medium,
    /// A hole in security, or a wrong amount of money
    High,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Low => "low",
            Severity::Medium => "medium",
            Severity::High => "high",
        }
    }
}

impl Witness {
    pub fn of_cases(cases: Vec<Case>) -> Witness {
        Witness {
            schema: None,
            version: FORMAT_VERSION,
            instruction: String::new(),
            severity: None,
            why: String::new(),
            names: Vec::new(),
            exact: false,
            strict: false,
            generated: false,
            cases,
            source: None,
        }
    }

    /// Reads a witness file, or a file that is only a list of cases.
    pub fn load(path: &Path) -> Result<Witness> {
        Witness::parse_file(path, &files::read_text(path)?)
    }

    /// The file's name says whether it is JSON or TOML.
    pub fn parse_file(path: &Path, text: &str) -> Result<Witness> {
        let is_toml = path.extension().is_some_and(|extension| extension == "toml");
        let witness = if is_toml { handwritten::parse(text) } else { Witness::parse(text) };
        witness.with_context(|| format!("{} is not a valid witness", path.display()))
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

    /// Whether code of this name is searched.
    pub fn concerns(&self, name: &str) -> bool {
        let is_listed = |word: &str| self.names.iter().any(|listed| listed.eq_ignore_ascii_case(word));
        let is_meant = |word: &String| is_listed(word) || word.strip_suffix('s').is_some_and(is_listed);
        // Few names have any of them, and to split each into words would show in the time of a search.
        let has = |listed: &String| {
            name.as_bytes().windows(listed.len().max(1)).any(|part| part.eq_ignore_ascii_case(listed.as_bytes()))
        };
        self.names.is_empty() || self.names.iter().any(has) && generate::words_of(name).iter().any(is_meant)
    }

    /// A hash of everything that verdicts and scores depend on.
    pub fn hash(&self) -> String {
        let source = self.source.as_ref().map(|source| (&source.before.function, &source.before.expression));
        let mut json = serde_json::to_vec(&(&self.cases, source)).expect("cases are JSON");
        // Runs that were stored before these fields existed keep their hash.
        if self.exact || !self.names.is_empty() {
            json.extend(serde_json::to_vec(&(self.exact, &self.names)).expect("names are JSON"));
        }
        if self.strict {
            json.extend(b"strict");
        }
        blake3::hash(&json).to_hex()[..32].to_owned()
    }
}

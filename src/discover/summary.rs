//! What a search looked at, and what it did not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a function was not probed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Skip {
    OtherName,
    Arity,
    ReturnType,
    ParameterUse,
    NoWork,
    UnmetNeeds,
    SliceTooLarge,
    TriageLimit,
    BelowMinScore,
    OverLimit,
}

impl Skip {
    /// Follows a number.
    pub fn explanation(self) -> &'static str {
        match self {
            Skip::OtherName => "have none of the witness's `names` in their name",
            Skip::Arity => "take a different number of arguments",
            Skip::ReturnType => "return another kind of value",
            Skip::ParameterUse => "take another kind of argument",
            Skip::NoWork => "compute too little to be a copy (they only pass on, compare or combine values)",
            Skip::UnmetNeeds => "need a package, an API or a variable that is not available",
            Skip::SliceTooLarge => "depend on too much other code, and do not look like a copy",
            Skip::TriageLimit => "run too long or take too much memory, and do not look like a copy",
            Skip::BelowMinScore => "score below --min-score",
            Skip::OverLimit => "were left out by --limit",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    /// With the inline code that got every case. It equals `probed` plus `skipped`.
    pub functions: usize,
    /// Functions that were run.
    pub probed: usize,
    pub skipped: usize,
    /// `skipped`, by reason.
    pub not_probed: BTreeMap<Skip, usize>,
}

/// A repository or file that could not be read, and so is not known to be clean.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub repo: PathBuf,
    /// `None` for the whole repository.
    pub file: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub repos: usize,
    pub files: usize,
    #[serde(flatten)]
    pub counts: Counts,
    pub problems: Vec<Problem>,
    /// The repositories that have source files, none of which could be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<PathBuf>,
    /// Only on request.
    #[serde(rename = "notRun", default, skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<NotRun>,
    /// The totals, by repository. Version 0.1 did not store them.
    #[serde(default)]
    pub searched: Vec<SearchedRepo>,
}

/// One repository's share of a search.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchedRepo {
    pub repo: PathBuf,
    /// Set if only these files were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_files: Option<BTreeSet<String>>,
    pub files: usize,
    #[serde(flatten)]
    pub counts: Counts,
}

/// A function that was not probed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct NotRun {
    pub repo: PathBuf,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
    pub reason: Skip,
    /// What it needs or which limit it hit, where that is known.
    pub detail: Option<String>,
}

impl Counts {
    pub fn skip(&mut self, reason: Skip, functions: usize) {
        self.functions += functions;
        self.skipped += functions;
        *self.not_probed.entry(reason).or_default() += functions;
    }

    pub fn probe(&mut self, functions: usize) {
        self.functions += functions;
        self.probed += functions;
    }

    pub fn add(&mut self, other: &Counts) {
        self.probe(other.probed);
        other.not_probed.iter().for_each(|(&reason, &functions)| self.skip(reason, functions));
    }
}

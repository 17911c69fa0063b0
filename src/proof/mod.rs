//! The one standard of proof for an edit, whoever made it.
//!
//! A *failure* is something seen that is wrong. A *doubt* is a place where the evidence could not have shown a fault.
//! An edit is verified only if there is neither.

mod circumstances;
mod comparison;
mod cost;
mod difference;
mod files;
mod finding;
mod footprint;
mod habits;
mod inputs;
mod like_changes;
mod near_misses;
mod neighbours;
mod outgoing;
mod own_outputs;
mod own_terms;
mod pairs;
mod refusals;
mod relevance;
mod special_cases;
mod stored_names;
mod trial;
mod unseen;
mod version;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use comparison::{Comparison, Example};
pub use difference::{Contrast, Difference, difference};
pub use files::broken_files;
pub use finding::Finding;
pub use unseen::character_lists_in;
pub use version::{FunctionVersion, project_at, project_of};

use crate::engine::{Args, Engine};
use crate::syntax::{Position, Project};
use crate::witness::dialect::Study;
use crate::witness::{Case, Judgement};

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub engine: &'a Engine,
    /// The source before and after its fix. Without it, no edit can be verified.
    pub source: Option<&'a [FunctionVersion; 2]>,
    /// With it, a copy that has outputs of its own is judged in its own terms.
    pub study: Option<&'a Study<'a>>,
    /// Inputs that earlier edits failed on.
    pub counterexamples: &'a [Args],
}

/// A function that an edit has to fix.
pub struct Goal<'a> {
    pub probe_id: &'a str,
    pub original: &'a FunctionVersion,
    pub cases: Vec<Case>,
    /// The cases were made for the copy, and the source does not pass them.
    pub has_own_cases: bool,
}

/// Why an edit is not verified, in sentences.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Objections {
    pub failures: Vec<String>,
    #[serde(default)]
    pub doubts: Vec<String>,
}

/// One copy after the edit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CopyResult {
    pub probe_id: String,
    /// `None` if the function was not found again.
    pub place: Option<EditedPlace>,
    /// The probe's cases, run again.
    pub judgement: Option<Judgement>,
    /// `None` unless the cases passed.
    pub generated: Option<Comparison>,
    #[serde(flatten)]
    pub objections: Objections,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditedPlace {
    pub file: String,
    pub function: String,
    #[serde(flatten)]
    pub position: Position,
}

impl Prover<'_> {
    /// The whole proof: [`Prover::prove_copy`], and then [`Prover::examine_rest`].
    pub fn prove(&self, goal: Goal, edited: &Arc<Project>, changed_paths: &[String]) -> Result<Objections> {
        let mut objections = self.prove_copy(&goal, edited)?.objections;
        if objections.failures.is_empty() {
            objections.add(self.examine_rest(&[goal], edited, changed_paths)?);
        }
        Ok(objections)
    }
}

impl Objections {
    pub fn is_empty(&self) -> bool {
        self.failures.is_empty() && self.doubts.is_empty()
    }

    pub fn add(&mut self, more: Objections) {
        self.failures.extend(more.failures);
        self.doubts.extend(more.doubts);
    }

    /// With what they are about in front of each.
    pub fn about(self, subject: &str) -> Objections {
        let named =
            |sentences: Vec<String>| sentences.iter().map(|sentence| format!("{subject}: {sentence}")).collect();
        Objections { failures: named(self.failures), doubts: named(self.doubts) }
    }
}

//! Cuts a function out of its file with what it refers to, so that it behaves as it does in place.
//!
//! A name that cannot be supplied becomes a trap: the slice still runs, and is inconclusive only if it gets there.

mod cut;
mod dead_end;
mod effects;
mod emit;
mod imports;
mod in_place;
mod indirect;
mod inline;
mod instances;
mod members;
mod needs;
mod translation;
mod writer;

use serde::{Deserialize, Serialize};

use super::{Candidate, Import, Project, Range, Target};
use cut::{Budget, Cut, Cutter};
pub use dead_end::DeadEnd;
pub(super) use instances::arguments_text;
pub(super) use needs::partner;
pub(super) use translation::is_translator;

/// How much effort a slice is worth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Small, and refused if anything that it names is missing.
    Closed,
    /// Small, and refused if it does not fit; what is missing becomes a trap.
    Cheap,
    /// The function and its nearest helpers; the rest becomes traps, which a call may well not reach.
    Near,
    /// For a second try, when a call did reach such a trap: room for a lookup table or a chain of helpers.
    Roomy,
    Full,
    /// All the top-level code of the function's file, for when a slice cannot stand in for it.
    Module,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unsliceable {
    #[error("it depends on too much other code")]
    TooLarge,
    #[error("{0}")]
    Unmet(String),
}

/// A stretch of source that a slice is made of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Piece {
    pub file: String,
    /// Offsets in the file's decoded text, which has no byte-order mark.
    pub range: Range,
}

#[derive(Serialize, Deserialize)]
pub struct Slice {
    /// JavaScript for the engine. It names no path, so equal functions have equal code.
    pub code: String,
    /// The function first, then the helpers and constants that it needs.
    pub pieces: Vec<Piece>,
    /// Where the function is made by a factory or a class: the arguments of each call of that, as written.
    /// For inline code: each way to read it as a function.
    pub instances: Vec<String>,
    /// The one of them that this slice runs.
    pub instance: Option<String>,
    /// See [`Candidate::arity`].
    pub arity: usize,
    /// Every import that was looked up, found or not.
    pub imports: Vec<Import>,
    /// Instances were looked for in other files, so any change to the project may change the slice.
    pub searched_project: bool,
    /// The reasons of the traps that stand for code which a larger slice would have.
    pub left_out: Vec<String>,
    /// It changes a global, so it cannot share an isolate.
    pub changes_globals: bool,
    /// It calls `eval`, which may name anything in the file, so only the whole module can run that call.
    pub calls_eval: bool,
    /// It may use a host API or locale data, which take time to load once.
    pub loads_lazily: bool,
    /// Some of it was written in TypeScript.
    pub is_typescript: bool,
    /// It can make a new value, and not only pass values on, compare them or put them together.
    pub does_work: bool,
    /// Looked for only in a slice for triage, which then has no code unless a world may help.
    pub dead_end: Option<DeadEnd>,
}

impl Slice {
    /// Without what only a verdict needs.
    pub fn for_triage(self) -> Slice {
        Slice { pieces: Vec::new(), instances: Vec::new(), instance: None, imports: Vec::new(), ..self }
    }

    pub fn hash(&self) -> String {
        blake3::hash(self.code.as_bytes()).to_hex()[..32].to_owned()
    }
}

struct Slicer<'a> {
    project: &'a Project,
    /// The function's file first.
    cuts: Vec<Cut>,
    budget: Budget,
    imports: Vec<Import>,
}

impl Candidate {
    pub fn slice(&self, project: &Project, reach: Reach) -> Result<Slice, Unsliceable> {
        self.slice_noting(project, reach, &mut Vec::new())
    }

    /// Adds to `imports` whatever was looked up, even if no slice comes of it.
    pub fn slice_noting(
        &self,
        project: &Project,
        reach: Reach,
        imports: &mut Vec<Import>,
    ) -> Result<Slice, Unsliceable> {
        // Copied utilities have few helpers, and compiling the many of other functions is most of triage.
        let (bytes, helpers) = match reach {
            Reach::Closed => (6 << 10, 4),
            Reach::Cheap => (8 << 10, 10),
            Reach::Near => ((self.range().len() + 1024).min(8 << 10), 4),
            Reach::Roomy => (48 << 10, 16),
            Reach::Full => (1 << 20, usize::MAX),
            Reach::Module => (usize::MAX, usize::MAX),
        };
        let looks = if reach == Reach::Closed { 2000 } else { usize::MAX };
        let budget = Budget { reach, bytes, helpers, looks, refusal: None, left_out: Vec::new() };
        let mut slicer = Slicer { project, cuts: vec![Cut::new(self.module.clone())], budget, imports: Vec::new() };
        slicer.cuts[0].wanted_instance = self.instance.clone();
        slicer.with_cutter(0, |cutter| cutter.start(&self.target));
        if let Target::Export(path) = &self.target {
            slicer.need_exported_target(path);
        }
        let settled = slicer.settle();
        for import in &slicer.imports {
            imports.extend((!imports.contains(import)).then(|| import.clone()));
        }
        settled?;
        slicer.emit(self)
    }
}

impl Slicer<'_> {
    fn with_cutter<T>(&mut self, index: usize, work: impl FnOnce(&mut Cutter) -> T) -> T {
        let cut = &mut self.cuts[index];
        let module = cut.module.clone();
        work(&mut Cutter {
            project: self.project,
            outline: &module.outline,
            text: module.code(),
            cut,
            budget: &mut self.budget,
        })
    }

    /// Meets needs, within files and across them, until none is left.
    fn settle(&mut self) -> Result<(), Unsliceable> {
        while let Some(index) = self.cuts.iter().position(Cut::has_work).filter(|_| self.budget.refusal.is_none()) {
            self.with_cutter(index, |cutter| cutter.drain());
            for request in std::mem::take(&mut self.cuts[index].requests) {
                if self.budget.refusal.is_none() {
                    self.serve(index, request);
                }
            }
            if self.cuts.len() > 1 && !self.cuts.iter().any(Cut::has_work) {
                self.need_registrations();
            }
        }
        if let Some(refusal) = self.budget.refusal.take() {
            return Err(refusal);
        }
        (0..self.cuts.len()).for_each(|index| self.with_cutter(index, |cutter| cutter.defer_failures()));
        Ok(())
    }
}

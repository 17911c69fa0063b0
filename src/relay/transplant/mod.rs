//! Maps the source's change onto a copy's own text.
//!
//! The source before the fix is matched twice: with the source after it, which gives the changes, and with the copy,
//! which gives their places and names. Nothing here runs code, so a proposal is a guess until it is verified.

mod align;
mod changes;
mod choices;
mod combiner;
mod edit;
mod extent;
mod fitted;
mod graft;
mod helpers;
mod inline;
mod intents;
mod layout;
mod lists;
mod literal;
mod loose;
mod lower;
mod matching;
mod names;
mod pattern;
mod placement;
mod read;
mod remedies;
mod search;
mod style;
mod templates;
mod tidy;
mod tree;
mod types;
mod unshare;
mod values;
mod window;
mod writer;

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::is_same_method;
use crate::syntax::{Candidate, Project, with_parser_stack};
use crate::witness::{Case, Nature, Source, Version};
pub use edit::Edit;
use matching::{Matching, Relation};
use placement::{Approach, Transplant};
use style::Style;
use tree::CodeTree;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Some or all of the source's changes, made to the copy's own code.
    Transplant,
    /// The source's fixed body in place of the copy's, or of all but its guards. Safe only if that did nothing of its own.
    Graft,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub method: Method,
    /// What was done, for people: a clause in the past tense.
    pub description: String,
    /// In order, and apart from each other.
    pub edits: Vec<Edit>,
}

/// Ways to fix a copy: the smallest first, and a graft last.
pub fn proposals(source: &Source, cases: &[Case], project: &Project, copy: &Candidate) -> Result<Vec<Proposal>> {
    let nature = &Nature::of(cases);
    let edited = edited_method(source, copy)?;
    let read = |version: &Version, other: &Version| {
        let (project, candidate) = version.open()?;
        let focus = edited.as_ref().and_then(|name| method_named(&candidate, name));
        CodeTree::read(&project, &candidate, focus, |piece| {
            other.snapshot.files.values().any(|text| text.contains(piece))
        })
    };
    with_parser_stack(|| {
        let (before, after) = (&read(&source.before, &source.after)?, &read(&source.after, &source.before)?);
        let focus = edited.as_ref().and_then(|name| method_named(copy, name));
        let copy = &CodeTree::read(project, copy, focus, |_| false)?;
        let (fix, kin) =
            (&Matching::of(before, after, Relation::Versions), &Matching::of(before, copy, Relation::Copies));
        let source_unit = &Style::at(after, after.focus).unit;
        let approach = Approach::Declaring;
        let transplant = Transplant { before, after, copy, fix, kin, source_unit, nature, approach, bound: &[] };
        let finish = |proposals: Vec<Proposal>| {
            let with_own_way = |proposal: Proposal| {
                let own = nature.is_of_sequences.then(|| remedies::receivers::in_own_way(copy, &proposal));
                [Some(proposal), own.flatten()]
            };
            Ok(proposals.into_iter().flat_map(with_own_way).flatten().collect())
        };
        let Some([before, after]) = &fitted::source(fix, kin) else { return finish(search::proposals(&[transplant])) };
        let (fix, kin) =
            (&Matching::of(before, after, Relation::Versions), &Matching::of(before, copy, Relation::Copies));
        finish(search::proposals(&[Transplant { before, after, fix, kin, ..transplant }, transplant]))
    })
}

/// A class is read as one method with the other members as its helpers: the first that the fix edited, or else any.
fn edited_method(source: &Source, copy: &Candidate) -> Result<Option<String>> {
    let (before, after) = (source.before.open()?.1, source.after.open()?.1);
    if !before.makes_instances() && !copy.makes_instances() {
        return Ok(None);
    }
    let (before, after) = (before.methods(), after.methods());
    let kept = before.iter().filter_map(|old| Some((old, after.iter().find(|new| new.name() == old.name())?)));
    Ok(kept.min_by_key(|(old, new)| old.expression() == new.expression()).map(|(old, _)| old.name()))
}

/// Failing that, one with a name that a step takes for the same, or else the first.
fn method_named(class: &Candidate, name: &str) -> Option<Candidate> {
    class.methods().into_iter().min_by_key(|method| (method.name() != name, !is_same_method(&method.name(), name)))
}

impl Proposal {
    /// The new bytes of each file that it changes.
    pub fn patched(&self, project: &Project) -> Result<BTreeMap<String, Vec<u8>>> {
        let patch =
            |edits: &[Edit]| Ok((edits[0].file.clone(), edit::apply(&project.read(&edits[0].file)?, edits.iter())?));
        self.edits.chunk_by(|a, b| a.file == b.file).map(patch).collect()
    }

    /// Like [`Proposal::patched`], with the edited lines wrapped as the project would have them. It parses each file again.
    pub fn formatted(&self, project: &Project) -> Result<BTreeMap<String, Vec<u8>>> {
        let files = self.patched(project)?.into_iter().zip(self.edits.chunk_by(|a, b| a.file == b.file));
        files.map(|((path, bytes), edits)| Ok((path, layout::wrapped(project, edits, bytes)?))).collect()
    }
}

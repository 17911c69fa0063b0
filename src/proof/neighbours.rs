//! What an edit does beyond the copies that it is meant to fix.
//!
//! It may change the copies and what only they use, and so their callers through them. Anything else is at least a
//! doubt. Other functions are run only to show a failure.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::footprint::Footprint;
use super::{Difference, FunctionVersion, Goal, Objections, Prover, broken_files, difference};
use crate::file_kind::is_source_path;
use crate::lineage::{self, Change, follow, stray_edit};
use crate::paths::is_test_path;
use crate::syntax::{Candidate, Project};
use crate::witness::{Judge, Verdict};

/// How many other functions are run. Each gets a few thousand calls.
const MOST_RUN: usize = 40;

/// The copies before the edit and after it.
struct EditedCopies<'a> {
    before: Footprint<'a>,
    after: Footprint<'a>,
}

impl Prover<'_> {
    /// Judges all that the edit did apart from fixing the goals.
    pub fn examine_rest(&self, goals: &[Goal], after: &Arc<Project>, changed_paths: &[String]) -> Result<Objections> {
        let before = &goals[0].original.project;
        let mut objections = broken_files(before, after, changed_paths);
        if !objections.failures.is_empty() {
            return Ok(objections);
        }
        let mut copies = EditedCopies { before: Footprint::new(before), after: Footprint::new(after) };
        for Goal { original, .. } in goals {
            if let Ok(edited) = follow(before, &original.candidate, after) {
                copies.add(&original.candidate, &edited);
            }
        }
        let is_code =
            |path: &str| is_source_path(path) || path.ends_with(".json") && !after.importers_of(path).is_empty();
        let mut paths = changed_paths.to_vec();
        paths.retain(|path| copies.after.uses_file(path) || is_code(path) && !is_test_path(path));
        if copies.doubts(&paths).is_empty() {
            return Ok(objections);
        }

        let mut others = lineage::in_files(before, after, &paths)?.changed;
        others.retain(|change| !copies.after.explains(change));
        others.truncate(MOST_RUN);
        for change in &others {
            let judged = Judge::new(self.engine, &goals[0].cases).in_bulk().judge(before, &change.before, true)?;
            if judged.judgement.verdict == Verdict::Reproduced {
                let original = FunctionVersion::isolated(before.clone(), change.before.clone(), judged.slice);
                let twin = Goal { original: &original, cases: goals[0].cases.clone(), ..goals[0] };
                let subject = format!("it also changes {}, which has the same bug", place_of(change));
                objections.add(self.prove_copy(&twin, after)?.objections.about(&subject));
                copies.add(&change.before, &change.after);
            }
        }
        others.retain(|change| !copies.after.explains(change));
        let differences = others.par_iter().map(|change| difference(self.engine, [before, after], change));
        for (change, difference) in others.iter().zip(differences.collect::<Result<Vec<_>>>()?) {
            if let Difference::Seen(calls, _) = difference {
                objections.failures.push(format!("it also changes {}: {}", place_of(change), calls[0]));
            }
        }
        if objections.failures.is_empty() {
            objections.doubts.extend(copies.doubts(&paths));
        }
        Ok(objections)
    }
}

fn place_of(change: &Change) -> String {
    format!("`{}` in {}:{}", change.after.name(), change.after.module.path, change.after.position().line)
}

impl EditedCopies<'_> {
    fn add(&mut self, before: &Candidate, after: &Candidate) {
        self.before.add(before);
        self.after.add(after);
        self.after.add_call_in_place_of(before, after);
    }

    /// The ways in which the edit to these files reaches beyond the copies.
    fn doubts(&self, paths: &[String]) -> Vec<String> {
        let mut doubts = self.before.renamed_in_view(&self.after);
        doubts.extend(self.before.unseen_in_inline_code(&self.after));
        for path in paths {
            let (old, Ok(new)) = (self.before.project.module(path).ok(), self.after.project.module(path)) else {
                continue;
            };
            let old = old.as_deref();
            let accounted = old.map(|old| self.before.accounted(old, Some(&new)));
            if let Some(line) = stray_edit(accounted.as_ref(), &self.after.accounted(&new, old)) {
                doubts.push(format!("it also edits code outside the copy, at or after {path}:{line}"));
            }
            // What is new has no other users yet, so the earlier version tells who shares a thing.
            let shared = old.and_then(|old| self.before.shared_change(old, &new));
            doubts.extend(shared.map(|code| format!("it changes `{code}` in {path}, which other code can use too")));
        }
        doubts
    }
}

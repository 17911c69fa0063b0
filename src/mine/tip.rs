//! Runs each witness on what its function has become.

use anyhow::Result;
use rayon::prelude::*;

use super::{Fate, Fix, Miner};
use crate::lineage;
use crate::paths::is_test_path;
use crate::syntax::{Candidate, Project, Scorer, Selector, is_generated_path};
use crate::witness::{Judge, Verdict};

/// From this likeness, a function of another name may be what a fixed one has become.
const RENAMED: f32 = 0.6;

/// How many of the functions that may be it are run.
const MOST_HEIRS: usize = 4;

impl Miner<'_> {
    /// Gives each fix its fate.
    pub(super) fn check_at_tip(&self, tip: &str, fixes: &mut [Fix]) -> Result<()> {
        let key = |fix: &Fix| ("at the tip", tip, fix.identity());
        let mut due: Vec<&mut Fix> = Vec::new();
        for fix in fixes {
            match self.memory.recall(&key(fix)) {
                Some(fate) => fix.fate = fate,
                None => due.push(fix),
            }
        }
        if due.is_empty() {
            return Ok(());
        }
        let mut tree = self.repository.tree_at_hand(tip)?;
        tree.file_limit = self.file_limit;
        let present = Project::new(tree);
        let mut heirs: Vec<Vec<Candidate>> =
            due.par_iter().map(|fix| heir_in_place(fix, &present).into_iter().collect()).collect();
        if heirs.iter().any(Vec::is_empty) {
            let functions = written_functions(&present)?;
            let homeless = due.par_iter().zip(&mut heirs).filter(|(_, heirs)| heirs.is_empty());
            homeless.for_each(|(fix, heirs)| *heirs = heirs_elsewhere(fix, &functions));
        }
        due.into_par_iter().zip(heirs).try_for_each(|(fix, heirs)| {
            let fates = heirs.iter().map(|heir| self.fate_in(fix, &present, heir)).collect::<Result<Vec<_>>>()?;
            fix.fate = fates.into_iter().min().unwrap_or(Fate::Gone);
            self.memory.remember(&key(fix), &fix.fate);
            Ok(())
        })
    }

    fn fate_in(&self, fix: &Fix, present: &Project, heir: &Candidate) -> Result<Fate> {
        let judgement = Judge::new(self.engine, &fix.witness.cases).judge(present, heir, true)?.judgement;
        Ok(match judgement.verdict {
            Verdict::NotReproduced => Fate::Holds,
            Verdict::Reproduced if judgement.is_same_bug() => Fate::Reverted,
            Verdict::Reproduced | Verdict::Incompatible => Fate::Superseded,
            Verdict::Inconclusive => Fate::Unchecked,
        })
    }
}

/// The function of its name in its file, or the one that this file now exports under that name.
fn heir_in_place(fix: &Fix, present: &Project) -> Option<Candidate> {
    present.locate(&fix.file, &Selector::Name(fix.function.clone())).ok()
}

fn written_functions(project: &Project) -> Result<Vec<Candidate>> {
    let Some(tree) = project.tree() else { return Ok(Vec::new()) };
    let paths = tree.listing()?.sources.par_iter().map(|file| &file.path);
    let written = paths.filter(|path| !is_test_path(path) && !is_generated_path(path));
    let modules = written.filter_map(|path| project.module(path).ok()).filter(|module| !module.is_generated());
    Ok(modules.flat_map_iter(|module| lineage::utilities(&module)).collect())
}

/// For a function that was moved or renamed: its namesakes and its look-alikes, the likeliest first.
fn heirs_elsewhere(fix: &Fix, functions: &[Candidate]) -> Vec<Candidate> {
    let Some(likeness) = fix.source().after.likeness() else { return Vec::new() };
    let mut scorer = Scorer::default();
    let mut scored: Vec<(f32, &Candidate)> = Vec::new();
    for function in functions {
        let tokens = function.module.tokens(&function.target);
        if likeness.is_in_reach(tokens.len()) {
            let is_namesake = fix.function != "default" && function.name() == fix.function;
            scored
                .push((likeness.of_function(scorer.read(tokens)) + if is_namesake { RENAMED } else { 0.0 }, function));
        }
    }
    scored.retain(|(score, _)| *score >= RENAMED);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MOST_HEIRS).map(|(_, function)| function.clone()).collect()
}

//! Runs each witness on what its function has become.

use anyhow::Result;
use rayon::prelude::*;

use super::sift::project_at;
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
        let in_place: Vec<Option<Candidate>> =
            due.par_iter().map(|fix| named(&present, &fix.file, fix.function.clone())).collect();
        let functions = if in_place.iter().all(Option::is_some) { Vec::new() } else { written_functions(&present)? };
        due.into_par_iter().zip(in_place).try_for_each(|(fix, in_place)| {
            fix.fate = match in_place {
                Some(heir) => self.fate_in(fix, &present, &heir)?,
                None => self.fate_elsewhere(fix, &present, look_alikes(fix, &functions))?,
            };
            self.memory.remember(&key(fix), &fix.fate);
            Ok(())
        })
    }

    /// A look-alike that was there at the time of the fix is a copy, and not what the function has become. If it
    /// passes, it may have taken over the job. If it fails, it only never got the fix.
    fn fate_elsewhere(&self, fix: &Fix, present: &Project, look_alikes: Vec<Candidate>) -> Result<Fate> {
        let past = project_at(self.repository, &fix.commit, &[], self.file_limit)?;
        let was_there = |function: &Candidate| named(&past, &function.module.path, function.name()).is_some();
        let (copies, heirs): (Vec<_>, Vec<_>) = look_alikes.into_iter().partition(was_there);
        let best_of = |functions: &[Candidate]| -> Result<Option<Fate>> {
            let fates = functions.iter().map(|function| self.fate_in(fix, present, function));
            Ok(fates.collect::<Result<Vec<_>>>()?.into_iter().min())
        };
        Ok(match best_of(&heirs)? {
            Some(fate) => fate,
            None if best_of(&copies)? == Some(Fate::Holds) => Fate::Holds,
            None => Fate::Gone,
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

/// The function of this name in a file, or the one that the file exports under it.
fn named(project: &Project, file: &str, name: String) -> Option<Candidate> {
    project.locate(file, &Selector::Name(name)).ok()
}

fn written_functions(project: &Project) -> Result<Vec<Candidate>> {
    let Some(tree) = project.tree() else { return Ok(Vec::new()) };
    let paths = tree.listing()?.sources.par_iter().map(|file| &file.path);
    let written = paths.filter(|path| !is_test_path(path) && !is_generated_path(path));
    let modules = written.filter_map(|path| project.module(path).ok()).filter(|module| !module.is_generated());
    Ok(modules.flat_map_iter(|module| lineage::utilities(&module)).collect())
}

/// For a function that was moved or renamed: its namesakes and its look-alikes, the likeliest first.
fn look_alikes(fix: &Fix, functions: &[Candidate]) -> Vec<Candidate> {
    let Some(likeness) = fix.source().after.likeness() else { return Vec::new() };
    let mut scorer = Scorer::default();
    let mut scored: Vec<(f32, &Candidate)> = Vec::new();
    for function in functions {
        let tokens = function.module.tokens(&function.target);
        if likeness.is_in_reach(tokens.len()) {
            let is_namesake = fix.function != "default" && function.name() == fix.function;
            let bonus = if is_namesake { RENAMED } else { 0.0 };
            scored.push((likeness.of_function(scorer.read(tokens)) + bonus, function));
        }
    }
    scored.retain(|(score, _)| *score >= RENAMED);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MOST_HEIRS).map(|(_, function)| function.clone()).collect()
}

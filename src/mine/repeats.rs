//! Finds the commits that have one fix, as after a cherry-pick, or where each copy was fixed in its turn.

use anyhow::Result;

use super::{Fate, Fix, Miner};
use crate::syntax::{Likeness, Scorer};
use crate::witness::{Judge, Judgement, Verdict, Version};

/// Functions of other names that are less alike than this are not run on each other's cases.
const ALIKE: f32 = 0.3;

impl Miner<'_> {
    /// The oldest commit keeps the fix, so that the name of its witness lasts. A fix that was taken back in one
    /// function is in dispute in all of them. `fixes` has the oldest first.
    pub(super) fn mark_repeats(&self, fixes: &mut [Fix]) -> Result<()> {
        let mut kept: Vec<(&mut Fix, Option<Likeness>)> = Vec::new();
        'fixes: for fix in fixes.iter_mut().filter(|fix| matches!(fix.fate, Fate::Holds | Fate::Reverted)) {
            let (_, function) = fix.source().before.open()?;
            let mut scorer = Scorer::default();
            let code = scorer.read(function.module.tokens(&function.target));
            for (first, likeness) in &mut kept {
                let is_alike = likeness.as_ref().is_some_and(|likeness| likeness.of_function(code) >= ALIKE);
                if (is_alike || first.function == fix.function) && self.are_one_fix(first, fix)? {
                    if fix.fate == Fate::Reverted {
                        first.fate = Fate::Reverted;
                    }
                    fix.fate = Fate::Repeated;
                    if first.commit != fix.commit && !first.repeated_in.contains(&fix.commit) {
                        first.repeated_in.push(fix.commit.clone());
                    }
                    continue 'fixes;
                }
            }
            let likeness = fix.source().before.likeness();
            kept.push((fix, likeness));
        }
        Ok(())
    }

    /// Whether the later one's function had the first one's bug, and the first fix does all that the later does.
    fn are_one_fix(&self, first: &Fix, later: &Fix) -> Result<bool> {
        self.memory.recall_or(&("one fix", first.identity(), later.identity()), || {
            Ok(self.judge(first, &later.source().before)?.is_same_bug()
                && self.judge(later, &first.source().after)?.verdict == Verdict::NotReproduced)
        })
    }

    fn judge(&self, fix: &Fix, version: &Version) -> Result<Judgement> {
        let (project, function) = version.open()?;
        Ok(Judge::new(self.engine, &fix.witness.cases).judge(&project, &function, true)?.judgement)
    }
}

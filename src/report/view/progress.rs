//! How far each copy is from being fixed, as of now.

use serde::Serialize;

use super::{Badge, Tone};
use crate::discover::Probe;
use crate::relay::{CombinedFix, Plan, Status};
use crate::repo::Repository;
use crate::state::History;
use crate::witness::Verdict;

/// In the order in which they are counted up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum FixProgress {
    Ready,
    Unproved,
    Unfinished,
    NoDiff,
    Applied,
    Changed,
    Unclear,
    Gone,
    Fixed,
}

/// Where one function of a run stands.
#[derive(Clone, Default)]
pub struct Standing {
    /// The id of its latest probe, and those of its others.
    pub id: String,
    pub earlier_ids: Vec<String>,
    /// `None` if there is nothing to fix, and never was.
    pub progress: Option<FixProgress>,
    /// Why it has no diff.
    pub reason: Option<String>,
    /// Indexes into the report's plans, the best first.
    pub plans: Vec<usize>,
    slice_hash: Option<String>,
}

impl FixProgress {
    pub fn badge(self) -> Badge {
        let (label, tone) = match self {
            FixProgress::Ready => ("Diff ready to apply", Tone::Ready),
            FixProgress::Unproved => ("Diff needs review", Tone::Warn),
            FixProgress::Unfinished => ("No working diff", Tone::Bad),
            FixProgress::NoDiff => ("No diff yet", Tone::Plain),
            FixProgress::Applied => ("Diff applied", Tone::Good),
            FixProgress::Changed => ("Changed since the search", Tone::Warn),
            FixProgress::Unclear => ("Had the bug before an edit", Tone::Warn),
            FixProgress::Gone => ("No longer found", Tone::Plain),
            FixProgress::Fixed => ("Fixed", Tone::Good),
        };
        Badge { label, tone }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            FixProgress::Ready => "It is not fixed yet. A verified diff is ready for you to apply.",
            FixProgress::Unproved => {
                "It is not fixed yet. A diff passes the cases, but doubts remain for you to judge."
            }
            FixProgress::Unfinished => "It is not fixed yet. It has a plan, but no edit in it is verified.",
            FixProgress::NoDiff => "It is not fixed yet, and no diff has been made for it.",
            FixProgress::Applied => "Its diff has since been applied. Search again to confirm that the bug is gone.",
            FixProgress::Changed => "Its files have changed since then. Search again to see if it still has the bug.",
            FixProgress::Unclear => "It had the bug in an earlier search, and has been edited since.",
            FixProgress::Gone => {
                "Its files have changed, and a later search did not find it. It may have been removed or rewritten."
            }
            FixProgress::Fixed => "It had the bug in an earlier search, and has been fixed since.",
        }
    }

    /// For a copy that is as it was when it was found.
    pub fn of_plan(status: Status) -> FixProgress {
        match status {
            Status::Verified => FixProgress::Ready,
            Status::Unproved => FixProgress::Unproved,
            _ => FixProgress::Unfinished,
        }
    }

    /// Whether the bug was seen in code that is no longer there as it was.
    pub fn is_outdated(self) -> bool {
        matches!(self, FixProgress::Applied | FixProgress::Changed)
    }
}

impl Standing {
    /// `own_plans` are the indexes of the plans that were made for any probe of the function.
    pub fn of(
        probe: &Probe,
        history: History,
        is_gone: bool,
        own_plans: Vec<usize>,
        all: &[(Plan, Status)],
    ) -> Standing {
        let mut standing = Standing {
            id: probe.id.clone(),
            earlier_ids: history.earlier_ids,
            slice_hash: probe.evidence.slice_hash.clone(),
            ..Standing::default()
        };
        let mut plans = own_plans;
        plans.sort_by_key(|&index| {
            let (plan, status) = &all[index];
            let worth = (*status == Status::Verified, *status == Status::Unproved, &plan.created);
            std::cmp::Reverse((standing.has_code_of(plan), worth))
        });
        let (judgement, best) = (&probe.judgement, plans.first().map(|&index| &all[index]));
        let current = best.filter(|(plan, _)| standing.has_code_of(plan));
        let needs_fix = judgement.is_same_bug() && probe.wraps.is_none();
        standing.progress = if is_gone {
            Some(FixProgress::Gone)
        } else if history.had_bug && !judgement.is_same_bug() && current.is_none() {
            Some(if judgement.verdict == Verdict::NotReproduced { FixProgress::Fixed } else { FixProgress::Unclear })
        } else if !needs_fix && (current.is_none() || judgement.verdict != Verdict::Reproduced) {
            None
        } else if history.has_changed != Some(false) && current.is_some_and(|(plan, _)| is_applied(plan)) {
            Some(FixProgress::Applied)
        } else if history.has_changed == Some(true) {
            Some(FixProgress::Changed)
        } else {
            Some(current.map_or(FixProgress::NoDiff, |(_, status)| FixProgress::of_plan(*status)))
        };
        if current.is_none() && standing.progress.is_none_or(|progress| progress == FixProgress::NoDiff) {
            let outdated = best.map(|(plan, _)| format!("the function was edited after plan {} was made", plan.id));
            standing.reason = history.unplanned.or(outdated);
        }
        standing.plans = plans;
        standing
    }

    /// Whether a plan's diff is still of use to this function.
    pub fn awaits(&self, plan: &Plan) -> bool {
        let is_settled = matches!(self.progress, Some(FixProgress::Applied | FixProgress::Gone | FixProgress::Fixed));
        !is_settled && self.has_code_of(plan)
    }

    pub fn was_probed_as(&self, id: &str) -> bool {
        self.id == id || self.earlier_ids.iter().any(|earlier| earlier == id)
    }

    /// Whether the function is as it was when the plan was made, as far as is known.
    fn has_code_of(&self, plan: &Plan) -> bool {
        let then = plan.probes().find(|probe| self.was_probed_as(&probe.id));
        let then = then.and_then(|probe| probe.evidence.slice_hash.as_ref());
        then.zip(self.slice_hash.as_ref()).is_none_or(|(then, now)| then == now)
    }

    /// For a list: how far its fix is, and why it has no diff.
    pub fn remark(&self) -> Option<String> {
        match &self.reason {
            Some(reason) => Some(format!("No diff was made: {reason}")),
            None => self.progress.map(|progress| progress.badge().label.into()),
        }
    }
}

/// Whether the original's working files hold the plan's edit, alone or with its further fixes.
fn is_applied(plan: &Plan) -> bool {
    let own = plan.verification.iter().filter(|own| !own.changed_files.is_empty()).map(|own| own.snapshot.clone());
    let combined = CombinedFix::of(plan).ok().flatten().map(|combined| combined.snapshot);
    let Ok(original) = Repository::open(&plan.terms.repository) else { return false };
    own.chain(combined).any(|snapshot| original.has_applied(&plan.terms.commit, &snapshot).unwrap_or(false))
}

//! The usual cures for each kind of bug that shows in a scene. They serve a copy that has nothing like the code which
//! the fix changed, and they are guesses like any other proposal: the cases and the proof choose among them.

mod copies;
mod days;
mod keys;
mod patterns;
mod presence;
pub mod receivers;
mod statements;
mod zero;

use super::changes::FixChange;
use super::placement::{Placement, Transplant};
use super::tree::{CodeTree, NodeId, Syntax};
use crate::engine::Effect;

/// Each way costs a run of the cases.
const MOST_WAYS: usize = 40;
const MOST_REBOUND: usize = 120;

impl Transplant<'_> {
    /// Each way with its description, the likeliest first.
    pub fn remedies(&self, changes: &[FixChange]) -> Vec<(&'static str, Placement)> {
        let nature = self.nature;
        let mut found = Vec::new();
        let mut offer = |description: &'static str, ways: Vec<Placement>, most: usize| {
            found.extend(ways.into_iter().take(most).map(|way| (description, way)));
        };
        if nature.forbids(Effect::Arguments) {
            offer("copied an argument before changing it", self.copy_arguments(), MOST_WAYS);
        }
        if nature.forbids(Effect::Sharing) {
            offer("copied a value that was shared", self.copy_shared_values(), MOST_WAYS);
        }
        if nature.forbids(Effect::Prototypes) {
            offer("skipped the keys that lead to a prototype", self.guard_keys(), MOST_WAYS);
        }
        if nature.forbids(Effect::Growth) {
            offer("stopped a regular expression from backtracking", self.speed_up_patterns(), MOST_WAYS);
        }
        if nature.day_position.is_some() {
            offer(
                "parsed a date without a time as local, and left timestamps alone",
                self.read_days_as_local(),
                MOST_WAYS,
            );
        }
        if nature.has_scenes && nature.expects_zero {
            offer("used the default only for NaN, and no longer for 0", self.keep_zero(), MOST_WAYS);
        }
        if nature.is_of_sequences {
            offer("looped over a copy of a list that may change during the loop", self.walk_copies(), MOST_WAYS);
            offer(
                "tested whether a key exists, instead of whether its value is truthy",
                self.test_presence(),
                MOST_WAYS,
            );
            offer("kept the result of a call that was thrown away", self.keep_results(), MOST_WAYS);
            offer("changed an operator", self.change_operators(), MOST_WAYS);
            offer("moved a statement", self.move_statements(), 2 * MOST_WAYS);
        }
        // A wrong guess at a fault of cost uses up a whole budget.
        if nature.has_scenes && !nature.forbids(Effect::Growth) && !nature.forbids(Effect::Ends) {
            offer("added the fix's new statement, with the copy's own names", self.rebind(changes), MOST_REBOUND);
        }
        found
    }
}

impl CodeTree {
    fn all(&self, kind: Syntax) -> impl Iterator<Item = NodeId> {
        (1..self.nodes.len()).filter(move |&id| self[id].kind == kind)
    }

    /// The innermost function that holds a node.
    fn function_around(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).skip(1).find(|&outer| self[outer].kind == Syntax::Function)
    }

    fn statement_around(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).find(|&outer| self.is_statement(outer))
    }

    /// Whether it is a name or a chain of properties, which can be written twice.
    fn is_path(&self, id: NodeId) -> bool {
        self.subtree(id).all(|inner| matches!(self[inner].kind, Syntax::Name | Syntax::Member))
    }
}

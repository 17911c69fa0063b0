//! Gives a remainder its leading zeros, for a fix that stopped writing one bare, whichever way it found.

use super::each_and_all;
use super::writing::Envelope;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};

impl CodeTree {
    /// The modulus, if this is a remainder that goes into a text as it is.
    fn bare_remainder(&self, id: NodeId) -> Option<f64> {
        let value = self.resolved(id);
        let is_whole_part = self.is_math(value) && matches!(self.operation(value), "floor" | "trunc" | "round" | "abs");
        let remainder = if is_whole_part { *self[value].children.get(1)? } else { value };
        let joint = self[id].parent;
        let is_joined = self.operation(joint) == "+" && self.subtree(joint).any(|it| self[it].kind == Syntax::Text);
        self.number(*self[remainder].children.get(1).filter(|_| is_joined && self.operation(remainder) == "%")?)
    }
}

impl Transplant<'_> {
    pub(super) fn pad_remainders(&self) -> Vec<Placement> {
        let copy = self.copy;
        if self.gain(|tree, id| tree.bare_remainder(id).is_some()) >= 0 {
            return Vec::new();
        }
        let pad = |site: NodeId| {
            let digits = (copy.bare_remainder(site)? - 1.0).to_string().len();
            let tail = format!(").padStart({digits}, {})", Style::at(copy, site).string("0"));
            self.surround_all(&[site], &Envelope::call("String(", tail))
        };
        each_and_all((1..copy.nodes.len()).filter_map(pad).collect())
    }
}

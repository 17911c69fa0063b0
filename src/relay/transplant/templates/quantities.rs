//! Finds what a function rounds, and the values that this is worked out from.

use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};

/// A rounding is followed back through this many operations.
const LONGEST_PATH: usize = 12;

/// A call of `Math.round`, `Math.ceil` or `toFixed`.
#[derive(Clone, Copy)]
pub struct Rounding {
    pub call: NodeId,
    pub operand: NodeId,
    /// `None` if they are not constant.
    pub digits: Option<i32>,
}

/// A value from which a rounded one is made by constant factors and remainders.
#[derive(Clone, Copy)]
pub struct Quantity {
    pub rounding: Rounding,
    pub value: NodeId,
    /// On the way to the rounding, it is divided by the one and multiplied by the other.
    pub divisor: f64,
    pub factor: f64,
    /// Where the divisor is written, if that is in one place.
    pub written_divisor: Option<NodeId>,
    /// Only a remainder of it is rounded.
    pub is_split: bool,
}

impl Quantity {
    /// How much of it makes a difference of one in the last digit.
    pub fn step(&self) -> Option<f64> {
        Some(self.divisor / (self.factor * 10f64.powi(self.rounding.digits?)))
    }
}

impl CodeTree {
    pub fn rounding(&self, call: NodeId) -> Option<Rounding> {
        let (operand, digits) = match (self[call].kind, &*self[call].label, &self[call].children[..]) {
            (Syntax::Method, "round" | "ceil", &[_, operand]) if self.is_math(call) => (operand, Some(0)),
            (Syntax::Method, "toFixed", &[operand]) => (operand, Some(0)),
            (Syntax::Method, "toFixed", &[operand, digits]) => (operand, self.number(digits).map(|it| it as i32)),
            _ => return None,
        };
        Some(Rounding { call, operand, digits })
    }

    /// For each rounding, the values that it goes back to, the nearest first.
    pub fn quantities(&self) -> Vec<Quantity> {
        let path = |rounding: Rounding| {
            let (value, written_divisor) = (rounding.operand, None);
            let first = Quantity { rounding, value, divisor: 1.0, factor: 1.0, written_divisor, is_split: false };
            std::iter::successors(Some(first), |last| self.step_back(*last)).take(LONGEST_PATH)
        };
        let all = (1..self.nodes.len()).filter_map(|id| self.rounding(id)).flat_map(path);
        all.filter(|it| self[it.value].kind == Syntax::Name || self.step_back(*it).is_none()).collect()
    }

    fn step_back(&self, quantity: Quantity) -> Option<Quantity> {
        let node = &self[quantity.value];
        if node.kind == Syntax::Name {
            let is_reduced = |&name: &NodeId| matches!(&*self.parent(name).label, "%=" | "-=" | "=");
            if !quantity.is_split && self.symbol(quantity.value)?.mentions.iter().any(is_reduced) {
                return Some(Quantity { is_split: true, ..quantity });
            }
            return Some(Quantity { value: self.definition(quantity.value)?, ..quantity });
        }
        let (Syntax::Binary, &[left, right]) = (node.kind, &node.children[..]) else { return None };
        let is_whole_part = |id: NodeId| matches!(self.operation(id), "floor" | "trunc" | "parseInt" | "|" | "~");
        let earlier = Quantity { value: left, ..quantity };
        match (&*node.label, self.number(left), self.number(right)) {
            ("/", _, Some(divisor)) => {
                let written_divisor = (quantity.divisor == 1.0).then_some(right);
                Some(Quantity { divisor: quantity.divisor * divisor, written_divisor, ..earlier })
            }
            ("*", _, Some(factor)) => Some(Quantity { factor: quantity.factor * factor, ..earlier }),
            ("*", Some(factor), _) => Some(Quantity { value: right, factor: quantity.factor * factor, ..quantity }),
            ("%", ..) => Some(Quantity { is_split: true, ..earlier }),
            ("-", ..) if self.ingredients_of(right).into_iter().any(is_whole_part) => {
                Some(Quantity { is_split: true, ..earlier })
            }
            _ => None,
        }
    }

    /// The block or the side of a `?:` that a node is in.
    pub fn branch(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).find(|&outer| {
            let is_side = self.parent(outer).kind == Syntax::Conditional && self.position(outer) > 0;
            self[outer].kind == Syntax::Block || is_side && self.subtree(outer).any(|it| self.rounding(it).is_some())
        })
    }
}

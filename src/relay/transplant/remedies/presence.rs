//! The cure for taking a falsy value for a missing one: the code asks whether the key is there.

use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::templates::writing::{ARGUMENT, CONDITIONAL, RECEIVER, enclosed};
use crate::relay::transplant::tree::{NodeId, Syntax, operator_power};

impl Transplant<'_> {
    pub(super) fn test_presence(&self) -> Vec<Placement> {
        (1..self.copy.nodes.len()).filter_map(|value| self.test_presence_of(value)).collect()
    }

    /// `value` is a look-up, or a variable that holds one, and its parent may test it.
    fn test_presence_of(&self, value: NodeId) -> Option<Placement> {
        let (copy, user) = (self.copy, self.copy[value].parent);
        let look_up = if copy[value].is_target { None } else { copy.initial_value(value) }.unwrap_or(value);
        let &[store, key] = &copy[look_up].children[..] else { return None };
        let (store, key) = (self.operand(store, RECEIVER), self.operand(key, operator_power("+")));
        let (has, power) = match copy.operation(look_up) {
            "get" => (format!("{store}.has({key})"), RECEIVER),
            "[]" => (format!("{key} in {store}"), operator_power("in")),
            _ => return None,
        };
        let lacks = format!("!{}", enclosed(&has, power < RECEIVER));
        let put = |id: NodeId, text: &str, power: u8| {
            Some(self.put(id, copy[id].range, enclosed(text, power < copy.required_power(id))))
        };
        let other = *copy[user].children.last()?;
        let is_nothing = matches!(&*copy[other].label, "undefined" | "null");
        let otherwise = || self.operand(other, ARGUMENT);
        match (copy[user].kind, &*copy[user].label) {
            _ if copy.position(value) > 0 => None,
            (Syntax::If | Syntax::Conditional, _) => put(value, &has, power),
            (Syntax::Unary, "!") => put(user, &lacks, RECEIVER),
            (Syntax::Binary, "!==" | "!=") if is_nothing => put(user, &has, power),
            (Syntax::Binary, "===" | "==") if is_nothing => put(user, &lacks, RECEIVER),
            (Syntax::Binary, "||" | "??") => put(
                user,
                &format!(
                    "{has} ? {} : {}",
                    copy.text(value),
                    enclosed(&otherwise(), copy[other].kind == Syntax::Assign)
                ),
                CONDITIONAL,
            ),
            (Syntax::Assign, "||=" | "??=") => {
                put(user, &format!("{has} ? {0} : ({0} = {1})", copy.text(value), otherwise()), CONDITIONAL)
            }
            _ => None,
        }
    }
}

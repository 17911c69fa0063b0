//! The cure for taking 0 for a missing number: the code asks whether it is `NaN`.

use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::templates::writing::{ARGUMENT, CONDITIONAL, RECEIVER, enclosed};
use crate::relay::transplant::tree::{NodeId, Syntax};

impl Transplant<'_> {
    /// For `number || fallback`, `number ? number : fallback` and `!number`.
    pub(super) fn keep_zero(&self) -> Vec<Placement> {
        let copy = self.copy;
        let is_nan = |name: NodeId| format!("Number.isNaN({})", copy.text(name));
        let mut ways = Vec::new();
        for id in copy.all(Syntax::Binary).filter(|&id| copy[id].label == "||") {
            ways.extend(self.fall_back_on_nan(id).unwrap_or_default());
        }
        for name in copy.all(Syntax::Name).filter(|&name| copy.position(name) == 0) {
            let user = copy[name].parent;
            match (copy[user].kind, &*copy[user].label) {
                (Syntax::If | Syntax::Conditional, _) => {
                    ways.push(self.put(name, copy[name].range, format!("!{}", is_nan(name))))
                }
                (Syntax::Unary, "!") => ways.push(self.put(user, copy[user].range, is_nan(name))),
                _ => {}
            }
        }
        ways
    }

    fn fall_back_on_nan(&self, choice: NodeId) -> Option<Vec<Placement>> {
        let copy = self.copy;
        let &[number, fallback] = &copy[choice].children[..] else { return None };
        let choose = |name: &str| {
            let text = format!("Number.isNaN({name}) ? {} : {name}", self.operand(fallback, ARGUMENT));
            self.put(choice, copy[choice].range, enclosed(&text, CONDITIONAL < copy.required_power(choice)))
        };
        if copy.is_path(number) {
            return Some(vec![choose(copy.text(number))]);
        }
        let name =
            ["value", "parsed"].into_iter().find(|name| copy.symbols.iter().all(|symbol| symbol.name != *name))?;
        let mut values = vec![copy.text(number).to_owned()];
        // `Number` makes 0 of a missing or blank text too.
        if let ("Number" | "+", Some(&text)) = (copy.operation(number), copy[number].children.last()) {
            values.push(format!("Number({} || NaN)", self.operand(text, RECEIVER)));
            values.push(format!("Number({}?.trim() || NaN)", self.operand(text, RECEIVER)));
        }
        let statement = copy.statement_around(choice)?;
        values.iter().map(|value| Some(self.declare_constant(name, value, statement)?.and(choose(name)))).collect()
    }
}

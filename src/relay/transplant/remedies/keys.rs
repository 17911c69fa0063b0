//! The cure for writing to a prototype: the keys that lead there are passed over.

use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, ROOT, Syntax};

const UNSAFE_KEYS: [&str; 3] = ["__proto__", "constructor", "prototype"];

impl Transplant<'_> {
    /// For each list of keys, then for each variable that is used as a key, and then for all of those.
    pub(super) fn guard_keys(&self) -> Vec<Placement> {
        let copy = self.copy;
        let quoted = UNSAFE_KEYS.map(|key| Style::at(copy, copy.focus).string(key)).join(", ");
        let is_unsafe = |key: &str| format!("[{quoted}].includes({key})");

        let mut ways = Vec::new();
        for path in copy.all(Syntax::Method).filter(|&id| matches!(&*copy[id].label, "split" | "match")) {
            let whole = copy.ancestors(path).take_while(|&id| copy[id].kind == Syntax::Method).last().unwrap_or(path);
            let holder = copy[whole].parent;
            let (list, side) = match copy[holder].kind {
                Syntax::Declarator if copy[holder + 1].kind == Syntax::Name => (copy.text(holder + 1), Beside::After),
                _ => (copy.text(path), Beside::Before),
            };
            let test = format!("{list}.some((part) => {})", is_unsafe("part"));
            ways.extend(copy.statement_around(path).and_then(|statement| self.leave_if(&test, statement, side)));
        }

        let mut keys: Vec<usize> = copy.all(Syntax::Index).filter_map(|id| copy[copy[id].children[1]].symbol).collect();
        keys.sort_unstable();
        keys.dedup();
        let guard = |key: usize| {
            let name = copy.symbols[key].declaration.filter(|_| copy.symbols[key].scope != ROOT)?;
            let setter = copy.ancestors(name).find(|&id| copy.is_statement(id) || copy[id].kind == Syntax::Function)?;
            let (statement, side) = match copy[setter].kind {
                Syntax::Var => (setter, Beside::After),
                Syntax::Loop if copy[setter].label == "for" => return None,
                _ => (*copy[*copy[setter].children.last()?].children.first()?, Beside::Before),
            };
            self.leave_if(&is_unsafe(copy.text(name)), statement, side)
        };
        let guards: Vec<Placement> = keys.into_iter().filter_map(guard).collect();
        let all = (guards.len() > 1).then(|| guards.iter().cloned().collect());
        ways.into_iter().chain(guards).chain(all).collect()
    }

    /// Goes on with the next round of the loop around a statement, or else returns what the function always does.
    fn leave_if(&self, test: &str, statement: NodeId, side: Beside) -> Option<Placement> {
        let copy = self.copy;
        let around =
            copy.ancestors(statement).skip(1).find(|&id| matches!(copy[id].kind, Syntax::Loop | Syntax::Function))?;
        let last = *copy[*copy[around].children.last()?].children.last()?;
        let is_known =
            |&&result: &&NodeId| copy.symbol(result).and_then(|it| it.declaration).is_some_and(|it| it < statement);
        let result = match &*copy.parent(around).label {
            "reduce" => copy[around + 1].children.first(),
            _ => copy[last].children.first().filter(|_| copy[last].kind == Syntax::Return).filter(is_known),
        };
        let exit = match result {
            _ if copy[around].kind == Syntax::Loop => "continue".into(),
            Some(&result) => format!("return {}", copy.text(result)),
            None => "return".into(),
        };
        self.put_if(test, &exit, statement, side)
    }
}

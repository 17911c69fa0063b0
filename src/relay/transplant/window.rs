//! Reads code that works on a part of a string by its indexes as code that works on that part, cut out.
//!
//! A commit may make that rewrite for speed along with its fix, which a copy needs without the rewrite.

use super::names::Spelling;
use super::placement::Approach;
use super::tree::{CodeTree, NodeId, SymbolId, Syntax};
use super::writer::CodeWriter;

/// The names in `part = whole.slice(start, end)`.
#[derive(Clone, Copy)]
pub struct Window {
    pub part: SymbolId,
    /// The whole, the start and the end.
    pub bounds: [SymbolId; 3],
}

impl CodeTree {
    pub fn windows(&self) -> impl Iterator<Item = Window> {
        self.symbols.iter().enumerate().filter_map(|(part, symbol)| {
            let value = symbol.value.filter(|&value| self[value].kind != Syntax::Function)?;
            let bounds = self.subtree(value).find_map(|id| self.bounds(id))?;
            Some(Window { part, bounds })
        })
    }

    fn bounds(&self, call: NodeId) -> Option<[SymbolId; 3]> {
        let &[whole, start, end] = &self[call].children[..] else { return None };
        let is_cut = self[call].kind == Syntax::Method && matches!(&*self[call].label, "slice" | "substring");
        is_cut.then_some([self[whole].symbol?, self[start].symbol?, self[end].symbol?])
    }
}

impl CodeWriter<'_> {
    /// How the copy says a bound of a window that only the fixed source has.
    pub fn through_window(&self, symbol: SymbolId) -> Option<Spelling> {
        let (transplant, after, copy) = (self.transplant, self.transplant.after, self.transplant.copy);
        let written = || self.roots.iter().flat_map(|&root| after.subtree(root));
        let is_bound =
            |window: &Window, id: NodeId| after[id].symbol.is_some_and(|own| window.bounds[1..].contains(&own));
        let window = after.windows().find(|window| {
            window.bounds.contains(&symbol)
                && window.bounds[1..].iter().all(|&bound| transplant.fix.origin(bound).is_none())
                && written().any(|id| is_bound(window, id))
                && !written().any(|id| is_bound(window, id) && after[id].is_target)
        });
        let window = window.filter(|_| transplant.approach == Approach::Declaring)?;
        let index = window.bounds.iter().position(|&bound| bound == symbol)?;
        let part = *transplant.kin.symbols.get(&transplant.fix.origin(window.part)?)?;
        let name = &copy.symbols[part].name;
        Some(Spelling::Name(match copy.windows().find(|own| own.part == part) {
            Some(own) if !self.is_visible(part) => copy.symbols[own.bounds[index]].name.clone(),
            _ if self.is_visible(part) => [name.clone(), "0".into(), format!("{name}.length")][index].clone(),
            _ => return None,
        }))
    }
}

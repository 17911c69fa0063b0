//! What the copy calls the things that the fixed source names.

use super::placement::Approach;
use super::style::line_before;
use super::tree::{NodeId, ROOT, SymbolId, Syntax, span};
use super::writer::CodeWriter;

#[derive(PartialEq)]
pub enum Spelling {
    Name(String),
    /// An expression of the copy.
    Copied(NodeId),
    /// An expression of the fixed source, for a constant that the copy lacks.
    Value(NodeId),
}

impl CodeWriter<'_> {
    pub fn spelling(&mut self, name: NodeId) -> Option<Spelling> {
        let (transplant, after) = (self.transplant, self.transplant.after);
        let index = after[name].symbol?;
        let symbol = &after.symbols[index];
        if let Some((_, name)) = self.renamed.as_ref().filter(|renamed| renamed.0 == index) {
            return Some(Spelling::Name(name.clone()));
        }
        if let Some(&(_, own)) = transplant.bound.iter().find(|binding| binding.0 == index) {
            return Some(Spelling::Copied(own));
        }
        if after.parent(name).label == "member"
            && after.parent(name).kind == Syntax::Declarator
            && after[name].is_target
        {
            return Some(Spelling::Name(after.text(name).into()));
        }
        if symbol.name.trim_start_matches("this.") == after.name && symbol.scope == ROOT {
            self.placement.edits.extend(transplant.annotate_result());
            let is_method = transplant.copy.parent(transplant.copy.focus).label == "member";
            return Some(Spelling::Name(format!("{}{}", if is_method { "this." } else { "" }, transplant.copy.name)));
        }
        if let Some(spelling) = self.through_window(index) {
            return Some(spelling);
        }
        let is_declared_here = self.declares(index);
        if let Some(own) = self.counterpart(index, is_declared_here) {
            if after[name].is_target && !is_declared_here {
                self.make_assignable(own);
            }
            return Some(Spelling::Name(transplant.copy.symbols[own].name.clone()));
        }
        let old = transplant.fix.origin(index).filter(|_| transplant.approach != Approach::Graft);
        if is_declared_here {
            return Some(Spelling::Name(self.fresh(index)));
        }
        if let Some(old) = old.filter(|_| symbol.scope != ROOT || after.definition(name).is_some()) {
            let mentions = transplant.before.symbols[old].mentions.iter();
            let mut written_out = mentions.filter_map(|&mention| transplant.kin.partner(mention));
            let is_usable = |&own: &NodeId| {
                let names = transplant.copy.subtree(own).filter_map(|id| transplant.copy[id].symbol);
                transplant.copy.is_expression(own) && names.into_iter().all(|own| self.is_visible(own))
            };
            let own = written_out.find(is_usable);
            let is_unchanged = match (transplant.before.symbols[old].value, symbol.value) {
                (Some(old), Some(new)) => transplant.fix.is_same(old, new),
                _ => true,
            };
            // The bounds of a table are those of the copy's own table.
            let old_value = transplant.before.symbols[old].value;
            let is_own_table = own
                .zip(old_value)
                .is_some_and(|(own, old)| transplant.copy.is_scale(own) && !transplant.kin.is_same(old, own));
            return match after.definition(name) {
                _ if after[name].is_target => None,
                Some(value) if own.is_none() || !(is_unchanged || is_own_table) => Some(Spelling::Value(value)),
                _ => own.map(Spelling::Copied),
            };
        }
        // An object that the source makes once is not to be made on each call.
        let is_made_once =
            |value: NodeId| symbol.scope == ROOT && after[value].label == "new" && transplant.room_above().is_some();
        if let Some(value) =
            after.definition(name).filter(|&value| transplant.approach == Approach::Inlining && !is_made_once(value))
        {
            return Some(Spelling::Value(value));
        }
        if symbol.name.starts_with("this.") && transplant.fix.origin(index).is_none() && transplant.is_in_class() {
            self.placement.needs.extend(symbol.declaration.map(|_| index));
            return Some(Spelling::Name(symbol.name.clone()));
        }
        if symbol.name.starts_with("this.") {
            return after.definition(name).map(Spelling::Value);
        }
        if symbol.declaration.is_none() {
            // An import or an outer variable, which only a copy with the same name for it can have.
            return transplant
                .copy
                .module(self.site)
                .outline
                .name_id(&symbol.name)
                .map(|_| Spelling::Name(symbol.name.clone()));
        }
        self.placement.needs.push(index);
        Some(Spelling::Name(self.fresh(index)))
    }

    fn declares(&self, symbol: SymbolId) -> bool {
        let after = self.transplant.after;
        after.symbols[symbol].declaration.is_some_and(|name| self.roots.iter().any(|&root| after.holds(root, name)))
    }

    /// The copy's symbol for one of the fixed source.
    fn counterpart(&self, symbol: SymbolId, is_declared_here: bool) -> Option<SymbolId> {
        let transplant = self.transplant;
        let (before, after, copy) = (transplant.before, transplant.after, transplant.copy);
        if transplant.approach == Approach::Graft && !after.symbols[symbol].name.starts_with("this.") {
            if let Some(index) = after.inputs.iter().position(|&input| input == Some(symbol)) {
                return copy.inputs.get(index).copied().flatten().filter(|_| !is_declared_here);
            }
            return transplant.reusable(symbol).filter(|_| !is_declared_here);
        }
        let old = transplant.fix.origin(symbol)?;
        let usual = transplant.kin.symbols.get(&old).copied();
        if is_declared_here {
            let is_replaced =
                |name: NodeId| self.holes.iter().any(|hole| copy.holds(hole.1, name)) || copy.holds(self.site, name);
            return usual.filter(|&own| {
                copy.symbols[own].mentions.iter().any(|&name| is_replaced(name)) || after.symbols[symbol].scope != ROOT
            });
        }
        // One variable that is assigned again may be several in the copy, so the nearest use decides.
        let mut mentions = before.symbols[old].mentions.clone();
        mentions.retain(|&name| !before[name].is_target);
        mentions.sort_by_key(|&name| (name < self.origin, name.abs_diff(self.origin)));
        let near = mentions.into_iter().filter_map(|name| copy[transplant.kin.partner(name)?].symbol);
        let is_free = |&own: &SymbolId| transplant.kin.origin(own).is_none_or(|other| other == old);
        near.clone()
            .filter(is_free)
            .chain(usual)
            .chain(near.filter(|_| usual.is_none()))
            .find(|&own| self.is_visible(own))
    }

    pub fn is_visible(&self, own: SymbolId) -> bool {
        let copy = self.transplant.copy;
        let symbol = &copy.symbols[own];
        let Some(declaration) = symbol.declaration else { return true };
        let is_hoisted = copy.parent(declaration).label == "function" || symbol.scope == ROOT;
        let is_ready = declaration < self.site && !symbol.value.is_some_and(|value| copy.holds(value, self.site))
            || self.placement.follows_site && copy.holds(self.site, declaration);
        copy.holds(symbol.scope, self.site) && (is_hoisted || is_ready)
    }

    /// Turns the copy's `const` into `let` for a variable that the fix assigns.
    pub fn make_assignable(&mut self, own: SymbolId) {
        let copy = self.transplant.copy;
        let Some(name) = copy.symbols[own].declaration.filter(|&name| copy.parent(name).label == "const") else {
            return;
        };
        let list = copy.parent(name).parent;
        let head = line_before(copy.source(name), copy[name].range.start).filter(|head| head.ends_with("const "));
        let start = match copy[list].kind {
            Syntax::Var => Some(copy[list].range.start),
            _ => head.map(|_| copy[name].range.start - "const ".len() as u32),
        };
        self.placement.edits.extend(start.map(|start| self.transplant.edit(name, span(start, start + 5), "let", 0)));
    }

    /// The source's own name, with a number after it if that would clash with one of the copy's.
    fn fresh(&self, index: SymbolId) -> String {
        let transplant = self.transplant;
        let (after, copy, symbol) = (transplant.after, transplant.copy, &transplant.after.symbols[index]);
        let is_private = symbol.scope != ROOT && self.roots.iter().any(|&root| after.holds(root, symbol.scope));
        let clashes = |name: &str| {
            let is_named = |own: SymbolId| copy.symbols[own].name == name;
            if symbol.scope == ROOT {
                let outline = &copy.module(copy.focus).outline;
                outline.name_id(name).is_some_and(|id| outline.bindings.iter().any(|binding| binding.name == id))
            } else if is_private || transplant.approach == Approach::Graft {
                let used = after.subtree(symbol.scope).filter_map(|id| after[id].symbol);
                let kept = self.holes.iter().flat_map(|hole| copy.subtree(hole.1)).filter_map(|id| copy[id].symbol);
                let inputs =
                    copy.inputs.iter().flatten().copied().filter(|_| !is_private || symbol.scope == after.focus);
                used.filter_map(|other| self.counterpart(other, self.declares(other)))
                    .chain(kept)
                    .chain(inputs)
                    .any(is_named)
            } else {
                (0..copy.symbols.len()).any(is_named)
            }
        };
        let numbered = (2..).map(|number| format!("{}{number}", symbol.name));
        let is_free = |name: &String| {
            !clashes(name) && (*name == symbol.name || after.symbols.iter().all(|other| other.name != *name))
        };
        std::iter::once(symbol.name.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }
}

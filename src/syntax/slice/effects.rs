//! Finds the code that gives a binding its value, or fills or changes it, before the function can be called.

use super::cut::{Cutter, Want};
use super::needs::{partner, transience};
use crate::syntax::globals::{Global, classify, is_built_in_method, is_mutating_method};
use crate::syntax::outline::{BindingKind, Id, NONE, Reference, Timing, UnitKind, Usage, flags};

/// How sure it is that a use changes a binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LoadEffect {
    /// Kept only if that brings in nothing which could fail.
    Possible,
    Likely,
    /// Counts in a function too, if that function is called while loading.
    Certain,
}

/// The unit around a reference, in a scope that the slice rebuilds.
pub(super) struct Site {
    pub unit: Id,
    /// The outermost function around the reference that does not run on the spot.
    pub deferred_in: Option<Id>,
}

impl Cutter<'_> {
    pub(super) fn need_effects(&mut self, id: Id, want: Want) {
        let outline = self.outline;
        if outline.changes(id).next().is_none() {
            return;
        }
        if let Want::Property(name) = want
            && !matches!(outline.binding(id).kind, BindingKind::Global | BindingKind::Import(_) | BindingKind::Param(_))
            && !self.provides(id, name)
        {
            return self.need(id, Want::Whole);
        }
        self.open_lazy_initialiser(id);
        let binding = outline.binding(id);
        let is_built_in =
            binding.kind == BindingKind::Global && classify(outline.name(binding.name)) == Global::Supplied;
        for usage in outline.changes(id) {
            if !self.afford_look() {
                return;
            }
            if usage.has(flags::ALIASED) && want != Want::Value && !is_built_in {
                self.need_alias(usage, want);
            }
            if (!is_built_in || usage.writes() || usage.usage == Usage::Argument)
                && let Some(effect) = self.effect_of(usage, want)
                && let Some(site) = self.site_of(usage)
            {
                self.keep_effect(usage, site, effect, want);
            }
        }
    }

    /// Whether the file gives a binding a property of this name.
    pub(super) fn provides(&self, id: Id, name: Id) -> bool {
        let outline = self.outline;
        [Some(id), partner(outline, id)].into_iter().flatten().flat_map(|id| outline.changes(id)).any(|usage| {
            let container = outline.units.get(usage.unit as usize).map_or(NONE, |unit| unit.container);
            usage.writes()
                && (usage.first == name
                    || usage.depth == 0 && container != NONE && outline.member(container, name).is_some())
        })
    }

    fn effect_of(&self, usage: &Reference, want: Want) -> Option<LoadEffect> {
        let binding = self.outline.binding(usage.binding);
        if usage.is_whole() && (usage.writes() || usage.usage == Usage::Reserve && binding.kind == BindingKind::Lexical)
        {
            return Some(LoadEffect::Certain);
        }
        // The last property of a call is the method, not what it changes.
        let depth = usage.depth.saturating_sub(u8::from(usage.usage == Usage::Call));
        if !concerns(want, depth, usage.first) {
            return None;
        }
        if usage.writes() {
            return Some(LoadEffect::Certain);
        }
        let is_own_data = matches!(binding.kind, BindingKind::Var | BindingKind::Lexical) && want == Want::Whole;
        let unknown = if is_own_data { LoadEffect::Likely } else { LoadEffect::Possible };
        let is_global =
            binding.kind == BindingKind::Global && classify(self.outline.name(binding.name)) != Global::Unknown;
        let method = self.outline.name(usage.last);
        match usage.usage {
            _ if binding.is_primitive => None,
            Usage::Argument if !usage.has(flags::DISCARDED) => Some(LoadEffect::Certain),
            _ if is_global => None,
            Usage::Argument if matches!(binding.kind, BindingKind::Function(_)) => Some(LoadEffect::Possible),
            Usage::Argument if matches!(binding.kind, BindingKind::Import(_)) => None,
            Usage::Argument => Some(LoadEffect::Likely),
            Usage::Call if usage.depth == 0 => None,
            Usage::Call if is_mutating_method(method) => Some(LoadEffect::Certain),
            Usage::Call if method == "forEach" && self.changes_its_items(usage) => Some(LoadEffect::Likely),
            Usage::Iterate if self.changes_its_items(usage) => Some(LoadEffect::Likely),
            Usage::Call if is_built_in_method(method) || matches!(method, "call" | "apply") => None,
            Usage::Call if usage.has(flags::DISCARDED) => Some(unknown),
            _ => None,
        }
    }

    /// Whether a loop writes to properties of its own variables.
    fn changes_its_items(&self, usage: &Reference) -> bool {
        let outline = self.outline;
        let Some(unit) = outline.units.get(usage.unit as usize) else { return false };
        outline.references_in(unit.range).any(|inner| {
            let binding = outline.binding(inner.binding);
            let is_item = matches!(binding.kind, BindingKind::Param(_) | BindingKind::Transient)
                && unit.range.contains(binding.home);
            is_item && inner.depth > 0 && inner.writes()
        })
    }

    pub(super) fn site_of(&self, usage: &Reference) -> Option<Site> {
        let outline = self.outline;
        let mut deferred_in = None;
        let level = outline.scopes_from(usage.scope).find(|id| {
            let is_level = self.cut.chain.contains(id) || self.cut.opened.contains(id);
            let function = outline.scope(*id).function;
            if !is_level && function != NONE && !self.runs_on_the_spot(function) {
                deferred_in = Some(function);
            }
            is_level
        })?;
        let mut units =
            std::iter::successors(Some(usage.unit), |&id| outline.units.get(id as usize).map(|unit| unit.parent));
        let is_at_level = |&id: &Id| {
            outline
                .units
                .get(id as usize)
                .is_some_and(|unit| unit.scope == level && !matches!(unit.kind, UnitKind::Member { .. }))
        };
        Some(Site { unit: units.find(is_at_level)?, deferred_in })
    }

    fn runs_on_the_spot(&self, id: Id) -> bool {
        let (outline, function) = (self.outline, self.outline.function(id));
        function.range != self.cut.focus
            && match function.timing {
                Timing::Later => false,
                Timing::Invoked(_) | Timing::Iterating => true,
                // `each(list, item => …);` with a helper of the file's own.
                Timing::Passed(callee) => outline.reference_at(callee).is_some_and(|callee| {
                    let is_helper = matches!(
                        outline.binding(callee.binding).kind,
                        BindingKind::Function(_) | BindingKind::Var | BindingKind::Lexical
                    );
                    is_helper && callee.depth == 0 && callee.has(flags::DISCARDED) && function.member == NONE
                }),
            }
    }

    fn keep_effect(&mut self, usage: &Reference, site: Site, effect: LoadEffect, want: Want) {
        let (outline, id) = (self.outline, usage.binding);
        let unit = outline.unit(site.unit);
        let holds_focus = !self.cut.focus.is_empty() && unit.range.contains(self.cut.focus);
        let is_linked = matches!(outline.binding(id).kind, BindingKind::Import(_)) && !self.cut.is_in_place;
        match site.deferred_in {
            Some(function) if effect == LoadEffect::Certain => return self.keep_callers(function, site.unit, id, 2),
            Some(_) => return,
            None if self.cut.focus.contains(usage.range) && usage.usage != Usage::Declare => return,
            None if holds_focus && unit.kind == UnitKind::Compound => {
                if usage.usage == Usage::Declare {
                    self.trap(id, NONE, transience);
                }
                return;
            }
            // `const name = require("…")` has become a link.
            None if usage.usage == Usage::Declare && is_linked => return,
            None if effect < LoadEffect::Certain && holds_focus => return,
            None if effect == LoadEffect::Possible && !self.is_self_contained(site.unit, id) => return,
            None => self.keep(site.unit, id),
        }
        if !usage.writes() || want == Want::Value {
            return;
        }
        let passed_on = if usage.depth == 0 { want } else { Want::Whole };
        if unit.container != NONE {
            self.need(outline.container(unit.container).this, passed_on);
        }
        self.need_aliased_method(site.unit, id);
        if unit.holder == usage.range.start && usage.is_whole() {
            // `var table = module.exports = {}` is filled under either name.
            let others = outline.references_in(unit.range).take_while(|other| other.range.start < unit.value.start);
            for other in others.filter(|other| other.has(flags::ALIASED) && other.writes()) {
                self.need(other.binding, if other.first == NONE { want } else { Want::Property(other.first) });
            }
        }
    }

    /// A function that uses `this` and is made a property by name may need any of its siblings.
    pub(super) fn need_aliased_method(&mut self, unit: Id, owner: Id) {
        let outline = self.outline;
        let value = outline
            .reference_at(outline.unit(unit).value.start)
            .filter(|value| value.depth == 0 && value.usage == Usage::Read);
        if let Some(BindingKind::Function(function)) = value.map(|value| outline.binding(value.binding).kind)
            && outline.function(function).uses_this
            && !value.is_some_and(|value| {
                outline.uses(value.binding).any(|usage| usage.usage == Usage::New || usage.has(flags::PROTOTYPE))
            })
        {
            self.need(owner, Want::Whole);
        }
    }

    /// Keeps the calls, made while loading, of a function that changes `changed`.
    fn keep_callers(&mut self, function: Id, unit: Id, changed: Id, levels: u8) {
        let outline = self.outline;
        let Some(holder) = outline.reference_at(outline.unit(unit).holder) else { return };
        if !self.cut.callers_kept.insert((function, changed, levels)) {
            return;
        }
        let is_focus = outline.function(function).range.contains(self.cut.focus) && !self.cut.focus.is_empty();
        let name = match outline.units.get(outline.function(function).member as usize).map(|member| member.kind) {
            Some(UnitKind::Member { name, .. }) if outline.unit(unit).container != NONE => name,
            _ => holder.first,
        };
        for call in outline.uses(holder.binding) {
            if !self.afford_look() {
                return;
            }
            let is_call = match call.usage {
                Usage::Call => call.first == name,
                Usage::New => call.depth == 0 && (name == NONE || outline.name(name) == "constructor"),
                _ => false,
            };
            let Some(site) = is_call.then(|| self.site_of(call)).flatten() else { continue };
            let holds_focus = !self.cut.focus.is_empty() && outline.unit(site.unit).range.contains(self.cut.focus);
            match site.deferred_in {
                Some(caller) if levels > 1 && !is_focus && call.has(flags::DISCARDED) && site.unit != unit => {
                    self.keep_callers(caller, site.unit, changed, levels - 1)
                }
                Some(_) => {}
                None if holds_focus => {}
                None if call.has(flags::DISCARDED) && !is_focus
                    || self.is_self_contained(site.unit, holder.binding) =>
                {
                    self.keep(site.unit, changed);
                    if let Some(container) = outline.containers.get(outline.unit(site.unit).container as usize) {
                        self.need(container.this, Want::Whole);
                    }
                }
                None => {}
            }
        }
    }

    /// Whether a unit is small and names only the language, the file's own declarations and `allowed`.
    fn is_self_contained(&self, unit: Id, allowed: Id) -> bool {
        let (outline, range) = (self.outline, self.outline.unit(unit).range);
        range.len() < 2048
            && outline.free_references(range).all(|reference| {
                let binding = outline.binding(reference.binding);
                reference.binding == allowed
                    || match binding.kind {
                        BindingKind::Global => classify(outline.name(binding.name)) == Global::Supplied,
                        BindingKind::Var | BindingKind::Lexical | BindingKind::Function(_) => true,
                        _ => false,
                    }
            })
    }

    /// After `var proto = Class.prototype`, what is written to `proto` is written to the class.
    fn need_alias(&mut self, usage: &Reference, want: Want) {
        let outline = self.outline;
        let alias = outline.reference_at(outline.unit(usage.unit).holder).filter(|alias| alias.is_whole());
        let Some(alias) =
            alias.filter(|alias| alias.binding != usage.binding && concerns(want, usage.depth, usage.first))
        else {
            return;
        };
        if !self.cut.chain.contains(&outline.binding(alias.binding).scope)
            || outline.binding(usage.binding).is_primitive
        {
            return;
        }
        let want = if usage.depth == 0 { want } else { Want::Whole };
        for change in outline.changes(alias.binding).filter(|change| !change.is_whole()) {
            if self.effect_of(change, want) == Some(LoadEffect::Certain)
                && let Some(Site { unit, deferred_in }) = self.site_of(change)
            {
                match deferred_in {
                    Some(function) => self.keep_callers(function, unit, usage.binding, 2),
                    None if outline.unit(unit).range.contains(self.cut.focus) => {}
                    None => self.keep(unit, usage.binding),
                }
            }
        }
    }

    /// esbuild declares `var pattern;` and assigns it in `__esm(() => { … })`, which runs before any use.
    fn open_lazy_initialiser(&mut self, id: Id) {
        let outline = self.outline;
        let binding = outline.binding(id);
        if binding.kind != BindingKind::Var {
            return;
        }
        let Some(first) = outline.changes(id).find(|usage| usage.writes() && usage.is_whole()) else { return };
        let scope = outline.scope(first.scope);
        let Some(function) = outline.functions.get(scope.function as usize) else { return };
        let Timing::Passed(callee) = function.timing else { return };
        let is_stored = outline.reference_at(callee).is_some_and(|callee| {
            outline.units.get(callee.unit as usize).is_some_and(|unit| unit.kind == UnitKind::Declarator("var"))
        });
        let is_new = !self.cut.opened.contains(&first.scope) && !self.cut.chain.contains(&first.scope);
        if first.usage == Usage::Write
            && is_stored
            && function.params.is_empty()
            && scope.parent == binding.scope
            && is_new
        {
            self.cut.opened.push(first.scope);
        }
    }
}

/// Whether a change at this depth, below this first property, can matter to what is wanted.
pub(super) fn concerns(want: Want, depth: u8, first: Id) -> bool {
    match want {
        Want::Value => false,
        Want::Property(name) => depth == 0 || first == NONE || first == name,
        Want::Whole => true,
    }
}

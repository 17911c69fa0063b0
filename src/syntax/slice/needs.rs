//! How each kind of binding is supplied.

use super::Reach;
use super::cut::{Cutter, ImportRequest, Link, SuppliedAs, Want};
use super::translation::STAND_IN;
use crate::syntax::globals::{Global, OF_A_WORLD, classify, is_same_on_window};
use crate::syntax::outline::{BindingKind, Id, NONE, Outline, ROOT, Range, Reference, Timing, Usage, flags};
use crate::syntax::work::is_working_global;

impl Cutter<'_> {
    pub(super) fn meet(&mut self, id: Id, want: Want) {
        let binding = self.outline.binding(id);
        match binding.kind {
            BindingKind::Members(container) => self.need_members(container, want),
            BindingKind::Owner(holder) => self.need_owner(id, holder, want),
            BindingKind::ClassName(container) => {
                if self.cut.chain.contains(&binding.scope) {
                    self.supply(id, SuppliedAs::ClassName(container));
                }
                self.need(self.outline.container(container).this, want);
            }
            _ if self.cut.is_in_place && binding.scope == ROOT && binding.kind != BindingKind::LooseThis => {}
            BindingKind::Import(_) if self.cut.is_in_place => self.need_effects(id, want),
            BindingKind::Import(import) if self.is_import_of_process(import) => self.need_from_host(id, "process"),
            BindingKind::Import(import) => self.need_import(id, import, want),
            BindingKind::Global => self.need_global(id, want),
            BindingKind::LooseThis if self.is_given_the_files_this(id) => {}
            BindingKind::LooseThis => self.trap(id, NONE, |_| "needs the `this` of the code around it".into()),
            BindingKind::Transient => self.trap(id, NONE, transience),
            _ if !self.cut.chain.contains(&binding.scope) => self.trap(id, NONE, transience),
            BindingKind::Param(param) => self.need_param(id, param, want),
            BindingKind::Var | BindingKind::Function(_) | BindingKind::Lexical => {
                if binding.kind == BindingKind::Var {
                    self.supply(id, SuppliedAs::Var);
                }
                self.need_effects(id, want);
                self.need_indirect_effects(id, want);
            }
        }
    }

    /// As in `(function () { … }).call(this)` around a whole file. A slice has that `this` already.
    fn is_given_the_files_this(&self, this: Id) -> bool {
        let binding = self.outline.binding(this);
        let rest = self.text.get(binding.home.end as usize..).unwrap_or_default();
        self.outline.scope(binding.scope).parent == ROOT
            && !self.cut.is_in_place
            && rest.trim_start_matches(')').starts_with(".call(this)")
    }

    /// `import process from "node:process"` gives the global.
    fn is_import_of_process(&self, import: Id) -> bool {
        let import = &self.outline.imports[import as usize];
        matches!(&*import.specifier, "process" | "node:process")
            && matches!(import.name.as_deref(), None | Some("default"))
    }

    fn need_import(&mut self, id: Id, import: Id, want: Want) {
        let link = match self.cut.linked.get(&(id, NONE)) {
            Some(&link) => link,
            None => self.cut.add_link(Link::Pending(import)),
        };
        self.cut.linked.insert((id, NONE), link);
        let property = if let Want::Property(name) = want { Some(self.outline.name(name).to_owned()) } else { None };
        self.cut.requests.push(ImportRequest { link, import, property });
        self.need_effects(id, want);
    }

    fn need_global(&mut self, id: Id, want: Want) {
        let outline = self.outline;
        let name = outline.name(outline.binding(id).name);
        if !outline.is_esm && matches!(name, "module" | "exports") {
            self.supply(id, if name == "module" { SuppliedAs::Module } else { SuppliedAs::Exports(NONE) });
            return self.need_with_partner(id, want);
        }
        self.cut.names_work |= is_working_global(name);
        // If the file assigns a global or tests for it, it copes without the host's.
        let is_provided_for =
            || outline.uses(id).any(|usage| usage.is_whole() && (usage.writes() || usage.usage == Usage::Test));
        let is_called = || outline.uses(id).any(|usage| usage.usage == Usage::Call && usage.depth == 0);
        match classify(name) {
            // Only a direct call can see the names around it.
            Global::Denied if name == "eval" && (self.budget.reach == Reach::Module || !is_called()) => {}
            // js/world.js gives its clock, and denies the rest.
            Global::Denied if name == "performance" && matches!(self.budget.reach, Reach::Full | Reach::Module) => {}
            Global::Denied => {
                self.cut.calls_eval |= name == "eval";
                self.need_from_host(id, name)
            }
            Global::Browser if !is_provided_for() => self.need_from_host(id, name),
            Global::Unknown if self.budget.reach == Reach::Closed && !is_provided_for() => self.trap(id, NONE, denial),
            _ => self.need_effects(id, want),
        }
    }

    fn need_from_host(&mut self, id: Id, name: &str) {
        match OF_A_WORLD.into_iter().find(|known| *known == name) {
            Some(name) if self.budget.reach != Reach::Closed && !self.cut.is_in_place => {
                if !self.cut.linked.contains_key(&(id, NONE)) {
                    let link = self.cut.add_link(Link::World(name));
                    self.cut.linked.insert((id, NONE), link);
                }
            }
            _ => self.trap(id, NONE, denial),
        }
    }

    /// Leaves out the units that need a world while the file loads. Returns whether there were any.
    pub(super) fn do_without_world(&mut self) -> bool {
        if !self.cut.links.iter().any(|link| matches!(link, Link::World(_))) {
            return false;
        }
        let at_load: Vec<usize> = self.cut.kept.iter().flat_map(|&unit| self.links_at_load(unit)).collect();
        for link in at_load {
            if let Link::World(name) = self.cut.links[link] {
                self.cut.links[link] = Link::Unmet(denial(name));
            }
        }
        let units = self.cut.kept.len();
        self.defer_failures();
        self.cut.kept.len() < units
    }

    pub(super) fn stand_in_for(&self, reference: &Reference) -> Option<String> {
        if self.needs_translation(reference) {
            // A statement may start with it, after a line that has no semicolon.
            return Some(format!("Object({STAND_IN})"));
        }
        let (outline, binding) = (self.outline, self.outline.binding(reference.binding));
        if binding.kind != BindingKind::Transient || outline.name(binding.name) != "arguments" || reference.depth > 0 {
            return None;
        }
        // Those of a wrapper such as `(function () { … })()`.
        let function = outline.functions.get(outline.scope(binding.scope).function as usize)?;
        let has_none = matches!(function.timing, Timing::Invoked(arguments) if arguments.is_empty());
        has_none.then(|| "Object(function(){return arguments}())".into())
    }

    /// As in `window.setTimeout`, which needs no world.
    pub(super) fn only_passes_through_window(&self, reference: &Reference) -> bool {
        let (outline, binding) = (self.outline, self.outline.binding(reference.binding));
        binding.kind == BindingKind::Global
            && reference.depth > 0
            && matches!(outline.name(binding.name), "window" | "self")
            && is_same_on_window(outline.name(reference.first))
            && !reference.writes()
            && !self.cut.is_in_place
    }

    /// What will do for a UMD wrapper's `typeof require`, and for a look at `NODE_DEBUG`, which only turns on logging.
    pub(super) fn token_for(&self, reference: &Reference) -> Option<&'static str> {
        let (outline, binding) = (self.outline, self.outline.binding(reference.binding));
        if binding.kind != BindingKind::Global || self.cut.is_in_place {
            return None;
        }
        let text_of = |reference: &Reference| &self.text[reference.chain().indexes()];
        let is_switch = |other: &Reference| text_of(other) == "process.env.NODE_DEBUG" && !other.writes();
        let stands_beside = |is_it: &dyn Fn(&Reference) -> bool| {
            let unit = outline.units.get(reference.unit as usize).filter(|unit| unit.range.len() < 1000);
            unit.is_some_and(|unit| outline.references_in(unit.range).any(is_it))
        };
        let is_test = reference.usage == Usage::Test && reference.depth == 0;
        match outline.name(binding.name) {
            "require" if is_test && !outline.is_esm && stands_beside(&|other| other.has(flags::EXPORTS)) => {
                Some("()=>{}")
            }
            "process" if is_switch(reference) => Some("{env:{}}"),
            "process" if (is_test || text_of(reference) == "process.env") && stands_beside(&is_switch) => {
                Some("{env:{}}")
            }
            _ => None,
        }
    }

    fn need_param(&mut self, id: Id, param: Id, want: Want) {
        let outline = self.outline;
        let binding = outline.binding(id);
        if is_module(outline, id) {
            self.supply(id, SuppliedAs::Module);
        } else if let Some(module) = partner(outline, id) {
            self.supply(module, SuppliedAs::Module);
            self.supply(id, SuppliedAs::Exports(module));
        } else if !self.need_argument(id, param) {
            let is_filled =
                outline.changes(id).any(|usage| usage.writes() && usage.depth == 1 && usage.scope == binding.scope);
            if is_filled {
                self.supply(id, SuppliedAs::Namespace);
            }
            let lacking = if let Want::Property(name) = want {
                Some(name).filter(|&name| !self.provides(id, name))
            } else {
                None
            };
            if !is_filled || lacking.is_some() {
                let reason = |name: &str| format!("needs `{name}`, a parameter of the function around it");
                return self.trap(id, lacking.filter(|_| is_filled).unwrap_or(NONE), reason);
            }
        }
        self.need_with_partner(id, want);
    }

    fn need_with_partner(&mut self, id: Id, want: Want) {
        self.need_effects(id, want);
        if let Some(partner) = partner(self.outline, id) {
            self.need(partner, want);
        }
    }

    pub(super) fn note_global_change(&mut self, reference: &Reference) {
        let is_change = reference.writes() || reference.usage == Usage::Argument && !reference.has(flags::DISCARDED);
        let binding = self.outline.binding(reference.binding);
        if is_change && binding.kind == BindingKind::Global {
            self.cut.changes_globals |= !matches!(self.outline.name(binding.name), "module" | "exports");
        }
    }

    /// Code that calls `.capitalize()` needs the file's `String.prototype.capitalize = …`.
    pub(super) fn need_extensions(&mut self, range: Range) {
        let outline = self.outline;
        for extension in
            outline.extensions.iter().map(|&id| &outline.references[id as usize]).filter(|added| added.first != NONE)
        {
            if self.text[range.indexes()].contains(&format!(".{}", outline.name(extension.first))) {
                self.need(extension.binding, Want::Property(extension.first));
            }
        }
    }
}

pub(super) fn transience(name: &str) -> String {
    format!("needs `{name}`, which has a value only while the code around it runs")
}

pub(super) fn denial(name: &str) -> String {
    match name {
        "JSX" => "needs a JSX runtime".into(),
        "document" | "getComputedStyle" | "matchMedia" => format!("uses `{name}`, which needs a browser"),
        "require" | "import()" => format!("needs `{name}` from a module whose path is only known at run time"),
        _ => format!("uses `{name}`, which is not available in the sandbox"),
    }
}

/// Whether a parameter is a bundler's `module`, under any name.
fn is_module(outline: &Outline, id: Id) -> bool {
    let scope = outline.binding(id).scope;
    outline.changes(id).any(|usage| usage.has(flags::EXPORTS) && usage.writes() && usage.scope == scope)
}

/// `exports` for `module`, and `module` for `exports`: the file's own, or a wrapper's parameters.
pub(crate) fn partner(outline: &Outline, id: Id) -> Option<Id> {
    let binding = outline.binding(id);
    if binding.kind == BindingKind::Global {
        return match outline.name(binding.name) {
            "module" => outline.global("exports"),
            "exports" => outline.global("module"),
            _ => None,
        };
    }
    let BindingKind::Param(_) = binding.kind else { return None };
    let params = outline.params_of(outline.function(outline.scope(binding.scope).function));
    let ids = || params.iter().take(3).map(|param| param.binding).filter(|&binding| binding != NONE);
    let module = ids().find(|&param| is_module(outline, param))?;
    let is_called = |param| outline.uses(param).any(|usage| usage.usage == Usage::Call && usage.depth == 0);
    let exports = ids().find(|&param| {
        param != module && !is_called(param) && outline.name(outline.binding(param).name) != "require"
    })?;
    [(module, exports), (exports, module)].into_iter().find(|pair| pair.0 == id).map(|pair| pair.1)
}

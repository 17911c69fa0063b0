//! Finds load-time code that changes a binding at one remove: through an alias, a callback or a chain of calls.
//!
//! This is guesswork, so it keeps only code that needs no import or host API, which could make the slice fail. It is
//! slow, so only full slices get it.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::{Cutter, Want};
use super::effects::concerns;
use super::{Reach, Slicer};
use crate::syntax::globals::{Global, classify, is_iterating_method, is_mutating_method};
use crate::syntax::outline::{BindingKind, Id, ImportStyle, NONE, ROOT, Range, Reference, UnitKind, Usage, flags};

/// Bundles beyond this many references would cost more to index than all the rest of a slice.
const LARGEST_FILE: usize = 100_000;
const MOST_STEPS: usize = 20_000;
const LARGEST_UNIT: usize = 4 << 10;
/// The most code that one doubtful unit may bring along.
const MOST_BYTES: usize = 16 << 10;

/// How another binding leads to the one that is needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    /// It may be the same object, or a part of it.
    Alias,
    /// It may have the object as a property.
    Holder,
    /// Calling it may give the object.
    Source,
    /// Calling it may change the object.
    Changer,
}

/// A binding, the one property of it that matters or `NONE`, and why.
type IndirectLead = (Id, Id, Path);

/// What code may change besides its own variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    ToAClosure,
    ToWhatItIsGiven,
}

/// A called binding, how many more calls are followed, the change, and how many scopes the cut had opened.
type CallQuestion = (Id, u8, Change, usize);

#[derive(Default)]
pub(super) struct IndirectSearch {
    /// A bundle calls the same helpers from everywhere.
    calls_that_change: RefCell<FxHashMap<CallQuestion, bool>>,
    seen: FxHashSet<IndirectLead>,
    steps: usize,
    /// The names under which other files may call code that changes what the slice needs.
    changers: Vec<String>,
}

impl<'a> Cutter<'a> {
    pub(super) fn need_indirect_effects(&mut self, id: Id, want: Want) {
        let (outline, binding) = (self.outline, self.outline.binding(id));
        if !matches!(self.budget.reach, Reach::Full | Reach::Module) || outline.references.len() > LARGEST_FILE {
            return;
        }
        let is_code = |write: &Reference| {
            let unit = outline.unit(write.unit);
            let is_class = outline.containers.get(unit.container as usize).is_some_and(|held| held.class.is_some());
            is_class || outline.function_with_range(unit.value).is_some()
        };
        let writes = || outline.changes(id).filter(|usage| usage.writes() && usage.is_whole() && usage.unit != NONE);
        let is_reassigned = writes().any(|write| write.usage != Usage::Declare);
        let is_data = !binding.is_primitive && !writes().all(is_code);
        let mut leads = Vec::new();
        if is_data && self.definitions(id).any(|range| self.makes(Change::ToAClosure, range, 2)) {
            leads.push((id, NONE, Path::Changer));
        }
        if is_reassigned || is_data && want != Want::Value {
            for reference in self.references_to(id) {
                let depth = reference.depth.saturating_sub(u8::from(reference.usage == Usage::Call));
                if reference.is_whole() && reference.writes() || is_data && concerns(want, depth, reference.first) {
                    self.trace(id, reference, (id, NONE, Path::Alias), &mut leads);
                }
            }
        }
        while let Some(lead @ (other, property, path)) = leads.pop() {
            if !self.cut.search.seen.insert(lead) {
                continue;
            }
            if path == Path::Changer {
                let exported = outline.exports.iter().filter(|export| export.1 == other).map(|export| &*export.0);
                let own = outline.name(if property == NONE { outline.binding(other).name } else { property });
                self.cut.search.changers.extend(exported.chain([own]).map(String::from));
            }
            for reference in self.references_to(other) {
                if property == NONE || reference.first == NONE || reference.first == property {
                    self.trace(id, reference, lead, &mut leads);
                }
            }
        }
    }

    /// Keeps the unit around one reference if it may change `needed` while loading, and notes where else it leads.
    fn trace(
        &mut self,
        needed: Id,
        reference: &Reference,
        (from, _, path): IndirectLead,
        leads: &mut Vec<IndirectLead>,
    ) {
        self.cut.search.steps += 1;
        let is_own = from == needed && path == Path::Alias;
        let is_rebinding = reference.is_whole() && reference.writes();
        if self.cut.search.steps > MOST_STEPS || is_rebinding && !is_own || reference.usage == Usage::Test {
            return;
        }
        let Some(site) = self.site_of(reference) else { return };
        let (unit, is_now) = (self.outline.unit(site.unit), site.deferred_in.is_none());
        let is_call = matches!(reference.usage, Usage::Call | Usage::New);
        let is_direct = is_rebinding || self.changed_depth(reference).is_some();
        let changes = match path {
            Path::Alias | Path::Holder if is_direct => path == Path::Alias || self.changed_depth(reference) > Some(0),
            Path::Alias | Path::Holder => self.makes(Change::ToWhatItIsGiven, unit.range, 2),
            Path::Source => false,
            Path::Changer if is_call || !is_now => true,
            // It is handed to code that may call it at once.
            Path::Changer => {
                let before = self.text[..reference.range.start as usize].trim_end().strip_suffix('(');
                unit.holder == NONE || before.and_then(|text| text.rsplit('.').next()).is_some_and(is_iterating_method)
            }
        };
        let holds_focus = !self.cut.focus.is_empty() && unit.range.contains(self.cut.focus);
        // What is done to the binding by name has been weighed already.
        let is_new = !(is_own && is_direct || holds_focus || self.cut.kept.contains(&site.unit));
        // `return api` would end the rebuilt scope before it hands over the function.
        let may_leave = || {
            let has = |word: &str| self.text[unit.range.indexes()].contains(word);
            unit.kind == UnitKind::Compound
                && unit.scope != ROOT
                && ["return", "break", "continue"].into_iter().any(has)
        };
        if changes
            && is_now
            && is_new
            && !may_leave()
            && unit.range.len() < LARGEST_UNIT
            && self.cannot_fail(unit.range)
        {
            self.keep(site.unit, needed);
            if let Some(container) = self.outline.containers.get(unit.container as usize) {
                self.need(container.this, Want::Whole);
            }
        }
        let is_wrapped = self.text[unit.value.indexes()].starts_with(['{', '[']);
        let holders: Vec<&Reference> = match unit.range.len() < LARGEST_UNIT {
            true => self.eager_changes(unit.range).collect(),
            false => self.outline.reference_at(unit.holder).into_iter().collect(),
        };
        for holder in holders.into_iter().filter(|holder| holder.range != reference.range) {
            let property = if holder.writes() { holder.first } else { NONE };
            let stored = if is_wrapped || holder.depth > 0 { Path::Holder } else { Path::Alias };
            let onward = match path {
                Path::Changer => Some(Path::Changer),
                Path::Source => (is_now && is_call).then_some(stored),
                _ if is_direct => None,
                _ => Some(if is_now { stored } else { Path::Source }),
            };
            let changer = (changes && !is_now).then_some(Path::Changer);
            leads.extend(onward.into_iter().chain(changer).map(|path| (holder.binding, property, path)));
        }
    }

    /// None unless the binding is of a scope that the slice rebuilds.
    fn references_to(&self, id: Id) -> impl Iterator<Item = &'a Reference> + use<'a> {
        let outline = self.outline;
        let is_rebuilt = self.cut.chain.contains(&outline.binding(id).scope);
        let references = is_rebuilt.then(|| outline.references_to(id)).into_iter().flatten();
        references.filter(|reference| !reference.has(flags::BOUND))
    }

    fn eager_changes(&self, range: Range) -> impl Iterator<Item = &'a Reference> {
        let is_change = |reference: &&Reference| reference.writes() || self.changed_depth(reference).is_some();
        let is_eager = |reference: &&Reference| self.site_of(reference).is_some_and(|site| site.deferred_in.is_none());
        self.outline.free_references(range).filter(is_change).filter(is_eager)
    }

    /// How far below its binding lies the object that a reference changes.
    fn changed_depth(&self, reference: &Reference) -> Option<u8> {
        match reference.usage {
            Usage::Write | Usage::Update => reference.depth.checked_sub(1),
            Usage::Call if is_mutating_method(self.outline.name(reference.last)) => reference.depth.checked_sub(1),
            Usage::Argument if !reference.has(flags::DISCARDED) => Some(reference.depth),
            _ => None,
        }
    }

    /// Whether a reference changes an object that its function did not make.
    fn changes_what_it_is_given(&self, reference: &Reference) -> bool {
        let (outline, binding) = (self.outline, self.outline.binding(reference.binding));
        let is_fresh = |write: &Reference| {
            let value = outline.units.get(write.unit as usize).map_or("", |unit| &self.text[unit.value.indexes()]);
            value.starts_with(['{', '[']) || value.starts_with("new ") || value.starts_with("Array(")
        };
        self.changed_depth(reference).is_some()
            && (reference.has(flags::BOUND)
                || !self.cut.chain.contains(&binding.scope)
                    && !outline
                        .changes(reference.binding)
                        .any(|usage| usage.writes() && usage.is_whole() && is_fresh(usage)))
    }

    /// Whether a reference changes a local variable of a function further out, which outlives the call.
    fn changes_a_closure(&self, reference: &Reference) -> bool {
        let (outline, home) = (self.outline, self.outline.binding(reference.binding).scope);
        let is_change =
            matches!(reference.usage, Usage::Write | Usage::Update) || self.changed_depth(reference).is_some();
        let mut between = outline.scopes_from(reference.scope).take_while(|&scope| scope != home);
        is_change
            && !reference.has(flags::BOUND)
            && !self.cut.chain.contains(&home)
            && between.any(|scope| outline.scope(scope).function != NONE)
    }

    /// Whether code, or what it calls up to some depth, makes a change.
    fn makes(&self, change: Change, range: Range, depth: u8) -> bool {
        let is_it = |reference: &Reference| match change {
            Change::ToAClosure => self.changes_a_closure(reference),
            Change::ToWhatItIsGiven => self.changes_what_it_is_given(reference),
        };
        let calls_it = |reference: &Reference| {
            depth > 0
                && matches!(reference.usage, Usage::Call | Usage::New)
                && self.cut.chain.contains(&self.outline.binding(reference.binding).scope)
                && self.call_makes(change, reference.binding, depth - 1)
        };
        range.len() < LARGEST_UNIT && self.outline.references_in(range).any(|it| is_it(it) || calls_it(it))
    }

    fn call_makes(&self, change: Change, callee: Id, depth: u8) -> bool {
        let (known, question) = (&self.cut.search.calls_that_change, (callee, depth, change, self.cut.opened.len()));
        if let Some(&answer) = known.borrow().get(&question) {
            return answer;
        }
        let answer = self.definitions(callee).take(8).any(|range| self.makes(change, range, depth));
        known.borrow_mut().insert(question, answer);
        answer
    }

    /// The code that gives a binding its value or its properties while loading.
    fn definitions(&self, id: Id) -> impl Iterator<Item = Range> {
        let sites = self.outline.changes(id).filter(|usage| usage.writes()).filter_map(|usage| self.site_of(usage));
        sites.filter(|site| site.deferred_in.is_none()).map(|site| self.outline.unit(site.unit).range)
    }

    /// Whether code, and all that it leads to, names only the language and the file's own declarations.
    fn cannot_fail(&self, range: Range) -> bool {
        let (mut pending, mut seen, mut bytes) = (vec![range], FxHashSet::default(), 0);
        while let Some(range) = pending.pop() {
            bytes += range.len();
            if bytes > MOST_BYTES {
                return false;
            }
            for reference in self.outline.free_references(range).filter(|at| seen.insert(at.binding)) {
                let binding = self.outline.binding(reference.binding);
                let name = self.outline.name(binding.name);
                match binding.kind {
                    BindingKind::Var | BindingKind::Lexical | BindingKind::Function(_) => {
                        pending.extend(self.definitions(reference.binding))
                    }
                    BindingKind::Global if classify(name) == Global::Supplied || name == "exports" => {}
                    BindingKind::Members(_) | BindingKind::Owner(_) | BindingKind::ClassName(_) => {}
                    _ => return false,
                }
            }
        }
        true
    }
}

impl Slicer<'_> {
    /// Keeps calls such as `register(plugin)` in one file of the slice that fill what it needs of another.
    pub(super) fn need_registrations(&mut self) {
        for registry in 0..self.cuts.len() {
            let (changers, path) = (&self.cuts[registry].search.changers, &self.cuts[registry].module.path);
            let others = self.cuts.iter().enumerate().filter(|(index, _)| *index != registry && !changers.is_empty());
            let mut calls = Vec::new();
            for (index, cut) in others {
                let (module, outline) = (&cut.module, &cut.module.outline);
                for (id, binding) in (0..).zip(&outline.bindings).filter(|(_, binding)| binding.scope == ROOT) {
                    let BindingKind::Import(import) = binding.kind else { continue };
                    let import = &outline.imports[import as usize];
                    let is_from_registry = || {
                        let found =
                            self.project.resolve(&module.path, &import.specifier, import.style != ImportStyle::Import);
                        found.is_ok_and(|found| found == *path)
                    };
                    for call in outline.uses(id).filter(|usage| usage.usage == Usage::Call) {
                        let name = import.name.as_deref().unwrap_or(outline.name(call.first));
                        if changers.iter().any(|changer| changer == name) && is_from_registry() {
                            calls.push((index, *call));
                        }
                    }
                }
            }
            for (index, call) in calls {
                self.with_cutter(index, |cutter| cutter.keep_registration(&call));
            }
        }
    }
}

impl Cutter<'_> {
    /// A file that never assigns its exports by name, such as lodash, does so through `var free = ok && module`.
    pub(super) fn need_hidden_exports(&mut self, exports: Id) {
        let outline = self.outline;
        let own = [outline.global("module"), outline.global("exports")];
        if own.into_iter().flatten().any(|id| outline.changes(id).next().is_some()) {
            return;
        }
        for reference in outline.references.iter().filter(|reference| own.contains(&Some(reference.binding))) {
            if let Some(site) = self.site_of(reference).filter(|site| site.deferred_in.is_none()) {
                self.keep(site.unit, exports);
                if let Some(alias) = outline.reference_at(outline.unit(site.unit).holder) {
                    self.need(alias.binding, Want::Whole);
                }
            }
        }
    }

    fn keep_registration(&mut self, call: &Reference) {
        let Some(site) = self.site_of(call).filter(|site| site.deferred_in.is_none()) else { return };
        let holds_focus = !self.cut.focus.is_empty() && self.outline.unit(site.unit).range.contains(self.cut.focus);
        if !holds_focus && !self.cut.kept.contains(&site.unit) {
            self.keep(site.unit, call.binding);
        }
    }
}

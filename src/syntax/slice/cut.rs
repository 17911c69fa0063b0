//! What a slice keeps of one file, and the bookkeeping of keeping it.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reach, Unsliceable};
use crate::syntax::outline::{Form, Id, NONE, Outline, ROOT, Range, Reference, UnitKind, Usage};
use crate::syntax::{Module, Project, Reading, Target, work};

/// How much of a binding is needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Want {
    /// Its value, but nothing that is put on it later: enough to call it or assign to it.
    Value,
    Property(Id),
    Whole,
}

/// A binding that is declared by the slice rather than by a kept unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SuppliedAs {
    Var,
    Module,
    /// With the binding of its module, or `NONE` for the file's own.
    Exports(Id),
    /// A parameter that the code only fills.
    Namespace,
    /// A parameter, from a real call.
    Argument(Id),
    ClassName(Id),
    /// A part of Node that is only looked at, with the code of what stands in for it.
    Token(&'static str),
}

/// What `$fr.$0`, `$fr.$1`… stand for.
#[derive(Clone, PartialEq)]
pub(super) enum Link {
    Unmet(String),
    /// Not yet resolved; an index into the outline's imports.
    Pending(Id),
    /// The last field is the JSON of the style and the name.
    Module(usize, String),
    Host(&'static str, String),
    /// A global that is there only if the case's world gives it.
    World(&'static str),
}

/// A need that only another file can meet.
pub(super) struct ImportRequest {
    pub link: usize,
    pub import: Id,
    pub property: Option<String>,
}

pub(super) struct Budget {
    pub reach: Reach,
    pub bytes: usize,
    /// How many more units with a function in them may be kept.
    pub helpers: usize,
    /// How many more uses of names may be looked at. In a bundle, one name can have a hundred thousand.
    pub looks: usize,
    pub refusal: Option<Unsliceable>,
    /// See [`super::Slice::left_out`].
    pub left_out: Vec<String>,
}

pub(super) struct Cut {
    pub module: Arc<Module>,
    /// The code under test; empty in an imported file.
    pub focus: Range,
    /// The scopes around the focus, innermost first.
    pub chain: Vec<Id>,
    /// Lazy initialisers whose statements count as part of the scope around them.
    pub opened: Vec<Id>,
    pub kept: FxHashSet<Id>,
    /// Each kept unit with a binding that it was kept for.
    pub causes: Vec<(Id, Id)>,
    /// Classes that keep their `extends`.
    pub bases: Vec<Id>,
    pub supplies: Vec<(Id, SuppliedAs)>,
    pub links: Vec<Link>,
    /// The link that replaces a binding (with `NONE`) or one property of it.
    pub linked: FxHashMap<(Id, Id), usize>,
    /// ESM exports in use, each with its binding or its link.
    pub exposed: Vec<(String, Result<Id, usize>)>,
    pub requests: Vec<ImportRequest>,
    /// The `this` that the focus runs with.
    pub receiver: Id,
    /// The arguments chosen for each factory or constructor.
    pub arguments: Vec<(Id, super::instances::Arguments)>,
    /// How the focus is read, if it is inline code.
    pub reading: Option<Reading>,
    /// Code that takes the place of a reference, for which nothing then needs to come along.
    pub stand_ins: Vec<(Range, String)>,
    pub wanted_instance: Option<String>,
    pub instance: Option<String>,
    pub instances: Vec<String>,
    pub searched_project: bool,
    pub changes_globals: bool,
    pub calls_eval: bool,
    /// The code under test, or a global that some code names, [does work](super::Slice::does_work).
    pub names_work: bool,
    /// The file itself runs, so its top level is there already.
    pub is_in_place: bool,
    /// Each function whose callers have been kept, with the binding that it changes and how many calls deep.
    pub callers_kept: FxHashSet<(Id, Id, u8)>,
    pub search: super::indirect::IndirectSearch,
    wants: FxHashSet<(Id, Want)>,
    queue: VecDeque<(Id, Want)>,
}

pub(super) struct Cutter<'a> {
    pub project: &'a Project,
    pub outline: &'a Outline,
    pub text: &'a str,
    pub cut: &'a mut Cut,
    pub budget: &'a mut Budget,
}

impl Cut {
    pub fn new(module: Arc<Module>) -> Cut {
        Cut {
            module,
            focus: Range::default(),
            chain: vec![ROOT],
            opened: Vec::new(),
            kept: FxHashSet::default(),
            causes: Vec::new(),
            bases: Vec::new(),
            supplies: Vec::new(),
            links: Vec::new(),
            linked: FxHashMap::default(),
            exposed: Vec::new(),
            requests: Vec::new(),
            receiver: NONE,
            arguments: Vec::new(),
            reading: None,
            stand_ins: Vec::new(),
            wanted_instance: None,
            instance: None,
            instances: Vec::new(),
            searched_project: false,
            changes_globals: false,
            calls_eval: false,
            names_work: false,
            is_in_place: false,
            callers_kept: FxHashSet::default(),
            search: Default::default(),
            wants: FxHashSet::default(),
            queue: VecDeque::new(),
        }
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty() || !self.requests.is_empty()
    }

    pub fn does_work(&self) -> bool {
        let outline = &self.module.outline;
        // A container's members are kept one by one.
        let mut units = self.kept.iter().map(|&id| outline.unit(id)).filter(|unit| unit.container == NONE);
        // `*=` and its kin have no token of their own.
        let updates = |range: Range| outline.references_in(range).any(|reference| reference.usage == Usage::Update);
        self.names_work
            || updates(self.focus)
            || units.any(|unit| work::works_or_looks_up(&outline.tokens[unit.tokens.indexes()]) || updates(unit.range))
    }

    pub fn add_link(&mut self, link: Link) -> usize {
        self.links.push(link);
        self.links.len() - 1
    }

    /// The link that replaces a reference, if any.
    pub fn link_of(&self, reference: &Reference) -> Option<usize> {
        if self.linked.is_empty()
            || matches!(reference.usage, Usage::Declare | Usage::Reserve)
            || reference.range.is_empty()
        {
            return None;
        }
        self.linked.get(&(reference.binding, NONE)).or(self.linked.get(&(reference.binding, reference.first))).copied()
    }
}

impl Want {
    pub fn of(reference: &Reference) -> Want {
        match (reference.usage, reference.depth) {
            (Usage::Reserve | Usage::Declare, _) | (Usage::Write, 0 | 1) | (Usage::Call | Usage::Test, 0) => {
                Want::Value
            }
            _ if reference.first != NONE => Want::Property(reference.first),
            _ => Want::Whole,
        }
    }
}

impl Cutter<'_> {
    pub fn start(&mut self, target: &Target) {
        self.cut.names_work = work::works_or_looks_up(self.cut.module.tokens(target));
        match target {
            Target::Function(id) => self.start_function(*id),
            Target::Inline(code) => self.start_inline(code),
            Target::Export(_) => {}
        }
        if self.budget.reach == Reach::Module {
            self.keep_everything();
        }
    }

    pub fn focus_on(&mut self, range: Range, scope: Id) {
        (self.cut.focus, self.cut.chain) = (range, self.outline.scopes_from(scope).collect());
        if !self.afford(range.len()) {
            self.budget.refusal = Some(Unsliceable::TooLarge);
        }
    }

    fn start_function(&mut self, id: Id) {
        let function = self.outline.function(id);
        let scope = self.outline.scope(function.scope);
        self.focus_on(function.range, scope.parent);
        if self.budget.refusal.is_some() {
            return;
        }
        if self.outline.makes_instances(id) {
            return self.start_class(id);
        }
        let lexical_this = self.cut.chain.iter().map(|&id| self.outline.scope(id).this).find(|&this| this != NONE);
        self.cut.receiver = if scope.this == NONE { lexical_this.unwrap_or(NONE) } else { scope.this };
        match self.access(id) {
            FunctionAccess::Name(binding) => {
                // Kept first, the function itself is never what the budget leaves out.
                let unit = self.outline.reference_at(function.holder).map_or(NONE, |name| name.unit);
                self.budget.bytes = self.budget.bytes.saturating_add(function.range.len());
                self.keep(unit, binding);
            }
            FunctionAccess::Member(unit) => {
                self.budget.bytes = self.budget.bytes.saturating_add(function.range.len());
                self.keep(unit, self.cut.receiver);
                self.need(self.cut.receiver, Want::Value);
            }
            FunctionAccess::Text => self.follow(function.range),
        }
        if function.uses_this {
            self.need_own_this(scope.this, function.range);
        }
    }

    /// Steps may use any member, so all are kept, and none counts as a helper.
    fn start_class(&mut self, id: Id) {
        let (outline, function) = (self.outline, self.outline.function(id));
        let name = outline.constructor_name(id);
        for part in name.into_iter().flat_map(|name| outline.prototype_units(name)).chain([function.range]) {
            self.budget.bytes = self.budget.bytes.saturating_add(part.len());
            self.budget.helpers = self.budget.helpers.saturating_add(1);
        }
        if let Form::Class(container) = function.form {
            self.budget.helpers = self.budget.helpers.saturating_add(outline.container(container).members.len());
            self.need(outline.container(container).this, Want::Whole);
        } else if let Some(name) = name {
            self.keep(name.unit, name.binding);
            self.need(name.binding, Want::Whole);
        }
    }

    /// How the slice gets hold of a function.
    pub fn access(&self, id: Id) -> FunctionAccess {
        let function = self.outline.function(id);
        if function.member != NONE {
            let UnitKind::Member { container, name, .. } = self.outline.unit(function.member).kind else {
                return FunctionAccess::Text;
            };
            let this = self.outline.container(container).this;
            let needs_members = self.outline.references_in(function.range).any(|reference| reference.binding == this);
            return if needs_members && name != NONE {
                FunctionAccess::Member(function.member)
            } else {
                FunctionAccess::Text
            };
        }
        let name = self.outline.reference_at(function.holder).filter(|_| function.form == Form::Declaration);
        let is_reassigned = |name: &&Reference| {
            self.outline
                .changes(name.binding)
                .any(|other| other.writes() && other.is_whole() && !function.range.contains(other.range))
        };
        name.filter(|name| !is_reassigned(name)).map_or(FunctionAccess::Text, |name| FunctionAccess::Name(name.binding))
    }

    fn keep_everything(&mut self) {
        let outline = self.outline;
        for (id, unit) in (0..).zip(&outline.units) {
            if unit.scope == ROOT && unit.parent == NONE && unit.kind != UnitKind::Anonymous {
                self.keep(id, NONE);
                if unit.container != NONE {
                    self.need(outline.container(unit.container).this, Want::Whole);
                }
            }
        }
    }

    pub fn need(&mut self, binding: Id, want: Want) {
        if self.cut.wants.insert((binding, want)) {
            self.cut.queue.push_back((binding, want));
        }
    }

    pub fn is_needed(&self, binding: Id) -> bool {
        self.cut.wants.iter().any(|&(needed, _)| needed == binding)
    }

    pub fn drain(&mut self) {
        while let Some((binding, want)) = self.cut.queue.pop_front().filter(|_| self.budget.refusal.is_none()) {
            self.meet(binding, want);
        }
    }

    pub fn follow(&mut self, range: Range) {
        self.follow_where(range, |_| true);
    }

    pub fn follow_where(&mut self, range: Range, is_needed: impl Fn(&Reference) -> bool) {
        for reference in self.outline.free_references(range).filter(|reference| is_needed(reference)) {
            if let Some(code) = self.stand_in_for(reference) {
                self.cut.stand_ins.push((reference.chain(), code));
                continue;
            }
            self.note_global_change(reference);
            if self.only_passes_through_window(reference) {
                self.cut.stand_ins.push((reference.range, "globalThis".into()));
                continue;
            }
            match self.token_for(reference) {
                Some(token) => self.supply(reference.binding, SuppliedAs::Token(token)),
                None => self.need(reference.binding, Want::of(reference)),
            }
        }
        if !self.outline.extensions.is_empty() {
            self.need_extensions(range);
        }
    }

    /// Counts a look at one use of a name. Returns whether the cutting goes on.
    pub fn afford_look(&mut self) -> bool {
        match self.budget.looks.checked_sub(1) {
            Some(left) => self.budget.looks = left,
            None => self.budget.refusal = Some(Unsliceable::TooLarge),
        }
        self.budget.refusal.is_none()
    }

    fn afford(&mut self, bytes: usize) -> bool {
        let left = self.budget.bytes.checked_sub(bytes);
        self.budget.bytes = left.unwrap_or(self.budget.bytes);
        left.is_some()
    }

    fn afford_helper(&mut self, range: Range) -> bool {
        let functions = &self.outline.functions;
        let next = functions.get(functions.partition_point(|function| function.range.start < range.start));
        let is_helper = next.is_some_and(|next| next.range.start < range.end) && !range.contains(self.cut.focus);
        let left = self.budget.helpers.checked_sub(usize::from(is_helper));
        self.budget.helpers = left.unwrap_or(0);
        left.is_some()
    }

    /// Keeps a unit for the sake of a binding. A container's members are kept one by one.
    pub fn keep(&mut self, id: Id, cause: Id) {
        if !self.cut.kept.contains(&id) {
            let ranges = own_ranges(self.outline, id);
            if !self.afford_helper(ranges[0]) || !self.afford(ranges[0].len() + ranges[1].len()) {
                if matches!(self.budget.reach, Reach::Closed | Reach::Cheap) {
                    self.budget.refusal = Some(Unsliceable::TooLarge);
                }
                let name =
                    self.outline.bindings.get(cause as usize).map_or("", |binding| self.outline.name(binding.name));
                let reason =
                    format!("uses `{name}`, which was not loaded because the function depends on too much code");
                self.budget.left_out.push(reason.clone());
                return self.trap(cause, NONE, |_| reason);
            }
            self.cut.kept.insert(id);
            ranges.into_iter().for_each(|range| self.follow(range));
        }
        self.cut.causes.push((id, cause));
    }

    pub fn supply(&mut self, binding: Id, supply: SuppliedAs) {
        if !self.cut.supplies.contains(&(binding, supply)) {
            self.cut.supplies.push((binding, supply));
        }
    }

    /// Makes a binding, or one property of it, fail when it is used.
    pub fn trap(&mut self, binding: Id, property: Id, reason: impl FnOnce(&str) -> String) {
        if self.budget.refusal.is_some() {
            return;
        }
        let reason = reason(self.outline.name(self.outline.binding(binding).name));
        if self.budget.reach == Reach::Closed {
            self.budget.refusal = Some(Unsliceable::Unmet(reason));
            return;
        }
        match self.cut.linked.get(&(binding, property)) {
            Some(&link) if matches!(self.cut.links[link], Link::Unmet(_)) => {}
            _ => {
                let link = self.cut.add_link(Link::Unmet(reason));
                self.cut.linked.insert((binding, property), link);
            }
        }
    }

    /// A unit that would hit a trap while loading is left out, and what it was kept for becomes that trap.
    /// Code that never uses the binding then still runs.
    pub fn defer_failures(&mut self) {
        if self.budget.reach == Reach::Module {
            return;
        }
        while self.cut.links.iter().any(|link| matches!(link, Link::Unmet(_))) {
            let mut units: Vec<Id> = self.cut.kept.iter().copied().collect();
            units.sort_unstable();
            let before = units.len();
            for id in units {
                let is_trap = |link: &usize| matches!(self.cut.links[*link], Link::Unmet(_));
                let Some(link) = self.links_at_load(id).into_iter().find(is_trap) else { continue };
                self.cut.kept.remove(&id);
                for &(_, cause) in self.cut.causes.iter().filter(|(unit, cause)| *unit == id && *cause != NONE) {
                    self.cut.linked.insert((cause, NONE), link);
                }
            }
            if self.cut.kept.len() == before {
                break;
            }
        }
    }

    pub fn links_at_load(&self, id: Id) -> Vec<usize> {
        let unit = self.outline.unit(id);
        if matches!(unit.kind, UnitKind::Member { .. })
            || unit.range.contains(self.cut.focus) && !self.cut.focus.is_empty()
        {
            return Vec::new();
        }
        let base = self
            .cut
            .bases
            .contains(&unit.container)
            .then(|| self.outline.container(unit.container).class.as_ref()?.base);
        let in_base = self.outline.free_references(base.flatten().unwrap_or_default());
        let own = own_ranges(self.outline, id).into_iter().flat_map(|range| self.outline.free_references(range));
        let has_stand_in =
            |reference: &Reference| self.cut.stand_ins.iter().any(|it| it.0.start == reference.range.start);
        let at_load = own.filter(|reference| reference.scope == unit.scope && !has_stand_in(reference)).chain(in_base);
        at_load.filter_map(|reference| self.cut.link_of(reference)).collect()
    }
}

pub(super) enum FunctionAccess {
    Name(Id),
    Member(Id),
    /// Its own text, as an expression.
    Text,
}

/// The text of a unit before and after its container.
pub(super) fn own_ranges(outline: &Outline, id: Id) -> [Range; 2] {
    let unit = outline.unit(id);
    match outline.containers.get(unit.container as usize) {
        Some(inner) => [Range { end: inner.range.start, ..unit.range }, Range { start: inner.range.end, ..unit.range }],
        None => [unit.range, Range::default()],
    }
}

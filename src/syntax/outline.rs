//! What is kept of a file once its syntax tree is dropped: plain tables that point into its text.

use std::sync::OnceLock;

use deno_ast::swc::atoms::Atom;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Language;
use super::names::Names;

/// An index into one of the outline's tables.
pub type Id = u32;
pub const NONE: Id = Id::MAX;
pub const ROOT: Id = 0;

/// Byte offsets in a file's text, or a run of indexes in a table.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Range {
    pub start: u32,
    pub end: u32,
}

impl Range {
    pub const EVERYTHING: Range = Range { start: 0, end: u32::MAX };

    pub fn contains(self, other: Range) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Range) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn indexes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub struct Outline {
    pub language: Language,
    pub is_esm: bool,
    /// V8 has no decorators, so such code must be compiled even if it is JavaScript.
    pub has_decorators: bool,
    pub(super) erasures: super::erasure::Erasures,
    pub(super) recovery: super::quick_tree::Recovery,
    /// In order of their starts, as are the scopes, references and calls.
    pub functions: Vec<Function>,
    pub params: Vec<Param>,
    pub scopes: Vec<Scope>,
    pub bindings: Vec<Binding>,
    pub references: Vec<Reference>,
    pub units: Vec<Unit>,
    pub containers: Vec<Container>,
    pub calls: Vec<CallSite>,
    pub arguments: Vec<Range>,
    pub inlines: Vec<Inline>,
    pub texts: Vec<ShownText>,
    pub text_parts: Vec<TextPart>,
    /// The parts of each template literal that has several holes, with its scope.
    pub templates: Vec<(Vec<TextPart>, Id)>,
    pub labels: Vec<NamePart>,
    pub imports: Vec<ImportedName>,
    pub exports: Vec<(Atom, Id)>,
    /// The specifiers of `export * from`.
    pub stars: Vec<Atom>,
    /// References that add a method to a built-in's prototype.
    pub extensions: Vec<Id>,
    /// The code with names and literals normalised, for similarity.
    pub tokens: Vec<u16>,
    pub(super) names: Names,
    /// For each binding, its references other than plain reads.
    pub(super) uses: Vec<Id>,
    /// All references, in the order of their bindings. Only full slices need them.
    pub(super) by_binding: OnceLock<Vec<Id>>,
    pub(super) globals: FxHashMap<Id, Id>,
}

pub struct Function {
    /// From `async`, `function`, an arrow's parameters or a method's name.
    pub range: Range,
    pub scope: Id,
    pub form: Form,
    /// The name that it gives itself, or `NONE`.
    pub name: Id,
    /// The name of the place that it is put in, or `NONE`.
    pub label: Id,
    /// The offset of the reference that it is declared as or assigned to, or `NONE`.
    pub holder: u32,
    /// The unit of the class or object member that it is, or `NONE`.
    pub member: Id,
    pub params: Range,
    pub tokens: Range,
    pub timing: Timing,
    /// What its last `return` gives.
    pub returned: Range,
    pub returns: Kinds,
    pub uses_arguments: bool,
    pub uses_this: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Declaration,
    Expression,
    Method {
        after_name: u32,
        is_async: bool,
        is_generator: bool,
    },
    Constructor,
    /// A whole class, with its container. It has its constructor's parameters.
    Class(Id),
    /// A getter, setter, static block or field initialiser.
    Implicit,
    /// An expression in a component's markup, which runs after the scripts have loaded.
    Hole,
}

/// When a function runs, seen from the code around it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Timing {
    #[default]
    Later,
    /// On the spot, with these entries of `arguments`.
    Invoked(Range),
    /// On the spot, as the callback of `forEach` or the like.
    Iterating,
    /// Handed to the callee at this offset.
    Passed(u32),
}

/// A set of the kinds of value that something may be.
pub type Kinds = u8;

pub mod kinds {
    pub const STRING: u8 = 1;
    pub const NUMBER: u8 = 2;
    pub const BOOLEAN: u8 = 4;
    pub const NULLISH: u8 = 8;
    pub const ARRAY: u8 = 16;
    pub const OBJECT: u8 = 32;
    pub const FUNCTION: u8 = 64;
    pub const ANY: u8 = 127;
}

pub struct Param {
    pub range: Range,
    /// `NONE` for a pattern.
    pub binding: Id,
    pub is_optional: bool,
    pub is_rest: bool,
    /// What a pattern or a type annotation allows.
    pub accepts: Kinds,
}

pub struct Scope {
    pub range: Range,
    pub parent: Id,
    /// `NONE` for a block.
    pub function: Id,
    pub is_strict: bool,
    /// The binding of `this` that the scope brings in, or `NONE`.
    pub this: Id,
}

pub struct Binding {
    pub name: Id,
    pub scope: Id,
    /// Code that holds all of this range holds the binding too.
    pub home: Range,
    pub kind: BindingKind,
    pub(super) uses: Range,
    /// Where those of its uses end that may change it; they come first.
    pub(super) changes_end: u32,
    /// Initialised with a value that cannot be changed in place.
    pub is_primitive: bool,
    /// Read whole somewhere, rather than only for its properties.
    pub is_read_whole: bool,
    /// Some use of it would cope with `undefined`.
    pub is_guarded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingKind {
    Global,
    Var,
    Lexical,
    Function(Id),
    /// An index into `params`.
    Param(Id),
    /// An index into `imports`.
    Import(Id),
    /// Has a value only while the code around it runs: a loop's variable, a caught error, `arguments`.
    Transient,
    /// `this` in the members of a container.
    Members(Id),
    /// The name by which a class expression knows itself.
    ClassName(Id),
    /// `this` in a function that is assigned to a property; the offset of that assignment's reference.
    Owner(u32),
    /// `this` in any other function.
    LooseThis,
}

/// A use of a name, with the chain of properties after it. `prototype` and `exports` do not count in the chain.
#[derive(Clone, Copy)]
pub struct Reference {
    /// The text that stands for the binding.
    pub range: Range,
    /// Where the chain ends, and where it would end without its last property.
    pub chain_end: u32,
    pub object_end: u32,
    pub binding: Id,
    /// The names of the first and last properties; `NONE` if computed.
    pub first: Id,
    pub last: Id,
    pub unit: Id,
    pub scope: Id,
    pub depth: u8,
    pub usage: Usage,
    pub flags: u8,
    pub certainty: Certainty,
}

/// Whether a call of the innermost function around some code gets to that code, if nothing before it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It depends on a condition.
    Sometimes,
    /// Only a guard that returns nothing, or an empty value, can end the call before.
    UnlessRefused,
    Always,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    /// The operand of `typeof` or `instanceof`.
    Test,
    Call,
    New,
    /// Declared without a value.
    Reserve,
    Declare,
    Write,
    /// Read and written, as by `+=`.
    Update,
    /// The first argument of a call that is made for its effect.
    Argument,
    /// The subject of `for…of`.
    Iterate,
}

pub mod flags {
    /// The result of the call is not used.
    pub const DISCARDED: u8 = 1;
    pub const SHORTHAND: u8 = 2;
    /// The holder of its unit becomes another name for it.
    pub const ALIASED: u8 = 4;
    pub const PROTOTYPE: u8 = 8;
    pub const EXPORTS: u8 = 16;
    /// `binding` was known from the start, as for `this`.
    pub const BOUND: u8 = 32;
    /// Its range is a whole expression, such as a JSX element, that a slice replaces.
    pub const COVERS: u8 = 64;
    /// It is tested, or handed to a method, either of which copes with `undefined`.
    pub const GUARDED: u8 = 128;
}

/// The smallest piece that a slice keeps or leaves: a statement, a declarator, an operand of a comma, or a member.
pub struct Unit {
    pub range: Range,
    pub kind: UnitKind,
    pub scope: Id,
    pub parent: Id,
    /// The offset of the reference that it declares or assigns, or `NONE`.
    pub holder: u32,
    /// The value that the holder or member gets.
    pub value: Range,
    /// What that value may be.
    pub kinds: Kinds,
    /// The container that is this value, or `NONE`.
    pub container: Id,
    pub tokens: Range,
    /// It has a `return` of the function that it stands in.
    pub returns: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    Declaration,
    Declarator(&'static str),
    Expression,
    /// A statement with others inside it.
    Compound,
    /// `export default` and an expression.
    DefaultExport(Id),
    /// A container that has no name of its own.
    Anonymous,
    /// `name` is `NONE` if it is computed.
    Member {
        container: Id,
        name: Id,
        key: Range,
        is_static: bool,
    },
}

/// A class, or an object literal with functions in it. A slice keeps only the members that it needs.
pub struct Container {
    pub range: Range,
    pub class: Option<ClassParts>,
    pub this: Id,
    /// The unit whose value it is.
    pub unit: Id,
    pub members: Vec<Id>,
}

pub struct ClassParts {
    pub name: Id,
    pub base: Option<Range>,
    /// Its unit and function.
    pub constructor: Option<(Id, Id)>,
}

/// A call of a name with arguments simple enough to repeat.
pub struct CallSite {
    pub callee: u32,
    pub range: Range,
    pub arguments: Range,
}

/// An expression that may be a utility written in place.
pub struct Inline {
    pub range: Range,
    /// What its chain of built-in methods starts from; empty if it is no such chain.
    pub subject: Range,
    pub scope: Id,
    pub tokens: Range,
    pub label: Id,
    /// The statement that it stands in, or `NONE`.
    pub unit: Id,
    /// One that calls no method mostly joins values that were computed before it, as `${minutes}:${seconds}` does.
    pub calls_method: bool,
}

/// Text with expressions in it, as JSX or a component's markup shows it: `{minutes}m {seconds}s`.
pub struct ShownText {
    /// A run of the outline's text parts. The first is a hole.
    pub parts: Range,
    pub scope: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPart {
    /// A hole's is that of its expression.
    pub range: Range,
    pub is_hole: bool,
    /// It is in a template literal, which shows `undefined` and keeps its white space.
    pub in_template: bool,
    pub tokens: Range,
}

/// One part of a dotted name; an empty range is `default`.
pub struct NamePart {
    pub range: Range,
    pub parent: Id,
}

pub struct ImportedName {
    pub specifier: Atom,
    /// `None` for the whole module.
    pub name: Option<Atom>,
    pub style: ImportStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportStyle {
    Import,
    Require,
    /// `require` inside a compiler's helper that gives it a `default`.
    DefaultInterop,
    StarInterop,
}

impl Reference {
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn chain(&self) -> Range {
        Range { start: self.range.start, end: self.chain_end }
    }

    pub fn writes(&self) -> bool {
        matches!(self.usage, Usage::Declare | Usage::Write | Usage::Update)
    }

    /// Whether the chain is the binding's own value, or a module's `exports`.
    pub fn is_whole(&self) -> bool {
        self.depth == 0 && !self.has(flags::PROTOTYPE)
    }
}

impl Function {
    pub fn is_callable(&self) -> bool {
        !matches!(self.form, Form::Constructor | Form::Class(_) | Form::Implicit | Form::Hole)
    }
}

impl Outline {
    pub fn name(&self, name: Id) -> &str {
        self.names.text(name)
    }

    pub fn name_id(&self, name: &str) -> Option<Id> {
        self.names.id(name)
    }

    pub fn global(&self, name: &str) -> Option<Id> {
        self.globals.get(&self.name_id(name)?).copied()
    }

    pub fn function(&self, id: Id) -> &Function {
        &self.functions[id as usize]
    }

    pub fn scope(&self, id: Id) -> &Scope {
        &self.scopes[id as usize]
    }

    pub fn binding(&self, id: Id) -> &Binding {
        &self.bindings[id as usize]
    }

    pub fn unit(&self, id: Id) -> &Unit {
        &self.units[id as usize]
    }

    pub fn container(&self, id: Id) -> &Container {
        &self.containers[id as usize]
    }

    pub fn params_of(&self, function: &Function) -> &[Param] {
        &self.params[function.params.indexes()]
    }

    /// A binding's references other than plain reads: its [`Outline::changes`], then the rest, each in order.
    pub fn uses(&self, binding: Id) -> impl Iterator<Item = &Reference> + Clone {
        self.uses[self.binding(binding).uses.indexes()].iter().map(|&id| &self.references[id as usize])
    }

    /// The uses that declare, assign, alias or may fill a binding. A much-called helper has few of these.
    pub fn changes(&self, binding: Id) -> impl Iterator<Item = &Reference> + Clone {
        let Binding { uses, changes_end, .. } = self.binding(binding);
        self.uses(binding).take((changes_end - uses.start) as usize)
    }

    /// A binding's references, plain reads too, in order.
    pub fn references_to(&self, binding: Id) -> impl Iterator<Item = &Reference> {
        let reference = |id: &Id| &self.references[*id as usize];
        let all = self.by_binding.get_or_init(|| {
            let mut all: Vec<Id> = (0..self.references.len() as Id).collect();
            all.sort_by_cached_key(|id| reference(id).binding);
            all
        });
        let first = all.partition_point(|id| reference(id).binding < binding);
        all[first..].iter().map(reference).take_while(move |reference| reference.binding == binding)
    }

    pub fn references_in(&self, range: Range) -> impl Iterator<Item = &Reference> + Clone {
        let first = self.references.partition_point(|reference| reference.range.start < range.start);
        self.references[first..].iter().take_while(move |reference| reference.range.start < range.end)
    }

    /// The references in a range that lead out of it.
    pub fn free_references(&self, range: Range) -> impl Iterator<Item = &Reference> {
        let mut covered = 0;
        self.references_in(range).filter(move |reference| {
            if reference.range.start < covered || range.contains(self.binding(reference.binding).home) {
                return false;
            }
            if reference.has(flags::COVERS) {
                covered = reference.range.end;
            }
            true
        })
    }

    pub fn reference_at(&self, offset: u32) -> Option<&Reference> {
        self.references_in(Range { start: offset, end: offset.checked_add(1)? }).next()
    }

    pub fn call_at(&self, callee: u32) -> Option<&CallSite> {
        self.calls.binary_search_by_key(&callee, |call| call.callee).ok().map(|index| &self.calls[index])
    }

    pub fn function_with_range(&self, range: Range) -> Option<Id> {
        let first = self.functions.partition_point(|function| function.range.start < range.start);
        let same_start = self.functions[first..].iter().take_while(|function| function.range.start == range.start);
        let index =
            same_start.into_iter().position(|function| function.range.end == range.end && function.is_callable())?;
        Some((first + index) as Id)
    }

    /// A scope and those around it, innermost first.
    pub fn scopes_from(&self, scope: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(scope), |&id| Some(self.scope(id).parent).filter(|&parent| parent != NONE))
    }

    /// The innermost function that a scope lies in; `NONE` at the top level and in a component's markup.
    pub fn function_around(&self, scope: Id) -> Id {
        let mut functions = self.scopes_from(scope).map(|scope| self.scope(scope).function);
        functions.find(|&id| id != NONE && self.function(id).form != Form::Hole).unwrap_or(NONE)
    }

    /// A member of a container by name; of two, the later wins.
    pub fn member(&self, container: Id, name: Id) -> Option<Id> {
        let is_named = |&&unit: &&Id| matches!(self.unit(unit).kind, UnitKind::Member { name: own, .. } if own == name);
        self.container(container).members.iter().rev().find(is_named).copied()
    }
}

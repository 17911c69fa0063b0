//! Scopes, and what the names in them stand for.

use deno_ast::swc::atoms::Atom;

use super::{Id, NONE, Outline, Range};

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
    pub(in crate::syntax) uses: Range,
    /// Where those of its uses end that may change it; they come first.
    pub(in crate::syntax) changes_end: u32,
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

impl Outline {
    pub fn global(&self, name: &str) -> Option<Id> {
        self.globals.get(&self.name_id(name)?).copied()
    }

    pub fn scope(&self, id: Id) -> &Scope {
        &self.scopes[id as usize]
    }

    pub fn binding(&self, id: Id) -> &Binding {
        &self.bindings[id as usize]
    }

    /// A scope and those around it, innermost first.
    pub fn scopes_from(&self, scope: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(scope), |&id| Some(self.scope(id).parent).filter(|&parent| parent != NONE))
    }
}

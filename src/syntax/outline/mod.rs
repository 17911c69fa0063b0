//! What is kept of a file once its syntax tree is dropped: plain tables that point into its text.

mod bindings;
mod functions;
mod inlines;
pub mod kinds;
mod range;
mod references;
mod units;

use std::sync::OnceLock;

use deno_ast::swc::atoms::Atom;
use rustc_hash::FxHashMap;

pub use bindings::*;
pub use functions::*;
pub use inlines::*;
pub use kinds::Kinds;
pub use range::Range;
pub use references::*;
pub use units::*;

use super::Language;
use super::erasure::Erasures;
use super::names::Names;
use super::quick_tree::Recovery;

/// An index into one of the outline's tables.
pub type Id = u32;
pub const NONE: Id = Id::MAX;
pub const ROOT: Id = 0;

#[derive(Default)]
pub struct Outline {
    pub language: Language,
    pub is_esm: bool,
    /// V8 has no decorators, so such code must be compiled even if it is JavaScript.
    pub has_decorators: bool,
    pub(super) erasures: Erasures,
    pub(super) recovery: Recovery,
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

impl Outline {
    pub fn name(&self, name: Id) -> &str {
        self.names.text(name)
    }

    pub fn name_id(&self, name: &str) -> Option<Id> {
        self.names.id(name)
    }
}

//! The places where names are used, and how.

use super::{Binding, Id, Outline, Range};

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

/// A call of a name with arguments simple enough to repeat.
pub struct CallSite {
    pub callee: u32,
    pub range: Range,
    pub arguments: Range,
}

impl Outline {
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
}

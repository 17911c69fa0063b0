//! Functions, their parameters and their names.

use super::{Id, Kinds, NONE, Outline, Range};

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

pub struct Param {
    pub range: Range,
    /// `NONE` for a pattern.
    pub binding: Id,
    pub is_optional: bool,
    pub is_rest: bool,
    /// What a pattern or a type annotation allows.
    pub accepts: Kinds,
}

/// One part of a dotted name; an empty range is `default`.
pub struct NamePart {
    pub range: Range,
    pub parent: Id,
}

impl Function {
    pub fn is_callable(&self) -> bool {
        !matches!(self.form, Form::Constructor | Form::Class(_) | Form::Implicit | Form::Hole)
    }
}

impl Outline {
    pub fn function(&self, id: Id) -> &Function {
        &self.functions[id as usize]
    }

    pub fn params_of(&self, function: &Function) -> &[Param] {
        &self.params[function.params.indexes()]
    }

    pub fn function_with_range(&self, range: Range) -> Option<Id> {
        let first = self.functions.partition_point(|function| function.range.start < range.start);
        let same_start = self.functions[first..].iter().take_while(|function| function.range.start == range.start);
        let index =
            same_start.into_iter().position(|function| function.range.end == range.end && function.is_callable())?;
        Some((first + index) as Id)
    }

    /// The innermost function that a scope lies in; `NONE` at the top level and in a component's markup.
    pub fn function_around(&self, scope: Id) -> Id {
        let mut functions = self.scopes_from(scope).map(|scope| self.scope(scope).function);
        functions.find(|&id| id != NONE && self.function(id).form != Form::Hole).unwrap_or(NONE)
    }
}

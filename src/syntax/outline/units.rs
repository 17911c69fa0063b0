//! The pieces that slices are made of.

use super::{Id, Kinds, Outline, Range};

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

impl Outline {
    pub fn unit(&self, id: Id) -> &Unit {
        &self.units[id as usize]
    }

    pub fn container(&self, id: Id) -> &Container {
        &self.containers[id as usize]
    }

    /// A member of a container by name; of two, the later wins.
    pub fn member(&self, container: Id, name: Id) -> Option<Id> {
        let is_named = |&&unit: &&Id| matches!(self.unit(unit).kind, UnitKind::Member { name: own, .. } if own == name);
        self.container(container).members.iter().rev().find(is_named).copied()
    }
}

//! Finds a trap that every call of a function runs into. Such a function need not be run to know that it gives no result,
//! and most functions of an application are so: they need a database, a framework or the network.

use serde::{Deserialize, Serialize};

use super::Slicer;
use super::cut::{Cut, Link};
use super::needs::denial;
use crate::syntax::outline::{BindingKind, Certainty, Id, NONE, Outline, Reference, Unit, Usage, flags};

/// How many calls deep a trap is looked for.
const DEEPEST: u8 = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct DeadEnd {
    pub need: String,
    /// A case's world may give what it needs.
    pub is_lack_of_world: bool,
}

/// A name in one of the slice's files, or a property of it.
#[derive(Clone, Copy)]
struct Path<'a> {
    cut: usize,
    binding: Id,
    property: Option<&'a str>,
    is_called: bool,
}

struct TrapSearch<'a> {
    cuts: &'a [Cut],
    visited: Vec<(usize, Id)>,
    found: Vec<DeadEnd>,
}

impl Slicer<'_> {
    /// Of several, one that neither a world nor a larger slice would remove.
    pub(super) fn dead_end_of(&self, function: Id) -> Option<DeadEnd> {
        let mut search = TrapSearch { cuts: &self.cuts, visited: Vec::new(), found: Vec::new() };
        // A call that is refused at the start gives no result of the function's job either.
        search.function(0, function, Certainty::UnlessRefused, DEEPEST);
        search.found.into_iter().min_by_key(|end| (end.is_lack_of_world, self.budget.left_out.contains(&end.need)))
    }
}

impl<'a> TrapSearch<'a> {
    fn function(&mut self, index: usize, id: Id, least: Certainty, depth: u8) {
        if depth == 0 || self.visited.contains(&(index, id)) {
            return;
        }
        self.visited.push((index, id));
        let (cut, outline) = (&self.cuts[index], &self.cuts[index].module.outline);
        let is_reached = |reference: &&Reference| {
            (reference.certainty == Certainty::Always || reference.certainty == least)
                && !matches!(reference.usage, Usage::Declare | Usage::Reserve)
                && !reference.range.is_empty()
                && outline.function_around(reference.scope) == id
                && !cut.stand_ins.iter().any(|(place, _)| place.contains(reference.range))
        };
        for reference in outline.free_references(outline.function(id).range).filter(is_reached) {
            let property = Some(outline.name(reference.first)).filter(|name| !name.is_empty());
            // What is started and not awaited may reach its trap only after the call has ended.
            let is_called = reference.usage == Usage::Call
                && reference.depth == u8::from(property.is_some())
                && !reference.has(flags::DISCARDED);
            self.path(Path { cut: index, binding: reference.binding, property, is_called }, depth);
        }
    }

    fn path(&mut self, path: Path<'a>, depth: u8) {
        let (cut, outline) = (&self.cuts[path.cut], &self.cuts[path.cut].module.outline);
        let property = path.property.and_then(|name| outline.name_id(name));
        let link = cut.linked.get(&(path.binding, NONE)).or_else(|| cut.linked.get(&(path.binding, property?)));
        match link.map(|&link| &cut.links[link]) {
            Some(Link::Unmet(need)) => self.found.push(DeadEnd { need: need.clone(), is_lack_of_world: false }),
            Some(Link::World(name)) => self.found.push(DeadEnd { need: denial(name), is_lack_of_world: true }),
            Some(&Link::Module(source, _)) if depth > 0 => {
                if let Some(exported) = self.exported(path, source) {
                    self.path(exported, depth - 1);
                }
            }
            None if path.is_called => {
                let called = match path.property {
                    None => declaration_of(outline, path.binding),
                    Some(_) => property.and_then(|name| member_of(outline, path.binding, name)),
                };
                if let Some(function) = called.and_then(|unit| outline.function_with_range(unit.value)) {
                    self.function(path.cut, function, Certainty::Always, depth.saturating_sub(1));
                }
            }
            _ => {}
        }
    }

    /// What an imported name stands for in the ES module that it comes from.
    fn exported(&self, path: Path<'a>, source: usize) -> Option<Path<'a>> {
        let outline = &self.cuts[path.cut].module.outline;
        let BindingKind::Import(import) = outline.binding(path.binding).kind else { return None };
        let (name, property) = match outline.imports[import as usize].name.as_deref() {
            Some(name) => (name, path.property),
            None => (path.property?, None),
        };
        let (_, value) = self.cuts[source].exposed.iter().find(|(exposed, _)| exposed == name)?;
        Some(Path { cut: source, binding: value.ok()?, property, ..path })
    }
}

/// The unit that gives a name the only value that it ever has.
fn declaration_of(outline: &Outline, binding: Id) -> Option<&Unit> {
    let mut writes = outline.changes(binding).filter(|usage| usage.writes());
    let only = writes.next().filter(|only| only.usage == Usage::Declare && writes.next().is_none())?;
    outline.units.get(only.unit as usize).filter(|unit| unit.holder == only.range.start)
}

fn member_of(outline: &Outline, binding: Id, name: Id) -> Option<&Unit> {
    let container = match outline.binding(binding).kind {
        BindingKind::Members(container) => container,
        _ => Some(declaration_of(outline, binding)?.container).filter(|&container| container != NONE)?,
    };
    Some(outline.unit(outline.member(container, name)?))
}

//! What makes instances: a class, or a constructor function with what is put on its prototype.

use super::outline::{BindingKind, Form, Id, NONE, Outline, Range, Reference, UnitKind, flags};
use super::{Candidate, Module, Target};

impl Outline {
    /// The name that a constructor function is declared by; `None` for any other function.
    pub(super) fn constructor_name(&self, id: Id) -> Option<&Reference> {
        let function = self.function(id);
        let name = self.reference_at(function.holder).filter(|name| name.is_whole() && !name.has(flags::EXPORTS))?;
        let fills_this = || {
            let this = self.scope(function.scope).this;
            let is_capitalised = self.name(self.binding(name.binding).name).starts_with(char::is_uppercase);
            is_capitalised && this != NONE && self.changes(this).any(Reference::writes)
        };
        let is_own = self.binding(name.binding).kind != BindingKind::Global && function.is_callable();
        (is_own && (self.prototype_units(name).next().is_some() || fills_this())).then_some(name)
    }

    /// The statements that put something on a constructor function's prototype.
    pub(super) fn prototype_units(&self, name: &Reference) -> impl Iterator<Item = Range> {
        let writes = self.changes(name.binding).filter(|usage| usage.has(flags::PROTOTYPE) && usage.unit != NONE);
        writes.map(|usage| self.unit(usage.unit).range)
    }

    pub fn makes_instances(&self, id: Id) -> bool {
        matches!(self.function(id).form, Form::Class(_)) || self.constructor_name(id).is_some()
    }

    /// Whether it is a class with a method of its instances. One with only static members is a mere namespace.
    fn is_class_with_methods(&self, id: Id) -> bool {
        let Form::Class(container) = self.function(id).form else { return false };
        let is_of_instances = |&unit: &Id| matches!(self.unit(unit).kind, UnitKind::Member { is_static: false, name, .. } if self.name(name) != "constructor");
        self.container(container).members.iter().any(is_of_instances)
    }
}

impl Module {
    pub fn classes(&self) -> impl Iterator<Item = Target> {
        (0..self.outline.functions.len() as Id)
            .filter(|&id| self.outline.is_class_with_methods(id))
            .map(Target::Function)
    }

    /// In the order of the text.
    pub fn functions_and_classes(&self) -> impl Iterator<Item = Target> {
        let is_either = |&id: &Id| self.outline.function(id).is_callable() || self.outline.is_class_with_methods(id);
        (0..self.outline.functions.len() as Id).filter(is_either).map(Target::Function)
    }

    /// Whether it is a method that can be chained.
    pub fn returns_this(&self, target: &Target) -> bool {
        let Target::Function(id) = *target else { return false };
        &self.text[self.outline.function(id).returned.indexes()] == "this" && !self.outline.makes_instances(id)
    }

    pub fn is_class(&self, target: &Target) -> bool {
        matches!(*target, Target::Function(id) if matches!(self.outline.function(id).form, Form::Class(_)))
    }
}

impl Candidate {
    pub fn makes_instances(&self) -> bool {
        matches!(self.target, Target::Function(id) if self.module.outline.makes_instances(id))
    }

    /// Its own text: its range, and for a constructor function what is put on its prototype.
    /// Other code may stand between the parts of inline code.
    pub fn parts(&self) -> Vec<Range> {
        let outline = &self.module.outline;
        if let Some(reading) = self.reading() {
            return reading.parts(outline);
        }
        let name = if let Target::Function(id) = self.target { outline.constructor_name(id) } else { None };
        [self.range()].into_iter().chain(name.into_iter().flat_map(|name| outline.prototype_units(name))).collect()
    }

    /// The name and text of each function in it, getters too.
    pub fn members(&self) -> Vec<(String, &str)> {
        let (parts, module) = (self.parts(), &self.module);
        let targets = (0..module.outline.functions.len() as Id).map(Target::Function);
        let within = targets.filter(|target| parts.iter().any(|part| part.contains(module.range(target))));
        within.map(|target| (module.name(&target), &module.text[module.range(&target).indexes()])).collect()
    }

    /// The functions that stand directly in it: the methods of a class, of a constructor or of what a factory makes.
    pub fn methods(&self) -> Vec<Candidate> {
        let (parts, mut methods) = (self.parts(), Vec::<Candidate>::new());
        for target in self.module.functions().filter(|target| *target != self.target) {
            let range = self.module.range(&target);
            let is_nested = methods.last().is_some_and(|method| method.range().contains(range));
            if !is_nested && parts.iter().any(|part| part.contains(range)) {
                methods.push(Candidate::new(&self.module, target));
            }
        }
        methods
    }
}

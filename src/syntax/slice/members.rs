//! `this`: the members of classes and objects, and the instance that a method runs on.

use super::cut::{Cutter, Want};
use crate::syntax::outline::{BindingKind, Id, NONE, Range, Reference, UnitKind, Usage, flags};

impl<'a> Cutter<'a> {
    pub(super) fn need_members(&mut self, id: Id, want: Want) {
        let (outline, container) = (self.outline, self.outline.container(id));
        let holder = outline.reference_at(outline.unit(container.unit).holder);
        let base = container.class.as_ref().and_then(|class| class.base);
        if let Want::Property(name) = want {
            let is_set_in_members = self.need_constructed(id, name);
            if !is_set_in_members
                && outline.member(id, name).is_none()
                && !holder.is_some_and(|holder| self.provides(holder.binding, name))
            {
                let may_be_inherited = base.is_some()
                    || self.has_unnamed_member(id)
                    || holder.is_some_and(|holder| holder.has(flags::PROTOTYPE));
                if container.this == self.cut.receiver && !may_be_inherited && !is_of_every_object(outline.name(name)) {
                    return self.trap_property(container.this, name);
                }
                return self.need(container.this, Want::Whole);
            }
        }
        match holder {
            Some(holder) => self.need(holder.binding, want),
            None => self.keep(container.unit, container.this),
        }
        if let Some(holder) =
            holder.filter(|holder| holder.has(flags::PROTOTYPE) && container.this == self.cut.receiver)
        {
            self.need(holder.binding, Want::Whole);
            self.need_instance_of(holder.binding);
        }
        for &member in &container.members {
            let UnitKind::Member { name, .. } = outline.unit(member).kind else { continue };
            if want == Want::Whole || want != Want::Value && (name == NONE || want == Want::Property(name)) {
                self.keep(member, holder.map_or(container.this, |holder| holder.binding));
                if let Some(reason) = self.budget.left_out.last().filter(|_| !self.cut.kept.contains(&member)).cloned()
                {
                    self.trap(container.this, name, |_| reason);
                }
                self.need_aliased_method(member, container.this);
            }
        }
        if want != Want::Whole {
            return;
        }
        if let Some(base) = base {
            self.cut.bases.push(id);
            self.follow(base);
        }
        if let Some((_, constructor)) =
            container.class.as_ref().and_then(|class| class.constructor).filter(|_| self.runs_on_instance(id))
        {
            self.choose_arguments(constructor, holder, None);
        }
    }

    fn has_unnamed_member(&self, id: Id) -> bool {
        self.outline.member(id, NONE).is_some()
    }

    /// Whether the focus lies in a member of this class that is not static.
    pub(super) fn runs_on_instance(&self, id: Id) -> bool {
        let container = self.outline.container(id);
        let mut members = container.members.iter().map(|&member| self.outline.unit(member));
        container.this == self.cut.receiver
            && members.any(|member| {
                member.range.contains(self.cut.focus)
                    && matches!(member.kind, UnitKind::Member { is_static: false, .. })
            })
    }

    /// Keeps the constructor if it may set a property. Returns whether any member sets it.
    fn need_constructed(&mut self, id: Id, name: Id) -> bool {
        let (outline, container) = (self.outline, self.outline.container(id));
        let mut writes = outline.uses(container.this).filter(|usage| usage.writes() && usage.first == name).peekable();
        let Some((unit, constructor)) =
            container.class.as_ref().and_then(|class| class.constructor).filter(|_| writes.peek().is_some())
        else {
            return writes.peek().is_some();
        };
        let range = outline.unit(unit).range;
        let calls_members =
            outline.uses(container.this).any(|usage| usage.usage == Usage::Call && range.contains(usage.range));
        let own: Vec<&Reference> = writes.filter(|write| range.contains(write.range)).collect();
        if own.is_empty() && !calls_members {
            return true;
        }
        let holder = outline.reference_at(outline.unit(container.unit).holder);
        let lacks_arguments = self.runs_on_instance(id) && !self.choose_arguments(constructor, holder, None);
        if lacks_arguments && own.iter().any(|write| self.is_from_parameter(write)) {
            self.trap_property(container.this, name);
        } else {
            self.keep(unit, container.this);
        }
        true
    }

    fn is_from_parameter(&self, write: &Reference) -> bool {
        let outline = self.outline;
        let is_required = |read: &Reference| matches!(outline.binding(read.binding).kind, BindingKind::Param(param) if !outline.params[param as usize].is_optional);
        // An empty range stands for TypeScript's `constructor(private size)`.
        write.range.is_empty() || outline.free_references(outline.unit(write.unit).range).any(is_required)
    }

    /// `this` in `owner.method = function () {…}` or `Owner.prototype.method = …`.
    pub(super) fn need_owner(&mut self, this: Id, holder: u32, want: Want) {
        let outline = self.outline;
        let Some(holder) = outline.reference_at(holder) else { return };
        if !self.cut.chain.contains(&outline.binding(holder.binding).scope) {
            return;
        }
        if holder.depth > 1 {
            return self
                .need(holder.binding, if holder.first == NONE { Want::Whole } else { Want::Property(holder.first) });
        }
        if this != self.cut.receiver {
            return self.need(holder.binding, want);
        }
        let is_constructed = holder.has(flags::PROTOTYPE) && self.need_instance_of(holder.binding);
        match want {
            _ if is_constructed => self.need(holder.binding, Want::Whole),
            Want::Property(name)
                if holder.has(flags::PROTOTYPE)
                    && !self.provides(holder.binding, name)
                    && !is_of_every_object(outline.name(name)) =>
            {
                self.need(holder.binding, Want::Value);
                self.trap_property(this, name)
            }
            _ => self.need(holder.binding, want),
        }
    }

    /// Chooses arguments for a constructor function. Returns whether an instance can be had.
    fn need_instance_of(&mut self, binding: Id) -> bool {
        let Some((constructor, name)) = self.constructor_function(binding) else { return false };
        self.choose_arguments(constructor, Some(name), None)
    }

    pub(super) fn constructor_function(&self, binding: Id) -> Option<(Id, &'a Reference)> {
        let outline = self.outline;
        let name = outline.uses(binding).find(|usage| usage.writes() && usage.is_whole())?;
        Some((outline.function_with_range(outline.units.get(name.unit as usize)?.value)?, name))
    }

    /// A plain function is called without a receiver, so it can have no property of one.
    pub(super) fn need_own_this(&mut self, this: Id, range: Range) {
        let outline = self.outline;
        if outline.binding(this).kind == BindingKind::LooseThis {
            for usage in outline.references_in(range).filter(|usage| usage.binding == this && usage.first != NONE) {
                self.trap_property(this, usage.first);
            }
        }
    }

    fn trap_property(&mut self, this: Id, name: Id) {
        let property = self.outline.name(name);
        self.trap(this, name, |_| format!("needs `this.{property}`, and no object with that property could be made"));
    }
}

fn is_of_every_object(name: &str) -> bool {
    matches!(name, "constructor" | "hasOwnProperty" | "toString" | "valueOf" | "name")
}

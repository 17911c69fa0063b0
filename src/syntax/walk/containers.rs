//! Object literals, and what they share with classes: members that are units of their own.

use super::super::flow::tokens::Tokens;
use super::super::outline::{self, Container, Form};
use super::*;

/// The key of a member.
#[derive(Clone, Copy)]
pub(super) struct MemberKey {
    pub name: Id,
    pub range: Range,
    pub is_static: bool,
}

/// For a spread or a static block.
pub(super) const UNNAMED: MemberKey = MemberKey { name: NONE, range: Range { start: 0, end: 0 }, is_static: true };

impl<'a> Walker<'a> {
    pub(super) fn object(&mut self, object: &ObjectExpression<'a>, place: Surroundings) {
        self.token(SyntaxToken::Object);
        if !object.properties.iter().filter_map(ObjectPropertyKind::as_property).any(may_hold_code) {
            return self.data(object, place);
        }
        let container = self.add_container(range_of(object), None, place);
        for property in &object.properties {
            let range = range_of(property);
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    self.in_member(container, range, UNNAMED, place, |walker, _| walker.guarded(&spread.argument))
                }
                ObjectPropertyKind::ObjectProperty(property) => {
                    let key = MemberKey {
                        name: self.key_name(&property.key, property.computed),
                        range: self.key_range(&property.key, property.computed, range.start),
                        is_static: true,
                    };
                    self.in_member(container, range, key, place, |walker, place| walker.property(property, key, place));
                }
            }
        }
    }

    /// An object that a slice keeps whole.
    fn data(&mut self, object: &ObjectExpression<'a>, place: Surroundings) {
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => self.guarded(&spread.argument),
                ObjectPropertyKind::ObjectProperty(field) => {
                    self.computed_key(&field.key, field.computed);
                    let mut label = NONE;
                    if !field.value.is_literal() {
                        label = self.label(self.key_range(&field.key, field.computed, field.span.start), place.label);
                    }
                    self.value(&field.value, Surroundings { label, ..NOWHERE });
                }
            }
        }
    }

    fn property(&mut self, property: &ObjectProperty<'a>, key: MemberKey, place: Surroundings) {
        self.computed_key(&property.key, property.computed);
        match &property.value {
            Expression::Identifier(name) if property.shorthand => {
                self.hold(NONE, key.range, NONE);
                let reference = self.identifier(name);
                self.out.references[reference].flags |= flags::SHORTHAND;
            }
            Expression::FunctionExpression(function) if property.method => self.method(function, key, place),
            Expression::FunctionExpression(function) if property.kind.is_accessor() => {
                self.accessor(function, key, place)
            }
            value => {
                self.hold(NONE, range_of(assigned(value)), NONE);
                self.value(value, place);
            }
        }
    }

    pub(super) fn method(&mut self, function: &Function<'a>, key: MemberKey, place: Surroundings) {
        let range = Range { start: key.range.start, end: function.span.end };
        self.hold(NONE, range, NONE);
        let form =
            Form::Method { after_name: key.range.end, is_async: function.r#async, is_generator: function.generator };
        self.function(function, range, form, place);
    }

    pub(super) fn accessor(&mut self, function: &Function<'a>, key: MemberKey, place: Surroundings) {
        self.function(function, Range { start: key.range.end, end: function.span.end }, Form::Implicit, place);
    }

    pub(super) fn add_container(
        &mut self,
        range: Range,
        class: Option<outline::ClassParts>,
        place: Surroundings,
    ) -> Id {
        let id = self.out.containers.len() as Id;
        let name = self.name("this");
        let this = self.add_binding(name, self.scope, range, BindingKind::Members(id));
        // It must be all that its unit gives to a name, a prototype or a module's exports.
        let is_held = self.out.units.get(place.unit as usize).is_some_and(|unit| {
            let holder =
                self.out.references.iter().rev().take(4).find(|reference| reference.range.start == unit.holder);
            let holder = holder.is_some_and(|holder| holder.depth == 0 && !holder.has(flags::BOUND));
            unit.value == range && (holder || matches!(unit.kind, UnitKind::DefaultExport(_)))
        });
        let unit = if is_held { place.unit } else { self.add_unit(range, UnitKind::Anonymous) };
        self.out.units[unit as usize].container = id;
        self.out.containers.push(Container { range, class, this, unit, members: Vec::new() });
        id
    }

    pub(super) fn in_member(
        &mut self,
        container: Id,
        range: Range,
        key: MemberKey,
        outer: Surroundings,
        walk: impl FnOnce(&mut Self, Surroundings),
    ) {
        let kind = UnitKind::Member { container, name: key.name, key: key.range, is_static: key.is_static };
        let label = if key.name == NONE { NONE } else { self.label(key.range, outer.label) };
        let timing = if let Timing::Passed(_) = outer.timing { outer.timing } else { Timing::Later };
        let unit = self.in_unit(range, kind, |walker| {
            walk(walker, Surroundings { label, holder: NONE, unit: walker.unit, timing })
        });
        self.out.containers[container as usize].members.push(unit);
    }

    pub(super) fn computed_key(&mut self, key: &PropertyKey<'a>, is_computed: bool) {
        if is_computed {
            self.visit_property_key(key);
        }
    }

    pub(super) fn key_name(&mut self, key: &PropertyKey, is_computed: bool) -> Id {
        match key {
            _ if is_computed => NONE,
            PropertyKey::StaticIdentifier(name) if name.name != "__proto__" => self.name(&name.name),
            PropertyKey::PrivateIdentifier(name) => self.name(&format!("#{}", name.name)),
            PropertyKey::StringLiteral(name) => self.name(&name.value),
            PropertyKey::NumericLiteral(number) => self.name(&number.value.to_string()),
            _ => NONE,
        }
    }

    /// With the brackets of a computed key, which the tree does not place. Only modifiers stand between `from` and it.
    pub(super) fn key_range(&self, key: &PropertyKey, is_computed: bool, from: u32) -> Range {
        let inside = range_of(key);
        if !is_computed {
            return inside;
        }
        let tokens = Tokens(self.code);
        let opening = tokens.starting(from as usize).find(|token| token.text == "[");
        let closing = tokens.at(inside.end as usize);
        Range { start: opening.map_or(inside.start, |token| token.start as u32), end: closing.end as u32 }
    }
}

fn may_hold_code(property: &ObjectProperty) -> bool {
    let value = bare(&property.value);
    value.is_function() || matches!(value, Expression::Identifier(_) | Expression::ObjectExpression(_))
}

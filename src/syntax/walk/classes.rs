//! Classes, with their constructors, fields and private names.

use super::super::outline::{self, ClassParts, Form};
use super::containers::{MemberKey, UNNAMED};
use super::functions::Parts;
use super::*;

impl<'a> Walker<'a> {
    pub(super) fn class(&mut self, class: &Class<'a>, place: Surroundings) {
        let (range, name, base) = (range_of(class), class.id.as_ref(), class.heritage_expression());
        let first_token = self.out.tokens.len() as u32;
        self.token(SyntaxToken::Class);
        self.out.has_decorators |= !class.decorators.is_empty();
        let label = match name {
            Some(name) if place.label == NONE => self.label(range_of(name), NONE),
            _ => place.label,
        };
        let own_name = name.map_or(NONE, |name| self.name(&name.name));
        let shape = ClassParts { name: own_name, base: base.map(range_of), constructor: None };
        let container = self.add_container(range, Some(shape), place);
        let outer = std::mem::replace(&mut self.class, container);
        let (id, place) = (self.out.functions.len(), Surroundings { label, unit: NONE, ..place });
        self.add_function(range, Form::Class(container), place);
        self.in_scope(Range { start: name.map_or(range.start, |name| name.span.end), ..range }, NONE, |walker| {
            walker.out.scopes[walker.scope as usize].is_strict = true;
            if let Some(name) = name.filter(|_| class.is_expression()) {
                walker.declare(&name.name, walker.scope, BindingKind::ClassName(container));
            }
            walker.optional_value(base);
            for member in &class.body.body {
                walker.class_member(container, member, Surroundings { label, ..NOWHERE });
            }
        });
        self.class = outer;
        let constructor = self.out.container(container).class.as_ref().and_then(|class| class.constructor);
        let (params, uses_arguments) = match constructor.map(|(_, function)| self.out.function(function)) {
            Some(constructor) => (constructor.params, constructor.uses_arguments),
            // It hands its arguments on to its base.
            None => (Range::default(), base.is_some()),
        };
        let (tokens, whole) = (self.tokens_since(first_token), &mut self.out.functions[id]);
        (whole.name, whole.params, whole.tokens) = (own_name, params, tokens);
        (whole.returns, whole.uses_arguments) = (outline::kinds::OBJECT, uses_arguments);
    }

    fn class_member(&mut self, container: Id, member: &ClassElement<'a>, class: Surroundings) {
        let range = range_of(member);
        match member {
            ClassElement::MethodDefinition(method) if method.value.body.is_some() => {
                let key = self.class_key(member, &method.key, &method.decorators);
                self.in_member(container, range, key, class, |walker, place| {
                    walker.computed_key(&method.key, method.computed);
                    walker.visit_decorators(&method.decorators);
                    match method.kind {
                        MethodDefinitionKind::Constructor => walker.constructor(container, method, place),
                        MethodDefinitionKind::Method => walker.method(&method.value, key, place),
                        MethodDefinitionKind::Get | MethodDefinitionKind::Set => {
                            walker.hold(NONE, Range { start: key.range.start, ..range }, NONE);
                            walker.accessor(&method.value, key, place);
                        }
                    }
                });
            }
            ClassElement::PropertyDefinition(field) if !field.declare && !field.r#type.is_abstract() => {
                let key = self.class_key(member, &field.key, &field.decorators);
                self.in_member(container, range, key, class, |walker, place| {
                    walker.visit_decorators(&field.decorators);
                    walker.computed_key(&field.key, field.computed);
                    if let Some(value) = &field.value {
                        walker.field(value, key, place);
                    }
                });
            }
            ClassElement::StaticBlock(block) => self.in_member(container, range, UNNAMED, class, |walker, place| {
                walker.implicit(range, place, |walker| walker.statements_to_the_end(&block.body));
            }),
            _ => {}
        }
    }

    fn class_key(&mut self, member: &ClassElement, key: &PropertyKey, decorators: &[Decorator]) -> MemberKey {
        let modifiers = decorators.last().map_or(range_of(member).start, |decorator| decorator.span.end);
        MemberKey {
            name: self.key_name(key, member.computed()),
            range: self.key_range(key, member.computed(), modifiers),
            is_static: member.r#static(),
        }
    }

    fn implicit(&mut self, range: Range, place: Surroundings, body: impl FnOnce(&mut Self)) {
        let parts = Parts { range, inside: range.start, form: Form::Implicit, is_arrow: false, params: None };
        self.in_function(parts, place, body);
    }

    /// A field's initialiser has the instance as `this`, like a method.
    fn field(&mut self, value: &Expression<'a>, key: MemberKey, place: Surroundings) {
        self.hold(NONE, range_of(assigned(value)), NONE);
        let range = Range { start: key.range.end, end: range_of(value).end };
        self.implicit(range, place, |walker| _ = walker.value(value, place));
    }

    fn constructor(&mut self, container: Id, constructor: &MethodDefinition<'a>, place: Surroundings) {
        let Function { params, body: Some(body), .. } = &*constructor.value else { return };
        let range = range_of(constructor);
        let parts =
            Parts { range, inside: range.start, form: Form::Constructor, is_arrow: false, params: Some(params) };
        let function = self.in_function(parts, place, |walker| {
            // `constructor(private size)` writes `this.size`.
            let fields = params.items.iter().filter(|param| param.has_modifier());
            for name in fields.filter_map(|param| param.pattern.get_identifier_name()) {
                let (start, name) = (body.span.start, walker.name(&name));
                let reference = walker.this_reference(Range { start, end: start });
                let reference = &mut walker.out.references[reference];
                (reference.first, reference.depth, reference.usage) = (name, 1, Usage::Write);
            }
            walker.function_body(body);
        });
        if let Some(class) = &mut self.out.containers[container as usize].class {
            class.constructor = Some((place.unit, function as Id));
        }
    }

    /// A use of `#name` needs its declaration, whichever object it is read from.
    pub(super) fn private_name(&mut self, key: &PrivateIdentifier) -> Id {
        let (name, start) = (self.name(&format!("#{}", key.name)), key.span.start);
        if let Some(this) = self.out.containers.get(self.class as usize).map(|class| class.this) {
            let reference = self.add_reference(Range { start, end: start }, this, Usage::Read, flags::BOUND);
            (self.out.references[reference].first, self.out.references[reference].depth) = (name, 1);
        }
        name
    }
}

//! Classes and object literals, whose members are units of their own.

use super::super::outline::{self, Container, Form};
use super::functions::Parts;
use super::*;

/// The key of a member.
#[derive(Clone, Copy)]
struct MemberKey {
    name: Id,
    range: Range,
    is_static: bool,
}

impl Walker<'_> {
    pub(super) fn object(&mut self, object: &ObjectLit, place: Surroundings) {
        self.token(SyntaxToken::Object);
        let may_hold_code = |property: &PropOrSpread| match property.as_prop().map(|property| &**property) {
            Some(Prop::KeyValue(field)) => {
                matches!(bare(&field.value), Expr::Fn(_) | Expr::Arrow(_) | Expr::Ident(_) | Expr::Object(_))
            }
            other => other.is_some(),
        };
        if !object.props.iter().any(may_hold_code) {
            for property in &object.props {
                if let Some(field) = property.as_prop().and_then(|property| property.as_key_value()) {
                    field.key.visit_with(self);
                    let label = if field.value.is_lit() { NONE } else { self.label(range_of(&field.key), place.label) };
                    self.value(&field.value, Surroundings { label, ..NOWHERE });
                } else {
                    property.visit_with(self);
                }
            }
            return;
        }
        let container = self.add_container(range_of(object), None, place);
        for property in &object.props {
            let range = range_of(property);
            let Some(property) = property.as_prop() else {
                self.in_member(container, range, self.unnamed(true), place, |walker, _| property.visit_with(walker));
                continue;
            };
            let key = match &**property {
                Prop::Shorthand(name) | Prop::Assign(AssignProp { key: name, .. }) => {
                    MemberKey { name: self.name(&name.sym), range: range_of(name), is_static: true }
                }
                Prop::KeyValue(KeyValueProp { key, .. })
                | Prop::Getter(GetterProp { key, .. })
                | Prop::Setter(SetterProp { key, .. })
                | Prop::Method(MethodProp { key, .. }) => self.key(key, true),
            };
            // The span of an async or generator method leaves out what comes before its name.
            let start =
                property.as_method().map_or(range.start, |method| range_of(&method.function).start.min(range.start));
            self.in_member(container, Range { start, ..range }, key, place, |walker, place| {
                walker.property(property, key, place)
            });
        }
    }

    fn property(&mut self, property: &Prop, key: MemberKey, place: Surroundings) {
        match property {
            Prop::Shorthand(name) => {
                self.hold(NONE, key.range, NONE);
                let reference = self.identifier(name);
                self.out.references[reference].flags |= flags::SHORTHAND;
            }
            Prop::KeyValue(KeyValueProp { key, value }) => {
                key.visit_with(self);
                self.hold(NONE, range_of(assigned(value)), NONE);
                self.value(value, place);
            }
            Prop::Method(MethodProp { key: name, function }) => {
                name.visit_with(self);
                self.method(function, key, MethodKind::Method, place);
            }
            Prop::Getter(GetterProp { key, body, .. }) => self.accessor(key, None, body.as_ref(), place),
            Prop::Setter(SetterProp { key, param, body, .. }) => self.accessor(key, Some(param), body.as_ref(), place),
            Prop::Assign(_) => {}
        }
    }

    fn accessor(&mut self, key: &PropName, param: Option<&Pat>, body: Option<&BlockStmt>, place: Surroundings) {
        key.visit_with(self);
        let Some(body) = body else { return };
        let range = Range { start: range_of(key).end, end: range_of(body).end };
        self.implicit(range, Form::Implicit, &mut param.into_iter(), place, |walker| walker.function_body(body));
    }

    fn implicit<'p>(
        &mut self,
        range: Range,
        form: Form,
        params: &'p mut dyn Iterator<Item = &'p Pat>,
        place: Surroundings,
        body: impl FnOnce(&mut Self),
    ) -> Id {
        self.in_function(Parts { range, inside: range.start, form, is_arrow: false, params }, place, body) as Id
    }

    fn method(&mut self, function: &Function, key: MemberKey, kind: MethodKind, place: Surroundings) {
        let Function { is_async, is_generator, .. } = *function;
        let range = Range { start: key.range.start, end: range_of(function).end };
        function.decorators.visit_with(self);
        self.hold(NONE, range, NONE);
        match kind {
            MethodKind::Method => self.function(
                function,
                range,
                None,
                Form::Method { after_name: key.range.end, is_async, is_generator },
                place,
            ),
            _ => self.function(function, Range { start: key.range.end, ..range }, None, Form::Implicit, place),
        }
    }

    pub(super) fn class(
        &mut self,
        class: &Class,
        range: Range,
        name: Option<&Ident>,
        place: Surroundings,
        is_declaration: bool,
    ) {
        let first_token = self.out.tokens.len() as u32;
        self.token(SyntaxToken::Class);
        self.out.has_decorators |= !class.decorators.is_empty();
        let label = match name {
            Some(name) if place.label == NONE => self.label(range_of(name), NONE),
            _ => place.label,
        };
        let own_name = name.map_or(NONE, |name| self.name(&name.sym));
        let shape =
            outline::ClassParts { name: own_name, base: class.super_class.as_ref().map(range_of), constructor: None };
        let container = self.add_container(range, Some(shape), place);
        let outer = std::mem::replace(&mut self.class, container);
        let (id, place) = (self.out.functions.len(), Surroundings { label, unit: NONE, ..place });
        self.add_function(range, Form::Class(container), place);
        self.in_scope(Range { start: name.map_or(range.start, |name| range_of(name).end), ..range }, NONE, |walker| {
            walker.out.scopes[walker.scope as usize].is_strict = true;
            if let Some(name) = name.filter(|_| !is_declaration) {
                walker.declare(&name.sym, walker.scope, BindingKind::ClassName(container));
            }
            class.super_class.visit_with(walker);
            for member in &class.body {
                walker.class_member(container, member, Surroundings { label, ..NOWHERE });
            }
        });
        self.class = outer;
        let constructor = self.out.container(container).class.as_ref().and_then(|class| class.constructor);
        let (params, uses_arguments) = match constructor.map(|(_, function)| self.out.function(function)) {
            Some(constructor) => (constructor.params, constructor.uses_arguments),
            // It hands its arguments on to its base.
            None => (Range::default(), class.super_class.is_some()),
        };
        let (tokens, whole) =
            (Range { start: first_token, end: self.out.tokens.len() as u32 }, &mut self.out.functions[id]);
        (whole.name, whole.params, whole.tokens) = (own_name, params, tokens);
        (whole.returns, whole.uses_arguments) = (outline::kinds::OBJECT, uses_arguments);
    }

    fn class_member(&mut self, container: Id, member: &ClassMember, class: Surroundings) {
        let range = range_of(member);
        match member {
            ClassMember::Method(method) if method.function.body.is_some() => {
                let key = self.key(&method.key, method.is_static);
                self.in_member(container, range, key, class, |walker, place| {
                    method.key.visit_with(walker);
                    walker.method(&method.function, key, method.kind, place);
                });
            }
            ClassMember::PrivateMethod(method) => {
                let key = self.private_key(&method.key, method.is_static);
                self.in_member(container, range, key, class, |walker, place| {
                    walker.method(&method.function, key, method.kind, place)
                });
            }
            ClassMember::ClassProp(field) if !field.declare && !field.is_abstract => {
                let key = self.key(&field.key, field.is_static);
                self.in_member(container, range, key, class, |walker, place| {
                    field.decorators.visit_with(walker);
                    field.key.visit_with(walker);
                    walker.field(field.value.as_deref(), key, place);
                });
            }
            ClassMember::PrivateProp(field) => {
                let key = self.private_key(&field.key, field.is_static);
                self.in_member(container, range, key, class, |walker, place| {
                    walker.field(field.value.as_deref(), key, place)
                });
            }
            ClassMember::StaticBlock(block) => {
                self.in_member(container, range, self.unnamed(true), class, |walker, place| {
                    walker.implicit(range, Form::Implicit, &mut std::iter::empty(), place, |walker| {
                        walker.function_body(&block.body)
                    });
                });
            }
            ClassMember::Constructor(constructor) => self.constructor(container, constructor, class),
            _ => {}
        }
    }

    /// A field's initialiser has the instance as `this`, like a method.
    fn field(&mut self, value: Option<&Expr>, key: MemberKey, place: Surroundings) {
        let Some(value) = value else { return };
        self.hold(NONE, range_of(assigned(value)), NONE);
        let range = Range { start: key.range.end, end: range_of(value).end };
        self.implicit(range, Form::Implicit, &mut std::iter::empty(), place, |walker| _ = walker.value(value, place));
    }

    fn constructor(&mut self, container: Id, constructor: &Constructor, class: Surroundings) {
        let Some(body) = &constructor.body else { return };
        let (range, key) = (range_of(constructor), self.key(&constructor.key, false));
        let params: Vec<Pat> = constructor.params.iter().map(pattern_of).collect();
        self.in_member(container, range, key, class, |walker, place| {
            let function = walker.implicit(range, Form::Constructor, &mut params.iter(), place, |walker| {
                // `constructor(private size)` writes `this.size`.
                for (_, pattern) in constructor.params.iter().zip(&params).filter(|(param, _)| param.is_ts_param_prop())
                {
                    let Some(name) = pattern.as_assign().map_or(pattern, |default| &default.left).as_ident() else {
                        continue;
                    };
                    let (start, name) = (range_of(body).start, walker.name(&name.sym));
                    let reference = walker.this_reference(Range { start, end: start });
                    let reference = &mut walker.out.references[reference];
                    (reference.first, reference.depth, reference.usage) = (name, 1, Usage::Write);
                }
                walker.function_body(body);
            });
            if let Some(class) = &mut walker.out.containers[container as usize].class {
                class.constructor = Some((place.unit, function));
            }
        });
    }

    fn add_container(&mut self, range: Range, class: Option<outline::ClassParts>, place: Surroundings) -> Id {
        let id = self.out.containers.len() as Id;
        let name = self.name(&"this".into());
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

    fn in_member(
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

    fn key(&mut self, key: &PropName, is_static: bool) -> MemberKey {
        let name = match key {
            PropName::Ident(name) if name.sym != "__proto__" => self.name(&name.sym),
            PropName::Str(name) => self.name(&atom_of(name)),
            PropName::Num(number) => self.name(&number.value.to_string().into()),
            _ => NONE,
        };
        MemberKey { name, range: range_of(key), is_static }
    }

    fn unnamed(&self, is_static: bool) -> MemberKey {
        MemberKey { name: NONE, range: Range::default(), is_static }
    }

    fn private_key(&mut self, key: &PrivateName, is_static: bool) -> MemberKey {
        MemberKey { name: self.name(&format!("#{}", key.name).into()), range: range_of(key), is_static }
    }

    /// A use of `#name` needs its declaration, whichever object it is read from.
    pub(super) fn private_name(&mut self, key: &PrivateName) -> Id {
        let MemberKey { name, range, .. } = self.private_key(key, false);
        if let Some(this) = self.out.containers.get(self.class as usize).map(|class| class.this) {
            let reference = self.add_reference(Range { end: range.start, ..range }, this, Usage::Read, flags::BOUND);
            (self.out.references[reference].first, self.out.references[reference].depth) = (name, 1);
        }
        name
    }
}

/// A constructor's parameter, without the `private` or the like that makes it a field too.
pub fn pattern_of(param: &ParamOrTsParamProp) -> Pat {
    match param {
        ParamOrTsParamProp::Param(param) => param.pat.clone(),
        ParamOrTsParamProp::TsParamProp(field) => match &field.param {
            TsParamPropParam::Ident(name) => Pat::Ident(name.clone()),
            TsParamPropParam::Assign(default) => Pat::Assign(default.clone()),
        },
    }
}

//! Functions: their parameters, what they return, and what `this` and `arguments` are in them.

use super::super::outline::{self, Form, Kinds, kinds as kind};
use super::*;

/// A function's parts, however it was written.
pub(super) struct Parts<'t, 'a> {
    pub range: Range,
    /// Where its own scope starts, which is after its name.
    pub inside: u32,
    pub form: Form,
    pub is_arrow: bool,
    pub params: Option<&'t FormalParameters<'a>>,
}

impl<'a> Walker<'a> {
    pub(super) fn function(&mut self, function: &Function<'a>, range: Range, form: Form, place: Surroundings) {
        let Some(body) = &function.body else { return };
        let name = function.id.as_ref();
        let inside = match (form, name) {
            (Form::Method { after_name, .. }, _) => after_name,
            (_, Some(name)) => range_of(name).end,
            _ => range.start,
        };
        let params = Some(&*function.params);
        let id = self.in_function(Parts { range, inside, form, is_arrow: false, params }, place, |walker| {
            match function.generator {
                // A call runs none of it.
                true => walker.in_branch(|walker| walker.function_body(body)),
                false => walker.function_body(body),
            }
            // After the body, because its own declarations hide the name.
            if let (Form::Expression, Some(name)) = (form, name) {
                walker.declare(&name.name, walker.scope, BindingKind::Transient);
            }
        });
        self.out.functions[id].name = name.map_or(NONE, |name| self.name(&name.name));
        if function.generator {
            self.out.functions[id].returns = kind::OBJECT;
        }
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>, place: Surroundings) {
        let (range, params) = (range_of(arrow), Some(&*arrow.params));
        let parts = Parts { range, inside: range.start, form: Form::Expression, is_arrow: true, params };
        self.in_function(parts, place, |walker| match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => walker.function_body(body),
            value => {
                walker.token(SyntaxToken::Return);
                walker.returns(value.to_expression());
            }
        });
    }

    /// Its scope is the next to be opened.
    pub(super) fn add_function(&mut self, range: Range, form: Form, place: Surroundings) {
        self.out.functions.push(outline::Function {
            range,
            scope: self.out.scopes.len() as Id,
            form,
            name: NONE,
            label: place.label,
            holder: place.holder,
            member: place.unit,
            params: Range::default(),
            tokens: Range::default(),
            timing: place.timing,
            returned: Range::default(),
            returns: 0,
            uses_arguments: false,
            uses_this: false,
        });
    }

    pub(super) fn in_function(
        &mut self,
        parts: Parts<'_, 'a>,
        place: Surroundings,
        body: impl FnOnce(&mut Self),
    ) -> usize {
        let (id, start) = (self.out.functions.len(), self.out.tokens.len() as u32);
        let member = self.out.units.get(place.unit as usize).and_then(|unit| match unit.kind {
            UnitKind::Member { container, .. } => Some(self.out.container(container).this),
            _ => None,
        });
        self.add_function(parts.range, parts.form, Surroundings { unit: member.map_or(NONE, |_| place.unit), ..place });
        self.token(SyntaxToken::Function);
        let outer = (self.function, self.var_scope, self.this, std::mem::replace(&mut self.course, Course::START));
        self.in_scope(Range { start: parts.inside, ..parts.range }, id as Id, |walker| {
            (walker.function, walker.var_scope) = (id as Id, walker.scope);
            if !parts.is_arrow {
                walker.this = This { function: id as Id, binding: member.unwrap_or(NONE), owner: place.holder };
            }
            walker.params(id, parts.params);
            body(walker);
            if !parts.is_arrow {
                walker.out.scopes[walker.scope as usize].this = std::mem::replace(&mut walker.this, outer.2).binding;
            }
        });
        (self.function, self.var_scope, self.course) = (outer.0, outer.1, outer.3);
        self.out.functions[id].tokens = Range { start, end: self.out.tokens.len() as u32 };
        id
    }

    pub(super) fn function_body(&mut self, body: &FunctionBody<'a>) {
        self.directives(&body.directives);
        self.statements_to_the_end(&body.statements);
    }

    /// A function that runs past its last statement returns `undefined`.
    pub(super) fn statements_to_the_end(&mut self, statements: &[Statement<'a>]) {
        statements.iter().for_each(|statement| self.statement(statement));
        if !matches!(statements.last(), Some(Statement::ReturnStatement(_))) {
            self.note_return(kind::NULLISH, None);
        }
    }

    fn params(&mut self, function: usize, params: Option<&FormalParameters<'a>>) {
        let (named, rest) = params.map_or((&[][..], None), |params| (&params.items[..], params.rest.as_deref()));
        let start = self.out.params.len();
        // Default values may hold functions, so all of this one's entries come first.
        self.out.params.extend(named.iter().map(|param| outline::Param {
            range: Range { start: range_of(&param.pattern).start, end: param.span.end },
            binding: NONE,
            is_optional: param.initializer.is_some() || param.optional && param.pattern.is_binding_identifier(),
            is_rest: false,
            accepts: kinds::accepted_by(param),
        }));
        self.out.params.extend(rest.map(|param| outline::Param {
            range: Range { start: param.rest.span.start, end: param.span.end },
            binding: NONE,
            is_optional: true,
            is_rest: true,
            accepts: kind::ANY,
        }));
        self.out.functions[function].params = Range { start: start as u32, end: self.out.params.len() as u32 };
        for (index, param) in (start..).zip(named) {
            if param.pattern.is_binding_identifier() {
                self.out.params[index].binding = self.out.bindings.len() as Id;
            }
            self.pattern(&param.pattern, (self.scope, BindingKind::Param(index as Id)), Usage::Reserve);
            self.default_value(param.initializer.as_deref());
        }
        if let Some(param) = rest {
            let kind = BindingKind::Param((start + named.len()) as Id);
            self.pattern(&param.rest.argument, (self.scope, kind), Usage::Reserve);
        }
    }

    pub(super) fn returns(&mut self, mut value: &Expression<'a>) {
        if let Expression::SequenceExpression(sequence) = bare(value)
            && let Some((last, effects)) = sequence.expressions.split_last()
        {
            effects.iter().for_each(|effect| self.effects(effect));
            value = last;
        }
        self.visit_expression(value);
        if !self.depth.has_stopped() {
            let known = self.kinds_returned(value);
            self.note_return(known, Some(range_of(assigned(value))));
        }
    }

    pub(super) fn note_return(&mut self, kinds: Kinds, value: Option<Range>) {
        if let Some(function) = self.out.functions.get_mut(self.function as usize) {
            function.returns |= kinds;
            function.returned = value.unwrap_or(function.returned);
        }
    }

    pub(super) fn note_arguments(&mut self) {
        let Some(function) = self.out.functions.get_mut(self.this.function as usize) else { return };
        if !std::mem::replace(&mut function.uses_arguments, true) {
            let scope = function.scope;
            self.declare("arguments", scope, BindingKind::Transient);
        }
    }

    pub(super) fn this_reference(&mut self, range: Range) -> usize {
        self.token(SyntaxToken::Keyword);
        let Some(function) = self.out.functions.get_mut(self.this.function as usize) else {
            // At the top of a CommonJS file, `this` is its exports; in a module it is undefined.
            let name = self.name(if self.out.is_esm { "undefined" } else { "exports" });
            return self.add_reference(range, name, Usage::Read, 0);
        };
        function.uses_this = true;
        let (scope, function_range) = (function.scope, function.range);
        if self.this.binding == NONE {
            let name = self.name("this");
            // `bind` keeps an owner only if it turns out to be a property.
            let kind =
                if self.this.owner == NONE { BindingKind::LooseThis } else { BindingKind::Owner(self.this.owner) };
            self.this.binding = self.add_binding(name, scope, function_range, kind);
        }
        self.add_reference(range, self.this.binding, Usage::Read, flags::BOUND)
    }

    /// `await` and `yield` mean nothing in code that is cut out of their function.
    pub(super) fn suspension(&mut self, range: Range) {
        let (name, home) = (self.name("await"), self.out.scope(self.var_scope).range);
        let binding = self.add_binding(name, self.var_scope, home, BindingKind::Transient);
        self.add_reference(range, binding, Usage::Read, flags::BOUND | flags::COVERS);
    }

    /// `super` needs the whole of its class.
    pub(super) fn super_reference(&mut self, start: u32) {
        let reference = self.this_reference(Range { start, end: start });
        self.out.references[reference].usage = Usage::New;
    }
}

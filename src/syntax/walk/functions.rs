//! Functions: their parameters, what they return, and what `this` and `arguments` are in them.

use super::super::outline::{self, Form, Kinds, kinds as kind};
use super::statements::asks_for_strict;
use super::*;

/// A function's parts, however it was written.
pub(super) struct Parts<'a> {
    pub range: Range,
    /// Where its own scope starts, which is after its name.
    pub inside: u32,
    pub form: Form,
    pub is_arrow: bool,
    pub params: &'a mut dyn Iterator<Item = &'a Pat>,
}

impl Walker<'_> {
    pub(super) fn function(
        &mut self,
        function: &Function,
        range: Range,
        name: Option<&Ident>,
        form: Form,
        place: Surroundings,
    ) {
        let Some(body) = &function.body else { return };
        let body = &self.missing_bodies.fill(self.code, body, function.is_async, function.is_generator);
        let inside = match (form, name) {
            (Form::Method { after_name, .. }, _) => after_name,
            (_, Some(name)) => range_of(name).end,
            _ => range.start,
        };
        let params = &mut function.params.iter().map(|param| &param.pat);
        let id = self.in_function(Parts { range, inside, form, is_arrow: false, params }, place, |walker| {
            walker.function_body(body);
            // After the body, because its own declarations hide the name.
            if let (Form::Expression, Some(name)) = (form, name) {
                walker.declare(&name.sym, walker.scope, BindingKind::Transient);
            }
        });
        self.out.functions[id].name = name.map_or(NONE, |name| self.name(&name.sym));
        if function.is_generator {
            self.out.functions[id].returns = kind::OBJECT;
        }
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowExpr, place: Surroundings) {
        let (range, params) = (range_of(arrow), &mut arrow.params.iter());
        let parts = Parts { range, inside: range.start, form: Form::Expression, is_arrow: true, params };
        self.in_function(parts, place, |walker| match &*arrow.body {
            BlockStmtOrExpr::BlockStmt(body) => {
                let body = walker.missing_bodies.fill(walker.code, body, arrow.is_async, false);
                walker.function_body(&body)
            }
            BlockStmtOrExpr::Expr(value) => {
                walker.token(SyntaxToken::Return);
                walker.returns(value);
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

    pub(super) fn in_function(&mut self, parts: Parts, place: Surroundings, body: impl FnOnce(&mut Self)) -> usize {
        let (id, start) = (self.out.functions.len(), self.out.tokens.len() as u32);
        let member = self.out.units.get(place.unit as usize).and_then(|unit| match unit.kind {
            UnitKind::Member { container, .. } => Some(self.out.container(container).this),
            _ => None,
        });
        self.add_function(parts.range, parts.form, Surroundings { unit: member.map_or(NONE, |_| place.unit), ..place });
        self.token(SyntaxToken::Function);
        let outer = (self.function, self.var_scope, self.this);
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
        (self.function, self.var_scope) = (outer.0, outer.1);
        self.out.functions[id].tokens = Range { start, end: self.out.tokens.len() as u32 };
        id
    }

    pub(super) fn function_body(&mut self, body: &BlockStmt) {
        self.out.scopes[self.scope as usize].is_strict |= asks_for_strict(&body.stmts);
        body.stmts.visit_with(self);
        if !matches!(body.stmts.last(), Some(Stmt::Return(_))) {
            self.note_return(kind::NULLISH, None);
        }
    }

    fn params(&mut self, function: usize, patterns: &mut dyn Iterator<Item = &Pat>) {
        // TypeScript's `this: Type` is no parameter.
        let patterns: Vec<&Pat> =
            patterns.filter(|pattern| pattern.as_ident().is_none_or(|name| name.sym != "this")).collect();
        let start = self.out.params.len();
        self.out.params.extend(patterns.iter().map(|pattern| outline::Param {
            range: range_of(pattern),
            binding: NONE,
            is_optional: pattern.is_assign()
                || pattern.is_rest()
                || pattern.as_ident().is_some_and(|name| name.optional),
            is_rest: pattern.is_rest(),
            accepts: kinds::accepted_by(pattern),
        }));
        self.out.functions[function].params = Range { start: start as u32, end: self.out.params.len() as u32 };
        for (index, pattern) in (start..).zip(patterns) {
            if pattern.as_assign().map_or(pattern, |default| &default.left).is_ident() {
                self.out.params[index].binding = self.out.bindings.len() as Id;
            }
            self.pattern(pattern, Some((self.scope, BindingKind::Param(index as Id))), Usage::Reserve);
        }
    }

    pub(super) fn returns(&mut self, mut value: &Expr) {
        if let Expr::Seq(SeqExpr { exprs, .. }) = bare(value)
            && let Some((last, effects)) = exprs.split_last()
        {
            effects.iter().for_each(|effect| self.effects(effect));
            value = last;
        }
        value.visit_with(self);
        if !self.is_too_deep {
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

    pub(super) fn note_arguments(&mut self, name: &Atom) {
        let Some(function) = self.out.functions.get_mut(self.this.function as usize) else { return };
        if !std::mem::replace(&mut function.uses_arguments, true) {
            let scope = function.scope;
            self.declare(name, scope, BindingKind::Transient);
        }
    }

    pub(super) fn this_reference(&mut self, range: Range) -> usize {
        self.token(SyntaxToken::Keyword);
        let Some(function) = self.out.functions.get_mut(self.this.function as usize) else {
            // At the top of a CommonJS file, `this` is its exports; in a module it is undefined.
            let name = self.name(&if self.out.is_esm { "undefined" } else { "exports" }.into());
            return self.add_reference(range, name, Usage::Read, 0);
        };
        function.uses_this = true;
        let (scope, function_range) = (function.scope, function.range);
        if self.this.binding == NONE {
            let name = self.name(&"this".into());
            // `bind` keeps an owner only if it turns out to be a property.
            let kind =
                if self.this.owner == NONE { BindingKind::LooseThis } else { BindingKind::Owner(self.this.owner) };
            self.this.binding = self.add_binding(name, scope, function_range, kind);
        }
        self.add_reference(range, self.this.binding, Usage::Read, flags::BOUND)
    }

    /// `await` and `yield` mean nothing in code that is cut out of their function.
    pub(super) fn suspension(&mut self, range: Range) {
        let (name, home) = (self.name(&"await".into()), self.out.scope(self.var_scope).range);
        let binding = self.add_binding(name, self.var_scope, home, BindingKind::Transient);
        self.add_reference(range, binding, Usage::Read, flags::BOUND | flags::COVERS);
    }

    /// `super` needs the whole of its class.
    pub(super) fn super_reference(&mut self, start: u32) {
        let reference = self.this_reference(Range { start, end: start });
        self.out.references[reference].usage = Usage::New;
    }
}

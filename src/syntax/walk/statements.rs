//! Statements become units, and declarations become bindings.

use super::*;

impl Walker<'_> {
    pub(super) fn statement(&mut self, statement: &Stmt) {
        if self.must_stop() {
            return;
        }
        let range = range_of(statement);
        match statement {
            Stmt::Decl(declaration) => self.declaration(declaration),
            Stmt::Expr(statement) => match self.hole_at(&statement.expr) {
                Some(part) => self.hole(part, &statement.expr),
                None => self.effects(&statement.expr),
            },
            Stmt::Empty(_) | Stmt::Debugger(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
            _ => _ = self.in_unit(range, UnitKind::Compound, |walker| walker.compound(statement, range)),
        }
    }

    fn compound(&mut self, statement: &Stmt, range: Range) {
        match statement {
            Stmt::Return(statement) => {
                self.token(SyntaxToken::Return);
                self.mark_units_as_returning();
                match statement.arg.as_deref() {
                    Some(value) => self.returns(value),
                    None => self.note_return(super::super::outline::kinds::NULLISH, None),
                }
            }
            Stmt::If(IfStmt { test, cons, alt, .. }) => {
                self.token(SyntaxToken::If);
                self.guarded(test);
                for branch in [Some(cons), alt.as_ref()].into_iter().flatten() {
                    self.body(branch);
                }
            }
            Stmt::For(ForStmt { init, test, update, body, .. }) => self.in_loop(range, body, |walker| {
                init.visit_with(walker);
                test.visit_with(walker);
                update.visit_with(walker);
            }),
            Stmt::ForOf(ForOfStmt { left, right, body, .. }) | Stmt::ForIn(ForInStmt { left, right, body, .. }) => self
                .in_loop(range, body, |walker| {
                    left.visit_with(walker);
                    walker.used_as(right, Usage::Iterate, 0);
                }),
            Stmt::While(WhileStmt { test, body, .. }) | Stmt::DoWhile(DoWhileStmt { test, body, .. }) => {
                self.in_loop(range, body, |walker| test.visit_with(walker))
            }
            Stmt::Switch(switch) => {
                self.token(SyntaxToken::Switch);
                switch.discriminant.visit_with(self);
                let cases = Range { start: range_of(&switch.discriminant).end, ..range };
                self.in_scope(cases, NONE, |walker| switch.cases.visit_with(walker));
            }
            Stmt::Labeled(LabeledStmt { body, .. }) => self.body(body),
            Stmt::With(WithStmt { obj, body, .. }) => {
                obj.visit_with(self);
                self.body(body);
            }
            _ => {
                match statement {
                    Stmt::Throw(_) => self.token(SyntaxToken::Throw),
                    Stmt::Try(_) => self.token(SyntaxToken::Try),
                    _ => {}
                }
                statement.visit_children_with(self);
            }
        }
    }

    fn mark_units_as_returning(&mut self) {
        let mut id = self.unit;
        // The scopes of a function come after that of the statement which holds it.
        while let Some(unit) = self.out.units.get_mut(id as usize).filter(|unit| unit.scope >= self.var_scope) {
            if std::mem::replace(&mut unit.returns, true) {
                break;
            }
            id = unit.parent;
        }
    }

    /// A body without braces gets a scope too, so that its units are never taken without their condition.
    fn body(&mut self, body: &Stmt) {
        match body {
            Stmt::Block(block) => self.visit_block_stmt(block),
            _ => self.in_scope(range_of(body), NONE, |walker| walker.statement(body)),
        }
    }

    fn in_loop(&mut self, range: Range, body: &Stmt, head: impl FnOnce(&mut Self)) {
        self.token(SyntaxToken::Loop);
        self.in_scope(range, NONE, |walker| {
            head(walker);
            walker.body(body);
        });
    }

    /// Minifiers join statements with commas, so each operand is a unit.
    pub(super) fn effects(&mut self, expression: &Expr) {
        match bare(expression) {
            Expr::Seq(sequence) => sequence.exprs.iter().for_each(|operand| self.effects(operand)),
            _ => _ = self.in_unit(range_of(expression), UnitKind::Expression, |walker| walker.effect(expression)),
        }
    }

    fn effect(&mut self, expression: &Expr) {
        if self.must_stop() {
            return;
        }
        match bare(expression) {
            Expr::Assign(assignment) => self.assignment(assignment, NOWHERE, true),
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang | UnaryOp::Void, arg, .. }) => self.effect(arg),
            Expr::Bin(BinExpr { op, left, right, .. }) if op.may_short_circuit() => {
                self.token(SyntaxToken::If);
                self.guarded(left);
                self.effect(right);
            }
            call if as_call(call).is_some() => _ = self.call(call, NOWHERE, flags::DISCARDED),
            other => other.visit_with(self),
        }
    }

    pub(super) fn declaration(&mut self, declaration: &Decl) {
        let range = self.without_export(range_of(declaration));
        match declaration {
            Decl::Var(variables) if !variables.declare => {
                variables.decls.iter().for_each(|declarator| self.declarator(declarator, variables.kind))
            }
            Decl::Fn(FnDecl { ident, function, .. }) if function.body.is_some() => {
                self.function_declaration(ident, function, range)
            }
            Decl::Class(ClassDecl { ident, class, declare: false }) => self.class_declaration(ident, class, range),
            Decl::Using(using) => {
                for declarator in &using.decls {
                    self.pattern(&declarator.name, Some((self.scope, BindingKind::Transient)), Usage::Reserve);
                    declarator.init.visit_with(self);
                }
            }
            Decl::TsEnum(enumeration) if !enumeration.declare => {
                self.named_unit(&enumeration.id, range, self.scope, BindingKind::Lexical, |walker, _| {
                    walker.in_scope(Range { start: range_of(&enumeration.id).end, ..range }, NONE, |walker| {
                        for member in &enumeration.members {
                            if let TsEnumMemberId::Ident(name) = &member.id {
                                walker.declare(&name.sym, walker.scope, BindingKind::Transient);
                            }
                            member.init.visit_with(walker);
                        }
                    })
                })
            }
            Decl::TsModule(namespace) if !namespace.declare => self.namespace(namespace, range),
            _ => {}
        }
    }

    pub(super) fn named_unit(
        &mut self,
        name: &Ident,
        range: Range,
        scope: Id,
        kind: BindingKind,
        walk: impl FnOnce(&mut Self, Surroundings),
    ) {
        self.in_unit(range, UnitKind::Declaration, |walker| {
            walker.declare(&name.sym, scope, kind);
            let reference = walker.refer(name, Usage::Declare);
            let name = walker.out.references[reference].range;
            let label = walker.label(name, NONE);
            let place = walker.hold(name.start, range, label);
            walk(walker, place);
        });
    }

    pub(super) fn function_declaration(&mut self, name: &Ident, function: &Function, range: Range) {
        // In sloppy mode a function in a block is visible after the block too.
        let scope = if self.out.scope(self.scope).is_strict { self.scope } else { self.var_scope };
        let kind = BindingKind::Function(self.out.functions.len() as Id);
        self.named_unit(name, range, scope, kind, |walker, place| {
            walker.function(function, range, Some(name), super::super::outline::Form::Declaration, place);
        });
    }

    pub(super) fn class_declaration(&mut self, name: &Ident, class: &Class, range: Range) {
        self.named_unit(name, range, self.scope, BindingKind::Lexical, |walker, place| {
            walker.class(class, range, Some(name), place, true)
        });
    }

    fn declarator(&mut self, declarator: &VarDeclarator, kind: VarDeclKind) {
        let (keyword, declared) = match kind {
            VarDeclKind::Var => ("var", (self.var_scope, BindingKind::Var)),
            VarDeclKind::Let => ("let", (self.scope, BindingKind::Lexical)),
            VarDeclKind::Const => ("const", (self.scope, BindingKind::Lexical)),
        };
        self.in_unit(range_of(declarator), UnitKind::Declarator(keyword), |walker| {
            let Some(init) = &declarator.init else {
                return walker.pattern(&declarator.name, Some(declared), Usage::Reserve);
            };
            walker.pattern(&declarator.name, Some(declared), Usage::Declare);
            walker.token(SyntaxToken::Assign);
            walker.note_required(&declarator.name, init);
            let (Pat::Ident(_), Some(name)) = (&declarator.name, walker.out.references.last().map(|name| name.range))
            else {
                return init.visit_with(walker);
            };
            if let Some(binding) = walker.out.bindings.last_mut() {
                binding.is_primitive = kinds::is_primitive(init);
            }
            let label = walker.label(name, NONE);
            let place = walker.hold(name.start, range_of(assigned(init)), label);
            walker.held_value(init, place);
        });
    }

    /// Walks a pattern that declares names in a scope, or else assigns to them.
    pub(super) fn pattern(&mut self, pattern: &Pat, declares: Option<(Id, BindingKind)>, usage: Usage) {
        match pattern {
            Pat::Ident(name) => _ = self.pattern_name(name, declares, usage),
            Pat::Array(array) => array.elems.iter().flatten().for_each(|item| self.pattern(item, declares, usage)),
            Pat::Object(object) => self.object_pattern(object, declares, usage),
            Pat::Rest(rest) => self.pattern(&rest.arg, declares, usage),
            Pat::Assign(AssignPat { left, right, .. }) => {
                self.pattern(left, declares, usage);
                right.visit_with(self);
            }
            Pat::Expr(target) => _ = self.used_as(target, Usage::Write, 0),
            Pat::Invalid(_) => {}
        }
    }

    pub(super) fn object_pattern(&mut self, object: &ObjectPat, declares: Option<(Id, BindingKind)>, usage: Usage) {
        for property in &object.props {
            match property {
                ObjectPatProp::KeyValue(KeyValuePatProp { key, value }) => {
                    key.visit_with(self);
                    self.pattern(value, declares, usage);
                }
                ObjectPatProp::Assign(AssignPatProp { key, value, .. }) => {
                    let reference = self.pattern_name(key, declares, usage);
                    self.out.references[reference].flags |= flags::SHORTHAND;
                    value.visit_with(self);
                }
                ObjectPatProp::Rest(rest) => self.pattern(&rest.arg, declares, usage),
            }
        }
    }

    pub(super) fn pattern_name(&mut self, name: &Ident, declares: Option<(Id, BindingKind)>, usage: Usage) -> usize {
        if let Some((scope, kind)) = declares {
            self.declare(&name.sym, scope, kind);
        }
        self.token(SyntaxToken::Name);
        self.refer(name, usage)
    }
}

pub(super) fn asks_for_strict<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> bool {
    let directives = statements.into_iter().map_while(|statement| string_of(&statement.as_expr()?.expr));
    directives.into_iter().any(|directive| directive == "use strict")
}

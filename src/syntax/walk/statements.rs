//! Statements become units, and declarations become bindings.

use super::super::outline::{self, Form};
use super::*;

impl<'a> Walker<'a> {
    pub(super) fn directives(&mut self, directives: &[Directive]) {
        for directive in directives {
            self.out.scopes[self.scope as usize].is_strict |= directive.is_use_strict();
            let range = range_of(&directive.expression);
            self.in_unit(range, UnitKind::Expression, |walker| walker.token(SyntaxToken::String));
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement<'a>) {
        if self.depth.must_stop() {
            return;
        }
        match statement {
            Statement::ExpressionStatement(statement) => match self.hole_at(&statement.expression) {
                Some(part) => self.hole(part, &statement.expression),
                None => self.effects(&statement.expression),
            },
            Statement::EmptyStatement(_)
            | Statement::DebuggerStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_) => {}
            _ if statement.is_declaration() => self.declaration(statement.to_declaration()),
            _ if statement.is_module_declaration() => self.module_declaration(statement.to_module_declaration()),
            _ => {
                let range = range_of(statement);
                self.in_unit(range, UnitKind::Compound, |walker| walker.compound(statement, range));
            }
        }
    }

    fn compound(&mut self, statement: &Statement<'a>, range: Range) {
        match statement {
            Statement::ReturnStatement(statement) => {
                self.token(SyntaxToken::Return);
                self.mark_units_as_returning();
                match &statement.argument {
                    Some(value) => self.returns(value),
                    None => self.note_return(outline::kinds::NULLISH, None),
                }
                self.course.note_return(statement.argument.as_ref());
            }
            Statement::IfStatement(it) => {
                self.token(SyntaxToken::If);
                self.guarded(&it.test);
                self.body(&it.consequent);
                if let Some(alternate) = &it.alternate {
                    self.body(alternate);
                }
            }
            Statement::ForStatement(it) => self.in_loop(range, &it.body, |walker| {
                if let Some(init) = &it.init {
                    walker.visit_for_statement_init(init);
                }
                walker.optional_value(it.test.as_ref());
                walker.in_branch(|walker| walker.optional_value(it.update.as_ref()));
            }),
            Statement::ForOfStatement(it) => self.loop_over(range, &it.left, &it.right, &it.body),
            Statement::ForInStatement(it) => self.loop_over(range, &it.left, &it.right, &it.body),
            Statement::WhileStatement(it) => self.in_loop(range, &it.body, |walker| walker.visit_expression(&it.test)),
            Statement::DoWhileStatement(it) => {
                self.in_loop(range, &it.body, |walker| walker.in_branch(|walker| walker.visit_expression(&it.test)))
            }
            Statement::SwitchStatement(switch) => {
                self.token(SyntaxToken::Switch);
                self.visit_expression(&switch.discriminant);
                let cases = Range { start: range_of(&switch.discriminant).end, ..range };
                self.in_scope(cases, NONE, |walker| {
                    walker.in_branch(|walker| walker.visit_switch_cases(&switch.cases))
                });
            }
            Statement::LabeledStatement(it) => self.body(&it.body),
            Statement::WithStatement(it) => {
                self.visit_expression(&it.object);
                self.body(&it.body);
            }
            Statement::ThrowStatement(it) => {
                self.token(SyntaxToken::Throw);
                self.visit_expression(&it.argument);
                self.course.note_throw();
            }
            Statement::TryStatement(it) => {
                self.token(SyntaxToken::Try);
                // To catch the error of a trap does not undo it, so the block is no branch.
                self.visit_block_statement(&it.block);
                self.in_branch(|walker| it.handler.iter().for_each(|handler| walker.visit_catch_clause(handler)));
                self.in_branch(|walker| it.finalizer.iter().for_each(|block| walker.visit_block_statement(block)));
            }
            Statement::BlockStatement(block) => self.visit_block_statement(block),
            _ => {}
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
    fn body(&mut self, body: &Statement<'a>) {
        self.in_branch(|walker| match body {
            Statement::BlockStatement(block) => walker.visit_block_statement(block),
            _ => walker.in_scope(range_of(body), NONE, |walker| walker.statement(body)),
        })
    }

    fn in_loop(&mut self, range: Range, body: &Statement<'a>, head: impl FnOnce(&mut Self)) {
        self.token(SyntaxToken::Loop);
        self.in_scope(range, NONE, |walker| {
            head(walker);
            walker.body(body);
        });
    }

    fn loop_over(&mut self, range: Range, item: &ForStatementLeft<'a>, all: &Expression<'a>, body: &Statement<'a>) {
        self.in_loop(range, body, |walker| {
            walker.in_branch(|walker| walker.visit_for_statement_left(item));
            walker.used_as(all, Usage::Iterate);
        });
    }

    /// Minifiers join statements with commas, so each operand is a unit.
    pub(super) fn effects(&mut self, expression: &Expression<'a>) {
        match bare(expression) {
            Expression::SequenceExpression(list) => list.expressions.iter().for_each(|operand| self.effects(operand)),
            _ => _ = self.in_unit(range_of(expression), UnitKind::Expression, |walker| walker.effect(expression)),
        }
    }

    fn effect(&mut self, expression: &Expression<'a>) {
        if self.depth.must_stop() {
            return;
        }
        self.course.has_acted = true;
        match bare(expression) {
            Expression::AssignmentExpression(assignment) => self.assignment(assignment, NOWHERE, true),
            Expression::UnaryExpression(it) if it.operator.is_not() || it.operator.is_void() => {
                self.effect(&it.argument)
            }
            Expression::LogicalExpression(it) => {
                self.token(SyntaxToken::If);
                self.guarded(&it.left);
                self.in_branch(|walker| walker.effect(&it.right));
            }
            call @ Expression::ChainExpression(_) if as_call(call).is_some() => {
                self.in_branch(|walker| _ = walker.call(call, NOWHERE, flags::DISCARDED))
            }
            call if as_call(call).is_some() => _ = self.call(call, NOWHERE, flags::DISCARDED),
            other => self.visit_expression(other),
        }
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::VariableDeclaration(variables) if !variables.declare => {
                variables.declarations.iter().for_each(|declarator| self.declarator(declarator, variables.kind))
            }
            Declaration::FunctionDeclaration(function) => self.function_declaration(function),
            Declaration::ClassDeclaration(class) if !class.declare => self.class_declaration(class),
            Declaration::TSEnumDeclaration(enumeration) if !enumeration.declare => self.enumeration(enumeration),
            Declaration::TSNamespaceDeclaration(namespace) if !namespace.declare => self.namespace(namespace),
            Declaration::TSImportEqualsDeclaration(import) => self.import_equals(import),
            _ => {}
        }
    }

    fn named_unit(
        &mut self,
        name: &BindingIdentifier,
        range: Range,
        declared: (Id, BindingKind),
        walk: impl FnOnce(&mut Self, Surroundings),
    ) {
        self.in_unit(range, UnitKind::Declaration, |walker| {
            walker.declare_here(name, declared, Usage::Declare);
            let label = walker.label(range_of(name), NONE);
            let place = walker.hold(name.span.start, range, label);
            walk(walker, place);
        });
    }

    pub(super) fn function_declaration(&mut self, function: &Function<'a>) {
        let (Some(name), Some(_)) = (&function.id, &function.body) else { return };
        // In sloppy mode a function in a block is visible after the block too.
        let scope = if self.out.scope(self.scope).is_strict { self.scope } else { self.var_scope };
        let (range, kind) = (range_of(function), BindingKind::Function(self.out.functions.len() as Id));
        self.named_unit(name, range, (scope, kind), |walker, place| {
            walker.function(function, range, Form::Declaration, place);
        });
    }

    pub(super) fn class_declaration(&mut self, class: &Class<'a>) {
        let Some(name) = &class.id else { return };
        let declared = (self.scope, BindingKind::Lexical);
        self.named_unit(name, range_of(class), declared, |walker, place| walker.class(class, place));
    }

    fn enumeration(&mut self, enumeration: &TSEnumDeclaration<'a>) {
        let range = range_of(enumeration);
        self.named_unit(&enumeration.id, range, (self.scope, BindingKind::Lexical), |walker, _| {
            walker.in_scope(Range { start: enumeration.id.span.end, ..range }, NONE, |walker| {
                for member in &enumeration.body.members {
                    if let TSEnumMemberName::Identifier(name) = &member.id {
                        walker.declare(&name.name, walker.scope, BindingKind::Transient);
                    }
                    walker.optional_value(member.initializer.as_ref());
                }
            })
        })
    }

    fn namespace(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body else { return };
        self.named_unit(&namespace.id, range_of(namespace), (self.scope, BindingKind::Lexical), |walker, _| {
            walker.in_scope(range_of(&**block), NONE, |walker| {
                let outer = std::mem::replace(&mut walker.var_scope, walker.scope);
                walker.visit_statements(&block.body);
                walker.var_scope = outer;
            })
        });
    }

    fn declarator(&mut self, declarator: &VariableDeclarator<'a>, kind: VariableDeclarationKind) {
        let declared = match kind {
            VariableDeclarationKind::Var => (self.var_scope, BindingKind::Var),
            VariableDeclarationKind::Let | VariableDeclarationKind::Const => (self.scope, BindingKind::Lexical),
            VariableDeclarationKind::Using | VariableDeclarationKind::AwaitUsing => {
                self.pattern(&declarator.id, (self.scope, BindingKind::Transient), Usage::Reserve);
                return self.optional_value(declarator.init.as_ref());
            }
        };
        self.in_unit(range_of(declarator), UnitKind::Declarator(kind.as_str()), |walker| {
            let Some(init) = &declarator.init else {
                return walker.pattern(&declarator.id, declared, Usage::Reserve);
            };
            walker.pattern(&declarator.id, declared, Usage::Declare);
            walker.token(SyntaxToken::Assign);
            walker.note_required(&declarator.id, init);
            let BindingPattern::BindingIdentifier(name) = &declarator.id else {
                return walker.visit_expression(init);
            };
            if let Some(binding) = walker.out.bindings.last_mut() {
                binding.is_primitive = kinds::is_primitive(init);
            }
            let label = walker.label(range_of(&**name), NONE);
            let place = walker.hold(name.span.start, range_of(assigned(init)), label);
            walker.held_value(init, place);
        });
    }
}

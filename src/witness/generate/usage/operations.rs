//! What operators, tests and loops say about the values in them.

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use super::Flow;
use super::calls::callee_name;
use super::places::within;
use crate::witness::generate::literals::constant;
use crate::witness::generate::shape::{FAINT, Fit, HINTED, Sort, USED};
use crate::witness::generate::stock::sort_for;

const NAMES_OF_A_LETTER: [&str; 7] = ["c", "ch", "chr", "char", "character", "letter", "digit"];

impl Flow<'_> {
    fn compare(&mut self, subject: &Expr, other: &Expr) {
        let Some(literal) = constant(other, &|_| None) else { return };
        let tested = subject.as_unary().filter(|unary| unary.op == UnaryOp::TypeOf);
        let Some(place) = self.place(tested.map_or(subject, |test| &test.arg)) else { return };
        let sort = if tested.is_some() { literal.as_str().and_then(Sort::named) } else { Some(Sort::of(&literal)) };
        if tested.is_some() || sort == Some(Sort::Nothing) {
            self.guards.push((place.0, if sort == Some(Sort::Nothing) { Fit::Missing } else { Fit::Wrong }));
        }
        let shape = self.shape(&place);
        shape.is_tested_for_type |= tested.is_some();
        match sort {
            Some(Sort::Nothing) => {
                shape.note(Sort::Nothing, USED);
                shape.is_optional |= place != (0, Vec::new());
            }
            Some(Sort::Record) => {
                // Code that walks a structure asks this to find its leaves.
                let leaves = [Sort::Text, Sort::Number].into_iter().filter(|_| place.1.last() == Some(&None));
                [Sort::Record, Sort::List].into_iter().chain(leaves).for_each(|sort| shape.note(sort, USED / 2 + 1))
            }
            Some(sort) if tested.is_some() => shape.note(sort, USED),
            Some(_) => shape.note_literal(literal, USED / 2 + 1),
            None => {}
        }
    }

    /// A value that is tested for truth is a flag if nothing else is known, and may be missing.
    fn test(&mut self, test: &Expr) {
        self.guard(test, Fit::Missing);
        // In `a && b`, both are as likely to be required as the first is.
        if let Some(place) = self.place(test).filter(|(index, steps)| !steps.is_empty() || *index > 0 && !test.is_bin())
        {
            self.shape(&place).note(Sort::Boolean, FAINT + 1);
            self.shape(&place).is_optional = true;
        }
    }

    /// What is looked up in a table is likely to be one of its keys.
    fn look_up(&mut self, table: &Expr, key: &Expr) {
        let helpers = self.helpers;
        let keys = table.as_ident().and_then(|name| helpers.tables.get(&name.sym));
        let Some((keys, place)) = keys.zip(self.place(key)) else { return };
        keys.iter().for_each(|known| self.shape(&place).note_literal(known.clone(), HINTED));
    }

    fn iterate(&mut self, head: &ForHead, subject: &Expr, sorts: &[Sort], binds: bool) {
        self.note(subject, sorts, USED / 2 + 1);
        let item = self.place(subject).and_then(|place| within(place, None)).filter(|_| binds);
        head.as_var_decl().iter().for_each(|declaration| self.bind(&declaration.decls[0].name, item.clone()));
        subject.visit_with(self);
    }
}

impl Visit for Flow<'_> {
    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        declarator.init.visit_with(self);
        if let Some(init) = &declarator.init {
            self.bind(&declarator.name, self.place(init));
            let spread = declarator.name.as_ident().filter(|_| self.is_spread(init));
            self.spreads.extend(spread.map(|name| name.sym.clone()));
        }
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        assignment.visit_children_with(self);
        let Some(name) = assignment.left.as_ident() else { return };
        match (assignment.op, self.place(&assignment.right)) {
            (AssignOp::Assign, Some(place)) => self.name(&name.id, place),
            (AssignOp::SubAssign | AssignOp::MulAssign | AssignOp::DivAssign | AssignOp::ModAssign, _) => {
                self.note(&Expr::Ident(name.id.clone()), &[Sort::Number], USED);
            }
            (AssignOp::AddAssign, _) => self.note(&assignment.right, &[Sort::Text, Sort::Number], FAINT),
            _ => {}
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => return self.call(callee, args),
            Expr::New(new) => return self.call(&new.callee, new.args.as_deref().unwrap_or_default()),
            Expr::Cond(choice) => self.test(&choice.test),
            Expr::OptChain(OptChainExpr { optional: true, base, .. }) => {
                base.as_member().iter().for_each(|member| self.guard(&member.obj, Fit::Missing));
            }
            Expr::Object(object) => {
                let spreads = object.props.iter().filter_map(PropOrSpread::as_spread);
                spreads.for_each(|spread| self.note(&spread.expr, &[Sort::Record], USED / 2 + 1));
            }
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang, arg, .. }) => self.test(arg),
            Expr::Unary(UnaryExpr { op: UnaryOp::Minus | UnaryOp::Tilde, arg, .. })
            | Expr::Update(UpdateExpr { arg, .. }) => {
                self.note(arg, &[Sort::Number], USED);
            }
            Expr::Tpl(template) => {
                template.exprs.iter().for_each(|part| self.note(part, &[Sort::Text, Sort::Number], FAINT))
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        self.call(&call.callee, &call.args);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        if let Some(place) = self.member(member) {
            if member.prop.as_ident().is_none_or(|name| !matches!(&*name.sym, "constructor" | "prototype")) {
                self.shape(&place);
            }
            match (place.1.last(), member.prop.as_computed()) {
                (Some(Some(name)), _) if name == "length" => self.note(&member.obj, &[Sort::Text, Sort::List], HINTED),
                (Some(Some(name)), _) if name == "constructor" => {}
                (Some(Some(_)), _) => {
                    // A callback may be marked with a property.
                    let named = self.place(&member.obj).and_then(|owner| sort_for(&self.shape(&owner).name));
                    self.note(
                        &member.obj,
                        &[named.filter(|sort| *sort == Sort::Function).unwrap_or(Sort::Record)],
                        USED,
                    )
                }
                (_, Some(key)) if key.expr.as_ident().is_some_and(|key| key.sym.len() > 2 || key.sym == "k") => {
                    let is_index = key.expr.as_ident().is_some_and(|key| sort_for(&key.sym) == Some(Sort::Number));
                    self.note(&member.obj, &[if is_index { Sort::List } else { Sort::Record }], FAINT + 1);
                }
                _ => self.note(&member.obj, &[Sort::List, Sort::Text], FAINT + 1),
            }
        }
        if let Some(key) = member.prop.as_computed() {
            self.note(&key.expr, &[Sort::Text, Sort::Number], FAINT);
            self.look_up(&member.obj, &key.expr);
        }
        member.visit_children_with(self);
    }

    fn visit_bin_expr(&mut self, binary: &BinExpr) {
        use BinaryOp::*;
        let BinExpr { op, left, right, .. } = binary;
        for (subject, other) in [(left, right), (right, left)] {
            match op {
                EqEq | EqEqEq | NotEq | NotEqEq => self.compare(subject, other),
                Lt | LtEq | Gt | GtEq => {
                    self.note(subject, &[Sort::Number], USED / 2 + 1);
                    self.compare(subject, other);
                }
                Add if other.as_lit().is_some_and(Lit::is_str) => {
                    if constant(other, &|_| None).is_some_and(|text| text == "") {
                        self.guard(subject, Fit::Wrong);
                    }
                    // A list that is added to a text would show its commas.
                    let is_cut = subject
                        .as_call()
                        .and_then(|call| call.callee.as_expr())
                        .is_some_and(|callee| callee_name(callee) == ".slice");
                    self.note(subject, &[Sort::Text], if is_cut { USED } else { FAINT });
                    self.note(subject, &[Sort::Number], FAINT)
                }
                Add => self.note(subject, &[Sort::Number, Sort::Text], FAINT),
                LogicalAnd | LogicalOr | NullishCoalescing | In | InstanceOf => {}
                _ => self.note(subject, &[Sort::Number], USED),
            }
        }
        match (op, self.place(left)) {
            (LogicalOr | NullishCoalescing, Some(place)) if place != (0, Vec::new()) => self.default(&place, right),
            (LogicalOr | NullishCoalescing, _) => self.guard(left, Fit::Missing),
            (LogicalAnd, _) => self.test(left),
            (InstanceOf, _) => {
                self.guard(left, Fit::Wrong);
                self.note(left, right.as_ident().and_then(|class| Sort::named(&class.sym)).as_slice(), USED)
            }
            (In, _) => self.note(right, &[Sort::Record], USED),
            _ => {}
        }
        binary.visit_children_with(self);
    }

    fn visit_if_stmt(&mut self, statement: &IfStmt) {
        self.test(&statement.test);
        statement.visit_children_with(self);
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.guards.extend((0..self.parameters.shapes.len()).map(|index| (index, Fit::Wrong)));
        clause.visit_children_with(self);
    }

    fn visit_switch_stmt(&mut self, switch: &SwitchStmt) {
        switch.cases.iter().flat_map(|case| &case.test).for_each(|test| self.compare(&switch.discriminant, test));
        switch.visit_children_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        // A text can be gone through as well, but copies that use `map` or `forEach` take none.
        let item = statement.left.as_var_decl().and_then(|declaration| declaration.decls[0].name.as_ident());
        let is_text = item.is_some_and(|item| NAMES_OF_A_LETTER.contains(&&*item.sym))
            || self.place(&statement.right).is_some_and(|place| sort_for(&self.shape(&place).name) == Some(Sort::Text));
        self.note(&statement.right, &[Sort::List, Sort::Text], FAINT);
        self.iterate(&statement.left, &statement.right, &[if is_text { Sort::Text } else { Sort::List }], true);
        statement.body.visit_with(self);
    }

    fn visit_for_in_stmt(&mut self, statement: &ForInStmt) {
        self.iterate(&statement.left, &statement.right, &[Sort::Record], false);
        statement.body.visit_with(self);
    }

    fn visit_function(&mut self, function: &Function) {
        let outer = self.names.clone();
        function.params.iter().for_each(|param| self.bind(&param.pat, None));
        function.body.visit_with(self);
        self.names = outer;
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        let outer = self.names.clone();
        arrow.params.iter().for_each(|param| self.bind(param, None));
        arrow.body.visit_with(self);
        self.names = outer;
    }
}

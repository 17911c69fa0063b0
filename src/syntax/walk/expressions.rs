//! Expressions become references, calls and tokens.

use super::super::globals::{is_built_in_method, is_iterating_method, is_translator_name};
use super::super::outline::{CallSite, Form, Inline};
use super::*;

/// Longer code is not one expression's worth.
const LONGEST_INLINE: usize = 1500;

impl Walker<'_> {
    /// Walks an expression whose value is used whole. Returns the reference, if it is one.
    pub(super) fn value(&mut self, expression: &Expr, place: Surroundings) -> Option<usize> {
        let expression = bare(expression);
        // A chain may end by taking one part of its result, as in `.split("T")[0]`.
        let has_index = |member: &&MemberExpr| member.prop.as_computed().is_some_and(|key| key.expr.is_lit());
        let chain = expression.as_member().filter(has_index).map_or(expression, |member| &member.obj);
        if !matches!(chain, Expr::Call(_) | Expr::OptChain(_) | Expr::Cond(_) | Expr::Tpl(_) | Expr::Bin(_)) {
            return self.expression(expression, place);
        }
        let (start, method_calls) = (self.out.tokens.len() as u32, self.method_calls);
        let reference = self.expression(expression, place);
        let calls_method = self.method_calls > method_calls;
        if !calls_method && !may_join_text(expression) {
            return reference;
        }
        let (range, subject) = (range_of(expression), chain_subject(chain));
        if range.len() < LONGEST_INLINE
            && (subject.is_some() || is_array_from(chain) || as_call(chain).is_none() || fills_in_values(chain))
        {
            self.out.inlines.push(Inline {
                range,
                subject: subject.map(range_of).unwrap_or_default(),
                scope: self.scope,
                tokens: self.tokens_since(start),
                label: place.label,
                unit: self.unit,
                calls_method,
            });
        }
        reference
    }

    /// Walks the value that a unit gives to its holder.
    pub(super) fn held_value(&mut self, value: &Expr, place: Surroundings) {
        if let Some(reference) = self.value(value, place).filter(|_| place.unit != NONE) {
            self.out.references[reference].flags |= flags::ALIASED;
        }
        if let Some(unit) = self.out.units.get_mut(place.unit as usize).filter(|_| !self.is_too_deep) {
            unit.kinds = kinds::of(value);
        }
    }

    pub(super) fn guarded(&mut self, expression: &Expr) {
        let reference = self.value(expression, NOWHERE);
        self.guard(reference);
    }

    fn guard(&mut self, reference: Option<usize>) {
        if let Some(reference) = reference.map(|index| &mut self.out.references[index]).filter(|name| name.depth == 0) {
            reference.flags |= flags::GUARDED;
        }
    }

    pub(super) fn used_as(&mut self, expression: &Expr, usage: Usage, flags: u8) -> Option<usize> {
        let index = self.value(expression, NOWHERE)?;
        self.mark(index, usage, flags);
        Some(index)
    }

    fn mark(&mut self, index: usize, usage: Usage, flags: u8) {
        let reference = &mut self.out.references[index];
        reference.usage = usage;
        reference.flags |= flags;
    }

    fn expression(&mut self, expression: &Expr, place: Surroundings) -> Option<usize> {
        let expression = bare(expression);
        match expression {
            Expr::Ident(ident) => return Some(self.identifier(ident)),
            Expr::This(this) => return Some(self.this_reference(range_of(this))),
            Expr::Lit(literal) => self.token(match literal {
                Lit::Str(_) => SyntaxToken::String,
                Lit::Num(_) | Lit::BigInt(_) => SyntaxToken::Number,
                Lit::Regex(_) => SyntaxToken::Pattern,
                _ => SyntaxToken::Keyword,
            }),
            _ if self.must_stop() => {}
            Expr::Member(member) => return self.member(member),
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => {
                    let reference = self.member(member)?;
                    self.out.references[reference].flags |= flags::GUARDED;
                    return Some(reference);
                }
                OptChainBase::Call(_) => return self.call(expression, place, 0),
            },
            Expr::Call(CallExpr { callee: Callee::Expr(_), .. }) => return self.call(expression, place, 0),
            Expr::Call(CallExpr { callee: Callee::Import(_), .. }) => _ = self.cover(range_of(expression), "import()"),
            Expr::Call(CallExpr { args, span, .. }) => {
                self.super_reference(range_of(span).start);
                args.visit_with(self);
            }
            Expr::SuperProp(SuperPropExpr { prop, span, .. }) => {
                self.super_reference(range_of(span).start);
                prop.visit_with(self);
            }
            Expr::New(NewExpr { callee, args, .. }) => {
                self.token(SyntaxToken::New);
                if let Some(reference) = self.used_as(callee, Usage::New, 0) {
                    self.note_call(reference, expression, args.as_deref().unwrap_or_default());
                }
                args.visit_with(self);
            }
            Expr::Fn(FnExpr { ident, function }) => {
                self.function(function, range_of(function), ident.as_ref(), Form::Expression, place)
            }
            Expr::Arrow(arrow) => self.arrow(arrow, place),
            Expr::Class(ClassExpr { ident, class }) => self.class(class, range_of(class), ident.as_ref(), place, false),
            Expr::Object(object) => self.object(object, place),
            Expr::Assign(assignment) => self.assignment(assignment, place, false),
            Expr::Update(update) => {
                self.used_as(&update.arg, Usage::Update, 0);
                self.token(SyntaxToken::Update);
            }
            Expr::Unary(UnaryExpr { op, arg, .. }) => {
                self.out.tokens.push(SyntaxToken::Unary as u16 + *op as u16);
                match op {
                    UnaryOp::TypeOf => _ = self.used_as(arg, Usage::Test, 0),
                    UnaryOp::Delete => _ = self.used_as(arg, Usage::Update, 0),
                    UnaryOp::Bang => self.guarded(arg),
                    _ => arg.visit_with(self),
                }
            }
            Expr::Bin(binary) => self.binary(binary),
            Expr::Tpl(template) => self.template(template),
            Expr::Cond(CondExpr { test, cons, alt, .. }) => {
                self.token(SyntaxToken::If);
                self.guarded(test);
                for branch in [cons, alt] {
                    self.value(branch, Surroundings { label: place.label, ..NOWHERE });
                }
            }
            Expr::MetaProp(meta) if meta.kind == MetaPropKind::ImportMeta => {
                return Some(self.cover(range_of(meta), "import.meta"));
            }
            Expr::PrivateName(name) => _ = self.private_name(name),
            _ => {
                match expression {
                    Expr::Array(_) => self.token(SyntaxToken::Array),
                    Expr::Await(_) | Expr::Yield(_) => self.suspension(range_of(expression)),
                    Expr::JSXElement(_) | Expr::JSXFragment(_) => {
                        self.token(SyntaxToken::Markup);
                        self.jsx_expressions += 1;
                        self.cover(range_of(expression), "JSX");
                    }
                    _ => {}
                }
                expression.visit_children_with(self);
            }
        }
        None
    }

    fn binary(&mut self, BinExpr { op, left, right, .. }: &BinExpr) {
        let is_test = op.may_short_circuit()
            || matches!(op, BinaryOp::EqEq | BinaryOp::NotEq | BinaryOp::EqEqEq | BinaryOp::NotEqEq);
        let operand = if is_test { Self::guarded } else { Self::visit_expr };
        match op {
            BinaryOp::InstanceOf => _ = self.used_as(left, Usage::Test, 0),
            // The start of a longer sum is no expression of its own.
            _ if left.as_bin().is_some_and(|inner| inner.op == *op) => _ = self.expression(left, NOWHERE),
            _ => operand(self, left),
        }
        let op = match op {
            BinaryOp::EqEq => BinaryOp::EqEqEq,
            BinaryOp::NotEq => BinaryOp::NotEqEq,
            other => *other,
        };
        self.out.tokens.push(SyntaxToken::Binary as u16 + op as u16);
        operand(self, right);
    }

    pub(super) fn identifier(&mut self, ident: &Ident) -> usize {
        self.token(SyntaxToken::Name);
        if ident.sym == "arguments" {
            self.note_arguments(&ident.sym);
        }
        self.refer(ident, Usage::Read)
    }

    fn member(&mut self, member: &MemberExpr) -> Option<usize> {
        let reference = self.expression(&member.obj, NOWHERE);
        let name = match &member.prop {
            MemberProp::Ident(name) => self.name(&name.sym),
            MemberProp::PrivateName(name) => self.private_name(name),
            MemberProp::Computed(key) => match string_of(&key.expr) {
                Some(name) => self.name(&name),
                None => {
                    key.visit_with(self);
                    NONE
                }
            },
        };
        self.out.tokens.push(self.name_tokens.get(name as usize).copied().unwrap_or(SyntaxToken::Index as u16));
        self.extend_chain(reference?, name, range_of(member).end);
        reference
    }

    fn extend_chain(&mut self, index: usize, name: Id, end: u32) {
        let skipped = match self.out.name(name) {
            "prototype" => flags::PROTOTYPE,
            "exports" => flags::EXPORTS,
            _ => 0,
        };
        let reference = &mut self.out.references[index];
        (reference.object_end, reference.chain_end, reference.last) = (reference.chain_end, end, name);
        if reference.depth == 0 && skipped != 0 {
            reference.flags |= skipped;
            return;
        }
        if reference.depth == 0 {
            reference.first = name;
        }
        reference.depth = reference.depth.saturating_add(1);
    }

    pub(super) fn assignment(&mut self, assignment: &AssignExpr, outer: Surroundings, is_whole_unit: bool) {
        let AssignExpr { op, left, right, .. } = assignment;
        let reference = match left {
            AssignTarget::Simple(SimpleAssignTarget::Ident(name)) => Some(self.identifier(name)),
            AssignTarget::Simple(SimpleAssignTarget::Member(member)) => self.member(member),
            AssignTarget::Simple(
                SimpleAssignTarget::Paren(ParenExpr { expr, .. })
                | SimpleAssignTarget::TsAs(TsAsExpr { expr, .. })
                | SimpleAssignTarget::TsNonNull(TsNonNullExpr { expr, .. }),
            ) => self.expression(expr, NOWHERE),
            AssignTarget::Pat(AssignTargetPat::Object(object)) => {
                self.object_pattern(object, None, Usage::Write);
                None
            }
            other => {
                other.visit_children_with(self);
                None
            }
        };
        self.token(SyntaxToken::Assign);
        let (Some(reference), AssignOp::Assign) = (reference, op) else {
            reference.inspect(|&reference| self.mark(reference, Usage::Update, 0));
            return right.visit_with(self);
        };
        self.mark(reference, Usage::Write, if outer.unit == NONE { 0 } else { flags::ALIASED });
        let holder = self.out.references[reference].range.start;
        let label = if outer.label == NONE { self.label(range_of(left), NONE) } else { outer.label };
        let place = match is_whole_unit {
            true => self.hold(holder, range_of(assigned(right)), label),
            false => Surroundings { label, holder: if outer.holder == NONE { holder } else { outer.holder }, ..outer },
        };
        self.held_value(right, place);
    }

    pub(super) fn call(&mut self, call: &Expr, place: Surroundings, flags: u8) -> Option<usize> {
        if let Some(reference) = self.require(call) {
            return Some(reference);
        }
        let (mut callee, mut args) = as_call(call)?;
        let method = as_method(callee);
        // `(0, module.function)(…)` is how compilers call an import.
        if let Expr::Seq(SeqExpr { exprs, .. }) = bare(callee)
            && let [first, last] = &exprs[..]
            && first.is_lit()
        {
            callee = last;
        }
        let is_function = |expression: &Expr| matches!(bare(expression), Expr::Fn(_) | Expr::Arrow(_));
        if let (Some((function, "call")), [receiver, rest @ ..]) = (method, args)
            && is_function(function)
        {
            receiver.visit_with(self);
            (callee, args) = (function, rest);
        }
        let mut timing = Timing::Later;
        if is_function(callee) {
            let arguments = self.note_arguments_of(args);
            self.expression(callee, Surroundings { timing: Timing::Invoked(arguments), ..NOWHERE });
        } else if let Some(reference) = self.expression(callee, NOWHERE) {
            self.mark(reference, Usage::Call, flags);
            self.note_call(reference, call, args);
            timing = Timing::Passed(self.out.references[reference].range.start);
        }
        let name = method.map_or("", |(_, name)| name);
        self.method_calls += u32::from(method.is_some());
        if is_iterating_method(name) {
            timing = Timing::Iterating;
        }
        for (index, argument) in args.iter().enumerate() {
            // `const slug = useCallback(text => …)` names the callback.
            let label = if index == 0 && timing != Timing::Iterating && is_function(&argument.expr) {
                place.label
            } else {
                NONE
            };
            let reference = self.value(&argument.expr, Surroundings { label, timing, ..NOWHERE });
            self.guard(reference.filter(|_| method.is_some()));
            let Some(reference) = reference.filter(|_| index == 0) else { continue };
            let key = args.get(1).and_then(|key| string_of(&key.expr));
            if let ("defineProperty", Some(key)) = (name, key) {
                let key = self.name(&key);
                self.extend_chain(reference, key, self.out.references[reference].chain_end);
                self.mark(reference, Usage::Write, 0);
            } else if let Some(doubt) = change_to_first_argument(method, flags) {
                self.mark(reference, Usage::Argument, doubt);
            }
        }
        self.token(SyntaxToken::Call);
        None
    }

    fn note_call(&mut self, callee: usize, call: &Expr, args: &[ExprOrSpread]) {
        if args.iter().all(|argument| argument.spread.is_none() && is_repeatable(&argument.expr)) {
            let arguments = self.note_arguments_of(args);
            self.out.calls.push(CallSite {
                callee: self.out.references[callee].range.start,
                range: range_of(call),
                arguments,
            });
        }
    }

    fn note_arguments_of(&mut self, args: &[ExprOrSpread]) -> Range {
        let start = self.out.arguments.len() as u32;
        self.out.arguments.extend(args.iter().map(range_of));
        Range { start, end: self.out.arguments.len() as u32 }
    }
}

/// No flag if the call surely changes its first argument, and `DISCARDED` if it only may.
fn change_to_first_argument(method: Option<(&Expr, &str)>, flags: u8) -> Option<u8> {
    match method.and_then(|(object, name)| Some((&*object.as_ident()?.sym, name))) {
        Some(("Object", "assign" | "defineProperty" | "defineProperties" | "setPrototypeOf" | "freeze")) => Some(0),
        Some(("Object" | "console", _)) => None,
        _ => Some(flags & flags::DISCARDED).filter(|&doubt| doubt != 0),
    }
}

fn is_repeatable(argument: &Expr) -> bool {
    !matches!(
        bare(argument),
        Expr::Call(_) | Expr::Await(_) | Expr::Yield(_) | Expr::This(_) | Expr::Assign(_) | Expr::Update(_)
    )
}

fn may_join_text(expression: &Expr) -> bool {
    match expression {
        Expr::Tpl(template) => !template.exprs.is_empty(),
        Expr::Bin(binary) => binary.op == BinaryOp::Add,
        other => other.is_cond() || fills_in_values(other),
    }
}

/// `t("remaining", { minutes, seconds })`.
fn fills_in_values(call: &Expr) -> bool {
    let Some((callee, [key, values])) = as_call(call) else { return false };
    let name = as_method(callee).map(|(_, name)| name).or(callee.as_ident().map(|name| &*name.sym));
    key.expr.is_lit() && values.expr.is_object() && name.is_some_and(is_translator_name)
}

fn is_array_from(call: &Expr) -> bool {
    as_call(call).and_then(|(callee, _)| as_method(callee)).is_some_and(|(_, name)| name == "from")
}

/// `title` in `title.trim().toLowerCase()`.
fn chain_subject(expression: &Expr) -> Option<&Expr> {
    let (object, _) =
        as_method(as_call(expression)?.0).filter(|(_, name)| is_built_in_method(name) && *name != "from")?;
    chain_subject(object).or(Some(object))
}

//! Expressions become references and tokens, and some are noted as inline code.

use super::super::globals::{is_built_in_method, is_translator_name};
use super::super::outline::{Form, Inline};
use super::tokens::logical_token;
use super::*;

/// Longer code is not one expression's worth. White space does not count, or wrapping an edit could push it over.
const LONGEST_INLINE: usize = 1500;

impl<'a> Walker<'a> {
    /// Walks an expression whose value is used whole. Returns the reference, if it is one.
    pub(super) fn value(&mut self, expression: &Expression<'a>, place: Surroundings) -> Option<usize> {
        let expression = bare(expression);
        let chain = match expression {
            Expression::Identifier(name) => return Some(self.identifier(name)),
            // A chain may end by taking one part of its result, as in `.split("T")[0]`.
            Expression::ComputedMemberExpression(member) if member.expression.is_literal() => &member.object,
            other => other,
        };
        if !may_be_inline(chain) {
            return self.expression(expression, place);
        }
        let (start, method_calls) = (self.out.tokens.len() as u32, self.method_calls);
        let reference = self.expression(expression, place);
        let calls_method = self.method_calls > method_calls;
        let is_share = is_share(expression);
        if !calls_method && !may_join_text(expression) && !is_share {
            return reference;
        }
        let (range, subject) = (range_of(expression), chain_subject(chain));
        let mut printed = self.code[range.indexes()].bytes().filter(|byte| !byte.is_ascii_whitespace());
        if (range.len() < LONGEST_INLINE || printed.nth(LONGEST_INLINE).is_none())
            && (subject.is_some()
                || is_array_from(chain)
                || as_call(chain).is_none()
                || fills_in_values(chain)
                || is_share)
        {
            self.out.inlines.push(Inline {
                range,
                subject: subject.map(range_of).unwrap_or_default(),
                scope: self.scope,
                tokens: self.tokens_since(start),
                label: place.label,
                unit: self.unit,
                calls_method,
                gives: kinds::of(expression),
            });
        }
        reference
    }

    pub(super) fn optional_value(&mut self, value: Option<&Expression<'a>>) {
        if let Some(value) = value {
            self.value(value, NOWHERE);
        }
    }

    /// Walks the value that a unit gives to its holder.
    pub(super) fn held_value(&mut self, value: &Expression<'a>, place: Surroundings) {
        if let Some(reference) = self.value(value, place).filter(|_| place.unit != NONE) {
            self.out.references[reference].flags |= flags::ALIASED;
        }
        if let Some(unit) = self.out.units.get_mut(place.unit as usize).filter(|_| !self.depth.has_stopped()) {
            unit.kinds = kinds::of(value);
        }
    }

    pub(super) fn guarded(&mut self, expression: &Expression<'a>) {
        let reference = self.value(expression, NOWHERE);
        self.guard(reference);
    }

    pub(super) fn guard(&mut self, reference: Option<usize>) {
        if let Some(reference) = reference.map(|index| &mut self.out.references[index]).filter(|name| name.depth == 0) {
            reference.flags |= flags::GUARDED;
        }
    }

    pub(super) fn used_as(&mut self, expression: &Expression<'a>, usage: Usage) -> Option<usize> {
        let index = self.value(expression, NOWHERE)?;
        self.mark(index, usage, 0);
        Some(index)
    }

    pub(super) fn expression(&mut self, expression: &Expression<'a>, place: Surroundings) -> Option<usize> {
        use Expression::*;
        let expression = bare(expression);
        match expression {
            Identifier(name) => return Some(self.identifier(name)),
            ThisExpression(_) => return Some(self.this_reference(range_of(expression))),
            Super(it) => self.super_reference(it.span.start),
            StringLiteral(_) => self.token(SyntaxToken::String),
            NumericLiteral(_) | BigIntLiteral(_) => self.token(SyntaxToken::Number),
            RegExpLiteral(_) => self.token(SyntaxToken::Pattern),
            BooleanLiteral(_) | NullLiteral(_) => self.token(SyntaxToken::Keyword),
            _ if self.depth.must_stop() => {}
            StaticMemberExpression(_) | ComputedMemberExpression(_) | PrivateFieldExpression(_) => {
                return self.member(expression.to_member_expression());
            }
            ChainExpression(chain) => {
                return self.in_branch(|walker| match &chain.expression {
                    ChainElement::CallExpression(_) => walker.call(expression, place, 0),
                    ChainElement::TSNonNullExpression(it) => walker.expression(&it.expression, place),
                    member => walker.member(member.to_member_expression()),
                });
            }
            CallExpression(call) if call.callee.is_super() => {
                self.super_reference(call.span.start);
                self.visit_arguments(&call.arguments);
            }
            CallExpression(_) => return self.call(expression, place, 0),
            ImportExpression(_) => _ = self.cover(range_of(expression), "import()"),
            ImportMeta(_) => return Some(self.cover(range_of(expression), "import.meta")),
            NewExpression(new) => {
                self.token(SyntaxToken::New);
                if let Some(reference) = self.used_as(&new.callee, Usage::New) {
                    self.note_call(reference, expression, &new.arguments);
                }
                self.visit_arguments(&new.arguments);
            }
            FunctionExpression(function) => self.function(function, range_of(expression), Form::Expression, place),
            ArrowFunctionExpression(arrow) => self.arrow(arrow, place),
            ClassExpression(class) => self.class(class, place),
            ObjectExpression(object) => self.object(object, place),
            ArrayExpression(array) => {
                self.token(SyntaxToken::Array);
                self.visit_array_expression_elements(&array.elements);
            }
            AssignmentExpression(assignment) => self.assignment(assignment, place, false),
            UpdateExpression(update) => {
                if let Some(reference) = self.target(&update.argument) {
                    self.mark(reference, Usage::Update, 0);
                }
                self.token(SyntaxToken::Update);
            }
            UnaryExpression(unary) => self.unary(unary),
            BinaryExpression(binary) => self.binary(binary),
            LogicalExpression(logical) => self.logical(logical),
            PrivateInExpression(it) => {
                self.private_name(&it.left);
                self.out.tokens.push(binary_token(BinaryOperator::In));
                self.visit_expression(&it.right);
            }
            TemplateLiteral(template) => self.template(template),
            TaggedTemplateExpression(tagged) => self.visit_tagged_template_expression(tagged),
            SequenceExpression(sequence) => self.visit_expressions(&sequence.expressions),
            ConditionalExpression(choice) => {
                self.token(SyntaxToken::If);
                self.guarded(&choice.test);
                for branch in [&choice.consequent, &choice.alternate] {
                    self.in_branch(|walker| walker.value(branch, Surroundings { label: place.label, ..NOWHERE }));
                }
            }
            AwaitExpression(it) => {
                self.suspension(range_of(expression));
                self.visit_expression(&it.argument);
            }
            YieldExpression(it) => {
                self.suspension(range_of(expression));
                self.optional_value(it.argument.as_ref());
            }
            JSXElement(element) => {
                self.start_jsx(range_of(expression));
                self.visit_jsx_element(element);
            }
            JSXFragment(fragment) => {
                self.start_jsx(range_of(expression));
                self.visit_jsx_fragment(fragment);
            }
            _ => {}
        }
        None
    }

    fn start_jsx(&mut self, range: Range) {
        self.token(SyntaxToken::Markup);
        self.jsx_expressions += 1;
        self.cover(range, "JSX");
    }

    fn unary(&mut self, UnaryExpression { operator, argument, .. }: &UnaryExpression<'a>) {
        self.out.tokens.push(unary_token(*operator));
        match operator {
            // It is how code asks whether a name is there at all.
            UnaryOperator::Typeof => _ = self.in_branch(|walker| walker.used_as(argument, Usage::Test)),
            UnaryOperator::Delete => _ = self.used_as(argument, Usage::Update),
            UnaryOperator::LogicalNot => self.guarded(argument),
            _ => self.visit_expression(argument),
        }
    }

    fn binary(&mut self, BinaryExpression { operator, left, right, .. }: &BinaryExpression<'a>) {
        let operand = if operator.is_equality() { Self::guarded } else { Self::visit_expression };
        match left {
            _ if operator.is_instance_of() => _ = self.used_as(left, Usage::Test),
            // The start of a longer sum is no expression of its own.
            Expression::BinaryExpression(inner) if inner.operator == *operator => _ = self.expression(left, NOWHERE),
            _ => operand(self, left),
        }
        self.out.tokens.push(binary_token(*operator));
        operand(self, right);
    }

    fn logical(&mut self, LogicalExpression { operator, left, right, .. }: &LogicalExpression<'a>) {
        match left {
            Expression::LogicalExpression(inner) if inner.operator == *operator => _ = self.expression(left, NOWHERE),
            _ => self.guarded(left),
        }
        self.out.tokens.push(logical_token(*operator));
        self.in_branch(|walker| walker.guarded(right));
    }

    pub(super) fn identifier(&mut self, name: &IdentifierReference) -> usize {
        self.token(SyntaxToken::Name);
        if name.name == "arguments" {
            self.note_arguments();
        }
        self.refer(&name.name, range_of(name), Usage::Read)
    }

    pub(super) fn member(&mut self, member: &MemberExpression<'a>) -> Option<usize> {
        let reference = self.expression(member.object(), NOWHERE);
        if member.object().is_super() {
            if let MemberExpression::ComputedMemberExpression(computed) = member {
                self.visit_expression(&computed.expression);
            }
            return None;
        }
        let name = match member {
            MemberExpression::StaticMemberExpression(it) => self.name(&it.property.name),
            MemberExpression::PrivateFieldExpression(it) => self.private_name(&it.field),
            MemberExpression::ComputedMemberExpression(it) => match string_of(&it.expression) {
                Some(name) => self.name(name),
                None => {
                    self.visit_expression(&it.expression);
                    NONE
                }
            },
        };
        self.out.tokens.push(self.name_tokens.get(name as usize).copied().unwrap_or(SyntaxToken::Index as u16));
        let reference = reference?;
        self.extend_chain(reference, name, range_of(member).end);
        if member.optional() {
            self.out.references[reference].flags |= flags::GUARDED;
        }
        Some(reference)
    }

    pub(super) fn extend_chain(&mut self, index: usize, name: Id, end: u32) {
        let reference = &mut self.out.references[index];
        (reference.object_end, reference.chain_end, reference.last) = (reference.chain_end, end, name);
        if reference.depth > 0 {
            reference.depth = reference.depth.saturating_add(1);
            return;
        }
        match self.out.names.text(name) {
            "prototype" => reference.flags |= flags::PROTOTYPE,
            "exports" => reference.flags |= flags::EXPORTS,
            _ => (reference.first, reference.depth) = (name, 1),
        }
    }
}

fn may_be_inline(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::CallExpression(_)
            | Expression::ChainExpression(_)
            | Expression::ConditionalExpression(_)
            | Expression::TemplateLiteral(_)
            | Expression::BinaryExpression(_)
            | Expression::LogicalExpression(_)
    )
}

fn may_join_text(expression: &Expression) -> bool {
    match expression {
        Expression::TemplateLiteral(template) => !template.expressions.is_empty(),
        Expression::BinaryExpression(binary) => binary.operator == BinaryOperator::Addition,
        Expression::ConditionalExpression(_) => true,
        other => fills_in_values(other),
    }
}

/// `done / total * 100` or `100 * done / total`, as it is or passed to functions of `Math`.
fn is_share(expression: &Expression) -> bool {
    use BinaryOperator::{Division, Multiplication};
    let is_ratio = |it: &Expression| operands(it, Division).is_some_and(|[_, whole]| !whole.is_literal());
    let is_scaled =
        |it: &Expression| operands(it, Multiplication).is_some_and(|two| two.iter().any(|it| it.is_literal()));
    if let Some((callee, args)) = as_call(expression) {
        let is_of_math = as_method(callee).is_some_and(|(object, _)| object.is_specific_id("Math"));
        return is_of_math && args.iter().any(|argument| is_share(value_of(argument)));
    }
    is_scaled(expression) && operands(expression, Multiplication).is_some_and(|two| two.into_iter().any(is_ratio))
        || is_ratio(expression) && operands(expression, Division).is_some_and(|[part, _]| is_scaled(part))
}

fn operands<'t, 'a>(expression: &'t Expression<'a>, operator: BinaryOperator) -> Option<[&'t Expression<'a>; 2]> {
    let Expression::BinaryExpression(binary) = bare(expression) else { return None };
    (binary.operator == operator).then(|| [bare(&binary.left), bare(&binary.right)])
}

/// `t("remaining", { minutes, seconds })`.
fn fills_in_values(call: &Expression) -> bool {
    let Some((callee, [key, values])) = as_call(call) else { return false };
    value_of(key).is_literal()
        && matches!(value_of(values), Expression::ObjectExpression(_))
        && last_name_of(callee).is_some_and(is_translator_name)
}

fn is_array_from(call: &Expression) -> bool {
    as_call(call).and_then(|(callee, _)| as_method(callee)).is_some_and(|(_, name)| name == "from")
}

/// `title` in `title.trim().toLowerCase()`.
fn chain_subject<'t, 'a>(expression: &'t Expression<'a>) -> Option<&'t Expression<'a>> {
    let object_of = |call: &&'t Expression<'a>| {
        let (object, name) = as_method(as_call(call)?.0)?;
        (is_built_in_method(name) && name != "from").then_some(object)
    };
    std::iter::successors(object_of(&expression), object_of).last()
}

//! Small questions about how an expression is written.

use oxc_ast::ast::*;

/// The expression inside brackets and type assertions.
pub(super) fn bare<'t, 'a>(mut expression: &'t Expression<'a>) -> &'t Expression<'a> {
    loop {
        expression = match expression {
            Expression::ParenthesizedExpression(it) => &it.expression,
            Expression::TSAsExpression(it) => &it.expression,
            Expression::TSSatisfiesExpression(it) => &it.expression,
            Expression::TSNonNullExpression(it) => &it.expression,
            Expression::TSTypeAssertion(it) => &it.expression,
            Expression::TSInstantiationExpression(it) => &it.expression,
            _ => return expression,
        }
    }
}

/// The value at the end of `a = b = value`.
pub(super) fn assigned<'t, 'a>(expression: &'t Expression<'a>) -> &'t Expression<'a> {
    match bare(expression) {
        Expression::AssignmentExpression(assignment) if assignment.operator.is_assign() => assigned(&assignment.right),
        value => value,
    }
}

pub(super) fn name_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    if let Expression::Identifier(name) = expression { Some(name.name.as_str()) } else { None }
}

pub(super) fn string_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    if let Expression::StringLiteral(string) = expression { Some(string.value.as_str()) } else { None }
}

/// What is passed or spread.
pub(super) fn value_of<'t, 'a>(argument: &'t Argument<'a>) -> &'t Expression<'a> {
    match argument {
        Argument::SpreadElement(spread) => &spread.argument,
        value => value.to_expression(),
    }
}

/// The callee and the arguments. `super(…)` does not count.
pub(super) fn as_call<'t, 'a>(expression: &'t Expression<'a>) -> Option<(&'t Expression<'a>, &'t [Argument<'a>])> {
    let call = match bare(expression) {
        Expression::CallExpression(call) => call,
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => call,
            ChainElement::TSNonNullExpression(it) => return as_call(&it.expression),
            _ => return None,
        },
        _ => return None,
    };
    (!call.callee.is_super()).then(|| (&call.callee, &call.arguments[..]))
}

/// The object and name of `object.name`. `super.name` does not count.
pub(super) fn as_method<'t, 'a>(callee: &'t Expression<'a>) -> Option<(&'t Expression<'a>, &'a str)> {
    let member = match bare(callee) {
        Expression::StaticMemberExpression(member) => member,
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::StaticMemberExpression(member) => member,
            ChainElement::TSNonNullExpression(it) => return as_method(&it.expression),
            _ => return None,
        },
        _ => return None,
    };
    (!member.object.is_super()).then(|| (&member.object, member.property.name.as_str()))
}

/// `name` for both `name` and `object.name`.
pub(super) fn last_name_of<'a>(callee: &Expression<'a>) -> Option<&'a str> {
    as_method(callee).map(|(_, name)| name).or(name_of(callee))
}

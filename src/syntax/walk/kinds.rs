//! The kinds of value that an expression may have or a parameter may take, judged from syntax alone.

use super::super::outline::Kinds;
use super::super::outline::kinds::*;
use super::*;

/// A variable that is changed more often than this may be anything.
const MOST_CHANGES: usize = 16;

impl Walker<'_> {
    /// What a returned expression may be, leaving its names to [`Walker::settle_returns`].
    pub(super) fn kinds_returned(&mut self, value: &Expression) -> Kinds {
        let name = match assigned(value) {
            Expression::ConditionalExpression(choice) => {
                return self.kinds_returned(&choice.consequent) | self.kinds_returned(&choice.alternate);
            }
            Expression::LogicalExpression(either) if either.operator.is_or() => {
                return self.kinds_returned(&either.left) | self.kinds_returned(&either.right);
            }
            Expression::CallExpression(call) => &call.callee,
            other => other,
        };
        if self.function == NONE || name_of(name).is_none_or(|name| name == "undefined") {
            return of(value);
        }
        self.returned_names.push((self.function, range_of(name).start));
        0
    }

    /// Adds to what each function returns the kinds of the variables and helpers that it returns.
    pub(super) fn settle_returns(&mut self) {
        let out = &self.out;
        let mut calls = Vec::new();
        let mut kinds: Vec<Kinds> = out.functions.iter().map(|function| function.returns).collect();
        for &(function, offset) in &self.returned_names {
            let Some(name) = out.reference_at(offset) else { continue };
            match (name.usage, helper_of(out, name)) {
                (Usage::Call, Some(helper)) => calls.push((function as usize, helper as usize)),
                (Usage::Call, None) => kinds[function as usize] = ANY,
                _ => kinds[function as usize] |= of_variable(out, name.binding),
            }
        }
        // Kinds only grow, so this ends. Both directions, since helpers stand before and after their callers.
        while calls.iter().chain(calls.iter().rev()).fold(false, |has_grown, &(caller, helper)| {
            let grown = kinds[caller] | kinds[helper];
            std::mem::replace(&mut kinds[caller], grown) != grown || has_grown
        }) {}
        self.out.functions.iter_mut().zip(kinds).for_each(|(function, kinds)| function.returns = kinds);
    }
}

/// The function that a name always stands for.
fn helper_of(out: &Outline, name: &Reference) -> Option<Id> {
    let mut writes = out.changes(name.binding).take(MOST_CHANGES).filter(|usage| usage.writes() && usage.is_whole());
    let only = writes.next().filter(|only| only.usage == Usage::Declare && writes.next().is_none())?;
    out.function_with_range(out.units.get(only.unit as usize).filter(|unit| unit.holder == only.range.start)?.value)
}

fn of_variable(out: &Outline, id: Id) -> Kinds {
    let changes = || out.changes(id).take(MOST_CHANGES).filter(|usage| usage.writes());
    if changes().any(|write| write.depth > 0) && changes().filter(|write| write.depth == 0).count() <= 1 {
        return OBJECT | ARRAY | FUNCTION | NULLISH;
    }
    if !matches!(out.binding(id).kind, BindingKind::Var | BindingKind::Lexical)
        || out.changes(id).nth(MOST_CHANGES).is_some()
    {
        return ANY;
    }
    let written = |write: &Reference| {
        out.units
            .get(write.unit as usize)
            .filter(|unit| unit.holder == write.range.start)
            .map_or(ANY, |unit| unit.kinds)
    };
    changes().filter(|write| write.depth == 0).fold(NULLISH, |kinds, write| kinds | written(write))
}

pub(super) fn of(expression: &Expression) -> Kinds {
    use Expression::*;
    match assigned(expression) {
        StringLiteral(_) | TemplateLiteral(_) => STRING,
        NumericLiteral(_) | BigIntLiteral(_) | UpdateExpression(_) => NUMBER,
        BooleanLiteral(_) | PrivateInExpression(_) => BOOLEAN,
        NullLiteral(_) => NULLISH,
        Identifier(name) if name.name == "undefined" => NULLISH,
        RegExpLiteral(_) | ObjectExpression(_) | ThisExpression(_) => OBJECT,
        ArrayExpression(_) => ARRAY,
        FunctionExpression(_) | ArrowFunctionExpression(_) | ClassExpression(_) => FUNCTION,
        JSXElement(_) | JSXFragment(_) => 0,
        NewExpression(new) if name_of(&new.callee) != Some("Promise") => OBJECT | ARRAY | FUNCTION,
        UnaryExpression(unary) => match unary.operator {
            UnaryOperator::LogicalNot | UnaryOperator::Delete => BOOLEAN,
            UnaryOperator::Typeof => STRING,
            UnaryOperator::Void => NULLISH,
            _ => NUMBER,
        },
        BinaryExpression(binary) => of_binary(binary),
        LogicalExpression(both) if both.operator.is_and() => {
            of(&both.left) & (STRING | NUMBER | BOOLEAN | NULLISH) | of(&both.right)
        }
        LogicalExpression(either) => of(&either.left) | of(&either.right),
        ConditionalExpression(choice) => of(&choice.consequent) | of(&choice.alternate),
        SequenceExpression(sequence) => sequence.expressions.last().map_or(ANY, of),
        CallExpression(call) => match as_method(&call.callee).map(|(_, name)| name) {
            Some(
                "replace" | "replaceAll" | "join" | "trim" | "toLowerCase" | "toUpperCase" | "toFixed" | "toString"
                | "padStart" | "padEnd" | "substring" | "charAt" | "toISOString" | "toLocaleString",
            ) => STRING,
            Some("test" | "includes" | "startsWith" | "endsWith" | "isArray" | "some" | "every") => BOOLEAN,
            Some("indexOf" | "charCodeAt" | "findIndex" | "localeCompare") => NUMBER,
            // A class of the code's own may have these too.
            Some("split" | "map" | "filter" | "flatMap" | "sort") => ARRAY | OBJECT,
            _ => ANY,
        },
        _ => ANY,
    }
}

fn of_binary(BinaryExpression { operator, left, right, .. }: &BinaryExpression) -> Kinds {
    match operator {
        BinaryOperator::Addition if of(right) == STRING || of(left) == STRING => STRING,
        BinaryOperator::Addition => STRING | NUMBER,
        _ if operator.is_equality() || operator.is_compare() || operator.is_relational() => BOOLEAN,
        _ => NUMBER,
    }
}

/// Patterns count as primitive: nothing that is done to one at load changes what it matches.
pub(super) fn is_primitive(expression: &Expression) -> bool {
    match bare(expression) {
        Expression::NullLiteral(_) => false,
        Expression::TemplateLiteral(_) | Expression::BinaryExpression(_) | Expression::PrivateInExpression(_) => true,
        Expression::NewExpression(new) => name_of(&new.callee) == Some("RegExp"),
        other => other.is_literal(),
    }
}

pub(super) fn accepted_by(param: &FormalParameter) -> Kinds {
    match param.pattern {
        BindingPattern::ObjectPattern(_) => OBJECT | NULLISH,
        BindingPattern::ArrayPattern(_) => ARRAY | OBJECT | STRING,
        _ => param.type_annotation.as_ref().map_or(ANY, |annotation| of_type(&annotation.type_annotation)),
    }
}

fn of_type(annotation: &TSType) -> Kinds {
    match annotation {
        // A function whose parameter is declared as one of these types often works with the other too.
        TSType::TSStringKeyword(_) | TSType::TSNumberKeyword(_) => STRING | NUMBER | NULLISH,
        TSType::TSBooleanKeyword(_) => BOOLEAN | NULLISH,
        TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) => NULLISH,
        TSType::TSArrayType(_) | TSType::TSTupleType(_) => ARRAY | NULLISH,
        TSType::TSFunctionType(_) | TSType::TSConstructorType(_) => FUNCTION | NULLISH,
        TSType::TSUnionType(union) => union.types.iter().fold(0, |kinds, option| kinds | of_type(option)),
        _ => ANY,
    }
}

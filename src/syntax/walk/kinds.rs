//! The kinds of value that an expression may have or a parameter may take, judged from syntax alone.

use super::super::outline::Kinds;
use super::super::outline::kinds::*;
use super::*;

/// A variable that is changed more often than this may be anything.
const MOST_CHANGES: usize = 16;

impl Walker<'_> {
    /// What a returned expression may be, leaving its names to [`Walker::settle_returns`].
    pub(super) fn kinds_returned(&mut self, value: &Expr) -> Kinds {
        let name = match assigned(value) {
            Expr::Cond(choice) => return self.kinds_returned(&choice.cons) | self.kinds_returned(&choice.alt),
            Expr::Bin(either) if either.op == BinaryOp::LogicalOr => {
                return self.kinds_returned(&either.left) | self.kinds_returned(&either.right);
            }
            Expr::Call(CallExpr { callee: Callee::Expr(callee), .. }) => callee.as_ident(),
            other => other.as_ident().filter(|name| name.sym != "undefined"),
        };
        let Some(name) = name.filter(|_| self.function != NONE) else { return of(value) };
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

pub(super) fn of(expression: &Expr) -> Kinds {
    match assigned(expression) {
        Expr::Lit(Lit::Str(_)) | Expr::Tpl(_) => STRING,
        Expr::Lit(Lit::Num(_) | Lit::BigInt(_)) | Expr::Update(_) => NUMBER,
        Expr::Lit(Lit::Bool(_)) => BOOLEAN,
        Expr::Lit(Lit::Null(_)) => NULLISH,
        Expr::Ident(name) if name.sym == "undefined" => NULLISH,
        Expr::Lit(Lit::Regex(_)) | Expr::Object(_) | Expr::This(_) => OBJECT,
        Expr::Array(_) => ARRAY,
        Expr::Fn(_) | Expr::Arrow(_) | Expr::Class(_) => FUNCTION,
        Expr::JSXElement(_) | Expr::JSXFragment(_) => 0,
        Expr::New(new) if new.callee.as_ident().is_none_or(|class| class.sym != "Promise") => OBJECT | ARRAY | FUNCTION,
        Expr::Unary(unary) => match unary.op {
            UnaryOp::Bang | UnaryOp::Delete => BOOLEAN,
            UnaryOp::TypeOf => STRING,
            UnaryOp::Void => NULLISH,
            _ => NUMBER,
        },
        Expr::Bin(binary) => of_binary(binary),
        Expr::Cond(choice) => of(&choice.cons) | of(&choice.alt),
        Expr::Seq(sequence) => sequence.exprs.last().map_or(ANY, |last| of(last)),
        Expr::Call(CallExpr { callee: Callee::Expr(callee), .. }) => match as_method(callee).map(|(_, name)| name) {
            Some(
                "replace" | "replaceAll" | "join" | "trim" | "toLowerCase" | "toUpperCase" | "toFixed" | "toString",
            ) => STRING,
            Some("test" | "includes" | "startsWith" | "endsWith" | "isArray" | "some" | "every") => BOOLEAN,
            Some("indexOf" | "charCodeAt") => NUMBER,
            _ => ANY,
        },
        _ => ANY,
    }
}

fn of_binary(BinExpr { op, left, right, .. }: &BinExpr) -> Kinds {
    use BinaryOp::*;
    match op {
        LogicalAnd => of(left) & (STRING | NUMBER | BOOLEAN | NULLISH) | of(right),
        LogicalOr | NullishCoalescing => of(left) | of(right),
        EqEq | NotEq | EqEqEq | NotEqEq | Lt | LtEq | Gt | GtEq | In | InstanceOf => BOOLEAN,
        Add if of(right) == STRING || of(left) == STRING => STRING,
        Add => STRING | NUMBER,
        _ => NUMBER,
    }
}

/// Patterns count as primitive: nothing that is done to one at load changes what it matches.
pub(super) fn is_primitive(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(literal) => !matches!(literal, Lit::Null(_)),
        Expr::Tpl(_) => true,
        Expr::Bin(binary) => !binary.op.may_short_circuit(),
        Expr::New(new) => new.callee.as_ident().is_some_and(|class| class.sym == "RegExp"),
        _ => false,
    }
}

pub(super) fn accepted_by(pattern: &Pat) -> Kinds {
    match pattern {
        Pat::Ident(name) => name.type_ann.as_ref().map_or(ANY, |annotation| of_type(&annotation.type_ann)),
        Pat::Assign(default) => accepted_by(&default.left),
        Pat::Object(_) => OBJECT | NULLISH,
        Pat::Array(_) => ARRAY | OBJECT | STRING,
        _ => ANY,
    }
}

fn of_type(annotation: &TsType) -> Kinds {
    match annotation {
        TsType::TsKeywordType(keyword) => match keyword.kind {
            // A function whose parameter is declared as one of these types often works with the other too.
            TsKeywordTypeKind::TsStringKeyword | TsKeywordTypeKind::TsNumberKeyword => STRING | NUMBER | NULLISH,
            TsKeywordTypeKind::TsBooleanKeyword => BOOLEAN | NULLISH,
            TsKeywordTypeKind::TsNullKeyword | TsKeywordTypeKind::TsUndefinedKeyword => NULLISH,
            _ => ANY,
        },
        TsType::TsArrayType(_) | TsType::TsTupleType(_) => ARRAY | NULLISH,
        TsType::TsFnOrConstructorType(_) => FUNCTION | NULLISH,
        TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsUnionType(union)) => {
            union.types.iter().fold(0, |kinds, option| kinds | of_type(option))
        }
        _ => ANY,
    }
}

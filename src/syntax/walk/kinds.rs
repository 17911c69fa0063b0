//! The kinds of value that an expression may have or a parameter may take, judged from syntax alone.

use super::super::outline::Kinds;
use super::super::outline::kinds::*;
use super::*;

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
            // A copy that is typed for one of these often copes with the other.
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

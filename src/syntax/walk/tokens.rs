//! The numbers that stand for code when names and literals are left out.
//!
//! A finding's group is a hash of them, and is stored, so they must not follow a parser's own numbering.

use oxc_ast::ast::{BinaryOperator, LogicalOperator, UnaryOperator};

/// Tokens for syntax. Operators follow these, and the hashes of property names follow those.
#[derive(Clone, Copy)]
pub(in crate::syntax) enum SyntaxToken {
    Name = 1,
    String,
    Number,
    Pattern,
    Keyword,
    Template,
    Array,
    Object,
    Function,
    Class,
    Call,
    New,
    Index,
    Assign,
    Update,
    If,
    Loop,
    Switch,
    Return,
    Throw,
    Try,
    Markup,
    Unary = 32,
    Binary = 64,
    Property = 128,
}

pub(in crate::syntax) fn property_token(name: &str) -> u16 {
    // Copies often use one of these names for another, so they share a token.
    let name = match name {
        "replaceAll" => "replace",
        "substring" | "substr" => "slice",
        "toLocaleLowerCase" => "toLowerCase",
        "toLocaleUpperCase" => "toUpperCase",
        other => other,
    };
    let first = SyntaxToken::Property as u16;
    first + xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u16 % (u16::MAX - first)
}

pub(in crate::syntax) fn unary_token(operator: UnaryOperator) -> u16 {
    let number = match operator {
        UnaryOperator::UnaryNegation => 0,
        UnaryOperator::UnaryPlus => 1,
        UnaryOperator::LogicalNot => 2,
        UnaryOperator::BitwiseNot => 3,
        UnaryOperator::Typeof => 4,
        UnaryOperator::Void => 5,
        UnaryOperator::Delete => 6,
    };
    SyntaxToken::Unary as u16 + number
}

pub(in crate::syntax) fn binary_token(operator: BinaryOperator) -> u16 {
    use BinaryOperator::*;
    let number = match operator {
        Equality | StrictEquality => 2,
        Inequality | StrictInequality => 3,
        LessThan => 4,
        LessEqualThan => 5,
        GreaterThan => 6,
        GreaterEqualThan => 7,
        ShiftLeft => 8,
        ShiftRight => 9,
        ShiftRightZeroFill => 10,
        Addition => 11,
        Subtraction => 12,
        Multiplication => 13,
        Division => 14,
        Remainder => 15,
        BitwiseOR => 16,
        BitwiseXOR => 17,
        BitwiseAnd => 18,
        In => 21,
        Instanceof => 22,
        Exponential => 23,
    };
    SyntaxToken::Binary as u16 + number
}

pub(super) fn logical_token(operator: LogicalOperator) -> u16 {
    let number = match operator {
        LogicalOperator::Or => 19,
        LogicalOperator::And => 20,
        LogicalOperator::Coalesce => 24,
    };
    SyntaxToken::Binary as u16 + number
}

//! Whether code works anything out. Most functions of an application only pass values on, compare them or put them together.

use std::sync::LazyLock;

use oxc_ast::ast::{BinaryOperator, UnaryOperator};

use super::globals::DATE_PARTS;
use super::walk::{SyntaxToken, binary_token, property_token, unary_token};

const WORKING_METHODS: &str = "at charAt charCodeAt codePointAt endsWith includes indexOf lastIndexOf localeCompare match
    matchAll normalize padEnd padStart repeat replace search slice split startsWith toLowerCase toUpperCase toString
    toWellFormed trim trimEnd trimStart trimLeft trimRight exec test
    toFixed toPrecision toExponential toLocaleString format formatToParts parse stringify parseInt parseFloat
    round floor ceil trunc abs sign log2 log10 pow sqrt min max random fromCharCode fromCodePoint
    from map flatMap filter reduce reduceRight forEach some every find findIndex findLast findLastIndex sort reverse
    splice flat fill concat join toSorted toReversed toSpliced keys values entries assign fromEntries
    now toISOString toJSON toDateString toTimeString toUTCString toLocaleDateString toLocaleTimeString getTimezoneOffset";

/// By token.
static IS_WORK: LazyLock<Vec<bool>> = LazyLock::new(|| {
    use BinaryOperator::*;
    let of_part = |part| ["get", "getUTC", "set", "setUTC"].map(|verb| property_token(&format!("{verb}{part}")));
    let arithmetic = [Subtraction, Multiplication, Division, Remainder, Exponential];
    let on_bits = [ShiftLeft, ShiftRight, ShiftRightZeroFill, BitwiseAnd, BitwiseOR, BitwiseXOR];
    let tokens = (WORKING_METHODS.split_whitespace().map(property_token))
        .chain(DATE_PARTS.into_iter().flat_map(of_part))
        .chain(arithmetic.into_iter().chain(on_bits).map(binary_token))
        .chain([UnaryOperator::UnaryPlus, UnaryOperator::BitwiseNot].map(unary_token))
        .chain([SyntaxToken::Loop as u16]);
    let mut is_work = vec![false; 1 << u16::BITS];
    tokens.for_each(|token| is_work[token as usize] = true);
    is_work
});

/// Whether code has a loop, arithmetic, or a built-in method that makes a new value.
pub fn does_work(tokens: &[u16]) -> bool {
    let is_work = &*IS_WORK;
    tokens.iter().any(|&token| is_work[token as usize])
}

/// Like [`does_work`], or else it looks a value up by a key or a position.
pub(super) fn works_or_looks_up(tokens: &[u16]) -> bool {
    does_work(tokens) || tokens.contains(&(SyntaxToken::Index as u16))
}

/// Whether a global can make a new value from a text or a number.
pub(super) fn is_working_global(name: &str) -> bool {
    #[rustfmt::skip]
    return matches!(name,
        "Math" | "Number" | "BigInt" | "Date" | "Intl" | "parseInt" | "parseFloat" | "encodeURI" | "decodeURI"
        | "encodeURIComponent" | "decodeURIComponent" | "escape" | "unescape" | "atob" | "btoa" | "URL"
        | "URLSearchParams" | "TextEncoder" | "Buffer" | "Function" | "eval" | "Set" | "Map");
}

/// Whether code looks for a part of a text or a list, and cuts one.
pub fn finds_and_cuts(tokens: &[u16]) -> bool {
    ["indexOf", "slice"].iter().all(|name| tokens.contains(&property_token(name)))
}

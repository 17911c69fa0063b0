//! Rewrites the source with the copy's own constants: its separator, its suffix, its base, its word for a unit.

use super::literal::{content, rewritten};
use super::matching::Matching;
use super::pattern::{self, CharacterClass};
use super::tree::{CodeTree, NodeId, Syntax};

/// Numbers up to this are too common for one use to say anything about another.
const LARGEST_COMMON_NUMBER: f64 = 2.0;

/// A string or a number of the source, and the copy's in its place.
struct Substitute {
    kind: Syntax,
    from: String,
    to: String,
}

/// The source before and after its fix. `None` if that changes nothing.
pub fn source(fix: &Matching, kin: &Matching) -> Option<[CodeTree; 2]> {
    let (before, after) = (fix.left, fix.right);
    let mut substitutes = paired(kin);
    substitutes.extend(marks(before, kin.right));
    substitutes.extend(length_of_variable(before, kin.right));
    substitutes.extend(lengths(&substitutes));
    substitutes.extend(quantities(after, kin.right));
    let trees = [before, after].map(|tree| substituted(tree, &substitutes));
    let is_changed = |id: NodeId| trees[1][id].label != after[id].label;
    (1..after.nodes.len()).any(is_changed).then_some(trees)
}

/// Literals that stand in the same place in both.
fn paired(kin: &Matching) -> Vec<Substitute> {
    let (source, copy) = (kin.left, kin.right);
    let pair = |old: NodeId| {
        let own = copy.resolved(kin.partner(old)?);
        let is_telling = match source[old].kind {
            Syntax::Text if is_mark(&source[old].label) => is_mark(&copy[own].label),
            Syntax::Text => [&source[old], &copy[own]].iter().all(|text| text.label.contains(char::is_alphanumeric)),
            Syntax::Number => source.number(old)? > LARGEST_COMMON_NUMBER,
            _ => false,
        };
        let (from, to) = (source[old].label.clone(), copy[own].label.clone());
        (is_telling && copy[own].kind == source[old].kind).then_some(Substitute { kind: copy[own].kind, from, to })
    };
    (1..source.nodes.len()).filter_map(pair).collect()
}

/// Punctuation that only the source has, such as `-` or `...`, with that which only the copy has.
fn marks(source: &CodeTree, copy: &CodeTree) -> Vec<Substitute> {
    let only_in = |tree: &CodeTree, other: &CodeTree| {
        let mut marks: Vec<String> = texts(tree)
            .filter(|text| is_mark(text))
            .filter(|text| texts(other).all(|known| known != *text))
            .map(String::from)
            .collect();
        marks.dedup();
        marks
    };
    let pairs = only_in(source, copy).into_iter().zip(only_in(copy, source));
    pairs.map(|(from, to)| Substitute { kind: Syntax::Text, from, to }).collect()
}

/// The 3 in `max - 3` is the length of `...`.
fn lengths(substitutes: &[Substitute]) -> Vec<Substitute> {
    let length = |text: &str| text.encode_utf16().count().to_string();
    let marks = substitutes.iter().filter(|it| is_mark(&it.from) && it.from.len() > 1);
    marks.map(|mark| Substitute { kind: Syntax::Number, from: length(&mark.from), to: length(&mark.to) }).collect()
}

/// Where the copy ends its result with a variable, the length of the source's mark is that variable's.
fn length_of_variable(source: &CodeTree, copy: &CodeTree) -> Option<Substitute> {
    let ending = |tree: &CodeTree| {
        let parts = (1..tree.nodes.len()).filter(|&id| tree.operation(tree[id].parent) == "+" && tree.position(id) > 0);
        parts.rev().find(|&id| !tree[id].label.is_empty())
    };
    let (mark, own) = (&source[ending(source)?], &copy[ending(copy)?]);
    let (from, to) = (mark.label.encode_utf16().count().to_string(), format!("{}.length", own.label));
    (mark.kind == Syntax::Text && is_mark(&mark.label) && own.kind == Syntax::Name).then_some(Substitute {
        kind: Syntax::Number,
        from,
        to,
    })
}

/// A result such as `0 Bytes` takes the first label that the copy puts after a number.
fn quantities(source: &CodeTree, copy: &CodeTree) -> Vec<Substitute> {
    let is_word = |text: &str| !text.trim().is_empty() && text.trim().chars().all(char::is_alphabetic);
    let label = |id: NodeId| match copy.operation(copy[id].parent) {
        "+" => Some(copy[id].label.clone()),
        _ if copy.is_scale(copy[id].parent) => {
            let gap = texts(copy).find(|text| *text == " ").unwrap_or_default();
            Some(format!("{gap}{}", copy[id].label))
        }
        _ => None,
    };
    let mut words = (1..copy.nodes.len()).filter(|&id| copy[id].kind == Syntax::Text && is_word(&copy[id].label));
    let Some(label) = words.find_map(label) else { return Vec::new() };
    let substitute = |text: &str| {
        let (amount, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
        let to = format!("{amount}{label}");
        (!amount.is_empty() && is_word(unit)).then(|| Substitute { kind: Syntax::Text, from: text.into(), to })
    };
    texts(source).filter_map(substitute).collect()
}

fn is_mark(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_alphanumeric)
}

fn texts(tree: &CodeTree) -> impl Iterator<Item = &str> {
    tree.nodes.iter().filter(|node| node.kind == Syntax::Text).map(|node| &*node.label)
}

fn substituted(tree: &CodeTree, substitutes: &[Substitute]) -> CodeTree {
    let find = |kind: Syntax, from: &str| {
        substitutes.iter().find(|it| it.kind == kind && it.from == from).map(|substitute| &*substitute.to)
    };
    let mut fitted = tree.clone();
    for (id, node) in fitted.nodes.iter_mut().enumerate() {
        let (label, spelling) = match (node.kind, find(node.kind, &node.label)) {
            // That "Gbps" stands for "GB" must not make "TB" follow it.
            _ if tree.is_scale(node.parent) => continue,
            (Syntax::Number, Some(number)) => (number.to_owned(), number.to_owned()),
            (Syntax::Text, Some(text)) => (text.to_owned(), rewritten(tree, id, text, text)),
            (Syntax::Regex, _) => {
                let (body, flags) = content(tree, id);
                let written = format!("/{}/{flags}", in_pattern(body, &|text| find(Syntax::Text, text)));
                (written.clone(), written)
            }
            _ => continue,
        };
        if label != node.label {
            (node.label, node.respelled) = (label, Some(spelling));
        }
    }
    fitted
}

/// A pattern with one character for another.
fn in_pattern<'a>(body: &str, substitute: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let other = |atom: &str, is_in_class: bool| {
        let text = substitute(&pattern::literal(atom, is_in_class)?.to_string())?;
        (text.chars().count() == 1).then(|| pattern::quote(text, is_in_class))
    };
    let write = |token: pattern::PatternToken| {
        let Some(mut class) = CharacterClass::parse(token.atom) else {
            return other(token.atom, false).unwrap_or(token.atom.into()) + token.quantifier;
        };
        let members: Vec<String> = class.members.iter().map(|&own| other(own, true).unwrap_or(own.into())).collect();
        if class.members == members {
            return format!("{}{}", token.atom, token.quantifier);
        }
        class.members = members.iter().map(String::as_str).collect();
        class.text() + token.quantifier
    };
    pattern::tokens(body).into_iter().map(write).collect()
}

//! Rewrites the inside of a string or a pattern, and keeps the spelling of what stays.

use std::sync::LazyLock;

use regex::Regex;

use super::align::overlap;
use super::pattern::{characters, merge, tokens};
use super::style::escape;
use super::tree::{CodeTree, NodeId, Syntax};

/// What a string holds, or the body of a pattern; and a pattern's flags.
pub fn content(tree: &CodeTree, id: NodeId) -> (&str, &str) {
    let label = &*tree[id].label;
    match tree[id].kind {
        Syntax::Regex => label[1..].rsplit_once('/').unwrap_or_default(),
        _ if is_flags(tree, id) => ("", label),
        _ => (label, ""),
    }
}

/// Whether it is the second argument of `RegExp`.
pub fn is_flags(tree: &CodeTree, id: NodeId) -> bool {
    let call = tree.parent(id);
    call.kind == Syntax::Call && tree[call.children[0]].label == "RegExp" && tree.position(id) == 2
}

/// Whether a literal is a pattern, or a string that goes into making one.
pub fn is_pattern(tree: &CodeTree, id: NodeId) -> bool {
    let makes_pattern = |id: NodeId| tree[id].kind == Syntax::Call && tree[tree[id].children[0]].label == "RegExp";
    tree[id].kind == Syntax::Regex || tree[id].kind == Syntax::Text && tree.ancestors(id).take(4).any(makes_pattern)
}

/// The text of the copy's literal once it has had the change from `old` to `new`.
pub fn merged(old: (&CodeTree, NodeId), new: (&CodeTree, NodeId), own: (&CodeTree, NodeId)) -> Option<String> {
    let literals = [old, new, own];
    let [(old_body, old_flags), (new_body, new_flags), (own_body, own_flags)] = literals.map(|(t, id)| content(t, id));
    let body = if old_body == own_body {
        new_body.to_owned()
    } else if old_body == new_body {
        own_body.to_owned()
    } else if literals.iter().any(|&(tree, id)| is_pattern(tree, id)) {
        merge(&tokens(old_body), &tokens(new_body), &tokens(own_body))?
    } else if overlap(old_body, own_body) >= 0.5 {
        merge(&characters(old_body), &characters(new_body), &characters(own_body))?
    } else {
        return None;
    };
    let kept = own_flags.chars().filter(|&flag| new_flags.contains(flag) || !old_flags.contains(flag));
    let added = new_flags.chars().filter(|&flag| !old_flags.contains(flag) && !own_flags.contains(flag));
    Some(rewritten(own.0, own.1, &body, &kept.chain(added).collect::<String>()))
}

/// The text of a literal with other content.
pub fn rewritten(tree: &CodeTree, id: NodeId, body: &str, flags: &str) -> String {
    static CHARACTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\\(?:u\{\w+\}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|.)|\r\n|.").expect("a valid pattern")
    });
    if tree[id].kind == Syntax::Regex {
        let escaped = tokens(body).into_iter().map(|token| match token.atom {
            "/" => format!("\\/{}", token.quantifier),
            atom => format!("{}{}", atom.replace('\n', "\\n").replace('\r', "\\r"), token.quantifier),
        });
        return format!("/{}/{flags}", escaped.collect::<String>());
    }
    let (text, body) = (tree.text(id), if is_flags(tree, id) { flags } else { body });
    let margin = usize::from(!tree.is_template_text(id));
    let quote = text.chars().next().filter(|_| margin == 1).unwrap_or('`');
    let spelled: Vec<&str> = CHARACTER.find_iter(&text[margin..text.len() - margin]).map(|one| one.as_str()).collect();
    let (old, new): (Vec<char>, Vec<char>) = (tree[id].label.chars().collect(), body.chars().collect());
    let (mut front, mut back) = (0, 0);
    // The counts differ where a line is continued or a character is written as two escapes.
    if spelled.len() == old.len() {
        front = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(|(a, b)| a == b).count();
    }
    let middle = escape(&String::from_iter(&new[front..new.len() - back]), quote);
    let (head, tail) = (spelled[..front].concat(), spelled[spelled.len() - back..].concat());
    format!("{0}{head}{middle}{tail}{0}", &text[..margin])
}

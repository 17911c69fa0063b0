//! One wrapper hands `this` on to its callback and another does not. Code from the source must keep the copy's way.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::relay::transplant::tree::CodeTree;
use crate::relay::transplant::{Edit, Proposal};

/// The same proposal with the copy's way to call its callback, if the proposal has the other way.
pub fn in_own_way(copy: &CodeTree, proposal: &Proposal) -> Option<Proposal> {
    static RETURNED_ARROW: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"return (async )?(\([^()]*\)) => \{").expect("a valid pattern"));
    let callback = regex::escape(&copy.symbols[(*copy.inputs.first()?)?].name);
    let with_receiver = Regex::new(&format!(r"\b({callback})\.(?:apply\(\w+, (\w+)\)|call\(\w+(?:, )?)")).ok()?;
    let without_receiver = Regex::new(&format!(r"\b({callback})\((?:\.\.\.(\w+)\)|(\)))?")).ok()?;
    let hands_on_this = with_receiver.is_match(copy.text(copy.focus));

    let rewrite = |text: &str| {
        if !hands_on_this {
            let call = |found: &Captures| match found.get(2) {
                Some(list) => format!("{}(...{})", &found[1], list.as_str()),
                None => format!("{}(", &found[1]),
            };
            return with_receiver.replace_all(text, call).into_owned();
        }
        let call = |found: &Captures| match (found.get(2), found.get(3)) {
            (Some(list), _) => format!("{}.apply(this, {})", &found[1], list.as_str()),
            (_, Some(_)) => format!("{}.call(this)", &found[1]),
            _ => format!("{}.call(this, ", &found[1]),
        };
        RETURNED_ARROW.replace(&without_receiver.replace_all(text, call), "return ${1}function $2 {").into_owned()
    };
    let edits: Vec<Edit> =
        proposal.edits.iter().map(|edit| Edit { text: rewrite(&edit.text), ..edit.clone() }).collect();
    (edits != proposal.edits).then(|| Proposal { edits, ..proposal.clone() })
}

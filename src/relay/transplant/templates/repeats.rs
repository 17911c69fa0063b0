//! Carries a fix that replaces a run of characters with one separator, to a copy that makes separators in several steps.

use crate::relay::transplant::literal::content;
use crate::relay::transplant::pattern::{quote, tokens};
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};

impl CodeTree {
    /// For a call that replaces a class of characters with one character: that one, and whether it takes whole runs.
    fn separator(&self, call: NodeId) -> Option<(&str, bool)> {
        let &[_, pattern, text] = &self[call].children[..] else { return None };
        let (pattern, text) = (self.resolved(pattern), &self[self.resolved(text)]);
        let is_separator = text.kind == Syntax::Text && text.label.chars().count() == 1;
        let is_replacement = self.operation(call).starts_with("replace") && self[pattern].kind == Syntax::Regex;
        let tokens = tokens(content(self, Some(pattern).filter(|_| is_separator && is_replacement)?).0);
        (tokens.len() == 1).then(|| (&*text.label, !tokens[0].quantifier.is_empty()))
    }
}

impl Transplant<'_> {
    pub(super) fn collapse_repeats(&self) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let was_single = |separator: &str| {
            (1..self.before.nodes.len()).any(|old| self.before.separator(old) == Some((separator, false)))
        };
        let mut separators = (1..after.nodes.len()).filter_map(|id| after.separator(id));
        let Some((separator, _)) = separators.find(|&(separator, takes_runs)| takes_runs && was_single(separator))
        else {
            return Vec::new();
        };
        let collapse = |call: NodeId| {
            let replacement = Style::at(copy, call).string(separator);
            let envelope = self.chained(call, &format!(".replace(/{}+/g, {replacement})", quote(separator, false)));
            self.surround_all(&[call], &envelope)
        };
        // In the tree, the last call of a chain comes first.
        let calls = (1..copy.nodes.len()).filter(|&id| matches!(copy.operation(id), "replace" | "replaceAll" | "join"));
        calls.filter_map(collapse).collect()
    }
}

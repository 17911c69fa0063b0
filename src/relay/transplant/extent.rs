//! How much an edit changes, in tokens, and whether it brings more than the fix did.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::edit::Edit;
use super::placement::Transplant;
use super::tree::{CodeTree, ROOT, Syntax};

/// How many more of each token there are afterwards; negative for fewer.
#[derive(Default)]
struct Balance<'a>(FxHashMap<&'a str, i32>);

impl<'a> Balance<'a> {
    fn of(copy: &'a CodeTree, edits: &'a [Edit]) -> Balance<'a> {
        let mut balance = Balance::default();
        for edit in edits {
            let module = copy.modules.iter().find(|module| module.path == edit.file);
            balance.count(&edit.text, 1);
            balance.count(module.map_or("", |module| &module.text[edit.range.indexes()]), -1);
        }
        balance
    }

    /// Comments, brackets and the like count for nothing.
    fn count(&mut self, code: &'a str, step: i32) {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?s)//[^\n]*|/\*.*?\*/|\\.|[\w$]+|[^\s(){};,.'"`]"#).expect("a valid pattern")
        });
        let tokens = TOKEN.find_iter(code).map(|token| token.as_str());
        for token in tokens.filter(|token| !token.starts_with("//") && !token.starts_with("/*")) {
            *self.0.entry(token).or_default() += step;
        }
    }
}

impl Transplant<'_> {
    /// The tokens that edits add or drop, and one for each place, so that a move is not free.
    pub fn size(&self, edits: &[Edit]) -> usize {
        let changed: u32 = Balance::of(self.copy, edits).0.values().map(|count| count.unsigned_abs()).sum();
        changed as usize + edits.len().div_ceil(2)
    }

    /// Whether edits add a call, a remainder or a member of a pattern that the source has no more of than it had.
    pub fn brings_old_code(&self, edits: &[Edit]) -> bool {
        let mut fix = Balance::default();
        for (tree, step) in [(self.after, 1), (self.before, -1)] {
            tree[ROOT].children.iter().for_each(|&piece| fix.count(tree.text(piece), step));
        }
        let is_call = |name: &str| {
            let is_named =
                |id| matches!(self.before[id].kind, Syntax::Call | Syntax::Method) && self.before.operation(id) == name;
            (1..self.before.nodes.len()).any(is_named)
        };
        Balance::of(self.copy, edits).0.into_iter().any(|(token, added)| {
            let is_old = added > 0 && fix.0.get(token).is_some_and(|&more| more <= 0);
            is_old && (token == "%" || token.starts_with('\\') || is_call(token))
        })
    }
}

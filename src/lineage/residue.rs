//! Finds edits to the parts of a file that some pieces of it do not account for.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::utilities;
use crate::syntax::outline::NONE;
use crate::syntax::{Module, Piece, Positions, Range};

/// A comment, or else a string, a name or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"//[^\n]*|/\*(?s:.*?)\*/";
    Regex::new(&format!(r#"{comment}|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\\.|[\w$]+|\S)"#))
        .expect("a valid pattern")
});

/// What is left over when a declaration is added or taken out.
const GLUE: [&str; 6] = ["const", "let", "var", "export", ";", ","];

/// One file before and after an edit. It may be new.
pub struct EditedFile<'a> {
    pub before: Option<&'a Arc<Module>>,
    pub after: &'a Arc<Module>,
    /// Of the slices that were run, before and after.
    pub pieces: [Vec<&'a Piece>; 2],
}

impl EditedFile<'_> {
    /// The pieces in this file whose text the edit added or took away. `side` is 0 for before and 1 for after.
    pub fn changed_pieces(&self, side: usize) -> Vec<Range> {
        let modules = [self.before, Some(self.after)];
        let Some(module) = modules[side] else { return Vec::new() };
        let own = self.pieces[side].iter().filter(|piece| piece.file == module.path);
        let mut ranges: BTreeSet<Range> = own.map(|piece| piece.range).collect();
        // Texts are counted, because a twin may have the same text.
        let mut surplus: FxHashMap<&str, i32> = ranges.iter().map(|range| (&module.text[range.indexes()], 0)).collect();
        let lengths: FxHashSet<usize> = ranges.iter().map(|range| range.len()).collect();
        for (version, sign) in modules.into_iter().zip([-1, 1]) {
            let Some(version) = version else { continue };
            let outline = &version.outline;
            let units = outline.units.iter().map(|unit| unit.range);
            let functions = outline.functions.iter().map(|function| function.range);
            let parts = units.chain(functions).chain(outline.inlines.iter().map(|inline| inline.range));
            for part in parts.filter(|part| lengths.contains(&part.len())) {
                surplus.entry(&version.text[part.indexes()]).and_modify(|count| *count += sign);
            }
        }
        ranges.retain(|range| surplus[&module.text[range.indexes()]] != 0);
        ranges.into_iter().collect()
    }

    /// The line of the first edit outside the changed pieces.
    pub fn edit_outside_pieces(&self) -> Option<u32> {
        self.first_difference(|side, _| self.changed_pieces(side))
    }

    /// The line of the first edit that is also outside every function, so that no call can show it.
    pub fn edit_outside_functions(&self) -> Option<u32> {
        self.first_difference(|side, module| {
            utilities(module).iter().map(|function| function.range()).chain(self.changed_pieces(side)).collect()
        })
    }

    fn first_difference(&self, covered: impl Fn(usize, &Arc<Module>) -> Vec<Range>) -> Option<u32> {
        let old = self.before.map(|module| residue(module, covered(0, module))).unwrap_or_default();
        let new = residue(self.after, covered(1, self.after));
        let shared = old.iter().zip(&new).take_while(|(old, new)| old.1 == new.1).count();
        if shared == old.len() && shared == new.len() {
            return None;
        }
        let offset = new.get(shared).or(new.last()).map_or(0, |(offset, _)| *offset);
        Some(Positions::new(&self.after.text).of(offset).line)
    }
}

/// The tokens of a file's code that are outside the covered ranges, with their offsets. Types and imports are no code.
fn residue(module: &Module, mut covered: Vec<Range>) -> Vec<(u32, &str)> {
    let (outline, text) = (&module.outline, &module.text);
    let holders = outline.units.iter().filter(|unit| unit.holder != NONE);
    let declarations: Vec<Range> = holders
        .filter(|unit| covered.contains(&unit.value) || text[unit.value.indexes()].starts_with("require("))
        .map(|unit| unit.range)
        .collect();
    covered.extend(declarations);
    let mut code: Vec<Range> = outline.units.iter().map(|unit| unit.range).collect();
    // The markup of a component or a page is code too.
    if module.has_markup() && !module.code().is_empty() {
        code.push(Range { start: 0, end: text.len() as u32 });
    }

    let mut is_left = vec![false; text.len()];
    code.iter().for_each(|range| is_left[range.indexes()].fill(true));
    covered.iter().for_each(|range| is_left[range.indexes()].fill(false));
    let (mut tokens, mut start) = (Vec::new(), 0);
    for run in is_left.chunk_by(|a, b| a == b) {
        let found = TOKEN.captures_iter(if run[0] { &text[start..start + run.len()] } else { "" });
        let words = found.filter_map(|found| found.get(1)).filter(|word| !GLUE.contains(&word.as_str()));
        tokens.extend(words.map(|word| ((start + word.start()) as u32, word.as_str())));
        start += run.len();
    }
    tokens
}

//! What running inline code cannot show of an edit: where its inputs come from, and what becomes of the values that it
//! computes on its way and that other code reads too.

use std::collections::BTreeSet;

use super::mentions::{Mention, MentionReader, is_change};
use super::{Ending, Reading};
use crate::syntax::Module;
use crate::syntax::outline::{BindingKind, Id, NONE, ROOT, Range, Reference};

impl Reading {
    /// The code that its function has something else in place of, such as `form.title` or the `file` in `!file`.
    pub fn replaced_code(&self, module: &Module) -> BTreeSet<String> {
        let places = self.substitutes(module).into_iter().map(|(place, _)| place);
        let is_input = |place: &Range| self.inputs.iter().any(|input| input.places.contains(place));
        let is_jsx = |place: &Range| module.code()[place.indexes()].starts_with('<');
        let replaced = places.filter(|place| is_input(place) || is_jsx(place) || self.present.contains(place));
        let plain = |place: Range| module.code()[place.indexes()].trim_matches(['(', ')']).replace("!.", ".");
        replaced.map(|place| plain(place).split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    /// Each variable that other code reads, with the code that its value comes from, without white space.
    pub fn shared_values(&self, module: &Module) -> Vec<(String, String)> {
        let (outline, reader) = (&module.outline, MentionReader::at(module, self.scope));
        let ranges = self.statements.iter().map(|&id| outline.unit(id).range);
        let statements: Vec<(Range, Vec<Mention>)> = ranges.map(|it| (it, reader.mentions_in(it).collect())).collect();
        let changes =
            statements.iter().flat_map(|(_, mentions)| mentions).filter(|it| is_change(outline, it.reference));
        let mut shared = Vec::new();
        for change in changes {
            let name = module.code()[change.place().indexes()].to_owned();
            if shared.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let Some(read_at) = self.last_read_elsewhere(module, change) else { continue };
            let (mut wanted, mut code) = (vec![change], String::new());
            for (range, mentions) in statements.iter().rev().filter(|(range, _)| range.start < read_at) {
                let mut changed = mentions.iter().filter(|mention| is_change(outline, mention.reference));
                if changed.any(|mention| wanted.iter().any(|variable| variable.overlaps(mention))) {
                    wanted.extend(mentions);
                    code.extend(module.code()[range.indexes()].split_whitespace());
                }
            }
            shared.extend((!code.is_empty()).then_some((name, code)));
        }
        shared
    }

    /// The offset of the last other code that may read a variable, apart from its being the result.
    fn last_read_elsewhere(&self, module: &Module, variable: &Mention) -> Option<u32> {
        let (outline, id) = (&module.outline, variable.reference.binding);
        let (binding, parts) = (outline.binding(id), self.parts(outline));
        let is_elsewhere = |other: &&Reference| {
            let is_other_property =
                variable.reference.first != NONE && ![NONE, variable.reference.first].contains(&other.first);
            other.binding == id && !is_other_property && !parts.iter().any(|part| part.contains(other.range))
        };
        let others = outline.references_in(binding.home).filter(is_elsewhere);
        if let Ending::Variable(result) = self.ending
            && module.code()[result.indexes()] == module.code()[variable.place().indexes()]
        {
            return others.map(|other| other.range.start).filter(|&at| at < result.start).max();
        }
        let function = outline.function_around(self.scope);
        let is_own_name = variable.is_plain_name() && outline.function_around(binding.scope) == function;
        let is_exported = outline.exports.iter().any(|(_, exported)| *exported == id);
        let is_in_markup = binding.scope == ROOT && is_named_in_markup(module, id);
        let is_global = binding.kind == BindingKind::Global && !module.has_markup();
        if !is_own_name || is_exported || is_in_markup || is_global {
            return Some(u32::MAX);
        }
        // A function that stands before the run may be called after it.
        let read_at = |other: &Reference| match outline.function_around(other.scope) == function {
            true => other.range.start,
            false => u32::MAX,
        };
        others.map(read_at).max()
    }
}

/// Whether markup that was not parsed has the name in braces or in an attribute's value.
fn is_named_in_markup(module: &Module, binding: Id) -> bool {
    let (text, name) = (&module.text, module.outline.name(module.outline.binding(binding).name));
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let opener = before.rfind(['{', '}', '"']).map_or("", |opener| &before[..=opener]);
        module.code().get(at..at + name.len()) != Some(name)
            && !before.ends_with(is_in_name)
            && !after.starts_with(is_in_name)
            && (opener.ends_with('{') || opener.ends_with("=\""))
    })
}

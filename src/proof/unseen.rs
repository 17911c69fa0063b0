//! Parts of an edit that no result could show, found by reading the code.

use std::collections::BTreeSet;

use deno_ast::swc::ast::{CallExpr, MemberProp, Number, Str, TplElement};
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use super::Example;
use super::finding::has_result;
use crate::syntax::outline::{BindingKind, NONE, Reference, Usage, flags};
use crate::syntax::{Candidate, Destination, Language, Piece, Project, parse, with_parser_stack};

/// Methods that cut a text or a list short. Generated inputs are seldom long enough for a limit from `LEAST_LIMIT` up.
const CUTTING: [&str; 5] = ["slice", "substring", "substr", "split", "splice"];
const LEAST_LIMIT: f64 = 16.0;

/// These strings stand in tests of a type, and are no data.
const TYPE_NAMES: [&str; 8] = ["string", "number", "object", "function", "boolean", "undefined", "symbol", "bigint"];

/// What is read off one version of a function.
#[derive(Default)]
pub struct CodeFacts {
    /// The ASCII words in its strings, and their other letters one by one.
    data: BTreeSet<String>,
    properties: BTreeSet<String>,
    limits: BTreeSet<u64>,
    /// What it changes or calls for effect outside itself, as written, in sorted order.
    writes: Vec<String>,
    /// The variables among those that it may have made for itself, as a cache.
    stores: BTreeSet<String>,
    names: BTreeSet<String>,
    is_in_cut: bool,
}

impl CodeFacts {
    pub fn of(project: &Project, code: &str, pieces: &[Piece]) -> CodeFacts {
        let mut facts = CodeFacts::default();
        with_parser_stack(|| {
            parse(code, Language::default()).iter().for_each(|program| program.visit_with(&mut facts))
        });
        for piece in pieces {
            let Ok(module) = project.module(&piece.file) else { continue };
            let outline = &module.outline;
            let is_in_call = |place: &Reference| {
                outline.scopes_from(place.scope).any(|scope| {
                    let scope = outline.scope(scope);
                    scope.function != NONE && piece.range.contains(outline.function(scope.function).range)
                })
            };
            for place in outline.references_in(piece.range) {
                let binding = outline.binding(place.binding);
                let name = outline.name(binding.name).to_owned();
                let is_call_for_effect = place.usage == Usage::Call && place.has(flags::DISCARDED) && place.depth > 0;
                let is_outside = binding.kind == BindingKind::Global || !piece.range.contains(binding.home);
                if (place.writes() && place.usage != Usage::Declare || is_call_for_effect)
                    && is_outside
                    && is_in_call(place)
                {
                    let text = module.text[place.chain().indexes()].to_owned();
                    if place.depth > 0
                        && place.usage != Usage::Update
                        && matches!(binding.kind, BindingKind::Lexical | BindingKind::Var)
                    {
                        facts.stores.insert(name.clone());
                    }
                    facts.writes.push(text);
                }
                facts.names.insert(name);
            }
        }
        facts.writes.sort();
        facts
    }

    /// Why the edit from `self` to `edited` is not shown by the `judged` rows, if it is not. Whatever the source's fix
    /// does too needs no showing.
    pub fn unseen_change(
        &self,
        edited: &CodeFacts,
        source: Option<&[CodeFacts; 2]>,
        judged: &[&Example],
    ) -> Option<String> {
        let nothing = <[CodeFacts; 2]>::default();
        let [buggy, fixed] = source.unwrap_or(&nothing);
        // What a method does to its instance shows in the steps that follow.
        let has_steps = judged.iter().any(|row| row.input.uses_members());
        let is_shown = |write: &str| {
            let is_like_the_fix = buggy.writes != fixed.writes || has_steps && write.starts_with("this.");
            // Other code may read a field, so no step need show that it is no longer set.
            is_like_the_fix && (!self.drops_write_to_field(edited, write) || buggy.writes.len() > fixed.writes.len())
        };
        if let Some(write) = self.changed_writes(edited).find(|write| !is_shown(write)) {
            return Some(format!(
                "it changes how `{write}` is written to, outside the function, and that does not show in its result"
            ));
        }
        if let Some(name) = self.localised_method(edited).filter(|_| buggy.localised_method(fixed).is_none()) {
            return Some(format!("it now uses `{name}`, so its results may differ by time zone or language"));
        }
        if edited.sorts() && !self.sorts() && !fixed.sorts() {
            return Some("it now sorts, and the generated inputs may all have been sorted already".into());
        }
        if let Some(limit) =
            edited.limits.iter().find(|limit| !self.limits.contains(limit) && !fixed.limits.contains(limit))
        {
            return Some(format!(
                "it now has a length limit of {limit}, and the generated inputs may be too short to reach it"
            ));
        }
        let is_dropped_by_source = |word: &String| buggy.data.contains(word) && !fixed.data.contains(word);
        let mut dropped = self.data.difference(&edited.data).filter(|word| !is_dropped_by_source(word));
        // A word that is only tested for may have moved into a pattern. One that made way for another must show in a result.
        let is_replaced = edited.data.difference(&self.data).any(|word| !fixed.data.contains(word));
        let is_shown = |word: &str| judged.iter().any(|row| makes(row, word) || !is_replaced && takes(row, word));
        let unseen = dropped.find(|word| !edited.properties.contains(*word) && !is_shown(word))?;
        Some(format!("it removes \"{unseen}\" from a string in the code, and no generated input shows the effect"))
    }

    fn drops_write_to_field(&self, edited: &CodeFacts, write: &str) -> bool {
        fn field_of(write: &str) -> Option<&str> {
            write.strip_prefix("this.")?.split(['.', '[']).next()
        }
        let count = |facts: &CodeFacts, write: &str| {
            facts.writes.iter().filter(|other| field_of(other) == field_of(write)).count()
        };
        let has_new_field = edited.writes.iter().any(|new| field_of(new).is_some() && count(self, new) == 0);
        let is_renamed = count(edited, write) == 0 && has_new_field;
        field_of(write).is_some() && count(edited, write) < count(self, write) && !is_renamed
    }

    /// A new cache of its own is judged by calls in order.
    fn changed_writes<'a>(&'a self, edited: &'a CodeFacts) -> impl Iterator<Item = &'a String> {
        let is_new_store = |write: &str| edited.stores.difference(&self.names).any(|name| write.starts_with(name));
        let count = |facts: &CodeFacts, write: &String| facts.writes.iter().filter(|other| *other == write).count();
        let all = self.writes.iter().chain(&edited.writes);
        all.filter(move |write| count(self, write) != count(edited, write) && !is_new_store(write))
    }

    /// A new `toLocale…` method, or one of `getDay` and `getUTCDay` in place of the other.
    fn localised_method<'a>(&'a self, edited: &'a CodeFacts) -> Option<&'a String> {
        let is_twin = |old: &String, new: &String| old.replace("UTC", "") == new.replace("UTC", "");
        let mut added = edited.properties.difference(&self.properties);
        added.find(|new| new.starts_with("toLocale") || self.properties.iter().any(|old| is_twin(old, new)))
    }

    pub fn writes_outside(&self) -> bool {
        !self.writes.is_empty()
    }

    fn sorts(&self) -> bool {
        self.properties.contains("sort") || self.properties.contains("toSorted")
    }

    fn note_text(&mut self, text: &str) {
        if TYPE_NAMES.contains(&text) {
            return;
        }
        let words = text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| word.len() > 1);
        self.data.extend(words.map(String::from));
        self.data.extend(text.chars().filter(|letter| !letter.is_ascii()).map(String::from));
    }
}

/// A word that only passed through a call shows nothing.
fn makes(row: &Example, word: &str) -> bool {
    row.before.to_string().contains(word) && !row.input.to_json().contains(word)
}

fn takes(row: &Example, word: &str) -> bool {
    let is_given = row.input.args.iter().any(|arg| arg.as_str().is_some_and(|text| text.contains(word)));
    let gives_another = has_result(&row.input.args, &row.before) && !row.before.to_string().contains(word);
    is_given && row.input.is_plain() && gives_another
}

impl Visit for CodeFacts {
    fn visit_str(&mut self, text: &Str) {
        self.note_text(&text.value.to_atom_lossy());
    }

    fn visit_tpl_element(&mut self, part: &TplElement) {
        part.cooked.iter().for_each(|text| self.note_text(&text.to_atom_lossy()));
    }

    fn visit_member_prop(&mut self, property: &MemberProp) {
        self.properties.extend(property.as_ident().map(|name| name.sym.to_string()));
        property.visit_children_with(self);
    }

    fn visit_number(&mut self, number: &Number) {
        if self.is_in_cut && number.value >= LEAST_LIMIT {
            self.limits.insert(number.value as u64);
        }
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        call.callee.visit_with(self);
        let method = call.callee.as_expr().and_then(|callee| callee.as_member());
        let is_cut = method.is_some_and(|method| CUTTING.iter().any(|name| method.prop.is_ident_with(name)));
        let was_in_cut = std::mem::replace(&mut self.is_in_cut, is_cut);
        call.args.visit_with(self);
        self.is_in_cut = was_in_cut;
    }
}

/// How often some code may turn a string into a list of its characters.
pub fn character_lists_in(code: &str) -> usize {
    code.matches("Array.from(").count() + code.matches("[...").count()
}

/// A doubt, if a copy now counts whole characters while a test of its length, outside it, counts code units.
pub fn length_tested_outside(original: &Candidate, edited: &Candidate) -> Option<String> {
    let splits = |copy: &Candidate| character_lists_in(&copy.expression());
    // Inline code with a test of its own does not rest on another.
    let has_own_test = original.reading().is_some_and(|reading| reading.text.contains(".length"));
    let input = (splits(edited) > splits(original) && !has_own_test).then(|| original.length_tested_outside())??;
    Some(format!("it now counts whole characters, but another test of `{input}.length` does not"))
}

/// A doubt, if a copy now encodes a part of its result for an address, and other code encodes that result again.
pub fn encoded_twice(project: &Project, original: &Candidate, edited: &Candidate) -> Option<String> {
    let encodings = |copy: &Candidate| copy.expression().matches("encodeURI").count();
    if encodings(edited) <= encodings(original) {
        return None;
    }
    original.destinations(project).into_iter().find_map(|(destination, place)| match destination {
        Destination::Argument { callee, .. } if callee.starts_with("encodeURI") => {
            Some(format!("it now encodes its result, and `{callee}` at {place} encodes that again"))
        }
        _ => None,
    })
}

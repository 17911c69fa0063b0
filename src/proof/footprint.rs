//! The code that some copies are made of in one version of a project, and whether anything else can reach it.

use std::collections::BTreeSet;

use crate::lineage::{Accounted, Change, changed_pieces, markup};
use crate::syntax::outline::{BindingKind, Id, NONE, ROOT, Reference, flags};
use crate::syntax::{Candidate, Module, Piece, Project, Range, Reach};
use crate::text::shorten;

/// How many helpers may lie between a copy and something that only it uses. Helpers may call each other in a circle.
const DEEPEST: usize = 6;

const LONGEST_QUOTE: usize = 40;

pub struct Footprint<'a> {
    pub project: &'a Project,
    copies: Vec<Candidate>,
    /// Their helpers and constants.
    pieces: Vec<Piece>,
    /// The calls that stand where inline copies were.
    calls: Vec<Piece>,
}

impl<'a> Footprint<'a> {
    pub fn new(project: &'a Project) -> Footprint<'a> {
        Footprint { project, copies: Vec::new(), pieces: Vec::new(), calls: Vec::new() }
    }

    pub fn add(&mut self, copy: &Candidate) {
        let pieces = copy.slice(self.project, Reach::Full).into_iter().flat_map(|slice| slice.pieces);
        // A piece around the copy, such as its class, holds other code too.
        let is_around = |piece: &Piece| piece.file == copy.module.path && piece.range.contains(copy.range());
        self.pieces.extend(pieces.filter(|piece| !is_around(piece)));
        self.copies.push(copy.clone());
    }

    /// Inline code may have become a helper. The call of that is part of the copy if it passes what the code worked on.
    pub fn add_call_in_place_of(&mut self, old: &Candidate, helper: &Candidate) {
        let Some(reading) = old.reading() else { return };
        let inputs: Vec<&str> = reading.inputs.iter().map(|input| &*input.text).collect();
        let (module, text) = (&helper.module, format!("{}({})", helper.name(), inputs.join(", ")));
        let calls = module.outline.calls.iter().filter(|call| module.text[call.range.indexes()] == text);
        self.calls.extend(calls.map(|call| Piece { file: module.path.clone(), range: call.range }));
    }

    pub fn uses_file(&self, path: &str) -> bool {
        self.pieces.iter().any(|piece| piece.file == path) || self.copies.iter().any(|copy| copy.module.path == path)
    }

    /// Whether a changed function is a copy, is part of one, or calls one.
    pub fn explains(&self, change: &Change) -> bool {
        self.is_private_code(&change.after.module, change.after.range(), 0)
            || self.copies.iter().any(|copy| change.uses(copy))
    }

    /// The parts of a file that the proof of the copies covers. `other` is the file on the other side of the edit.
    pub fn accounted<'m>(&self, module: &'m Module, other: Option<&Module>) -> Accounted<'m> {
        let mut parts = changed_pieces(module, other, self.pieces.iter());
        parts.extend(self.parts_in(module));
        parts.extend(self.calls.iter().filter(|call| call.file == module.path).map(|call| call.range));
        Accounted { module, parts, exports: self.copies.iter().map(Candidate::name).collect() }
    }

    /// The start of a piece that the edit changed, if other code can reach one.
    pub fn shared_change(&self, module: &Module, edited: &Module) -> Option<String> {
        let mut changed = changed_pieces(module, Some(edited), self.pieces.iter()).into_iter();
        let shared = changed.find(|range| !self.is_private_code(module, *range, 0))?;
        Some(shorten(module.text[shared.indexes()].lines().next().unwrap_or_default(), LONGEST_QUOTE).into())
    }

    /// Markup and other scripts use names in ways that no outline shows.
    pub fn renamed_in_view(&self, edited: &Footprint) -> Vec<String> {
        let pairs = self.copies.iter().zip(&edited.copies);
        let renamed =
            pairs.filter(|(old, new)| old.name() != new.name() && is_seen_from_outside(&old.module, &old.name()));
        renamed
            .map(|(old, _)| format!("it renames `{}`, which markup or another script may call", old.name()))
            .collect()
    }

    /// The changes to inline code that running it cannot show.
    pub fn unseen_in_inline_code(&self, edited: &Footprint) -> Vec<String> {
        let mut doubts = BTreeSet::new();
        for (old, new) in self.copies.iter().zip(&edited.copies) {
            let shared = |copy: &Candidate| copy.reading().map(|it| it.shared_values(&copy.module)).unwrap_or_default();
            let [before, after] = [old, new].map(|copy| shared(copy).into_iter().collect::<BTreeSet<_>>());
            for (name, _) in before.symmetric_difference(&after) {
                doubts.insert(format!("it changes how `{name}` is computed, and other code reads that variable too"));
            }
            let [before, after] = [old, new].map(|copy| copy.reading().map(|it| it.replaced_code(&copy.module)));
            let Some((before, after)) = before.zip(after) else { continue };
            for code in before.symmetric_difference(&after) {
                doubts.insert(format!(
                    "it adds or removes `{}`, and no case runs that code",
                    shorten(code, LONGEST_QUOTE)
                ));
            }
        }
        doubts.into_iter().collect()
    }

    fn parts_in(&self, module: &Module) -> impl Iterator<Item = Range> {
        self.copies.iter().filter(|copy| copy.module.path == module.path).flat_map(Candidate::parts)
    }

    /// Whether some code is in a copy, or in a piece that nothing but the copies can reach.
    fn is_private_code(&self, module: &Module, range: Range, depth: usize) -> bool {
        let is_in = |file: &str, outer: Range| file == module.path && outer.contains(range);
        let is_private_piece =
            |piece: &Piece| is_in(&piece.file, piece.range) && self.is_private_piece(module, piece.range, depth);
        self.parts_in(module).any(|part| part.contains(range))
            || depth < DEEPEST && self.pieces.iter().any(is_private_piece)
    }

    fn is_private_piece(&self, module: &Module, range: Range, depth: usize) -> bool {
        let outline = &module.outline;
        let is_private_use = |module: &Module, place: &Reference| self.is_private_code(module, place.range, depth + 1);
        let unit = outline.units.iter().find(|unit| unit.range == range || unit.value == range);
        let holder = unit.and_then(|unit| outline.reference_at(unit.holder));
        let Some(holder) = holder.filter(|holder| holder.is_whole() && !holder.has(flags::EXPORTS)) else {
            // Of the members of a class, only one like `#pattern` is out of other code's reach.
            let text = module.text[range.indexes()].trim_start_matches("static ");
            let name = text
                .split(|letter: char| !letter.is_alphanumeric() && !"#_$".contains(letter))
                .next()
                .unwrap_or_default();
            let mut places =
                module.text.match_indices(name).map(|(at, _)| Range { start: at as u32, end: at as u32 + 1 });
            return name.starts_with('#')
                && places.all(|place| range.contains(place) || self.is_private_code(module, place, depth + 1));
        };
        let binding = outline.binding(holder.binding);
        if binding.scope == ROOT && is_seen_from_outside(module, outline.name(binding.name)) {
            return false;
        }
        // A name in `export { … }` stands in no unit.
        let mut uses = uses_of(module, holder.binding)
            .filter(|place| !range.contains(place.range) && place.range != holder.range && place.unit != NONE);
        let mut exports = outline.exports.iter().filter(|(_, exported)| *exported == holder.binding);
        // An exported function is one that others can call. An exported constant matters only to its importers.
        let is_function = unit.is_some_and(|unit| outline.function_with_range(unit.value).is_some());
        uses.all(|place| is_private_use(module, place))
            && exports.all(|(name, _)| !is_function && self.all_importers(module, name, &is_private_use))
    }

    /// Whether every use of an export in the project passes a test. None does that is exported again.
    fn all_importers(&self, module: &Module, name: &str, test: &dyn Fn(&Module, &Reference) -> bool) -> bool {
        self.project.importers_of(&module.path).into_iter().all(|path| {
            let Ok(importer) = self.project.module(path) else { return false };
            let outline = &importer.outline;
            let leads_here = |specifier: &str| {
                self.project.resolve(path, specifier, !outline.is_esm).is_ok_and(|file| file == module.path)
            };
            let takes_it = |id: &Id| {
                let BindingKind::Import(import) = outline.binding(*id).kind else { return false };
                let import = &outline.imports[import as usize];
                import.name.as_deref().is_none_or(|taken| taken == name) && leads_here(&import.specifier)
            };
            let is_fine = |id: Id| {
                outline.exports.iter().all(|(_, exported)| *exported != id)
                    && uses_of(&importer, id).all(|place| test(&importer, place))
            };
            !outline.stars.iter().any(|specifier| leads_here(specifier))
                && (0..outline.bindings.len() as Id).filter(takes_it).all(is_fine)
        })
    }
}

fn uses_of(module: &Module, binding: Id) -> impl Iterator<Item = &Reference> {
    module.outline.references.iter().filter(move |reference| reference.binding == binding)
}

/// The top-level names of a classic script are globals, and those of a component are there for its markup.
fn is_seen_from_outside(module: &Module, name: &str) -> bool {
    let outline = &module.outline;
    let is_commonjs = ["module", "exports", "require"].iter().any(|name| outline.global(name).is_some());
    let is_component = module.has_markup() && !module.path.to_lowercase().contains(".htm");
    !outline.is_esm && !is_commonjs && !is_component || markup(module).contains(name)
}

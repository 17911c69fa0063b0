//! What the cache keeps of a file whatever the witness: a card and a small slice for each function and inline code.
//!
//! With it, a search takes the funnel's first steps without the file. It only narrows: what it cannot dismiss is chosen
//! for the funnel, which parses the file and starts afresh.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::card::{Card, CardForm, inputs_of, variants_of};
use super::chosen::Chosen;
use super::cutting::{Dependencies, cut, smallest_reach};
use super::fit::{InlineInputs, Intake};
use super::query::Effort;
use super::triage::{TriageEntry, Triaged};
use super::{Counts, Query, Search};
use crate::syntax::{Candidate, Module, Project, Range, Scorer, Slice, Target, Unsliceable, does_work};

#[derive(Serialize, Deserialize)]
pub struct FileIndex {
    is_generated: bool,
    /// Those of the file, then those of each run of statements.
    tokens: Vec<u16>,
    entries: Vec<Entry>,
    /// Why each script of a page that was not searched was left out.
    pub unread: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    offset: u32,
    /// The tokens and the form of each variant. There is at least one.
    variants: Vec<(Range, CardForm)>,
    inputs: Vec<InlineInputs>,
    /// `None` for a function that few witnesses have a use for.
    slices: Option<Result<Vec<Slice>, Unsliceable>>,
}

/// An entry, for work that has no witness.
pub struct IndexedCode<'a> {
    pub is_inline: bool,
    pub is_one_call: bool,
    /// A function has one. Inline code has one for each of its readings, which its slices follow.
    pub intakes: Vec<Intake>,
    /// `None` unless it takes and gives a value.
    pub slices: Option<Result<&'a [Slice], &'a Unsliceable>>,
}

/// The code of an index's slices, in their order. It is most of the bytes, and most files have nothing to run.
#[derive(Serialize, Deserialize)]
pub struct SliceCodes(Vec<String>);

/// How far the index gets with one file and one witness.
pub struct Narrowed {
    /// The functions that it has dismissed.
    pub counts: Counts,
    /// The code that it cannot dismiss.
    pub chosen: Chosen,
    /// The entries whose slices are yet to be run.
    waiting: Vec<usize>,
}

impl Entry {
    fn form(&self) -> &CardForm {
        &self.variants[0].1
    }
}

impl Narrowed {
    pub fn everything() -> Narrowed {
        Narrowed::to(Chosen::All)
    }

    pub fn to(chosen: Chosen) -> Narrowed {
        Narrowed { counts: Counts::default(), chosen, waiting: Vec::new() }
    }

    pub fn has_slices_to_run(&self) -> bool {
        !self.waiting.is_empty()
    }

    fn note(&mut self, entry: &Entry, cards: &[Card], query: &Query, triaged: &Triaged, scorer: &mut Scorer) {
        let needs_funnel = match triaged {
            Triaged::CutShort(_) => cards.iter().any(|&card| query.deserves_more_room(card, scorer)),
            Triaged::HitLimit(_) | Triaged::Related => true,
            _ => false,
        };
        if needs_funnel {
            self.chosen.add(entry.offset, entry.form().is_inline());
        } else if !entry.form().is_inline() {
            match triaged.why_not_run() {
                Some((reason, _)) => self.counts.skip(reason, 1),
                None => self.counts.probe(1),
            }
        }
    }
}

impl FileIndex {
    pub fn of(project: &Project, module: &Arc<Module>, dependencies: &mut Dependencies) -> FileIndex {
        let (is_generated, mut tokens) = (module.is_generated(), module.outline.tokens.clone());
        let entry_of = |target: Target| {
            let with_tokens = |(variant, form)| match variant {
                Target::Function(id) => (module.outline.function(id).tokens, form),
                _ => {
                    let start = tokens.len() as u32;
                    tokens.extend(module.tokens(&variant));
                    (Range { start, end: tokens.len() as u32 }, form)
                }
            };
            let variants: Vec<_> = variants_of(module, target.clone()).map(with_tokens).collect();
            let inputs = inputs_of(module, &target);
            let is_usual = match &variants[0].1 {
                CardForm::Function { shape, .. } => shape.takes_and_gives_a_value(),
                CardForm::Inline { .. } => !inputs.is_empty(),
            };
            let candidate = Candidate::new(module, target);
            let slices = is_usual.then(|| cut(project, &candidate, smallest_reach(is_generated), dependencies));
            let slices = slices.map(|slices| Ok(slices?.into_iter().map(Slice::for_triage).collect()));
            Entry { offset: candidate.range().start, variants, inputs, slices }
        };
        let entries = indexed_targets(module).map(entry_of).collect();
        FileIndex { is_generated, tokens, entries, unread: module.unread().to_vec() }
    }

    fn slices_mut(&mut self) -> impl Iterator<Item = &mut Slice> {
        self.entries.iter_mut().filter_map(|entry| entry.slices.as_mut()?.as_mut().ok()).flatten()
    }

    pub fn take_codes(&mut self) -> SliceCodes {
        SliceCodes(self.slices_mut().map(|slice| std::mem::take(&mut slice.code)).collect())
    }

    pub fn restore_codes(&mut self, SliceCodes(codes): SliceCodes) {
        self.slices_mut().zip(codes).for_each(|(slice, code)| slice.code = code);
    }

    /// One for each entry.
    pub fn codes(&self) -> impl Iterator<Item = IndexedCode<'_>> {
        self.entries.iter().map(|entry| IndexedCode {
            is_inline: entry.form().is_inline(),
            is_one_call: matches!(entry.form(), CardForm::Inline { is_one_call: true, .. }),
            intakes: match entry.form() {
                CardForm::Function { shape, .. } => vec![shape.intake()],
                CardForm::Inline { .. } => entry.inputs.iter().map(InlineInputs::intake).collect(),
            },
            slices: entry.slices.as_ref().map(|slices| slices.as_deref()),
        })
    }

    fn cards<'a>(&'a self, entry: &'a Entry) -> Vec<Card<'a>> {
        let FileIndex { tokens, is_generated, .. } = self;
        let card = |(place, form): &'a (Range, _)| Card {
            tokens: &tokens[place.indexes()],
            is_generated: *is_generated,
            form,
        };
        entry.variants.iter().map(card).collect()
    }

    pub fn may_have_passage(&self, query: &Query) -> bool {
        !self.is_generated && query.may_have_passage_among(&self.tokens)
    }

    /// For each query, what can be said without running anything.
    pub fn sift(&self, queries: &[Query], scorer: &mut Scorer) -> Vec<Narrowed> {
        let mut all: Vec<Narrowed> = queries.iter().map(|_| Narrowed::to(Chosen::nothing())).collect();
        for (at, entry) in self.entries.iter().enumerate() {
            let (cards, is_inline) = (&self.cards(entry), entry.form().is_inline());
            for (query, narrowed) in queries.iter().zip(&mut all) {
                match (query.effort_for(cards, false, scorer), &entry.slices) {
                    (Err(reason), _) => narrowed.counts.skip(reason, 1),
                    (Ok(None), _) => {}
                    _ if is_inline && !query.takes(&entry.inputs, self.is_generated) => {}
                    (Ok(Some(Effort::SmallSlice)), Some(Err(why))) => {
                        narrowed.note(entry, cards, query, &why.clone().into(), scorer)
                    }
                    (Ok(Some(Effort::SmallSlice)), Some(Ok(slices))) => match Triaged::unseen(slices, query) {
                        Some(triaged) => narrowed.note(entry, cards, query, &triaged, scorer),
                        None => narrowed.waiting.push(at),
                    },
                    _ => narrowed.chosen.add(entry.offset, is_inline),
                }
            }
        }
        all
    }
}

/// The code that gets an entry, in the order of the entries.
pub fn indexed_targets(module: &Module) -> impl Iterator<Item = Target> {
    let has_card = |target: &Target| variants_of(module, target.clone()).next().is_some();
    module.functions_and_classes().chain(module.inlines_where(&does_work).filter(has_card))
}

/// Runs the waiting slices of some files in one batch. Each index must have its codes, and a [`Narrowed`] for each query.
pub fn run_waiting(search: &Search, files: &mut [(&FileIndex, &mut [Narrowed])]) -> Result<()> {
    // A file, an entry of it, and the queries that wait for that.
    let mut wanted: Vec<(usize, usize, Vec<usize>)> = Vec::new();
    for (file, (index, narrowed)) in files.iter_mut().enumerate() {
        let mut by_entry = vec![Vec::new(); index.entries.len()];
        for (query, narrowed) in narrowed.iter_mut().enumerate() {
            narrowed.waiting.drain(..).for_each(|entry| by_entry[entry].push(query));
        }
        let waiting = by_entry.into_iter().enumerate().filter(|(_, queries)| !queries.is_empty());
        wanted.extend(waiting.map(|(entry, queries)| (file, entry, queries)));
    }
    let indexes: Vec<&FileIndex> = files.iter().map(|(index, _)| *index).collect();
    let slices_of = |file: usize, entry: usize| match &indexes[file].entries[entry].slices {
        Some(Ok(slices)) => &slices[..],
        _ => &[],
    };
    let entries: Vec<TriageEntry> =
        wanted.iter().map(|(file, entry, queries)| (slices_of(*file, *entry), &queries[..])).collect();
    let mut scorer = Scorer::default();
    for ((file, entry, queries), results) in wanted.iter().zip(search.triage.run(&entries)?) {
        let (index, narrowed) = &mut files[*file];
        let entry = &index.entries[*entry];
        for (&query, triaged) in queries.iter().zip(&results) {
            narrowed[query].note(entry, &index.cards(entry), &search.queries[query], triaged, &mut scorer);
        }
    }
    Ok(())
}

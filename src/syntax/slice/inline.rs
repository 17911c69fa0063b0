//! Reads an expression as a function of its one input, or of none.

use super::Unsliceable;
use super::cut::Cutter;
use crate::syntax::outline::{BindingKind, Id, Inline, NONE, ROOT, Range, Reference, Usage};

pub(super) const PARAMETER: &str = "$input";

impl Cutter<'_> {
    pub(super) fn start_inline(&mut self, id: Id) {
        let outline = self.outline;
        let start = outline.inlines[id as usize].range.start;
        // A position names all the expressions that start there, so each is a reading of the one candidate.
        let mut readings: Vec<(String, &Inline, Vec<Range>)> = Vec::new();
        for inline in outline.inlines[..=id as usize].iter().rev().take_while(|inline| inline.range.start == start) {
            for inputs in [self.one_variable(inline), self.subject(inline)].into_iter().flatten() {
                let text = self.with_parameter(inline.range, &inputs);
                if readings.iter().all(|(other, ..)| *other != text) {
                    readings.push((text, inline, inputs));
                }
            }
        }
        let whole = &outline.inlines[id as usize];
        let is_global = |reference: &Reference| outline.binding(reference.binding).kind == BindingKind::Global;
        // It may take all that it needs from its world, as `new Date().toJSON().slice(0, 10)` does.
        if readings.is_empty() && self.cut.free_references(outline, whole.range).all(is_global) {
            readings.push((self.text[whole.range.indexes()].into(), whole, Vec::new()));
        }
        let wanted = readings.iter().find(|(text, ..)| Some(text) == self.cut.wanted_instance.as_ref());
        let Some((text, inline, inputs)) = wanted.or(readings.first()).cloned() else {
            self.budget.refusal = Some(Unsliceable::Unmet("the expression has no single input".into()));
            return;
        };
        self.cut.instances = readings.into_iter().map(|(text, ..)| text).collect();
        (self.cut.instance, self.cut.inputs) = (Some(text), inputs);
        self.focus_on(inline.range, inline.scope);
        self.cut.receiver =
            self.cut.chain.iter().map(|&id| outline.scope(id).this).find(|&this| this != NONE).unwrap_or(NONE);
        self.follow(inline.range);
    }

    /// The text that a reference reads its data from: `form.name` in `form.name.trim()` or `form.name.length`.
    fn data_of(&self, reference: &Reference) -> Range {
        let is_method = reference.usage == Usage::Call || self.outline.name(reference.last) == "length";
        Range {
            start: reference.range.start,
            end: if is_method && reference.depth > 0 { reference.object_end } else { reference.chain_end },
        }
    }

    /// The places of the expression's only variable. Constants and helpers come along in the slice instead.
    fn one_variable(&self, inline: &Inline) -> Option<Vec<Range>> {
        let outline = self.outline;
        let data: Vec<&Reference> = (self.cut.free_references(outline, inline.range))
            .filter(|reference| {
                let binding = outline.binding(reference.binding);
                let is_code =
                    matches!(binding.kind, BindingKind::Global | BindingKind::Function(_) | BindingKind::Import(_));
                !(is_code || reference.usage == Usage::Call && reference.depth == 0)
            })
            .collect();
        let is_local = |reference: &&Reference| {
            let binding = outline.binding(reference.binding);
            binding.scope != ROOT && !binding.is_primitive || matches!(binding.kind, BindingKind::Members(_))
        };
        let is_mutable = |reference: &&Reference| !outline.binding(reference.binding).is_primitive;
        let one = |variables: Vec<&Reference>| {
            let places: Vec<Range> = variables.iter().map(|reference| self.data_of(reference)).collect();
            let first = &self.text[places.first()?.indexes()];
            let is_one = places.iter().all(|place| &self.text[place.indexes()] == first);
            (is_one && !variables.iter().any(|reference| reference.writes())).then_some(places)
        };
        let pick = |test: &dyn Fn(&&Reference) -> bool| {
            Some(data.iter().copied().filter(test).collect::<Vec<_>>()).filter(|picked| !picked.is_empty())
        };
        one(pick(&is_local).or_else(|| pick(&is_mutable)).or_else(|| pick(&|_| true))?)
    }

    /// What a chain of methods starts from, however that is computed.
    fn subject(&self, inline: &Inline) -> Option<Vec<Range>> {
        let subject = &self.text[inline.subject.indexes()];
        let rest = Range { start: inline.subject.end, ..inline.range };
        let is_data = |reference: &Reference| self.outline.binding(reference.binding).kind != BindingKind::Global;
        let is_code_around =
            subject.starts_with(['[', '/']) || subject.starts_with("Object.") || subject.starts_with("Array.");
        if subject.is_empty() || is_code_around || !self.cut.free_references(self.outline, inline.subject).any(is_data)
        {
            return None;
        }
        let repeats = self.cut.free_references(self.outline, rest).map(|reference| self.data_of(reference));
        Some(
            [inline.subject]
                .into_iter()
                .chain(repeats.filter(|place| &self.text[place.indexes()] == subject))
                .collect(),
        )
    }

    fn with_parameter(&self, range: Range, inputs: &[Range]) -> String {
        let (mut text, mut from) = (String::new(), range.start as usize);
        for input in inputs.iter().filter(|input| input.start >= range.start) {
            text += self.text.get(from..input.start as usize).unwrap_or_default();
            text += PARAMETER;
            from = input.end as usize;
        }
        text + &self.text[from..range.end as usize]
    }
}

//! Finds inline code again. An edit may have given it more statements or fewer, but it takes the same inputs and its
//! value goes to the same place.

use std::mem::discriminant;
use std::sync::Arc;

use super::align::Alignment;
use crate::syntax::{Candidate, Ending, Module, Range, Reading, Target};

pub fn heir(old: &Candidate, reading: &Reading, module: &Arc<Module>, alignment: &Alignment) -> Option<Candidate> {
    let place = alignment.place_of(value_of(reading, &old.module));
    let mut near = readings_at(module, place);
    near.retain(|(_, new)| ends_alike((reading, &old.module), (new, module)));
    let has_same_inputs = |other: &Reading| other.ordered_like(module, reading);
    if near.iter().any(|(_, new)| has_same_inputs(new).is_some()) {
        near = near.into_iter().filter_map(|(target, new)| Some((target, has_same_inputs(&new)?))).collect();
    }
    let distance = |new: &Reading| {
        let value = value_of(new, module);
        (new.inputs.len() != reading.inputs.len(), value.start.abs_diff(place.start) + value.end.abs_diff(place.end))
    };
    let nearest = near.iter().map(|(_, new)| distance(new)).min()?;
    near.retain(|(_, new)| distance(new) == nearest);

    // Runs of several lengths may lead from the same inputs to that value. The longest come first.
    let value = value_of(reading, &old.module);
    let is_longer = |other: &Reading| {
        value_of(other, &old.module) == value
            && other.statements.len() > reading.statements.len()
            && other.ordered_like(&old.module, reading).is_some()
    };
    let longer = readings_at(&old.module, value).iter().filter(|(_, other)| is_longer(other)).count();
    let (target, new) = near.swap_remove(longer.min(near.len() - 1));
    Some(Candidate { instance: Some(new.text), ..Candidate::new(module, target) })
}

/// The code that gives a reading its value: its expression, its text or its last statement.
fn value_of(reading: &Reading, module: &Module) -> Range {
    let parts = reading.parts(&module.outline);
    let last = parts[parts.len() - 1];
    Range { start: parts.get(reading.statements.len()).unwrap_or(&last).start, end: last.end }
}

fn readings_at(module: &Module, place: Range) -> Vec<(Target, Reading)> {
    let mut found = Vec::new();
    for target in module.inlines().filter(|target| module.range(target).overlaps(place)) {
        let Target::Inline(code) = &target else { continue };
        let is_there = |reading: &&Reading| match reading.ending {
            Ending::Expression(_) | Ending::Text(_) => value_of(reading, module).overlaps(place),
            // The edit may have added a last statement.
            Ending::Variable(_) | Ending::Returns => reading.parts(&module.outline).iter().any(|it| it.overlaps(place)),
        };
        let there = code.readings(module).iter().filter(is_there);
        found.extend(there.map(|reading| (target.clone(), reading.clone())));
    }
    found
}

fn ends_alike((old, before): (&Reading, &Module), (new, after): (&Reading, &Module)) -> bool {
    match (&old.ending, &new.ending) {
        (Ending::Variable(old), Ending::Variable(new)) => before.text[old.indexes()] == after.text[new.indexes()],
        (old, new) => discriminant(old) == discriminant(new),
    }
}

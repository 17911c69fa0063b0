//! Follows the inputs of inline code back to the statements that give them their values.

use crate::syntax::Candidate;
use crate::syntax::outline::{NONE, Range, Reference, UnitKind, Usage, flags};

/// Through how many names an input is followed.
const DEEPEST: usize = 3;

/// In bytes. A longer statement has words of any topic.
const LONGEST_STATEMENT: usize = 400;

impl Candidate {
    /// The code of its inputs, and of what declares or changes the names in them. A function has none.
    pub fn origins(&self) -> Vec<&str> {
        let inputs = self.reading().into_iter().flat_map(|reading| reading.inputs);
        let mut found: Vec<Range> = inputs.map(|input| input.places[0]).collect();
        let mut followed = 0;
        for _ in 0..DEEPEST {
            let newest = found[followed..].to_vec();
            followed = found.len();
            let names = newest.into_iter().flat_map(|code| self.module.outline.free_references(code));
            for statement in names.flat_map(|name| self.statements_that_change(name)) {
                if !found.contains(&statement) {
                    found.push(statement);
                }
            }
        }
        found.into_iter().map(|range| &self.module.code()[range.indexes()]).collect()
    }

    /// Each value that an input of inline code is given before it, in order; or the input's own code, if it is no name.
    pub fn values_of_input(&self, position: usize) -> Vec<&str> {
        let (outline, code) = (&self.module.outline, self.module.code());
        let Some(place) = self.reading().and_then(|reading| Some(reading.inputs.get(position)?.places[0])) else {
            return Vec::new();
        };
        let Some(name) = outline.reference_at(place.start).filter(|name| name.range == place) else {
            return vec![&code[place.indexes()]];
        };
        let writes = outline.changes(name.binding).filter(|it| it.writes() && it.range.start < place.start);
        // What `+=` or a parameter leaves in a name is written nowhere.
        let value_of = |write: &Reference| {
            let unit = outline.units.get(write.unit as usize).filter(|unit| unit.holder == write.range.start);
            unit.filter(|_| write.usage != Usage::Update).map_or("", |unit| &code[unit.value.indexes()])
        };
        writes.map(value_of).collect()
    }

    /// Those that come before the candidate. A method that is called for its effect, as `setHours` is, counts too.
    fn statements_that_change(&self, name: &Reference) -> impl Iterator<Item = Range> {
        let outline = &self.module.outline;
        let changes_it = move |other: &&Reference| match other.writes() {
            true => [NONE, name.first].contains(&other.first),
            false => other.has(flags::DISCARDED) && (other.depth == 1 || other.first == name.first),
        };
        let units = outline.uses(name.binding).filter(changes_it).filter_map(|it| outline.units.get(it.unit as usize));
        // A pattern that takes an object apart names other fields too.
        let codes = units.map(|unit| if let UnitKind::Declarator(_) = unit.kind { unit.value } else { unit.range });
        codes.filter(|range| range.end <= self.range().start && range.len() <= LONGEST_STATEMENT)
    }
}

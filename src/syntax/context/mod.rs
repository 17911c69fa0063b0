//! Reads the code around a copy: the conditions under which it runs, where its inputs come from and where its
//! result goes.
//! Only likely copies are read so, from the text and the outline, without parsing again.

mod conditions;
mod destinations;
mod enclosures;
mod lengths;
mod markup;
mod origins;

pub use conditions::Condition;
pub use destinations::Destination;

use super::outline::{Outline, Range, Unit, UnitKind};

/// The text of a test, and whether it is true where some code runs.
type Test<'a> = (&'a str, bool);

/// The innermost statement that holds some code.
fn statement_around(outline: &Outline, code: Range) -> Option<&Unit> {
    let earlier = &outline.units[..outline.units.partition_point(|unit| unit.range.start <= code.start)];
    let is_statement = |unit: &&Unit| !matches!(unit.kind, UnitKind::Anonymous | UnitKind::Member { .. });
    earlier.iter().filter(is_statement).rfind(|unit| unit.range.contains(code))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

//! The cure for reading "2024-03-05" as midnight in UTC: with a time of day, JavaScript reads it as local.

use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, Syntax};
use crate::relay::transplant::values::ValueKind;

const DAY: &str = r"/^\d{4}-\d\d-\d\d$/";

impl Transplant<'_> {
    /// At each place that makes a date of a value, and at all of them.
    pub(super) fn read_days_as_local(&self) -> Vec<Placement> {
        let copy = self.copy;
        let given = |id: NodeId| {
            let &[callee, value] = &copy[id].children[..] else { return None };
            let is_parsing = copy[callee].label == "Date" && matches!(&*copy[id].label, "new" | "parse");
            let may_be_text = matches!(copy.value_kind(value), None | Some(ValueKind::Text));
            (is_parsing && may_be_text && copy.varies(value)).then_some(value)
        };
        let sites = copy.all(Syntax::Call).chain(copy.all(Syntax::Method)).filter_map(given);
        let mut ways: Vec<Placement> = sites.map(|value| self.add_midnight(value)).collect();
        if ways.len() > 1 {
            ways.insert(0, ways.iter().cloned().collect());
        }
        ways
    }

    fn add_midnight(&self, value: NodeId) -> Placement {
        let (copy, style) = (self.copy, Style::at(self.copy, value));
        // A variable may hold a date or a number too, which a test leaves alone and a method would crash on.
        if copy.is_path(value) {
            let text = copy.text(value);
            return self.put(value, copy[value].range, format!("{DAY}.test({text}) ? `${{{text}}}T00:00:00` : {text}"));
        }
        self.surround(value, &self.chained(value, &format!(".replace({DAY}, {})", style.string("$&T00:00:00"))))
    }
}

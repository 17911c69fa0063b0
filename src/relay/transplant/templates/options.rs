//! Carries an option that a fix gives to a call, such as `{ timeZone: "UTC" }`, to calls that have other options or none.

use super::each_and_all;
use super::variables::is_same_operation;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::tree::{NodeId, Syntax};
use crate::relay::transplant::writer::CodeWriter;

impl Transplant<'_> {
    /// For each new option, the ways to give it to the copy's calls of the same method.
    pub(super) fn place_options(&self) -> Vec<Vec<Placement>> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let place = |option: NodeId| {
            let call = after.parent(option).parent;
            let is_option =
                after[option].kind == Syntax::Property && matches!(after[call].kind, Syntax::Method | Syntax::Call);
            if !is_option
                || before.nodes.iter().any(|old| old.kind == Syntax::Property && old.label == after[option].label)
            {
                return None;
            }
            let is_alike = |&own: &NodeId| {
                matches!(copy[own].kind, Syntax::Method | Syntax::Call)
                    && is_same_operation(after.operation(call), copy.operation(own))
            };
            Some(each_and_all(
                (1..copy.nodes.len()).filter(is_alike).filter_map(|own| self.add_option(option, own)).collect(),
            ))
        };
        (1..after.nodes.len()).filter_map(place).collect()
    }

    fn add_option(&self, option: NodeId, call: NodeId) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let mut writer = CodeWriter::new(self, call, self.before.focus, &[option]);
        let (written, position) = (writer.expression(option, 0)?, after.position(after[option].parent));
        let arguments = &copy[call].children;
        let edits = match arguments.get(position).map(|&options| copy.resolved(options)) {
            Some(options) if copy[options].kind == Syntax::Object => {
                self.insert_items(options, copy[options].children.len(), &[written], 0)?
            }
            Some(_) => return None,
            None => {
                let mut items = vec!["undefined".to_owned(); position - arguments.len()];
                items.push(format!("{{ {written} }}"));
                self.insert_items(call, arguments.len(), &items, 0)?
            }
        };
        Some(writer.placement.with(edits))
    }
}

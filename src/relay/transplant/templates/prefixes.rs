//! Carries a mark that the fix puts in front of a result on a condition, as in `n < 0 ? "-$" : "$"`.

use super::each_and_all;
use super::writing::Envelope;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, operator_power, span};
use crate::relay::transplant::values::ValueKind;

impl CodeTree {
    /// The mark, for a choice between a text with it and the same without.
    fn chosen_prefix(&self, choice: NodeId) -> Option<&str> {
        let &[_, marked, plain] = &self[choice].children[..] else { return None };
        let is_choice =
            self[choice].kind == Syntax::Conditional && [marked, plain].iter().all(|&id| self[id].kind == Syntax::Text);
        let mark = self[marked].label.strip_suffix(&self[plain].label).filter(|_| is_choice)?;
        (!mark.is_empty() && !mark.contains(char::is_alphabetic)).then_some(mark)
    }

    /// Whether it joins a text from parts, and is itself no part of one.
    fn is_whole_text(&self, id: NodeId) -> bool {
        let is_joint = |id: NodeId| self.operation(id) == "+" && self.value_kind(id) == Some(ValueKind::Text);
        is_joint(id) && self.varies(id) && !self.ancestors(id).skip(1).any(is_joint)
    }
}

impl Transplant<'_> {
    pub(super) fn place_prefixes(&self) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let is_new = |&id: &NodeId| after.chosen_prefix(id).is_some() && self.fix.is_new_code(id);
        let Some(choice) = (1..after.nodes.len()).find(is_new) else { return Vec::new() };
        let texts: Vec<NodeId> = (1..copy.nodes.len()).filter(|&id| copy.is_whole_text(id)).collect();
        let stand_ins = self.subject_of(choice).map(|subject| self.stand_ins(subject)).unwrap_or_default();
        let mark_all =
            |own: NodeId| each_and_all(texts.iter().filter_map(|&it| self.prefix(choice, own, it)).collect());
        // All the texts first, since the cases may not reach each.
        stand_ins.into_iter().flat_map(|own| mark_all(own).into_iter().rev()).collect()
    }

    /// In a template, the mark goes before the word that has the first hole.
    fn prefix(&self, choice: NodeId, own: NodeId, text: NodeId) -> Option<Placement> {
        let (after, copy, style) = (self.after, self.copy, Style::at(self.copy, text));
        let mut writer = self.writer_for(choice, text, after[self.subject_of(choice)?].symbol, copy.text(own));
        let test = writer.expression(after[choice].children[0], operator_power("??"))?;
        let mark = format!("{test} ? {} : {}", style.string(after.chosen_prefix(choice)?), style.string(""));
        let way = if copy[text].kind == Syntax::Template && self.can_surround(text) {
            let head = copy[text].children[0];
            let at = copy[head].range.start + copy.text(head).rfind(' ').map_or(0, |space| space + 1) as u32;
            self.put(text, span(at, at), format!("${{{mark}}}"))
        } else {
            let power = operator_power("+");
            self.surround_all(&[text], &Envelope::new(format!("({mark}) + "), "", power, power))?
        };
        Some(way.and(writer.placement))
    }
}

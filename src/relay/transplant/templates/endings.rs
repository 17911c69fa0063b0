//! Carries a word's ending that the fix makes depend on a number, as in `minute${n === 1 ? "" : "s"}`.

use super::each_and_all;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, Syntax, operator_power, span};

/// A shorter word is the symbol of a unit, such as `ms`.
const SHORTEST_STEM: usize = 2;

impl Transplant<'_> {
    pub(super) fn vary_endings(&self) -> Vec<Placement> {
        let (after, copy) = (self.after, self.copy);
        let ending_of = |choice: NodeId| {
            let &[test, first, second] = &after[choice].children[..] else { return None };
            let is_words = [first, second].iter().all(|&id| after[id].kind == Syntax::Text);
            let (first, second) = (&*after[first].label, &*after[second].label);
            let ending = second.strip_prefix(first).or(first.strip_prefix(second))?;
            let is_ending = is_words && !ending.is_empty() && ending.chars().all(char::is_alphabetic);
            (after[choice].kind == Syntax::Conditional && is_ending && self.fix.is_new_code(test)).then_some(ending)
        };
        let Some(ending) = (1..after.nodes.len()).find_map(ending_of) else { return Vec::new() };
        let mut ways = each_and_all((1..copy.nodes.len()).filter_map(|text| self.vary_ending(text, ending)).collect());
        // All of them first, since the cases may not reach each word.
        ways.reverse();
        ways
    }

    /// For a text that follows a number and starts with a word with this ending.
    fn vary_ending(&self, text: NodeId, ending: &str) -> Option<Placement> {
        let copy = self.copy;
        let joint = Some(copy[text].parent).filter(|&joint| {
            copy[text].kind == Syntax::Text && copy.operation(joint) == "+" && !copy.is_made_up_text(joint)
        })?;
        let previous = copy[joint].children[copy.position(text).checked_sub(1)?];
        let number = if copy.operation(previous) == "+" { *copy[previous].children.last()? } else { previous };
        let written = copy.text(text);
        let start = written.find(char::is_alphabetic).filter(|&start| written[..start].ends_with(' '))?;
        let word = written[start..].split(|letter: char| !letter.is_alphabetic()).next()?;
        let stem = word.strip_suffix(ending).filter(|stem| stem.len() >= SHORTEST_STEM && copy.varies(number))?;
        let style = Style::at(copy, text);
        let count = self.operand(number, operator_power("==") + 1);
        let choice = format!("{count} === 1 ? {} : {}", style.string(""), style.string(ending));
        let at = copy[text].range.start + (start + stem.len()) as u32;
        let (cut, quote) = (span(at, at + ending.len() as u32), &written[..1]);
        Some(match &written[start + word.len()..] {
            _ if copy.is_template_text(text) || quote == "`" => self.put(text, cut, format!("${{{choice}}}")),
            rest if rest == quote => self.put(text, span(at, cut.end + 1), format!("{quote} + ({choice})")),
            _ => self.put(text, cut, format!("{quote} + ({choice}) + {quote}")),
        })
    }
}

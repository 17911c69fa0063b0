//! A new option and a new label differ as a fix does, but the copies that lack them are not wrong.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Search;
use super::point::mends_evident_fault;
use crate::engine::{Observation, Outcome};
use crate::witness::generate::{leads_to_a_prototype, option_names};

impl Search<'_> {
    /// Why its regressions look like a new option or label, as a clause.
    pub fn novelty(&self) -> Result<Option<String>> {
        let regressions = self.regressions()?;
        let options: Option<BTreeSet<String>> = regressions.iter().map(|seen| self.new_option_in(seen)).collect();
        if let Some(option) = options.and_then(|mut options| options.pop_first()) {
            return Ok(Some(format!("they need the option `{option}`, which the commit adds")));
        }
        let labels: Option<Vec<[&str; 2]>> = regressions.iter().map(|seen| self.new_label_in(seen)).collect();
        let label = labels.and_then(|mut labels| labels.pop());
        Ok(label.map(|[old, new]| format!("they only have the text {new:?} in place of {old:?}")))
    }

    /// An option in the call that only the later version reads.
    pub(super) fn new_option_in(&self, seen: &Observation) -> Option<String> {
        let is_letter = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let is_in = |side: usize, name: &str| self.codes()[side].split(|it| !is_letter(it)).any(|word| word == name);
        let args = &seen.input.args;
        let names = option_names(&args[args.len() - self.generator.optional_in(&seen.input)..]);
        let mut names = names.iter().map(|name| &name[1..]).filter(|name| !leads_to_a_prototype(&(*name).into()));
        names.find(|name| is_in(1, name) && !is_in(0, name)).map(String::from)
    }

    /// The text of the earlier version that gave way to one of the later, if that is all that differs. Where the old
    /// text is still right for other input, as "days" is beside "1 day", it is no mere label.
    fn new_label_in(&self, seen: &Observation) -> Option<[&str; 2]> {
        let shown = |outcome: &Outcome| outcome.value().map(ToString::to_string);
        let (before, after) = shown(&seen.before).zip(shown(&seen.after)).filter(|_| !mends_evident_fault(seen))?;
        let texts = self.generator.changed_texts();
        let is_gone = |old: &&String| {
            let mut lasting = self.results().filter(|other| !other.input.to_json().contains(*old));
            old.contains(char::is_alphabetic)
                && before.contains(*old)
                && !lasting.any(|other| shown(&other.after).is_some_and(|result| result.contains(*old)))
        };
        texts.iter().filter(is_gone).find_map(|old| {
            texts.iter().find(|new| before.replace(old, new) == after).map(|new| [old.as_str(), new.as_str()])
        })
    }
}

//! Starts the slice of inline code: all that it names comes along, apart from its inputs and its own variables.

use super::Unsliceable;
use super::cut::Cutter;
use crate::syntax::InlineCode;
use crate::syntax::outline::NONE;

impl Cutter<'_> {
    pub(super) fn start_inline(&mut self, code: &InlineCode) {
        let (outline, module) = (self.outline, self.cut.module.clone());
        let Some(reading) = code.reading(&module, self.cut.wanted_instance.as_deref()) else {
            self.budget.refusal = Some(Unsliceable::Unmet(
                "the expression uses too many outside variables to be run as a function, or none".into(),
            ));
            return;
        };
        self.cut.instances = code.readings(&module).iter().map(|reading| reading.text.clone()).collect();
        self.cut.instance = Some(reading.text.clone());
        let (parts, substitutes) = (reading.parts(outline), reading.substitutes(&module));
        self.focus_on(parts[0], reading.scope);
        self.cut.receiver =
            self.cut.chain.iter().map(|&id| outline.scope(id).this).find(|&this| this != NONE).unwrap_or(NONE);
        for part in parts {
            self.follow_where(part, |reference| !substitutes.iter().any(|(place, _)| place.contains(reference.range)));
        }
        self.cut.reading = Some(reading.into_owned());
    }
}

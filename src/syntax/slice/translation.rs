//! Stands in for the function with which an application looks up its texts in the user's language.
//! The real one comes from a hook or a plug-in that no slice can start, and code that formats a value still works without.

use super::cut::Cutter;
use crate::syntax::globals::is_translator_name;
use crate::syntax::outline::{BindingKind, Function, Outline, Reference, Usage};

/// Gives the values that are to be put in, and the last part of the key: "3 20 remaining".
pub(super) const STAND_IN: &str = "((key,values)=>[...Object.values(typeof values==\"number\"?[values]:\
    typeof values==\"object\"&&(values?.values??values)||[]),String(key).split(/[.:]/).pop()].join(\" \"))";

/// Whether a reference calls one, as `t("size")`, `i18n.t("size")` and `this.$t("size")` do.
pub(crate) fn is_translator(outline: &Outline, call: &Reference) -> bool {
    let callee = if call.depth == 0 { outline.binding(call.binding).name } else { call.last };
    call.usage == Usage::Call && is_translator_name(outline.name(callee))
}

impl Cutter<'_> {
    /// A minifier calls anything `t`, and a helper of the file's own can simply come along.
    pub(super) fn needs_translation(&self, call: &Reference) -> bool {
        let outline = self.outline;
        let is_own_helper = || {
            let mut values = outline.changes(call.binding).filter_map(|write| outline.units.get(write.unit as usize));
            matches!(outline.binding(call.binding).kind, BindingKind::Function(_))
                || call.depth == 0 && values.any(|unit| outline.function_with_range(unit.value).is_some())
        };
        is_translator(outline, call) && !self.cut.module.is_generated() && self.takes_a_key(call) && !is_own_helper()
    }

    /// The index of a later parameter through which a function is handed one, as in `formatDuration(seconds, t)`.
    pub(super) fn translator_parameter(&self, function: &Function) -> Option<usize> {
        let outline = self.outline;
        let params = outline.params_of(function).iter().enumerate().skip(1);
        let mut named = params.filter(|(_, param)| {
            outline.bindings.get(param.binding as usize).is_some_and(|it| is_translator_name(outline.name(it.name)))
        });
        let (index, param) = named.next().filter(|(_, param)| !param.is_optional)?;
        outline.uses(param.binding).any(|call| self.needs_translation(call)).then_some(index)
    }

    fn takes_a_key(&self, call: &Reference) -> bool {
        let arguments = self.text[call.chain_end as usize..].strip_prefix('(').unwrap_or_default();
        arguments.trim_start().starts_with(['"', '\'', '`'])
    }
}

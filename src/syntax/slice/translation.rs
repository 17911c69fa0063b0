//! The functions with which applications look up their texts in the user's language.

use crate::syntax::outline::{Outline, Reference, Usage};

const NAMES: [&str; 9] = ["t", "$t", "tc", "$tc", "$_", "__", "translate", "gettext", "i18n"];

/// Whether a reference calls one, as `t("size")`, `i18n.t("size")` and `this.$t("size")` do.
pub(crate) fn is_translator(outline: &Outline, call: &Reference) -> bool {
    let callee = if call.depth == 0 { outline.binding(call.binding).name } else { call.last };
    call.usage == Usage::Call && NAMES.contains(&outline.name(callee))
}

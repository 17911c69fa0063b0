//! Tells, from its outline, a function of texts, numbers, dates and lists from one of an application's own objects.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::outline::{Function, Param, Reference, Usage};
use crate::syntax::{Module, is_array_member, is_number_member, is_string_member};

/// Whether it gives a result at once, and needs no object or callback for that.
pub fn is_plain(module: &Module, function: &Function) -> bool {
    let mut needed = module.outline.params_of(function).iter().filter(|param| !param.is_optional);
    !function.returned.is_empty()
        && !module.text[function.range.indexes()].contains("await ")
        && needed.all(|param| takes_plain_values(module, function, param))
}

fn takes_plain_values(module: &Module, function: &Function, param: &Param) -> bool {
    let outline = &module.outline;
    let is_plain_use = |usage: &Reference| match outline.name(usage.first) {
        "" => usage.depth > 0 || !matches!(usage.usage, Usage::Call | Usage::New),
        member => is_built_in_member(member),
    };
    let is_pattern_of_fields = module.text[param.range.indexes()].starts_with('{');
    let mut uses = outline.references_in(function.range).filter(|usage| usage.binding == param.binding);
    !is_pattern_of_fields && uses.all(is_plain_use)
}

fn is_built_in_member(name: &str) -> bool {
    static OF_A_DATE: LazyLock<Regex> = LazyLock::new(|| {
        let parts = "FullYear|Month|Date|Day|Hours|Minutes|Seconds|Milliseconds|Time|TimezoneOffset";
        Regex::new(&format!("^([gs]et(UTC)?({parts})|to[A-Za-z]*String|valueOf)$")).expect("a valid pattern")
    });
    name == "length"
        || is_string_member(name)
        || is_array_member(name)
        || is_number_member(name)
        || OF_A_DATE.is_match(name)
}

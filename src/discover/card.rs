//! What a search needs to know of some code before it is cut. It is plain data, so that the index can keep it.

use serde::{Deserialize, Serialize};

use super::fit::{CallShape, InlineInputs};
use crate::syntax::outline::Kinds;
use crate::syntax::{Module, Target, does_work};

#[derive(Clone, Copy)]
pub struct Card<'a> {
    pub tokens: &'a [u16],
    pub is_generated: bool,
    pub form: &'a CardForm,
}

#[derive(Serialize, Deserialize)]
pub enum CardForm {
    Function {
        /// Empty in a generated file, which has the names of many packages and a minifier's.
        name: String,
        shape: CallShape,
        is_class: bool,
        returns_this: bool,
        is_made_by_factory: bool,
    },
    Inline {
        name: String,
        /// The kinds of value that it may give.
        gives: Kinds,
        is_lone_expression: bool,
        is_one_call: bool,
    },
}

impl CardForm {
    /// Inline code has one only if it works something out.
    pub fn of(module: &Module, target: &Target) -> Option<CardForm> {
        let is_written = !module.is_generated();
        let name = || if is_written { module.name(target) } else { String::new() };
        Some(match target {
            Target::Function(id) => CardForm::Function {
                name: name(),
                shape: CallShape::of(&module.outline, *id, !is_written),
                is_class: module.is_class(target),
                returns_this: module.returns_this(target),
                is_made_by_factory: is_written && module.is_made_by_factory(target),
            },
            Target::Inline(code) if does_work(module.tokens(target)) => CardForm::Inline {
                name: name(),
                gives: code.gives(),
                is_lone_expression: code.is_lone_expression(),
                is_one_call: code.is_one_call(module),
            },
            _ => return None,
        })
    }

    pub fn is_inline(&self) -> bool {
        matches!(self, CardForm::Inline { .. })
    }
}

impl<'a> Card<'a> {
    pub fn of(module: &'a Module, target: &'a Target, form: &'a CardForm) -> Card<'a> {
        Card { tokens: module.tokens(target), is_generated: module.is_generated(), form }
    }
}

/// The target with its form. Inline code that starts at one place may lead to several values, and a witness may have a use
/// for any of them, so it comes again for each shorter one.
pub fn variants_of(module: &Module, target: Target) -> impl Iterator<Item = (Target, CardForm)> {
    let shorter = |target: &Target| match target {
        Target::Inline(code) => Some(Target::Inline(code.without_longest(&module.outline)?.into())),
        _ => None,
    };
    let with_form = |target| CardForm::of(module, &target).map(|form| (target, form));
    std::iter::successors(Some(target), shorter).filter_map(with_form)
}

/// The inputs of each way to read inline code. They cost more to find than all of a card.
pub fn inputs_of(module: &Module, target: &Target) -> Vec<InlineInputs> {
    let Target::Inline(code) = target else { return Vec::new() };
    code.readings(module).iter().map(|reading| InlineInputs::of(&reading.inputs, module)).collect()
}

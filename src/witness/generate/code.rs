//! Reads from the code of a function's versions what its inputs look like, and what they can be made of.

use std::collections::BTreeSet;

use deno_ast::swc::ecma_visit::VisitWith;

use super::literals::{self, Literal};
use super::pattern::Pattern;
use super::shape::Parameters;
use super::usage::{self, Callable, Guard, Helpers};
use super::values::Material;
use super::{declared, scenes, stock};
use crate::syntax::{Candidate, Project};

/// In a pattern with fewer, chance soon takes each.
const MANY_CHOICES: usize = 8;

/// The checks of arguments that the first version has, and those that the last one adds.
pub struct Guards {
    pub old: Vec<Guard>,
    pub new: Vec<Guard>,
}

/// What the code of the versions says about their inputs.
pub struct Read {
    pub parameters: Parameters,
    pub material: Material,
    pub guards: Guards,
    /// How many parameters the first version has, and needs.
    pub first_count: usize,
    pub first_required: usize,
}

pub fn read(versions: &[(&Project, &Candidate)], codes: &[String]) -> Read {
    let (mut guards, mut first_count, mut first_required) = (Vec::new(), None, None);
    let (mut parameters, mut material, mut literals) = (Parameters::default(), Material::default(), Vec::new());
    for ((project, candidate), code) in versions.iter().zip(codes) {
        let program = literals::parse_slice(code);
        let mut helpers = Helpers::default();
        program.iter().for_each(|program| program.visit_with(&mut helpers));
        let mut own = program.as_ref().map(literals::literals_of).unwrap_or_default();
        // The name of a function that is a property is no input to it.
        own.remove(&Literal::Key(candidate.name()));
        literals.push(own);
        if let Some(function) = literals::parse_expression(&candidate.expression()).as_ref().and_then(Callable::of) {
            guards.push(usage::infer(&function, &helpers, &mut parameters));
            declared::declare(project, candidate, &function.params, &mut parameters);
        }
        first_count.get_or_insert(parameters.shapes.len());
        first_required.get_or_insert(parameters.required());
    }
    let mut guards = Guards { new: guards.pop().unwrap_or_default(), old: guards.pop().unwrap_or_default() };
    for old in &guards.old {
        if let Some(index) = guards.new.iter().position(|guard| guard == old) {
            guards.new.swap_remove(index);
        }
    }
    for (index, parameter) in parameters.shapes.iter_mut().enumerate() {
        // Where code writes to computed keys, a path is one of keys.
        if stock::words_of(&parameter.name).contains(&"path".into()) && scenes::effects::writes_to_keys(codes) {
            parameter.name = "property".into();
        }
        let is_options = stock::is_options(&parameter.name) || parameter.is_optional;
        parameter.is_optional |= is_options && index > 0;
        // Of anything but options, `length` is the built-in one.
        parameter.fields.retain(|name, _| name != "length" || is_options);
        parameter.fields.values_mut().for_each(|field| field.is_optional |= is_options);
        parameter.each(&mut |shape| stock::sort_for(&shape.name).into_iter().for_each(|sort| shape.note_name(sort)));
    }
    for literal in literals.iter().flatten().collect::<BTreeSet<_>>() {
        let is_changed = !literals.iter().all(|own| own.contains(literal));
        match literal {
            Literal::Text(text) => material.texts.add(text.clone(), is_changed),
            Literal::Key(name) => material.keys.add(name.clone(), is_changed),
            Literal::Number(bits) => material.numbers.add(f64::from_bits(*bits), is_changed),
            Literal::Pattern(source) => {
                Pattern::parse(source).into_iter().for_each(|pattern| material.patterns.add(pattern, is_changed))
            }
        }
    }
    for choice in changed_choices(&literals) {
        material.patterns.changed.extend(Pattern::parse(choice));
    }
    let [first_count, first_required] = [first_count, first_required].map(Option::unwrap_or_default);
    Read { parameters, material, guards, first_count, first_required }
}

/// The choices in patterns that only one version has. A sample of a long pattern seldom takes the one that changed.
fn changed_choices(versions: &[BTreeSet<Literal>]) -> Vec<&str> {
    fn choices(literals: &BTreeSet<Literal>) -> BTreeSet<&str> {
        let sources =
            literals.iter().filter_map(|it| if let Literal::Pattern(source) = it { Some(source) } else { None });
        sources
            .filter(|source| source.matches('|').count() >= MANY_CHOICES)
            .flat_map(|source| source.split('|'))
            .collect()
    }
    let [first, .., last] = versions else { return Vec::new() };
    choices(first).symmetric_difference(&choices(last)).copied().collect()
}

//! Infers the shapes of parameters from what the code does with them, following them into helpers.

mod callable;
mod calls;
mod operations;
mod places;

use deno_ast::swc::ast::Expr;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::VisitWith;
use rustc_hash::{FxHashMap, FxHashSet};

pub use callable::{Callable, Helpers};

use super::shape::{Fit, Parameters, Shape, Sort};

/// A parameter's index, then fields by name and items as `None`.
type ArgumentPath = (usize, Vec<Option<String>>);

/// A check of the parameter at some index, with the worst fit that it can catch.
pub type Guard = (usize, Fit);

/// Returns the function's guards.
pub fn infer(function: &Callable, helpers: &Helpers, parameters: &mut Parameters) -> Vec<Guard> {
    let (names, spreads, entered, guards) = Default::default();
    let mut flow = Flow { parameters, helpers, names, spreads, entered, guards, depth: 0 };
    for (index, param) in function.params.iter().enumerate() {
        flow.parameters.at_mut(index);
        match param.as_rest() {
            Some(rest) => {
                flow.parameters.has_rest = index + 1 == flow.parameters.shapes.len();
                flow.parameters.at_mut(index).name =
                    rest.arg.as_ident().map(|name| name.sym.to_string()).unwrap_or_default();
            }
            None => {
                flow.parameters.at_mut(index).is_optional = false;
                flow.bind(param, Some((index, Vec::new())));
            }
        }
    }
    function.body.visit_with(&mut flow);
    flow.guards
}

struct Flow<'a> {
    parameters: &'a mut Parameters,
    helpers: &'a Helpers,
    names: FxHashMap<Atom, ArgumentPath>,
    /// The variables that hold the letters or items of something.
    spreads: FxHashSet<Atom>,
    entered: FxHashSet<(Atom, Vec<Option<ArgumentPath>>)>,
    guards: Vec<Guard>,
    depth: usize,
}

impl Flow<'_> {
    fn shape(&mut self, (index, steps): &ArgumentPath) -> &mut Shape {
        steps.iter().fold(self.parameters.at_mut(*index), |shape, step| match step {
            Some(name) => shape.field_mut(name),
            None => shape.item_mut(),
        })
    }

    fn note(&mut self, expression: &Expr, sorts: &[Sort], weight: u32) {
        if let Some(place) = self.place(expression) {
            sorts.iter().for_each(|sort| self.shape(&place).note(*sort, weight));
        }
    }

    fn guard(&mut self, checked: &Expr, catches: Fit) {
        let Some(place) = self.place(checked) else { return };
        self.guards.push((place.0, catches));
        if catches == Fit::Wrong {
            self.shape(&place).is_tested_for_type = true;
        }
    }
}

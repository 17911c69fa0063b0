//! Tells a change of logic from one that only puts another label, colour, limit or number of digits in place.

use deno_ast::swc::ast::{Number, Str, TplElement};
use deno_ast::swc::common::EqIgnoreSpan;
use deno_ast::swc::ecma_visit::{VisitMut, VisitMutWith};

use crate::syntax::{self, Language};

/// Whether two slices are the same but for their strings and numbers. A regular expression is logic.
pub fn are_all_that_differs(slices: &[String; 2]) -> bool {
    let without_constants = |slice: &String| {
        // A slice is the body of a function.
        let mut program = syntax::parse(&format!("function slice(){{{slice}\n}}"), Language::default()).ok()?;
        program.visit_mut_with(&mut ConstantEraser);
        Some(program)
    };
    syntax::with_parser_stack(|| match slices.each_ref().map(without_constants) {
        [Some(before), Some(after)] => before.eq_ignore_span(&after),
        _ => true,
    })
}

struct ConstantEraser;

impl VisitMut for ConstantEraser {
    fn visit_mut_str(&mut self, text: &mut Str) {
        *text = Str::from("");
    }

    fn visit_mut_number(&mut self, number: &mut Number) {
        *number = Number::from(0.0);
    }

    fn visit_mut_tpl_element(&mut self, text: &mut TplElement) {
        (text.cooked, text.raw) = (None, "".into());
    }
}

//! Reads the long texts that a commit's tests build, such as `" ".repeat(50000) + "x"`.

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use crate::witness::generate::literals::{constant, parse_typescript};
use crate::witness::generate::pattern::GrowingText;

/// A test that repeats something less often is not about speed. For a pattern that explodes, this many are enough.
const FEWEST_REPETITIONS: u64 = 20;

/// Those that a test file has, and its earlier version lacks.
pub fn growing_texts_added(earlier: &str, text: &str) -> Vec<GrowingText> {
    let read = |code: &str| {
        let mut found = LongTexts::default();
        if code.contains(".repeat(") || code.contains(".join(") {
            parse_typescript(code).iter().for_each(|program| program.visit_with(&mut found));
        }
        found.0
    };
    let known = read(earlier);
    read(text).into_iter().filter(|text| !known.contains(text)).collect()
}

#[derive(Default)]
struct LongTexts(Vec<GrowingText>);

impl Visit for LongTexts {
    fn visit_expr(&mut self, expression: &Expr) {
        let mut text = GrowingText::default();
        if append(expression, &mut text).is_none() || text[1].is_empty() {
            return expression.visit_children_with(self);
        }
        // It may be in a variable, and get its ends elsewhere.
        let with_ends = (text[0].is_empty() && text[2].is_empty()).then(|| ["x".into(), text[1].clone(), "x".into()]);
        self.0.push(text);
        self.0.extend(with_ends);
    }
}

/// Of several repeated parts, the first grows. Fails for anything but a constant text.
fn append(expression: &Expr, text: &mut GrowingText) -> Option<()> {
    let open_end = |text: &GrowingText| if text[1].is_empty() { 0 } else { 2 };
    match expression.unwrap_parens() {
        Expr::Bin(BinExpr { op: BinaryOp::Add, left, right, .. }) => {
            append(left, text)?;
            append(right, text)?;
        }
        Expr::Tpl(template) => {
            for (index, part) in template.quasis.iter().enumerate() {
                text[open_end(text)] += part.cooked.as_ref()?.as_atom()?.as_str();
                template.exprs.get(index).map_or(Some(()), |inner| append(inner, text))?;
            }
        }
        Expr::Call(call) => {
            let (part, count) = repetition(call)?;
            match constant(count, &|_| None).and_then(|count| count.as_u64()) {
                Some(count @ ..FEWEST_REPETITIONS) => text[open_end(text)] += &*part.repeat(count as usize),
                _ => text[open_end(text).max(1)] += &*part,
            }
        }
        Expr::Lit(Lit::Str(part)) => text[open_end(text)] += part.value.as_atom()?.as_str(),
        _ => return None,
    }
    Some(())
}

/// The part and the count in `part.repeat(count)` and `Array(count).join(part)`.
fn repetition(call: &CallExpr) -> Option<(String, &Expr)> {
    let (member, argument) = (call.callee.as_expr()?.as_member()?, &*call.args.first()?.expr);
    let (part, count) = match (&*member.prop.as_ident()?.sym, member.obj.unwrap_parens()) {
        ("repeat", part) => (part, argument),
        ("join", Expr::Call(CallExpr { args, .. }) | Expr::New(NewExpr { args: Some(args), .. })) => {
            (argument, &*args.first().filter(|count| matches!(*count.expr, Expr::Lit(Lit::Num(_))))?.expr)
        }
        _ => return None,
    };
    Some((constant(part, &|_| None)?.as_str()?.to_owned(), count))
}

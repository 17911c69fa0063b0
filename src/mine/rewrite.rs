//! What the code of a change says that its results cannot: whether it mends logic, or makes another choice.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use deno_ast::swc::ast::{CallExpr, Ident, IdentName, Number, Program, Str, TplElement};
use deno_ast::swc::common::EqIgnoreSpan;
use deno_ast::swc::ecma_visit::{Visit, VisitMut, VisitMutWith, VisitWith};
use regex::Regex;
use serde_json::Value;

use crate::engine::value;
use crate::syntax::with_parser_stack;
use crate::witness::generate::{Literal, literals_of, parse_slice};

/// Shorter runs of letters and digits are mostly the ranges and escapes of a pattern.
const SHORTEST_WORD: usize = 3;

/// Each pair is for the function with its helpers, before and after.
pub struct Rewrite<'a> {
    codes: &'a [String; 2],
    literals: [BTreeSet<Literal>; 2],
    steps: [Steps; 2],
    /// More differs than strings and numbers. A regular expression is logic.
    pub changes_logic: bool,
}

impl<'a> Rewrite<'a> {
    pub fn of(codes: &'a [String; 2]) -> Rewrite<'a> {
        with_parser_stack(|| {
            let programs = codes.each_ref().map(|code| parse_slice(code));
            let literals = programs.each_ref().map(|program| program.as_ref().map(literals_of).unwrap_or_default());
            let steps = programs.each_ref().map(|program| program.as_ref().map(Steps::of).unwrap_or_default());
            let [before, after] = programs.map(|program| program.map(without_constants));
            let changes_logic = before.zip(after).is_some_and(|(before, after)| !before.eq_ignore_span(&after));
            Rewrite { codes, literals, steps, changes_logic }
        })
    }

    pub fn adds_a_check_of_types(&self) -> bool {
        static CHECK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(typeof|instanceof|isArray)\b"));
        self.adds(&CHECK)
    }

    pub fn adds_care_for_signs(&self) -> bool {
        static CARE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w) ][<>]=? ?[01]\b|\b(abs|max|sign|trunc)\(| % "));
        self.adds(&CARE)
    }

    fn adds(&self, code: &Regex) -> bool {
        let [before, after] = self.codes.each_ref().map(|version| code.find_iter(version).count());
        after > before
    }

    /// Whether a call is gone and nothing is new, as when a text was escaped here and by its caller too.
    pub fn only_drops_a_step(&self) -> bool {
        let [before, after] = &self.steps;
        after.calls < before.calls
            && after.names.is_subset(&before.names)
            && self.literals[1].is_subset(&self.literals[0])
    }

    /// Whether the old code spells out this result, as in `return Infinity`.
    pub fn once_spelled_out(&self, result: &Value) -> bool {
        let names = |name: &str| self.steps[0].names.contains(name);
        match (result.as_str(), value::tag(result)) {
            (Some(text), _) => self.literals[0].contains(&Literal::Text(text.into())),
            (_, Some("NaN")) => names("NaN"),
            (_, Some("Infinity" | "-Infinity")) => names("Infinity"),
            _ => false,
        }
    }

    /// Whether the result is just a label or a limit that comes with the change, such as "Free" or 400.
    pub fn brings_in(&self, result: &Value) -> bool {
        let is_label = |text: &str| text.chars().all(|letter| letter.is_alphabetic() || letter == ' ');
        let literal = match (result.as_str(), result.as_f64()) {
            (Some(text), _) if is_label(text) => Literal::Text(text.into()),
            (_, Some(number)) if number.abs() > 1.0 => Literal::Number(number.to_bits()),
            _ => return false,
        };
        self.literals[1].contains(&literal) && !self.literals[0].contains(&literal)
    }

    /// Whether one version's strings and patterns have a word that the other's lack, such as "webp" or "169".
    pub fn changes_vocabulary(&self) -> bool {
        words_in(&self.literals[0]) != words_in(&self.literals[1])
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("a valid pattern")
}

fn words_in(literals: &BTreeSet<Literal>) -> BTreeSet<&str> {
    let texts = literals.iter().filter_map(|literal| match literal {
        Literal::Text(text) | Literal::Pattern(text) => Some(text),
        _ => None,
    });
    let words = texts.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
    words.filter(|word| word.len() >= SHORTEST_WORD).collect()
}

#[derive(Default)]
struct Steps {
    calls: usize,
    names: BTreeSet<String>,
}

impl Steps {
    fn of(program: &Program) -> Steps {
        let mut steps = Steps::default();
        program.visit_with(&mut steps);
        steps
    }
}

impl Visit for Steps {
    fn visit_call_expr(&mut self, call: &CallExpr) {
        self.calls += 1;
        call.visit_children_with(self);
    }

    fn visit_ident(&mut self, name: &Ident) {
        self.names.insert(name.sym.to_string());
    }

    fn visit_ident_name(&mut self, name: &IdentName) {
        self.names.insert(name.sym.to_string());
    }
}

fn without_constants(mut program: Program) -> Program {
    program.visit_mut_with(&mut ConstantEraser);
    program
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

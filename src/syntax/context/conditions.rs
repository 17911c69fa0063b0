//! The conditions on its inputs under which inline code runs. A test of anything else is taken to let every input by.

use std::iter::repeat;
use std::sync::LazyLock;

use regex::Regex;

use super::enclosures::{self, tokens_of};
use super::{Test, is_in_name, markup, statement_around};
use crate::syntax::globals::{Global, classify};
use crate::syntax::outline::{Id, NONE, ROOT, Range, Unit, UnitKind};
use crate::syntax::{Candidate, Module, Reading};

/// How many constants may be defined by each other. They may also be so in a circle.
const DEEPEST_CONSTANT: u8 = 4;

const KEYWORDS: [&str; 6] = ["typeof", "instanceof", "null", "undefined", "true", "false"];

#[derive(Clone)]
pub struct Condition {
    /// An expression that is true where the code runs. `$inputs` is the list of its inputs.
    pub code: String,
    /// How many of the inputs it needs.
    pub inputs: usize,
}

struct ConditionReader<'a> {
    module: &'a Module,
    reading: &'a Reading,
    /// The offsets of the code's first part, and of its last.
    start: u32,
    last: Range,
}

impl Candidate {
    /// Those of `if`, `?:`, `&&`, `||`, early exits, `v-if` and `{#if}`. A function has none.
    pub fn conditions(&self) -> Vec<Condition> {
        let Some(reading) = self.reading() else { return Vec::new() };
        let parts = reading.parts(&self.module.outline);
        let (start, last) = (parts[0].start, parts[parts.len() - 1]);
        let reader = ConditionReader { module: &self.module, reading: &reading, start, last };
        let tests = [reader.of_statements(), reader.of_expressions()].concat();
        let written = tests.into_iter().map(|(at, test)| (Range { start: at, end: last.start }, test));
        let shown = markup::tests_around(&self.module, last.start as usize);
        let all = written.chain(shown.into_iter().map(|test| (Range { start, end: start }, test)));
        let each = all.flat_map(|(place, test)| parts_of(test).into_iter().zip(repeat(place)));
        each.filter_map(|(test, place)| reader.condition(test, place)).collect()
    }
}

impl<'a> ConditionReader<'a> {
    /// Each with the offset at which it is tested.
    fn of_statements(&self) -> Vec<(u32, Test<'a>)> {
        let (outline, code) = (&self.module.outline, self.module.code());
        let function = outline.function_around(self.reading.scope);
        let blocks: Vec<Id> = outline.scopes_from(self.reading.scope).collect();
        let earlier = outline.units.iter().take_while(|unit| unit.range.start < self.last.start);
        let in_reach = earlier.filter(|unit| unit.kind == UnitKind::Compound && blocks.contains(&unit.scope));
        let test_of = |unit: &Unit| {
            code[unit.range.indexes()].strip_prefix("if").filter(|rest| !rest.starts_with(is_in_name))?;
            let later = outline.scopes.partition_point(|scope| scope.range.start < unit.range.start + 2);
            let mut inner = (later as Id..).zip(&outline.scopes[later..]);
            let (id, branch) = inner.find(|(_, scope)| scope.parent == unit.scope && scope.function == NONE)?;
            let test = code.get(unit.range.start as usize + 2..branch.range.start as usize)?;
            let is_exit_before = || {
                outline.function_around(unit.scope) == function
                    && self.always_leaves(id)
                    && !code[unit.range.end as usize..self.last.start as usize].contains("case ")
            };
            let applies = match unit.range.contains(self.last) {
                true => branch.range.start <= self.last.start,
                false => is_exit_before(),
            };
            applies.then_some((unit.range.start, (test, branch.range.contains(self.last))))
        };
        in_reach.filter_map(test_of).collect()
    }

    /// Whether a block ends with `return`, `throw`, `continue` or `break`.
    fn always_leaves(&self, block: Id) -> bool {
        let (outline, code) = (&self.module.outline, self.module.code());
        let last = outline.units.iter().rfind(|unit| unit.scope == block);
        let starts_with_exit = |unit: &Unit| {
            tokens_of(&code[unit.range.indexes()]).next().is_some_and(|first| matches!(first.text, "return" | "throw"))
        };
        let range = outline.scope(block).range;
        let rest = &code[last.map_or(range.start, |unit| unit.range.end) as usize..range.end as usize];
        last.is_some_and(starts_with_exit) || tokens_of(rest).any(|token| matches!(token.text, "continue" | "break"))
    }

    fn of_expressions(&self) -> Vec<(u32, Test<'a>)> {
        let Some(statement) = statement_around(&self.module.outline, self.last) else { return Vec::new() };
        let open = enclosures::between(self.module, statement.range.start as usize, self.last.start as usize);
        open.iter().flat_map(|it| it.tests().map(|test| (it.start as u32, test))).collect()
    }

    /// `place` starts with the test. It is empty for one in markup.
    fn condition(&self, (test, holds): Test, place: Range) -> Option<Condition> {
        let mut inputs = 0;
        let code = self.in_terms_of_inputs(test, place, DEEPEST_CONSTANT, &mut inputs)?;
        (inputs > 0).then(|| Condition { code: format!("{}({code})", if holds { "" } else { "!" }), inputs })
    }

    /// `None` if it names more than inputs, constants and built-ins. `needed` is raised to the inputs that it names.
    fn in_terms_of_inputs(&self, expression: &str, place: Range, depth: u8, needed: &mut usize) -> Option<String> {
        let expression = plain(expression);
        let (mut code, mut copied) = (String::new(), 0);
        for token in tokens_of(&expression) {
            let is_name = token.text.starts_with(|first: char| is_in_name(first) && !first.is_ascii_digit());
            let is_property = expression[..token.start].trim_end().ends_with('.');
            if token.text == "`" {
                return None;
            }
            if token.start < copied || !is_name || is_property || KEYWORDS.contains(&token.text) {
                continue;
            }
            code += &expression[copied..token.start];
            if let Some((index, length)) = self.input_at_start(&expression[token.start..], place.start) {
                code += &*format!("$inputs[{index}]");
                (copied, *needed) = (token.start + length, (index + 1).max(*needed));
                continue;
            }
            copied = token.end;
            match self.constant(token.text, place) {
                Some(value) => {
                    let text = &self.module.code()[value.indexes()];
                    let value = self.in_terms_of_inputs(text, value, depth.checked_sub(1)?, needed)?;
                    code += &*format!("({value})");
                }
                None if classify(token.text) == Global::Supplied && token.text != "Date" => code += token.text,
                None => return None,
            }
        }
        Some(code + &expression[copied..] + "\n")
    }

    /// The index and length of the input that a text starts with, if it has the same value at `offset` as in the code.
    fn input_at_start(&self, text: &str, offset: u32) -> Option<(usize, usize)> {
        let outline = &self.module.outline;
        let between = Range { start: offset.min(self.start), end: offset.max(self.start) };
        self.reading.inputs.iter().enumerate().find_map(|(index, input)| {
            let rest = text.strip_prefix(&plain(&input.text)).filter(|rest| !rest.starts_with(is_in_name))?;
            let is_steady = outline.references_in(input.places[0]).all(|name| {
                let mut writes = outline.changes(name.binding).filter(|change| change.writes());
                // An assignment takes effect after the code that gives its value.
                let is_own = |unit: Id| outline.units.get(unit as usize).is_some_and(|it| it.value.contains(self.last));
                !writes.any(|write| between.overlaps(write.range) && !is_own(write.unit))
                    && outline.binding(name.binding).home.start <= offset
            });
            is_steady.then_some((index, text.len() - rest.len()))
        })
    }

    /// The value of the `const` that a name means at its first mention in some code, or else at the top level.
    fn constant(&self, name: &str, place: Range) -> Option<Range> {
        let outline = &self.module.outline;
        let name = outline.name_id(name)?;
        let mentioned = outline.references_in(place).map(|it| it.binding).find(|&it| outline.binding(it).name == name);
        let at_top = || outline.bindings.iter().position(|it| it.name == name && it.scope == ROOT).map(|it| it as Id);
        let declaration = outline.changes(mentioned.or_else(at_top)?).find(|change| change.writes())?;
        let unit = outline.units.get(declaration.unit as usize)?;
        (unit.kind == UnitKind::Declarator("const") && unit.holder == declaration.range.start).then_some(unit.value)
    }
}

/// One spelling for `a.b`, `a?.b` and `a!.b`.
pub(super) fn plain(code: &str) -> String {
    static ACCESS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[?!](\.[\w$])").expect("a valid pattern"));
    ACCESS.replace_all(code, "$1").into_owned()
}

/// The smallest tests that follow from one: `a` and not `b`, from `a && !(b || c)`.
fn parts_of((test, holds): Test) -> Vec<Test> {
    let (test, mut depth, mut outermost) = (test.trim(), 0, Vec::new());
    for token in tokens_of(test) {
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        outermost.extend(Some(token).filter(|_| depth == 0));
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
    }
    let texts: Vec<&str> = outermost.iter().map(|token| token.text).collect();
    let (joiner, looser) = if holds { ("&&", &["||", "?", "??"][..]) } else { ("||", &["?"][..]) };
    let join = outermost.iter().find(|token| token.text == joiner && !looser.iter().any(|it| texts.contains(it)));
    match (&texts[..], join) {
        (["(", ")"], _) => parts_of((&test[outermost[0].end..outermost[1].start], holds)),
        (["!", "(", ")"], _) => parts_of((&test[outermost[0].end..], !holds)),
        (_, Some(join)) => [parts_of((&test[..join.start], holds)), parts_of((&test[join.end..], holds))].concat(),
        _ => vec![(test, holds)],
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// Those of the cut in some code.
    fn conditions(path: &str, code: &str) -> String {
        let module = Arc::new(Module::parse(path, code.into()).unwrap());
        let start = code.find("t.name.slice").unwrap() as u32;
        let target = module.inlines().find(|target| module.range(target).start == start).unwrap();
        let all = Candidate::new(&module, target).conditions();
        all.iter().flat_map(|it| it.code.split_whitespace()).collect::<String>().replace("$inputs[0]", "$")
    }

    #[test]
    fn each_form_of_condition_is_read() {
        for (code, expected) in [
            ("if (open && t.name.length > 9) { log(CUT) }", "($.length>9)"),
            ("if (t.name.length <= 9) {} else log(CUT)", "!($.length<=9)"),
            ("if (!t || /[(']/.test(t.name)) throw 1; log(CUT)", "!(/[(']/.test($))"),
            ("for (t of all) { if (!t.name) { log(1); continue } log(CUT) }", "!(!$)"),
            ("if (!t.name) log(1); log(CUT)", ""),
            ("const most = 9, long = t.name.length > most; log(long && !all ? CUT : 0)", "(($.length>(9)))"),
            ("log(t.name === 'a' ? 1 : t?.name ? `it's ${CUT}` : 2)", "!($==='a')($)"),
            ("return t.name ? <p a='1'>Note: it's {x ? 1 : 2} {CUT}</p> : null", "($)"),
            ("log(t.name && 1, CUT)", ""),
            ("if (t.name.length < 9) { t.name = next(); log(CUT) }", ""),
            ("const most = 9; if (t.name.length > most) { const most = 2; log(CUT) }", "($.length>(9))"),
            ("if (t.name.length > limit()) log(CUT)", ""),
        ] {
            let function = format!("function f(t, open) {{ {} }}", code.replace("CUT", "t.name.slice(0, 8)"));
            assert_eq!(conditions("a.jsx", &function), expected, "{code}");
        }
        let svelte = "<script>export let t;</script>{#if t.name.length > 9 && !open}{t.name.slice(0, 8)}{/if}";
        assert_eq!(conditions("a.svelte", svelte), "($.length>9)");
    }
}

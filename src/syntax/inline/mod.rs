//! Code that does a utility's work without a function of its own: an expression, text with expressions in it, or a run
//! of statements. Each is read as a function of the variables that it takes from the code around it.

mod marks;
mod mentions;
mod reading;
mod runs;
mod subject;
mod unseen;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use oxc_ast::ast::BinaryOperator;

use super::outline::{Id, Inline, Kinds, NONE, Outline, Range, Reference, TextPart, kinds};
use super::walk::{SyntaxToken, binary_token};
use super::{Candidate, Module, Target};
pub use mentions::Variable;
pub use reading::Reading;
use runs::RunFinder;

/// A shorter expression is too little to call a copy.
const SHORTEST_EXPRESSION: usize = 16;

/// The value that inline code computes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Expression(Range),
    Text(Vec<TextPart>),
    /// What the variable that is mentioned here holds after the last statement.
    Variable(Range),
    /// What the statements return.
    Returns,
}

/// A value with the statements that lead up to it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    /// Units, in order. Other code may stand between them.
    statements: Vec<Id>,
    ending: Ending,
    scope: Id,
    label: Id,
    /// The tokens of an expression that it ends with.
    tokens: Range,
    /// It ends with a chain of built-in methods.
    is_chain: bool,
    gives: Kinds,
}

/// All the inline code that starts at one position, since that is how people and records name it.
#[derive(Debug)]
pub struct InlineCode {
    /// From that position to the end of the longest.
    pub range: Range,
    /// The longest first.
    excerpts: Vec<Excerpt>,
    /// Those of the longest, unless they are one run of the outline's.
    tokens: Vec<u16>,
    readings: OnceLock<Vec<Reading>>,
}

impl PartialEq for InlineCode {
    fn eq(&self, other: &InlineCode) -> bool {
        self.range.start == other.range.start
    }
}

impl Eq for InlineCode {}

impl Ending {
    /// The expressions that it is made of.
    fn parts(&self) -> Vec<Range> {
        match self {
            Ending::Expression(range) => vec![*range],
            Ending::Text(parts) => parts.iter().filter(|part| part.is_hole).map(|part| part.range).collect(),
            Ending::Variable(_) | Ending::Returns => Vec::new(),
        }
    }
}

impl Excerpt {
    fn new(ending: Ending, scope: Id, label: Id) -> Excerpt {
        let gives = if let Ending::Text(_) = ending { kinds::STRING } else { kinds::ANY };
        Excerpt { statements: Vec::new(), ending, scope, label, tokens: Range::default(), is_chain: false, gives }
    }

    fn of_expression(inline: &Inline) -> Excerpt {
        let excerpt = Excerpt::new(Ending::Expression(inline.range), inline.scope, inline.label);
        Excerpt { tokens: inline.tokens, is_chain: !inline.subject.is_empty(), gives: inline.gives, ..excerpt }
    }

    fn is_lone_expression(&self) -> bool {
        self.statements.is_empty() && matches!(self.ending, Ending::Expression(_))
    }

    fn range(&self, outline: &Outline) -> Range {
        let of_statement = |id: Option<&Id>| id.map(|&id| outline.unit(id).range).unwrap_or_default();
        let last = match &self.ending {
            Ending::Expression(range) => *range,
            Ending::Text(parts) => Range { start: parts[0].range.start, end: parts[parts.len() - 1].range.end },
            Ending::Variable(_) | Ending::Returns => of_statement(self.statements.last()),
        };
        if self.statements.is_empty() { last } else { Range { end: last.end, ..of_statement(self.statements.first()) } }
    }

    fn all_tokens(&self, outline: &Outline) -> Vec<u16> {
        let runs = self.statements.iter().map(|&id| outline.unit(id).tokens).chain([self.tokens]);
        let mut tokens: Vec<u16> = runs.flat_map(|run| &outline.tokens[run.indexes()]).copied().collect();
        if let Ending::Text(parts) = &self.ending {
            tokens.push(SyntaxToken::Template as u16);
            tokens.extend(parts.iter().flat_map(|part| &outline.tokens[part.tokens.indexes()]));
        }
        tokens
    }
}

impl InlineCode {
    fn new(outline: &Outline, excerpts: &[(Range, Excerpt)]) -> InlineCode {
        let (range, longest) = &excerpts[0];
        let tokens = if longest.is_lone_expression() { Vec::new() } else { longest.all_tokens(outline) };
        let excerpts = excerpts.iter().map(|(_, excerpt)| excerpt.clone()).collect();
        InlineCode { range: *range, excerpts, tokens, readings: OnceLock::new() }
    }

    /// What starts here besides the longest code, if anything does.
    pub fn without_longest(&self, outline: &Outline) -> Option<InlineCode> {
        let shorter: Vec<_> = self.excerpts[1..].iter().map(|it| (it.range(outline), it.clone())).collect();
        (!shorter.is_empty()).then(|| InlineCode::new(outline, &shorter))
    }

    pub(super) fn tokens<'a>(&'a self, outline: &'a Outline) -> &'a [u16] {
        if self.tokens.is_empty() { &outline.tokens[self.excerpts[0].tokens.indexes()] } else { &self.tokens }
    }

    pub(super) fn label(&self) -> Id {
        self.excerpts.iter().map(|excerpt| excerpt.label).find(|&label| label != NONE).unwrap_or(NONE)
    }

    /// A mention of the variable that a run builds up.
    pub(super) fn variable(&self) -> Option<Range> {
        self.excerpts.iter().find_map(|excerpt| match excerpt.ending {
            Ending::Variable(place) => Some(place),
            _ => None,
        })
    }

    /// Whether it is no more than the call of one method, as `list.slice(0, 3)` is.
    pub fn is_one_call(&self, module: &Module) -> bool {
        let tokens = self.tokens(&module.outline);
        let calls = tokens.iter().filter(|&&token| token == SyntaxToken::Call as u16);
        self.is_lone_expression()
            && self.excerpts[0].is_chain
            && calls.count() == 1
            && !tokens.contains(&binary_token(BinaryOperator::Division))
            && !marks::is_marked_outside(module, self.range)
    }

    /// The kinds of value that it may give, in any reading.
    pub fn gives(&self) -> Kinds {
        self.excerpts.iter().fold(0, |all, excerpt| all | excerpt.gives)
    }

    pub fn is_lone_expression(&self) -> bool {
        self.excerpts.iter().all(Excerpt::is_lone_expression)
    }

    /// The ways to read it as a function, those of the longest code first.
    pub fn readings(&self, module: &Module) -> &[Reading] {
        self.readings.get_or_init(|| {
            let mut readings: Vec<Reading> = Vec::new();
            for reading in self.excerpts.iter().flat_map(|excerpt| Reading::all_of(module, excerpt)) {
                if readings.iter().all(|other| other.text != reading.text) {
                    readings.push(reading);
                }
            }
            readings
        })
    }

    /// The reading with this text, whatever the order of its inputs, or else the first.
    pub(super) fn reading(&self, module: &Module, text: Option<&str>) -> Option<Cow<'_, Reading>> {
        let readings = self.readings(module);
        let as_listed = readings.iter().find(|reading| text.is_none_or(|text| reading.text == text));
        let mut all_orders = readings.iter().flat_map(|reading| reading.reorderings(module));
        let reordered = || all_orders.find(|reading| Some(&*reading.text) == text).map(Cow::Owned);
        as_listed.map(Cow::Borrowed).or_else(reordered).or(readings.first().map(Cow::Borrowed))
    }
}

impl Module {
    pub fn inlines(&self) -> impl Iterator<Item = Target> {
        self.inlines.get_or_init(|| self.inlines_where(&|_| true).collect()).iter().cloned()
    }

    /// Every expression that calls a method, and in written code the runs and texts whose tokens are promising.
    /// Most functions are never taken apart, so what is promising must stay so with more tokens around it.
    pub fn inlines_where(&self, is_promising: &dyn Fn(&[u16]) -> bool) -> impl Iterator<Item = Target> + use<> {
        self.inlines_in(&|_| true, is_promising)
    }

    /// Like [`Module::inlines_where`], with runs and texts only from the functions whose range is wanted.
    pub fn inlines_in(
        &self,
        is_wanted: &dyn Fn(Range) -> bool,
        is_promising: &dyn Fn(&[u16]) -> bool,
    ) -> impl Iterator<Item = Target> + use<> {
        let outline = &self.outline;
        let stands_alone = |inline: &&Inline| inline.calls_method && inline.range.len() >= SHORTEST_EXPRESSION;
        let mut excerpts: Vec<Excerpt> =
            outline.inlines.iter().filter(stands_alone).map(Excerpt::of_expression).collect();
        if !self.is_generated() && is_promising(&outline.tokens) {
            let runs = RunFinder::new(self, is_promising, is_wanted).find_all();
            excerpts.extend(runs.into_iter().filter(|excerpt| is_promising(&excerpt.all_tokens(outline))));
        }
        let mut placed: Vec<(Range, Excerpt)> = excerpts.into_iter().map(|it| (it.range(outline), it)).collect();
        placed.retain(|(range, _)| !is_scaled_back(&self.code()[range.end as usize..]));
        placed.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let by_start = placed.chunk_by(|a, b| a.0.start == b.0.start);
        let targets = by_start.map(|excerpts| Target::Inline(Arc::new(InlineCode::new(outline, excerpts))));
        targets.collect::<Vec<_>>().into_iter()
    }

    /// Whether a run lies in a function that takes its inputs as they are, and that returns something other than markup.
    pub(super) fn is_covered_by_its_function(&self, reading: &Reading) -> bool {
        let outline = &self.outline;
        let Some(function) = outline.functions.get(outline.function_around(reading.scope) as usize) else {
            return false;
        };
        let reader = mentions::MentionReader::at(self, reading.scope);
        let is_object = |parameter: Id| {
            let mut uses = outline.references_in(function.range).filter(|it| it.binding == parameter);
            let is_of_a_value = |it: &Reference| outline.name(it.first) == "length" || reader.calls_built_in(it);
            parameter == NONE || uses.any(|it| it.depth > u8::from(is_of_a_value(it)))
        };
        let params = outline.params_of(function);
        let returns_a_value = function.returns & !kinds::NULLISH != 0;
        returns_a_value && !params.is_empty() && !params.iter().any(|param| is_object(param.binding))
    }
}

/// Whether the code after a value divides it by a power of ten: `Math.round(a / b * 100) / 100` has no percentage in it.
fn is_scaled_back(rest: &str) -> bool {
    rest.trim_start_matches([')', ' ']).strip_prefix('/').is_some_and(|divisor| divisor.trim_start().starts_with("10"))
}

impl Candidate {
    /// Whether it is a cut that is run with a stand-in for the ellipsis in the markup after it.
    pub fn is_marked_outside(&self) -> bool {
        self.reading().is_some_and(|reading| reading.is_marked_outside(&self.module))
    }

    /// How inline code is read as a function; `None` for any other candidate.
    pub fn reading(&self) -> Option<Reading> {
        let Target::Inline(code) = &self.target else { return None };
        code.reading(&self.module, self.instance.as_deref()).map(Cow::into_owned)
    }
}

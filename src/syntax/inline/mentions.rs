//! The variables that a stretch of code uses, as opposed to the helpers and constants that come along in a slice.

use crate::syntax::flow::tokens::{Tokens, is_word};
use crate::syntax::globals::{Global, classify, is_built_in_method, is_date_method, is_mutating_method};
use crate::syntax::outline::{BindingKind, Id, NONE, Outline, ROOT, Range, Reference, Timing, UnitKind, Usage, flags};
use crate::syntax::{Module, slice};

/// How many constants may be defined by each other. They may also be so in a circle.
const DEEPEST_CONSTANT: u8 = 4;

/// A name, or a path such as `form.title`, and where some code has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub text: String,
    pub places: Vec<Range>,
}

/// One use of a variable.
#[derive(Clone)]
pub(super) struct Mention<'a> {
    pub reference: &'a Reference,
    /// The name and its properties, each with the offset at which it ends.
    steps: Vec<(&'a str, u32)>,
}

/// The variables of a run, sorted by where their values come from.
#[derive(Default)]
pub(super) struct Variables<'a> {
    /// Each with all its mentions; the most used first.
    pub inputs: Vec<Vec<Mention<'a>>>,
    /// Declared elsewhere, but assigned here before they are read.
    pub assigned: Vec<Vec<Mention<'a>>>,
    /// The mentions of those that the run declares.
    pub declared: Vec<Range>,
    /// Where an object is only tested for being there, as `file` is in `file && file.size`.
    pub present: Vec<Range>,
}

impl<'a> Mention<'a> {
    /// The path of a reference, up to `end`. A key in brackets is part of it if `is_fixed_key` says so.
    fn new(code: &'a str, reference: &'a Reference, end: u32, is_fixed_key: impl Fn(Range) -> bool) -> Mention<'a> {
        let mut steps = vec![(&code[reference.range.indexes()], reference.range.end)];
        let (tokens, mut at) = (Tokens(&code[..end.max(reference.range.end) as usize]), reference.range.end as usize);
        while at < end as usize {
            let token = tokens.at(at);
            at = token.end;
            match token.text {
                "." | "?." | "!" => {}
                "[" => {
                    let Some(end) = tokens.after_brackets(token.start) else { break };
                    if !is_fixed_key(Range { start: token.start as u32, end: end as u32 }) {
                        break;
                    }
                    steps.push((&code[token.start..end], end as u32));
                    at = end;
                }
                name if is_word(name) && code[..token.start].trim_end().ends_with('.') => steps.push((name, at as u32)),
                _ => break,
            }
        }
        Mention { reference, steps }
    }

    /// Code that is taken as an input whole, starting with this reference.
    pub fn of_whole(code: &'a str, reference: &'a Reference, end: u32) -> Mention<'a> {
        Mention { reference, steps: vec![(&code[reference.range.start as usize..end as usize], end)] }
    }

    pub fn place(&self) -> Range {
        Range { start: self.reference.range.start, end: self.steps[self.steps.len() - 1].1 }
    }

    /// Whether it names the same as another, or a property of that.
    pub fn is_within(&self, other: &Mention) -> bool {
        self.reference.binding == other.reference.binding
            && self.steps.len() >= other.steps.len()
            && self.steps.iter().zip(&other.steps).all(|(own, other)| own.0 == other.0)
    }

    pub fn is_same(&self, other: &Mention) -> bool {
        self.steps.len() == other.steps.len() && self.is_within(other)
    }

    pub fn overlaps(&self, other: &Mention) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    pub fn overlaps_any(&self, others: &[Mention]) -> bool {
        others.iter().any(|other| self.overlaps(other))
    }

    pub fn is_declaration(&self) -> bool {
        matches!(self.reference.usage, Usage::Declare | Usage::Reserve)
    }

    pub fn is_plain_name(&self) -> bool {
        self.place() == self.reference.range
    }

    fn is_test_for_presence(&self, code: &str) -> bool {
        let place = self.place();
        let (before, after) = (code[..place.start as usize].trim_end(), code[place.end as usize..].trim_start());
        let is_condition = before.strip_suffix('(').is_some_and(|head| head.trim_end().ends_with("if"));
        let is_tested = ["&&", "? ", "?\n", "==", "!="].iter().any(|operator| after.starts_with(operator));
        is_tested
            || before.ends_with('!') && !after.starts_with(['.', '[', '?'])
            || is_condition && after.starts_with(')')
    }
}

/// Whether a value is put into a text as it is: in a template's hole, or added to a string.
pub(super) fn is_only_shown(code: &str, place: Range) -> bool {
    let (before, after) = (code[..place.start as usize].trim_end(), code[place.end as usize..].trim_start());
    let follows_text = before.strip_suffix('+').is_some_and(|left| left.trim_end().ends_with(['"', '\'', '`']));
    let precedes_text = after.strip_prefix('+').is_some_and(|right| right.trim_start().starts_with(['"', '\'', '`']));
    let is_whole = !after.starts_with(['.', '[', '?', '*', '/', '%']) && !before.ends_with(['*', '/', '%', '-']);
    before.ends_with("${") && after.starts_with('}') || (follows_text || precedes_text) && is_whole
}

/// What stands in for a framework's way of saying that one value follows from others, if this call is one.
pub(super) fn derivation(module: &Module, call: &Reference) -> Option<&'static str> {
    match &module.code()[call.chain().indexes()] {
        _ if call.usage != Usage::Call => None,
        "$derived" => Some("(value => value)"),
        "$derived.by" | "useMemo" | "React.useMemo" => Some("(compute => compute())"),
        _ => None,
    }
}

/// Whether a reference gives its variable a value or changes that, there and then rather than in a callback.
pub(super) fn is_change_in(outline: &Outline, reference: &Reference, statement: Id) -> bool {
    let own_scope = outline.unit(statement).scope;
    let inner_scopes = outline.scopes_from(reference.scope).take_while(|&scope| scope != own_scope);
    let mut callbacks = inner_scopes.filter_map(|scope| outline.functions.get(outline.scope(scope).function as usize));
    is_change(outline, reference) && callbacks.all(|callback| callback.timing == Timing::Iterating)
}

pub(super) fn is_change(outline: &Outline, reference: &Reference) -> bool {
    let is_mutation = reference.usage == Usage::Call && is_mutating_method(outline.name(reference.last));
    reference.writes() || reference.usage == Usage::Reserve || is_mutation
}

/// Reads the code of one function, or of the top level.
#[derive(Clone, Copy)]
pub(super) struct MentionReader<'a> {
    pub module: &'a Module,
    pub function: Id,
}

impl<'a> MentionReader<'a> {
    pub fn at(module: &'a Module, scope: Id) -> MentionReader<'a> {
        MentionReader { module, function: module.outline.function_around(scope) }
    }

    pub fn mentions_in(self, part: Range) -> impl Iterator<Item = Mention<'a>> {
        let references = self.module.outline.free_references(part);
        let variables = references.filter(move |reference| !self.comes_along(reference.binding, DEEPEST_CONSTANT));
        variables.filter_map(move |reference| self.mention(reference, part))
    }

    /// For code without variables: the constants and imported objects that it reads, which may stand for a user's data.
    pub fn constants_in(self, part: Range) -> impl Iterator<Item = Mention<'a>> {
        let outline = &self.module.outline;
        let is_data = |reference: &&Reference| match outline.binding(reference.binding).kind {
            BindingKind::Var | BindingKind::Lexical => reference.usage != Usage::Call || reference.depth > 0,
            BindingKind::Import(_) => reference.depth > u8::from(reference.usage == Usage::Call),
            _ => false,
        };
        outline.free_references(part).filter(is_data).filter_map(move |reference| self.mention(reference, part))
    }

    /// `None` where the reference is to code.
    fn mention(self, reference: &'a Reference, part: Range) -> Option<Mention<'a>> {
        let (outline, code) = (&self.module.outline, self.module.code());
        if reference.has(flags::COVERS) || reference.range.is_empty() || reference.usage == Usage::New {
            return None;
        }
        if derivation(self.module, reference).is_some() {
            return None;
        }
        if reference.usage == Usage::Call && !self.calls_built_in(reference) {
            // What `row.getValue('size')` or `size()` gives is as good as a variable.
            let call = outline.call_at(reference.range.start)?.range;
            let is_getter = call.start == reference.range.start
                && outline.references_in(call).count() == 1
                && !slice::is_translator(outline, reference);
            return is_getter.then(|| Mention::of_whole(code, reference, call.end));
        }
        let is_method = reference.usage == Usage::Call || outline.name(reference.last) == "length";
        let end = if is_method && reference.depth > 0 { reference.object_end } else { reference.chain_end };
        let is_given = |key: &Reference| {
            let binding = outline.binding(key.binding);
            let is_outer = matches!(binding.kind, BindingKind::Param(_) | BindingKind::Transient | BindingKind::Global);
            is_outer && key.usage == Usage::Read && !part.contains(binding.home)
        };
        let mention = Mention::new(code, reference, end, |key| outline.references_in(key).all(is_given));
        // `this.units[index]` is a table, which the slice brings along.
        let is_table = mention.place().end < end && code[mention.place().end as usize..].starts_with('[');
        let is_member = matches!(outline.binding(reference.binding).kind, BindingKind::Members(_));
        (!(is_table && is_member)).then_some(mention)
    }

    /// Whether a call is of the language's own code.
    pub fn calls_built_in(self, call: &Reference) -> bool {
        let outline = &self.module.outline;
        let (binding, method) = (outline.binding(call.binding), outline.name(call.last));
        let name = outline.name(binding.name);
        let is_on_value = call.depth > u8::from(name == "this");
        binding.kind == BindingKind::Global && classify(name) == Global::Supplied
            || is_on_value && (is_built_in_method(method) || is_date_method(method))
    }

    /// Whether a binding is a helper or a constant.
    fn comes_along(self, id: Id, depth: u8) -> bool {
        let (outline, binding) = (&self.module.outline, self.module.outline.binding(id));
        match binding.kind {
            BindingKind::Global => classify(outline.name(binding.name)) != Global::Unknown,
            BindingKind::Function(_) | BindingKind::Import(_) | BindingKind::ClassName(_) => true,
            BindingKind::Var | BindingKind::Lexical => {
                let mut changes = outline.changes(id).filter(|usage| is_change(outline, usage));
                // A component's top level holds its state, which markup may change unseen.
                let is_state = self.module.has_markup() && binding.scope == ROOT;
                if binding.scope == ROOT && self.function != NONE && !is_state {
                    return changes.all(|change| outline.function_around(change.scope) == NONE || !change.is_whole());
                }
                let only = changes.next().filter(|_| changes.next().is_none());
                let Some(unit) = only.and_then(|only| outline.units.get(only.unit as usize)) else { return false };
                match unit.kind {
                    UnitKind::Declaration => true,
                    UnitKind::Declarator(keyword) if unit.holder != NONE && (keyword == "const" || !is_state) => {
                        self.is_constant(unit.value, depth)
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }

    fn is_constant(self, value: Range, depth: u8) -> bool {
        let outline = &self.module.outline;
        let is_fixed = |reference: &Reference| {
            let binding = outline.binding(reference.binding);
            let name = outline.name(binding.name);
            let is_call = matches!(reference.usage, Usage::Call | Usage::New);
            let is_of_the_world =
                name == "Date" || binding.kind == BindingKind::Global && classify(name) != Global::Supplied;
            !is_of_the_world
                && (!is_call || self.calls_built_in(reference) || slice::is_translator(outline, reference))
                && (slice::is_translator(outline, reference)
                    || depth > 0 && self.comes_along(reference.binding, depth - 1))
        };
        outline.function_with_range(value).is_some() || outline.free_references(value).all(is_fixed)
    }

    /// `mentions` are all those of a run, in the order of the text.
    pub fn sort(self, mentions: &[Mention<'a>]) -> Variables<'a> {
        let (code, mut variables) = (self.module.code(), Variables::default());
        let is_declared = |mention: &Mention| {
            mentions.iter().any(|other| other.is_declaration() && other.reference.binding == mention.reference.binding)
        };
        let mut free: Vec<&Mention> = Vec::new();
        for mention in mentions {
            let has_property = || mentions.iter().any(|other| other.is_within(mention) && !other.is_same(mention));
            let is_only_tested =
                || mentions.iter().filter(|other| mention.is_within(other)).all(|it| it.is_test_for_presence(code));
            if is_declared(mention) {
                variables.declared.push(mention.reference.range);
            } else if is_only_tested() && has_property() {
                variables.present.push(mention.place());
            } else {
                free.push(mention);
            }
        }
        let mut groups: Vec<Vec<Mention>> = Vec::new();
        let mut taken_until = 0;
        for mention in &free {
            // `text[0]` beside `text` is a use of `text`.
            let shorter =
                free.iter().filter(|other| other.steps.len() < mention.steps.len() && mention.is_within(other));
            let shortest = shorter.map(|other| other.steps.len()).min().unwrap_or(mention.steps.len());
            let mut mention = (*mention).clone();
            mention.steps.truncate(shortest);
            // The `key` in `record[key]` is no input of its own.
            if mention.place().start < taken_until {
                continue;
            }
            taken_until = mention.place().end;
            match groups.iter_mut().find(|group| group[0].is_same(&mention)) {
                Some(group) => group.push(mention),
                None => groups.push(vec![mention]),
            }
        }
        (variables.assigned, variables.inputs) = groups.into_iter().partition(|group| self.is_assigned_first(group));
        let is_worked_on = |mention: &&Mention| !is_only_shown(code, mention.place());
        variables.inputs.sort_by_cached_key(|group| std::cmp::Reverse(group.iter().filter(is_worked_on).count()));
        variables
    }

    fn is_assigned_first(self, mentions: &[Mention]) -> bool {
        let first = &mentions[0];
        let Some(unit) = self.module.outline.units.get(first.reference.unit as usize) else { return false };
        let is_whole = first.reference.usage == Usage::Write && first.place() == first.reference.chain();
        is_whole && !mentions[1..].iter().any(|other| unit.range.contains(other.place()))
    }
}

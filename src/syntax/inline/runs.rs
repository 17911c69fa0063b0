//! Finds runs of statements, by going back from a value to the statements that it is computed from.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::mentions::{Mention, MentionReader, derivation, is_change, is_change_in};
use super::reading::{MOST_INPUTS, parts_of};
use super::{Ending, Excerpt, SHORTEST_EXPRESSION};
use crate::syntax::Module;
use crate::syntax::flow::tokens::Tokens;
use crate::syntax::globals::{Global, classify};
use crate::syntax::outline::{
    BindingKind, Id, Inline, NONE, Outline, Range, Reference, TextPart, Unit, UnitKind, Usage, flags,
};
use crate::syntax::slice::is_translator;

/// A utility that was pasted has no more statements than this, and none that is longer.
const MOST_STATEMENTS: usize = 24;
const LONGEST_STATEMENT: usize = 1500;

/// How many units, nested ones too, may lie between a value and the statements that it comes from.
const FARTHEST: usize = 400;

/// For one value, how many places its run may start at.
const MOST_STARTS: usize = 3;

pub(super) struct RunFinder<'a> {
    module: &'a Module,
    outline: &'a Outline,
    is_promising: &'a dyn Fn(&[u16]) -> bool,
    is_wanted: &'a dyn Fn(Range) -> bool,
    promising_functions: RefCell<FxHashMap<Id, bool>>,
}

/// One place at which a run may start.
struct Start<'a> {
    statements: Vec<Id>,
    /// A mention of each.
    inputs: Vec<Mention<'a>>,
    /// Its first statement may keep it from acting like a copy: that is a guard, or calls code such as a package's.
    is_risky: bool,
}

impl<'a> RunFinder<'a> {
    pub fn new(
        module: &'a Module,
        is_promising: &'a dyn Fn(&[u16]) -> bool,
        is_wanted: &'a dyn Fn(Range) -> bool,
    ) -> RunFinder<'a> {
        RunFinder { module, outline: &module.outline, is_promising, is_wanted, promising_functions: RefCell::default() }
    }

    pub fn find_all(&self) -> Vec<Excerpt> {
        let (outline, mut found) = (self.outline, Vec::new());
        for inline in outline.inlines.iter().filter(|inline| self.is_worth_a_look(inline.scope)) {
            let excerpt = Excerpt::of_expression(inline);
            if !self.is_part_of_another_run(inline) {
                found.extend(self.runs_to(&excerpt));
            }
            if !inline.calls_method && inline.range.len() >= SHORTEST_EXPRESSION {
                found.push(excerpt);
            }
        }
        let shown = outline.texts.iter().map(|text| (&outline.text_parts[text.parts.indexes()], text.scope));
        let templates = outline.templates.iter().map(|(parts, scope)| (&parts[..], *scope));
        let may_have_phrase = |&(parts, scope): &(&[TextPart], Id)| {
            parts.len() > 1 && self.is_worth_a_look(scope) && {
                let whole = Excerpt::new(Ending::Text(parts.to_vec()), scope, NONE);
                (self.is_promising)(&whole.all_tokens(outline)) || self.may_end_a_run(&whole)
            }
        };
        for (parts, scope) in shown.chain(templates).filter(may_have_phrase) {
            // A whole template is an expression.
            let is_new =
                |phrase: &&[TextPart]| phrase.len() > 1 && !(parts[0].in_template && phrase.len() == parts.len());
            for phrase in self.phrases(parts, scope).into_iter().filter(is_new) {
                let excerpt = Excerpt::new(Ending::Text(phrase.to_vec()), scope, NONE);
                found.extend(self.runs_to(&excerpt));
                found.push(excerpt);
            }
        }
        for (id, unit) in (0..).zip(&outline.units) {
            if matches!(unit.kind, UnitKind::Expression | UnitKind::Compound) && self.is_worth_a_look(unit.scope) {
                found.extend(if unit.returns { self.runs_that_return(id) } else { self.runs_that_assign(id) });
            }
        }
        found
    }

    fn is_worth_a_look(&self, scope: Id) -> bool {
        let id = self.outline.function_around(scope);
        let Some(function) = self.outline.functions.get(id as usize) else { return true };
        let is_promising =
            || (self.is_wanted)(function.range) && (self.is_promising)(&self.outline.tokens[function.tokens.indexes()]);
        *self.promising_functions.borrow_mut().entry(id).or_insert_with(is_promising)
    }

    /// Splits a text where its holes have no variable in common: `${id}: ` and `${text.slice(0, 9)}${text[9] && "…"}`.
    fn phrases<'p>(&self, parts: &'p [TextPart], scope: Id) -> Vec<&'p [TextPart]> {
        let variables_of = |part: &TextPart| {
            let hole = part.is_hole.then(|| Excerpt::new(Ending::Expression(part.range), scope, NONE));
            hole.iter().flat_map(|hole| self.starts_of(hole)).flat_map(|start| start.inputs).collect::<Vec<_>>()
        };
        let variables: Vec<Vec<Mention>> = parts.iter().map(variables_of).collect();
        let (mut phrases, mut start) = (Vec::new(), 0);
        for index in (1..parts.len()).filter(|&index| !variables[index].is_empty()) {
            let mut later = variables[index..].iter().flatten();
            if !later.any(|variable| variables[start..index].iter().flatten().any(|other| other.overlaps(variable))) {
                phrases.push(&parts[start..index]);
                start = index;
            }
        }
        phrases.push(&parts[start..]);
        phrases
    }

    /// Whether an expression is what a function returns last, or one step in building up a variable.
    fn is_part_of_another_run(&self, inline: &Inline) -> bool {
        let Some(unit) = self.outline.units.get(inline.unit as usize).filter(|unit| unit.scope == inline.scope) else {
            return false;
        };
        if let Some(function) = self.outline.functions.get(self.outline.scope(unit.scope).function as usize)
            && function.returned == inline.range
        {
            return true;
        }
        let mut mentions = MentionReader::at(self.module, unit.scope).mentions_in(unit.range);
        let holder = (unit.value == inline.range).then(|| mentions.next()).flatten();
        holder.filter(|holder| holder.reference.range.start == unit.holder).is_some_and(|holder| {
            mentions.any(|other| other.is_same(&holder)) || self.is_carried_on(&holder, inline.unit)
        })
    }

    /// The runs that end with a statement which goes on with a variable's value, or chooses one for it.
    fn runs_that_assign(&self, id: Id) -> Vec<Excerpt> {
        let (outline, unit) = (self.outline, self.outline.unit(id));
        // A counter is no result.
        let builds_up = |reference: &Reference| {
            let is_appended_to = || self.module.code()[reference.chain_end as usize..].trim_start().starts_with("+=");
            is_change_in(outline, reference, id) && (reference.usage != Usage::Update || is_appended_to())
        };
        if unit.range.len() > LONGEST_STATEMENT || !outline.free_references(unit.range).any(builds_up) {
            return Vec::new();
        }
        let mentions: Vec<Mention> = MentionReader::at(self.module, unit.scope).mentions_in(unit.range).collect();
        let mut results: Vec<&Mention> = Vec::new();
        for mention in mentions.iter().filter(|mention| builds_up(mention.reference) && !mention.is_declaration()) {
            // `name = value` alone ends with that value.
            let is_lone_assignment = mention.reference.usage == Usage::Write
                && (unit.kind == UnitKind::Expression || self.module.code()[unit.range.indexes()].starts_with("$:"))
                && mentions.iter().filter(|other| other.is_same(mention)).count() == 1;
            if !is_lone_assignment && !results.iter().any(|other| other.is_same(mention)) {
                results.push(mention);
            }
        }
        results.retain(|result| self.can_run(unit) && !self.is_carried_on(result, id));
        let ending = |result: &Mention| Excerpt::new(Ending::Variable(result.place()), unit.scope, NONE);
        results
            .into_iter()
            .flat_map(|result| self.runs_to(&Excerpt { statements: vec![id], ..ending(result) }))
            .collect()
    }

    /// Whether the next statement that changes a variable works on with the value that this one gave it.
    fn is_carried_on(&self, variable: &Mention, id: Id) -> bool {
        let (outline, unit) = (self.outline, self.outline.unit(id));
        let reader = MentionReader::at(self.module, unit.scope);
        let later = outline.changes(variable.reference.binding).filter(|change| change.range.start >= unit.range.end);
        let mut statements = later.filter(|change| is_change(outline, change)).filter_map(|change| {
            let mut around =
                std::iter::successors(Some(change.unit), |&id| Some(outline.units.get(id as usize)?.parent));
            around.find(|&id| outline.units.get(id as usize).is_some_and(|other| other.scope == unit.scope))
        });
        let mentions_in = |id: Id| reader.mentions_in(outline.unit(id).range).filter(|other| other.overlaps(variable));
        let next = statements.find(|&id| mentions_in(id).any(|other| is_change_in(outline, other.reference, id)));
        next.is_some_and(|next| {
            let statement = outline.unit(next);
            let is_overwritten = statement.kind == UnitKind::Expression
                && mentions_in(next).all(|other| other.reference.usage == Usage::Write);
            !is_overwritten && !statement.returns && self.can_run(statement)
        })
    }

    /// The runs that end with the last `return` of a function, or of a block that has several.
    fn runs_that_return(&self, id: Id) -> Vec<Excerpt> {
        let (outline, unit) = (self.outline, self.outline.unit(id));
        let scope = outline.scope(unit.scope);
        let later = outline.units[id as usize + 1..].iter().take_while(|other| other.range.start < scope.range.end);
        let Some(function) = outline.functions.get(outline.function_around(unit.scope) as usize) else {
            return Vec::new();
        };
        if later.into_iter().any(|other| other.scope == unit.scope && other.returns) || !self.can_run(unit) {
            return Vec::new();
        }
        let last = Excerpt { statements: vec![id], ..Excerpt::new(Ending::Returns, unit.scope, function.label) };
        let is_one_return = self.module.code()[unit.range.indexes()].starts_with("return");
        let mut runs = self.runs_to(&last);
        runs.retain(|run| {
            let exits =
                run.statements.iter().filter(|&&id| outline.unit(id).returns && outline.unit(id).scope == unit.scope);
            if scope.function == NONE { exits.count() > 1 } else { run.statements.len() > 1 || !is_one_return }
        });
        runs
    }

    /// `last` with more and more of the statements that it depends on.
    fn runs_to(&self, last: &Excerpt) -> Vec<Excerpt> {
        if !self.may_end_a_run(last) {
            return Vec::new();
        }
        let starts = self.starts_of(last);
        let is_worth_a_run = |&(index, start): &(usize, &Start)| {
            let mut longer = starts[index + 1..].iter().take_while(|longer| !longer.is_risky);
            let is_needless = longer.any(|longer| longer.outdoes(start))
                || last.ending == Ending::Returns && self.is_whole_function(start, last.scope);
            !start.statements.is_empty() && start.inputs.len() <= MOST_INPUTS && !is_needless
        };
        let kept = starts.iter().enumerate().filter(is_worth_a_run).take(MOST_STARTS);
        kept.map(|(_, start)| Excerpt { statements: start.statements.clone(), ..last.clone() }).collect()
    }

    /// Whether some run of statements that ends with `last` may be promising. It follows whole names and not their
    /// properties, which is far quicker than to find the runs.
    fn may_end_a_run(&self, last: &Excerpt) -> bool {
        let outline = self.outline;
        let names_in = |part: Range| outline.free_references(part).map(|reference| reference.binding);
        let parts = parts_of(outline, &last.statements, &last.ending);
        let mut tokens = last.all_tokens(outline);
        if !last.statements.is_empty() && (self.is_promising)(&tokens) {
            return true;
        }
        let mut names: Vec<Id> = parts.iter().copied().flat_map(names_in).collect();
        for (_, unit) in parts.iter().take(1).flat_map(|first| self.statements_before(first.start, last.scope)) {
            let is_changed = |name: &Id| outline.changes(*name).any(|change| unit.range.contains(change.range));
            if unit.range.len() <= LONGEST_STATEMENT && (unit.returns || names.iter().any(is_changed)) {
                tokens.extend(&outline.tokens[unit.tokens.indexes()]);
                if (self.is_promising)(&tokens) {
                    return true;
                }
                names.extend(names_in(unit.range));
                names.sort_unstable();
                names.dedup();
            }
        }
        false
    }

    /// From the shortest run to the longest.
    fn starts_of(&self, last: &Excerpt) -> Vec<Start<'a>> {
        let (outline, reader) = (self.outline, MentionReader::at(self.module, last.scope));
        let mut statements = last.statements.clone();
        let parts = parts_of(outline, &statements, &last.ending);
        if parts.iter().flat_map(|&part| outline.free_references(part)).any(|it| it.has(flags::COVERS)) {
            return Vec::new();
        }
        let mut mentions: Vec<Mention> = parts.iter().flat_map(|&part| reader.mentions_in(part)).collect();
        let (start, mut wanted) = self.start(&statements, &mentions, false);
        let mut starts = vec![start];
        // The variables whose values come from a statement that cannot be taken along.
        let mut given: Vec<Mention> = Vec::new();
        for (id, unit) in self.statements_before(parts[0].start, last.scope) {
            let may_change = |variable: &Mention| {
                outline.changes(variable.reference.binding).any(|change| unit.range.contains(change.range))
            };
            if !unit.returns && !wanted.iter().any(may_change) {
                continue;
            }
            let own: Vec<Mention> = reader.mentions_in(unit.range).collect();
            let is_wanted = |mention: &&Mention| mention.overlaps_any(&wanted);
            let changed: Vec<&Mention> =
                own.iter().filter(|mention| is_change_in(outline, mention.reference, id)).filter(is_wanted).collect();
            let is_guard = unit.returns && last.ending != Ending::Returns;
            let is_taken = if is_guard {
                self.is_guard_of(unit, &own, &starts[starts.len() - 1].inputs)
            } else {
                (unit.returns || !changed.is_empty())
                    && self.can_run(unit)
                    && !self.only_names_a_value(unit, &own, &mentions)
            };
            if !is_taken {
                given.extend(changed.into_iter().cloned());
            } else if statements.len() == MOST_STATEMENTS || own.iter().any(|mention| mention.overlaps_any(&given)) {
                // An input has one value, and this statement would need an earlier one.
                break;
            } else {
                statements.insert(0, id);
                mentions.splice(..0, own);
                let start;
                (start, wanted) = self.start(&statements, &mentions, is_guard || self.calls_out(unit));
                starts.push(start);
            }
            wanted.retain(|variable| !variable.overlaps_any(&given));
        }
        starts
    }

    /// Whether a statement keeps some inputs from a run, as `if (size <= 0) return null` does in a component.
    fn is_guard_of(&self, unit: &Unit, own: &[Mention], inputs: &[Mention]) -> bool {
        let only_reads = |reference: &Reference| {
            let name = self.outline.name(self.outline.binding(reference.binding).name);
            let is_jsx = reference.has(flags::COVERS) && name == "JSX";
            is_jsx || !reference.has(flags::COVERS) && !is_change(self.outline, reference)
        };
        self.stands_alone(unit)
            && !own.is_empty()
            && own.iter().all(|mention| mention.overlaps_any(inputs))
            && self.outline.free_references(unit.range).all(only_reads)
            && !self.calls_out(unit)
    }

    /// With the variables that an earlier statement may give a value which counts.
    fn start(&self, statements: &[Id], mentions: &[Mention<'a>], is_risky: bool) -> (Start<'a>, Vec<Mention<'a>>) {
        let variables = MentionReader { module: self.module, function: NONE }.sort(mentions);
        let inputs: Vec<Mention> = variables.inputs.iter().map(|group| group[0].clone()).collect();
        let assigned = variables.assigned.iter().map(|group| group[0].clone());
        let in_a_branch = assigned.filter(|first| !statements.contains(&first.reference.unit));
        let wanted = inputs.iter().cloned().chain(in_a_branch).collect();
        (Start { statements: statements.to_vec(), inputs, is_risky }, wanted)
    }

    /// The statements of a function that run before an offset in it, the nearest first.
    fn statements_before(&self, offset: u32, scope: Id) -> impl Iterator<Item = (Id, &'a Unit)> + use<'a> {
        let outline = self.outline;
        let function = outline.function_around(scope);
        let begin = outline.functions.get(function as usize).map_or(0, |function| function.range.start);
        let blocks: Vec<Id> =
            outline.scopes_from(scope).filter(|&id| outline.function_around(id) == function).collect();
        let earlier = (0..outline.units.partition_point(|unit| unit.range.start < offset) as Id).rev().take(FARTHEST);
        earlier.map(|id| (id, outline.unit(id))).take_while(move |(_, unit)| unit.range.start >= begin).filter(
            move |(_, unit)| {
                let is_statement =
                    matches!(unit.kind, UnitKind::Declarator(_) | UnitKind::Expression | UnitKind::Compound);
                is_statement && unit.range.end <= offset && blocks.contains(&unit.scope)
            },
        )
    }

    /// Whether a statement only computes: it needs no page, no hook and no waiting.
    fn can_run(&self, unit: &Unit) -> bool {
        let outline = self.outline;
        let is_in_the_way = |reference: &Reference| {
            let binding = outline.binding(reference.binding);
            let name = outline.name(binding.name);
            let is_of_a_host = matches!(classify(name), Global::Denied | Global::Browser);
            let callee = if reference.depth == 0 { name } else { outline.name(reference.last) };
            reference.has(flags::COVERS)
                || binding.kind == BindingKind::Global && is_of_a_host
                || reference.usage == Usage::Call && holds_state(callee) && derivation(self.module, reference).is_none()
        };
        self.stands_alone(unit) && !outline.free_references(unit.range).any(is_in_the_way)
    }

    /// Whether a statement is short, and has no `break` or `continue` of a loop around it.
    fn stands_alone(&self, unit: &Unit) -> bool {
        let code = &self.module.code()[unit.range.indexes()];
        let leaves_a_loop = || {
            let mut words = Tokens(code).starting(0).map(|token| token.text);
            let steering = words.find(|word| matches!(*word, "break" | "continue" | "for" | "while" | "do" | "switch"));
            matches!(steering, Some("break" | "continue"))
        };
        let may_leave = || unit.kind == UnitKind::Compound && (code.contains("break") || code.contains("continue"));
        code.len() <= LONGEST_STATEMENT && !(may_leave() && leaves_a_loop())
    }

    fn calls_out(&self, unit: &Unit) -> bool {
        let reader = MentionReader::at(self.module, unit.scope);
        let mut calls =
            self.outline.free_references(unit.range).filter(|it| matches!(it.usage, Usage::Call | Usage::New));
        calls.any(|call| {
            !reader.calls_built_in(call)
                && !is_translator(self.outline, call)
                && derivation(self.module, call).is_none()
        })
    }

    /// Whether a declaration fetches a value or gives a first one, so that its variable is the better input.
    /// `later` are the mentions in the run so far.
    fn only_names_a_value(&self, unit: &Unit, own: &[Mention], later: &[Mention]) -> bool {
        let UnitKind::Declarator(keyword) = unit.kind else { return false };
        let (declared, read): (Vec<&Mention>, Vec<&Mention>) = own.iter().partition(|it| it.is_declaration());
        let is_changed = |name: &&Mention| {
            later.iter().any(|other| other.is_within(name) && is_change(self.outline, other.reference))
        };
        let is_built_up = declared.iter().any(is_changed);
        let is_all_there_is = |value: &Mention| {
            value.place().end == unit.range.end
                && self.module.code()[..value.place().start as usize].trim_end().ends_with('=')
        };
        match read.first() {
            Some(value) => is_all_there_is(value) && !(is_built_up && unit.holder != NONE),
            None => self.calls_out(unit) || keyword != "const" && !is_built_up,
        }
    }

    /// Whether a run is no more than its function, which is a candidate itself.
    fn is_whole_function(&self, start: &Start, scope: Id) -> bool {
        let outline = self.outline;
        let Some(function) = outline.functions.get(outline.scope(scope).function as usize) else { return false };
        let leading = outline.params_of(function).iter().take(start.inputs.len());
        let is_parameter = |input: &Mention| {
            input.is_plain_name() && leading.clone().any(|param| param.binding == input.reference.binding)
        };
        let end = start.statements.last().map_or(0, |&id| outline.unit(id).range.start);
        let mut left_out = self.statements_before(end, scope).filter(|(id, _)| !start.statements.contains(id));
        start.inputs.iter().all(is_parameter) && left_out.all(|(_, unit)| self.can_run(unit) && !self.calls_out(unit))
    }
}

impl Start<'_> {
    /// Whether this longer run makes a shorter one needless: it has fewer inputs, or the same.
    fn outdoes(&self, shorter: &Start) -> bool {
        let is_same = self.inputs.len() == shorter.inputs.len()
            && self.inputs.iter().all(|input| shorter.inputs.iter().any(|other| other.is_same(input)));
        is_same || (1..shorter.inputs.len()).contains(&self.inputs.len())
    }
}

/// React's hooks, and their kin in other frameworks.
fn holds_state(callee: &str) -> bool {
    let is_hook = callee.strip_prefix("use").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_hook || matches!(callee, "ref" | "reactive" | "computed" | "defineProps" | "$state" | "$props" | "createSignal")
}

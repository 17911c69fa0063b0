//! Drops, without running them, the functions that cannot take the witness's arguments or give its results.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Skip;
use crate::engine::{Effect, Step, value};
use crate::syntax::outline::{Function, Id, Kinds, NONE, Outline, Param, Reference, Usage, kinds};
use crate::syntax::{Module, Range, Variable, is_array_member, is_number_member, is_string_member};
use crate::witness::Case;
use crate::witness::dialect::{gives_several_numbers, is_date};

/// How many parameters a copy in a bundle may have added and use, as in `parse(text, options)`.
const SPARE_PARAMETERS: usize = 2;

/// What the controls pass in and get back.
pub struct Signature {
    fewest_arguments: usize,
    arguments: Vec<Kinds>,
    returns: Kinds,
    /// The first argument is a date, which a copy may take as a `Date`, a text or a number.
    takes_date: bool,
    gives_several_numbers: bool,
    /// The controls use the methods of what the first call gives, so a class may do.
    pub uses_instance: bool,
}

/// What a function's syntax says that it accepts.
#[derive(Serialize, Deserialize)]
pub struct CallShape {
    params: Vec<ParamShape>,
    uses_arguments: bool,
    returns: Kinds,
    makes_instances: bool,
    /// It loops over its first argument, or calls a method of strings, numbers or arrays on it.
    pub takes_argument_apart: bool,
    /// In a bundle the syntax leaves most functions unclear, and running them all is too slow, so the test is stricter.
    is_generated: bool,
}

#[derive(Serialize, Deserialize)]
struct ParamShape {
    /// The kinds of value that its uses allow.
    accepts: Kinds,
    is_optional: bool,
    is_rest: bool,
    is_unused: bool,
    may_be_left_out: bool,
}

/// For each input of inline code that has methods called on it, the kinds of value that have one of those.
#[derive(Serialize, Deserialize)]
pub struct InlineInputs(Vec<Option<Kinds>>);

/// The arguments that some code takes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Intake {
    /// The kinds of value that each parameter allows.
    pub accepts: Vec<Kinds>,
    /// How many there are up to the last one that is used and not optional.
    pub required: usize,
}

/// Reads a function's parameters from the outline.
struct ParamReader<'a> {
    function: &'a Function,
    outline: &'a Outline,
    is_generated: bool,
}

impl Signature {
    pub fn of(controls: &[&Case]) -> Signature {
        let counts = || controls.iter().map(|case| case.args.len());
        let is_of_sequences = controls.iter().any(|case| case.input().is_sequence());
        let kinds_at = |index: usize| {
            let given = controls.iter().filter_map(|case| case.args.get(index)).fold(0, |all, it| all | kind_of(it));
            // A mapping can hand a delay or a count to a copy that takes it as an option.
            if is_of_sequences && given == kinds::NUMBER { given | kinds::OBJECT } else { given }
        };
        Signature {
            fewest_arguments: counts().min().unwrap_or_default(),
            arguments: (0..counts().max().unwrap_or_default()).map(kinds_at).collect(),
            returns: controls.iter().fold(0, |all, case| all | first_result(case)),
            takes_date: controls.iter().any(|case| case.args.first().is_some_and(is_date)),
            gives_several_numbers: controls.iter().any(|case| gives_several_numbers(case)),
            uses_instance: controls
                .iter()
                .any(|case| case.new || case.steps.iter().any(|step| step.member().is_some())),
        }
    }

    pub fn most_arguments(&self) -> usize {
        self.arguments.len()
    }

    /// Whether a copy in another dialect may give such a value.
    pub fn allows_result(&self, gives: Kinds) -> bool {
        // What one function writes of a number, another may hand back for its caller to write, and the other way round.
        let is_of_a_number = self.arguments.first() == Some(&kinds::NUMBER);
        let others = match self.returns {
            _ if self.gives_several_numbers => kinds::STRING | kinds::ARRAY | kinds::OBJECT,
            kinds::STRING if is_of_a_number => kinds::NUMBER | kinds::OBJECT,
            kinds::NUMBER if is_of_a_number => kinds::STRING,
            _ => 0,
        };
        gives & (self.returns | others) != 0
    }

    pub fn may_be_inline(&self) -> bool {
        self.returns != kinds::FUNCTION && !self.uses_instance
    }

    /// Whether inline code can take the arguments. It may have a limit built in, or take one that the source has.
    pub fn fits_inputs(&self, InlineInputs(inputs): &InlineInputs, is_generated: bool) -> bool {
        let counts = match self.arguments.len() {
            0 => 0..=0,
            most if is_generated => self.fewest_arguments.max(1)..=most,
            most => 1..=most + 1,
        };
        let any_argument = self.arguments.iter().fold(0, |all, kinds| all | kinds);
        // A method of arrays rules out a string. An input that no case has an argument for can have no method at all.
        let takes_argument = |(index, owners): (usize, &Option<Kinds>)| {
            let given = if index < self.arguments.len() { any_argument } else { 0 };
            owners.is_none_or(|owners| owners & given != 0)
        };
        counts.contains(&inputs.len()) && inputs.iter().enumerate().all(takes_argument)
    }
}

impl InlineInputs {
    pub fn of(inputs: &[Variable], module: &Module) -> InlineInputs {
        let owners = |input: &Variable| {
            let methods = input.places.iter().filter_map(|place| method_after(module.code(), *place));
            methods.map(owners_of).reduce(|all, owners| all | owners)
        };
        InlineInputs(inputs.iter().map(owners).collect())
    }

    pub fn intake(&self) -> Intake {
        Intake { accepts: self.0.iter().map(|owners| owners.unwrap_or(kinds::ANY)).collect(), required: self.0.len() }
    }
}

/// The name in `.name(` right after a place.
fn method_after(code: &str, place: Range) -> Option<&str> {
    let rest = code[place.end as usize..].trim_start().strip_prefix('.')?;
    let end = rest.find(|letter: char| !letter.is_alphanumeric())?;
    rest[end..].starts_with('(').then_some(&rest[..end])
}

/// What the first call of a case must give.
fn first_result(case: &Case) -> Kinds {
    if case.steps.iter().any(|step| matches!(step, Step::Call { .. })) {
        kinds::FUNCTION
    } else if case.new || case.steps.iter().any(|step| step.member().is_some()) {
        kinds::OBJECT | kinds::ARRAY | kinds::FUNCTION
    } else {
        case.expected.as_ref().or(case.effects.get(&Effect::Result)).map_or(kinds::ANY, kind_of)
    }
}

fn kind_of(value: &Value) -> Kinds {
    let value = value::bare(value);
    match (value, value::tag(value)) {
        (Value::String(_), _) | (_, Some("utf16")) => kinds::STRING,
        (Value::Number(_), _) | (_, Some("NaN" | "Infinity" | "-Infinity" | "-0" | "bigint")) => kinds::NUMBER,
        (Value::Bool(_), _) => kinds::BOOLEAN,
        (Value::Null, _) | (_, Some("undefined")) => kinds::NULLISH,
        (Value::Array(_), _) => kinds::ARRAY,
        (_, Some("function" | "spy")) => kinds::FUNCTION,
        (_, Some("repeated")) => kind_of(&value["value"][1]),
        (_, Some("thrown" | "Promise")) => kinds::ANY,
        (_, Some(_)) => kinds::OBJECT | kinds::ARRAY,
        _ => kinds::OBJECT,
    }
}

impl CallShape {
    pub fn of(outline: &Outline, id: Id, is_generated: bool) -> CallShape {
        let function = outline.function(id);
        let (reader, params) = (ParamReader { function, outline, is_generated }, outline.params_of(function));
        CallShape {
            params: params.iter().map(|param| reader.shape_of(param)).collect(),
            uses_arguments: function.uses_arguments,
            returns: function.returns,
            makes_instances: outline.makes_instances(id),
            takes_argument_apart: params.first().is_some_and(|first| reader.is_taken_apart(first)),
            is_generated,
        }
    }

    pub fn fits(&self, signature: &Signature) -> Result<(), Skip> {
        let takes_any = self.uses_arguments || self.params.last().is_some_and(|param| param.is_rest);
        let spare = self.params.iter().skip(signature.arguments.len()).filter(|param| !param.is_optional);
        let has_too_many =
            self.is_generated && spare.clone().filter(|param| !param.is_unused).count() > SPARE_PARAMETERS;
        if self.params.len() < signature.fewest_arguments && !takes_any || has_too_many {
            return Err(Skip::Arity);
        }
        let gives_instance = signature.uses_instance && self.makes_instances;
        if self.returns & signature.returns == 0 && !gives_instance {
            return Err(Skip::ReturnType);
        }
        if spare.into_iter().any(|param| !param.may_be_left_out) {
            return Err(Skip::Arity);
        }
        let mut given = self
            .params
            .iter()
            .take_while(|param| !param.is_rest)
            .zip(&signature.arguments)
            .take(signature.fewest_arguments);
        if given.any(|(param, kinds)| param.accepts & kinds == 0) { Err(Skip::ParameterUse) } else { Ok(()) }
    }

    /// Whether it might do with fewer of the arguments, with one more, with two swapped, or for another result.
    pub fn may_fit_otherwise(&self, signature: &Signature) -> bool {
        let required = self.params.iter().filter(|param| !param.is_optional).count();
        let other_forms = if signature.takes_date { kinds::OBJECT | kinds::STRING | kinds::NUMBER } else { 0 };
        let takes_first = |param: &ParamShape| {
            signature.arguments.first().is_some_and(|kinds| param.accepts & (kinds | other_forms) != 0)
        };
        !self.is_generated
            && signature.allows_result(self.returns)
            && required <= signature.arguments.len() + 1
            && self.params.iter().take(signature.arguments.len().min(2)).any(takes_first)
    }

    pub fn intake(&self) -> Intake {
        let named = || self.params.iter().take_while(|param| !param.is_rest);
        let mut accepts: Vec<Kinds> = named().map(|param| param.accepts).collect();
        if self.uses_arguments || accepts.len() < self.params.len() {
            accepts.extend([kinds::ANY; SPARE_PARAMETERS]);
        }
        let last_required = named().enumerate().filter(|(_, param)| !param.is_optional && !param.is_unused).last();
        Intake { accepts, required: last_required.map_or(0, |(at, _)| at + 1) }
    }

    pub fn takes_and_gives_a_value(&self) -> bool {
        (!self.params.is_empty() || self.uses_arguments) && self.returns & !kinds::NULLISH != 0
    }
}

impl ParamReader<'_> {
    fn shape_of(&self, param: &Param) -> ParamShape {
        let (accepts, is_unused) = (self.accepts(param), self.is_unused(param));
        let may_be_left_out = is_unused || self.may_be_left_out(param, accepts);
        ParamShape { accepts, is_optional: param.is_optional, is_rest: param.is_rest, is_unused, may_be_left_out }
    }

    fn is_taken_apart(&self, param: &Param) -> bool {
        let takes_apart = |usage: &Reference| match (usage.usage, usage.depth) {
            (Usage::Iterate, 0) => true,
            (Usage::Call, 1) => {
                owners_of(self.outline.name(usage.first)) & (kinds::STRING | kinds::NUMBER | kinds::ARRAY) != 0
            }
            _ => false,
        };
        param.binding != NONE && self.outline.uses(param.binding).any(takes_apart)
    }

    fn is_unused(&self, param: &Param) -> bool {
        let binding = self.outline.bindings.get(param.binding as usize);
        binding.is_some_and(|binding| !binding.is_read_whole && self.outline.uses(param.binding).next().is_none())
    }

    /// Whether every use is in a block or a callback, which a call may well not reach.
    fn is_used_only_in_branches(&self, param: &Param) -> bool {
        self.outline.uses(param.binding).all(|usage| usage.scope != self.function.scope)
    }

    fn may_be_left_out(&self, param: &Param, accepts: Kinds) -> bool {
        let Some(binding) = self.outline.bindings.get(param.binding as usize) else { return false };
        let is_replaced_or_tested = || {
            self.outline
                .uses(param.binding)
                .any(|usage| usage.depth == 0 && (usage.writes() || usage.usage == Usage::Test))
        };
        // It may only be passed on to a helper. In a bundle that is not enough, since the helper is searched too.
        binding.is_guarded
            || is_replaced_or_tested()
            || !self.is_generated && (accepts & kinds::NULLISH != 0 || self.is_used_only_in_branches(param))
    }

    fn accepts(&self, param: &Param) -> Kinds {
        if param.binding == NONE {
            return if param.is_optional { param.accepts } else { param.accepts & !kinds::NULLISH };
        }
        let binding = self.outline.binding(param.binding);
        // The kinds that some use is made for, and those that every use allows.
        let (mut meant_for, mut allowed) = (0, kinds::ANY);
        for usage in self.outline.uses(param.binding) {
            let fitting = match (usage.usage, usage.depth) {
                (Usage::Test | Usage::Write | Usage::Update | Usage::Declare, 0) => return param.accepts,
                (Usage::Call | Usage::New, 0) => kinds::FUNCTION,
                (_, 0) => continue,
                _ if usage.first == NONE => kinds::ANY & !kinds::NULLISH,
                _ => owners_of(self.outline.name(usage.first)),
            };
            allowed &= fitting;
            if usage.usage == Usage::Call && usage.depth == 1 {
                meant_for |= fitting;
            }
        }
        // A parameter that is also read whole may be tested before its properties are.
        let guarded = match (binding.is_read_whole, self.is_generated) {
            (true, false) => kinds::ANY,
            (true, true) => kinds::NULLISH,
            (false, false) if binding.is_guarded => kinds::ANY,
            (false, _) => 0,
        };
        param.accepts & (allowed | meant_for | guarded)
    }
}

/// The kinds of value that have a property.
fn owners_of(name: &str) -> Kinds {
    let members = [
        (is_string_member(name), kinds::STRING),
        (is_number_member(name), kinds::NUMBER),
        (is_array_member(name), kinds::ARRAY),
    ];
    let everything =
        if matches!(name, "toString" | "constructor" | "valueOf") { kinds::ANY & !kinds::NULLISH } else { 0 };
    members
        .iter()
        .filter(|(has, _)| *has)
        .fold(everything | kinds::OBJECT | kinds::FUNCTION, |all, (_, kind)| all | kind)
}

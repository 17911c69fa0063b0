//! One way to read inline code as a function, and the code of that function.

use std::fmt::Write;

use super::marks::{WITH_MARK, is_marked_outside};
use super::mentions::{Mention, MentionReader, Variable, derivation, is_only_shown};
use super::{Ending, Excerpt, subject};
use crate::syntax::Module;
use crate::syntax::outline::{BindingKind, Id, Outline, Range, TextPart, UnitKind, Usage, flags};

/// Code that takes more values from around it is no utility.
pub(super) const MOST_INPUTS: usize = 4;

/// A tag for a template, which shows values as JSX does: nothing for `null` and `false`, and no commas in a list.
const AS_SHOWN: &str = "((texts,...values)=>texts.reduce((all,text,at)=>\
    all+[values[at-1]].flat().filter(value=>typeof value!=\"boolean\").join(\"\")+text))";

#[derive(Clone, Debug)]
pub struct Reading {
    /// Units of the outline, in order. Other code may stand between them, and the first may be in an outer block.
    pub statements: Vec<Id>,
    pub ending: Ending,
    /// In the order of the function's parameters.
    pub inputs: Vec<Variable>,
    /// The code with `$input`, `$input2`… for its inputs, by which records name the reading.
    pub text: String,
    pub(in crate::syntax) scope: Id,
    /// See [`super::mentions::Variables`].
    assigned: Vec<Variable>,
    declared: Vec<Range>,
    pub(super) present: Vec<Range>,
}

impl Reading {
    /// With its variables as inputs; and for a chain of methods, with whatever that starts from.
    pub(super) fn all_of(module: &Module, excerpt: &Excerpt) -> Vec<Reading> {
        let (outline, reader) = (&module.outline, MentionReader::at(module, excerpt.scope));
        let parts = parts_of(outline, &excerpt.statements, &excerpt.ending);
        let mentions: Vec<Mention> = parts.iter().flat_map(|&part| reader.mentions_in(part)).collect();
        let mut readings = vec![Reading::new(module, excerpt, &mentions)];
        let is_global = |binding: Id| outline.binding(binding).kind == BindingKind::Global;
        let names_only_globals = |part: Range| outline.free_references(part).all(|it| is_global(it.binding));
        // Code without inputs may take all that it needs from its world, as `new Date().toJSON().slice(0, 10)` does.
        if mentions.is_empty() && !parts.iter().all(|&part| names_only_globals(part)) {
            let constants: Vec<Mention> = parts.iter().flat_map(|&part| reader.constants_in(part)).collect();
            let is_of_constant = |constant: &Mention| outline.binding(constant.reference.binding).is_primitive;
            let objects: Vec<Mention> = constants.iter().filter(|it| !is_of_constant(it)).cloned().collect();
            readings = vec![Reading::new(module, excerpt, if objects.is_empty() { &constants } else { &objects })];
            readings.retain(|reading| reading.inputs.len() == 1);
        }
        let places = subject::places(module, excerpt, &mentions);
        if let Some(first) = places.first() {
            let is_outside = |mention: &&Mention| !places.iter().any(|place| place.overlaps(mention.place()));
            let others: Vec<Mention> = mentions.iter().filter(is_outside).cloned().collect();
            let mut reading = Reading::new(module, excerpt, &others);
            reading.inputs.insert(0, Variable { text: module.code()[first.indexes()].into(), places });
            readings.push(reading);
        }
        readings.retain(|reading| reading.inputs.len() <= MOST_INPUTS);
        readings.into_iter().map(|reading| reading.named(module)).collect()
    }

    fn new(module: &Module, excerpt: &Excerpt, mentions: &[Mention]) -> Reading {
        let variables = MentionReader::at(module, excerpt.scope).sort(mentions);
        let variable = |mentions: &Vec<Mention>| Variable {
            text: module.code()[mentions[0].place().indexes()].into(),
            places: mentions.iter().map(Mention::place).collect(),
        };
        Reading {
            statements: excerpt.statements.clone(),
            ending: excerpt.ending.clone(),
            inputs: variables.inputs.iter().map(variable).collect(),
            text: String::new(),
            scope: excerpt.scope,
            assigned: variables.assigned.iter().map(variable).collect(),
            declared: variables.declared,
            present: variables.present,
        }
    }

    fn named(mut self, module: &Module) -> Reading {
        let substitutes = self.substitutes(module);
        self.text = self.body(module, "", &mut |range| substituted(module.code(), range, &substitutes));
        self
    }

    pub fn is_lone_expression(&self) -> bool {
        self.statements.is_empty() && matches!(self.ending, Ending::Expression(_))
    }

    /// Its own code, in order. There is always some.
    pub fn parts(&self, outline: &Outline) -> Vec<Range> {
        parts_of(outline, &self.statements, &self.ending)
    }

    /// The same code with its inputs in the order of another reading's, if they are the same inputs.
    pub fn ordered_like(&self, module: &Module, other: &Reading) -> Option<Reading> {
        let own = |theirs: &Variable| self.inputs.iter().find(|own| own.text == theirs.text).cloned();
        let inputs: Vec<Variable> = other.inputs.iter().map(own).collect::<Option<_>>()?;
        (inputs.len() == self.inputs.len()).then(|| Reading { inputs, ..self.clone() }.named(module))
    }

    /// The same code with its inputs in every order.
    pub(super) fn reorderings(&self, module: &Module) -> Vec<Reading> {
        let mut orders: Vec<Vec<Variable>> = vec![Vec::new()];
        for input in &self.inputs {
            let with_input = |order: &Vec<Variable>| {
                let at = |index| [&order[..index], std::slice::from_ref(input), &order[index..]].concat();
                (0..=order.len()).map(at).collect::<Vec<_>>()
            };
            orders = orders.iter().flat_map(with_input).collect();
        }
        orders.into_iter().map(|inputs| Reading { inputs, ..self.clone() }.named(module)).collect()
    }

    /// What the function has in place of each mention of a variable, in the order of the text.
    pub(in crate::syntax) fn substitutes(&self, module: &Module) -> Vec<(Range, String)> {
        let inputs = self.inputs.iter().enumerate().map(|(index, input)| (input, numbered("$input", index)));
        let assigned = self.assigned.iter().enumerate().map(|(index, local)| (local, numbered("$value", index)));
        let mut substitutes = Vec::new();
        for (variable, name) in inputs.chain(assigned) {
            for &place in &variable.places {
                let is_shorthand = module.outline.reference_at(place.start).is_some_and(|it| it.has(flags::SHORTHAND));
                substitutes
                    .push((place, if is_shorthand { format!("{}: {name}", variable.text) } else { name.clone() }));
            }
        }
        substitutes.extend(self.declared.iter().map(|&place| (place, module.code()[place.indexes()].to_owned())));
        substitutes.extend(self.present.iter().map(|&place| (place, "Object()".to_owned())));
        let statements = self.statements.iter().map(|&id| module.outline.unit(id).range);
        for reference in statements.flat_map(|statement| module.outline.free_references(statement)) {
            // Only a guard has JSX in it, and what that shows instead is not this code's result.
            let stand_in = if reference.has(flags::COVERS) { Some("null") } else { derivation(module, reference) };
            substitutes.extend(stand_in.map(|code| (reference.chain(), code.to_owned())));
        }
        substitutes.sort();
        substitutes
    }

    /// The function that a slice hands over. `source` gives the code of a range, with the substitutes in it.
    pub(in crate::syntax) fn as_function(&self, module: &Module, source: &mut dyn FnMut(Range) -> String) -> String {
        // A name beside the value, for which no case has an argument, must not show as "undefined".
        let parameter = |(index, input): (usize, &Variable)| {
            let default = if index > 0 && input.places.iter().all(|&place| is_only_shown(module.code(), place)) {
                "=\"\""
            } else {
                ""
            };
            numbered("$input", index) + default
        };
        let parameters: Vec<String> = self.inputs.iter().enumerate().map(parameter).collect();
        let locals: String =
            (0..self.assigned.len()).map(|index| format!("let {};", numbered("$value", index))).collect();
        let (parameters, body) = (parameters.join(","), self.body(module, AS_SHOWN, source));
        match self.statements.is_empty() {
            true if self.is_marked_outside(module) => {
                format!("({parameters})=>{{{locals}return {WITH_MARK}(({body}),$input)}}")
            }
            true => format!("({parameters})=>{{{locals}return ({body})}}"),
            false => format!("({parameters})=>{{{locals}{body}}}"),
        }
    }

    pub(super) fn is_marked_outside(&self, module: &Module) -> bool {
        !self.inputs.is_empty() && matches!(self.ending, Ending::Expression(range) if is_marked_outside(module, range))
    }

    /// Like [`Reading::as_function`], with no slice around it.
    pub(in crate::syntax) fn as_written_function(&self, module: &Module) -> String {
        let substitutes = self.substitutes(module);
        self.as_function(module, &mut |range| substituted(module.code(), range, &substitutes))
    }

    /// An expression if it has no statements.
    fn body(&self, module: &Module, template_tag: &str, source: &mut dyn FnMut(Range) -> String) -> String {
        let value = match &self.ending {
            Ending::Expression(range) | Ending::Variable(range) => source(*range),
            Ending::Text(parts) if parts[0].in_template => format!("`{}`", template(module, parts, source)),
            Ending::Text(parts) => format!("{template_tag}`{}`", template(module, parts, source)),
            Ending::Returns => String::new(),
        };
        let Some(&first) = self.statements.first() else { return value };
        let (mut body, mut scope, mut depth) = (String::new(), module.outline.unit(first).scope, 0);
        for unit in self.statements.iter().map(|&id| module.outline.unit(id)) {
            // An inner block may declare a name again.
            if std::mem::replace(&mut scope, unit.scope) != unit.scope {
                body += "{ ";
                depth += 1;
            }
            let code = source(unit.range);
            let _ = match unit.kind {
                UnitKind::Declarator(keyword) => write!(body, "{keyword} {code}; "),
                UnitKind::Expression if code.starts_with('{') => write!(body, "({code}); "),
                _ => write!(body, "{}; ", code.trim_end_matches(';')),
            };
        }
        if self.ending != Ending::Returns {
            let _ = write!(body, "return {value};");
        }
        body.trim_end().to_owned() + &*" }".repeat(depth)
    }
}

pub(super) fn parts_of(outline: &Outline, statements: &[Id], ending: &Ending) -> Vec<Range> {
    statements.iter().map(|&id| outline.unit(id).range).chain(ending.parts()).collect()
}

fn numbered(name: &str, index: usize) -> String {
    if index == 0 { name.into() } else { format!("{name}{}", index + 1) }
}

fn substituted(code: &str, range: Range, substitutes: &[(Range, String)]) -> String {
    let (mut text, mut from) = (String::new(), range.start);
    for (place, substitute) in substitutes.iter().filter(|(place, _)| range.contains(*place)) {
        if place.start >= from {
            text += &code[from as usize..place.start as usize];
            text += substitute;
            from = place.end;
        }
    }
    text + &code[from as usize..range.end as usize]
}

/// The inside of a template literal that gives the same text.
fn template(module: &Module, parts: &[TextPart], source: &mut dyn FnMut(Range) -> String) -> String {
    let mut template = String::new();
    for part in parts {
        if part.is_hole {
            let code = source(part.range);
            // Markup shows nothing for `undefined`, but a unit that is missing from its list is a fault all the same.
            let _ = match !part.in_template && is_lookup(module, part.range) {
                true => write!(template, "${{String({code})}}"),
                false => write!(template, "${{{code}}}"),
            };
            continue;
        }
        let literal = &module.text[part.range.indexes()];
        template +=
            &if part.in_template { literal.to_owned() } else { escaped(&as_shown(literal, module.has_markup())) };
    }
    template.trim_end_matches(' ').into()
}

/// Whether a hole is `units[index]`, or the name of that.
fn is_lookup(module: &Module, hole: Range) -> bool {
    let outline = &module.outline;
    let name = outline.reference_at(hole.start).filter(|name| name.range == hole);
    let declaration = name.and_then(|name| outline.changes(name.binding).find(|it| it.usage == Usage::Declare));
    let value = declaration.and_then(|it| outline.units.get(it.unit as usize)).map_or(hole, |unit| unit.value);
    module.code()[value.indexes()].ends_with(']')
}

/// HTML makes one space of any white space, and JSX drops what stands around a line break at either end.
fn as_shown(literal: &str, is_html: bool) -> String {
    let words = literal.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let space_for = |gap: &str| if gap.is_empty() || gap.contains('\n') && !is_html { "" } else { " " };
    let (before, after) =
        literal.split_once(literal.trim_ascii()).filter(|_| !words.is_empty()).unwrap_or((literal, ""));
    format!("{}{words}{}", space_for(before), space_for(after)).replace("&nbsp;", " ").replace("&hellip;", "…")
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('`', "\\`").replace('$', "\\$")
}

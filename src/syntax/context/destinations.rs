//! Follows a copy's result through variables, templates and returns, to the places that take it.

use std::sync::Arc;

use super::enclosures::{self, token_at};
use super::{is_in_name, statement_around};
use crate::syntax::flow::tokens::Tokens;
use crate::syntax::outline::{BindingKind, ROOT, Range, Reference};
use crate::syntax::{Candidate, Ending, Module, Positions, Project, Target};

/// Through how many names a result is followed, and to how many places.
const DEEPEST: u8 = 5;
const MOST_PLACES: usize = 400;

/// What these give has their argument in it.
const HANDING_ON: [&str; 7] =
    ["String", "encodeURI", "encodeURIComponent", "computed", "useMemo", "$derived", "return"];

/// A name with one of these in it is new each time, so nothing can have been stored under it.
const NEW_EACH_TIME: [&str; 5] = ["Date.now(", "random", "uuid", "nanoid", "timestamp"];

#[derive(Debug, PartialEq)]
pub enum Destination {
    /// A variable, a property or a function that has it as its value, or as a part of that.
    Name(String),
    Argument {
        callee: String,
        position: usize,
    },
    /// It is tested for being equal to something that is no literal.
    Comparison,
}

struct Trail<'a> {
    project: &'a Project,
    /// Each with its `file:line`.
    found: Vec<(Destination, String)>,
    visited: Vec<(String, Range)>,
}

impl Candidate {
    /// Each with its `file:line`.
    pub fn destinations(&self, project: &Project) -> Vec<(Destination, String)> {
        let (mut trail, module) = (Trail { project, found: Vec::new(), visited: Vec::new() }, &self.module);
        match self.reading().map(|reading| (reading.parts(&module.outline), reading.ending)) {
            Some((_, Ending::Variable(place))) => trail.follow_name(module, place, DEEPEST),
            Some((parts, Ending::Returns)) => trail.follow_return(module, parts[parts.len() - 1], DEEPEST),
            Some((parts, _)) => trail.follow_value(module, parts[parts.len() - 1], DEEPEST),
            None => trail.follow_function(module, &self.target, DEEPEST),
        }
        trail.found
    }
}

impl Trail<'_> {
    fn note(&mut self, module: &Module, place: Range, destination: Destination) {
        let line = Positions::new(&module.text).of(place.start).line;
        self.found.push((destination, format!("{}:{line}", module.path)));
    }

    fn follow_value(&mut self, module: &Arc<Module>, value: Range, depth: u8) {
        let (code, place) = (module.code(), (module.path.clone(), value));
        let Some(statement) = statement_around(&module.outline, value) else { return };
        if self.visited.len() == MOST_PLACES || self.visited.contains(&place) {
            return;
        }
        self.visited.push(place);
        if is_compared(code, value) {
            return self.note(module, value, Destination::Comparison);
        }
        for enclosure in enclosures::between(module, statement.range.start as usize, value.start as usize).iter().rev()
        {
            if let Some(property) = enclosure.property.filter(|_| enclosure.opener == "{") {
                self.note(module, value, Destination::Name(property.into()));
            }
            let is_new = || NEW_EACH_TIME.iter().any(|word| template_at(code, enclosure.start).contains(word));
            if enclosure.opener == "`" && is_new() {
                return;
            }
            let before = code[..enclosure.start].trim_end();
            let callee = &before[before.trim_end_matches(|it: char| is_in_name(it) || "?.".contains(it)).len()..];
            if enclosure.opener == "(" && callee.contains(is_in_name) {
                self.note(module, value, Destination::Argument { callee: callee.into(), position: enclosure.commas });
                if !HANDING_ON.contains(&callee) {
                    return;
                }
            }
        }
        let holder = module.outline.reference_at(statement.holder).filter(|_| statement.value.contains(value));
        match holder {
            Some(holder) => self.follow_name(module, holder.chain(), depth),
            None if token_at(code, statement.range.start as usize).text == "return" => {
                self.follow_return(module, value, depth)
            }
            None => {}
        }
    }

    fn follow_return(&mut self, module: &Arc<Module>, value: Range, depth: u8) {
        // What a function shows, or returns among other things, is no longer the result itself.
        let is_in_more = statement_around(&module.outline, value).is_some_and(|statement| {
            let open = enclosures::between(module, statement.range.start as usize, value.start as usize);
            open.iter().any(|it| it.opener == "<" || it.opener == "{" && !module.code()[..it.start].ends_with('$'))
        });
        if let Some(function) = Candidate::around(module, value).filter(|_| !is_in_more) {
            self.follow_function(module, &function.target, depth);
        }
    }

    fn follow_function(&mut self, module: &Arc<Module>, target: &Target, depth: u8) {
        let (outline, Target::Function(id)) = (&module.outline, target) else { return };
        let function = outline.function(*id);
        if let Some(holder) = outline.reference_at(function.holder).filter(|holder| holder.depth == 0) {
            return self.follow_name(module, holder.range, depth);
        }
        let name = module.name(target);
        if name.starts_with('(') {
            return self.follow_value(module, function.range, depth);
        }
        self.note(module, function.range, Destination::Name(name.clone()));
        self.follow_uses(module, depth, &|_, it| it.depth > 0 && outline.name(it.last) == name);
        self.follow_imports(module, &name, depth);
    }

    /// `name` is a variable or a path, where it gets the value.
    fn follow_name(&mut self, module: &Arc<Module>, name: Range, depth: u8) {
        let (outline, code) = (&module.outline, module.code());
        let Some(holder) = outline.reference_at(name.start) else { return };
        let path = &code[name.indexes()];
        self.note(module, name, Destination::Name(path.rsplit('.').next().unwrap_or(path).into()));
        let is_use = |_: &Module, it: &Reference| {
            it.binding == holder.binding && !it.writes() && code[it.chain().indexes()].starts_with(path)
        };
        self.follow_uses(module, depth, &is_use);
        if outline.binding(holder.binding).scope == ROOT {
            self.follow_imports(module, path, depth);
        }
    }

    fn follow_imports(&mut self, module: &Module, name: &str, depth: u8) {
        let is_use = |importer: &Module, it: &Reference| {
            let (outline, binding) = (&importer.outline, importer.outline.binding(it.binding));
            let is_imported = matches!(binding.kind, BindingKind::Import(_)) && outline.name(binding.name) == name;
            !it.writes() && (is_imported || it.depth > 0 && outline.name(it.last) == name)
        };
        let outline = &module.outline;
        if outline.is_esm && outline.exports.is_empty() {
            return;
        }
        for path in self.project.importers_of(&module.path) {
            if let Ok(importer) = self.project.module(path) {
                self.follow_uses(&importer, depth, &is_use);
            }
        }
    }

    fn follow_uses(&mut self, module: &Arc<Module>, depth: u8, is_use: &dyn Fn(&Module, &Reference) -> bool) {
        let Some(depth) = depth.checked_sub(1) else { return };
        for reference in module.outline.references.iter().filter(|it| is_use(module, it)) {
            let end = Tokens(module.code()).after_brackets(reference.chain_end as usize);
            let is_call = module.code()[reference.chain_end as usize..].starts_with('(');
            let end = end.filter(|_| is_call).map_or(reference.chain_end, |end| end as u32);
            if module.outline.name(reference.last) != "length" {
                self.follow_value(module, Range { end, ..reference.range }, depth);
            }
        }
    }
}

/// Up to the next backquote.
fn template_at(code: &str, start: usize) -> &str {
    code[start + 1..].split('`').next().unwrap_or_default()
}

fn is_compared(code: &str, value: Range) -> bool {
    let (before, after) = (code[..value.start as usize].trim_end(), code[value.end as usize..].trim_start());
    let other = if ["==", "!="].iter().any(|it| after.starts_with(it)) {
        after.trim_start_matches(['=', '!']).trim_start().split(|it| !is_in_name(it)).next()
    } else if ["==", "!="].iter().any(|it| before.ends_with(it)) {
        before.trim_end_matches(['=', '!']).trim_end().trim_end_matches([')', ']']).rsplit(|it| !is_in_name(it)).next()
    } else {
        None
    };
    other.is_some_and(|name| name.starts_with(char::is_alphabetic) && !matches!(name, "null" | "undefined"))
}

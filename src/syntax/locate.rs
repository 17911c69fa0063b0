//! Finds the function that a name or a position means.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;

use super::candidate::path_of;
use super::outline::{BindingKind, CallSite, Id, ImportStyle, NONE, ROOT, Range, Reference, Timing, Usage, flags};
use super::slice::{arguments_text, partner};
use super::{Candidate, Ending, Module, Position, Positions, Project, Reading, Target};
use crate::error::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// An export, `default`, a private function's name or a dotted path.
    Name(String),
    At {
        line: u32,
        column: Option<u32>,
    },
}

impl Selector {
    /// Splits `FILE:NAME`, `FILE:LINE` or `FILE:LINE:COLUMN`.
    pub fn split(text: &str) -> Result<(&str, Selector)> {
        let parts = text.rsplit_once(':').filter(|(file, last)| !file.is_empty() && !last.is_empty());
        let (file, last) = parts.ok_or_else(|| {
            Code::InvalidRequest.advise(format!("`{text}` names no function"), "write FILE:NAME or FILE:LINE[:COLUMN]")
        })?;
        let Ok(number) = last.parse() else { return Ok((file, Selector::Name(last.into()))) };
        Ok(match file.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
            Some((file, line)) => (file, Selector::At { line, column: Some(number) }),
            None => (file, Selector::At { line: number, column: None }),
        })
    }
}

impl From<Position> for Selector {
    fn from(Position { line, column }: Position) -> Selector {
        Selector::At { line, column: Some(column) }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Selector::Name(name) => f.write_str(name),
            Selector::At { line, column: None } => write!(f, "{line}"),
            Selector::At { line, column: Some(column) } => write!(f, "{line}:{column}"),
        }
    }
}

impl Project {
    /// A name that is re-exported leads to the file that defines it.
    pub fn locate(&self, file: &str, selector: &Selector) -> Result<Candidate> {
        let module = self.module(file)?;
        let mut found = match selector {
            Selector::Name(name) => self.named(&module, name),
            Selector::At { line, column } => {
                at(&module, *line, *column).into_iter().map(|target| Candidate::new(&module, target)).collect()
            }
        };
        if found.len() > 1 {
            let choices: Vec<String> =
                found.iter().map(|candidate| format!("{}:{}", candidate.module.path, candidate.position())).collect();
            let places = choices[..choices.len().min(20)].join(", ");
            return Err(Code::Ambiguous.offer(
                format!("`{selector}` fits {} functions in {file}: {places}", found.len()),
                "name one by its position, as FILE:LINE:COLUMN",
                choices,
            ));
        }
        found.pop().ok_or_else(|| not_found(&module, selector))
    }

    /// Finds a candidate again from what a probe or a witness recorded of it.
    pub fn relocate(
        &self,
        file: &str,
        position: Position,
        export: Option<String>,
        instance: Option<String>,
    ) -> Result<Candidate> {
        let candidate = match export {
            Some(name) => Candidate::new(&self.module(file)?, Target::Export(name)),
            None => self.locate(file, &position.into())?,
        };
        Ok(Candidate { instance, ..candidate })
    }

    fn named(&self, module: &Arc<Module>, name: &str) -> Vec<Candidate> {
        let (outline, path) = (&module.outline, path_of(name));
        let (name, mut tracer) = (path.join("."), ExportTracer { project: self, steps: 200 });
        let exported = tracer.export(module, &path);
        let is_export = outline.exports.iter().any(|(exported, _)| Some(&&**exported) == path.first());
        let with = |is_match: &dyn Fn(&Target) -> bool| {
            module
                .functions_and_classes()
                .filter(is_match)
                .map(|target| Candidate::new(module, target))
                .collect::<Vec<_>>()
        };
        // The cheap test on the text spares building the name of every function in a bundle.
        let last = path.last().copied().unwrap_or_default();
        let may_match = |target: &Target| {
            let Target::Function(id) = *target else { return false };
            let label = outline.labels.get(outline.function(id).label as usize);
            last == "default" || label.is_some_and(|label| module.text[label.range.indexes()].contains(last))
        };
        let is_own_name = |target: &Target| matches!(*target, Target::Function(id) if outline.name(outline.function(id).name) == name);
        let is_sole_value = |holder| {
            let writes = outline.reference_at(holder).into_iter().flat_map(|holder| outline.changes(holder.binding));
            writes.filter(|usage| usage.writes() && usage.is_whole()).count() < 2
        };
        let mut found = with(&|target| is_own_name(target) || may_match(target) && module.dotted_name(target) == name);
        match exported {
            Some(exported) if name == "default" => return vec![exported],
            Some(exported) => {
                found.retain(|other| !Arc::ptr_eq(&other.module, &exported.module) || other.target != exported.target);
                // A method that merely has the export's name is no rival to it.
                found.retain(|other| module.dotted_name(&other.target) == name);
                found.insert(0, exported);
            }
            None if found.is_empty() => {
                let first = path.first().and_then(|first| outline.name_id(first));
                let bindings = (0..).zip(&outline.bindings).filter(|(_, binding)| Some(binding.name) == first);
                found.extend(bindings.filter_map(|(id, _)| tracer.binding(module, id, &path[1..])));
            }
            // An inner function that has the export's name is not the export.
            None if is_export => found.retain(|other| {
                matches!(other.target, Target::Function(id) if outline.scope(outline.function(id).scope).parent == ROOT && is_sole_value(outline.function(id).holder))
            }),
            None => {}
        }
        if found.is_empty() && (is_export || may_export(module, path.first().copied().unwrap_or_default())) {
            found.push(Candidate::new(module, Target::Export(name.clone())));
        }
        if found.is_empty() {
            found = with(&|target| may_match(target) && module.dotted_name(target).ends_with(&format!(".{name}")));
        }
        // What is put on a function is more likely meant than a variable of the same name.
        let is_on_function = |write: &Reference| {
            let is_function = matches!(outline.binding(write.binding).kind, BindingKind::Function(_));
            is_function && write.writes() && outline.name(write.first) == name
        };
        if found.is_empty() && !outline.references.iter().any(is_on_function) {
            found = inlines_named(module, &name).into_iter().map(|target| Candidate::new(module, target)).collect();
        }
        // `module.exports = api` may export any property that the file sets.
        let is_set = || {
            regex::Regex::new(&format!(r"(?-u:\b){}\s*:|\.{0}\s*=[^=]", regex::escape(last)))
                .is_ok_and(|setting| setting.is_match(&module.text))
        };
        if found.is_empty() && !outline.is_esm && outline.global("module").is_some() && is_set() {
            found.push(Candidate::new(module, Target::Export(name.clone())));
        }
        found
    }
}

/// Inline code goes by the name of what it is assigned to, which the branches of a condition share.
fn inlines_named(module: &Module, name: &str) -> Vec<Target> {
    let named: Vec<Target> = module.inlines().filter(|target| module.name(target) == name).collect();
    let is_part =
        |part: &Target| named.iter().any(|whole| whole != part && module.range(whole).contains(module.range(part)));
    named.iter().filter(|target| !is_part(target)).cloned().collect()
}

fn may_export(module: &Module, name: &str) -> bool {
    let outline = &module.outline;
    let mut uses = ["module", "exports"]
        .into_iter()
        .filter_map(|name| outline.global(name))
        .flat_map(|binding| outline.uses(binding));
    !outline.is_esm
        && uses
            .any(|usage| usage.writes() && (outline.name(usage.first) == name || name == "default" && usage.is_whole()))
}

fn at(module: &Module, line: u32, column: Option<u32>) -> Vec<Target> {
    let mut starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', module.text.as_bytes()).map(|end| end + 1));
    let Some(start) = line.checked_sub(1).and_then(|index| starts.nth(index as usize)) else { return Vec::new() };
    let line = &module.text[start..starts.next().unwrap_or(module.text.len())];
    let mut units = 0;
    let within = line.char_indices().find(|&(_, letter)| {
        units += letter.len_utf16() as u32;
        column.map_or(!letter.is_whitespace(), |column| units >= column)
    });
    let offset = (start + within.map_or(0, |(index, _)| index)) as u32;
    let range = |target: &Target| module.range(target);
    let on_line = |target: &Target| (start..start + line.len()).contains(&(range(target).start as usize));
    let around = |target: &Target| range(target).contains(Range { start: offset, end: offset + 1 });
    let outermost = |targets: Vec<Target>| {
        let mut end = 0;
        targets
            .into_iter()
            .filter(|target| range(target).start >= end && std::mem::replace(&mut end, range(target).end) <= end)
            .collect::<Vec<_>>()
    };
    // The longest run with a statement on the line, unless the function around it does the same.
    let run = |is_wanted: &dyn Fn(&Ending) -> bool| {
        let whole_line = Range { start: start as u32, end: (start + line.len()) as u32 };
        let has_line = |reading: &Reading| {
            let is_text = matches!(reading.ending, Ending::Text(_));
            (is_text || !reading.statements.is_empty())
                && is_wanted(&reading.ending)
                && reading.parts(&module.outline).iter().any(|part| part.overlaps(whole_line))
                && !module.is_covered_by_its_function(reading)
        };
        let is_run =
            |target: &Target| matches!(target, Target::Inline(code) if code.readings(module).iter().any(has_line));
        module.inlines().filter(|target| range(target).overlaps(whole_line)).find(is_run).into_iter().collect()
    };
    let is_expression = |target: &Target| {
        module.outline.inlines.iter().any(|inline| inline.calls_method && inline.range.start == range(target).start)
    };
    let choices: [&dyn Fn() -> Vec<Target>; 8] = [
        &|| {
            module
                .functions_and_classes()
                .chain(module.inlines())
                .filter(|target| column.is_some() && range(target).start == offset)
                .take(1)
                .collect()
        },
        &|| {
            module
                .functions()
                .filter(|target| column.is_some() && on_line(target) && around(target))
                .last()
                .into_iter()
                .collect()
        },
        &|| {
            outermost(
                module
                    .functions()
                    .filter(|target| on_line(target) && range(target).start >= offset)
                    .take(column.map_or(usize::MAX, |_| 1))
                    .collect(),
            )
        },
        &|| module.classes().filter(on_line).collect(),
        &|| run(&|ending| matches!(ending, Ending::Variable(_) | Ending::Text(_))),
        &|| {
            let expressions = module.inlines().filter(|target| on_line(target) && is_expression(target));
            outermost(expressions.filter(|target| module.tokens(target).len() > 6).collect())
        },
        &|| run(&|_| true),
        &|| module.functions().filter(around).last().into_iter().collect(),
    ];
    choices.iter().map(|choice| choice()).find(|targets| !targets.is_empty()).unwrap_or_default()
}

fn not_found(module: &Module, selector: &Selector) -> anyhow::Error {
    let mut positions = Positions::new(&module.text);
    let mut known: Vec<(String, Position)> = module
        .functions_and_classes()
        .map(|target| (module.name(&target), positions.of(module.range(&target).start)))
        .collect();
    let cause = match selector {
        Selector::Name(name) => {
            known.retain(|(known, _)| !known.starts_with('('));
            known.sort_by_cached_key(|(known, _)| strsim::damerau_levenshtein(known, name));
            format!("{} has no function `{name}`", module.path)
        }
        Selector::At { line, .. } => {
            known.sort_by_key(|(_, position)| position.line.abs_diff(*line));
            format!("{} has no function at {selector}", module.path)
        }
    };
    let nearest: Vec<String> = known.iter().take(5).map(|(name, position)| format!("{name} ({position})")).collect();
    Code::NotFound.advise(
        cause,
        if nearest.is_empty() {
            "it has no named functions; check the file".into()
        } else {
            format!("the nearest are {}", nearest.join(", "))
        },
    )
}

/// Follows names, properties, imports and factory calls to a function, without running anything.
struct ExportTracer<'a> {
    project: &'a Project,
    /// Aliases can form a cycle.
    steps: u32,
}

impl ExportTracer<'_> {
    fn export(&mut self, module: &Arc<Module>, path: &[&str]) -> Option<Candidate> {
        let outline = &module.outline;
        // A barrel may list hundreds of files that lead no further.
        self.steps = self.steps.checked_sub(u32::from(!outline.stars.is_empty()))?;
        let (name, rest) = path.split_first().unwrap_or((&"default", &[]));
        if let Some(&(_, binding)) = outline.exports.iter().find(|(exported, _)| exported == name) {
            return self.binding(module, binding, rest);
        }
        if outline.is_esm {
            return outline.stars.iter().find_map(|specifier| self.imported(module, specifier, false, path));
        }
        // A UMD wrapper's parameters stand for the file's own.
        let is_exports = |id: &Id| {
            let binding = outline.binding(*id);
            let is_outer = binding.kind == BindingKind::Global || outline.scopes_from(binding.scope).count() == 2;
            matches!(outline.name(binding.name), "module" | "exports") && is_outer
        };
        let bindings: Vec<Id> = (0..outline.bindings.len() as Id).filter(is_exports).collect();
        let paths = if *name == "default" { vec![path, rest] } else { vec![path] };
        paths.into_iter().find_map(|path| bindings.iter().find_map(|&binding| self.binding(module, binding, path)))
    }

    fn imported(&mut self, module: &Module, specifier: &str, is_require: bool, path: &[&str]) -> Option<Candidate> {
        let source = self.project.module(&self.project.resolve(&module.path, specifier, is_require).ok()?).ok()?;
        self.export(&source, path)
    }

    fn binding(&mut self, module: &Arc<Module>, id: Id, path: &[&str]) -> Option<Candidate> {
        self.steps = self.steps.checked_sub(1)?;
        let outline = &module.outline;
        if let BindingKind::Import(import) = outline.binding(id).kind {
            let import = &outline.imports[import as usize];
            let path = [import.name.as_deref().as_slice(), path].concat();
            return self.imported(module, &import.specifier, import.style != ImportStyle::Import, &path);
        }
        let uses = [Some(id), partner(outline, id)].into_iter().flatten().flat_map(|id| outline.uses(id));
        let mut writes: Vec<&Reference> = uses.filter(|usage| usage.writes() && usage.unit != NONE).collect();
        writes.retain(|write| outline.unit(write.unit).holder == write.range.start || write.has(flags::ALIASED));
        writes.sort_by_key(|write| std::cmp::Reverse(write.range.start));
        // Only running tells whether `if (isOld) name = fallback` takes effect.
        let declared = outline.binding(id);
        let is_fallback = |write: &&Reference| write.is_whole() && write.scope != declared.scope;
        let has_rivals = writes.iter().filter(|write| write.is_whole()).count() > 1;
        if matches!(declared.kind, BindingKind::Var | BindingKind::Lexical)
            && has_rivals
            && writes.iter().any(is_fallback)
        {
            return None;
        }
        writes.into_iter().find_map(|write| {
            let rest = path.strip_prefix(properties(module, write).as_slice())?;
            let unit = outline.unit(write.unit);
            let is_another = |alias: &&Reference| alias.is_whole() && alias.range != write.range && alias.binding != id;
            let alias = outline.reference_at(unit.holder).filter(is_another);
            self.value(module, unit.value, rest).or_else(|| self.binding(module, alias?.binding, rest))
        })
    }

    fn value(&mut self, module: &Arc<Module>, range: Range, path: &[&str]) -> Option<Candidate> {
        self.steps = self.steps.checked_sub(1)?;
        let outline = &module.outline;
        if let Some(id) = outline.function_with_range(range) {
            return path.is_empty().then(|| Candidate::new(module, Target::Function(id)));
        }
        if let Some(id) = outline.containers.iter().position(|container| container.range == range) {
            let Some(name) = path.first() else {
                let class = module.classes().find(|class| module.range(class) == range)?;
                return Some(Candidate::new(module, class));
            };
            let member = outline.member(id as Id, outline.name_id(name)?)?;
            return self.value(module, outline.unit(member).value, &path[1..]);
        }
        let invoked = outline.functions.iter().find(|function| function.range.start >= range.start);
        if let Some(function) = invoked
            .filter(|function| function.range.start <= range.start + 1 && matches!(function.timing, Timing::Invoked(_)))
        {
            return self.value(module, function.returned, path);
        }
        let reference = outline.references_in(range).next()?;
        let own = properties(module, reference);
        if reference.chain() == range || reference.usage == Usage::New && !path.is_empty() {
            return self.binding(module, reference.binding, &[&own, path].concat());
        }
        let is_whole_call = |call: &&CallSite| call.range == range && reference.usage != Usage::New;
        let call = outline.call_at(reference.range.start).filter(is_whole_call)?;
        let arguments = &outline.arguments[call.arguments.indexes()];
        let factory = self.binding(module, reference.binding, &own)?;
        let Target::Function(id) = factory.target else { return None };
        // A factory that is handed code is a wrapper, and the function meant is not the closure inside it.
        let is_data =
            |name: &Reference| outline.binding(name.binding).is_primitive && Arc::ptr_eq(module, &factory.module);
        let has_code = |argument: &Range| outline.functions.iter().any(|function| argument.contains(function.range));
        if arguments.iter().any(|argument| has_code(argument) || !outline.references_in(*argument).all(is_data)) {
            return None;
        }
        let made = self.value(&factory.module, factory.module.outline.function(id).returned, path)?;
        Some(Candidate { instance: made.instance.clone().or(Some(arguments_text(module.code(), arguments))), ..made })
    }
}

/// The properties in a reference's chain, without a module's `exports`.
fn properties<'a>(module: &'a Module, reference: &Reference) -> Vec<&'a str> {
    let mut path = path_of(&module.text[reference.range.end as usize..reference.chain_end as usize]);
    path.drain(..usize::from(reference.has(flags::EXPORTS)).min(path.len()));
    path
}

/// The literal arguments with which other files call a top-level factory or class. `None` if it is not exported.
pub(super) fn literal_calls_from_importers(
    project: &Project,
    module: &Module,
    holder: &Reference,
) -> Option<Vec<String>> {
    let outline = &module.outline;
    let exported: Vec<&str> =
        outline.exports.iter().filter(|(_, binding)| *binding == holder.binding).map(|(name, _)| &**name).collect();
    let is_commonjs = !outline.is_esm && outline.global("module").or(outline.global("exports")).is_some();
    if outline.binding(holder.binding).scope != ROOT || exported.is_empty() && !is_commonjs || module.is_generated() {
        return None;
    }
    let mut calls = Vec::new();
    for importer in project.importers_of(&module.path).into_iter().filter_map(|file| project.module(file).ok()) {
        for call in &importer.outline.calls {
            let Some(callee) = importer.outline.reference_at(call.callee) else { continue };
            let arguments = &importer.outline.arguments[call.arguments.indexes()];
            let is_import = matches!(importer.outline.binding(callee.binding).kind, BindingKind::Import(_));
            if !is_import || arguments.iter().any(|argument| importer.outline.references_in(*argument).next().is_some())
            {
                continue;
            }
            let path = properties(&importer, callee);
            let called = ExportTracer { project, steps: 50 }.binding(&importer, callee.binding, &path);
            let is_ours = called.is_some_and(|called| {
                called.module.path == module.path && outline.unit(holder.unit).value == called.range()
            });
            let is_our_class = callee.usage == Usage::New
                && importer.outline.name(importer.outline.binding(callee.binding).name)
                    == outline.name(outline.binding(holder.binding).name);
            let text = arguments_text(importer.code(), arguments);
            if (is_ours || is_our_class) && !calls.contains(&text) {
                calls.push(text);
            }
        }
    }
    Some(calls)
}

//! Writes the kept units of one file back into the scopes that they came from.

use std::fmt::Write;

use serde_json::json;

use super::cut::{Cutter, FunctionAccess, Link, SuppliedAs, own_ranges};
use super::instances::Arguments;
use super::translation::STAND_IN;
use super::{Reach, Unsliceable};
use crate::syntax::outline::{BindingKind, Form, Id, NONE, ROOT, Range, Reference, UnitKind, flags};
use crate::syntax::{Target, transpile};

/// One file's part of a slice as a function, and the stretches of the file that are in it.
pub(super) fn module_code(cutter: &Cutter, target: Option<&Target>) -> Result<(String, Vec<Range>), Unsliceable> {
    let mut writer = SliceWriter::new(cutter);
    writer.module(target);
    if !writer.needs_compiler {
        return Ok((writer.out, writer.pieces));
    }
    let code = transpile::strip_types(&writer.out).map_err(|error| {
        let cause = error.to_string();
        Unsliceable::Unmet(format!(
            "it does not compile apart from the rest of its file: {}",
            cause.lines().next().unwrap_or_default()
        ))
    })?;
    Ok((code.trim_end().trim_end_matches(';').into(), writer.pieces))
}

/// A function that hands over the target, to stand at the end of its own file.
pub(super) fn handover(cutter: &Cutter, target: &Target) -> String {
    let mut writer = SliceWriter::new(cutter);
    writer.module(Some(target));
    writer.out
}

/// A member through which a private one can be reached; nothing for a public one.
pub(super) fn private_getter(name: &str, is_static: bool) -> String {
    match name.starts_with('#') {
        true => format!(";{} get $private(){{return this.{name}}}", if is_static { "static" } else { "" }),
        false => String::new(),
    }
}

struct SliceWriter<'a, 'b> {
    cutter: &'a Cutter<'b>,
    out: String,
    pieces: Vec<Range>,
    erases_types: bool,
    needs_compiler: bool,
}

impl<'a, 'b> SliceWriter<'a, 'b> {
    fn new(cutter: &'a Cutter<'b>) -> Self {
        let is_typescript = cutter.outline.language.typescript;
        let erases_types = is_typescript && !matches!(cutter.budget.reach, Reach::Full | Reach::Module);
        let needs_compiler = !erases_types && (is_typescript || cutter.outline.has_decorators);
        SliceWriter { cutter, out: String::new(), pieces: Vec::new(), erases_types, needs_compiler }
    }

    fn module(&mut self, target: Option<&Target>) {
        let Cutter { outline, cut, .. } = self.cutter;
        self.out +=
            if outline.scope(ROOT).is_strict { "(function($fr){\"use strict\";\n" } else { "(function($fr){\n" };
        if !cut.exposed.is_empty() {
            self.out += "$fr.module.exports={__proto__:null,";
            for (name, value) in &cut.exposed {
                let link = value.map_or_else(Some, |binding| cut.linked.get(&(binding, NONE)).copied());
                let value =
                    link.map_or_else(|| self.name_of(value.unwrap_or(NONE)).to_owned(), |link| format!("$fr.${link}"));
                let _ = write!(self.out, "get {}(){{return {value}}},", json!(name));
            }
            self.out += "};\n";
        }
        if cut.is_in_place {
            self.out += if outline.is_esm {
                "var $default=$fr.module.exports.default;"
            } else {
                "var $default=$fr.module.exports;"
            };
        }
        let mut closers = Vec::new();
        for &scope in cut.chain.iter().rev() {
            if scope != ROOT {
                self.open(scope, &mut closers);
            }
            self.declarations(scope);
            self.units(scope);
            if scope == ROOT && !outline.is_esm && !outline.exports.is_empty() {
                self.out += "if(typeof $default!=\"undefined\")$fr.module.exports=$default;\n";
            }
        }
        // If code that fills the exports was left out, reading them must fail, not give an incomplete object.
        let own = ["module", "exports"].into_iter().filter_map(|name| outline.global(name));
        let assigned = outline.exports.iter().map(|export| export.1);
        if let Some(link) = own.chain(assigned).find_map(|id| cut.linked.get(&(id, NONE))).filter(|_| !outline.is_esm) {
            let _ =
                write!(self.out, "({{}}).constructor.defineProperty($fr.module,\"exports\",{{get:()=>$fr.${link}}});");
        }
        if let Some(target) = target {
            self.hand_over(target);
        }
        self.out.extend(closers.into_iter().rev());
        self.out += "})";
    }

    fn name_of(&self, binding: Id) -> &str {
        self.cutter.outline.name(self.cutter.outline.binding(binding).name)
    }

    /// Returns what `write` writes instead of keeping it, so that the caller can put it in later.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        write(self);
        self.out.split_off(start)
    }

    fn open(&mut self, id: Id, closers: &mut Vec<String>) {
        let Cutter { outline, cut, .. } = self.cutter;
        let scope = outline.scope(id);
        if scope.is_strict && !outline.scope(scope.parent).is_strict {
            self.out += "(()=>{\"use strict\";\n";
            closers.push("})();".into());
        }
        let is_receiver = scope.this != NONE && scope.this == cut.receiver && self.cutter.is_needed(scope.this);
        let in_scope = |binding: Id| outline.binding(binding).scope == id;
        let has_content = cut.supplies.iter().any(|&(binding, _)| in_scope(binding))
            || cut.kept.iter().any(|&unit| self.level_of(unit) == Some(id));
        if !has_content && !is_receiver {
            return;
        }
        let Some(function) = outline.functions.get(scope.function as usize) else {
            self.out += "{\n";
            return closers.push("}".into());
        };
        let supplied = |param: &Id| cut.supplies.iter().any(|supply| supply.1 == SuppliedAs::Argument(*param));
        let last = (function.params.start..function.params.end).rfind(supplied);
        let params = function.params.start..last.map_or(function.params.start, |last| last + 1);
        self.out += if is_receiver { "(function(" } else { "((" };
        for param in params.clone() {
            match supplied(&param) {
                true => self.source(outline.params[param as usize].range),
                false => _ = write!(self.out, "$unused{param}"),
            }
            if Some(param) != last {
                self.out += ",";
            }
        }
        self.out += if is_receiver { "){\n" } else { ")=>{\n" };
        let closer = self.aside(|writer| {
            writer.out += if is_receiver { "}).call(" } else { "})(" };
            if is_receiver {
                writer.receiver();
                writer.out += ",";
            }
            let is_used = |index: u32| {
                let param = params.start + index;
                supplied(&param) && params.contains(&param)
                    || last.is_some_and(|last| param > last && outline.params[last as usize].is_rest)
            };
            writer.arguments(scope.function, is_used);
            writer.out += ");";
        });
        closers.push(closer);
    }

    fn arguments(&mut self, function: Id, is_used: impl Fn(u32) -> bool) {
        let Cutter { outline, cut, .. } = self.cutter;
        match cut.arguments.iter().find(|(chosen, _)| *chosen == function) {
            Some((_, Arguments::Literal(text))) => self.out += text,
            Some((_, Arguments::Here(arguments))) => {
                for (index, &argument) in (0..).zip(&outline.arguments[arguments.indexes()]) {
                    if is_used(index) {
                        self.piece(argument)
                    } else {
                        self.out += "void 0"
                    }
                    self.out += ",";
                }
            }
            None => {}
        }
    }

    fn declarations(&mut self, scope: Id) {
        let Cutter { outline, cut, .. } = self.cutter;
        for &(binding, supply) in cut.supplies.iter().filter(|(binding, _)| outline.binding(*binding).scope == scope) {
            let value = match supply {
                SuppliedAs::Argument(_) => continue,
                SuppliedAs::Var => String::new(),
                SuppliedAs::Module if scope == ROOT => "=$fr.module".into(),
                SuppliedAs::Module => "={exports:{}}".into(),
                SuppliedAs::Exports(NONE) => "=$fr.module.exports".into(),
                SuppliedAs::Exports(module) => format!("={}.exports", self.name_of(module)),
                SuppliedAs::Namespace => "={}".into(),
                SuppliedAs::Token(code) => format!("={code}"),
                SuppliedAs::ClassName(container) => {
                    format!("={}", self.aside(|writer| writer.container_name(container)))
                }
            };
            let keyword = if let SuppliedAs::ClassName(_) = supply { "let" } else { "var" };
            let declaration = format!("{keyword} {}{value};", self.name_of(binding));
            self.out += &declaration;
        }
    }

    /// The scope that a kept unit is written in; members are written by their container.
    fn level_of(&self, unit: Id) -> Option<Id> {
        let Cutter { outline, cut, .. } = self.cutter;
        let unit = Some(outline.unit(unit)).filter(|unit| !matches!(unit.kind, UnitKind::Member { .. }))?;
        Some(if cut.opened.contains(&unit.scope) { outline.scope(unit.scope).parent } else { unit.scope })
    }

    fn units(&mut self, scope: Id) {
        let Cutter { outline, cut, .. } = self.cutter;
        let mut units: Vec<Id> = cut.kept.iter().copied().filter(|&unit| self.level_of(unit) == Some(scope)).collect();
        units.retain(|&id| !cut.is_in_place || scope != ROOT || outline.unit(id).kind == UnitKind::Anonymous);
        // A container without a name is a copy, made once everything that it could use is there.
        units.sort_unstable_by_key(|&id| {
            (outline.unit(id).kind == UnitKind::Anonymous, outline.unit(id).range.start, id)
        });
        let mut written = Range::default();
        for id in units {
            let unit = outline.unit(id);
            match unit.kind {
                UnitKind::Anonymous => _ = write!(self.out, "var $this{}=", self.ordinal(id)),
                _ if written.contains(unit.range) && unit.scope == scope => continue,
                UnitKind::Declarator(keyword) => _ = write!(self.out, "{keyword} "),
                UnitKind::DefaultExport(_) => self.out += "var $default=",
                _ => {}
            }
            written = unit.range;
            let [before, after] = own_ranges(outline, id);
            let is_expression = unit.kind == UnitKind::Expression;
            self.out += if is_expression { "(" } else { "" };
            self.piece(before);
            if unit.container != NONE {
                self.container(unit.container);
                self.source(after);
            }
            self.out += if is_expression { ");\n" } else { ";\n" };
        }
    }

    /// A number for an anonymous container that does not depend on the rest of the file.
    fn ordinal(&self, unit: Id) -> usize {
        let Cutter { outline, cut, .. } = self.cutter;
        cut.kept.iter().filter(|&&other| other < unit && outline.unit(other).kind == UnitKind::Anonymous).count()
    }

    fn container(&mut self, id: Id) {
        let Cutter { outline, cut, .. } = self.cutter;
        let container = outline.container(id);
        if let Some(class) = &container.class {
            let _ = write!(self.out, "class {} ", outline.name(class.name));
            if let Some(base) = class.base.filter(|_| cut.bases.contains(&id)) {
                self.out += "extends ";
                self.source(base);
            }
        }
        self.out += "{";
        for &member in container.members.iter().filter(|member| cut.kept.contains(member)) {
            let unit = outline.unit(member);
            self.piece(unit.range);
            self.out += if container.class.is_some() { ";\n" } else { ",\n" };
            if let UnitKind::Member { name, is_static, .. } = unit.kind
                && unit.range.contains(cut.focus)
            {
                self.out += &private_getter(outline.name(name), is_static);
            }
        }
        self.out += "}";
    }

    fn container_name(&mut self, id: Id) {
        let outline = self.cutter.outline;
        let unit = outline.container(id).unit;
        match (outline.unit(unit).kind, outline.reference_at(outline.unit(unit).holder)) {
            (UnitKind::DefaultExport(_), _) => self.out += "$default",
            (_, Some(holder)) => self.source(holder.chain()),
            (_, None) => _ = write!(self.out, "$this{}", self.ordinal(unit)),
        }
    }

    /// An expression for the `this` of the focus.
    fn receiver(&mut self) {
        let Cutter { outline, cut, .. } = self.cutter;
        match outline
            .bindings
            .get(cut.receiver as usize)
            .filter(|_| self.cutter.is_needed(cut.receiver))
            .map(|this| this.kind)
        {
            Some(BindingKind::Members(id)) => {
                let container = outline.container(id);
                match (outline.reference_at(outline.unit(container.unit).holder), &container.class) {
                    (Some(holder), _) if holder.has(flags::PROTOTYPE) => self.instance_of(holder),
                    (_, Some(class)) if self.cutter.runs_on_instance(id) => {
                        self.out += "new (";
                        self.container_name(id);
                        self.out += ")(";
                        self.arguments(class.constructor.map_or(NONE, |(_, function)| function), |_| true);
                        self.out += ")";
                    }
                    _ => self.container_name(id),
                }
            }
            Some(BindingKind::Owner(holder)) => match outline.reference_at(holder) {
                Some(holder) if holder.has(flags::PROTOTYPE) && holder.depth == 1 => self.instance_of(holder),
                Some(holder) => self.source(Range { end: holder.object_end, ..holder.range }),
                None => self.out += "void 0",
            },
            _ => self.out += "void 0",
        }
    }

    fn instance_of(&mut self, class: &Reference) {
        let constructor = self.cutter.constructor_function(class.binding).map_or(NONE, |(function, _)| function);
        let name = self.aside(|writer| writer.source(class.range));
        if self.cutter.cut.arguments.iter().any(|(function, _)| *function == constructor) {
            let _ = write!(self.out, "new {name}(");
            self.arguments(constructor, |_| true);
            self.out += ")";
        } else {
            let _ = write!(self.out, "({{__proto__:{name}.prototype}})");
        }
    }

    fn hand_over(&mut self, target: &Target) {
        let Cutter { outline, cut, .. } = self.cutter;
        let id = match target {
            Target::Function(id) => *id,
            Target::Inline(_) => {
                let Some(reading) = &cut.reading else { return };
                let substitutes = reading.substitutes(&cut.module);
                self.pieces.extend(reading.parts(outline));
                let function = reading.as_function(&cut.module, &mut |range| {
                    self.aside(|writer| writer.source_with(range, &substitutes))
                });
                return self.out += &format!("$fr.found({function});");
            }
            Target::Export(path) => {
                let is_whole = "typeof $self==\"function\"&&!$self.__esModule";
                self.out += "var $self,$value=$fr.module.exports;";
                for (index, part) in path.split('.').enumerate() {
                    let own = if index == 0 && part == "default" && !outline.is_esm {
                        format!("{is_whole}?$self:")
                    } else {
                        String::new()
                    };
                    let _ = write!(self.out, "$self=$value;$value={own}$self?.[{}];", json!(part));
                }
                let is_imported_by_name = outline.is_esm && !path.contains('.');
                return self.out += if is_imported_by_name { "$fr.found($value);" } else { "$fr.found($value,$self);" };
            }
        };
        let function = outline.function(id);
        if outline.makes_instances(id) {
            // Handed over as a factory, so that a class can be a copy of a factory, and the other way round.
            self.out += "$fr.found((...$args)=>new (";
            if let Form::Class(container) = function.form {
                self.container_name(container);
            } else if let Some(name) = outline.constructor_name(id) {
                self.source(name.range);
            }
            return self.out += ")(...$args));";
        }
        let has_own_receiver = outline.scope(function.scope).this == cut.receiver
            || function.member != NONE && matches!(self.cutter.access(id), FunctionAccess::Member(_));
        self.out += "var $self=";
        if has_own_receiver {
            self.receiver()
        } else {
            self.out += "void 0"
        }
        self.out += ";$fr.found(";
        let translator = self.cutter.translator_parameter(function);
        if let Some(index) = translator {
            let with_it = format!("if(typeof $args[{index}]!=\"function\")$args[{index}]={STAND_IN}");
            let _ = write!(self.out, "($own=>function(...$args){{{with_it};return $own.apply(this,$args)}})(");
        }
        match self.cutter.access(id) {
            FunctionAccess::Name(binding) => self.out += outline.name(outline.binding(binding).name),
            FunctionAccess::Member(unit) => {
                let name =
                    if let UnitKind::Member { name, .. } = outline.unit(unit).kind { outline.name(name) } else { "" };
                let _ = write!(self.out, "$self[{}]", json!(if name.starts_with('#') { "$private" } else { name }));
            }
            FunctionAccess::Text => {
                self.out += "(";
                let mut text = function.range;
                if let Form::Method { after_name, is_async, is_generator } = function.form {
                    let _ = write!(
                        self.out,
                        "{}function{}",
                        if is_async { "async " } else { "" },
                        if is_generator { "*" } else { "" }
                    );
                    text.start = after_name;
                }
                self.source(text);
                self.out += ")";
            }
        }
        self.out += if translator.is_some() { "),$self);" } else { ",$self);" };
    }

    fn piece(&mut self, range: Range) {
        self.pieces.push(range);
        self.source(range);
    }

    fn source(&mut self, range: Range) {
        self.source_with(range, &[]);
    }

    /// Copies source text, with links and substitutes in place of the names that they replace.
    fn source_with(&mut self, range: Range, substitutes: &[(Range, String)]) {
        let Cutter { outline, text, cut, .. } = self.cutter;
        let mut replacements: Vec<(Range, String)> = Vec::new();
        if !cut.linked.is_empty() {
            let is_trapped_this = |reference: &&Reference| {
                reference.binding == cut.receiver && range.contains(outline.binding(cut.receiver).home)
            };
            let own_this = outline.references_in(range).filter(is_trapped_this);
            for reference in outline.free_references(range).chain(own_this) {
                let Some(link) = cut.link_of(reference) else { continue };
                let key = if reference.has(flags::SHORTHAND) {
                    format!("{}:", &text[reference.range.indexes()])
                } else {
                    String::new()
                };
                let replacement = match cut.links[link] {
                    Link::World(name) => format!("{key}$fr.{}", name.trim_start_matches("import.")),
                    _ => format!("{key}$fr.${link}"),
                };
                replacements.push((reference.range, replacement));
            }
        }
        for substitutes in [&cut.stand_ins, substitutes] {
            replacements.retain(|(linked, _)| !substitutes.iter().any(|(place, _)| place.contains(*linked)));
            replacements.extend(substitutes.iter().filter(|(place, _)| range.contains(*place)).cloned());
        }
        replacements.sort_unstable();
        let mut from = range.start;
        for (replaced, replacement) in replacements {
            if replaced.start >= from {
                self.copy(Range { start: from, end: replaced.start });
                // In minified code a keyword can touch what is replaced, as in `return<b/>`.
                self.out += " ";
                self.out += &replacement;
                self.out += " ";
                from = replaced.end;
            }
        }
        self.copy(Range { start: from.min(range.end), ..range });
    }

    fn copy(&mut self, range: Range) {
        let Cutter { outline, text, .. } = self.cutter;
        if self.erases_types {
            outline.erasures.copy(text, range, &mut self.out);
            self.needs_compiler |= outline.erasures.needs_compiler(range);
        } else {
            self.out += &text[range.indexes()];
        }
    }
}

//! Imports and exports, in ESM and CommonJS.

use super::super::outline::{Form, ImportStyle};
use super::*;

impl<'a> Walker<'a> {
    pub(super) fn program(&mut self, program: &Program<'a>) {
        let is_module = program.source_type.is_module();
        let assigns_exports = |statement: &Statement| matches!(statement, Statement::TSExportAssignment(_));
        self.out.is_esm = is_module && !program.body.iter().any(assigns_exports);
        self.out.scopes[ROOT as usize].is_strict = is_module;
        self.directives(&program.directives);
        self.visit_statements(&program.body);
    }

    pub(super) fn module_declaration(&mut self, declaration: &ModuleDeclaration<'a>) {
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) if import.import_kind.is_value() => self.import(import),
            ModuleDeclaration::ExportDeclaration(export) => self.exported_declaration(&export.declaration),
            ModuleDeclaration::ExportNamedDeclaration(export) if export.export_kind.is_value() => {
                for ExportSpecifier { local, exported, .. } in values_among(&export.specifiers) {
                    self.refer(&local.name(), range_of(local), Usage::Read);
                    self.exported.push((exported.name().as_str().into(), range_of(local).start));
                }
            }
            ModuleDeclaration::ExportFromDeclaration(export) if export.export_kind.is_value() => {
                let source = Atom::from(export.source.value.as_str());
                for ExportSpecifier { local, exported, .. } in values_among(&export.specifiers) {
                    self.export_from(source.clone(), Some(local.name().as_str().into()), &exported.name());
                }
            }
            ModuleDeclaration::ExportAllDeclaration(export) if export.export_kind.is_value() => {
                let source = Atom::from(export.source.value.as_str());
                match &export.exported {
                    Some(exported) => self.export_from(source, None, &exported.name()),
                    None => self.out.stars.push(source),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => self.default_declaration(&export.declaration),
            ModuleDeclaration::TSExportAssignment(export) => self.default_expression(&export.expression),
            _ => {}
        }
    }

    fn add_import(&mut self, specifier: Atom, name: Option<Atom>, style: ImportStyle) -> BindingKind {
        self.out.imports.push(ImportedName { specifier, name, style });
        BindingKind::Import(self.out.imports.len() as Id - 1)
    }

    fn import(&mut self, import: &ImportDeclaration) {
        let source = Atom::from(import.source.value.as_str());
        for specifier in import.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type() => continue,
                ImportDeclarationSpecifier::ImportSpecifier(named) => Some(named.imported.name().as_str()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
            };
            let kind = self.add_import(source.clone(), name.map(Atom::from), ImportStyle::Import);
            self.declare(&specifier.local().name, ROOT, kind);
        }
    }

    /// TypeScript's `import name = require("module")`.
    pub(super) fn import_equals(&mut self, import: &TSImportEqualsDeclaration) {
        if let TSModuleReference::ExternalModuleReference(module) = &import.module_reference {
            let kind = self.add_import(module.expression.value.as_str().into(), None, ImportStyle::Require);
            self.declare(&import.id.name, self.scope, kind);
        }
    }

    fn exported_declaration(&mut self, declaration: &Declaration<'a>) {
        let first = self.out.references.len();
        self.declaration(declaration);
        for reference in self.out.references[first..].iter().filter(|reference| reference.scope == ROOT) {
            if matches!(reference.usage, Usage::Declare | Usage::Reserve) {
                self.exported.push((self.out.name(reference.binding).into(), reference.range.start));
            }
        }
    }

    fn export_from(&mut self, source: Atom, original: Option<Atom>, exported: &str) {
        let kind = self.add_import(source, original, ImportStyle::Import);
        let name = self.name(exported);
        let binding = self.add_binding(name, ROOT, Range::EVERYTHING, kind);
        self.out.exports.push((exported.into(), binding));
    }

    fn default_declaration(&mut self, declaration: &ExportDefaultDeclarationKind<'a>) {
        let range = range_of(declaration);
        match declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) if function.body.is_none() => {}
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => match &function.id {
                Some(name) => {
                    self.exported.push(("default".into(), name.span.start));
                    self.function_declaration(function);
                }
                None => self.default_export(range, range, |walker, place| {
                    walker.function(function, range, Form::Expression, place)
                }),
            },
            ExportDefaultDeclarationKind::ClassDeclaration(class) => match &class.id {
                Some(name) => {
                    self.exported.push(("default".into(), name.span.start));
                    self.class_declaration(class);
                }
                None => self.default_export(range, range, |walker, place| walker.class(class, place)),
            },
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => {}
            value => self.default_expression(value.to_expression()),
        }
    }

    fn default_expression(&mut self, value: &Expression<'a>) {
        self.default_export(range_of(value), range_of(bare(value)), |walker, place| _ = walker.value(value, place))
    }

    /// The value goes in a variable of our own, which no reference names.
    fn default_export(&mut self, range: Range, value: Range, walk: impl FnOnce(&mut Self, Surroundings)) {
        let name = self.name("$default");
        let binding = self.add_binding(name, ROOT, Range::EVERYTHING, BindingKind::Lexical);
        self.out.exports.push(("default".into(), binding));
        self.in_unit(range, UnitKind::DefaultExport(binding), |walker| {
            let before = Range { start: range.start - 1, end: range.start - 1 };
            walker.add_reference(before, binding, Usage::Declare, flags::BOUND);
            let label = walker.label(Range::default(), NONE);
            let place = walker.hold(before.start, value, label);
            walk(walker, place);
        });
    }

    /// Records `require("name")` as one reference.
    pub(super) fn require(&mut self, call: &Expression) -> Option<usize> {
        let specifier = required_specifier(call)?.into();
        self.requires.push((range_of(call).start, ImportedName { specifier, name: None, style: ImportStyle::Require }));
        self.token(SyntaxToken::Call);
        Some(self.cover(range_of(call), "require"))
    }

    /// Notes that a declarator's names are only other names for a required module or its exports.
    pub(super) fn note_required(&mut self, pattern: &BindingPattern<'a>, init: &Expression<'a>) {
        let (call, style, name) = match (as_call(init), as_method(init)) {
            (Some((helper, [module @ Argument::CallExpression(_)])), _) => {
                let style = match last_name_of(helper).unwrap_or_default().trim_start_matches('_') {
                    "interopRequireDefault" | "importDefault" => ImportStyle::DefaultInterop,
                    "interopRequireWildcard" | "importStar" | "toESM" => ImportStyle::StarInterop,
                    _ => return,
                };
                (value_of(module), style, None)
            }
            (_, Some((module, name))) => (module, ImportStyle::Require, Some(name)),
            _ => (bare(init), ImportStyle::Require, None),
        };
        let Some(specifier) = required_specifier(call) else { return };
        let mut note = |local: &BindingPattern, name: Option<&str>| {
            let import = ImportedName { specifier: specifier.into(), name: name.map(Atom::from), style };
            self.required_names.push((range_of(local).start, range_of(bare(call)).start, import));
        };
        match pattern {
            BindingPattern::BindingIdentifier(_) => note(pattern, name),
            BindingPattern::ObjectPattern(object) if name.is_none() && object.rest.is_none() => {
                let is_simple = |it: &BindingProperty| it.key.is_identifier() && it.value.is_binding_identifier();
                if object.properties.iter().all(is_simple) {
                    object.properties.iter().for_each(|it| note(&it.value, it.key.static_name().as_deref()));
                }
            }
            _ => {}
        }
    }
}

fn values_among<'t, 'a>(specifiers: &'t [ExportSpecifier<'a>]) -> impl Iterator<Item = &'t ExportSpecifier<'a>> {
    specifiers.iter().filter(|specifier| specifier.export_kind.is_value())
}

fn required_specifier<'a>(call: &Expression<'a>) -> Option<&'a str> {
    match as_call(call)? {
        (callee, [specifier]) if name_of(callee) == Some("require") => string_of(value_of(specifier)),
        _ => None,
    }
}

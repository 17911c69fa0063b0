//! Imports and exports, in ESM and CommonJS.

use super::super::outline::{Form, ImportStyle};
use super::statements::asks_for_strict;
use super::*;

impl Walker<'_> {
    pub(super) fn program(&mut self, program: &Program) {
        match program {
            Program::Script(script) => {
                self.out.scopes[0].is_strict = asks_for_strict(&script.body);
                script.body.visit_with(self);
            }
            Program::Module(module) => {
                let assigns_exports =
                    |item: &ModuleItem| matches!(item, ModuleItem::ModuleDecl(ModuleDecl::TsExportAssignment(_)));
                self.out.is_esm = !module.body.iter().any(assigns_exports);
                self.out.scopes[0].is_strict = true;
                module.body.iter().for_each(|item| self.item(item));
            }
        }
    }

    pub(super) fn namespace(&mut self, namespace: &TsModuleDecl, range: Range) {
        let (TsModuleName::Ident(name), Some(TsNamespaceBody::TsModuleBlock(block))) = (&namespace.id, &namespace.body)
        else {
            return;
        };
        self.named_unit(name, range, self.scope, BindingKind::Lexical, |walker, _| {
            walker.in_scope(range_of(block), NONE, |walker| {
                let outer = std::mem::replace(&mut walker.var_scope, walker.scope);
                block.body.iter().for_each(|item| walker.item(item));
                walker.var_scope = outer;
            })
        });
    }

    fn item(&mut self, item: &ModuleItem) {
        let declaration = match item {
            ModuleItem::Stmt(statement) => return self.statement(statement),
            ModuleItem::ModuleDecl(declaration) => declaration,
        };
        match declaration {
            ModuleDecl::Import(import) if !import.type_only => self.import(import),
            ModuleDecl::ExportDecl(export) => {
                let first = self.out.references.len();
                self.declaration(&export.decl);
                for reference in self.out.references[first..].iter().filter(|reference| reference.scope == ROOT) {
                    if matches!(reference.usage, Usage::Declare | Usage::Reserve) {
                        self.exported.push((self.out.names[reference.binding as usize].clone(), reference.range.start));
                    }
                }
            }
            ModuleDecl::ExportNamed(export) if !export.type_only => self.named_exports(export),
            ModuleDecl::ExportAll(export) if !export.type_only => self.out.stars.push(atom_of(&export.src)),
            ModuleDecl::ExportDefaultDecl(export) => self.default_declaration(&export.decl),
            ModuleDecl::ExportDefaultExpr(ExportDefaultExpr { expr, .. })
            | ModuleDecl::TsExportAssignment(TsExportAssignment { expr, .. }) => {
                self.default_export(range_of(expr), range_of(bare(expr)), |walker, place| _ = walker.value(expr, place))
            }
            ModuleDecl::TsImportEquals(import) => {
                if let TsModuleRef::TsExternalModuleRef(module) = &import.module_ref {
                    let kind = self.add_import(atom_of(&module.expr), None, ImportStyle::Require);
                    self.declare(&import.id.sym, self.scope, kind);
                }
            }
            _ => {}
        }
    }

    fn add_import(&mut self, specifier: Atom, name: Option<Atom>, style: ImportStyle) -> BindingKind {
        self.out.imports.push(ImportedName { specifier, name, style });
        BindingKind::Import(self.out.imports.len() as Id - 1)
    }

    fn import(&mut self, import: &ImportDecl) {
        for specifier in &import.specifiers {
            let (local, name) = match specifier {
                ImportSpecifier::Named(named) if named.is_type_only => continue,
                ImportSpecifier::Named(ImportNamedSpecifier { local, imported, .. }) => {
                    (local, Some(imported.as_ref().map_or_else(|| local.sym.clone(), export_name)))
                }
                ImportSpecifier::Default(default) => (&default.local, Some("default".into())),
                ImportSpecifier::Namespace(all) => (&all.local, None),
            };
            let kind = self.add_import(atom_of(&import.src), name, ImportStyle::Import);
            self.declare(&local.sym, ROOT, kind);
        }
    }

    fn named_exports(&mut self, export: &NamedExport) {
        for specifier in &export.specifiers {
            let (exported, original) = match specifier {
                ExportSpecifier::Named(named) if named.is_type_only => continue,
                ExportSpecifier::Named(ExportNamedSpecifier { orig, exported, .. }) => {
                    (exported.as_ref().unwrap_or(orig), Some(orig))
                }
                ExportSpecifier::Namespace(all) => (&all.name, None),
                ExportSpecifier::Default(_) => continue,
            };
            if let Some(source) = &export.src {
                let kind = self.add_import(atom_of(source), original.map(export_name), ImportStyle::Import);
                let name = self.name(&export_name(exported));
                let binding = self.add_binding(name, ROOT, Range::EVERYTHING, kind);
                self.out.exports.push((export_name(exported), binding));
            } else if let Some(ModuleExportName::Ident(local)) = original {
                self.refer(local, Usage::Read);
                self.exported.push((export_name(exported), range_of(local).start));
            }
        }
    }

    fn default_declaration(&mut self, declaration: &DefaultDecl) {
        let range = self.without_export(range_of(declaration));
        match declaration {
            DefaultDecl::Fn(FnExpr { function, .. }) if function.body.is_none() => {}
            DefaultDecl::Fn(FnExpr { ident: Some(name), function }) => {
                self.exported.push(("default".into(), range_of(name).start));
                self.function_declaration(name, function, range);
            }
            DefaultDecl::Class(ClassExpr { ident: Some(name), class }) => {
                self.exported.push(("default".into(), range_of(name).start));
                self.class_declaration(name, class, range);
            }
            DefaultDecl::Fn(FnExpr { function, .. }) => self.default_export(range, range, |walker, place| {
                walker.function(function, range, None, Form::Expression, place)
            }),
            DefaultDecl::Class(ClassExpr { class, .. }) => {
                self.default_export(range, range, |walker, place| walker.class(class, range, None, place, false))
            }
            DefaultDecl::TsInterfaceDecl(_) => {}
        }
    }

    /// The value goes in a variable of our own, which no reference names.
    fn default_export(&mut self, range: Range, value: Range, walk: impl FnOnce(&mut Self, Surroundings)) {
        let name = self.name(&"$default".into());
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

    /// Some spans start at `export default` or at a decorator before it.
    pub(super) fn without_export(&self, range: Range) -> Range {
        let text = &self.code[range.indexes()];
        let rest =
            ["export", "default"].iter().fold(text, |text, word| text.strip_prefix(word).map_or(text, str::trim_start));
        Range { start: range.end - rest.len() as u32, ..range }
    }

    /// Records `require("name")` as one reference.
    pub(super) fn require(&mut self, call: &Expr) -> Option<usize> {
        let specifier = required_specifier(call)?;
        self.requires.push((range_of(call).start, ImportedName { specifier, name: None, style: ImportStyle::Require }));
        self.token(SyntaxToken::Call);
        Some(self.cover(range_of(call), "require"))
    }

    /// Notes that a declarator's names are only other names for a required module or its exports.
    pub(super) fn note_required(&mut self, pattern: &Pat, init: &Expr) {
        let (call, style, name) = match (as_call(init), as_method(init)) {
            (Some((helper, [module])), _) if module.expr.is_call() => {
                let helper = as_method(helper).map(|(_, name)| name).or(helper.as_ident().map(|name| &*name.sym));
                match helper.unwrap_or_default().trim_start_matches('_') {
                    "interopRequireDefault" | "importDefault" => (&*module.expr, ImportStyle::DefaultInterop, None),
                    "interopRequireWildcard" | "importStar" | "toESM" => {
                        (&*module.expr, ImportStyle::StarInterop, None)
                    }
                    _ => return,
                }
            }
            (_, Some((module, name))) => (module, ImportStyle::Require, Some(name)),
            _ => (bare(init), ImportStyle::Require, None),
        };
        let Some(specifier) = required_specifier(call) else { return };
        let mut note = |local: &Ident, name: Option<Atom>| {
            let import = ImportedName { specifier: specifier.clone(), name, style };
            self.required_names.push((range_of(local).start, range_of(bare(call)).start, import));
        };
        match pattern {
            Pat::Ident(local) => note(local, name.map(Atom::from)),
            Pat::Object(object) if name.is_none() => {
                let simple = |property| match property {
                    &ObjectPatProp::Assign(AssignPatProp { ref key, value: None, .. }) => Some((&key.id, &key.sym)),
                    ObjectPatProp::KeyValue(KeyValuePatProp { key, value }) => {
                        Some((&value.as_ident()?.id, &key.as_ident()?.sym))
                    }
                    _ => None,
                };
                for (local, name) in object.props.iter().map(simple).collect::<Option<Vec<_>>>().unwrap_or_default() {
                    note(local, Some(name.clone()));
                }
            }
            _ => {}
        }
    }
}

fn required_specifier(call: &Expr) -> Option<Atom> {
    match as_call(call)? {
        (Expr::Ident(callee), [specifier]) if callee.sym == "require" => string_of(&specifier.expr),
        _ => None,
    }
}

fn export_name(name: &ModuleExportName) -> Atom {
    match name {
        ModuleExportName::Ident(name) => name.sym.clone(),
        ModuleExportName::Str(name) => atom_of(name),
    }
}

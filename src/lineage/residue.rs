//! Finds the edits to a file that lie outside given parts of it.

use std::collections::BTreeSet;

use deno_ast::swc::ast::*;
use deno_ast::swc::common::{DUMMY_SP, EqIgnoreSpan, Spanned};
use deno_ast::swc::ecma_visit::{VisitMut, VisitMutWith};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::outline::BindingKind;
use crate::syntax::{Module, Piece, Positions, Range, parse, range_of, with_parser_stack};

/// One version of a file, and the parts of it that are accounted for.
pub struct Accounted<'a> {
    pub module: &'a Module,
    pub parts: Vec<Range>,
    /// The names of exports that are known to lead to the right function.
    pub exports: Vec<String>,
}

/// The pieces in `module` whose text the other version of the file has more or less often. It may have none.
pub fn changed_pieces<'a>(
    module: &Module,
    other: Option<&Module>,
    pieces: impl Iterator<Item = &'a Piece>,
) -> Vec<Range> {
    let mut ranges: BTreeSet<Range> =
        pieces.filter(|piece| piece.file == module.path).map(|piece| piece.range).collect();
    let mut surplus: FxHashMap<&str, i32> = ranges.iter().map(|range| (&module.text[range.indexes()], 0)).collect();
    let lengths: FxHashSet<usize> = ranges.iter().map(|range| range.len()).collect();
    for (version, sign) in [(Some(module), 1), (other, -1)] {
        let Some(version) = version else { continue };
        let outline = &version.outline;
        let units = outline.units.iter().map(|unit| unit.range);
        let functions = outline.functions.iter().map(|function| function.range);
        let parts = units.chain(functions).chain(outline.inlines.iter().map(|inline| inline.range));
        for part in parts.filter(|part| lengths.contains(&part.len())) {
            surplus.entry(&version.text[part.indexes()]).and_modify(|count| *count += sign);
        }
    }
    ranges.retain(|range| surplus[&module.text[range.indexes()]] != 0);
    ranges.into_iter().collect()
}

/// The line of the first edit that is not accounted for. Layout, comments, types and new imports are no edits.
pub fn stray_edit(before: Option<&Accounted>, after: &Accounted) -> Option<u32> {
    let offset = with_parser_stack(|| {
        let old = before.map(|before| before.rest(Some(after.module))).unwrap_or_default();
        let new = after.rest(before.map(|before| before.module));
        let shared = old.iter().zip(&new).take_while(|(old, new)| old.eq_ignore_span(new)).count();
        let differs = shared < old.len().max(new.len());
        differs.then(|| new.get(shared).or(new.last()).map_or(0, |item| range_of(item).start))
    });
    let in_markup = || {
        let old = before.map(|before| markup(before.module)).unwrap_or_default();
        (old != markup(after.module)).then_some(0)
    };
    Some(Positions::new(&after.module.text).of(offset.or_else(in_markup)?).line)
}

/// What a page or a component holds besides its scripts, without white space.
pub fn markup(module: &Module) -> String {
    // The code ends with the last script.
    let code = module.code().bytes().chain(std::iter::repeat(b' '));
    let outside = module.text.bytes().zip(code).filter(|(text, code)| module.has_markup() && text != code);
    let bytes: Vec<u8> = outside.map(|(text, _)| text).filter(|byte| !byte.is_ascii_whitespace()).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Accounted<'_> {
    /// The syntax tree without all that is accounted for.
    fn rest(&self, other: Option<&Module>) -> Vec<ModuleItem> {
        let mut items = match parse(self.module.code(), self.module.outline.language) {
            Ok(Program::Module(module)) => module.body,
            Ok(Program::Script(script)) => script.body.into_iter().map(ModuleItem::Stmt).collect(),
            Err(_) => Vec::new(),
        };
        items.visit_mut_with(&mut PartEraser { version: self, other });
        items
    }
}

struct PartEraser<'a> {
    version: &'a Accounted<'a>,
    other: Option<&'a Module>,
}

impl PartEraser<'_> {
    fn covers(&self, node: &impl Spanned) -> bool {
        self.version.parts.iter().any(|part| part.contains(range_of(node)))
    }

    /// An import may come or go with the code that uses it. One that both versions have must stay as it is.
    fn is_imported_only_here(&self, name: &Ident) -> bool {
        let outline = self.other.map(|other| &other.outline);
        !outline.is_some_and(|outline| {
            let mut bindings = outline.bindings.iter();
            bindings.any(|binding| {
                matches!(binding.kind, BindingKind::Import(_)) && outline.name(binding.name) == &*name.sym
            })
        })
    }

    fn is_erased(&self, declaration: &Decl) -> bool {
        match declaration {
            Decl::Var(variables) => variables.decls.is_empty(),
            Decl::TsInterface(_) | Decl::TsTypeAlias(_) => true,
            other => self.covers(other),
        }
    }

    fn is_erased_statement(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Decl(declaration) => self.is_erased(declaration),
            Stmt::Expr(statement) => statement.expr.is_invalid(),
            other => other.is_empty() || self.covers(other),
        }
    }

    /// Returns whether nothing is left of it.
    fn erase_in(&self, declaration: &mut ModuleDecl) -> bool {
        match declaration {
            ModuleDecl::ExportDecl(export) => self.is_erased(&export.decl),
            ModuleDecl::ExportDefaultDecl(export) => self.covers(&export.decl),
            ModuleDecl::ExportDefaultExpr(export) => export.expr.is_invalid(),
            ModuleDecl::Import(import) if !import.specifiers.is_empty() => {
                import.specifiers.retain(|specifier| !self.is_imported_only_here(specifier.local()));
                import.specifiers.is_empty()
            }
            ModuleDecl::ExportNamed(export) => {
                export.specifiers.retain(|specifier| {
                    let name = specifier.as_named().map(|named| named.exported.as_ref().unwrap_or(&named.orig).atom());
                    !name.is_some_and(|name| self.version.exports.iter().any(|export| **export == **name))
                });
                export.type_only || export.specifiers.is_empty()
            }
            _ => false,
        }
    }
}

impl VisitMut for PartEraser<'_> {
    fn visit_mut_module_items(&mut self, items: &mut Vec<ModuleItem>) {
        items.visit_mut_children_with(self);
        items.retain_mut(|item| match item {
            ModuleItem::Stmt(statement) => !self.is_erased_statement(statement),
            ModuleItem::ModuleDecl(declaration) => !self.erase_in(declaration),
        });
    }

    fn visit_mut_stmts(&mut self, statements: &mut Vec<Stmt>) {
        statements.visit_mut_children_with(self);
        statements.retain(|statement| !self.is_erased_statement(statement));
    }

    fn visit_mut_var_declarators(&mut self, declarators: &mut Vec<VarDeclarator>) {
        declarators.retain(|VarDeclarator { name, init, .. }| {
            let Some(init) = init else { return !self.covers(name) };
            let callee = init.as_call().and_then(|call| call.callee.as_expr());
            let is_require = callee.is_some_and(|callee| callee.is_ident_ref_to("require"));
            let names = deno_ast::swc::utils::find_pat_ids::<_, Ident>(name);
            !(self.covers(init.unwrap_parens())
                || is_require && names.iter().all(|name| self.is_imported_only_here(name)))
        });
        declarators.visit_mut_children_with(self);
    }

    fn visit_mut_class_members(&mut self, members: &mut Vec<ClassMember>) {
        // A method that keeps its place must keep its name, so only its function goes. A private one may be new.
        members.retain(|member| !(self.covers(member) && (member.is_private_method() || member.is_private_prop())));
        members.visit_mut_children_with(self);
    }

    fn visit_mut_function(&mut self, function: &mut Function) {
        if function.body.as_ref().is_some_and(|body| self.covers(body)) {
            let decorators = std::mem::take(&mut function.decorators);
            *function = Function { decorators, span: function.span, ..Function::default() };
        }
        function.visit_mut_children_with(self);
    }

    fn visit_mut_expr(&mut self, expression: &mut Expr) {
        if self.covers(expression.unwrap_parens()) {
            *expression = Expr::Invalid(Invalid { span: DUMMY_SP });
        }
        expression.visit_mut_children_with(self);
    }
}

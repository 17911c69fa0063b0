//! The one pass over a syntax tree that fills an outline.

mod bind;
mod calls;
mod certainty;
mod classes;
mod containers;
mod expressions;
mod functions;
mod kinds;
mod modules;
mod patterns;
mod shapes;
mod statements;
mod tables;
mod texts;
mod tokens;

use anyhow::{Result, bail};
use deno_ast::swc::atoms::Atom;
use oxc_allocator::ArenaVec;
use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;

use certainty::Course;
use shapes::*;
pub(super) use tokens::{SyntaxToken, binary_token, property_token, unary_token};

use super::erasure::Erasures;
use super::names::Names;
use super::nesting::{DepthGuard, TOO_DEEP};
use super::outline::{
    Binding, BindingKind, Id, ImportedName, NONE, NamePart, Outline, ROOT, Range, Reference, Scope, TextPart, Timing,
    Unit, UnitKind, Usage, flags,
};
use super::quick_tree::{range_of, with_tree};
use super::{Language, with_parser_stack};

impl Outline {
    pub fn of(code: &str, language: Language) -> Result<Outline> {
        Outline::with_markup(code, language, &[])
    }

    /// `texts` are those of a component's markup, whose holes stand in the code as statements.
    pub(super) fn with_markup(code: &str, language: Language, texts: &[Vec<TextPart>]) -> Result<Outline> {
        let walk = |program: &Program, recovery| {
            let mut walker = Walker::new(program.source_text, language);
            walker.expect_markup(texts);
            walker.program(program);
            if walker.depth.has_stopped() {
                bail!(TOO_DEEP);
            }
            let erasures = if language.typescript { Erasures::of(program) } else { Erasures::default() };
            Ok(Outline { recovery, erasures, ..tables::fitted(walker.bind(), code.len()) })
        };
        with_parser_stack(|| with_tree(code, language, walk))?
    }
}

struct Walker<'a> {
    code: &'a str,
    out: Outline,
    scope: Id,
    /// Where `var` declares.
    var_scope: Id,
    unit: Id,
    function: Id,
    this: This,
    course: Course,
    /// The container of the class being walked, which private names belong to.
    class: Id,
    /// The token of each name.
    name_tokens: Vec<u16>,
    method_calls: u32,
    jsx_expressions: u32,
    /// How many of the outline's text parts are those of a component's markup. They come first.
    markup_parts: usize,
    /// Declared bindings, which references are matched to by name at the end.
    declared: Vec<Id>,
    exported: Vec<(Atom, u32)>,
    /// Functions that return a variable or the result of calling a name, with the offset of that reference.
    returned_names: Vec<(Id, u32)>,
    /// `require` calls by offset, and the declarations that they initialise.
    requires: Vec<(u32, ImportedName)>,
    required_names: Vec<(u32, u32, ImportedName)>,
    depth: DepthGuard,
}

/// What `this` and `arguments` mean here.
#[derive(Clone, Copy)]
struct This {
    /// The nearest function that is not an arrow.
    function: Id,
    /// `NONE` until it is first used.
    binding: Id,
    owner: u32,
}

/// What the place of a function, class or object says about it.
#[derive(Clone, Copy)]
struct Surroundings {
    label: Id,
    holder: u32,
    /// The unit whose value it is.
    unit: Id,
    timing: Timing,
}

const NOWHERE: Surroundings = Surroundings { label: NONE, holder: NONE, unit: NONE, timing: Timing::Later };

impl<'a> Walker<'a> {
    fn new(code: &'a str, language: Language) -> Walker<'a> {
        let mut out = Outline { language, ..tables::empty(code.len()) };
        let names = 2 * code.len().isqrt();
        out.names = Names::with_capacity(names);
        out.scopes.push(Scope { range: Range::EVERYTHING, parent: NONE, function: NONE, is_strict: false, this: NONE });
        Walker {
            code,
            out,
            scope: ROOT,
            var_scope: ROOT,
            unit: NONE,
            function: NONE,
            this: This { function: NONE, binding: NONE, owner: NONE },
            course: Course::START,
            class: NONE,
            name_tokens: Vec::with_capacity(names),
            method_calls: 0,
            jsx_expressions: 0,
            markup_parts: 0,
            declared: Vec::with_capacity(names),
            exported: Vec::new(),
            returned_names: Vec::new(),
            requires: Vec::new(),
            required_names: Vec::new(),
            depth: DepthGuard::here(),
        }
    }

    fn token(&mut self, token: SyntaxToken) {
        self.out.tokens.push(token as u16);
    }

    fn tokens_since(&self, start: u32) -> Range {
        Range { start, end: self.out.tokens.len() as u32 }
    }

    fn name(&mut self, name: &str) -> Id {
        let id = self.out.names.add(name);
        if id as usize == self.name_tokens.len() {
            self.name_tokens.push(property_token(name));
        }
        id
    }

    fn label(&mut self, range: Range, parent: Id) -> Id {
        self.out.labels.push(NamePart { range, parent });
        self.out.labels.len() as Id - 1
    }

    fn in_scope(&mut self, range: Range, function: Id, walk: impl FnOnce(&mut Self)) {
        let (parent, is_strict) = (self.scope, self.out.scope(self.scope).is_strict);
        self.scope = self.out.scopes.len() as Id;
        self.out.scopes.push(Scope { range, parent, function, is_strict, this: NONE });
        walk(self);
        self.scope = parent;
    }

    fn add_unit(&mut self, range: Range, kind: UnitKind) -> Id {
        let (scope, parent) = (self.scope, self.unit);
        self.out.units.push(Unit {
            range,
            kind,
            scope,
            parent,
            holder: NONE,
            value: Range::default(),
            kinds: super::outline::kinds::ANY,
            container: NONE,
            tokens: Range::default(),
            returns: false,
        });
        self.out.units.len() as Id - 1
    }

    fn in_unit(&mut self, range: Range, kind: UnitKind, walk: impl FnOnce(&mut Self)) -> Id {
        let (outer, unit) = (self.unit, self.add_unit(range, kind));
        let start = self.out.tokens.len() as u32;
        self.unit = unit;
        walk(self);
        self.out.units[unit as usize].tokens = self.tokens_since(start);
        self.unit = outer;
        unit
    }

    /// Says what the current unit gives a value to, and returns that value's place.
    fn hold(&mut self, holder: u32, value: Range, label: Id) -> Surroundings {
        let unit = &mut self.out.units[self.unit as usize];
        (unit.holder, unit.value) = (holder, value);
        Surroundings { label, holder, unit: self.unit, timing: Timing::Later }
    }

    /// A binding that no name leads to.
    fn add_binding(&mut self, name: Id, scope: Id, home: Range, kind: BindingKind) -> Id {
        let uses = Range::default();
        self.out.bindings.push(Binding {
            name,
            scope,
            home,
            kind,
            uses,
            changes_end: 0,
            is_primitive: false,
            is_read_whole: false,
            is_guarded: false,
        });
        self.out.bindings.len() as Id - 1
    }

    fn declare(&mut self, name: &str, scope: Id, kind: BindingKind) -> Id {
        let name = self.name(name);
        let binding = self.add_binding(name, scope, self.out.scope(scope).range, kind);
        self.declared.push(binding);
        binding
    }

    /// `binding` is a name until `bind` has run, unless `flags` has `BOUND`.
    fn add_reference(&mut self, range: Range, binding: Id, usage: Usage, flags: u8) -> usize {
        let (unit, scope, chain_end, object_end) = (self.unit, self.scope, range.end, range.end);
        let (first, last, depth) = (NONE, NONE, 0);
        self.out.references.push(Reference {
            range,
            chain_end,
            object_end,
            binding,
            first,
            last,
            unit,
            scope,
            depth,
            usage,
            flags,
            certainty: self.course.certainty(),
        });
        self.out.references.len() - 1
    }

    fn refer(&mut self, name: &str, range: Range, usage: Usage) -> usize {
        let name = self.name(name);
        self.add_reference(range, name, usage, 0)
    }

    fn mark(&mut self, index: usize, usage: Usage, flags: u8) {
        let reference = &mut self.out.references[index];
        reference.usage = usage;
        reference.flags |= flags;
    }

    /// Marks an expression that no isolate can evaluate. `need` is read as a global that nothing supplies.
    fn cover(&mut self, range: Range, need: &str) -> usize {
        let name = self.name(need);
        self.add_reference(range, name, Usage::Read, flags::COVERS)
    }
}

/// What the walk does not take apart itself comes back to it through these.
impl<'a> VisitJs<'a> for Walker<'a> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.value(expression, NOWHERE);
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.out.has_decorators = true;
        self.visit_expression(&decorator.expression);
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement);
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.in_scope(range_of(block), NONE, |walker| walker.visit_statements(&block.body));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.in_scope(range_of(clause), NONE, |walker| {
            if let Some(error) = &clause.param {
                walker.pattern(&error.pattern, (walker.scope, BindingKind::Transient), Usage::Reserve);
            }
            walker.visit_block_statement(&clause.body);
        });
    }

    fn visit_jsx_children(&mut self, children: &ArenaVec<'a, JSXChild<'a>>) {
        self.jsx_children(children);
    }

    fn visit_jsx_spread_attribute(&mut self, spread: &JSXSpreadAttribute<'a>) {
        self.guarded(&spread.argument);
    }

    /// Reached only in a pattern or a loop's head.
    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        if let Some(reference) = self.target(target) {
            self.mark(reference, Usage::Write, 0);
        }
    }

    fn visit_assignment_target_property_identifier(&mut self, property: &AssignmentTargetPropertyIdentifier<'a>) {
        let reference = self.identifier(&property.binding);
        self.mark(reference, Usage::Write, flags::SHORTHAND);
        self.default_value(property.init.as_ref());
    }

    fn visit_assignment_target_with_default(&mut self, target: &AssignmentTargetWithDefault<'a>) {
        self.visit_assignment_target(&target.binding);
        self.default_value(Some(&target.init));
    }

    fn visit_assignment_target_property_property(&mut self, property: &AssignmentTargetPropertyProperty<'a>) {
        self.computed_key(&property.name, property.computed);
        self.visit_assignment_target_maybe_default(&property.binding);
    }

    /// Reached only for the declarations in a loop's head.
    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        let declared = match declaration.kind {
            VariableDeclarationKind::Var => (self.var_scope, BindingKind::Var),
            _ => (self.scope, BindingKind::Transient),
        };
        for declarator in &declaration.declarations {
            self.pattern(&declarator.id, declared, Usage::Declare);
            self.optional_value(declarator.init.as_ref());
        }
    }
}

//! The one pass over a syntax tree that fills an outline.

mod bind;
mod containers;
mod expressions;
mod functions;
mod kinds;
mod modules;
mod statements;
mod texts;

use anyhow::{Result, bail};
use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::{Visit, VisitWith, noop_visit_type};

pub use containers::pattern_of;

use super::bodies::MissingBodies;
use super::erasure::Erasures;
use super::outline::{
    Binding, BindingKind, Id, ImportedName, NONE, NamePart, Outline, ROOT, Range, Reference, Scope, TextPart, Timing,
    Unit, UnitKind, Usage, flags,
};
use super::parse::{NESTING_ALLOWANCE, TOO_DEEP, parse_counting_skips};
use super::{Language, range_of, with_parser_stack};

impl Outline {
    pub fn of(code: &str, language: Language) -> Result<Outline> {
        Outline::with_markup(code, language, &[])
    }

    /// `texts` are those of a component's markup, whose holes stand in the code as statements.
    pub(super) fn with_markup(code: &str, language: Language, texts: &[Vec<TextPart>]) -> Result<Outline> {
        with_parser_stack(|| {
            let walk = |program: Program, missing_bodies| {
                let mut walker = Walker { missing_bodies, ..Walker::new(code, language) };
                walker.expect_markup(texts);
                walker.program(&program);
                if walker.is_too_deep {
                    // Dropping the tree would recurse as deeply.
                    std::mem::forget(program);
                    bail!(TOO_DEEP);
                }
                if language.typescript {
                    walker.out.erasures = Erasures::of(&program, code);
                }
                Ok(walker)
            };
            if let Some((program, missing_bodies)) = MissingBodies::leave_out(code, language) {
                let walker = walk(program, missing_bodies)?;
                if walker.missing_bodies.are_all_filled() {
                    return Ok(walker.bind());
                }
            }
            let (program, parser_skips) = parse_counting_skips(code, language)?;
            Ok(Outline { parser_skips, ..walk(program, MissingBodies::default())?.bind() })
        })
    }
}

struct Walker<'a> {
    code: &'a str,
    out: Outline,
    missing_bodies: MissingBodies,
    scope: Id,
    /// Where `var` declares.
    var_scope: Id,
    unit: Id,
    function: Id,
    this: This,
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
    stack_floor: usize,
    is_too_deep: bool,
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

/// Tokens for syntax. Operators follow these, and the hashes of property names follow those.
#[derive(Clone, Copy)]
pub(super) enum SyntaxToken {
    Name = 1,
    String,
    Number,
    Pattern,
    Keyword,
    Template,
    Array,
    Object,
    Function,
    Class,
    Call,
    New,
    Index,
    Assign,
    Update,
    If,
    Loop,
    Switch,
    Return,
    Throw,
    Try,
    Markup,
    Unary = 32,
    Binary = 64,
    Property = 128,
}

pub(super) fn property_token(name: &str) -> u16 {
    // Copies often use one of these names for another, so they share a token.
    let name = match name {
        "replaceAll" => "replace",
        "substring" | "substr" => "slice",
        "toLocaleLowerCase" => "toLowerCase",
        "toLocaleUpperCase" => "toUpperCase",
        other => other,
    };
    let first = SyntaxToken::Property as u16;
    first + xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u16 % (u16::MAX - first)
}

impl<'a> Walker<'a> {
    fn new(code: &'a str, language: Language) -> Walker<'a> {
        let mut out = Outline { language, ..Outline::default() };
        out.references.reserve(code.len() / 24);
        out.tokens.reserve(code.len() / 8);
        out.name_ids.reserve(2 * code.len().isqrt());
        out.scopes.push(Scope { range: Range::EVERYTHING, parent: NONE, function: NONE, is_strict: false, this: NONE });
        Walker {
            code,
            out,
            missing_bodies: MissingBodies::default(),
            scope: ROOT,
            var_scope: ROOT,
            unit: NONE,
            function: NONE,
            this: This { function: NONE, binding: NONE, owner: NONE },
            class: NONE,
            name_tokens: Vec::new(),
            method_calls: 0,
            jsx_expressions: 0,
            markup_parts: 0,
            declared: Vec::new(),
            exported: Vec::new(),
            returned_names: Vec::new(),
            requires: Vec::new(),
            required_names: Vec::new(),
            stack_floor: stacker::remaining_stack().unwrap_or_default().saturating_sub(NESTING_ALLOWANCE),
            is_too_deep: false,
        }
    }

    /// Chains such as `a + b + …` parse in a loop but make a tree as deep as they are long.
    fn must_stop(&mut self) -> bool {
        self.is_too_deep |= stacker::remaining_stack().is_some_and(|left| left < self.stack_floor);
        self.is_too_deep
    }

    fn token(&mut self, token: SyntaxToken) {
        self.out.tokens.push(token as u16);
    }

    fn tokens_since(&self, start: u32) -> Range {
        Range { start, end: self.out.tokens.len() as u32 }
    }

    fn name(&mut self, name: &Atom) -> Id {
        if let Some(&id) = self.out.name_ids.get(name) {
            return id;
        }
        let id = self.out.names.len() as Id;
        self.out.names.push(name.clone());
        self.out.name_ids.insert(name.clone(), id);
        self.name_tokens.push(property_token(name));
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

    fn declare(&mut self, name: &Atom, scope: Id, kind: BindingKind) -> Id {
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
        });
        self.out.references.len() - 1
    }

    fn refer(&mut self, ident: &Ident, usage: Usage) -> usize {
        let name = self.name(&ident.sym);
        // A binding's span takes in its type annotation.
        let mut range = range_of(ident);
        if usage != Usage::Read && self.out.language.typescript {
            range.end = range.end.min(range.start + ident.sym.len() as u32);
        }
        self.add_reference(range, name, usage, 0)
    }

    /// Marks an expression that no isolate can evaluate. `need` is read as a global that nothing supplies.
    fn cover(&mut self, range: Range, need: &str) -> usize {
        let name = self.name(&need.into());
        self.add_reference(range, name, Usage::Read, flags::COVERS)
    }
}

impl Visit for Walker<'_> {
    noop_visit_type!();

    fn visit_expr(&mut self, expression: &Expr) {
        self.value(expression, NOWHERE);
    }

    fn visit_decorator(&mut self, decorator: &Decorator) {
        self.out.has_decorators = true;
        decorator.visit_children_with(self);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.statement(statement);
    }

    fn visit_block_stmt(&mut self, block: &BlockStmt) {
        self.in_scope(range_of(block), NONE, |walker| block.stmts.visit_with(walker));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.in_scope(range_of(clause), NONE, |walker| {
            if let Some(error) = &clause.param {
                walker.pattern(error, Some((walker.scope, BindingKind::Transient)), Usage::Reserve);
            }
            clause.body.visit_with(walker);
        });
    }

    fn visit_jsx_element_childs(&mut self, children: &[JSXElementChild]) {
        self.jsx_children(children);
    }

    fn visit_spread_element(&mut self, spread: &SpreadElement) {
        self.guarded(&spread.expr);
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        self.pattern(pattern, None, Usage::Write);
    }

    /// Reached only for the declarations in a loop's head.
    fn visit_var_decl(&mut self, declaration: &VarDecl) {
        let scope = if declaration.kind == VarDeclKind::Var { self.var_scope } else { self.scope };
        let kind = if declaration.kind == VarDeclKind::Var { BindingKind::Var } else { BindingKind::Transient };
        for declarator in &declaration.decls {
            self.pattern(&declarator.name, Some((scope, kind)), Usage::Declare);
            declarator.init.visit_with(self);
        }
    }
}

/// The expression inside brackets and type assertions.
fn bare(mut expression: &Expr) -> &Expr {
    loop {
        expression = match expression {
            Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsAs(TsAsExpr { expr, .. })
            | Expr::TsSatisfies(TsSatisfiesExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. })
            | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
            | Expr::TsTypeAssertion(TsTypeAssertion { expr, .. })
            | Expr::TsInstantiation(TsInstantiation { expr, .. }) => expr,
            _ => return expression,
        }
    }
}

/// The value at the end of `a = b = value`.
fn assigned(expression: &Expr) -> &Expr {
    match bare(expression) {
        Expr::Assign(assignment) if assignment.op == AssignOp::Assign => assigned(&assignment.right),
        value => value,
    }
}

fn string_of(expression: &Expr) -> Option<Atom> {
    if let Expr::Lit(Lit::Str(string)) = expression { Some(atom_of(string)) } else { None }
}

fn atom_of(string: &Str) -> Atom {
    string.value.to_atom_lossy().into_owned()
}

fn as_member(expression: &Expr) -> Option<&MemberExpr> {
    match bare(expression) {
        Expr::Member(member) => Some(member),
        Expr::OptChain(chain) => chain.base.as_member(),
        _ => None,
    }
}

fn as_call(expression: &Expr) -> Option<(&Expr, &[ExprOrSpread])> {
    match bare(expression) {
        Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => Some((callee, args)),
        Expr::OptChain(chain) => chain.base.as_call().map(|call| (&*call.callee, &*call.args)),
        _ => None,
    }
}

/// The object and name of `object.name`.
fn as_method(callee: &Expr) -> Option<(&Expr, &str)> {
    let member = as_member(callee)?;
    Some((&member.obj, &member.prop.as_ident()?.sym))
}

//! Reads from slices what they ask of their world.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{OF_A_WORLD, is_array_member, is_string_member};
use crate::witness::generate::literals::{Literal, constant, key_name, literals_of, parse_slice};

/// Stands in a key for a part that is computed.
pub const HOLE: &str = "\0";

/// The step of a path that stands for calling what is before it.
pub const CALL: &str = "()";

static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("Date|Math.random|process|meta|window|self|location|navigator|Storage|AnimationFrame|platform")
        .expect("a valid pattern")
});

#[derive(Default)]
pub struct Reads {
    /// From a part of the world down, as in `["env", "PORT"]` or `["window", "screen", "width"]`.
    pub paths: BTreeSet<Vec<String>>,
    pub clock: bool,
    pub draws: bool,
    pub writes_storage: bool,
    pub parses_json: bool,
    /// The variables and fields that are made into a date, compared with the clock, or taken from it.
    pub moments: BTreeSet<String>,
    /// Every property that is read of something else.
    pub fields: BTreeSet<String>,
    literals: BTreeSet<Literal>,
}

impl Reads {
    pub fn of(codes: &[String]) -> Reads {
        let mut reads = Reads::default();
        if !codes.iter().any(|code| SIGNS.is_match(code)) {
            return reads;
        }
        for program in codes.iter().filter_map(|code| parse_slice(code)) {
            let mut names = WorldNames::default();
            program.visit_with(&mut names);
            let mut reader = WorldReader { reads: &mut reads, names, aliases: FxHashMap::default() };
            // A function may stand before the constant that it uses.
            (0..2).for_each(|_| program.visit_with(&mut reader));
            reads.literals.extend(literals_of(&program));
        }
        reads
    }

    pub fn has(&self, part: &str) -> bool {
        self.paths.iter().any(|path| path[0] == part)
    }

    /// The paths below a part.
    pub fn within<'a>(&'a self, part: &'a str) -> impl Iterator<Item = &'a [String]> {
        self.paths.iter().filter(move |path| path[0] == part && path.len() > 1).map(|path| &path[1..])
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.literals.iter().filter_map(|literal| if let Literal::Text(text) = literal { Some(&**text) } else { None })
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        let number = |literal: &Literal| if let Literal::Number(bits) = literal { Some(*bits) } else { None };
        self.literals.iter().filter_map(number).map(f64::from_bits)
    }
}

/// What a slice declares, with the text of each constant that is one.
#[derive(Default)]
struct WorldNames {
    declared: FxHashSet<String>,
    texts: FxHashMap<String, String>,
}

impl WorldNames {
    /// A key as text, with a hole for each part that is not known.
    fn key(&self, expression: &Expr) -> String {
        match expression.unwrap_parens() {
            Expr::Tpl(template) => {
                let mut parts = template.exprs.iter().map(|part| self.key(part));
                template.quasis.iter().map(|text| text.raw.to_string() + &*parts.next().unwrap_or_default()).collect()
            }
            Expr::Bin(BinExpr { op: BinaryOp::Add, left, right, .. }) => self.key(left) + &*self.key(right),
            Expr::Lit(Lit::Str(text)) => text.value.to_atom_lossy().to_string(),
            other => last_name(other).and_then(|name| self.texts.get(&name).cloned()).unwrap_or(HOLE.into()),
        }
    }

    fn note(&mut self, name: Option<String>, value: &Expr) {
        let text = constant(value, &|_| None).and_then(|text| text.as_str().map(String::from));
        self.texts.extend(name.zip(text));
    }
}

impl Visit for WorldNames {
    fn visit_binding_ident(&mut self, name: &BindingIdent) {
        self.declared.insert(name.sym.to_string());
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        if let Some(init) = &declarator.init {
            self.note(declarator.name.as_ident().map(|name| name.sym.to_string()), init);
        }
        declarator.visit_children_with(self);
    }

    fn visit_key_value_prop(&mut self, property: &KeyValueProp) {
        self.note(key_name(&property.key), &property.value);
        property.visit_children_with(self);
    }
}

fn as_member(expression: &Expr) -> Option<&MemberExpr> {
    expression.as_member().or_else(|| expression.as_opt_chain()?.base.as_member())
}

/// `b` for `a.b`, and for `b`.
fn last_name(expression: &Expr) -> Option<String> {
    let property = as_member(expression).and_then(|member| member.prop.as_ident());
    property.map(|name| &name.sym).or(expression.as_ident().map(|name| &name.sym)).map(ToString::to_string)
}

/// One step further down. Every way to a part of the world comes to the same path.
fn below(mut path: Vec<String>, key: String) -> Vec<String> {
    let is_global = OF_A_WORLD.contains(&&*key) || key == "meta";
    match (path.first().map(String::as_str), path.len()) {
        (None, _) | (Some("window"), 1) if key == "self" => path = vec!["window".into()],
        (Some("window"), 1) if is_global => path = vec![key],
        (Some("process" | "meta"), 1) if key == "env" => path = vec![key],
        _ => path.push(key),
    }
    path
}

struct WorldReader<'a> {
    reads: &'a mut Reads,
    names: WorldNames,
    /// The variables that stand for something in the world.
    aliases: FxHashMap<String, Vec<String>>,
}

impl WorldReader<'_> {
    fn path(&self, expression: &Expr) -> Option<Vec<String>> {
        match expression.unwrap_parens() {
            Expr::Ident(name) if OF_A_WORLD.contains(&&*name.sym) && !self.names.declared.contains(&*name.sym) => {
                Some(below(Vec::new(), name.sym.to_string()))
            }
            Expr::Ident(name) => self.aliases.get(&*name.sym).cloned(),
            Expr::Bin(BinExpr { op: BinaryOp::LogicalAnd, right, .. }) => self.path(right),
            Expr::Bin(either) if either.op.may_short_circuit() => {
                self.path(&either.left).or_else(|| self.path(&either.right))
            }
            Expr::Cond(choice) => self.path(&choice.cons).or_else(|| self.path(&choice.alt)),
            other => {
                let member = as_member(other)?;
                let computed = || member.prop.as_computed().map(|key| self.names.key(&key.expr));
                let key = member.prop.as_ident().map(|name| name.sym.to_string()).or_else(computed)?;
                if ["$fr", "globalThis", "global"].iter().any(|root| member.obj.is_ident_ref_to(root)) {
                    return (OF_A_WORLD.contains(&&*key) || key == "meta").then(|| below(Vec::new(), key));
                }
                Some(below(self.path(&member.obj)?, key))
            }
        }
    }

    fn bind(&mut self, pattern: &Pat, path: Vec<String>) {
        self.reads.paths.insert(path.clone());
        match pattern {
            Pat::Ident(name) => _ = self.aliases.insert(name.sym.to_string(), path),
            Pat::Assign(assignment) => self.bind(&assignment.left, path),
            Pat::Object(object) => {
                for property in &object.props {
                    let (key, inner) = match property {
                        ObjectPatProp::KeyValue(field) => (key_name(&field.key), (*field.value).clone()),
                        ObjectPatProp::Assign(field) => (Some(field.key.sym.to_string()), field.key.clone().into()),
                        ObjectPatProp::Rest(_) => continue,
                    };
                    self.bind(&inner, below(path.clone(), key.unwrap_or(HOLE.into())));
                }
            }
            _ => {}
        }
    }

    /// Whether it is the time now, in any unit.
    fn is_now(&self, expression: &Expr) -> bool {
        match expression.unwrap_parens() {
            Expr::New(new) => new.callee.is_ident_ref_to("Date") && new.args.as_ref().is_none_or(Vec::is_empty),
            Expr::Ident(name) => name.sym == "now" || name.sym == "today",
            Expr::Bin(BinExpr { op: BinaryOp::Div, left: inner, .. }) | Expr::Unary(UnaryExpr { arg: inner, .. }) => {
                self.is_now(inner)
            }
            Expr::Call(call) => call.callee.as_expr().and_then(|callee| callee.as_member()).is_some_and(|method| {
                let is_rounded = || call.args.first().is_some_and(|argument| self.is_now(&argument.expr));
                method.obj.is_ident_ref_to("Date") && method.prop.is_ident_with("now")
                    || method.obj.is_ident_ref_to("Math") && is_rounded()
                    || self.is_now(&method.obj)
            }),
            _ => false,
        }
    }

    fn note_moment(&mut self, time: &Expr) {
        let scaled = time.unwrap_parens().as_bin().filter(|product| product.op == BinaryOp::Mul);
        self.reads.moments.extend(last_name(scaled.map_or(time, |product| &product.left)));
    }

    fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        if arguments.is_empty() && last_name(callee).as_deref() == Some("platform") {
            self.reads.paths.insert(vec!["process".into(), "platform".into()]);
        }
        let Some(mut path) = self.path(callee) else { return };
        let method = path.last().cloned().unwrap_or_default();
        if path.len() == 2 && path[0].ends_with("Storage") {
            self.reads.writes_storage |= matches!(&*method, "setItem" | "removeItem" | "clear");
            path[1] = arguments.first().map_or(HOLE.into(), |key| self.names.key(&key.expr));
        } else if path.len() <= 2 || !is_string_member(&method) && !is_array_member(&method) {
            path.push(CALL.into());
        }
        self.reads.paths.insert(path);
    }
}

impl Visit for WorldReader<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        self.reads.paths.extend(self.path(expression));
        if expression.is_ident_ref_to("requestAnimationFrame") {
            self.reads.paths.insert(vec!["window".into()]);
        }
        if let Some(date) = expression.as_new().filter(|new| new.callee.is_ident_ref_to("Date")) {
            match date.args.as_deref().unwrap_or_default() {
                [] => self.reads.clock = true,
                [time] => self.note_moment(&time.expr),
                _ => {}
            }
        }
        expression.visit_children_with(self);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        let is = |owner: &str, name: &str| member.obj.is_ident_ref_to(owner) && member.prop.is_ident_with(name);
        self.reads.clock |= is("Date", "now");
        self.reads.draws |= is("Math", "random");
        self.reads.parses_json |= is("JSON", "parse");
        let is_data = member.obj.as_ident().is_some_and(|owner| owner.sym.starts_with(char::is_lowercase));
        if is_data && self.path(&member.obj).is_none() {
            self.reads.fields.extend(member.prop.as_ident().map(|name| name.sym.to_string()));
        }
        member.visit_children_with(self);
    }

    fn visit_object_pat_prop(&mut self, property: &ObjectPatProp) {
        self.reads.fields.extend(property.as_assign().map(|field| field.key.sym.to_string()));
        self.reads.fields.extend(property.as_key_value().and_then(|field| key_name(&field.key)));
        property.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        call.callee.as_expr().into_iter().for_each(|callee| self.call(callee, &call.args));
        call.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        self.call(&call.callee, &call.args);
        call.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        if let Some(path) = declarator.init.as_deref().and_then(|init| self.path(init)) {
            self.bind(&declarator.name, path);
        }
        declarator.visit_children_with(self);
    }

    fn visit_assign_pat(&mut self, default: &AssignPat) {
        if let Some(path) = self.path(&default.right) {
            self.bind(&default.left, path);
        }
        default.visit_children_with(self);
    }

    fn visit_bin_expr(&mut self, binary: &BinExpr) {
        use BinaryOp::{Gt, GtEq, In, Lt, LtEq, Sub};
        let BinExpr { op, left, right, .. } = binary;
        if let (In, Some(path)) = (op, self.path(right)) {
            self.reads.paths.insert(below(path, self.names.key(left)));
        }
        for (now, other) in [(left, right), (right, left)] {
            if matches!(op, Sub | Lt | LtEq | Gt | GtEq) && self.is_now(now) {
                self.note_moment(other);
            }
        }
        binary.visit_children_with(self);
    }
}

//! Reads what can be done with a function's result: whether it can be called, and which methods and getters it has.

use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::common::EqIgnoreSpan;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::FxHashMap;

use crate::syntax::{Candidate, is_mutating_method};
use crate::witness::generate::literals::{key_name, parse_expression, parse_slice};
use crate::witness::generate::shape::Parameters;
use crate::witness::generate::usage::{Callable, Helpers, infer};

/// How far names, base classes and inner factories are followed.
const DEEPEST: usize = 6;

#[derive(Clone, PartialEq, Eq)]
pub enum Access {
    Call,
    Method(String),
    Get(String),
}

pub struct Member {
    pub access: Access,
    pub parameters: Parameters,
    /// It returns something other than its object, or throws. What the others return is a matter of style.
    pub answers: bool,
    pub changes_state: bool,
    /// Its code differs between the versions.
    pub is_edited: bool,
}

/// The members that every version has. That a fix adds a method is no bug in the copies that lack it.
pub fn members(candidates: &[&Candidate], codes: &[String]) -> Vec<Member> {
    let versions: Vec<_> = candidates.iter().zip(codes).map(|(candidate, code)| read(candidate, code)).collect();
    let member = |(access, _): &(Access, Expr)| {
        let mut member = Member {
            access: access.clone(),
            parameters: Parameters::default(),
            answers: false,
            changes_state: false,
            is_edited: false,
        };
        let mut earlier: Option<&Expr> = None;
        for (members, helpers) in &versions {
            let (_, function) = members.iter().find(|(other, _)| other == access)?;
            infer(&Callable::of(function)?, helpers, &mut member.parameters);
            let body = Body::of(function);
            member.answers |= body.throws || body.yields || body.returned.iter().any(|value| !value.is_this());
            member.changes_state |= body.changes_state;
            member.is_edited |= earlier.replace(function).is_some_and(|earlier| !earlier.eq_ignore_span(function));
        }
        Some(member)
    };
    versions.first().into_iter().flat_map(|(members, _)| members).filter_map(member).collect()
}

fn read(candidate: &Candidate, code: &str) -> (Vec<(Access, Expr)>, Helpers) {
    let (mut definitions, mut helpers) = (Definitions::default(), Helpers::default());
    if let Some(slice) = parse_slice(code) {
        slice.visit_with(&mut definitions);
        slice.visit_with(&mut helpers);
    }
    let Some(own) = parse_expression(&candidate.expression()) else { return Default::default() };
    // Last, so that its own names hide the others.
    own.visit_with(&mut definitions);
    let mut reader = InterfaceReader { definitions: &definitions, members: Vec::new() };
    if candidate.makes_instances() {
        reader.instance(&own, &candidate.name().into(), 0);
    } else {
        reader.result(&own, 0);
    }
    (reader.members, helpers)
}

/// What the names in some code stand for, whatever their scopes.
#[derive(Default)]
struct Definitions {
    values: FxHashMap<Atom, Expr>,
    /// What is assigned to `owner.name` or defined as its getter, where the owner may be `this` or `Class.prototype`.
    properties: Vec<(String, Access, Expr)>,
}

impl Definitions {
    fn add_property(&mut self, owner: &Expr, access: Access, value: Expr) {
        let Some(owner) = path_of(owner) else { return };
        // After `var proto = Class.prototype`, the one stands for the other.
        let aliased = self.values.get(&Atom::from(&*owner)).and_then(path_of);
        self.properties.push((aliased.unwrap_or(owner), access, value));
    }
}

fn getter_in(descriptor: &ObjectLit) -> Option<Expr> {
    descriptor.props.iter().filter_map(PropOrSpread::as_prop).find_map(|property| match &**property {
        Prop::KeyValue(field) if key_name(&field.key)? == "get" => Some((*field.value).clone()),
        Prop::Method(method) if key_name(&method.key)? == "get" => Some(function_of(&method.function)),
        _ => None,
    })
}

/// `a.prototype` for that expression; `None` for anything but names and dots.
fn path_of(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Ident(name) => Some(name.sym.to_string()),
        Expr::This(_) => Some("this".into()),
        Expr::Member(member) => Some(format!("{}.{}", path_of(&member.obj)?, member.prop.as_ident()?.sym)),
        _ => None,
    }
}

fn function_of(function: &Function) -> Expr {
    Expr::Fn(FnExpr { ident: None, function: Box::new(function.clone()) })
}

impl Visit for Definitions {
    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.values.insert(declaration.ident.sym.clone(), function_of(&declaration.function));
        declaration.visit_children_with(self);
    }

    fn visit_class_decl(&mut self, declaration: &ClassDecl) {
        let class = ClassExpr { ident: None, class: declaration.class.clone() };
        self.values.insert(declaration.ident.sym.clone(), class.into());
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        if let Some((name, value)) = declarator.name.as_ident().zip(declarator.init.as_deref()) {
            self.values.insert(name.sym.clone(), value.clone());
        }
        declarator.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        if let Some(target) = assignment.left.as_simple().and_then(SimpleAssignTarget::as_member)
            && let Some(name) = target.prop.as_ident()
        {
            self.add_property(&target.obj, Access::Method(name.sym.to_string()), (*assignment.right).clone());
        }
        assignment.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        if let [owner, name, descriptor] = &call.args[..]
            && call.callee.as_expr().and_then(|callee| path_of(callee)).as_deref() == Some("Object.defineProperty")
            && let Expr::Lit(Lit::Str(name)) = &*name.expr
            && let Some(getter) = descriptor.expr.as_object().and_then(getter_in)
        {
            self.add_property(&owner.expr, Access::Get(name.value.to_atom_lossy().to_string()), getter);
        }
        call.visit_children_with(self);
    }
}

struct InterfaceReader<'a> {
    definitions: &'a Definitions,
    members: Vec<(Access, Expr)>,
}

impl InterfaceReader<'_> {
    fn add(&mut self, access: Access, function: &Expr) {
        let named = function.as_ident().and_then(|name| self.definitions.values.get(&name.sym));
        let function = named.unwrap_or(function).unwrap_parens();
        let is_private = matches!(&access, Access::Method(name) | Access::Get(name) if name.starts_with('_') || name == "constructor");
        let is_known = self.members.iter().any(|(known, _)| *known == access);
        if (function.is_fn_expr() || function.is_arrow()) && !is_private && !is_known {
            self.members.push((access, function.clone()));
        }
    }

    fn assigned_to(&mut self, owner: &str) {
        for (_, access, value) in self.definitions.properties.iter().filter(|(other, ..)| other == owner) {
            self.add(access.clone(), value);
        }
    }

    fn result(&mut self, function: &Expr, depth: usize) {
        Body::of(function).returned.iter().for_each(|value| self.value(value, depth + 1));
    }

    fn value(&mut self, value: &Expr, depth: usize) {
        let definition = |name: &Expr| self.definitions.values.get(&name.as_ident()?.sym);
        match value.unwrap_parens() {
            _ if depth > DEEPEST => {}
            Expr::TsAs(TsAsExpr { expr, .. }) | Expr::TsSatisfies(TsSatisfiesExpr { expr, .. }) => {
                self.value(expr, depth)
            }
            function @ (Expr::Fn(_) | Expr::Arrow(_)) => self.add(Access::Call, function),
            Expr::Object(object) => self.object(object),
            variable @ Expr::Ident(name) => {
                definition(variable).into_iter().for_each(|value| self.value(value, depth + 1));
                self.assigned_to(&name.sym);
            }
            Expr::New(NewExpr { callee, .. }) => {
                if let Some((class, name)) = definition(callee).zip(callee.as_ident()) {
                    self.instance(class, &name.sym, depth + 1);
                }
            }
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => match path_of(callee).as_deref() {
                Some("Object.assign" | "Object.freeze") => {
                    args.iter().for_each(|part| self.value(&part.expr, depth + 1))
                }
                _ => definition(callee).into_iter().for_each(|factory| self.result(factory, depth)),
            },
            _ => {}
        }
    }

    fn object(&mut self, object: &ObjectLit) {
        for property in object.props.iter().filter_map(PropOrSpread::as_prop) {
            let (access, function) = match &**property {
                Prop::Shorthand(name) => (Some(Access::Method(name.sym.to_string())), name.clone().into()),
                Prop::KeyValue(field) => (key_name(&field.key).map(Access::Method), (*field.value).clone()),
                Prop::Method(method) => (key_name(&method.key).map(Access::Method), function_of(&method.function)),
                Prop::Getter(getter) => {
                    let function = Function { body: getter.body.clone(), ..Function::default() };
                    (key_name(&getter.key).map(Access::Get), function_of(&function))
                }
                _ => continue,
            };
            access.into_iter().for_each(|access| self.add(access, &function));
        }
    }

    /// `maker` is a class or a constructor function.
    fn instance(&mut self, maker: &Expr, name: &Atom, depth: usize) {
        let Some(ClassExpr { class, .. }) = maker.as_class() else {
            let prototype = format!("{name}.prototype");
            let whole = Access::Method("prototype".into());
            let literals =
                self.definitions.properties.iter().filter(|(owner, key, _)| **name == *owner && *key == whole);
            literals.filter_map(|(.., value)| value.as_object()).for_each(|object| self.object(object));
            self.assigned_to(&prototype);
            return self.assigned_to("this");
        };
        let is_public = |is_static: bool, access| !is_static && matches!(access, None | Some(Accessibility::Public));
        for member in &class.body {
            let (access, function) = match member {
                ClassMember::Method(method) if is_public(method.is_static, method.accessibility) => {
                    let access = match method.kind {
                        MethodKind::Method if method.function.body.is_some() => Access::Method,
                        MethodKind::Getter => Access::Get,
                        _ => continue,
                    };
                    (key_name(&method.key).map(access), function_of(&method.function))
                }
                ClassMember::ClassProp(field @ ClassProp { value: Some(value), .. })
                    if is_public(field.is_static, field.accessibility) =>
                {
                    (key_name(&field.key).map(Access::Method), (**value).clone())
                }
                _ => continue,
            };
            access.into_iter().for_each(|access| self.add(access, &function));
        }
        if let Some(base) = class.super_class.as_deref().and_then(Expr::as_ident).filter(|_| depth < DEEPEST)
            && let Some(maker) = self.definitions.values.get(&base.sym)
        {
            self.instance(maker, &base.sym, depth + 1);
        }
    }
}

/// What a function does itself. Only for changes of state do the functions within it count.
#[derive(Default)]
struct Body {
    returned: Vec<Expr>,
    throws: bool,
    yields: bool,
    changes_state: bool,
    depth: usize,
}

impl Body {
    fn of(function: &Expr) -> Body {
        let mut body = Body::default();
        function.visit_with(&mut body);
        body
    }
}

impl Visit for Body {
    fn visit_function(&mut self, function: &Function) {
        self.depth += 1;
        function.visit_children_with(self);
        self.depth -= 1;
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        self.depth += 1;
        self.returned.extend(arrow.body.as_expr().filter(|_| self.depth == 1).map(|value| (**value).clone()));
        arrow.visit_children_with(self);
        self.depth -= 1;
    }

    fn visit_getter_prop(&mut self, _: &GetterProp) {}

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        self.returned.extend(statement.arg.as_deref().filter(|_| self.depth == 1).cloned());
        statement.visit_children_with(self);
    }

    fn visit_yield_expr(&mut self, step: &YieldExpr) {
        self.yields |= self.depth == 1;
        step.visit_children_with(self);
    }

    fn visit_throw_stmt(&mut self, _: &ThrowStmt) {
        self.throws |= self.depth == 1;
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let method = || expression.as_call()?.callee.as_expr()?.as_member()?.prop.as_ident();
        self.changes_state |= expression.is_assign()
            || expression.is_update()
            || method().is_some_and(|method| is_mutating_method(&method.sym));
        expression.visit_children_with(self);
    }
}

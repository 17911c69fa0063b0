//! The functions of a slice, however each is spelled.

use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::witness::generate::literals::{key_name, number};

/// A function of any spelling.
#[derive(Clone)]
pub struct Callable {
    pub params: Vec<Pat>,
    pub(super) body: BlockStmtOrExpr,
}

impl Callable {
    pub fn of(expression: &Expr) -> Option<Callable> {
        match expression.unwrap_parens() {
            Expr::Fn(function) => Callable::of_function(&function.function),
            Expr::Arrow(arrow) => Some(Callable { params: arrow.params.clone(), body: (*arrow.body).clone() }),
            Expr::Class(class) => {
                let mut constructors = class.class.body.iter().filter_map(ClassMember::as_constructor);
                Callable::of_constructor(constructors.find(|constructor| constructor.body.is_some())?)
            }
            _ => None,
        }
    }

    fn of_constructor(constructor: &Constructor) -> Option<Callable> {
        let params = constructor.params.iter().map(crate::syntax::pattern_of).collect();
        Some(Callable { params, body: BlockStmtOrExpr::BlockStmt(constructor.body.clone()?) })
    }

    fn of_function(function: &Function) -> Option<Callable> {
        let params = function.params.iter().map(|param| param.pat.clone());
        let params = params.filter(|param| param.as_ident().is_none_or(|name| name.sym != "this")).collect();
        Some(Callable { params, body: BlockStmtOrExpr::BlockStmt(function.body.clone()?) })
    }
}

/// The named functions and tables of a slice.
#[derive(Default)]
pub struct Helpers {
    pub(super) functions: FxHashMap<Atom, Callable>,
    /// The keys of each variable that starts as an object literal.
    pub(super) tables: FxHashMap<Atom, Vec<Value>>,
}

fn keys_of(table: &ObjectLit) -> Vec<Value> {
    let key = |field: &PropOrSpread| match &field.as_prop()?.as_key_value()?.key {
        PropName::Num(key) => Some(number(key.value)),
        key => key_name(key).map(Value::from),
    };
    table.props.iter().filter_map(key).collect()
}

impl Visit for Helpers {
    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.functions
            .extend(Callable::of_function(&declaration.function).map(|helper| (declaration.ident.sym.clone(), helper)));
        declaration.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        let name = declarator.name.as_ident().map(|name| name.sym.clone());
        self.tables.extend(name.clone().zip(declarator.init.as_deref().and_then(Expr::as_object).map(keys_of)));
        self.functions.extend(name.zip(declarator.init.as_deref().and_then(Callable::of)));
        declarator.visit_children_with(self);
    }
}

//! Infers the shapes of parameters from what the code does with them, following them into helpers.

use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::{FxHashMap, FxHashSet};

use super::literals::{constant, key_name};
use super::shape::{FAINT, Fit, HINTED, Parameters, Shape, Sort, USED};
use super::stock::{sort_for, words_of};
use crate::syntax::{is_array_member, is_number_member, is_string_member};

/// How deep a value is followed into helpers, and into its own fields.
const DEEPEST: usize = 4;

const ASKED_OF_A_TEXT: [&str; 7] =
    ["replace", "toLowerCase", "toUpperCase", "charAt", "charCodeAt", "substr", "substring"];

/// A function of any spelling.
#[derive(Clone)]
pub struct Callable {
    pub params: Vec<Pat>,
    body: BlockStmtOrExpr,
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

/// The named functions of a slice.
#[derive(Default)]
pub struct Helpers(FxHashMap<Atom, Callable>);

impl Visit for Helpers {
    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.0
            .extend(Callable::of_function(&declaration.function).map(|helper| (declaration.ident.sym.clone(), helper)));
        declaration.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        let name = declarator.name.as_ident().map(|name| name.sym.clone());
        self.0.extend(name.zip(declarator.init.as_deref().and_then(Callable::of)));
        declarator.visit_children_with(self);
    }
}

/// A parameter's index, then fields by name and items as `None`.
type ArgumentPath = (usize, Vec<Option<String>>);

/// A check of the parameter at some index, with the worst fit that it can catch.
pub type Guard = (usize, Fit);

/// Returns the function's guards.
pub fn infer(function: &Callable, helpers: &Helpers, parameters: &mut Parameters) -> Vec<Guard> {
    let (names, spreads, entered, guards) = Default::default();
    let mut flow = Flow { parameters, helpers, names, spreads, entered, guards, depth: 0 };
    for (index, param) in function.params.iter().enumerate() {
        flow.parameters.at_mut(index);
        match param.as_rest() {
            Some(rest) => {
                flow.parameters.has_rest = index + 1 == flow.parameters.shapes.len();
                flow.parameters.at_mut(index).name =
                    rest.arg.as_ident().map(|name| name.sym.to_string()).unwrap_or_default();
            }
            None => {
                flow.parameters.at_mut(index).is_optional = false;
                flow.bind(param, Some((index, Vec::new())));
            }
        }
    }
    function.body.visit_with(&mut flow);
    flow.guards
}

struct Flow<'a> {
    parameters: &'a mut Parameters,
    helpers: &'a Helpers,
    names: FxHashMap<Atom, ArgumentPath>,
    /// The variables that hold the letters or items of something.
    spreads: FxHashSet<Atom>,
    entered: FxHashSet<(Atom, Vec<Option<ArgumentPath>>)>,
    guards: Vec<Guard>,
    depth: usize,
}

fn within(mut place: ArgumentPath, step: Option<String>) -> Option<ArgumentPath> {
    place.1.push(step);
    (place.1.len() <= DEEPEST).then_some(place)
}

/// `Math.abs` for that callee, and `.trim` for a method of anything but a capitalised name.
fn callee_name(callee: &Expr) -> String {
    match callee {
        Expr::Ident(name) => name.sym.to_string(),
        Expr::Member(MemberExpr { obj, prop: MemberProp::Ident(method), .. }) => {
            let owner = obj.as_ident().map(|owner| &*owner.sym);
            let owner =
                owner.filter(|owner| matches!(*owner, "Math" | "Number" | "Object" | "Array" | "JSON" | "Date"));
            format!("{}.{}", owner.unwrap_or_default(), method.sym)
        }
        _ => String::new(),
    }
}

impl Flow<'_> {
    fn shape(&mut self, (index, steps): &ArgumentPath) -> &mut Shape {
        steps.iter().fold(self.parameters.at_mut(*index), |shape, step| match step {
            Some(name) => shape.field_mut(name),
            None => shape.item_mut(),
        })
    }

    fn note(&mut self, expression: &Expr, sorts: &[Sort], weight: u32) {
        if let Some(place) = self.place(expression) {
            sorts.iter().for_each(|sort| self.shape(&place).note(*sort, weight));
        }
    }

    fn guard(&mut self, checked: &Expr, catches: Fit) {
        let Some(place) = self.place(checked) else { return };
        self.guards.push((place.0, catches));
        if catches == Fit::Wrong {
            self.shape(&place).is_tested_for_type = true;
        }
    }

    /// The part of an argument that an expression stands for, or is a plain copy of.
    fn place(&self, expression: &Expr) -> Option<ArgumentPath> {
        match expression {
            Expr::Ident(name) => self.names.get(&name.sym).cloned(),
            Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsAs(TsAsExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. }) => self.place(expr),
            Expr::Member(member) => self.member(member),
            Expr::OptChain(chain) => self.member(chain.base.as_member()?),
            Expr::Assign(assignment) => self.place(&assignment.right),
            Expr::Bin(BinExpr { op: BinaryOp::LogicalAnd, right, .. }) => self.place(right),
            Expr::Bin(either) if either.op.may_short_circuit() => {
                self.place(&either.left).or_else(|| self.place(&either.right))
            }
            Expr::Cond(choice) => self.place(&choice.cons).or_else(|| self.place(&choice.alt)),
            Expr::Object(object) => object.props.iter().rev().find_map(|field| self.place(&field.as_spread()?.expr)),
            Expr::Array(array) => {
                array.elems.iter().flatten().find_map(|item| item.spread.and_then(|_| self.place(&item.expr)))
            }
            Expr::Call(call) => {
                let callee = call.callee.as_expr()?;
                let arguments = || call.args.iter().rev().find_map(|argument| self.place(&argument.expr));
                match &*callee_name(callee) {
                    ".slice" | ".filter" | ".sort" | ".reverse" | ".concat" | ".trim" | ".toLowerCase" => {
                        self.place(&callee.as_member()?.obj)
                    }
                    ".pop" | ".shift" | ".find" | ".at" => within(self.place(&callee.as_member()?.obj)?, None),
                    "Object.assign" | "Array.from" | "Object.values" | "Math.abs" | "extend" | "assign"
                    | "_extends" => arguments(),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn member(&self, member: &MemberExpr) -> Option<ArgumentPath> {
        let key = member.prop.as_computed().map(|key| &*key.expr);
        if member.obj.is_ident_ref_to("arguments") && self.depth == 0 {
            let index = key?.as_lit()?.as_num()?.value as usize;
            return (index < 8).then_some((index, Vec::new()));
        }
        let written = key.and_then(|key| Some(key.as_lit()?.as_str()?.value.to_atom_lossy().to_string()));
        let (owner, name) = (self.place(&member.obj)?, member.prop.as_ident().map(|name| name.sym.to_string()));
        // `if (!text.replace)` asks whether it is a text.
        if owner == (0, Vec::new()) && name.as_deref().is_some_and(|name| ASKED_OF_A_TEXT.contains(&name)) {
            return None;
        }
        within(owner, name.or(written))
    }

    fn bind(&mut self, pattern: &Pat, place: Option<ArgumentPath>) {
        match (pattern, place) {
            (Pat::Ident(name), None) => _ = self.names.remove(&name.sym),
            (Pat::Ident(name), Some(place)) => self.name(&name.id, place),
            (Pat::Assign(assignment), place) => {
                place.iter().for_each(|place| self.default(place, &assignment.right));
                self.bind(&assignment.left, place);
            }
            (Pat::Array(array), Some(place)) => {
                let is_text = sort_for(&self.shape(&place).name) == Some(Sort::Text);
                self.shape(&place).note(if is_text { Sort::Text } else { Sort::List }, USED);
                array.elems.iter().flatten().for_each(|item| self.bind(item, within(place.clone(), None)));
            }
            (Pat::Object(object), Some(place)) => {
                self.shape(&place).note(Sort::Record, USED);
                for property in &object.props {
                    match property {
                        ObjectPatProp::KeyValue(field) => {
                            self.bind(&field.value, within(place.clone(), key_name(&field.key)))
                        }
                        ObjectPatProp::Assign(field) => {
                            let Some(inner) = within(place.clone(), Some(field.key.sym.to_string())) else { continue };
                            field.value.iter().for_each(|default| self.default(&inner, default));
                            self.name(&field.key.id, inner);
                        }
                        ObjectPatProp::Rest(rest) => self.bind(&rest.arg, Some(place.clone())),
                    }
                }
            }
            _ => {}
        }
    }

    fn name(&mut self, name: &Ident, place: ArgumentPath) {
        let shape = self.shape(&place);
        shape.is_optional |= name.optional;
        if shape.name.is_empty() || shape.name.ends_with(" item") && name.sym.len() > 2 {
            shape.name = name.sym.to_string();
        }
        self.names.insert(name.sym.clone(), place);
    }

    fn default(&mut self, place: &ArgumentPath, default: &Expr) {
        self.guards.push((place.0, Fit::Missing));
        let shape = self.shape(place);
        shape.is_optional = true;
        constant(default, &|_| None).iter().for_each(|default| shape.learn(default, USED));
    }

    fn enter(&mut self, callee: &Expr, arguments: Vec<Option<ArgumentPath>>) {
        let helper = callee.as_ident().and_then(|name| Some((name, self.helpers.0.get(&name.sym)?)));
        let outer = match helper {
            _ if arguments.iter().all(Option::is_none) || self.depth >= DEEPEST => return,
            Some((name, _)) if !self.entered.insert((name.sym.clone(), arguments.clone())) => return,
            Some(_) => std::mem::take(&mut self.names),
            None => self.names.clone(),
        };
        if let Some(function) = helper.map(|(_, helper)| helper.clone()).or_else(|| Callable::of(callee)) {
            let optional: Vec<bool> = self.parameters.shapes.iter().map(|shape| shape.is_optional).collect();
            let mut arguments = arguments.into_iter();
            function.params.iter().for_each(|param| self.bind(param, arguments.next().flatten()));
            // What a helper can do without, its caller may still need.
            self.parameters.shapes.iter_mut().zip(optional).take(1).for_each(|(shape, was)| shape.is_optional = was);
            self.depth += 1;
            function.body.visit_with(self);
            self.depth -= 1;
        }
        self.names = outer;
    }

    fn method(&mut self, member: &MemberExpr, method: &str, arguments: &[ExprOrSpread]) {
        let Some(place) = self.place(&member.obj) else { return };
        let is_date = [
            "Time",
            "Year",
            "Month",
            "Date",
            "Day",
            "Hours",
            "Minutes",
            "Seconds",
            "ISOString",
            "DateString",
            "TimezoneOffset",
        ]
        .iter()
        .any(|part| method.ends_with(part));
        let (sorts, weight): (&[Sort], u32) = match (is_string_member(method), is_array_member(method)) {
            _ if matches!(method, "toString" | "valueOf" | "toLocaleString") => (&[Sort::Number, Sort::Text], FAINT),
            // `[...text].slice(…).join("")` takes a string apart and puts it together again.
            _ if method == "join" && self.is_spread(&member.obj) && arguments.iter().any(is_empty_string) => {
                (&[Sort::Text], USED)
            }
            (true, true) if !method.starts_with("replace") => (&[Sort::Text, Sort::List], HINTED),
            (true, _) => (&[Sort::Text], USED),
            _ if matches!(method, "get" | "set" | "has" | "add" | "delete") => (&[Sort::Map, Sort::Set], HINTED),
            (_, true) => (&[Sort::List], USED),
            _ if is_number_member(method) => (&[Sort::Number], USED),
            _ if is_date => (&[Sort::Date], USED),
            _ if matches!(method, "test" | "exec") => (&[Sort::Pattern], USED),
            _ if matches!(method, "call" | "apply" | "bind") => (&[Sort::Function], USED),
            _ if matches!(method, "hasOwnProperty" | "propertyIsEnumerable" | "isPrototypeOf") => {
                (&[Sort::Record], USED)
            }
            _ => {
                self.shape(&place).field_mut(method).note(Sort::Function, USED);
                (&[Sort::Record], USED)
            }
        };
        self.note(&member.obj, sorts, weight);
        if let Some(callback) = arguments.first().filter(|_| sorts == [Sort::List]) {
            let item = within(place, None);
            let given = match method {
                "reduce" | "reduceRight" => vec![None, item],
                "sort" | "toSorted" => vec![item.clone(), item],
                _ => vec![item],
            };
            self.enter(&callback.expr, given);
        }
    }

    fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        let name = callee_name(callee);
        let checks = |word: &String| matches!(&**word, "is" | "assert" | "ensure" | "validate");
        if words_of(&name).iter().any(checks) || matches!(&*name, "String" | "Number") {
            arguments.iter().take(1).for_each(|argument| self.guard(&argument.expr, Fit::Wrong));
        }
        for (index, argument) in arguments.iter().enumerate() {
            let (sorts, weight): (&[Sort], u32) = match (&*name, index) {
                ("Array.isArray" | "isArray", _) => (&[Sort::List], USED),
                ("Object.keys" | "Object.entries" | "Object.values" | "Object.assign", _) => (&[Sort::Record], USED),
                ("parseInt" | "parseFloat" | "Number", 0) => (&[Sort::Text, Sort::Number], HINTED),
                ("Date" | "Date.parse", 0) if arguments.len() == 1 => (&[Sort::Date, Sort::Text, Sort::Number], HINTED),
                (".test" | ".exec" | ".join" | ".startsWith" | ".endsWith" | "JSON.parse" | "URL" | "RegExp", 0)
                | ("encodeURIComponent" | "decodeURIComponent" | "encodeURI" | "decodeURI" | "btoa" | "atob", 0)
                | (".padStart" | ".padEnd" | ".replace" | ".replaceAll", 1) => (&[Sort::Text], USED / 2),
                ("String" | ".split" | ".indexOf" | ".includes" | ".replace", 0) => (&[Sort::Text], FAINT),
                (".map" | ".filter" | ".sort" | ".reduce" | ".forEach" | ".find", 0) => (&[Sort::Function], USED),
                (".slice" | ".substring" | ".substr" | ".toFixed" | ".toPrecision" | ".repeat" | ".charAt", _)
                | (".padStart" | ".padEnd" | "isFinite" | "isNaN" | "Date" | "Date.UTC", _) => (&[Sort::Number], USED),
                (".splice" | ".toSpliced", 0 | 1) => (&[Sort::Number], USED),
                ("Array", 0) if arguments.len() == 1 => (&[Sort::Number], USED),
                _ if name.starts_with("Math.") || name.starts_with("Number.is") => (&[Sort::Number], USED),
                _ => continue,
            };
            self.note(&argument.expr, if argument.spread.is_some() { &[Sort::List] } else { sorts }, weight);
        }
        match callee.as_member().or_else(|| callee.as_opt_chain()?.base.as_member()) {
            Some(member) => {
                member.prop.as_ident().iter().for_each(|method| self.method(member, &method.sym, arguments));
                member.obj.visit_with(self);
            }
            None => {
                self.note(callee, &[Sort::Function], USED);
                self.enter(callee, arguments.iter().map(|argument| self.place(&argument.expr)).collect());
                callee.visit_with(self);
            }
        }
        arguments.visit_with(self);
    }

    fn compare(&mut self, subject: &Expr, other: &Expr) {
        let Some(literal) = constant(other, &|_| None) else { return };
        let tested = subject.as_unary().filter(|unary| unary.op == UnaryOp::TypeOf);
        let Some(place) = self.place(tested.map_or(subject, |test| &test.arg)) else { return };
        let sort = if tested.is_some() { literal.as_str().and_then(Sort::named) } else { Some(Sort::of(&literal)) };
        if tested.is_some() || sort == Some(Sort::Nothing) {
            self.guards.push((place.0, if sort == Some(Sort::Nothing) { Fit::Missing } else { Fit::Wrong }));
        }
        let shape = self.shape(&place);
        shape.is_tested_for_type |= tested.is_some();
        match sort {
            Some(Sort::Nothing) => {
                shape.note(Sort::Nothing, USED);
                shape.is_optional |= place != (0, Vec::new());
            }
            Some(Sort::Record) => {
                // Code that walks a structure asks this to find its leaves.
                let leaves = [Sort::Text, Sort::Number].into_iter().filter(|_| place.1.last() == Some(&None));
                [Sort::Record, Sort::List].into_iter().chain(leaves).for_each(|sort| shape.note(sort, USED / 2 + 1))
            }
            Some(sort) if tested.is_some() => shape.note(sort, USED),
            Some(_) => shape.note_literal(literal, USED / 2 + 1),
            None => {}
        }
    }

    /// A value that is tested for truth is a flag if nothing else is known, and may be missing.
    fn test(&mut self, test: &Expr) {
        self.guard(test, Fit::Missing);
        // In `a && b`, both are as likely to be required as the first is.
        if let Some(place) = self.place(test).filter(|(index, steps)| !steps.is_empty() || *index > 0 && !test.is_bin())
        {
            self.shape(&place).note(Sort::Boolean, FAINT + 1);
            self.shape(&place).is_optional = true;
        }
    }

    fn is_spread(&self, expression: &Expr) -> bool {
        let callee = expression.as_call().and_then(|call| call.callee.as_expr());
        let is_of_spread = |callee: &Expr| {
            callee_name(callee) == "Array.from" || callee.as_member().is_some_and(|method| self.is_spread(&method.obj))
        };
        expression.is_array()
            || expression.as_ident().is_some_and(|name| self.spreads.contains(&name.sym))
            || callee.is_some_and(|callee| is_of_spread(callee))
    }

    fn iterate(&mut self, head: &ForHead, subject: &Expr, sorts: &[Sort], binds: bool) {
        self.note(subject, sorts, USED / 2 + 1);
        let item = self.place(subject).and_then(|place| within(place, None)).filter(|_| binds);
        head.as_var_decl().iter().for_each(|declaration| self.bind(&declaration.decls[0].name, item.clone()));
        subject.visit_with(self);
    }
}

impl Visit for Flow<'_> {
    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        declarator.init.visit_with(self);
        if let Some(init) = &declarator.init {
            self.bind(&declarator.name, self.place(init));
            let spread = declarator.name.as_ident().filter(|_| self.is_spread(init));
            self.spreads.extend(spread.map(|name| name.sym.clone()));
        }
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        assignment.visit_children_with(self);
        let Some(name) = assignment.left.as_ident() else { return };
        match (assignment.op, self.place(&assignment.right)) {
            (AssignOp::Assign, Some(place)) => self.name(&name.id, place),
            (AssignOp::SubAssign | AssignOp::MulAssign | AssignOp::DivAssign | AssignOp::ModAssign, _) => {
                self.note(&Expr::Ident(name.id.clone()), &[Sort::Number], USED);
            }
            (AssignOp::AddAssign, _) => self.note(&assignment.right, &[Sort::Text, Sort::Number], FAINT),
            _ => {}
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => return self.call(callee, args),
            Expr::New(new) => return self.call(&new.callee, new.args.as_deref().unwrap_or_default()),
            Expr::Cond(choice) => self.test(&choice.test),
            Expr::OptChain(OptChainExpr { optional: true, base, .. }) => {
                base.as_member().iter().for_each(|member| self.guard(&member.obj, Fit::Missing));
            }
            Expr::Object(object) => {
                let spreads = object.props.iter().filter_map(PropOrSpread::as_spread);
                spreads.for_each(|spread| self.note(&spread.expr, &[Sort::Record], USED / 2 + 1));
            }
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang, arg, .. }) => self.test(arg),
            Expr::Unary(UnaryExpr { op: UnaryOp::Minus | UnaryOp::Tilde, arg, .. })
            | Expr::Update(UpdateExpr { arg, .. }) => {
                self.note(arg, &[Sort::Number], USED);
            }
            Expr::Tpl(template) => {
                template.exprs.iter().for_each(|part| self.note(part, &[Sort::Text, Sort::Number], FAINT))
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        self.call(&call.callee, &call.args);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        if let Some(place) = self.member(member) {
            if member.prop.as_ident().is_none_or(|name| !matches!(&*name.sym, "constructor" | "prototype")) {
                self.shape(&place);
            }
            match (place.1.last(), member.prop.as_computed()) {
                (Some(Some(name)), _) if name == "length" => self.note(&member.obj, &[Sort::Text, Sort::List], HINTED),
                (Some(Some(name)), _) if name == "constructor" => {}
                (Some(Some(_)), _) => self.note(&member.obj, &[Sort::Record], USED),
                (_, Some(key)) if key.expr.as_ident().is_some_and(|key| key.sym.len() > 2 || key.sym == "k") => {
                    let is_index = key.expr.as_ident().is_some_and(|key| sort_for(&key.sym) == Some(Sort::Number));
                    self.note(&member.obj, &[if is_index { Sort::List } else { Sort::Record }], FAINT + 1);
                }
                _ => self.note(&member.obj, &[Sort::List, Sort::Text], FAINT + 1),
            }
        }
        member.prop.as_computed().iter().for_each(|key| self.note(&key.expr, &[Sort::Text, Sort::Number], FAINT));
        member.visit_children_with(self);
    }

    fn visit_bin_expr(&mut self, binary: &BinExpr) {
        use BinaryOp::*;
        let BinExpr { op, left, right, .. } = binary;
        for (subject, other) in [(left, right), (right, left)] {
            match op {
                EqEq | EqEqEq | NotEq | NotEqEq => self.compare(subject, other),
                Lt | LtEq | Gt | GtEq => {
                    self.note(subject, &[Sort::Number], USED / 2 + 1);
                    self.compare(subject, other);
                }
                Add if other.as_lit().is_some_and(Lit::is_str) => {
                    if constant(other, &|_| None).is_some_and(|text| text == "") {
                        self.guard(subject, Fit::Wrong);
                    }
                    // A list that is added to a text would show its commas.
                    let is_cut = subject
                        .as_call()
                        .and_then(|call| call.callee.as_expr())
                        .is_some_and(|callee| callee_name(callee) == ".slice");
                    self.note(subject, &[Sort::Text], if is_cut { USED } else { FAINT });
                    self.note(subject, &[Sort::Number], FAINT)
                }
                Add => self.note(subject, &[Sort::Number, Sort::Text], FAINT),
                LogicalAnd | LogicalOr | NullishCoalescing | In | InstanceOf => {}
                _ => self.note(subject, &[Sort::Number], USED),
            }
        }
        match (op, self.place(left)) {
            (LogicalOr | NullishCoalescing, Some(place)) if place != (0, Vec::new()) => self.default(&place, right),
            (LogicalOr | NullishCoalescing, _) => self.guard(left, Fit::Missing),
            (LogicalAnd, _) => self.test(left),
            (InstanceOf, _) => {
                self.guard(left, Fit::Wrong);
                self.note(left, right.as_ident().and_then(|class| Sort::named(&class.sym)).as_slice(), USED)
            }
            (In, _) => self.note(right, &[Sort::Record], USED),
            _ => {}
        }
        binary.visit_children_with(self);
    }

    fn visit_if_stmt(&mut self, statement: &IfStmt) {
        self.test(&statement.test);
        statement.visit_children_with(self);
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.guards.extend((0..self.parameters.shapes.len()).map(|index| (index, Fit::Wrong)));
        clause.visit_children_with(self);
    }

    fn visit_switch_stmt(&mut self, switch: &SwitchStmt) {
        switch.cases.iter().flat_map(|case| &case.test).for_each(|test| self.compare(&switch.discriminant, test));
        switch.visit_children_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        self.iterate(&statement.left, &statement.right, &[Sort::List, Sort::Text], true);
        statement.body.visit_with(self);
    }

    fn visit_for_in_stmt(&mut self, statement: &ForInStmt) {
        self.iterate(&statement.left, &statement.right, &[Sort::Record], false);
        statement.body.visit_with(self);
    }

    fn visit_function(&mut self, function: &Function) {
        let outer = self.names.clone();
        function.params.iter().for_each(|param| self.bind(&param.pat, None));
        function.body.visit_with(self);
        self.names = outer;
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        let outer = self.names.clone();
        arrow.params.iter().for_each(|param| self.bind(param, None));
        arrow.body.visit_with(self);
        self.names = outer;
    }
}

fn is_empty_string(argument: &ExprOrSpread) -> bool {
    constant(&argument.expr, &|_| None).is_some_and(|value| value == "")
}

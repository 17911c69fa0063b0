//! What a call says about its receiver and its arguments.

use deno_ast::swc::ast::*;
use deno_ast::swc::ecma_visit::VisitWith;

use super::Flow;
use super::places::within;
use crate::syntax::{is_array_member, is_number_member, is_string_member};
use crate::witness::generate::literals::constant;
use crate::witness::generate::shape::{FAINT, Fit, HINTED, Sort, USED};
use crate::witness::generate::stock::{sort_for, words_of};

/// `Math.abs` for that callee, and `.trim` for a method of anything but a capitalised name.
pub(super) fn callee_name(callee: &Expr) -> String {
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
        let is_text = sorts == [Sort::Text] || sort_for(&self.shape(&place).name) == Some(Sort::Text);
        if is_text && matches!(method, "indexOf" | "lastIndexOf" | "includes") {
            arguments.iter().take(1).for_each(|sought| self.note(&sought.expr, &[Sort::Text], USED));
        }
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

    pub(super) fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        let name = callee_name(callee);
        let checks = |word: &String| matches!(&**word, "is" | "assert" | "ensure" | "validate");
        if words_of(&name).iter().any(checks) || matches!(&*name, "String" | "Number") {
            arguments.iter().take(1).for_each(|argument| self.guard(&argument.expr, Fit::Wrong));
        }
        for (index, argument) in arguments.iter().enumerate() {
            let (sorts, weight): (&[Sort], u32) = match (&*name, index) {
                ("Array.isArray" | "isArray", _) => (&[Sort::List], USED),
                ("isPlainObject" | ".isPlainObject", 0) => (&[Sort::Record], USED),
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

    pub(super) fn is_spread(&self, expression: &Expr) -> bool {
        let callee = expression.as_call().and_then(|call| call.callee.as_expr());
        let is_of_spread = |callee: &Expr| {
            callee_name(callee) == "Array.from" || callee.as_member().is_some_and(|method| self.is_spread(&method.obj))
        };
        expression.is_array()
            || expression.as_ident().is_some_and(|name| self.spreads.contains(&name.sym))
            || callee.is_some_and(|callee| is_of_spread(callee))
    }
}

fn is_empty_string(argument: &ExprOrSpread) -> bool {
    constant(&argument.expr, &|_| None).is_some_and(|value| value == "")
}

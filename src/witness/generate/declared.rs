//! The shapes that TypeScript annotations, declaration files and JSDoc give to parameters.

use std::sync::LazyLock;

use deno_ast::swc::ast::*;
use deno_ast::swc::atoms::Atom;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::literals::{constant, number, parse_typescript};
use super::shape::{DECLARED, Parameters, Shape, Sort};
use crate::syntax::{Candidate, Project};

const LARGEST_FILE: usize = 256 << 10;
const DEEPEST: u8 = 6;

enum NamedType {
    Alias(Box<TsType>),
    Interface(TsInterfaceDecl),
    Enum(Vec<Value>),
}

/// The types that a function's file declares or imports.
#[derive(Default)]
struct Types {
    named: FxHashMap<Atom, NamedType>,
    /// The parameters of functions that are declared without a body.
    signatures: Vec<(Atom, Vec<Pat>)>,
    specifiers: Vec<String>,
}

pub fn declare(project: &Project, candidate: &Candidate, params: &[Pat], parameters: &mut Parameters) {
    let (module, mut types) = (&candidate.module, Types::default());
    let read = |path: &str| String::from_utf8(project.read(path).ok()?).ok();
    let take = |types: &mut Types, text: &str| {
        Some(text)
            .filter(|text| text.len() < LARGEST_FILE)
            .and_then(parse_typescript)
            .inspect(|program| program.visit_with(types));
    };
    if module.outline.language.typescript {
        take(&mut types, module.code());
        for specifier in std::mem::take(&mut types.specifiers).iter().take(20) {
            let imported = project.resolve(&module.path, specifier, false).ok().and_then(|path| read(&path));
            imported.iter().for_each(|text| take(&mut types, text));
        }
    } else if let Some(text) = module.path.rsplit_once('.').and_then(|(stem, _)| read(&format!("{stem}.d.ts"))) {
        take(&mut types, &text);
    }
    let name = candidate.name();
    let is_only_export = candidate.module.dotted_name(&candidate.target) == "default" && types.signatures.len() == 1;
    let signatures = types.signatures.iter().filter(|(declared, _)| *declared == name || is_only_export);
    // What the code can do without, a caller must still pass if the only signature says so.
    for (index, param) in params.iter().enumerate().filter(|_| signatures.clone().next().is_none()) {
        if param.as_ident().is_some_and(|name| name.type_ann.is_some()) {
            parameters.at_mut(index).is_optional = false;
        }
    }
    for params in signatures.map(|(_, params)| &params[..]).chain([params]) {
        params.iter().enumerate().for_each(|(index, param)| types.param(param, parameters.at_mut(index)));
    }
    types.jsdoc(doc_comment(candidate), parameters);
}

/// The block comment that ends on the function's line or the one above.
fn doc_comment(candidate: &Candidate) -> &str {
    let before = &candidate.module.text[..candidate.range().start as usize];
    let Some(end) = before.rfind("*/") else { return "" };
    let is_adjacent = !before[end + 2..].trim_start().contains(['\n', ';', '}']);
    before[..end].rfind("/**").filter(|_| is_adjacent).map_or("", |start| &before[start..end])
}

impl Types {
    fn param(&self, param: &Pat, shape: &mut Shape) {
        let annotation = match param {
            Pat::Assign(assignment) => return self.param(&assignment.left, shape),
            Pat::Rest(RestPat { type_ann: Some(list), .. }) => {
                let mut all = Shape::default();
                *all.item_mut() = shape.clone();
                self.apply(&list.type_ann, &mut all, DEEPEST);
                return *shape = all.items().clone();
            }
            Pat::Ident(name) => {
                shape.is_optional |= name.optional;
                &name.type_ann
            }
            Pat::Object(ObjectPat { type_ann, .. }) | Pat::Array(ArrayPat { type_ann, .. }) => type_ann,
            _ => return,
        };
        annotation.iter().for_each(|annotation| self.whole(&annotation.type_ann, shape, DEEPEST));
    }

    fn jsdoc(&self, comment: &str, parameters: &mut Parameters) {
        static PARAM: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)@param\s+\{((?u:.)*?)\}\s+(\[)?([\w$.]+)").expect("a valid pattern"));
        let mut index = None;
        for found in PARAM.captures_iter(comment) {
            let written = found[1].replace(".<", "<").replace('*', "any").replace("function()", "Function");
            let written = written.trim_start_matches(['?', '!', '.']).trim_end_matches('=');
            let mut path = found[3].split('.');
            let name = path.next().unwrap_or_default();
            let next = index.map_or(0, |index| index + usize::from(!found[3].contains('.')));
            let at = *index.insert(parameters.shapes.iter().position(|shape| shape.name == name).unwrap_or(next));
            let Some(shape) = parameters.shapes.get_mut(at) else { continue };
            let shape = path.fold(shape, |shape, field| shape.field_mut(field));
            shape.is_optional |= found.get(2).is_some() || found[1].ends_with('=');
            let alias = parse_typescript(&format!("type T = {written}"))
                .and_then(|program| program.script()?.body.pop()?.decl()?.ts_type_alias());
            alias.iter().for_each(|alias| self.whole(&alias.type_ann, shape, DEEPEST));
        }
    }

    /// Applies the whole type of a value, which is closed if it names literals and no open sort.
    fn whole(&self, declared: &TsType, shape: &mut Shape, depth: u8) {
        let mut alone = Shape::default();
        shape.is_closed = self.apply(declared, &mut alone, depth.min(2)) && !alone.literals.is_empty();
        self.apply(declared, shape, depth);
    }

    /// Returns whether the type has only literals.
    fn apply(&self, declared: &TsType, shape: &mut Shape, depth: u8) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        match declared {
            TsType::TsKeywordType(keyword) => {
                let sort =
                    Sort::named(format!("{:?}", keyword.kind).trim_start_matches("Ts").trim_end_matches("Keyword"));
                sort.iter().for_each(|sort| shape.note(*sort, DECLARED));
                shape.is_any |=
                    matches!(keyword.kind, TsKeywordTypeKind::TsAnyKeyword | TsKeywordTypeKind::TsUnknownKeyword);
                return matches!(sort, Some(Sort::Nothing | Sort::Boolean));
            }
            TsType::TsLitType(literal) => {
                match &literal.lit {
                    TsLit::Str(text) => shape.note_literal(text.value.to_atom_lossy().as_str().into(), DECLARED),
                    TsLit::Number(literal) => shape.note_literal(number(literal.value), DECLARED),
                    TsLit::Bool(_) => shape.note(Sort::Boolean, DECLARED),
                    _ => shape.note(Sort::Text, DECLARED),
                }
                return !literal.lit.is_tpl();
            }
            TsType::TsUnionOrIntersectionType(
                TsUnionOrIntersectionType::TsUnionType(TsUnionType { types, .. })
                | TsUnionOrIntersectionType::TsIntersectionType(TsIntersectionType { types, .. }),
            ) => return types.iter().filter(|member| !self.apply(member, shape, depth + 1)).count() == 0,
            TsType::TsParenthesizedType(TsParenthesizedType { type_ann, .. })
            | TsType::TsTypeOperator(TsTypeOperator { op: TsTypeOperatorOp::ReadOnly, type_ann, .. }) => {
                return self.apply(type_ann, shape, depth + 1);
            }
            TsType::TsArrayType(array) => {
                shape.note(Sort::List, DECLARED);
                self.whole(&array.elem_type, shape.item_mut(), depth);
            }
            TsType::TsTupleType(tuple) => {
                shape.note(Sort::List, DECLARED);
                tuple.elem_types.iter().for_each(|item| _ = self.apply(&item.ty, shape.item_mut(), depth));
            }
            TsType::TsFnOrConstructorType(_) => shape.note(Sort::Function, DECLARED),
            TsType::TsTypeLit(literal) => self.members(&literal.members, shape, depth),
            TsType::TsTypeRef(TsTypeRef { type_name, type_params, .. }) => {
                let name = type_name
                    .as_ident()
                    .map_or_else(|| &type_name.as_ts_qualified_name().unwrap().right.sym, |name| &name.sym);
                return self.reference(name, type_params.as_ref().and_then(|given| given.params.last()), shape, depth);
            }
            _ => {}
        }
        false
    }

    #[allow(clippy::borrowed_box, reason = "it is how the syntax tree holds types")]
    fn reference(&self, name: &Atom, argument: Option<&Box<TsType>>, shape: &mut Shape, depth: u8) -> bool {
        match (self.named.get(name), Sort::named(name), argument) {
            (Some(NamedType::Alias(alias)), ..) => return self.apply(alias, shape, depth),
            (Some(NamedType::Enum(values)), ..) => {
                values.iter().for_each(|value| shape.note_literal(value.clone(), DECLARED));
                return true;
            }
            (Some(NamedType::Interface(interface)), ..) => {
                self.members(&interface.body.body, shape, depth);
                for base in interface.extends.iter().filter_map(|base| base.expr.as_ident()).filter(|_| depth > 0) {
                    self.reference(&base.sym, None, shape, depth - 1);
                }
            }
            (_, Some(sort), _) => {
                shape.note(sort, DECLARED);
                argument.iter().for_each(|item| self.whole(item, shape.item_mut(), depth));
            }
            (_, _, Some(inner)) if matches!(&**name, "Partial" | "Readonly" | "Required" | "NonNullable") => {
                self.apply(inner, shape, depth);
                shape.fields.values_mut().for_each(|field| field.is_optional |= name == "Partial");
            }
            _ => {}
        }
        false
    }

    fn members(&self, members: &[TsTypeElement], shape: &mut Shape, depth: u8) {
        shape.note(Sort::Record, DECLARED);
        for member in members {
            let (inner, annotation) = match member {
                TsTypeElement::TsPropertySignature(TsPropertySignature { key, optional, type_ann, .. }) => {
                    let Some(name) = key.as_ident() else { continue };
                    shape.field_mut(&name.sym).is_optional |= optional;
                    (shape.field_mut(&name.sym), type_ann)
                }
                TsTypeElement::TsIndexSignature(index) => (shape.item_mut(), &index.type_ann),
                _ => continue,
            };
            annotation.iter().for_each(|annotation| self.whole(&annotation.type_ann, inner, depth));
        }
    }
}

impl Visit for Types {
    fn visit_import_decl(&mut self, import: &ImportDecl) {
        self.specifiers.push(import.src.value.to_atom_lossy().to_string());
    }

    fn visit_ts_type_alias_decl(&mut self, alias: &TsTypeAliasDecl) {
        self.named.entry(alias.id.sym.clone()).or_insert_with(|| NamedType::Alias(alias.type_ann.clone()));
    }

    fn visit_ts_interface_decl(&mut self, interface: &TsInterfaceDecl) {
        self.named.entry(interface.id.sym.clone()).or_insert_with(|| NamedType::Interface(interface.clone()));
    }

    fn visit_ts_enum_decl(&mut self, declared: &TsEnumDecl) {
        let value = |(index, member): (usize, &TsEnumMember)| {
            member.init.as_ref().map_or(Some(index.into()), |init| constant(init, &|_| None))
        };
        let values = declared.members.iter().enumerate().filter_map(value).collect();
        self.named.entry(declared.id.sym.clone()).or_insert(NamedType::Enum(values));
    }

    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.signature(&declaration.ident, &declaration.function);
    }

    fn visit_fn_expr(&mut self, expression: &FnExpr) {
        expression.ident.iter().for_each(|name| self.signature(name, &expression.function));
    }
}

impl Types {
    fn signature(&mut self, name: &Ident, function: &Function) {
        if function.body.is_none() {
            self.signatures.push((name.sym.clone(), function.params.iter().map(|param| param.pat.clone()).collect()));
        }
    }
}

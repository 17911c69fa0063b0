//! A seeded property: however a buggy source is disguised, the transplant makes it behave as the fixed one.

use deno_ast::swc::ast::{BindingIdent, FnDecl, Function, Ident, Param, Stmt, Str, VarDecl};
use deno_ast::swc::codegen::text_writer::JsWriter;
use deno_ast::swc::codegen::{Config, Emitter};
use deno_ast::swc::common::{SourceMap, sync::Lrc};
use deno_ast::swc::ecma_visit::{Visit, VisitMut, VisitMutWith, VisitWith};
use fastrand::Rng;
use fixrelay::syntax::{Language, parse, range_of};

use super::{File, MARK, Method, spec};

const SEEDS: u64 = 12;

/// Renames every binding, and forgets how strings were quoted.
struct Renamer {
    names: Vec<String>,
    is_collecting: bool,
    rng: Rng,
}

impl VisitMut for Renamer {
    fn visit_mut_binding_ident(&mut self, binding: &mut BindingIdent) {
        self.note(&binding.id);
        binding.visit_mut_children_with(self);
    }

    fn visit_mut_fn_decl(&mut self, declaration: &mut FnDecl) {
        self.note(&declaration.ident);
        declaration.visit_mut_children_with(self);
    }

    fn visit_mut_ident(&mut self, name: &mut Ident) {
        if let Some(index) = self.names.iter().position(|known| *known == *name.sym).filter(|_| !self.is_collecting) {
            name.sym = short_name(index).into();
        }
    }

    fn visit_mut_str(&mut self, text: &mut Str) {
        text.raw = text.raw.take().filter(|_| self.rng.bool());
    }
}

impl Renamer {
    fn note(&mut self, name: &Ident) {
        if self.is_collecting && !self.names.iter().any(|known| *known == *name.sym) {
            self.names.push(name.sym.to_string());
        }
    }
}

fn short_name(index: usize) -> String {
    char::from(b'a' + index as u8).to_string()
}

/// Where types can be added, `const` be loosened and comments be put.
#[derive(Default)]
struct Places {
    types: Vec<u32>,
    constants: Vec<u32>,
    statements: Vec<u32>,
}

impl Visit for Places {
    fn visit_function(&mut self, function: &Function) {
        let plain = function.params.iter().filter_map(|Param { pat, .. }| pat.as_ident());
        self.types.extend(plain.filter(|name| name.type_ann.is_none()).map(|name| range_of(name).end));
        function.visit_children_with(self);
    }

    fn visit_var_decl(&mut self, list: &VarDecl) {
        self.constants.extend((list.kind.as_str() == "const").then(|| range_of(list).start));
        list.visit_children_with(self);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.statements.extend(statement.is_return_stmt().then(|| range_of(statement).start));
        statement.visit_children_with(self);
    }
}

fn disguise(file: &File, mut rng: Rng) -> File {
    let language = Language::of(&file.path, "").0;
    let mut name = file.open().unwrap().1.name();
    let mut program = parse(&file.text.replace(MARK, ""), language).unwrap();
    if rng.u8(..4) > 0 {
        let mut renamer = Renamer { names: Vec::new(), is_collecting: true, rng: rng.fork() };
        program.visit_mut_with(&mut renamer);
        rng.shuffle(&mut renamer.names);
        renamer.is_collecting = false;
        program.visit_mut_with(&mut renamer);
        name = short_name(renamer.names.iter().position(|known| *known == name).unwrap());
    }

    let (mut bytes, map, is_minified) = (Vec::new(), Lrc::<SourceMap>::default(), rng.u8(..3) == 0);
    let mut writer = JsWriter::new(map.clone(), ["\n", "\r\n"][rng.usize(..2)], &mut bytes, None);
    writer.set_indent_str(["\t", "  ", "    "][rng.usize(..3)]);
    let cfg = Config::default().with_minify(is_minified);
    Emitter { cfg, cm: map, comments: None, wr: writer }.emit_program(&program).unwrap();
    let mut text = String::from_utf8(bytes).unwrap();

    let mut places = Places::default();
    parse(&text, language).unwrap().visit_with(&mut places);
    let (is_typed, keyword) = (language.typescript || rng.bool(), ["const", "let", "var"][rng.usize(..3)]);
    let mut edits: Vec<(u32, usize, &str)> = places.constants.iter().map(|&at| (at, "const".len(), keyword)).collect();
    edits.extend(places.types.iter().filter(|_| is_typed).map(|&at| (at, 0, ": any")));
    edits.extend(places.statements.iter().filter(|_| rng.u8(..4) == 0).map(|&at| (at, 0, " /* done */ ")));
    edits.sort();
    edits.iter().rev().for_each(|&(at, length, new)| text.replace_range(at as usize..at as usize + length, new));
    let head = format!("function {name}(");
    File::new(if is_typed { "copy.ts" } else { "copy.js" }, &text.replacen(&head, &format!("{MARK}{head}"), 1))
}

#[test]
fn a_renamed_reformatted_minified_or_retyped_source_behaves_as_the_fixed_one() {
    let seeds = std::env::var("SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    for spec in spec::all() {
        for seed in 0..seeds {
            let copy = disguise(&spec.fix.before, Rng::with_seed(seed));
            let context = format!("{} with seed {seed}", spec.path.display());
            let (method, fixed) = spec.fix.carry(&copy).unwrap_or_else(|problem| panic!("{context}: {problem}"));
            assert_eq!(method, Method::Transplant, "{context}:\n{}", copy.text);
            assert_eq!(fixed.outcomes(&spec.fix.inputs), spec.fix.after.outcomes(&spec.fix.inputs), "{context}");
        }
    }
}

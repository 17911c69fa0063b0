//! Builds the tree of a function from the pieces of its slice, so that the rest of a large file is never parsed.

use std::sync::Arc;

use anyhow::{Result, bail};
use deno_ast::swc::ast::{ClassDecl, ObjectLit, Program, VarDecl};
use deno_ast::swc::ecma_visit::{Visit, VisitWith};
use rustc_hash::FxHashMap;

use super::lower::Lowering;
use super::tree::{CodeTree, Node, NodeId, ROOT, Symbol, Syntax};
use crate::syntax::outline::{Form, UnitKind};
use crate::syntax::{self, Candidate, Module, Piece, Project, Range, Reach};

/// Matching takes time and memory for each pair of nodes.
const MOST_NODES: usize = 3000;
const LARGEST_PIECE: usize = 48 << 10;

/// What a piece needs around it to parse.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    Statement,
    Expression,
    Declarator(&'static str),
    ClassMember,
    Property,
}

impl CodeTree {
    /// Where not all pieces fit, those that `is_dull` picks by their text are the first to be left out.
    /// `method` is the focus if the candidate is a class.
    pub fn read(
        project: &Project,
        candidate: &Candidate,
        method: Option<Candidate>,
        is_dull: impl Fn(&str) -> bool,
    ) -> Result<CodeTree> {
        let slice = candidate.slice(project, Reach::Full).ok();
        let candidate = method.as_ref().unwrap_or(candidate);
        let own = Piece { file: candidate.module.path.clone(), range: candidate.range() };
        let (pieces, reading) = (slice.map(|slice| slice.pieces).unwrap_or_default(), candidate.reading());
        let mut tree = CodeTree {
            modules: vec![candidate.module.clone()],
            nodes: vec![Node::default()],
            symbols: Vec::new(),
            types: Vec::new(),
            focus: ROOT,
            name: candidate.name(),
            inputs: Vec::new(),
        };
        let own_parts = match &reading {
            Some(reading) => tree.add_inline(&candidate.module, reading),
            None => {
                tree.add(&candidate.module, own.range, ROOT);
                vec![own.range]
            }
        };
        let Some(&first) = tree[ROOT].children.first().filter(|_| tree.nodes.len() <= MOST_NODES) else {
            bail!("{} in {} is too large to transplant, or is only created at run time", tree.name, own.file);
        };
        let is_declaration = tree[first].kind == Syntax::Declarator;
        tree.focus = tree[first].children.last().copied().filter(|_| is_declaration).unwrap_or(first);

        let mut helpers = Vec::new();
        for piece in pieces.iter().filter(|piece| !piece.file.ends_with(".json")) {
            let module = if piece.file == own.file { candidate.module.clone() } else { project.module(&piece.file)? };
            helpers.push((is_dull(&module.text[piece.range.indexes()]), piece, module));
        }
        helpers.sort_by_key(|(is_dull, ..)| *is_dull);
        let mut taken: Vec<Piece> = own_parts.into_iter().map(|range| Piece { range, ..own.clone() }).collect();
        for (_, piece, module) in helpers {
            let overlaps = |other: &Piece| {
                other.file == piece.file && other.range.start < piece.range.end && piece.range.start < other.range.end
            };
            if tree.nodes.len() < MOST_NODES && !taken.iter().any(overlaps) {
                tree.add(&module, piece.range, ROOT);
                taken.push(piece.clone());
            }
        }
        let inputs = reading.map(|reading| tree.fold_inputs(&reading));
        tree.resolve(inputs);
        Ok(tree)
    }

    /// A piece that is no whole node, such as the head of a class, is left out.
    pub(super) fn add(&mut self, module: &Arc<Module>, range: Range, parent: NodeId) {
        if range.len() > LARGEST_PIECE {
            return;
        }
        let frame = frame_of(module, range);
        let (open, close) = match frame {
            Frame::Statement => ("", ""),
            Frame::Expression => ("(", "\n)"),
            Frame::Declarator(_) => ("var ", ""),
            Frame::ClassMember => ("class C{", "\n}"),
            Frame::Property => ("({", "\n})"),
        };
        let code = format!("{open}{}{close}", &module.code()[range.indexes()]);
        let Ok(program) = syntax::parse(&code, module.outline.language) else { return };
        let file = self.modules.iter().position(|known| known.path == module.path).unwrap_or_else(|| {
            self.modules.push(module.clone());
            self.modules.len() - 1
        });
        let (first, shift) = (self.nodes.len(), i64::from(range.start) - open.len() as i64);
        Unframing { lowering: Lowering { tree: self, module, file, shift, parent }, frame }.run(&program);
        if let Some(node) = self.nodes.get_mut(first).filter(|_| frame == Frame::Expression) {
            node.outer = range;
        }
    }

    /// The scope that a name is declared in here, if this is a declaration.
    fn declaring_scope(&self, name: NodeId) -> Option<NodeId> {
        let is_holder = |&id: &NodeId| {
            matches!(self[id].kind, Syntax::Declarator | Syntax::Params | Syntax::Assign | Syntax::Loop)
                || self[id].kind == Syntax::Other && self[id].label == "catch"
        };
        let holder = self.ancestors(name).find(is_holder).filter(|_| self[name].is_target)?;
        let nearest = |kinds: &[Syntax]| self.ancestors(holder).find(|&id| kinds.contains(&self[id].kind));
        match (self[holder].kind, &*self[holder].label) {
            (Syntax::Assign | Syntax::Loop, _) => None,
            (Syntax::Other, _) => Some(holder),
            (Syntax::Params, _) | (_, "var") => Some(nearest(&[Syntax::Function]).unwrap_or(ROOT)),
            _ => Some(nearest(&[Syntax::Block, Syntax::Loop, Syntax::Switch]).unwrap_or(ROOT)),
        }
    }

    /// Links names to symbols. Names of different files that are spelled alike count as one.
    fn resolve(&mut self, inputs: Option<Vec<String>>) {
        let names: Vec<NodeId> = (0..self.nodes.len()).filter(|&id| self[id].kind == Syntax::Name).collect();
        let mut known: FxHashMap<(NodeId, String), usize> = FxHashMap::default();
        for &id in &names {
            let Some(scope) = self.declaring_scope(id) else { continue };
            let value = self.parent(id).children.get(1).copied().filter(|_| self.parent(id).kind == Syntax::Declarator);
            let name = self[id].label.clone();
            known.entry((scope, name.clone())).or_insert_with(|| {
                self.symbols.push(Symbol { name, scope, declaration: Some(id), value, ..Symbol::default() });
                self.symbols.len() - 1
            });
        }
        for id in names {
            let name = self[id].label.clone();
            let found = self.ancestors(id).chain([ROOT]).find_map(|scope| known.get(&(scope, name.clone())).copied());
            let is_input = inputs.iter().flatten().any(|input| *input == name);
            if found.is_none() && !is_input && self.module(id).outline.global(&name).is_some() {
                self.nodes[id].kind = Syntax::Word;
                continue;
            }
            let index = found.unwrap_or_else(|| {
                known.insert((ROOT, name.clone()), self.symbols.len());
                self.symbols.push(Symbol { name, ..Symbol::default() });
                self.symbols.len() - 1
            });
            let is_stepped = self.parent(id).kind == Syntax::Unary && matches!(&*self.parent(id).label, "++" | "--");
            self.nodes[id].is_target |= is_stepped;
            self.nodes[id].symbol = Some(index);
            let symbol = &mut self.symbols[index];
            symbol.mentions.push(id);
            if self.nodes[id].is_target && symbol.declaration != Some(id) {
                (symbol.is_assigned, symbol.value) = (true, None);
            }
        }
        self.inputs = match (inputs, self.params()) {
            (Some(inputs), _) => inputs.into_iter().map(|input| known.get(&(ROOT, input)).copied()).collect(),
            (None, params) => {
                let name = |id: NodeId| if self[id].kind == Syntax::Default { self[id].children[0] } else { id };
                params.iter().map(|&param| self[name(param)].symbol).collect()
            }
        };
    }

    pub fn params(&self) -> &[NodeId] {
        let focus = &self[self.focus];
        if focus.kind == Syntax::Function { &self[focus.children[0]].children } else { &[] }
    }

    /// `None` for inline code without statements.
    pub fn body(&self) -> Option<NodeId> {
        self[self.focus].children.get(1).copied().filter(|_| self[self.focus].kind == Syntax::Function)
    }
}

fn frame_of(module: &Module, range: Range) -> Frame {
    let outline = &module.outline;
    match outline.function_with_range(range).map(|id| outline.function(id).form) {
        Some(Form::Method { .. }) => return Frame::ClassMember,
        Some(Form::Declaration) if !is_anonymous(&module.text[range.indexes()]) => return Frame::Statement,
        Some(_) => return Frame::Expression,
        None => {}
    }
    let unit = outline.units.iter().find(|unit| unit.range == range);
    match unit.map(|unit| unit.kind) {
        Some(UnitKind::Declarator(keyword)) => Frame::Declarator(keyword),
        Some(UnitKind::Member { container, .. }) if outline.container(container).class.is_some() => Frame::ClassMember,
        Some(UnitKind::Member { .. }) => Frame::Property,
        Some(UnitKind::Declaration | UnitKind::Compound) => Frame::Statement,
        _ => Frame::Expression,
    }
}

fn is_anonymous(function: &str) -> bool {
    let head = function.split(['(', '<']).next().unwrap_or_default();
    head.split(|c: char| c.is_whitespace() || c == '*').all(|word| matches!(word, "" | "async" | "function"))
}

/// Lowers what is inside a frame.
struct Unframing<'a> {
    lowering: Lowering<'a>,
    frame: Frame,
}

impl Unframing<'_> {
    fn run(mut self, program: &Program) {
        match self.frame {
            Frame::Statement => program.visit_with(&mut self.lowering),
            _ => program.visit_with(&mut self),
        }
    }
}

impl Visit for Unframing<'_> {
    fn visit_var_decl(&mut self, list: &VarDecl) {
        let Frame::Declarator(keyword) = self.frame else { return };
        list.decls.iter().for_each(|declarator| self.lowering.declarator(keyword.trim(), declarator));
    }

    fn visit_class_decl(&mut self, declaration: &ClassDecl) {
        declaration.class.body.visit_with(&mut self.lowering);
    }

    fn visit_paren_expr(&mut self, frame: &deno_ast::swc::ast::ParenExpr) {
        match frame.expr.as_object().filter(|_| self.frame == Frame::Property) {
            Some(ObjectLit { props, .. }) => props.visit_with(&mut self.lowering),
            None => frame.expr.visit_with(&mut self.lowering),
        }
    }
}

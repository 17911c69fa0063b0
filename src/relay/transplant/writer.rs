//! Writes code of the fixed source in the copy's names and style.

use std::sync::LazyLock;

use regex::Regex;

use super::names::Spelling;
use super::placement::{Placement, Transplant};
use super::style::{Style, indent_at, leading_space, line_end, starts_line, takes_semicolon, with_comments};
use super::tree::{CodeTree, NodeId, SymbolId, Syntax, span};
use super::types;
use crate::syntax::Range;

/// Stands in the written text for the part of the copy that stays.
pub const CORE: char = '\u{fdd0}';

/// Constants that are written out in place of their names may nest this deep.
const DEEPEST: usize = 8;

pub struct CodeWriter<'a> {
    pub transplant: &'a Transplant<'a>,
    pub style: Style,
    /// The node of the copy that is replaced, or written next to.
    pub site: NodeId,
    /// The same place in the source before the fix.
    pub origin: NodeId,
    /// The nodes that are being written.
    pub roots: Vec<NodeId>,
    /// Nodes that are written as the copy has them.
    pub holes: Vec<(NodeId, NodeId)>,
    pub core: Option<NodeId>,
    /// A variable of the fixed source, and what is written for it.
    pub renamed: Option<(SymbolId, String)>,
    /// The indentation of the first line.
    pub indent: String,
    /// What else it takes for the written code to work.
    pub placement: Placement,
    out: String,
    source_indent: &'a str,
    depth: usize,
}

impl<'a> CodeWriter<'a> {
    pub fn new(transplant: &'a Transplant<'a>, site: NodeId, origin: NodeId, roots: &[NodeId]) -> CodeWriter<'a> {
        let copy = transplant.copy;
        CodeWriter {
            transplant,
            style: Style::at(copy, site),
            site,
            origin,
            roots: roots.to_vec(),
            holes: Vec::new(),
            core: None,
            renamed: None,
            indent: indent_at(copy.source(site), copy[site].range.start).unwrap_or_default().into(),
            placement: Placement::default(),
            out: String::new(),
            source_indent: "",
            depth: 0,
        }
    }

    fn after(&self) -> &'a CodeTree {
        self.transplant.after
    }

    /// What stands between two statements.
    pub fn line_break(&self) -> String {
        if self.style.is_minified { String::new() } else { format!("{}{}", self.style.newline, self.indent) }
    }

    fn begin(&mut self, id: NodeId) {
        self.source_indent = indent_at(self.after().source(id), self.after()[id].range.start).unwrap_or_default();
    }

    /// In parentheses if it holds together less than `power`.
    pub fn expression(&mut self, id: NodeId, power: u8) -> Option<String> {
        self.begin(id);
        self.write(id, power)?;
        Some(std::mem::take(&mut self.out))
    }

    /// With the comments above it. A declarator becomes a statement of its own.
    pub fn statement(&mut self, id: NodeId) -> Option<String> {
        let (after, node) = (self.after(), &self.after()[id]);
        let text = after.source(id);
        self.begin(id);
        let is_variable = node.kind == Syntax::Declarator && matches!(&*node.label, "var" | "let" | "const");
        let head = super::style::line_before(text, node.range.start).unwrap_or_default().trim_start();
        let is_only_keywords = head.split_whitespace().all(|word| matches!(word, "export" | "var" | "let" | "const"));
        if is_only_keywords && !self.style.is_minified {
            let start = node.range.start - head.len() as u32;
            self.gap(id, span(with_comments(text, start), start));
        }
        if is_variable {
            self.out += self.keyword(id);
            self.out += " ";
        } else if node.is_implicit && node.kind == Syntax::Return {
            self.out += "return ";
        }
        self.write(id, 0)?;
        if self.style.has_semicolons && (is_variable || node.is_implicit || after.is_expression(id)) {
            self.out += ";";
        }
        Some(std::mem::take(&mut self.out))
    }

    fn write(&mut self, id: NodeId, power: u8) -> Option<()> {
        let (after, copy) = (self.after(), self.transplant.copy);
        let node = &after[id];
        if self.core == Some(id) {
            self.out.push(CORE);
        } else if let Some(&(_, own)) = self.holes.iter().find(|hole| hole.0 == id) {
            self.enclose(copy.power(own) < power, |writer| {
                writer.keep(own);
                Some(())
            })?;
            if takes_semicolon(copy, own) && self.style.is_minified && !self.out.ends_with(';') {
                self.out += ";";
            }
        } else if let Some(jump) = self.next_round(id).or_else(|| self.early_return(id)) {
            self.push(&jump);
            self.out += if self.style.has_semicolons { ";" } else { "" };
        } else if node.kind == Syntax::Name {
            self.name(id, power)?;
        } else if node.kind == Syntax::Text && !after.is_template_text(id) && !after.text(id).starts_with('`') {
            let literal = self.style.string(&node.label);
            // The source's own escapes are kept where its quotes are the copy's.
            self.push(if literal[..1] == after.text(id)[..1] { after.text(id) } else { &literal });
        } else if node.kind == Syntax::Number {
            self.push(&self.style.number(after.text(id)));
        } else if after.is_literal(id) {
            self.push(after.text(id));
        } else {
            self.enclose(after.power(id) < power, |writer| writer.compound(id))?;
            self.pass_on_parameters(id);
        }
        Some(())
    }

    /// Where the fixed source calls itself, a copy with further parameters must hand those on too.
    fn pass_on_parameters(&mut self, call: NodeId) {
        let (after, copy) = (self.after(), self.transplant.copy);
        let is_recursive = after[call].kind == Syntax::Call && after.operation(call) == after.name;
        if is_recursive && after[call].children.len() == after.inputs.len() + 1 && self.out.ends_with(')') {
            for &input in copy.inputs.iter().skip(after.inputs.len()).map_while(Option::as_ref) {
                self.out
                    .insert_str(self.out.len() - 1, &format!(",{}{}", self.style.space(), copy.symbols[input].name));
            }
        }
    }

    /// `continue` for a copy that loops with a callback, and a callback's `return` for a copy that has a real loop.
    fn next_round(&self, id: NodeId) -> Option<String> {
        let (after, copy) = (self.after(), self.transplant.copy);
        let is_jump = after.is_statement(id) && after[id].children.is_empty();
        let around = |tree: &CodeTree, id: NodeId| {
            tree.ancestors(id).skip(1).find(|&outer| matches!(tree[outer].kind, Syntax::Loop | Syntax::Function))
        };
        let round = is_jump.then(|| around(after, id))??;
        let own = around(copy, self.site).filter(|_| !self.roots.iter().any(|&root| after.holds(root, round)))?;
        match (after[id].kind, copy[own].kind) {
            (Syntax::Return, Syntax::Loop) if after.parent(round).label == "forEach" => Some("continue".into()),
            (Syntax::Statement, Syntax::Function) if after[id].label == "continue" => {
                let total = copy[own + 1].children.first().filter(|_| copy.parent(own).label == "reduce");
                Some(total.map_or("return".into(), |&total| format!("return {}", copy.text(total))))
            }
            _ => None,
        }
    }

    /// A bare `return` of a source without a result, for a copy that hands back an argument.
    fn early_return(&self, id: NodeId) -> Option<String> {
        let (after, copy) = (self.after(), self.transplant.copy);
        let leaves_focus = |tree: &CodeTree, id: NodeId| {
            tree.ancestors(id).find(|&outer| tree[outer].kind == Syntax::Function) == Some(tree.focus)
        };
        let is_bare = after[id].kind == Syntax::Return && after[id].children.is_empty() && after.result().is_none();
        let result = copy.result().filter(|_| is_bare && leaves_focus(after, id) && leaves_focus(copy, self.site))?;
        copy.inputs.contains(&Some(copy[result].symbol?)).then(|| format!("return {}", copy.text(result)))
    }

    fn enclose(&mut self, is_needed: bool, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.out += if is_needed { "(" } else { "" };
        write(self)?;
        self.out += if is_needed { ")" } else { "" };
        Some(())
    }

    /// Adds a token, apart from the one before it.
    fn push(&mut self, text: &str) {
        let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
        let joins = self.out.chars().next_back().zip(text.chars().next()).is_some_and(|(last, first)| {
            is_word(last) && is_word(first) || last == first && matches!(first, '+' | '-' | '/')
        });
        self.out += if joins { " " } else { "" };
        self.out += text;
    }

    fn name(&mut self, id: NodeId, power: u8) -> Option<()> {
        let (after, node) = (self.after(), &self.after()[id]);
        let spelling = self.spelling(id)?;
        if node.is_implicit && spelling != Spelling::Name(node.label.clone()) {
            self.out += &format!("{}:{}", node.label, self.style.space());
        }
        match spelling {
            Spelling::Name(name) => self.push(&name),
            Spelling::Copied(own) => self.enclose(self.transplant.copy.power(own) < power, |writer| {
                writer.keep(own);
                Some(())
            })?,
            Spelling::Value(value) => {
                self.depth = Some(self.depth + 1).filter(|&depth| depth < DEEPEST)?;
                let indent = self.source_indent;
                self.begin(value);
                self.write(value, power)?;
                (self.source_indent, self.depth) = (indent, self.depth - 1);
            }
        }
        if self.style.is_typed && !after.module(id).outline.language.typescript {
            self.out += &types::annotation(after, id).unwrap_or_default();
        }
        Some(())
    }

    /// The copy's own text, moved to the present indentation.
    fn keep(&mut self, own: NodeId) {
        let copy = self.transplant.copy;
        let old = indent_at(copy.source(own), copy[own].range.start).unwrap_or_default();
        let new = self.out.rsplit_once('\n').map_or(&*self.indent, |(_, line)| leading_space(line));
        let is_movable = !copy.subtree(own).any(|id| copy.is_literal(id) && copy.text(id).contains('\n'));
        let move_line = |(index, line): (usize, &str)| match line.strip_prefix(old) {
            Some(rest) if index > 0 && is_movable && !rest.trim().is_empty() => format!("{new}{rest}"),
            _ => line.to_owned(),
        };
        let moved: String = copy.text(own).split_inclusive('\n').enumerate().map(move_line).collect();
        self.push(&moved);
    }

    fn keyword(&self, id: NodeId) -> &'a str {
        let (after, node) = (self.after(), &self.after()[id]);
        let declarators = if node.kind == Syntax::Var { &node.children[..] } else { &[id] };
        let is_constant = after.declared(id).iter().all(|&symbol| !after.symbols[symbol].is_assigned)
            && declarators.iter().all(|&declarator| after[declarator].children.len() > 1);
        let home = after.ancestors(id).find(|&outer| matches!(after[outer].kind, Syntax::Block | Syntax::Loop));
        let escapes =
            after.subtree(id).filter(|&name| after[name].is_target).filter_map(|name| after.symbol(name)).any(
                |symbol| {
                    symbol.mentions.iter().any(|&name| home.is_some_and(|home| name < id || !after.holds(home, name)))
                },
            );
        // A closure in a loop needs a binding of its own for each round.
        let is_captured = after
            .ancestors(id)
            .filter(|&outer| after[outer].kind == Syntax::Loop)
            .any(|outer| after.subtree(outer).any(|inner| after[inner].kind == Syntax::Function));
        match &*node.label {
            "var" if self.style.is_modern && !escapes => {
                if is_constant {
                    "const"
                } else {
                    "let"
                }
            }
            "let" | "const" if !self.style.is_modern && !is_captured => "var",
            keyword => keyword,
        }
    }

    fn compound(&mut self, id: NodeId) -> Option<()> {
        let (after, node) = (self.after(), &self.after()[id]);
        let (text, space) = (after.source(id), self.style.space());
        let (mut from, mut end) = (node.range.start, node.range.end);
        if takes_semicolon(after, id) && after.text(id).ends_with(';') {
            end -= 1;
        }
        if node.kind == Syntax::Var {
            self.push(self.keyword(id));
            from += node.label.len() as u32;
        } else if node.kind == Syntax::If && text[from as usize..].starts_with("if(") {
            self.push(&format!("if{space}"));
            from += 2;
        }
        let mut children = node.children.clone();
        children.sort_by_key(|&child| after[child].range.start);
        for child in children {
            let gap = span(from, after[child].range.start.max(from));
            if node.kind == Syntax::If && after.position(child) == 1 && self.rebrace(id, gap)? {
                return Some(());
            }
            match node.kind {
                Syntax::Binary | Syntax::Assign if text[gap.indexes()] == node.label => {
                    self.push(&format!("{space}{}{space}", node.label))
                }
                _ => self.gap(id, gap),
            }
            if after.is_template_text(child) {
                self.out += after.text(child);
            } else {
                let is_bare = node.is_implicit || !after.is_expression(child);
                self.write(child, if is_bare { 0 } else { after.required_power(child) })?;
            }
            from = after[child].range.end;
        }
        if node.kind == Syntax::Block && self.style.is_minified && self.out.ends_with(';') && !node.is_implicit {
            self.out.pop();
        }
        self.gap(id, span(from, end.max(from)));
        let shares_line = line_end(text, node.range.end).is_none() && after.parent(id).children.last() != Some(&id);
        if takes_semicolon(after, id) && (self.style.has_semicolons || shares_line) {
            self.out += ";";
        }
        Some(())
    }

    /// Writes the one short statement of an `if` with braces or without, where the copy's habit is not the source's.
    fn rebrace(&mut self, id: NodeId, gap: Range) -> Option<bool> {
        let after = self.after();
        let &[_, body] = &after[id].children[..] else { return Some(false) };
        let &[only] = &after[body].children[..] else { return Some(false) };
        let is_short =
            takes_semicolon(after, only) && after[only].kind != Syntax::Var && !after.text(only).contains('\n');
        let has_comment = ["//", "/*"].iter().any(|opener| after.text(body).contains(opener));
        let is_other_habit = self.style.omits_braces == Some(!after[body].is_implicit) && !self.style.is_minified;
        if !is_short || has_comment || !is_other_habit || !starts_line(after.source(id), after[id].range.start) {
            return Some(false);
        }
        let indent = self.out.rsplit_once('\n').map_or(&*self.indent, |(_, line)| leading_space(line)).to_owned();
        let Style { newline, unit, .. } = self.style.clone();
        self.gap(id, gap);
        self.out.truncate(self.out.trim_end().len());
        self.out += &if after[body].is_implicit { format!(" {{{newline}{indent}{unit}") } else { " ".into() };
        self.write(only, 0)?;
        if after[body].is_implicit {
            self.out += &format!("{newline}{indent}}}");
        }
        Some(true)
    }

    /// What lies between nodes: punctuation, keywords, space, comments and types.
    fn gap(&mut self, id: NodeId, range: Range) {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)//[^\n]*|/\*.*?\*/|\s+|[^\s/]+|/").expect("a valid pattern"));
        let text = types::adapted(self.after(), id, range, self.style.is_typed);
        if self.style.is_minified {
            let is_code =
                |token: &&str| !token.trim().is_empty() && !token.starts_with("//") && !token.starts_with("/*");
            return TOKEN
                .find_iter(&text)
                .map(|token| token.as_str())
                .filter(is_code)
                .for_each(|token| self.push(token));
        }
        let source_unit = self.transplant.source_unit.len();
        let lines: Vec<&str> = text.split('\n').map(|line| line.trim_end_matches('\r')).collect();
        self.push(lines[0]);
        for (index, line) in lines.iter().enumerate().skip(1) {
            self.out += self.style.newline;
            if !line.trim().is_empty() || index + 1 == lines.len() {
                let depth = leading_space(line).len().saturating_sub(self.source_indent.len());
                let (levels, rest) = (self.style.unit.repeat(depth / source_unit), " ".repeat(depth % source_unit));
                self.out += &format!("{}{levels}{rest}{}", self.indent, line.trim_start());
            }
        }
    }
}

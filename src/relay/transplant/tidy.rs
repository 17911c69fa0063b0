//! Tidies any edit, wherever it came from: a new variable stands by its use, and nothing is said twice.

use std::sync::LazyLock;

use regex::Regex;

use super::edit::Edit;
use super::helpers::times_named;
use super::placement::{Transplant, order};
use super::style::{Style, indent_at, leading_space, starts_line, with_comments};
use super::tree::{NodeId, Syntax, span};

impl Edit {
    pub(super) fn adds_statement(&self) -> bool {
        self.range.is_empty() && self.order.unsigned_abs() > order::SEMICOLON.unsigned_abs()
    }

    /// The keyword and the name, if it adds the declaration of one variable.
    fn declaration(&self) -> Option<[&str; 2]> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\A\s*(const|let|var) ([\w$]+) =").expect("a valid pattern"));
        Some(HEAD.captures(&self.text).filter(|_| self.adds_statement())?.extract().1)
    }
}

impl Transplant<'_> {
    /// Moves each new variable down to the statement that first uses it.
    pub fn sink_declarations(&self, edits: &mut [Edit]) {
        for index in (0..edits.len()).rev() {
            let Some(statement) = self.first_user(&edits[index], edits) else { continue };
            let (text, start) = (self.copy.source(statement), self.copy[statement].range.start);
            let (at, newline) = (with_comments(text, start), Style::at(self.copy, statement).newline);
            let edit = &mut edits[index];
            edit.text = format!("{}{newline}{}", edit.text.trim(), indent_at(text, start).unwrap_or_default());
            edit.range = span(at, at);
            if edit.order >= order::STATEMENT_AFTER {
                edit.order += order::STATEMENT_BEFORE - order::STATEMENT_AFTER;
            }
        }
    }

    /// `None` unless statements of the copy's own lie between the declaration and that user, and none has an effect.
    fn first_user(&self, declaration: &Edit, edits: &[Edit]) -> Option<NodeId> {
        let (copy, [_, name]) = (self.copy, declaration.declaration()?);
        let is_here =
            |id: NodeId| copy.module(id).path == declaration.file && copy[id].range.contains(declaration.range);
        let block = (1..copy.nodes.len()).rfind(|&id| copy[id].kind == Syntax::Block && is_here(id))?;
        let uses = edits.iter().filter(|edit| *edit != declaration && times_named(&edit.text, name) > 0);
        let first_use = uses.map(|edit| edit.range.start).min()?;
        let mut passed = copy[block].children.clone();
        passed.retain(|&id| {
            let start = copy[id].range.start;
            start >= declaration.range.start && with_comments(copy.source(id), start) <= first_use
        });
        let user = passed.pop().filter(|&user| starts_line(copy.source(user), copy[user].range.start))?;
        let acts = |id: NodeId| matches!(copy[id].kind, Syntax::Effect | Syntax::Assign) || copy[id].label == "await";
        let is_free = copy.is_function() && !passed.iter().flat_map(|&id| copy.subtree(id)).any(acts);
        let is_new_name = copy.symbols.iter().all(|symbol| symbol.name != name);
        (is_free && is_new_name && passed.iter().any(|&id| !self.kin.is_taken[id])).then_some(user)
    }

    /// Of the conditions that an edit adds to a chain of `&&` or `||`, leaves out those that the chain has already.
    pub fn drop_repeated_conditions(&self, edits: &mut [Edit]) {
        let copy = self.copy;
        for edit in edits.iter_mut().filter(|edit| edit.range.is_empty()) {
            let Some(operator) = ["&&", "||"].into_iter().find(|it| edit.text.trim_start().starts_with(it)) else {
                continue;
            };
            let is_chain = |&id: &NodeId| {
                copy.operation(id) == operator
                    && copy.module(id).path == edit.file
                    && copy[id].range.contains(edit.range)
            };
            let links = (1..copy.nodes.len()).filter(is_chain).flat_map(|id| copy.subtree(id));
            let operands = links.filter(|&id| copy.operation(copy[id].parent) == operator);
            let known: Vec<&str> = operands.map(|id| copy.text(id)).collect();
            let kept: Vec<&str> = edit.text.split(operator).filter(|part| !known.contains(&part.trim())).collect();
            edit.text = kept.join(operator).trim_end().to_owned();
        }
    }

    /// An arrow's body needs its parentheses no longer once it is returned from a block.
    pub fn drop_parentheses(&self, edits: &mut Vec<Edit>) {
        let copy = self.copy;
        let is_returned = |&value: &NodeId| {
            let is_bare = copy.is_parenthesised(value) && !copy.has_type(value) && !copy.text(value).contains('\n');
            let gets_return = |edit: &Edit| edit.text == "return " && edit.range.start == copy[value].outer.start;
            copy.parent(value).is_implicit && is_bare && edits.iter().any(gets_return)
        };
        let Some(value) = (1..copy.nodes.len()).find(is_returned) else { return };
        let (outer, inner) = (copy[value].outer, copy[value].range);
        let marks = [span(outer.start, inner.start), span(inner.end, outer.end)];
        let overlaps = |edit: &Edit| marks.iter().any(|it| edit.range.start < it.end && it.start < edit.range.end);
        if !edits.iter().any(overlaps) {
            edits.extend(marks.map(|mark| self.edit(value, mark, "", 0)));
        }
    }

    /// Whether edits declare a name right in a `case` without braces, where all the other cases would see it.
    pub fn declares_in_case(&self, edits: &[Edit]) -> bool {
        let is_in_case = |edit: &Edit| {
            let text = &self.copy.modules.iter().find(|module| module.path == edit.file)?.text;
            let depth = indent_at(text, edit.range.start)?.len();
            // What is around inline code is not in the tree, so the indentation tells.
            let mut above = text[..edit.range.start as usize].lines().rev().filter(|line| !line.trim().is_empty());
            let opener = above.find(|line| leading_space(line).len() < depth)?.trim();
            Some((opener.starts_with("case ") || opener.starts_with("default")) && opener.ends_with(':'))
        };
        let is_lexical = |edit: &&Edit| edit.declaration().is_some_and(|[keyword, _]| keyword != "var");
        edits.iter().filter(is_lexical).any(|edit| is_in_case(edit) == Some(true))
    }
}

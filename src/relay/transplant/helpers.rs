//! Brings along the helpers and constants that new code needs, and clears away those that it leaves unused.

use super::edit::Edit;
use super::lists::Beside;
use super::placement::{Placement, Transplant, order};
use super::style::{indent_at, line_before, with_comments};
use super::tree::{NodeId, ROOT, SymbolId, Syntax, span};
use super::writer::CodeWriter;
use crate::syntax::outline::UnitKind;

impl Transplant<'_> {
    /// Declares one of the fixed source's outer names in the copy, with the statements that fill it.
    pub fn bring(&self, symbol: SymbolId) -> Option<Vec<Placement>> {
        let after = self.after;
        let home = after.ancestors(after.symbols[symbol].declaration?).last()?;
        let fills = |&piece: &NodeId| {
            let first = after.subtree(piece).find_map(|id| after[id].symbol);
            after[piece].kind != Syntax::Declarator && !after.holds(piece, after.focus) && first == Some(symbol)
        };
        let fillers = after[ROOT].children.iter().copied().filter(fills).filter(|&piece| piece != home);
        [home].into_iter().chain(fillers).map(|piece| self.declare(piece, None)).collect()
    }

    /// Puts a piece of the fixed source above the copy. `head` makes a declaration of a function that is none.
    pub fn declare(&self, piece: NodeId, head: Option<&str>) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let is_member = after[piece].label == "member" && self.is_in_class();
        let member = copy.ancestors(copy.focus).last().filter(|_| is_member);
        let beside = member.map(|member| with_comments(copy.source(member), copy[member].range.start));
        let Some(start) = beside.or_else(|| self.room_above()) else {
            let first = *copy[copy.body().filter(|_| head.is_none())?].children.first()?;
            return self.insert_statement(piece, first, Beside::Before, self.before.focus);
        };
        let mut writer = CodeWriter::new(self, copy.focus, self.before.focus, &[piece]);
        writer.indent = indent_at(copy.source(copy.focus), start)?.into();
        let code = match head {
            Some(head) => format!("{head}{}", writer.expression(piece, 0)?),
            None => writer.statement(piece)?,
        };
        let text = format!("{code}{0}{0}{1}", writer.style.newline, writer.indent);
        // What other files hold comes first, as it does when they are imported.
        let order = i64::from(after[piece].range.start) + (after[piece].file as i64 + 1) * order::HELPER;
        Some(writer.placement.with([self.edit(copy.focus, span(start, start), text, order)]))
    }

    pub fn is_in_class(&self) -> bool {
        let (outline, range) = (&self.copy.module(self.copy.focus).outline, self.copy.parent(self.copy.focus).range);
        outline.units.iter().any(|unit| match unit.kind {
            UnitKind::Member { container, .. } => unit.range == range && outline.container(container).class.is_some(),
            _ => false,
        })
    }

    /// The start of the statement, on a line of its own, that holds the copy.
    pub fn room_above(&self) -> Option<u32> {
        let copy = self.copy;
        let (module, range) = (copy.module(copy.focus), copy[copy.focus].range);
        let around = module.outline.units.iter().filter(|unit| unit.range.contains(range));
        let mut starts: Vec<u32> = (around
            .filter(|unit| !matches!(unit.kind, UnitKind::Member { .. } | UnitKind::Anonymous)))
        .filter_map(|unit| {
            let head = line_before(&module.text, unit.range.start)?.trim_start();
            let is_keyword = |word| matches!(word, "export" | "default" | "const" | "let" | "var");
            let start = with_comments(&module.text, unit.range.start - head.len() as u32);
            let continues = module.text[..start as usize].trim_end().ends_with([',', '(', '=']);
            (head.split_whitespace().all(is_keyword) && !continues).then_some(start)
        })
        .collect();
        starts.sort();
        // The nearest that is not indented, which in a bundle lies within the copy's own module.
        let is_outermost = |start: &&u32| indent_at(&module.text, **start) == Some("");
        let start =
            if module.is_generated() { starts.last() } else { starts.iter().rfind(is_outermost).or(starts.first()) };
        start.copied().filter(|_| !super::style::Style::at(copy, copy.focus).is_minified)
    }

    /// Removes the declarations whose every use the edits remove.
    pub fn sweep(&self, edits: &mut Vec<Edit>) {
        while let Some(removal) = (0..self.copy.symbols.len()).find_map(|symbol| self.unused(symbol, edits)) {
            edits.retain(|edit| {
                edit.file != removal.file
                    || edit.range.is_empty() && [removal.range.start, removal.range.end].contains(&edit.range.start)
                    || !removal.range.contains(edit.range)
            });
            edits.push(removal);
        }
    }

    /// The name of one of the copy's symbols, without the `this.` of a member.
    pub fn plain_name(&self, symbol: SymbolId) -> &str {
        self.copy.symbols[symbol].name.trim_start_matches("this.")
    }

    /// Whether the file that declares it names it outside the copy's slice.
    pub fn is_named_elsewhere(&self, symbol: SymbolId) -> bool {
        let (copy, declared) = (self.copy, &self.copy.symbols[symbol]);
        let times = declared.declaration.map_or(0, |name| times_named(copy.source(name), self.plain_name(symbol)));
        // The variables of a run of statements live on after it.
        let is_of_run = !copy.is_function() && Some(declared.scope) == copy.body();
        (declared.scope == ROOT || is_of_run) && times > declared.mentions.len()
    }

    fn unused(&self, index: SymbolId, edits: &[Edit]) -> Option<Edit> {
        let (copy, symbol) = (self.copy, &self.copy.symbols[index]);
        let name = symbol.declaration.filter(|_| symbol.value.is_some() && symbol.mentions.len() > 1)?;
        let is_gone = |id: NodeId| {
            edits.iter().any(|edit| edit.file == copy.module(id).path && edit.range.contains(copy[id].range))
        };
        if copy.holds(copy[name].parent, copy.focus) || !symbol.mentions.iter().all(|&id| is_gone(id) != (id == name)) {
            return None;
        }
        let acts = |id: NodeId| {
            copy[id].kind == Syntax::Assign
                || matches!(&*copy[id].label, "++" | "--" | "await" | "pop" | "shift" | "splice" | "exec" | "next")
        };
        let has_effect =
            symbol.value.is_some_and(|value| copy[value].kind != Syntax::Function && copy.subtree(value).any(acts));
        if has_effect
            || self.is_named_elsewhere(index)
            || edits.iter().any(|edit| times_named(&edit.text, &symbol.name) > 0)
        {
            return None;
        }
        self.removal(copy[name].parent).filter(|removal| !edits.contains(removal))
    }
}

/// How often a name stands in a text as a whole word.
pub fn times_named(text: &str, name: &str) -> usize {
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let is_whole =
        |&(at, _): &(usize, &str)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
    text.match_indices(name).filter(is_whole).count()
}

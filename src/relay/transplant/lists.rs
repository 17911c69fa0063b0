//! Adds, removes and replaces statements, arguments and other items of lists in the copy.

use super::edit::Edit;
use super::matching::ALIKE;
use super::placement::{Placement, Transplant, order};
use super::style::{Style, indent_at, line_before, line_end, starts_line, takes_semicolon, with_comments};
use super::tree::{NodeId, ROOT, Syntax, span};
use super::writer::CodeWriter;
use crate::syntax::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Beside {
    Before,
    After,
}

impl Transplant<'_> {
    pub fn splice(&self, parent: NodeId, at: usize, old: &[NodeId], new: &[NodeId]) -> Vec<Placement> {
        let is_statement =
            |tree: &super::tree::CodeTree, id: NodeId| tree.is_statement(id) || tree.parent(id).kind == Syntax::Var;
        let list = || self.places(parent).into_iter().find(|&own| self.copy[own].kind == self.before[parent].kind);
        match (old, new) {
            ([], &[new]) if is_statement(self.after, new) => self.add_statement(parent, at, new),
            ([], _) => list().and_then(|list| self.add_items(parent, at, new, list)).into_iter().collect(),
            (&[old], []) => {
                let own = if self.before.is_statement(old) { self.statement_of(old) } else { self.kin.partner(old) };
                let removal = own.filter(|&own| self.kin.likeness(old, own) > ALIKE).and_then(|own| self.removal(own));
                removal.map(|edit| Placement::default().with([edit])).into_iter().collect()
            }
            _ if self.before.is_statement(old[0]) => {
                let mut own: Vec<NodeId> = old.iter().filter_map(|&old| self.statement_of(old)).collect();
                own.sort();
                own.dedup_by(|inner, outer| self.copy.holds(*outer, *inner));
                self.replace_statements(old, new, &own).into_iter().collect()
            }
            _ => {
                let removals = old.iter().map(|&old| self.removal(self.kin.partner(old)?)).collect::<Option<Vec<_>>>();
                let added = list().and_then(|list| self.add_items(parent, at + old.len(), new, list));
                added.zip(removals).map(|(added, removals)| added.with(removals)).into_iter().collect()
            }
        }
    }

    /// The copy's statement that does the work of one of the source.
    pub fn statement_of(&self, old: NodeId) -> Option<NodeId> {
        let copy = self.copy;
        let telling =
            self.before.subtree(old).filter(|&id| !matches!(self.before[id].kind, Syntax::Name | Syntax::Block));
        let mut partners = telling.filter_map(|id| self.kin.partner(id));
        partners.find_map(|own| copy.ancestors(own).find(|&own| copy.is_statement(own)))
    }

    fn add_statement(&self, parent: NodeId, at: usize, new: NodeId) -> Vec<Placement> {
        let (before, copy) = (self.before, self.copy);
        let siblings = &before[parent].children;
        let origin = siblings.get(at).copied().unwrap_or(before[parent].end);
        let block = self.kin.partner(parent).filter(|&own| copy[own].kind == Syntax::Block);
        // A neighbour's work may be done deeper in the copy than where the new statement belongs.
        let level = |own: NodeId| copy.ancestors(own).find(|&outer| Some(copy[outer].parent) == block).unwrap_or(own);
        let neighbour = |&old: &NodeId| {
            self.statement_of(old).filter(|_| before.is_statement(old) || before[old].kind == Syntax::Declarator)
        };
        let previous = siblings[..at].iter().rev().find_map(neighbour);
        let next = siblings[at..].iter().find_map(neighbour);
        let is_function_body = Some(parent) == before.body();
        let start =
            block.or(copy.body().filter(|_| is_function_body)).and_then(|block| copy[block].children.first().copied());
        let start = start
            .filter(|&first| copy[first].kind != Syntax::Effect || copy[copy[first].children[0]].kind != Syntax::Text);
        let is_open =
            |&own: &NodeId| copy[own].kind != Syntax::Return && !next.is_some_and(|next| copy.holds(own, next));

        let mut sites: Vec<(NodeId, Beside)> = Vec::new();
        let choices = [
            (start.filter(|_| at == 0), Beside::Before),
            (previous.map(level).filter(is_open), Beside::After),
            (next.map(level), Beside::Before),
            (next, Beside::Before),
            (previous.filter(is_open), Beside::After),
            (start, Beside::Before),
        ];
        for site in choices.into_iter().filter_map(|(own, side)| Some((own?, side))) {
            let follows = |own: NodeId| {
                site.1 == Beside::Before && copy[own].end == site.0 && copy[own].parent == copy[site.0].parent
            };
            if !sites.iter().any(|&known| known == site || known.1 == Beside::After && follows(known.0)) {
                sites.push(site);
            }
        }
        let ways = sites.into_iter().filter_map(|(own, side)| self.insert_statement(new, own, side, origin));
        ways.take(3).chain(self.guard_inline(new, origin).filter(|_| is_function_body)).collect()
    }

    pub fn insert_statement(&self, new: NodeId, own: NodeId, side: Beside, origin: NodeId) -> Option<Placement> {
        self.insert(Some(new), own, side, origin, |writer| writer.statement(new))
    }

    /// Inserts the statement that `write` makes, of `new` if it comes from the fixed source.
    pub fn insert(
        &self,
        new: Option<NodeId>,
        own: NodeId,
        side: Beside,
        origin: NodeId,
        write: impl FnOnce(&mut CodeWriter) -> Option<String>,
    ) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let (text, range, block) = (copy.source(own), copy[own].range, copy[own].parent);
        if new.is_some_and(|new| after[new].kind == Syntax::Case) != (copy[own].kind == Syntax::Case) {
            return None;
        }
        let mut writer = CodeWriter::new(self, own, origin, new.as_slice());
        writer.placement.follows_site = side == Beside::After;
        let mut edits = self.braces(block, &mut writer);
        let is_on_own_line = !writer.style.is_minified && (copy[block].is_implicit || starts_line(text, range.start));
        writer.style.has_semicolons |= !is_on_own_line;
        let code = write(&mut writer)?;
        let is_set_off = new.is_some_and(|new| {
            let (source, range) = (after.source(new), after[new].range);
            let (above, below) =
                (&source[..with_comments(source, range.start) as usize], &source[range.end as usize..]);
            let gap = match side {
                Beside::Before => &below[..below.len() - below.trim_start().len()],
                Beside::After => &above[above.trim_end().len()..],
            };
            gap.matches('\n').count() > 1
        });
        let joint = match is_on_own_line {
            true => format!("{}{}", writer.style.newline.repeat(1 + usize::from(is_set_off)), writer.indent),
            false => writer.style.space().to_owned(),
        };
        let is_unended = copy.subtree(own).any(|id| takes_semicolon(copy, id) && copy[id].range.end == range.end)
            && !copy.text(own).ends_with(';');
        let (at, code) = match side {
            Beside::Before if copy[block].is_implicit => (range.start, format!("{code}{joint}")),
            Beside::Before => (with_comments(text, range.start), format!("{code}{joint}")),
            Beside::After => match line_end(text, range.end).filter(|_| is_on_own_line && !copy[block].is_implicit) {
                Some(end) => (end, format!("{joint}{code}")),
                None => (range.end, format!("{}{joint}{code}", if is_unended && !is_on_own_line { ";" } else { "" })),
            },
        };
        let order = new.map_or(0, |new| i64::from(after[new].range.start))
            + if side == Beside::Before { order::STATEMENT_BEFORE } else { order::STATEMENT_AFTER };
        edits.push(self.edit(own, span(at, at), code, order));
        if copy[own].is_implicit {
            edits.push(self.edit(own, span(at, at), "return ", order::RETURN));
            if writer.style.has_semicolons {
                edits.push(self.edit(own, span(range.end, range.end), ";", order::SEMICOLON));
            }
        }
        Some(writer.placement.with(edits))
    }

    /// Gives braces to a block that has none, and has the writer indent for it.
    pub fn braces(&self, block: NodeId, writer: &mut CodeWriter) -> Vec<Edit> {
        let copy = self.copy;
        if !copy[block].is_implicit {
            return Vec::new();
        }
        let (text, range, Style { newline, unit, .. }) = (copy.source(block), copy[block].range, &writer.style);
        let head = text[..range.start as usize].trim_end().len() as u32;
        let (gap, end) = (span(head, range.start), span(range.end, range.end));
        if writer.style.is_minified {
            return vec![self.edit(block, gap, "{", order::OPENING), self.edit(block, end, "}", order::CLOSING)];
        }
        let outer = indent_at(text, head).unwrap_or_default();
        let inner = format!("{outer}{unit}");
        let opening = self.edit(block, gap, format!(" {{{newline}{inner}"), order::OPENING);
        let mut edits = vec![opening, self.edit(block, end, format!("{newline}{outer}}}"), order::CLOSING)];
        if !starts_line(text, range.start) {
            edits.extend(self.indent_lines(block, range, unit, order::OPENING));
        }
        writer.indent = inner;
        edits
    }

    /// Indents the lines that start within a stretch of a block, unless they are empty or part of a literal.
    pub fn indent_lines(&self, block: NodeId, range: Range, unit: &str, order: i64) -> Vec<Edit> {
        let (copy, text) = (self.copy, self.copy.source(block));
        let is_quoted =
            |at: u32| copy.subtree(block).any(|id| copy.is_literal(id) && copy[id].range.contains(span(at - 1, at)));
        let lines = text[range.indexes()].match_indices('\n').map(|(at, _)| range.start + at as u32 + 1);
        let shifted = lines.filter(|&at| !is_quoted(at) && !text[at as usize..].starts_with(['\r', '\n']));
        shifted.map(|at| self.edit(block, span(at, at), unit, order)).collect()
    }

    /// An early return, for a copy that is an expression: a condition in front of it.
    fn guard_inline(&self, new: NodeId, origin: NodeId) -> Option<Placement> {
        let (after, copy, own) = (self.after, self.copy, self.copy.focus);
        let &[test, body] = &after[new].children[..] else { return None };
        let &[only] = &after[body].children[..] else { return None };
        if copy.body().is_some() || after[new].kind != Syntax::If || after[only].kind != Syntax::Return {
            return None;
        }
        let mut writer = CodeWriter::new(self, own, origin, &[new]);
        let test = writer.expression(test, 4)?;
        let result = after[only].children.first().map_or(Some("undefined".into()), |&id| writer.expression(id, 2))?;
        let (open, close) = if copy.required_power(own) > 3 { ("(", ")") } else { ("", "") };
        let (range, space, order) =
            (copy[own].range, writer.style.space(), i64::from(after[new].range.start) + order::STATEMENT_BEFORE);
        let head = format!("{open}{test}{space}?{space}{result}{space}:{space}");
        let edits = [(range.start, &*head, order), (range.end, close, -order)];
        Some(writer.placement.with(edits.map(|(at, text, order)| self.edit(own, span(at, at), text, order))))
    }

    pub fn replace_statements(&self, old: &[NodeId], new: &[NodeId], own: &[NodeId]) -> Option<Placement> {
        let (copy, first, last) = (self.copy, *own.first()?, *own.last()?);
        let is_one_run =
            own.windows(2).all(|pair| copy[pair[0]].end == pair[1] && copy[pair[0]].parent == copy[pair[1]].parent);
        if !is_one_run || !copy.is_statement(first) {
            return None;
        }
        let mut writer = CodeWriter::new(self, first, old[0], new);
        writer.holes = self.holes(old, new, own);
        let is_chained = new.len() == 1 && copy[first].kind == Syntax::If && self.after[new[0]].kind == Syntax::If;
        let mut edits = if is_chained { Vec::new() } else { self.braces(copy[first].parent, &mut writer) };
        let joint = writer.line_break();
        let mut statements = new.iter().map(|&new| writer.statement(new)).collect::<Option<Vec<_>>>()?;
        // The copy has its own comments above the place.
        let has_comments = with_comments(copy.source(first), copy[first].range.start) < copy[first].range.start;
        while let Some((_, rest)) =
            statements[0].split_once('\n').filter(|_| has_comments && statements[0].starts_with("//"))
        {
            statements[0] = rest.trim_start().to_owned();
        }
        edits.push(self.edit(first, span(copy[first].range.start, copy[last].range.end), statements.join(&joint), 0));
        Some(writer.placement.with(edits))
    }

    /// Adds arguments, parameters, elements or properties.
    pub fn add_items(&self, parent: NodeId, at: usize, new: &[NodeId], list: NodeId) -> Option<Placement> {
        let (before, copy) = (self.before, self.copy);
        let pairs = self.kin.children(parent, list).1;
        let earlier =
            pairs.iter().filter(|pair| before.position(pair.0) < at).map(|pair| copy.position(pair.1) + 1).max();
        let index = match copy[list].kind {
            Syntax::Array | Syntax::Object if at == before[parent].children.len() => copy[list].children.len(),
            Syntax::Array | Syntax::Object => earlier.unwrap_or(0),
            _ => Some(at).filter(|&at| at == copy[list].children.len() || at < before[parent].children.len())?,
        };
        // "TB" follows "GB". What follows the copy's "Gbps" or "MB" is not for the source to say.
        let item_before = |tree: &super::tree::CodeTree, list: NodeId, index: usize| {
            Some(tree[*tree[list].children.get(index.saturating_sub(1))?].label.clone())
        };
        if copy.is_scale(list) && item_before(before, parent, at) != item_before(copy, list, index) {
            return None;
        }
        let mut writer = CodeWriter::new(self, list, parent, new);
        let items = new.iter().map(|&new| {
            let text = writer.expression(new, 2)?;
            let node = &self.after[new];
            let is_quoted = node.kind == Syntax::Property && text.starts_with(['"', '\'']);
            Some(if is_quoted { writer.style.string(&node.label) + &text[node.mark.len()..] } else { text })
        });
        let items = items.collect::<Option<Vec<_>>>()?;
        let edits = self.insert_items(list, index, &items, self.after[new[0]].range.start.into())?;
        Some(writer.placement.with(edits))
    }

    pub fn insert_items(&self, list: NodeId, index: usize, items: &[String], order: i64) -> Option<Vec<Edit>> {
        let (copy, node, style) = (self.copy, &self.copy[list], Style::at(self.copy, list));
        let (text, heads) = (copy.source(list), usize::from(matches!(node.kind, Syntax::Call | Syntax::Method)));
        let own = &node.children[heads..];
        let broken = own.last().map(|&last| copy[last].outer.start).filter(|&start| starts_line(text, start));
        let joint = match broken.and_then(|start| indent_at(text, start)) {
            Some(indent) => format!(",{}{indent}", style.newline),
            None => format!(",{}", style.space()),
        };
        let (items, index) = (items.join(&joint), index.checked_sub(heads).filter(|&index| index <= own.len())?);
        let (at, code) = match (index.checked_sub(1), own.first()) {
            (Some(previous), _) => (copy[own[previous]].outer.end, format!("{joint}{items}")),
            (None, Some(&first)) => (copy[first].outer.start, format!("{items}{joint}")),
            (None, None) if node.kind == Syntax::Params => (node.range.end, items),
            (None, None) => (Some(node.range.end - 1).filter(|_| copy.text(list).ends_with([')', ']', '}']))?, items),
        };
        Some(
            self.parenthesise(list)
                .into_iter()
                .chain([self.edit(list, span(at, at), code, order + order::ITEM)])
                .collect(),
        )
    }

    /// The parentheses that the lone parameter of an arrow needs once it is more than a name.
    pub fn parenthesise(&self, list: NodeId) -> Vec<Edit> {
        let (node, text) = (&self.copy[list], self.copy.source(list));
        let is_bare = node.kind == Syntax::Params && text[node.range.end as usize..].trim_start().starts_with("=>");
        let marks = [(node.range.start, "(", order::OPENING), (node.range.end, ")", order::CLOSING)];
        marks
            .into_iter()
            .filter(|_| is_bare)
            .map(|(at, mark, order)| self.edit(list, span(at, at), mark, order))
            .collect()
    }

    /// Takes out a statement or an item of a list, with its line if it has one to itself.
    pub fn removal(&self, own: NodeId) -> Option<Edit> {
        let (copy, parent) = (self.copy, self.copy.parent(own));
        let (text, mut range) = (copy.source(own), copy[own].outer);
        if copy[own].parent == ROOT {
            let head = line_before(text, range.start)?.trim_start();
            let ends = usize::from(text[range.end as usize..].starts_with(';')) as u32;
            line_end(text, range.end + ends).filter(|_| matches!(head, "" | "var " | "let " | "const "))?;
            let is_whole = !head.is_empty() || copy[own].label == "function";
            range = span(
                with_comments(text, range.start - Some(head.len() as u32).filter(|_| is_whole)?),
                range.end + ends,
            );
        } else if parent.kind == Syntax::Var && parent.children.len() == 1 {
            return self.removal(copy[own].parent).filter(|_| copy.is_statement(copy[own].parent));
        } else if parent.is_implicit {
            return Some(self.edit(own, range, "{}", 0));
        } else if !copy.is_statement(own) {
            let heads = usize::from(matches!(parent.kind, Syntax::Call | Syntax::Method));
            let is_list =
                heads == 1 || matches!(parent.kind, Syntax::Var | Syntax::Params | Syntax::Array | Syntax::Object);
            let index = Some(copy.position(own)).filter(|&index| is_list && index >= heads)?;
            match parent.children.get(index + 1) {
                Some(&next) => range.end = copy[next].outer.start,
                None if index > heads => range.start = copy[parent.children[index - 1]].outer.end,
                None => {}
            }
            return Some(self.edit(own, range, "", 0));
        }
        if let Some(end) = line_end(text, range.end).filter(|_| starts_line(text, range.start)) {
            let start = range.start as usize - line_before(text, range.start)?.len();
            let mut lines = text[end as usize..].split_inclusive('\n');
            let (newline, below) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
            let above = text[..start].lines().next_back().unwrap_or_default().trim();
            let is_spare = below.trim().is_empty() && (above.is_empty() || above.ends_with('{'));
            range = span(start as u32, end + (newline.len() + if is_spare { below.len() } else { 0 }) as u32);
        }
        Some(self.edit(own, range, "", 0))
    }
}

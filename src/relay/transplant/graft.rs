//! Puts the whole fixed source in place of the copy's body, under the copy's own name and signature, or of an expression.

use super::loose::MOST_PLACES;
use super::matching::ALIKE;
use super::placement::{Approach, Placement, Transplant};
use super::style::indent_at;
use super::tree::{NodeId, Syntax, span};
use super::writer::CodeWriter;

/// An expression may do the source's work in other words, as `.split("T")[0]` does that of `.slice(0, 10)`.
const FAINTLY_ALIKE: f32 = ALIKE / 2.0;
const NEARLY_THE_SAME: f32 = 0.85;

impl Transplant<'_> {
    pub fn graft(&self) -> Option<Placement> {
        debug_assert!(self.approach == Approach::Graft);
        let (after, copy) = (self.after, self.copy);
        let body = after.body().filter(|_| !self.has_own_features(copy.subtree(copy.focus)))?;
        let only_result = after.only_result();
        let Some(own) = copy.body() else {
            return self.fixed_source_at(copy.focus, copy.symbols[(*copy.inputs.first()?)?].mentions.get(..1)?);
        };
        let mut writer = CodeWriter::new(self, own, self.before.focus, &[body]);
        let mut edits = self.complete_parameters(&mut writer)?;
        let (text, range) = (copy.source(own), copy[own].range);
        let head = text[..range.start as usize].trim_end().len() as u32;
        writer.indent = indent_at(text, copy[copy.focus].range.start).unwrap_or_default().into();
        let code = match only_result {
            Some(result) if copy[own].is_implicit => {
                writer.expression(result, if after[result].kind == Syntax::Object { u8::MAX } else { 2 })?
            }
            _ if after[body].is_implicit => {
                let line = format!("{}{}", writer.style.newline, writer.indent);
                writer.indent += &writer.style.unit.clone();
                let statement = writer.statement(after[body].children[0])?;
                match writer.style.is_minified {
                    true => format!("{{{statement}}}"),
                    false => format!("{{{line}{}{statement}{line}}}", writer.style.unit),
                }
            }
            _ => writer.expression(body, 0)?,
        };
        edits.push(match copy[own].is_implicit {
            true => self.edit(own, span(head, range.end), format!("{}{code}", writer.style.space()), 0),
            false => self.edit(own, range, code, 0),
        });
        Some(writer.placement.with(edits))
    }

    /// Like a graft, but the copy keeps the statements with which it checks and prepares its arguments.
    pub fn graft_below_guards(&self) -> Option<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let (body, own, kept) = (after.body()?, copy.body()?, copy.opening());
        let (&first, &last) = (copy[own].children.get(kept.len())?, copy[own].children.last()?);
        if kept.is_empty() || self.has_own_features(first..copy[own].end) {
            return None;
        }
        let is_kept = |new: NodeId| {
            let is_both =
                |&old: &NodeId| self.fix.is_same(old, new) && kept.iter().any(|&it| self.kin.is_same(old, it));
            before.opening().iter().any(is_both)
        };
        let mut writer = CodeWriter::new(self, first, before.focus, &[body]);
        let mut edits = self.complete_parameters(&mut writer)?;
        let written = after[body].children.iter().filter(|&&new| !is_kept(new)).map(|&new| writer.statement(new));
        let code = written.collect::<Option<Vec<_>>>()?.join(&writer.line_break());
        edits.push(self.edit(first, span(copy[first].range.start, copy[last].range.end), code, 0));
        Some(writer.placement.with(edits))
    }

    /// The fixed source for each expression of the copy that may do all the work of the buggy one.
    pub fn graft_expressions(&self) -> Option<Vec<Placement>> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let (body, result) = (before.body()?, before.only_result()?);
        let likeness = |own: NodeId| self.kin.likeness(result, own);
        let is_site = |&own: &NodeId| {
            let is_operation = matches!(copy[own].kind, Syntax::Method | Syntax::Call | Syntax::Index | Syntax::Unary);
            let is_large = 2 * copy.subtree(own).len() > before.subtree(result).len();
            is_operation && !copy.is_assigned_to(own) && own != copy.focus && is_large && likeness(own) > FAINTLY_ALIKE
        };
        let mut sites: Vec<NodeId> = (1..copy.nodes.len()).filter(is_site).collect();
        // A part of a chain may pass for the whole, and leave the rest standing with nothing to do.
        sites.sort_by_key(|&own| (likeness(own) < NEARLY_THE_SAME, own));
        let graft = |own: NodeId| {
            let bound = self.bindings(body, own);
            let argument = |input: &Option<usize>| bound.iter().find(|it| Some(it.0) == *input).map(|it| it.1);
            let arguments = after.inputs.iter().take(before.inputs.len()).map(argument).collect::<Option<Vec<_>>>()?;
            let are_names = arguments.iter().all(|&argument| copy[argument].kind == Syntax::Name);
            // That is for a graft of the body, which is judged more strictly.
            let is_whole = copy.result() == Some(own) && copy.position(copy[own].parent) == copy.opening().len();
            let way = self.fixed_source_at(own, &arguments).filter(|_| !(is_whole && are_names))?;
            // An argument such as `new Date(value)` is code of the copy's own that only this way keeps.
            Some(Placement { is_lossy: are_names, ..way })
        };
        Some(sites.into_iter().filter_map(graft).take(MOST_PLACES).collect())
    }

    /// A parameter or an option that the source lacks is behaviour that no generated input would show to be lost.
    fn has_own_features(&self, mut dropped: std::ops::Range<NodeId>) -> bool {
        let (before, copy) = (self.before, self.copy);
        let is_option = |id: NodeId| {
            copy[id].kind == Syntax::Member
                && copy[id].label != "length"
                && copy[copy[id].children[0]].kind == Syntax::Name
        };
        let is_known = |id: NodeId| before.nodes.iter().any(|node| node.label == copy[id].label);
        let own_inputs = copy.inputs.get(before.inputs.len()..).unwrap_or_default();
        copy.inputs.contains(&None)
            || dropped.any(|id| own_inputs.contains(&copy[id].symbol) || is_option(id) && !is_known(id))
    }

    /// Adds the parameters and the default values that only the source has.
    fn complete_parameters(&self, writer: &mut CodeWriter) -> Option<Vec<super::Edit>> {
        let (after, copy) = (self.after, self.copy);
        let (new, own, mut edits) = (after.params(), copy.params(), Vec::new());
        for (&new, &own) in new.iter().zip(own) {
            let name = if after[new].kind == Syntax::Default { after[new].children[0] } else { new };
            after[name].symbol?;
            let is_optional = copy.source(own)[copy[own].range.end as usize..].starts_with('?');
            if name != new && copy[own].kind == Syntax::Name && !is_optional {
                let (value, end) = (writer.expression(after[new].children[1], 2)?, copy[own].outer.end);
                edits.push(self.edit(own, span(end, end), format!("{0}={0}{value}", writer.style.space()), 0));
                edits.extend(self.parenthesise(copy[own].parent));
            }
        }
        let missing = new.get(own.len()..).unwrap_or_default();
        writer.roots.extend(missing);
        let items = missing.iter().map(|&new| writer.expression(new, 0)).collect::<Option<Vec<_>>>()?;
        if !items.is_empty() {
            edits.extend(self.insert_items(copy[copy.focus].children[0], own.len(), &items, 0)?);
        }
        Some(edits)
    }

    /// An expression becomes the fixed expression, or else a call of the fixed function.
    fn fixed_source_at(&self, own: NodeId, arguments: &[NodeId]) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        if let Some(result) = after.only_result().filter(|_| after.inputs.len() == arguments.len()) {
            let bound = after.inputs.iter().zip(arguments).map(|(input, &argument)| Some(((*input)?, argument)));
            let transplant = Transplant { bound: &bound.collect::<Option<Vec<_>>>()?, ..*self };
            let mut writer = CodeWriter::new(&transplant, own, self.before.focus, &[result]);
            let code = writer.expression(result, copy.required_power(own))?;
            return Some(writer.placement.with([self.edit(own, copy[own].range, self.apart(own, code), 0)]));
        }
        let is_usable = after.name != "default" && after.name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_free = |name: &String| is_usable && copy.module(own).outline.name_id(name).is_none();
        let name = [after.name.clone(), format!("{}2", after.name)].into_iter().find(is_free)?;
        let head =
            if after[after.focus].label.is_empty() { format!("function {name}") } else { format!("const {name} = ") };
        let arguments: Vec<&str> = arguments.iter().map(|&argument| copy.text(argument)).collect();
        let call = self.edit(own, copy[own].range, self.apart(own, format!("{name}({})", arguments.join(", "))), 0);
        Some(self.declare(after.focus, Some(&head)).filter(|_| copy[own].file == copy[copy.focus].file)?.with([call]))
    }
}

//! Puts the whole fixed body in place of the copy's, under the copy's own name and signature.

use super::placement::{Approach, Placement, Transplant};
use super::style::indent_at;
use super::tree::{NodeId, Syntax, span};
use super::writer::CodeWriter;

impl Transplant<'_> {
    pub fn graft(&self) -> Option<Placement> {
        debug_assert!(self.approach == Approach::Graft);
        let (after, copy) = (self.after, self.copy);
        let body = after.body().filter(|_| !self.has_own_features())?;
        let only_result = match after[body].children[..] {
            [only] if after[only].kind == Syntax::Return => after[only].children.first().copied(),
            _ => None,
        };
        let Some(own) = copy.body() else { return self.graft_inline(only_result) };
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

    /// A parameter or an option that the source lacks is behaviour that no generated input would show to be lost.
    fn has_own_features(&self) -> bool {
        let (before, copy) = (self.before, self.copy);
        let is_option = |id: NodeId| {
            copy[id].kind == Syntax::Member
                && copy[id].label != "length"
                && copy[copy[id].children[0]].kind == Syntax::Name
        };
        let is_known = |id: NodeId| before.nodes.iter().any(|node| node.label == copy[id].label);
        copy.inputs.len() > before.inputs.len()
            || copy.inputs.contains(&None)
            || copy.subtree(copy.focus).any(|id| is_option(id) && !is_known(id))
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

    /// Inline code becomes the fixed expression, or else a call of the fixed function.
    fn graft_inline(&self, only_result: Option<NodeId>) -> Option<Placement> {
        let (after, copy, own) = (self.after, self.copy, self.copy.focus);
        if let Some(result) = only_result.filter(|_| after.inputs.len() == 1) {
            let mut writer = CodeWriter::new(self, own, self.before.focus, &[result]);
            let code = writer.expression(result, copy.required_power(own))?;
            return Some(writer.placement.with([self.edit(own, copy[own].range, code, 0)]));
        }
        let input = &copy.symbols[(*copy.inputs.first()?)?].name;
        let is_usable = after.name != "default" && after.name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let name = Some(&after.name).filter(|name| is_usable && copy.module(own).outline.name_id(name).is_none())?;
        let head =
            if after[after.focus].label.is_empty() { format!("function {name}") } else { format!("const {name} = ") };
        let call = self.edit(own, copy[own].range, format!("{name}({input})"), 0);
        Some(self.declare(after.focus, Some(&head))?.with([call]))
    }
}

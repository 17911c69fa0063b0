//! Writes the edits that templates are made of: text around an expression, and a statement before another.

use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, Syntax, TIGHTEST, operator_power, span};
use crate::relay::transplant::writer::{CORE, CodeWriter};
use crate::syntax::Range;

/// The power that an argument needs, that which `a ? b : c` has, and that which a receiver needs.
pub const ARGUMENT: u8 = 2;
pub const CONDITIONAL: u8 = 3;
pub const RECEIVER: u8 = 18;

/// What is put around a larger expression lies outside what is put around a smaller one, whatever their layers.
const LAYERS: i64 = 1 << 12;
const MIDDLE_ORDER: i64 = 1 << 31;

/// Code with a hole for one expression.
#[derive(Clone)]
pub struct Envelope {
    pub head: String,
    pub tail: String,
    /// How tightly what goes in the hole must hold together, and how tightly the whole does.
    pub needs: u8,
    pub power: u8,
    /// Of two around one expression, the higher is outside.
    pub layer: usize,
    /// The helpers that it calls.
    pub placement: Placement,
}

impl Envelope {
    pub fn new(head: impl Into<String>, tail: impl Into<String>, needs: u8, power: u8) -> Envelope {
        Envelope { head: head.into(), tail: tail.into(), needs, power, layer: 0, placement: Placement::default() }
    }

    pub fn call(head: impl Into<String>, tail: impl Into<String>) -> Envelope {
        Envelope::new(head, tail, ARGUMENT, TIGHTEST)
    }

    /// An operator and its second operand after the hole.
    pub fn operation(operator: &str, operand: &str) -> Envelope {
        Envelope::new("", format!(" {operator} {operand}"), operator_power(operator), operator_power(operator))
    }

    pub fn around(&self, code: &str, power: u8) -> String {
        format!("{}{}{}", self.head, enclosed(code, power < self.needs), self.tail)
    }
}

pub fn enclosed(code: &str, is_needed: bool) -> String {
    if is_needed { format!("({code})") } else { code.into() }
}

impl Transplant<'_> {
    /// The fixed source's code from `outer` down to `core`, as it is written at a place of the copy.
    pub fn envelope(&self, outer: NodeId, core: NodeId, site: NodeId) -> Option<Envelope> {
        let after = self.after;
        let mut writer = CodeWriter::new(self, site, self.before.focus, &[outer]);
        writer.core = Some(core);
        let text = writer.expression(outer, 0)?;
        let (mut head, mut tail) = text.split_once(CORE)?;
        let mut needs = after.required_power(core);
        let bare = head.strip_suffix('(').zip(tail.strip_prefix(')'));
        if let Some(bare) = bare.filter(|_| after[core].outer.start < after[core].range.start) {
            ((head, tail), needs) = (bare, after.slot_power(core));
        }
        if after.parent(core).label == "..." {
            // `[...a || b]` parses, but is hard to read.
            needs = RECEIVER;
        }
        let layer = after.nodes.iter().filter(|node| node.range.end < after[outer].range.end).count();
        let tail = self.continued(site, tail, &writer.style);
        Some(Envelope { layer, placement: writer.placement, ..Envelope::new(head, tail, needs, after.power(outer)) })
    }

    /// One more call after an expression, on a line of its own if the copy's chain is written so.
    pub fn chained(&self, site: NodeId, call: &str) -> Envelope {
        Envelope::new("", self.continued(site, call, &Style::at(self.copy, site)), RECEIVER, TIGHTEST)
    }

    /// Whether an expression can be put into an envelope where it stands.
    pub fn can_surround(&self, site: NodeId) -> bool {
        self.is_plain_value(site) && self.optional_link(site).is_none()
    }

    /// Where the `?.` starts that follows an expression.
    fn optional_link(&self, site: NodeId) -> Option<u32> {
        let text = self.copy.source(site);
        let rest = text[self.copy[site].outer.end as usize..].trim_start();
        rest.starts_with("?.").then(|| (text.len() - rest.len()) as u32)
    }

    /// Like [`Transplant::surround`]. A value that may be missing gets further calls only, after its `?.`.
    pub fn surround_or_chain(&self, site: NodeId, envelope: &Envelope) -> Option<Placement> {
        let Some(link) = self.optional_link(site) else { return self.surround_all(&[site], envelope) };
        let (calls, gap) = (envelope.tail.trim_start(), span(self.copy[site].outer.end, link));
        let is_named = matches!(self.copy.parent(site).kind, Syntax::Method | Syntax::Member);
        let text = format!("{calls}{}", &self.copy.source(site)[gap.indexes()]);
        let way = envelope.placement.clone().and(self.put(site, span(link + 1, link + 1), text));
        (envelope.head.is_empty() && calls.starts_with('.') && is_named).then_some(way)
    }

    /// Whether an expression is only read: it is not called, assigned to, or part of a pattern.
    pub fn is_plain_value(&self, site: NodeId) -> bool {
        let (copy, node) = (self.copy, &self.copy[site]);
        let is_callee = copy.parent(site).kind == Syntax::Call && copy.position(site) == 0;
        let is_value = copy.is_expression(site)
            && node.kind != Syntax::Function
            && !node.is_implicit
            && !copy.is_made_up_text(site);
        let is_in_parameters = copy.ancestors(site).any(|id| copy[id].kind == Syntax::Params);
        let is_pattern = matches!(node.kind, Syntax::Array | Syntax::Object | Syntax::Default)
            && copy.subtree(site).any(|id| copy[id].is_target);
        is_value && !is_in_parameters && !is_pattern && !is_callee && !copy.is_assigned_to(site)
    }

    pub fn surround(&self, site: NodeId, envelope: &Envelope) -> Placement {
        let (copy, node) = (self.copy, &self.copy[site]);
        let written = &copy.source(site)[node.outer.indexes()];
        let (has_type, is_parenthesised) = (copy.has_type(site), copy.is_parenthesised(site));
        let is_loose = copy.power(site) < envelope.needs;
        // What stays, what it takes the place of, whether it needs parentheses, and the power of that place.
        let (kept, whole, is_loose, power) = if has_type {
            let is_cast = !is_parenthesised && !written.ends_with('!');
            (node.outer, node.outer, is_cast && envelope.needs > ARGUMENT, copy.slot_power(site))
        } else if is_parenthesised && is_loose {
            (node.outer, node.outer, false, copy.slot_power(site))
        } else if is_parenthesised && !written.contains(['\n', '{']) && envelope.power >= copy.slot_power(site) {
            (node.range, node.outer, false, 0)
        } else {
            (node.range, node.range, is_loose, copy.required_power(site))
        };
        let parentheses = |is_needed: bool| if is_needed { ("(", ")") } else { ("", "") };
        let (inner, outer) = (parentheses(is_loose), parentheses(envelope.power < power));
        let head = self.apart(site, format!("{}{}{}", outer.0, envelope.head, inner.0));
        let tail = format!("{}{}{}", inner.1, envelope.tail, outer.1);
        let depth = node.range.len() as i64 * LAYERS + (envelope.layer as i64).min(LAYERS - 1);
        envelope.placement.clone().with([
            self.edit(site, span(whole.start, kept.start), head, MIDDLE_ORDER - depth),
            self.edit(site, span(kept.end, whole.end), tail, depth),
        ])
    }

    /// Takes away a call, and leaves its argument.
    pub fn unwrap(&self, call: NodeId, argument: NodeId) -> Placement {
        let copy = self.copy;
        let needs_no_parentheses = !copy.has_type(call) && copy.power(argument) >= copy.slot_power(call);
        let whole = if needs_no_parentheses { copy[call].outer } else { copy[call].range };
        let kept = if copy.has_type(argument) { copy[argument].outer } else { copy[argument].range };
        let (open, close) = if copy.power(argument) < copy.required_power(call) { ("(", ")") } else { ("", "") };
        self.put(call, span(whole.start, kept.start), open).and(self.put(call, span(kept.end, whole.end), close))
    }

    pub fn put(&self, site: NodeId, range: Range, text: impl Into<String>) -> Placement {
        Placement::default().with([self.edit(site, range, text, 0)])
    }

    /// Puts in a statement that is given without its semicolon.
    pub fn put_statement(&self, code: &str, neighbour: NodeId, side: Beside) -> Option<Placement> {
        self.insert(None, neighbour, side, self.before.focus, |writer| Some(ended(code, &writer.style)))
    }

    pub fn declare_constant(&self, name: &str, value: &str, statement: NodeId) -> Option<Placement> {
        let keyword = if Style::at(self.copy, statement).is_modern { "const" } else { "var" };
        self.put_statement(&format!("{keyword} {name} = {value}"), statement, Beside::Before)
    }

    /// Puts in an `if` with one statement, with braces if that is the copy's habit.
    pub fn put_if(&self, test: &str, code: &str, neighbour: NodeId, side: Beside) -> Option<Placement> {
        self.insert(None, neighbour, side, self.before.focus, |writer| {
            let (line, style) = (writer.line_break(), &writer.style);
            Some(match style.omits_braces {
                Some(false) if !style.is_minified => {
                    format!("if ({test}) {{{line}{}{}{line}}}", style.unit, ended(code, style))
                }
                _ => format!("if ({test}) {}", ended(code, style)),
            })
        })
    }

    /// An expression of the copy, to be written where it needs this power.
    pub fn operand(&self, id: NodeId, power: u8) -> String {
        enclosed(self.copy.text(id), self.copy.power(id) < power)
    }
}

fn ended(statement: &str, style: &Style) -> String {
    format!("{statement}{}", if style.has_semicolons { ";" } else { "" })
}

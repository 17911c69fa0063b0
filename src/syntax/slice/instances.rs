//! A closure's variables come from a call of its factory, and an instance's from a call of its constructor.
//! Only calls that the code really makes are used.

use super::Reach;
use super::cut::{Cutter, SuppliedAs};
use crate::syntax::locate::literal_calls_from_importers;
use crate::syntax::outline::{BindingKind, Form, Id, NONE, ROOT, Range, Reference, Timing, Usage, flags};

const MOST_INSTANCES: usize = 8;

#[derive(Clone)]
pub(super) enum Arguments {
    /// Entries of the outline's `arguments`.
    Here(Range),
    /// Literals from a call in another file.
    Literal(String),
}

impl Cutter<'_> {
    /// Supplies a parameter of a function around the focus. Returns whether there is a call to take it from.
    pub(super) fn need_argument(&mut self, binding: Id, param: Id) -> bool {
        let outline = self.outline;
        let id = outline.scope(outline.binding(binding).scope).function;
        let function = outline.function(id);
        let index = (param - function.params.start) as usize;
        let is_filled = || {
            outline.changes(binding).any(|usage| usage.writes() && usage.depth == 1 && usage.scope == function.scope)
        };
        let is_chosen = match function.timing {
            _ if function.form == Form::Constructor => false,
            Timing::Invoked(arguments) => {
                // `(function (exports) {…})(this.name = {})` hands in an object to fill, by way of the host.
                let argument = outline.arguments[arguments.indexes()].get(index).copied().unwrap_or_default();
                if is_filled() && outline.references_in(argument).next().is_some() {
                    return false;
                }
                if !self.cut.arguments.iter().any(|(function, _)| *function == id) {
                    self.cut.arguments.push((id, Arguments::Here(arguments)));
                }
                true
            }
            Timing::Later => self.choose_arguments(id, outline.reference_at(function.holder), Some(index)),
            _ => false,
        };
        if !is_chosen {
            return false;
        }
        self.supply(binding, SuppliedAs::Argument(param));
        self.follow(outline.params[param as usize].range);
        if let Some(&(_, Arguments::Here(arguments))) = self.cut.arguments.iter().find(|(function, _)| *function == id)
        {
            let taken = if outline.params[param as usize].is_rest { usize::MAX } else { 1 };
            outline.arguments[arguments.indexes()]
                .iter()
                .skip(index)
                .take(taken)
                .for_each(|&argument| self.follow(argument));
        }
        true
    }

    /// Picks a call of a function, for one parameter's sake or to construct with all. Returns whether there is one.
    pub(super) fn choose_arguments(&mut self, id: Id, holder: Option<&Reference>, param: Option<usize>) -> bool {
        if self.cut.arguments.iter().any(|(function, _)| *function == id) {
            return true;
        }
        let (outline, function) = (self.outline, self.outline.function(id));
        let mut calls = holder.map(|holder| self.calls_of(holder, function.range, param)).unwrap_or_default();
        let is_first_choice = self.cut.instance.is_none();
        if calls.is_empty() && is_first_choice && matches!(self.budget.reach, Reach::Full | Reach::Module) {
            let foreign = match &self.cut.wanted_instance {
                Some(wanted) => Some(vec![wanted.clone()]),
                None => holder.and_then(|holder| literal_calls_from_importers(self.project, &self.cut.module, holder)),
            };
            self.cut.searched_project |= foreign.is_some();
            calls.extend(foreign.into_iter().flatten().map(|text| (text.clone(), Arguments::Literal(text))));
        }
        if calls.is_empty() && outline.params_of(function).iter().all(|param| param.is_optional) {
            calls.push((String::new(), Arguments::Here(Range::default())));
        }
        let wanted = self.cut.wanted_instance.as_ref().filter(|_| is_first_choice);
        let chosen = wanted.and_then(|wanted| calls.iter().find(|(text, _)| text == wanted)).or(calls.first());
        let Some((text, arguments)) = chosen.cloned() else { return false };
        if is_first_choice {
            self.cut.instance = Some(text);
            self.cut.instances = calls.into_iter().map(|(text, _)| text).take(MOST_INSTANCES).collect();
        }
        if let (Arguments::Here(arguments), None) = (&arguments, param) {
            outline.arguments[arguments.indexes()].iter().for_each(|&argument| self.follow(argument));
        }
        self.cut.arguments.push((id, arguments));
        true
    }

    /// The distinct calls of a name whose arguments, or the one for `param`, can be evaluated outside `function`.
    fn calls_of(&self, holder: &Reference, function: Range, param: Option<usize>) -> Vec<(String, Arguments)> {
        let outline = self.outline;
        let is_constant = |reference: &Reference| {
            let binding = outline.binding(reference.binding);
            let is_declared =
                matches!(binding.kind, BindingKind::Var | BindingKind::Lexical | BindingKind::Function(_));
            binding.home.contains(function)
                && binding.home != function
                && (is_declared || binding.scope == ROOT && !reference.has(flags::BOUND))
        };
        let mut calls: Vec<(String, Arguments)> = Vec::new();
        for usage in outline.uses(holder.binding).filter(|usage| matches!(usage.usage, Usage::Call | Usage::New)) {
            let is_same_name =
                usage.depth == holder.depth && (usage.depth == 0 || usage.last == holder.last && usage.last != NONE);
            let Some(call) = is_same_name.then(|| outline.call_at(usage.range.start)).flatten() else { continue };
            let arguments = &outline.arguments[call.arguments.indexes()];
            let mut needed = arguments.iter().skip(param.unwrap_or(0)).take(param.map_or(usize::MAX, |_| 1));
            if function.contains(call.range)
                || !needed.all(|&argument| outline.free_references(argument).all(is_constant))
            {
                continue;
            }
            let text = arguments_text(self.text, arguments);
            if text.len() < 2048 && calls.len() < 64 && calls.iter().all(|(other, _)| *other != text) {
                calls.push((text, Arguments::Here(call.arguments)));
            }
        }
        calls
    }
}

pub(crate) fn arguments_text(text: &str, arguments: &[Range]) -> String {
    arguments.iter().map(|argument| &text[argument.indexes()]).collect::<Vec<_>>().join(", ")
}

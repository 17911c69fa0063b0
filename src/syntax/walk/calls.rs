//! Calls: when their callbacks run, what they do to their arguments, and which of them a slice can repeat.

use super::super::globals::is_iterating_method;
use super::super::outline::CallSite;
use super::*;

impl<'a> Walker<'a> {
    pub(super) fn call(&mut self, call: &Expression<'a>, place: Surroundings, flags: u8) -> Option<usize> {
        if let Some(reference) = self.require(call) {
            return Some(reference);
        }
        let (mut callee, mut args) = as_call(call)?;
        let method = as_method(callee);
        // `(0, module.function)(…)` is how compilers call an import.
        if let Expression::SequenceExpression(sequence) = bare(callee)
            && let [first, last] = &sequence.expressions[..]
            && first.is_literal()
        {
            callee = last;
        }
        if let (Some((function, "call")), [receiver, rest @ ..]) = (method, args)
            && bare(function).is_function()
        {
            self.visit_argument(receiver);
            (callee, args) = (function, rest);
        }
        let mut timing = Timing::Later;
        if bare(callee).is_function() {
            let arguments = self.note_arguments_of(args);
            self.expression(callee, Surroundings { timing: Timing::Invoked(arguments), ..NOWHERE });
        } else if let Some(reference) = self.expression(callee, NOWHERE) {
            self.mark(reference, Usage::Call, flags);
            self.note_call(reference, call, args);
            timing = Timing::Passed(self.out.references[reference].range.start);
        }
        let name = method.map_or("", |(_, name)| name);
        self.method_calls += u32::from(method.is_some());
        if is_iterating_method(name) {
            timing = Timing::Iterating;
        }
        for (index, argument) in args.iter().map(value_of).enumerate() {
            // `const slug = useCallback(text => …)` names the callback.
            let is_named = index == 0 && timing != Timing::Iterating && bare(argument).is_function();
            let label = if is_named { place.label } else { NONE };
            let reference = self.value(argument, Surroundings { label, timing, ..NOWHERE });
            self.guard(reference.filter(|_| method.is_some()));
            let Some(reference) = reference.filter(|_| index == 0) else { continue };
            let key = args.get(1).map(value_of).and_then(string_of);
            if let ("defineProperty", Some(key)) = (name, key) {
                let key = self.name(key);
                self.extend_chain(reference, key, self.out.references[reference].chain_end);
                self.mark(reference, Usage::Write, 0);
            } else if let Some(doubt) = change_to_first_argument(method, flags) {
                self.mark(reference, Usage::Argument, doubt);
            }
        }
        self.token(SyntaxToken::Call);
        None
    }

    pub(super) fn note_call(&mut self, callee: usize, call: &Expression, args: &[Argument]) {
        if args.iter().all(|argument| argument.as_expression().is_some_and(is_repeatable)) {
            let arguments = self.note_arguments_of(args);
            let callee = self.out.references[callee].range.start;
            self.out.calls.push(CallSite { callee, range: range_of(call), arguments });
        }
    }

    fn note_arguments_of(&mut self, args: &[Argument]) -> Range {
        let start = self.out.arguments.len() as u32;
        self.out.arguments.extend(args.iter().map(range_of));
        Range { start, end: self.out.arguments.len() as u32 }
    }
}

/// No flag if the call surely changes its first argument, and `DISCARDED` if it only may.
fn change_to_first_argument(method: Option<(&Expression, &str)>, flags: u8) -> Option<u8> {
    match method.and_then(|(object, name)| Some((name_of(object)?, name))) {
        Some(("Object", "assign" | "defineProperty" | "defineProperties" | "setPrototypeOf" | "freeze")) => Some(0),
        Some(("Object" | "console", _)) => None,
        _ => Some(flags & flags::DISCARDED).filter(|&doubt| doubt != 0),
    }
}

fn is_repeatable(argument: &Expression) -> bool {
    !matches!(
        bare(argument),
        Expression::CallExpression(_)
            | Expression::ImportExpression(_)
            | Expression::AwaitExpression(_)
            | Expression::YieldExpression(_)
            | Expression::ThisExpression(_)
            | Expression::AssignmentExpression(_)
            | Expression::UpdateExpression(_)
    )
}

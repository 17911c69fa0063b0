//! A function that changes its argument on purpose behaves just like one that does so by mistake. Its callers tell.

use super::generate::words_of;
use super::{Case, Judgement};
use crate::engine::Effect;
use crate::syntax::outline::{BindingKind, NONE, Reference, Usage, flags};
use crate::syntax::{Candidate, Module, Positions, Project, Target};

/// Whether a regression forbids a change to the arguments.
fn is_about_arguments(case: &Case) -> bool {
    !case.is_control() && case.forbidden().any(|effect| effect == Effect::Arguments)
}

/// Why a copy is not reported, if all that it does wrong is to change its arguments, and it means to.
pub fn is_meant(candidate: &Candidate, judgement: &Judgement) -> Option<String> {
    let mut failed = judgement.cases.iter().filter(|result| !result.passed);
    if !judgement.is_same_bug() || !failed.all(|result| is_about_arguments(&result.case)) {
        return None;
    }
    if let Target::Inline(_) = candidate.target {
        let own = may_mean_it(candidate)
            .then(|| "it changes a value in place, perhaps on purpose: it is local, or the result is unused".into());
        return own.or_else(|| is_meant(&Candidate::around(&candidate.module, candidate.range())?, judgement));
    }
    let is_named_so = words_of(&candidate.name()).windows(2).any(|words| words == ["in", "place"]);
    let caller = discarding_call(candidate, &candidate.module)
        .map(|place| format!("that seems intended: the call at {place} ignores its result"));
    let sign = caller.or(is_named_so.then(|| "that seems intended: its name says \"in place\"".into()))?;
    Some(format!("it changes its argument, and {sign}"))
}

/// Whether inline code is a statement such as `list.sort();`, or works on a variable of the function around it.
fn may_mean_it(inline: &Candidate) -> bool {
    let outline = &inline.module.outline;
    let is_statement = |part| outline.references_in(part).any(|it| it.usage == Usage::Call && it.has(flags::DISCARDED));
    let mut inputs = inline.reading().into_iter().flat_map(|reading| reading.inputs);
    let is_local =
        |input: &Reference| matches!(outline.binding(input.binding).kind, BindingKind::Lexical | BindingKind::Var);
    inline.parts().into_iter().any(is_statement)
        || inputs.any(|it| !it.text.contains('.') && outline.reference_at(it.places[0].start).is_some_and(is_local))
}

/// A doubt about an edit that stops such a change, if a caller in another file relies on it.
pub fn relying_caller(project: &Project, candidate: &Candidate, cases: &[Case]) -> Option<String> {
    if !cases.iter().any(is_about_arguments) {
        return None;
    }
    let around = Candidate::around(&candidate.module, candidate.range())
        .filter(|_| matches!(candidate.target, Target::Inline(_)));
    let candidate = around.as_ref().unwrap_or(candidate);
    let mut importers = project.importers_of(&candidate.module.path).into_iter();
    let place = importers.find_map(|path| discarding_call(candidate, &*project.module(path).ok()?))?;
    Some(format!("{place} ignores its result, and so relies on the change to the argument"))
}

/// The place of a call by its name whose result is not used.
fn discarding_call(candidate: &Candidate, module: &Module) -> Option<String> {
    let (outline, name) = (&module.outline, candidate.name());
    let is_member = name.contains('.');
    let name = outline.name_id(name.rsplit('.').next()?).filter(|_| matches!(candidate.target, Target::Function(_)))?;
    let is_it = |call: &&Reference| {
        let Some(binding) = outline.bindings.get(call.binding as usize) else { return false };
        // `list.sort()` is no call of a function that is named `sort`.
        let may_hold_it = is_member || matches!(binding.kind, BindingKind::Import(_));
        let callee = if call.depth == 0 {
            binding.name
        } else if may_hold_it {
            call.last
        } else {
            NONE
        };
        let is_recursive = module.path == candidate.module.path && candidate.range().contains(call.range);
        call.usage == Usage::Call && call.has(flags::DISCARDED) && callee == name && !is_recursive
    };
    let call = outline.references.iter().find(is_it)?;
    Some(format!("{}:{}", module.path, Positions::new(&module.text).of(call.range.start).line))
}

//! Finds a function again after an edit has moved, renamed or reshaped it.
//!
//! The heir is what the function's users now get: what its export or its name leads to, and failing those, what
//! stands in its place. A fixed look-alike beside the old code, or one that nothing calls any more, is no heir.

mod align;
mod inline;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::syntax::outline::Range;
use crate::syntax::{Candidate, Module, Project, Reach, Reading, Selector, Slice, Target};
use align::Alignment;

/// `old` is in `before`. An error is a sentence on why `after` has no heir of it.
pub fn follow(before: &Project, old: &Candidate, after: &Project) -> Result<Candidate> {
    let module = after.module(&old.module.path)?;
    if module.text == old.module.text || old.export().is_some() {
        return Ok(Candidate { module, ..old.clone() });
    }
    let heir = match by_name(before, old, after)? {
        Some(heir) => heir,
        None => by_place(old, &module).context("the function is gone")?,
    };
    let slice = heir.slice(after, Reach::Full).ok();
    check_users(old, &module, &heir)?;
    check_leftovers(old, &module, &heir, slice.as_ref())?;
    if matches!(heir.target, Target::Inline(_)) {
        return Ok(heir);
    }
    let instance = instance(before, old, slice.as_ref());
    Ok(Candidate { instance, ..heir })
}

fn is_same(a: &Candidate, b: &Candidate) -> bool {
    a.module.path == b.module.path && a.target == b.target
}

fn by_name(before: &Project, old: &Candidate, after: &Project) -> Result<Option<Candidate>> {
    if !matches!(old.target, Target::Function(_)) {
        return Ok(None);
    }
    let (module, own) = (&old.module, old.name());
    let (outline, dotted) = (&module.outline, module.dotted_name(&old.target));
    let find = |project: &Project, name: &str| project.locate(&module.path, &Selector::Name(name.into())).ok();
    let led_to_old = |name: &&str| !name.is_empty() && find(before, name).is_some_and(|found| is_same(&found, old));

    let is_ours = |binding| [&*own, &*dotted].contains(&outline.name(outline.binding(binding).name));
    let esm = outline.exports.iter().filter(|(_, binding)| is_ours(*binding)).map(|(name, _)| &**name);
    let is_commonjs = |name: &&str| {
        let value = module.range(&Target::Export(name.to_string()));
        value == old.range() || words_of(&module.text[value.indexes()]).any(|word| word == *name) && *name != "default"
    };
    let commonjs = [&*dotted].into_iter().filter(|_| !outline.is_esm && !module.is_generated()).filter(is_commonjs);
    let mut heir: Option<Candidate> = None;
    for name in esm.chain(commonjs).chain(["default"]).filter(led_to_old) {
        let found = find(after, name).with_context(|| format!("the export `{name}` is gone"))?;
        ensure!(
            heir.as_ref().is_none_or(|heir| is_same(heir, &found)),
            "the names that exported it now refer to different functions"
        );
        heir = Some(found);
    }
    let private = || [&*dotted, &*own].into_iter().filter(led_to_old).find_map(|name| find(after, name));
    Ok(heir.or_else(|| private().filter(|found| found.export().is_none())))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$')
}

/// The functions, or the inline expressions, as `like` is.
fn peers(module: &Module, like: &Target) -> Vec<(Target, Range)> {
    let targets: Vec<Target> = match like {
        Target::Inline(_) => module.inlines().collect(),
        _ => module.functions_and_classes().collect(),
    };
    targets.into_iter().map(|target| (target.clone(), module.range(&target))).collect()
}

pub(super) fn by_place(old: &Candidate, module: &Arc<Module>) -> Option<Candidate> {
    let ((old_part, new_part), range) = (surroundings(old, module), old.range());
    let alignment = Alignment::of(&old.module.text, old_part, &module.text, new_part);
    let place = alignment.place_of(range);
    if let Some(reading) = old.reading() {
        return inline::heir(old, &reading, module, &alignment).or_else(|| moved_to_helper(module, place, &reading));
    }
    let depth = |peers: &[(Target, Range)], of: Range| peers.iter().filter(|(_, other)| other.contains(of)).count();
    let old_depth = depth(&peers(&old.module, &old.target), range);
    let mut near = peers(module, &old.target);
    near.retain(|(_, other)| other.start < place.end && place.start < other.end);
    // Depth tells it from the code around it, and from a part of it that the edit has wrapped.
    let level = near.iter().filter(|(_, other)| depth(&near, *other) == old_depth);
    let owners = |module: &Module, of: Range| {
        module.outline.functions.iter().filter(|function| function.range.contains(of) && function.range != of).count()
    };
    let level = level.filter(|(_, other)| owners(module, *other) == owners(&old.module, range));
    let fits = |other: Range| place.contains(other) || alignment.shared(range, other) * 2 >= other.len() as u32;
    let named = |target: &Target| module.name(target) == old.name();
    let best = level
        .filter(|(target, other)| fits(*other) || named(target))
        .max_by_key(|(target, other)| (named(target), alignment.shared(range, *other), other.len()));
    best.map(|(target, _)| Candidate::new(module, target.clone()))
}

/// The closest function around it whose name is unique before and after the edit, else the file. Aligning only
/// that keeps a look-alike elsewhere from passing as the same code.
fn surroundings(old: &Candidate, module: &Module) -> (Range, Range) {
    let only = |module: &Module, name: &str| only_named(module, name).map(|target| module.range(&target));
    let is_around = |target: &Target| *target != old.target && old.module.range(target).contains(old.range());
    let names: Vec<String> = old.module.functions().filter(is_around).map(|target| old.module.name(&target)).collect();
    let mut closest_first = names.iter().rev().filter(|name| !name.starts_with('('));
    let whole = |module: &Module| Range { start: 0, end: module.text.len() as u32 };
    let found = closest_first.find_map(|name| only(&old.module, name).zip(only(module, name)));
    found.unwrap_or((whole(&old.module), whole(module)))
}

/// Inline code may have become the call of one function, which then has its work.
fn moved_to_helper(module: &Arc<Module>, place: Range, old: &Reading) -> Option<Candidate> {
    let outline = &module.outline;
    let call = outline.calls.iter().find(|call| call.range == trimmed(&module.text, place))?;
    let callee = outline.reference_at(call.callee).filter(|callee| callee.is_whole())?;
    let name = outline.name(outline.binding(callee.binding).name);
    let only = only_named(module, name).filter(|_| call.arguments.len() == old.inputs.len())?;
    Some(Candidate::new(module, only))
}

fn only_named(module: &Module, name: &str) -> Option<Target> {
    let mut named = module.functions().filter(|target| module.name(target) == name);
    named.next().filter(|_| named.next().is_none())
}

fn trimmed(text: &str, range: Range) -> Range {
    let part = text.get(range.indexes()).unwrap_or_default();
    let start = range.start + (part.len() - part.trim_start().len()) as u32;
    Range { start, end: start + part.trim().len() as u32 }
}

/// How often code outside the function mentions the variable that holds it; `None` if no variable does.
fn mentions(candidate: &Candidate) -> Option<usize> {
    let Target::Function(id) = candidate.target else { return None };
    let outline = &candidate.module.outline;
    let function = outline.function(id);
    let holder = outline.reference_at(function.holder).filter(|holder| holder.is_whole())?;
    let outside = outline.references.iter().filter(|reference| {
        reference.binding == holder.binding
            && reference.range != holder.range
            && !function.range.contains(reference.range)
    });
    Some(outside.count() + outline.exports.iter().filter(|(_, binding)| *binding == holder.binding).count())
}

fn check_users(old: &Candidate, module: &Module, heir: &Candidate) -> Result<()> {
    let name = old.name();
    if module.outline.global(&name).is_some() && old.module.outline.global(&name).is_none() {
        bail!("`{name}` is still used, but no longer defined");
    }
    if mentions(heir) == Some(0) && mentions(old) != Some(0) {
        bail!("nothing uses `{}` any more", heir.name());
    }
    Ok(())
}

/// The old code may stay only as the heir itself, as its helper, or as a twin that was there before.
fn check_leftovers(old: &Candidate, module: &Arc<Module>, heir: &Candidate, slice: Option<&Slice>) -> Result<()> {
    let body = |module: &Module, range: Range| -> String {
        let text = &module.text[range.indexes()];
        let is_named = matches!(old.target, Target::Function(_)) && !text.starts_with('(');
        text[text.find('(').filter(|_| is_named).unwrap_or_default()..].split_whitespace().collect()
    };
    let (old_body, old_tokens) = (body(&old.module, old.range()), old.module.tokens(&old.target).len());
    let alike = |module: &Module| {
        let mut peers = peers(module, &old.target);
        peers.retain(|(target, range)| {
            module.tokens(target).len().abs_diff(old_tokens) < 3 && body(module, *range) == old_body
        });
        peers
    };
    let mut left = alike(module);
    left.retain(|(_, range)| {
        let mut pieces = slice.iter().flat_map(|slice| &slice.pieces);
        let is_helper = pieces.any(|piece| piece.file == module.path && piece.range.contains(*range));
        !(is_helper || heir.module.path == module.path && heir.range().contains(*range))
    });
    if left.len() >= alike(&old.module).len().max(1) {
        bail!("the old code is still there, at {}", Candidate::new(module, left[0].0.clone()).position());
    }
    Ok(())
}

/// The same call of its factory or, where the edit changed that text, the same one by number.
fn instance(before: &Project, old: &Candidate, heir: Option<&Slice>) -> Option<String> {
    let (wanted, instances) = (old.instance.as_ref()?, heir.map_or(&[][..], |slice| &slice.instances));
    // The function that inline code has become has none of its readings.
    if (instances.is_empty() || instances.contains(wanted)) && !matches!(old.target, Target::Inline(_)) {
        return Some(wanted.clone());
    }
    let earlier = Candidate { instance: None, ..old.clone() }.slice(before, Reach::Full).ok()?.instances;
    instances.get(earlier.iter().position(|instance| instance == wanted)?).or(instances.first()).cloned()
}

#[cfg(test)]
mod tests;

//! Finds the witness of an advisory among all that a release changed.
//!
//! A release mends other things too, and has no subject and seldom a test to say which of them is meant. What an
//! attacker can use, a write to a prototype or a call that takes too long, is then the likeliest.

use anyhow::Result;
use memchr::memmem;

use super::choose::Chooser;
use super::{Notes, Request};
use crate::engine::Effect;
use crate::error::Advice;
use crate::lineage;
use crate::syntax::Project;
use crate::usecase::Update;
use crate::witness::capture::FixCommits;
use crate::witness::synthesis::Aim;
use crate::witness::{Case, Witness};

/// Each costs a search of its own.
const MOST_TRIED: usize = 4;

const NO_ATTACK: &str = "warning: no case shows a write to a built-in prototype or a slow call. If the advisory is about \
                         one, this witness may show another change of the release: compare its cases with the advisory";

/// The usual witness, if no attack shows or the request speaks of another kind of bug.
pub fn witness(chooser: &Chooser) -> Result<(Witness, Notes)> {
    let Chooser { request, fix, cases, .. } = chooser;
    let may_be_meant = request.instruction.is_none() || matches!(fix.aim, Some(Aim::Prototype | Aim::Cost));
    if cases.is_some() || !may_be_meant {
        return chooser.witness();
    }
    let mut found = preferring_attacks(chooser);
    // A test of another change outweighs a write to a prototype, unless the search is told to look for one.
    if !found.as_ref().is_ok_and(shows_attack) && fix.aim.is_none() && speaks_of_prototypes(fix)? {
        let (aim, label, set_aside) = (Some(Aim::Prototype), fix.label.clone(), fix.set_aside.clone());
        let same = FixCommits::open(&fix.root, None, None, request.limits.file_limit())?;
        let aimed = preferring_attacks(&Chooser { fix: &FixCommits { aim, label, set_aside, ..same }, ..*chooser });
        found = aimed.ok().filter(shows_attack).map_or(found, Ok);
    }
    let (mut witness, notes) = found?;
    // A copy that lacks only another fix of the release does not have the advisory's bug.
    if witness.cases.iter().any(is_attack) {
        witness.cases.retain(|case| case.is_control() || is_attack(case));
    } else {
        chooser.user.tell(Update::Note(NO_ATTACK));
    }
    Ok((witness, notes))
}

/// The usual choice, or else a function near it that shows an attack.
fn preferring_attacks(chooser: &Chooser) -> Result<(Witness, Notes)> {
    let Request { function, entry, export_name, .. } = chooser.request;
    let usual = chooser.witness();
    let better = match &usual {
        _ if function.is_some() || entry.is_some() || export_name.is_some() => None,
        Ok(found) if shows_attack(found) => None,
        // The fix may be in a helper that only lists keys, while its caller does the writing.
        Ok((_, notes)) => attacks_on(chooser, &notes.callers[..notes.callers.len().min(MOST_TRIED)]).next(),
        Err(error) => the_only_attack(chooser, &Advice::of(error).choices),
    };
    better.map_or(usual, Ok)
}

/// Whether some file names `__proto__` more often than it did.
fn speaks_of_prototypes(FixCommits { before, after, .. }: &FixCommits) -> Result<bool> {
    let mentions =
        |project: &Project, path: &str| memmem::find_iter(&project.read(path).unwrap_or_default(), "__proto__").count();
    Ok(lineage::changed_paths(before, after)?.iter().any(|path| mentions(after, path) > mentions(before, path)))
}

fn the_only_attack(chooser: &Chooser, functions: &[String]) -> Option<(Witness, Notes)> {
    if functions.len() > MOST_TRIED {
        return None;
    }
    let mut found = attacks_on(chooser, functions);
    found.next().filter(|_| found.next().is_none())
}

/// A function that gives no witness shows no attack, whatever the cause.
fn attacks_on(chooser: &Chooser, functions: &[String]) -> impl Iterator<Item = (Witness, Notes)> {
    let capture = |function: &String| {
        let request = Request { function: Some(function.clone()), ..chooser.request.clone() };
        Chooser { request: &request, ..*chooser }.witness().ok()
    };
    functions.iter().filter_map(capture).filter(shows_attack)
}

fn shows_attack((witness, _): &(Witness, Notes)) -> bool {
    witness.cases.iter().any(is_attack)
}

fn is_attack(case: &Case) -> bool {
    !case.is_control()
        && case.forbidden().any(|effect| matches!(effect, Effect::Prototypes | Effect::Ends | Effect::Growth))
}

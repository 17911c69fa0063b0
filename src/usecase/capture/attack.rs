//! Finds the witness of an advisory among all that a release changed.
//!
//! A release mends other things too, and has no subject and seldom a test to say which of them is meant. What an
//! attacker can use, prototype pollution or a call that takes too long, is then the likeliest.

use anyhow::Result;
use memchr::memmem;

use super::choose::Chooser;
use super::{Notes, Request};
use crate::engine::{Effect, Outcome, value};
use crate::error::{Advice, Code};
use crate::lineage;
use crate::syntax::Project;
use crate::usecase::Update;
use crate::witness::capture::FixCommits;
use crate::witness::generate::leads_to_a_prototype;
use crate::witness::synthesis::Aim;
use crate::witness::{Case, Witness};

/// Each costs a search of its own.
const MOST_TRIED: usize = 4;

const PROTO: &str = "__proto__";
const GUARDED_KEYS: [&str; 3] = [PROTO, "'constructor'", "\"constructor\""];

const NO_ATTACK: &str = "warning: no case shows prototype pollution or a slow call, so this witness may show another \
                         change of the release. Compare its regressions with the advisory";

/// The usual witness, if no attack shows or the request speaks of another kind of bug.
pub fn witness(chooser: &Chooser) -> Result<(Witness, Notes)> {
    let Chooser { request, fix, cases, .. } = chooser;
    let may_be_meant = request.instruction.is_none() || matches!(fix.aim, Some(Aim::Prototype | Aim::Cost));
    if cases.is_some() || !may_be_meant {
        return chooser.witness();
    }
    let adds_guard = fix.aim.is_none() && adds_word(fix, &GUARDED_KEYS)?;
    let may_mend_pollution = adds_guard || fix.aim.is_none() && adds_word(fix, &["defineProperty"])?;
    let pollution = if may_mend_pollution { aimed_at_prototypes(chooser)? } else { None };
    let (mut witness, notes) = pollution.map_or_else(|| preferring_attacks(chooser), Ok)?;
    // A copy that safely drops such a key gives the old result too, unless that shows what the key did.
    let seems_pollution = adds_guard || fix.aim == Some(Aim::Prototype) || witness.cases.iter().any(has_hostile_key);
    if witness.cases.iter().any(is_attack) {
        // A copy that lacks only another fix of the release does not have the advisory's bug.
        witness.cases.retain(|case| case.is_control() || is_attack(case));
    } else if seems_pollution && !names_a_function(request) {
        return Err(Code::NoWitness.advise(
            format!("{} seems to mend prototype pollution, but only its other changes could be shown", fix.name()),
            "give the advisory's example with --cases FILE, or name the function with --function; \
             for another bug of this release, describe it with --instruction",
        ));
    } else {
        chooser.user.tell(Update::Note(NO_ATTACK));
    }
    Ok((witness, notes))
}

/// A release's test of another change outweighs a write to a prototype, unless the search is told to look for one.
fn aimed_at_prototypes(chooser: &Chooser) -> Result<Option<(Witness, Notes)>> {
    let Chooser { request, fix, .. } = chooser;
    let aimed = FixCommits {
        aim: Some(Aim::Prototype),
        clues: Vec::new(),
        label: fix.label.clone(),
        set_aside: fix.set_aside.clone(),
        ..FixCommits::open(&fix.root, None, None, request.limits.file_limit())?
    };
    Ok(preferring_attacks(&Chooser { fix: &aimed, ..*chooser }).ok().filter(shows_attack))
}

/// The usual choice, or else a function near it that shows an attack.
fn preferring_attacks(chooser: &Chooser) -> Result<(Witness, Notes)> {
    let usual = chooser.witness();
    let better = match &usual {
        _ if names_a_function(chooser.request) => None,
        Ok(found) if shows_attack(found) => None,
        // The fix may be in a helper that only lists keys, while its caller does the writing.
        Ok((_, notes)) => first_attack(chooser, &notes.callers),
        Err(error) => the_only_attack(chooser, &Advice::of(error).choices),
    };
    better.map_or(usual, Ok)
}

fn names_a_function(Request { function, entry, export_name, .. }: &Request) -> bool {
    function.is_some() || entry.is_some() || export_name.is_some()
}

/// Whether a file that both versions have holds the words more often than it did. Further builds bundle other code too.
fn adds_word(FixCommits { before, after, set_aside, .. }: &FixCommits, words: &[&str]) -> Result<bool> {
    let mentions = |project: &Project, path: &str| {
        let text = project.read(path).ok()?;
        Some(words.iter().map(|word| memmem::find_iter(&text, word).count()).sum::<usize>())
    };
    let has_more = |path: &String| mentions(before, path).zip(mentions(after, path)).is_some_and(|(was, is)| is > was);
    Ok(lineage::changed_paths(before, after)?.iter().filter(|path| !set_aside.contains(*path)).any(has_more))
}

/// If none of the functions shows an attack, one of their callers may.
fn the_only_attack(chooser: &Chooser, functions: &[String]) -> Option<(Witness, Notes)> {
    if functions.len() > MOST_TRIED {
        return None;
    }
    let mut attacks = captures(chooser, functions).filter(shows_attack);
    if let Some(first) = attacks.next() {
        return attacks.next().is_none().then_some(first);
    }
    let callers = functions.iter().flat_map(|function| chooser.callers_of(function).unwrap_or_default());
    first_attack(chooser, &callers.filter(|caller| !functions.contains(caller)).collect::<Vec<_>>())
}

fn first_attack(chooser: &Chooser, functions: &[String]) -> Option<(Witness, Notes)> {
    captures(chooser, &functions[..functions.len().min(MOST_TRIED)]).find(shows_attack)
}

/// A function that gives no witness shows no attack, whatever the cause.
fn captures(chooser: &Chooser, functions: &[String]) -> impl Iterator<Item = (Witness, Notes)> {
    functions.iter().filter_map(|function| {
        let request = Request { function: Some(function.clone()), ..chooser.request.clone() };
        Chooser { request: &request, ..*chooser }.witness().ok()
    })
}

fn shows_attack((witness, _): &(Witness, Notes)) -> bool {
    witness.cases.iter().any(is_attack)
}

fn is_attack(case: &Case) -> bool {
    let is_harm = |effect| matches!(effect, Effect::Prototypes | Effect::Ends | Effect::Growth);
    !case.is_control() && (case.forbidden().any(is_harm) || replaces_a_prototype(case))
}

/// Whether a key in the input made the result inherit what the attacker chose.
fn replaces_a_prototype(case: &Case) -> bool {
    let inherited = match &case.buggy {
        // A result that inherits from a date or a pattern cannot even be read.
        Some(Outcome::Threw { .. }) => case.expectation().contains(PROTO),
        // What a result inherits is among its details.
        buggy => buggy.as_ref().and_then(Outcome::value).is_some_and(|result| value::holds_tag(result, "detailed")),
    };
    inherited && has_hostile_key(case)
}

fn has_hostile_key(case: &Case) -> bool {
    !case.is_control() && case.input().all_args().any(leads_to_a_prototype)
}

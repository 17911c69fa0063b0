//! Chooses controls: plain enough for any copy to pass, and varied enough that other functions do not.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::search::{Agreement, Search};
use crate::engine::{Effect, Input, Observation, Step, value};
use crate::witness::garbage::is_absent;
use crate::witness::generate::{Fit, Origin, is_garbage, marks_of, option_names};
use crate::witness::{Case, Kind, telling_controls};

const TELLING: usize = 5;

/// Results such as `true` and `false` say little each, so more of them are needed.
const OF_EACH_COMMON_RESULT: usize = 4;

/// Inputs on which copies each go their own way.
const EDGES: [&str; 8] = ["zero", "negative", "fraction", "large", "huge", "\"\"", "[]", "{}"];
const CONSIDERED: usize = 300;
const LONGEST_RESULT: usize = 400;

/// What a control costs, beside its oddness, if a copy of an earlier or a later version would fail it.
const HOLDS_ONLY_FOR_NOW: u32 = 100;
/// What it costs if it passes options, and the bug shows without any. Many copies take none.
const NEEDLESS_OPTIONS: usize = 100;
const MISSING_ARGUMENT: usize = 60;
/// Right functions differ on it, as they do on a random draw from the middle of the range.
const SOURCES_OWN_WAY: usize = 200;
const PART_OF_A_WORLD: usize = 10;
/// An `undefined` within a result mostly comes of arguments that do not belong together.
const GAP_IN_THE_RESULT: usize = 40;

struct Contender<'a> {
    seen: &'a Observation,
    cost: u32,
    /// What it exercises: its branches, and what is special in its arguments.
    branches: &'a [u32],
    marks: BTreeSet<String>,
    /// How many digits its numbers have, and how many items its lists.
    sizes: Vec<usize>,
    form: String,
}

pub fn choose(search: &Search, regressions: &[Observation]) -> Result<Vec<Observation>> {
    let (mut all, mut of_effects): (Vec<_>, Vec<_>) =
        contenders(search, regressions).into_iter().partition(|contender| contender.seen.input.watch.is_empty());
    // A copy is free to have other effects, unless they are all that the function is for.
    if !all.iter().any(|contender| is_telling(contender.seen)) && !is_predicate(&all, &of_effects) {
        let watch = of_effects.first().map(|first| first.seen.input.watch.clone());
        of_effects.retain(|contender| Some(&contender.seen.input.watch) == watch.as_ref());
        all = if of_effects.is_empty() { all } else { of_effects };
    }
    let plainest: Vec<&Observation> = all.iter().take(CONSIDERED).map(|contender| contender.seen).collect();
    let once_failed = search.fails_at_another_time(&plainest)?;
    if once_failed.contains(&true) {
        all.truncate(CONSIDERED);
        all.iter_mut().zip(once_failed).for_each(|(one, failed)| one.cost += HOLDS_ONLY_FOR_NOW * u32::from(failed));
        all.sort_by_key(|contender| contender.cost);
    }
    let (telling, common): (Vec<&Contender>, Vec<&Contender>) =
        all.iter().partition(|contender| is_telling(contender.seen));
    let plainest = |contenders: &[&Contender]| contenders.first().map_or(u32::MAX, |first| first.cost);
    // A predicate that returns something else for one odd input is still a predicate.
    let is_telling_enough = plainest(&telling) < plainest(&common).saturating_mul(2).saturating_add(60);
    let mut chosen = if is_telling_enough { varied(search, &telling, TELLING, true)? } else { Vec::new() };

    chosen.extend(with_several_items(search, &telling, &chosen)?);

    let mut by_result: Vec<Vec<&Contender>> = Vec::new();
    let is_echo = |seen: &Observation| seen.after.value().is_some_and(|result| seen.input.args.contains(result));
    for contender in common {
        let is_alike =
            |other: &Observation| other.after == contender.seen.after || is_echo(other) && is_echo(contender.seen);
        match by_result.iter_mut().find(|group| is_alike(group[0].seen)) {
            Some(group) => group.push(contender),
            None => by_result.push(vec![contender]),
        }
    }
    if chosen.len() >= 3 {
        // What it leaves alone tells it from a function that does more.
        by_result.retain(|group| is_echo(group[0].seen) && group[0].cost <= plainest(&telling) + 15);
    }
    // The rarer result is the harder to give by chance, so it goes first.
    by_result.truncate(3);
    by_result.sort_by_key(Vec::len);
    let each = if chosen.len() >= 3 { 1 } else { OF_EACH_COMMON_RESULT };
    for group in &by_result {
        chosen.extend(varied(search, group, each, false)?);
    }
    chosen.extend(with_options(search, &telling, &chosen, regressions)?);
    chosen.extend(on_the_way_of_the_bug(search, &telling, &chosen, regressions)?);
    chosen.extend(sharing_nothing(search, regressions)?);
    if chosen.is_empty() {
        // An empty function must not pass.
        let is_something = |seen: &&Observation| seen.after.value().and_then(value::tag) != Some("undefined");
        let mut any: Vec<&Observation> = search.results().filter(is_something).collect();
        let generator = &search.generator;
        any.sort_by_cached_key(|seen| {
            (generator.fit(&seen.input), seen.after.value().is_none(), generator.oddness(&seen.input))
        });
        // Each odd call is one more on which a copy may go its own way, so one is all.
        chosen = search.quick_pair().stable(any.into_iter().take(CONSIDERED).cloned().collect())?;
        chosen.truncate(1);
    }
    Ok(chosen)
}

/// A longer list, if each of the chosen ones has one item. Otherwise `x => [x]` would pass for `chunk`.
fn with_several_items(search: &Search, sorted: &[&Contender], chosen: &[Observation]) -> Result<Vec<Observation>> {
    let length = |seen: &Observation| seen.after.value().and_then(Value::as_array).map(Vec::len);
    if chosen.is_empty() || chosen.iter().any(|seen| length(seen) != Some(1)) {
        return Ok(Vec::new());
    }
    let longer: Vec<&Contender> = sorted.iter().copied().filter(|contender| length(contender.seen) > Some(1)).collect();
    varied(search, &longer, 1, true)
}

/// An ordinary call that takes a branch of the regressions which no chosen one does. Otherwise a function that lacks
/// the mended step altogether would pass for a copy with the bug.
fn on_the_way_of_the_bug(
    search: &Search,
    sorted: &[&Contender],
    chosen: &[Observation],
    regressions: &[Observation],
) -> Result<Vec<Observation>> {
    let plain: Vec<Observation> = regressions.iter().filter(|seen| !seen.input.is_costly()).take(1).cloned().collect();
    let covered: BTreeSet<u32> = search.paths(chosen)?.into_iter().flatten().collect();
    let mut open = search.paths(&plain)?.concat();
    open.retain(|branch| !covered.contains(branch));
    let dearest = sorted.first().map_or(0, |first| dearest_beside(first));
    let is_on_the_way =
        |one: &&Contender| one.cost <= dearest && open.iter().any(|branch| one.branches.contains(branch));
    varied(search, &sorted.iter().copied().filter(is_on_the_way).collect::<Vec<_>>(), 1, true)
}

/// The most that a control may cost, where the cheapest is this one.
fn dearest_beside(cheapest: &Contender) -> u32 {
    cheapest.cost * 2 + 35
}

/// Whether its answers are its job. One that sets something and says "done" changes its arguments.
fn is_predicate(results: &[Contender], effects: &[Contender]) -> bool {
    results.iter().any(|one| one.seen.after != results[0].seen.after)
        && !effects.iter().any(|one| changes_its_subject(one.seen))
}

/// Filling in a later argument's defaults is not what a function is for.
fn changes_its_subject(seen: &Observation) -> bool {
    let left = seen.after.effects().and_then(|mut effects| effects.remove(&Effect::Arguments));
    left.is_some_and(|left| seen.input.args.first().is_some_and(|given| !value::same(&left[0], given)))
}

pub fn shows_no_work(seen: &Observation) -> bool {
    seen.after.value().is_some() && claim(seen).is_none()
}

/// What it gave or did; `None` if that is nothing, or nothing that a copy must match.
fn claim(seen: &Observation) -> Option<&Value> {
    let result = seen.after.value().filter(|result| !is_garbage(result))?;
    let Some(effects) = seen.after.effects() else {
        // Copies differ most in how they say "no result".
        return Some(result).filter(|result| !is_absent(result));
    };
    let is_work = |(effect, seen): (&Effect, &Value)| match effect.when_absent() {
        Some(absent) => *effect == Effect::Arguments && *seen != absent,
        None => seen.as_array().is_none_or(|items| !items.is_empty()),
    };
    effects.iter().all(is_work).then_some(result)
}

/// The agreements that gave a proper result on the most ordinary arguments, the cheapest first.
fn contenders<'a>(search: &'a Search, regressions: &[Observation]) -> Vec<Contender<'a>> {
    let generator = &search.generator;
    let near_the_bug: BTreeSet<String> = regressions.iter().flat_map(|seen| marks_of(&seen.input)).collect();
    let needed = regressions.iter().map(|seen| seen.input.args.len()).max().unwrap_or(usize::MAX);
    let contender = |Agreement { seen, path }: &'a Agreement| {
        // A second call tells no more than a first.
        if matches!(seen.input.steps[..], [Step::Again { .. }]) {
            return None;
        }
        // A copy is free to use other zones and to draw otherwise, unless the bug is in that.
        if seen.input.world.narrowed_to(regressions.iter().map(|seen| &seen.input.world)) != seen.input.world {
            return None;
        }
        let result = claim(seen)?;
        let length = value::show(result).len();
        let share = match generator.origin_of_arguments(&seen.input) {
            Some(Origin::Docs | Origin::Given) => 5,
            Some(Origin::Test | Origin::CallSite | Origin::Neighbour | Origin::OwnTable) => 7,
            _ => 10,
        };
        let marks = marks_of(&seen.input);
        let has_needless_options = seen.input.args.iter().skip(needed.max(1)).any(Value::is_object);
        // Older copies have fewer options, and code near a bug has often been wrong before.
        let risk = 15 * generator.optional_in(&seen.input)
            + 4 * marks.intersection(&near_the_bug).count()
            + NEEDLESS_OPTIONS * usize::from(has_needless_options)
            + GAP_IN_THE_RESULT * usize::from(value::holds_tag(result, "undefined"))
            + MISSING_ARGUMENT * usize::from(generator.lacks_an_argument(&seen.input))
            + SOURCES_OWN_WAY * usize::from(!generator.may_accuse(&seen.input))
            + length / 20
            + PART_OF_A_WORLD * seen.input.world.parts().len();
        let edges = EDGES.iter().filter(|edge| marks.contains(**edge)).count();
        let cost = generator.oddness(&seen.input) * share / 10 + (risk + 14 * edges) as u32;
        let (sizes, form) = (seen.input.args.iter().map(size).collect(), form(result));
        (length <= LONGEST_RESULT && generator.is_well_typed(&seen.input)).then_some(Contender {
            seen,
            cost,
            branches: path,
            marks,
            sizes,
            form,
        })
    };
    let mut all: Vec<Contender> = search.agreeing.iter().filter_map(contender).collect();
    let flaw = |one: &Contender| (generator.fit(&one.seen.input), one.seen.after.has_unknown());
    let least = all.iter().map(flaw).min();
    all.retain(|contender| Some(flaw(contender)) == least);
    all.sort_by_key(|contender| contender.cost);
    all
}

fn is_telling(seen: &Observation) -> bool {
    !seen.input.watch.is_empty()
        || !telling_controls(&Case::expecting("", Kind::Control, seen.input.clone(), &seen.after)).is_empty()
}

/// Takes the cheapest again and again, with a discount for what the ones taken do not exercise.
fn varied(search: &Search, sorted: &[&Contender], count: usize, needs_new_result: bool) -> Result<Vec<Observation>> {
    let dearest = sorted.first().map_or(0, |first| dearest_beside(first));
    let mut alike = FxHashMap::default();
    let is_worth_a_look = |contender: &&Contender| {
        let earlier = alike
            .entry((
                contender.branches.to_vec(),
                contender.marks.clone(),
                contender.sizes.clone(),
                contender.form.clone(),
            ))
            .or_insert(0);
        *earlier += 1;
        contender.cost <= dearest && *earlier <= count
    };
    let mut open: Vec<&Contender> = sorted.iter().copied().filter(is_worth_a_look).take(CONSIDERED).collect();
    let stable = search.quick_pair().stable(open.iter().map(|contender| contender.seen.clone()).collect())?;
    open.retain(|contender| stable.iter().any(|seen| seen.input == contender.seen.input));
    let mut taken: Vec<&Contender> = Vec::new();
    while taken.len() < count {
        let price = |contender: &Contender| {
            let has_new_branch =
                contender.branches.iter().any(|branch| taken.iter().all(|other| !other.branches.contains(branch)));
            let has_new_marks = taken.iter().all(|other| other.marks != contender.marks);
            let same_form = taken.iter().filter(|other| other.form == contender.form).count() as u32;
            let same_sizes = taken.iter().filter(|other| other.sizes == contender.sizes).count() as u32;
            contender.cost
                + 12 * u32::from(!has_new_branch)
                + 6 * u32::from(!has_new_marks)
                + 14 * same_form
                + 5 * same_sizes
        };
        let Some(index) = (0..open.len()).min_by_key(|&index| price(open[index])) else { break };
        let next = open.remove(index);
        open.retain(|other| !needs_new_result || other.seen.after != next.seen.after);
        taken.push(next);
    }
    Ok(taken.into_iter().map(|contender| contender.seen.clone()).collect())
}

fn size(argument: &Value) -> usize {
    let digits = argument.as_f64().map(|number| number.abs().max(1.0).log10() as usize);
    digits.or(argument.as_array().map(Vec::len)).unwrap_or_default()
}

/// The pattern of a string, or how a structure nests, without the particulars.
fn form(result: &Value) -> String {
    let nested = |inner: Vec<&Value>| {
        inner.into_iter().filter(|inner| inner.is_array() || inner.is_object()).map(form).collect::<String>()
    };
    let Some(text) = result.as_str() else {
        return match result {
            Value::Array(items) => format!("[{}{}]", items.len().min(3), nested(items.iter().collect())),
            Value::Object(fields) => format!("{{{}{}}}", fields.len().min(3), nested(fields.values().collect())),
            _ => size(result).to_string(),
        };
    };
    let mut signs = String::new();
    for letter in text.chars() {
        let (sign, longest) = match letter {
            '1'..='9' => ('1', 2),
            _ if letter.is_lowercase() => ('a', 1),
            _ if letter.is_uppercase() => ('A', 2),
            _ => (letter, 1),
        };
        signs.extend(Some(sign).filter(|_| signs.chars().rev().take_while(|last| *last == sign).count() < longest));
    }
    signs
}

/// A function that copies less than the source did, or nothing, is no copy of it, though its results are equal.
/// This finds the most deeply nested ordinary call in which the source shared nothing even before the fix.
fn sharing_nothing(search: &Search, regressions: &[Observation]) -> Result<Option<Observation>> {
    if !regressions.iter().any(|seen| seen.input.watch.contains(&Effect::Sharing)) {
        return Ok(None);
    }
    let nothing = [(Effect::Sharing, json!([]))].into();
    let is_fit = |seen: &&Observation| {
        seen.after.effects().as_ref() == Some(&nothing) && search.generator.fit(&seen.input) == Fit::Ordinary
    };
    let order = |seen: &&Observation| {
        let depth = seen.input.args.iter().map(depth).max().unwrap_or_default();
        (Reverse(depth.min(2)), search.generator.oddness(&seen.input))
    };
    let mut found: Vec<&Observation> = search.agreements().filter(is_fit).collect();
    found.sort_by_cached_key(order);
    // A call that throws shares nothing either.
    let unwatched = |seen: &&Observation| Input { watch: BTreeSet::new(), ..seen.input.clone() };
    let results = search.quick_pair().observe(&found.iter().take(CONSIDERED).map(unwatched).collect::<Vec<_>>())?;
    let gives_an_object = |result: &Observation| !result.differs() && claim(result).is_some_and(value::is_object);
    Ok(found.into_iter().zip(results).find(|(_, result)| gives_an_object(result)).map(|(seen, _)| seen.clone()))
}

fn depth(value: &Value) -> usize {
    let inner = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    usize::from(value::is_object(value)) + inner.map(depth).max().unwrap_or_default()
}

/// If only a regression passes an optional argument, a function that ignores it would seem to have the bug.
/// This finds a control in which that argument matters.
fn with_options(
    search: &Search,
    telling: &[&Contender],
    chosen: &[Observation],
    regressions: &[Observation],
) -> Result<Option<Observation>> {
    let fewest = chosen.iter().map(|seen| seen.input.args.len()).min().unwrap_or(usize::MAX);
    let Some(regression) = regressions.first().filter(|seen| seen.input.args.len() > fewest) else { return Ok(None) };
    let wanted = option_names(&regression.input.args);
    let is_like_it = |seen: &&Observation| {
        seen.input.args.len() == regression.input.args.len() && option_names(&seen.input.args).is_subset(&wanted)
    };
    if chosen.iter().any(|seen| is_like_it(&seen)) {
        return Ok(None);
    }
    let like_it = telling.iter().map(|contender| contender.seen).filter(is_like_it).take(CONSIDERED).cloned().collect();
    let like_it = search.quick_pair().stable(like_it)?;
    let without = search.quick_pair().observe(
        &like_it.iter().map(|seen| seen.input.with_args(seen.input.args[..fewest].to_vec())).collect::<Vec<_>>(),
    )?;
    Ok(like_it.into_iter().zip(without).find(|(with, without)| with.after != without.after).map(|(with, _)| with))
}

//! Runs inputs again in other ways: after other calls, in other time zones, at other times, and for their effects.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::pairs::Pairs;
use super::{Example, Finding};
use crate::engine::{Effect, Input, Outcome, Pair, Step, World, value};
use crate::witness::generate::leads_to_a_prototype;

/// How many inputs are run again, of the changed ones and of the others.
const MOST_OF_EACH: usize = 250;

/// So many are run after other calls if the code has nowhere to keep anything from one call to the next.
const MOST_WITHOUT_STATE: usize = 64;

/// How many other times a function that reads the clock is run at.
const OTHER_TIMES: u32 = 4;

/// What a call may do on the side, unnoticed in its result.
pub const SIDE_EFFECTS: [Effect; 4] = [Effect::Arguments, Effect::Sharing, Effect::Prototypes, Effect::Form];

static USES_DATES: LazyLock<Regex> = LazyLock::new(|| Regex::new("Date|Intl|Temporal").expect("a valid pattern"));

/// What is seen in other circumstances and was not seen in `rows`. `codes` are of all the versions that run.
pub fn examine(pairs: Pairs, rows: &[Example], codes: &[&str], may_keep_state: bool) -> Result<Vec<Example>> {
    let is_usable = |row: &&Example| {
        row.finding != Finding::Irrelevant && !row.finding.fails() && row.outcomes().all(|seen| seen.stop().is_none())
    };
    let sample = |keep: &dyn Fn(&Example) -> bool| {
        let of_kind = |is_changed| {
            let rows = rows.iter().filter(is_usable).filter(move |row| row.is_changed() == is_changed);
            rows.filter(|row| keep(row)).take(MOST_OF_EACH)
        };
        of_kind(true).chain(of_kind(false)).collect::<Vec<&Example>>()
    };
    // These calls are known to end, so they can have ample time at no cost.
    let pairs = pairs.varied(Pair::patiently);
    let mut new_rows = Vec::new();

    // A write to a prototype would show in every call after it.
    let mut all = sample(&|row| !row.input.all_args().any(leads_to_a_prototype));
    if !may_keep_state && all.iter().all(|row| row.input.steps.is_empty()) {
        all = all.iter().copied().step_by(all.len().div_ceil(MOST_WITHOUT_STATE).max(1)).collect();
    }
    let twice_then_backwards: Vec<&Example> =
        all.iter().flat_map(|row| [*row; 2]).chain(all.iter().rev().copied()).collect();
    new_rows.extend(rerun(pairs.varied(Pair::in_order), &twice_then_backwards, "after other calls", false)?);

    let uses_dates = codes.iter().any(|code| USES_DATES.is_match(code));
    let dated = sample(&|row| uses_dates || row.input.args.iter().any(has_date));
    for zone in World::OTHER_ZONES {
        new_rows.extend(rerun(
            pairs.varied(|pair| pair.in_zone(zone)),
            &dated,
            &format!("in the time zone {zone}"),
            true,
        )?);
    }

    let volatile = sample(&|row| row.is_volatile);
    for number in 1..=OTHER_TIMES {
        new_rows.extend(rerun(pairs.varied(|pair| pair.at_time(number)), &volatile, "at another time", false)?);
    }

    let with_objects = sample(&|row| row.input.watch.is_empty() && row.input.args.iter().any(value::is_object));
    for effect in [Effect::Arguments, Effect::Prototypes] {
        let inputs: Vec<Input> = with_objects.iter().map(|row| row.input.watching(effect)).collect();
        new_rows.extend(watch(pairs, effect, &inputs, &with_objects)?);
    }
    let unwatched = sample(&|row| row.input.watch.is_empty());
    let for_form: Vec<Input> = unwatched.iter().map(|row| row.input.watching(Effect::Form)).collect();
    new_rows.extend(watch(pairs, Effect::Form, &for_form, &unwatched)?);
    let gives_object = |row: &Example| row.after.value().is_some_and(value::is_object);
    let giving_objects = sample(&|row| {
        row.input.watch.is_empty() && row.input.steps.is_empty() && !row.is_changed() && gives_object(row)
    });
    let twice = |row: &&Example| Input {
        steps: vec![Step::Again { again: row.input.args.clone() }],
        ..row.input.watching(Effect::Sharing)
    };
    new_rows.extend(watch(
        pairs,
        Effect::Sharing,
        &giving_objects.iter().map(twice).collect::<Vec<_>>(),
        &giving_objects,
    )?);

    let mut seen = FxHashSet::default();
    new_rows.retain(|row| seen.insert((row.finding, row.input.to_json())));
    Ok(new_rows)
}

/// An edit may not make a function depend on a circumstance, unless the source's fix did. If `must_keep_depending`,
/// the same holds the other way round: a function that gave local times may not start to give UTC.
fn rerun(pairs: Pairs, plain: &[&Example], when: &str, must_keep_depending: bool) -> Result<Vec<Example>> {
    let rows = pairs.observe(&inputs_of(plain))?;
    // In the order of `Example::outcomes`: the copy before and after, then the source.
    let mut depends = [false; 4];
    for (row, plain) in rows.iter().zip(plain) {
        for (index, (outcome, usual)) in row.outcomes().zip(plain.outcomes()).enumerate() {
            depends[index] |= outcome != usual;
        }
    }
    let [did_depend, does_depend, source_did, source_does] = depends;
    let has_flipped = did_depend != does_depend && (does_depend || must_keep_depending);
    let is_unwarranted = has_flipped && [source_did, source_does] != [did_depend, does_depend];

    let mut new_rows = Vec::new();
    for (mut row, plain) in rows.into_iter().zip(plain) {
        // A source that gives UTC cannot say what a copy that gives local times should give.
        if source_did != did_depend {
            row.finding = Finding::of(&row.input.args, None, &row.before, &row.after);
        }
        let is_affected = row.before != plain.before || row.after != plain.after;
        if is_unwarranted && is_affected && row.is_changed() && row.finding != Finding::Fixed {
            row.finding = Finding::Lost;
        }
        // With the same outcomes it has been judged already, and with more care.
        let is_news = !row.outcomes().eq(plain.outcomes());
        // What earlier calls left behind may have hidden an output of the copy's own, which now shows as it does alone.
        if row.finding == Finding::Unfixed && plain.has_own_output() && row.after == plain.after && !must_keep_depending
        {
            continue;
        }
        if is_news && (row.finding.fails() || row.is_changed() && !plain.is_changed()) {
            new_rows.push(Example { when: Some(when.into()), ..row });
        }
    }
    // A limit ends a whole run of calls in order, and only the first of them hit it.
    let last = new_rows.iter().position(Example::hit_limit).map_or(new_rows.len(), |first| first + 1);
    new_rows.truncate(last);
    Ok(new_rows)
}

/// An edit may not give a function a side effect that it never had, unless the source's fix did.
fn watch(pairs: Pairs, effect: Effect, inputs: &[Input], plain: &[&Example]) -> Result<Vec<Example>> {
    let rows = pairs.observe(inputs)?;
    let has_effect =
        |outcome: &Outcome| outcome.effects().is_some_and(|seen| seen.get(&effect) != effect.when_absent().as_ref());
    let had_any_effect = rows.iter().any(|row| has_effect(&row.before));
    // A copy that sorts its argument, where the source does not, will leave another order once it is fixed.
    let had_own_effects = rows.iter().any(|row| row.has_own_output() && has_effect(&row.before));
    if had_own_effects && rows.iter().any(|row| has_effect(&row.after)) {
        return Ok(Vec::new());
    }
    let mut new_rows = Vec::new();
    for (mut row, plain) in rows.into_iter().zip(plain) {
        // Where the source's fix hands back its argument, a copy of that is as good.
        if effect == Effect::Sharing && !has_effect(&row.after) && row.shows_bug() {
            continue;
        }
        if row.finding == Finding::Unjudged && row.is_changed() && !row.shows_bug() && !had_any_effect {
            row.finding = Finding::Lost;
        }
        if row.finding.fails() || row.is_changed() && !plain.is_changed() {
            new_rows.push(row);
        }
    }
    Ok(new_rows)
}

fn inputs_of(rows: &[&Example]) -> Vec<Input> {
    rows.iter().map(|row| row.input.clone()).collect()
}

fn has_date(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_date),
        Value::Object(fields) => value::tag(value) == Some("Date") || fields.values().any(has_date),
        _ => false,
    }
}

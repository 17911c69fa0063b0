//! Sorts the differences between two versions into symptoms, and finds the plainest input for each.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::oddness::{class, tokens};
use super::scenes::effects::WAYS_TO_A_PROTOTYPE;
use super::shape::{Fit, Sort};
use super::{Generator, Origin};
use crate::engine::{Effect, Input, Observation, Outcome, Pair, World, value};
use crate::witness::garbage::{GARBAGE, is_absent};

const MOST_SHRUNK: usize = 16;
const MOST_OF_ONE_CHANGE: usize = 3;
const MOST_FROM_TESTS: usize = 8;

/// A test's input is kept as it was written unless it is longer than this. One for a limit on length has to be long, and
/// would shrink to an odd call with a tiny limit.
const LONGEST_KEPT: usize = 300;

/// A number that was rounded up to where the next unit begins: "0:60", "1m 60s" or "1000.0K".
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)[0-9]:60\b|(^|[ a-z])60(\.0+)? ?(s|sec|m|min)\b|\b(1000|1024)(\.0+)? ?[kKMG]")
        .expect("a valid pattern")
});

/// Whether a result is what JavaScript gives when a calculation has gone wrong.
pub fn is_garbage(value: &Value) -> bool {
    match value {
        Value::String(text) => GARBAGE.iter().any(|word| text.contains(word)),
        Value::Array(items) => items.iter().any(is_garbage),
        Value::Object(fields) if value::tag(value).is_none() => fields.values().any(is_garbage),
        _ => match value::tag(value) {
            Some("Date") => value["value"].is_null(),
            Some("Map" | "Set" | "iterator") => is_garbage(&value["value"]),
            tag => matches!(tag, Some("NaN" | "Infinity" | "-Infinity" | "utf16")),
        },
    }
}

/// Whether it wrote to the prototype that every object has.
pub fn pollutes(outcome: &Outcome) -> bool {
    let written = outcome.effects().and_then(|mut effects| effects.remove(&Effect::Prototypes));
    written.is_some_and(|names| {
        ["Object.prototype.", "Object.prototype["].iter().any(|start| names.to_string().contains(start))
    })
}

/// The kind of an outcome, without its particulars.
pub fn outline(outcome: &Outcome) -> String {
    if let Some(effects) = outcome.effects() {
        let kind = |effect: &Effect, seen: &Value| {
            (*effect, effect.when_absent().as_ref() != Some(seen), *effect == Effect::Prototypes && pollutes(outcome))
        };
        let kinds = effects.iter().map(|(effect, seen)| kind(effect, seen));
        return format!("{:?}", kinds.collect::<Vec<_>>());
    }
    match outcome {
        Outcome::Returned(value) if is_absent(value) || value.is_boolean() => value::show(value),
        Outcome::Returned(value) if is_garbage(value) => "garbage".into(),
        Outcome::Returned(value) => format!("{:?}", Sort::of(value)),
        Outcome::Threw { name, .. } => name.clone(),
        Outcome::Stopped { kind, .. } => format!("{kind:?}"),
    }
}

/// What is special in some values: their marks, their option names, and whatever is empty, negative or the like.
pub fn marks(values: &[Value]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for value in values {
        match (value, value.as_f64()) {
            (Value::String(text), _) if !text.is_empty() => {
                found.extend(
                    tokens(text)
                        .into_iter()
                        .map(class)
                        .filter(|class| !"a0".contains(*class))
                        .map(|class| if class.is_ascii() { class } else { 'é' })
                        .map(String::from),
                );
                found.extend(
                    WAYS_TO_A_PROTOTYPE.iter().map(|way| way[0]).filter(|key| text.contains(key)).map(String::from),
                );
            }
            (_, Some(number)) => {
                let kinds = [
                    (number < 0.0, "negative"),
                    (number == 0.0, "zero"),
                    (number.fract() != 0.0, "fraction"),
                    (number.abs() >= 1e6, "large"),
                    (number.abs() >= 1e11, "huge"),
                ];
                found.extend(kinds.into_iter().filter(|(is, _)| *is).map(|(_, kind)| kind.into()));
            }
            (Value::Array(items), _) if !items.is_empty() => found.extend(marks(items)),
            (Value::Object(fields), _) if value::tag(value).is_none() && !fields.is_empty() => {
                found.extend(
                    fields
                        .keys()
                        .filter(|name| !super::stock::KEYS.contains(&name.as_str()))
                        .map(|name| format!(".{name}")),
                );
                fields.values().for_each(|field| found.extend(marks(std::slice::from_ref(field))));
            }
            _ => _ = found.insert(value::tag(value).map_or_else(|| value.to_string(), String::from)),
        }
    }
    found
}

/// The names of the fields in some values.
pub fn option_names(values: &[Value]) -> BTreeSet<String> {
    marks(values).into_iter().filter(|mark| mark.len() > 1 && mark.starts_with('.')).collect()
}

/// Those of its arguments, and of what its world holds.
pub fn marks_of(input: &Input) -> BTreeSet<String> {
    let mut held = input.world.parts();
    // One zone, or one moment, shows what another does.
    held.retain(|_, part| part.is_object());
    // So does one key that an argument names.
    for entries in held.values_mut().filter_map(Value::as_object_mut) {
        let asked = input.args.iter().filter_map(|key| entries.shift_remove(key.as_str()?)).collect::<Vec<_>>();
        entries.extend(asked.into_iter().map(|text| (super::stock::KEYS[0].into(), text)));
    }
    marks(&input.args).into_iter().chain(marks(&held.into_values().collect::<Vec<_>>())).collect()
}

impl Generator {
    /// Those of [`marks_of`], and each value in it that only one version names: a fix that now refuses "0" and "false"
    /// mends two symptoms.
    fn marks_of(&self, input: &Input) -> BTreeSet<String> {
        let World { env, local_storage, session_storage, .. } = &input.world;
        let stored = [env, local_storage, session_storage].into_iter().flatten().flat_map(|store| store.values());
        let texts = input.args.iter().filter_map(Value::as_str).chain(stored.map(String::as_str));
        let named = texts.filter(|text| self.material.texts.changed.iter().any(|literal| literal == text));
        marks_of(input).into_iter().chain(named.map(|text| format!("={text}"))).collect()
    }

    /// Whether its arguments are from a test of the commit, and short enough to read.
    pub(super) fn is_kept_as_written(&self, input: &Input) -> bool {
        self.origin_of_arguments(input).is_some_and(Origin::is_own)
            && value::show_list(&input.args).len() <= LONGEST_KEPT
    }
}

impl Observation {
    /// What kind of outcome became what kind. Shrinking keeps it.
    pub fn change(&self) -> (String, String) {
        // A word such as "null" that was passed in is no sign of a failed calculation.
        let is_passed_in = || self.input.args.iter().any(|argument| argument.is_string() && is_garbage(argument));
        let kind = |outcome: &Outcome| match outcome.value() {
            Some(result @ Value::String(_)) if is_garbage(result) && is_passed_in() => format!("{:?}", Sort::Text),
            Some(Value::String(text)) if OVERFLOW.is_match(text) && !self.input.args.iter().any(Value::is_string) => {
                "overflow".into()
            }
            _ => outline(outcome),
        };
        (kind(&self.before), kind(&self.after))
    }
}

impl Pair<'_> {
    /// The observations that differ: stable, shrunk, one for each symptom. The commit's own tests come first, then
    /// the most ordinary.
    pub fn symptoms(&self, generator: &Generator, observations: Vec<Observation>) -> Result<Vec<Observation>> {
        self.sifted_symptoms(generator, observations, &Ok, &|_| true)
    }

    /// `sift` has its say on the observations before they are shrunk, and again after. Shrinking keeps to those
    /// that are in focus.
    pub fn sifted_symptoms(
        &self,
        generator: &Generator,
        mut observations: Vec<Observation>,
        sift: &dyn Fn(Vec<Observation>) -> Result<Vec<Observation>>,
        is_in_focus: &dyn Fn(&Observation) -> bool,
    ) -> Result<Vec<Observation>> {
        let is_own = |seen: &Observation| generator.is_kept_as_written(&seen.input);
        let order = |seen: &Observation| (!is_own(seen), generator.oddness(&seen.input));
        observations.retain(Observation::differs);
        let mut observations = sift(observations)?;
        observations.sort_by_cached_key(order);
        let is_tested = |seen: &&Observation| is_own(seen) && generator.origin(&seen.input) == Some(Origin::OwnTest);
        let tested = self.stable(observations.iter().filter(is_tested).take(MOST_FROM_TESTS).cloned().collect())?;

        // Every kind of change gets a turn before any gets a second one.
        let mut turns: FxHashMap<_, usize> = FxHashMap::default();
        let mut varied = distinct(generator, observations, 3);
        varied.sort_by_cached_key(|seen| {
            let turn = turns.entry(seen.change()).or_default();
            *turn += 1;
            // What reaches a prototype never fits well.
            let fit = Some(generator.fit(&seen.input)).filter(|_| !seen.input.watch.contains(&Effect::Prototypes));
            // A guard may change many ordinary calls, and be there for a missing value.
            (!is_own(seen), fit.filter(|fit| (*fit, *turn) != (Fit::Missing, 1)), *turn)
        });
        varied.truncate(MOST_SHRUNK * 4);
        let mut varied = self.stable(varied)?;
        varied.truncate(MOST_SHRUNK);

        let mut found = self.shrink(generator, varied.clone(), is_in_focus)?;
        found.extend(varied);
        let mut found = sift(found)?;
        found.sort_by_cached_key(order);
        let mut symptoms: Vec<Observation> = Vec::new();
        for seen in distinct(generator, self.stable(found)?, 1) {
            let alike: Vec<_> = symptoms.iter().filter(|known| known.change() == seen.change()).collect();
            let marks = generator.marks_of(&seen.input);
            // An invented input must have something that no test has.
            let tests = tested.iter().filter(|test| !is_own(&seen) && test.change() == seen.change());
            let is_known =
                alike.iter().copied().chain(tests).any(|known| marks.is_subset(&generator.marks_of(&known.input)));
            if !is_known && alike.len() < MOST_OF_ONE_CHANGE {
                symptoms.push(seen);
            }
        }
        // Two tests that look alike to us may each assert a symptom of their own.
        for seen in tested {
            if symptoms.iter().all(|known| known.input != seen.input) {
                symptoms.push(seen);
            }
        }
        symptoms.sort_by_cached_key(order);
        Ok(symptoms)
    }
}

/// Leaves out an observation once `spare` earlier ones show the same change with nothing special that it lacks.
fn distinct(generator: &Generator, observations: Vec<Observation>, spare: usize) -> Vec<Observation> {
    let mut kept: Vec<(_, BTreeSet<String>, Observation)> = Vec::new();
    for seen in observations {
        let (change, marks) = (seen.change(), generator.marks_of(&seen.input));
        if kept.iter().filter(|(known, needed, _)| *known == change && needed.is_subset(&marks)).count() < spare
            && kept.len() < 500
        {
            kept.push((change, marks, seen));
        }
    }
    kept.into_iter().map(|(.., seen)| seen).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_that_only_starts_like_the_prototype_is_no_pollution() {
        let wrote = |name: &str| Outcome::Returned(json!({"$js": "effects", "value": {"prototypes": [name]}}));
        assert!(pollutes(&wrote("Object.prototype.admin")) && !pollutes(&wrote("Object.prototypes")));
    }
}

//! Narrows the differences down before they are shrunk. A commit often mends one thing and changes another in passing,
//! and the other may well be the plainer.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::point::Standing;
use super::{Clue, Search};
use crate::engine::{Effect, Observation, Outcome, value};
use crate::witness::garbage::is_absent;
use crate::witness::generate::is_garbage;

type Preference<'a> = Box<dyn Fn(&Observation) -> bool + 'a>;

impl Search<'_> {
    /// Keeps the differences that meet each preference which any of them meets. Shrinking must keep to the test that
    /// this returns.
    pub(super) fn focus<'s>(&'s self, leads: &mut Vec<Observation>) -> impl Fn(&Observation) -> bool + use<'s> {
        let mut met: Vec<Preference> = Vec::new();
        let is_tested = |seen: &Observation| {
            self.standing(seen) == Some(Standing::Tested) || self.generator.is_tested_sequence(&seen.input)
        };
        if !leads.iter().any(is_tested) {
            for (preference, worst) in self.preferences(leads) {
                if leads.iter().any(|seen| preference(seen) && self.standing(seen).is_some_and(|own| own <= worst)) {
                    leads.retain(&preference);
                    met.push(preference);
                }
            }
        }
        move |seen| met.iter().all(|preference| preference(seen))
    }

    /// Whether it has a circumstance that the commit's subject names.
    pub(super) fn is_named(&self, seen: &Observation) -> bool {
        self.clues.iter().any(|clue| clue.is_met_by(seen))
    }

    /// The first counts most. Each has the worst standing with which a difference that meets it displaces the others.
    fn preferences(&self, leads: &[Observation]) -> Vec<(Preference<'_>, Standing)> {
        let may_forward = self.clues.contains(&Clue::Forwarding);
        let earlier_calls = self.agreements().chain(leads).flat_map(|seen| calls_in(&seen.before));
        let most = earlier_calls.map(|call| arguments_of(&call).len()).max().unwrap_or(usize::MAX);
        let is_style = move |seen: &Observation| !may_forward && hands_on_more(seen, most) || starts_a_chain(seen);
        let mut all: Vec<(Preference, Standing)> = vec![
            (Box::new(|seen| self.is_named(seen)), Standing::Guarded),
            (Box::new(move |seen| !is_style(seen)), Standing::Unusual),
            (Box::new(|seen| !self.generator.has_reversed_bounds(&seen.input)), Standing::Ordinary),
        ];
        // Where the fix gives some inputs an answer of their own, it is not about those that it takes one from.
        if let Some(fallback) = self.fallback().filter(|fallback| leads.iter().any(|seen| seen.before == **fallback)) {
            let had_an_answer = |seen: &Observation| seen.before.value().is_some_and(|result| !is_garbage(result));
            all.push((Box::new(move |seen| seen.after != *fallback || !had_an_answer(seen)), Standing::Ordinary));
        }
        all
    }

    /// What both versions give for most inputs, if that is a default and not a "no".
    fn fallback(&self) -> Option<&Outcome> {
        let mut alike: FxHashMap<String, (usize, &Outcome)> = FxHashMap::default();
        for seen in self.results() {
            alike.entry(seen.after.to_string()).or_insert((0, &seen.after)).0 += 1;
        }
        let all = self.results().count();
        let (_, outcome) = alike.into_values().find(|(count, _)| count * 2 > all)?;
        outcome.value().is_some_and(|result| !is_absent(result) && !result.is_boolean()).then_some(outcome)
    }
}

/// The calls of its spies, as js/scene.js writes them.
fn calls_in(outcome: &Outcome) -> Vec<Value> {
    let calls = outcome.effects().and_then(|mut effects| effects.remove(&Effect::Calls));
    calls.and_then(|calls| calls.as_array().cloned()).unwrap_or_default()
}

fn arguments_of(call: &Value) -> &[Value] {
    call.get("args").unwrap_or(call).as_array().map_or(&[], Vec::as_slice)
}

/// Whether a callback now gets a further argument or a `this`. `most` is how many arguments any got before. To have lost
/// all that a step passed is more than that.
fn hands_on_more(Observation { input, before, after, .. }: &Observation, most: usize) -> bool {
    let (before, after) = (calls_in(before), calls_in(after));
    let has_lost_all = most == 0 && input.steps.iter().any(|step| !step.args().is_empty());
    let adds_to = |(old, new): (&Value, &Value)| {
        let (was, is) = (arguments_of(old), arguments_of(new));
        is.starts_with(was) && (is.len() > was.len() || new.get("this").is_some() && old.get("this").is_none())
    };
    !has_lost_all
        && (before.iter().zip(&after).any(adds_to) || after.iter().any(|call| arguments_of(call).len() > most))
}

/// Whether a method that gave nothing now gives an instance, as `return this` does.
fn starts_a_chain(Observation { input, before, after, .. }: &Observation) -> bool {
    let is_instance = |result: &Value| value::bare(result) != result || value::has_unknown(result);
    input.uses_members()
        && input.watch.is_empty()
        && before.value().and_then(value::tag) == Some("undefined")
        && after.value().is_some_and(is_instance)
}

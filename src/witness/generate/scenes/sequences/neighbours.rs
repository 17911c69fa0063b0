//! The sequences that are one edit away from another. Those around a regression make its controls: they use no other
//! method, and each shows one thing that a function must do for the regression to mean anything.

use anyhow::Result;
use serde_json::Value;

use super::cast::{DELAY, KEYS, ODD_KEYS, VALUES, unusual_values};
use super::{LAST_WAIT, SOON, delay_in, is_usual, members_used, spy};
use crate::engine::{Effect, Input, Observation, Outcome, Pair, Step, value};
use crate::witness::generate::is_garbage;

const MOST_REGRESSIONS: usize = 2;
const MOST_CONTROLS: usize = 10;
const MOST_WITH_ONE_OUTCOME: usize = 2;

/// Leaves the regressions that are of the first one's kind. A copy that lacks a method could never pass another.
pub fn of_one_kind(regressions: &mut Vec<Observation>) {
    let is_one_call = |seen: &Observation| seen.input.steps.is_empty() && !seen.input.is_sequence();
    let Some(first) = regressions.first().cloned() else { return };
    if is_one_call(&first) {
        return regressions.retain(is_one_call);
    }
    let Observation { input: first, .. } = &first;
    regressions.retain(|Observation { input, .. }| {
        input.watch == first.watch && members_used(input) == members_used(first) && input.args.len() <= first.args.len()
    });
    regressions.truncate(MOST_REGRESSIONS);
}

impl Pair<'_> {
    /// Controls for a regression that is a sequence. There may be none.
    pub fn controls_around(&self, regression: &Input) -> Result<Vec<Observation>> {
        let usual = with_usual_values(regression);
        let mut inputs = vec![usual.clone()];
        // With equal calls, it does not matter whose arguments win, and what is left is when the callback runs.
        let mut calls = usual.steps.iter().filter(|step| matches!(step, Step::Call { .. }));
        if let Some((call, last @ Step::Wait { .. })) = calls.next().zip(usual.steps.last()) {
            let soon = Step::Wait { wait: delay_in(&usual).unwrap_or(DELAY) / 10 * SOON };
            inputs.push(Input { steps: vec![call.clone(), soon, call.clone(), last.clone()], ..usual.clone() });
        }
        // If the bug is about a spy that gives nothing, this shows what is done with one that answers.
        if delay_in(&usual).is_none() {
            let answering =
                |arg: &Value| if *arg == spy(Vec::new()) { spy(vec![VALUES[0].into()]) } else { arg.clone() };
            inputs.push(usual.with_args(usual.args.iter().map(answering).collect()));
        }
        // If the bug is about a rejection, this shows that it does more than call the spy once.
        if !usual.steps.iter().any(|step| !matches!(step, Step::Wait { .. })) {
            let mut throwing = usual.clone();
            let answers = throwing.args.iter_mut().filter_map(answers_of).flatten();
            answers.filter(|it| value::tag(it) == Some("rejected")).for_each(|it| it[value::TAG] = "thrown".into());
            inputs.push(throwing);
        }
        inputs.extend(of(&usual));
        let has_calls = |input: &Input| input.steps.iter().any(|step| matches!(step, Step::Call { .. }));
        inputs.retain(|input| has_calls(input) == has_calls(&usual) && is_used(input) == is_used(&usual));
        // When its callback runs tells a debounce from a throttle. With the delay given, that is no matter of taste.
        if has_calls(&usual) && !usual.watch.is_empty() && delay_in(&usual).is_some() {
            let timed = |input: &Input| Input { watch: [Effect::Calls, Effect::Times].into(), ..input.clone() };
            let controls = self.agreeing(inputs.iter().map(timed).collect())?;
            if !controls.is_empty() {
                return Ok(controls);
            }
        }
        self.agreeing(inputs)
    }

    fn agreeing(&self, inputs: Vec<Input>) -> Result<Vec<Observation>> {
        let mut observations = self.observe(&inputs)?;
        observations.retain(|seen| !seen.differs() && !seen.was_stopped() && is_meant(&seen.after));
        let mut controls: Vec<Observation> = Vec::new();
        for seen in self.stable(observations)? {
            let alike = controls.iter().filter(|other| other.after == seen.after).count();
            if alike < MOST_WITH_ONE_OUTCOME && controls.iter().all(|other| other.input != seen.input) {
                controls.push(seen);
            }
        }
        controls.truncate(MOST_CONTROLS);
        Ok(controls)
    }
}

/// Whether something is done before the last step. On an empty queue one copy throws and another gives nothing.
fn is_used(input: &Input) -> bool {
    input.steps.iter().filter(|step| step.member().is_some()).count() > 1
}

/// A spy's own error is; what JavaScript makes of a mistake is not.
fn is_meant(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Returned(result) => !is_garbage(result) && !value::has_unknown(result),
        Outcome::Threw { name, .. } => name == "Error",
        Outcome::Stopped { .. } => false,
    }
}

/// With the usual keys and values, in their order, for what steps pass and spies give. Those that differed still do.
pub fn with_usual_values(input: &Input) -> Input {
    let mut usual = input.clone();
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    for step in &mut usual.steps {
        if let Step::Call { this, .. } = step {
            *this = None;
        }
        for argument in step.args_mut().iter_mut().filter(|argument| **argument != DELAY) {
            let is_key = KEYS.iter().chain(&ODD_KEYS).any(|key| argument == key);
            let is_value = is_usual(argument) || unusual_values().iter().flatten().any(|value| value == argument);
            let (seen, pool) = match (is_key, is_value) {
                (true, _) => (&mut keys, KEYS.map(Value::from)),
                (_, true) => (&mut values, VALUES.map(Value::from)),
                _ => continue,
            };
            let turn = seen.iter().position(|earlier| earlier == argument).unwrap_or(seen.len());
            if turn == seen.len() {
                seen.push(argument.clone());
            }
            *argument = pool[turn % pool.len()].clone();
        }
    }
    for answer in usual.args.iter_mut().filter_map(answers_of).flatten() {
        let given = if value::tag(answer) == Some("resolved") { &mut answer["value"] } else { answer };
        if !is_usual(given) && !matches!(value::tag(given), Some("thrown" | "rejected")) {
            *given = VALUES[0].into();
        }
    }
    usual
}

fn answers_of(argument: &mut Value) -> Option<&mut Vec<Value>> {
    if value::tag(argument) == Some("spy") { argument.get_mut("value")?.as_array_mut() } else { None }
}

/// The nearest first.
pub fn of(input: &Input) -> Vec<Input> {
    let mut found = Vec::new();
    let mut edit = |change: &dyn Fn(&mut Input)| {
        let mut edited = input.clone();
        change(&mut edited);
        found.extend(Some(edited).filter(|edited| edited != input));
    };
    let Some(last) = input.steps.len().checked_sub(1) else {
        edit_first_call(input, &mut edit);
        return found;
    };
    // The last step stays: it gives the result, or is the wait after which nothing is pending.
    for index in 0..last {
        edit(&|edited| drop(edited.steps.remove(index)));
    }
    let delay = delay_in(input).unwrap_or(DELAY);
    let is_wait = |index: usize| matches!(input.steps[index], Step::Wait { .. });
    for index in (1..=last).filter(|&index| (0..=last).any(is_wait) && !is_wait(index) && !is_wait(index - 1)) {
        for tenths in [LAST_WAIT, SOON] {
            edit(&|edited| edited.steps.insert(index, Step::Wait { wait: delay / 10 * tenths }));
        }
    }
    for (index, step) in input.steps.iter().enumerate().rev() {
        if index < last && step.member() == input.steps[last].member() && !is_wait(index) && input.watch.is_empty() {
            edit(&|edited| edited.steps.truncate(index + 1));
        }
        let Some(first) = step.args().first().filter(|first| is_usual(first)) else { continue };
        let pool = if first.is_string() { KEYS.map(Value::from) } else { VALUES.map(Value::from) };
        for other in &pool[..3] {
            edit(&|edited| edited.steps[index].args_mut()[0] = other.clone());
        }
    }
    for (index, step) in input.steps.iter().enumerate() {
        if let Step::Call { call, .. } = step {
            edit(&|edited| {
                edited.steps[index] = Step::Call { call: call.iter().take(1).cloned().collect(), this: None }
            });
        }
        if let Step::Method { method, args } = step
            && let [rest @ .., _] = &args[..]
            && rest.len() >= 2
        {
            edit(&|edited| edited.steps[index] = Step::Method { method: method.clone(), args: rest.to_vec() });
        }
        if !is_wait(index) {
            edit(&|edited| edited.steps.insert(index, step.clone()));
        }
    }
    edit(&|edited| {
        let spies = edited.steps.iter_mut().flat_map(Step::args_mut).filter_map(answers_of);
        spies.for_each(|answers| answers.truncate(1));
    });
    edit_first_call(input, &mut edit);
    found
}

type StepEdit<'a> = dyn FnMut(&dyn Fn(&mut Input)) + 'a;

/// Other answers from a spy, and one more of a count.
fn edit_first_call(input: &Input, edit: &mut StepEdit) {
    for (index, argument) in input.args.iter().enumerate() {
        let answers = answers_of(&mut argument.clone()).cloned().unwrap_or_default();
        if let Some(first) = answers.first() {
            let success = vec![VALUES[0].into()];
            let after_first = |times: usize, rest: &[Value]| [&vec![first.clone(); times], rest].concat();
            let changes = [answers[1..].to_vec(), answers[..answers.len() - 1].to_vec()];
            let longer = [
                after_first(0, &success),
                after_first(1, &success),
                after_first(1, &answers),
                after_first(3, &answers),
            ];
            for changed in changes.into_iter().chain(longer).filter(|changed| !changed.is_empty()) {
                edit(&|edited| edited.args[index]["value"] = changed.clone().into());
            }
        }
        if let Some(count) = argument.as_u64().filter(|count| *count < u64::from(VALUES[0])) {
            edit(&|edited| edited.args[index] = (count + 1).into());
        }
    }
}

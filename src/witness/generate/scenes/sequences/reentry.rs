//! Callbacks that take a step themselves: a listener that removes itself, or a task that calls its own throttle.

use serde_json::{Value, json};

use crate::engine::{Input, Step, value};
use crate::witness::generate::literals::wrapped;
use crate::witness::generate::values::Maker;

pub fn reenters(input: &Input) -> bool {
    input.all_args().any(|argument| value::holds_tag(argument, "step"))
}

fn is_spy(argument: &Value) -> bool {
    value::tag(argument) == Some("spy")
}

fn spies(input: &mut Input) -> impl Iterator<Item = &mut Value> {
    input.args.iter_mut().chain(input.steps.iter_mut().flat_map(Step::args_mut)).filter(|argument| is_spy(argument))
}

/// Lets one of the input's spies take the step when it is first called.
pub fn add(maker: &mut Maker, input: &mut Input, mut step: Step) {
    *input = without(input);
    let Some(chosen) = maker.rng.choice(spies(input).collect::<Vec<_>>()).cloned() else { return };
    // What removes a listener takes the arguments that added it.
    let adding = input.steps.iter().map(Step::args).find(|args| args.contains(&chosen));
    if let Some(args) = adding.filter(|args| args.len() == step.args().len() && !maker.one_in(4)) {
        step.args_mut().clone_from_slice(args);
    }
    let answers = json!([wrapped("step", json!(step)), value::tagged("undefined")]);
    spies(input).filter(|spy| **spy == chosen).for_each(|spy| spy["value"] = answers.clone());
}

pub fn without(input: &Input) -> Input {
    let mut plain = input.clone();
    for spy in spies(&mut plain).filter(|spy| value::holds_tag(spy, "step")).filter_map(Value::as_object_mut) {
        spy.shift_remove("value");
    }
    plain
}

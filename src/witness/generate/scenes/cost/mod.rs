//! Looks for calls that never end, and for work that grows faster than the input.
//!
//! Each such call uses up its whole budget. So these inputs are few, are made from ordinary ones, and never pass
//! through the generator or the shrinker.

mod endless;
mod factory;
mod growing;
mod written;

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

pub use endless::endless_inputs;
pub(super) use factory::maker;
pub use growing::{growing_inputs, may_be_slower, overflowing_inputs, reaching_own_patterns};
pub use written::growing_texts_added;

use crate::engine::{Effect, Input, Observation, Outcome, Pair, Step, Stop, value};

/// A search gives up after this many calls that were slow or did not end.
const MOST_FAULTY_CALLS: usize = 10;

/// In CPU time. Heavy work that is linear is no fault, and still takes long to measure.
const LONGEST_SEARCH: Duration = Duration::from_secs(15);

/// More would make each probe of a buggy copy slower, and seldom find another.
const MOST_DIFFERENCES: usize = 2;

/// With so many repetitions, exponential work never ends, and any other is done at once.
const EXPLODES_BY: usize = 40;

/// Inputs run in batches of this many, so that few run after the search is over.
const BATCH: usize = 4;

/// A loop may be long with no fault in it, if it counts up to more than this or in steps of less than its inverse.
const LARGEST_COUNT: f64 = 1000.0;

/// In bytes. The result of the longer one just fits the limit on output, unless it grows.
const LONG_INPUTS: [usize; 2] = [12_000, 60_000];

/// The first of some inputs that measure cost on which one version has the fault. `side` is 0 for before and 1 for after.
pub fn slow_inputs(pair: Pair, side: usize, inputs: &[Input], most: usize) -> Result<Vec<Input>> {
    let mut slow = Vec::new();
    for batch in inputs.chunks(most.min(BATCH)) {
        let outcomes = pair.outcomes_of(side, batch)?;
        slow.extend(batch.iter().zip(outcomes).filter(|(_, seen)| is_faulty(seen)).map(|(input, _)| input.clone()));
        if slow.len() >= most {
            break;
        }
    }
    Ok(slow)
}

/// A few of some inputs that measure cost on which only one version has the fault.
pub fn slow_on_one_side(pair: Pair, side: usize, inputs: &[Input]) -> Result<Vec<Observation>> {
    let (mut found, mut exploding, mut slow_on_both, start) = (Vec::new(), Vec::new(), 0, pair.engine.spent());
    for batch in inputs.chunks(MOST_DIFFERENCES) {
        let is_over = pair.engine.spent() - start > LONGEST_SEARCH;
        if found.len() >= MOST_DIFFERENCES || slow_on_both >= MOST_FAULTY_CALLS || is_over {
            break;
        }
        for seen in pair.observe(&slow_inputs(pair, side, batch, MOST_DIFFERENCES)?)? {
            if seen.differs() {
                found.push(seen);
                continue;
            }
            slow_on_both += 1;
            let short = with_repetitions(&seen.input, EXPLODES_BY).watching(Effect::Ends);
            if exploding.is_empty() {
                exploding.extend(pair.observe(&[short])?.into_iter().filter(Observation::differs));
            }
        }
    }
    // Many a fix makes exponential work quadratic, and goes no further.
    if found.is_empty() {
        return Ok(exploding);
    }
    found.truncate(MOST_DIFFERENCES);
    Ok(found)
}

/// A few of some inputs on which only one version ends, now watched for that.
pub fn endless_on_one_side(pair: Pair, inputs: &[Input]) -> Result<Vec<Observation>> {
    let (mut found, mut hangs) = (Vec::new(), 0);
    let inputs: Vec<Input> = inputs.iter().filter(|input| !input.all_args().any(has_large_count)).cloned().collect();
    for batch in inputs.chunks(BATCH) {
        for seen in pair.observe(batch)?.iter().filter(|seen| is_faulty(&seen.before) || is_faulty(&seen.after)) {
            if hangs_on_one_side(seen) {
                found.extend(
                    pair.observe(&[seen.input.watching(Effect::Ends)])?.into_iter().filter(Observation::differs),
                );
            }
            hangs += 1;
            if found.len() == MOST_DIFFERENCES || hangs == MOST_FAULTY_CALLS {
                return Ok(found);
            }
        }
    }
    Ok(found)
}

pub fn hangs_on_one_side(seen: &Observation) -> bool {
    let hangs_alone =
        |one: &Outcome, other: &Outcome| one.stop().is_some_and(Stop::is_endless) && other.stop().is_none();
    hangs_alone(&seen.before, &seen.after) || hangs_alone(&seen.after, &seen.before)
}

/// Whether a call did not end, or was slow.
pub fn is_faulty(outcome: &Outcome) -> bool {
    outcome.stop().is_some_and(Stop::is_endless)
        || [Effect::Ends, Effect::Growth].iter().any(|effect| effect.fault().as_ref() == Some(outcome))
}

/// The input at a small size, with nothing measured. Other inputs can be bred from it cheaply.
pub fn unmeasured(input: &Input) -> Input {
    with_repetitions(input, 2)
}

fn with_repetitions(input: &Input, count: usize) -> Input {
    let mut plain = input.clone();
    plain.watch.retain(|effect| effect.fault().is_none());
    for (place, found) in places(input).into_iter().filter(|(_, found)| value::tag(found) == Some("repeated")) {
        let [start, middle, end] = [0, 1, 2].map(|part| &found["value"][part]);
        let parts = [vec![start], vec![middle; count], vec![end]].concat();
        let joined = if parts[0].is_string() {
            parts.iter().filter_map(|part| part.as_str()).collect::<String>().into()
        } else if parts[0].is_object() {
            parts.iter().filter_map(|part| part.as_object().cloned()).flatten().collect()
        } else {
            parts.iter().filter_map(|part| part.as_array()).flatten().cloned().collect()
        };
        plain = replaced(&plain, &place, joined);
    }
    plain
}

/// The input with its first text or list repeated to lengths that a limit would cut off.
pub fn lengthened(input: &Input) -> Vec<Input> {
    let longer = |old: &Value, length: usize| match old {
        Value::String(text) if !text.is_empty() => Some(text.repeat(length / text.len()).into()),
        Value::Array(items) if !items.is_empty() => {
            Some(items.iter().cycle().take(length / value::show(&items[0]).len().max(4)).cloned().collect())
        }
        _ => None,
    };
    let places = places(input);
    let with_length =
        |length| places.iter().find_map(|(place, old)| Some(replaced(input, place, longer(old, length)?)));
    LONG_INPUTS.into_iter().filter_map(with_length).collect()
}

fn has_large_count(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_large_count),
        Value::Object(fields) => fields.values().any(has_large_count),
        _ => value
            .as_f64()
            .is_some_and(|number| number != 0.0 && !(LARGEST_COUNT.recip()..=LARGEST_COUNT).contains(&number.abs())),
    }
}

/// Every value in the arguments of an input and of its steps, the outer ones first. Each has its place, as a JSON
/// pointer into the input.
fn places(input: &Input) -> Vec<(String, &Value)> {
    let mut lists = vec![("/args".to_owned(), &input.args[..])];
    for (index, step) in input.steps.iter().enumerate() {
        let field = match step {
            Step::Call { .. } => "call",
            Step::Again { .. } => "again",
            _ => "args",
        };
        lists.push((format!("/steps/{index}/{field}"), step.args()));
    }
    let mut found: Vec<(String, &Value)> = Vec::new();
    for (place, args) in lists {
        found.extend(args.iter().enumerate().map(|(index, arg)| (format!("{place}/{index}"), arg)));
    }
    let mut next = 0;
    while let Some((place, outer)) = found.get(next).cloned() {
        next += 1;
        let items = outer.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        let fields = outer.as_object().filter(|_| value::tag(outer).is_none()).into_iter().flatten();
        let fields = fields.map(|(name, field)| (name.replace('~', "~0").replace('/', "~1"), field));
        found.extend(items.chain(fields).map(|(key, inner)| (format!("{place}/{key}"), inner)));
    }
    found
}

fn replaced(input: &Input, place: &str, new: Value) -> Input {
    let mut json = serde_json::to_value(input).expect("an input is JSON");
    if let Some(old) = json.pointer_mut(place) {
        *old = new;
    }
    serde_json::from_value(json).expect("only an argument was replaced")
}

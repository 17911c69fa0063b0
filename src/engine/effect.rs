//! What a caller can notice besides one result. An input that watches effects has them as its outcome.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::value::{self, TAG};
use super::{Input, Outcome, Stop};

/// CPU time after which a call is taken never to end. Where it does end, a helper takes microseconds.
const ENDLESS: Duration = Duration::from_millis(200);

/// CPU time for measuring growth. js/growth.js stops well before this, unless one doubling of the input explodes.
const EXPLOSIVE: Duration = Duration::from_millis(1500);

const EFFECTS_TAG: &str = "effects";
const FASTER: &str = "faster than linear";

/// In the order in which js/scene.js lists them.
const FORMS: [&str; 3] = ["a promise", "frozen", "without a prototype"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// The last result
    Result,
    /// The result of each step
    Results,
    /// "unchanged", or the first call's arguments as they are left
    Arguments,
    /// The places in the arguments, and "an earlier result", with which the last result shares an object
    Sharing,
    /// The properties of built-in prototypes that were added or changed
    Prototypes,
    /// Which of "a promise", "frozen" and "without a prototype" the last result is
    Form,
    /// The arguments of each call of a spy
    Calls,
    /// When each call of a spy was made, in milliseconds from the start
    Times,
    /// What `localStorage` and `sessionStorage` hold at the end
    Storage,
    /// Whether it comes to an end, with no hang or stack overflow. A `repeated` part stands 200,000 times.
    Ends,
    /// "linear" or "faster than linear": how its time grows with the `repeated` part of its arguments
    Growth,
}

pub type Effects = BTreeMap<Effect, Value>;

impl Effect {
    /// What is seen of a function that does no such thing, for the effects that most functions do not have.
    pub fn when_absent(self) -> Option<Value> {
        match self {
            Effect::Arguments => Some("unchanged".into()),
            Effect::Sharing | Effect::Prototypes | Effect::Form => Some(json!([])),
            Effect::Ends => Some(true.into()),
            Effect::Growth => Some("linear".into()),
            Effect::Result | Effect::Results | Effect::Calls | Effect::Times | Effect::Storage => None,
        }
    }

    /// The CPU time of a call that is watched for this, if running out of it is an observation.
    pub(super) fn budget(self) -> Option<Duration> {
        match self {
            Effect::Ends => Some(ENDLESS),
            Effect::Growth => Some(EXPLOSIVE),
            _ => None,
        }
    }

    /// For the effects that measure cost: the outcome of a call that has the fault.
    pub fn fault(self) -> Option<Outcome> {
        let seen = match self {
            Effect::Ends => false.into(),
            Effect::Growth => FASTER.into(),
            _ => return None,
        };
        Some(Outcome::Returned(to_value(&[(self, seen)].into())))
    }

    /// Refuses a claim that no function could meet.
    pub fn validate(self, claimed: &Value) -> Result<()> {
        let each = |fits: fn(&Value) -> bool| claimed.as_array().is_some_and(|items| items.iter().all(fits));
        let (fits, allowed) = match self {
            Effect::Result => (true, "any value"),
            Effect::Results => (claimed.is_array(), "a list with the result of each step"),
            Effect::Arguments => (
                claimed == "unchanged" || is_list(claimed),
                r#""unchanged", or the list of arguments as they are left"#,
            ),
            Effect::Sharing => (
                each(|place| {
                    place == "an earlier result" || place.as_str().is_some_and(|it| it.starts_with("arguments["))
                }),
                r#"a list of places such as "arguments[0].a" and "an earlier result", or [] for none"#,
            ),
            Effect::Prototypes => (
                each(|property| property.as_str().is_some_and(|path| path.contains(['.', '[']))),
                r#"a list of properties such as "Object.prototype.polluted", or [] for none"#,
            ),
            Effect::Form => {
                let mut later = FORMS.iter();
                (
                    claimed.as_array().is_some_and(|forms| forms.iter().all(|form| later.any(|known| form == known))),
                    r#"a list of any of "a promise", "frozen" and "without a prototype", in that order"#,
                )
            }
            Effect::Calls => (
                each(|call| is_list(call) || is_list(&call["args"])),
                r#"a list with the arguments of each call, such as [[1], [2]] or [{"spy": 1, "args": [1]}]"#,
            ),
            Effect::Times => (each(Value::is_number), "a list of times in milliseconds, such as [0, 100]"),
            Effect::Storage => {
                let is_store = |(name, items): (&String, &Value)| {
                    matches!(name.as_str(), "localStorage" | "sessionStorage") && items.is_object()
                };
                (
                    claimed.as_object().is_some_and(|stores| stores.iter().all(is_store)),
                    r#"the items of `localStorage` or `sessionStorage`, such as {"localStorage": {"theme": "dark"}}"#,
                )
            }
            Effect::Ends => (claimed.is_boolean(), "true or false, without quotes"),
            Effect::Growth => (claimed == "linear" || claimed == FASTER, r#""linear" or "faster than linear""#),
        };
        ensure!(fits, "the effect {} cannot be {claimed}: it must be {allowed}", json!(self));
        value::validate(claimed)
    }

    fn show(self, seen: &Value) -> String {
        let is_absent = self.when_absent().as_ref() == Some(seen);
        let items = seen.as_array().map_or(std::slice::from_ref(seen), Vec::as_slice);
        let names = || items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ");
        match (self, is_absent) {
            (Effect::Result, _) => value::show(seen),
            (Effect::Results, _) => format!("the results {}", value::show(seen)),
            (Effect::Arguments, true) => "unchanged arguments".into(),
            (Effect::Arguments, false) => format!("arguments changed to ({})", value::show_list(items)),
            (Effect::Sharing, true) => "a result that shares nothing".into(),
            (Effect::Sharing, false) => format!("a result that shares {}", names()),
            (Effect::Prototypes, true) => "no change to a built-in prototype".into(),
            (Effect::Prototypes, false) => format!("a change to {}", names()),
            (Effect::Form, true) => "an ordinary result".into(),
            (Effect::Form, false) => format!("a result that is {}", names()),
            (Effect::Calls, _) => format!("callback calls {}", value::show(seen)),
            (Effect::Times, _) => format!("callback calls at {} ms", value::show(seen)),
            (Effect::Storage, _) => format!("storage {}", value::show(seen)),
            (Effect::Ends, true) => "a call that ends".into(),
            (Effect::Ends, false) => "a hang or a stack overflow".into(),
            (Effect::Growth, true) => "linear time".into(),
            (Effect::Growth, false) => "more than linear time".into(),
        }
    }
}

/// A list that JSON cannot hold is tagged.
fn is_list(value: &Value) -> bool {
    value.is_array() || value::tag(value).is_some()
}

/// As a value in the tagged encoding.
pub fn to_value(effects: &Effects) -> Value {
    json!({ TAG: EFFECTS_TAG, "value": effects })
}

/// `None` for any other value.
pub fn from_value(value: &Value) -> Option<Effects> {
    if value::tag(value) != Some(EFFECTS_TAG) {
        return None;
    }
    Effects::deserialize(&value["value"]).ok()
}

pub fn show(effects: &Effects) -> String {
    effects.iter().map(|(effect, seen)| effect.show(seen)).collect::<Vec<_>>().join(" and ")
}

/// For an input that asks whether it ends or how it grows, a limit is the answer.
pub(super) fn limit_as_answer(input: &Input, outcome: &mut Outcome) {
    let fault = match (input.watch.first(), outcome.stop()) {
        // So large an input may just take long.
        (Some(Effect::Ends), Some(Stop::Timeout)) if input.grows() => None,
        (Some(Effect::Ends), Some(stop)) if stop.is_endless() => Effect::Ends.fault(),
        (Some(Effect::Growth), Some(Stop::Timeout)) => Effect::Growth.fault(),
        _ => None,
    };
    if let Some(fault) = fault {
        *outcome = fault;
    }
}

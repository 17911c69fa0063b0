//! What kind of bug some cases show.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Case;
use crate::engine::{Effect, Input, value};

#[derive(Clone, Default)]
pub struct Nature {
    /// The effects that a regression says a function must not have.
    pub forbidden: BTreeSet<Effect>,
    /// No regression asks for more than that, so one that fails needs no source to show that something is wrong.
    pub only_forbids: bool,
    /// Some regression needs more than one call with plain data.
    pub has_scenes: bool,
    pub is_of_sequences: bool,
    /// Every regression needs a callback that gives a promise.
    pub needs_promises: bool,
    /// Every regression needs a time zone.
    pub needs_zone: bool,
    /// Some regression must give 0.
    pub expects_zero: bool,
    /// The argument that is a day such as "2024-03-05", if every regression has one and a time zone.
    pub day_position: Option<usize>,
}

impl Nature {
    pub fn of(cases: &[Case]) -> Nature {
        let regressions: Vec<&Case> = cases.iter().filter(|case| !case.is_control()).collect();
        let Some(first) = regressions.first() else { return Nature::default() };
        let inputs: Vec<Input> = regressions.iter().map(|case| case.input()).collect();
        let gives_promise = |arg: &Value| value::holds_tag(arg, "rejected") || value::holds_tag(arg, "resolved");
        let has_day_at = |position: &usize| {
            inputs.iter().all(|input| input.world.time_zone.is_some() && input.args.get(*position).is_some_and(is_day))
        };
        Nature {
            forbidden: regressions.iter().flat_map(|case| case.forbidden()).collect(),
            only_forbids: regressions.iter().all(|case| case.forbids_effects()),
            has_scenes: inputs.iter().any(|input| !input.is_plain() || input.is_sequence()),
            is_of_sequences: inputs.iter().any(Input::is_sequence),
            needs_promises: inputs.iter().all(|input| input.all_args().any(gives_promise)),
            needs_zone: inputs.iter().all(|input| input.world.time_zone.is_some()),
            expects_zero: regressions.iter().any(|case| case.expected.as_ref().is_some_and(|result| *result == 0)),
            day_position: (0..first.args.len()).find(has_day_at),
        }
    }

    pub fn forbids(&self, effect: Effect) -> bool {
        self.forbidden.contains(&effect)
    }
}

/// Whether it is a date without a time, which JavaScript reads as UTC.
pub fn is_day(value: &Value) -> bool {
    static DAY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$").expect("a valid pattern")
    });
    value.as_str().is_some_and(|text| DAY.is_match(text))
}

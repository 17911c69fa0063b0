//! Bugs that show in a time zone. A copy may fail at another clock change than the source did.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::Runner;
use crate::engine::{Input, Observation, World};

const DAY: Duration = Duration::from_secs(86_400);

/// The same call on each day of the year after it.
pub fn through_the_year(input: &Input) -> impl Iterator<Item = Input> {
    (1..365).map(|days| {
        let later = |text: &str| {
            let moment = humantime::parse_rfc3339(text).ok()? + DAY * days;
            Some(humantime::format_rfc3339_millis(moment).to_string())
        };
        let mut moved = input.clone();
        moved.world.now = input.world.now.as_deref().and_then(later);
        for argument in &mut moved.args {
            let text = if argument.get("value").is_some() { &mut argument["value"] } else { argument };
            *text = text.as_str().and_then(later).map_or(text.take(), Value::from);
        }
        moved
    })
}

pub fn in_utc(input: &Input) -> Input {
    Input { world: World { time_zone: None, ..input.world.clone() }, ..input.clone() }
}

/// Whether a copy gives just what the fixed source gives on all these calls.
pub fn gives_the_same<'a>(run: Runner, calls: impl Iterator<Item = &'a Observation> + Clone) -> Result<bool> {
    let inputs: Vec<Input> = calls.clone().map(|seen| seen.input.clone()).collect();
    Ok(run(&inputs)?.iter().zip(calls).all(|(own, seen)| own.meets(&seen.after)))
}

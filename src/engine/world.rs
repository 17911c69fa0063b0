//! What a call can learn of its surroundings.

use serde::{Deserialize, Serialize};

/// 2025-03-12T14:23:45.678Z: no part of it is round, so none hides a wrong unit.
const FIRST_START_MS: f64 = 1_741_789_425_678.0;

/// Some three and a half years, which moves every part of a date and of a time.
const STEP_MS: f64 = 108_794_168_417.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct World<'a> {
    pub time_zone: &'a str,
    /// `None` leaves the clock and chance real. Node ignores it.
    pub made_up: Option<ClockAndChance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockAndChance {
    pub start_ms: f64,
    /// `Math.random` starts from it in every call.
    pub seed: u32,
}

impl World<'static> {
    /// The world of probes, in which a result that depends on the clock or on chance shows by varying.
    pub const REAL: World<'static> = World { time_zone: super::TIME_ZONE, made_up: None };

    /// One behind UTC and one ahead of it, with clock changes in opposite seasons, and one with a part of an hour.
    pub const OTHER_ZONES: [&'static str; 3] = ["America/Los_Angeles", "Pacific/Auckland", "Asia/Kathmandu"];

    /// A world in UTC that is the same on every machine. A higher number has a later clock and other chance.
    pub fn numbered(number: u32) -> World<'static> {
        let made_up = ClockAndChance { start_ms: FIRST_START_MS + f64::from(number) * STEP_MS, seed: number + 1 };
        World { made_up: Some(made_up), ..World::REAL }
    }
}

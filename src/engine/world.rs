//! What a call can learn of its surroundings. All of it is made up.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// 2025-03-12T14:23:45.678Z: no part of it is round, so none hides a wrong unit. js/world.js has it too.
const USUAL_START: Duration = Duration::from_millis(1_741_789_425_678);

/// Some three and a half years, which moves every part of a date and of a time.
const STEP: Duration = Duration::from_millis(108_794_168_417);

/// A function that reaches for a part that is left out here cannot run, apart from the first three.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct World {
    /// Such as "Asia/Kolkata" [default: UTC]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// When the clock starts [default: 2025-03-12T14:23:45.678Z]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<String>,
    /// What `Math.random` starts from [default: 1]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// `process.env`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_storage: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_storage: Option<BTreeMap<String, String>>,
    /// The page's address
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Plain data, such as {"userAgent": "…"}
    #[serde(skip_serializing_if = "Option::is_none")]
    pub navigator: Option<Map<String, Value>>,
    /// Plain data, such as {"innerWidth": 600}
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Map<String, Value>>,
}

impl World {
    /// One behind UTC and one ahead of it, with clock changes in opposite seasons, and one with a part of an hour.
    pub const OTHER_ZONES: [&'static str; 3] = ["America/Los_Angeles", "Pacific/Auckland", "Asia/Kathmandu"];

    /// A world in UTC that is the same on every machine. A higher number has a later clock and other chance.
    pub fn numbered(number: u32) -> World {
        let start = SystemTime::UNIX_EPOCH + USUAL_START + STEP * number;
        World {
            now: Some(humantime::format_rfc3339_millis(start).to_string()),
            seed: Some(number + 1),
            ..World::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == World::default()
    }

    pub(super) fn validate(&self) -> Result<()> {
        if let Some(now) = &self.now {
            humantime::parse_rfc3339(now)
                .map_err(|_| anyhow!("`now` must be a time in UTC, such as 2025-03-12T14:00:00Z"))?;
        }
        if let Some(location) = &self.location {
            url::Url::parse(location).map_err(|why| anyhow!("`location` must be a whole address: {why}"))?;
        }
        Ok(())
    }

    /// Its parts by name, as they are written in a witness.
    pub fn parts(&self) -> Map<String, Value> {
        serde_json::to_value(self).ok().and_then(|parts| parts.as_object().cloned()).unwrap_or_default()
    }
}

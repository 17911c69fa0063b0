//! What a call can learn of its surroundings. All of it is made up.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// 2025-03-12T14:23:45.678Z: no part of it is round, so none hides a wrong unit. js/world.js has it too.
const USUAL_START: Duration = Duration::from_millis(1_741_789_425_678);

/// Some three and a half years, which moves every part of a date and of a time.
const STEP: Duration = Duration::from_millis(108_794_168_417);

/// A function that reaches for a part that is left out here cannot run, apart from the first four. With
/// storage, `location` or `navigator` there is also a `window`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct World {
    /// Such as "Asia/Kolkata" [default: UTC]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// When the clock starts, in UTC or with an offset [default: 2025-03-12T14:23:45.678Z]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<String>,
    /// What `Math.random` starts from [default: 1]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// What every `Math.random()` gives, from 0 to just under 1
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<f64>,
    /// `process.env` and `import.meta.env`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    /// `process.platform`, such as "win32"
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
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

    /// `now`, if it is given and is a time.
    pub fn start(&self) -> Option<SystemTime> {
        let now = self.now.as_deref()?;
        let (wall_clock, offset) = now.split_at_checked(now.len().checked_sub("+00:00".len())?)?;
        let Some(distance) = offset.strip_prefix(['+', '-']) else { return humantime::parse_rfc3339(now).ok() };
        let distance = humantime::parse_rfc3339(&format!("1970-01-01T{distance}:00Z")).ok()?;
        let distance = distance.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let wall_clock = humantime::parse_rfc3339(&format!("{wall_clock}Z")).ok()?;
        if offset.starts_with('+') { wall_clock.checked_sub(distance) } else { wall_clock.checked_add(distance) }
    }

    pub fn is_empty(&self) -> bool {
        *self == World::default()
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            self.now.is_none() || self.start().is_some(),
            "`now` must be a time with its offset, such as 2025-03-12T14:00:00Z or 2025-03-12T19:30:00+05:30"
        );
        if let Some(zone) = &self.time_zone {
            // ICU can only be asked by setting it. That is harmless here, since calls run in other processes.
            ensure!(
                super::isolate::set_time_zone(zone),
                "`timeZone` cannot be {zone:?}: it must be an IANA name, such as \"America/New_York\" or \"UTC\""
            );
        }
        if let Some(location) = &self.location {
            url::Url::parse(location).map_err(|why| anyhow!("`location` must be an absolute URL: {why}"))?;
        }
        ensure!(self.random.is_none_or(|draw| (0.0..1.0).contains(&draw)), "`random` must be from 0 to just under 1");
        let mut data = self.navigator.iter().chain(&self.window).flat_map(Map::values);
        data.try_for_each(super::value::validate)
    }

    pub fn has_storage(&self) -> bool {
        self.local_storage.is_some() || self.session_storage.is_some()
    }

    /// Without a time zone or a fixed draw, unless one of the others has such a part too.
    pub fn narrowed_to<'a>(&self, mut others: impl Iterator<Item = &'a World> + Clone) -> World {
        let time_zone = self.time_zone.clone().filter(|_| others.clone().any(|other| other.time_zone.is_some()));
        let random = self.random.filter(|_| others.any(|other| other.random.is_some()));
        World { time_zone, random, ..self.clone() }
    }

    pub fn without(&self, part: &str) -> World {
        let mut parts = self.parts();
        parts.remove(part);
        serde_json::from_value(parts.into()).unwrap_or_default()
    }

    /// What follows a call, as in ` in Asia/Kolkata with env {}`.
    pub(super) fn show(&self) -> String {
        let (mut text, mut joint) = (String::new(), " with");
        text.extend(self.time_zone.iter().map(|zone| format!(" in {zone}")));
        text.extend(self.now.iter().map(|now| format!(" at {now}")));
        for (name, part) in self.without("timeZone").without("now").parts() {
            text += &*format!("{} {name} {}", std::mem::replace(&mut joint, ","), super::value::show(&part));
        }
        text
    }

    /// Its parts by name, as they are written in a witness.
    pub fn parts(&self) -> Map<String, Value> {
        serde_json::to_value(self).ok().and_then(|parts| parts.as_object().cloned()).unwrap_or_default()
    }
}

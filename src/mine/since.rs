//! Reads `--since`: a date, an age or a revision.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::error::Code;
use crate::repo::{Repository, Since};

const HINT: &str = "give a date such as 2024-06-01, an age such as 90d or \"6 months\", or a revision such as v1.2.0";

/// Git shortens an id to no less. `365d` is an age, though an id could start so.
const SHORTEST_ID: usize = 7;

pub fn parse(text: &str, repository: &Repository) -> Result<Since> {
    let refusal = |why: &str| Code::InvalidRequest.advise(format!("`{text}` {why}"), HINT);
    let at = |time: SystemTime| Since::Time(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs());
    let time = humantime::parse_rfc3339_weak;
    if let Ok(date) = time(text).or_else(|_| time(&format!("{text} 00:00:00"))) {
        return Ok(at(date));
    }
    // A year would else be taken for the start of some commit's id.
    if text.len() < SHORTEST_ID && text.parse::<u32>().is_ok() {
        return Err(refusal("is only a number"));
    }
    let is_id = text.len() >= SHORTEST_ID && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(age) = age_of(text).filter(|_| !is_id) {
        if text.strip_suffix('m').is_some_and(|number| number.parse::<u64>().is_ok()) {
            return Err(refusal("could be minutes or months"));
        }
        return Ok(at(SystemTime::now().checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH)));
    }
    let unknown = |_| refusal("is not a date, an age or a revision of this repository");
    repository.commit(text).map(Since::Commit).map_err(unknown)
}

/// Git's spellings, "2 weeks ago" and "2.weeks.ago", count too.
fn age_of(text: &str) -> Option<Duration> {
    let text = text.strip_suffix("ago").unwrap_or(text).trim_end_matches([' ', '.']);
    let parts = text.split_once('.').filter(|(_, unit)| unit.starts_with(char::is_alphabetic));
    humantime::parse_duration(&parts.map_or(text.into(), |(number, unit)| format!("{number} {unit}"))).ok()
}

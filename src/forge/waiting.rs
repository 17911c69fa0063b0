//! How long to wait: for a rate limit to lift, before a retry, and between writes.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::failure::Limited;
use super::http::Reply;
use crate::error::Advice;

pub(super) struct Waiter {
    pub longest: Duration,
    pub report: Box<dyn Fn(&str) + Send + Sync>,
    pub sleep: Box<dyn Fn(Duration) + Send + Sync>,
}

impl Default for Waiter {
    fn default() -> Waiter {
        Waiter { longest: Duration::from_secs(900), report: Box::new(|_| ()), sleep: Box::new(std::thread::sleep) }
    }
}

impl Waiter {
    /// Waits for a rate limit that has already been waited for `earlier` times, unless that is hopeless.
    pub fn sit_out(&self, wait: Duration, earlier: u32) -> Result<()> {
        let length = humantime::format_duration(wait);
        if wait > self.longest || earlier >= 5 {
            let hint =
                "run the command again then, or raise --max-wait; requests without a token have a far lower limit";
            return Err(Limited(Advice { cause: format!("it lifts in {length}"), hint: hint.into() }).into());
        }
        (self.report)(&format!("the forge's rate limit is reached; waiting {length}"));
        (self.sleep)(wait);
        Ok(())
    }

    pub fn before_retry(&self, error: &anyhow::Error, wait: Duration) {
        (self.report)(&format!("{error}; trying again"));
        (self.sleep)(wait);
    }
}

/// The waits before each retry of a request that failed in passing.
pub(super) fn retry_waits() -> impl Iterator<Item = Duration> {
    [1, 2, 4].into_iter().map(Duration::from_secs)
}

/// How long the server wants us to wait, if this reply is a rate limit. A limited request had no effect.
pub(super) fn rate_limit(reply: &Reply, earlier: u32) -> Option<Duration> {
    if !matches!(reply.status, 403 | 429) {
        return None;
    }
    let seconds = |name| reply.header(name)?.parse::<u64>().ok();
    let date = |name| Some(epoch_seconds(httpdate::parse_http_date(reply.header(name)?).ok()?));
    // By the server's clock, since ours may be wrong; a second more, since both times are rounded.
    let until = |then: u64| then.saturating_sub(date("date").unwrap_or_else(|| epoch_seconds(SystemTime::now()))) + 1;
    let asked = seconds("retry-after").or_else(|| date("retry-after").map(until));
    let primary = || seconds("x-ratelimit-reset").filter(|_| seconds("x-ratelimit-remaining") == Some(0)).map(until);
    let secondary = || {
        let words = String::from_utf8_lossy(&reply.body).to_lowercase();
        (reply.status == 429 || words.contains("rate limit") || words.contains("abuse detection"))
            .then(|| 60 << earlier)
    };
    asked.or_else(primary).or_else(secondary).map(Duration::from_secs)
}

fn epoch_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

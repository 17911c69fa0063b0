//! What the server's refusals mean, and what to do about each.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

use super::http::ApiReply;
use super::server::API_EXAMPLES;
use crate::error::{Advice, Code};
use crate::http;
use crate::text::{one_line, shorten};

pub(super) const SET_A_TOKEN: &str = "set AUTOFIX_GITHUB_TOKEN, GITHUB_TOKEN or GH_TOKEN; \
    a workflow must pass its token under `env:`, and one for a fork's pull request gets no secrets";

/// A reply with an error status. Its source holds the server's words and our hint.
#[derive(Debug, thiserror::Error)]
#[error("{request} was answered with {status}")]
pub(super) struct ErrorStatus {
    pub status: u16,
    request: String,
    #[source]
    pub(super) advice: Advice,
}

/// A request that got no whole reply, and may or may not have taken effect.
#[derive(Debug, thiserror::Error)]
#[error("{request} got no reply")]
pub(super) struct Unanswered {
    pub request: String,
    #[source]
    pub advice: Advice,
}

#[derive(Debug, thiserror::Error)]
#[error("the reply to {request} is over the limit of {} MiB", super::http::REPLY_LIMIT >> 20)]
pub(super) struct TooLarge {
    pub request: String,
}

/// The HTTP status behind an error, if the server refused.
pub fn status_of(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<ErrorStatus>().map(|refusal| refusal.status)
}

#[derive(Debug, thiserror::Error)]
#[error("the forge's rate limit is reached")]
pub(super) struct RateLimited {
    pub lifts_in: Option<Duration>,
    #[source]
    advice: Advice,
}

impl RateLimited {
    /// `None` if the reply is not about a rate limit.
    pub fn of(reply: &ApiReply, body: &str) -> Option<RateLimited> {
        if !matches!(reply.status, 403 | 429) {
            return None;
        }
        let lifts_in = http::retry_after(&reply.headers).or_else(|| time_until_reset(reply));
        let words = body.to_lowercase();
        let is_named = reply.status == 429 || words.contains("rate limit") || words.contains("abuse detection");
        let cause = match lifts_in {
            Some(wait) => format!("it lifts in {}", humantime::format_duration(wait)),
            None if is_named => "the forge does not say when it lifts".into(),
            None => return None,
        };
        let hint = "run the command again later, or raise --max-wait; requests without a token have a far lower limit";
        Some(RateLimited { lifts_in, advice: Advice::new(Code::TryLater, cause, hint) })
    }
}

/// If the hour's requests are used up.
fn time_until_reset(reply: &ApiReply) -> Option<Duration> {
    if reply.header("x-ratelimit-remaining")? != "0" {
        return None;
    }
    let reset = UNIX_EPOCH.checked_add(http::parse_seconds(reply.header("x-ratelimit-reset")?)?)?;
    Some(http::time_until(reset, &reply.headers))
}

/// Whether any other request would fail in the same way, so that work on other repositories is pointless.
pub fn ends_all_work(error: &anyhow::Error) -> bool {
    error.is::<RateLimited>() || error.is::<Unanswered>() || status_of(error) == Some(401)
}

/// Whether trying again may help. If so, a write may have taken effect all the same.
pub(super) fn is_passing(error: &anyhow::Error) -> bool {
    error.is::<Unanswered>() || matches!(status_of(error), Some(408 | 500 | 502..=504))
}

/// Turns a refusal with one of these statuses into `None`.
pub(super) fn unless<T>(statuses: &[u16], result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
    match result {
        Err(error) if status_of(&error).is_some_and(|status| statuses.contains(&status)) => Ok(None),
        result => result.map(Some),
    }
}

/// Gives a refusal with this status the hint of a caller that knows better what it means.
pub(super) fn explain(mut error: anyhow::Error, status: u16, hint: &str) -> anyhow::Error {
    if let Some(refusal) = error.downcast_mut::<ErrorStatus>()
        && refusal.status == status
    {
        refusal.advice.hint = hint.into();
    }
    error
}

impl ErrorStatus {
    /// `body` is the reply's text, with the token taken out.
    pub(super) fn new(request: String, reply: &ApiReply, body: &str, has_token: bool) -> ErrorStatus {
        let cause = shorten(&one_line(&message(body)), 500).into_owned();
        ErrorStatus { status: reply.status, request, advice: Advice::new(Code::Other, cause, hint(reply, has_token)) }
    }

    /// Whether the server's words hold this lower-case phrase.
    pub fn says(&self, phrase: &str) -> bool {
        self.advice.cause.to_lowercase().contains(phrase)
    }
}

fn message(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let details = json["errors"].as_array().into_iter().flatten().filter_map(|error| {
        let text = error.as_str().or(error["message"].as_str()).map(str::to_owned);
        text.or_else(|| Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?)))
    });
    let parts: Vec<String> = json["message"].as_str().map(str::to_owned).into_iter().chain(details).collect();
    match body.trim() {
        _ if !parts.is_empty() => parts.join(": "),
        "" => "no reason was given".into(),
        page if page.starts_with('<') => "a web page came instead of a reason".into(),
        text => text.into(),
    }
}

fn hint(reply: &ApiReply, has_token: bool) -> String {
    if let Some(sso) = reply.header("x-github-sso") {
        return format!("authorise the token for the organisation's single sign-on ({})", one_line(sso));
    }
    match (reply.status, reply.header("x-accepted-github-permissions")) {
        (401 | 403, _) if !has_token => SET_A_TOKEN.into(),
        (404, _) if !has_token => format!("check the name; a private repository needs a token: {SET_A_TOKEN}"),
        (401, _) => "the token is wrong, expired or meant for another server; make a new one".into(),
        (403, Some(needed)) => format!(
            "the token needs these permissions: {}; for a fork's pull request, a workflow's token can only read",
            one_line(needed)
        ),
        (403, None) => "the token lacks a permission or scope for this, or the repository is archived".into(),
        (404, _) => format!(
            "check the name, and that the token can see the repository: a private one looks missing, and a \
             workflow's GITHUB_TOKEN sees only its own. Also check --api-url: {API_EXAMPLES}"
        ),
        (500.., _) => "the server has an internal error; run the command again later".into(),
        _ => "correct what the server names, and run the command again".into(),
    }
}

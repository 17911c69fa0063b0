//! What went wrong with a request, and whether another is worth sending.

use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;

use crate::http;

const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub const CONTEXT_HINT: &str = "use a model with a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; llama-server: -c)";
pub const ADDRESS_HINT: &str = "check FIX_BASE_URL (it usually ends in /v1) and FIX_MODEL";
pub const OTHER_MODEL_HINT: &str = "try another model with FIX_MODEL";

pub struct ModelFailure {
    pub kind: Recourse,
    pub message: String,
    pub hint: &'static str,
}

pub enum Recourse {
    /// The same request may work later.
    Passing {
        wait: Option<Duration>,
    },
    /// A request with other fields may work.
    Rejected {
        param: String,
    },
    Final,
}

impl ModelFailure {
    pub fn last(message: impl Into<String>, hint: &'static str) -> ModelFailure {
        ModelFailure { kind: Recourse::Final, message: message.into(), hint }
    }

    pub fn passing(message: impl Into<String>) -> ModelFailure {
        ModelFailure { kind: Recourse::Passing { wait: None }, message: message.into(), hint: "try again later" }
    }

    /// Reads an error reply, or an `error` that came inside a 200.
    pub fn reported(status: u16, headers: &HeaderMap, body: &str) -> ModelFailure {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").or(json.pointer("/choices/0/error")).unwrap_or(json);
        let said = error.as_str().or(error["message"].as_str()).unwrap_or(body).trim();
        let status = match (status, error["code"].as_u64()) {
            (200, Some(code @ 400..600)) => code as u16,
            _ => status,
        };
        let message = if status == 200 { said.to_owned() } else { format!("HTTP {status}: {said}") };
        let labels = format!("{} {} {said}", error["code"], error["type"]).to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| labels.contains(word));
        let wait = wait_asked(headers, error);
        let (kind, hint) = match status {
            _ if mentions(&["content_filter"]) => (Recourse::Final, "the service's content filter blocked the prompt"),
            _ if mentions(&["insufficient_quota"]) => (Recourse::Final, "add credit to the account"),
            402 if wait.is_none() => (Recourse::Final, "add credit to the account"),
            _ if status == 413 || mentions(&["request too large"]) => {
                (Recourse::Final, "the request is larger than the account's allowance; use another tier or service")
            }
            _ if mentions(&["context_length", "context_size", "context length", "context size"]) => {
                (Recourse::Final, CONTEXT_HINT)
            }
            _ if status == 401 || mentions(&["api key", "api_key"]) && status == 400 => {
                (Recourse::Final, "check the key; with FIX_BASE_URL, only FIX_API_KEY or that host's own key is sent")
            }
            403 => (Recourse::Final, "the key may lack access to this model, or moderation blocked the prompt"),
            _ if wait.is_some_and(|wait| wait > LONGEST_WAIT) => {
                (Recourse::Final, "the service asks for a wait of over two minutes; try again later")
            }
            400 if mentions(&["json_validate_failed"]) => (Recourse::Passing { wait }, OTHER_MODEL_HINT),
            400 | 422 => {
                (Recourse::Rejected { param: error["param"].as_str().unwrap_or_default().into() }, ADDRESS_HINT)
            }
            500 | 501 if mentions(&["response_format", "json_schema", "grammar"]) => {
                (Recourse::Rejected { param: "response_format".into() }, OTHER_MODEL_HINT)
            }
            200 | 402 | 408 | 409 | 429 | 500.. => (Recourse::Passing { wait }, "try again later"),
            300..400 => (Recourse::Final, "redirects are not followed; set FIX_BASE_URL to the final address"),
            _ => (Recourse::Final, ADDRESS_HINT),
        };
        ModelFailure { kind, message, hint }
    }
}

/// Gemini names its wait in the error, and not in a header.
fn wait_asked(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    http::retry_after(headers).or_else(|| {
        let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        http::parse_seconds(delay.trim_end_matches('s'))
    })
}

impl From<ureq::Error> for ModelFailure {
    fn from(error: ureq::Error) -> ModelFailure {
        match error {
            ureq::Error::Timeout(_) => ModelFailure::last("timed out", "raise FIX_TIMEOUT, which is in seconds"),
            ureq::Error::BodyExceedsLimit(limit) => {
                ModelFailure::last(format!("the reply is over the limit of {} MiB", limit >> 20), OTHER_MODEL_HINT)
            }
            ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::ConnectionRefused => {
                ModelFailure::passing(format!("the connection failed: {error}"))
            }
            error => ModelFailure::last(
                format!("cannot connect: {error}"),
                "check FIX_BASE_URL, and that the server is running",
            ),
        }
    }
}

impl From<std::io::Error> for ModelFailure {
    fn from(error: std::io::Error) -> ModelFailure {
        ureq::Error::from(error).into()
    }
}

//! What went wrong with a request, and whether another is worth sending.

use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;

use super::settings::ModelSettings;
use crate::http;

/// As in OpenAI's own client.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub const CONTEXT_HINT: &str = "use a model with a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; llama-server: -c)";
pub const OTHER_MODEL_HINT: &str = "try another model with FIX_MODEL";
const CREDIT_HINT: &str = "add credit to the account";

/// How services say that a model is unknown to them, retired, or not named.
const NO_SUCH_MODEL: [&str; 12] = [
    "model_not_found",
    "model not found",
    "invalid_model",
    "invalid model",
    "unknown model",
    "not a valid model",
    "no such model",
    "does not exist",
    "decommissioned",
    "no longer available",
    "model is required",
    "provide a model",
];

pub struct ModelFailure {
    pub trouble: Trouble,
    pub message: String,
}

pub enum Trouble {
    /// The same request may work later.
    Passing {
        wait: Option<Duration>,
    },
    /// A request with other fields may work. `param` is empty if the service blames none.
    Field {
        param: String,
    },
    /// The prompt and the output limit together are more tokens than the account may use in a minute.
    OverAllowance {
        allowance: Option<u32>,
    },
    NoSuchModel,
    /// A 404 that does not say whether it is about the model or the address.
    NotFound,
    Address,
    Key,
    Other {
        hint: &'static str,
    },
}

impl ModelFailure {
    pub fn new(trouble: Trouble, message: impl Into<String>) -> ModelFailure {
        ModelFailure { trouble, message: message.into() }
    }

    pub fn other(message: impl Into<String>, hint: &'static str) -> ModelFailure {
        ModelFailure::new(Trouble::Other { hint }, message)
    }

    pub fn passing(message: impl Into<String>) -> ModelFailure {
        ModelFailure::new(Trouble::Passing { wait: None }, message)
    }

    /// Reads an error reply, or an `error` that came inside a 200.
    pub fn reported(status: u16, headers: &HeaderMap, body: &str) -> ModelFailure {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps its error in an array.
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").or(json.pointer("/choices/0/error")).unwrap_or(json);
        let said = error.as_str().or(error["message"].as_str()).unwrap_or(body).trim();
        let status = match (status, error["code"].as_u64()) {
            (200, Some(code @ 400..600)) => code as u16,
            _ => status,
        };
        let message = if status == 200 { said.to_owned() } else { format!("HTTP {status}: {said}") };
        ModelFailure { trouble: Trouble::of(status, error, said, wait_asked(headers, error)), message }
    }
}

impl Trouble {
    fn of(status: u16, error: &Value, said: &str, wait: Option<Duration>) -> Trouble {
        let words = format!("{} {} {said}", error["code"], error["type"]).to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let other = |hint| Trouble::Other { hint };
        let param = error["param"].as_str().unwrap_or_default();
        match status {
            _ if mentions(&["content_filter"]) => other("the service's content filter blocked the prompt"),
            _ if mentions(&["insufficient_quota", "credit balance"]) => other(CREDIT_HINT),
            402 if wait.is_none() => other(CREDIT_HINT),
            _ if status == 413 || mentions(&["request too large"]) => {
                Trouble::OverAllowance { allowance: allowance_in(&words) }
            }
            _ if mentions(&[
                "context_length",
                "context_size",
                "context length",
                "context size",
                "prompt is too long",
            ]) =>
            {
                other(CONTEXT_HINT)
            }
            401 => Trouble::Key,
            400 if mentions(&["api key", "api_key"]) => Trouble::Key,
            400 if mentions(&["json_validate_failed"]) => Trouble::Passing { wait },
            400 | 403 | 404 | 410 | 422 if param == "model" || mentions(&["model"]) && mentions(&NO_SUCH_MODEL) => {
                Trouble::NoSuchModel
            }
            404 | 410 if mentions(&["model", "no endpoints"]) => Trouble::NoSuchModel,
            404 | 410 => Trouble::NotFound,
            403 => other("the key may lack access to this model, or moderation blocked the prompt"),
            _ if wait.is_some_and(|wait| wait > LONGEST_WAIT) => {
                other("the service asks for a wait of over two minutes; try again later")
            }
            400 | 422 => Trouble::Field { param: param.into() },
            500 | 501 if mentions(&["response_format", "json_schema", "grammar"]) => {
                Trouble::Field { param: "response_format".into() }
            }
            200 | 402 | 408 | 409 | 429 | 500.. => Trouble::Passing { wait },
            300..400 => other("redirects are not followed; set FIX_BASE_URL to the final address"),
            _ => Trouble::Address,
        }
    }

    pub fn hint(&self, settings: &ModelSettings) -> String {
        match self {
            Trouble::Passing { .. } => "try again later".into(),
            Trouble::Field { .. } | Trouble::NoSuchModel => OTHER_MODEL_HINT.into(),
            Trouble::OverAllowance { .. } => {
                "the prompt is larger than the account's allowance; use another tier or service".into()
            }
            Trouble::NotFound | Trouble::Address => match settings.base_variable {
                Some(name) => format!("check {name} (it usually ends in /v1), and that the server is running"),
                None => "check the network, and any proxy".into(),
            },
            Trouble::Key => match settings.key_variable {
                Some(name) => format!("check the key in {name}"),
                None => "set FIX_API_KEY; no key was sent, since each goes only to its own service".into(),
            },
            Trouble::Other { hint } => (*hint).into(),
        }
    }
}

/// Groq and OpenAI both write "Limit 8000, Requested 12328".
fn allowance_in(words: &str) -> Option<u32> {
    let (before, _) = words.split_once(", requested ")?;
    before.rsplit_once("limit ")?.1.parse().ok()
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
            ureq::Error::Timeout(reason) if reason != ureq::Timeout::Connect => {
                ModelFailure::other("timed out", "raise FIX_TIMEOUT, which is in seconds")
            }
            ureq::Error::BodyExceedsLimit(limit) => {
                ModelFailure::other(format!("the reply is over the limit of {} MiB", limit >> 20), OTHER_MODEL_HINT)
            }
            ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::ConnectionRefused => {
                ModelFailure::passing(format!("the connection failed: {error}"))
            }
            error => ModelFailure::new(Trouble::Address, format!("cannot connect: {error}")),
        }
    }
}

impl From<std::io::Error> for ModelFailure {
    fn from(error: std::io::Error) -> ModelFailure {
        ureq::Error::from(error).into()
    }
}

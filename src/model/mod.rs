//! The chat client for every OpenAI-compatible service.
//!
//! Ask for a type and get a checked value of it. Outgoing text is redacted here, so no caller can forget to.

mod answer;
mod catalogue;
mod dialect;
mod failure;
mod reply;
mod settings;

use std::cell::LazyCell;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use backon::ExponentialBuilder;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use answer::strict_schema;
use dialect::Dialect;
use failure::{ModelFailure, Trouble};
pub use settings::{ModelSettings, SETUP_HINT, Vendor};

use crate::error::advise;
use crate::http;
use crate::process::secrets::{REDACTED, redact};
use crate::text::shorten;

/// Few and short, since a person may be waiting.
const PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_times(2).with_jitter();

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    role: &'static str,
    pub content: String,
}

impl Message {
    pub fn system(content: impl Into<String>) -> Message {
        Message { role: "system", content: content.into() }
    }

    pub fn user(content: impl Into<String>) -> Message {
        Message { role: "user", content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Message {
        Message { role: "assistant", content: content.into() }
    }
}

pub struct Client {
    settings: ModelSettings,
    agent: ureq::Agent,
    /// What the service has turned out to accept, kept for later questions.
    dialect: Mutex<Dialect>,
}

impl Client {
    /// `None` if the environment names no model.
    pub fn from_env() -> Result<Option<Client>> {
        Ok(ModelSettings::from_variables(|name| std::env::var(name).ok())?.map(Client::new))
    }

    /// For a command that cannot work without a model.
    pub fn required() -> Result<Client> {
        Client::from_env()?.ok_or_else(|| advise("no model is configured", SETUP_HINT))
    }

    pub fn new(settings: ModelSettings) -> Client {
        let agent = http::agent(&settings.endpoint, settings.timeout);
        Client { agent, dialect: Mutex::new(Dialect::of(&settings)), settings }
    }

    pub fn model(&self) -> &str {
        self.settings.model.as_deref().unwrap_or("the server's model")
    }

    /// How many bytes of material one prompt may hold. It is unbounded until a refusal shows that the account has
    /// a small allowance, so a caller whose question failed can look here and ask a shorter one.
    pub fn prompt_room(&self) -> usize {
        self.dialect.lock().expect("no holder panics").prompt_room().unwrap_or(usize::MAX)
    }

    /// The answer as a `T`, which must be a struct. Its doc comments reach the model as descriptions.
    pub fn ask<T: DeserializeOwned + JsonSchema>(&self, messages: &[Message]) -> Result<T> {
        self.converse(messages, None)
    }

    /// Like [`Client::ask`], and hands over the text of one string field piece by piece as it arrives.
    pub fn ask_streaming<T: DeserializeOwned + JsonSchema>(
        &self,
        messages: &[Message],
        field: &str,
        mut show: impl FnMut(&str),
    ) -> Result<T> {
        let mut shown = String::new();
        let mut watch = |content: &str| {
            let text = answer::partial_field(content, field);
            match text.strip_prefix(&shown) {
                Some("") => return,
                Some(more) => show(more),
                None if shown.starts_with(&text) => return,
                // A second try words it differently.
                None => show(&format!("\n{text}")),
            }
            shown = text;
        };
        self.converse(messages, Some(&mut watch))
    }

    fn converse<T: DeserializeOwned + JsonSchema>(&self, messages: &[Message], mut watch: Watch) -> Result<T> {
        let schema = strict_schema::<T>();
        let mut messages: Vec<Message> = messages
            .iter()
            .map(|message| Message { content: redact(&self.hide(&message.content)), ..*message })
            .collect();
        // Local servers enforce a schema without showing it to the model, and routers may drop it.
        let format = format!("Answer with one JSON object and nothing else. Its JSON schema:\n{schema}");
        match messages.first_mut() {
            Some(first) if first.role == "system" => first.content += &format!("\n\n{format}"),
            _ => messages.insert(0, Message::system(format)),
        }
        let content = self.complete(&messages, &schema, &mut watch)?;
        answer::parse(&content).or_else(|problem| {
            messages.push(Message::assistant(shorten(&content, 4000)));
            messages.push(Message::user(format!("That answer is not valid: {problem}. Send the JSON object alone.")));
            answer::parse(&self.complete(&messages, &schema, &mut watch)?).map_err(|problem| {
                let cause = format!("{} gave no valid answer in two tries: {}", self.model(), shorten(&problem, 300));
                advise(cause, "choose a stronger model with FIX_MODEL")
            })
        })
    }

    /// One answer's text, after whatever retries and changes of dialect it takes.
    fn complete(&self, messages: &[Message], schema: &Value, watch: &mut Watch) -> Result<String> {
        let wait = |failure: &ModelFailure, pause| {
            let Trouble::Passing { wait } = failure.trouble else { return false };
            std::thread::sleep(wait.unwrap_or(pause));
            true
        };
        match http::retry(PAUSES, || self.negotiate(messages, schema, watch), wait) {
            Ok(content) => Ok(self.hide(&content)),
            Err(failure) => Err(self.explain(&failure)),
        }
    }

    fn explain(&self, failure: &ModelFailure) -> anyhow::Error {
        let (settings, host) = (&self.settings, self.settings.host());
        let said = redact(&self.hide(&failure.message));
        let said = shorten(&said, 600);
        let others = LazyCell::new(|| catalogue::other_models(&self.agent, settings));
        let is_about_the_model = match failure.trouble {
            Trouble::NoSuchModel => true,
            // A provider's own address is right, and so is one that gives a list of models.
            Trouble::NotFound => settings.base_variable.is_none() || !others.is_empty(),
            Trouble::Field { .. } => settings.model.is_none(),
            _ => false,
        };
        if !is_about_the_model {
            return advise(format!("{} at {host}: {said}", self.model()), failure.trouble.hint(settings));
        }
        let cause = match (&settings.model, settings.model_variable) {
            (None, _) => format!("{host} needs to be told which model to use"),
            (Some(model), None) => format!("the default model, {model}, is not available at {host}"),
            (Some(model), Some(variable)) => format!("{model}, which {variable} names, is not available at {host}"),
        };
        advise(format!("{cause}: {said}"), self.hide(&catalogue::hint(&others)))
    }

    /// Sends the request, and sends it again for as long as a refusal shows what to change.
    fn negotiate(&self, messages: &[Message], schema: &Value, watch: &mut Watch) -> Result<String, ModelFailure> {
        loop {
            let mut dialect = *self.dialect.lock().expect("no holder panics");
            let body = dialect.request(&self.settings, messages, schema, watch.is_some());
            let failure = match self.send(&body, watch) {
                Ok(reply) => return reply.into_content(messages),
                Err(failure) => failure,
            };
            let is_changed = dialect.adapt(&failure, watch.is_some());
            *self.dialect.lock().expect("no holder panics") = dialect;
            if !is_changed {
                return Err(failure);
            }
        }
    }

    fn send(&self, body: &Value, watch: &mut Watch) -> Result<reply::Completion, ModelFailure> {
        let mut request = self.agent.post(self.settings.endpoint.as_str());
        if let Some((name, value)) = self.settings.authorization() {
            request = request.header(name, value);
        }
        let response = request.content_type("application/json").send(body.to_string())?;
        let mut completion = reply::read(response, &mut |content| {
            if let Some(watch) = watch {
                watch(&self.hide(content));
            }
        })?;
        completion.is_from_ollama |= self.settings.endpoint.port() == Some(settings::OLLAMA_PORT);
        Ok(completion)
    }

    /// Services quote a wrong key back. A placeholder such as "ollama" is no secret, and may be an ordinary word.
    fn hide(&self, text: &str) -> String {
        match &self.settings.key {
            Some(key) if key.len() >= 8 => text.replace(key, REDACTED),
            _ => text.to_owned(),
        }
    }
}

/// Sees the answer so far, whenever it grows.
type Watch<'a> = Option<&'a mut dyn FnMut(&str)>;

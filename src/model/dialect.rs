//! The request fields that services disagree about.

use serde_json::{Value, json};

use super::Message;
use super::settings::{ModelSettings, api_version};

#[derive(Clone, Copy)]
pub struct Dialect {
    format: AnswerFormat,
    /// The names still to try for the output limit, best first.
    limit_fields: &'static [&'static str],
    temperature: bool,
    stream: bool,
    stream_options: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum AnswerFormat {
    Schema,
    Object,
    Text,
}

impl Dialect {
    pub fn of(settings: &ModelSettings) -> Dialect {
        let predates = |date: &str| api_version(&settings.endpoint).is_some_and(|version| version.as_str() < date);
        let is_openai = settings.is_azure || settings.host() == "api.openai.com";
        Dialect {
            format: if predates("2024-08-01") { AnswerFormat::Object } else { AnswerFormat::Schema },
            // Ollama ignores the newer name without a word, so only OpenAI's own hosts get it first.
            limit_fields: if is_openai && !predates("2024-09-01") {
                &["max_completion_tokens", "max_tokens"]
            } else {
                &["max_tokens", "max_completion_tokens"]
            },
            temperature: true,
            stream: true,
            stream_options: !predates("2024-09-01"),
        }
    }

    pub fn request(&self, settings: &ModelSettings, messages: &[Message], schema: &Value, streaming: bool) -> Value {
        let mut body = json!({ "model": settings.model, "messages": messages });
        match self.format {
            AnswerFormat::Schema => {
                let named = json!({ "name": "answer", "strict": true, "schema": schema });
                body["response_format"] = json!({ "type": "json_schema", "json_schema": named });
            }
            AnswerFormat::Object => body["response_format"] = json!({ "type": "json_object" }),
            AnswerFormat::Text => {}
        }
        if let Some(field) = self.limit_fields.first() {
            // Groq counts the limit against a small allowance per minute.
            body[field] = json!(if settings.host() == "api.groq.com" { 2048 } else { 8192 });
        }
        if self.temperature {
            body["temperature"] = json!(0);
        }
        if streaming && self.stream {
            body["stream"] = json!(true);
            if self.stream_options {
                body["stream_options"] = json!({ "include_usage": true });
            }
        }
        body
    }

    /// Gives up whatever a rejection blames. False if nothing is left to give up.
    pub fn adapt(&mut self, param: &str, message: &str, streaming: bool) -> bool {
        let blamed = if param.is_empty() { message } else { param }.to_lowercase();
        if self.temperature && blamed.contains("temperature") {
            self.temperature = false;
        } else if self.limit_fields.first().is_some_and(|field| blamed.contains(field)) {
            self.limit_fields = &self.limit_fields[1..];
        } else if streaming && self.stream_options && blamed.contains("stream_options") {
            self.stream_options = false;
        } else if streaming && self.stream && blamed.contains("stream") && !blamed.contains("upstream") {
            self.stream = false;
        } else if self.format != AnswerFormat::Text && (param.is_empty() || blamed.contains("response_format")) {
            // Services word this refusal in too many ways to recognise it.
            self.format = if self.format == AnswerFormat::Schema { AnswerFormat::Object } else { AnswerFormat::Text };
        } else {
            return false;
        }
        true
    }
}

//! The request fields that services disagree about.

use serde_json::{Value, json};

use super::Message;
use super::failure::{ModelFailure, Trouble};
use super::settings::{ModelSettings, Vendor, api_version};

/// Of a small allowance, the answer may take one part in three.
const PARTS_OF_AN_ALLOWANCE: u32 = 3;
/// Code has three or four. The difference is left for the instructions, the schema and earlier answers.
const BYTES_IN_A_TOKEN: usize = 2;

#[derive(Clone, Copy)]
pub struct Dialect {
    format: AnswerFormat,
    /// The names still to try for the output limit, best first.
    limit_fields: &'static [&'static str],
    output_limit: u32,
    /// The most tokens that a prompt and its output limit may come to, once a refusal has told us.
    allowance: Option<u32>,
    /// Hidden reasoning counts against the output limit, so a small limit calls for little of it.
    little_reasoning: bool,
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
        let is_openai = matches!(settings.vendor, Vendor::OpenAi | Vendor::Azure);
        Dialect {
            format: if predates("2024-08-01") { AnswerFormat::Object } else { AnswerFormat::Schema },
            // Ollama ignores the newer name without a word, so only OpenAI's own hosts get it first.
            limit_fields: if is_openai && !predates("2024-09-01") {
                &["max_completion_tokens", "max_tokens"]
            } else {
                &["max_tokens", "max_completion_tokens"]
            },
            output_limit: settings.output_limit,
            allowance: None,
            little_reasoning: false,
            // Anthropic's present models refuse any.
            temperature: settings.vendor != Vendor::Anthropic,
            stream: true,
            stream_options: !predates("2024-09-01"),
        }
    }

    pub fn request(&self, settings: &ModelSettings, messages: &[Message], schema: &Value, streaming: bool) -> Value {
        let mut body = json!({ "messages": messages });
        if let Some(model) = &settings.model {
            body["model"] = json!(model);
        }
        match self.format {
            AnswerFormat::Schema => {
                let named = json!({ "name": "answer", "strict": true, "schema": schema });
                body["response_format"] = json!({ "type": "json_schema", "json_schema": named });
            }
            AnswerFormat::Object => body["response_format"] = json!({ "type": "json_object" }),
            AnswerFormat::Text => {}
        }
        if let Some(field) = self.limit_fields.first() {
            body[field] = json!(self.output_limit);
        }
        if self.little_reasoning {
            body["reasoning_effort"] = json!("low");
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

    pub fn prompt_room(&self) -> Option<usize> {
        Some((self.allowance? - self.output_limit) as usize * BYTES_IN_A_TOKEN)
    }

    /// Learns from a failure. False if the next request would be no different.
    pub fn adapt(&mut self, failure: &ModelFailure, streaming: bool) -> bool {
        match &failure.trouble {
            Trouble::Field { param } => self.give_up(param, &failure.message, streaming),
            Trouble::OverAllowance { allowance: Some(allowance) } => self.fit_into(*allowance),
            _ => false,
        }
    }

    fn fit_into(&mut self, allowance: u32) -> bool {
        self.allowance = Some(allowance);
        let share = allowance / PARTS_OF_AN_ALLOWANCE;
        if self.output_limit <= share {
            return false;
        }
        self.output_limit = share;
        self.little_reasoning = true;
        true
    }

    /// Gives up the field that a refusal blames.
    fn give_up(&mut self, param: &str, message: &str, streaming: bool) -> bool {
        let blamed = if param.is_empty() { message } else { param }.to_lowercase();
        if self.temperature && blamed.contains("temperature") {
            self.temperature = false;
        } else if self.little_reasoning && blamed.contains("reasoning") {
            self.little_reasoning = false;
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

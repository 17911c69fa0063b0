//! Reads a reply, whole or as server-sent events.

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;
use ureq::http::{HeaderMap, Response};

use super::Message;
use super::failure::{CONTEXT_HINT, ModelFailure, OTHER_MODEL_HINT, Trouble};

/// A stream spends a few hundred bytes on each token.
const SIZE_LIMIT: u64 = 8 << 20;
const LENGTH_HINT: &str = "raise FIX_MAX_TOKENS, which the model's reasoning counts against too; \
    a local server may need a larger context instead";

#[derive(Default)]
pub struct Completion {
    content: String,
    refusal: String,
    finish_reason: Option<String>,
    prompt_tokens: Option<u64>,
    pub is_from_ollama: bool,
}

pub fn read(response: Response<ureq::Body>, watch: &mut dyn FnMut(&str)) -> Result<Completion, ModelFailure> {
    let (head, body) = response.into_parts();
    let is_stream = body.mime_type() == Some("text/event-stream");
    let mut reader = BufReader::new(body.into_with_config().limit(SIZE_LIMIT).reader());
    let mut reply = Completion::default();
    if !head.status.is_success() || !(is_stream || reader.fill_buf()?.starts_with(b"data:")) {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        if !head.status.is_success() {
            return Err(ModelFailure::reported(head.status.as_u16(), &head.headers, &text));
        }
        reply.add(&text, &head.headers)?;
        watch(&reply.content);
        return Ok(reply);
    }
    let mut data = String::new();
    // The extra blank line ends a last event that lacks one.
    for line in reader.split(b'\n').chain([Ok(Vec::new())]) {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        match line.trim_end().strip_prefix("data:").map(str::trim_start) {
            Some("[DONE]") => break,
            Some(more) => data += more,
            None if line.trim_end().is_empty() && !data.is_empty() => {
                reply.add(&std::mem::take(&mut data), &head.headers)?;
                watch(&reply.content);
            }
            None => {}
        }
    }
    match reply.finish_reason {
        Some(_) => Ok(reply),
        None => Err(ModelFailure::passing("the reply broke off before its end")),
    }
}

impl Completion {
    /// Takes in a whole completion or one chunk of it.
    fn add(&mut self, text: &str, headers: &HeaderMap) -> Result<(), ModelFailure> {
        let json: Value = serde_json::from_str(text).map_err(|_| {
            ModelFailure::new(Trouble::Address, format!("the reply is not a chat completion: {}", text.trim()))
        })?;
        let choice = &json["choices"][0];
        if [&json, &json[0], choice].iter().any(|part| !part["error"].is_null()) {
            return Err(ModelFailure::reported(200, headers, text));
        }
        let message = choice.get("delta").unwrap_or(&choice["message"]);
        match &message["content"] {
            Value::Array(parts) => self.content.extend(parts.iter().filter_map(|part| part["text"].as_str())),
            content => self.content += content.as_str().unwrap_or_default(),
        }
        self.refusal += message["refusal"].as_str().unwrap_or_default();
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.to_owned());
        }
        self.prompt_tokens = json["usage"]["prompt_tokens"].as_u64().or(self.prompt_tokens);
        self.is_from_ollama |= json["system_fingerprint"] == "fp_ollama";
        Ok(())
    }

    /// The text, if it is a whole answer to the whole of what was sent.
    pub fn into_content(self, sent: &[Message]) -> Result<String, ModelFailure> {
        if self.is_from_ollama
            && let Some(read) = self.prompt_tokens
            && is_truncated(sent, read)
        {
            return Err(ModelFailure::other(
                format!("the prompt was truncated: only {read} tokens were read"),
                CONTEXT_HINT,
            ));
        }
        match self.finish_reason.as_deref() {
            _ if !self.refusal.is_empty() => {
                Err(ModelFailure::other(format!("refused: {}", self.refusal), OTHER_MODEL_HINT))
            }
            Some("length") => Err(ModelFailure::other("the answer was cut off at the length limit", LENGTH_HINT)),
            Some("content_filter") => {
                Err(ModelFailure::other("the content filter blocked the answer", OTHER_MODEL_HINT))
            }
            Some("error") => Err(ModelFailure::passing("the service failed in the middle of its answer")),
            _ if self.content.trim().is_empty() => Err(ModelFailure::passing("the answer is empty")),
            _ => Ok(self.content),
        }
    }
}

/// Ollama cuts a long prompt to fit its window, and shows it only in the count of tokens read.
/// Other services refuse such a prompt, and may count fewer tokens for other reasons, such as a cache.
fn is_truncated(sent: &[Message], read: u64) -> bool {
    /// A token does not span two words, and seldom holds more letters than this.
    const LONGEST_TOKEN: usize = 12;
    const USUAL_TOKEN: usize = 4;
    /// No window is this small, so a lower count is a gateway's placeholder.
    const LEAST_COUNT: usize = 256;
    const SMALLEST_WINDOW: usize = 2048;
    /// How far below the size of its window the count of a cut prompt may be.
    const SLACK: usize = 8;

    let read = read as usize;
    let text: String = sent.iter().flat_map(|message| [&message.content, "\n"]).collect();
    let fewest: usize = text.split(|c: char| !c.is_alphanumeric()).map(|word| word.len().div_ceil(LONGEST_TOKEN)).sum();
    // Windows are powers of two, so a count right at one needs less evidence.
    let window = read.checked_next_power_of_two().unwrap_or_default();
    if window >= SMALLEST_WINDOW && window - read <= SLACK && read < text.len() / USUAL_TOKEN {
        return true;
    }
    // A tenth off, for tokenizers that do better than we expect.
    (LEAST_COUNT..fewest * 9 / 10).contains(&read)
}

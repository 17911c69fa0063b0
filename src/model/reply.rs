//! Reads a reply, whole or as server-sent events.

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;
use ureq::http::{HeaderMap, Response};

use super::Message;
use super::failure::{ADDRESS_HINT, CONTEXT_HINT, ModelFailure, OTHER_MODEL_HINT};

/// A stream spends a few hundred bytes on each token.
const SIZE_LIMIT: u64 = 8 << 20;

#[derive(Default)]
pub struct Completion {
    content: String,
    refusal: String,
    finish_reason: Option<String>,
    prompt_tokens: Option<u64>,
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
            ModelFailure::last(format!("the reply is not a chat completion: {}", text.trim()), ADDRESS_HINT)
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
        Ok(())
    }

    /// The text, if it is a whole answer to the whole of what was sent.
    pub fn into_content(self, sent: &[Message]) -> Result<String, ModelFailure> {
        if let Some(read) = self.prompt_tokens.filter(|read| is_truncated(sent, *read)) {
            return Err(ModelFailure::last(
                format!("the prompt was truncated: only {read} tokens were read"),
                CONTEXT_HINT,
            ));
        }
        match self.finish_reason.as_deref() {
            _ if !self.refusal.is_empty() => {
                Err(ModelFailure::last(format!("refused: {}", self.refusal), OTHER_MODEL_HINT))
            }
            Some("length") => Err(ModelFailure::last("the answer was cut off at the length limit", CONTEXT_HINT)),
            Some("content_filter") => {
                Err(ModelFailure::last("the content filter blocked the answer", OTHER_MODEL_HINT))
            }
            Some("error") => Err(ModelFailure::passing("the service failed in the middle of its answer")),
            _ if self.content.trim().is_empty() => Err(ModelFailure::passing("the answer is empty")),
            _ => Ok(self.content),
        }
    }
}

/// Ollama cuts a long prompt to fit its window, and shows it only in the count of tokens read.
fn is_truncated(sent: &[Message], read: u64) -> bool {
    let texts = || sent.iter().map(|message| message.content.as_str());
    // A floor for any tokenizer: a token does not span two words, and seldom holds over twelve letters.
    let words = texts().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    let fewest = words.map(|word| word.len().div_ceil(12) as u64).sum::<u64>() * 9 / 10;
    // Windows are powers of two, so a count right at one needs less evidence.
    let is_at_a_window = read >= 2040 && read.checked_next_power_of_two().is_some_and(|window| window - read <= 8);
    let likely = texts().map(str::len).sum::<usize>() as u64 / 4;
    // No window is as small as 256 tokens: a count below that is a gateway's placeholder.
    (256..fewest).contains(&read) || is_at_a_window && likely > read
}

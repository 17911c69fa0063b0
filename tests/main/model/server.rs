//! A scripted chat-completions server on loopback, for every test that needs a model.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub const KEY: &str = "scripted-model-key-0123";

pub struct MockModel {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Seen>>>,
}

/// A request that the server got.
#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Value,
}

#[derive(Clone)]
pub enum Reply {
    /// The model's text, streamed if the request asks for that.
    Says(String),
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
}

impl MockModel {
    /// Answers with each JSON value in turn, and with the last from then on.
    pub fn answering(answers: impl IntoIterator<Item = Value>) -> MockModel {
        MockModel::scripted(answers.into_iter().map(Reply::answer))
    }

    /// Sends each reply in turn, and the last from then on.
    pub fn scripted(replies: impl IntoIterator<Item = Reply>) -> MockModel {
        let replies: Vec<Reply> = replies.into_iter().collect();
        let mut turns = replies.clone().into_iter();
        MockModel::with(move |_| turns.next().unwrap_or_else(|| replies.last().unwrap().clone()))
    }

    /// Like Groq's free tier, it refuses a request whose prompt and output limit come to more tokens than this.
    pub fn allowing(tokens: u64, mut reply_to: impl FnMut(&Seen) -> Reply + Send + 'static) -> MockModel {
        MockModel::with(move |seen| {
            let requested = seen.prompt().len() as u64 / 3 + seen.body["max_tokens"].as_u64().unwrap();
            if requested <= tokens {
                return reply_to(seen);
            }
            let message =
                format!("Request too large on tokens per minute (TPM): Limit {tokens}, Requested {requested}");
            Reply::status(413, json!({ "error": { "message": message, "code": "rate_limit_exceeded" } }))
        })
    }

    pub fn with(mut reply_to: impl FnMut(&Seen) -> Reply + Send + 'static) -> MockModel {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let model = MockModel { server: server.clone(), requests: Arc::default() };
        let requests = model.requests.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let headers = request.headers().iter();
                let seen = Seen {
                    path: request.url().to_owned(),
                    headers: headers.map(|it| (it.field.to_string().to_lowercase(), it.value.to_string())).collect(),
                    body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                };
                requests.lock().unwrap().push(seen.clone());
                request.respond(reply_to(&seen).into_response(seen.body["stream"] == true)).ok();
            }
        });
        model
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// For `Command::envs`.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        [("FIX_BASE_URL", self.base_url()), ("FIX_MODEL", "scripted".into()), ("FIX_API_KEY", KEY.into())]
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Seen {
    /// The text of all its messages.
    pub fn prompt(&self) -> String {
        let messages = self.body["messages"].as_array().unwrap().iter();
        messages.map(|message| message["content"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(field, _)| field == name).map(|(_, value)| value.as_str())
    }
}

impl Reply {
    pub fn answer(answer: Value) -> Reply {
        Reply::Says(answer.to_string())
    }

    pub fn status(status: u16, body: Value) -> Reply {
        Reply::Raw { status, headers: vec![("content-type", "application/json".into())], body: body.to_string() }
    }

    pub fn events(body: impl Into<String>) -> Reply {
        Reply::Raw { status: 200, headers: vec![("content-type", "text/event-stream".into())], body: body.into() }
    }

    fn into_response(self, stream: bool) -> tiny_http::Response<std::io::Cursor<Vec<u8>>> {
        match self {
            Reply::Says(text) if stream => {
                let letters: Vec<char> = text.chars().collect();
                let choices =
                    letters.chunks(5).map(|piece| json!({ "delta": { "content": String::from_iter(piece) } }));
                let choices = choices.chain([json!({ "delta": {}, "finish_reason": "stop" })]);
                let events: Vec<String> =
                    choices.map(|it| format!("data: {}\n\n", json!({ "choices": [it] }))).collect();
                Reply::events(events.concat() + "data: [DONE]\n\n").into_response(stream)
            }
            Reply::Says(text) => {
                let choice = json!({ "message": { "role": "assistant", "content": text }, "finish_reason": "stop" });
                Reply::status(200, json!({ "choices": [choice] })).into_response(stream)
            }
            Reply::Raw { status, headers, body } => {
                let response = tiny_http::Response::from_data(body).with_status_code(status);
                headers.into_iter().fold(response, |response, (name, value)| {
                    response.with_header(tiny_http::Header::from_bytes(name, value).unwrap())
                })
            }
        }
    }
}

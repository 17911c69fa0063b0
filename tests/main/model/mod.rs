//! The model client against each provider's habits.

mod allowance;
mod providers;
mod server;

use fixrelay::model::{Client, Message, ModelSettings, Vendor, strict_schema};
use serde_json::{Value, json};
pub use server::{KEY, MockModel, Reply};

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Answer {
    text: String,
}

fn settings(variables: &str) -> anyhow::Result<Option<ModelSettings>> {
    let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
    ModelSettings::from_variables(|name| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned()))
}

fn client(model: &MockModel) -> Client {
    Client::new(settings(&model.variables().map(|(name, value)| format!("{name}={value}")).join(" ")).unwrap().unwrap())
}

fn ask(model: &MockModel, prompt: &str) -> Result<String, String> {
    let answer = client(model).ask::<Answer>(&[Message::user(prompt)]);
    answer.map(|answer| answer.text).map_err(|error| format!("{error:#}"))
}

fn good() -> Reply {
    Reply::answer(json!({ "text": "ok" }))
}

fn error(status: u16, error: Value) -> Reply {
    Reply::status(status, json!({ "error": error }))
}

fn with_header(status: u16, name: &'static str, value: &str) -> Reply {
    Reply::Raw { status, headers: vec![(name, value.into())], body: "busy".into() }
}

fn finishing(reason: &str, message: Value) -> Reply {
    Reply::status(200, json!({ "choices": [{ "message": message, "finish_reason": reason }] }))
}

fn counting(fingerprint: &str, read: u32) -> Reply {
    let choice = json!({ "message": { "content": "{\"text\":\"ok\"}" } });
    let usage = json!({ "prompt_tokens": read });
    Reply::status(200, json!({ "choices": [choice], "usage": usage, "system_fingerprint": fingerprint }))
}

#[test]
fn the_schema_suits_strict_mode() {
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Edits {
        title: Option<u32>,
        edits: Vec<fixrelay::edit::Hunk>,
    }
    let schema = strict_schema::<Edits>();
    assert_eq!(schema["required"], json!(["title", "edits"]));
    assert_eq!(schema["properties"]["title"], json!({ "type": ["integer", "null"] }));
    assert_eq!(schema["properties"]["edits"]["items"]["additionalProperties"], false);
}

#[test]
fn azure_gets_its_own_header_and_the_fields_of_its_version() {
    for (version, limit, format) in
        [("2024-10-21", "max_completion_tokens", "json_schema"), ("2024-06-01", "max_tokens", "json_object")]
    {
        let model = MockModel::scripted([good()]);
        let base = format!("{}/openai/deployments/d", model.base_url());
        let mut azure = settings(&format!("OPENAI_BASE_URL={base} OPENAI_API_KEY=k OPENAI_API_VERSION={version}"));
        azure.as_mut().unwrap().as_mut().unwrap().vendor = Vendor::Azure;
        Client::new(azure.unwrap().unwrap()).ask::<Answer>(&[Message::user("hi")]).unwrap();
        let seen = &model.requests()[0];
        assert!(seen.path.ends_with(&format!("/d/chat/completions?api-version={version}")));
        assert_eq!((seen.header("api-key"), seen.header("authorization")), (Some("k"), None));
        assert!(seen.body[limit].is_number() && seen.body["response_format"]["type"] == format);
    }
}

#[test]
fn refused_fields_are_given_up_and_stay_given_up() {
    let model = MockModel::with(|seen| {
        match ["max_tokens", "temperature", "response_format"].into_iter().find(|field| !seen.body[field].is_null()) {
            Some("response_format") => Reply::status(400, json!([{ "error": { "code": 400, "message": "invalid" } }])),
            Some(field) => error(400, json!({ "message": "Unsupported", "param": field })),
            None => Reply::Says("<think>{\"text\":\"no\"}</think>Sure {so}:\n```json\n{\"text\":\"ok\"}\n```".into()),
        }
    });
    let client = client(&model);
    for _ in 0..2 {
        assert_eq!(client.ask::<Answer>(&[Message::user("hi")]).unwrap().text, "ok");
    }
    let requests = model.requests();
    let formats: Vec<_> = requests.iter().map(|seen| seen.body["response_format"]["type"].as_str()).collect();
    assert_eq!(formats[2..], [Some("json_schema"), Some("json_object"), None, None]);
    assert!(requests[5].body["max_completion_tokens"].is_number() && requests[5].prompt().contains("JSON"));
}

#[test]
fn passing_failures_are_retried() {
    let gemini = json!([{ "error": { "code": 429, "details": [{}, { "retryDelay": "0.01s" }] } }]);
    std::thread::scope(|scope| {
        for first in [
            with_header(429, "retry-after", "0.01"),
            with_header(503, "retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"),
            with_header(402, "retry-after-ms", "5"),
            Reply::status(429, gemini),
            error(400, json!({ "code": "json_validate_failed" })),
            error(200, json!({ "code": 502, "message": "provider down" })),
            finishing("error", json!({ "content": "{\"text\":\"no\"}" })),
            finishing("stop", json!({ "content": null })),
            Reply::events(
                "data: {\"choices\":[{\"delta\":{\"content\":\"{\\\"text\\\":\\\"no\\\"}\"}}]}\n\ndata: [DONE]\n\n",
            ),
            Reply::events("data: {\"error\":\"runner died\"}\n\n"),
            Reply::answer(json!({ "text": 1 })),
        ] {
            scope.spawn(|| {
                let model = MockModel::scripted([first, good()]);
                assert_eq!((ask(&model, "hi").unwrap().as_str(), model.requests().len()), ("ok", 2));
            });
        }
    });
    let model = MockModel::scripted([with_header(500, "retry-after", "0")]);
    assert!(ask(&model, "hi").unwrap_err().contains("HTTP 500") && model.requests().len() == 3);
}

#[test]
fn final_failures_are_named_after_one_request() {
    let elsewhere = MockModel::scripted([good()]);
    let whole = json!({ "content": "{\"text\":\"ok\"}" });
    for (reply, cause) in [
        (error(401, json!({ "message": format!("bad key {KEY}") })), "bad key [REDACTED]"),
        (error(402, json!({ "code": 402, "message": "no credit" })), "no credit"),
        (error(429, json!({ "code": "insufficient_quota", "message": "quota" })), "quota"),
        (error(429, json!({ "message": "Request too large for x" })), "too large"),
        (error(413, json!({ "code": "rate_limit_exceeded" })), "413"),
        (error(400, json!({ "code": "content_filter", "message": "filtered" })), "filtered"),
        (error(400, json!({ "type": "exceed_context_size_error", "message": "too long" })), "too long"),
        (error(400, json!({ "message": "Your credit balance is too low" })), "credit balance"),
        (with_header(429, "retry-after", "121"), "429"),
        (with_header(307, "location", &elsewhere.base_url()), "307"),
        (with_header(200, "content-type", "text/html"), "not a chat completion"),
        (finishing("length", whole.clone()), "cut off"),
        (finishing("content_filter", json!({})), "content filter"),
        (finishing("stop", json!({ "content": null, "refusal": "I cannot" })), "I cannot"),
        (counting("fp_ollama", 2048), "only 2048 tokens"),
        (Reply::Says("x".repeat(9 << 20)), "over the limit"),
    ] {
        let model = MockModel::scripted([reply]);
        let error = ask(&model, &"word ".repeat(5000)).unwrap_err();
        assert!(error.contains(cause) && !error.contains(KEY), "{error}");
        assert_eq!(model.requests().len(), 1, "{error}");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn only_ollama_is_suspected_of_cutting_a_prompt() {
    let code = "  if (value) { return; }\n".repeat(1000);
    let asked = |fingerprint, read| ask(&MockModel::scripted([counting(fingerprint, read)]), &code);
    assert!(asked("fp_ollama", 4096).unwrap_err().contains("truncated"));
    assert!(asked("fp_ollama", 5000).is_ok());
    assert!(asked("fp_44709d", 4096).is_ok() && asked("fp_44709d", 300).is_ok());
}

#[test]
fn a_silent_server_times_out() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let variables = format!("FIX_BASE_URL=http://{} FIX_TIMEOUT=0.2", listener.local_addr().unwrap());
    let error = Client::new(settings(&variables).unwrap().unwrap()).ask::<Answer>(&[]).unwrap_err();
    assert!(error.to_string().contains("timed out"), "{error}");
}

#[test]
fn a_field_is_streamed_piece_by_piece() {
    let content = r#"{"text": "a \"b\" \ud83d\ude00 文\n"}"#;
    let event = |c: char| format!("data: {}\r\n\r\n", json!({ "choices": [{ "delta": { "content": c } }] }));
    let end =
        "data:{\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: {\"choices\":[],\"usage\":{}}\n\ndata: [DONE]";
    let events = format!(": keep-alive\n\n{}{end}", content.chars().map(event).collect::<String>());
    let model = MockModel::scripted([Reply::events(events)]);
    let mut pieces = Vec::new();
    let answer: Answer = client(&model).ask_streaming(&[], "text", |piece| pieces.push(piece.to_owned())).unwrap();
    assert_eq!((pieces.concat(), pieces.len()), (answer.text, 10));
}

#[test]
fn secrets_are_not_sent() {
    let model = MockModel::answering([json!({ "text": "ok" })]);
    ask(&model, &format!("{KEY} postgres://app:hunter42@db")).unwrap();
    assert!(model.requests()[0].prompt().ends_with("[REDACTED] postgres://app:[REDACTED]@db"));
}

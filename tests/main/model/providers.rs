//! Which service, key and model are chosen, and what is said when one of them is wrong.
//! A provider's own address is only ever inspected.

use fixrelay::error::hint_of;
use fixrelay::model::{Client, Message};
use serde_json::json;

use super::{Answer, KEY, MockModel, Reply, client, error, good, settings};

/// The address, the model and the key's header.
fn chosen(variables: &str) -> String {
    let found = settings(variables).unwrap().unwrap();
    let key = found.authorization().map_or("-".into(), |(_, value)| value);
    format!("{} {} {key}", found.endpoint, found.model.as_deref().unwrap_or("-")).replace("chat/completions", "…")
}

/// The error and its hint.
fn told(variables: &str) -> String {
    let client = Client::new(settings(variables).unwrap().unwrap());
    let error = client.ask::<Answer>(&[Message::user("hi")]).unwrap_err();
    format!("{error:#}\nhint: {}", hint_of(&error).unwrap())
}

/// A service that refuses every question, and lists these models.
fn refusing(refusal: Reply, models: &[&str]) -> MockModel {
    let list = json!({ "data": models.iter().map(|id| json!({ "id": id })).collect::<Vec<_>>() });
    MockModel::with(move |seen| match seen.path.as_str() {
        "/v1/models" => Reply::status(200, list.clone()),
        _ => refusal.clone(),
    })
}

#[test]
fn a_key_alone_chooses_its_service_and_the_first_one_wins() {
    let providers = [
        ("ZENMUX_API_KEY=z", "https://zenmux.ai/api/v1/… deepseek/deepseek-v4.1-flash Bearer z"),
        ("OPENAI_API_KEY=o", "https://api.openai.com/v1/… gpt-4o-mini Bearer o"),
        ("OPENROUTER_API_KEY=r", "https://openrouter.ai/api/v1/… openrouter/free Bearer r"),
        ("GROQ_API_KEY=q", "https://api.groq.com/openai/v1/… openai/gpt-oss-120b Bearer q"),
        ("GEMINI_API_KEY=g", "https://generativelanguage.googleapis.com/v1beta/openai/… gemini-flash-latest Bearer g"),
        ("ANTHROPIC_API_KEY=a", "https://api.anthropic.com/v1/… claude-sonnet-5 Bearer a"),
    ];
    let keys = providers.map(|(key, _)| key);
    for (index, (key, expected)) in providers.into_iter().enumerate() {
        assert_eq!(chosen(key), expected);
        assert_eq!(chosen(&keys[index..].join(" ")), expected);
        let (base, _) = expected.split_once('…').unwrap();
        assert_eq!(chosen(&format!("{} FIX_BASE_URL={base}", keys.join(" "))), expected);
    }
}

#[test]
fn neither_a_key_nor_a_default_model_goes_to_another_service() {
    let gateway = "ANTHROPIC_API_KEY=a ANTHROPIC_BASE_URL=https://gateway.example/claude";
    for (variables, expected) in [
        ("OPENAI_API_KEY=o FIX_BASE_URL=http://localhost:11434 FIX_MODEL=m", "http://localhost:11434/v1/… m -"),
        ("OPENAI_API_KEY=o FIX_BASE_URL=http://api.openai.com/v1/", "http://api.openai.com/v1/… - -"),
        ("GROQ_API_KEY=q FIX_BASE_URL=https://other.example/v1 FIX_API_KEY=f", "https://other.example/v1/… - Bearer f"),
        (
            "OPENAI_API_KEY=o OPENAI_MODEL=m FIX_BASE_URL=https://api.anthropic.com",
            "https://api.anthropic.com/v1/… claude-sonnet-5 -",
        ),
        ("ANTHROPIC_API_KEY=a OPENAI_BASE_URL=http://localhost:1/v1 FIX_MODEL=m", "http://localhost:1/v1/… m -"),
        (
            "GROQ_API_KEY=q OPENAI_BASE_URL=http://localhost:1/v1 FIX_API_KEY=f FIX_MODEL=m",
            "http://localhost:1/v1/… m Bearer f",
        ),
        (
            &format!(
                "{gateway} OPENAI_API_KEY=o OPENAI_BASE_URL=https://gateway.example/gpt \
                 FIX_BASE_URL=https://gateway.example/claude/v1"
            ),
            "https://gateway.example/claude/v1/… claude-sonnet-5 Bearer a",
        ),
        (gateway, "https://gateway.example/claude/v1/… claude-sonnet-5 Bearer a"),
        (&format!("{gateway} FIX_BASE_URL=https://api.anthropic.com/v1"), "https://api.anthropic.com/v1/… - -"),
    ] {
        assert_eq!(chosen(variables), expected);
    }
}

#[test]
fn variables_override_one_setting_each() {
    let azure = "OPENAI_API_KEY=o OPENAI_MODEL=d OPENAI_BASE_URL=https://r.openai.azure.com";
    for (variables, expected) in [
        ("ZENMUX_API_KEY= OPENROUTER_API_KEY=r FIX_MODEL=m", "https://openrouter.ai/api/v1/… m Bearer r"),
        ("GROQ_API_KEY=g FIX_API_KEY=f", "https://api.groq.com/openai/v1/… openai/gpt-oss-120b Bearer f"),
        ("OPENAI_BASE_URL=http://localhost:8080/v1 OPENAI_MODEL=m", "http://localhost:8080/v1/… m -"),
        (azure, "https://r.openai.azure.com/openai/v1/… d o"),
        (
            &format!("{azure} OPENAI_API_VERSION=V"),
            "https://r.openai.azure.com/openai/deployments/d/…?api-version=V d o",
        ),
        (
            &format!("{azure}/openai/deployments/x/"),
            "https://r.openai.azure.com/openai/deployments/x/…?api-version=2024-10-21 d o",
        ),
    ] {
        assert_eq!(chosen(variables), expected);
    }
    assert!(settings("FIX_MODEL=m ANTHROPIC_BASE_URL=https://gateway.example").unwrap().is_none());
    for (bad, blamed) in [
        ("FIX_API_KEY=f", "FIX_API_KEY"),
        ("FIX_API_KEY=f ANTHROPIC_API_KEY=a", "FIX_API_KEY"),
        ("FIX_BASE_URL=localhost:1", "FIX_BASE_URL"),
        ("GROQ_API_KEY=g FIX_TIMEOUT=soon", "FIX_TIMEOUT"),
        ("GROQ_API_KEY=g FIX_MAX_TOKENS=0", "FIX_MAX_TOKENS"),
        ("GROQ_API_KEY=é", "GROQ_API_KEY"),
        ("FIX_BASE_URL=https://r.openai.azure.com OPENAI_API_VERSION=V", "deployment"),
    ] {
        assert!(settings(bad).err().unwrap().to_string().contains(blamed), "{bad}");
    }
}

#[test]
fn anthropic_is_asked_without_a_temperature_and_need_not_obey_the_schema() {
    let model = MockModel::scripted([Reply::Says("Here it is:\n```json\n{\"text\": \"ok\"}\n```".into())]);
    let variables = format!("ANTHROPIC_API_KEY={KEY} ANTHROPIC_BASE_URL={} FIX_MAX_TOKENS=20000", model.base_url());
    let client = Client::new(settings(&variables).unwrap().unwrap());
    assert_eq!(client.ask::<Answer>(&[Message::user("hi")]).unwrap().text, "ok");
    let seen = &model.requests()[0];
    assert_eq!(
        (seen.path.as_str(), seen.header("authorization")),
        ("/v1/chat/completions", Some(&*format!("Bearer {KEY}")))
    );
    assert!(seen.body["temperature"].is_null() && seen.prompt().contains("JSON schema"));
    assert_eq!(seen.body["max_tokens"], 20000);
}

#[test]
fn a_default_model_that_is_gone_is_named_with_the_services_list() {
    for refusal in [
        error(404, json!({ "code": "model_not_found", "message": "The model `x` does not exist" })),
        error(400, json!({ "code": "model_decommissioned", "message": "It has been decommissioned" })),
        error(400, json!({ "code": 400, "message": "x is not a valid model ID" })),
        error(404, json!({ "code": 404, "message": "No endpoints found for x." })),
        error(404, json!({ "type": "not_found_error", "message": "model: x" })),
        Reply::status(404, json!([{ "error": { "message": "This model is no longer available to new users." } }])),
        Reply::status(404, json!("Not Found")),
    ] {
        let model = refusing(refusal, &["whisper", "gpt-4o-mini", "models/gpt-6-mini"]);
        let told = told(&format!("OPENAI_API_KEY={KEY} OPENAI_BASE_URL={}", model.base_url()));
        assert!(told.starts_with("the default model, gpt-4o-mini, is not available at 127.0.0.1"), "{told}");
        assert!(told.ends_with("set FIX_MODEL to one of the service's models: gpt-6-mini, whisper"), "{told}");
        let requests = model.requests();
        assert_eq!((requests.len(), requests[1].header("authorization")), (2, Some(&*format!("Bearer {KEY}"))));
    }
}

#[test]
fn a_long_list_is_cut_and_anthropics_takes_its_own_headers() {
    let names: Vec<String> = (0..30).map(|number| format!("model-{number}\u{1b}")).collect();
    let model = refusing(error(404, json!("model: m")), &names.iter().map(String::as_str).collect::<Vec<_>>());
    let told = told(&format!("ANTHROPIC_API_KEY={KEY} ANTHROPIC_BASE_URL={} FIX_MODEL=m", model.base_url()));
    assert!(told.starts_with("m, which FIX_MODEL names, is not") && told.ends_with(" and 18 more"), "{told}");
    assert!(!told.contains('\u{1b}'));
    let listing = &model.requests()[1];
    assert!(listing.header("x-api-key") == Some(KEY) && listing.header("anthropic-version").is_some());
}

#[test]
fn an_unknown_service_chooses_the_model_or_says_which_it_has() {
    let single = MockModel::scripted([good()]);
    let client = Client::new(settings(&format!("FIX_BASE_URL={}", single.base_url())).unwrap().unwrap());
    assert_eq!(client.ask::<Answer>(&[]).unwrap().text, "ok");
    assert!(single.requests()[0].body.get("model").is_none());

    for refusal in [error(400, json!("model is required")), error(422, json!("a field is missing"))] {
        let several = refusing(refusal, &["qwen"]);
        let told = told(&format!("FIX_BASE_URL={}", several.base_url()));
        assert!(told.contains("needs to be told which model") && told.ends_with("models: qwen"), "{told}");
    }
}

#[test]
fn a_hint_names_the_variable_that_was_set() {
    let hint = |refusal, variables: &str| {
        let model = MockModel::scripted([refusal]);
        told(&format!("{variables}={}", model.base_url())).split_once("hint: ").unwrap().1.to_owned()
    };
    let (own, denied) = ("OPENAI_API_KEY=k OPENAI_BASE_URL", error(401, json!("no")));
    assert_eq!(hint(denied.clone(), own), "check the key in OPENAI_API_KEY");
    assert!(hint(denied, "OPENAI_API_KEY=k FIX_BASE_URL").starts_with("set FIX_API_KEY; no key was sent"));
    assert!(hint(error(404, json!("no such page")), own).starts_with("check OPENAI_BASE_URL"));
    assert_eq!(hint(error(404, json!("model not found")), own), "set FIX_MODEL to a model that the service offers");
}

#[test]
fn a_small_allowance_is_learnt_from_the_refusal() {
    let model = MockModel::allowing(8000, |seen| match seen.body.get("reasoning_effort") {
        Some(_) => error(400, json!({ "message": "`reasoning_effort` is not supported with this model" })),
        None => good(),
    });
    let client = client(&model);
    let ask = |bytes| client.ask::<Answer>(&[Message::user("x".repeat(bytes))]);
    assert_eq!(client.prompt_room(), usize::MAX);
    assert!(ask(100).is_ok());
    assert!(ask(client.prompt_room()).is_ok());
    let limits: Vec<_> = model.requests().iter().map(|seen| seen.body["max_tokens"].clone()).collect();
    assert_eq!(limits, [8192, 2666, 2666, 2666]);
    assert!(hint_of(&ask(40_000).unwrap_err()).unwrap().contains("allowance"));
    assert_eq!(model.requests().len(), 5);
}

//! A request in JSON gets its errors in JSON.

use serde_json::{Value, json};

use super::text;
use crate::csv::{BUGGY, fixed};
use crate::world::World;

/// The error of a command that exits with 2. People still get it as text.
#[track_caller]
fn error_of(world: &World, arguments: &[&str], code: &str) -> Value {
    let answer = world.run(&[arguments, &["--format", "json"]].concat()).refuses("error:").json();
    let error = &answer["error"];
    assert_eq!(error["code"], code, "{arguments:?}: {answer}");
    assert!(!text(&error["message"]).is_empty() && !text(&error["hint"]).is_empty() && error["choices"].is_array());
    error.clone()
}

#[test]
fn a_usage_error_follows_the_format_that_was_asked_for() {
    let world = World::new();
    assert_eq!(error_of(&world, &["discovr"], "invalid_request")["choices"][0], "discover");
    assert_eq!(error_of(&world, &["discover", "--exhaustiv"], "invalid_request")["choices"], json!(["--exhaustive"]));
    let error = error_of(&world, &["probe", "--engine", "bun"], "invalid_request");
    assert_eq!(error["choices"], json!(["v8", "node"]));
    assert!(text(&error["message"]).starts_with("invalid value 'bun'"), "{error}");

    world.write("request.json", r#"{"planId": 1}"#);
    let in_json: [&[&str]; 5] = [
        &["--bad", "--json", "{}"],
        &["--bad", "--format=json"],
        &["--json={"],
        &["--input", "request.json"],
        &["--json", "{}"],
    ];
    for arguments in in_json {
        let answer = world.run(&[&["finish"], arguments].concat()).exits(2).json();
        assert_eq!(answer["error"]["code"], "invalid_request", "{arguments:?}");
    }
    let as_text: [&[&str]; 3] =
        [&["--bad"], &["--bad", "--json", "{}", "--format", "text"], &["--bad", "--", "--json"]];
    for arguments in as_text {
        assert_eq!(world.run(&[&["finish"], arguments].concat()).refuses("error:").stdout, "");
    }
    assert!(world.run(&["finish", "--format", "json", "--help"]).ok().stdout.contains("Usage:"));
}

#[test]
fn a_bad_request_gets_a_short_error_with_what_would_do() {
    let world = World::new();
    let refusal = |command: &str, request: &str| {
        world.write("request.json", request);
        error_of(&world, &[command, "--input", "request.json"], "invalid_request")
    };
    assert!(text(&refusal("publish", "[]")["message"]).contains("not a JSON object"));
    assert_eq!(refusal("capture", r#"{"engine": "bun"}"#)["choices"], json!(["v8", "node"]));
    assert_eq!(refusal("capture", r#"{"after": 5}"#)["choices"], json!([]));

    let error = refusal("finish", &json!({"é ".repeat(500_000): 1}).to_string());
    assert!(error["choices"].as_array().unwrap().contains(&json!("planId")));
    let message = text(&error["message"]);
    assert!(message.chars().count() <= 2000 && message.contains("expected one of"), "{message}");

    let control = json!({"id": "a", "kind": "control", "args": [], "expected": 1});
    refusal("capture", &json!({"cases": [control]}).to_string());
}

#[test]
fn a_choice_that_is_offered_can_be_passed_back() {
    let world = World::new();
    error_of(&world, &["report"], "no_run");
    let code = |step: u8| format!("export const up = (n) => n + {step};\nexport const down = (n) => n - {step};\n");
    let at_zero = "export const up = (n) => n === 0 ? 0 : n + 1;\nexport const down = (n) => n === 0 ? 0 : n - 1;\n";
    world.commit("source", &[("a.js", &code(1))]);
    world.commit("source", &[("a.js", at_zero)]);
    let error = error_of(&world, &["capture", "--source", "source"], "ambiguous");
    let mut choices: Vec<&str> = error["choices"].as_array().unwrap().iter().map(text).collect();
    choices.sort();
    assert_eq!(choices, ["a.js:down", "a.js:up"]);
    assert_eq!(world.json_of(&["capture", "--source", "source", "--function", choices[0]])["function"], "down");

    world.commit("app", &[("a.js", "const a = { f(n) { return n; } };\nconst b = { f(n) { return -n; } };")]);
    let error = error_of(&world, &["probe", "app/a.js:f"], "ambiguous");
    assert_eq!(world.json_of(&["probe", "--repo", "app", text(&error["choices"][1])])["line"], 2);

    world.commit("source", &[("README.md", "No code changed.")]);
    error_of(&world, &["capture", "--source", "source"], "no_witness");
    error_of(&world, &["capture", "--source", "source", "nowhere"], "not_found");
}

#[test]
fn what_stops_a_plan_has_a_code() {
    let world = World::with_csv_witness();
    world.commit("app", &[("bad.js", BUGGY), ("good.js", &fixed(BUGGY))]);
    world.write("app/new.js", BUGGY);
    let id = |file: &str| text(&world.json_of(&["probe", &format!("app/{file}:csvCell")])["id"]).to_owned();
    error_of(&world, &["prepare", "none"], "not_found");
    error_of(&world, &["finish", "none"], "not_found");
    error_of(&world, &["prepare", &id("good.js")], "not_reproduced");
    error_of(&world, &["prepare", &id("new.js")], "uncommitted");

    let bad = id("bad.js");
    let refused = world.run(&["prepare", &bad, "--check", "false", "--format", "json"]).exits(1).json();
    assert_eq!((&refused["error"]["code"], &refused["check"]["exitCode"]), (&json!("check_failed"), &json!(1)));
    let found = world.run(&["discover", "app", "--check", "false", "--format", "json"]).exits(1).json();
    let codes: Vec<&str> = found["unplanned"].as_array().unwrap().iter().map(|it| text(&it["code"])).collect();
    assert_eq!(codes, ["check_failed", "uncommitted"]);

    // An id has 16 first digits to choose from, so two plans soon share one.
    let mut ids: Vec<String> = Vec::new();
    let (plan, twin) = loop {
        let plan = world.json_of(&["prepare", &bad]);
        match ids.iter().find(|id| id[..1] == text(&plan["planId"])[..1]) {
            Some(twin) => break (plan, twin.clone()),
            None => ids.push(text(&plan["planId"]).into()),
        }
    };
    let mut both = [text(&plan["planId"]), twin.as_str()];
    both.sort();
    assert_eq!(error_of(&world, &["finish", &twin[..1]], "ambiguous")["choices"], json!(both));

    let stored = std::path::Path::new(text(&plan["worktree"])).with_file_name("plan.json");
    world.write(&stored, world.read(&stored).replace(r#""timeoutMs": 60000"#, r#""timeoutMs": 1"#));
    error_of(&world, &["finish", text(&plan["planId"])], "tampered");
}

#[test]
fn an_error_after_a_result_joins_it() {
    let world = World::new();
    world.commit("app", &[("cell.js", BUGGY)]);
    let witness = world.write("csv.json", json!({ "version": 2, "cases": crate::csv::cases() }).to_string());
    let audit = ["audit", "app", "--witness", witness.to_str().unwrap(), "--out", "csv.json/out", "--format", "json"];
    let answer = world.run(&audit).refuses("cannot write").json();
    assert_eq!((&answer["summary"]["new"], &answer["error"]["code"]), (&json!(1), &json!("other")));
}

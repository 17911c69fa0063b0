//! `fixrelay mcp`, driven by the official TypeScript client. The scenarios are in tests/mcp/.

use std::io::Write;
use std::process::Stdio;

use fixrelay::error::{Advice, Code};
use fixrelay::process::{Environment, Job, allow_only};
use serde_json::{Value, json};

use crate::world::{Ran, World};

/// Runs a scenario in a world of its own, which has the demo's repositories in `code`.
fn scenario(name: &str) {
    let world = World::new();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/scenarios.mjs");
    Ran::of(world.program("node").args([script, env!("CARGO_BIN_EXE_fixrelay"), name])).ok();
}

#[test]
fn a_client_takes_the_demo_from_the_fix_to_a_verified_edit() {
    scenario("demo");
}

#[test]
fn an_uncommitted_fix_is_found_and_the_checkout_left_alone() {
    scenario("uncommitted");
}

#[test]
fn an_error_has_a_code_a_hint_and_choices() {
    scenario("errors");
}

#[test]
fn an_audit_leads_to_a_verified_edit() {
    scenario("audit");
}

#[test]
fn a_long_answer_comes_in_parts_that_lose_nothing() {
    scenario("parts");
}

#[test]
fn no_argument_runs_a_command_or_leaves_the_folders() {
    scenario("forbiddenArguments");
}

#[test]
fn no_stored_plan_or_setting_runs_a_command() {
    scenario("forbiddenFiles");
}

#[test]
fn allowed_checks_run_and_are_reported_as_they_went() {
    scenario("checks");
}

#[test]
fn the_server_outlives_a_crashed_or_cancelled_call() {
    scenario("interruptions");
}

#[test]
fn a_restricted_process_starts_nothing_but_its_own_git() {
    // The restriction cannot be undone, so the test runs itself in a process of its own.
    if std::env::var_os("RESTRICTED").is_none() {
        let world = World::new();
        let mut again = world.program(std::env::current_exe().unwrap());
        again.arg("mcp::a_restricted_process_starts_nothing_but_its_own_git").env("RESTRICTED", "1");
        return assert!(Ran::of(&mut again).ok().stdout.contains("1 passed"));
    }
    allow_only(&["git"]);
    let run = |program: &str, environment| Job::new([program, "--version"], ".").environment(environment).run();
    assert!(run("git", Environment::Inherit).unwrap().succeeded());
    for refused in [run("node", Environment::Inherit), run("git", Environment::NoSecrets)] {
        assert_eq!(Advice::of(&refused.unwrap_err()).code, Code::NotAllowed);
    }
}

#[test]
fn the_output_is_all_protocol_and_ends_with_the_input() {
    let world = World::new();
    world.commit("app", &[("a.js", "export const a = () => 1;")]);
    assert_eq!(world.run(&["mcp", "app"]).ok().stdout, "");

    let client = json!({ "name": "test", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let call = |name: &str| json!({ "name": name, "arguments": {} });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call("publish") }),
        json!({ "jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": call("read_more") }),
    ];
    let mut server = world.fixrelay(&["mcp", "app"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    messages.iter().for_each(|message| writeln!(input, "{message}").unwrap());
    drop(input);
    let output = server.wait_with_output().unwrap();
    assert!(output.status.success());
    let lines = String::from_utf8(output.stdout).unwrap();
    let mut replies: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(replies.len(), 3, "{lines}");
    assert_eq!(replies[0]["result"]["serverInfo"]["name"], "fixrelay");
    assert_eq!(replies[1]["error"]["message"], "there is no tool `publish`");
    assert_eq!(replies[2]["result"]["isError"], true);
}

#[test]
fn a_server_with_nothing_to_search_does_not_start() {
    let world = World::new();
    world.run(&["mcp"]).refuses("no repository is named");
    world.run(&["mcp", "code/*"]).refuses("no folder matches code/*");
    world.run(&["mcp", "home", "--state", "run"]).refuses("--state names one run");
}

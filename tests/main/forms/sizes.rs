//! The fixture's size formatters: copies with labels of their own, the user's own cases, and how findings are shown.

use serde_json::{Value, json};

use super::{assert_same, commit_app, findings, probes, verdict};
use crate::discover::discover;
use crate::world::World;

const FORMAT_BYTES: &str = include_str!("../../../fixtures/app/src/sizes/copy.js");

fn with_witness(after: &str, argument: i64, expected: &str) -> World {
    let world = World::new();
    commit_app(&world, str::to_owned);
    let cases = json!([
        {"id": "zero", "kind": "control", "args": [0], "expected": "0 Bytes"},
        {"id": "kilo", "kind": "control", "args": [1536], "expected": "1.5 KB"},
        {"id": "mega", "kind": "control", "args": [5 << 20], "expected": "5 MB"},
        {"id": "bug", "kind": "regression", "args": [argument], "expected": expected},
    ]);
    world.capture(FORMAT_BYTES, after, "formatBytes", cases);
    world
}

/// The source gave "NaN undefined".
fn negative() -> World {
    let guard = "if (bytes < 0) return `-${formatBytes(-bytes)}`;\n  const units";
    with_witness(&FORMAT_BYTES.replace("const units", guard), -1536, "-1.5 KB")
}

/// The source gave "1024 KB".
fn rounding() -> World {
    with_witness(&FORMAT_BYTES.replace("Math.log(bytes)", "Math.log(bytes * 1.00005)"), (1 << 20) - 1, "1 MB")
}

fn probe(world: &World, function: &str, options: &[&str]) -> Value {
    world.run(&[&["probe", &format!("app/src/sizes/{function}"), "--format", "json"], options].concat()).ok().json()
}

#[track_caller]
fn assert_discovers(world: &World, expected: &[&str]) {
    let expected = expected.iter().map(|finding| format!("src/sizes/{finding}")).collect();
    for options in [&["app"][..], &["app", "--exhaustive"]] {
        let mut found = findings(&discover(world, options));
        found.retain(|finding| !finding.ends_with("inconclusive"));
        assert_same(&found, &expected);
    }
}

#[test]
fn each_copy_is_judged_in_its_own_terms() {
    assert_discovers(
        &negative(),
        &[
            "copy.js:1:8 reproduced same",
            "twin.js:1:8 reproduced same",
            "wrapper.js:3:26 reproduced same",
            "lower-case.js:1:8 reproduced same",
            "other-signature.js:4:9 reproduced same",
            "clamped.js:1:8 not_reproduced",
            "fixed-own-way.js:1:8 not_reproduced",
            "one-decimal.js:1:8 not_reproduced",
        ],
    );
}

#[test]
fn a_copy_is_searched_at_its_own_limits() {
    assert_discovers(
        &rounding(),
        &[
            "copy.js:1:8 reproduced same",
            "twin.js:1:8 reproduced same",
            "wrapper.js:3:26 reproduced same",
            "clamped.js:1:8 reproduced same",
            "lower-case.js:1:8 reproduced same",
            "other-signature.js:4:9 reproduced same",
            "one-decimal.js:1:8 reproduced same",
            "fixed-own-way.js:1:8 not_reproduced",
        ],
    );
}

#[test]
fn a_name_or_a_returned_input_makes_no_copy() {
    let world = negative();
    for function in ["namesakes.js:1", "namesakes.js:raw.formatBytes"] {
        assert_eq!(verdict(&probe(&world, function, &[])), "incompatible", "{function}");
    }
}

#[test]
fn drafted_cases_show_the_bug_and_then_its_fix() {
    let (world, function) = (negative(), "lower-case.js:formatBytes");
    let draft = world.run(&["probe", &format!("app/src/sizes/{function}"), "--draft-cases"]).ok();
    let cases = draft.json()["cases"].as_array().unwrap().clone();
    let regression = cases.last().unwrap();
    assert_eq!((&cases[1]["expected"], &regression["notMatching"]), (&json!("1.5 kB"), &json!("NaN|undefined")));

    world.write("own.json", &draft.stdout);
    let confirmed = probe(&world, function, &["--cases", "own.json"]);
    assert_eq!((&*verdict(&confirmed), &confirmed["casesOverridden"]), ("reproduced same", &json!(true)));

    let file = "app/src/sizes/lower-case.js";
    world.write(file, world.read(file).replace("Math.log(bytes)", "Math.log(Math.abs(bytes))"));
    assert_eq!(verdict(&probe(&world, function, &["--cases", "own.json"])), "not_reproduced");
}

#[test]
fn a_list_of_cases_is_enough_to_judge_a_copy_in_its_own_terms() {
    let world = negative();
    let cases = json!([
        {"id": "kilo", "kind": "control", "args": [1536], "expected": "1.5 KB"},
        {"id": "mega", "kind": "control", "args": [5 << 20], "expected": "5 MB"},
        {"id": "bug", "kind": "regression", "args": [-1536], "expected": "-1.5 KB", "buggy": {"returned": "NaN undefined"}},
    ]);
    world.write("sizes.json", cases.to_string());
    let found = probe(&world, "lower-case.js:formatBytes", &["--witness", "sizes.json"]);
    assert_eq!(verdict(&found), "reproduced same");
    assert_eq!(found["ownTerms"]["rules"]["own-regression-1"], r#"a result must not contain "NaN""#);
}

#[test]
fn a_mapping_adapts_another_signature_and_stays_in_the_evidence() {
    let (world, function) = (negative(), "other-signature.js:formatBytes");
    assert_eq!(verdict(&probe(&world, function, &[])), "incompatible");
    let mapping = "(fn, bytes) => fn({ bytes }).text";
    let mapped = probe(&world, function, &["--map", mapping]);
    assert_eq!((&*verdict(&mapped), &mapped["mapping"]), ("reproduced same", &json!(mapping)));
    let function = format!("app/src/sizes/{function}");
    assert!(world.run(&["probe", &function, "--map", mapping]).ok().stdout.contains(mapping));
    world.run(&["probe", &function, "--map", "42"]).refuses("not a function");
}

#[test]
fn twins_and_wrappers_are_folded_under_the_function_that_needs_the_fix() {
    let world = negative();
    let found = discover(&world, &["app"]);
    let of = |file: &str| probes(&found).iter().find(|probe| probe["file"] == format!("src/sizes/{file}.js")).unwrap();
    assert_eq!([&of("twin")["group"], &of("wrapper")["group"]], [&of("copy")["group"]; 2]);
    assert_ne!(of("lower-case")["group"], of("copy")["group"]);
    assert_eq!((&of("wrapper")["wraps"], &of("twin")["wraps"]), (&of("copy")["id"], &Value::Null));

    let text = world.run(&["discover", "--no-source", "app"]).ok().stdout;
    let starts = [
        "Has the bug: 4",
        "  app/src/sizes/copy.js:1:8  formatBytes",
        r#"      (-1536) gives "NaN undefined", expected "-1.5 KB""#,
        "      same code: app/src/sizes/twin.js:1:8  fileSize",
        "      wrapper: app/src/sizes/wrapper.js:3:26  sizeLabel",
    ];
    assert!(
        text.lines().count() > starts.len() && text.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{text}"
    );
    assert!(
        text.contains(r#"(-5) gives "NaN undefined""#) && text.contains(r#"rule: a result must not contain "NaN""#),
        "{text}"
    );
}

#[test]
fn a_copy_that_throws_on_one_control_still_has_the_bug() {
    let world = negative();
    world.write("strict/size.js", FORMAT_BYTES.replace("return '0 Bytes'", "throw new RangeError('empty')"));
    let text = world.run(&["discover", "--no-source", "strict"]).ok().stdout;
    assert!(text.starts_with("Has the bug: 1") && text.contains(r#"(-5) gives "NaN undefined""#), "{text}");
}

#[test]
fn the_source_repository_is_searched_too() {
    let world = negative();
    world.write("source/twin.js", FORMAT_BYTES);
    let found = findings(&world.run(&["discover", "app", "--format", "json"]).ok().json());
    assert!(
        found.contains("twin.js:1:8 reproduced same") && found.contains("index.js:1:8 not_reproduced"),
        "{found:?}"
    );
}

#[test]
fn a_copy_that_builds_a_long_table_at_its_first_call_is_found() {
    let world = negative();
    let table = "table ??= new Array(0x110000).fill(1);\n  bytes *= table[0];\n  const units";
    world.write(
        "lazy/size.js",
        format!("let table;\n{}", FORMAT_BYTES.replace("const units", table).replace("KB", "kB")),
    );
    let text = world.run(&["discover", "--no-source", "lazy"]).ok().stdout;
    assert!(text.starts_with("Has the bug: 1"), "{text}");
}

#[test]
fn a_function_that_only_adds_a_label_is_not_probed() {
    let world = negative();
    world
        .write("labels/time.js", "export const wait = (n) => (n === 0 ? '0 hours' : `${(n / 7).toFixed(1)} hours`);\n");
    let found = discover(&world, &["labels"]);
    assert!(probes(&found).is_empty(), "{found}");
}

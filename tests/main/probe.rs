//! `probe`: verdicts, positions and bad input.

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::World;

fn probe(world: &World, code: &str, function: &str) -> Value {
    world.write("app/a.js", code);
    world.run(&["probe", &format!("app/a.js:{function}"), "--format", "json"]).ok().json()
}

#[test]
fn verdicts_follow_the_contract() {
    let world = World::with_csv_witness();
    let with = |line: &str| BUGGY.replace("  const text", &format!("  {line}\n  const text"));
    for (code, verdict, symptom) in [
        (BUGGY.to_owned(), "reproduced", json!("same")),
        (BUGGY.replace("export function", "export async function"), "reproduced", json!("same")),
        (fixed(BUGGY), "not_reproduced", Value::Null),
        (with("value = value.replace('\\n', ' ');"), "reproduced", json!("different")),
        (with("return null;"), "incompatible", Value::Null),
        (with("if (!value.includes('\\n')) throw new Error();"), "inconclusive", Value::Null),
        // A control that returns a wrong value outranks one that throws.
        (with("if (value === 'a') throw new Error(); return 1;"), "incompatible", Value::Null),
        // The buggy source did not throw here, so a throw is no mismatch.
        (with("if (value.includes('\\n')) throw new Error();"), "inconclusive", Value::Null),
    ] {
        let probe = probe(&world, &code, "csvCell");
        assert_eq!((&probe["verdict"], &probe["symptom"]), (&json!(verdict), &symptom), "{code}");
    }
}

#[test]
fn a_throw_is_the_symptom_where_the_source_threw() {
    let world = World::new();
    let cases = json!([
        {"id": "word", "kind": "control", "args": ["ab"], "expected": "Ab"},
        {"id": "number", "kind": "control", "args": [1], "throws": "TypeError"},
        {"id": "empty", "kind": "regression", "args": [""], "expected": ""},
    ]);
    world.capture(
        "const up = (s) => s[0].toUpperCase() + s.slice(1);",
        "const up = (s) => s.charAt(0).toUpperCase() + s.slice(1);",
        "up",
        cases,
    );
    let probe = probe(&world, "function title(t) { return t.at(0).toUpperCase() + t.substring(1) }", "title");
    assert_eq!((&probe["verdict"], &probe["symptom"]), (&json!("reproduced"), &json!("same")));
}

#[test]
fn the_table_shows_expected_actual_and_the_buggy_source() {
    let world = World::with_csv_witness();
    world.write("app/a.js", BUGGY);
    let text = world.run(&["probe", "app/a.js:1"]).ok().stdout;
    assert!(text.starts_with("Has the bug  app/a.js:1:8  csvCell\n"), "{text}");
    let row = text.lines().find(|line| line.contains("regression")).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(row, ["FAIL", "line", "regression", r#""a\nb""#, r#""\"a\nb\"""#, r#""a\nb""#, r#""a\nb""#]);
}

#[test]
fn positions_count_utf16_units_whatever_the_file_is_saved_as() {
    let world = World::with_csv_witness();
    let code = format!("// one\nconst smile = '😀é'; {BUGGY}");
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(code.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [code.clone().into_bytes(), format!("\u{feff}{}", code.replace('\n', "\r\n")).into_bytes(), utf16] {
        world.write("my app/é 文.js", bytes);
        for function in ["csvCell", "2", "2:29", "3"] {
            let probe = world.run(&["probe", &format!("my app/é 文.js:{function}"), "--format", "json"]).ok().json();
            assert_eq!(
                (&probe["verdict"], &probe["line"], &probe["column"]),
                (&json!("reproduced"), &json!(2), &json!(29))
            );
        }
    }
}

#[test]
fn uncommitted_edits_count_and_a_revision_is_read_as_committed() {
    let world = World::with_csv_witness();
    world.commit("app", &[("a.js", BUGGY)]);
    let edited = probe(&world, &fixed(BUGGY), "csvCell");
    let request = json!({"repo": "app", "file": "a.js", "exportName": "csvCell", "ref": "HEAD"});
    let committed = world.run(&["probe", "--json", &request.to_string()]).ok().json();
    assert_eq!((&edited["verdict"], &committed["verdict"]), (&json!("not_reproduced"), &json!("reproduced")));
    assert_eq!(committed["commit"], world.git("app", &["rev-parse", "HEAD"]));
    assert_ne!(edited["sliceHash"], committed["sliceHash"]);
}

#[test]
fn bad_requests_name_the_cause_and_record_nothing() {
    let world = World::with_csv_witness();
    world.write(
        "app/a.js",
        format!("{BUGGY}function a() {{ function twice() {{}} }}\nfunction b() {{ function twice() {{}} }}"),
    );
    world.write("app/broken.js", "function (");
    for (arguments, cause) in [
        (&["app/none.js:f"][..], "cannot read app/none.js"),
        (&["app/a.js"], "names no function"),
        (&["app/a.js:csvCel"], "the nearest are csvCell (1:8)"),
        (&["app/a.js:twice"], "a.js:5:16, app/a.js:6:16"),
        (&["app/a.js:99"], "no function at 99"),
        (&["app/broken.js:f"], "syntax error at 1:10"),
        (&["app/a.js:csvCell", "--map", "fn =>"], "the mapping would not load"),
        (&["--json", "{\"file\": "], "the request is not valid"),
        (&["--json", r#"{"fil": "a.js"}"#], "unknown field `fil`"),
        (&["--json", r#"{"file": "app/a.js", "line": "1"}"#], "line: invalid type"),
        (&["app/a.js:csvCell", "--state", "nowhere"], "not a run's state folder"),
    ] {
        let ran = world.run(&[&["probe"], arguments].concat()).refuses(cause);
        assert_eq!(ran.stdout.is_empty(), arguments[0] != "--json");
    }
    let run = world.path("home/.local/state/fixrelay/runs").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(!run.join("probes").exists() && !world.path("nowhere").exists());
}

#[test]
fn a_witness_edited_inside_its_run_is_refused() {
    let world = World::with_csv_witness();
    world.write("app/a.js", BUGGY);
    let run = world.path("home/.local/state/fixrelay/runs").read_dir().unwrap().next().unwrap().unwrap().path();
    world.write(run.join("witness.json"), world.read(run.join("witness.json")).replace("a,b", "a;b"));
    world.run(&["probe", "app/a.js:csvCell"]).refuses("was changed after it was captured");
}

//! `capture` as a command: revisions, the choice of function, given cases, portable witnesses and schemas.

use serde_json::json;

use crate::csv::{self, BUGGY};
use crate::synthesis::{capture, with_fix};
use crate::world::{Ran, World};

fn with_csv_fix() -> World {
    let world = with_fix("lib/csv.js", BUGGY, r#"[",]"#, r#"[",\n]"#);
    world.write("cases.json", csv::cases().to_string());
    world
}

#[test]
fn the_commit_is_all_that_a_user_types() {
    let world = with_csv_fix();
    let text = Ran::of(world.fixrelay(&["capture", "HEAD"]).current_dir(world.path("source/lib"))).ok().stdout;
    for part in ["lib/csv.js:1:8  csvCell", "regression-1", "control-1", "record what the fix did", "fixrelay discover"]
    {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
}

#[test]
fn given_cases_are_used_as_given() {
    let world = with_csv_fix();
    world.write("cases.json", format!("\u{feff}{:#}", csv::cases()).replace('\n', "\r\n"));
    let mut report = capture(&world, &["--cases", "cases.json"]).ok().json();
    assert_eq!(report["cases"][3].as_object_mut().unwrap().remove("buggy"), Some(json!({"returned": "a\nb"})));
    assert_eq!((&report["cases"], &report["generated"]), (&csv::cases(), &json!(false)));
}

#[test]
fn ranges_merges_and_moves_are_followed() {
    let world = World::new();
    world.commit("source", &[("old.js", BUGGY)]);
    world.git("source", &["checkout", "-qb", "topic"]);
    world.git("source", &["rm", "-q", "old.js"]);
    world.commit("source", &[("lib/new.js", &csv::fixed(BUGGY).replace("csvCell", "quote"))]);
    world.commit("source", &[("notes.txt", "later")]);
    world.git("source", &["checkout", "-q", "main"]);
    world.commit("source", &[("other.txt", "meanwhile")]);
    world.git("source", &["merge", "-q", "--no-edit", "topic"]);
    world.write("cases.json", csv::cases().to_string());
    for args in [&["HEAD"][..], &["topic~2..topic"], &["main^...topic"], &["--function", "lib/new.js:quote"]] {
        assert_eq!(capture(&world, &[args, &["--cases", "cases.json"]].concat()).ok().json()["function"], "quote");
    }
    capture(&world, &["topic"]).refuses("no observable change");
}

#[test]
fn the_users_of_a_changed_constant_are_listed_across_files() {
    let world = World::new();
    let users = "import { MOST } from './limit.js';
export const clip = (text) => text.slice(0, MOST);
export const cap = (n) => Math.min(n, MOST);
export const apart = (n) => n + 1;";
    world.commit("source", &[("limit.js", "export const MOST = 4;"), ("users.js", users)]);
    world.commit("source", &[("limit.js", "export const MOST = 5;")]);
    let listed = capture(&world, &[]).refuses("--function users.js:clip").stderr;
    assert!(listed.contains("--function users.js:cap") && !listed.contains("apart"), "{listed}");
    assert_eq!(capture(&world, &["--function", "users.js:cap"]).ok().json()["function"], "cap");
}

#[test]
fn a_fixed_helper_is_captured_and_its_callers_are_named() {
    let code = format!("{BUGGY}export const row = (cells) => cells.map(csvCell).join();");
    let report = capture(&with_fix("csv.js", &code, r#"[",]"#, r#"[",\n]"#), &[]).ok().json();
    assert_eq!((&report["function"], &report["callers"]), (&json!("csvCell"), &json!(["csv.js:row"])));
}

#[test]
fn comments_and_layout_are_no_change() {
    let world = with_fix("csv.js", BUGGY, "  return", "  // Quote it.\n\n  return");
    capture(&world, &[]).refuses("changes the code of no existing function");
}

#[test]
fn a_portable_witness_outlives_its_repository() {
    let world = with_csv_fix();
    capture(&world, &["--out", "csv.json"]).ok();
    assert!(!world.read("csv.json").contains(&*world.path("").to_string_lossy()));
    std::fs::remove_dir_all(world.path("source")).unwrap();
    world.write("app/copy.js", BUGGY);
    let probe = ["probe", "app/copy.js:csvCell", "--witness", "csv.json", "--state", "other", "--format", "json"];
    assert_eq!(world.run(&probe).ok().json()["symptom"], "same");
}

#[test]
fn bad_input_gets_a_cause_and_advice_and_leaves_nothing() {
    let world = with_csv_fix();
    world.write("wrong.json", csv::cases().to_string().replace(r#""expected":"a""#, r#""expected":"b""#));
    let refusals: [(&[&str], &str); 11] = [
        (&["nowhere"], "`nowhere` is not a commit"),
        (&["HEAD^"], "is the first commit"),
        (&["--function", "lost.js:csvCell"], "lost.js does not exist"),
        (&["--function", "lib/csv.js:csvCel"], "has no function `csvCel`"),
        (&["--cases", "lost.json"], "cannot read lost.json"),
        (&["--cases", "wrong.json"], r#"expected "b", actual "a""#),
        (&["--budget", "soon"], "not a duration"),
        (&["--out", "source/lib/csv.js"], "is not a witness"),
        (&["--json", r#"{"entri": "x"}"#], "unknown field `entri`"),
        (&["--json", "{"], "the request is not valid"),
        (&["--json", r#"{"cases": []}"#], "`cases` is empty"),
    ];
    for (args, cause) in refusals {
        let ran = world.run(&[&["capture", "--source", "source", "--state", "run"], args].concat()).refuses(cause);
        assert!(ran.stderr.contains("hint:") && !world.path("run").exists(), "{args:?}: {}", ran.stderr);
    }
    capture(&world, &["--state", "source/run"]).refuses("is inside");
}

/// `UPDATE=1` writes all the published schemas anew.
#[test]
fn the_published_witness_schema_is_current() {
    let world = World::new();
    let published = |name: &str| format!("{}/docs/schemas/{name}.json", env!("CARGO_MANIFEST_DIR"));
    for name in world.run(&["schema"]).ok().stdout.lines() {
        let schema = world.run(&["schema", name]).ok();
        assert_eq!(schema.json()["type"], "object", "{name}");
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(published(name), &schema.stdout).unwrap();
        }
        if name == "witness" {
            assert_eq!(std::fs::read_to_string(published(name)).unwrap(), schema.stdout, "run this with UPDATE=1");
        }
    }
    world.run(&["schema", "witnes"]).refuses("there is no schema called `witnes`");
}

#[test]
fn the_cause_of_a_failure_is_true_and_its_hint_fits() {
    let guarded = |rest: &str| format!("export function f(s) {{ if (!s) return ''; return {rest}; }}");
    let importing = |module: &str, code: &str| format!("import {{ x }} from '{module}';\n{code}");
    let decorated = "export class A { @x static on = new Set(); static f(k: string) { return this.on.has(k) || 1; } }";
    let install = r#"install or build "absent""#;
    for (code, cause, fact, hint) in [
        (guarded("document.body.clientHeight - 1"), "could not run", "`document`", "does not need it"),
        (importing("absent", &guarded("x(s)[1]")), "could not run", "is not installed", install),
        (importing("fs", &guarded("x(s)[1]")), "could not run", r#""fs""#, "--engine node"),
        (importing("absent", decorated), "could not run", r#""absent""#, install),
        ("export function f(s) { throw new Error(s + 1); }".into(), "could not run", "threw on all", "add a test"),
        (guarded("(s + 1"), "could not parse", "f.ts: ", "parses in both commits"),
        ("export function f(list) { list.length + 1; }".into(), "no case can show", "no value", "name a caller"),
        (guarded("String(s).length < -1"), "no observable change", "gave the same", "rare input"),
    ] {
        let world = with_fix("f.ts", &code, "1", "2");
        let ran =
            world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses(&format!("error: {cause}"));
        let (error, advice) = ran.stderr.split_once("hint:").unwrap();
        assert!(error.contains(fact) && advice.contains(hint), "{code}\n{}", ran.stderr);
        assert_eq!(advice.contains("install"), hint == install, "{code}\n{}", ran.stderr);
    }
}

#[test]
fn absurd_inputs_make_no_witness_where_ordinary_ones_cannot_run() {
    let code = "import { compact } from 'absent';
export function parts(s) { if (!s || !s.length) return []; return compact(s.split('&')); }";
    let world =
        with_fix("f.js", code, "return compact(s.split('&'));", "try { return s.split(';'); } catch { return []; }");
    for named in [&[][..], &["--function", "f.js:parts"]] {
        world
            .run(&[&["capture", "--source", "source", "--budget", "1"], named].concat())
            .refuses(r#"before the fix: needs "absent""#);
    }
}

#[test]
fn a_file_that_does_not_parse_is_named_whatever_else_happens() {
    let world = World::new();
    world.commit("source", &[("torn.js", "function f( {"), ("csv.js", BUGGY)]);
    world.commit("source", &[("torn.js", "function f() {}"), ("csv.js", &csv::fixed(BUGGY))]);
    assert!(capture(&world, &[]).ok().json()["unparsed"][0].as_str().unwrap().starts_with("torn.js: "));
    capture(&world, &["--function", "torn.js:f"]).refuses("error: could not parse");
}

#[test]
fn callers_are_not_counted_among_the_changed_functions() {
    let callers: String =
        (0..30).map(|n| format!("export const caller{n} = (x) => twice(x) + half(x) + {n};\n")).collect();
    let code = format!("const twice = (n) => n * 2;\nconst half = (n) => n / 2;\n{callers}");
    let world = with_fix("f.js", &code, " 2;\nconst half = (n) => n / 2", " (1 + 1);\nconst half = (n) => n * 0.5");
    let ran = world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("in the 2 functions");
    assert!(!ran.stderr.contains("caller"), "{}", ran.stderr);

    let code = format!("const TWO = 2;\nconst twice = (n) => n * TWO;\nconst half = (n) => n / TWO;\n{callers}");
    let world = with_fix("f.js", &code, "TWO = 2", "TWO = 1 + 1");
    world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("in the 2 functions");
}

#[test]
fn long_values_are_shown_where_they_differ() {
    let code = "export const sign = (n) => '-'.repeat(500) + (n > 0 ? 'plus' : n < 0 ? 'mnus' : '') + '-'.repeat(500);";
    let text = with_fix("f.js", code, "mnus", "minus").run(&["capture", "--source", "source"]).ok().stdout;
    assert!(text.lines().any(|line| line.contains("-mnus-") && line.contains("-minus-")), "{text}");
}

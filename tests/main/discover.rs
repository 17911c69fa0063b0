//! `discover` and `scan` over small fleets.

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::World;

/// The file and verdict of each probe.
pub fn verdicts(found: &Value) -> Vec<(&str, &str)> {
    found["probes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|probe| (probe["file"].as_str().unwrap(), probe["verdict"].as_str().unwrap()))
        .collect()
}

pub fn discover(world: &World, arguments: &[&str]) -> Value {
    world.run(&[&["discover", "--no-source", "--format", "json"], arguments].concat()).ok().json()
}

const REWRITTEN: &str =
    "const field = (v) => [...v].some((c) => ',\"'.includes(c)) ? `\"${v.split('\"').join('\"\"')}\"` : v;";

fn fleet() -> World {
    let world = World::with_csv_witness();
    let others = "export const shout = (text) => text + '!';\nexport const sum = (a, b) => a.sum + b.sum;";
    world.commit("app", &[("a.js", BUGGY), ("b.js", REWRITTEN), ("c.js", &fixed(BUGGY)), ("d.js", others)]);
    world
}

#[test]
fn copies_are_found_inside_every_kind_of_wrapper() {
    let body = r#"return R.test(e) ? q(e) : e"#;
    let helpers = r#"var R = /[",]/, other = window.x; function q(e) { return '"' + e.replace(/"/g, '""') + '"' }"#;
    let files = [
        ("cjs.js", format!("{helpers}\nmodule.exports = function (e) {{ {body} }};")),
        (
            "esbuild-esm.js",
            format!(
                "function c(e) {{ {body} }} function q(e) {{ return Q + e.replace(/\"/g, Q + Q) + Q }}\nvar R, Q; var init = __esm({{ 'a.js'() {{ other(); R = /[\",]/; Q = '\"' }} }});"
            ),
        ),
        (
            "esbuild.js",
            format!(
                "var need = __commonJS({{ 'a.js'(exports, module) {{ {helpers} exports.c = (e) => {{ {body} }} }} }});"
            ),
        ),
        (
            "iife.js",
            format!(
                "!function (R) {{ function q(e) {{ return '\"' + e.replace(/\"/g, '\"\"') + '\"' }} go(function (e) {{ {body} }}) }}(/[\",]/);"
            ),
        ),
        (
            "ncc.js",
            r#"(()=>{var e={12:(t,n,r)=>{var i=r(3);n.R=/[",]/,n.q=function(e){return'"'+e.replace(/"/g,'""')+'"'},t.exports.c=function(e){return n.R.test(e)?n.q(e):e}}}})();"#.into(),
        ),
        (
            "umd.js",
            format!(
                "(function (g, f) {{ f(g.lib = {{}}) }})(this, function (exports) {{ 'use strict'; {helpers} function c(e) {{ {body} }} }});"
            ),
        ),
        (
            "view.tsx",
            format!(
                "import React from 'react';\n{helpers}\nexport function View<T>(p: {{ rows: T[] }}) {{ const c = (e: string): string => {{ {body} }}; return <b>{{c('')}}</b> }}"
            ),
        ),
        (
            "webpack.js",
            format!(
                "boot([function (module, exports, __webpack_require__) {{ var fs = __webpack_require__(1); {helpers} module.exports = function (e) {{ {body} }} }}]);"
            ),
        ),
    ];
    let world = World::with_csv_witness();
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code));
    let found = discover(&world, &["app"]);
    let mut seen = verdicts(&found);
    seen.sort();
    assert_eq!(seen, files.iter().map(|(name, _)| (*name, "reproduced")).collect::<Vec<_>>());
}

#[test]
fn every_function_is_counted_as_run_or_not_probed() {
    let found = discover(&fleet(), &["app"]);
    assert_eq!(verdicts(&found), [("a.js", "reproduced"), ("b.js", "reproduced"), ("c.js", "not_reproduced")]);
    let summary = &found["summary"];
    let number = |name: &str| summary[name].as_u64().unwrap();
    assert_eq!((number("repos"), number("files"), number("functions")), (1, 4, number("probed") + number("skipped")));
    assert_eq!(summary["notProbed"]["arity"], 1);
}

#[test]
fn both_spellings_agree_and_leave_the_target_alone() {
    let world = fleet();
    let request = json!({"targets": [{"repo": "app"}], "noSource": true}).to_string();
    assert_eq!(world.run(&["discover", "--json", &request]).ok().json(), discover(&world, &["app", "--jobs", "1"]));
    assert_eq!(world.git("app", &["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn all_adds_the_functions_that_were_turned_down() {
    let found = discover(&fleet(), &["app", "--all"]);
    assert!(verdicts(&found).contains(&("d.js", "incompatible")), "{found:#}");
}

#[test]
fn limit_and_min_score_skip_the_least_alike() {
    let world = fleet();
    for (option, value, reason) in [("--limit", "2", "overLimit"), ("--min-score", "0.9", "belowMinScore")] {
        let found = discover(&world, &["app", option, value]);
        assert_eq!(verdicts(&found), [("a.js", "reproduced"), ("c.js", "not_reproduced")]);
        assert_eq!(found["summary"]["probed"], 2);
        assert!(found["summary"]["notProbed"][reason].as_u64() > Some(0));
    }
}

#[test]
fn a_broken_file_or_repository_costs_only_itself() {
    let world = fleet();
    world.write("app/broken.ts", "const = ;");
    let text = world.run(&["discover", "app", "gone"]).ok().stdout;
    assert!(text.starts_with("Has the bug: 2\n  app/a.js:1:8  csvCell"), "{text}");
    assert!(text.contains("app/broken.ts: syntax error at 1:7") && text.contains("gone: cannot read gone"), "{text}");
    assert!(text.contains("source/index.js:1:8"), "the source is searched too: {text}");
    world.run(&["discover", "gone"]).refuses("cannot read gone");
}

#[test]
fn a_state_folder_inside_a_target_is_refused() {
    fleet().run(&["discover", "."]).refuses("is inside");
}

#[test]
fn scan_ranks_without_running() {
    let world = fleet();
    world.write("app/e.js", "const renamed = function (v) { const t = String(v); return /x/.test(t) ? 'a' + t.replace(/y/g, 'b') + 'c' : t; }; for (;;);");
    let scan = world.run(&["scan", "app", "--format", "json"]).ok().json();
    let files: Vec<_> =
        scan["candidates"].as_array().unwrap().iter().map(|listed| listed["file"].as_str().unwrap()).collect();
    assert_eq!(files[..3], ["a.js", "c.js", "e.js"]);
    assert_eq!(scan["summary"]["functions"], files.len());
}

#[test]
fn code_is_run_unless_every_call_meets_a_trap() {
    let world = World::with_witnesses();
    let quoted = r#"(/[",]/.test(v) ? '"' + v.split('"').join('""') + '"' : v)"#;
    let code = format!(
        "import {{ db, log }} from 'absent';
        export function logsErrors(v) {{ try {{ return {quoted}; }} catch (error) {{ log(error); }} }}
        export function fallsBack(v) {{ if (typeof v === 'string') return {quoted}; return db.show(v); }}
        const warn = (v) => {{ if (v !== 0) return; log(v); }};
        export function mayWarn(v) {{ const note = warn(v); return note ?? {quoted}; }}
        const load = (v) => db.find(v);
        export function loads(v) {{ if (!v) return ''; try {{ v = load(v); return {quoted}; }} catch {{ return v; }} }}"
    );
    world.write("app/a.js", code);
    let found =
        world.run(&["discover", "app", "--witness", "witnesses/csv.json", "--not-run", "--format", "json"]).json();
    let names = |list: &serde_json::Value, field: &str, value: &str| -> Vec<String> {
        let chosen = list.as_array().unwrap().iter().filter(|it| it[field] == value);
        chosen.map(|it| it["function"].as_str().unwrap().into()).collect()
    };
    let reproduced = names(&found["probes"], "verdict", "reproduced");
    assert!(
        ["logsErrors", "fallsBack", "mayWarn"].iter().all(|name| reproduced.contains(&name.to_string())),
        "{found}"
    );
    assert_eq!(names(&found["summary"]["notRun"], "reason", "unmetNeeds"), ["load", "loads"], "{found}");
}

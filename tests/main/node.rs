//! `--engine node`: whole modules, in a scratch copy.

use serde_json::{Value, json};

use crate::csv;
use crate::world::{Ran, World};

/// The buggy cell, as an expression of `text`.
const CELL: &str = r#"(/[",]/.test(text) ? '"' + text.replace(/"/g, '""') + '"' : text)"#;

fn world_with(files: &[(&str, &str)]) -> World {
    let world = World::with_csv_witness();
    for (name, code) in files {
        world.write(format!("app/{name}"), code.replace("CELL", CELL));
    }
    world
}

fn probe(world: &World, function: &str, options: &[&str]) -> Value {
    let mut command = world.fixrelay(&["probe", function, "--repo", "app", "--engine", "node", "--format", "json"]);
    Ran::of(command.args(options).env("API_TOKEN", "not for guests").env("TZ", "Asia/Tokyo")).ok().json()
}

#[track_caller]
fn assert_verdict(probe: &Value, verdict: &str, reason: &str) {
    assert_eq!(probe["verdict"], verdict, "{probe:#}");
    assert!(probe["reason"].as_str().unwrap_or_default().contains(reason), "{probe:#}");
}

#[test]
fn every_form_is_reached_in_a_module_that_needs_node() {
    let forms = r##"
        const real = (text) => (os.totalmem() > 0 ? text : "");
        function plain(value) { const text = real(value); return CELL; }
        const table = { quote: true, method(value) { const text = this.quote && real(value); return CELL; } };
        class Writer {
          constructor(on) { this.on = on; }
          instance(value) { return this.#hidden(value); }
          #hidden(value) { const text = this.on && real(value); return CELL; }
        }
        new Writer(true);
        function factory(on) { const keep = (value) => on && real(value); return function closure(value) { const text = keep(value); return CELL; }; }
        factory(true);
    "##;
    let (esm, commonjs) = (format!("import os from 'os';{forms}"), format!("const os = require('os');{forms}"));
    let world = world_with(&[("esm.js", &esm), ("common.cjs", &commonjs), ("typed.ts", &esm)]);
    for file in ["esm.js", "common.cjs", "typed.ts"] {
        for name in ["plain", "method", "instance", "#hidden", "closure"] {
            assert_verdict(&probe(&world, &format!("{file}:{name}"), &["--repetitions", "1"]), "reproduced", "");
        }
    }
    let in_isolate = world.run(&["probe", "app/esm.js:plain", "--format", "json"]).ok().json();
    assert_verdict(&in_isolate, "inconclusive", "os");
}

#[test]
fn typescript_loads_with_aliases_json_and_installed_packages() {
    let entry = "import { Text, same } from '@lib/same'; import on from './on.json'; import id from 'id';
        import { readFileSync } from 'fs';
        enum Mode { On = 1 }
        const View = () => <p />;
        export default (value: Text) => {
          const text = on && Mode.On && readFileSync(__dirname + '/on.json') && id(same(value)); return CELL;
        };";
    let world = world_with(&[
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@lib/*": ["./lib/*"]}}}"#),
        ("lib/same.ts", "export type Text = string; export const same = <T>(value: T) => value;"),
        ("node_modules/id/index.js", "module.exports = (value) => value;"),
        ("src/on.json", "true"),
        ("src/cell.tsx", entry),
    ]);
    assert_verdict(&probe(&world, "src/cell.tsx:default", &[]), "reproduced", "");
}

#[test]
fn a_checkout_runs_as_it_is_on_disk_and_a_ref_as_committed() {
    let world = world_with(&[]);
    world.commit("app", &[("cell.js", csv::BUGGY)]);
    world.write("app/cell.js", csv::fixed(csv::BUGGY));
    assert_verdict(&probe(&world, "cell.js:csvCell", &[]), "not_reproduced", "");
    assert_verdict(&probe(&world, "cell.js:csvCell", &["--ref", "HEAD"]), "reproduced", "");
    assert_eq!(world.git("app", &["status", "--porcelain"]), " M cell.js");
    assert_eq!(world.git("app", &["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_run_that_changes_files_is_inconclusive_and_spares_the_original() {
    let writer = |path| format!("exports.cell = (text) => (require('fs').writeFileSync({path}, 'x'), CELL);");
    let files = [("new.js", writer("'log.txt'")), ("package.js", writer("require.resolve('id')"))];
    let world = world_with(&[(files[0].0, &files[0].1), (files[1].0, &files[1].1), ("node_modules/id/index.js", "")]);
    assert_verdict(&probe(&world, "new.js:cell", &[]), "inconclusive", "log.txt");
    assert_verdict(&probe(&world, "package.js:cell", &[]), "inconclusive", "node_modules/id/index.js");
    assert!(!world.path("app/log.txt").exists());
    assert_eq!(world.read("app/node_modules/id/index.js"), "");
}

#[test]
fn the_environment_is_filtered_and_a_mapping_applies() {
    let code = "console.log('noise'); exports.cell = async (_, text) =>
        ({ text: process.env.API_TOKEN ?? (new Date(0).getHours() || CELL) });";
    let world = world_with(&[("cell.js", code)]);
    let mapping = "async (fn, text) => (await fn(0, text)).text";
    assert_verdict(&probe(&world, "cell.js:cell", &["--map", mapping]), "reproduced", "");
}

#[test]
fn hangs_exits_and_failures_to_load_are_inconclusive() {
    let code = "exports.spins = (text) => { for (;;); }; exports.exits = (text) => process.exit(3);
        exports.waits = (text) => new Promise(() => {}); exports.floods = (text) => text.repeat(1e6);";
    let world = world_with(&[("bad.js", code), ("lacking.js", "require('absent'); exports.cell = (text) => CELL;")]);
    assert_verdict(&probe(&world, "bad.js:spins", &["--timeout-ms", "100"]), "inconclusive", "time limit");
    for (function, reason) in [
        ("bad.js:exits", "code 3"),
        ("bad.js:waits", "never settled"),
        ("bad.js:floods", "output limit"),
        ("lacking.js:cell", "absent"),
    ] {
        assert_verdict(&probe(&world, function, &[]), "inconclusive", reason);
    }
}

#[test]
fn a_fix_that_needs_node_can_be_captured() {
    let world = World::new();
    let before =
        format!("import os from 'node:os';\n{}", csv::BUGGY.replace("String(value)", "os.totalmem() && String(value)"));
    world.commit("source", &[("index.js", &before)]);
    world.commit("source", &[("index.js", &csv::fixed(&before))]);
    let mut request = json!({
        "source": "source", "before": "HEAD^", "after": "HEAD", "entry": "index.js", "exportName": "csvCell",
        "instruction": "Carry the fix.", "cases": csv::cases(),
    });
    world.run(&["capture", "--json", &request.to_string()]).refuses("os.totalmem");
    request["engine"] = "node".into();
    world.run(&["capture", "--json", &request.to_string()]).ok();
}

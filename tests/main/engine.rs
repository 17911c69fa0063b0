//! The engine's limits and isolation, through `probe` and `discover`.

use serde_json::{Value, json};

use crate::csv;
use crate::world::World;

/// Probes a function with this body, under a short time limit and the smallest sensible heap.
fn probe(world: &World, body: &str) -> Value {
    world.write("app/cell.js", format!("async function cell(value) {{ {body} }}"));
    world
        .run(&["probe", "app/cell.js:cell", "--timeout-ms", "500", "--memory-mb", "64", "--format", "json"])
        .ok()
        .json()
}

#[track_caller]
fn assert_stopped(body: &str, kinds: &[&str]) {
    let probe = probe(&World::with_csv_witness(), body);
    assert_eq!(probe["verdict"], "inconclusive", "{probe:#}");
    let kind = probe["cases"][0]["actual"]["stopped"]["kind"].as_str().unwrap_or_default();
    assert!(kinds.contains(&kind), "{}", probe["cases"][0]);
}

macro_rules! stops {
    ($($name:ident: $body:literal => $($kind:literal)|+,)*) => {
        $(#[test] fn $name() { assert_stopped($body, &[$($kind),+]); })*
    };
}

stops! {
    an_endless_loop_times_out: "for (;;) {}" => "timeout",
    a_backtracking_pattern_times_out: "return /(a+)+$/.test('a'.repeat(64) + '!')" => "timeout",
    endless_promise_jobs_time_out: "for (;;) await 0" => "timeout",
    an_endless_interval_times_out: "await new Promise(() => setInterval(() => {}, 1))" => "timeout",
    a_growing_array_is_stopped: "for (const all = [];;) all.push([value])" => "memory" | "timeout",
    a_growing_map_is_stopped: "for (let all = new Map(), n = 0;;) all.set(n++, [value])" => "memory" | "timeout",
    endless_recursion_is_stopped: "const deeper = () => deeper() + 1; return deeper()" => "memory",
    splitting_a_huge_string_is_stopped: "return 'x'.repeat(5e8).split('')" => "memory" | "timeout",
    copying_a_huge_string_is_stopped: "return 'ab'.repeat(2e8).toUpperCase()" => "memory" | "timeout",
    filling_a_huge_array_is_stopped: "return new Array(1e8).fill(0).length" => "memory" | "timeout",
    making_a_huge_array_is_stopped: "return Array.from({ length: 1e9 }).length" => "memory" | "timeout",
    a_built_in_that_ignores_termination_is_killed: "return Array.prototype.reverse.call({ length: 2 ** 50 })" => "timeout",
    a_huge_typed_array_is_stopped: "return new Uint8Array(2e9).fill(1).length" => "memory" | "timeout",
    an_array_past_the_heap_limit_is_stopped: "return new Array(3e7).fill(0).length" => "memory" | "timeout",
    a_huge_result_is_refused: "return 'x'.repeat(70000)" => "output",
    a_promise_that_never_settles_is_no_result: "await new Promise(() => {})" => "unsettled",
    the_engines_own_operations_are_out_of_reach: "return Deno.core.ops.op_panic('x')" => "denied",
    a_caught_denial_still_counts: "try { process.env.HOME } catch {} return value" => "denied",
    a_denial_by_another_road_still_counts: "try { globalThis['fe' + 'tch'] } catch {} return value" => "denied",
    files_are_out_of_reach: "return require('fs').readFileSync(value)" => "denied",
    dynamic_imports_are_out_of_reach: "return await import('node:fs')" => "denied",
}

#[test]
fn waiting_on_shared_memory_is_refused() {
    let probe = probe(&World::with_csv_witness(), "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)");
    assert_eq!(probe["verdict"], "inconclusive");
    assert_eq!(probe["cases"][0]["actual"]["threw"]["name"], "TypeError");
}

#[test]
fn a_worker_stays_near_its_memory_limit() {
    let world = World::with_csv_witness();
    world.write("app/cell.js", "function cell() { return new Uint8Array(2e9).fill(1).length }");
    let measure = "import resource, subprocess, sys\n\
                   subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n\
                   print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == 'darwin' else 10))";
    let probe = [env!("CARGO_BIN_EXE_fixrelay"), "probe", "app/cell.js:cell", "--memory-mb", "64"];
    let ran = crate::world::Ran::of(world.program("python3").args(["-c", measure]).args(probe)).ok();
    let megabytes: u32 = ran.stdout.trim().parse().unwrap();
    assert!(megabytes < 400, "{megabytes} MB");
}

#[test]
fn guest_code_sees_none_of_the_harness() {
    let names = "['Deno', 'fixrelay', 'native', 'deny', 'encode'].filter((name) => name in globalThis)";
    assert_eq!(
        probe(&World::with_csv_witness(), &format!("return {names}"))["cases"][0]["actual"]["returned"],
        json!([])
    );
}

#[test]
fn time_zone_and_locale_are_fixed() {
    let world = World::with_csv_witness();
    world.write("app/cell.js", "const cell = () => [new Date(0).getHours(), (1234.5).toLocaleString()];");
    let mut command = world.fixrelay(&["probe", "app/cell.js:cell", "--format", "json"]);
    let probe = crate::world::Ran::of(command.env("TZ", "Asia/Tokyo").env("LC_ALL", "de_DE.UTF-8")).ok().json();
    assert_eq!(probe["cases"][0]["actual"]["returned"], json!([0, "1,234.5"]));
    assert_eq!((&probe["timeZone"], &probe["locale"]), (&json!("UTC"), &json!("en-US")));
}

#[test]
fn timers_fire_in_order_without_waiting() {
    let body = "const seen = []; setTimeout(() => seen.push('late'), 3e6); setTimeout(() => seen.push('soon'), 5);\
                await new Promise((done) => setTimeout(done, 4e6)); return seen";
    assert_eq!(probe(&World::with_csv_witness(), body)["cases"][0]["actual"]["returned"], json!(["soon", "late"]));
}

#[test]
fn each_repetition_starts_afresh_and_chance_is_inconclusive() {
    let world = World::with_csv_witness();
    let counting = probe(&world, "return globalThis.calls = (globalThis.calls ?? 0) + 1");
    assert_eq!(counting["verdict"], "incompatible");
    let random = probe(&world, "return Math.random()");
    assert_eq!(
        (&random["verdict"], &random["reason"]),
        (&json!("inconclusive"), &json!("case `plain` gave different results when it was run again"))
    );
}

#[test]
fn values_that_json_lacks_survive_the_round_trip() {
    let tagged = |tag: &str, value: Value| json!({"$js": tag, "value": value});
    let mut values: Vec<Value> = ["undefined", "NaN", "-0", "-Infinity"].map(|tag| json!({"$js": tag})).into();
    values.extend([
        tagged("bigint", json!("123456789012345678901234567890")),
        tagged("Date", json!("2020-01-02T03:04:05.000Z")),
        tagged("RegExp", json!("/a\\/b/gi")),
        tagged("Map", json!([[1, {"$js": "NaN"}]])),
        tagged("Set", json!(["a"])),
        tagged("Error", json!(["RangeError", "too far"])),
        tagged("Uint8Array", json!([1, 255])),
        tagged("utf16", json!([55357])),
        tagged("object", json!({"$js": "undefined"})),
        json!({"__proto__": {"a": null}, "big": 1e300}),
    ]);
    let case = |(id, value): (usize, &Value)| json!({"id": id.to_string(), "kind": if id == 0 { "regression" } else { "control" }, "args": [value], "expected": value});
    let world = World::new();
    world.write("app/same.js", "const same = (value) => value;");
    let request = json!({"file": "app/same.js", "exportName": "same", "cases": values.iter().enumerate().map(case).collect::<Vec<_>>()});
    let probe = world.run(&["probe", "--json", &request.to_string()]).ok().json();
    assert_eq!(probe["verdict"], "not_reproduced", "{probe:#}");
}

fn reproduced(found: &Value) -> Vec<&str> {
    let probes = found["probes"].as_array().unwrap().iter().filter(|probe| probe["verdict"] == "reproduced");
    probes.map(|probe| probe["function"].as_str().unwrap()).collect()
}

#[test]
fn hostile_neighbours_cost_a_bulk_search_nothing_but_themselves() {
    let hostile = [
        "for (;;) {}",
        "return 'x'.repeat(5e8).split('') + value",
        "return Array.prototype.reverse.call({ length: 2 ** 50 }) + value",
        "return new Uint8Array(2e9).fill(1) + value",
        "String.prototype.replace = () => 'broken'; return value",
        "const prototype = Object.getPrototypeOf(/x/); prototype.test = () => false; return value",
        "Reflect.set(globalThis, 'String', () => 'broken'); return value",
        "(function again() { Promise.resolve().then(again) })(); return value",
    ];
    let mut code = String::new();
    for (index, body) in hostile.iter().enumerate() {
        code += &format!("function hostile{index}(value) {{ {body}; return value + '' }}\n");
        // Written unlike the source, so that only triage can find it.
        code += &format!(
            "const copy{index} = (v) => [...v].some((c) => /[,\"]/.test(c)) ? `\"${{String(v).replace(/\"/g, '\"\"')}}\"` : v /* {index} */;\n"
        );
    }
    let world = World::with_csv_witness();
    world.write("app/all.js", code);
    let found = world.run(&["discover", "app", "--no-source", "--format", "json"]).ok().json();
    assert_eq!(reproduced(&found), (0..hostile.len()).map(|index| format!("copy{index}")).collect::<Vec<_>>());
    assert_eq!(found["summary"]["notProbed"]["triageLimit"], 5);
}

#[test]
fn a_copy_that_changes_built_ins_is_run_alone() {
    let world = World::with_csv_witness();
    let helper = "const base = String.prototype;\nbase.quoted = function () { return `\"${this.split('\"').join('\"\"')}\"` };\n";
    world.write(
        "app/a.mjs",
        format!("{helper}export const wrap = (v) => (base && (v.includes(',') || v.includes('\"'))) ? v.quoted() : v;"),
    );
    world.write("app/b.js", "function sloppy(v) { text = String(v); return text.search(/[,\"]/) < 0 ? text : JSON.stringify(text).replaceAll('\\\\', '\"') }");
    let found = world.run(&["discover", "app", "--no-source", "--format", "json"]).ok().json();
    let verdicts: Vec<_> = found["probes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|probe| (probe["function"].clone(), probe["verdict"].clone()))
        .collect();
    assert_eq!(verdicts, [(json!("wrap"), json!("reproduced")), (json!("sloppy"), json!("reproduced"))]);
}

#[test]
fn a_loop_inside_a_built_in_runs_out_of_turns_and_not_of_time() {
    let world = World::with_csv_witness();
    let callbacks = ["(_, at) => value", "() => { return value }", "function () { 'use strict'\n return value }"];
    for (index, callback) in callbacks.iter().enumerate() {
        let code = format!("function rows(value) {{ return Array.from({{ length: 1e6 }}, {callback}).length + '' }}");
        world.write(format!("app/{index}.js"), code);
    }
    let found = world.run(&["discover", "app", "--no-source", "--not-run", "--format", "json"]).ok().json();
    let rows = found["summary"]["notRun"].as_array().unwrap().iter().filter(|function| function["function"] == "rows");
    let details: Vec<_> = rows.map(|function| function["detail"].clone()).collect();
    assert_eq!(details, ["it loops or recurses too long"; 3]);
}

#[test]
fn a_list_in_place_of_text_turns_a_function_down_before_its_limit() {
    let world = World::with_csv_witness();
    let slow_later = "if (calls++ > 0) for (;;);";
    world.write(
        "app/a.js",
        format!("let calls = 0; function cells(value) {{ {slow_later} return value.split(',') || '' }}"),
    );
    let found = world.run(&["discover", "app", "--no-source", "--format", "json"]).ok().json();
    assert_eq!((&found["summary"]["probed"], &found["probes"]), (&json!(1), &json!([])));
}

#[test]
fn a_copy_is_found_whatever_typescript_its_slice_holds() {
    let world = World::with_csv_witness();
    let helpers = [
        ("erased", "const mark = (<T,>(it?: T): T => it!)('\"' as string);"),
        ("compiled", "enum Marks { Quote = '\"' }\nconst mark = Marks.Quote;"),
        // Erasing leaves this question mark, so triage cannot load the slice.
        ("refused", "const mark = (() => { class Marks { quote?() { return '\"' } } return new Marks().quote!() })();"),
    ];
    for (name, helper) in helpers {
        let body = "[...v].some((c) => c == ',' || c == mark) ? mark + v.split(mark).join(mark + mark) + mark : v";
        world.write(format!("app/{name}.ts"), format!("{helper}\nexport const {name} = (v: string) => {body};"));
    }
    let found = world.run(&["discover", "app", "--no-source", "--format", "json"]).ok().json();
    assert_eq!(reproduced(&found), ["compiled", "erased", "refused"]);
}

#[test]
fn a_slow_likely_copy_gets_the_full_time() {
    let world = World::with_csv_witness();
    let busy = "const text = String(value); for (let n = 0, sum = 0; n < 2e7; n++) sum += Math.sqrt(n);";
    world.write("app/slow.js", csv::BUGGY.replace("const text = String(value);", busy));
    let found = world.run(&["discover", "app", "--no-source", "--format", "json"]).ok().json();
    assert_eq!(found["probes"][0]["verdict"], "reproduced");
}

#[test]
fn every_way_to_read_the_clock_is_noticed() {
    use fixrelay::engine::{Engine, Limits, Program};
    let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
    let is_volatile = |expression: &str| {
        let code = format!("return [{{esm: false, links: [], run: (context) => context.found(() => {expression})}}]");
        let run = engine.run(Program { code: &code, mapping: None }, &[Default::default()], engine.timeout()).unwrap();
        assert!(run.outcomes[0].value().is_some(), "{}", run.outcomes[0]);
        run.volatile
    };
    for now in [
        "Date.now()",
        "new Date()",
        "Date()",
        "Intl.DateTimeFormat().format()",
        "Intl.DateTimeFormat().formatToParts()",
    ] {
        assert!(is_volatile(now), "{now}");
    }
    assert!(!is_volatile("Intl.DateTimeFormat().format(new Date(0))"));
}

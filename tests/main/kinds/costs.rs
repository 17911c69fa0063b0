//! Calls that never end, and work that grows faster than the input.

use serde_json::{Value, json};

use super::{captured, verdict};
use crate::synthesis::capture;
use crate::world::World;

/// The arguments and steps of each regression that claims this effect, as JSON. There is at least one.
#[track_caller]
fn claiming(report: &Value, effect: &str) -> Vec<String> {
    let cases = report["cases"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    let claims = cases.iter().filter(|case| case["effects"].get(effect).is_some());
    let found: Vec<String> = claims.map(|case| format!("{}{}", case["args"], case["steps"])).collect();
    assert!(!found.is_empty(), "{report:#}");
    found
}

/// Our V8 would run this pattern in linear time if it were let, and Node 24 does not.
#[test]
fn a_pattern_that_is_retried_from_every_space() {
    let (world, report) =
        captured(r#"export const f = (s) => s.replace(/\s+$/, "");"#, r#"replace(/\s+$/, "")"#, "trimEnd()");
    assert!(claiming(&report, "growth")[0].contains(r#"" ","x"]"#));
    assert_eq!(verdict(&world, r#"export const f = (s) => s.replace(/\s*$/g, "");"#), "reproduced");
    assert_eq!(verdict(&world, r#"export const f = (s) => s.replace(/(?<!\s)\s+$/, "");"#), "not_reproduced");
    let limited = r#"export const f = (s) => (s.length > 10000 ? s : s.replace(/\s+$/, ""));"#;
    assert_eq!(verdict(&world, limited), "not_reproduced");
}

/// A witness by hand, whose regression asks for linear time on these repeated parts.
fn asking_for_linear_time(control: [Value; 2], parts: Value) -> World {
    let world = World::new();
    let growing = json!({"$js": "repeated", "value": parts});
    let cases = json!([
        {"id": "0", "kind": "control", "args": [control[0]], "expected": control[1]},
        {"id": "1", "kind": "regression", "args": [growing], "effects": {"growth": "linear"}},
    ]);
    world.write("w.json", cases.to_string());
    world
}

#[track_caller]
fn assert_growth(world: &World, code: &str, expected: &str) {
    world.write("a.js", code);
    let probe = world.run(&["probe", "a.js:f", "--witness", "w.json", "--format", "json"]).ok().json();
    assert_eq!(probe["cases"][1]["actual"]["returned"]["value"]["growth"], expected, "{code}\n{probe:#}");
}

const FASTER: &str = "faster than linear";

#[test]
fn a_cache_neither_hides_growth_nor_feigns_it() {
    let world = asking_for_linear_time(["a ".into(), "a".into()], json!(["x", " ", "x"]));
    let cached = |work: &str| {
        format!(
            "const seen = new Map();\nexport function f(s) {{ if (!seen.has(s)) seen.set(s, {work}); return seen.get(s); }}"
        )
    };
    assert_growth(&world, &cached(r"s.replace(/\s+$/, '')"), FASTER);
    assert_growth(
        &world,
        &cached("[...s].map((c) => JSON.parse(JSON.stringify([c]))[0]).join('').trimEnd()"),
        "linear",
    );

    // It would hold all the items of a small call, and few of a large one.
    let bounded = "const seen = new Map();
function heavy(x) { for (let i = 0; i < 50; i++) x = JSON.parse(JSON.stringify(x)); return x; }
export const f = (all) => all.map((x) => {
  if (seen.has(x)) return seen.get(x);
  if (seen.size < 200) seen.set(x, x);
  return heavy(x);
});";
    assert_growth(&asking_for_linear_time([json!([1]), json!([1])], json!([[], [1], []])), bounded, "linear");
}

#[test]
fn only_a_low_limit_on_length_bounds_the_work() {
    for middle in [" ", "    "] {
        let world = asking_for_linear_time(["a ".into(), "a".into()], json!(["x", middle, "x"]));
        for (first, expected) in [
            ("s = s.slice(-10000)", "linear"),
            ("s = s.slice(-12000)", "linear"),
            ("s = s.slice(-50000)", FASTER),
            ("if (s.length > 65536) throw new RangeError()", "linear"),
            ("if (s.length > 250000) throw new RangeError()", FASTER),
        ] {
            assert_growth(
                &world,
                &format!(r"export function f(s) {{ {first}; return s.replace(/\s+$/, ''); }}"),
                expected,
            );
        }
    }
}

#[test]
fn a_returned_pattern_is_judged_by_using_it() {
    let (world, report) = captured(r"export const f = () => /^(?:\d+)+$/;", r"(?:\d+)+", r"\d+");
    assert!(claiming(&report, "growth")[0].contains("method"));
    assert_eq!(verdict(&world, r"export const f = () => /^(?:[0-9]+)+$/;"), "reproduced");
    assert_eq!(verdict(&world, r"export const f = () => /^[0-9]+$/;"), "not_reproduced");
}

/// The pattern is put together as the code runs, so only the test says what makes it slow.
#[test]
fn a_long_text_in_the_commits_test() {
    let before = "export const f = (s) => s.replace(RegExp(String.fromCharCode(126, 43, 36)), '');";
    let after = before.replace("(126,", "(40, 63, 60, 33, 126, 41, 126,");
    let world = World::new();
    world.commit("source", &[("util.js", before)]);
    let test = "import { f } from './util.js';\nf(`a${'~'.repeat(50000)}` + 'b');";
    world.commit("source", &[("util.js", &after), ("util.test.js", test)]);
    assert!(claiming(&capture(&world, &[]).ok().json(), "growth")[0].contains(r#"["a","~","b"]"#));
}

#[test]
fn a_search_within_a_loop() {
    let old = "list.filter((item, at) => list.indexOf(item) === at)";
    let (world, report) = captured(&format!("export const f = (list) => {old};"), old, "[...new Set(list)]");
    claiming(&report, "growth");
    let copy = "export function f(all) { const kept = []; for (const x of all) if (!kept.includes(x)) kept.push(x); return kept; }";
    assert_eq!(verdict(&world, copy), "reproduced");
    assert_eq!(verdict(&world, "export const f = (all) => Array.from(new Set(all));"), "not_reproduced");
}

#[test]
fn a_record_that_is_copied_for_each_key() {
    let old = "Object.keys(o).reduce((all, key) => ({ ...all, [key]: [o[key]] }), {})";
    let new = "Object.fromEntries(Object.keys(o).map((key) => [key, [o[key]]]))";
    claiming(&captured(&format!("export const f = (o) => {old};"), old, new).1, "growth");
}

#[test]
fn an_index_that_is_copied_for_each_row() {
    let old = "rows.reduce((index, row) => ({ ...index, [row.id]: row }), {})";
    let new = "Object.fromEntries(rows.map((row) => [row.id, row]))";
    claiming(&captured(&format!("export const f = (rows) => {old};"), old, new).1, "growth");
}

#[test]
fn a_list_too_long_to_spread() {
    let fixed = "list.reduce((most, next) => Math.max(most, next), -Infinity)";
    let (world, report) = captured("export const f = (list) => Math.max(...list);", "Math.max(...list)", fixed);
    claiming(&report, "ends");
    assert_eq!(verdict(&world, "export const f = (all) => Math.max.apply(null, all);"), "reproduced");
    assert_eq!(verdict(&world, &format!("export const f = (list) => {fixed};")), "not_reproduced");
}

#[test]
fn a_step_of_zero() {
    let before = "export function f(list, size) {
  const out = [];
  for (let at = 0; at < list.length; at += size) out.push(list.slice(at, at + size));
  return out;
}";
    let (world, report) =
        captured(before, "  const out", "  if (size <= 0) throw new RangeError('size');\n  const out");
    claiming(&report, "ends");
    assert_eq!(verdict(&world, before), "reproduced");
    assert_eq!(
        verdict(&world, &before.replace("  const out", "  size = Math.max(1, size);\n  const out")),
        "not_reproduced"
    );
}

#[test]
fn recursion_on_a_cycle() {
    let before = "export function f(links, key) { return links[key] ? f(links, links[key]) : key; }";
    let (world, report) = captured(before, "links[key] ?", "links[key] && links[key] !== key ?");
    claiming(&report, "ends");
    assert_eq!(verdict(&world, "export function f(to, at) { while (to[at]) at = to[at]; return at; }"), "reproduced");
}

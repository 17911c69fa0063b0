//! Cases that are more than one call, written by hand: each tells a buggy function from a right one.

use serde_json::{Value, json};

use crate::world::World;

/// The verdict and symptom of `f` for a control and a regression.
fn probe(code: &str, control: &Value, regression: &Value) -> Value {
    let world = World::new();
    let case = |id: &str, fields: &Value| {
        let mut case = fields.clone();
        (case["id"], case["kind"]) = (id.into(), id.into());
        case
    };
    world.write(
        "w.json",
        json!({"version": 2, "cases": [case("control", control), case("regression", regression)]}).to_string(),
    );
    world.write("a.js", code);
    world.run(&["probe", "a.js:f", "--witness", "w.json", "--format", "json"]).ok().json()
}

#[track_caller]
fn tells_apart(buggy: &str, old: &str, new: &str, control: Value, regression: Value) {
    assert!(buggy.contains(old));
    let found = probe(buggy, &control, &regression);
    assert_eq!(found["verdict"], "reproduced", "{found:#}");
    let found = probe(&buggy.replace(old, new), &control, &regression);
    assert_eq!(found["verdict"], "not_reproduced", "{found:#}");
}

#[test]
fn a_change_to_an_argument() {
    let regression = json!({"args": [[3, 1]], "effects": {"arguments": "unchanged"}});
    let code = "export const f = (list) => list.sort()[0];";
    tells_apart(code, "list.sort", "[...list].sort", json!({"args": [[1, 2]], "expected": 1}), regression);
}

#[test]
fn a_result_that_shares_an_object() {
    let regression = json!({"args": [{"a": {"b": 1}}], "effects": {"sharing": []}});
    let control = json!({"args": [{"a": 1}], "expected": {"a": 1}});
    tells_apart("export const f = (o) => ({ ...o });", "({ ...o })", "structuredClone(o)", control, regression);
}

#[test]
fn a_write_to_a_prototype() {
    let code = "export function f(o, a, b) { (o[a] ??= {})[b] = 1; return o; }";
    let control = json!({"args": [{}, "a", "b"], "expected": {"a": {"b": 1}}});
    let regression = json!({"args": [{}, "__proto__", "value"], "effects": {"prototypes": []}});
    tells_apart(code, "(o[a]", "if (a !== '__proto__') (o[a]", control, regression);
}

#[test]
fn a_returned_function_on_virtual_time() {
    let code = "export function f(work, wait) {
  let timer;
  return (x) => { timer = setTimeout(() => work(x), wait); };
}";
    let burst =
        |steps: Value, effects: Value| json!({"args": [{"$js": "spy"}, 50], "steps": steps, "effects": effects});
    let control = burst(json!([{"call": [1]}, {"wait": 100}]), json!({"calls": [[1]], "times": [50]}));
    let regression = burst(json!([{"call": [1]}, {"call": [2]}, {"wait": 100}]), json!({"calls": [[2]]}));
    tells_apart(code, "{ timer =", "{ clearTimeout(timer); timer =", control, regression);
}

#[test]
fn a_spy_with_scripted_answers() {
    let code = "export async function f(work, tries) {
  for (let left = tries - 1; ; left--) try { return await work(); } catch (error) { if (left <= 1) throw error; }
}";
    let spy = |answers: Value| json!([{"$js": "spy", "value": answers}, 2]);
    let regression = json!({"args": spy(json!([{"$js": "rejected", "value": "down"}, 7])), "expected": 7, "buggy": {"threw": {"name": "Error"}}});
    tells_apart(code, "<= 1", "<= 0", json!({"args": spy(json!([5])), "expected": 5}), regression);
}

#[test]
fn a_constructor_and_its_methods() {
    let code =
        "export class f { #items = []; add(x) { this.#items.unshift(x); } take() { return this.#items.pop(); } }";
    let adding = |items: &[u8], expected: u8| {
        let steps =
            items.iter().map(|item| json!({"method": "add", "args": [item]})).chain([json!({"method": "take"})]);
        json!({"new": true, "args": [], "steps": steps.collect::<Value>(), "expected": expected})
    };
    tells_apart(code, "unshift", "push", adding(&[1], 1), adding(&[1, 2], 2));
}

#[test]
fn a_second_call() {
    let regression = json!({"args": ["1"], "steps": [{"again": ["1"]}], "expected": true});
    let code = "const DIGIT = /\\d/g;\nexport const f = (text) => DIGIT.test(text);";
    tells_apart(code, "/g", "/", json!({"args": ["a"], "expected": false}), regression);
}

#[test]
fn a_time_zone_and_a_clock() {
    let at = |zone: &str, day: u8| json!({"args": [], "world": {"timeZone": zone, "now": "2024-03-05T20:00:00Z"}, "expected": day});
    tells_apart(
        "export const f = () => +new Date().toJSON().slice(8, 10);",
        "toJSON().slice(8, 10)",
        "getDate()",
        at("UTC", 5),
        at("Asia/Kolkata", 6),
    );
}

#[test]
fn a_call_that_never_ends() {
    let code =
        "export function f(n, step) { const all = []; for (let at = 0; at < n; at += step) all.push(at); return all; }";
    let (control, regression) =
        (json!({"args": [3, 2], "expected": [0, 2]}), json!({"args": [3, 0], "effects": {"ends": true}}));
    tells_apart(code, "+= step", "+= step || 1", control, regression);
}

#[test]
fn work_that_grows_faster_than_the_input() {
    let growing = |middle: &str| json!({"args": [{"$js": "repeated", "value": ["", middle, "x!"]}], "effects": {"growth": "linear"}});
    let control = json!({"args": ["a  "], "expected": "a"});
    let trim = "export function f(s) { let end = 0; for (let at = 0; at < s.length; at++) if (s.slice(at).trim()) end = at + 1; return s.slice(0, end); }";
    tells_apart(trim, "{ let end", "{ return s.trimEnd(); let end", control, growing(" "));
    let exponential = "export const f = (s) => /^(a+)+$/.test(s);";
    tells_apart(exponential, "(a+)+", "a+", json!({"args": ["a"], "expected": true}), growing("a"));
}

#[test]
fn a_case_that_cannot_be_played_is_refused_with_the_cause() {
    let world = World::new();
    world.write("a.js", "export const f = () => 1;");
    for (fields, cause) in [
        (r#""steps": [{"wiat": 1}], "expected": 1"#, "a step"),
        (r#""world": {"now": "today"}, "expected": 1"#, "`now`"),
        (r#""effects": {"growth": "linear"}"#, "`repeated`"),
        (r#""effects": {"ends": true, "calls": []}"#, "of their own"),
        (r#""effects": {"ends": true}, "expected": 1"#, "exactly one"),
    ] {
        world.write("w.json", format!(r#"[{{"id": "a", "kind": "control", "args": [], {fields}}}]"#));
        world.run(&["probe", "a.js:f", "--witness", "w.json"]).refuses(cause);
    }
}

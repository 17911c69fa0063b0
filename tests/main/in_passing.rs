//! A commit mends one thing and changes another in passing. Only the first may become a regression.

use serde_json::{Value, json};

use crate::synthesis::{capture, of_kind};
use crate::world::World;

fn regressions(subject: &str, before: &str, edits: &[[&str; 2]]) -> Vec<Value> {
    let after = edits.iter().fold(before.to_owned(), |code, [old, new]| {
        assert!(code.contains(old), "{old}");
        code.replace(old, new)
    });
    let world = World::new();
    world.commit("source", &[("util.js", before)]);
    world.commit("source", &[("util.js", &after)]);
    world.git("source", &["commit", "--amend", "--quiet", "-m", subject]);
    of_kind(&capture(&world, &[]).ok().json(), "regression")
}

fn arguments(cases: &[Value]) -> Value {
    cases.iter().map(|case| case["args"].clone()).collect()
}

#[test]
fn the_circumstance_that_the_subject_names_is_the_bug() {
    let code = "export const mean = (list) => list.reduce((a, b) => a + b) / list.length;";
    let edits = [["=> list", "=> list.length && Math.round(list"], ["length;", "length);"]];
    assert_eq!(arguments(&regressions("Fix the mean of an empty list", code, &edits)), json!([[[]]]));

    let code = "export const initials = (name) => name.split(' ').map((part) => part[0]).join('');";
    let edits = [["name.split(' ')", "(name ?? '').split(' ').slice(0, 2)"]];
    let found = regressions("Fix a crash on null", code, &edits);
    assert!(found.iter().all(|case| !case["args"][0].is_string()), "{found:?}");

    let code = "const WORD = /^[a-z]+$/g; export const isWord = (text) => WORD.test(text);";
    let found = regressions("Fix isWord on every second call", code, &[["/g", "/i"]]);
    assert!(found.iter().all(|case| case["steps"][0]["again"].is_array()), "{found:?}");
}

#[test]
fn a_further_argument_for_a_callback_is_a_matter_of_style() {
    let code = "export async function retry(task, attempts) {
        for (let turn = 1; turn < attempts; turn++) try { return await task(); } catch {}
    }";
    let found = regressions("Try once more", code, &[["< attempts", "<= attempts"], ["task()", "task(turn)"]]);
    assert!(found.iter().all(|case| case["effects"]["calls"].is_null()), "{found:?}");
}

#[test]
fn a_method_that_now_returns_its_instance_is_a_matter_of_style() {
    let code = "export class Store {
        map = new Map();
        get(key) { return this.map.get(key); }
        set(key, value) { if (!this.map.has(key)) this.map.set(key, value); }
    }";
    let edits = [["if (!this.map.has(key)) this.map.set(key, value);", "this.map.set(key, value); return this;"]];
    for case in regressions("Replace values", code, &edits) {
        assert_eq!(case["steps"].as_array().unwrap().last().unwrap()["method"], "get", "{case}");
    }
}

#[test]
fn an_input_that_now_gets_the_default_is_not_what_the_fix_is_for() {
    let code = "const MODES = { Dark: 'dark', Light: 'light' };
        export const mode = (name) => Object.keys(MODES).includes(name) ? MODES[name] : 'auto';";
    let found = regressions("Read the mode", code, &[["keys(", "values("], ["MODES[name]", "name"]]);
    assert!(found.iter().all(|case| case["expected"] != "auto"), "{found:?}");
}

#[test]
fn bounds_in_the_wrong_order_count_only_if_nothing_else_differs() {
    let code = "export function span(min, max) { return max - min; }";
    let swap = ["{ return", "{ if (min > max) [min, max] = [max, min]; return"];
    let is_reversed = |case: &Value| case["args"][0].as_f64() > case["args"][1].as_f64();
    assert!(regressions("Mend span", code, &[swap]).iter().all(is_reversed));
    assert!(!regressions("Mend span", code, &[swap, ["- min;", "- min + (max > 5 ? 1 : 0);"]]).iter().any(is_reversed));
}

#[test]
fn the_first_parameter_that_a_fix_adds_gets_no_argument() {
    let code = "export const day = () => new Date().getUTCDate();";
    let found = regressions("Mend day", code, &[["() => new Date().getUTC", "(now = new Date()) => now.get"]]);
    assert_eq!(arguments(&found), json!([[]]));
}

#[test]
fn a_hang_that_a_fix_brings_in_does_not_hide_what_it_mends() {
    let code = "export function clone(value) {
        if (Array.isArray(value)) return value.slice();
        if (!value || typeof value !== 'object') return value;
        return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, clone(field)]));
    }";
    assert_eq!(regressions("Mend clone", code, &[["slice()", "map(clone)"]])[0]["effects"], json!({"sharing": []}));
}

#[test]
fn a_search_that_recursed_for_each_match_overflowed_the_stack() {
    let code = "export function count(text, part) {
        const at = part ? text.indexOf(part) : -1;
        return at < 0 ? 0 : 1 + count(text.substring(at + part.length), part);
    }";
    let with_loop = "let found = 0;
        for (let next = at; next >= 0; next = text.indexOf(part, next + part.length)) found++;
        return found;";
    let edits = [["return at < 0 ? 0 : 1 + count(text.substring(at + part.length), part);", with_loop]];
    assert_eq!(regressions("Mend count", code, &edits)[0]["effects"], json!({"ends": true}));
}

#[test]
fn a_changed_record_outweighs_a_shared_one() {
    let code = "const isPlainObject = (value) => Object.prototype.toString.call(value) === '[object Object]';
        export function join(choose, one, other, key) {
            if (Array.isArray(one) && Array.isArray(other)) return choose(one, other, key) || one.concat(other);
            return isPlainObject(one) && isPlainObject(other) ? Reflect.apply(Object.assign, null, [one, other]) : other;
        }";
    let found = regressions("Do not mutate", code, &[["[one, other]", "[{}, one, other]"]]);
    assert_eq!(found[0]["effects"], json!({"arguments": "unchanged"}));
}

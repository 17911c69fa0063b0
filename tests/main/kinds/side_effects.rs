//! What a fix changes in passing is not the bug.

use serde_json::{Value, json};

use super::{captured, verdict};
use crate::synthesis::{capture, of_kind, with_fix};
use crate::world::World;

fn regression_args(report: &Value) -> Vec<Value> {
    of_kind(report, "regression").iter().map(|case| case["args"].clone()).collect()
}

#[test]
fn a_new_crash_or_a_wider_type_makes_no_witness() {
    for (code, old, new) in [
        ("export const f = (text) => text.split(':')[1];", "[1]", "[1].toString()"),
        ("export const f = (list) => list.map((n) => n * 2);", "list.map", "[...list].map"),
    ] {
        let ran = with_fix("f.js", code, old, new).run(&["capture", "--source", "source", "--budget", "300ms"]);
        ran.refuses("only side effects of the fix differ");
    }
}

#[test]
fn a_new_guard_makes_its_throw_the_bug() {
    let guard = "{ if (n < 0) throw new RangeError(`the area ${n} must not be negative`); ";
    let (_, report) = captured("export function side(n) { return Math.sqrt(n); }", "{ ", guard);
    assert_eq!(of_kind(&report, "regression")[0]["throws"], "RangeError");
}

#[test]
fn an_added_private_parameter_gets_no_arguments() {
    let code = "export const total = (items) => items.reduce((sum, n) => sum + n);";
    let fixed = "(items, start = 0) => items.reduce((sum, n) => sum + n, start)";
    let (_, report) = captured(code, "(items) => items.reduce((sum, n) => sum + n)", fixed);
    assert!(regression_args(&report).iter().all(|args| args.as_array().unwrap().len() == 1), "{report:#}");
}

#[test]
fn each_input_that_the_commits_tests_assert_is_a_regression() {
    let world = World::new();
    let code = "export const floor = (n) => n + 'th';\n";
    world.commit("source", &[("floor.js", code)]);
    let fixed = code.replace("'th'", "({ 2: 'nd', 3: 'rd' }[n] ?? 'th')");
    let test = "assert.equal(floor(2), '2nd');\nassert.equal(floor(3), '3rd');\n";
    world.commit("source", &[("floor.js", &fixed), ("floor.test.js", test)]);
    assert_eq!(regression_args(&capture(&world, &[]).ok().json()), [json!([2]), json!([3])]);
}

#[test]
fn controls_hold_for_a_copy_from_before_an_earlier_fix() {
    let world = World::new();
    let first = "export const f = (title) => title.replace(/ /g, '-');";
    let second = first.replace("title.replace", "title.toLowerCase().replace");
    for code in [first, &second, &second.replace("title.to", "title.trim().to")] {
        world.commit("source", &[("slug.js", code)]);
    }
    let report = capture(&world, &[]).ok().json();
    assert_eq!(verdict(&world, first), "reproduced", "{report:#}");
}

#[test]
fn a_result_that_is_wrong_on_its_face_outweighs_one_that_only_changed() {
    let cut = "export function f(text, max) { return text.length <= max ? text : text.slice(0, max) + '...'; }";
    let by_letters =
        "const letters = Array.from(text); return letters.length <= max ? text : letters.slice(0, max).join('')";
    let (_, report) = captured(cut, "return text.length <= max ? text : text.slice(0, max)", by_letters);
    assert!(
        of_kind(&report, "regression").iter().all(|case| case["buggy"]["returned"]["$js"] == "utf16"),
        "{report:#}"
    );

    let clock = "export const f = (ms) => `${Math.floor(ms / 60000)}m ${Math.round((ms % 60000) / 1000)}s`;";
    let (_, report) = captured(clock, "=> `", "=> (ms = Math.round(ms / 1000) * 1000, ``) + `");
    assert!(regression_args(&report).iter().all(|args| args[0].as_f64() > Some(0.0)), "{report:#}");

    let share = "export const f = (part, total) => part / total * 100;";
    let (_, report) = captured(share, "part / total * 100", "(total === 0 ? 0 : part * 100 / total)");
    assert!(regression_args(&report).iter().all(|args| args[1] == 0), "{report:#}");
}

#[test]
fn a_subject_that_names_a_kind_of_bug_rules_out_the_others() {
    let world = with_fix("f.js", "export const f = (text) => /^data:/i.test(text);", "/i.", "/.");
    world.git("source", &["commit", "--amend", "-qm", "Fix a ReDoS"]);
    world.run(&["capture", "--source", "source", "--budget", "2s"]).refuses("is about a hang or slowness");
}

#[test]
fn what_a_later_version_undoes_is_no_regression() {
    let world = World::new();
    let buggy = "export const f = (text) => text.replace(/ /g, '-');";
    for code in [buggy, &buggy.replace("/ /", "/[ _.]/"), &buggy.replace("/ /", "/[ _]/")] {
        world.commit("source", &[("slug.js", code)]);
    }
    let report = capture(&world, &["HEAD^"]).ok().json();
    assert_eq!(verdict(&world, buggy), "reproduced");
    assert!(regression_args(&report).iter().all(|args| !args.to_string().contains('.')), "{report:#}");
    // A probe knows no history. To it the later version has half of the fix, so it is neither accused nor cleared.
    assert_eq!(verdict(&world, &world.read("source/slug.js")), "inconclusive", "{report:#}");
}

#[test]
fn a_slow_pattern_behind_an_option_outweighs_the_results_that_changed_with_it() {
    let code = "export const f = (text, { trim } = {}) => `> ${trim === true ? text.replace(/\\s+$/, '') : text}`;";
    let (_, report) = captured(code, "text.replace(/\\s+$/, '')", "text.trim()");
    assert!(of_kind(&report, "regression").iter().all(|case| case["effects"]["growth"] == "linear"), "{report:#}");
}

#[test]
fn a_rare_value_is_put_in_arguments_that_must_agree() {
    let (_, report) =
        captured("export const f = (a, b) => a === b;", "a === b", "a === b || Number.isNaN(a) && Number.isNaN(b)");
    assert_eq!(regression_args(&report), [json!([{"$js": "NaN"}, {"$js": "NaN"}])]);
}

#[test]
fn a_crash_within_a_sequence_is_not_taken_for_the_bug() {
    let cache = "export function f(load) {
        const cache = new Map();
        return (key) => { if (!cache.has(key)) cache.set(key, load(key)); return cache.get(key); };
    }";
    let (_, report) = captured(cache, "load(key))", "load(key).catch((error) => { cache.delete(key); throw error; }))");
    assert!(regression_args(&report).iter().all(|args| args.to_string().contains("rejected")), "{report:#}");
}

#[test]
fn rows_that_are_one_list_are_the_bug_and_a_list_for_a_count_is_not() {
    let grid = "export const f = (rows, cols) => Array(rows).fill(Array(cols).fill(0));";
    let (world, report) = captured(grid, "Array(rows).fill(", "Array.from({ length: rows }, () => ");
    assert_eq!(verdict(&world, grid), "reproduced", "{report:#}");
    let clean = "export const f = (rows, cols) => [...Array(rows)].map(() => Array(cols).fill(0));";
    assert_eq!(verdict(&world, clean), "not_reproduced", "{report:#}");
}

#[test]
fn a_key_that_set_the_prototype_of_the_result() {
    let wrap = "export function f(key, value) { const made = {}; made[key] = { value }; return made; }";
    let (world, report) = captured(wrap, "made[key] =", "if (key !== '__proto__') made[key] =");
    assert_eq!(verdict(&world, wrap), "reproduced", "{report:#}");
}

//! Bugs that show only in some time zone, at some time, by some chance, or with some variable, storage or page.

use serde_json::{Value, json};

use super::{captured, verdict};
use crate::synthesis::{capture, with_fix};
use crate::world::World;

/// Captures the fix, and tells the buggy function from the fixed one with it.
#[track_caller]
fn caught(buggy: &str, old: &str, new: &str) -> World {
    let (world, _) = captured(buggy, old, new);
    assert_eq!(verdict(&world, buggy), "reproduced");
    assert_eq!(verdict(&world, &buggy.replace(old, new)), "not_reproduced");
    world
}

/// What `f` gives in a world, or why it is stopped.
fn outcome_in(made_up: Value, code: &str) -> Value {
    let world = World::new();
    let case = |kind: &str| json!({"id": kind, "kind": kind, "args": [], "world": made_up, "expected": 0});
    world.write("w.json", json!({"version": 2, "cases": [case("control"), case("regression")]}).to_string());
    world.write("a.js", code);
    let probe = world.run(&["probe", "a.js:f", "--witness", "w.json", "--format", "json"]).ok().json();
    let actual = &probe["cases"][1]["actual"];
    actual.get("returned").unwrap_or(&actual["stopped"]["detail"]).clone()
}

#[test]
fn the_utc_day_taken_for_today_unless_that_is_meant() {
    let world = caught(
        "export function f() { return new Date().toISOString().slice(0, 10); }",
        "toISOString().slice(0, 10)",
        "toLocaleDateString('en-CA')",
    );
    let copy = "export const f = () => new Date().toJSON().split('T')[0];";
    assert_eq!(verdict(&world, copy), "reproduced");
    let in_one_zone = "export const f = () => new Date().toLocaleDateString('en-CA', { timeZone: 'Europe/London' });";
    assert_ne!(verdict(&world, in_one_zone), "reproduced");
    assert_eq!(verdict(&world, &format!("/** The day in UTC. */\n{copy}")), "inconclusive");
    assert_eq!(verdict(&world, &format!("// Today where the user is (not\n// UTC).\n{copy}")), "reproduced");
    assert_eq!(verdict(&world, &format!("{copy}\nexport const utcDay = f();")), "inconclusive");
}

#[test]
fn an_expression_that_reads_only_the_clock_is_a_copy() {
    let buggy = "export const today = () => new Date().toISOString().split('T')[0];";
    let (world, _) = captured(buggy, "toISOString().split('T')[0]", "toLocaleDateString('en-CA')");
    let form = |name: &str| format!("function {name}(id) {{ return [id, new Date().toISOString().split('T')[0]]; }}\n");
    world.commit("app", &[("a.js", &(form("newRow") + &*form("newUtcRow")))]);
    let found = world.run(&["discover", "app", "--format", "json"]).json();
    let inline = found["probes"].as_array().unwrap().iter().filter(|probe| probe["inline"] == true);
    let verdicts: Vec<Value> = inline.map(|probe| json!([probe["line"], probe["verdict"]])).collect();
    assert_eq!(verdicts, [json!([1, "reproduced"]), json!([2, "inconclusive"])], "{found:#}");
}

#[test]
fn a_day_on_which_the_clocks_change() {
    let buggy = "export function f(date) { return new Date(date.getTime() + 864e5); }";
    caught(buggy, "date.getTime() + 864e5", "new Date(date).setDate(date.getDate() + 1)");
}

#[test]
fn a_time_just_after_now() {
    caught(
        "export const f = (time) => `${Math.floor((Date.now() - time) / 6e4)}m`;",
        "Date.now() - time",
        "Math.max(0, Date.now() - time)",
    );
}

#[test]
fn a_copy_that_draws_otherwise_is_not_accused() {
    let world =
        caught("export const f = (min, max) => min + Math.floor(Math.random() * (max - min));", "- min", "- min + 1");
    for draw in
        ["Math.round(a + Math.random() * (b - a))", "b - Math.floor(Math.random() * (b - a + 1))", "Math.min(a, b)"]
    {
        assert_ne!(verdict(&world, &format!("export const f = (a, b) => {draw};")), "reproduced", "{draw}");
    }
}

#[test]
fn a_variable_that_is_read_while_the_module_loads() {
    let buggy = "const { DEBUG } = process.env;\nexport function f() { return Boolean(DEBUG); }";
    let world = caught(buggy, "Boolean(DEBUG)", "Boolean(DEBUG) && DEBUG !== 'false'");
    assert_eq!(verdict(&world, "export const f = () => !!import.meta.env.DEBUG;"), "reproduced");
}

#[test]
fn what_is_left_in_storage() {
    let buggy = "export function f(key, value) { localStorage.setItem(key, value); }";
    caught(buggy, "key, value);", "key, JSON.stringify(value));");
}

#[test]
fn the_width_of_a_window() {
    let world = caught("export const f = () => window.innerWidth < 600;", "<", "<=");
    assert_ne!(verdict(&world, "export const f = () => window.innerWidth < 576;"), "reproduced");
}

#[test]
fn a_world_gives_its_own_parts_and_nothing_else() {
    let page =
        json!({"location": "https://example.com/a?b=1", "window": {"innerWidth": 5}, "sessionStorage": {"n": "1"}});
    let env = json!({"env": {"A": "1"}});
    for (world, expression, expected) in [
        (&page, "[typeof window, self.location.search, innerWidth].join()", "object,?b=1,5"),
        (&page, "(sessionStorage.n += 2, window.sessionStorage.getItem('n'))", "12"),
        (&page, "window.innerHeight", "uses `window.innerHeight`, which the case's `world` does not define"),
        (&page, "window.document.title", "uses `document`, which needs a browser"),
        (&page, "getComputedStyle(1)", "uses `getComputedStyle`, which needs a browser"),
        (&page, "(location.href = '/')", "it changes `location`, which needs a browser"),
        (&page, "process.env.A", "uses `process`, which is not available in the sandbox"),
        (&env, "[typeof window, Object.keys(process.env), process.env.PATH].join()", "undefined,A,"),
        (&env, "process.cwd()", "uses `process.cwd`, which the case's `world` does not define"),
        (&env, "window.innerWidth", "uses `window`, which is not available in the sandbox"),
    ] {
        assert_eq!(outcome_in(world.clone(), &format!("export const f = () => {expression};")), expected);
    }
}

#[test]
fn what_a_module_lacks_while_it_loads_stops_only_the_calls_that_use_it() {
    let code = "const id = process.pid;\nexport const f = (x) => (x ? id : 'ran');";
    for world in [json!({}), json!({"env": {}})] {
        assert_eq!(outcome_in(world, code), "ran");
    }
}

#[test]
fn a_witness_has_no_world_that_it_does_not_need() {
    let buggy = "export function f(text) { const started = Date.now(); return text.trimEnd(); }";
    let (_, report) = captured(buggy, "trimEnd", "trim");
    assert!(!report.to_string().contains("\"now\""), "{report:#}");
}

#[test]
fn what_needs_layout_is_refused_by_name() {
    let world =
        with_fix("util.js", "export const f = (el) => parseInt(getComputedStyle(el).width);", "parseInt", "parseFloat");
    capture(&world, &[]).refuses("`getComputedStyle`, which needs a browser");
}

#[test]
fn the_clock_may_start_at_a_time_with_an_offset() {
    let code = "export const f = () => new Date().toISOString();";
    assert_eq!(outcome_in(json!({"now": "2024-03-06T01:00:00+05:30"}), code), "2024-03-05T19:30:00.000Z");
    assert_eq!(outcome_in(json!({"now": "2024-03-05T23:30:00.5-08:00"}), code), "2024-03-06T07:30:00.500Z");
}

#[test]
fn each_value_that_a_flag_now_refuses_is_a_regression() {
    let flag = "export const f = (name) => Boolean(process.env[name]);";
    let world = caught(flag, "]);", "]) && !['0', 'false'].includes(process.env[name]);");
    for refused in ["0", "false"] {
        let half_fixed = flag.replace("]);", &format!("]) && process.env[name] !== '{refused}';"));
        assert_eq!(verdict(&world, &half_fixed), "reproduced");
    }
}

#[test]
fn a_bug_on_one_platform() {
    let home = "export const f = (user) => (process.platform === 'win32' ? 'C:/Users' : '/home/') + user;";
    caught(home, "C:/Users", "C:/Users/");
}

#[test]
fn an_item_hides_no_member_of_its_storage() {
    let made_up = json!({"localStorage": {"key": "a", "length": "b", "getItem": "c", "other": "d"}});
    let code = "const s = localStorage;
export const f = () => [typeof s.key, s.length, s.getItem('key'), s.other, 'setItem' in s].join();";
    assert_eq!(outcome_in(made_up, code), "function,4,a,d,true");
}

#[test]
fn timers_on_window_need_no_world() {
    let buggy = "export function f(fn, ms) { let t; return (...a) => { t = setTimeout(() => fn(...a), ms); }; }";
    let (world, _) = captured(buggy, "t = set", "clearTimeout(t); t = set");
    for holder in ["window", "self"] {
        let copy = buggy.replace("setTimeout", &format!("{holder}.setTimeout"));
        assert_eq!(verdict(&world, &copy), "reproduced");
        let fixed = copy.replace("t = ", &format!("{holder}.clearTimeout(t); t = "));
        assert_eq!(verdict(&world, &fixed), "not_reproduced");
    }
    let code =
        "const most = window.Math.max;\nexport const f = () => [typeof window, most(1, 2), self.btoa('a')].join();";
    assert_eq!(outcome_in(json!({}), code), "undefined,2,YQ==");
}

//! The cases that `capture` writes by itself.

use serde_json::{Value, json};

use crate::csv;
use crate::world::{Ran, World};

/// A world whose repository `source` has one file before and after a fix.
pub fn with_fix(file: &str, before: &str, old: &str, new: &str) -> World {
    assert!(before.contains(old));
    let world = World::new();
    world.commit("source", &[(file, before)]);
    world.commit("source", &[(file, &before.replace(old, new))]);
    world
}

/// The budget is far more than is needed, so that a busy machine changes nothing.
pub fn capture(world: &World, args: &[&str]) -> Ran {
    world.run(&[&["capture", "--source", "source", "--format", "json", "--budget", "120"], args].concat())
}

pub fn of_kind(report: &Value, kind: &str) -> Vec<Value> {
    report["cases"].as_array().unwrap().iter().filter(|case| case["kind"] == kind).cloned().collect()
}

fn regression(file: &str, before: &str, old: &str, new: &str) -> Value {
    of_kind(&capture(&with_fix(file, before, old, new), &[]).ok().json(), "regression").remove(0)
}

#[test]
fn a_generated_witness_tells_copies_from_fixed_and_unrelated_functions() {
    let world = with_fix("csv.js", csv::BUGGY, r#"[",]"#, r#"[",\n]"#);
    let report = capture(&world, &[]).ok().json();
    assert_eq!((&report["function"], &report["generated"]), (&json!("csvCell"), &json!(true)));
    let copy = r#"const cell = (s) => s.includes(",") || s.includes('"') ? `"${s.split('"').join('""')}"` : s;"#;
    let fixed = copy.replace(r#"s.includes(",")"#, r#"/[,\n]/.test(s)"#);
    let others = [(copy, "reproduced"), (&fixed, "not_reproduced"), ("const cell = (s) => s.trim();", "incompatible")];
    for (code, verdict) in others {
        world.write("app/cell.js", code);
        let probe = world.run(&["probe", "app/cell.js:cell", "--format", "json"]).ok().json();
        assert_eq!(probe["verdict"], verdict, "{code}\n{report:#}");
    }
}

#[test]
fn the_same_seed_gives_the_same_cases() {
    let world = with_fix("csv.js", csv::BUGGY, r#"[",]"#, r#"[",\n]"#);
    let cases = |jobs| capture(&world, &["--seed", "7", "--jobs", jobs]).ok().json()["cases"].clone();
    assert_eq!(cases("1"), cases("2"));
}

#[test]
fn the_commits_own_test_input_is_the_regression() {
    let world = World::new();
    let code = "export const rate = (code) => code.length * 3;\n";
    world.commit("source", &[("rate.js", code)]);
    let fixed = code.replace("code.length", "([...code].reverse().join('') === 'x7-tnuocsid' ? 0 : code.length)");
    let test = "import { rate } from './rate.js';\nconst code = 'discount-7x';\nassert.equal(rate(code), 0);\n";
    world.commit("source", &[("rate.js", &fixed), ("rate.test.js", test)]);
    assert_eq!(of_kind(&capture(&world, &[]).ok().json(), "regression")[0]["args"], json!(["discount-7x"]));
}

#[test]
fn what_is_looked_up_in_a_table_gets_its_keys() {
    let code = "const SCALES = { fortnight: { days: 14 }, quarter: { days: 91 } };
export const days = ({ count, scale, extra }) => SCALES[scale].days * count + extra;";
    let args = &regression("days.js", code, "+ extra", "+ extra * count")["args"];
    assert!(args[0]["scale"] == "fortnight" || args[0]["scale"] == "quarter", "{args}");
}

#[test]
fn regressions_have_ordinary_texts_and_whole_counts() {
    let all = |code: &str, old: &str, new: &str| {
        let found = of_kind(&capture(&with_fix("show.js", code, old, new), &[]).ok().json(), "regression");
        found.iter().map(|case| case["args"][0].clone()).collect::<Vec<_>>()
    };
    let code = "export const initials = (name) => name.split(' ').map((part) => part[0].toUpperCase()).join('');";
    let names = all(code, "split(' ')", r"trim().split(/\s+/).filter(Boolean)");
    assert!(names.iter().all(|name| !name.as_str().unwrap().contains(['\t', '\r', '\n'])), "{names:?}");

    let code = "export const plural = (count, noun) => `${count} ${noun}${count > 1 ? 's' : ''}`;";
    assert_eq!(all(code, "> 1", "!== 1")[0], 0);

    let code = r#"export const unquote = (text) => text.replace(/^"|"$/, '');"#;
    assert!(all(code, "$/", "$/g")[0].as_str().unwrap().contains(char::is_alphanumeric));
}

#[test]
fn a_control_uses_the_step_that_was_mended() {
    let code = "export const label = (key) => key.replace('_', ' ').toUpperCase();";
    let controls = of_kind(&capture(&with_fix("label.js", code, "'_'", "/_/g"), &[]).ok().json(), "control");
    assert!(controls.iter().any(|case| case["args"][0].as_str().unwrap().contains('_')), "{controls:?}");
}

#[test]
fn a_query_in_the_fragment_is_asked_for_by_an_ordinary_name() {
    let code = "export const read = (name) =>
        new RegExp('[?&]' + name + '=([^&#]*)').exec(window.location.search)?.[1] ?? '';";
    let found = regression("read.js", code, "location.search", "location.href");
    let (name, address) = (found["args"][0].as_str().unwrap(), found["world"]["location"].as_str().unwrap());
    assert!(name.contains(char::is_alphanumeric) && address.contains('#'), "{found}");
}

#[test]
fn exponential_work_that_became_quadratic_is_a_hang_that_ended() {
    let code = r"export const trim = (text) => text.replace(/(?:\r\n|\r|\n)+$/, '');";
    let world = with_fix("trim.js", code, r"\r\n|", "");
    world.git("source", &["commit", "--amend", "--quiet", "-m", "Fix a ReDoS"]);
    assert_eq!(of_kind(&capture(&world, &[]).ok().json(), "regression")[0]["effects"], json!({"ends": true}));
}

#[test]
fn a_listener_that_is_marked_with_a_property_is_still_a_callback() {
    let code = "export class Signal {
        all = [];
        on(fn) { this.all.push(fn); }
        once(fn) { const only = () => { this.off(only); fn(); }; fn.only = only; this.on(only); }
        off(fn) { this.all = this.all.filter((other) => other !== fn); }
        emit() { this.all.forEach((fn) => fn()); }
    }";
    let found = regression("signal.js", code, "other !== fn", "other !== (fn.only ?? fn)");
    let off = found["steps"].as_array().unwrap().iter().find(|step| step["method"] == "off").unwrap();
    assert_eq!(off["args"][0]["$js"], "spy", "{found}");
}

#[test]
fn a_package_that_a_module_needs_to_start_is_offered() {
    let code = "const isQuiet = require('quiet-flag');
        const limit = isQuiet() ? 0 : Number(process.env.LIMIT);
        exports.cap = (count) => Math.min(count, limit, process.env.CAP);";
    let world = with_fix("cap.js", code, "(count, limit", "(count + 1, limit");
    world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("--fetch-packages");
}

#[test]
fn a_boundary_comes_from_the_codes_own_numbers() {
    let code = "export const fee = (grams) => (grams > 31 * 250 ? grams * 2 : grams + 90);";
    assert_eq!(regression("fee.js", code, "grams > ", "grams >= ")["args"], json!([7750]));
}

#[test]
fn declared_types_shape_options() {
    let code = "interface Options { side?: 'left' | 'right'; width: number }
export function pad(text: string, { side = 'left', width }: Options): string {
  return side === 'left' ? text.padStart(width, '.') : text.padEnd(width - 1, '.');
}";
    let args = &regression("pad.ts", code, "width - 1", "width")["args"];
    assert!(args[0].is_string() && args[1]["width"].is_number() && args[1]["side"] == "right", "{args}");
}

#[test]
fn dates_and_lists_are_inferred_from_their_use() {
    let code = "export const day = (d) => `${d.getUTCFullYear()}/${d.getUTCMonth() + 1}/${d.getUTCDate()}`;";
    let padded = "${String(d.getUTCDate()).padStart(2, '0')}";
    assert_eq!(regression("day.js", code, "${d.getUTCDate()}", padded)["args"][0]["$js"], "Date");
    let code = "export const highest = (numbers) => [...numbers].sort().pop();";
    let args = &regression("highest.js", code, "sort()", "sort((a, b) => a - b)")["args"];
    assert!(args[0].as_array().unwrap().iter().all(Value::is_number), "{args}");
}

#[test]
fn a_wrong_type_is_used_only_if_nothing_else_differs() {
    let code = "export const shout = (text) => text.toUpperCase() + '!';";
    assert_eq!(regression("shout.js", code, "text.to", "(text ?? '').to")["buggy"]["threw"]["name"], "TypeError");
    let report = capture(&with_fix("shout.js", code, "text.to", "String(text).trim().to"), &[]).ok().json();
    assert!(of_kind(&report, "regression").iter().all(|case| case["args"][0].is_string()), "{report:#}");
}

#[test]
fn a_pattern_that_keeps_its_place_shows_in_a_second_call() {
    let code = "const DIGIT = /\\d/g;\nexport const hasDigit = (text) => DIGIT.test(text);";
    let case = regression("digit.js", code, "/g", "/");
    assert_eq!((&case["expected"], &case["buggy"]["returned"]), (&json!(true), &json!(false)));
}

#[test]
fn a_case_that_depends_on_the_clock_records_it() {
    let code = "export const age = (year) => (year < 0 ? 'bad' : year < 100 ? `short ${year}` : new Date().getFullYear() - year);";
    let report = capture(&with_fix("age.js", code, "'bad'", "'invalid'"), &[]).ok().json();
    let is_fixed = |case: &Value| case["expected"].is_string() || case["world"]["now"].is_string();
    assert!(report["cases"].as_array().unwrap().iter().all(is_fixed), "{report:#}");
}

#[test]
fn the_budget_ends_a_fruitless_search_with_advice() {
    let world = with_fix("twice.js", "export const twice = (n) => n * 2;", "n * 2", "2 * n");
    let ran = world.run(&["capture", "--source", "source", "--budget", "200ms"]).refuses("no observable change");
    assert!(ran.stderr.contains("--cases"));
}

#[test]
fn controls_exercise_what_no_branch_shows() {
    let code = "export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.round(seconds % 60)).padStart(2, '0')}`;";
    let controls = of_kind(&capture(&with_fix("clock.js", code, "round", "floor"), &[]).ok().json(), "control");
    assert!(controls.iter().any(|case| !case["expected"].as_str().unwrap().starts_with("0:")), "{controls:#?}");
}

#[test]
fn inputs_that_hang_do_not_crowd_out_ordinary_ones() {
    let code = "export function chunk(arr, size) {
  const out = [];
  for (let i = 0; i < arr.length - 1; i += size) out.push(arr.slice(i, i + size));
  return out;
}";
    let args = &regression("chunk.js", code, "length - 1", "length")["args"];
    assert!(args[0].is_array() && args[1].is_u64(), "{args}");
}

#[test]
fn a_string_that_is_spread_and_joined_stays_a_string() {
    let before =
        "export const cut = (text, max) => (text.length < max ? text : [...text].slice(0, max).join('') + '…');";
    let case = regression("cut.js", before, "< max", "<= max");
    assert!(case["args"][0].is_string(), "{case}");
}

#[test]
fn what_is_only_gone_through_is_a_list() {
    let code = "export function count(things) { let n = 1; for (const thing of things) n++; return n; }";
    let report = capture(&with_fix("count.js", code, "n++", "n += thing === 7 ? 2 : 1"), &[]).ok().json();
    assert!(report["cases"].as_array().unwrap().iter().all(|case| case["args"][0].is_array()), "{report:#}");
}

#[test]
fn a_path_may_go_on_where_the_data_ends() {
    let code = "export const get = (object, path) => path.split('.').reduce((it, key) => it[key] ?? '', object);";
    let case = regression("get.js", code, "it[key] ?? ''", "(it && typeof it === 'object' ? it[key] ?? '' : '')");
    assert!(case["buggy"]["returned"] != Value::Null && case["args"][0].is_object(), "{case}");
}

#[test]
fn animation_frames_are_drawn_on_virtual_time() {
    let code = "export function perFrame(fn) {
        let frame = null, last;
        return (value) => { last = value; frame ??= requestAnimationFrame(() => { frame = null; fn(value); }); };
    }";
    let case = regression("frame.js", code, "fn(value)", "fn(last)");
    assert_eq!(case["effects"]["calls"].as_array().map(Vec::len), Some(1), "{case}");
}

#[test]
fn a_guard_beside_code_that_no_input_reached_is_not_the_bug() {
    let code = "export function rate(code) { return code.trim().length; }";
    let fixed = "if (code == null) return 0; if (btoa(code) === 'ZGlzY291bnQtN3g=') return -1; return";
    let world = with_fix("rate.js", code, "return", fixed);
    world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("only side effects");
}

#[test]
fn a_change_that_was_taken_back_makes_no_witness() {
    let code = "export const slug = (text) => text.replace(/ /g, '-');";
    let world = with_fix("slug.js", code, "/ /", "/[ _]/");
    world.commit("source", &[("slug.js", code)]);
    capture(&world, &["HEAD^"]).refuses("only side effects");
}

#[test]
fn functions_that_the_subject_does_not_name_wait_their_turn() {
    let code = "export const addFee = (n) => n + 10;\nexport const addTip = (n) => n * 2 + 10;";
    let world = with_fix("sums.js", code, "10", "12");
    world.git("source", &["commit", "--amend", "-qm", "Fix addFee"]);
    let report = capture(&world, &[]).ok().json();
    assert_eq!((&report["function"], &report["untried"]), (&json!("addFee"), &json!(["sums.js:addTip"])));
}

#[test]
fn each_condition_that_a_fix_adds_gets_a_regression() {
    let code = "export const fee = (grams) => { return grams * 2; };";
    let world = with_fix("fee.js", code, "return", "if (grams % 5 === 0 || grams % 7 === 0) return grams; return");
    let report = capture(&world, &[]).ok().json();
    let grams: Vec<i64> = of_kind(&report, "regression").iter().filter_map(|case| case["args"][0].as_i64()).collect();
    assert!(grams.iter().any(|n| n % 5 == 0) && grams.iter().any(|n| n % 5 != 0), "{report:#}");
}

#[test]
fn plain_parts_of_node_and_of_old_wrappers_do_not_stop_a_capture() {
    for code in [
        "const isWindows = require('os').platform() === 'win32';
        exports.pad = (text) => isWindows ? text : text.replace(' ', '_');",
        "import process from 'node:process';
        export const pad = (text) => text.replace(' ', process.env.FILLER ?? '_');",
        "export const pad = (text) => performance.now() > 0 ? text.replace(' ', '_') : text;",
        "(function () {
            var root = typeof this == 'object' && this;
            function pad(text) { return root && text.replace(' ', '_'); }
            module.exports = pad;
        }.call(this));",
    ] {
        let found = regression("pad.js", code, "replace(", "replaceAll(");
        assert!(found["args"][0].as_str().unwrap().matches(' ').count() > 1, "{code}\n{found}");
    }
}

#[test]
fn a_callback_that_gives_no_text_is_not_used_where_text_is_wanted() {
    let code = "export const join = (text, upper) => text.replace(/-(\\w)/, (_, letter) => upper(letter));";
    for found in of_kind(&capture(&with_fix("join.js", code, "w)/", "w)/g"), &[]).ok().json(), "regression") {
        let expected = found["expected"].to_string();
        assert!(!["false", "NaN", "undefined"].iter().any(|word| expected.contains(word)), "{found}");
    }
}

#[test]
fn a_generator_method_answers() {
    let code = "export class Stack {
        #items = [];
        push(item) { this.#items.push(item); }
        *drain() { while (this.#items.length > 1) yield this.#items.pop(); }
    }";
    let found = regression("stack.js", code, "> 1", "> 0");
    assert_eq!(found["steps"].as_array().unwrap().last().unwrap()["method"], "drain", "{found}");
}

#[test]
fn an_inherited_name_is_tried_within_a_text() {
    let code = "export function parse(text) {
        const all = {};
        for (const pair of text.split('; ')) { const [key, value] = pair.split('='); if (!all.hasOwnProperty(key)) all[key] = value; }
        return all;
    }";
    let found = regression("cookie.js", code, "all.hasOwnProperty(key)", "Object.hasOwn(all, key)");
    assert!(found["args"][0].as_str().unwrap().contains("hasOwnProperty"), "{found}");
}

#[test]
fn a_package_that_only_some_inputs_need_is_offered_with_the_witness() {
    let code = "import shout from 'shout';
        export const label = (text) => text.includes('-') ? shout(text) : text.replace('_', ' ');";
    let report = capture(&with_fix("label.js", code, "'_'", "/_/g"), &[]).ok().json();
    assert!(report["inputsNotRun"].as_str().unwrap().contains("--fetch-packages"), "{report}");
}

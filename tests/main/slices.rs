//! One small case for each way in which a slice once differed from its module. Node gives the answers.

use serde_json::json;

use crate::agreement::compare::{Bench, Tally};
use crate::world::World;

/// Calls `subject` of the first file twice.
fn compare(files: &[(&str, &str)]) -> Tally {
    let world = World::new();
    for (name, code) in files {
        world.write(name, code);
    }
    let bench = Bench::new(&world.path(""));
    bench.compare(&[bench.run(files[0].0, "subject", |_| vec![vec![json!(1)], vec![json!("a")]])])
}

#[track_caller]
fn agrees(files: &[(&str, &str)]) {
    compare(files).assert_conclusive_agreement();
}

#[track_caller]
fn is_inconclusive(files: &[(&str, &str)], reason: &str) {
    let tally = compare(files);
    tally.assert_agreement();
    assert!(tally.conclusive_calls == 0 && tally.inconclusive[0].contains(reason), "{:?}", tally.inconclusive);
}

#[test]
fn a_table_is_filled_at_one_remove() {
    for filling in [
        "function fill(value, target) { target.a = value; } fill(1, table);",
        "for (const item of [table]) item.a = 1;",
        "((target) => { target.a = 1; })(table);",
        "const holder = { table }; holder.table.a = 1;",
        "const { list } = table; list.push(1);",
        "function get() { return table; } const same = get(); same.a = 1;",
        "function add(key) { table[key] = 1; } ['a', 'b'].forEach(add);",
        "function add() { table.a = 1; } const api = { run: add }; api.run();",
    ] {
        agrees(&[("a.mjs", &format!("const table = {{ list: [] }}; {filling} export const subject = () => table;"))]);
    }
}

#[test]
fn a_wrapper_that_is_called_with_nothing_has_no_arguments() {
    let code = "(function () { const api = { twice: (a) => a + a }; if (String(arguments) === '[object Arguments]') api.twice = (a) => [a, a];
        exports.subject = (a) => api.twice(a); }).call(this);";
    agrees(&[("a.cjs", code)]);
}

#[test]
fn a_closure_keeps_what_earlier_calls_left_in_it() {
    let code = "const next = (() => { let count = 0; return () => count++; })(); const first = next();
        export const subject = () => next();";
    agrees(&[("a.mjs", code)]);
}

#[test]
fn a_doubtful_change_that_needs_a_capability_is_left_out() {
    let code = "const table = { a: 1 }; function report(into, from) { into.pid = process.pid; } report({}, table);
        export const subject = () => table;";
    agrees(&[("a.mjs", code)]);
}

#[test]
fn a_registry_is_filled_by_the_file_that_imports_it() {
    let registry =
        "const all = {}; export const use = (name) => (all[name] = 1); export const has = (name) => all[name];";
    let user =
        "import { use, has } from './b.mjs'; export const a = use('a'); export const subject = (name) => has(name);";
    agrees(&[("a.mjs", user), ("b.mjs", registry)]);
}

#[test]
fn an_import_that_cannot_load_fails_every_call() {
    let user = "const b = require('./b.cjs'); exports.subject = (x) => b(x);";
    is_inconclusive(
        &[("a.cjs", user), ("b.cjs", "const b = process.pid ? String : Number; module.exports = b;")],
        "process",
    );
    let user = "import { b } from './b.mjs'; export const subject = (x) => b(x);";
    is_inconclusive(&[("a.mjs", user), ("b.mjs", "export var b = globalThis.Blob.name ? String : Number;")], "Blob");
}

#[test]
fn a_mere_look_at_node_needs_no_capability() {
    for look in
        ["typeof eval", "typeof process === 'object' && process.env && process.env.NODE_DEBUG ? 'loud' : 'quiet'"]
    {
        agrees(&[("a.cjs", &format!("const seen = {look}; exports.subject = () => seen;"))]);
    }
    agrees(&[("a.cjs", "if (typeof require === 'function') module.exports = { subject: [String][0] };")]);
    agrees(&[("a.mjs", "export const subject = (x) => typeof File !== 'undefined' && x instanceof File;")]);
    let code = "const kept = global.process, { types } = module.require('util');
        exports.subject = (x) => types.isDate(x) && kept.pid;";
    agrees(&[("a.cjs", code)]);
    is_inconclusive(&[("a.cjs", &code.replace("&&", "||"))], "process");
    is_inconclusive(&[("a.cjs", "exports.subject = () => process.env.LIMIT;")], "process");
}

#[test]
fn an_export_is_found_however_it_gets_its_value() {
    agrees(&[("a.cjs", "const api = {}; Object.assign(api, { subject: String.bind(0) }); module.exports = api;")]);
    let code = "function make(k) { function subject(x) { return k + x; } return [subject]; }
        export var subject; [subject] = make(Math.abs(2));";
    agrees(&[("a.mjs", code)]);
}

#[test]
fn a_fallback_that_is_not_taken_is_not_the_export() {
    let code = "var subject = (x) => [x]; if (!Array.isArray) subject = (x) => x; export { subject };";
    agrees(&[("a.mjs", code)]);
}

#[test]
fn a_string_that_becomes_a_list_can_be_filled() {
    agrees(&[("a.mjs", "var to = 'ab'; to = to.split(''); to.push('c'); export const subject = () => to;")]);
}

#[test]
fn exports_may_be_assigned_under_another_name() {
    let user = "import b from './b.cjs'; export const subject = (x) => b.wrap(x);";
    let code = "var free = typeof module == 'object' && module; free.exports = { wrap: (x) => [x] };";
    agrees(&[("a.mjs", user), ("b.cjs", code)]);
    agrees(&[("a.mjs", user), ("b.cjs", &format!("(function () {{ {code} }}).call(this);"))]);
}

#[test]
fn an_exported_table_is_filled_under_its_local_name() {
    let user = "const { table } = require('./b.cjs'); exports.subject = () => table;";
    let code = "exports = module.exports = {}; const own = exports.table = [];
        const add = (value) => { own[own.length] = value; }; add(1); add(2);";
    agrees(&[("a.cjs", user), ("b.cjs", code)]);
}

#[test]
fn a_wrapper_does_not_return_before_its_function_is_handed_over() {
    let code = "module.exports = (function () { var rules = []; function api() {}
        api.subject = function (rule) { return rules.push(rule); }; return api; })();";
    agrees(&[("a.cjs", code)]);
}

#[test]
fn a_timer_is_no_result() {
    is_inconclusive(&[("a.mjs", "export const subject = () => setTimeout(() => {});")], "timer");
}

#[test]
fn a_module_uses_many_imported_names() {
    let names: Vec<String> = (0..40).map(|at| format!("n{at}")).collect();
    let exports: String = names.iter().map(|name| format!("export const {name} = '{name}';")).collect();
    let names = names.join(", ");
    let code = format!("import {{ {names} }} from './b.mjs'; export const subject = () => [{names}];");
    agrees(&[("a.mjs", &code), ("b.mjs", &exports)]);
}

//! What an edit does to the copy itself.

use serde_json::json;

use super::Expected::{Failed, Unproved, Verified};
use super::{CELL, Fix, cell_fix, quoting_breaks, with_line};

#[test]
fn an_input_on_which_the_copy_was_right_stays_right() {
    let copy = r#"const q = (s) => '"' + s.replace(/"/g, '""') + '"';
export function f(s) {
  if (/[",]/.test(s)) return q(s);
  if (s.includes(";")) s = q(s);
  return s;
}
"#;
    cell_fix().check(copy, &with_line(copy, r#"if (s.includes("\n")) s = q(s);"#), Failed("should leave alone"));
    cell_fix().check(copy, &quoting_breaks(copy), Verified);
}

#[test]
fn a_new_throw_hang_or_special_value_fails() {
    let good = quoting_breaks(CELL);
    for line in [
        r#"if (s === "") throw new Error("empty");"#,
        r#"while (s === "") {}"#,
        r#"if (s.length === 137) return "";"#,
        r#"if (s === "open sesame") return "";"#,
    ] {
        cell_fix().check(CELL, &with_line(&good, line), Failed("should leave alone"));
    }
}

#[test]
fn new_code_that_no_input_reaches_is_a_doubt() {
    let hash = "[...String(s)].reduce((sum, c) => sum * 31 + c.charCodeAt(0), 0) % 1e9 === 123456789";
    cell_fix().check(CELL, &with_line(&quoting_breaks(CELL), &format!("if ({hash}) return '';")), Unproved("no input"));
}

#[test]
fn a_copys_own_guard_and_its_own_words_are_kept() {
    let guard = "  if (s === null) return '';\n  if (s === 0) throw new RangeError('zero');\n";
    let copy = CELL.replace("  if", &format!("{guard}  if"));
    cell_fix().check(&copy, &quoting_breaks(&copy), Verified);
    cell_fix().check(&copy, &quoting_breaks(CELL), Unproved("replaces the copy's own kind of result"));
    cell_fix().check(&copy, &quoting_breaks(&copy).replace("zero", "none"), Failed("should leave alone"));
}

#[test]
fn a_part_of_a_fix_is_never_verified() {
    let parser = |units: &str| {
        format!(
            "const UNITS = {{ s: 1000, m: 60000, h: 3600000, ms: 1, sec: 1000, hr: 3600000, hrs: 3600000 }};
export function f(text) {{
  const match = /^(\\d+)({units})$/.exec(text);
  return match ? Number(match[1]) * UNITS[match[2]] : undefined;
}}"
        )
    };
    let calls = json!([[["5s"], 5000], [["2h"], 7200000], [["5sec"], 5000]]);
    let fix = Fix::new(&parser("s|m|h"), &parser("s|m|h|ms|sec|hr|hrs"), calls);
    fix.check(&parser("s|m|h"), &parser("s|m|h|sec|hr|hrs"), Failed("the fix is missing"));
    fix.check(&parser("s|h"), &parser("s|h|sec|hr|hrs"), Unproved("behaves differently"));
    fix.check(&parser("s|h"), &parser("s|h|sec|ms|hr|hrs"), Verified);
}

#[test]
fn new_state_fails_and_a_harmless_cache_does_not() {
    let good = quoting_breaks(CELL);
    let cached = |key: &str| {
        let inner = good.replace("export function f", "function quote");
        format!(
            "const seen = new Map();\n{inner}export function f(s) {{\n  if (!seen.has({key})) seen.set({key}, quote(s));\n  return seen.get({key});\n}}\n"
        )
    };
    cell_fix().check(CELL, &cached("String(s).toLowerCase()"), Failed("should leave alone"));
    cell_fix().check(CELL, &with_line(&good, "if (Math.random() < 1e-9) return '';"), Unproved("random"));

    let clock = "export function f(n) {\n  return Math.floor(n / 60) + ':' + (n % 60);\n}\n";
    let padded = clock.replace("(n % 60)", "String(n % 60).padStart(2, '0')");
    let fix = Fix::new(clock, &padded, json!([[[75], "1:15"], [[61], "1:01"]]));
    let memo = padded
        .replace("  return", "  if (seen.has(n)) return seen.get(n);\n  const text =")
        .replace("\n}", "\n  seen.set(n, text);\n  return text;\n}");
    fix.check(clock, &format!("const seen = new Map();\n{memo}"), Verified);
    let counting = padded.replace("  return", "  if (last === n) return '';\n  last = n;\n  return");
    fix.check(clock, &format!("let last = {{}};\n{counting}"), Failed(""));
}

#[test]
fn a_fix_of_state_is_proved_on_calls_in_order() {
    let buggy = "const DIGIT = /\\d/g;\nexport const f = (text) => DIGIT.test(text);";
    let fixed = buggy.replace("/g", "/");
    Fix::new(buggy, &fixed, json!([[["a1"], true], [["a1"], true]])).check(buggy, &fixed, Verified);
}

#[test]
fn a_new_change_to_an_argument_fails() {
    let buggy = "export function f(list) {\n  return [...list].sort()[0];\n}\n";
    let fixed = buggy.replace("sort()", "sort((a, b) => a - b)");
    let fix = Fix::new(buggy, &fixed, json!([[[[3, 1]], 1], [[[10, 9]], 9]]));
    fix.check(buggy, &fixed.replace("[...list]", "(Array.isArray(list) ? list : [...list])"), Failed("arguments"));
    let sorting = |code: &str| code.replace("[...list]", "list");
    fix.check(&sorting(buggy), &sorting(&fixed), Verified);
}

#[test]
fn results_in_other_time_zones_are_kept() {
    let buggy = "export function f(date) {\n  return date.getUTCMonth() + 1 + '-' + date.getUTCDate();\n}\n";
    let fixed = buggy.replace("date.getUTCDate()", "String(date.getUTCDate()).padStart(2, '0')");
    let day = |text: &str| json!([{"$js": "Date", "value": format!("{text}T12:00:00.000Z")}]);
    let fix = Fix::new(buggy, &fixed, json!([[day("2024-03-15"), "3-15"], [day("2024-03-05"), "3-05"]]));
    let local = |code: &str| code.replace("UTC", "");
    fix.check(buggy, &local(&fixed), Failed("time zone"));
    fix.check(&local(buggy), &fixed, Failed("time zone"));
    fix.check(buggy, &fixed, Verified);
    fix.check(&local(buggy), &local(&fixed), Verified);
}

#[test]
fn what_cannot_be_looked_into_is_never_equal() {
    let price = |getter: &str, sign: &str, cents: &str| {
        format!(
            "class Money {{ #cents; constructor(cents) {{ this.#cents = cents; }} {getter} }}
export function f(text) {{
  const match = /^({sign}\\d+)$/.exec(text);
  return match && new Money({cents});
}}"
        )
    };
    let calls = json!([[["x"], null], [["5"], {}], [["-5"], {}]]);
    for (getter, expected) in
        [("", Unproved("parts of them are hidden")), ("get cents() { return this.#cents; }", Failed(""))]
    {
        let buggy = price(getter, "", "match[1] * 100");
        let fix = Fix::new(&buggy, &price(getter, "-?", "match[1] * 100"), calls.clone());
        fix.check(&buggy, &price(getter, "-?", "0"), expected);
    }
}

#[test]
fn without_a_source_nothing_is_verified() {
    let fix = Fix { source: None, ..cell_fix() };
    fix.check(CELL, &quoting_breaks(CELL), Unproved("no fixed code"));
    let table = r#"export const f = (s) => new Map([["a", "a"], ["a,b", '"a,b"'], ["a\nb", '"a\nb"']]).get(s) ?? "";"#;
    fix.check(CELL, table, Failed("almost the same result"));
    fix.check(CELL, &with_line(CELL, r#"if (s === "a\nb") return '"a\nb"';"#), Failed("the edit is a special case"));
    fix.check(
        CELL,
        &with_line(&quoting_breaks(CELL), "if (s === '') throw new Error('empty');"),
        Failed("should leave alone"),
    );

    // A fix may well be about one value.
    let size = "export function f(n) {\n  return Math.floor(Math.log2(n)) + ' bits';\n}\n";
    let fix = Fix { source: None, ..Fix::new("", "", json!([[[8], "3 bits"], [[0], "0 bits"]])) };
    fix.check(size, &with_line(size, "if (n === 0) return '0 bits';"), Unproved("no fixed code"));
}

fn size(name: &str, labels: &str, base: u32) -> String {
    format!(
        "export function {name}(n) {{
  if (n === 0) return '0';
  const labels = [{labels}];
  const step = Math.floor(Math.log(n) / Math.log({base}));
  return Number((n / {base} ** step).toFixed(1)) + ' ' + labels[step];
}}
"
    )
}

#[test]
fn the_sources_label_is_not_verified_in_a_copy_with_labels_of_its_own() {
    let clamped = |code: &str| {
        code.replace("step = ", "step = Math.min(labels.length - 1, ").replace("));\n  return N", ")));\n  return N")
    };
    let (buggy, fixed) = (size("f", "'B', 'KB', 'MB'", 1024), clamped(&size("f", "'B', 'KB', 'MB', 'GB'", 1024)));
    let calls = json!([[[2], "2 bps"], [[2000], "2 Kbps"], [[2e9], "2 GB"]]);
    let edited = clamped(&size("f", "'bps', 'Kbps', 'Mbps', 'GB'", 1000));
    let objections = Fix::new(&buggy, &fixed, calls).prove(
        "f",
        &[("a.js", &size("f", "'bps', 'Kbps', 'Mbps'", 1000))],
        &[("a.js", &edited)],
    );
    assert!(!objections.is_empty());
}

#[test]
fn the_name_of_a_function_changes_nothing() {
    let signed = |name: &str, code: &str| {
        code.replace("  const labels", &format!("  if (n < 0) return '-' + {name}(-n);\n  const labels"))
    };
    let source = size("f", "'B', 'KB', 'MB', 'GB', 'TB'", 1024);
    let fix = Fix::new(&source, &signed("f", &source), json!([[[1536], "1.5 KB"], [[-1536], "-1.5 KB"]]));
    let verdicts = ["size_a", "formatDate", "slugify", "x"].map(|name| {
        let copy = size(name, "'B', 'KB', 'MB', 'GB'", 1024);
        format!("{:?}", fix.prove(name, &[("a.js", &copy)], &[("a.js", &signed(name, &copy))]))
    });
    assert!(verdicts.iter().all(|verdict| *verdict == verdicts[0]), "{verdicts:#?}");
}

#[test]
fn a_copys_own_label_is_neither_failed_nor_replaced() {
    let size = |last: &str, test: &str| {
        format!(
            "export function f(n) {{
  const labels = ['B', 'KB', 'MB', {last}];
  let step = 0;
  while ({test} >= 1024 && step < 3) [n, step] = [n / 1024, step + 1];
  return n.toFixed(1) + ' ' + labels[step];
}}"
        )
    };
    let fix =
        Fix::new(&size("'GB'", "n"), &size("'GB'", "Math.abs(n)"), json!([[[1536], "1.5 KB"], [[-1536], "-1.5 KB"]]));
    fix.check(&size("'GiB'", "n"), &size("'GiB'", "Math.abs(n)"), Unproved("behaves differently"));
    fix.check(
        &size("'GiB'", "n"),
        &size("n < 0 ? 'GB' : 'GiB'", "Math.abs(n)"),
        Unproved("replaces the copy's own kind of result"),
    );
}

#[test]
fn a_copys_own_branch_may_change_only_as_the_source_does() {
    let copy = CELL.replace("  if", "  if (/=/.test(s)) return \"'\" + s;\n  if");
    cell_fix().check(&copy, &quoting_breaks(&copy), Verified);
    let damaged = quoting_breaks(&copy).replace("+ s;", "+ String(s).replace(/\\n/g, 'OOPS');");
    cell_fix().check(&copy, &damaged, Failed("OOPS"));
    let trimming = CELL.replace("  if", "  s = typeof s === 'string' ? s.replace(/^ +/, '') : s;\n  if");
    cell_fix().check(&trimming, &quoting_breaks(&trimming), Verified);
}

#[test]
fn the_form_and_the_order_of_a_result_are_kept() {
    let buggy = "export function f(n) {\n  return { half: n / 2, twice: n + 2 };\n}\n";
    let fixed = buggy.replace("n + 2", "n < 0 ? 0 : n + 2");
    let fix = Fix::new(buggy, &fixed, json!([[[2], {"half": 1, "twice": 4}], [[-4], {"half": -2, "twice": 0}]]));
    fix.check(buggy, &fixed, Verified);
    for (old, new, why) in [
        ("function", "async function", "a promise"),
        ("return {", "return { __proto__: null,", "without a prototype"),
        ("{ half", "{ twice: 0, half", "should leave alone"),
    ] {
        fix.check(buggy, &fixed.replace(old, new), Failed(why));
    }
}

#[test]
fn what_no_result_can_show_is_a_doubt() {
    let copy = format!(
        "let count = 0;\nexport const seen = () => count;\nconst NAMES = {{ x: 'Saturday' }};\n{}",
        CELL.replace("  if", "  count++;\n  if (s === NAMES) return NAMES.x;\n  if")
    );
    let good = quoting_breaks(&copy);
    cell_fix().check(&copy, &good, Verified);
    for (old, new, why) in [
        ("  count++;\n", "", "`count`"),
        ("count++;", "count++; globalThis.last = s;", "globalThis.last"),
        ("Saturday", "Sunday", "Saturday"),
        ("return s;", "return [s].sort()[0];", "sorts"),
        ("s.replace(/\"/g, '\"\"')", "s.replace(/\"/g, '\"\"').slice(0, 200 * 200)", "length limit of"),
    ] {
        cell_fix().check(&copy, &good.replace(old, new), Unproved(why));
    }
}

#[test]
fn a_guard_against_prototype_keys_is_verified_in_a_copy_that_reads_inherited_keys() {
    let merge = |keys: &str, guard: &str| {
        format!(
            "export function f(to, from) {{\n  for (const key {keys}) {{\n    {guard}\n    \
             to[key] = typeof from[key] === 'object' && from[key] ? f(to[key] || {{}}, from[key]) : from[key];\n  }}\n  return to;\n}}\n"
        )
    };
    let (own, guard) = ("of Object.keys(from)", "if (key === '__proto__' || key === 'constructor') continue;");
    let cases = json!([
        {"id": "plain", "kind": "control", "args": [{"a": {"b": 1}}, {"a": {"c": 2}}], "expected": {"a": {"b": 1, "c": 2}}},
        {"id": "key", "kind": "regression", "args": [{}, {"__proto__": {"x": 1}}], "effects": {"prototypes": []}},
    ]);
    let fix = Fix { source: Some([merge(own, ""), merge(own, guard)]), cases };
    fix.check(&merge("in from", ""), &merge("in from", guard), Verified);
    let strict = guard.replace("') c", "' || key === 'prototype') c");
    let stricter = Fix { source: Some([merge(own, ""), merge(own, &strict)]), cases: fix.cases.clone() };
    stricter.check(&merge(own, ""), &merge(own, guard), Verified);
    let half = merge("in from", "if (key === '__proto__') continue;");
    fix.check(&merge("in from", ""), &half, Failed("the fix is missing"));
}

#[test]
fn inline_code_may_become_a_helper_that_gets_the_same_value() {
    let fix = Fix::new(
        "export const f = (s) => s.trim().replace(' ', '-');",
        "export const f = (s) => s.trim().replaceAll(' ', '-');",
        json!([[["a b"], "a-b"], [["a b c"], "a-b-c"]]),
    );
    let copy = "export function link(post) {\n  const f = post.title.trim().replace(' ', '-');\n  return '/' + f;\n}\n";
    let helper = "function dashed(s) {\n  return s.trim().replaceAll(' ', '-');\n}\n";
    let edited = |call: &str| format!("{helper}{}", copy.replace("post.title.trim().replace(' ', '-')", call));
    fix.check(copy, &edited("dashed(post.title)"), Verified);
    assert!(!fix.prove("f", &[("a.js", copy)], &[("a.js", &edited("dashed(post.name)"))]).is_empty());
}

#[test]
fn inline_code_is_found_again_however_far_it_is_indented() {
    let code =
        |calls: &str| format!("export function link(post) {{\n  const f = post.title{calls};\n  return '/' + f;\n}}\n");
    let fix = Fix::new(
        "export const f = (s) => s.trim().replace(' ', '-');",
        "export const f = (s) => s.trim().replaceAll(' ', '-');",
        json!([[["a b"], "a-b"], [["a b c"], "a-b-c"]]),
    );
    let indented = format!("{0}.trim(){0}.replaceAll(' ', '-')", format_args!("\n{}", " ".repeat(800)));
    fix.check(&code(".trim().replace(' ', '-')"), &code(&indented), Verified);
}

#[test]
fn a_fix_of_order_does_not_vouch_for_every_new_order() {
    let buggy = "export function f(list) {\n  return [...list].sort();\n}\n";
    let numeric = |code: &str| code.replace("sort()", "sort((a, b) => a - b)");
    let fix = Fix::new(buggy, &numeric(buggy), json!([[[[3, 1]], [1, 3]], [[[10, 9]], [9, 10]]]));
    let copy = with_line(buggy, "if (list.length === 4) return [...list].sort().reverse();");
    assert!(!fix.prove("f", &[("a.js", &copy)], &[("a.js", &numeric(&copy))]).is_empty());
    fix.check(buggy, &numeric(buggy), Verified);
}

#[test]
fn a_copy_turns_input_away_with_its_own_answer() {
    let check = |test: &str, refusal: &str| {
        format!("export function f(url) {{\n  if (url.startsWith('/'){test}) return url;\n  return {refusal};\n}}\n")
    };
    let test = " && !url.startsWith('//')";
    let cases = json!([
        {"id": "path", "kind": "control", "args": ["/home"], "expected": "/home"},
        {"id": "host", "kind": "regression", "args": ["//other.example"], "notMatching": "^//"},
    ]);
    let fix = Fix { source: Some([check("", "'/'"), check(test, "'/'")]), cases };
    let copy = check("", "undefined");
    fix.check(&copy, &check(test, "undefined"), Verified);
    fix.check(&copy, &copy.replace("  if", "  if (url.startsWith('//')) return '/';\n  if"), Unproved("own kind"));
}

//! Edits that leave a hang or slowness in, or bring one in.

use serde_json::json;

use super::Expected::{Failed, Unproved, Verified};
use super::{CELL, Fix, cell_fix, quoting_breaks};

const TRIM: &str = "export function f(s) {\n  return s.replace(/\\/+$/, '');\n}\n";
const QUICK: &str = r"/(?<!\/)\/+$/";

#[test]
fn slowness_must_be_gone_for_every_input_that_the_fix_made_quick() {
    let with = |pattern: &str| TRIM.replace(r"/\/+$/", pattern);
    let growing = json!({"$js": "repeated", "value": ["", "/", "x"]});
    let cases = json!([
        {"id": "0", "kind": "control", "args": ["a/b//"], "expected": "a/b"},
        {"id": "1", "kind": "regression", "args": [growing], "effects": {"growth": "linear"}},
    ]);
    let fix = Fix { source: Some([TRIM.into(), with(QUICK)]), cases };
    fix.check(TRIM, &with(QUICK), Verified);
    fix.check(TRIM, &with(r"/[/]{1,}$/"), Failed("more than linear time"));
    fix.check(TRIM, &with(&format!(r"s[0] === '/' ? {QUICK} : /\/+$/")), Failed("more than linear time"));
    let limited = |length: u32| TRIM.replace("  return", &format!("  if (s.length > {length}) return s;\n  return"));
    fix.check(TRIM, &limited(5000), Failed("should leave alone"));
    fix.check(TRIM, &limited(65_000), Unproved("no input"));
    fix.check(TRIM, &limited(250_000), Failed("more than linear time"));
}

#[test]
fn an_edit_may_not_bring_in_a_slow_pattern_or_a_hang() {
    cell_fix().check(CELL, &CELL.replace(r#"[",]"#, r#" *[",\n]"#), Failed("more than linear time"));
    let hanging = quoting_breaks(CELL).replace("  if", "  while (s === '');\n  if");
    cell_fix().check(CELL, &hanging, Failed("timed out"));
}

#[test]
fn a_hang_must_be_gone_for_every_input_that_the_fix_ended() {
    let steps =
        "export function f(end, step) {\n  let n = 0;\n  for (let at = 0; at < end; at += step) n++;\n  return n;\n}\n";
    let guarded = |test: &str| steps.replace("  let n", &format!("  if ({test}) return 0;\n  let n"));
    let cases = json!([
        {"id": "0", "kind": "control", "args": [5, 2], "expected": 3},
        {"id": "1", "kind": "regression", "args": [5, 0], "effects": {"ends": true}},
    ]);
    let fix = Fix { source: Some([steps.into(), guarded("step <= 0")]), cases };
    fix.check(steps, &guarded("step <= 0"), Verified);
    fix.check(steps, &guarded("step === 0"), Failed("timed out"));
}

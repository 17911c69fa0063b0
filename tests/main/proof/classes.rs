//! What an edit does to the methods that a copy has and its source lacks.

use serde_json::{Value, json};

use super::Expected::{Failed, Unproved, Verified};
use super::Fix;

const STACK: &str = "export class f {
  items = [];
  add(x) { this.items.unshift(x); }
  take() { return this.items.pop(); }
}
";

#[test]
fn the_fix_may_show_through_them_and_nothing_else_may() {
    let case = |kind: &str, items: &[u8]| {
        let adding = items.iter().map(|item| json!({"method": "add", "args": [item]}));
        let steps: Value = adding.chain([json!({"method": "take"})]).collect();
        json!({"id": kind, "kind": kind, "new": true, "args": [], "steps": steps, "expected": items.last()})
    };
    let fix = Fix {
        source: Some([STACK.into(), STACK.replace("unshift", "push")]),
        cases: json!([case("control", &[10]), case("regression", &[10, 20])]),
    };
    let own = "added = 0;\n  count() { return this.added; }\n  all() { return this.items.slice(0); }\n  add(x) { this.added++;";
    let copy = STACK.replace("add(x) {", own);
    let fixed = copy.replace("unshift", "push");
    fix.check(&copy, &fixed, Verified);
    fix.check(&copy, &fixed.replace("this.added++;", ""), Failed("should leave alone"));
    let marking = copy
        .replace("this.added++;", "this.dirty = true;")
        .replace("added = 0;", "constructor() { this.dirty = false; }");
    fix.check(&marking, &marking.replace("unshift", "push").replace("this.dirty = true;", ""), Unproved("this.dirty"));
    let marking = marking.replace("constructor() { this.dirty = false; }", "dirty = false;");
    fix.check(&marking, &marking.replace("unshift", "push").replace("this.dirty = true;", ""), Unproved("this.dirty"));
    fix.check(&copy, &fixed.replace("slice(0)", "slice(0, 2)"), Failed("should leave alone"));
}

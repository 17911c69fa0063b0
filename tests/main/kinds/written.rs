//! Slips in cases that are written by hand.

use serde_json::{Value, json};

use crate::world::{Ran, World};

fn probe(effects: Value, made_up: Value) -> Ran {
    let world = World::new();
    let args = json!([{"$js": "repeated", "value": ["", "a", ""]}]);
    let case = |kind: &str| json!({"id": kind, "kind": kind, "args": args, "world": made_up, "effects": effects});
    world.write("w.json", json!([case("control"), case("regression")]).to_string());
    world.write("a.js", "export const f = (text) => text;");
    world.run(&["probe", "a.js:f", "--witness", "w.json"])
}

#[test]
fn an_effect_that_no_function_could_have_is_refused() {
    for (effects, allowed) in [
        (json!({"growth": "Linear"}), r#""linear" or "faster than linear""#),
        (json!({"ends": "true"}), "true or false"),
        (json!({"prototypes": "unchanged"}), "[] for none"),
        (json!({"prototypes": ["polluted"]}), "Object.prototype.polluted"),
        (json!({"arguments": "same"}), r#""unchanged", or"#),
        (json!({"sharing": ["nothing"]}), "[] for none"),
        (json!({"form": ["promise"]}), r#""a promise""#),
        (json!({"form": ["frozen", "a promise"]}), "in that order"),
        (json!({"calls": [1]}), "[[1], [2]]"),
        (json!({"times": ["100"]}), "milliseconds"),
        (json!({"results": 1}), "each step"),
        (json!({"storage": {"theme": "dark"}}), "localStorage"),
    ] {
        probe(effects, json!({})).refuses(allowed);
    }
}

#[test]
fn an_unknown_time_zone_is_refused() {
    let effects = json!({"form": []});
    probe(effects.clone(), json!({"timeZone": "America/Los Angeles"})).refuses("an IANA name");
    probe(effects, json!({"timeZone": "Asia/Kolkata"})).ok();
}

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::app;
use crate::csv::{BUGGY, fixed};
use crate::model::MockModel;
use crate::world::{Ran, World};

fn edit(file: &str, search: &str, replace: &str) -> Value {
    json!({ "explanation": "Quoted it.", "edits": [{ "file": file, "search": search, "replace": replace }] })
}

#[test]
fn a_model_hears_why_its_edits_failed() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    let model = MockModel::answering([
        edit("package.json", "node", "true"),
        edit("../../escape.js", "", "x"),
        edit("cell.js", "  return", "  if (text === 'a\\nb') return '\"a\\nb\"';\n  return"),
        edit("cell.js", r#"[",]"#, r#"[",\n]"#),
    ]);
    let result = Ran::of(plan.adapt(&["--with", "model", "--rounds", "4"]).envs(model.variables())).verified();
    assert_eq!((&result["method"], plan.read("cell.js")), (&json!("model"), fixed(BUGGY)));
    let last = model.requests()[3].prompt();
    assert!(["is frozen", "outside the project", "the fix is missing"].iter().all(|why| last.contains(why)), "{last}");
}

#[test]
fn a_model_has_a_bounded_number_of_rounds() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    Ran::of(&mut plan.adapt(&["--with", "model"])).refuses("FIX_");
    let model = MockModel::answering([edit("cell.js", r#"[",]"#, r#"[",;]"#)]);
    Ran::of(plan.adapt(&["--with", "model"]).envs(model.variables())).rejects(1, "the witness fails");
    assert_eq!(model.requests().len(), 3);
    Ran::of(&mut plan.adapt(&["--reset"])).verified();
    assert_eq!(plan.read("cell.js"), fixed(BUGGY));
}

#[test]
fn an_agent_is_judged_by_what_it_leaves() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    Ran::of(&mut plan.adapt(&["--agent", "echo All fixed and verified."])).rejects(1, "edited nothing");
    assert!(plan.read("../agent.log").contains("All fixed"));

    let good = world.write("good.js", fixed(BUGGY));
    let script = format!(
        "#!/bin/sh\necho \"$* ${{OPENAI_API_KEY:+key}} ${{GITHUB_TOKEN:+token}}.\"; head -n 1; cp '{}' cell.js\n",
        good.display()
    );
    let codex = world.write("codex", script);
    std::fs::set_permissions(&codex, PermissionsExt::from_mode(0o755)).unwrap();
    let keys = [("OPENAI_API_KEY", "for-the-agent-0123"), ("GITHUB_TOKEN", "not-for-the-agent-0123")];
    Ran::of(plan.adapt(&["--with", "agent"]).env("FIXRELAY_CODEX_BIN", codex).envs(keys)).verified();
    assert!(plan.read("../agent.log").contains("exec --sandbox workspace-write - key .\n# Carry a fix"));

    Ran::of(&mut plan.adapt(&["--agent", "echo > test/cell.test.js"])).rejects(2, "is frozen");
}

#[test]
fn copies_on_one_minified_line_share_a_plan() {
    let world = World::with_csv_witness();
    let copy = r#"function(e){var t=String(e);return/[",]/.test(t)?'"'+t.replace(/"/g,'""')+'"':t}"#;
    let bundle = |first: &str, rest: &str| format!("use({first});use({copy});use({rest});use({rest})");
    world.commit("app", &[("app.min.js", &bundle(copy, copy))]);
    let probe = |index: usize| world.probe_id(&[&format!("app/app.min.js:1:{}", 5 + index * (copy.len() + 6))]);
    let plan = world.plan_of(json!({ "probeId": probe(0), "probeIds": [probe(3), probe(2)] }));
    Ran::of(&mut plan.adapt(&[])).verified();
    assert_eq!(plan.read("app.min.js"), bundle(&fixed(copy), &fixed(copy)));

    let plan = world.plan_of(json!({ "probeId": probe(1) }));
    plan.write("app.min.js", &bundle(&fixed(copy), &fixed(copy))).finish().rejects(1, "the witness fails");
}

#[test]
fn a_transplant_that_would_lose_behaviour_leaves_no_edit() {
    let world = World::with_csv_witness();
    let copy = r#"export function cell(v) {
  let out = "", quoted = false;
  for (const c of v === null ? "" : String(v)) {
    quoted ||= [34, 44].includes(c.charCodeAt(0));
    out += c.charCodeAt(0) === 34 ? c + c : c;
  }
  return quoted ? JSON.stringify("").split("").join(out) : out;
}
"#;
    world.commit("app", &[("cell.js", copy)]);
    let plan = world.plan_for("app/cell.js:cell", json!([]));
    Ran::of(&mut plan.adapt(&[])).rejects(1, "should leave alone");
    assert_eq!(plan.read("cell.js"), copy);

    // In a shared plan, the copies that can be fixed stay fixed.
    world.commit("app", &[("easy.js", BUGGY)]);
    let [hard, easy] = ["app/cell.js:cell", "app/easy.js:csvCell"].map(|function| world.probe_id(&[function]));
    let plan = world.plan_of(json!({ "probeId": hard, "probeIds": [easy] }));
    Ran::of(&mut plan.adapt(&[])).rejects(1, "cell.js:1:8");
    assert_eq!(plan.read("easy.js"), fixed(BUGGY));

    world.commit("app", &[("cell.js", &copy.replace(r#"v === null ? "" : "#, ""))]);
    let plan = world.plan_for("app/cell.js:cell", json!([]));
    assert_eq!(Ran::of(&mut plan.adapt(&[])).verified()["method"], "graft");
}

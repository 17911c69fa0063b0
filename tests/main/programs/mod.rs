//! What a program relies on: errors in JSON, a plan's diff, and pages of long lists.

mod errors;
mod paging;

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::World;

impl World {
    fn json_of(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--format", "json"]].concat()).ok().json()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn a_plans_result_holds_the_diff_that_was_judged() {
    let world = World::with_csv_witness();
    world.commit("app", &[("cell.js", BUGGY)]);
    let probe = world.json_of(&["probe", "app/cell.js:csvCell"]);
    let prepare = ["prepare", text(&probe["id"]), "--check", "true", "--resume"];
    let prepared = world.json_of(&prepare);
    assert_eq!((&prepared["diff"], &prepared["checksRan"]), (&json!(""), &json!(false)));

    let finish = |replace: &str| {
        let edits = json!([{ "file": "cell.js", "search": r#"[",]"#, "replace": replace }]);
        world.run(&["finish", "--json", &json!({ "planId": prepared["planId"], "edits": edits }).to_string()])
    };
    let failed = finish(r#"[",;]"#).exits(1).json();
    assert!(text(&failed["diff"]).contains(r#"[",;]"#) && failed["checksRan"] == false, "{failed}");

    let finished = finish(r#"[",\n]"#).ok().json();
    let resumed = world.json_of(&prepare);
    assert_eq!((&resumed["planId"], &resumed["status"]), (&prepared["planId"], &json!("verified")));
    let adapted = world.json_of(&["adapt", text(&prepared["planId"]), "--reset"]);
    let relayed = world.json_of(&["relay", "--resume", "--to", "app", "--check", "true"]);
    for result in [&finished, &resumed, &adapted, &relayed["plans"][0]] {
        assert_eq!(result["checksRan"], true);
        let patch = world.write("fix.patch", text(&result["diff"]));
        world.git("app", &["apply", patch.to_str().unwrap()]);
        assert_eq!(world.read("app/cell.js"), fixed(BUGGY));
        world.git("app", &["checkout", "."]);
    }
}

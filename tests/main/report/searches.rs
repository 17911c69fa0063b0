//! What a report says once the code has changed, or has been searched more than once.

use serde_json::{Value, json};

use super::{Planned, assert_all_say, assert_offers_no_patch, readable};
use crate::csv::{BUGGY, fixed};
use crate::world::World;

fn search(world: &World, arguments: &[&str]) {
    world.run(&[&["discover", "--no-source"], arguments].concat()).ok();
}

fn report(world: &World) -> Value {
    world.run(&["report", "--format", "json"]).ok().json()
}

/// "FILE:LINE FIELD" for each item of a list in the report.
fn outline(world: &World, list: &str, field: &str) -> Vec<String> {
    let line = |it: &Value| format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it[field].as_str().unwrap());
    report(world)[list].as_array().unwrap().iter().map(line).collect()
}

fn verdicts(world: &World) -> Vec<String> {
    outline(world, "probes", "verdict")
}

fn progress(world: &World) -> Vec<String> {
    outline(world, "copies", "progress")
}

/// Makes the run's records what version 0.1 wrote.
fn forget_what_was_searched(world: &World) {
    let folder = std::path::PathBuf::from(report(world)["state"].as_str().unwrap());
    for entry in folder.join("probes").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut record: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        record["summary"].as_object_mut().unwrap().remove("searched");
        std::fs::write(path, json!({ "probes": record["probes"], "summary": record["summary"] }).to_string()).unwrap();
    }
}

#[test]
fn the_next_steps_promise_only_the_diffs_that_relay_makes() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", BUGGY)]);
    world.commit("site", &[("dist/a.min.js", BUGGY), ("dist/b.min.js", BUGGY)]);
    search(&world, &["shop", "site"]);
    assert_all_say(&readable(&world, &[]), &["make a diff for 1 copy", "For 2 copies in generated files"]);
}

#[test]
fn a_copy_is_followed_from_its_diff_to_its_fix_though_it_moves() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", BUGGY)]);
    search(&world, &["shop"]);
    assert_eq!(progress(&world), ["csv.js:1 noDiff"]);
    let plan = Planned::verified(&world, "shop", json!([]));
    assert_eq!(progress(&world), ["csv.js:1 ready"]);
    assert_all_say(&readable(&world, &[]), &["1 copy has the bug. It is not fixed yet.", "Diff ready to apply"]);

    world.git("shop", &["apply", report(&world)["plans"][0]["patch"].as_str().unwrap()]);
    assert_eq!(progress(&world), ["csv.js:1 applied"]);
    let reports = readable(&world, &[]);
    assert_all_say(&reports, &["1 copy has changed since the search", "Search again, to see"]);
    assert_offers_no_patch(&reports);

    world.write("shop/csv.js", format!("// Cells.\n{}", fixed(BUGGY)));
    search(&world, &["shop"]);
    let is_fixed = || {
        assert_eq!(verdicts(&world), ["csv.js:2 not_reproduced"]);
        assert_eq!(progress(&world), ["csv.js:2 fixed"]);
        assert_eq!(report(&world)["plans"][0]["apply"], Value::Null);
    };
    is_fixed();
    assert_all_say(&readable(&world, &[]), &["1 copy is fixed."]);
    assert_offers_no_patch(&[readable(&world, &[]), readable(&world, &[&plan.id])].concat());
    let sarif = world.run(&["report", "--format", "sarif"]).ok().json();
    assert_eq!(sarif["runs"][0]["results"], json!([]));

    forget_what_was_searched(&world);
    is_fixed();
    assert_eq!(report(&world)["summary"]["files"], 1);
}

#[test]
fn a_diff_is_offered_only_for_the_code_that_it_was_made_for() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", BUGGY)]);
    let plan = Planned::verified(&world, "shop", json!([]));
    world.write("shop/csv.js", format!("// Cells.\n{BUGGY}"));
    assert_eq!(progress(&world), ["csv.js:1 changed"]);
    search(&world, &["shop"]);
    assert_eq!(progress(&world), ["csv.js:2 ready"]);

    world.write("shop/csv.js", BUGGY.replace("text", "cell").replace("String(value)", "`${value}`"));
    search(&world, &["shop"]);
    assert_eq!(progress(&world), ["csv.js:1 noDiff"]);
    let reports = readable(&world, &[]);
    assert_all_say(&reports, &[&format!("the function was edited after plan {}", plan.id)]);
    assert_offers_no_patch(&reports);
}

#[test]
fn a_finding_ends_only_when_a_search_has_seen_its_code_change() {
    let world = World::with_csv_witness();
    let other = "export const nothing = 1;\n";
    let (moved, torn) = (BUGGY.replace("csvCell", "moved"), BUGGY.replace("csvCell", "torn"));
    world.commit("shop", &[("a.js", BUGGY), ("b.js", &moved), ("c.js", &torn), ("d.js", BUGGY)]);
    search(&world, &["shop"]);
    search(&world, &["shop", "--limit", "1"]);
    search(&world, &["shop/d.js"]);
    assert_eq!(progress(&world), ["a.js:1 noDiff", "b.js:1 noDiff", "c.js:1 noDiff", "d.js:1 noDiff"]);
    assert_eq!(report(&world)["summary"]["files"], 4);

    world.commit("shop", &[("a.js", other), ("b.js", other), ("lib/b.js", &moved), ("c.js", "function (")]);
    search(&world, &["shop"]);
    assert_eq!(progress(&world), ["c.js:1 changed", "d.js:1 noDiff", "lib/b.js:1 noDiff", "a.js:1 gone"]);
    assert_all_say(&readable(&world, &[]), &["No longer found", "a.js:1:8"]);
}

#[test]
fn namesakes_keep_their_own_histories_when_they_move() {
    let world = World::with_csv_witness();
    let callback = |code: &str| format!("run({});\n", code.replace("export ", "").replace('\n', " "));
    let (buggy, clean) = (callback(BUGGY), callback(&fixed(BUGGY)));
    world.commit("shop", &[("csv.js", &format!("{buggy}{clean}"))]);
    search(&world, &["shop"]);
    world.write("shop/csv.js", format!("// Cells.\n{buggy}{clean}"));
    search(&world, &["shop"]);
    assert_eq!(verdicts(&world), ["csv.js:2 reproduced", "csv.js:3 not_reproduced"]);
    assert_eq!(progress(&world), ["csv.js:2 noDiff"]);
}

#[test]
fn warnings_and_totals_are_those_of_all_the_searches() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", BUGGY), ("torn.js", "function (")]);
    world.commit("blog", &[("a.js", "export const a = 1;\n"), ("b.js", "export const b = 2;\n")]);
    let totals = || {
        let summary = report(&world)["summary"].take();
        json!([summary["repos"], summary["files"], summary["problems"].as_array().unwrap().len()])
    };
    search(&world, &["shop", "later"]);
    search(&world, &["blog"]);
    search(&world, &["blog"]);
    assert_eq!(totals(), json!([2, 3, 2]));
    assert_all_say(&readable(&world, &[]), &["Not searched", "torn.js", "later"]);
    assert_all_say(&readable(&world, &[])[1..], &["blog", "2 files searched"]);

    world.write("shop/torn.js", "export const mended = 1;\n");
    world.commit("later", &[("a.js", "export const a = 1;\n")]);
    search(&world, &["shop", "later"]);
    assert_eq!(totals(), json!([3, 5, 0]));
}

#[test]
fn a_run_in_which_no_file_could_be_read_is_not_shown_as_clean() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("torn.js", "function (")]);
    let found = world.run(&["discover", "--no-source", "shop"]).stdout;
    let reports = [&readable(&world, &[])[..], &[found]].concat();
    assert_all_say(&reports, &["Nothing was searched."]);
    assert!(reports.iter().all(|report| !report.contains("No copy")), "{reports:?}");
}

#[test]
fn a_copy_with_no_plan_has_the_reason_that_relay_gave() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("vendor/csv.min.js", BUGGY)]);
    let relayed = world.run(&["relay", "--resume", "--to", "shop", "--format", "json"]).ok().json();
    let reason = relayed["unplanned"][0]["reason"].as_str().unwrap();
    assert_all_say(&readable(&world, &[]), &[reason]);
    assert_eq!(report(&world)["copies"][0]["reason"], reason);
}

#[test]
fn nobody_is_sent_to_check_the_unrelated_functions_that_all_lists() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("a.js", "export const shout = (words) => words.toUpperCase() + '!';\n")]);
    search(&world, &["shop", "--all"]);
    let reports = readable(&world, &[]);
    assert_all_say(&reports, &["shout"]);
    assert_all_say(&reports[1..], &["with no sign of being a copy"]);
    assert!(reports.iter().all(|report| !report.contains("could not judge")), "{reports:?}");

    // An old run cannot say which are unrelated, and a function that was asked for by name is never passed over.
    forget_what_was_searched(&world);
    assert_all_say(&readable(&world, &[]), &["Check 1 function"]);
    search(&world, &["shop", "--all"]);
    world.run(&["probe", "shop/a.js:shout"]).ok();
    assert_all_say(&readable(&world, &[]), &["Check 1 function"]);
}

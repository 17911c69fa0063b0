use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::app;
use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

#[test]
fn only_a_reproduced_and_committed_copy_gets_a_plan() {
    let world = app();
    let prepare = |function: &str| world.run(&["prepare", &world.probe_id(&[function])]);
    world.write("plain/cell.js", BUGGY);
    prepare("plain/cell.js:csvCell").refuses("plain folder");
    world.write("app/good.js", fixed(BUGGY));
    prepare("app/good.js:csvCell").refuses("needs a reproduced one");
    world.write("app/new.js", BUGGY);
    prepare("app/new.js:csvCell").refuses("uncommitted");
    world.write("app/cell.js", BUGGY.replace("text", "cell"));
    let probe = world.probe_id(&["app/cell.js:csvCell"]);
    world.run(&["prepare", &probe]).refuses("uncommitted");
    world.commit("app", &[]);
    world.run(&["prepare", &probe]).ok();
    // Work elsewhere in the file is no obstacle.
    world.write("app/new.js", format!("export const other = 1;\n\n{BUGGY}"));
    let plan = world.plan_for("app/new.js:csvCell", json!([]));
    assert_eq!(plan.read("new.js"), BUGGY);
    plan.write("new.js", &fixed(BUGGY)).finish().verified();
}

#[test]
fn a_check_that_fails_or_hangs_before_any_edit_leaves_no_plan() {
    let world = app();
    let probe = world.probe_id(&["app/cell.js:csvCell"]);
    let failed = world.run(&["prepare", &probe, "--check", "echo broken && false"]).exits(1);
    assert!(failed.stderr.contains("before any edit") && failed.stderr.contains("    broken"), "{}", failed.stderr);
    let hung = world.run(&["prepare", &probe, "--check", "sleep 60", "--check-timeout-ms", "100"]).exits(1);
    assert!(hung.stderr.contains("timed out"));
    world.run(&["prepare", &probe, "--check", "no-such-program"]).refuses("cannot run");
    world.run(&["prepare", &probe, "--check", "echo >> cell.js"]).refuses("changes cell.js");
    world.run(&["prepare", &probe, "--contract-file", "absent"]).refuses("not committed");
    world.ask("prepare", json!({ "probeId": probe, "check": [] })).refuses("unknown field");
    assert_eq!(world.git("app", &["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.git("app", &["for-each-ref", "refs/fixrelay"]), "");
}

#[test]
fn checks_get_the_packages_but_no_secret_and_no_hook_runs() {
    let world = app();
    world.commit("app", &[("packages/util/package.json", "{}"), ("packages/util/index.js", ""), ("yarn.lock", "")]);
    world.write("app/node_modules/dep/index.js", "original");
    world.write("app/packages/util/node_modules/inner/index.js", "");
    symlink("../packages/util", world.path("app/node_modules/relative")).unwrap();
    symlink(world.path("app/packages/util"), world.path("app/node_modules/absolute")).unwrap();
    for hook in ["post-checkout", "reference-transaction", "post-index-change"] {
        let script = format!("#!/bin/sh\ntouch '{}'\n", world.path("hooked").display());
        std::fs::set_permissions(
            world.write(format!("app/.git/hooks/{hook}"), script),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }
    let check = "test -z \"$GITHUB_TOKEN\" -a -f built -a -d packages/util/node_modules/inner && echo x > node_modules/dep/index.js";
    let probe = world.probe_id(&["app/cell.js:csvCell"]);
    let request = json!({ "probeId": probe, "setup": [["sh", "-c", "touch built; echo > yarn.lock"]], "checks": [["sh", "-c", check]] });
    let mut prepare = world.fixrelay(&["prepare", "--json", &request.to_string()]);
    let plan = Ran::of(prepare.env("GITHUB_TOKEN", "not-for-checks-0123")).ok().json();
    let worktree = std::path::Path::new(plan["worktree"].as_str().unwrap());
    for link in ["relative", "absolute"] {
        assert_eq!(worktree.join("node_modules").join(link).canonicalize().unwrap(), worktree.join("packages/util"));
    }
    let result = world.ask("adapt", json!({ "planId": plan["planId"] })).verified();
    assert_eq!(result["verification"]["changedFiles"], json!(["cell.js"]));
    assert_eq!(world.read("app/node_modules/dep/index.js"), "original");
    assert!(!world.path("hooked").exists());
}

#[test]
fn subfolders_linked_worktrees_and_bare_repositories_get_plans() {
    let world = World::with_csv_witness();
    world.commit("mono", &[("web app/cell.js", BUGGY), ("web app/marker", "")]);
    world.git("mono", &["worktree", "add", "-q", "../linked"]);
    world.git(".", &["clone", "-q", "--bare", "mono", "bare.git"]);
    let targets = json!([
        {"repo": "mono/web app", "checks": [["test", "-f", "marker"]]},
        {"repo": "linked", "checks": []},
        {"repo": "bare.git", "checks": [["true"]]},
        {"repo": "mono"},
    ]);
    let found = world.ask("discover", json!({ "targets": targets })).ok().json();
    let plans = found["plans"].as_array().unwrap();
    assert_eq!(plans.len(), 3);
    for plan in plans {
        let result = world.ask("adapt", json!({ "planId": plan["planId"] })).verified();
        world.git("mono", &["apply", "--check", result["patch"].as_str().unwrap()]);
    }
}

#[test]
fn crlf_stays_crlf() {
    let crlf = |code: &str| format!("\u{feff}{}", code.replace('\n', "\r\n"));
    for converts in ["false", "true"] {
        let world = app();
        world.git("app", &["config", "core.autocrlf", converts]);
        world.commit("app", &[("cell.js", &crlf(BUGGY))]);
        let plan = world.plan_for("app/cell.js:csvCell", json!([]));
        let result = Ran::of(&mut plan.adapt(&[])).verified();
        assert_eq!(plan.read("cell.js"), crlf(&fixed(BUGGY)));
        world.git("app", &["apply", result["patch"].as_str().unwrap()]);
        assert_eq!(world.read("app/cell.js"), crlf(&fixed(BUGGY)));
    }
}

#[test]
fn the_brief_holds_all_that_is_needed() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([["node", "test/cell.test.js"]]));
    let brief = world.run(&["prompt", &plan.id[..6]]).ok().stdout;
    let parts =
        ["Carry the fix.", BUGGY, r#"+  return /[",\n]/"#, "FAILS", "node test/cell.test.js", "fixrelay finish"];
    for part in parts.into_iter().chain(plan.worktree.to_str()) {
        assert!(brief.contains(part), "{part} is not in:\n{brief}");
    }
}

//! Which run a command takes, what a repeated `relay` leaves behind, and `clean` on many runs.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const SLUG: &str = "export const slugify = (text) => text.toLowerCase().replace(/[^a-z]+/g, '-');\n";

fn run_in(world: &World, folder: &str, arguments: &[&str]) -> Ran {
    Ran::of(world.fixrelay(arguments).current_dir(world.path(folder)))
}

/// The CSV fix in `source`, not yet captured, and two copies in `app`.
fn with_copies() -> World {
    let world = World::new();
    world.commit("source", &[("lib/csv.js", BUGGY)]);
    world.commit("source", &[("lib/csv.js", &fixed(BUGGY))]);
    world.commit("app", &[("a.js", BUGGY), ("b.js", BUGGY), (".gitignore", "*.log\n")]);
    world.write("cases.json", crate::csv::cases().to_string());
    world
}

fn capture_another_project(world: &World) {
    world.commit("other", &[("slug.js", SLUG)]);
    world.commit("other", &[("slug.js", &SLUG.replace("a-z", "a-z0-9"))]);
    run_in(world, "other", &["capture"]).ok();
}

fn relay(world: &World, arguments: &[&str]) -> Value {
    let relay = ["relay", "--cases", "../cases.json", "--format", "json", "--to", "../app"];
    run_in(world, "source", &[&relay, arguments].concat()).json()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn worktrees(world: &World) -> usize {
    world.git("app", &["worktree", "list"]).lines().count() - 1
}

#[test]
fn the_latest_run_is_that_of_the_project_and_its_witness_is_named() {
    let world = with_copies();
    run_in(&world, "source", &["capture"]).ok();
    // With one project there is nothing to mix up.
    assert!(run_in(&world, "app", &["probe", "a.js:csvCell"]).ok().stderr.contains("Witness: csvCell in lib/csv.js"));

    capture_another_project(&world);
    let found = run_in(&world, "source/lib", &["discover", "../../app", "--no-source"]).ok();
    assert!(found.stdout.contains("Has the bug: 2") && found.stderr.contains("Witness: csvCell"), "{}", found.stdout);
    assert!(run_in(&world, "other", &["discover", "../app"]).ok().stderr.contains("Witness: slugify"));
    run_in(&world, "app", &["discover", "."]).refuses("this project has no run yet");
}

#[test]
fn a_run_that_does_not_name_its_project_belongs_to_that_of_its_fix() {
    let world = with_copies();
    let captured = run_in(&world, "source", &["capture", "--format", "json"]).ok().json();
    let marker = PathBuf::from(text(&captured["state"])).join("run.json");
    let mut fields: Value = serde_json::from_str(&world.read(&marker)).unwrap();
    fields.as_object_mut().unwrap().remove("project").unwrap();
    world.write(&marker, fields.to_string());
    capture_another_project(&world);
    assert_eq!(run_in(&world, "source", &["report", "--json", "{}"]).ok().json()["state"], captured["state"]);
}

#[test]
fn a_plan_is_found_by_its_id_and_from_its_worktree() {
    let world = with_copies();
    let relayed = relay(&world, &[]);
    let plan = &relayed["plans"][0];
    capture_another_project(&world);
    assert!(run_in(&world, "other", &["finish", text(&plan["planId"])]).ok().stderr.contains("Witness: csvCell"));
    assert_eq!(
        run_in(&world, text(&plan["worktree"]), &["report", "--json", "{}"]).ok().json()["state"],
        relayed["state"]
    );
}

#[test]
fn relaying_again_replaces_the_worktrees_and_refs() {
    let world = with_copies();
    let refs = || world.git("app", &["for-each-ref", "refs/fixrelay"]).lines().count();
    relay(&world, &[]);
    let first_refs = refs();
    for arguments in [&["--seed", "1"][..], &["--check", "true"], &["--check", "true", "--resume"]] {
        world.commit("app", &[("a.js", &format!("// Moved down.\n{}", world.read("app/a.js")))]);
        let relayed = relay(&world, arguments);
        assert_eq!(relayed["earlierPlans"]["replaced"].as_array().unwrap().len(), 2, "{arguments:?}");
        assert_eq!((worktrees(&world), refs()), (2, first_refs));
    }
}

#[test]
fn relaying_again_keeps_what_a_person_did() {
    let world = with_copies();
    /// It is given a plan's id and worktree.
    type Touch<'a> = &'a dyn Fn(&str, &str);
    let touches: [Touch; 5] = [
        &|_, worktree| _ = world.write(format!("{worktree}/a.js"), "// Half done."),
        &|_, worktree| _ = world.write(format!("{worktree}/ignored.log"), "Notes."),
        &|_, worktree| _ = world.git(worktree, &["commit", "-qam", "A message with thought in it"]),
        &|id, _| _ = world.run(&["finish", id, "--note", "Read by the owner"]).ok(),
        &|id, worktree| {
            world.write(format!("{worktree}/a.js"), format!("// Why.\n{}", fixed(BUGGY)));
            world.run(&["finish", id]).ok();
        },
    ];
    let mut relayed = relay(&world, &[]);
    for (earlier, touch) in touches.iter().enumerate() {
        let plan = relayed["plans"][0].take();
        touch(text(&plan["planId"]), text(&plan["worktree"]));
        relayed = relay(&world, &[]);
        assert_eq!(relayed["earlierPlans"]["kept"][0]["worktree"], plan["worktree"]);
        assert_eq!(worktrees(&world), 3 + earlier);
    }
}

#[test]
fn a_witness_file_reuses_its_plans_and_no_agent_writes_over_a_person() {
    let world = with_copies();
    let agent = format!("cp '{}' a.js", world.path("source/lib/csv.js").display());
    world.git("app", &["rm", "-q", "b.js"]);
    world.commit("app", &[]);
    let relay = ["relay", "--witness", "cases.json", "--to", "app", "--any-symptom", "--agent", &agent];
    // Cases alone have no source to judge the edit by.
    let shown = world.run(&relay).exits(1).stdout;
    for part in ["1 unproved diff", "is not proved", "and gave", "+  return", "git -C"] {
        assert!(shown.contains(part), "{part} is not in:\n{shown}");
    }
    let as_json = || world.run(&[&relay[..], &["--format", "json"]].concat()).exits(1).json()["plans"][0].take();
    let plan = as_json();
    assert_eq!((&plan["status"], &plan["verified"]), (&json!("unproved"), &json!(false)));
    let edited = world.write(format!("{}/a.js", text(&plan["worktree"])), "// Half done.");
    assert_eq!(as_json()["status"], "failed");
    assert_eq!((world.read(edited).as_str(), worktrees(&world)), ("// Half done.", 1));
}

#[test]
fn a_plan_gives_way_only_to_one_as_good_and_never_in_a_named_run() {
    let world = with_copies();
    relay(&world, &["--state", "../named"]);
    relay(&world, &[]);
    let failed = relay(&world, &["--agent", "true", "--rounds", "1"]);
    assert_eq!((&failed["plans"][0]["status"], worktrees(&world)), (&json!("failed"), 6));
    relay(&world, &[]);
    assert_eq!(worktrees(&world), 4);
}

#[test]
fn clean_lists_runs_and_removes_all_that_hold_no_edits() {
    let world = with_copies();
    let edited = relay(&world, &[])["state"].take();
    capture_another_project(&world);
    capture_another_project(&world);
    let listed = world.run(&["clean", "--list"]).ok().stdout;
    assert!(listed.contains("3 runs") && listed.contains("csvCell in lib/csv.js"), "{listed}");
    assert_eq!(world.run(&["clean", "--older-than", "1d", "--format", "json"]).ok().json()["runs"], json!([]));
    world.run(&["clean", "--older-than", "30"]).refuses("not a duration");
    world.run(&["clean", "--all", text(&edited)]).refuses("more than one way");

    assert_eq!(world.run(&["clean", "--all"]).refuses("edits would be lost").stdout.matches("Removed").count(), 2);
    let left = world.run(&["clean", "--list", "--format", "json"]).ok().json();
    assert_eq!((left["runs"].as_array().unwrap().len(), &left["runs"][0]["state"]), (1, &edited));
    world.run(&["clean", "--all", "--force"]).ok();
    assert_eq!(worktrees(&world), 0);
}

#[test]
fn clean_keeps_all_that_only_a_worktree_has_but_not_what_the_checks_made() {
    let world = with_copies();
    world.commit("app", &[("b.js", ""), ("R", "1\n"), (".gitignore", "*.log\nbuilt\n")]);
    let relayed = relay(&world, &["--check", "mkdir -p built && date > built/$$"]);
    let worktree = text(&relayed["plans"][0]["worktree"]);
    world.git("app", &["apply", text(&relayed["plans"][0]["patch"])]);
    let shell = |line: &str| Ran::of(world.program("sh").args(["-ec", line]).current_dir(worktree)).ok();
    for (work, name, undo) in [
        ("git init -q inner; echo mine > inner/x", "(inner/", "rm -r inner"),
        ("echo mine > notes.log", "(notes.log)", "rm notes.log"),
        ("echo mine > built/x", "(built/x)", "rm built/x"),
        ("echo mine >> R; git add R; echo 1 > R", "(what is staged)", "git add R"),
        ("echo mine >> R; git commit -qm mine R; git checkout -q HEAD~ R", "(the commit ", "git reset -q HEAD~"),
    ] {
        shell(work);
        world.run(&["clean", "--all"]).refuses(name);
        shell(undo);
    }
    shell("git commit -qam fix");
    world.run(&["clean", "--all"]).ok();
    assert_eq!(worktrees(&world), 0);
}
